"""What a workspace records about each data set and model. A damaged record costs only what it held."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qviz.models.settings import Settings
from qviz.reading import Options, TableReading

UNNAMED = "Data whose name was lost"


@dataclass(frozen=True)
class SavedData:
    """What the list of earlier work shows, without opening the data."""

    digest: str
    name: str = UNNAMED
    summary: str = ""
    saved: float = 0.0
    # {"name", "upload"} for an upload, {"path"} for a file named on the command line
    sources: list[dict[str, str]] = field(default_factory=list)
    given: dict[str, Any] = field(default_factory=dict)  # the reading options that the user set
    resolved: dict[str, Any] = field(default_factory=dict)  # and those that the reader worked out
    tables: list[dict[str, Any]] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # those of the .qviz file that it came from
    follows: str = ""  # the digest of the data that it was added to, whose models its own carry on from
    lost: tuple[str, ...] = ()  # the fields that could not be read

    @classmethod
    def read(cls, digest: str, path: Path) -> "SavedData":
        about: dict[str, Any] = {"settings": {}, "follows": ""} | (read_json(path) or {})  # not in version 1
        sound = {name: about[name] for name in _CHECKS if _is_sound(name, about)}
        return cls(digest, **sound, lost=tuple(name for name in _CHECKS if name not in sound))

    @property
    def readings(self) -> list[TableReading]:
        return [TableReading(**table) for table in self.tables]


@dataclass(frozen=True)
class SavedModel:
    stem: str  # of its files
    settings: Settings | None  # None where the record is damaged
    name: str  # the user's own, or empty

    @property
    def label(self) -> str:
        return self.name or (self.settings.label if self.settings else "A model whose record is damaged")


def read_json(path: Path) -> dict[str, Any] | None:
    """The object in a JSON file, or None if the file is missing or damaged."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return content if isinstance(content, dict) else None


def read_settings(content: Any) -> Settings | None:
    """The Settings in a saved record, or None if it is damaged."""
    try:
        return Settings(**content)
    except (TypeError, ValueError):
        return None


def _is_source(source: dict[str, Any]) -> bool:
    return source.keys() in ({"path"}, {"name", "upload"}) and all(isinstance(text, str) for text in source.values())


_CHECKS = {
    "name": lambda value: isinstance(value, str),
    "summary": lambda value: isinstance(value, str),
    "saved": lambda value: 0 <= value < 2**33,
    "sources": lambda value: isinstance(value, list) and all(map(_is_source, value)),
    "given": lambda value: Options(**value),
    "resolved": lambda value: Options(**value),
    "tables": lambda value: isinstance(value, list) and all(TableReading(**table) for table in value),
    "settings": lambda value: isinstance(value, dict),
    "follows": lambda value: isinstance(value, str),
}


def _is_sound(name: str, about: dict[str, Any]) -> bool:
    try:
        return bool(_CHECKS[name](about[name]))
    except (KeyError, TypeError, ValueError, AttributeError):
        return False
