"""Items that repeat one another in a list: the parts of a series, and a title that the catalogue has twice."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.memo import remembered
from qviz.models.shared_likes import likes

LONGEST_SERIES = 20  # items that share one audience; more than this are a genre, which a list may well stay within
SERIES_SHARE = 0.2  # of a small catalogue, which likewise makes a genre
LEAST_LEAD = 0.1  # in correlation, over the item's genre; ordinary good neighbours lead by less
FULL_LEAD = 0.3  # from which an item is a full repeat, as sequels are
REPEAT_FROM = 0.5  # of a full repeat, from which an item is counted as one


@remembered
def _name_numbers(data: Dataset) -> Array:
    return np.asarray(pd.factorize(data.items["name"])[0])


@remembered
def _by_name(data: Dataset) -> sparse.csr_array:
    """Names × items."""
    return sparse.csr_array((np.ones(data.n_items, np.float32), (_name_numbers(data), np.arange(data.n_items))))


def with_namesakes(data: Dataset, ratings: sparse.csr_array) -> sparse.csr_array:
    """People × items, with an entry for each item that they rated and for all others of the same name."""
    by_name = _by_name(data)
    if by_name.shape[0] == data.n_items:
        return ratings
    named = (np.ones(ratings.nnz, np.float32), _name_numbers(data)[ratings.indices], ratings.indptr)
    return sparse.csr_array(named, (ratings.shape[0], by_name.shape[0])) @ by_name


@remembered
def repeats(data: Dataset) -> Callable[[int, Array], Array]:
    """A function that says how far each of some item rows repeats the item in one row, from 0 to 1.

    An item repeats another if it has its name, or if the same people like both far more than they like the rest of
    the genre. That finds a series in any language, and with no titles at all.
    """
    liked, names = likes(data), _name_numbers(data)
    genre = int(np.clip(SERIES_SHARE * np.count_nonzero(data.item_counts), 1, LONGEST_SERIES))

    @cache
    def series(row: int) -> tuple[Array, Array]:
        rows, correlations = liked.companions(row)
        usual = np.partition(correlations, -genre)[-genre] if len(rows) >= genre else 0
        lead = correlations - max(usual, 0)
        close = lead > LEAST_LEAD
        return rows[close], np.minimum((lead[close] - LEAST_LEAD) / (FULL_LEAD - LEAST_LEAD), 1)

    def how_far(row: int, items: Array) -> Array:
        rows, strengths = series(row)
        return np.asarray(np.maximum((items[:, None] == rows) @ strengths, names[items] == names[row]))

    return how_far
