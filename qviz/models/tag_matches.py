"""What its tags say about an item with no ratings: its direction, and the rated items that can stand in for it."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from qviz.dataset import Array, Dataset
from qviz.memo import remembered
from qviz.models.preferences import scaled
from qviz.models.settings import Settings
from qviz.numerics.parallel import product
from qviz.numerics.svd import unit_rows

STAND_INS = 20  # rated items for one that is not: enough to even out their quirks, and still of its own kind
TAG_RIDGE = 1.0  # one item's worth, since an item's tags have unit length; four times as much predicted no better
STEPS = 5  # of conjugate gradients; more gained under 2% on held-out items of four catalogues
HALF_TRUST = 10  # ratings at which an item's direction counts for half in the regression
COLD_LENGTH = 0.25  # the quantile of the rated items' lengths that an unrated one gets, so that it seldom leads a list


@remembered
def tag_profiles(data: Dataset) -> sparse.csr_array:
    """Items × tags, with rare tags weighted up (idf) and rows of unit length."""
    carried = data.tag_matrix("items")[1]
    rarity = np.log((data.n_items + 1) / np.maximum(np.diff(carried.indptr), 1))
    by_item = carried.T.tocsr()
    return scaled(by_item, 1 / np.sqrt(np.maximum(by_item @ rarity**2, 1e-12)), rarity)


def tag_cosines(data: Dataset, rows: Array) -> Array:
    """(rows, items): from 0 for no tag in common to 1 for the same tags."""
    profiles = tag_profiles(data)
    return np.asarray((profiles @ profiles[rows].T).T.toarray())


def stand_ins(data: Dataset, rows: Array) -> tuple[Array, Array]:
    """For each of these items, the rated ones whose tags match best, and their weights; both (rows, at most 20).

    The weights of an item sum to 1, or are all 0 if no rated item shares a tag with it.
    """
    rated = data.most_rated("items")[: np.count_nonzero(data.item_counts)]
    cosines = tag_cosines(data, rows)[:, rated]
    best = np.argsort(-cosines, axis=1, kind="stable")[:, :STAND_INS]  # among equals, the most rated
    weights = np.take_along_axis(cosines, best, axis=1)
    return rated[best], weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)


def unplaced(data: Dataset, settings: Settings, vectors: Array) -> Array:
    """A mask of the items with tags and no ratings whose vectors, as the fit left them, say nothing."""
    # A rating model without operators gives them all the vector of the users' generosity.
    only_bias = settings.goal != "ranking" and not settings.model_kind.operators
    return data.cold_items if only_bias else data.cold_items & ~vectors.any(axis=1)


def filled_from_tags(data: Dataset, settings: Settings, vectors: Array) -> Array:
    """The unit vectors of the items, with each `unplaced` one given the direction that its tags predict."""
    empty = unplaced(data, settings, vectors)
    if not empty.any():
        return vectors
    return np.where(empty[:, None], unit_rows(placed_by_tags(data, vectors)), vectors)


def placed_by_tags(data: Dataset, vectors: Array) -> Array:
    """The item vectors, with each item that has tags and no ratings pointing where its tags predict.

    The prediction is a ridge regression of the rated items' directions on their tags. The length is that of a little
    rated item.
    """
    cold, rated = data.cold_items, data.item_counts > 0
    if not cold.any() or not rated.any():
        return vectors
    profiles, counts = tag_profiles(data), data.item_counts[rated]
    trust = np.sqrt(counts / (counts + HALF_TRUST), dtype=np.float32)
    directions = unit_rows(vectors[rated])
    directions -= np.average(directions, axis=0, weights=trust).astype(directions.dtype)
    by_tag = _ridge_regression(scaled(profiles[rated], trust), directions * trust[:, None])
    placed = vectors.copy()
    length = np.quantile(np.linalg.norm(vectors[rated], axis=1), COLD_LENGTH)
    placed[cold] = length * unit_rows(product(profiles[cold], by_tag))
    return placed


def _ridge_regression(inputs: sparse.csr_array, targets: Array) -> Array:
    """Weights (inputs' columns, targets' columns), by a few steps of conjugate gradients on all targets at once."""
    transposed, shape = inputs.T.tocsr(), (inputs.shape[1], targets.shape[1])
    diagonal = (transposed.power(2).sum(axis=1) + TAG_RIDGE)[:, None]

    def acting(change: Callable[[Array], Array]) -> LinearOperator:
        size = shape[0] * shape[1]
        return LinearOperator((size, size), lambda flat: change(flat.reshape(shape)).ravel(), dtype=np.float32)

    normal = acting(lambda weights: product(transposed, product(inputs, weights)) + TAG_RIDGE * weights)
    wanted = product(transposed, targets).ravel()
    return np.asarray(cg(normal, wanted, maxiter=STEPS, M=acting(lambda weights: weights / diagonal))[0].reshape(shape))
