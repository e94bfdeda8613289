"""Carrying clusters on to a later model: members stay unless they have clearly left, and numbers never change hands."""

from dataclasses import replace
from itertools import count

import numpy as np

from qviz.clustering.counting import natural_centers
from qviz.clustering.kmeans import assign, means
from qviz.clustering.quality import counterparts
from qviz.dataset import Array, Dataset, Side
from qviz.models.earlier import EarlierClusters, carried
from qviz.numerics.distances import nearest, paired

BORDER = 0.65  # of the way from its own centre to another, before a member moves; at 0.5 those on a border flicker
ROUNDS = 2  # in the second, the centres have let go of those who left
FEWEST_FOUNDERS = 10  # newcomers that it takes to start a cluster
FOUNDERS_SHARE = 0.25  # of the average cluster's size; a smaller clump, such as one series, joins a cluster
NEARER = 0.7  # founders lie at most this far from their own centre, as a share of the way to the nearest old one


def in_rows_of(data: Dataset, clusters: EarlierClusters, old: Dataset, side: Side) -> EarlierClusters:
    """Clusters of the rows of `old`, in the rows of `data`."""
    labels = carried(np.asarray(clusters.labels, np.int32), old, data, side, -1)
    return replace(clusters, labels=labels, finer=clusters.finer and in_rows_of(data, clusters.finer, old, side))


def carried_on(vectors: Array, some: Array, earlier: Array) -> Array:
    """Labels for all vectors from the `earlier` ones, where −1 is new. The centres come from the rows `some`."""
    labels = earlier.astype(np.int64)
    for _ in range(ROUNDS):
        known = some[labels[some] >= 0]
        numbers, positions = np.unique(labels[known], return_inverse=True)
        centers = means(vectors[known], positions)
        closest = assign(vectors, centers)
        # Those whose nearest centre is not their own: they stay if their own still exists and is not much further.
        unsure = np.flatnonzero((numbers[closest] != earlier) & np.isin(earlier, numbers))
        own = centers[np.searchsorted(numbers, earlier[unsure])]
        line = centers[closest[unsure]] - own
        staying = unsure[((vectors[unsure] - own) * line).sum(axis=1) <= BORDER * np.square(line).sum(axis=1)]
        labels = numbers[closest]
        labels[staying] = earlier[staying]
    return labels


def with_new_clusters(vectors: Array, some: Array, labels: Array, earlier: EarlierClusters) -> Array:
    """The labels, with a cluster of their own for new rows that are close to each other and far from the old."""
    is_new = earlier.labels < 0
    old, new = some[~is_new[some]], some[is_new[some]]
    centers = means(vectors[old], np.unique(labels[old], return_inverse=True)[1])
    fewest = max(FEWEST_FOUNDERS, FOUNDERS_SHARE * len(some) / len(centers))
    if len(new) < fewest:
        return labels
    newcomers = np.flatnonzero(is_new)
    to_old = nearest(vectors[newcomers], centers, 1)[1][:, 0]
    free = (number for number in count() if number not in {*earlier.used, *earlier.numbers})
    labels, counted = labels.copy(), np.isin(newcomers, new)
    for centre in natural_centers(vectors[new]):
        founders = paired(vectors[newcomers], centre) < NEARER * to_old
        if np.count_nonzero(founders & counted) >= fewest:
            labels[newcomers[founders]] = next(free)
            to_old = np.minimum(to_old, paired(vectors[newcomers], centre))
            to_old[founders] = 0
    return labels


def renumbered(labels: Array, rows: Array, earlier: EarlierClusters | None) -> Array:
    """Numbers for fresh clusters: those of the earlier ones that they match best, or else by their count of `rows`."""
    ranks = np.argsort(np.argsort(-np.bincount(labels[rows], minlength=labels.max() + 1), kind="stable"))
    labels = ranks[labels]
    if earlier is None or not (known := rows[earlier.labels[rows] >= 0]).size:
        return np.asarray(labels)
    return np.asarray(counterparts(labels[known], earlier.labels[known], labels.max() + 1)[labels])
