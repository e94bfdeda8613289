"""One typed column about the items or the users, and its values in groups that can be counted."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.columns.numbers import NumberStyle, band_edges, bin_edges
from qviz.dataset import Array, Side

# A "code" is an id, an ISBN or a link: it is looked up whole, and never counted.
Kind = Literal["category", "number", "text", "code"]
# Read from a column of the files (or from the titles), the tags in use, or worked out from the ratings.
Origin = Literal["own", "tags", "ratings"]


@dataclass(frozen=True, eq=False, repr=False)
class Groups:
    """Named groups of rows. A row may be in none, or in several."""

    labels: pd.Index
    carried: sparse.csr_array  # labels × rows, 0 or 1
    ordered: bool = False  # the labels run from low to high; otherwise the commonest comes first
    edges: Array | None = None  # for numbers: group g runs from edges[g] up to, but not including, edges[g + 1]

    @classmethod
    def of_pairs(cls, labels: pd.Index, codes: Array, rows: Array, n_rows: int) -> "Groups":
        """Row `rows[i]` has the label `codes[i]`."""
        cells = (codes.astype(np.int32), rows.astype(np.int32))
        return cls(labels, sparse.csr_array((np.ones(len(rows), bool), cells), (len(labels), n_rows)).astype("f4"))

    @cached_property
    def sizes(self) -> Array:
        """The number of rows in each group."""
        return np.diff(self.carried.indptr)

    @cached_property
    def by_row(self) -> sparse.csr_array:
        """Rows × labels."""
        return self.carried.T.tocsr()

    @property
    def several(self) -> bool:
        """Whether some row is in more than one group."""
        return bool(np.diff(self.by_row.indptr).max(initial=0) > 1)

    def count(self, mask: Array) -> Array:
        """How many of the rows that a mask picks are in each group."""
        return np.rint(self.carried @ mask.astype(np.float32)).astype(np.int64)

    def having(self, codes: Array) -> Array:
        """A mask of the rows that are in any of these groups."""
        mask = np.zeros(self.carried.shape[1], bool)
        mask[self.carried[codes].indices] = True
        return mask

    def take(self, codes: Array, ordered: bool = False) -> "Groups":
        """Some of the groups, in this order."""
        return Groups(self.labels[codes], self.carried[codes], ordered)

    def commonest_first(self) -> "Groups":
        """The groups that have a row, by their size and then in their present order."""
        return self.take(np.argsort(-self.sizes, kind="stable")[: np.count_nonzero(self.sizes)])


@dataclass(frozen=True, eq=False, repr=False)
class Column:
    """What is known of each item or each user under one heading. `qviz.columns.table.columns` makes them."""

    name: str  # as the pages, the address and the edits call it
    side: Side
    kind: Kind
    origin: Origin = "own"
    written: pd.Index | None = None  # each row's cell as it was read, or ""; None where nothing was read
    values: Groups | None = None  # of a category
    numbers: Array | None = None  # of a number; NaN where a row has none
    style: NumberStyle = field(default_factory=NumberStyle)
    source: str = ""  # its heading in `data.items` or `data.users`, if it stands there
    why_private: str = ""  # empty for a column that a report may show

    def __repr__(self) -> str:
        return f"<Column {self.name!r} of the {self.side}: {self.kind}{', private' if self.private else ''}>"

    @property
    def private(self) -> bool:
        """Whether it must stay out of reports, and so out of clusters' names."""
        return bool(self.why_private)

    @property
    def countable(self) -> bool:
        """Whether it has `groups`, and so can be charted, profiled and coloured by."""
        return self.kind in ("category", "number")

    @cached_property
    def groups(self) -> Groups:
        """A category's values, or a number's few bands such as "25–34". Text has none."""
        if self.numbers is not None:
            return self._between(band_edges(self.numbers, self.style))
        return self.values or Groups.of_pairs(pd.Index([], dtype="str"), np.zeros(0), np.zeros(0), len(self.filled))

    @cached_property
    def bins(self) -> Groups:
        """Like `groups`, but with a number in the narrower steps of a histogram."""
        return self.groups if self.numbers is None else self._between(bin_edges(self.numbers, self.style))

    @cached_property
    def filled(self) -> Array:
        """A mask of the rows that have a value."""
        if self.numbers is not None:
            return np.asarray(np.isfinite(self.numbers))
        return np.asarray(self.written != "" if self.values is None else np.diff(self.values.by_row.indptr) > 0)

    def texts(self, rows: Array) -> list[str]:
        """The values of a few rows as the pages show them; "" where there is none."""
        if self.numbers is not None:
            return [self.style.write(number) for number in self.numbers[rows]]
        if self.values is None:
            assert self.written is not None
            return list(self.written[rows])
        part = self.values.by_row[rows]
        labels = self.values.labels[part.indices].tolist()
        return [", ".join(labels[part.indptr[at] : part.indptr[at + 1]]) for at in range(len(rows))]

    def _between(self, cuts: Array) -> Groups:
        """Groups that meet at the `cuts`. The first and the last are open, so that every number is in one."""
        assert self.numbers is not None
        rows = np.flatnonzero(self.filled)
        edges = np.concatenate([[-np.inf], cuts, [np.inf]])
        labels = pd.Index(self.style.bands(cuts, self.numbers[rows]), dtype="str")
        codes = np.searchsorted(cuts, self.numbers[rows], side="right")
        return Groups(labels, Groups.of_pairs(labels, codes, rows, len(self.numbers)).carried, True, edges)
