"""Corner hashing: the idea in two dimensions, recall against work, the buckets, and clustering the corners."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from qviz.catalogue.display_names import short_names
from qviz.dataset import Array
from qviz.hashing.corners import cube_corners, simplex_corners
from qviz.hashing.experiments import AUTOMATIC, CornerTrials, Grid, item_index, recall_curves
from qviz.hashing.index import CornerIndex
from qviz.maps.map_layout import map_layout
from qviz.models.base import Model
from qviz.numerics.distances import distances
from qviz.numerics.sampling import sample
from qviz.theme import ACCENT, CONTRAST, GRID, MUTED, PALE, PALETTE, Chart, colour, faded, figure, literal, paths

ITEMS_DRAWN = 24  # in the illustration; with more, the lines to their corners could not be followed
CELLS = 4  # across the illustration: an item's own cell and those around it
TRIAL_POINTS = 1500  # in each small map of a trial, which more would only fill in
# Adjusted Rand indices at which the title's words change. They are a judgement, so the caption gives the figure.
MUCH_THE_SAME = 0.7
PARTLY_THE_SAME = 0.3
SIDES = {"cube": 1.0, "simplex": 0.85}  # widths at which squares and triangles look about as large


def _lines(points: Array, shade: str, width: float) -> go.Scatter:
    return paths(points, {"color": shade, "width": width})


def corner_chart(model: Model, grid: Grid = AUTOMATIC, item: int | None = None, height: int = 380) -> Chart:
    """The idea, on a few well-known items of the flat map: one item, its corners, and who shares them."""
    flat = map_layout(model)
    shape = grid.shape
    # The cells keep their size on screen, so a grid wider than the automatic one shrinks the map beneath it.
    width = SIDES[shape]
    wider = grid.width / item_index(model, Grid(shape)).width if grid.width else 1.0
    low, high = flat.points[flat.rows].min(axis=0), flat.points[flat.rows].max(axis=0)
    if item is None:
        item = flat.rows[0]
    known = flat.rows[:1000]
    # The view leans toward the item, which sits a little off the grid's lines.
    spots = (flat.points - flat.points[item]) * (1.5 * CELLS / wider / ((high - low).max() or 1.0)) + (0.45, 0.3)
    middle = spots[item] + np.clip(spots[known].mean(axis=0) - spots[item], -0.8, 0.8)
    reach = CELLS / 2
    known = known[(np.abs(spots[known] - middle) < reach - 0.15).all(axis=1)]
    rows = [item]
    for row in known:  # spread out, so that each one's lines can be followed
        if len(rows) < ITEMS_DRAWN and distances(spots[[row]], spots[rows]).min() > 0.45 / max(wider, 1):
            rows.append(row)
    points, names = spots[rows], short_names(model.data)[rows]

    probes = middle + np.mgrid[-5:5:0.23, -3:3:0.23].reshape(2, -1).T
    if shape == "cube":
        corners = cube_corners(points, width)[:, None]
        cells = np.unique(cube_corners(probes, width), axis=0)[:, None] + width * np.array([[0, 1], [0, 0], [1, 0]])
    else:
        corners = simplex_corners(points, width)
        cells = np.unique(simplex_corners(probes, width).round(6), axis=0)[:, [0, 1, 2, 0]]
    shared = distances(corners.reshape(-1, 2), corners[0]).min(axis=1).reshape(len(rows), -1) < 1e-3
    spokes = np.stack([np.broadcast_to(points[:, None], corners.shape), corners], axis=2)
    collides = shared.any(axis=1)
    others = np.arange(len(rows)) > 0

    def dots(at: Array, name: str, texts: Any = None, **marker: Any) -> go.Scatter:
        hover = {"hoverinfo": "skip"} if texts is None else {"text": list(map(literal, texts)), "hoverinfo": "text"}
        return go.Scatter(x=at[:, 0], y=at[:, 1], mode="markers", name=name, marker=marker, **hover)

    picture = figure(
        _lines(cells, GRID if shape == "simplex" else PALE, 1),
        _lines(spokes[~shared], faded(MUTED, 0.8), 1).update(line_dash="dot"),
        _lines(spokes[1:][shared[1:]], ACCENT, 2),
        _lines(spokes[0], CONTRAST, 2.5),
        dots(
            corners[0], "Its corners" if shape == "simplex" else "Its corner", color=CONTRAST, size=10, symbol="square"
        ),
        dots(points[collides & others], "Candidates", names[collides & others], color=ACCENT, size=11),
        dots(points[~collides], "Never looked at", names[~collides], color=MUTED, size=8),
        dots(points[:1], "", names[:1], color=CONTRAST, size=15).update(showlegend=False),
        height=height,
        xaxis={"visible": False, "range": [middle[0] - reach, middle[0] + reach]},
        yaxis={"visible": False, "range": [middle[1] - reach, middle[1] + reach], "scaleanchor": "x"},
    )
    font = {"weight": 700}
    picture.add_annotation(
        x=points[0, 0], y=points[0, 1], text=literal(names[0], 30), yshift=18, showarrow=False, font=font
    )
    rule = "the three corners of its triangle" if shape == "simplex" else "the lower-left corner of its square"
    caption = (
        f"Each item is filed under {rule}. A search looks only at items filed under the same corner. "
        "This is a flat illustration; the real index works in more dimensions."
    )
    if grid.width:
        caption += f" Its cells are {wider:.2g} times as wide as automatic ones, as those of the index are."
    table = pd.DataFrame({"Item": names, "x": points[:, 0], "y": points[:, 1], "Shares a corner": collides})
    return Chart("Items that share a corner are likely neighbours", caption, picture, table)


def recall_chart(model: Model, grid: Grid = AUTOMATIC, height: int = 380) -> Chart:
    """True neighbours found against the share of items scanned, beside cubes and random hyperplanes."""
    table = recall_curves(model, grid)
    recall, scanned = item_index(model, grid).quality
    traces = []
    rival = 0.0
    for number, (scheme, curve) in enumerate(table.groupby("Scheme", sort=False)):
        curve = curve.sort_values(["Scanned", "Recall"])
        planes = str(scheme).startswith("Hyperplanes")
        line = {"color": (ACCENT, PALETTE[2], MUTED, PALETTE[3])[number], "dash": "dot" if planes else "solid"}
        hover = {"text": curve["Setting"], "hovertemplate": "%{text}: finds %{y:.0%}, scans %{x:.1%}"}
        traces.append(go.Scatter(x=curve["Scanned"], y=curve["Recall"], mode="lines", name=scheme, line=line, **hover))
        if planes:
            rival = max(rival, float(np.interp(scanned, [0, *curve["Scanned"], 1], [0, *curve["Recall"], 1])))
    here = go.Scatter(
        x=[scanned], y=[recall], mode="markers", marker={"size": 13, "color": CONTRAST}, name="This index"
    )
    picture = figure(
        *traces,
        here,
        x="Share of items scanned",
        y="True neighbours found",
        height=height,
        xaxis={"tickformat": ".1~%", "range": [0, min(max(3 * scanned, 0.02), 1.02)]},
        yaxis={"tickformat": ".0%", "range": [0, 1.03]},
        legend={"orientation": "v", "x": 1, "xanchor": "right", "y": 0.02, "yanchor": "bottom"},
    )
    caption = (
        "Measured against exact search for each item's ten nearest; higher and further left is better. "
        f"At the same share scanned, the better of the random-hyperplane schemes finds {rival:.0%}."
    )
    return Chart(f"It finds {recall:.0%} of true neighbours by scanning {scanned:.1%}", caption, picture, table)


def bucket_chart(index: CornerIndex) -> Chart:
    """A histogram of how many items the index's buckets hold, in powers of two."""
    sizes = index.buckets.sizes
    counts = np.bincount(np.ceil(np.log2(sizes)).astype(int))
    names = [str(2**power) if power < 2 else f"{2 ** (power - 1) + 1:,}–{2**power:,}" for power in range(len(counts))]
    picture = figure(
        go.Bar(x=names, y=counts, marker_color=ACCENT, texttemplate="%{y:,}", textposition="outside", cliponaxis=False),
        x="Items at the corner",
        y="Corners",
        xaxis_type="category",
    )
    title = f"The fullest of {len(sizes):,} corners holds {sizes.max():,} of {len(index.vectors):,} items"
    caption = "The items filed under one corner are its bucket. Only corners that hold an item are stored."
    return Chart(title, caption, picture, pd.DataFrame({"Items at the corner": names, "Corners": counts}))


def trial_chart(model: Model, trials: CornerTrials, first: str, second: str) -> Chart:
    """The map coloured by KMeans on the points, and by KMeans on their corners."""
    some = sample(len(trials.rows), TRIAL_POINTS)
    points = map_layout(model).points[trials.rows[some]].astype(np.float32)
    traces, headings = [], []
    for panel, run in enumerate((first, second)):
        axes = {"xaxis": f"x{panel + 1}", "yaxis": f"y{panel + 1}", "hoverinfo": "skip", "showlegend": False}
        for number in np.unique(trials.labels[run]):
            x, y = points[trials.labels[run][some] == number].T
            marker = {"color": colour(number), "size": 3.5 if len(some) > 300 else 7}
            traces.append(go.Scatter(x=x, y=y, mode="markers", marker=marker, **axes))
        headings.append({"text": run, "x": 0.25 + panel / 2, "xanchor": "center", "y": 1, "yanchor": "bottom"})
    picture = figure(
        *traces,
        height=270,
        xaxis={"visible": False, "domain": [0, 0.49]},
        xaxis2={"visible": False, "domain": [0.51, 1], "anchor": "y2"},
        yaxis={"visible": False, "scaleanchor": "x"},
        yaxis2={"visible": False, "scaleanchor": "x2", "anchor": "x2"},
        annotations=[{**heading, "xref": "paper", "yref": "paper", "showarrow": False} for heading in headings],
    )
    table = trials.table[trials.table["KMeans on"].isin([first, second])]
    match = table["Agreement with the points"].iloc[-1]
    if match >= MUCH_THE_SAME:
        verdict = "much the same"
    elif match >= PARTLY_THE_SAME:
        verdict = "partly the same"
    else:
        verdict = "different"
    caption = f"Agreement {match:.2f}, where 1 is the same clusters and 0 is chance (adjusted Rand index)."
    return Chart(
        f"{second.replace(', from canopies', ' from canopies')} give {verdict} clusters", caption, picture, table
    )
