"""Delimited text: find the separator and the quoting, and let pyarrow parse."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from qviz.dataset import InputError
from qviz.reading.columns import Column
from qviz.reading.files import NotATable
from qviz.reading.outcome import Question
from qviz.reading.tables import Table, from_grid
from qviz.words import counted

SEPARATORS = {"tab": "\t", "::": "::", "semicolon": ";", "comma": ",", "pipe": "|", "spaces": " "}
_UNIT = "\x1f"  # stands in for a separator of several characters, which parsers do not take
_SAMPLE_BYTES = 2**18


def read_delimited(name: str, text: bytes, separator: str | None, header: int | None) -> Table:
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
    grid, short = _parse(name, text if text.endswith(b"\n") else text + b"\n", dialect)
    table = from_grid(name, grid, header, separator)
    table = replace(table, unit="line" if len(grid[0]) >= n_lines else "row")
    if table.header:
        _check_overflow(table, grid)
    if len(rows := np.flatnonzero(table.lines.isin(short)) if short else np.array([])):
        note = f"Took the absent last cells of {counted(len(rows), 'short row')} as empty ({table.where(rows)})."
        table = replace(table, notes=(*table.notes, note))
    return table


def is_prose(text: bytes) -> bool:
    """Whether text is sentences rather than a table."""
    lines = [line for line in _sample(text).splitlines() if line.strip()]
    tokens = " ".join(lines).split()
    wordy = sum(token.strip(".,;:!?\"'()’“”").isalpha() for token in tokens)
    tabular = sum(bool(re.search(r"\S\t|::|\||[,;][^\s\d]|[,;]\d+[,;]", line)) for line in lines)
    return wordy > 0.7 * len(tokens) and len(tokens) > 3 * len(lines) and tabular < len(lines) / 2


def _sample(text: bytes) -> str:
    whole_lines = text if len(text) <= _SAMPLE_BYTES else text[: text.find(b"\n", _SAMPLE_BYTES) + 1 or None]
    return whole_lines[: 64 * _SAMPLE_BYTES].decode(errors="ignore")


def _rows(text: str, most: int, **dialect: Any) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), **dialect)
    rows: list[list[str]] = []
    try:
        rows.extend(row for _, row in zip(range(most), reader, strict=False))
    except csv.Error:  # an overlong cell ends the sample
        return rows
    return rows


def _sniff(name: str, text: bytes) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    sample = re.sub(r"(?m)^[#%] .*\n", "", _sample(text))
    fits: dict[str, tuple[set[int], int, float]] = {}
    for separator in SEPARATORS.values():
        rows = _rows(sample.replace(separator, _UNIT), 200, delimiter=_UNIT)
        widths = [len(list(filter(None, row)) if separator == " " else row) for row in rows]
        if split := Counter(width for width in widths if width > 1):
            width = max(split, key=lambda width: (split[width], width))
            even = {number for number, other in enumerate(widths) if other == width}
            # Rows may omit their last cells, so any split counts, but spaces also occur within cells.
            share = (len(even) if separator == " " else split.total()) / sum(map(bool, rows))
            if share > (0.6 if separator == " " else 0.3):
                fits[separator] = (even, width, share + len(even) / len(rows))
    if len(fits) > 1 and max(fit[2] for key, fit in fits.items() if key != " ") > 1:
        # Spaces between cells and one decimal comma in each row is the one case in which spaces win.
        decimal = fits.keys() == {" ", ","} and fits[","][1] == 2 and not re.search(r"\D,|,\D", sample)
        fits.pop("," if decimal and fits[" "][1] > 2 else " ", None)
    if not fits:
        raise NotATable(
            f"{name} has a single column, or no usual separator. A table of ratings needs at least a user "
            'and an item in each row; if it has them, set the "separator" option.'
        )
    best = max(fit[2] for fit in fits.values())
    close = {key: fit for key, fit in fits.items() if fit[2] >= 0.8 * best}
    # A mark inside cells (decimal commas, lists of genres) misses the header, which the separator does not.
    rivals = [key for key in close if not any(close[key][0] < other[0] for other in close.values())]
    return max(rivals, key=lambda key: close[key][1])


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


def _parse(name: str, text: bytes, dialect: dict[str, Any]) -> tuple[list[Column], list[int]]:
    """Columns with a row for every line, and the lines that were short."""
    python: dict[str, Any] = dialect | {"quoting": csv.QUOTE_MINIMAL if dialect["quotechar"] else csv.QUOTE_NONE}
    widths = [len(row) for row in _rows(_sample(text), 200, **python) if len(row) > 1] or [1]
    usual = Counter(widths).most_common(1)[0][0]
    width = max(usual, *widths[: widths.index(usual) + 1])
    ragged: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number] = row.text
        return "skip"

    titles = [str(number) for number in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text),
            # Only the single-threaded reader knows the numbers of ragged rows.
            arrow_csv.ReadOptions(column_names=titles, use_threads=False, block_size=2**22),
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
    return list(map(Column, table.columns)), [line for line, row in cells.items() if len(row) < width]


def _check_overflow(table: Table, grid: list[Column]) -> None:
    """Cells beyond a header's end mean that a separator stands unquoted inside a cell."""
    titles = [column.head(table.header or 0)[-1] for column in grid]
    if not titles[-1] and len(rows := np.flatnonzero(~grid[-1].empty[table.header :])):
        width = max(number for number, title in enumerate(titles, 1) if title)
        raise _too_many_cells(table.name, rows[0] + (table.header or 0) + 1, len(grid), width)


def _too_many_cells(name: str, line: int, found: int, width: int) -> Question:
    return Question(
        f"{name}, line {line}, has {found} cells where the table has {width} columns. Put quotation marks "
        'around a cell that contains the separator, name every column, or set the "separator" option.',
        "separator",
        {label: {"separator": {name: separator}} for label, separator in SEPARATORS.items()},
    )
