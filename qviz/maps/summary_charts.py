"""Charts beside the map: a selection against the whole, and how faithful the distances are."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from qviz.clustering.naming import tag_contrast
from qviz.dataset import Array, Dataset, Side
from qviz.maps.colouring import tag_colour
from qviz.maps.trust import Trust
from qviz.theme import ACCENT, MUTED, PALE, Chart, colour, faded, figure, literal

BARS = 8  # in a chart beside the map, where there is little height
SHEPARD_PAIRS = 2000  # enough to show the cloud's shape; more dots would only overlap


def against_whole(table: pd.DataFrame, colours: list[str]) -> go.Figure:
    """Dark bars over pale ones, each under its name. The columns are a name, a count and a total."""
    names, counts, totals = (table.iloc[:, column] for column in range(3))
    shared = {"y": np.arange(len(table)), "orientation": "h", "width": 0.3, "showlegend": False, "hoverinfo": "x"}
    above = {"xref": "paper", "yanchor": "bottom", "showarrow": False, "font": {"size": 12}, "borderpad": 0}
    texts = [
        {**above, "x": x, "xanchor": anchor, "y": row - 0.17, "text": text}
        for row, (name, count, total) in enumerate(zip(names, counts, totals, strict=True))
        for x, anchor, text in ((0, "left", literal(name, 28)), (1, "right", f"{count:,} / {total:,}"))
    ]
    return figure(
        go.Bar(x=totals, marker_color=PALE, **shared),
        go.Bar(x=counts, marker_color=colours, **shared),
        height=max(34 * len(table), 10) + 22,
        barmode="overlay",
        annotations=texts,
        margin={"l": 0, "r": 0, "t": 18, "b": 0},
        xaxis={"visible": False, "fixedrange": True},
        yaxis={"visible": False, "fixedrange": True, "range": [len(table) - 0.7, -0.8]},
        modebar={"remove": ["zoom", "pan", "select", "lasso"]},
    )


def tag_bars(data: Dataset, side: Side, rows: Array, whole: Array) -> Chart:
    """The tags that say most about some rows."""
    found = tag_contrast(data, rows, whole, side)
    found = found[found["score"] >= 0].head(BARS)
    table = found[["tag", "count", "total"]].set_axis(["Tag", "Selected", "All"], axis=1)
    colours = [tag_colour(data, tag, side) for tag in table["Tag"]]
    return Chart("Its most telling tags", "Selected, out of all with that tag.", against_whole(table, colours), table)


def cluster_bars(names: tuple[str, ...], chosen: Array, whole: Array) -> Chart:
    """The clusters of some points, given their labels and those of all."""
    counts, totals = (np.bincount(labels, minlength=len(names)) for labels in (chosen, whole))
    order = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), BARS)]
    table = pd.DataFrame({"Cluster": names, "Selected": counts, "All": totals}).iloc[order]
    picture = against_whole(table, [colour(number) for number in order])
    return Chart("Its clusters", "Selected, out of all in that cluster.", picture, table)


def shepard_chart(trust: Trust) -> Chart:
    """Distance on the map against true distance, for a sample of pairs."""
    table = pd.DataFrame({"True distance": trust.true_distances, "Distance on the map": trust.map_distances})
    table = table.sample(min(len(table), SHEPARD_PAIRS), random_state=0).round(4)
    longest = float(np.max(table.to_numpy(), initial=0))
    dots = {"size": 4 if len(table) > 300 else 7, "color": faded(ACCENT, 0.4)}
    picture = figure(
        go.Scatter(x=table.iloc[:, 0], y=table.iloc[:, 1], mode="markers", marker=dots, name="Pair"),
        go.Scatter(x=[0, longest], y=[0, longest], mode="lines", line={"color": MUTED, "dash": "dot"}, name="Exact"),
        x="True distance",
        y="Distance on the map",
        showlegend=False,
    )
    caption = (
        "A Shepard plot: each dot is a pair of points, and on a perfect map all would lie on the dotted line. "
        "Pairs below it look closer than they are."
    )
    return Chart(f"Distances on the map are typically off by {trust.stress:.0%}", caption, picture, table)
