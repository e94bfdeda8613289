"""Items that a catalogue lists and nobody has rated, such as new products. Those with tags are kept.

Joins are settled on the rated ids alone, and only then widened, so these items never decide how a table joins.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from qviz.ids import among, match_keys, positions
from qviz.reading.inference.joining import Join, Route, second_routes
from qviz.reading.options import Options

ALWAYS_KEPT = 10_000  # this many cost next to nothing; more are kept unasked only if the rated are as many


def most_unrated(options: Options, n_rated: int) -> float:
    """The number of items with no ratings that these options allow. Where there are more, none is kept."""
    # After a swap they would be users, and an item that is below a minimum must not come back as a new one.
    if options.unrated_items is False or options.swap or options.min_item_ratings > 1:
        return 0
    return float("inf") if options.unrated_items else max(ALWAYS_KEPT, n_rated)


def listed_ids(joins: Sequence[Join]) -> pd.Index:
    """The item ids that these tables hold in their own right, and not through a second id."""
    ids = pd.Index([], dtype="str")
    for join in joins:
        if join.side == "item" and join.route.through is None:
            column = join.table[join.title]
            # A catalogue is known by its one row for each item, so an id that it repeats must not join.
            ids = ids.append(column.labels[column.counts == 1] if join.key.is_unique else column.labels)
    return ids


def new_ids(listed: pd.Index, known: pd.Index) -> pd.Index:
    """The distinct listed ids that are not known. "007" beside a known "7" is more likely a slip than a new item."""
    keys = match_keys(listed[(listed != "") & (positions(known, listed) < 0)]).unique()
    return keys[~among(_loose(keys), _loose(known))] if len(keys) else keys


def _loose(ids: pd.Index) -> pd.Index:
    return match_keys(ids).str.lower().str.lstrip("0")


def widened(join: Join, items: pd.Index, origins: Mapping[Route, Join]) -> Join:
    """The join, leading to all of `items`. `origins` has the join that gave each route through a second id."""
    route = join.route
    if join.side != "item" or len(items) == route.n_rated:
        return join
    if route.through is None:
        return replace(join, route=replace(route, ids=items, rated=items))
    for wide in second_routes(widened(origins[route], items, origins)):
        if wide.title == route.title:
            new = ~among(wide.ids, route.ids)
            ids, rated = route.ids.append(wide.ids[new]), route.rated.append(wide.rated[new])
            return replace(join, route=replace(route, ids=ids, rated=rated))
    return join
