"""How a column's numbers are written, and where its bands and the bars of its histogram meet."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from qviz.dataset import Array
from qviz.reading.inference.tagging import AGE_BANDS

MOST_BINS = 24  # each can still be hit with the mouse in a chart 250 pixels wide
MOST_BANDS = 6  # a column with no more distinct numbers gets a band for each
TAIL = 0.02  # of the rows at each end share an open bin, so that one book from 1750 BC does not flatten the rest
SKEWED = 12  # times the median, which the upper tail passes in a column that is drawn in steps of 1, 2, 5, 10
DAY = 86_400  # seconds


@dataclass(frozen=True)
class NumberStyle:
    """A date is held as seconds since 1970."""

    form: Literal["plain", "year", "age", "date"] = "plain"
    prefix: str = ""  # such as "$"
    suffix: str = ""  # such as " kg"
    decimals: int = 0

    @property
    def step(self) -> float:
        """The least difference that shows."""
        return DAY if self.form == "date" else 10.0**-self.decimals

    def write(self, number: float, short: bool = False) -> str:
        """A number as people expect it; "" for NaN. `short` drops zeros after the point, as an axis would."""
        if not np.isfinite(number):
            return ""
        if self.form == "date":
            return str(np.datetime64(int(number // DAY), "D"))
        if self.form == "year":
            return f"{number:.0f}" if number >= 0 else f"{-number:.0f} BC"
        digits = f"{abs(number):,.{self.decimals}f}"
        if short and "." in digits:
            digits = digits.rstrip("0").rstrip(".") if number % 1 == 0 or not self.prefix else digits
        return f"{'−' if number < 0 else ''}{self.prefix}{digits}{self.suffix}"

    def span(self, low: float, high: float) -> str:
        """The numbers from `low` to `high`, both included. Either may be infinite."""
        first, last = self.write(low, True), self.write(high, True)
        if not first or not last:
            return f"{first} or {'later' if self.is_time else 'more'}" if first else f"up to {last}"
        if first == last:
            return first
        first = first.removesuffix(self.suffix)
        return f"{first} to {last}" if self.form == "date" or low < 0 else f"{first}–{last}"

    @property
    def is_time(self) -> bool:
        return self.form in ("year", "date")

    def bands(self, cuts: Array, numbers: Array) -> list[str]:
        """Names for the groups of these numbers that meet at the cuts."""
        if not len(cuts):
            return [self.span(numbers.min(), numbers.max()) if len(numbers) else "none"]
        below, above = numbers[numbers < cuts[0]], numbers[numbers >= cuts[-1]]
        first = f"{'before' if self.is_time else 'under'} {self.write(cuts[0], True)}"
        last = self.write(cuts[-1], True) + (" or later" if self.is_time else "+")
        if len(np.unique(numbers)) == len(cuts) + 1 and np.isin(cuts, numbers).all():
            return [self.write(number) for number in np.unique(numbers)]
        if len(below) and below.min() == below.max():
            first = self.write(below[0])
        if len(above) and above.min() == above.max():
            last = self.write(above[0])
        return [first, *(self.span(low, high - self.step) for low, high in pairwise(cuts)), last]


def band_edges(numbers: Array, style: NumberStyle) -> Array:
    """A few round cuts: the usual ones for ages, and otherwise near the quartiles."""
    known = numbers[np.isfinite(numbers)]
    if len(distinct := np.unique(known)) <= MOST_BANDS:
        return distinct[1:]
    if style.form == "age":
        return _within(np.array(AGE_BANDS, float), known)
    quartiles = np.quantile(known, [0.25, 0.5, 0.75], method="higher")
    if style.form == "date":
        return _within(quartiles // DAY * DAY, known)
    gaps = np.diff(np.unique(quartiles))
    step = _round_step(gaps.min() / 4 if len(gaps) else 0, style)  # fine enough to keep the quartiles apart
    return _within(np.round(np.round(quartiles / step) * step, style.decimals), known)


def bin_edges(numbers: Array, style: NumberStyle) -> Array:
    """Round cuts for a histogram: evenly spaced, or growing where a few numbers dwarf the rest."""
    known = numbers[np.isfinite(numbers)]
    if len(distinct := np.unique(known)) <= MOST_BANDS:
        return distinct[1:]
    low, middle, high = np.quantile(known, [TAIL, 0.5, 1 - TAIL])
    if low == high:
        low, high = distinct[0], distinct[-1]
    if style.form == "date":
        return _within(_calendar_cuts(low, high), known)
    if not style.is_time and low >= 0 and high > SKEWED * max(middle, style.step):
        powers = 10.0 ** np.arange(np.floor(np.log10(max(low, style.step))), np.log10(high) + 1)
        cuts = np.outer(powers, [1, 2, 5] if len(powers) > 4 else [1, 1.5, 2, 3, 5, 7]).ravel()
        cuts = cuts[(cuts > low) & (cuts <= high)][-MOST_BINS:]
    else:
        step = _round_step((high - low) / (MOST_BINS - 1), style)
        cuts = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step
    return _within(np.round(cuts, style.decimals), known)


def _calendar_cuts(low: float, high: float) -> Array:
    """The starts of days, weeks, months or years: the finest of which there are not too many."""
    moments = np.array([low, high]).astype("datetime64[s]")
    for unit, every in (("D", 1), ("D", 7), ("M", 1), ("M", 3), ("Y", 1), ("Y", 2), ("Y", 5), ("Y", 10), ("Y", 50)):
        first, last = moments.astype(f"datetime64[{unit}]").astype(np.int64) // every
        if last - first < MOST_BINS:
            break
    starts = (np.arange(first + 1, last + 1) * every).astype(f"datetime64[{unit}]")
    return np.asarray(starts.astype("datetime64[s]").astype(np.int64), float)


def _round_step(least: float, style: NumberStyle) -> float:
    """The first of 1, 2, 5, 10, 20, … that is no less than `least`, and that shows."""
    least = max(least, style.step)
    power = 10.0 ** np.floor(np.log10(least))
    return float(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - 1e-9)))


def _within(cuts: Array, known: Array) -> Array:
    return np.unique(cuts[(cuts > known.min()) & (cuts <= known.max())])
