"""Each file, whatever its format, becomes tables or a document. Content decides, since extensions lie."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json
from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

from qviz.dataset import InputError
from qviz.reading import limits, names
from qviz.reading.columns import Column
from qviz.reading.delimited import is_prose, read_delimited
from qviz.reading.files import Entry, NotATable, to_utf8
from qviz.reading.options import Options
from qviz.reading.tables import Table, from_grid, tidy

_DOCUMENTATION = re.compile(r"(?i)(^|[-_. ])(readme|licen[cs]e|copying|citation|changelog)([-_. ]|$)")
_JSON = re.compile(rb"""\s*((#|//|```).*\s*)?(\{\s*["'}]|\[\s*[\[\]{])""")
_NOT_DATA = re.compile(r"(?i)\.(py|sh|pl|r|ipynb|html?|xml|pdf|png|jpe?g|gif|svg|ini|ya?ml|toml)$")


@dataclass(frozen=True)
class Document:
    name: str
    text: str


def open_entry(entry: Entry, options: Options, alone: bool) -> Iterator[Table | Document]:
    path = PurePosixPath(entry.name)
    if not alone and (_DOCUMENTATION.search(path.name) or _NOT_DATA.search(path.name)):
        raise NotATable(f"{entry.name} is not a data file.")
    if entry.start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        yield from _sheets(entry, options)
        return
    if entry.start.startswith(b"PAR1"):
        yield _parquet(entry)
        return
    text = entry.load()
    if entry.size > limits.MAX_RATINGS and not entry.start.lstrip().startswith(b"["):
        limits.check_ratings((text.count(b"\n") or text.count(b"\r")) - 1, entry.name)
    text, encoding = to_utf8(text, entry.name, options.for_table("encoding", entry.name))
    separator = options.for_table("separator", entry.name)
    if not re.search(rb"\S", text):
        raise NotATable(f"{entry.name} is empty. Choose a file with ratings in it.")
    if b"\0" in text:
        raise NotATable(f'{entry.name} is not text. Save it as CSV UTF-8, or set the "encoding" option.')
    if options.layout == "text" and not options.text:
        yield Document(entry.name, text.decode())
    elif _JSON.match(text):
        yield from (replace(table, encoding=encoding) for table in _json(entry.name, text))
    elif path.suffix.lower() in (".txt", ".md", ".rst", "") and not separator and is_prose(text):
        yield Document(entry.name, text.decode())
    else:
        table = read_delimited(entry.name, text, separator, options.for_table("header", entry.name))
        yield replace(table, encoding=encoding)


def from_frame(name: str, frame: pd.DataFrame) -> Table:
    limits.check_ratings(len(frame), name)
    # An index with a name or with text holds ids; any other only numbers the rows.
    if any(frame.index.names) or not pd.api.types.is_numeric_dtype(frame.index):
        frame = frame.reset_index(names=[n or "id" for n in frame.index.names], allow_duplicates=True)
    named = list(frame.columns) != list(range(frame.shape[1]))
    titles = [str(title[-1] if isinstance(title, tuple) else title) if named else "" for title in frame]
    return replace(tidy(name, titles, [_column(cells) for _, cells in frame.items()]), named=named)


def _column(cells: pd.Series) -> Column:
    if cells.dtype == object:
        return Column(pa.array(map(_text, cells), pa.string()))
    return _from_arrow(pa.array(cells))


def _from_arrow(cells: pa.Array | pa.ChunkedArray) -> Column:
    if not pa.types.is_nested(cells.type):
        return Column(cells)
    if pa.types.is_list(cells.type) and pa.types.is_string(cells.type.value_type):
        return Column(pc.binary_join(cells, "|"))
    return Column(pa.array(map(_text, cells.to_pylist()), pa.string()))


def _text(cell: Any) -> str:
    """One cell of a sheet or of a column of mixed Python objects."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, dict):
        return _text(cell.get("name"))
    if pd.api.types.is_list_like(cell):
        return "|".join(map(_text, cell))
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= 2**53:
        return str(int(cell))
    return "" if pd.isna(cell) else str(cell)


def _arrow_table(name: str, table: pa.Table) -> Table:
    limits.check_ratings(len(table), name)
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return tidy(name, table.column_names, [_from_arrow(cells) for cells in table.columns])


def _sheets(entry: Entry, options: Options) -> Iterator[Table]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(entry.load()))
        grids = {title: _cells(workbook, title) for title in workbook.sheet_names}
    except CalamineError as error:
        raise InputError(f"{entry.name} is not a readable workbook ({error}). Save it again.") from error
    grids = {title: rows for title, rows in grids.items() if len(rows) > 1}
    if not grids:
        raise NotATable(f"{entry.name} has no sheet with rows below a header. Choose a file with ratings.")
    for title, rows in grids.items():
        name = entry.name if len(grids) == 1 else f"{entry.name}: {title}"
        grid = [Column(pa.array(map(_text, cells), pa.string())) for cells in zip(*rows, strict=True)]
        try:
            yield from_grid(name, grid, options.for_table("header", name))
        except NotATable:
            if len(grids) == 1:
                raise


def _cells(workbook: CalamineWorkbook, title: str) -> list[list[Any]]:
    """A name merged down several rows belongs to each of them."""
    try:
        sheet = workbook.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:  # OpenDocument
        sheet, merged = workbook.get_sheet_by_name(title, load_merged_cells=False), []
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _parquet(entry: Entry) -> Table:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(raw := entry.load()))
        limits.check_ratings(file.metadata.num_rows, entry.name)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
        # A value that is stored once may stand in every row. Text stays so encoded; numbers are counted as unpacked.
        texts = [field.name for field in file.schema_arrow if field.type in (pa.string(), pa.large_string())]
        limits.check_unpacked(
            sum(max(chunk.total_uncompressed_size, 4 * chunk.num_values) for chunk in chunks), entry.name
        )
        table = parquet.ParquetFile(pa.BufferReader(raw), read_dictionary=texts).read()
        return _arrow_table(entry.name, table.unify_dictionaries())
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{entry.name} is damaged or cut short ({error}). Export it again.") from error


def _json(name: str, text: bytes) -> Iterator[Table]:
    if re.match(rb"\s*\{[^\n]*\}\s*\n\s*\{", text) and (table := _typed_lines(text)):
        yield _arrow_table(name, table)
        return
    values = _json_values(name, text.decode())
    yield from _json_tables(name, values[0] if len(values) == 1 else values)


def _typed_lines(text: bytes) -> pa.Table | None:
    """JSON lines at pyarrow's speed, unless a field changes its type or an id is too long for a number."""
    try:
        table = arrow_json.read_json(pa.BufferReader(text))
    except pa.ArrowInvalid:
        return None
    floats = (cells for cells in table.flatten().columns if pa.types.is_floating(cells.type))
    return None if any((pc.max(pc.abs(cells)).as_py() or 0) > 2**53 for cells in floats) else table


def _json_values(name: str, text: str) -> list[Any]:
    decoder, values, position = json.JSONDecoder(parse_int=str), [], 0
    start = re.compile(r"[^\s,]")
    try:
        while found := start.search(text, position):
            value, position = decoder.raw_decode(text, found.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}, is not valid JSON ({error.msg}). "
            "The file may be cut short, or hold more than JSON. Mend that line, or export the file again."
        ) from error
    return values


def _json_tables(name: str, value: Any) -> Iterator[Table]:
    parts = list(value.values()) if isinstance(value, dict) else value
    kinds = set(map(type, parts))
    if isinstance(value, list) and kinds == {list}:
        yield from_grid(name, [_column(c) for _, c in pd.DataFrame(value, dtype=object).items()], None)
    elif isinstance(value, list) and kinds == {dict}:
        yield from_frame(name, pd.json_normalize(value))
    elif isinstance(value, list) or not parts:
        raise NotATable(f"{name} holds no list of records. Export one record for each rating.")
    elif lists := {key: p for key, p in value.items() if p and isinstance(p, list) and isinstance(p[0], dict)}:
        for key, records in lists.items():
            yield from _json_tables(name if len(lists) == 1 else f"{name}: {key}", records)
    elif {"columns", "data"} <= value.keys():
        yield from _json_tables(name, [value["columns"], *value["data"]])
    elif kinds in ({list}, {dict}) and sum(map(names.is_known, value)) >= len(value) / 2:
        frame = pd.DataFrame({key: pd.Series(part, dtype=object) for key, part in value.items()})
        yield from_frame(name, frame.reset_index(drop=True))
    elif kinds == {dict}:
        triples = [(user, item, rating) for user, row in value.items() for item, rating in row.items()]
        yield from_frame(name, pd.DataFrame(triples, columns=["user", "item", "rating"]))
    elif kinds == {list}:
        pairs = [(user, item) for user, row in value.items() for item in row]
        yield from_frame(name, pd.DataFrame(pairs, columns=["user", "item"]))
    else:
        yield from_frame(name, pd.json_normalize(value))
