"""A file of vectors: an id and its numbers in each row."""

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset, InputError, Side
from qviz.reading.columns import Column
from qviz.reading.formats.files import Part
from qviz.reading.single_table import as_numbers, open_table, unpacked
from qviz.words import listed


def read_vectors(source: Part, data: Dataset, side: Side) -> pd.DataFrame:
    """The vectors in a file, indexed by id. The first column has the ids; columns of text, such as names, are ignored.

    The numbers stand in a column each, or together in one cell, as in "[0.1, 0.2]".

    Raises:
        InputError: If the file holds no such table.
    """
    table = open_table(source, data.ids(side))
    columns = list(table.columns.values())
    if len(columns) > 2 and _numbers_the_rows(columns[0]) and _known(columns[1], data, side) > 0.5:
        columns = columns[1:]  # pandas writes its row numbers before a column of ids
    ids, *others = columns
    numeric = [column for column in others if np.isfinite(as_numbers([Column(column.cells[:100])])).mean() > 0.5]
    numbers = as_numbers(numeric) if len(numeric) > 1 else _packed(others[-1]) if others else None
    if numbers is None:
        raise InputError(
            f"{table.name} must have an id and then two or more numbers in each row, equally many in all, but has "
            f"the columns {listed(table.columns)}."
        )
    return pd.DataFrame(numbers, index=ids.texts)


def _numbers_the_rows(column: Column) -> bool:
    return bool((as_numbers([column])[:, 0] == np.arange(len(column))).all())


def _known(column: Column, data: Dataset, side: Side) -> float:
    """The share of the rows that hold one of the data's ids, and hold it alone."""
    return np.count_nonzero(data.rows(side, column.labels) >= 0) / len(column)


def _packed(column: Column) -> Array | None:
    """The numbers (rows, d) of cells that each hold a whole vector, or None if they do not."""
    rows, entries = unpacked(column)
    lengths = np.bincount(rows, minlength=len(column))
    if lengths[0] < 2 or (lengths != lengths[0]).any():
        return None
    numbers = as_numbers([entries]).reshape(len(column), -1)
    return numbers if np.isfinite(numbers).any() else None
