"""What to call items on screen."""

import numpy as np
import pandas as pd

from qviz.catalogue import film_titles
from qviz.dataset import Array, Dataset
from qviz.memo import remembered_across_edits


@remembered_across_edits
def short_names(data: Dataset) -> Array:
    """Each item's name for tight spaces, no two alike."""
    names = data.items["name"]
    if film_titles.years(data) is not None:
        names = film_titles.short_titles(names)
    return _told_apart(names)


@remembered_across_edits
def full_names(data: Dataset) -> Array:
    """The items' own names, no two alike."""
    return _told_apart(data.items["name"])


def _told_apart(names: pd.Series) -> Array:
    with_id = names + " [" + names.index.to_series() + "]"
    return np.asarray(with_id.where(names.duplicated(keep=False), names).to_numpy(dtype=object))
