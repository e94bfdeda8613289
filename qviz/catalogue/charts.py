"""The data at a glance: which values occur, how unevenly they are spread, and where the table is filled."""

from itertools import pairwise

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from qviz.catalogue.well_rated import rare_note
from qviz.dataset import Array, Dataset
from qviz.memo import remembered
from qviz.theme import ACCENT, CONTRAST, Chart, faded, figure, literal

MOST_BARS = 24  # distinct values that get a bar each; more are binned, so that the labels stay readable
LOGARITHMIC_ABOVE = 100  # counts that span over two powers of ten would nearly all fall into one even bin
BANDS = 30  # of users and of items; more would show finer detail, but from fewer ratings a cell


@remembered
def values_chart(data: Dataset) -> Chart:
    """A bar for each value, or a histogram where there are many."""
    scale = data.scale
    distinct = pd.Series(data.values).value_counts().sort_index()
    noun = {"ratings": "rating", "counts": "count", "answers": "answer"}[scale.kind]
    if len(distinct) <= MOST_BARS:
        labels = scale.words(distinct.index.to_numpy())
        heights = distinct.to_numpy()
        title = f"The commonest {noun} is {labels[heights.argmax()]} ({heights.max() / len(data):.0%} of all)"
    else:
        logarithmic = scale.kind == "counts" and data.values.max() > LOGARITHMIC_ABOVE
        if logarithmic:
            edges = np.concatenate([[min(data.values.min(), 1)], 10.0 ** np.arange(1, np.log10(data.values.max()) + 1)])
        else:
            edges = np.histogram_bin_edges(data.values, 10)
        heights = np.histogram(distinct.index, edges, weights=distinct.to_numpy())[0]
        labels = [
            f"{_short(low)}+" if logarithmic else f"{_short(low)} to {_short(high)}" for low, high in pairwise(edges)
        ]
        low, high = np.quantile(data.values, [0.25, 0.75])
        title = f"Half of the {noun}s lie between {_short(low)} and {_short(high)}"
    bars = go.Bar(x=[literal(label, 24) for label in labels], y=heights, marker_color=ACCENT, name="")
    picture = figure(bars, x=noun.title(), y="User–item pairs", height=250, xaxis_type="category")
    caption = f"The values were read as {scale.describe()}."
    return Chart(title, caption, picture, pd.DataFrame({noun.title(): labels, "Pairs": heights}))


def _short(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


@remembered
def tails_chart(data: Dataset) -> Chart:
    """The number of ratings of each item and user against its rank, on logarithmic axes."""
    tables, traces = [], []
    item_counts = data.item_counts[~data.cold_items]
    for name, counts, colour in (("Items", item_counts, ACCENT), ("Users", data.user_counts, CONTRAST)):
        places = np.unique(np.geomspace(1, len(counts), 150).round().astype(int))
        heights = np.sort(counts)[::-1][places - 1]
        tables.append(pd.DataFrame({"Of": name, "Place": places, "Ratings": heights}))
        mode = "lines" if len(places) > 1 else "markers"
        traces.append(go.Scatter(x=places, y=heights, name=name, mode=mode, line_color=colour))
    top = max(1, round(len(item_counts) / 10))
    share = np.sort(item_counts)[-top:].sum() / len(data)
    title = f"10% of items get {share:.0%} of ratings" if len(item_counts) >= 10 else "Ratings for each item and user"
    caption = (
        f"The median item has {np.median(item_counts):,.0f} and the median user "
        f"{np.median(data.user_counts):,.0f}. Both axes are logarithmic."
    )
    if data.cold_items.any():
        caption += f" Not counted: {rare_note('items', data.cold_items.sum(), 1)}."
    log = {"type": "log", "dtick": 1}
    picture = figure(*traces, x="Rank by ratings", y="Ratings", height=250, xaxis=log, yaxis=log)
    return Chart(title, caption, picture, pd.concat(tables, ignore_index=True))


@remembered
def density_chart(data: Dataset) -> Chart:
    """How full the table is, in bands of users and items from the most ratings down."""

    def bands(counts: Array) -> Array:
        """Ties are broken at random, since the order of ids would draw patterns of its own."""
        jitter = np.random.default_rng(0).random(len(counts))
        ranks = np.argsort(np.argsort(jitter - counts))
        return ranks * min(BANDS, len(counts)) // len(counts)

    users, items = bands(data.user_counts), bands(data.item_counts)
    cells = np.outer(np.bincount(users), np.bincount(items))
    numbers = (users * cells.shape[1]).astype(np.int16)[data.user_rows] + items.astype(np.int16)[data.item_rows]
    filled = np.bincount(numbers, minlength=cells.size).reshape(cells.shape) / cells
    heat = go.Heatmap(
        z=filled,
        zmin=0,
        colorscale=[[0, faded(ACCENT, 0.03)], [0.05, faded(ACCENT, 0.3)], [0.3, faded(ACCENT, 0.7)], [1, ACCENT]],
        colorbar={"tickformat": ".0%", "thickness": 10, "outlinewidth": 0},
        hovertemplate="%{z:.1%} filled<extra></extra>",
    )
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False}
    picture = figure(
        heat, x="Items, most rated first", y="Users, most active first", height=250, xaxis=bare,
        yaxis={**bare, "autorange": "reversed"},
    )  # fmt: skip
    table = pd.DataFrame(filled, columns=[f"Item band {n + 1}" for n in range(cells.shape[1])])
    share = len(data) / (data.n_users * data.n_items)
    title = f"{100 * share:.2g}% of all user–item pairs are known" if share < 0.995 else "Nearly every pair is known"
    return Chart(title, "Stronger colour means that more of those users rated those items.", picture, table)
