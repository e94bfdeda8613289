"""The user's edits of clusters, replayed in order. An edit finds its cluster by its members, never by a number."""

from dataclasses import dataclass, field
from itertools import count

import numpy as np

from qviz.clustering.choice import NOUNS, ClusterChoice
from qviz.clustering.kmeans import assign, kmeans, means
from qviz.clustering.partition import MOST_CLUSTERED, Partition, without_empty
from qviz.clustering.references import Reference, members_of
from qviz.dataset import Array, Dataset, Side
from qviz.edits import CHOICE, CLUSTER_EDITS, Edit
from qviz.numerics.sampling import sample

SAME_CLUSTER = 0.4  # Jaccard's index, from which a cluster is the one that an edit meant: most of each is in the other
VERY_CLUSTER = 0.7  # and from which it is that one even though the user has since named it after another


class _Idle(Exception):
    """Why an edit has no effect."""


@dataclass(eq=False)
class Replay:
    """One side's clusters as the edits leave them."""

    data: Dataset
    side: Side
    vectors: Array
    rows: Array  # the well rated
    choice: ClusterChoice
    computed: Partition
    labels: Array = field(init=False)  # each row's cluster number
    given: dict[int, str] = field(default_factory=dict)  # the user's names, by number
    made: list[int] = field(default_factory=list)  # numbers that the edits have taken
    idle: dict[Edit, str] = field(default_factory=dict)  # edits that have no effect, or only in part, and why

    def __post_init__(self) -> None:
        self.labels = self.computed.labels.copy()
        self._placed = np.zeros(len(self.labels), bool)  # by hand, so that nothing automatic moves them
        self._as_chosen = self.choice == ClusterChoice()  # whether the edit at hand was made with this choice
        steps = {"rename": self._rename, "merge": self._merge, "split": self._split, "move": self._move}
        for edit in self.data.edits.of(CHOICE, *CLUSTER_EDITS[self.side]):
            if edit.kind == CHOICE:
                if edit.subject == self.side:
                    self._as_chosen = self.choice == ClusterChoice.from_text(edit.value)
                continue
            try:
                steps.get(edit.kind.split()[0], self._make)(edit)
            except _Idle as reason:
                self.idle[edit] = str(reason)
            except ValueError:
                self.idle[edit] = "Its record is damaged"

    def _rename(self, edit: Edit) -> None:
        self.given[self._meant(edit.subject, naming=True)] = edit.value

    def _merge(self, edit: Edit) -> None:
        source, target = self._meant(edit.subject), self._meant(edit.value)
        if source == target:
            raise _Idle(f"The two are one {NOUNS[self.side]} already")
        self.labels[self.labels == source] = target
        if name := self.given.pop(source, None):
            self.given.setdefault(target, name)

    def _split(self, edit: Edit) -> None:
        """KMeans starts from the two halves as they were, so the cut stays where it was made."""
        number, leaving = self._meant(edit.subject), self._known(Reference.from_text(edit.value))
        members, counted = np.flatnonzero(self.labels == number), self.rows[self.labels[self.rows] == number]
        points = self.vectors[counted[sample(len(counted), MOST_CLUSTERED)]]
        share = Reference.from_text(edit.value).share / Reference.from_text(edit.subject).share
        other = self.vectors[leaving].mean(axis=0)
        rest = (points.mean(axis=0) - share * other) / max(1 - share, 0.5)
        centers = kmeans(points, np.array([rest, other])).centers
        if len(np.unique(assign(points, centers))) < 2:
            raise _Idle("Its members are too few or too alike to split")
        self.labels[members[assign(self.vectors[members], centers) == 1]] = self._new_number()

    def _move(self, edit: Edit) -> None:
        target = self._meant(edit.value)
        self._put(self._members(edit), target)

    def _make(self, edit: Edit) -> None:
        members = self._members(edit)
        if not np.isin(members, self.rows).any():
            raise _Idle("None of its members has enough ratings")
        self._put(members, number := self._new_number())
        if edit.value:
            self.given[number] = edit.value

    def _put(self, members: Array, number: int) -> None:
        self.labels[members], self._placed[members] = number, True
        self.labels = without_empty(self.vectors, self.rows, self.labels)

    def _members(self, edit: Edit) -> Array:
        rows = self.data.rows(self.side, members_of(edit.subject))
        if (rows < 0).all():
            raise _Idle(f"This data has none of these {self.side}")
        if (rows < 0).any():
            self.idle[edit] = f"This data lacks {np.count_nonzero(rows < 0):,} of them; it applies to the others"
        return np.asarray(rows[rows >= 0])

    def _known(self, reference: Reference) -> Array:
        rows = self.data.rows(self.side, list(reference.ids))
        if (rows < 0).all():
            raise _Idle(f"This data has none of the members of “{reference.name}”")
        return np.asarray(rows[rows >= 0])

    def _meant(self, text: str, *, naming: bool = False) -> int:
        """The number of the cluster that has most in common with the one that was edited.

        A fresh fit may cut a continuum elsewhere. Then the cluster is formed again around its members, unless the user
        has since chosen another clustering. With `naming`, so it is if the best match is another named cluster.
        """
        reference = Reference.from_text(text)
        known = self._known(reference)
        alike = self._likeness(self.labels, reference, known)
        best = int(alike.argmax())
        is_taken = naming and self.given.get(best, reference.name) != reference.name
        if alike[best] >= (VERY_CLUSTER if is_taken else SAME_CLUSTER):
            return best
        if self._as_chosen:
            number, labels = self._free_number(), self.labels.copy()
            labels[self._around(known)] = number
            labels = without_empty(self.vectors, self.rows, labels)
            if number in labels and self._likeness(labels, reference, known)[number] >= SAME_CLUSTER:
                self.labels = labels
                return self._new_number()
        raise _Idle(f"No {NOUNS[self.side]} here has the members of “{reference.name}”")

    def _likeness(self, labels: Array, reference: Reference, known: Array) -> Array:
        """For each number, Jaccard's index of its cluster and the reference, whose sample is the rows `known`."""
        shares = np.bincount(labels[self.rows]) / len(self.rows)
        common = np.minimum(np.bincount(labels[known], minlength=len(shares)) / len(known) * reference.share, shares)
        return np.asarray(common / (reference.share + shares - common))

    def _around(self, known: Array) -> Array:
        """The rows that are nearer to the mean of those `known` than to any cluster's centre."""
        some = self.rows[sample(len(self.rows), MOST_CLUSTERED)]
        centers = means(self.vectors[some], np.unique(self.labels[some], return_inverse=True)[1])
        nearest = assign(self.vectors, np.vstack([self.vectors[known].mean(axis=0), centers]))
        return np.flatnonzero((nearest == 0) & ~self._placed)

    def _free_number(self) -> int:
        return next(number for number in count() if number not in {*self.computed.used, *self.made})

    def _new_number(self) -> int:
        self.made.append(self._free_number())
        return self.made[-1]
