"""What a name can be made of: the items' tags, the values of their public columns, and periods of years."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.catalogue.well_rated import well_rated
from qviz.columns.charted import informative
from qviz.columns.column import Column, Groups
from qviz.columns.table import columns, public_groups, public_tags
from qviz.dataset import Array, Dataset, Side
from qviz.memo import remembered

SAME_ITEMS = 0.55  # Jaccard's index, from which two traits say the same thing
SHARED_ITEMS = 0.2  # of the rarer, if one shortens the other: "lit" is "literature", but "South" is no "Southeast"
DECADES = 12  # the latest ones get a name of their own; anything older is "before" one of them
LONGEST_PERIOD = 4  # decades; a longer one is hardly a period
OPEN_PERIOD = 0.6  # the merit of "before 1990", which says less than the decades themselves
RARE_CODE = 0.05  # of the items; a commoner code, such as the usual language, is nothing to name a cluster after
LONGEST_CODE = 3  # letters; values such as "XL" or "en" need their column's name before them


@dataclass(frozen=True, eq=False, repr=False)
class Traits:
    labels: pd.Index  # no two alike
    carried: sparse.csr_array  # traits × rows, 0 or 1
    merits: sparse.csr_array  # the same, from 0 to 1: less for a tag that has few votes or may be a shelf
    is_period: Array
    counted: Array  # a mask of the well rated rows

    @cached_property
    def _sizes(self) -> Array:
        return np.asarray(self.carried @ self.counted)

    def synonyms(self, first: int, second: int) -> bool:
        """Whether two traits would read as the same, or are carried by much the same rows."""
        if self.is_period[first] or self.is_period[second]:
            return first == second
        ours, theirs = _words(self.labels[first]), _words(self.labels[second])
        pairs = zip(ours, theirs, strict=False)
        is_short_for = len(ours) == len(theirs) and all(a.startswith(b) or b.startswith(a) for a, b in pairs)
        both = self.counted[np.intersect1d(self.rows(first), self.rows(second), assume_unique=True)].sum()
        if is_short_for and both >= SHARED_ITEMS * min(self._sizes[first], self._sizes[second]):
            return True
        return bool(both >= SAME_ITEMS * (self._sizes[first] + self._sizes[second] - both))

    def repeats(self, first: int, second: int) -> bool:
        """Whether two traits would be a repetition within one name, as "metal" is beside "death metal"."""
        return self.synonyms(first, second) or bool(set(_words(self.labels[first])) & set(_words(self.labels[second])))

    def rows(self, trait: int) -> Array:
        """The rows that carry a trait."""
        return np.asarray(self.carried.indices[self.carried.indptr[trait] : self.carried.indptr[trait + 1]])


@remembered
def traits(data: Dataset, side: Side = "items") -> Traits:
    """All that a report may say about a side's rows. For users, these are their public attributes."""
    n_rows = len(data.ids(side))
    found: list[tuple[Groups, sparse.csr_array, bool]] = []
    if side == "items":
        tags = public_tags(data)
        found.append(
            (
                Groups(tags.names, tags.carried),
                sparse.diags_array(tags.standings, dtype=np.float32) @ tags.weights,
                False,
            )
        )
    public = public_groups(data, side)
    for name in informative(data, side):
        if name in public and len(public[name].labels):
            found += [
                (groups, _merits(groups, dated), dated)
                for groups, dated in _of(columns(data, side)[name], public[name])
            ]
    nothing = sparse.csr_array((0, n_rows), dtype=np.float32)
    labels = pd.Index([label for groups, _, _ in found for label in groups.labels], dtype="str")
    first = np.flatnonzero(~labels.duplicated())
    return Traits(
        labels[first],
        sparse.vstack([nothing, *(groups.carried for groups, _, _ in found)], format="csr")[first],
        sparse.vstack([nothing, *(merits for _, merits, _ in found)], format="csr")[first],
        np.array([dated for groups, _, dated in found for _ in range(len(groups.labels))], bool)[first],
        np.bincount(well_rated(data, side), minlength=n_rows).astype(np.float32),
    )


def _of(column: Column, groups: Groups) -> Iterator[tuple[Groups, bool]]:
    """A column's traits, and whether they are periods. Numbers such as counts of reviews make no names."""
    if column.side == "items" and column.numbers is not None and column.style.form == "year":
        yield _periods(column.numbers), True
    elif column.side == "items" and column.numbers is None:
        if np.median(groups.labels.str.len()) > LONGEST_CODE:
            yield groups, False
        else:
            rare = groups.take(np.flatnonzero(groups.sizes < RARE_CODE * len(column.filled)))
            yield Groups(f"{column.name}: " + rare.labels, rare.carried), False
    elif column.numbers is None or column.style.form == "age" or column.style.prefix:
        yield Groups(f"{column.name}: " + groups.labels, groups.carried), False


def _merits(groups: Groups, dated: bool) -> sparse.csr_array:
    merits = [OPEN_PERIOD if dated and label.startswith("before") else 1.0 for label in groups.labels]
    return sparse.csr_array(sparse.diags_array(merits, dtype=np.float32) @ groups.carried)


def _periods(years: Array) -> Groups:
    """Halves of decades, decades, runs of them, and all the time before each."""
    latest = int(np.nanquantile(years, 0.999)) // 10 * 10  # a mistyped year must not set the scale
    spans: dict[str, tuple[float, float]] = {}
    for start in range(latest, latest - 10 * DECADES, -10):
        spans[f"{start}s"] = (start, start + 10)
        spans[f"early {start}s"], spans[f"late {start}s"] = (start, start + 5), (start + 5, start + 10)
        for end in range(start + 10, min(start + 10 * LONGEST_PERIOD, latest + 10), 10):
            spans[f"{start}s–{end}s"] = (start, end + 10)
    for start in range(latest, latest - 10 * DECADES, -10):
        spans[f"before {start}"] = (-np.inf, start)
    rows = [np.flatnonzero((years >= start) & (years < stop)) for start, stop in spans.values()]
    codes = np.repeat(np.arange(len(rows)), [len(each) for each in rows])
    return Groups.of_pairs(pd.Index(list(spans), dtype="str"), codes, np.concatenate(rows), len(years))


def _words(label: str) -> list[str]:
    return "".join(letter if letter.isalnum() else " " for letter in label.casefold()).split()
