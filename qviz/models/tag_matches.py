"""Items with the same tags. They stand in for an item with no ratings, in a model whose fit does not use tags."""

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.memo import remembered
from qviz.models.preferences import scaled
from qviz.models.settings import Settings
from qviz.numerics.parallel import product
from qviz.numerics.svd import unit_rows

STAND_INS = 20  # rated items for one that is not: enough to even out their quirks, and still of its own kind
TAG_PRIOR = 3  # imagined items of no direction for each tag, so that a tag on one item does not copy that item
COLD_LENGTH = 0.25  # the quantile of the rated items' lengths that an unrated one gets, so that it seldom leads a list
MATCHED_AT_ONCE = 2**22  # pairs of items, so that memory does not grow with unrated × all items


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
    """The item vectors, with each `unplaced` item given the mean direction of its stand-ins."""
    empty = np.flatnonzero(unplaced(data, settings, vectors))
    if not len(empty):
        return vectors
    filled = vectors.copy()
    for some in np.array_split(empty, min(len(empty) * data.n_items // MATCHED_AT_ONCE + 1, len(empty))):
        rows, weights = stand_ins(data, some)
        filled[some] = unit_rows(np.einsum("ij,ijk->ik", weights, vectors[rows]))
    return filled


def placed_by_tags(data: Dataset, vectors: Array) -> Array:
    """The item vectors, with each item that has tags and no ratings pointing where the items with those tags do.

    A tag that says nothing about taste has items in every direction, which cancel. The length is a little rated item's.
    """
    cold, rated = data.cold_items, data.item_counts > 0
    if not cold.any() or not rated.any():
        return vectors
    profiles, directions = tag_profiles(data), unit_rows(vectors[rated])
    by_tag = profiles[rated].T.tocsr()
    centres = product(by_tag, directions - directions.mean(axis=0), weighted=False)
    centres /= np.diff(by_tag.indptr)[:, None] + TAG_PRIOR
    placed = vectors.copy()
    length = np.quantile(np.linalg.norm(vectors[rated], axis=1), COLD_LENGTH)
    placed[cold] = length * unit_rows(product(profiles[cold], centres))
    return placed
