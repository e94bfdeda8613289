"""A model's items in named clusters. `validity` says whether they are real."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.catalogue.display_names import short_names
from qviz.catalogue.well_rated import well_rated
from qviz.checks import check_choice
from qviz.clustering.canopy import Canopies, canopies, count_canopies
from qviz.clustering.kmeans import assign, kmeans, natural_count, usual_count
from qviz.clustering.naming import distinctive, name_clusters, tag_contrast
from qviz.clustering.quality import counterparts, silhouettes
from qviz.clustering.validity import validity
from qviz.dataset import Array, InputError
from qviz.memo import remembered
from qviz.models.base import Model
from qviz.numerics.distances import paired
from qviz.numerics.sampling import sample
from qviz.progress import Progress, quiet
from qviz.vocabulary.in_use import tags_in_use

METHODS = {"kmeans": "KMeans", "canopy": "Canopy", "canopy-kmeans": "KMeans from canopies"}
MOST_CLUSTERS = 60  # canopies from given thresholds; more could not be told apart on a map or in a chart
MOST_CLUSTERED = 20_000  # items that the centres are found from, which bounds the time; the rest join the nearest
TYPICAL = 4  # members listed for a cluster: enough to suggest its theme within one cell of a table
LEAST_LEAD = 0.15  # over chance, for one cluster to count as borne out; lower would vouch for more, less surely
FEWEST_TESTED = 3  # members in the held-out test; one or two could stay in their cluster by luck


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """Clusters of the well rated items, largest first. Default cluster c has `theme.colour(c)` everywhere."""

    labels: Array  # for every item; a rarely rated one goes to the nearest centre
    rows: Array  # the well rated items, which the sizes and silhouettes are about
    centers: Array
    names: tuple[str, ...]
    sizes: Array
    silhouettes: Array  # the mean in each cluster
    typical: tuple[Array, ...]  # item rows that are both central and well known
    table: pd.DataFrame  # all of this in words, a row for each cluster
    colours: tuple[int, ...]  # places in the palette: those of the matching default clusters
    canopies: Canopies | None = None

    def members(self, number: int) -> Array:
        """The well rated items of a cluster, the most rated first."""
        return np.asarray(self.rows[self.labels[self.rows] == number])


@remembered
def find_clusters(
    model: Model,
    method: str = "kmeans",
    wanted: int | None = None,
    thresholds: tuple[float, float] | None = None,
    progress: Progress = quiet,
) -> Clustering:
    """Cluster a model's well rated items, and name the clusters.

    Args:
        model: Whose item vectors and metric are used.
        method: "kmeans", "canopy" or "canopy-kmeans".
        wanted: The number of clusters, which canopies only aim at. None lets the data decide.
        thresholds: (T1, T2) for the canopies, in place of `wanted`.
        progress: Told of each stage.
    """
    check_choice("method", method, METHODS)
    data, metric = model.data, model.settings.metric
    vectors = model.vectors("items")
    rows = well_rated(data)
    progress(0.1, "Finding clusters")
    some = clustered_vectors(model)
    cover = None
    if method == "kmeans":
        centers = kmeans(some, wanted or natural_count(some)).centers
    else:
        cover = _cover(some, wanted, thresholds, metric)
        centers = cover.centers if method == "canopy" else kmeans(some, cover.centers).centers
    labels = assign(vectors, centers, metric if method == "canopy" else "euclidean")
    sizes = np.bincount(labels[rows], minlength=len(centers))
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    centers, sizes = centers[order], sizes[order]
    labels = assign(vectors, centers, metric if method == "canopy" else "euclidean")

    progress(0.7, "Naming the clusters")
    scores = np.bincount(labels[rows], silhouettes(vectors[rows], labels[rows], metric), len(sizes)) / sizes
    members = [_examples_first(vectors, rows[labels[rows] == c], centers[c], metric) for c in range(len(sizes))]
    names = name_clusters(data, members, rows)
    typical = tuple(some[:TYPICAL] for some in members)
    table = pd.DataFrame(
        {
            "Cluster": names,
            "Items": sizes,
            "Silhouette": scores.round(3),
            "Typical members": ["; ".join(short_names(data)[some]) for some in typical],
        }
    )
    if len(tags_in_use(data).names):
        found = (distinctive(tag_contrast(data, some, rows)).head(3) for some in members)
        table["Distinctive tags"] = [", ".join(map("{} {:.0%}".format, top["tag"], top["share"])) for top in found]
    usual = labels if method == "kmeans" and not wanted else find_clusters(model).labels
    colours = tuple(counterparts(labels[rows], usual[rows]).tolist())
    return Clustering(labels, rows, centers, tuple(names), sizes, scores, typical, table, colours, cover)


def clustered_vectors(model: Model) -> Array:
    """What the centres are found from: well rated items, best known first, so that those seed the canopies."""
    rows = well_rated(model.data)
    return np.asarray(model.vectors("items")[rows[sample(len(rows), MOST_CLUSTERED)]])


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
