"""PureSVD, as a baseline."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset, Scale
from qviz.models.base import Model, Rule
from qviz.models.kind import ModelKind
from qviz.models.preferences import unsigned
from qviz.models.settings import Settings
from qviz.models.start import Start
from qviz.numerics.parallel import product
from qviz.numerics.svd import truncated_svd
from qviz.progress import Progress

MOST_RANK = 64  # unless more is asked for; it bounds the time that a baseline takes on large data
PASSES = 8  # of subspace iteration; more come closer to the exact SVD, at two sparse products each


@dataclass(frozen=True, eq=False)
class OntoAxes(Rule):
    scale: Scale
    axes: Array  # (items, K)
    newcomer: Array | None = None  # (K,): the factor of someone with no ratings; files of version 1 have none

    def place(self, ratings: sparse.csr_array) -> Array:
        factors = product(unsigned(ratings, self.scale), self.axes)
        if self.newcomer is not None:
            factors[np.diff(ratings.indptr) == 0] = self.newcomer
        return factors


def fit_puresvd(data: Dataset, settings: Settings, progress: Progress, start: Start | None = None) -> Model:
    """A truncated SVD of the ratings with zeros for the unknown ones. A newcomer is the average user."""
    # It has no regulariser but its rank, whose best value grows about as the root of the data's size.
    affordable = min(np.sqrt(len(data)) / 25, data.shorter_side / 20)
    rank = settings.dimension or int(np.clip(affordable, 1, MOST_RANK))
    if start and start.keeps_dimension:  # also for the kinds that take their vectors from here
        rank = start.model.item_factors.shape[1]
    guess = start.rows("items", start.model.item_factors)[:, :rank] if start else None
    ratings = unsigned(data.matrix(), data.scale)
    rng = np.random.default_rng(settings.seed)
    axes = truncated_svd(ratings, ratings.T.tocsr(), rank, rng, passes=PASSES, start=guess)[2]
    average = ratings.sum(axis=0) @ axes / max(np.count_nonzero(data.user_counts), 1)
    rule = OntoAxes(data.scale, np.ascontiguousarray(axes), average.astype(np.float32))
    return Model(data, settings, rank, rule.place(data.matrix()), rule.axes, rule)


PURE_SVD = ModelKind(
    name="puresvd",
    title="PureSVD",
    about="It keeps the strongest patterns of the table of ratings, with zeros for the unknown ones.",
    goals=("ranking",),
    fit=fit_puresvd,
    carry_on=fit_puresvd,
    role="baseline",
    saved_types={"projection": OntoAxes},
)
