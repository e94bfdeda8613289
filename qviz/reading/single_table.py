"""One table from a file or a DataFrame, for what is not ratings: another model's scores, lists or vectors."""

from collections.abc import Sequence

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


def open_table(source: Part, ids: pd.Index) -> Table:
    """The one table in a source of any format, separator and encoding that the reader knows.

    `ids` are those that the first column may hold. A line that starts with one of them is data, not a header.

    Raises:
        InputError: If there is no table, or more than one.
    """
    table = _only_table(source, Options(layout="long"))
    title = next(iter(table.columns))
    if table.header and positions(ids, pd.Index([title], dtype="str"))[0] >= 0:
        return _only_table(source, Options(layout="long", header=0))
    return table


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
