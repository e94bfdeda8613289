"""One table from a file or a DataFrame, for what is not ratings: another model's scores, lists or vectors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from qviz.dataset import Array, InputError
from qviz.ids import positions
from qviz.reading.columns import Column, number_texts, to_numbers
from qviz.reading.formats.files import Part
from qviz.reading.formats.loading import open_all
from qviz.reading.options import Options
from qviz.reading.tables import Table
from qviz.words import listed

NO_SEPARATOR = "\x1e"  # a character that text does not have, so that each line is one cell


def open_table(source: Part, ids: pd.Index) -> Table:
    """The one table in a source of any format, separator and encoding that the reader knows.

    `ids` are those that the first column may hold. A line that starts with one of them is data, not a header.

    Raises:
        InputError: If there is no table, or more than one.
    """
    try:
        table = _below_header(source, ids, Options(layout="long"))
    except InputError:
        if (lists := _by_commas(source, ids) or _as_lines(source, ids)) is None:
            raise
        return lists
    if table.separator and not mostly_among(next(iter(table.columns.values())), ids):
        return _by_commas(source, ids) or _as_lines(source, ids) or table
    return table


def _below_header(source: Part, ids: pd.Index, options: Options) -> Table:
    table = _only_table(source, options)
    if table.header and positions(ids, pd.Index([next(iter(table.columns))], dtype="str"))[0] >= 0:
        return _only_table(source, replace(options, header=0))
    return table


def _as_lines(source: Part, ids: pd.Index) -> Table | None:
    """Text in which each line is an id and then a list, of any length and with any separator, as those two columns."""
    try:
        table = _only_table(source, Options(layout="long", header=0, separator=NO_SEPARATOR))
    except InputError:
        return None
    parts = pd.Series(next(iter(table.columns.values())).texts).str.extract(r"^([^\s,;:|]+)[\s,;:|]*(.*)").fillna("")
    first, rest = (Column(pa.array(parts[number], pa.large_string())) for number in (0, 1))
    if not (table.separator and first.is_unique and mostly_among(first, ids)):
        return None
    return replace(table, columns={"column 1": first, "column 2": rest})


def _by_commas(source: Part, ids: pd.Index) -> Table | None:
    """An id, a comma and a list. The separator is hard to guess where the list is as NumPy prints it, with spaces."""
    try:
        table = _below_header(source, ids, Options(layout="long", separator=","))
    except InputError:
        return None
    return table if len(table.columns) == 2 and mostly_among(next(iter(table.columns.values())), ids) else None


def mostly_among(column: Column, ids: pd.Index) -> bool:
    """Whether most of the column's distinct values are among these ids."""
    return bool((positions(ids, column.labels) >= 0).mean() > 0.5)


def _only_table(source: Part, options: Options) -> Table:
    tables = open_all([source], options, {}).tables
    if len(tables) > 1:
        raise InputError(f"Give one table at a time. This holds {listed(table.name for table in tables)}.")
    return tables[0]


def as_numbers(columns: Sequence[Column]) -> Array:
    """The cells (rows, columns) as numbers, or NaN. The decimal mark is the one under which more of them read."""
    try:
        return np.column_stack([column.cells.cast(pa.float64()).to_numpy() for column in columns])
    except pa.ArrowException:
        texts = [number_texts(column.labels) for column in columns]

    def with_mark(mark: str) -> Array:
        parsed = (to_numbers(labels, mark)[column.codes] for labels, column in zip(texts, columns, strict=True))
        return np.column_stack(list(parsed))

    return min(with_mark("."), with_mark(","), key=lambda numbers: np.isnan(numbers).sum())


def unpacked(column: Column) -> tuple[Array, Column]:
    """The entries of cells such as "a b", "a|b" or "['a', 'b']", each with the row that it stands in.

    Spaces part the entries only if no cell has a bar, a semicolon or a comma.
    """
    cells = pd.Series(column.texts).str.replace(r"^[\[(]\s*|\s*[\])]$", "", regex=True)
    mark = next((mark for mark in "|;," if cells.str.contains(mark, regex=False).any()), None)
    entries = cells.str.split(mark).explode().dropna().astype("str").str.strip().str.strip("'\"")
    return entries.index.to_numpy(), Column(pa.array(entries, pa.large_string()))
