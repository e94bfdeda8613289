"""Which items and users have enough ratings to be placed well. Only those shape maps and clusters."""

import numpy as np

from qviz.dataset import Array, Dataset, Side
from qviz.words import counted

ENOUGH_RATINGS = 10  # a higher bar gives surer places on the map, but shows less of the catalogue
RATINGS_COVERED = 0.75  # the bar drops until this share of the ratings is kept, so that sparse data is still shown
FEWEST_SHOWN = 50  # it also drops to keep this many rows, so that a small data set still has a map
COLD_NOTE = "No ratings yet: placed from its tags"  # how the pages mark each of `Dataset.cold_items`


def fewest_ratings(data: Dataset, side: Side = "items") -> int:
    """The ratings it takes to be well placed: ten, or fewer where ten would leave out much of the data."""
    if not len(data):  # vectors that were brought in without ratings are all shown
        return 0
    counts = np.sort(data.counts(side))[::-1]
    least = data.fewest_shown if side == "items" else 1
    covering = int(np.searchsorted(np.cumsum(counts), RATINGS_COVERED * counts.sum()))
    last_kept = min(max(covering, FEWEST_SHOWN), len(counts) - 1)
    return int(np.clip(counts[last_kept], least, ENOUGH_RATINGS))


def well_rated(data: Dataset, side: Side = "items") -> Array:
    """Rows with enough ratings to be placed well, the most rated first."""
    counts = data.counts(side)
    return data.most_rated(side)[: np.count_nonzero(counts >= fewest_ratings(data, side))]


def rare_note(side: Side, count: int, fewest: int) -> str:
    """Words for `count` rows that fall short of `fewest` ratings; empty if there are none."""
    few = "no ratings" if fewest == 1 else f"fewer than {fewest} ratings"
    return f"{counted(count, side)} with {few}" if count else ""
