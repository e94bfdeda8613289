"""Finding an item, a user or a tag by anything that the pages call it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from qviz.catalogue.display_names import short_names
from qviz.dataset import Array, Dataset
from qviz.ids import as_ids, positions
from qviz.memo import remembered
from qviz.vocabulary.in_use import tags_in_use


def plain(texts: Sequence[str] | Array | pd.Index) -> pd.Index:
    """Lower case and without accents, so that "creme" finds "Crème"."""
    texts = pd.Index(texts, dtype="str")
    if not texts.str.isascii().all():
        texts = texts.str.normalize("NFKD").str.replace("[\u0300-\u036f]", "", regex=True)
        return texts.str.lower().str.replace("ß", "ss").str.replace("œ", "oe").str.replace("’", "'")
    return texts.str.lower()


def with_words(texts: pa.Array, words: str) -> Array:
    """A mask of the texts that hold every one of the words. Each word is sought only where the longer ones were."""
    rows = np.arange(len(texts))
    found = np.zeros(len(texts), bool)
    for word in sorted(set(words.split()), key=len, reverse=True):
        # As a pattern it is found several times faster than as a substring.
        holds = pc.match_substring_regex(texts, "".join(f"\\x{{{ord(letter):x}}}" for letter in word))
        texts, rows = texts.filter(holds), rows[np.asarray(holds)]
    found[rows] = True
    return found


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
    def _everything(self) -> pa.Array:
        short, full = self._plain[:2]
        return pa.array(full.where(short == full, short + " " + full), pa.large_string())

    def matches(self, text: str) -> tuple[Array, Array]:
        """Masks of the rows that are called `text` or have it as their id, and of those whose names have its words."""
        return self._called(text), with_words(self._everything, plain([text])[0])

    def exactly(self, text: str) -> Array:
        """The rows that are called `text`, or have it as their id."""
        return self._best_first(self._called(text))

    def search(self, text: str) -> Array:
        """The rows that `exactly` finds, and then those whose names have every word of `text`."""
        called, worded = self.matches(text)
        return np.concatenate([self._best_first(called), self._best_first(worded & ~called)])

    def _called(self, text: str) -> Array:
        wanted = plain([text.strip()])[0]
        found = np.logical_or.reduce([np.asarray(called == wanted) for called in self._plain])
        if self.spellings and not found.any():
            found = self.ids.isin(pd.Index(self.spellings.values())[self._plain_spellings == wanted])
        return np.asarray(found)

    @cached_property
    def _plain_spellings(self) -> pd.Index:
        return plain(list(self.spellings))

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
