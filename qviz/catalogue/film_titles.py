"""MovieLens' way of writing a title, as in "Lion King, The (1994)", and what the years say about a group of films.

Data whose names do not mostly end in a year is left alone: `years` gives None for it.
"""

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset
from qviz.memo import remembered_across_edits

YEAR = r"\s*\((1[5-9]\d\d|20\d\d)\)\s*$"  # 1500 to 2099, so that most other numbers in brackets are no year
TRAILING_BRACKETS = r"(?:\s*\([^()]*\))+\s*$"  # the year, and any other titles before it
TRAILING_ARTICLE = r"^(.+), (The|An|A)$"  # moved to the end so that titles sort by their first real word
DATED_SHARE = 0.7  # of names that must end in a year: some may lack one, but a few that have one are no convention
FEWEST_DATED = 8  # members with a year; the quartiles of fewer say little about a period
# How far a period must lie from the median year, in interquartile ranges of all years. Less names more groups by
# their period, but by one that is hardly unusual.
OLDER_BY = 1 / 4
NEWER_BY = 1 / 5
DECADES_FROM = 5  # years; a shorter period is given by its exact years, since a decade would overstate it
CLASSIC_AGE = 25  # years before the median: about a generation


@remembered_across_edits
def years(data: Dataset) -> Array | None:
    """The year that ends each item's name (NaN where none does), or None unless most names have one."""
    found = data.items["name"].str.extract(YEAR)[0].astype(float).to_numpy()
    return found if np.isfinite(found).mean() > DATED_SHARE else None


def short_titles(titles: pd.Series) -> pd.Series:
    """Titles as people say them: "Lion King, The (1994)" becomes "The Lion King". Remakes keep their year."""
    short = titles.str.replace(TRAILING_BRACKETS, "", regex=True)
    short = short.str.replace(TRAILING_ARTICLE, r"\2 \1", regex=True)
    short = short.where(short != "", titles)
    dated = (short + " (" + titles.str.extract(YEAR)[0] + ")").fillna(titles)
    return dated.where(short.duplicated(keep=False), short)


def era(data: Dataset, rows: Array, whole: Array) -> str:
    """The middle half of the years of the item `rows`, such as "1930s–1950s".

    It is empty unless that period lies clear of the median year of the item rows `whole`.
    """
    year = years(data)
    if year is None or np.isfinite(year[rows]).sum() < FEWEST_DATED:
        return ""
    early, late = np.nanquantile(year[rows], [0.25, 0.75]).astype(int)
    low, middle, high = np.nanquantile(year[whole], [0.25, 0.5, 0.75])
    older = late < middle - OLDER_BY * (high - low)
    newer = early > middle + NEWER_BY * (high - low)
    if not (older or newer):
        return ""
    if late - early < DECADES_FROM:
        first, last = str(early), str(late)
    else:
        first, last = f"{early // 10}0s", f"{late // 10}0s"
    return first if first == last else f"{first}–{last}"


def are_classics(data: Dataset, rows: Array, whole: Array) -> bool:
    """Whether the item `rows` are much older than the rows `whole`, and rated above the mean. They must have years."""
    year = np.asarray(years(data))
    if data.scale.kind != "ratings" or np.nanmedian(year[rows]) > np.nanmedian(year[whole]) - CLASSIC_AGE:
        return False
    return bool(data.values[np.isin(data.item_rows, rows)].mean() > data.values.mean())
