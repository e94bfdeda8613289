"""What the reader hands back: its reading of the files, or a question about them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from qviz.dataset import Dataset, InputError
from qviz.reading.options import Options
from qviz.words import listed

Role = Literal["ratings", "items", "users", "tags", "tag names", "documents", "left out", "undecided"]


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


class Question(InputError):
    """The reader cannot tell, and will not guess.

    `answers` maps each of the `candidates`, which are fit for a select box, to the options that it sets. Most
    set `option` alone, but "is 99 missing?" can also be answered with a scale. `tables` has the previews.
    """

    def __init__(self, message: str, option: str = "", answers: Mapping[str, dict[str, Any]] | None = None):
        super().__init__(message)
        self.option = option
        self.answers = dict(answers or {})
        self.tables: tuple[TableReading, ...] = ()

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
        return replace(options, **self.answers[candidate])
