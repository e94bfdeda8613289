"""A model's items in named clusters. `validity` says whether they are real."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.catalogue.well_rated import well_rated
from qviz.clustering.canopy import Canopies, canopies, count_canopies
from qviz.clustering.choice import ClusterChoice, kept_choice
from qviz.clustering.kmeans import assign, kmeans, natural_count, usual_count
from qviz.clustering.naming import name_clusters
from qviz.clustering.quality import silhouettes
from qviz.clustering.validity import validity
from qviz.dataset import Array, InputError, Side
from qviz.memo import remembered
from qviz.models.base import Model
from qviz.models.earlier import EarlierClusters
from qviz.numerics.distances import paired
from qviz.numerics.sampling import sample
from qviz.progress import Progress, quiet

METHODS = {"kmeans": "KMeans", "canopy": "Canopy", "canopy-kmeans": "KMeans from canopies"}
MOST_CLUSTERS = 60  # canopies from given thresholds; more could not be told apart on a map or in a chart
MOST_CLUSTERED = 20_000  # items that the centres are found from, which bounds the time; the rest join the nearest
TYPICAL = 4  # members listed for a cluster: enough to suggest its theme within one cell of a table
LEAST_LEAD = 0.15  # over chance, for one cluster to count as borne out; lower would vouch for more, less surely
FEWEST_TESTED = 3  # members in the held-out test; one or two could stay in their cluster by luck


@dataclass(frozen=True, eq=False, repr=False)
class FineLevel:
    labels: Array
    names: tuple[str, ...]
    parents: Array


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """Clusters of the well rated items, largest first. Default cluster c has `theme.colour(c)` everywhere."""

    side: Side
    choice: ClusterChoice
    labels: Array  # for every item; a rarely rated one goes to the nearest centre
    rows: Array  # the well rated items, which the sizes and silhouettes are about
    centers: Array
    names: tuple[str, ...]
    sizes: Array
    silhouettes: Array  # the mean in each cluster
    typical: tuple[Array, ...]  # item rows that are both central and well known
    table: pd.DataFrame  # all of this in words, a row for each cluster
    numbers: tuple[int, ...]
    fine: FineLevel
    canopies: Canopies | None = None

    @property
    def colours(self) -> tuple[int, ...]:
        return self.numbers

    def members(self, number: int) -> Array:
        """The well rated items of a cluster, the most rated first."""
        return np.asarray(self.rows[self.labels[self.rows] == number])


def find_clusters(
    model: Model, side: Side = "items", choice: ClusterChoice | None = None, progress: Progress = quiet
) -> Clustering:
    """A model's items or users in named clusters. With no `choice`, the one among its edits applies."""
    return _find(model, side, choice or kept_choice(model.data.edits, side), progress)


@remembered
def _find(model: Model, side: Side, choice: ClusterChoice, progress: Progress) -> Clustering:
    data, metric, method, wanted = model.data, model.settings.metric, choice.method, choice.count
    vectors = model.vectors(side)
    rows = well_rated(data, side)
    some = clustered_vectors(model, side)
    cover = None
    if method == "kmeans":
        centers = kmeans(some, wanted or natural_count(some)).centers
    else:
        cover = _cover(some, wanted, choice.thresholds and choice.thresholds[::-1], metric)
        centers = cover.centers if method == "canopy" else kmeans(some, cover.centers).centers
    labels = assign(vectors, centers, metric if method == "canopy" else "euclidean")
    sizes = np.bincount(labels[rows], minlength=len(centers))
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    centers, sizes = centers[order], sizes[order]
    labels = assign(vectors, centers, metric if method == "canopy" else "euclidean")
    scores = np.bincount(labels[rows], silhouettes(vectors[rows], labels[rows], metric), len(sizes)) / sizes
    members = [_examples_first(vectors, rows[labels[rows] == c], centers[c], metric) for c in range(len(sizes))]
    names = name_clusters(data, members, rows) if side == "items" else [f"Segment {c + 1}" for c in range(len(sizes))]
    typical = tuple(some[:TYPICAL] for some in members)
    table = pd.DataFrame({"Cluster": names, "Items": sizes, "Silhouette": scores.round(3)})
    table["Typical members"] = ["; ".join(data.names(side)[some]) for some in typical]
    numbers = tuple(range(len(sizes)))
    fine = FineLevel(labels, tuple(names), np.arange(len(sizes)))
    return Clustering(
        side, choice, labels, rows, centers, tuple(names), sizes, scores, typical, table, numbers, fine, cover
    )


def clustered_vectors(model: Model, side: Side = "items") -> Array:
    """What the centres are found from: well rated rows, best known first, so that those seed the canopies."""
    rows = well_rated(model.data, side)
    return np.asarray(model.vectors(side)[rows[sample(len(rows), MOST_CLUSTERED)]])


def kept_clusters(model: Model, side: Side, choice: ClusterChoice | None = None) -> EarlierClusters:
    """What a later model needs of this one's clustering, in this one's rows."""
    found = find_clusters(model, side, choice)
    return EarlierClusters(str(found.choice), found.labels, found.numbers, found.names, found.colours)


def supported(model: Model, progress: Progress = quiet) -> Array:
    """For each default cluster, whether held-out ratings bear it out. All false unless the verdict is real."""
    found = find_clusters(model)
    test = validity(model, progress=progress)
    labels = found.labels[test.rows]
    count = len(found.names)
    tested = np.bincount(labels, minlength=count)
    lead = np.bincount(labels, test.leads(labels), count) / np.maximum(tested, 1)
    return np.asarray(test.real & (tested >= FEWEST_TESTED) & (lead >= LEAST_LEAD))


def _cover(vectors: Array, wanted: int | None, thresholds: tuple[float, float] | None, metric: str) -> Canopies:
    if thresholds is None:
        return canopies(vectors, metric=metric, wanted=wanted or usual_count(len(vectors)))
    if count_canopies(vectors, thresholds[1], metric, MOST_CLUSTERS + 1) > MOST_CLUSTERS:
        raise InputError(f"A tight threshold of {thresholds[1]:.3g} gives over {MOST_CLUSTERS} canopies. Raise it.")
    return canopies(vectors, *thresholds, metric)


def _examples_first(vectors: Array, rows: Array, centre: Array, metric: str) -> Array:
    """The more central half of `rows`, then the others, each in the order given."""
    apart = paired(vectors[rows], centre, metric)
    return np.asarray(rows[np.argsort(apart > np.median(apart), kind="stable")])
