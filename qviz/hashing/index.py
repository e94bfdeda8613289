"""Finding neighbours by hashing: points that share a corner of a grid are candidates."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.checks import check_choice, check_whole
from qviz.dataset import Array, InputError
from qviz.hashing.corners import corner_keys
from qviz.numerics.distances import METRICS, Vectors, checked, neighbours, standardised
from qviz.numerics.parallel import in_blocks, single_threaded_blas
from qviz.numerics.sampling import sample
from qviz.numerics.svd import principal_components

SHAPES = ("simplex", "cube")
GRIDS = 6  # more grids lose fewer neighbours at cell walls, but each takes as much memory and time again
TRIAL_DIMENSIONS = (5, 10, 18)  # few axes blur neighbours together, and many give more walls to part them
NEIGHBOURS = 10  # that recall is about: as many as the map shows for a point
QUERIES = 500  # for the reported recall; each needs an exact search
TRIAL_QUERIES = 250  # fewer while choosing the width, since many widths are measured
SCAN_SAMPLE = 1000  # points that stand for all in the share scanned, so that measuring does not hash them all
# With the width fixed, only the number of axes can make a cell the right size, so more are tried.
FIXED_WIDTH_DIMENSIONS = (2, 3, 4, 5, 7, 10, 14, 18)
MOST_KEYS = 100_000_000  # points × corners; the buckets of this many take about a gigabyte
TARGET_RECALL = 0.95  # the last few neighbours cost far more scanning than the others
FALLBACK_RECALL = 0.925  # will do once a search has become costly
COSTLY_SCAN = 0.06  # the share scanned from which on it counts as costly; lower favours speed over recall
LARGEST_SCAN = 0.25  # the grid gets no wider whatever the recall, or it would save little over exact search
WIDTH_RANGE = 2000  # the widest grid tried over the narrowest, since tight clusters need very small cells
BISECTIONS = 9  # of that range's logarithm, which finds the width to within 1.5%


@dataclass(frozen=True, eq=False)
class Buckets:
    """Points filed under keys."""

    of_point: Array  # (n, keys a point): bucket numbers
    members: sparse.csr_array  # buckets × points

    @classmethod
    def of(cls, tables: Iterable[Array]) -> "Buckets":
        """From each table's keys (n, any number)."""
        numbered = []
        total = 0
        for keys in tables:
            codes, distinct = pd.factorize(keys.ravel())
            numbered.append((codes + total).astype(np.int32).reshape(keys.shape))
            total += len(distinct)
        of_point = np.hstack(numbered)
        return cls(of_point, _incidence(of_point, total).T.tocsr())

    @property
    def sizes(self) -> Array:
        """The number of points in each bucket."""
        return np.diff(self.members.indptr)

    def met(self, rows: Array) -> Array:
        """rows × points: whether the two share a bucket."""
        return np.asarray((_incidence(self.of_point[rows], self.members.shape[0]) @ self.members).toarray())


def _incidence(of_point: Array, buckets: int) -> sparse.csr_array:
    starts = np.arange(len(of_point) + 1, dtype=np.int32) * of_point.shape[1]
    return sparse.csr_array((np.ones(of_point.size, bool), of_point.ravel(), starts), (len(of_point), buckets))


@dataclass(frozen=True, eq=False)
class QuerySet:
    """Sampled queries with the answers of exact search. It involves few points, however many there are."""

    rows: Array  # the points involved; the other fields count within these
    queries: Array
    answers: Array  # (queries, 10)
    scan_sample: Array  # a fair sample, to tell what share of all points a search scans

    @classmethod
    def of(cls, vectors: Array, queries: int, metric: str, seed: int) -> "QuerySet":
        """Up to `queries` of the vectors (n, d), with their true neighbours under `metric`."""
        query_rows = sample(len(vectors), queries, seed)
        scan_sample = sample(len(vectors), SCAN_SAMPLE, seed + 1)
        answers = neighbours(vectors, query_rows, NEIGHBOURS, metric)
        rows = np.unique(np.concatenate([query_rows, answers.ravel(), scan_sample]))
        return cls(rows, *(np.searchsorted(rows, some) for some in (query_rows, answers, scan_sample)))

    def measure(self, tables: Iterable[Array]) -> tuple[float, float]:
        """The recall and the share scanned of a scheme, given its keys for `rows`."""
        collisions = Buckets.of(tables).met(self.queries)
        recall = np.take_along_axis(collisions, self.answers, axis=1).mean() if self.answers.size else 1.0
        return float(recall), float(collisions[:, self.scan_sample].mean())


@dataclass(frozen=True, eq=False, repr=False)
class CornerIndex:
    vectors: Array
    reduced: Array  # (n, dimensions): on the leading principal axes, in the unit of the vectors
    width: float
    shape: str
    grids: int
    metric: str
    seed: int

    def __repr__(self) -> str:
        return f"<CornerIndex: {self.grids} {self.shape} grids of width {self.width:.3g} on {self.dimensions} axes>"

    @property
    def dimensions(self) -> int:
        """The number of principal axes that are hashed."""
        return int(self.reduced.shape[1])

    @cached_property
    def buckets(self) -> Buckets:
        """The points under each corner of every grid, filed on first use."""
        return Buckets.of(grid_keys(self.reduced, self.width, self.shape, self.grids, self.seed))

    def candidates(self, row: int) -> Array:
        """The row numbers that share a corner with this row, in order. It is one of them itself."""
        check_whole("row", row, 0, len(self.vectors) - 1)
        return np.flatnonzero(self.buckets.met(np.array([row]))[0])

    @cached_property
    def query_set(self) -> QuerySet:
        """Drawn afresh, so that the quality is not measured on the sample that chose the width."""
        return QuerySet.of(self.vectors, QUERIES, self.metric, self.seed + 2)

    @cached_property
    def quality(self) -> tuple[float, float]:
        """The share of the ten true neighbours found, and the share of all points scanned."""
        return self.measure(self.width, self.shape)

    def measure(self, width: float, shape: str) -> tuple[float, float]:
        """`quality` with another width or shape."""
        return self.query_set.measure(grid_keys(self.reduced[self.query_set.rows], width, shape, self.grids, self.seed))

    def measure_hyperplanes(self, bits: int, tables: int) -> tuple[float, float]:
        """`quality` of random-hyperplane LSH on the same axes: a key is the signs of `bits` random projections."""
        points = self.reduced[self.query_set.rows]
        rng = np.random.default_rng(self.seed)
        planes = rng.standard_normal((tables, self.dimensions, 62))[..., :bits]
        bit_values = (1 << np.arange(bits))[:, None]
        return self.query_set.measure((points @ normals > 0) @ bit_values for normals in planes)


def grid_keys(points: Array, width: float, shape: str, grids: int, seed: int) -> Iterable[Array]:
    """Each grid's keys (n, corners) for points (n, d).

    All grids but the first are turned and shifted at random, so that no wall parts a pair in all of them.
    """
    rng = np.random.default_rng(seed)
    d = points.shape[1]
    for number in range(grids):
        cells = points / width
        if number:
            cells = cells @ np.linalg.qr(rng.standard_normal((d, d)))[0] + rng.uniform(0, 100, d)
        yield corner_keys(cells, shape, rng.integers(-(2**63), 2**63, (int(d),)))


def corner_index(
    vectors: Vectors,
    width: float | None = None,
    dimensions: int | None = None,
    *,
    shape: str = "simplex",
    grids: int = GRIDS,
    metric: str = "euclidean",
    seed: int = 0,
) -> CornerIndex:
    """Index vectors by the corners of grids on their leading principal axes, to find neighbours quickly.

    A width or number of axes that is not given is chosen by trial against exact search, to find 95% of the ten true
    neighbours while scanning as little as possible. Where that would scan much, it settles for less.

    Args:
        vectors: An array or DataFrame (n, d).
        width: The width of a cell, in the unit of the vectors.
        dimensions: The number of principal axes, from 1 to d.
        shape: "simplex" files a point under all corners of its simplex, and "cube" under its cube's lower-left one.
        grids: The number of grids, from 1 to 64. All but the first are turned and shifted at random.
        metric: "euclidean" or "manhattan": what a true neighbour is.
        seed: Fixes the grids and the sampled queries.

    Returns:
        The index. `candidates(row)` gives a row's likely neighbours, and `quality` the recall and the share scanned.

    Raises:
        InputError: If the vectors are empty or not finite, an option is out of range, or there would be over 100
            million corners.
    """
    array = checked(vectors)
    check_choice("shape", shape, SHAPES)
    check_choice("metric", metric, METRICS)
    check_whole("grids", grids, 1, 64)
    check_whole("seed", seed, 0, 2**32 - 1)
    if dimensions is not None:
        check_whole("dimensions", dimensions, 1, array.shape[1])
    if width is not None and not (isinstance(width, Real) and 0 < float(width) < np.inf):
        raise InputError(f"width must be a positive number, but is {width!r}.")
    tried_axes = TRIAL_DIMENSIONS if width is None else FIXED_WIDTH_DIMENSIONS
    options = [dimensions] if dimensions else sorted({min(count, array.shape[1]) for count in tried_axes})
    corners_per_cell = options[-1] + 1 if shape == "simplex" else 1
    if len(array) * grids * corners_per_cell > MOST_KEYS:
        raise InputError(f"That makes over {MOST_KEYS:,} corners. Use fewer grids or dimensions.")
    with single_threaded_blas():
        centred, size = standardised(array)
        reduced = (principal_components(centred, options[-1])).astype(np.float64) * size
        if width is None or len(options) > 1:
            query_set = QuerySet.of(centred, TRIAL_QUERIES, metric, seed)
            tried = reduced[query_set.rows]
            trials = in_blocks(
                lambda at: _trial(query_set, tried[:, : options[at.start]], width, shape, grids, seed), len(options), 1
            )
            (_, width), dimensions = min(zip(trials, options, strict=True))
    return CornerIndex(array, reduced[:, : dimensions or options[0]], float(width), shape, grids, metric, seed)


def _trial(
    query_set: QuerySet, points: Array, width: float | None, shape: str, grids: int, seed: int
) -> tuple[float, float]:
    """A cost, and the narrowest width that is wide enough unless one is given."""
    if width is not None:
        recall, scanned = query_set.measure(grid_keys(points, width, shape, grids, seed))
        return scanned - recall, width  # scanning at random finds as much as it scans
    high = 4 * float(np.sqrt(points.var(axis=0).sum())) or 1.0
    low = high / WIDTH_RANGE
    # Among few points, the true neighbours alone are a large share.
    largest_scan = max(LARGEST_SCAN, 2 * NEIGHBOURS / len(query_set.scan_sample))
    for _ in range(BISECTIONS):
        middle = float(np.sqrt(low * high))
        recall, scanned = query_set.measure(grid_keys(points, middle, shape, grids, seed))
        needed_recall = FALLBACK_RECALL if scanned >= COSTLY_SCAN else TARGET_RECALL
        if recall >= needed_recall or scanned >= largest_scan:
            high = middle
        else:
            low = middle
    recall, scanned = query_set.measure(grid_keys(points, high, shape, grids, seed))
    return scanned * (1 - min(recall, TARGET_RECALL)), high
