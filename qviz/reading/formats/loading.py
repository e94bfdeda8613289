"""Open everything in a source, and decide what to do about files that give no table."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from urllib.parse import unquote

import numpy as np
import pandas as pd

from qviz.dataset import InputError
from qviz.reading import limits, publishers
from qviz.reading.columns import Column
from qviz.reading.documents import Document, document_table, is_prose
from qviz.reading.formats.delimited import read_delimited
from qviz.reading.formats.files import Entry, Part, gather
from qviz.reading.formats.frames import from_frame, from_parquet
from qviz.reading.formats.json_text import STARTS_AS_JSON, from_json
from qviz.reading.formats.workbooks import from_workbook
from qviz.reading.options import Options
from qviz.reading.outcome import NotATable, Question, TableReading
from qviz.reading.tables import Table
from qviz.words import listed

_IGNORED = 'The "ignore" option names it.'
_DOCUMENTATION = re.compile(r"(?i)(^|[-_. ])(readme|licen[cs]e|copying|citation|changelog)([-_. ]|$)")
_NOT_DATA = re.compile(r"(?i)\.(py|sh|pl|r|ipynb|html?|xml|pdf|png|jpe?g|gif|svg|ini|ya?ml|toml)$")
_PARTITION = re.compile(r"(?:^|/)([^/=]+)=([^/]*)(?=/)")  # a folder such as "year=2024"


@dataclass(frozen=True)
class OpenTables:
    tables: list[Table]
    from_documents: bool  # then the one table has a row for each file


def open_all(parts: Sequence[Part], options: Options, readings: dict[str, TableReading]) -> OpenTables:
    """Every table in the source. `readings` gets an entry for each, and for each file left out."""
    entries = gather(parts)
    frames = [part for part in parts if isinstance(part, pd.DataFrame)]
    found: list[Table | Document | TableReading] = [
        from_frame(f"DataFrame {n}" if frames[1:] else "DataFrame", frame) for n, frame in enumerate(frames, 1)
    ]
    alone = len(entries) + len(frames) == 1
    reasons = {entry.name: _IGNORED for entry in entries if entry.name in options.ignore}
    damaged = []
    for entry in [entry for entry in entries if entry.name not in reasons]:
        try:
            found += _open_entry(entry, options, alone)
        except InputError as error:
            if alone or isinstance(error, limits.TooLarge) or entry.name in (options.tables or ()):
                raise
            reasons[entry.name] = str(error)
            damaged += [] if isinstance(error, NotATable) else [entry.name]
    tables = _join_partitions([table for table in found if isinstance(table, Table)])
    texts = [text for text in found if isinstance(text, Document)]
    reasons |= {sheet.name: sheet.detail for sheet in found if isinstance(sheet, TableReading)}
    # Among many documents, a few can pass for tables, whole or damaged.
    rivals = [table.name for table in tables] + damaged
    from_documents = len(texts) > max(1, 2 * len(rivals)) and all(name.endswith((".txt", ".md")) for name in rivals)
    if from_documents and (rivals or reasons) and options.layout is None:
        return open_all(parts, replace(options, layout="text"), readings)
    if from_documents:
        tables = [document_table(texts)]
    else:
        reasons |= {
            t.name: f"{t.name} is running text. Give two or more such files to count their words." for t in texts
        }
    for table in tables:
        ignored = table.name in options.ignore
        readings[table.name] = table.reading("left out", _IGNORED) if ignored else table.reading("undecided")
    readings |= {name: TableReading(name, "left out", reason) for name, reason in reasons.items()}
    if damaged:  # it might be the ratings, or a part of them, so it is not passed over unasked
        raise Question(
            f'{reasons[damaged[0]]} To read the other files without it, add it to the "ignore" option.',
            "ignore",
            {f"Leave out {damaged[0]}": {"ignore": (*options.ignore, damaged[0])}},
        )
    tables = [table for table in tables if table.name not in options.ignore]
    if not tables:
        why = " ".join(reading.detail for reading in list(readings.values())[:3])
        raise InputError(f"Found no table of ratings. {why or 'Give at least one file with ratings in it.'}")
    return OpenTables(tables, from_documents)


def _open_entry(entry: Entry, options: Options, alone: bool) -> Iterator[Table | Document | TableReading]:
    path = PurePosixPath(entry.name)
    if not alone and (_DOCUMENTATION.search(path.name) or _NOT_DATA.search(path.name)):
        raise NotATable(f"{entry.name} is not a data file.")
    if entry.start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        yield from from_workbook(entry, options)
        return
    if entry.start.startswith(b"PAR1"):
        yield from_parquet(entry)
        return
    text = entry.load()
    if entry.size > limits.MAX_RATINGS and not entry.start.lstrip().startswith(b"["):
        limits.check_ratings((text.count(b"\n") or text.count(b"\r")) - 1, entry.name)
    text, encoding = _to_utf8(text, entry.name, options.for_table("encoding", entry.name))
    if not re.search(rb"\S", text):
        raise NotATable(f"{entry.name} is empty. Choose a file with ratings in it.")
    if b"\0" in text:
        raise NotATable(f'{entry.name} is not text. Save it as CSV UTF-8, or set the "encoding" option.')
    notes = _encoding_notes(entry.name, text, encoding)
    separator, is_json = options.for_table("separator", entry.name), STARTS_AS_JSON.match(text)
    may_be_prose = path.suffix.lower() in (".txt", ".md", ".rst", "") and not separator and not is_json
    if (options.layout == "text" and not options.text) or (may_be_prose and is_prose(text)):
        yield Document(entry.name, text.decode(), notes)
    elif is_json:
        yield from (replace(table.noting(*notes), encoding=encoding) for table in from_json(entry.name, text))
    else:
        table = read_delimited(entry.name, text, separator, options.for_table("header", entry.name))
        yield replace(table.noting(*notes), encoding=encoding)


def _to_utf8(raw: bytes, name: str, encoding: str | None) -> tuple[bytes, str]:
    """The file's text in UTF-8, which pyarrow parses without a copy, and the encoding that it had."""
    from bs4 import UnicodeDammit

    if encoding is None:
        expected = ["utf-8", publishers.legacy_encoding(name)]
        decoded = UnicodeDammit(raw, user_encodings=expected)
        found = decoded.original_encoding or "utf-8"
        # Beyond those and byte-order marks it only guesses, and can take Japanese for EBCDIC.
        if raw and (decoded.contains_replacement_characters or not (found in expected or found.startswith("utf"))):
            raise NotATable(
                f"{name} is not text in UTF-8, UTF-16 or Windows-1252. If it is a table, save it as "
                'CSV UTF-8, or set the "encoding" option.'
            )
        return (decoded.unicode_markup or "").encode(), found
    try:
        return raw.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except (UnicodeError, LookupError) as error:
        raise InputError(f'{name} cannot be read as {encoding} ({error}). Change the "encoding" option.') from error


def _encoding_notes(name: str, text: bytes, encoding: str) -> tuple[str, ...]:
    if re.fullmatch(r"(?i)utf.?8(.sig)?", encoding):
        return ()
    accented = re.finditer(rb"[a-zA-Z]{0,12}[\x80-\xff][\w\x80-\xff]{0,30}", text)
    words = dict.fromkeys(word[0].decode(errors="ignore") for _, word in zip(range(50), accented, strict=False))
    shown = f', which gives text such as {listed(list(words)[:3])}. If that is garbled, set the "encoding" option'
    return (f"Read {name} as {encoding.capitalize()}{shown if words else ''}.",)


def _join_partitions(tables: list[Table]) -> list[Table]:
    """The files below folders such as "year=2024" are one table, and those folders' names are its columns."""
    whole, partitions = [], defaultdict(list)
    for table in tables:
        if not (first := _PARTITION.search(table.name)):
            whole.append(table)
            continue
        columns = dict(table.columns)
        for title, value in _PARTITION.findall(table.name):
            label = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            columns.setdefault(unquote(title), Column.of(np.zeros(len(table)), [label]))
        name = f"{table.name[: first.start(2)]}*/*{PurePosixPath(table.name).suffix}"
        partitions[name, tuple(columns)].append(replace(table, columns=columns))
    for (name, titles), parts in partitions.items():
        columns = {title: Column.joined([part[title] for part in parts]) for title in titles}
        while any(table.name == name for table in whole):
            name += " (other columns)"
        notes = tuple(note for part in parts for note in part.notes)
        whole.append(
            Table(name, columns, pd.RangeIndex(1, sum(map(len, parts)) + 1), named=parts[0].named, notes=notes)
        )
    return whole
