"""Finding an item, a user or a tag by anything that the pages call it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from qviz.catalogue.display_names import short_names
from qviz.dataset import Array, Dataset
from qviz.ids import as_ids, positions
from qviz.memo import remembered
from qviz.vocabulary.in_use import tags_in_use


def plain(texts: Sequence[str] | Array | pd.Index) -> pd.Index:
    """Lower case and without accents, so that "creme" finds "Crème"."""
    return pd.Index(texts, dtype="str").str.normalize("NFKD").str.replace("[\u0300-\u036f]", "", regex=True).str.lower()


@dataclass(frozen=True, eq=False)
class Directory:
    noun: str
    ids: pd.Index
    names: Array  # as the pages show them
    other_names: Array  # as a table or the map may show them
    order: Array  # rows, the best known first
    spellings: Mapping[str, str] = field(default_factory=dict)  # further names, each with the id that it leads to

    @classmethod
    def of_tags(cls, tags: Sequence[str] | pd.Index, spellings: Mapping[str, str] | None = None) -> "Directory":
        """A directory in which each tag is its own id and name, in the order given."""
        ids = pd.Index(tags, dtype="str")
        return cls("tag", ids, ids.to_numpy(object), ids.to_numpy(object), np.arange(len(ids)), spellings or {})

    def label(self, row: int) -> str:
        """A row's name for a menu, with its id where the two differ."""
        name, own = self.names[row], self.ids[row]
        return str(name) if name == own else f"{name.removesuffix(f' [{own}]')} · id {own}"

    def row(self, wanted: str) -> int:
        """The row of an id or of one of its spellings, or −1."""
        return int(positions(self.ids, as_ids(self.spellings.get(wanted, wanted)))[0])

    @cached_property
    def _plain(self) -> list[pd.Index]:
        return [plain(self.names), plain(self.other_names), plain(self.ids)]

    @cached_property
    def _everything(self) -> pd.Index:
        return self._plain[0] + " " + self._plain[1]

    def exactly(self, text: str) -> Array:
        """The rows that are called `text`, or have it as their id."""
        wanted = plain([text.strip()])[0]
        found = np.logical_or.reduce([np.asarray(called == wanted) for called in self._plain])
        if self.spellings and not found.any():
            found = self.ids.isin(pd.Index(self.spellings.values())[plain(list(self.spellings)) == wanted])
        return self._best_first(found)

    def search(self, text: str) -> Array:
        """The rows that `exactly` finds, and then those whose names have every word of `text`."""
        found = np.ones(len(self.ids), bool)
        for word in plain([text])[0].split():
            found &= np.asarray(self._everything.str.contains(word, regex=False))
        return np.asarray(pd.unique(np.concatenate([self.exactly(text), self._best_first(found)])))

    def _best_first(self, found: Array) -> Array:
        return np.asarray(self.order[found[self.order]])


@remembered
def directory(data: Dataset, of: str) -> Directory:
    """The directory `of` the "items", the "users", the "tags of items" or the "tags of users"."""
    if of == "items":
        return Directory("item", data.items.index, short_names(data), data.names("items"), data.most_rated("items"))
    if of == "users":
        names = data.names("users")
        return Directory("user", data.users.index, names, "User " + names, data.most_rated("users"))
    tags = tags_in_use(data, "items" if of == "tags of items" else "users")
    return Directory.of_tags(tags.telling, tags.merged)
