"""KMeans in the full space."""

import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from qviz.checks import check_whole
from qviz.dataset import Array
from qviz.numerics.distances import Vectors, checked, nearest

THREADED_FROM = 10_000  # points; for fewer, threads spend longer waiting for each other than working
MOST_USUAL = 12  # clusters by the rule of thumb; more are hard to take in at a glance


@dataclass(frozen=True, eq=False)
class KMeansResult:
    centers: Array  # (k, d)
    labels: Array  # (n,)


def usual_count(n: int) -> int:
    """The rule of thumb for n points: √(n/2) clusters, up to `MOST_USUAL`."""
    return int(np.clip(round(np.sqrt(n / 2)), 1, MOST_USUAL))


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
    threads = 1 if len(array) < THREADED_FROM else None
    with warnings.catch_warnings(), _openmp().limit(limits=threads):
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than clusters
        solver.fit(array)
    return KMeansResult(solver.cluster_centers_, solver.labels_)


@cache
def _openmp() -> ThreadpoolController:
    """scikit-learn's threads, which exist once it is imported. A limit on them holds for the calling thread alone."""
    return ThreadpoolController().select(user_api="openmp")


def assign(vectors: Array, centers: Array, metric: str = "euclidean") -> Array:
    """For each of the vectors (n, d), the row number of the nearest of the centres (k, d)."""
    return nearest(vectors, centers.astype(vectors.dtype), 1, metric)[0][:, 0]


def means(vectors: Array, labels: Array) -> Array:
    """The mean (k, d) of each label's vectors. A label with no vectors gets zeros."""
    sizes = np.bincount(labels)
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))), (len(sizes), len(labels)))
    return np.asarray(members @ vectors / np.maximum(sizes, 1)[:, None], vectors.dtype)


def nearest_label(queries: Array, vectors: Array, labels: Array) -> Array:
    """For each of the queries (n, d), the label whose vectors' mean is nearest. Labels may be any whole numbers."""
    present, positions = np.unique(labels, return_inverse=True)
    return np.asarray(present[assign(queries, means(vectors, positions))])
