"""A table of named columns, without its empty rows, repeated headers and totals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from qviz.dataset import Array
from qviz.reading import names
from qviz.reading.columns import FEWEST_ROWS, Column
from qviz.reading.outcome import NotATable, Question, Role, TableReading
from qviz.words import counted

_PREVIEW = 8  # rows
_MOST_TOTALS = 4  # closing rows: a sum, a mean, a median, a count


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: dict[str, Column]
    lines: pd.Index  # where each row stands in the file, from 1
    unit: str = "row"  # "line" where rows and lines of text coincide
    named: bool = True  # False where the columns are only numbered
    notes: tuple[str, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    questions: Mapping[str, str] = field(default_factory=dict)  # by column, from an upper row of the header

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, column: str) -> Column:
        return self.columns[column]

    @property
    def own_name(self) -> str:
        """The name of the file or sheet alone."""
        return PurePosixPath(self.name).name.rpartition(": ")[2]

    def noting(self, *notes: str) -> Table:
        return replace(self, notes=self.notes + notes)

    def find(self, wanted: object) -> str | None:
        """The column of that name, in any spelling."""
        alike = (name for name in self.columns if names.key(name) == names.key(str(wanted)))
        return str(wanted) if str(wanted) in self.columns else next(alike, None)

    def require(self, wanted: object, option: str) -> str:
        if (name := self.find(wanted)) is None:
            raise Question.among(f'{self.name} has no column "{wanted}".', option, self.columns)
        return name

    def where(self, rows: Array) -> str:
        """The first few of these rows, as someone would look them up."""
        lines = self.lines[np.unique(rows[:1000])[:3]]
        more = ", …" if len(rows) > 3 else ""
        unit = f"{self.unit}s" if len(lines) > 1 else self.unit
        return f"{self.name}, {unit} {', '.join(map(str, lines))}{more}"

    def without(self, rows: Array, what: str = "") -> Table:
        if not len(rows):
            return self
        keep = np.ones(len(self), bool)
        keep[rows] = False
        note = (f"Left out {counted(len(rows), 'row')} {what} ({self.where(rows)}).",) if what else ()
        columns = {name: column.take(keep) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[keep], notes=self.notes + note)

    def reading(self, role: Role, detail: str = "") -> TableReading:
        preview = tuple(zip(*(column.head(_PREVIEW) for column in self.columns.values()), strict=True))
        how = (self.encoding, self.separator, self.header)
        return TableReading(self.name, role, detail, len(self), tuple(self.columns), preview, *how)


def tidy(name: str, titles: Sequence[str], body: Sequence[Column], start: int = 0) -> Table:
    """A table with distinct column names, and only rows and columns that hold data."""
    columns: dict[str, Column] = {}
    for title, column in zip(titles, body, strict=True):
        if title or any(column.head(_PREVIEW)) or not column.empty.all():
            label = base = " ".join(title.split()) or f"column {len(columns) + 1}"
            copy = 1
            while label in columns:
                copy += 1
                label = f"{base} ({copy})"
            columns[label] = column
    table = Table(name, columns, pd.RangeIndex(start + 1, start + 1 + (len(body[0]) if body else 0)))
    if columns and len(table):
        table = table.without(_rows_equal_to(table, [""] * len(columns)))
        table = table.without(_rows_equal_to(table, list(columns)), "repeating the header")
        table = table.without(_totals(table), "of totals")
    if not columns or not len(table):
        raise NotATable(f"{name} has no rows below its header. Choose a file with ratings in it.")
    return table


def _rows_equal_to(table: Table, texts: Sequence[str]) -> Array:
    rows = None
    for column, text in zip(table.columns.values(), texts, strict=True):
        part = column if rows is None else column.take(rows)
        equal = np.flatnonzero(part.equals(text))
        rows = equal if rows is None else rows[equal]
        if not len(rows):
            break
    return np.asarray(rows)


def _totals(table: Table) -> Array:
    """Closing rows with a label of their own that are named as totals, or that hold their columns' means."""
    first, *others = table.columns.values()
    last = np.arange(max(len(table) - _MOST_TOTALS, 1), len(table))
    last = last[first.counts[first.codes[last]] == 1]
    named = [row for row in last if names.only(first.labels[first.codes[row]], names.SUMMARY | {"grand"})]
    worded = [row for row in last if not first.labels[first.codes[row]][-1:].isdigit()]
    for start in worded:
        if found := [row for row in worded if row >= start and _summarises(others, row, start)]:
            return np.union1d(named, found).astype(int)
    return np.array(named, int)


def _summarises(columns: Sequence[Column], row: int, above: int) -> bool:
    """Whether two or more numbers, and all in the row, are the means or the sums of the first `above` rows."""
    matched, novel = 0, False
    for column in columns:
        if not column.is_numeric or np.isnan(value := column.numbers[column.codes[row]]):
            continue
        cells = column.numbers[column.codes[:above]]
        cells = cells[np.isfinite(cells)]
        decimals = len(f"{value:.10g}".partition(".")[2])
        rounding = 0.51 * 10.0 ** -max(decimals, 1)
        if not len(cells) or min(abs(cells.mean() - value), abs(cells.sum() - value)) > rounding:
            return False
        matched += 1
        # Otherwise it may be a person who happens to be average.
        novel |= value not in cells and (value % 0.5 > 0 or value > cells.max() or len(cells) >= FEWEST_ROWS)
    return matched > 1 and novel
