"""How good a clustering is, and how two compare."""

import numpy as np

from qviz.dataset import Array
from qviz.numerics.distances import distances
from qviz.numerics.parallel import in_blocks
from qviz.numerics.sampling import sample

SILHOUETTE_POINTS = 3000  # that distances are taken to, which keeps the cost linear beyond this many
FEWEST_REFERENCES = 10  # sampled from each cluster however many there are, so that a mean distance is not all noise


def silhouettes(vectors: Array, labels: Array, metric: str = "euclidean") -> Array:
    """Each point's silhouette. Past a few thousand points, mean distances are taken to a sample of each cluster."""
    present, labels = np.unique(labels, return_inverse=True)
    if len(present) < 2:
        return np.zeros(len(vectors))
    most = (
        len(vectors) if len(vectors) <= SILHOUETTE_POINTS else max(SILHOUETTE_POINTS // len(present), FEWEST_REFERENCES)
    )
    members = [np.flatnonzero(labels == label) for label in range(len(present))]
    members = [rows[sample(len(rows), most)] for rows in members]
    sizes = np.array([len(rows) for rows in members])
    chosen = np.concatenate(members)
    references = vectors[chosen]
    among = np.isin(np.arange(len(vectors)), chosen)

    def score(block: slice) -> Array:
        sums = np.add.reduceat(distances(vectors[block], references, metric), np.cumsum(sizes) - sizes, axis=1)
        return _from_sums(sums, sizes, labels[block], among[block])

    return np.concatenate(in_blocks(score, len(vectors)))


def silhouettes_of(apart: Array, labels: Array) -> Array:
    """Each point's silhouette, given all the distances (n, n)."""
    present, labels = np.unique(labels, return_inverse=True)
    if len(present) < 2:
        return np.zeros(len(labels))
    sums = apart @ np.eye(len(present), dtype=apart.dtype)[labels]
    return _from_sums(sums, np.bincount(labels), labels, np.ones(len(labels), bool))


def _from_sums(sums: Array, sizes: Array, labels: Array, among: Array) -> Array:
    """From each point's summed distances to `sizes` points of each cluster, `among` which it may be itself."""
    own = (np.arange(len(sums)), labels)
    peers = sizes[labels] - among
    inside = sums[own] / np.maximum(peers, 1)
    means = sums / sizes
    means[own] = np.inf
    outside = means.min(axis=1)
    scores = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-30)
    return np.where(peers > 0, scores, 0)  # by convention, for a point alone in its cluster


def agreement(first: Array, second: Array) -> float:
    """The adjusted Rand index of two labellings: 1 when they are the same groups, 0 by chance."""
    from sklearn.metrics import adjusted_rand_score

    return float(adjusted_rand_score(first, second))


def counterparts(labels: Array, others: Array, count: int = 0) -> Array:
    """For each of at least `count` clusters in `labels`, the number of its match in `others`, or else a new one."""
    from scipy.optimize import linear_sum_assignment

    count = max(count, labels.max() + 1)
    overlap = np.zeros((count, max(count, others.max() + 1)))
    np.add.at(overlap, (labels, others), 1)
    return np.asarray(linear_sum_assignment(overlap, maximize=True)[1])
