"""A filter: conditions on the columns of the items and the users, and a period of the ratings.

An item or a user passes if it meets every condition on its own side and, where there is a period, has a rating in
it. A rating passes if it lies in the period and both its item and its user pass.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd

from qviz.catalogue.directory import plain
from qviz.columns.column import Column
from qviz.columns.numbers import DAY, NumberStyle
from qviz.columns.table import TAGS, columns
from qviz.dataset import Array, Dataset, InputError, Side
from qviz.memo import remembered
from qviz.vocabulary.in_use import tags_in_use
from qviz.words import clipped, listed

PERIOD = "period"  # its name in the address; a condition's is such as "items.Year"
DATES = NumberStyle("date")
VALUES_NAMED = 3  # in the words for a condition


@dataclass(frozen=True)
class Filter:
    """The choices of a view that make its filter, as (name, text). They mean something only for given data.

    The text is a JSON list of a category's values, "low..high" for numbers and dates (both included, either may be
    left out), or words that a text must hold.
    """

    parts: tuple[tuple[str, str], ...] = ()

    @classmethod
    def among(cls, choices: Mapping[str, str]) -> "Filter":
        """The filter among all the choices of a view."""
        ours = (name for name in choices if name == PERIOD or name.startswith(("items.", "users.")))
        return cls(tuple((name, choices[name]) for name in sorted(ours)))

    def __bool__(self) -> bool:
        return bool(self.parts)


NO_FILTER = Filter()


@dataclass(frozen=True, eq=False)
class Part:
    """One condition or the period, applied. One with a `problem` is left out of the filter."""

    name: str  # in the address
    words: str
    masks: Mapping[Side, Array]  # for the sides that it bears on
    problem: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Kept:
    """What passes a filter."""

    data: Dataset
    filter: Filter
    parts: tuple[Part, ...]
    period: tuple[float, float] | None  # seconds since 1970: from the first, up to but not including the second
    _row_sets: dict[Side, frozenset[int] | None] = field(default_factory=dict)

    def narrows(self, side: Side) -> bool:
        """Whether the filter bears on a side."""
        return any(side in part.masks for part in self.parts)

    def mask(self, side: Side, but: str = "") -> Array:
        """A mask of the rows that pass; with `but`, of those that pass every part except the one of that name."""
        mask = np.ones(len(self.data.ids(side)), bool)
        for part in self.parts:
            if side in part.masks and part.name != but:
                mask &= part.masks[side]
        return mask

    def rows(self, side: Side) -> Array | None:
        """The rows that pass, or None where the filter does not bear on the side."""
        return np.flatnonzero(self.mask(side)) if self.narrows(side) else None

    def row_set(self, side: Side) -> frozenset[int] | None:
        """`rows` as a key for results. It is the same object each time, so it is hashed only once."""
        if side not in self._row_sets:
            self._row_sets[side] = None if (rows := self.rows(side)) is None else frozenset(rows.tolist())
        return self._row_sets[side]

    def entries(self) -> Array:
        """A mask of the items and then the users."""
        return np.concatenate([self.mask("items"), self.mask("users")])

    @cached_property
    def ratings(self) -> Array:
        """A mask of the ratings that pass."""
        passing = self.mask("items")[self.data.item_rows] & self.mask("users")[self.data.user_rows]
        return np.asarray(passing if self.period is None else passing & _during(self.data, self.period))

    def words(self, side: Side) -> str:
        """The parts that bear on a side, such as "Year: 1990–1999; Tags: Horror"."""
        return "; ".join(part.words for part in self.parts if side in part.masks)


@remembered
def kept(data: Dataset, wanted: Filter) -> Kept:
    """Apply a filter. A part that this data cannot take is left out, and says why."""
    parts, period = [], None
    for name, text in wanted.parts:
        try:
            if name == PERIOD:
                period = _period(data, text)
                parts.append(_rated_in(data, period))
            else:
                parts.append(_condition(data, name, text))
        except InputError as error:
            parts.append(Part(name, f"{name.partition('.')[2] or 'Period'}: {clipped(text, 40)}", {}, str(error)))
    return Kept(data, wanted, tuple(parts), period)


def choice_name(column: Column) -> str:
    """What the address calls a condition on this column."""
    return f"{column.side}.{column.name}"


def values_text(values: list[str]) -> str | None:
    """The text of a condition on a category; None for no condition."""
    return json.dumps(values, ensure_ascii=False) if values else None


def read_values(text: str) -> list[str]:
    """The inverse of `values_text`. Anything but a JSON list is one value, as people type it into an address."""
    try:
        values = json.loads(text)
    except (ValueError, RecursionError):
        return [text]
    return [str(value) for value in values] if isinstance(values, list) else [text]


def range_text(low: float, high: float, style: NumberStyle) -> str | None:
    """The text of a condition on numbers or dates; None where both ends are infinite."""

    def end(number: float) -> str:
        return "" if math.isinf(number) else style.write(number) if style.form == "date" else f"{number:.15g}"

    return None if math.isinf(low) and math.isinf(high) else f"{end(low)}..{end(high)}"


def read_range(text: str, style: NumberStyle) -> tuple[float, float]:
    """The inverse of `range_text`. One number alone is both ends."""

    def end(word: str, otherwise: float) -> float:
        if not word.strip():
            return otherwise
        if style.form != "date":
            return float(word)
        named = np.datetime64(word.strip())  # a year or a month counts whole
        day = named.astype("datetime64[D]") if otherwise < 0 else (named + 1).astype("datetime64[D]") - 1
        return math.nan if np.isnat(day) else float(day.astype(np.int64)) * DAY

    first, dots, last = text.partition("..")
    try:
        low, high = end(first, -math.inf), end(last if dots else first, math.inf)
    except (ValueError, OverflowError):
        low = high = math.nan
    if not low <= high or (math.isinf(low) and math.isinf(high)):
        example = "2020-01-01..2020-06-30" if style.form == "date" else "10..20"
        raise InputError(f"“{clipped(text, 40)}” is no range. One runs from low to high, such as {example}.")
    return low, high


def _period(data: Dataset, text: str) -> tuple[float, float]:
    if data.times is None:
        raise InputError("These ratings have no times.")
    first, last = read_range(text, DATES)
    return first, last + DAY


def _during(data: Dataset, period: tuple[float, float]) -> Array:
    return np.bincount(data.events(period)[0], minlength=len(data)) > 0


def _rated_in(data: Dataset, period: tuple[float, float]) -> Part:
    during = _during(data, period)
    masks: dict[Side, Array] = {
        side: np.bincount(rows[during], minlength=len(data.ids(side))) > 0
        for side, rows in zip(get_args(Side), (data.item_rows, data.user_rows), strict=True)
    }
    return Part(PERIOD, f"Rated {DATES.span(period[0], period[1] - DAY)}", masks)


def _condition(data: Dataset, name: str, text: str) -> Part:
    side: Side = "items" if name.startswith("items.") else "users"
    heading = name.partition(".")[2]
    if (column := columns(data, side).get(heading)) is None:
        raise InputError(f"The {side} have no column “{clipped(heading, 40)}”.")
    if column.numbers is not None:
        low, high = read_range(text, column.style)
        words, mask = column.style.span(low, high), (column.numbers >= low) & (column.numbers <= high)
    elif column.values is not None:
        values = read_values(text)
        if heading == TAGS:  # a link outlives the merging or renaming of its tag
            values = [tags_in_use(data, side).standing_for(value) or value for value in values]
        codes = column.values.labels.get_indexer(pd.Index(values, dtype="str"))
        if (codes < 0).all():
            raise InputError(f"No {side.removesuffix('s')} has {listed(values, VALUES_NAMED)} under “{heading}”.")
        more = f" or {len(values) - VALUES_NAMED:,} more" if len(values) > VALUES_NAMED else ""
        words, mask = " or ".join(values[:VALUES_NAMED]) + more, column.values.having(codes[codes >= 0])
    else:
        assert column.written is not None
        words, mask = f"has “{text}”", np.asarray(plain(column.written).str.contains(plain([text])[0], regex=False))
    return Part(name, f"{heading}{' of users' if side == 'users' else ''}: {words}", {side: mask})
