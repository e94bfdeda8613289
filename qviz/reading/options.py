"""Every choice that the reader makes, in one place for the page, the command and `qviz.read`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

import pandas as pd

from qviz.dataset import InputError

CHOICES = {
    "layout": ("long", "wide", "text"),
    "decimal": (".", ","),
    "repeats": ("latest", "mean", "sum", "max"),
    "day_first": (False, True),
    "drop_rounded_ids": (False, True),
    "unrated_items": (False, True),
    "swap": (False, True),
}
FOR_EACH_TABLE = ("encoding", "separator", "header", "item_key", "user_key")
DETAIL_OPTIONS = {*FOR_EACH_TABLE, "item_tables", "user_tables", "ignore", "item_name", "tags", "attributes"}
DETAIL_OPTIONS |= {"columns"}
_LISTS = ("tables", "item_tables", "user_tables", "ignore", "item_columns", "missing", "tags", "attributes", "columns")
Names = tuple[str, ...]


@dataclass(frozen=True)
class Options:
    """None means "work it out". Values survive JSON: `Options(**json.loads(text))` restores them.

    Tables and columns go by the names that a `Reading` shows; those of a file with no header are "column 1",
    "column 2" and so on. The options in FOR_EACH_TABLE take one value for all files, or a mapping from a
    table's name to its value.
    """

    tables: Names | None = None  # the files or sheets that hold the ratings
    item_tables: Names | None = None  # those that describe items
    user_tables: Names | None = None  # those that describe users
    ignore: Names = ()  # those to leave out
    encoding: str | Mapping[str, str] | None = None
    separator: str | Mapping[str, str] | None = None
    header: int | Mapping[str, int] | None = None  # the line that names the columns, from 1; 0 for none
    layout: Literal["long", "wide", "text"] | None = None
    user: str | Literal[False] | None = None  # False numbers the rows of a wide or text table
    item: str | None = None
    rating: str | Literal[False] | None = None  # False counts each row once
    time: str | Literal[False] | None = None
    event: str | Literal[False] | None = None  # the column that says what kind of event a row is
    event_weights: Mapping[str, float] | None = None  # by kind; kinds that it lacks are left out
    item_columns: Names | None = None  # the columns of a wide table that hold ratings
    text: str | None = None  # a column to turn into documents × words
    scale: tuple[float, ...] | Names | str | None = None  # (low, high[, step]), words from low to high, a kind
    missing: Names = ()  # values that mean "not rated"
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    repeats: Literal["latest", "mean", "sum", "max"] | None = None
    drop_rounded_ids: bool = False  # leave out rows whose id a spreadsheet has rounded
    item_key: str | Mapping[str, str] | None = None  # the column of a side table that holds the items' ids
    user_key: str | Mapping[str, str] | None = None
    item_name: str | Literal[False] | None = None
    tags: Names | None = None  # columns that hold item tags
    attributes: Names | None = None  # columns that become user tags
    min_user_ratings: int = 1
    min_item_ratings: int = 1
    swap: bool = False  # exchange users and items
    unrated_items: bool | None = None  # keep items with tags and no ratings; by default, unless they swamp the rest
    columns: Names | None = None  # the items' and users' own columns to keep, such as author or price; by default all

    def __post_init__(self) -> None:
        for name in _LISTS:
            value = getattr(self, name)
            if value is not None:
                values = value if pd.api.types.is_list_like(value) else [value]
                object.__setattr__(self, name, tuple(map(str, values)))
            elif name in ("ignore", "missing"):
                object.__setattr__(self, name, ())
        for name, allowed in CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in allowed:
                raise InputError(f'The "{name}" option must be one of {allowed}, not {value!r}.')
        for name in ("min_user_ratings", "min_item_ratings"):
            if not pd.api.types.is_integer(value := getattr(self, name)) or value < 0:
                raise InputError(f'The "{name}" option must be a whole number from 0 up, not {value!r}.')
        object.__setattr__(self, "scale", _checked_scale(self.scale))
        if (weights := self.event_weights) is not None:
            if not isinstance(weights, Mapping) or not all(_is_finite(w) and w >= 0 for w in weights.values()):
                raise InputError(f'The "event_weights" option must give each kind a number from 0 up, not {weights!r}.')
            object.__setattr__(self, "event_weights", {str(kind): float(w) for kind, w in weights.items()})

    def for_table(self, option: str, table: str) -> Any:
        value = getattr(self, option)
        return value.get(table) if isinstance(value, Mapping) else value

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}


def _is_finite(value: Any) -> bool:
    return pd.api.types.is_number(value) and math.isfinite(value)


def _checked_scale(scale: Any) -> Any:
    if scale is None or (isinstance(scale, str) and scale in ("ratings", "counts", "answers")):
        return scale
    parts = tuple(scale) if pd.api.types.is_list_like(scale) else ()
    if len(parts) > 1 and all(isinstance(part, str) for part in parts):
        return parts
    if len(parts) in (2, 3) and all(map(_is_finite, parts)):
        low, high, *step = numbers = tuple(map(float, parts))
        if low < high and all(0 <= size <= high - low for size in step):
            return numbers
    raise InputError(
        'The "scale" option must be (low, high) or (low, high, step) with low below high, a list of words '
        f'from low to high, "ratings", "counts" or "answers", not {scale!r}.'
    )
