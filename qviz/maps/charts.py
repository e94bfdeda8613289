"""The map as a figure: one drawing for the Map page, the Overview, Recommend and the report."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from qviz.catalogue.well_rated import COLD_NOTE
from qviz.clustering.clusters import Clustering, find_clusters
from qviz.dataset import Array
from qviz.maps.colouring import CLUSTER, Paint, paint
from qviz.maps.labels import Frame, Label, cluster_labels, item_label, least_scales, pill
from qviz.maps.scene import Scene, rows_of, scene
from qviz.maps.viewer_exports import listing
from qviz.models.base import Model
from qviz.numerics.sampling import sample
from qviz.theme import MARK, MUTED, PALETTE, SEQUENTIAL, Chart, colour, figure, literal
from qviz.words import counted

Trace = dict[str, Any]
STILL_POINTS = 4000  # a still map is SVG, which gets slow and large with more
LIVE_NAMES = 700  # that zooming can reveal; keeping them apart costs the square of this
LIT_NAMES = 40  # lit points that are named first; more names would cover the points that they stand for
SYMBOLS = ("circle", "square", "diamond", "cross")  # for categories that must share a colour
NOTHING = np.zeros(0, np.int64)  # no entries; of integer type, so that it can index an array


@dataclass(frozen=True, eq=False)
class Emphasis:
    """What stands out on a map."""

    lit: Array | None = None  # entries; all others turn grey
    named: Array = field(default_factory=lambda: NOTHING)  # entries that are named before any others
    spot: Array | None = None  # a marked point,
    spot_name: str = ""
    joined: Array = field(default_factory=lambda: NOTHING)  # the entries that it is joined to,
    trail: Array | None = None  # and where it has been


def map_chart(
    model: Model,
    *,
    lit: Array | None = None,
    trail: Array | None = None,
    marked: str = "You",
    height: int = 560,
    width: int = 700,
    names: int = 30,
    clusters: Clustering | None = None,
) -> Chart:
    """The default map of the items, coloured by cluster. It holds no user, and at most a few thousand points.

    `lit` are item rows to light up and name, the most important first. `trail` (n, 2) is a path of points from
    `map_layout(model).place`, whose last one is marked and called `marked`. `width` is the least that the figure will
    get, and `names` the most items to name. `clusters` replaces the default ones.
    """
    view = scene(model)
    if clusters is not None and clusters is not find_clusters(model):
        labelled = np.concatenate([clusters.labels, view.clusters[model.data.n_items :]])
        view = replace(view, clusters=labelled, cluster_names=clusters.names, colours=clusters.colours)
    lit = None if lit is None or not len(lit) else np.asarray(lit, np.int64)
    path = None if trail is None or not len(trail) else np.atleast_2d(trail)
    emphasis = Emphasis(
        lit=lit,
        named=NOTHING if lit is None else lit,
        spot=None if path is None else path[-1],
        spot_name=marked,
        trail=path,
    )
    return _still(view, emphasis, height, width, names, "Items that appeal to the same people")


def user_map_chart(model: Model, height: int = 560, width: int = 700) -> Chart:
    """The users, coloured by the item cluster nearest to each. Unlike `map_chart`, it holds users' ids."""
    return _still(scene(model, "users"), Emphasis(), height, width, 0, "Users with similar tastes")


def _still(view: Scene, emphasis: Emphasis, height: int, width: int, names: int, alike: str) -> Chart:
    side = view.layout.side
    entries = view.solid[:STILL_POINTS]
    frame = Frame.around(view.points[view.solid], width, height)
    traces = draw(view, paint(view), entries, emphasis, "scatter", min(height, width) / 560)
    titles, items = labels(view, frame, emphasis, 10 * names)
    showing = least_scales([*titles, *items]) <= frame.scale
    kept = [label for label, clear in zip([*titles, *items], showing, strict=True) if clear]
    kept = [label for label in kept if frame.holds(label.spot, label.box)][: len(titles) + names]
    picture = figure(*traces, height=height, **layout(frame), annotations=[label.on_any_page for label in kept])

    caption = f"{alike} lie close together; the directions mean nothing. "
    caption += view.layout.sentence
    if len(entries) < len(view.solid):
        caption += f" The {len(entries):,} {side} with the most ratings are drawn."
    elif view.layout.rare_note:
        caption += f" Not drawn: {view.layout.rare_note}."
    title = f"{counted(len(view.solid), side)} in {counted(len(view.cluster_centres), 'clusters')}"
    return Chart(title, caption, picture, listing(view, side, rows_of(view.data, entries, side)), width)


def layout(frame: Frame) -> dict[str, Any]:
    """Plotly's layout options for a map with no axes, which opens on `frame`."""
    hidden = {"visible": False, "automargin": False}
    return {
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0, "autoexpand": False},
        "xaxis": {**hidden, "range": frame.range(0)},
        "yaxis": {**hidden, "range": frame.range(1), "scaleanchor": "x"},
        "legend": {
            "orientation": "v",
            "x": 0,
            "y": 1,
            "yanchor": "top",
            "itemsizing": "constant",
            "font": {"size": 12},
        },
        "hovermode": "closest",
        "dragmode": "pan",
    }


def labels(
    view: Scene, frame: Frame, emphasis: Emphasis, most: int, coloured: bool = True
) -> tuple[list[Label], list[Label]]:
    """The marked point's and the clusters' names, and then those of items, the most important first."""
    marks = []
    if emphasis.spot is not None and emphasis.spot_name:
        marks = [pill(emphasis.spot, emphasis.spot_name, MARK, 12, lift=12)]
    urgent = np.concatenate([emphasis.joined, emphasis.named[:LIT_NAMES]])
    known = view.solid[view.solid < view.data.n_items]
    known = known if emphasis.lit is None else known[np.isin(known, emphasis.lit)]
    # Hits crowd together, so each cluster's best known come before any cluster's second best.
    turns = pd.Series(view.clusters[known]).groupby(view.clusters[known]).cumcount().to_numpy()
    entries = pd.unique(np.concatenate([urgent, known[np.argsort(turns, kind="stable")]]))[:most]
    pressing = np.isin(entries, urgent if len(urgent) <= LIT_NAMES // 2 else emphasis.joined)
    items = [
        item_label(view.points[entry], view.short_names[entry], urgent=press)
        for entry, press in zip(entries, pressing, strict=True)
    ]
    keep_visible = view.solid if emphasis.lit is None else emphasis.lit
    crowd = view.points[np.concatenate([keep_visible[sample(len(keep_visible), 800)], np.repeat(emphasis.joined, 20)])]
    edges = [colour(number) if coloured else MUTED for number in view.colours]
    return [*marks, *cluster_labels(view.cluster_centres, view.cluster_names, frame, marks, crowd, edges)], items


def draw(view: Scene, colours: Paint, entries: Array, emphasis: Emphasis, kind: str, zoom: float = 1.0) -> list[Trace]:
    """Traces of the Plotly type `kind`. Each point carries its entry as custom data."""
    # Dots shrink as they multiply, so that a crowd still shows its shape.
    base = max(zoom, 0.6) * np.clip(33 / min(len(entries), len(view.solid)) ** 0.25, 2, 9)
    is_item = np.arange(len(view.points)) < view.data.n_items
    popularity = (view.counts / max(view.data.item_counts.max(), 1)) ** 0.5
    sizes = base * np.where(is_item, 0.8 + 1.1 * popularity, 0.6 if len(view.sides) > 1 else 1)
    faint = np.isin(np.arange(len(view.points)), view.rare) | (~is_item & (len(view.sides) > 1))
    sizes[view.rare] *= 0.8
    grey = NOTHING
    if emphasis.lit is not None:
        lit = emphasis.lit[:STILL_POINTS] if kind == "scatter" else emphasis.lit
        grey = entries[~np.isin(entries, lit)]
        entries = lit
        if len(entries) < len(grey):
            sizes[entries] *= 1.25
        if len(entries) <= LIT_NAMES:
            sizes[entries] = np.maximum(sizes[entries], 11 * max(zoom, 0.7))
            faint[entries] = False

    def dots(some: Array, name: str = "", *, legend: bool = False, **marker: Any) -> Trace:
        marker = {"size": sizes[some].astype(np.float32), "opacity": 0.85, "line": {"width": 0}, **marker}
        texts = np.array([literal(name) for name in view.names[some]], object)
        if (cold := view.cold[some]).any():
            texts[cold] += f"<br>{COLD_NOTE}"
            marker["symbol"] = np.where(cold, "circle-open", marker.get("symbol", "circle"))
            if kind != "scatter3d":  # which has one width for all points
                marker["line"] = {"width": np.where(cold, 1.5, 0)}
        return {
            **_at(view.points[some], kind),
            "mode": "markers",
            "marker": marker,
            "name": literal(name, 24),
            "legendgroup": literal(name),
            "showlegend": legend,
            "text": texts,
            "customdata": some.astype(np.int32),
            "hovertemplate": "%{text}<extra>%{fullData.name}</extra>",
        }

    values = colours.values[entries]
    blank = values < 0 if colours.names else np.isnan(values)
    traces = [dots(grey, color=MUTED, opacity=0.22), dots(entries[blank], color=MUTED, opacity=0.3)]
    for pale in (True, False):
        layer = entries[~blank & (faint[entries] == pale)]
        opacity = 0.35 if pale else 0.85
        if not colours.names:
            traces.append(dots(layer, opacity=opacity, **_shades(view, colours, layer)))
        for code, (name, number) in enumerate(zip(colours.names, colours.numbers, strict=True)):
            twins = sum(other % len(PALETTE) == number % len(PALETTE) for other in colours.numbers[:code])
            some = layer[colours.values[layer] == code]
            legend = not pale and (colours.title != CLUSTER or kind == "scatter3d")
            symbol = SYMBOLS[twins % len(SYMBOLS)]
            traces.append(dots(some, name, legend=legend, color=colour(number), opacity=opacity, symbol=symbol))
    traces = [trace for trace in traces if len(trace["x"])]
    if not colours.names and traces:
        traces[-1]["marker"]["showscale"] = "colorscale" in traces[-1]["marker"]
    return [*traces, *_marks(view, emphasis, kind)]


def _at(points: Array, kind: str) -> Trace:
    return {"type": kind, **dict(zip("xyz", np.ascontiguousarray(points.T, np.float32), strict=False))}


def _shades(view: Scene, colours: Paint, entries: Array) -> dict[str, Any]:
    values = np.log10(colours.values) if colours.logarithmic else colours.values
    known = values[view.solid][np.isfinite(values[view.solid])]
    low, high = np.quantile(known, [0.02, 0.98]) if len(known) else (0, 1)
    bar = {"title": {"text": colours.title}, "x": 0, "xanchor": "left", "y": 1, "yanchor": "top", "len": 0.38}
    bar |= {"thickness": 10, "outlinewidth": 0}
    if colours.logarithmic:
        ticks = np.outer(10 ** np.arange(8), [1, 3] if high - low > 1 else [1, 2, 5]).ravel()
        bar |= {"tickvals": np.log10(ticks).tolist(), "ticktext": [f"{tick:,}" for tick in ticks]}
    scale = [[step / (len(SEQUENTIAL) - 1), shade] for step, shade in enumerate(SEQUENTIAL)]
    shades = values[entries].astype(np.float32)
    return {"color": shades, "colorscale": scale, "cmin": low, "cmax": max(high, low + 1e-9), "colorbar": bar}


def _marks(view: Scene, emphasis: Emphasis, kind: str) -> list[Trace]:
    if emphasis.spot is None:
        return []
    quiet = {"hoverinfo": "skip", "showlegend": False, "line": {"color": MARK, "width": 1.5}}
    traces = []
    if len(emphasis.joined):
        ends = view.points[emphasis.joined]
        spokes = np.stack([np.broadcast_to(emphasis.spot, ends.shape), ends], axis=1).reshape(2 * len(ends), -1)
        rings = {"size": [0, 5 if kind == "scatter3d" else 8] * len(ends), "color": MARK, "opacity": 1}
        traces.append({**_at(spokes, kind), **quiet, "mode": "lines+markers", "marker": rings})
    if emphasis.trail is not None and len(emphasis.trail) > 1:
        steps = {"size": 6, "color": MARK}
        traces.append({**_at(emphasis.trail, kind), **quiet, "mode": "lines+markers", "marker": steps})
    star = {"size": 9 if kind == "scatter3d" else 16, "color": MARK, "line": {"color": "#ffffff", "width": 2}}
    return [*traces, {**_at(emphasis.spot[None], kind), **quiet, "mode": "markers", "marker": star}]


def live_map(
    view: Scene, colours: Paint, entries: Array, emphasis: Emphasis, width: int, height: int
) -> dict[str, Any]:
    """For the Map page: the figure as JSON, each name with its least scale, and the ranges of what stands out."""
    frame = Frame.around(view.points[view.solid], width, height)
    if view.points.shape[1] == 3:
        axis = {"showticklabels": False, "title": {"text": ""}, "showbackground": False, "showspikes": False}
        axis |= {"gridcolor": "rgba(138,145,156,0.3)", "zeroline": False}
        room = {"xaxis": axis, "yaxis": axis, "zaxis": axis, "aspectmode": "data"}
        options: dict[str, Any] = layout(frame) | {"scene": room | {"camera": {"eye": {"x": 0.3, "y": -0.7, "z": 1.5}}}}
        return {
            "figure": figure(*draw(view, colours, entries, emphasis, "scatter3d"), **options).to_json(),
            "names": [],
        }
    traces = draw(view, colours, entries, emphasis, "scattergl", min(height, width) / 560)
    every = [label for some in labels(view, frame, emphasis, LIVE_NAMES, colours.title == CLUSTER) for label in some]
    names = [
        {"annotation": label.annotation, "box": label.box.tolist(), "scale": float(scale)}
        for label, scale in zip(every, least_scales(every), strict=True)
    ]
    picture = {"figure": figure(*traces, **layout(frame)).to_json(), "names": names}
    notable = emphasis.lit if emphasis.spot is None else emphasis.joined
    if notable is None or not len(notable):
        return picture
    spots = view.points[notable] if emphasis.spot is None else np.vstack([view.points[notable], emphasis.spot])
    low, high = spots.min(axis=0) - frame.span / 25, spots.max(axis=0) + frame.span / 25
    return picture | {"close_up": np.column_stack([low, high]).tolist()}
