"""KMeans in the full space, and how many clusters to ask it for."""

import warnings
from dataclasses import dataclass

import numpy as np

from qviz.checks import check_whole
from qviz.clustering.quality import silhouettes
from qviz.dataset import Array
from qviz.numerics.distances import Vectors, checked, nearest, random_like
from qviz.numerics.sampling import sample

MOST_CLUSTERS = 12  # by default: as many as there are colours that tell apart
TRIAL_POINTS = 600  # on which the counts are compared; silhouettes cost the square of this
TRIAL_COUNTS = (2, 3, 4, 5, 6, 7, 8, 10)  # each costs a fit, and among many clusters one more changes little
CLEAR_LEAD = 0.15  # fewer clusters must win by this much silhouette, or the finer picture says more


@dataclass(frozen=True, eq=False)
class KMeansResult:
    centers: Array  # (k, d)
    labels: Array  # (n,)


def usual_count(n: int) -> int:
    """The rule of thumb for n points: √(n/2) clusters, up to `MOST_CLUSTERS`."""
    return int(np.clip(round(np.sqrt(n / 2)), 1, MOST_CLUSTERS))


def kmeans(vectors: Vectors, start: int | Array, *, seed: int = 0, tries: int = 6) -> KMeansResult:
    """KMeans on vectors (n, d).

    `start` is either centres (k, d), which keep their order, or a number of clusters, for which the best of `tries`
    k-means++ starts is kept.
    """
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
    """For each of the vectors (n, d), the row number of the nearest of the centres (k, d)."""
    return nearest(vectors, centers.astype(vectors.dtype), 1, metric)[0][:, 0]


def natural_count(vectors: Array) -> int:
    """The usual number of clusters for this many points, unless the points clearly fall into fewer."""
    most = usual_count(len(vectors))
    some = vectors[sample(len(vectors), TRIAL_POINTS)]
    counts = [count for count in TRIAL_COUNTS if count < most] + [most]

    def score(points: Array, count: int) -> float:
        return float(silhouettes(points, kmeans(points, count, tries=1).labels).mean())

    scores = {count: score(some, count) for count in counts}
    best = max(counts, key=scores.__getitem__)
    # Any long cloud scores well when cut in two, so the winner must also beat a cloud with no clumps.
    rival = max(scores[most], score(random_like(some), best))
    margin = min(CLEAR_LEAD, (1 - rival) / 4)  # near 1, there is less to win by
    return best if scores[best] > rival + margin else most
