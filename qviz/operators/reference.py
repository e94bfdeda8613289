"""The same row problems solved exactly with cvxpy: the oracle for the fast solver."""

import cvxpy as cp
import numpy as np

from qviz.dataset import Array
from qviz.operators.feasible import Effects, Measurements, States
from qviz.operators.solver import RowProblems
from qviz.operators.space import Space


def real_form(space: Space, coordinates: cp.Expression) -> cp.Expression:
    """A real symmetric matrix [[A, −B], [B, A]], which has the eigenvalues of the operator A + iB."""
    basis = space.matrices(np.eye(space.size))
    blocks = np.block([[basis.real, -basis.imag], [basis.imag, basis.real]])
    side = 2 * space.dimension
    return cp.reshape(coordinates @ blocks.reshape(space.size, -1), (side, side), order="C")


def nonnegative(space: Space, coordinates: cp.Expression) -> cp.Constraint:
    """The constraint that an operator has no negative eigenvalue."""
    if space.diagonal:
        return coordinates @ space.eigenvalues(np.eye(space.size)).astype(np.float64) >= 0
    return real_form(space, coordinates) >> 0


def solve_exactly(problems: RowProblems, feasible: Effects) -> Array:
    """Minimisers (n, Z, F), one semidefinite program a row."""
    n, _, free = problems.linear.shape
    grams = np.broadcast_to(problems.gram, (n, free, free)).astype(np.float64)
    return np.stack([_solve_row(g, b, feasible) for g, b in zip(grams, problems.linear, strict=True)])


def _solve_row(gram: Array, linear: Array, feasible: Effects) -> Array:
    space = feasible.space
    rows = [cp.Variable(len(gram)) for _ in linear]
    if isinstance(feasible, States):
        constraints = [nonnegative(space, cp.hstack([space.mixed[:1], rows[0]]))]
    elif isinstance(feasible, Measurements):
        constraints = [*(nonnegative(space, x) for x in rows), cp.sum(cp.vstack(rows), axis=0) == space.identity]
    else:
        constraints = [nonnegative(space, rows[0]), nonnegative(space, space.identity - rows[0])]
    size = np.trace(gram) / len(gram) or 1.0
    quadratic = cp.psd_wrap((gram + gram.T) / (2 * size))
    cost = sum(cp.quad_form(x, quadratic) / 2 - (b / size) @ x for x, b in zip(rows, linear, strict=True))
    cp.Problem(cp.Minimize(cost), constraints).solve(solver=cp.CLARABEL)
    return np.array([x.value for x in rows])
