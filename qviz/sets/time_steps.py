"""The calendar's steps for a chart over time: hours for a day's data, and decades for a century's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.dataset import Array

MOST_STEPS = 32  # a month by the day; more would be noise in a small chart
FEWEST_STEPS = 8  # steps are not widened for the sake of more people in each, if that leaves fewer than this
ENOUGH_PEOPLE = 50  # in the median step; a share of a half is then known to within 14 points
# Each unit's step in one of NumPy's, how far its first step lies before 1970, and how a step is written.
UNITS = {
    "hour": ("h", 1, 0, "{start:%d %b %Y %H:00}"),
    "day": ("D", 1, 0, "{start.day} {start:%b %Y}"),
    "week": ("D", 7, 3, "{start.day} {start:%b %Y}"),  # weeks start on Monday, and 1970 began on a Thursday
    "month": ("M", 1, 0, "{start:%b %Y}"),
    "quarter": ("M", 3, 0, "Q{start.quarter} {start.year}"),
    "year": ("Y", 1, 0, "{start.year}"),
    "five-year span": ("Y", 5, 0, "{start.year}–{last.year}"),
    "decade": ("Y", 10, 0, "{start.year}s"),
}
HOUR = 3600  # seconds


@dataclass(frozen=True, eq=False)
class Steps:
    """The steps that have a rating, in order. Times are in UTC."""

    unit: str
    starts: pd.DatetimeIndex
    stops: pd.DatetimeIndex

    @property
    def labels(self) -> list[str]:
        lasts = self.stops - pd.Timedelta(seconds=1)
        return [UNITS[self.unit][3].format(start=a, last=b) for a, b in zip(self.starts, lasts, strict=True)]

    def span(self, first: int, last: int) -> str:
        """Words for the steps from one to another, both included."""
        labels = self.labels
        if UNITS[self.unit][0] == "Y" and (first < last or self.unit != "year"):
            return f"{self.starts[first].year}–{self.stops[last].year - 1}"
        words = labels[first] if first == last else f"{labels[first]} to {labels[last]}"
        return f"the week{'' if first == last else 's'} of {words}" if self.unit == "week" else words


def time_steps(times: Array, users: Array) -> tuple[Steps, Array]:
    """The finest steps that are few enough to draw and have enough people, and each rating's place among them."""
    hour_of, hours = pd.factorize((times // HOUR).astype(np.int64))
    chosen: tuple[str, Array, Array] | None = None
    for unit, (base, length, lead, _) in UNITS.items():
        numbers = (hours.astype("datetime64[h]").astype(f"datetime64[{base}]").astype(np.int64) + lead) // length
        used, place = np.unique(numbers, return_inverse=True)
        if len(used) > MOST_STEPS and unit != "decade":
            continue
        # Dates with no time of day fall in as many hours as days, so a step that merges nothing is always taken.
        merges = chosen is not None and len(used) < len(chosen[1])
        if chosen and merges and (len(used) < FEWEST_STEPS or _median_people(chosen[2], users) >= ENOUGH_PEOPLE):
            break
        chosen = unit, used, place[hour_of]
        if len(used) == 1 and unit == "day":
            break
    assert chosen is not None
    unit, used, step_of = chosen
    base, length, lead, _ = UNITS[unit]
    starts, stops = (
        pd.DatetimeIndex((each * length - lead).astype(f"datetime64[{base}]").astype("datetime64[s]"))
        for each in (used, used + 1)
    )
    return Steps(unit, starts, stops), step_of


def _median_people(step_of: Array, users: Array) -> float:
    count = int(step_of.max()) + 1
    return float(np.median(np.bincount(pd.unique(users.astype(np.int64) * count + step_of) % count)))
