"""Canopies as in Mahout, KMeans, and silhouettes, all in the full space."""

import warnings
from dataclasses import dataclass

import numpy as np

from qviz.checks import check_whole
from qviz.clustering.quality import silhouettes
from qviz.dataset import Array
from qviz.numerics.distances import Vectors, checked, nearest, random_like
from qviz.numerics.sampling import sample

MOST_CLUSTERS = 12  # by default: as many as there are colours that tell apart
TRIAL_POINTS = 600
CLEAR_LEAD = 0.15  # fewer clusters must win by this much silhouette, or the finer picture says more


@dataclass(frozen=True, eq=False)
class KMeansResult:
    centers: Array  # (k, d)
    labels: Array  # (n,)


def usual_count(n: int) -> int:
    return int(np.clip(round(np.sqrt(n / 2)), 1, MOST_CLUSTERS))


def kmeans(vectors: Vectors, start: int | Array, *, seed: int = 0, tries: int = 6) -> KMeansResult:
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
    return KMeansResult(solver.cluster_centers_, solver.labels_)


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
