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
GRIDS, TRIAL_DIMENSIONS = 6, (5, 10, 18)
NEIGHBOURS, QUERIES, TRIAL_QUERIES, SCAN_SAMPLE = 10, 500, 250, 1000
FOR_A_GIVEN_WIDTH = (2, 3, 4, 5, 7, 10, 14, 18)  # with the width fixed, only the axes can make a cell the right size
MOST_KEYS = 100_000_000
# A grid is wide enough at any one of these (recall, share scanned): the less it scans, the more it must find.
ENOUGH = ((0.95, 0.0), (0.925, 0.06), (0.0, 0.25))


@dataclass(frozen=True, eq=False)
class Buckets:
    """Points filed under keys."""

    of_point: Array  # (n, keys a point): bucket numbers
    members: sparse.csr_array  # buckets × points

    @classmethod
    def of(cls, tables: Iterable[Array]) -> "Buckets":
        """From each table's keys (n, any number)."""
        numbered, total = [], 0
        for keys in tables:
            codes, distinct = pd.factorize(keys.ravel())
            numbered.append((codes + total).astype(np.int32).reshape(keys.shape))
            total += len(distinct)
        of_point = np.hstack(numbered)
        return cls(of_point, _incidence(of_point, total).T.tocsr())

    @property
    def sizes(self) -> Array:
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
        asked, scan_sample = sample(len(vectors), queries, seed), sample(len(vectors), SCAN_SAMPLE, seed + 1)
        answers = neighbours(vectors, asked, NEIGHBOURS, metric)
        rows = np.unique(np.concatenate([asked, answers.ravel(), scan_sample]))
        return cls(rows, *(np.searchsorted(rows, some) for some in (asked, answers, scan_sample)))

    def measure(self, tables: Iterable[Array]) -> tuple[float, float]:
        """The recall and the share scanned of a scheme, given its keys for `rows`."""
        met = Buckets.of(tables).met(self.queries)
        recall = np.take_along_axis(met, self.answers, axis=1).mean() if self.answers.size else 1.0
        return float(recall), float(met[:, self.scan_sample].mean())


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
        return int(self.reduced.shape[1])

    @cached_property
    def buckets(self) -> Buckets:
        return Buckets.of(grid_keys(self.reduced, self.width, self.shape, self.grids, self.seed))

    def candidates(self, row: int) -> Array:
        """The row numbers that share a corner with this row, in order. It is one of them itself."""
        check_whole("row", row, 0, len(self.vectors) - 1)
        return np.flatnonzero(self.buckets.met(np.array([row]))[0])

    @cached_property
    def query_set(self) -> QuerySet:
        """Drawn afresh, so that the marks do not come from the sample that chose the width."""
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
        points, rng = self.reduced[self.query_set.rows], np.random.default_rng(self.seed)
        planes = rng.standard_normal((tables, self.dimensions, 62))[..., :bits]
        return self.query_set.measure((points @ normals > 0) @ (1 << np.arange(bits))[:, None] for normals in planes)


def grid_keys(points: Array, width: float, shape: str, grids: int, seed: int) -> Iterable[Array]:
    """Each grid's keys. All but the first are turned and shifted at random, so that no wall parts a pair in all."""
    rng, d = np.random.default_rng(seed), points.shape[1]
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
    """Hash vectors to the corners of "simplex" or "cube" grids on their leading principal axes.

    What is not given is chosen by trial against exact search, to find 95% of the ten true neighbours while
    scanning as little as possible. Where that would scan much, it settles for less.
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
    tried_axes = TRIAL_DIMENSIONS if width is None else FOR_A_GIVEN_WIDTH
    options = [dimensions] if dimensions else sorted({min(count, array.shape[1]) for count in tried_axes})
    if len(array) * grids * (options[-1] + 1 if shape == "simplex" else 1) > MOST_KEYS:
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
    low, few = high / 2000, 2 * NEIGHBOURS / len(query_set.scan_sample)  # among few points, ten are a large share
    for _ in range(9):
        middle = float(np.sqrt(low * high))
        recall, scanned = query_set.measure(grid_keys(points, middle, shape, grids, seed))
        enough = any(recall >= least and scanned >= max(share, few * (least == 0)) for least, share in ENOUGH)
        low, high = (low, middle) if enough else (middle, high)
    recall, scanned = query_set.measure(grid_keys(points, high, shape, grids, seed))
    return scanned * (1 - min(recall, ENOUGH[0][0])), high
