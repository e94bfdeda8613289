"""Canopies as in Mahout, KMeans, and silhouettes, all in the full space."""

import warnings
from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from qviz.analysis.vectors import Vectors, checked, distances, nearest, random_like
from qviz.checks import check_choice, check_whole
from qviz.dataset import Array, InputError
from qviz.models.settings import METRICS
from qviz.operators.parallel import in_blocks
from qviz.sampling import sample

MOST_MEMBERSHIPS = 50_000_000
MOST_CLUSTERS = 12  # by default: as many as there are colours that tell apart
TRIAL_POINTS, SILHOUETTE_POINTS = 600, 3000
CLEAR_LEAD = 0.15  # fewer clusters must win by this much silhouette, or the finer picture says more


@dataclass(frozen=True, eq=False)
class Canopies:
    centers: Array  # (k, d): each canopy's mean
    seeds: Array  # (k,): the row that started it
    members: sparse.csr_array  # canopies × points; canopies overlap
    t1: float
    t2: float

    @property
    def sizes(self) -> Array:
        return np.diff(self.members.indptr)


@dataclass(frozen=True, eq=False)
class Clustering:
    centers: Array  # (k, d)
    labels: Array  # (n,)


def canopies(
    vectors: Vectors, t1: float | None = None, t2: float | None = None, metric: str = "euclidean", *, wanted: int = 0
) -> Canopies:
    """One pass in row order: a point joins each earlier canopy whose seed is nearer than `t1`, and starts its
    own unless a seed is nearer than `t2`. With no thresholds, they are chosen to give about `wanted` canopies.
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
    low, high = 0.0, 1.01 * float(_from(array[0], array, metric).max()) or 1.0
    best = (wanted - 1, high)
    for _ in range(14):
        middle = (low + high) / 2
        found = len(_seeds(array, middle, metric, 2 * wanted))
        best = min(best, (abs(found - wanted), middle), key=lambda trial: trial[0])
        if found == wanted:
            break
        low, high = (middle, high) if found > wanted else (low, middle)
    # In many dimensions distances crowd together, so a fixed ratio would put every point in every canopy.
    some = array[sample(len(array), 300)]
    apart = distances(some, some, metric)
    share = float((apart < best[1]).mean())
    return max(float(np.quantile(apart, min(1.25 * share, (1 + share) / 2))), 1.01 * best[1]), best[1]


def usual_count(n: int) -> int:
    return int(np.clip(round(np.sqrt(n / 2)), 1, MOST_CLUSTERS))


def kmeans(vectors: Vectors, start: int | Array, *, seed: int = 0, tries: int = 6) -> Clustering:
    """KMeans from given centres, which keep their order, or the best of several k-means++ starts of that many."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    array = checked(vectors)
    if isinstance(start, np.ndarray):
        solver = KMeans(len(start[: len(array)]), init=start[: len(array)].astype(array.dtype), n_init=1)
    else:
        check_whole("The number of clusters", start, 1, 10_000)
        solver = KMeans(min(start, len(array)), n_init=tries, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than clusters
        solver.fit(array)
    return Clustering(solver.cluster_centers_, solver.labels_)


def assign(vectors: Array, centers: Array, metric: str = "euclidean") -> Array:
    """The nearest centre to each vector."""
    return nearest(vectors, centers.astype(vectors.dtype), 1, metric)[0][:, 0]


def natural_count(vectors: Array) -> int:
    """The usual number of clusters for this many points, unless the points clearly fall into fewer."""
    most, some = usual_count(len(vectors)), vectors[sample(len(vectors), TRIAL_POINTS)]
    counts = [count for count in (2, 3, 4, 5, 6, 7, 8, 10) if count < most] + [most]

    def score(points: Array, count: int) -> float:
        return float(silhouettes(points, kmeans(points, count, tries=1).labels).mean())

    scores = {count: score(some, count) for count in counts}
    best = max(counts, key=scores.__getitem__)
    # Any long cloud scores well when cut in two, so the winner must also beat a cloud with no clumps.
    rival = max(scores[most], score(random_like(some), best))
    return best if scores[best] > rival + min(CLEAR_LEAD, (1 - rival) / 4) else most  # near 1, there is less to win by


def silhouettes(vectors: Array, labels: Array, metric: str = "euclidean") -> Array:
    """Each point's silhouette. Past a few thousand points, mean distances are taken to a sample of each cluster."""
    present, labels = np.unique(labels, return_inverse=True)
    if len(present) < 2:
        return np.zeros(len(vectors))
    most = len(vectors) if len(vectors) <= SILHOUETTE_POINTS else max(SILHOUETTE_POINTS // len(present), 10)
    members = [np.flatnonzero(labels == label) for label in range(len(present))]
    members = [rows[sample(len(rows), most)] for rows in members]
    sizes, chosen = np.array([len(rows) for rows in members]), np.concatenate(members)
    references, among = vectors[chosen], np.isin(np.arange(len(vectors)), chosen)

    def score(block: slice) -> Array:
        sums = np.add.reduceat(distances(vectors[block], references, metric), np.cumsum(sizes) - sizes, axis=1)
        own = (np.arange(len(sums)), labels[block])
        peers = sizes[labels[block]] - among[block]
        inside, means = sums[own] / np.maximum(peers, 1), sums / sizes
        means[own] = np.inf
        outside = means.min(axis=1)
        return np.asarray((outside - inside) / np.maximum(np.maximum(inside, outside), 1e-30) * (peers > 0))

    return np.concatenate(in_blocks(score, len(vectors)))


def agreement(first: Array, second: Array) -> float:
    """The adjusted Rand index of two labellings: 1 when they are the same groups, 0 by chance."""
    from sklearn.metrics import adjusted_rand_score

    return float(adjusted_rand_score(first, second))


def counterparts(labels: Array, others: Array) -> Array:
    """For each cluster in `labels`, the number of its match in `others`, or a new number if none is left."""
    from scipy.optimize import linear_sum_assignment

    overlap = np.zeros((labels.max() + 1, max(labels.max(), others.max()) + 1))
    np.add.at(overlap, (labels, others), 1)
    return np.asarray(linear_sum_assignment(overlap, maximize=True)[1])
