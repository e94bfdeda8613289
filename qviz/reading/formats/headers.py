"""A grid of cells becomes a table: find the rows that name its columns, below any title."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from qviz.dataset import Array, InputError
from qviz.reading import names, publishers
from qviz.reading.columns import BLANKS, Column, any_numbers
from qviz.reading.ladders import is_rung
from qviz.reading.outcome import NotATable
from qviz.reading.tables import Table, tidy
from qviz.words import counted, listed

Row = Sequence[str]
_ROWS_SEEN = 60  # enough to tell a header from data, at a cost that does not grow with the file
_COLUMNS_SEEN = 200  # the same for a table with a column for each item


def from_grid(name: str, grid: Sequence[Column], header: int | None, separator: str | None = None) -> Table:
    """`header` is the line with the column names, from 1, or 0 for none, or None to find it."""
    if header is not None and not (pd.api.types.is_integer(header) or isinstance(header, bool)):
        raise InputError(f'The "header" option must be a line number, or 0 for none, not {header!r}.')
    rows = list(zip(*(column.head(_ROWS_SEEN + (header or 0)) for column in grid), strict=True))
    if not any(map(any, rows)):
        raise NotATable(f"{name} is empty. Choose a file with ratings in it.")
    if header and not 0 < header <= len(rows):
        raise InputError(f'{name} has no line {header}. Change the "header" option.')
    if header is None:
        first, start = _header_rows(rows)
    else:
        first, start = (header - 1, header) if header else (_first_row(rows), _first_row(rows))
    body = [Column(column.cells[start:]) for column in grid]
    layout = publishers.declared(name, separator, len(grid)) if first == start else None
    heading = [row for row in rows[first:start] if any(row)]
    titles = layout.columns if layout else _titles(heading, len(grid))
    table = replace(tidy(name, titles, body, start), named=first < start or bool(layout), separator=separator)
    if len(heading) > 1:
        table = replace(table, questions=_questions(heading[0], titles))
        table = table.noting(f"Took {len(heading)} rows of {name} as its header.")
    if skipped := [" ".join(filter(None, row)) for row in rows[:first] if any(row)]:
        table = table.noting(f"Skipped {counted(len(skipped), 'title row')} of {name}: {listed(skipped, 2)}.")
    table = publishers.decoded(table, layout) if layout else publishers.untyped(table)
    return replace(table, header=first + 1 if first < start else 0)


def _header_rows(rows: Sequence[Row]) -> tuple[int, int]:
    """The first row of the header and the first of the data, which are the same where there is no header."""
    numbers = [number for number, row in enumerate(rows) if any(row)]
    first = numbers.index(_first_row(rows))
    above, top, below = rows[numbers[first - 1]] if first else (), rows[numbers[first]], numbers[first + 1 :]
    further = _count_further_headers(top, [rows[number] for number in below])
    if not further and not _is_header(top, [rows[number] for number in below]):
        return numbers[first], numbers[first]
    start = numbers[first + further] + 1
    if further and _fills_gaps(rows[below[0]], top) and not _fills_gaps(top, rows[below[0]]):
        return below[0], start  # the row below names every column by itself, so this one is a title
    if sum(map(bool, above)) > 1 and _fills_gaps(above, top):
        return numbers[first - 1], start  # a few questions, each above many columns
    return numbers[first], start


def _fills_gaps(row: Row, other: Row) -> bool:
    return any(cell and not gap for cell, gap in zip(row, other, strict=True))


def _titles(header: Sequence[Row], width: int) -> Row:
    """Under a question or its code, a survey tool's second row names the item, or says only "Response"."""
    if len(header) < 2 or any(map(names.as_rating, header[0])):
        return header[0] if header else [""] * width
    titles, question, uses = [], "", Counter(header[1])
    for upper, lower in zip(*header[:2], strict=True):
        question = upper or question
        if not lower or (upper and (names.is_known(upper) or names.has(lower, {"response"}))):
            titles.append(upper)
        else:
            titles.append(f"{question} [{lower}]" if uses[lower] > 1 else lower)
    return titles


def _questions(upper: Row, titles: Row) -> dict[str, str]:
    """The question above each column, where a survey tool writes it once for several."""
    above = list(pd.Series([cell or None for cell in upper], dtype="str").ffill().fillna(""))
    spans = Counter(above)
    return {" ".join(title.split()): q for title, q in zip(titles, above, strict=True) if q and spans[q] > 1}


def _first_row(rows: Sequence[Row]) -> int:
    """The first row that is about as full as the table's, and no comment."""
    for number, row in enumerate(rows):
        ids = [max(names.as_owner(cell, side) for cell in row[:50]) for side in names.OWNERS]
        if min(ids) > names.HINT and not _numeric(np.array(row[:_COLUMNS_SEEN], object)).any():
            return number
    filled = [sum(map(bool, row)) for row in rows]
    typical = np.median([count for count in filled if count > 1] or [1])
    # Rows such as "Exported:, today" belong to a preamble, which ends at a gap above the first full row.
    above = filled[: next((n for n, count in enumerate(filled) if count >= typical), 0)]
    double_spaced = filled[len(above) + 1 : len(above) + 4 : 2] == [0, 0]
    gap = len(above) if above[-1:] == [0] and not double_spaced and max(above) < typical - (rows[0][0] == "") else 0
    wide_enough = (n for n, count in enumerate(filled) if n >= gap and count > max(1, typical / 2))
    full = (n for n in wide_enough if filled[n] >= typical or not rows[n][0].endswith(":"))
    return next((n for n in full if not rows[n][0].startswith(("# ", "%"))), int(np.argmax(filled)))


def _count_further_headers(top: Row, rows: Sequence[Row]) -> int:
    """Up to two more rows may belong to the header: other words above columns of numbers or of rating words."""
    if len(rows) < 5:
        return 0
    grid = np.array(rows, dtype=object)[:, :_COLUMNS_SEEN]
    valued = _numeric(grid) | is_rung(grid)
    worded = ~valued & _filled(grid)
    of_values = np.asarray(valued[2:].any(axis=0) & ~worded[2:].any(axis=0))
    for count in range(2):
        # One word among numbers may be a slip in the data, unless it names a column that had no name yet.
        above = {cell: top[n] for n, cell in enumerate(grid[count]) if of_values[n] and worded[count, n]}
        if (len(above) < 2 and (count or all(above.values()))) or _numeric(grid[count]).any():
            return count
    return 2


def _numeric(cells: Array) -> Array:
    return np.isfinite(any_numbers(pd.Index(cells.ravel(), dtype="str"))).reshape(cells.shape)


def _filled(cells: Array) -> Array:
    return ~np.asarray(pd.Index(cells.ravel(), dtype="str").str.lower().isin(BLANKS)).reshape(cells.shape)


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row differs in kind from the rows below it."""
    grid = np.array([row, *(other for other in below if any(other) and other != row)], dtype=object)[:, :_COLUMNS_SEEN]
    grid = grid[:, (grid != "").any(axis=0)]
    numeric, filled = _numeric(grid), _filled(grid)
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
