"""Between nonnegative models and quantum models: joint diagonalisation one way, random compression the other.

The paper states that both are possible (§10, §7); these constructions are qviz's own.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from qviz.dataset import Array, InputError
from qviz.operators.space import Space

MOST_ENTRIES = 2**27  # in all of the compressed matrices: 2 GB of complex numbers
MOST_SWEEPS = 40  # of Jacobi rotations; it bounds the time where operators share no basis and settle slowly
SETTLED = 1e-9  # a sweep whose largest rotation has a smaller sine changes nothing in single precision
VALID_WITHIN = 1e-5  # fitted operators meet their constraints only this closely


@dataclass(frozen=True)
class Recovery:
    """The diagonals of all operators in the basis that makes them most nearly diagonal: always a valid NNM."""

    states: Array  # (users, D)
    effects: Array  # (items, …, D)
    basis: Array  # (D, D), unitary
    off_diagonal: float  # the share of the operators' variation that is lost; 0 for a classical model


def recover_nonnegative(states: Array, effects: Array, seed: int = 0) -> Recovery:
    """Find the nonnegative model in a quantum one, by diagonalising all operators as nearly as possible.

    Args:
        states: Complex density matrices (users, D, D), such as `model.states`.
        effects: Complex effects (items, D, D), or (items, answers, D, D).
        seed: Fixes the basis that the search starts from.

    Returns:
        The diagonals of the states and effects, the basis, and the share of their variation left off the diagonal.

    Raises:
        InputError: If the arrays do not have these shapes.
    """
    states, effects = np.asarray(states), np.asarray(effects)
    if states.ndim != 3 or effects.ndim < 3 or {*states.shape[1:], *effects.shape[-2:]} != {states.shape[1]}:
        raise InputError(
            f"Give states (users, D, D) and effects (items, D, D), not {states.shape} and {effects.shape}."
        )
    space = Space(states.shape[1])
    basis, lost = common_basis(space, space.coordinates(states), space.coordinates(effects), seed)

    def diagonals(matrices: Array) -> Array:
        return np.asarray(((matrices @ basis) * basis.conj()).sum(axis=-2).real)

    return Recovery(diagonals(states), diagonals(effects), basis, lost)


def common_basis(space: Space, states: Array, effects: Array, seed: int) -> tuple[Array, float]:
    """The unitary that best diagonalises operators given as coordinates, and the share left off the diagonal.

    Jacobi rotations (Cardoso and Souloumiac), starting from the eigenvectors of a random combination. The
    objective depends only on the operators' second moment, so K matrices with that moment stand in for them all.
    """
    moment = np.zeros((space.size, space.size))
    for side in (states, effects):  # the two sides count equally, and the identity is diagonal in any basis
        traceless = side.reshape(-1, space.size)[:, 1:].astype(np.float64)
        moment[1:, 1:] += traceless.T @ traceless / max(np.square(traceless).sum(), 1e-18)
    weights, axes = np.linalg.eigh(moment)
    matrices = space.matrices((axes * np.sqrt(weights.clip(0))).T)
    basis = np.linalg.eigh(np.tensordot(np.random.default_rng(seed).standard_normal(space.size), matrices, 1))[1]
    matrices = basis.conj().T @ matrices @ basis
    for _ in range(MOST_SWEEPS):
        largest = 0.0
        for p, q in combinations(range(space.dimension), 2):
            corner = matrices[:, p, q]
            pull = np.array([(matrices[:, p, p] - matrices[:, q, q]).real, 2 * corner.real, -2 * corner.imag])
            direction = np.linalg.eigh(pull @ pull.T + np.diag([1e-18, 0, 0]))[1][:, -1]
            x, y, z = direction if direction[0] >= 0 else -direction
            cos = np.sqrt((1 + x) / 2)
            sin = (y + 1j * z) / (2 * cos)
            turn = np.array([[cos, -sin.conjugate()], [sin, cos]])
            matrices[:, :, [p, q]] = matrices[:, :, [p, q]] @ turn
            matrices[:, [p, q]] = turn.conj().T @ matrices[:, [p, q]]
            basis[:, [p, q]] = basis[:, [p, q]] @ turn
            largest = max(largest, abs(sin))
        if largest < SETTLED:
            break
    energy = np.square(np.abs(matrices)).sum(axis=0)
    return basis, float((energy.sum() - np.trace(energy)) / max(energy.sum(), 1e-6))


def compress(states: Array, effects: Array, dimension: int, seed: int = 0) -> tuple[Array, Array]:
    """An NNM's states (users, D) and effects (items, D) as valid complex d × d operators.

    Each of the D axes becomes a random unit vector g in d dimensions, and a row x becomes Σ x_j g_j g_j†. Two
    such vectors overlap by about 1/d, so an effect with s non-zero entries is off by about s/d.

    Args:
        states: Nonnegative rows (users, D) that each sum to 1.
        effects: Rows (items, D) with entries from 0 to 1.
        dimension: The side d of the operators.
        seed: Fixes the random vectors.

    Returns:
        Complex states (users, d, d) and effects (items, d, d).

    Raises:
        InputError: If the arrays are no valid NNM, or `dimension` is below 1 or too large for memory.
    """
    states, effects = np.asarray(states, np.float64), np.asarray(effects, np.float64)
    if states.ndim != 2 or effects.ndim != 2 or states.shape[1] != effects.shape[1]:
        raise InputError(f"Give states (users, D) and effects (items, D), not {states.shape} and {effects.shape}.")
    inside = min(states.min(), effects.min(), 1 - effects.max()) > -VALID_WITHIN
    if not (inside and np.allclose(states.sum(axis=1), 1, atol=VALID_WITHIN)):
        raise InputError("Each state must be nonnegative and sum to 1, and each effect must lie between 0 and 1.")
    most = int(np.sqrt(MOST_ENTRIES / (len(states) + len(effects) + states.shape[1])))
    if not 1 <= dimension <= most:
        raise InputError(f"For this many rows the dimension must be from 1 to {most}, but is {dimension}.")
    vectors = np.random.default_rng(seed).standard_normal((states.shape[1], dimension, 2)) @ [1, 1j]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    projectors = (vectors[:, :, None] * vectors[:, None, :].conj()).reshape(len(vectors), -1).view(np.float64)
    small_states, small_effects = (
        (rows @ projectors).view(np.complex128).reshape(-1, dimension, dimension) for rows in (states, effects)
    )
    values, axes = np.linalg.eigh(small_effects)
    return small_states, (axes * values.clip(0, 1)[:, None]) @ axes.conj().swapaxes(1, 2)
