"""`qviz.clusters`: a model's clusters or segments by id, and the calls that edit them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from qviz.checks import check_choice, checked_rows
from qviz.clustering import recording
from qviz.clustering.carrying import in_rows_of
from qviz.clustering.choice import NOUNS, ClusterChoice, keeping, kept_choice
from qviz.clustering.clusters import Clustering, as_earlier, find_clusters
from qviz.clustering.levels import Level
from qviz.clustering.validity import validity_of
from qviz.dataset import Array, InputError, Side
from qviz.edits import CLUSTER_EDITS, Edit, Edits
from qviz.ids import Ids
from qviz.models.base import Model
from qviz.models.earlier import EarlierClusters
from qviz.words import counted, listed


@dataclass(frozen=True, eq=False, repr=False)
class Clusters:
    """What `qviz.clusters` returns. It never changes: each edit returns a new one, whose `model` holds the edit."""

    _found: Clustering
    _earlier: EarlierClusters | None = None

    def __repr__(self) -> str:
        return f"<{counted(len(self.names), self._found.noun)}: {listed(self._found.names)}>"

    @property
    def model(self) -> Model:
        """The model with this choice and these edits in force. Save it, or write its report, to keep them."""
        found = self._found
        return found.model.with_edits(keeping(found.model.data.edits, found.side, found.choice))

    @property
    def labels(self) -> pd.Series:
        """Each item's or user's cluster number, by id."""
        return self._by_id(self._found)

    @property
    def names(self) -> dict[int, str]:
        """Each cluster's name, by number."""
        return dict(zip(self._found.numbers, self._found.names, strict=True))

    @property
    def fine_labels(self) -> pd.Series:
        """Like `labels`, for the parts of the clusters. These have numbers of their own."""
        return self._by_id(self._found.fine)

    @property
    def fine_names(self) -> dict[int, str]:
        """Each part's name, by number."""
        return dict(zip(self._found.fine.numbers, self._found.fine.names, strict=True))

    @property
    def distinct(self) -> bool:
        """Whether there are gaps between the clusters. In a continuum the count is only a convenience."""
        return self._found.computed.distinct

    @property
    def table(self) -> pd.DataFrame:
        """The clusters in words, indexed by number."""
        return self._found.table.set_index("Number")

    @property
    def idle_edits(self) -> dict[str, str]:
        """The edits that have no effect here, or only in part, each with the reason."""
        return {str(edit): reason for edit, reason in self._found.idle.items()}

    def verdicts(self) -> tuple[str, dict[int, str]]:
        """Test these clusters on held-out ratings, which takes a fit: the verdict on all, and on each."""
        test = validity_of(self._found)
        return test.verdict, dict(
            zip(self._found.numbers, test.verdicts or [test.verdict] * len(self.names), strict=True)
        )

    def rename(self, number: int, name: str) -> "Clusters":
        """Call a cluster by another name."""
        return self._with(recording.rename(self._found, self._position(number), name))

    def merge(self, number: int, into: int) -> "Clusters":
        """Put all of a cluster into another."""
        return self._with(recording.merge(self._found, self._position(number), self._position(into)))

    def split(self, number: int) -> "Clusters":
        """Cut a cluster in two. The smaller half gets a new number."""
        return self._with(recording.split(self._found, self._position(number)))

    def move(self, ids: Ids, into: int) -> "Clusters":
        """Put one item or user, or several, into a cluster."""
        return self._with(recording.move(self._found, self._rows(ids), self._position(into)))

    def make(self, ids: Ids, name: str = "") -> "Clusters":
        """Make a new cluster of exactly these items or users."""
        return self._with(recording.make(self._found, self._rows(ids), name))

    def _with(self, edit: Edit) -> "Clusters":
        found = self._found
        model = found.model.with_edits(recording.recorded(found.model.data.edits, found, edit))
        return replace(self, _found=find_clusters(model, found.side, earlier=self._earlier))

    def _by_id(self, level: Level) -> pd.Series:
        ids = self._found.model.data.ids(self._found.side)
        return pd.Series(np.array(level.numbers)[level.labels], ids, name=self._found.noun)

    def _position(self, number: int) -> int:
        if number not in self._found.numbers:
            raise InputError(f"There is no {self._found.noun} {number!r}. Their numbers are {self._found.numbers}.")
        return self._found.numbers.index(number)

    def _rows(self, ids: Ids) -> Array:
        return checked_rows(self._found.model.data, self._found.side, ids)


def clusters(
    model: Model, side: Side = "items", count: int | None = None, previous: Clusters | None = None
) -> Clusters:
    """Cluster a model's items, or find segments of its users, as the pages do.

    Args:
        model: A fitted model. Its edits apply, and if it was fitted with `previous=` its clusters carry on.
        side: "items" or "users".
        count: How many, up to 60. With None the data decides, unless `previous` or the model's edits hold a choice.
        previous: An earlier result for the same side, from any model. Its clusters keep their numbers, names and edits,
            and members stay in them unless they have clearly left.

    Returns:
        The clusters. `labels` is a Series from id to cluster number, and `names` a dict from number to name.

    Raises:
        InputError: If an argument is out of range, or `previous` is of the other side or shares no id with the model.
    """
    if not isinstance(model, Model):
        raise InputError(f"model must come from qviz.fit or qviz.from_vectors, but is a {type(model).__name__}.")
    check_choice("side", side, NOUNS)
    if previous is None:
        choice = kept_choice(model.data.edits, side)
        return Clusters(find_clusters(model, side, choice if count is None else ClusterChoice(choice.method, count)))
    if not isinstance(previous, Clusters) or previous._found.side != side:
        raise InputError(f"previous must be what qviz.clusters returned for the {side}.")
    old = previous._found
    earlier = in_rows_of(model.data, as_earlier(old), old.model.data, side)
    if (earlier.labels < 0).all():
        raise InputError(f"previous has none of this model's {side}, so there is nothing to carry on from.")
    choice = old.choice if count in (None, len(old.names)) else ClusterChoice(old.choice.method, count)
    edited = model.with_edits(model.data.edits + Edits(tuple(old.model.data.edits.of(*CLUSTER_EDITS[side]))))
    return Clusters(find_clusters(edited, side, choice, earlier=earlier), earlier)
