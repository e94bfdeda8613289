"""The ways to colour a map. A tag or a cluster gets the same colour wherever it is drawn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.columns.charted import most_telling_first
from qviz.columns.column import Column, Groups
from qviz.columns.filters import NO_FILTER, Filter, kept
from qviz.columns.numbers import DAY, SKEWED, TAIL
from qviz.columns.table import MEAN, columns, public_tags
from qviz.dataset import Array, Dataset, Side
from qviz.maps.scene import Scene, first_entry
from qviz.memo import remembered
from qviz.theme import PALETTE
from qviz.vocabulary.in_use import tags_in_use
from qviz.words import percent

# The colourings, by their names in the menu. The mean rating and the data's own columns join them.
CLUSTER = "Cluster"
TAG = "Tag"
POPULARITY = "Popularity"
ERROR = "Map error"

MOST_CATEGORIES = 30  # a column with no more values has a colour for each; a longer legend cannot be read
COMMONEST = 12  # tags, or values of a column with more, that get a colour by default
AUDIENCE_PRIOR = 10  # ratings' worth of belief that an item's audience is like everyone


@dataclass(frozen=True, eq=False)
class Paint:
    """Either a category for each entry (−1 for none), or with no `names` a number for each entry (NaN for none)."""

    title: str
    meaning: str
    values: Array
    names: tuple[str, ...] = ()
    numbers: tuple[int, ...] = ()  # each category's place in the palette
    logarithmic: bool = False


def _own_colours(usual: list[int]) -> tuple[int, ...]:
    """Each tag's usual place in the palette, or the first free one where an earlier tag has that colour."""
    places = [number % len(PALETTE) for number in usual]
    free = (place for place in range(len(PALETTE)) if place not in places)
    return tuple(next(free, place) if place in places[:n] else place for n, place in enumerate(places))


def _by_column(data: Dataset, sides: tuple[Side, ...]) -> dict[str, Column]:
    """The data's own columns that can colour these sides, by their names in the menu. The users' colour items too."""
    found = {}
    for side in dict.fromkeys((*sides, "users")):
        for column in most_telling_first(data, side):
            name = column.name
            if column.origin == "own" and len(column.groups.labels) > 1 and (side in sides or len(data)):
                plain = side == "items" and name not in (CLUSTER, TAG, POPULARITY, ERROR)
                found[name if plain else f"{name} ({side})"] = column
    return found


def colourings(data: Dataset, sides: tuple[Side, ...]) -> list[str]:
    """The colourings that mean something for this data."""
    offered = {
        CLUSTER: True,
        TAG: len(public_tags(data, sides[0]).names) > 0,
        POPULARITY: True,
        MEAN: MEAN in columns(data, sides[0]),
        ERROR: True,
    }
    return [*(name for name, useful in offered.items() if useful), *_by_column(data, sides)]


def paint(scene: Scene, by: str = CLUSTER, tags: tuple[str, ...] = (), within: Filter = NO_FILTER) -> Paint:
    """The colours of a scene's entries, `by` one of its `colourings`.

    `tags` are those to show when colouring by tag; by default the most telling. Of a column with too many values,
    the commonest `within` the filter get the colours.
    """
    data, side = scene.data, scene.layout.side
    if by == CLUSTER:
        meaning = "Colours are clusters." if side == "items" else "Colours are segments."
        if len(scene.sides) > 1:
            meaning += " A user has the colour of the nearest cluster."
        return Paint(by, meaning, scene.clusters, scene.cluster_names, scene.colours)
    if by == TAG:
        common = tags_in_use(data, side).telling
        tags = tuple(tag for tag in tags if tag in common) or tuple(public_tags(data, side).telling[:COMMONEST])
        voted = (tags_in_use(data, side).weights.data < 1).any()
        meaning = f"A point with several of these tags has the colour of the {'most voted' if voted else 'rarest'}."
        return Paint(
            by, meaning, _leading_tags(data, side, tags), tags, _own_colours(common.get_indexer(list(tags)).tolist())
        )
    if by == POPULARITY:
        counts = np.where(scene.counts > 0, scene.counts, np.nan)
        return Paint("Ratings", "Colour shows the number of ratings.", counts, logarithmic=True)
    if by == MEAN:
        means = [np.asarray(columns(data, each)[MEAN].numbers) for each in ("items", "users")]
        return Paint(by, "Colour shows the mean rating.", np.concatenate(means))
    if by == ERROR:
        return Paint(by, "Colour shows how far off each point's distances are: 0 is exact.", scene.errors)
    return _column_paint(data, scene.sides, by, within)


def _leading_tags(data: Dataset, side: Side, tags: tuple[str, ...]) -> Array:
    """For each entry, the position in `tags` of the one with most of its votes, or among equals the rarest; or −1."""
    in_use = tags_in_use(data, side)
    chosen = in_use.weights[in_use.names.get_indexer(list(tags))]
    codes, strongest = np.full(data.n_items + data.n_users, -1), np.zeros(data.n_items + data.n_users)
    for code in np.argsort(-np.diff(chosen.indptr), kind="stable"):
        entries, weights = chosen[[code]].indices + first_entry(data, side), chosen[[code]].data
        wins = weights >= strongest[entries]
        codes[entries[wins]], strongest[entries[wins]] = code, weights[wins]
    return codes


@remembered
def _column_paint(data: Dataset, sides: tuple[Side, ...], by: str, within: Filter) -> Paint:
    column = _by_column(data, sides)[by]
    through_raters = column.side == "users" and "items" in sides
    if column.numbers is not None and not through_raters:
        return _shaded(data, column, by)
    groups, own = (
        column.groups,
        slice(first_entry(data, column.side), first_entry(data, column.side) + len(column.filled)),
    )
    codes, meaning = np.full(data.n_items + data.n_users, -1), f"Colour shows “{column.name}”."
    shown = np.arange(len(groups.labels))
    if through_raters:  # every group competes for an item, and those that win most get the colours
        codes[: data.n_items], codes[own] = _audiences(data, groups), _leading(groups, shown)
        meaning = "An item has the colour of the group that is most over-represented among its raters."
        sizes = np.bincount(codes[(codes >= 0) & kept(data, within).entries()], minlength=len(shown))
    else:
        sizes = groups.count(kept(data, within).mask(column.side))
    if len(shown) > MOST_CATEGORIES:
        shown = np.argsort(-sizes, kind="stable")[: np.clip(np.count_nonzero(sizes), 1, COMMONEST)]
    codes = pd.Index(shown).get_indexer(codes)
    codes[own] = _leading(groups, shown)
    if len(shown) < len(groups.labels):
        side: Side = "items" if through_raters else column.side
        coloured = codes[: data.n_items] if through_raters else codes[own]
        meaning += (
            f" Only the {len(shown)} commonest of its {len(groups.labels):,} values have a colour, which covers "
            f"{percent(np.mean(coloured >= 0))} of all {side}. The rest are grey."
        )
    elif not column.filled.all() and not through_raters:
        meaning += " Grey points have no value."
    if groups.several and not through_raters:
        meaning += " A point with several values has the colour of the rarest."
    return Paint(by, meaning, codes, tuple(groups.labels[shown]), tuple(range(len(shown))))


def _shaded(data: Dataset, column: Column, by: str) -> Paint:
    assert column.numbers is not None
    values, first = np.full(data.n_items + data.n_users, np.nan), first_entry(data, column.side)
    numbers = column.numbers
    if column.style.form == "date":  # the key to the colours counts in years
        numbers = 1970 + numbers / (365.2425 * DAY)
    values[first : first + len(numbers)] = numbers
    known = numbers[column.filled]
    skewed = bool(known.min() > 0 and np.quantile(known, 1 - TAIL) > SKEWED * np.median(known))
    unit = (column.style.prefix + column.style.suffix).strip()
    meaning = f"Colour shows “{column.name}”." + ("" if column.filled.all() else " Grey points have no value.")
    return Paint(f"{by} ({unit})" if unit else by, meaning, values, logarithmic=skewed)


def _leading(groups: Groups, shown: Array) -> Array:
    """For each row, the position in `shown` of the rarest of those groups that it is in; or −1."""
    order = np.argsort(-groups.sizes[shown], kind="stable")
    members = groups.carried[shown[order]].tocoo()
    rarest = np.full(members.shape[1], -1)
    np.maximum.at(rarest, members.col, members.row)
    return np.asarray(np.append(order, -1)[rarest])


def _audiences(data: Dataset, groups: Groups) -> Array:
    """For each item, the group of users that is most over-represented among its raters; or −1."""
    raters = (groups.carried @ data.matrix(np.ones(len(data)))).tocoo()
    expected = raters.sum(axis=1)[raters.row] * raters.sum(axis=0)[raters.col] / max(raters.data.sum(), 1)
    raters.data = (raters.data + AUDIENCE_PRIOR) / (expected + AUDIENCE_PRIOR)
    return np.where(np.bincount(raters.col, minlength=data.n_items) > 0, raters.argmax(axis=0), -1)
