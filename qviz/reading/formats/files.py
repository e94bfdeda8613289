"""Paths, folders, archives and uploads become a flat list of named files."""

from __future__ import annotations

import bz2
import copy
import gzip
import io
import lzma
import os
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import pandas as pd

from qviz.dataset import InputError
from qviz.reading import limits

_START = 512  # bytes that tell a file's format; tar's mark comes last, at 257
_COMPRESSED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ": lzma}
_OTHER_ARCHIVES = (b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd")  # 7-Zip, RAR, Zstandard
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DEFLATE64 = 9  # the zip method that Windows uses for large files, and that zipfile lacks
_DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, tarfile.TarError)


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


def gather(parts: Sequence[Part]) -> list[Entry]:
    """All the files in `parts`, unpacked, each with a name of its own."""
    with _readable("A file"):
        packed = [entry for part in parts if not isinstance(part, pd.DataFrame) for entry in _entries(part)]
    limits.check_input(sum(entry.size for entry in packed))
    unpacker = _Unpacker()
    entries: dict[str, Entry] = {}
    for entry in (inner for outer in packed for inner in unpacker.unpack(outer, 0)):
        name, path, number = entry.name, PurePosixPath(entry.name), 1
        while name in entries:
            number += 1
            name = str(path.with_stem(f"{path.stem} ({number})"))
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
    path = Path(_uncompressed_name(name))
    return path.stem if len(path.stem) > 1 else path.name or "Ratings"


def _uncompressed_name(name: str) -> str:
    return re.sub(r"\.(gz|bz2|xz)$", "", name)


def _entries(part: str | os.PathLike[str] | File) -> Iterator[Entry]:
    if isinstance(part, File):
        yield Entry(part.name or "upload", len(part.content), part.content[:_START], lambda: part.content)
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
                yield Entry(name, path.stat().st_size, stream.read(_START), path.read_bytes)


def _hidden(name: str) -> bool:
    """What operating systems, Excel and Spark leave beside people's files."""
    litter = (".", "__MACOSX", "~$", "_SUCCESS", "_metadata", "_common_metadata")
    return any(part.startswith(litter) for part in PurePosixPath(name).parts)


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(
            f"{name} cannot be opened: it is damaged, cut short or protected ({error}). Get a fresh copy."
        ) from error


class _Unpacker:
    """Opens archives while keeping the total of what they unpack to."""

    def __init__(self) -> None:
        self.total = 0

    def spend(self, size: int, name: str) -> None:
        self.total += size
        limits.check_unpacked(self.total, name)

    def unpack(self, entry: Entry, depth: int) -> Iterator[Entry]:
        if entry.start.startswith(_OTHER_ARCHIVES):
            raise InputError(f"{entry.name} is a kind of archive that qviz cannot open. Unpack it first, or use zip.")
        with _readable(entry.name):
            inside = self.contents(entry)
        if inside is None:
            yield entry
            return
        if depth >= limits.MAX_ARCHIVE_DEPTH:
            raise limits.TooLarge(f"{entry.name} lies within {depth} archives, which is the limit. Unpack it first.")
        for inner in inside:
            yield from self.unpack(inner, depth + 1)

    def contents(self, entry: Entry) -> list[Entry] | None:
        """The files within an archive, or None for any other file."""
        if entry.start.startswith((b"PK\3\4", b"PK\5\6")):
            return self.unzip(entry)
        if entry.start[257:263] in (b"ustar\0", b"ustar "):
            return self.untar(entry)
        codec = next((codec for mark, codec in _COMPRESSED.items() if re.match(mark, entry.start)), None)
        return [self.decompress(entry, codec)] if codec else None

    def decompress(self, entry: Entry, codec: Any) -> Entry:
        # A stream's own record of its size may lie, so measure it without keeping it.
        with codec.open(io.BytesIO(entry.load())) as stream:
            start = stream.read(_START)
            self.spend(len(start), entry.name)
            while block := stream.read(2**22):
                self.spend(len(block), entry.name)
            return Entry(_uncompressed_name(entry.name), stream.tell(), start, lambda: codec.decompress(entry.load()))

    def unzip(self, entry: Entry) -> list[Entry] | None:
        archive = zipfile.ZipFile(io.BytesIO(entry.load()))
        self.spend(sum(member.file_size for member in archive.infolist()), entry.name)
        if {"manifest.json", "arrays/0.npy"} <= set(archive.namelist()):
            raise InputError(f"{entry.name} was saved by qviz. Name it *.qviz to open it, or use qviz.load.")
        if _WORKBOOK_PARTS & set(archive.namelist()):
            return None
        members = {m.filename: (m.file_size, partial(_unzipped, archive, m)) for m in archive.infolist()}
        return _members(entry.name, {name: member for name, member in members.items() if not name.endswith("/")})

    def untar(self, entry: Entry) -> list[Entry]:
        archive: Any = tarfile.TarFile(fileobj=io.BytesIO(entry.load()))
        files = [member for member in archive if member.isfile()]
        self.spend(sum(member.size for member in files if member.issparse()), entry.name)

        def read(member: tarfile.TarInfo, size: int) -> bytes:
            return bytes(archive.extractfile(member).read(size))

        return _members(entry.name, {posixpath.normpath(m.name): (m.size, partial(read, m)) for m in files})


def _members(archive: str, members: dict[str, tuple[int, Callable[[int], bytes]]]) -> list[Entry]:
    """An archive's files, given as name: (size, reader of the first n bytes), less the folder that they share."""

    def load(name: str, size: int) -> bytes:
        with _readable(archive):
            return members[name][1](size)

    sizes = {name: members[name][0] for name in sorted(members) if not _hidden(name)}
    folder = posixpath.commonpath([posixpath.dirname(name).lstrip("/") for name in sizes] or [""])
    return [
        Entry(name.removeprefix(f"{folder}/"), size, load(name, min(size, _START)), partial(load, name, size))
        for name, size in sizes.items()
    ]


def _unzipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: int) -> bytes:
    """The first `size` bytes of a member."""
    if member.compress_type != _DEFLATE64:
        with archive.open(member) as stream:
            return stream.read(size)
    from inflate64 import Inflater

    packed, inflater, content = copy.copy(member), Inflater(), bytearray()
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
    del packed.CRC  # it is that of the unpacked bytes
    with archive.open(packed) as stream, suppress(ValueError):  # a broken stream fails the check below
        while len(content) < size and (block := stream.read(2**12)):  # small, since a block can grow 30,000-fold
            content += inflater.inflate(block)
    if size == member.file_size and zlib.crc32(content) != member.CRC:
        raise zipfile.BadZipFile(f"bad checksum for {member.filename}")
    return bytes(content[:size])
