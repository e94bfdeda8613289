"""Which cluster each item or user is in, at a coarse and a fine level, before any edit and without names."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.catalogue.well_rated import well_rated
from qviz.clustering.canopy import Canopies, canopies, count_canopies
from qviz.clustering.carrying import carried_on, renumbered, with_new_clusters
from qviz.clustering.choice import MOST_CLUSTERS, ClusterChoice
from qviz.clustering.counting import are_distinct, natural_centers, part_centers
from qviz.clustering.hidden_segments import with_hidden_segments, without_twins
from qviz.clustering.kmeans import assign, kmeans, means, nearest_label
from qviz.clustering.settling import held_back, settled
from qviz.dataset import Array, Side
from qviz.memo import remembered_across_edits
from qviz.models.base import Model
from qviz.models.earlier import EarlierClusters
from qviz.numerics.sampling import sample
from qviz.progress import Progress, quiet

MOST_CLUSTERED = 20_000  # rows that the centres are found from, which bounds the time; the rest join the nearest
STARTS = 10  # of KMeans; the best of more is more often the same after a refit
FEWEST_HIDDEN = 2  # segments that only the ratings show, for all to count as distinct; one may be a quirk


@dataclass(frozen=True, eq=False, repr=False)
class Partition:
    labels: Array  # each row's cluster number; a rarely rated row goes to the nearest centre
    fine: Array  # each row's number at the fine level; all rows with one of these are in one cluster
    used: frozenset[int]  # every number that a computed cluster has or once had, which no other may get
    distinct: bool  # whether the clusters stand apart; in a continuum, their number is a convenience
    canopies: Canopies | None
    note: str  # what could not be done as it was chosen


@remembered_across_edits
def partition(
    model: Model, side: Side, choice: ClusterChoice, earlier: EarlierClusters | None, progress: Progress = quiet
) -> Partition:
    """Cluster one side. `earlier` clusters are carried on if they had this choice, and else only lend their numbers."""
    vectors, rows = model.vectors(side), well_rated(model.data, side)
    some = clustered_rows(model, side)
    cover, note = _cover(vectors[some], choice, model.settings.metric)
    carrying = earlier is not None and earlier.choice == str(choice) and (earlier.labels[rows] >= 0).mean() >= 0.5
    if earlier and carrying and earlier.fixed:
        labels = earlier.labels
    elif earlier and carrying:
        labels = carried_on(vectors, some, earlier.labels)
        if side == "users":
            labels = held_back(model.data, labels, earlier.labels)
        if not choice.count:
            labels = with_new_clusters(vectors, some, labels, earlier)
    else:
        labels = _fresh(vectors, some, choice, cover, model.settings.metric)
    labels = without_empty(vectors, some, labels)
    distinct = are_distinct(vectors[some], means(vectors[some], np.unique(labels[some], return_inverse=True)[1]))
    if side == "users" and distinct and choice.method != "canopy":
        staying = labels == earlier.labels if earlier and carrying else False
        labels = without_empty(vectors, some, np.where(staying, labels, settled(model.data, labels)))
    if side == "users" and not (carrying or choice.count or cover):
        labels, distinct = _checked_against_ratings(model, some, labels, distinct)
    if not carrying:
        labels = renumbered(labels, rows, earlier)
    progress(0.6, "Finding their parts")
    if earlier and earlier.finer and carrying:
        parts = earlier.finer.labels
        fine = nested(vectors, rows, labels, parts if earlier.fixed else carried_on(vectors, some, parts))
    else:
        fine = _parts(vectors, some, labels)
    used = {*np.unique(labels).tolist(), *(earlier.used if earlier and carrying else ())}
    return Partition(labels, fine, frozenset(used), distinct, cover, note)


def clustered_rows(model: Model, side: Side) -> Array:
    """What the centres are found from: well rated rows, best known first, so that those seed the canopies."""
    rows = well_rated(model.data, side)
    return np.asarray(rows[sample(len(rows), MOST_CLUSTERED)])


def without_empty(vectors: Array, rows: Array, labels: Array) -> Array:
    """The labels, with any cluster that has none of `rows` shared out among the others."""
    strays = np.flatnonzero(~np.isin(labels, np.unique(labels[rows])))
    labels = labels.copy()
    if len(strays):
        labels[strays] = nearest_label(vectors[strays], vectors[rows], labels[rows])
    return labels


def nested(vectors: Array, rows: Array, labels: Array, fine: Array) -> Array:
    """The fine labels, changed so that each part lies within one cluster: the one with most of its `rows`.

    A row that is left outside its part joins the nearest part of its own cluster. A cluster with no part becomes one.
    """
    shared = pd.crosstab(fine[rows], labels[rows])
    homes = np.full(fine.max() + 1, -1)
    homes[shared.index] = shared.idxmax(axis=1)
    astray, fine = homes[fine] != labels, fine.copy()
    for number in np.unique(labels[astray]):
        strays = np.flatnonzero(astray & (labels == number))
        hosts = rows[~astray[rows] & (labels[rows] == number)]
        hosts = hosts[sample(len(hosts), MOST_CLUSTERED)]
        fine[strays] = (
            nearest_label(vectors[strays], vectors[hosts], fine[hosts]) if len(hosts) else len(homes) + number
        )
    return fine


def _cover(vectors: Array, choice: ClusterChoice, metric: str) -> tuple[Canopies | None, str]:
    """The canopies, if the method has any. Thresholds may come from another model, so bad ones stop no page."""
    note = ""
    if choice.method == "kmeans":
        return None, note
    if choice.thresholds:
        tight, loose = choice.thresholds
        if count_canopies(vectors, tight, metric, MOST_CLUSTERS + 1) <= MOST_CLUSTERS:
            return canopies(vectors, loose, tight, metric), note
        note = f"A tight threshold of {tight:.3g} gives over {MOST_CLUSTERS} canopies, so automatic ones are used."
    return canopies(vectors, metric=metric, wanted=choice.count or len(natural_centers(vectors))), note


def _fresh(vectors: Array, some: Array, choice: ClusterChoice, cover: Canopies | None, metric: str) -> Array:
    points = vectors[some]
    if cover and choice.method == "canopy":
        return assign(vectors, cover.centers, metric)
    if cover:
        return assign(vectors, kmeans(points, cover.centers).centers)
    runs = [] if choice.count else [kmeans(points, natural_centers(points))]
    runs.append(kmeans(points, choice.count or len(runs[0].centers), tries=STARTS))
    return assign(vectors, min(runs, key=lambda run: np.square(points - run.centers[run.labels]).sum()).centers)


def _checked_against_ratings(model: Model, some: Array, labels: Array, distinct: bool) -> tuple[Array, bool]:
    """The users' labels with the count that their ratings bear out, and whether those segments are distinct."""
    divided = with_hidden_segments(model.data, model.vectors("items"), some, labels)
    if not distinct and divided.max() - labels.max() < FEWEST_HIDDEN:
        return divided, False
    labels = settled(model.data, without_twins(model.data, some, divided))
    return without_empty(model.vectors("users"), some, labels), True


def _parts(vectors: Array, some: Array, labels: Array) -> Array:
    fine, taken = np.zeros(len(labels), np.int64), 0
    for number in np.unique(labels):
        points, members = vectors[some[labels[some] == number]], np.flatnonzero(labels == number)
        centers = kmeans(points, part_centers(points)).centers
        fine[members] = taken + assign(vectors[members], centers)
        taken += len(centers)
    return nested(vectors, some, labels, fine)
