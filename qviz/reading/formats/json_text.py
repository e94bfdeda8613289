"""JSON lines, lists of records, and the nested forms of JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from qviz.dataset import InputError
from qviz.reading import limits, names
from qviz.reading.formats.frames import from_arrow, from_frame, loose_column
from qviz.reading.formats.headers import from_grid
from qviz.reading.outcome import NotATable
from qviz.reading.tables import Table

STARTS_AS_JSON = re.compile(rb"""\s*((#|//|```).*\s*)?(\{\s*["'}]|\[\s*[\[\]{])""")
_SCHEMA_BYTES = 2**16  # the fields of JSON lines are those of the lines that start within these
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def from_json(name: str, text: bytes) -> Iterator[Table]:
    """Each table in a JSON or JSON lines text."""
    limits.check_count(name, _depth(text), "levels of nesting", limits.MAX_JSON_DEPTH, "Export flat records.")
    if re.match(rb"\s*\{[^\n]*\}\s*\n\s*\{", text) and (table := _typed_lines(name, text)):
        yield from_arrow(name, table)
        return
    limits.check_count(name, text.count(b",") + text.count(b"}"), "values", limits.MAX_LOOSE_CELLS, "Save it as CSV.")
    values = _values(name, text.decode())
    yield from _tables(name, values[0] if len(values) == 1 else values)


def _depth(text: bytes) -> int:
    """How deep the brackets outside strings go, found without parsing."""
    unescaped = text.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in text else text
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b""), np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~quotes & ~np.logical_xor.accumulate(quotes)]
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    return int(steps.cumsum(dtype=np.int32).max(initial=0))


def _typed_lines(name: str, text: bytes) -> pa.Table | None:
    """JSON lines at pyarrow's speed, unless a field changes its type or an id is too long for a number."""
    in_order = arrow_json.ReadOptions(use_threads=False)  # so it stops at an error, beyond which `_depth` is unsure
    try:
        start = text[: text.find(b"\n", _SCHEMA_BYTES) + 1 or None]
        fields = pa.struct(arrow_json.read_json(pa.BufferReader(start), in_order).schema)
        if _count_fields(fields) * text.count(b"\n") > limits.MAX_CELLS:
            return None
        fixed = arrow_json.ParseOptions(pa.schema(_as_written(fields)), unexpected_field_behavior="error")
        table = arrow_json.read_json(pa.BufferReader(text), in_order, fixed)
    except pa.ArrowInvalid:
        return None
    limits.check_shape(name, len(table), _count_fields(fields))
    floats = (cells for cells in table.flatten().columns if pa.types.is_floating(cells.type))
    return None if any((pc.max(pc.abs(cells)).as_py() or 0) > 2**53 for cells in floats) else table


def _count_fields(kind: pa.DataType) -> int:
    return sum(_count_fields(kind.field(number).type) for number in range(kind.num_fields)) or 1


def _as_written(kind: pa.DataType) -> pa.DataType:
    """The same type with text where pyarrow saw dates, which may be ids, or saw nothing yet."""
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _as_written(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_as_written(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) or pa.types.is_null(kind) else kind


def _values(name: str, text: str) -> list[Any]:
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


def _tables(name: str, value: Any) -> Iterator[Table]:
    parts = list(value.values()) if isinstance(value, dict) else value
    kinds = set(map(type, parts))
    if isinstance(value, list) and kinds == {list}:
        limits.check_shape(name, len(value), max(map(len, value)), limits.MAX_LOOSE_CELLS)
        yield from_grid(name, [loose_column(cells) for _, cells in pd.DataFrame(value, dtype=object).items()], None)
    elif isinstance(value, list) and kinds == {dict}:
        yield _records(name, value)
    elif isinstance(value, list) or not parts:
        raise NotATable(f"{name} holds no list of records. Export one record for each rating.")
    elif lists := {key: p for key, p in value.items() if p and isinstance(p, list) and isinstance(p[0], dict)}:
        for key, records in lists.items():
            yield from _tables(name if len(lists) == 1 else f"{name}: {key}", records)
    elif isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        yield from _tables(name, [value["columns"], *value["data"]])
    elif kinds in ({list}, {dict}) and _are_column_names(value):
        limits.check_shape(name, sum(map(len, parts)) // 2, len(parts))
        frame = pd.DataFrame({key: pd.Series(part, dtype=object) for key, part in value.items()})
        yield from_frame(name, frame.reset_index(drop=True))
    elif kinds == {dict} and _are_column_names(parts[0]) and parts[0].keys() == parts[-1].keys():
        yield _records(name, [{"id": key, **record} for key, record in value.items()])
    elif kinds == {dict}:
        triples = [(user, item, rating) for user, row in value.items() for item, rating in row.items()]
        yield from_frame(name, pd.DataFrame(triples, columns=["user", "item", "rating"]))
    elif kinds == {list}:
        pairs = [(user, item) for user, row in value.items() for item in row]
        yield from_frame(name, pd.DataFrame(pairs, columns=["user", "item"]))
    else:
        yield _records(name, [value])


def _are_column_names(keys: dict[str, Any]) -> bool:
    return bool(keys) and sum(map(names.is_known, keys)) >= len(keys) / 2


def _records(name: str, records: list[dict[str, Any]]) -> Table:
    """Nested objects become columns such as "user.id"."""
    flat = [dict(_leaves(record, "")) for record in records]
    limits.check_shape(name, len(flat), len(set().union(*flat)), limits.MAX_LOOSE_CELLS)
    return from_frame(name, pd.DataFrame(flat, dtype=object))


def _leaves(record: dict[str, Any], path: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{path}{key}.")
        else:
            yield path + key, value
