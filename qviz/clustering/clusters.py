"""A model's items in named clusters, or its users in named segments. `validity` says whether they are real."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from qviz.catalogue.display_names import short_names
from qviz.catalogue.well_rated import well_rated
from qviz.clustering.canopy import Canopies
from qviz.clustering.choice import NOUNS, ClusterChoice, kept_choice
from qviz.clustering.kmeans import means
from qviz.clustering.levels import FineLevel, Level, coarse_level, fine_level
from qviz.clustering.name_traits import traits
from qviz.clustering.naming import Namer
from qviz.clustering.partition import MOST_CLUSTERED, Partition, nested, partition
from qviz.clustering.quality import silhouettes
from qviz.clustering.replay import Replay
from qviz.clustering.timing import timing_notes
from qviz.dataset import Array, InputError, Side
from qviz.edits import Edit
from qviz.memo import remembered
from qviz.models.base import Model
from qviz.models.earlier import EarlierClusters
from qviz.numerics.parallel import single_threaded_blas
from qviz.numerics.sampling import sample
from qviz.progress import Progress, quiet

TYPICAL = 4  # items listed for a cluster: enough to suggest its theme within one cell of a table
LISTED_TRAITS = 3  # likewise


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Level):
    """One side's clusters as every page has them: chosen, carried on from an earlier fit, and edited."""

    model: Model
    side: Side
    choice: ClusterChoice
    computed: Partition  # before the edits
    fine: FineLevel
    idle: dict[Edit, str]  # edits that have no effect here, or only in part, and why

    @property
    def noun(self) -> str:
        return NOUNS[self.side]

    @property
    def colours(self) -> tuple[int, ...]:
        """Each cluster's place in the palette."""
        return self.numbers

    @property
    def canopies(self) -> Canopies | None:
        return self.computed.canopies

    @cached_property
    def centers(self) -> Array:
        some = self._some()
        return means(self.model.vectors(self.side)[some], self.labels[some])

    @cached_property
    def silhouettes(self) -> Array:
        """The mean in each cluster."""
        some = self._some()
        scores = silhouettes(self.model.vectors(self.side)[some], self.labels[some], self.model.settings.metric)
        return np.asarray(np.bincount(self.labels[some], scores) / np.bincount(self.labels[some]))

    @cached_property
    def timing(self) -> tuple[str, ...]:
        """For each cluster that mainly reflects when people rated, the period in words; empty for the others."""
        return timing_notes(self.model.data, self.side, self.labels, len(self.names))

    @cached_property
    def table(self) -> pd.DataFrame:
        """The clusters in words, a row for each. It names no user."""
        table = self._described(self, self.noun.title())
        if any(self.timing):
            table["Bound to a period"] = self.timing
        return table.assign(Silhouette=self.silhouettes.round(3), Number=self.numbers)

    @cached_property
    def parts_table(self) -> pd.DataFrame:
        """The fine level in words, cluster by cluster."""
        table = self._described(self.fine, "Part")
        table.insert(0, self.noun.title(), np.array(self.names, object)[self.fine.parents])
        return table.iloc[np.lexsort((-self.fine.sizes, self.fine.parents))]

    def _described(self, level: Level, heading: str) -> pd.DataFrame:
        data, items = self.model.data, self.side == "items"
        table = pd.DataFrame({heading: level.names, "Items" if items else "People": level.sizes})
        examples = ["; ".join(short_names(data)[each.examples[:TYPICAL]]) for each in level.evidence]
        table["Typical members" if items else "Likes far more than others"] = examples
        labels = traits(data).labels
        said = (list(zip(labels[each.traits], each.shares, strict=True))[:LISTED_TRAITS] for each in level.evidence)
        shares = [", ".join(f"{label} {share:.0%}" for label, share in each) for each in said]
        if any(shares):
            table["Share of its ratings" if items else "Share of its likes"] = shares
        return table

    def _some(self) -> Array:
        """Well rated rows of every cluster, at a bounded cost."""
        each = (self.members(position) for position in range(len(self.names)))
        return np.concatenate([rows[sample(len(rows), MOST_CLUSTERED // len(self.names))] for rows in each])


def find_clusters(
    model: Model,
    side: Side = "items",
    choice: ClusterChoice | None = None,
    progress: Progress = quiet,
    *,
    earlier: EarlierClusters | None = None,
) -> Clustering:
    """A model's items or users in named clusters.

    Args:
        model: Whose vectors, metric and edits are used.
        side: "items" or "users".
        choice: How to cluster them. By default it is the last choice among the model's edits.
        progress: Told of each stage.
        earlier: Clusters to carry on from, in this model's rows. By default they are those of `model.earlier`.

    Raises:
        InputError: If the model has nobody on that side, as when only items' vectors were imported.
    """
    if not len(model.data.ids(side)):
        raise InputError(f"This model has no {side}, so it has no {NOUNS[side]}s.")
    choice = choice or kept_choice(model.data.edits, side)
    if earlier is None and model.earlier and (kept := model.earlier.of(side)).clusterings:
        earlier = kept.clusters(str(choice)) or kept.clusterings[0]
    return _find(model, side, choice, earlier, progress)


@remembered
@single_threaded_blas()  # its many small products would only keep BLAS's threads spinning
def _find(
    model: Model, side: Side, choice: ClusterChoice, earlier: EarlierClusters | None, progress: Progress
) -> Clustering:
    progress(0.1, f"Finding {NOUNS[side]}s")
    computed = partition(model, side, choice, earlier, progress)
    vectors, rows = model.vectors(side), well_rated(model.data, side)
    edited = Replay(model.data, side, vectors, rows, choice, computed)
    progress(0.8, "Naming them")
    namer = Namer(model.data, side)
    carried = earlier if earlier and earlier.choice == str(choice) else None
    coarse = coarse_level(model, namer, edited.labels, rows, carried, edited.given)
    parts = nested(vectors, rows, edited.labels, computed.fine)
    fine = fine_level(model, namer, parts, coarse, carried.finer if carried else None)
    own = (coarse.labels, rows, coarse.numbers, coarse.names, coarse.made_of, coarse.evidence)
    return Clustering(*own, model, side, choice, computed, fine, edited.idle)


def kept_clusters(model: Model, side: Side, choice: ClusterChoice | None = None) -> EarlierClusters:
    """What a later model needs of this one's clustering, in this one's rows."""
    return as_earlier(find_clusters(model, side, choice))


def as_earlier(found: Clustering) -> EarlierClusters:
    """The members as they were before the edits, which travel with the data, and the names as they were shown."""

    def kept(labels: Array, level: Level, finer: EarlierClusters | None = None) -> EarlierClusters:
        # A cluster that an edit has dissolved goes by the name of the one that took most of it.
        gone = np.setdiff1d(labels, level.numbers).tolist()
        heirs = [level.names[np.bincount(level.labels[labels == number]).argmax()] for number in gone]
        numbers, names = (*level.numbers, *gone), (*level.names, *heirs)
        made_of, used = tuple(map(str, level.made_of)), tuple(sorted(found.computed.used))
        return EarlierClusters(str(found.choice), labels, numbers, names, numbers, finer, made_of, used)

    return kept(found.computed.labels, found, kept(found.computed.fine, found.fine))
