"""What to call items on screen."""

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset
from qviz.memo import remembered

YEAR = r"\s*\((1[5-9]\d\d|20\d\d)\)\s*$"


@remembered
def years(data: Dataset) -> Array | None:
    """The year that ends each item's name, as in "Heat (1995)", if most names have one."""
    found = data.items["name"].str.extract(YEAR)[0].astype(float).to_numpy()
    return found if np.isfinite(found).mean() > 0.7 else None


@remembered
def short_names(data: Dataset) -> Array:
    """Names for tight spaces, no two alike: "Lion King, The (1994)" becomes "The Lion King"."""
    names, year = data.items["name"], years(data)
    if year is not None:
        short = names.str.replace(r"(?:\s*\([^()]*\))+\s*$", "", regex=True)  # the year, and any other titles
        short = short.str.replace(r"^(.+), (The|An|A)$", r"\2 \1", regex=True)
        short = short.where(short != "", names)
        dated = (short + " (" + names.str.extract(YEAR)[0] + ")").fillna(names)
        names = dated.where(short.duplicated(keep=False), short)
    return _told_apart(names)


@remembered
def full_names(data: Dataset) -> Array:
    """The items' own names, no two alike."""
    return _told_apart(data.items["name"])


def _told_apart(names: pd.Series) -> Array:
    with_id = names + " [" + names.index.to_series() + "]"
    return np.asarray(with_id.where(names.duplicated(keep=False), names).to_numpy(dtype=object))
