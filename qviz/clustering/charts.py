"""Clusters: their sizes, the distances that canopies are cut from, and the validity experiment."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from qviz.clustering.clusters import Clustering, clustered_vectors, find_clusters
from qviz.clustering.validity import Validity
from qviz.dataset import Array
from qviz.memo import remembered
from qviz.models.base import Model
from qviz.numerics.distances import pair_distances, random_pairs
from qviz.theme import ACCENT, CONTRAST, MUTED, PALE, PALETTE, Chart, colour, faded, figure, literal, paths
from qviz.words import counted

DISTANCE_PAIRS = 20_000  # enough for a smooth histogram, at a cost that does not grow with the data
# Each set of centres has its own symbol as well as colour, since they often lie on top of each other.
SETS = {
    "Canopies": (MUTED, "x-thin-open"),
    "Training": (ACCENT, "circle"),
    "Test": (CONTRAST, "diamond"),
    "Random": (PALETTE[3], "square-open"),
}


def cluster_chart(model: Model, found: Clustering | None = None, selected: Array | None = None) -> Chart:
    """Sizes and silhouettes of the default clusters, or of `found`, with any selected item rows drawn against them."""
    found = found or find_clusters(model)
    count = len(found.names)
    table = found.table
    shared = {"y": np.arange(count), "orientation": "h", "showlegend": False}
    colours = [colour(number) for number in found.colours]
    hover = [literal(text).replace("; ", "<br>") for text in table["Typical members"]]
    sizes = {"x": found.sizes, "hovertext": hover, "hoverinfo": "text", "textposition": "outside", "cliponaxis": False}
    bars = [go.Bar(marker_color=colours, text=[f"{size:,}" for size in found.sizes], **sizes, **shared)]
    caption = "A silhouette near 1 means a tight cluster far from the others; near 0, one that shades into them."
    if selected is not None and len(selected):
        chosen = np.bincount(found.labels[selected[np.isin(selected, found.rows)]], minlength=count)
        bars[0].update(marker_color=PALE, text=[f"{a:,} / {b:,}" for a, b in zip(chosen, found.sizes, strict=True)])
        bars.append(go.Bar(x=chosen, marker_color=colours, hoverinfo="skip", **shared))
        table = table.assign(Selected=chosen)
        uncounted = len(selected) - chosen.sum()
        rest = f" The other {uncounted:,} have too few ratings to count in a cluster." if uncounted else ""
        caption = f"Dark bars are {chosen.sum():,} selected items.{rest} {caption}"
    scores = {"x": found.silhouettes, "xaxis": "x2", "texttemplate": "%{x:.2f}", "textposition": "outside"}
    bare = {"showticklabels": False, "showgrid": False, "side": "top", "fixedrange": True}
    lowest, highest = min(found.silhouettes.min(), 0), max(found.silhouettes.max(), 0.1)
    room = 0.6 * (highest - lowest)
    picture = figure(
        *bars,
        go.Bar(marker_color=colours, hoverinfo="skip", cliponaxis=False, **scores, **shared),
        height=int(np.clip(33 * count + 50, 160, 1400)),
        barmode="overlay",
        bargap=0.3,
        uniformtext={"minsize": 12, "mode": "show"},
        xaxis={**bare, "domain": [0, 0.62], "title": {"text": "Items"}, "range": [0, 1.8 * found.sizes.max()]},
        xaxis2={**bare, "domain": [0.64, 1], "title": {"text": "Silhouette"}, "anchor": "y", "automargin": True},
        xaxis2_range=[lowest - room if lowest < 0 else 0.0, highest + room],
        xaxis2_zerolinecolor=PALE,
        yaxis={"tickvals": np.arange(count), "ticktext": [literal(name, 30) for name in found.names]},
        yaxis_range=[count - 0.5, -0.5],
        yaxis_showgrid=False,
        yaxis_zeroline=False,
        yaxis_ticklabelstandoff=6,
    )
    title = f"{counted(count, 'clusters')}"
    if count > 1:
        title += f"; the most distinct is “{found.names[found.silhouettes.argmax()]}”"
    return Chart(title, caption, picture, table, least_width=400)


@remembered
def item_distances(model: Model) -> Array:
    """The distances of a sample of pairs of well rated items, in the model's metric."""
    vectors = clustered_vectors(model)
    return pair_distances(vectors, random_pairs(len(vectors), DISTANCE_PAIRS), model.settings.metric)


def distance_chart(model: Model, t1: float, t2: float) -> Chart:
    """A histogram of the distances between items, with the loose and tight canopy thresholds marked."""
    apart = item_distances(model)
    counts, edges = np.histogram(apart, 50, (0, max(apart.max(initial=0), t1)))
    middles = (edges[1:] + edges[:-1]) / 2
    shares = counts / max(len(apart), 1)
    colours = np.select([middles < t2, middles < t1], [ACCENT, faded(ACCENT, 0.5)], PALE)
    picture = figure(
        go.Bar(x=middles, y=shares, marker_color=colours, hovertemplate="%{x:.2f}: %{y:.1%}<extra></extra>"),
        x="Distance between two items",
        y="Share of pairs",
        height=280,
        bargap=0.05,
        yaxis_tickformat=".0%",
    )
    for value, name, side in ((t2, "T2", "right"), (t1, "T1", "left")):
        picture.add_shape(type="line", x0=value, x1=value, y0=0, y1=1, yref="paper", line={"color": CONTRAST})
        picture.add_annotation(x=value, y=1, yref="paper", text=name, showarrow=False, xanchor=side, yanchor="bottom")
    caption = (
        "An item starts a canopy unless it is within T2 of an item that did, and joins every earlier canopy within T1. "
        "Canopies overlap, so each item is shown in the one with the nearest centre."
    )
    tight, loose = (np.count_nonzero(apart < limit) / max(len(apart), 1) for limit in (t2, t1))
    table = pd.DataFrame({"Distance": middles, "Share of pairs": shares})
    return Chart(f"{tight:.0%} of pairs lie within T2, and {loose:.0%} within T1", caption, picture, table)


def validity_chart(test: Validity) -> Chart:
    """The four sets of centres in one MDS space. The test must have run: it has rows."""
    traces = []
    home = test.points["Training"]
    for name in ("Random", "Test"):
        line = {"color": faded(SETS[name][0], 0.9 if name == "Test" else 0.3), "width": 2 if name == "Test" else 1}
        traces.append(paths(zip(home, test.points[name], strict=True), line, legendgroup=name))
    for name, (shade, symbol) in SETS.items():
        x, y = test.points[name].T
        marker = {"color": shade, "symbol": symbol, "size": 11, "line": {"width": 2, "color": shade}}
        hover = {"customdata": test.sizes[name], "hovertemplate": "%{customdata:,} items"}
        traces.append(go.Scatter(x=x, y=y, mode="markers", marker=marker, name=name, legendgroup=name, **hover))
    picture = figure(*traces, height=420, xaxis_visible=False, yaxis={"visible": False, "scaleanchor": "x"})
    table = pd.concat(
        pd.DataFrame({"Set": name, "Items": test.sizes[name], "x": points[:, 0], "y": points[:, 1]})
        for name, points in test.points.items()
    )
    _, test_shift, random_shift = test.table["Shift of the centres"]
    title = f"Test centres land {test_shift:.2f} from the training centres, random ones {random_shift:.2f}"
    caption = (
        "Each mark is a cluster's centre, and lines join centres that began at the same canopy. Real clusters give "
        "short orange lines. Distances are in units of the items' spread."
    )
    return Chart(title, caption, picture, table)
