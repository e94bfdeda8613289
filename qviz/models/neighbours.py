"""Models in which a person's ratings vote directly for the rated items' neighbours, through a sparse matrix."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Scale
from qviz.memo import remembered_property
from qviz.models.base import SCORES_AT_ONCE, Model
from qviz.models.patterns import CROWD_RATINGS
from qviz.models.preferences import CHOICES, Curve, preferences, scaled
from qviz.numerics.parallel import in_blocks
from qviz.numerics.partners import add_product

PAIRS_AT_ONCE = 4096  # predicted by one thread; each brings its user's ratings along


@dataclass(frozen=True, eq=False)
class Neighbours:
    """A sparse items × items matrix in compressed rows: row k holds what a liking for k adds to each score."""

    starts: Array
    items: Array
    weights: Array
    crowd: Array  # (items,): what one typical rating adds
    scale: Scale
    curve: Curve

    def __post_init__(self) -> None:
        # A saved file can hold anything, and the kernels check no bounds.
        if self.weights.dtype != np.float32 or not np.isfinite(self.weights).all():
            raise ValueError("bad neighbours")
        self.matrix.check_format()

    @classmethod
    def of(cls, matrix: sparse.csr_array, crowd: Array, scale: Scale) -> "Neighbours":
        return cls(matrix.indptr, matrix.indices, matrix.data, crowd.astype(np.float32), scale, CHOICES)

    @remembered_property
    def matrix(self) -> sparse.csr_array:
        return sparse.csr_array((self.weights, self.items, self.starts), (len(self.crowd), len(self.crowd)))

    @remembered_property
    def by_target(self) -> sparse.csr_array:
        """The transpose, with a last, empty row for an unknown item."""
        transposed = self.matrix.T.tocsr()
        transposed.resize((len(self.crowd) + 1, len(self.crowd)))
        return transposed

    def add_votes(self, scores: Array, ratings: sparse.csr_array, items: Array | None = None) -> Array:
        """Add the votes of people with these ratings to their float32 `scores` of some items, or of all."""
        crowd = self.crowd if items is None else self.crowd[items]
        scores += _crowd_share(ratings)[:, None] * crowd
        return add_product(self._shares(ratings), self.matrix if items is None else self.by_target[items].T, scores)

    def pair_votes(self, ratings: sparse.csr_array, items: Array) -> Array:
        """The vote of each row of `ratings` for its own one of `items`, where −1 is an unknown item."""
        own = self._shares(ratings).multiply(self.by_target[items]).sum(axis=1)
        return np.asarray(own + _crowd_share(ratings) * self.crowd[items] * (items >= 0))

    def _shares(self, ratings: sparse.csr_array) -> sparse.csr_array:
        """Each preference over the user's number of ratings, with those of the crowd that they start out with."""
        totals = np.diff(ratings.indptr) + CROWD_RATINGS
        return scaled(preferences(ratings, self.scale, self.curve), 1 / totals)


def _crowd_share(ratings: sparse.csr_array) -> Array:
    return (CROWD_RATINGS / (np.diff(ratings.indptr) + CROWD_RATINGS)).astype(np.float32)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NeighbourModel(Model):
    """The score is user factor · score factor + the votes of the user's ratings. `item_factors` serve the maps."""

    score_factors: Array  # (items, K)
    neighbours: Neighbours

    def __post_init__(self) -> None:
        if self.score_factors.shape != self.item_factors.shape or len(self.neighbours.crowd) != self.data.n_items:
            raise ValueError("bad neighbours")

    @property
    def parameters(self) -> int:
        return super().parameters + len(self.neighbours.weights)

    def scores(self, users: Array, ratings: sparse.csr_array, items: Array | None = None) -> Array:
        factors = self.score_factors if items is None else self.score_factors[items]
        return self.neighbours.add_votes(users.astype(np.float32) @ factors.T, ratings, items)

    def predict_rows(self, user_rows: Array, item_rows: Array) -> Array:
        def score(block: slice) -> Array:
            users, items = user_rows[block], item_rows[block]
            votes = self.neighbours.pair_votes(self.ratings_at(users), items)
            return np.asarray(self.match(self.users_at(users), self.items_at(items, self.score_factors)) + votes)

        size = min(PAIRS_AT_ONCE, SCORES_AT_ONCE // (int(self.data.user_counts.max()) + 1) * 16 + 1)
        return self.read_out(np.concatenate([np.zeros(0), *in_blocks(score, len(user_rows), size)]))
