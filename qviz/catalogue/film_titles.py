"""MovieLens' way of writing a title, as in "Lion King, The (1994)".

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
