"""A grid of cells becomes a table: find the header, and shed titles, empty rows and totals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from qviz.dataset import Array, InputError
from qviz.reading import layouts, names
from qviz.reading.columns import BLANKS, Column, number_texts, to_numbers
from qviz.reading.files import NotATable
from qviz.reading.outcome import Question, Role, TableReading
from qviz.words import counted, listed

_HEAD = 60
_PREVIEW = 8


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

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, column: str) -> Column:
        return self.columns[column]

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
        return f"{self.name}, {self.unit}{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}{more}"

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


def from_grid(name: str, grid: Sequence[Column], header: int | None, separator: str | None = None) -> Table:
    """`header` is the line with the column names, from 1, or 0 for none, or None to find it."""
    if header is not None and not (pd.api.types.is_integer(header) or isinstance(header, bool)):
        raise InputError(f'The "header" option must be a line number, or 0 for none, not {header!r}.')
    rows = list(zip(*(column.head(_HEAD + (header or 0)) for column in grid), strict=True))
    if not any(map(any, rows)):
        raise NotATable(f"{name} is empty. Choose a file with ratings in it.")
    if header and not 0 < header <= len(rows):
        raise InputError(f'{name} has no line {header}. Change the "header" option.')
    first = header - 1 if header else _first_row(rows)
    named = _is_header(rows[first], rows[first + 1 :]) if header is None else bool(header)
    below = _further_headers(rows[first + 1 :]) if named and header is None else []
    start = first + named + len(below)
    body = [Column(column.cells[start:]) for column in grid]
    layout = None if named else layouts.declared(name, separator, len(grid))
    titles = rows[first] if named else layout.columns if layout else [""] * len(grid)
    if below and not any(map(names.as_rating, titles)):
        titles = [
            upper if names.is_known(upper) else lower or upper for upper, lower in zip(titles, below[0], strict=True)
        ]
    table = tidy(name, titles, body, start)
    notes = [*table.notes, *[f"Took {len(below) + 1} rows of {name} as its header."] * bool(below)]
    if skipped := [" ".join(filter(None, row)) for row in rows[:first] if any(row)]:
        notes.append(f"Skipped {counted(len(skipped), 'title row')} of {name}: {listed(skipped, 2)}.")
    if layout:
        notes.append(f"{name} has no header; its columns were named as GroupLens documents them.")
        for title, meanings in layout.codes.items():
            if column := table.columns.get(title):
                table.columns[title] = Column.of(column.codes, [meanings.get(c, c) for c in column.labels])
    found = first + 1 if named else 0
    return replace(table, named=named or bool(layout), notes=tuple(notes), separator=separator, header=found)


def tidy(name: str, titles: Sequence[str], body: Sequence[Column], start: int = 0) -> Table:
    """A table with distinct column names, and only rows and columns that hold data."""
    columns: dict[str, Column] = {}
    for title, column in zip(titles, body, strict=True):
        if title or any(column.head(_HEAD)) or not column.empty.all():
            label = base = names.spaced(title) or f"column {len(columns) + 1}"
            copy = 1
            while label in columns:
                copy += 1
                label = f"{base} ({copy})"
            columns[label] = column
    table = Table(name, columns, pd.RangeIndex(start + 1, start + 1 + (len(body[0]) if body else 0)))
    if columns and len(table):
        table = _whole_ids(table)
        table = table.without(_rows_equal_to(table, [""] * len(columns)))
        table = table.without(_rows_equal_to(table, list(columns)), "repeating the header")
        table = table.without(_totals(table), "of totals")
    if not columns or not len(table):
        raise NotATable(f"{name} has no rows below its header. Choose a file with ratings in it.")
    return table


def _whole_ids(table: Table) -> Table:
    """pandas writes the id 17850 as 17850.0 throughout a column with a gap, and then it joins nothing."""
    for title, column in table.columns.items():
        suspect = names.is_id(title) and any(cell.endswith(".0") for cell in column.head(_HEAD))
        if suspect and column.labels.str.fullmatch(r"(?:\d+\.0)?").all():
            whole = Column.of(column.codes, column.labels.str.removesuffix(".0"))
            note = f'Dropped the ".0" that ends every id in "{title}" of {table.name}.'
            table = replace(table, columns=table.columns | {title: whole}, notes=(*table.notes, note))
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
    first = next(iter(table.columns.values()))
    last = np.arange(max(len(table) - 4, 1), len(table))
    codes = first.codes[last]
    summary = [names.only(label, names.SUMMARY | {"grand"}) for label in first.labels[codes]]
    return np.asarray(last[np.array(summary, bool) & (first.counts[codes] == 1)] if any(summary) else last[:0])


def _first_row(rows: Sequence[Sequence[str]]) -> int:
    """The first row that is about as full as the table's, and no comment."""
    for number, row in enumerate(rows):
        ids = [max(names.as_owner(cell, owner) for cell in row[:50]) for owner in (names.USER, names.ITEM)]
        if min(ids) > 1 and _numeric(row).sum() == 0:
            return number
    filled = [sum(map(bool, row)) for row in rows]
    typical = np.median([count for count in filled if count > 1] or [1])
    # Rows such as "Exported:, today" belong to a preamble, which ends at a gap above the first full row.
    above = filled[: next((n for n, count in enumerate(filled) if count >= typical), 0)]
    gap = len(above) if above[-1:] == [0] and max(above) < typical - (rows[0][0] == "") else 0
    wide_enough = (n for n, count in enumerate(filled) if n >= gap and count > max(1, typical / 2))
    full = (n for n in wide_enough if filled[n] >= typical or not rows[n][0].endswith(":"))
    return next((n for n in full if not rows[n][0].startswith(("# ", "%"))), int(np.argmax(filled)))


def _further_headers(rows: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """Survey tools put up to two more rows under the header: words above every column of numbers."""
    if len(rows) < 5:
        return []
    grid = np.array(rows, dtype=object)[:, :200]
    numeric = _numeric(list(grid.ravel())).reshape(grid.shape)
    worded = ~numeric & ~np.isin(np.char.lower(grid.astype(str)), list(BLANKS))
    of_numbers = numeric[2:].any(axis=0) & ~worded[2:].any(axis=0)
    words_above = [row[of_numbers & marks] for row, marks in zip(grid[:2], worded, strict=False)]
    is_header = [len(set(cells)) > 1 and not numeric[n].any() for n, cells in enumerate(words_above)]
    return rows[: int(np.cumprod(is_header).sum())]


def _numeric(cells: Sequence[str]) -> Array:
    texts = number_texts(pd.Index(cells, dtype="str"))
    return np.asarray(np.isfinite(to_numbers(texts, ".")) | np.isfinite(to_numbers(texts, ",")))


def _is_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row differs in kind from the rows below it."""
    grid = np.array([row, *(other for other in below if any(other) and other != row)], dtype=object)[:, :200]
    grid = grid[:, (grid != "").any(axis=0)]
    numeric = _numeric(list(grid.ravel())).reshape(grid.shape)
    filled = ~np.isin(np.char.lower(grid.astype(str)), list(BLANKS))
    recurs = (grid[1:] == grid[0]).any(axis=0) & filled[0]
    worded = filled[0] & ~numeric[0] & ~recurs
    over_numbers = worded & (numeric[1:].sum(axis=0) > 0.8 * filled[1:].sum(axis=0))
    known = np.array([names.is_known(cell) for cell in grid[0]]) & ~recurs
    corner = grid[0, 0] == "" and filled[0, 1:].all() and filled[1:, 0].all()
    if (corner or known[0]) and len(set(grid[0])) == grid.shape[1]:
        return True
    if recurs[:2].any() and not known.any():
        return False
    # One id with a letter in it, such as an ISBN, does not make a row of numbers a header.
    if over_numbers.any() and (worded.sum() > 1 or not any(map(str.isdigit, "".join(grid[0, worded])))):
        return True
    if numeric[0].any():
        return False
    patterned = any(character.isdigit() for character in grid[0, 0])
    return bool(known.any() or not (recurs.any() or patterned))
