"""What the reader hands back: its reading of the files, or a question about them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from qviz.dataset import Dataset, InputError
from qviz.reading.options import FOR_EACH_TABLE, Options
from qviz.words import listed

Role = Literal["ratings", "items", "users", "tags", "tag names", "orders", "documents", "left out", "undecided"]


@dataclass(frozen=True)
class TableReading:
    """One file or sheet. `detail` says what was taken from it, or why nothing was."""

    name: str
    role: Role
    detail: str = ""
    n_rows: int = 0
    columns: tuple[str, ...] = ()
    preview: tuple[tuple[str, ...], ...] = ()
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None


@dataclass(frozen=True)
class Reading:
    """`options` holds the choices as they were resolved: reading again with them gives the same data."""

    data: Dataset
    tables: tuple[TableReading, ...]
    options: Options


def how_read(options: Options, tables: Iterable[TableReading]) -> str:
    """The text for `Dataset.read_with`."""
    columns = next((table.columns for table in tables if table.role == "ratings"), ())
    return json.dumps({"options": options.given(), "columns": columns}, default=lambda number: number.item())


class NotATable(InputError):
    """A file that holds no table, and so can be left out when others do."""


class Unreadable(InputError):
    """The files open, but give no ratings as they stand. `tables` has their previews.

    `only_describes` is true where they seem to hold details of items or users, which could join other ratings.
    """

    def __init__(self, message: str, only_describes: bool = False):
        super().__init__(message)
        self.only_describes = only_describes
        self.tables: tuple[TableReading, ...] = ()


class Question(Unreadable):
    """The reader cannot tell, and will not guess.

    `answers` maps each of the `candidates`, which are fit for a select box, to the options that it sets. Most
    set `option` alone, but "is 99 missing?" can also be answered with a scale.
    """

    def __init__(self, message: str, option: str = "", answers: Mapping[str, dict[str, Any]] | None = None):
        super().__init__(message)
        self.option = option
        self.answers = dict(answers or {})

    @classmethod
    def among(cls, problem: str, option: str, names: Iterable[str], none: str = "") -> Question:
        """Ask for one of `names`, or for the answer called `none`, which switches the option off."""
        answers: dict[str, dict[str, Any]] = {name: {option: name} for name in names}
        message = f'{problem} Set the "{option}" option to one of: {listed(answers, 12)}.'
        return cls(message, option, answers | ({none: {option: False}} if none else {}))

    @property
    def candidates(self) -> tuple[str, ...]:
        return tuple(self.answers)

    def answered(self, options: Options, candidate: str) -> Options:
        """The options with this answer. One for a single table leaves the answers for other tables standing."""
        changes = dict(self.answers[candidate])
        for option in set(changes) & set(FOR_EACH_TABLE):
            if isinstance(earlier := getattr(options, option), Mapping):
                changes[option] = {**earlier, **changes[option]}
        return replace(options, **changes)
