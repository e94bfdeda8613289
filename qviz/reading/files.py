"""Paths, folders, archives and uploads become a flat list of named files."""

from __future__ import annotations

import fnmatch
import gzip
import io
import os
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeAlias

import pandas as pd
from charset_normalizer import from_bytes

from qviz.dataset import InputError
from qviz.reading import limits
from qviz.reading.outcome import Question

_ZIP, _GZIP = b"PK", b"\x1f\x8b"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


@dataclass(frozen=True)
class File:
    """A file held in memory, such as an upload."""

    name: str
    content: bytes = field(repr=False)


Part: TypeAlias = str | os.PathLike[str] | File | pd.DataFrame
Source: TypeAlias = Part | Sequence[Part]


@dataclass(frozen=True)
class Entry:
    """A file that loads on demand, so that only one is in memory at a time."""

    name: str
    size: int
    start: bytes
    load: Callable[[], bytes]


class NotATable(InputError):
    """A file that holds no table, and so can be left out when others do."""


def gather(parts: Sequence[Part]) -> list[Entry]:
    """All the files in `parts`, unpacked, each with a name of its own."""
    with _readable("A file"):
        packed = [entry for part in parts if not isinstance(part, pd.DataFrame) for entry in _entries(part)]
    limits.check_input(sum(entry.size for entry in packed))
    unpacker = _Unpacker()
    entries: dict[str, Entry] = {}
    for entry in (inner for outer in packed for inner in unpacker.unpack(outer, 0)):
        name, path, copy = entry.name, PurePosixPath(entry.name), 1
        while name in entries:
            copy += 1
            name = str(path.with_stem(f"{path.stem} ({copy})"))
        entries[name] = replace(entry, name=name)
    return list(entries.values())


def title(parts: Sequence[Part], table: str) -> str:
    """What to call the data: its folder or archive, or else the file with the ratings."""
    if len(parts) > 1 or isinstance(parts[0], pd.DataFrame):
        name = table
    else:
        path = Path(parts[0].name) if isinstance(parts[0], File) else Path(parts[0]).expanduser().resolve()
        if not isinstance(parts[0], File) and path.is_dir():
            return path.name
        name = path.name
    return Path(name.removesuffix(".gz")).stem or "Ratings"


def to_utf8(raw: bytes, name: str, encoding: str | None) -> tuple[bytes, str]:
    """The file's text in UTF-8, which pyarrow parses without a copy, and the encoding that it had."""
    if encoding is None:
        match = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
        if match is None:
            raise NotATable(
                f"{name} is not text in UTF-8, UTF-16 or Windows-1252. If it is a table, save it as "
                'CSV UTF-8, or set the "encoding" option.'
            )
        encoding = match.encoding
    try:
        text = raw if encoding == "utf_8" else raw.decode(encoding).encode()
    except (UnicodeError, LookupError) as error:
        answers = {known: {"encoding": known} for known in ("utf-8", "utf-16", "cp1252")}
        message = f'{name} cannot be read as {encoding} ({error}). Change the "encoding" option.'
        raise Question(message, "encoding", answers) from error
    return text.removeprefix("\ufeff".encode()), encoding


def _entries(part: str | os.PathLike[str] | File) -> Iterator[Entry]:
    if isinstance(part, File):
        yield Entry(part.name or "upload", len(part.content), part.content[:8], lambda: part.content)
        return
    if not isinstance(part, str | os.PathLike):
        raise InputError(f"Give a path, a File, a DataFrame or a list of these, not {type(part).__name__}.")
    root = Path(part).expanduser()
    if not part or not (root.is_file() or root.is_dir()):
        raise InputError(f'There is no file or folder "{part}". Check the path.')
    for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
        name = path.relative_to(root).as_posix() if root.is_dir() else path.name
        if path.is_file() and (path == root or not _hidden(name)):
            with path.open("rb") as stream:
                yield Entry(name, path.stat().st_size, stream.read(8), path.read_bytes)


def _hidden(name: str) -> bool:
    """What operating systems and Excel leave beside people's files."""
    return any(part.startswith((".", "__MACOSX", "~$")) for part in PurePosixPath(name).parts)


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{name} cannot be opened: it is damaged, cut short or protected ({error}). Get a fresh copy."
        ) from error


def _largest_sheet(workbook: zipfile.ZipFile) -> int:
    """The bytes that a sheet takes once open: every cell out to its far corner, filled or not."""
    cells = 0
    for name in fnmatch.filter(workbook.namelist(), "xl/worksheets/*.xml"):
        with workbook.open(name) as sheet:
            if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096)):
                width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                cells = max(cells, width * int(corner[2]))
    return 32 * cells


class _Unpacker:
    """Opens archives while keeping the total of what they unpack to."""

    def __init__(self) -> None:
        self.total = 0

    def spend(self, size: int, name: str) -> None:
        self.total += size
        limits.check_unpacked(self.total, name)

    def unpack(self, entry: Entry, depth: int) -> Iterator[Entry]:
        zipped = entry.start.startswith((_ZIP + b"\3\4", _ZIP + b"\5\6"))
        if not zipped and not entry.start.startswith(_GZIP):
            yield entry
            return
        if depth >= limits.MAX_NESTING:
            raise InputError(f"{entry.name} lies within too many archives. Unpack it first.")
        with _readable(entry.name):
            for inner in self.unzip(entry) if zipped else [self.gunzip(entry)]:
                yield from [inner] if inner is entry else self.unpack(inner, depth + 1)

    def gunzip(self, entry: Entry) -> Entry:
        # The size in a gzip trailer wraps at 4 GB and may lie, so measure the stream without keeping it.
        before = self.total
        with gzip.open(io.BytesIO(entry.load())) as stream:
            start = stream.peek(8)[:8]
            while block := stream.read(2**22):
                self.spend(len(block), entry.name)
        name = entry.name.removesuffix(".gz")
        return Entry(name, self.total - before, start, lambda: gzip.decompress(entry.load()))

    def unzip(self, entry: Entry) -> Iterator[Entry]:
        archive = zipfile.ZipFile(io.BytesIO(entry.load()))
        self.spend(sum(member.file_size for member in archive.infolist()), entry.name)
        if {"manifest.json", "arrays/0.npy"} <= set(archive.namelist()):
            raise InputError(f"{entry.name} was saved by qviz. Open it alone, named *.qviz, or with qviz.load.")
        if _WORKBOOK_PARTS & set(archive.namelist()):
            limits.check_unpacked(_largest_sheet(archive), entry.name)
            yield entry
            return

        def load(member: zipfile.ZipInfo, size: int) -> bytes:
            with _readable(entry.name), archive.open(member) as stream:
                return stream.read(size)

        members = [m for m in archive.infolist() if not m.is_dir() and not _hidden(m.filename)]
        folder = posixpath.commonpath([posixpath.dirname(m.filename).lstrip("/") for m in members] or [""])
        for member in sorted(members, key=lambda member: member.filename):
            name = member.filename.removeprefix(f"{folder}/")
            yield Entry(name, member.file_size, load(member, 8), partial(load, member, member.file_size))
