"""Carrying on from an earlier model: the fit, and the maps and clusters that the new one is to keep in place."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from qviz.clustering.carrying import in_rows_of
from qviz.clustering.clusters import kept_clusters
from qviz.dataset import Dataset, Side
from qviz.maps.map_layout import map_layout
from qviz.models.base import Model
from qviz.models.earlier import Earlier, EarlierMap, EarlierSide, carried
from qviz.models.refitting import refit
from qviz.models.settings import Settings
from qviz.progress import Progress, part, quiet

MapKind = tuple[str, int]  # a layout method, and its dimensions
USUAL_MAP: MapKind = ("tied", 2)  # the one that the pages and the report open on


def carry_on(
    data: Dataset, settings: Settings, previous: Model, maps: Iterable[MapKind] = (), progress: Progress = quiet
) -> Model:
    """A model of `data` whose vectors, maps and clusters stay where those of `previous` are.

    `maps` names the kinds of map to keep besides the usual one. It raises what `refit` does.
    """
    model = refit(data, settings, previous, part(progress, 0, 2, "Carrying on from the earlier model"))
    assert model.earlier
    kinds = list(dict.fromkeys([USUAL_MAP, *maps]))
    items = _kept(model.earlier.items, previous, data, "items", kinds, part(progress, 2, 4, "Keeping the items' map"))
    users = _kept(model.earlier.users, previous, data, "users", kinds, part(progress, 3, 4, "Keeping the users' map"))
    return replace(model, earlier=replace(model.earlier, items=items, users=users))


def held_in_place(model: Model) -> Earlier:
    """What makes a copy of the model that shows fewer of its items keep this one's map and clusters of them."""
    data = model.data
    items, users = (EarlierSide(counts, np.zeros(len(counts))) for counts in (data.item_counts, data.user_counts))
    items = _kept(items, model, data, "items", [USUAL_MAP], quiet)
    items = replace(items, clusterings=(replace(items.clusterings[0], fixed=True),))
    return replace(model.earlier, items=items) if model.earlier else Earlier(items, users)


def _kept(
    earlier: EarlierSide, previous: Model, data: Dataset, side: Side, kinds: list[MapKind], progress: Progress
) -> EarlierSide:
    maps = []
    for method, dimensions in kinds:
        points = map_layout(previous, side, method, dimensions, progress=progress).points
        maps.append(EarlierMap(method, carried(points.astype(np.float32), previous.data, data, side, np.nan)))
    clusters = in_rows_of(data, kept_clusters(previous, side), previous.data, side)
    return replace(earlier, maps=tuple(maps), clusterings=(clusters,))
