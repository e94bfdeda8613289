"""What maps, clusters and hashing all need: checked vectors, distances, principal axes and exact neighbours."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from qviz.checks import check_choice
from qviz.dataset import Array, InputError
from qviz.numerics.parallel import in_blocks
from qviz.numerics.sampling import sample
from qviz.numerics.svd import principal_axes, unit_rows

Vectors: TypeAlias = Array | pd.DataFrame
METRICS = ("euclidean", "manhattan")
DISTANCES_AT_ONCE = 2**21  # in one thread's block, so that a search's memory does not grow with queries × points
USUAL_SIZE = 10  # vectors within this factor of unit size need no scaling
JUDGED_ROWS = 1000  # enough to tell that
ROWS_AT_ONCE = 8192  # that are centred for a product: the copy then stays in the cache, however many there are


def checked(vectors: Vectors) -> Array:
    """A finite, non-empty float array with a row for each point."""
    try:
        array = np.asarray(vectors)
        if array.dtype.kind == "c":
            raise TypeError
        array = array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise InputError("vectors must be a table of real numbers. Move ids and text into the index.") from None
    if array.ndim != 2 or not array.size:
        raise InputError(f"vectors must have a row for each point and a column or more, but has shape {array.shape}.")
    finite = np.isfinite(array).all(axis=1)
    if not finite.all():
        raise InputError(f"Row {finite.argmin()} of vectors holds NaN or infinity. Drop such rows or fill them in.")
    return array


def standardised(vectors: Array, *, overwrite: bool = False) -> tuple[Array, float]:
    """(vectors − centre) / size in float32, with that size: single precision then suits any unit."""
    centre = vectors.mean(axis=0, dtype=np.float64).astype(vectors.dtype)
    centred = np.subtract(vectors, centre, out=vectors if overwrite else None)
    size = float(max(centred.max(), -centred.min())) or 1.0
    centred /= size
    return np.ascontiguousarray(centred, np.float32), size


def near_origin(vectors: Array) -> tuple[Array, float]:
    """As `standardised`, but vectors that suit single precision already are not copied, and so not quite centred."""
    if vectors.dtype == np.float32 and vectors.flags.c_contiguous:
        some = vectors[sample(len(vectors), JUDGED_ROWS)].astype(np.float64)
        offset, spread = float(np.linalg.norm(some.mean(axis=0))), float(np.linalg.norm(some.std(axis=0)))
        if max(offset, 1 / USUAL_SIZE) < spread and max(vectors.max(), -vectors.min()) < USUAL_SIZE:
            return vectors, 1.0
    return standardised(vectors)


def distances(first: Array, second: Array, metric: str = "euclidean") -> Array:
    """The distance from each row of `first` to each row of `second`."""
    check_choice("metric", metric, METRICS)
    if metric == "manhattan":
        return np.asarray(cdist(first, second, "cityblock"))
    if len(second) > ROWS_AT_ONCE:
        apart = np.empty((len(first), len(second)), np.result_type(first, second, np.float32))
        for at in range(0, len(second), ROWS_AT_ONCE):
            apart[:, at : at + ROWS_AT_ONCE] = distances(first, second[at : at + ROWS_AT_ONCE])
        return apart
    centre = first.mean(axis=0)  # far from the origin, the expansion below would cancel itself out
    first, second = first - centre, second - centre
    squares = (-2 * first) @ second.T
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return np.asarray(np.sqrt(np.maximum(squares, 0, out=squares), out=squares))


def paired(first: Array, second: Array, metric: str = "euclidean") -> Array:
    """The distance between matching rows."""
    return np.asarray(np.linalg.norm(first - second, 1 if metric == "manhattan" else 2, axis=-1))


def random_pairs(n: int, most: int) -> tuple[Array, Array]:
    """Every pair of different rows, or `most` random ones where there are more."""
    if n * (n - 1) // 2 <= most:
        first, second = np.triu_indices(n, 1)
        return first, second
    rng = np.random.default_rng(0)
    first = rng.integers(n, size=most)
    return first, (first + rng.integers(1, n, size=most)) % n


def pair_distances(vectors: Array, pairs: tuple[Array, Array], metric: str = "euclidean") -> Array:
    """The distance of each pair of rows. `pairs` holds their first and their second row numbers."""
    first, second = pairs
    parts = in_blocks(lambda block: paired(vectors[first[block]], vectors[second[block]], metric), len(first), 2048)
    return np.concatenate([np.zeros(0), *parts])


def nearest(
    queries: Array, vectors: Array, count: int, metric: str = "euclidean", *, own: Array | None = None
) -> tuple[Array, Array]:
    """Rows of `vectors` nearest to each query, nearest first, and their distances, in bounded memory.

    `own` gives each query a row to leave out: itself.
    """
    available = len(vectors) if own is None else len(vectors) - 1
    count = max(min(count, available), 0)
    rows = np.empty((len(queries), count), np.int64)
    lengths = np.empty((len(queries), count))

    def search(block: slice) -> None:
        apart = distances(queries[block], vectors, metric)
        if own is not None:
            apart[np.arange(len(apart)), own[block]] = np.inf
        best = apart.argmin(axis=1)[:, None] if count == 1 else np.argpartition(apart, count - 1, axis=1)[:, :count]
        found = np.take_along_axis(apart, best, axis=1)
        order = found.argsort(axis=1, kind="stable")
        rows[block] = np.take_along_axis(best, order, 1)
        lengths[block] = np.take_along_axis(found, order, 1)

    if count:
        in_blocks(search, len(queries), int(np.clip(DISTANCES_AT_ONCE // len(vectors), 16, 4096)))
    return rows, lengths


def neighbours(vectors: Array, rows: Array, count: int = 10, metric: str = "euclidean") -> Array:
    """The row numbers (rows, count) of the true neighbours of some rows, nearest first, by exact search."""
    return nearest(vectors[rows], vectors, count, metric, own=rows)[0]


def as_long_as(new: Array, vectors: Array) -> Array:
    """`new` with the lengths of `vectors`."""
    return np.asarray(unit_rows(new) * np.linalg.norm(vectors, axis=1, keepdims=True), vectors.dtype)


def random_like(vectors: Array) -> Array:
    """Gaussian vectors with the same mean, covariance and lengths: the same cloud with no clumps in it."""
    rng = np.random.default_rng(2)
    spread, axes = principal_axes(vectors - vectors.mean(axis=0))
    cloud = (rng.standard_normal(vectors.shape) * (spread / np.sqrt(len(vectors)))) @ axes.T + vectors.mean(axis=0)
    return as_long_as(cloud, rng.permutation(vectors))
