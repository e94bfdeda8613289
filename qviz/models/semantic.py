"""Semantic vectors: items are placed by the random positions of the users who rated them.

The method "one-pass" is a sound random projection; the default then goes from items to users and back once
more. The posts' two formulas are the methods "average" and "tug".
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import ndtri

from qviz.dataset import Array, Dataset, InputError, Scale, Side
from qviz.models.base import Constant, Model, Rule
from qviz.models.kind import Dimensions, Method, ModelKind
from qviz.models.means import regress_on
from qviz.models.preferences import height, preferences, scaled, with_entries
from qviz.models.settings import Settings
from qviz.models.start import Start
from qviz.numerics.parallel import in_blocks, product
from qviz.numerics.svd import principal_axes, transform, unit_rows
from qviz.progress import Progress

DIMENSION = 256  # more gain next to nothing in accuracy
PUBLISHED_DIMENSION = 150  # for the posts' formulas
MOST_DIMENSIONS = 4096  # bounds the memory: each user and item then takes 16 kB for one copy of its vector
KEPT_DISTANCES = 0.95  # the share that must stay within ε; asking for all would let one pair set the dimension
TRIAL_PAIRS = 200  # of items, whose distances choose the dimension for an ε; enough for a 95th percentile
RATING_AXES = 24  # of the item vectors, on which a user's ratings are regressed; few users have ratings for more
RATING_PENALTY = 1.0  # the ridge of that regression, for vectors of unit length


def positions(ids: pd.Index, dimension: int, seed: int, distribution: str) -> Array:
    """A "normal" or "uniform" position (ids, dimension) for each id, which depends only on it and the seed.

    Fewer dimensions are a prefix of more.
    """
    out = np.empty((len(ids), dimension), np.float32)
    names = ids.tolist()

    def fill(block: slice) -> None:
        streams = (hashlib.shake_128(f"{seed}:{name}".encode()).digest(2 * dimension) for name in names[block])
        out[block] = levels[np.frombuffer(b"".join(streams), "<u2")].reshape(-1, dimension)

    levels = (np.arange(2**16) + 0.5) / 2**16
    levels = (ndtri(levels) if distribution == "normal" else levels).astype(np.float32)
    in_blocks(fill, len(ids))
    return out


def average(values: sparse.csr_array, users: Array) -> Array:
    """item = ((Σ positions + mean value) / 2) / raters, for items × users. With under two raters it is NaN."""
    raters = np.diff(values.indptr)[:, None]
    raters = np.where(raters > 1, raters, np.nan).astype(np.float32)
    return np.asarray((product(values, users, weighted=False) + values.sum(axis=1)[:, None] / raters) / 2 / raters)


def tug(values: sparse.csr_array, users: Array) -> Array:
    """item = Σ value · position / 2, for items × users."""
    return product(values, users) / 2


@dataclass(frozen=True, eq=False)
class WeightedSum(Rule):
    """A user is the preference-weighted sum of their items, scaled to unit length."""

    scale: Scale
    table: Array  # (items, K)
    newcomer: Array  # (K,)

    def place(self, ratings: sparse.csr_array) -> Array:
        sums = unit_rows(product(preferences(ratings, self.scale), self.table))
        sums[~sums.any(axis=1)] = self.newcomer
        return sums


@dataclass(frozen=True, eq=False, repr=False)
class SemanticModel(Model):
    """Scores come from the distance between a user and an item.

    With a published formula the score is minus that distance. By default both have a direction, the score is
    their cosine 1 − d²/2, and it is multiplied by the item's length, which grows with its number of ratings.
    """

    def match(self, users: Array, items: Array) -> Array:
        order = 1 if self.settings.metric == "manhattan" else 2
        return self._score(items, lambda points: np.linalg.norm(users - points, order, axis=1))

    def match_all(self, users: Array, items: Array) -> Array:
        if not self._published and self.settings.metric == "euclidean":
            return super().match_all(users, items)
        name = "cityblock" if self.settings.metric == "manhattan" else "euclidean"
        return self._score(items, lambda points: cdist(users, points, name))

    def embed(self, side: Side, factors: Array) -> Array:
        return factors if self._published else super().embed(side, factors)

    @property
    def _published(self) -> bool:
        return self.settings.method in FORMULAS

    def _score(self, items: Array, distances_to: Callable[[Array], Array]) -> Array:
        if self._published:
            return -distances_to(items)
        # Between random directions, Manhattan distance is √(2K/π) times the Euclidean.
        unit = np.sqrt(2 * self.dimension / np.pi) if self.settings.metric == "manhattan" else 1
        return np.asarray((1 - (distances_to(unit_rows(items)) / unit) ** 2 / 2) * np.linalg.norm(items, axis=1))


FORMULAS = {"average": average, "tug": tug}  # the posts' methods, whose scores are plain distances


def fit_semantic(data: Dataset, settings: Settings, progress: Progress, start: Start | None = None) -> Model:
    """Place the items by their raters' random positions, by the method that `settings` name."""
    if start and settings.goal == "ranking":  # a rating model's dimension is only that of its regression
        settings = start.pinned(settings)
    formula = FORMULAS.get(settings.method)
    ratings = data.matrix()
    if not formula:
        liking = preferences(ratings, data.scale)
        values = scaled(liking, (data.user_counts + 1.0) ** -0.5, np.ones(data.n_items))
    elif data.scale.kind == "ratings":  # the posts' linear scale, on which 0 is neutral
        values = with_entries(ratings, height(ratings.data, data.scale) - 0.5)
    else:
        values = ratings
    by_item = values.T.tocsr()
    dimension = settings.dimension or (PUBLISHED_DIMENSION if formula else DIMENSION)
    if settings.epsilon:
        dimension = smallest_dimension(data, by_item, settings)
    progress(0.1, "Drawing the users' positions")
    users = positions(data.users.index, dimension, settings.seed, settings.positions)
    progress(0.4, "Placing the items")
    if formula:
        items = formula(by_item, users)
        # An item that the formula leaves without a vector sits at the centre of the others.
        missing = np.isnan(items[:, 0])
        items[missing] = items[~missing].mean(axis=0) if not missing.all() else 0
        return SemanticModel(data, settings, dimension, users, items, Constant(users.mean(axis=0)))

    seen = data.item_counts > 0
    items = _directions(product(by_item, _standard(users, settings)), seen)
    if settings.method == "default":
        progress(0.6, "Placing the users by their items, and the items again")
        users = unit_rows(product(liking, items))
        # Evening out the axes keeps the second pass from collapsing onto the strongest few.
        spread, axes = principal_axes(users)
        whitening = (axes / (spread + 0.1 * spread.mean() + 1e-12)) @ axes.T
        items = _directions(product(by_item, transform(users, whitening)), seen)
    if settings.goal == "rating":
        return regress_on(data, settings, transform(items, _rating_axes(data, items, start)), RATING_PENALTY)
    lengths = ((data.item_counts + 1) / (data.item_counts.max() + 1)) ** 0.25
    newcomer = (data.item_counts @ items + 1e-9).astype(np.float32)
    rule = WeightedSum(data.scale, items, unit_rows(newcomer[None])[0])
    return SemanticModel(
        data, settings, dimension, rule.place(ratings), items * lengths.astype(np.float32)[:, None], rule
    )


def _rating_axes(data: Dataset, items: Array, start: Start | None) -> Array:
    """The item vectors' principal axes. Many are nearly level, so a fit that carries on takes one step toward them."""
    if start and start.keeps_dimension and start.model.dimension == min(RATING_AXES, items.shape[1]):
        earlier = start.rows("items", start.model.item_factors[:, 2:])
        return np.asarray(np.linalg.qr(items.T @ (earlier * data.item_counts[:, None]))[0])
    return principal_axes(items * np.sqrt(data.item_counts)[:, None])[1][:, :RATING_AXES]


def _directions(sums: Array, seen: Array) -> Array:
    """Scaled to unit length, centred, and scaled again."""
    items = unit_rows(sums)
    items[seen] = unit_rows(items[seen] - items[seen].mean(axis=0))
    return items


def _standard(users: Array, settings: Settings) -> Array:
    """Positions with mean 0 and variance 1."""
    return users if settings.positions == "normal" else (users - 0.5) * np.float32(np.sqrt(12))


def smallest_dimension(data: Dataset, by_item: sparse.csr_array, settings: Settings) -> int:
    """The fewest dimensions from which on 95% of distances among sampled items stay within a factor 1 ± ε."""
    assert settings.epsilon
    rng = np.random.default_rng(settings.seed)
    rated = np.flatnonzero(data.item_counts)
    first, second = rng.choice(rated, (2, TRIAL_PAIRS))
    gaps = by_item[first] - by_item[second]
    exact = gaps.power(2).sum(axis=1)
    gaps, exact = gaps[exact > 0], exact[exact > 0]
    if not len(exact):
        return 1
    most = MOST_DIMENSIONS
    projected = np.zeros((len(exact), most))
    involved = np.unique(gaps.indices)
    for some in np.array_split(involved, len(involved) // 2048 + 1):
        projected += gaps[:, some] @ _standard(
            positions(data.users.index[some], most, settings.seed, settings.positions), settings
        )
    ratios = np.sqrt(np.cumsum(projected**2, axis=1) / np.arange(1, most + 1) / exact[:, None])
    failing = np.flatnonzero(np.quantile(np.abs(ratios - 1), KEPT_DISTANCES, axis=0) > settings.epsilon)
    if len(failing) and failing[-1] == most - 1:
        raise InputError(f"An epsilon of {settings.epsilon:g} needs over {most:,} dimensions. Choose a larger one.")
    return int(failing[-1]) + 2 if len(failing) else 1


def _dimensions(settings: Settings) -> Dimensions:
    return Dimensions(1, MOST_DIMENSIONS, (32, 64, 128, 256, 512, 1024), PUBLISHED_DIMENSION)


def _floats_per_row(data: Dataset, settings: Settings) -> int:
    """Finding the dimension for an ε tries the largest."""
    return 5 * (settings.dimension or (MOST_DIMENSIONS if settings.epsilon else DIMENSION))


SEMANTIC = ModelKind(
    name="semantic",
    title="Semantic vectors",
    about="Each item is placed by the random positions of those who rated it. It is the quickest, and rougher.",
    goals=("ranking", "rating"),
    fit=fit_semantic,
    carry_on=fit_semantic,
    methods={
        "default": Method("default"),
        "one-pass": Method("one pass"),
        # The posts' formulas give distances, and no ratings.
        "average": Method("average formula", ("ranking",)),
        "tug": Method("tug formula", ("ranking",)),
    },
    dimensions=_dimensions,
    floats_per_row=_floats_per_row,
    options=("positions", "metric", "epsilon"),
    saved_types={"semantic model": SemanticModel, "weighted sum": WeightedSum},
)
