"""Algorithm 1 of the paper, as published: random pure states, then alternating least squares with no regulariser.

For the goal "rating" unknown entries count as 0 in the first two sweeps; for "ranking", in all of them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset, Scale
from qviz.models.operator_model import WATCHED, OperatorModel, StateRule
from qviz.models.preferences import paper_read_out, unsigned
from qviz.models.settings import Settings
from qviz.models.start import Start
from qviz.models.variational import Beliefs, Evidence, Prior, row_problems
from qviz.numerics.parallel import in_blocks, product
from qviz.numerics.sampling import sample
from qviz.numerics.svd import gram
from qviz.operators.feasible import Effects, States
from qviz.operators.solver import RowProblems, refine
from qviz.operators.space import Space
from qviz.progress import Progress

SWEEPS = 16  # the paper leaves the number open
ZERO_FILLED_SWEEPS = 2  # as in the paper
CARRIED_SWEEPS = 1  # from an earlier model: with no regulariser, the fit never settles, and more only overfit
STEPS = 20  # of the solver for each row in a sweep, which starts from the last sweep's answer


def _summary(factors: Array, zero_fill: bool) -> Beliefs:
    """With zero filling every row meets all the others, so one summed moment serves them all."""
    if zero_fill:
        return Beliefs(factors, gram(factors)[np.triu_indices(factors.shape[1])][None].astype(np.float32))
    return Beliefs.certain(factors)


def _problems(targets: sparse.csr_array, other: Beliefs, zero_fill: bool, fixed: float) -> RowProblems:
    n, size = targets.shape[0], other.means.shape[1]
    free = size - 1 if fixed else size
    flat = Prior(np.zeros((0, free), np.float32), np.zeros((free, free), np.float32), 1.0, fixed)
    if not zero_fill:
        return row_problems(*Evidence(targets, targets).sums(other, slice(0, n)), flat, np.zeros((n, 0), np.float32))
    nothing = np.zeros((1, 1, other.means.shape[1]), np.float32)
    shared = row_problems(other.moments, nothing, flat, np.zeros((1, 0), np.float32))
    return RowProblems(shared.gram[0], shared.linear + product(targets, other.means)[:, None, -free:])


@dataclass(frozen=True, eq=False)
class LeastSquares(StateRule):
    scale: Scale
    items: Beliefs
    zero_fill: bool

    def problems(self, ratings: sparse.csr_array, tags: Array | None = None) -> RowProblems:
        return _problems(unsigned(ratings, self.scale), self.items, self.zero_fill, float(self.space.mixed[0]))

    def minimise(self, problems: RowProblems) -> Array:
        return refine(problems, States(self.space), np.zeros_like(problems.linear), 10 * STEPS)


def fit_published(
    data: Dataset, settings: Settings, space: Space, progress: Progress, start: Start | None = None
) -> OperatorModel:
    """Fit states and effects in `space` to the data by the paper's Algorithm 1."""
    rng = np.random.default_rng(settings.seed)
    by_user = unsigned(data.matrix(), data.scale)
    by_item = by_user.T.tocsr()
    offset, slope = paper_read_out(data.scale) if settings.goal == "rating" else (0, 1)

    def pure_states(block: slice) -> Array:
        vectors = draws[block] / np.linalg.norm(draws[block], axis=1, keepdims=True)
        return space.coordinates(vectors[:, :, None] * vectors[:, None, :].conj()).astype(np.float32)

    def half_sweep(targets: sparse.csr_array, other: Array, rows: Array, feasible: Effects, zero_fill: bool) -> Array:
        beliefs = _summary(other, zero_fill)
        fixed = 1 if isinstance(feasible, States) else 0  # coordinates that the trace fixes

        def solve_block(block: slice) -> Array:
            problems = _problems(targets[block], beliefs, zero_fill, float(space.mixed[0]) if fixed else 0.0)
            return feasible.whole(refine(problems, feasible, rows[block, None, fixed:], STEPS)[:, 0])

        return np.concatenate(in_blocks(solve_block, len(rows)))

    draws = rng.standard_normal((data.n_users, space.dimension, 2)) @ [1, 1j]
    users = np.concatenate(in_blocks(pure_states, data.n_users, 128))
    items = np.tile(space.identity / 2, (data.n_items, 1))
    sweeps, zero_filled = settings.sweeps or SWEEPS, ZERO_FILLED_SWEEPS
    if start and start.keeps_choices:
        sweeps, zero_filled = CARRIED_SWEEPS, 0
        users = np.where(start.known("users")[:, None], start.rows("users", start.model.user_factors), users)
        items = np.where(start.known("items")[:, None], start.rows("items", start.model.item_factors), items)
    watched = sample(len(data), WATCHED)
    history = []
    for sweep in range(sweeps):
        progress(sweep / sweeps, f"Sweep {sweep + 1}")
        zero_fill = settings.goal == "ranking" or sweep < zero_filled
        items = half_sweep(by_item, users, items, Effects(space), zero_fill)
        users = half_sweep(by_user, items, users, States(space), zero_fill)
        errors = np.vecdot(users[data.user_rows[watched]], items[data.item_rows[watched]]) - by_user.data[watched]
        history.append(slope * float(np.sqrt(np.mean(errors**2))))
    rule = LeastSquares(space, True, data.scale, _summary(items, zero_fill), zero_fill)
    return OperatorModel(
        data, settings, space.dimension, users, items, rule, float(offset), float(slope), tuple(history)
    )
