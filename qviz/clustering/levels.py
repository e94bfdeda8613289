"""One level of named clusters: the coarse one, or the fine one within it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qviz.clustering.name_evidence import Evidence, evidence_for
from qviz.clustering.naming import Name, Namer
from qviz.dataset import Array
from qviz.models.base import Model
from qviz.models.earlier import EarlierClusters


@dataclass(frozen=True, eq=False, repr=False)
class Level:
    """Everything here goes by a cluster's position. Only `numbers` lasts from one fit to the next."""

    labels: Array  # each row's cluster, as a position
    rows: Array  # the well rated rows, the most rated first, which the sizes are about
    numbers: tuple[int, ...]
    names: tuple[str, ...]
    made_of: tuple[Name, ...]  # the automatic names, even where the user gave another
    evidence: tuple[Evidence, ...]

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.labels[self.rows], minlength=len(self.names))

    def members(self, position: int) -> Array:
        """The well rated rows of a cluster, the most rated first."""
        return np.asarray(self.rows[self.labels[self.rows] == position])


@dataclass(frozen=True, eq=False, repr=False)
class FineLevel(Level):
    """The parts of the clusters. One that is all of its cluster has that cluster's name."""

    parents: Array  # the position of each part's cluster


def coarse_level(
    model: Model, namer: Namer, numbered: Array, rows: Array, earlier: EarlierClusters | None, given: dict[int, str]
) -> Level:
    """Name the clusters that `numbered` puts each row in. `given` holds the user's own names, by number."""
    numbers, labels = _positions(numbered, rows)
    found = [evidence_for(model, namer.side, labels == at, rows, rows) for at in range(len(numbers))]
    made_of = namer.names(found, _earlier_names(earlier, numbers))
    own = {number: namer.unique(given[number], number) for number in numbers if number in given}
    names = [own.get(n) or namer.unique(namer.words(name), n) for n, name in zip(numbers, made_of, strict=True)]
    return Level(labels, rows, numbers, tuple(names), tuple(made_of), tuple(found))


def fine_level(model: Model, namer: Namer, numbered: Array, above: Level, earlier: EarlierClusters | None) -> FineLevel:
    """Name the parts by what sets each apart within its cluster."""
    numbers, labels = _positions(numbered, above.rows)
    parents = np.zeros(len(numbers), np.int64)
    parents[labels] = above.labels
    names, found = [above.names[parent] for parent in parents], [above.evidence[parent] for parent in parents]
    made_of = [Name()] * len(numbers)
    proper = np.flatnonzero(np.bincount(parents)[parents] > 1).tolist()
    for at in proper:
        found[at] = evidence_for(model, namer.side, labels == at, above.rows, above.members(parents[at]))
    earlier_names = _earlier_names(earlier, tuple(numbers[at] for at in proper))
    for at, name in zip(proper, namer.names([found[at] for at in proper], earlier_names), strict=True):
        made_of[at], names[at] = name, namer.unique(namer.words(name), numbers[at])
    return FineLevel(labels, above.rows, numbers, tuple(names), tuple(made_of), tuple(found), parents)


def _positions(numbered: Array, rows: Array) -> tuple[tuple[int, ...], Array]:
    numbers = np.unique(numbered[rows])
    return tuple(numbers.tolist()), np.searchsorted(numbers, numbered)


def _earlier_names(earlier: EarlierClusters | None, numbers: tuple[int, ...]) -> list[Name | None]:
    texts = dict(zip(earlier.numbers, earlier.made_of, strict=False)) if earlier else {}
    return [Name.from_text(texts[number]) if number in texts else None for number in numbers]
