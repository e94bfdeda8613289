"""Delimited text: find the separator and the quoting, and let pyarrow parse."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from qviz.dataset import InputError
from qviz.reading import limits
from qviz.reading.columns import Column
from qviz.reading.formats.headers import from_grid
from qviz.reading.outcome import NotATable
from qviz.reading.tables import Table
from qviz.words import counted

SEPARATORS = {"tab": "\t", "::": "::", "semicolon": ";", "comma": ",", "pipe": "|", "spaces": " "}
_UNIT = "\x1f"  # stands in for a separator of several characters, which parsers do not take
_SAMPLE_BYTES = 2**18  # for the number of columns
_SNIFFED_BYTES = 2**13  # for the separator, which takes far longer to find
_SHORT_ROW_CELLS = 10  # what keeping a short row aside costs, in cells' worth of memory


def read_delimited(name: str, text: bytes, separator: str | None, header: int | None) -> Table:
    """The table in UTF-8 text. A `separator` or `header` line of None is found from the text."""
    _check_line_lengths(name, text)
    if header is None:
        _refuse_blocks(name, text)
    n_lines = text.count(b"\n") or text.count(b"\r")
    if hint := re.match(rb'"?sep=(.)"?[,;]*(?=[\r\n])', text):  # Excel's own way to name a separator
        text, separator = text[hint.end() :], separator or hint[1].decode()
    separator = SEPARATORS.get(separator, separator.replace("\\t", "\t")) if separator else _sniff(name, text)
    delimiter = separator if len(separator.encode()) == 1 else _UNIT
    if delimiter == _UNIT:
        text = text.replace(separator.encode(), _UNIT.encode())
    elif separator == " ":
        text = re.sub(rb"(?m)^ +| +(?= |\r?$)", b"", text)
    if separator != " " and re.search(re.escape(delimiter.encode()) + rb' +"[^"]', text[:_SAMPLE_BYTES]):
        text = re.sub(rb'(?<![^%b\n]) *("(?:[^"]|"")*+")' % re.escape(delimiter.encode()), rb"\1", text)
    dialect = _dialect(name, text, delimiter)
    grid, short = _parse(name, text if text.endswith(b"\n") else text + b"\n", dialect, n_lines)
    table = from_grid(name, grid, header, separator)
    table = replace(table, unit="line" if len(grid[0]) >= n_lines else "row")
    # Cells beyond the end of the header's line mean that a separator stands unquoted inside a cell.
    if table.header in short and len(rows := np.flatnonzero(~grid[-1].empty[table.header :])):
        raise _too_many_cells(name, rows[0] + table.header + 1, len(grid), short[table.header])
    if len(rows := np.flatnonzero(table.lines.isin(short)) if short else np.array([])):
        note = f"Took the absent last cells of {counted(len(rows), 'short row')} as empty ({table.where(rows)})."
        table = table.noting(note)
    return table


def _check_line_lengths(name: str, text: bytes) -> None:
    start, most = 0, limits.MAX_LINE_BYTES
    while len(text) - start > most:
        start = max(text.rfind(end, start, start + most) for end in (b"\n", b"\r")) + 1
        if not start:
            raise limits.TooLarge(
                f"{name} has a line longer than the limit of {most // 2**20} MB. Save it with a line for each rating."
            )


def _refuse_blocks(name: str, text: bytes) -> None:
    """An id that stands alone above its rows would be lost as a title, and the rows read without it."""
    if block := re.match(rb"\s*(\d+:)[ \t]*[\r\n]+\d", text):
        raise InputError(
            f'{name} is written in blocks: a line such as "{block[1].decode()}" gives the item or user of the rows '
            "below it. Put that id in a column of its own, so that each row has a user and an item."
        )


def _first_lines(text: bytes, size: int) -> str:
    """The lines that start within `size` bytes."""
    end = re.compile(rb"[\r\n]").search(text, size)
    return text[: end.end() if end else None].decode(errors="ignore")


def _sniff(name: str, text: bytes) -> str:
    from clevercsv import Sniffer

    sample = _first_lines(text, _SNIFFED_BYTES)[: 4 * _SNIFFED_BYTES].replace("::", _UNIT)
    sample = re.sub(r"(?m)^[#%] .*\n|^ +| +(?= |\r?$)", "", sample)
    sample = re.sub(r"(?m)(?<= \d),(?=\d\r?$)", ".", sample)  # "a x 4,5" ends in a decimal, not in a column
    dialect = Sniffer().sniff(sample, [separator.replace("::", _UNIT) for separator in SEPARATORS.values()])
    if not dialect or not dialect.delimiter:
        raise NotATable(
            f"{name} has a single column, or no usual separator. A table of ratings needs at least a user "
            'and an item in each row; if it has them, set the "separator" option.'
        )
    return str(dialect.delimiter).replace(_UNIT, "::")


def _dialect(name: str, text: bytes, delimiter: str) -> dict[str, Any]:
    """The quoting under which every quoted cell closes properly. A stray quote would swallow whole lines."""
    plain: dict[str, Any] = {"delimiter": delimiter, "quotechar": None, "escapechar": None}
    if b'"' not in text:
        return plain
    edge = re.escape(delimiter.encode()) + rb"\r\n"
    reached = 0
    for escape, inside in ((None, rb'[^"]++|""'), ("\\", rb'[^"\\]++|\\.|""')):
        pattern = rb'(?s)(?:[^"]++|(?<=[^%b])"|"(?:%b)*+"(?= *(?:[%b]|\Z)))*+' % (edge, inside, edge)
        match = re.match(pattern, text)
        reached = max(reached, match.end() if match else 0)
        if reached == len(text):
            return plain | {"quotechar": '"', "escapechar": escape}
    if delimiter not in ",;" and not text.startswith(b'"'):
        return plain
    line = text.count(b"\n", 0, reached) + 1
    raise InputError(
        f"{name}, line {line}: a cell opens with a quotation mark and does not close with one. "
        "The file may be cut short. Mend that line, or export the file again."
    )


def _width(text: bytes, dialect: dict[str, Any]) -> int:
    """The usual number of cells in the first rows, or more where a row above those has more."""
    widths: list[int] = []
    rows = csv.reader(io.StringIO(_first_lines(text, _SAMPLE_BYTES), newline=""), **dialect)
    with suppress(csv.Error):  # an overlong cell ends the sample
        widths.extend(len(row) for row in islice(rows, 200) if len(row) > 1)
    if not widths:
        return 1
    return max(widths[: widths.index(Counter(widths).most_common(1)[0][0]) + 1])


def _parse(name: str, text: bytes, dialect: dict[str, Any], n_lines: int) -> tuple[list[Column], dict[int, int]]:
    """Columns with a row for every line, and the number of cells in each line that was short."""
    python: dict[str, Any] = dialect | {"quoting": csv.QUOTE_MINIMAL if dialect["quotechar"] else csv.QUOTE_NONE}
    width = _width(text, python)
    limits.check_shape(name, n_lines, width)
    ragged: dict[int, str] = {}
    most_ragged = limits.MAX_LOOSE_CELLS // (width + _SHORT_ROW_CELLS)

    def set_aside(row: Any) -> str:
        ragged[row.number] = row.text
        return "skip" if len(ragged) <= most_ragged else "error"

    titles = [str(number) for number in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text),
            # Only the single-threaded reader knows the numbers of ragged rows.
            arrow_csv.ReadOptions(column_names=titles, use_threads=False, block_size=limits.MAX_LINE_BYTES),
            arrow_csv.ParseOptions(
                delimiter=dialect["delimiter"],
                quote_char=dialect["quotechar"] or False,
                escape_char=dialect["escapechar"] or False,
                newlines_in_values=bool(dialect["quotechar"]),
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(titles, pa.string())),
        )
        cells = dict(zip(ragged, csv.reader(ragged.values(), **python), strict=True))
    except (ValueError, csv.Error) as error:
        limits.check_count(name, len(ragged), "or more uneven rows", most_ragged, "Give every row all its cells.")
        raise InputError(f"{name} is not a readable table ({error}). Export it again as CSV.") from error
    for line, row in cells.items():
        if any(map(str.strip, row[width:])) and not row[0].startswith("#"):
            raise _too_many_cells(name, line, len(row), width)
    if cells:
        padded = [(row + [""] * width)[:width] for row in cells.values()]
        set_apart = np.zeros(len(table) + len(cells), bool)
        set_apart[np.array(list(cells)) - 1] = True
        extra = pa.table([pa.array(column, pa.string()) for column in zip(*padded, strict=True)], titles)
        table = pa.concat_tables([table, extra]).take(np.argsort(np.argsort(set_apart, kind="stable")))
    return list(map(Column, table.columns)), {line: len(row) for line, row in cells.items() if len(row) < width}


def _too_many_cells(name: str, line: int, found: int, width: int) -> InputError:
    return InputError(
        f"{name}, line {line}, has {found:,} cells where the table has {width:,} columns. Put quotation marks "
        'around a cell that contains the separator, name every column, or set the "separator" option.'
    )
