"""Tables that come with typed columns: DataFrames, Arrow tables and Parquet files."""

from __future__ import annotations

from dataclasses import replace
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from qviz.dataset import InputError
from qviz.ids import number_text
from qviz.reading import limits
from qviz.reading.columns import Column
from qviz.reading.formats.files import Entry
from qviz.reading.tables import Table, tidy


def from_frame(name: str, frame: pd.DataFrame) -> Table:
    """A DataFrame as a table, with its index as a column if that holds ids."""
    limits.check_ratings(len(frame), name)
    limits.check_shape(name, *frame.shape)
    # An index with a name or with text holds ids; any other only numbers the rows.
    if any(frame.index.names) or not pd.api.types.is_numeric_dtype(frame.index):
        frame = frame.reset_index(names=[n or "id" for n in frame.index.names], allow_duplicates=True)
    named = list(frame.columns) != list(range(frame.shape[1]))
    titles = [_text(title[-1] if isinstance(title, tuple) else title) if named else "" for title in frame]
    columns = [loose_column(cells) if cells.dtype == object else _column(pa.array(cells)) for _, cells in frame.items()]
    return replace(tidy(name, titles, columns), named=named)


def from_arrow(name: str, table: pa.Table) -> Table:
    """An Arrow table as a table, with a column for each field of a struct."""
    limits.check_ratings(len(table), name)
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return tidy(name, table.column_names, [_column(cells) for cells in table.columns])


def from_parquet(entry: Entry) -> Table:
    """A Parquet file as a table. Its size is checked before it is unpacked."""
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(raw := entry.load()))
        limits.check_ratings(file.metadata.num_rows, entry.name)
        limits.check_shape(entry.name, file.metadata.num_rows, file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
        # A value that is stored once may stand in every row. Text stays so encoded; numbers are counted as unpacked.
        texts = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
        limits.check_unpacked(
            sum(max(chunk.total_uncompressed_size, 4 * chunk.num_values) for chunk in chunks), entry.name
        )
        table = parquet.ParquetFile(pa.BufferReader(raw), read_dictionary=texts).read().unify_dictionaries()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{entry.name} is damaged or cut short ({error}). Export it again.") from error
    return from_arrow(entry.name, _index_first(table))


def _index_first(table: pa.Table) -> pa.Table:
    """pandas stores a frame's index after its columns or, if it counts evenly, only in the metadata."""
    for index in reversed((table.schema.pandas_metadata or {}).get("index_columns", [])):
        if isinstance(index, dict):
            numbers = range(index["start"], index["stop"], index["step"])
            if index["name"] and len(numbers) == len(table):
                table = table.add_column(0, str(index["name"]), pa.array(numbers))
        elif index in table.column_names:
            title = "" if index.startswith("__index_level_") else index
            table = table.drop_columns(index).add_column(0, title, table[index])
    return table


def loose_column(cells: Any) -> Column:
    """A column from Python objects of any kind."""
    return Column(pa.array(map(_text, cells), pa.string()))


def _column(cells: pa.Array | pa.ChunkedArray) -> Column:
    cells = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
    if cells.type == pa.uuid():
        cells = cells.cast(cells.type.storage_type)
    kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    if pa.types.is_fixed_size_binary(kind) or kind in (pa.binary(), pa.large_binary()):
        encoded = pc.dictionary_encode(cells).combine_chunks()
        labels = [*map(_text, encoded.dictionary.to_pylist()), ""]
        return Column.of(np.asarray(pc.fill_null(encoded.indices, len(labels) - 1)), labels)
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return loose_column(cells.to_pylist())
    return Column(cells)


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        text = cell.decode(errors="replace")
        if text.isprintable() and "\ufffd" not in text:
            return text
        return str(UUID(bytes=cell)) if len(cell) == 16 else cell.hex()
    if isinstance(cell, dict):
        return _text(cell.get("name"))
    if pd.api.types.is_list_like(cell):
        return "|".join(map(_text, cell))
    if pd.isna(cell):
        return ""
    return number_text(cell) if isinstance(cell, float) else str(cell)
