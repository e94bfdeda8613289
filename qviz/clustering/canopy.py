"""Canopy clustering as in Mahout, in the full space."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from qviz.checks import check_choice, check_whole
from qviz.clustering.kmeans import usual_count
from qviz.dataset import Array, InputError
from qviz.numerics.distances import METRICS, Vectors, checked, distances
from qviz.numerics.sampling import sample

MOST_MEMBERSHIPS = 50_000_000  # bounds the memory: with a loose T1, every point can join every canopy
BISECTIONS = 14  # each is a pass over the points; together they narrow T2 to 1/16,384 of its range
THRESHOLD_SAMPLE = 300  # points, whose pairs are plenty for a quantile of the distances
LOOSE_PAIRS = 1.25  # T1 takes in this many times T2's pairs, so that canopies overlap but stay distinct


@dataclass(frozen=True, eq=False)
class Canopies:
    centers: Array  # (k, d): each canopy's mean
    seeds: Array  # (k,): the row that started it
    members: sparse.csr_array  # canopies × points; canopies overlap
    t1: float
    t2: float

    @property
    def sizes(self) -> Array:
        """The number of points in each canopy, (k,)."""
        return np.diff(self.members.indptr)


def canopies(
    vectors: Vectors, t1: float | None = None, t2: float | None = None, metric: str = "euclidean", *, wanted: int = 0
) -> Canopies:
    """Cover the vectors with overlapping canopies, in one pass in row order.

    Args:
        vectors: An array or DataFrame (n, d).
        t1: The loose threshold: a point joins each earlier canopy whose seed is nearer than this.
        t2: The tight threshold: a point starts its own canopy unless a seed is nearer than this.
        metric: "euclidean" or "manhattan".
        wanted: With neither threshold given, they are chosen to make about this many canopies. 0 stands for √(n/2), at
            most 12.

    Returns:
        The canopies' centres, seeds and members, and the thresholds that were used.

    Raises:
        InputError: If the vectors are empty or not finite, only one threshold is given, 0 < t2 ≤ t1 does not hold, an
            option is out of range, or the canopies overlap too much to list.
    """
    array = checked(vectors).astype(np.float64, copy=False)
    check_choice("metric", metric, METRICS)
    if t1 is None and t2 is None:
        t1, t2 = thresholds(array, wanted or usual_count(len(array)), metric)
    for name, value in (("t1", t1), ("t2", t2)):
        if not isinstance(value, Real) or not float(value) > 0:
            raise InputError(f"{name} must be a positive number, but is {value!r}. Give both thresholds or neither.")
    assert t1 is not None and t2 is not None
    if t1 < t2:
        raise InputError(f"The loose threshold t1 must be at least the tight one t2, but {t1:g} < {t2:g}.")
    seeds = _seeds(array, t2, metric, len(array))
    joined, total = [], 0
    for seed in seeds:
        joined.append((seed + np.flatnonzero(_from(array[seed], array[seed:], metric) < t1)).astype(np.int32))
        total += len(joined[-1])
        if total > MOST_MEMBERSHIPS:
            raise InputError(f"These {len(seeds):,} canopies overlap too much to list. Lower t1 or raise t2.")
    starts = np.cumsum([0, *map(len, joined)])
    members = sparse.csr_array((np.ones(total, bool), np.concatenate(joined), starts), (len(seeds), len(array)))
    return Canopies(members @ array / np.diff(starts)[:, None], seeds, members, float(t1), float(t2))


def count_canopies(vectors: Array, t2: float, metric: str, most: int) -> int:
    """How many canopies a tight threshold gives, counting no further than `most`."""
    return len(_seeds(vectors.astype(np.float64, copy=False), t2, metric, most))


def _from(point: Array, others: Array, metric: str) -> Array:
    return np.asarray(cdist(point[None], others, "cityblock" if metric == "manhattan" else metric)[0])


def _seeds(array: Array, t2: float, metric: str, most: int) -> Array:
    """The next seed is always the first row that no seed covers, so only uncovered rows need measuring."""
    seeds: list[int] = []
    rows = np.arange(len(array))
    while len(rows) and len(seeds) < most:
        seeds.append(rows[0])
        uncovered = _from(array[0], array, metric) >= t2
        rows, array = rows[uncovered], array[uncovered]
    return np.array(seeds)


def thresholds(vectors: Array, wanted: int, metric: str = "euclidean") -> tuple[float, float]:
    """T1 and T2 that give as near to `wanted` canopies as a bisection finds."""
    check_whole("wanted", wanted, 1, 10_000)
    array = vectors.astype(np.float64, copy=False)
    low = 0.0
    high = 1.01 * float(_from(array[0], array, metric).max()) or 1.0
    best = (wanted - 1, high)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        found = len(_seeds(array, middle, metric, 2 * wanted))
        best = min(best, (abs(found - wanted), middle), key=lambda trial: trial[0])
        if found == wanted:
            break
        if found > wanted:
            low = middle
        else:
            high = middle
    tight = best[1]
    # In many dimensions distances crowd together, so a fixed ratio would put every point in every canopy.
    some = array[sample(len(array), THRESHOLD_SAMPLE)]
    apart = distances(some, some, metric)
    share = float((apart < tight).mean())
    loose = float(np.quantile(apart, min(LOOSE_PAIRS * share, (1 + share) / 2)))
    return max(loose, 1.01 * tight), tight
