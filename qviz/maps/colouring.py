"""The ways to colour a map. A tag or a cluster gets the same colour wherever it is drawn."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.catalogue.film_titles import years
from qviz.dataset import Array, Dataset, Side
from qviz.maps.scene import Scene, first_entry
from qviz.memo import remembered
from qviz.theme import PALETTE, colour
from qviz.vocabulary.in_use import tags_in_use

# The colourings, by their names in the menu.
CLUSTER = "Cluster"
TAG = "Tag"
POPULARITY = "Popularity"
MEAN = "Mean rating"
YEAR = "Year"
ERROR = "Map error"

MOST_ATTRIBUTES = 30  # offered as colourings, so that the menu stays short enough to read
MOST_CATEGORIES = 4 * len(PALETTE)  # each colour comes in four shapes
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


def tag_colour(data: Dataset, tag: str, side: Side = "items") -> str:
    """The tag's colour, which follows from its place among the most telling tags."""
    return colour(tags_in_use(data, side).telling.get_loc(tag))


@remembered
def attributes(data: Dataset) -> dict[str, tuple[Side, list[str]]]:
    """Tags such as "Age: 25–34", by what comes before the colon."""
    found: dict[str, tuple[Side, list[str]]] = {}
    sides: tuple[Side, ...] = ("items", "users")
    for side in sides:
        tags = tags_in_use(data, side).telling
        tags = tags[tags.astype("str").str.contains(": ", regex=False)]
        for name, values in tags.groupby(pd.Index([tag.split(": ")[0] for tag in tags])).items():
            if len(values) > 1 and len(found) < MOST_ATTRIBUTES:
                found[f"{name} ({side})"] = side, sorted(values, key=_natural_order)
    return found


def _natural_order(tag: str) -> tuple[float, str]:
    """Bands go by their first number, with "under 18" before "18–24"; words follow in the alphabet's order."""
    value = tag.split(": ", 1)[1].lower()
    number = re.match(r"(under |less than |<)?\W*?(-?\d[\d,]*(?:\.\d+)?)", value)
    if not number:
        return np.inf, value
    return (-np.inf if number[1] else float(number[2].replace(",", ""))), value


def _own_colours(usual: list[int]) -> tuple[int, ...]:
    """Each tag's usual place in the palette, or the first free one where an earlier tag has that colour."""
    places = [number % len(PALETTE) for number in usual]
    free = (place for place in range(len(PALETTE)) if place not in places)
    return tuple(next(free, place) if place in places[:n] else place for n, place in enumerate(places))


def colourings(data: Dataset, sides: tuple[Side, ...]) -> list[str]:
    """The colourings that mean something for this data."""
    offered = {
        CLUSTER: True,
        TAG: len(tags_in_use(data, sides[0]).names) > 0,
        POPULARITY: True,
        MEAN: data.scale.kind == "ratings" and data.scale.high > data.scale.low,
        YEAR: "items" in sides and years(data) is not None,
        ERROR: True,
    }
    offered |= {name: side == "users" or "items" in sides for name, (side, _) in attributes(data).items()}
    return [name for name, useful in offered.items() if useful]


def paint(scene: Scene, by: str = CLUSTER, tags: tuple[str, ...] = ()) -> Paint:
    """The colours of a scene's entries, `by` one of its `colourings`.

    `tags` are those to show when colouring by tag; by default the most telling.
    """
    data, side = scene.data, scene.layout.side
    if by == CLUSTER:
        meaning = "Colours are clusters." if side == "items" else "A user has the colour of the nearest item cluster."
        return Paint(by, meaning, scene.clusters, scene.cluster_names, scene.colours)
    if by == TAG:
        common = tags_in_use(data, side).telling
        tags = tuple(tag for tag in tags if tag in common) or tuple(common[: len(PALETTE)])
        voted = (tags_in_use(data, side).weights.data < 1).any()
        meaning = f"A point with several of these tags has the colour of the {'most voted' if voted else 'rarest'}."
        return Paint(
            by, meaning, _leading_tags(data, side, tags), tags, _own_colours(common.get_indexer(list(tags)).tolist())
        )
    if by == POPULARITY:
        counts = np.where(scene.counts > 0, scene.counts, np.nan)
        return Paint("Ratings", "Colour shows the number of ratings.", counts, logarithmic=True)
    if by == MEAN:
        return Paint(by, "Colour shows the mean rating.", mean_ratings(data))
    if by == YEAR:
        values = np.concatenate([np.asarray(years(data)), np.full(data.n_users, np.nan)])
        return Paint(by, "Colour shows the year in each name.", values)
    if by == ERROR:
        return Paint(by, "Colour shows how far off each point's distances are: 0 is exact.", scene.errors)
    return _attribute(scene, by)


@remembered
def mean_ratings(data: Dataset) -> Array:
    """The mean rating of every entry, items before users; NaN for one with no ratings."""
    items = np.bincount(data.item_rows, data.values, data.n_items)
    sums = np.concatenate([items, np.bincount(data.user_rows, data.values, data.n_users)])
    counts = np.concatenate([data.item_counts, data.user_counts])
    return np.asarray(sums / np.where(counts, counts, np.nan))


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


def _attribute(scene: Scene, by: str) -> Paint:
    data = scene.data
    side, tags = attributes(data)[by]
    codes, meaning = _leading_tags(data, side, tuple(tags)), "Colour shows the attribute."
    if side == "users" and "items" in scene.sides:
        codes[: data.n_items] = _audiences(data, by)
        meaning = "An item has the colour of the group that is most over-represented among its raters."
    # Every group competes, but only so many can be told apart on screen.
    shown = np.sort(np.argsort(-np.bincount(codes[codes >= 0], minlength=len(tags)), kind="stable")[:MOST_CATEGORIES])
    if len(shown) < len(tags):
        meaning += f" Grey points belong to the {len(tags) - len(shown):,} groups with the fewest."
    names = tuple(tags[code].split(": ", 1)[1] for code in shown)
    return Paint(by, meaning, pd.Index(shown).get_indexer(codes), names, tuple(range(len(shown))))


@remembered
def _audiences(data: Dataset, attribute: str) -> Array:
    names, carried = data.tag_matrix("users")
    raters = (carried[names.get_indexer(attributes(data)[attribute][1])] @ data.matrix(np.ones(len(data)))).tocoo()
    expected = raters.sum(axis=1)[raters.row] * raters.sum(axis=0)[raters.col] / max(raters.data.sum(), 1)
    raters.data = (raters.data + AUDIENCE_PRIOR) / (expected + AUDIENCE_PRIOR)
    return np.where(np.bincount(raters.col, minlength=data.n_items) > 0, raters.argmax(axis=0), -1)
