"""The items' and the users' own columns, such as author, price or age, kept as text with one cell for each id."""

from __future__ import annotations

import numpy as np
import pandas as pd

from qviz.dataset import Array
from qviz.ids import positions
from qviz.reading import names
from qviz.reading.columns import Column
from qviz.reading.tables import Table
from qviz.words import counted, listed

MOST_COLUMNS = 200  # for each side; a table with more holds vectors or a second matrix, and no menu could list it


def owner_of(title: str, column: Column, items: Column, users: Column) -> str | None:
    """Whether a column beside the ratings describes the "item", the "user" or neither, as an order's number does.

    Where most people have one row, their columns seem to follow the items too, and so the users come first.
    """
    if column.sample.is_constant or names.has(title, names.RECORD - {"column", "unnamed"}):
        return None
    if column.is_fixed_by(users):
        return "user"
    return "item" if column.is_fixed_by(items) else None


class OwnColumns:
    """One side's columns, from any number of tables. A later table fills the gaps in a column of the same heading."""

    def __init__(self, side: str, notes: list[str]) -> None:
        self.side, self.notes = side, notes
        self.columns: dict[str, pd.Series] = {}
        self.sources: dict[str, list[str]] = {}  # by table, the headings that were kept

    def add(self, table: Table, key: Column, titles: list[str], ids: pd.Index) -> list[str]:
        """Keep some columns of a table whose rows belong to the ids in `key`. Returns those with something to keep."""
        titles = [title for title in titles if not _numbers_the_rows(title, table[title])]
        if not titles:
            return []
        new = [title for title in titles if title not in self.columns]
        if beyond := new[max(MOST_COLUMNS - len(self.columns), 0) :]:
            self.notes.append(f"Left out {counted(len(beyond), 'column')} of {table.name}: {listed(beyond, 3)}.")
        owners, kept = positions(ids, key.labels).astype(np.int32)[key.codes], []
        for title in (title for title in titles if title not in set(beyond)):
            column = table[title]
            codes, differing = _usual_codes(owners, column, len(ids))
            if differing:
                self.notes.append(
                    f'Kept the commonest "{title}" of {counted(differing, self.side)} with several in {table.name}.'
                )
            if (codes >= 0).any():
                cells = pd.Series(column.labels.take(codes[codes >= 0]), ids[codes >= 0])
                self.columns[title] = self.columns[title].combine_first(cells) if title in self.columns else cells
                kept.append(title)
        self.sources.setdefault(table.name, []).extend(kept)
        return kept

    def frame(self) -> pd.DataFrame:
        """The columns, indexed by id."""
        return pd.DataFrame(self.columns)


def _numbers_the_rows(title: str, column: Column) -> bool:
    """Whether it is the index that pandas or a spreadsheet writes, with no heading, in front of a table."""
    unnamed = names.has(title, {"unnamed", "column"}) or title == "index"
    return unnamed and column.is_numeric and column.is_unique and np.ptp(column.numbers) == len(column) - 1


def _usual_codes(owners: Array, column: Column, count: int) -> tuple[Array, int]:
    """For each of `count` owners, the code of the commonest value in their rows or −1; and how many have several."""
    codes, rows = column.codes, (owners >= 0) & ~column.empty
    if not rows.all():
        owners, codes = owners[rows], codes[rows]
    usual = np.full(count, -1, np.int32)
    usual[owners] = codes
    several = np.zeros(count, bool)
    several[owners[usual[owners] != codes]] = True
    if several.any():
        # A tie goes to the first in the alphabet, so that the order of the file's rows does not matter.
        alphabet = np.argsort(column.labels.argsort())
        rows = several[owners]
        pairs, sizes = np.unique(owners[rows] * np.int64(len(alphabet)) + codes[rows], return_counts=True)
        owners, codes = np.divmod(pairs, len(alphabet))
        order = np.lexsort((alphabet[codes], -sizes, owners))
        first = order[np.diff(owners[order], prepend=-1) > 0]
        usual[owners[first]] = codes[first]
    return usual, int(several.sum())
