"""The fast solver for row problems: minimise ½ xᵀGx − bᵀx over a feasible set, for many rows at once."""

from dataclasses import dataclass

import numpy as np

from qviz.dataset import Array
from qviz.numerics import kernels
from qviz.operators.feasible import Effects

TOLERANCE = 2e-6  # about the rounding error of a projection
RETUNE_EVERY = 20  # ADMM steps between changes of the penalty, each of which costs a new inverse
OVER_RELAXATION = np.float32(1.6)  # ADMM converges for any value below 2, and usually faster above 1


@dataclass(frozen=True)
class RowProblems:
    gram: Array  # G: (n, F, F), or (F, F) when all rows share it. A row's outcomes always share it.
    linear: Array  # b: (n, Z, F)

    def objective(self, rows: Array) -> Array:
        """½ xᵀGx − bᵀx for each of the rows (n, Z, F), summed over its outcomes."""
        rows = rows.astype(np.float64)
        return np.asarray(((0.5 * rows @ self.gram - self.linear) * rows).sum(axis=(1, 2)))

    def take(self, rows: Array) -> "RowProblems":
        """The problems of some rows, given as numbers or as a mask."""
        return RowProblems(self.gram if self.gram.ndim == 2 else self.gram[rows], self.linear[rows])


def inverse(gram: Array) -> Array:
    """The float32 inverse of a positive definite matrix (F, F), or of each of several (n, F, F)."""
    if gram.ndim == 2:
        return np.linalg.inv(gram.astype(np.float64)).astype(np.float32)
    out = np.empty(gram.shape, np.float32)
    kernels.invert(np.ascontiguousarray(gram, np.float32), out)
    return out


def _times(rows: Array, matrix: Array) -> Array:
    if matrix.ndim == 2:  # one large product instead of many small ones
        return np.asarray(rows.reshape(-1, len(matrix)) @ matrix).reshape(rows.shape)
    return np.asarray(rows @ matrix)


def solve(problems: RowProblems, feasible: Effects | None, steps: int) -> tuple[Array, Array]:
    """Minimisers (n, Z, F) and G⁻¹, for positive definite G. With no feasible set the rows are free.

    A row whose free minimiser is feasible is done; only the others get up to `steps` of ADMM.
    """
    covariance = inverse(problems.gram)
    free = _times(problems.linear.astype(np.float32, copy=False), covariance)
    if feasible is None or not free.size:
        return free, covariance
    free = feasible.balance(free)
    nearest = feasible.project(free)
    outside = np.flatnonzero(np.abs(nearest - free).max(axis=(1, 2)) > TOLERANCE)
    if len(outside):
        free[outside] = refine(problems.take(outside), feasible, nearest[outside], steps)
    return free, covariance


def refine(problems: RowProblems, feasible: Effects, start: Array, steps: int) -> Array:
    """ADMM from `start`, for any G ⪰ 0. Rows drop out as they settle; the result is always feasible."""
    result = np.array(start, np.float32)
    active = np.arange(len(result))
    z, dual = result.copy(), np.zeros_like(result)
    eye = np.eye(z.shape[2], dtype=np.float32)
    diagonal = np.diagonal(problems.gram, axis1=-2, axis2=-1)
    diagonal = diagonal + 1e-3 * diagonal.mean(axis=-1, keepdims=True) + 1e-12
    penalty = (0.5 * np.exp(np.log(diagonal).mean(axis=-1)))[..., None, None].astype(np.float32)
    for first in range(0, steps, RETUNE_EVERY):
        shifted = inverse(problems.gram + penalty * eye)
        for _ in range(min(RETUNE_EVERY, steps - first)):
            x = feasible.balance(_times(problems.linear + penalty * (z - dual), shifted))
            ahead = z + OVER_RELAXATION * (x - z) + dual
            previous, z = z, feasible.project(ahead)
            dual = ahead - z
        result[active] = z
        apart, moved = (np.abs(z - other).max(axis=(1, 2)) for other in (x, previous))
        going = np.maximum(apart, moved) > TOLERANCE
        if not going.any():
            break
        active, problems, z, dual = active[going], problems.take(going), z[going], dual[going]
        # Residual balancing: a higher penalty closes the gap to the set, a lower one takes longer strides.
        factor = np.clip(np.sqrt((apart[going] + 1e-9) / (moved[going] + 1e-9)), 0.3, 3)[:, None, None]
        if problems.gram.ndim == 2:
            factor = np.median(factor, axis=0)
        else:
            penalty = penalty[going]
        penalty, dual = penalty * factor, dual / factor
    return feasible.finish(result)
