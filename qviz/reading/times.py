"""Times, however they are written, as seconds since 1970."""

from __future__ import annotations

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa

from qviz.dataset import Array
from qviz.reading.columns import Column
from qviz.reading.outcome import Question

SPREADSHEET_1970 = 25569  # the number that spreadsheets give to 1 January 1970
_YEAR_LAST = r"^(\d{1,2})[-/., ]+(\d{1,2})[-/., ]+(\d{4}|\d{2})\b"
_DATE = re.compile(rf"{_YEAR_LAST}|^\d{{4}}[-/.]\d\d?[-/.]\d|\d[- ][A-Za-z]{{3,9}}[-, ]+\d|[A-Za-z]{{3}} \d.*\d{{4}}")


def looks_like_time(column: Column, named: bool) -> bool:
    """Without a name to go by, only dates and plausible Unix times count."""
    sample = column.sample
    if sample.is_numeric:
        middle = np.nanmedian(sample.numbers)
        return bool(middle > 1e4 if named else any(3e8 < middle / unit < 4e9 for unit in (1, 1e3)))
    return sample.share(np.array([bool(_DATE.search(label[:40])) for label in sample.labels], bool)) > 0.8


def seconds(column: Column, name: str, day_first: bool | None) -> Array:
    """One time for each row, NaN where there is none."""
    if not column.is_numeric:
        return np.asarray(_from_dates(column.labels, name, day_first)[column.codes])
    try:
        # Nearly every Unix time is distinct, so a dictionary of them would only cost memory.
        numbers = column.shrink_to_floats()
    except pa.ArrowException:
        numbers = column.numbers[column.codes]
    middle = np.nanmedian(column.sample.numbers)
    if 1e4 < middle < 1e5:  # a spreadsheet's days since 1899
        return np.asarray((numbers - SPREADSHEET_1970) * 86400)
    if 19000101 <= middle <= 21001231:
        return np.asarray(_from_dates(column.labels, name, day_first)[column.codes])
    unit = next((unit for unit in (1e9, 1e6, 1e3) if middle > 1e8 * unit), 1)
    return np.asarray(numbers if unit == 1 else numbers / unit)


def _from_dates(labels: pd.Index, name: str, day_first: bool | None) -> Array:
    year_last = labels[labels.str.match(_YEAR_LAST)]
    day_first = len(year_last) > 0 and (_day_comes_first(year_last, name) if day_first is None else day_first)
    times = np.full(len(labels), np.nan)
    # The format that pandas infers from one date parses a hundred times faster than "mixed", which gets the rest.
    for form in ("ISO8601", None, "mixed"):
        left = np.isnan(times) & np.asarray(labels.str.contains(r"\d"))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # where it infers none
            parsed = pd.to_datetime(labels[left], format=form, dayfirst=day_first, errors="coerce", utc=True)
        times[left] = (parsed.as_unit("us") - pd.Timestamp(0, tz="UTC").as_unit("us")).total_seconds()
    return times


def _day_comes_first(dates: pd.Index, name: str) -> bool:
    first, second = (dates.str.replace(_YEAR_LAST + ".*", part, regex=True).astype(int) for part in (r"\1", r"\2"))
    if (first.max() > 12) != (second.max() > 12) or (first == second).all():
        return bool(first.max() > 12)
    raise Question(
        f'Dates such as "{dates[first != second][0]}" in column "{name}" may have the day or the month first. '
        'Set the "day_first" option, or switch the "time" option off.',
        "day_first",
        {"Day first": {"day_first": True}, "Month first": {"day_first": False}, "Ignore times": {"time": False}},
    )
