"""EASE (Steck, "Embarrassingly shallow autoencoders for sparse data", 2019), as a baseline.

Each item is ridge-regressed on all the others. With X the signed preferences and H = (XᵀX + λI)⁻¹XᵀX, a row x scores

    (xH − x ∘ diag H) / (1 − diag H).

H also equals Xᵀ(XXᵀ + λI)⁻¹X, so the matrix to invert need only be as large as the table's shorter side.
"""

from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import count

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from qviz.dataset import Array, Dataset, Scale
from qviz.memo import remembered_property
from qviz.models.base import SCORES_AT_ONCE, Model
from qviz.models.kind import ModelKind, no_dimensions
from qviz.models.preferences import CHOICES, preferences
from qviz.models.puresvd import fit_puresvd
from qviz.models.settings import Settings
from qviz.models.start import Start
from qviz.models.validation import Validation, climb
from qviz.numerics.parallel import in_blocks, product
from qviz.progress import Progress

LONGEST_SIDE = 7000  # of the inverse, whose time grows with the cube of this and which takes 200 MB here
MOST_PRODUCTS = 2 * 10**9  # of pairs of ratings in the Gram matrix; this many take about as long as the inverses
FIRST_RIDGE = 0.5  # times the root of the summed squared preferences; the best was within a factor 4 on six data sets
RIDGE_RATIO = 2.0  # between the ridges tried; accuracy is nearly flat within one such step of the best
MOST_STEPS = 6  # of the search, in either direction
PAIRS = Scale("ratings", 1, 1)  # on a scale with one value, every rating is a full like


@dataclass(frozen=True, eq=False)
class Regressions:
    """Every item's regression on the others, held as the inverse that it follows from."""

    inverse: Array  # (XᵀX + λI)⁻¹ over the rated items or, `by_users`, (XXᵀ + λI)⁻¹ over the users with ratings
    ridge: float
    scale: Scale  # on which values become preferences
    by_users: bool


class Scorer:
    """Regressions together with the preferences that they were fitted to."""

    def __init__(self, data: Dataset, fitted: Regressions) -> None:
        self.data, self.fitted = data, fitted
        self.side = _side(data, fitted.scale, fitted.by_users)
        self.transposed = self.side.T.tocsr()
        self.rated = np.flatnonzero(data.item_counts)
        mean = preferences(data.matrix(), fitted.scale, CHOICES).mean(axis=0)
        self.average = sparse.csr_array(mean[None], dtype=np.float32)
        self.leverages = self._leverages() if fitted.by_users else 1 - fitted.ridge * np.diag(fitted.inverse)

    def scores(self, ratings: sparse.csr_array) -> Array:
        """Scores (users, items). Someone with no ratings gets those of the average user."""
        scores = self._scores(preferences(ratings, self.fitted.scale, CHOICES))
        if (new := np.diff(ratings.indptr) == 0).any():
            scores[new] = self._scores(self.average)
        return scores

    def _scores(self, liking: sparse.csr_array) -> Array:
        inverse, own = self.fitted.inverse, liking.toarray()
        if self.fitted.by_users:
            weights = inverse @ product(self.side, own.T)
            return np.asarray((product(self.transposed, weights).T - own * self.leverages) / (1 - self.leverages))
        own[:, self.rated] -= product(liking[:, self.rated], inverse) / np.diag(inverse)
        own[:, self.data.item_counts == 0] = 0
        return np.asarray(own)

    def _leverages(self) -> Array:
        """diag H, a block of items at a time."""

        def of_block(block: slice) -> Array:
            raters = self.transposed[block]
            return np.einsum("ik,ik->i", product(raters, self.fitted.inverse), raters.toarray())

        return np.concatenate(in_blocks(of_block, self.data.n_items))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EaseModel(Model):
    """Scores come from the regressions alone. EASE has no vectors, so the factors, for maps, are PureSVD's."""

    regressions: Regressions

    def __post_init__(self) -> None:
        size = np.count_nonzero(self.data.counts("users" if self.regressions.by_users else "items"))
        if self.regressions.inverse.shape != (size, size):
            raise ValueError("bad inverse")

    @property
    def parameters(self) -> int:
        rated = int(np.count_nonzero(self.data.item_counts))
        return rated * (rated - 1)

    def scores(self, users: Array, ratings: sparse.csr_array, items: Array | None = None) -> Array:
        scores = self._scorer.scores(ratings)
        return scores if items is None else scores[:, items]

    def predict_rows(self, user_rows: Array, item_rows: Array) -> Array:
        users, places = np.unique(user_rows, return_inverse=True)
        order = np.argsort(places, kind="stable")
        sorted_places, raw = places[order], np.zeros(len(places))
        scorer = self._scorer

        def fill(block: slice) -> None:
            scores = scorer.scores(self.ratings_at(users[block]))
            scores = np.column_stack([scores, scores[:, self.obscure_items].mean(axis=1)])  # for the row −1
            pairs = order[slice(*np.searchsorted(sorted_places, [block.start, block.stop]))]
            raw[pairs] = scores[places[pairs] - block.start, item_rows[pairs]]

        in_blocks(fill, len(users), max(SCORES_AT_ONCE // self.data.n_items, 1))
        return self.read_out(raw)

    @remembered_property
    def _scorer(self) -> Scorer:
        return Scorer(self.data, self.regressions)


def _has_fewer_users(data: Dataset) -> bool:
    return bool(np.count_nonzero(data.user_counts) < np.count_nonzero(data.item_counts))


def _side(data: Dataset, scale: Scale, by_users: bool) -> sparse.csr_array:
    """The preferences, with a row for each user or else for each item that has a rating."""
    liking = preferences(data.matrix(), scale, CHOICES)
    return liking[data.user_counts > 0] if by_users else liking.T.tocsr()[data.item_counts > 0]


def _gram(data: Dataset, scale: Scale) -> Array:
    side = _side(data, scale, _has_fewer_users(data))
    transposed, gram = side.T.tocsr(), np.empty((side.shape[0], side.shape[0]), np.float32)
    in_blocks(lambda block: (side[block] @ transposed).toarray(out=gram[block]), len(gram))
    return gram


def _regress(gram: Array, relative_ridge: float, scale: Scale, by_users: bool) -> Regressions:
    matrix, ridge = gram.copy(), relative_ridge * max(float(np.trace(gram)) ** 0.5, 1.0)
    matrix[np.diag_indices_from(matrix)] += ridge
    # The transpose of a symmetric matrix is the same one in LAPACK's order, which is then worked on in place.
    factor, failed = lapack.spotrf(matrix.T, overwrite_a=True)
    if failed:  # the ridge was lost in rounding
        return _regress(gram, relative_ridge * RIDGE_RATIO, scale, by_users)
    inverse = lapack.spotri(factor, overwrite_c=True)[0].T
    inverse += np.tril(inverse, -1).T  # LAPACK fills one triangle
    return Regressions(inverse, ridge, scale, by_users)


def choose_settings(data: Dataset, seed: int, progress: Progress) -> tuple[Scale, float]:
    """The scale to read the values on and the relative ridge, as they rank some ratings best when those are set aside.

    How often someone came back can be signal or noise, so counts are also tried as plain pairs.
    """
    validation = Validation.of(data, seed)
    if validation is None:
        return data.scale, FIRST_RIDGE
    rest, trials = validation.rest, count(1)
    gram_on = lru_cache(1)(lambda scale: _gram(rest, scale))

    @cache
    def score(scale: Scale, ridge: float) -> float:
        progress(0.8 * (1 - 0.7 ** next(trials)), "Choosing the ridge")  # the number of trials is not known
        scorer = Scorer(rest, _regress(gram_on(scale), ridge, scale, _has_fewer_users(rest)))
        return validation.score(lambda _, ratings: scorer.scores(ratings))

    has_counts = data.scale.kind == "counts" and data.scale.high > data.scale.low
    scale = max([PAIRS, data.scale], key=lambda scale: score(scale, FIRST_RIDGE)) if has_counts else data.scale
    return scale, climb(partial(score, scale), FIRST_RIDGE, RIDGE_RATIO, MOST_STEPS)


def fit_ease(data: Dataset, settings: Settings, progress: Progress, start: Start | None = None) -> Model:
    """EASE on the signed preferences of the whole catalogue, with a ridge of its own choice."""
    progress(0, "Choosing the ridge")
    scale, ridge = choose_settings(data, settings.seed, progress)
    progress(0.8, "Regressing each item on the others")
    regressions = _regress(_gram(data, scale), ridge, scale, _has_fewer_users(data))
    svd = fit_puresvd(data, replace(settings, dimension=None), progress, start)
    factors = (svd.user_factors, svd.item_factors)
    return EaseModel(data, settings, svd.dimension, *factors, svd.rule, regressions=regressions)


def too_large(data: Dataset) -> str:
    """Why EASE would take too long on this data; empty if it would not."""
    if data.shorter_side > LONGEST_SIDE:
        return (
            f"EASE inverts a matrix with a row for each user or each item, whichever are fewer. Here that is "
            f"{data.shorter_side:,} rows, and the limit is {LONGEST_SIDE:,}."
        )
    products = np.square(data.item_counts if _has_fewer_users(data) else data.user_counts).sum()
    if products > MOST_PRODUCTS:
        return f"EASE would multiply {products:,} pairs of ratings here, and the limit is {MOST_PRODUCTS:,}."
    return ""


EASE = ModelKind(
    name="ease",
    title="EASE",
    about="It predicts each item from all the others by ridge regression, and is among the strongest rankers known.",
    goals=("ranking",),
    fit=fit_ease,
    carry_on=fit_ease,
    role="baseline",
    dimensions=no_dimensions,
    refusal=too_large,
    saved_types={"ease model": EaseModel, "ease regressions": Regressions},
)
