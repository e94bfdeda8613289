"""Clusters: their sizes, the distances that canopies are cut from, and the validity experiment."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from qviz.catalogue.well_rated import fewest_ratings, rare_note
from qviz.clustering.clusters import Clustering, find_clusters
from qviz.clustering.partition import clustered_rows
from qviz.clustering.validity import NONE, REAL, REAL_GAIN, UNTESTED, WEAK, WEAK_GAIN, Validity
from qviz.dataset import Array, Side
from qviz.memo import remembered_across_edits
from qviz.models.base import Model
from qviz.numerics.distances import pair_distances, random_pairs
from qviz.theme import ACCENT, CONTRAST, MUTED, PALE, PALETTE, Chart, colour, faded, figure, literal, paths
from qviz.words import counted

DISTANCE_PAIRS = 20_000  # enough for a smooth histogram, at a cost that does not grow with the data
LONGEST_NAME = 40  # letters beside a bar; the hover and the table have the whole name
TIME_MARK = "*"
# Each set of centres has its own symbol as well as colour, since they often lie on top of each other.
SETS = {
    "Canopies": (MUTED, "x-thin-open"),
    "Training": (ACCENT, "circle"),
    "Test": (CONTRAST, "diamond"),
    "Random": (PALETTE[3], "square-open"),
}
VERDICTS = {REAL: ("holds up", ACCENT), WEAK: ("weak", CONTRAST), NONE: ("no", MUTED), UNTESTED: ("too few", MUTED)}


def cluster_chart(model: Model, side: Side = "items", selected: Array | None = None, how: str = "selected") -> Chart:
    """The sizes of a side's clusters, the largest first, with any `selected` rows drawn against them."""
    found = find_clusters(model, side)
    order = np.argsort(-found.sizes, kind="stable")
    sizes, table, who = found.sizes[order], found.table, "items" if side == "items" else "people"
    shared = {"y": np.arange(len(order)), "orientation": "h", "showlegend": False}
    colours = [colour(found.colours[at]) for at in order]
    hover = [
        f"<b>{literal(name)}</b><br>{literal(text).replace('; ', '<br>')}"
        for name, text in table.iloc[order, [0, 2]].values
    ]
    texts = [f"{size:,} ({size / sizes.sum():.0%})" for size in sizes]
    bars = [go.Bar(x=sizes, marker_color=colours, text=texts, hovertext=hover, hoverinfo="text", **shared)]
    notes = [f"{TIME_MARK} marks a {found.noun} that mainly reflects when people rated."] if any(found.timing) else []
    uncounted = len(found.labels) - len(found.rows)
    if selected is not None and len(selected):
        chosen = np.bincount(found.labels[selected[np.isin(selected, found.rows)]], minlength=len(order))
        bars[0].update(marker_color=PALE, text=[f"{a:,} / {b:,}" for a, b in zip(chosen[order], sizes, strict=True)])
        bars.append(go.Bar(x=chosen[order], marker_color=colours, hoverinfo="skip", **shared))
        table = table.assign(**{how.capitalize(): chosen})
        uncounted = len(selected) - chosen.sum()
        notes.insert(0, f"Dark bars are the {how} {who}: {chosen.sum():,} in all.")
    if uncounted:
        few = rare_note(side, uncounted, fewest_ratings(model.data, side))
        notes.append(f"Not counted: {few}. In exports, each joins the nearest {found.noun}.")
    bars[0].update(textposition="outside", cliponaxis=False)
    picture = _bars(bars, _marked_names(found, order))
    picture.update_xaxes(visible=False, range=[0, 1.7 * sizes.max()])
    title = counted(len(order), found.noun)
    if len(order) > 1:
        title += f"; the largest is “{found.names[order[0]]}”"
    return Chart(title, " ".join(notes), picture, table.iloc[order], least_width=400)


def _marked_names(found: Clustering, order: Array) -> list[str]:
    return [f"{literal(found.names[at], LONGEST_NAME)} {TIME_MARK if found.timing[at] else ''}".strip() for at in order]


def _bars(bars: list[go.Bar], names: list[str]) -> go.Figure:
    """Horizontal bars at 0, 1, 2… from the top, each beside its name."""
    return figure(
        *bars,
        height=int(np.clip(28 * len(names) + 50, 140, 1400)),
        barmode="overlay",
        bargap=0.3,
        uniformtext={"minsize": 12, "mode": "show"},
        xaxis_fixedrange=True,
        yaxis={"tickvals": np.arange(len(names)), "ticktext": names, "range": [len(names) - 0.5, -0.5]},
        yaxis_fixedrange=True,
        yaxis_showgrid=False,
        yaxis_zeroline=False,
        yaxis_ticklabelstandoff=6,
    )


@remembered_across_edits
def sampled_distances(model: Model, side: Side) -> Array:
    """The distances of a sample of pairs of well rated rows, in the model's metric."""
    vectors = model.vectors(side)[clustered_rows(model, side)]
    return pair_distances(vectors, random_pairs(len(vectors), DISTANCE_PAIRS), model.settings.metric)


def distance_chart(model: Model, side: Side, t1: float, t2: float) -> Chart:
    """A histogram of the distances between items or users, with the loose and tight canopy thresholds marked."""
    apart = sampled_distances(model, side)
    counts, edges = np.histogram(apart, 50, (0, max(apart.max(initial=0), t1)))
    middles = (edges[1:] + edges[:-1]) / 2
    shares = counts / max(len(apart), 1)
    colours = np.select([middles < t2, middles < t1], [ACCENT, faded(ACCENT, 0.5)], PALE)
    picture = figure(
        go.Bar(x=middles, y=shares, marker_color=colours, hovertemplate="%{x:.2f}: %{y:.1%}<extra></extra>"),
        x=f"Distance between two {side}",
        y="Share of pairs",
        height=280,
        bargap=0.05,
        yaxis_tickformat=".0%",
    )
    for value, name, anchor in ((t2, "T2", "right"), (t1, "T1", "left")):
        picture.add_shape(type="line", x0=value, x1=value, y0=0, y1=1, yref="paper", line={"color": CONTRAST})
        picture.add_annotation(x=value, y=1, yref="paper", text=name, showarrow=False, xanchor=anchor, yanchor="bottom")
    caption = (
        "A point starts a canopy unless it is within T2 of one that did, and joins every earlier canopy within T1. "
        "Canopies overlap, so each point is shown in the one with the nearest centre."
    )
    tight, loose = (np.count_nonzero(apart < limit) / max(len(apart), 1) for limit in (t2, t1))
    table = pd.DataFrame({"Distance": middles, "Share of pairs": shares})
    return Chart(f"{tight:.0%} of pairs lie within T2, and {loose:.0%} within T1", caption, picture, table)


def validity_chart(found: Clustering, test: Validity) -> Chart:
    """How well the clusters hold up, together and one by one. The bars are what the verdicts rest on."""
    order = np.argsort([-score.gain for score in test.each], kind="stable")
    scores = [test.whole, *(test.each[at] for at in order)]
    verdicts = [test.verdict, *(test.verdicts[at] for at in order)]
    words, colours = zip(*(VERDICTS[verdict] for verdict in verdicts), strict=True)
    gains = np.clip([score.gain for score in scores], 0, 1)
    hover = [f"{s.share:.0%} of {s.tested:,} stay, against {s.chance:.0%} by chance" for s in scores]
    bars = go.Bar(
        x=gains,
        y=np.arange(len(scores)),
        orientation="h",
        marker_color=colours,
        text=words,
        textposition="outside",
        cliponaxis=False,
        hovertext=hover,
        hoverinfo="text",
    )
    picture = _bars([bars], ["<b>All together</b>", *_marked_names(found, order)])
    ticks = {"tickvals": [0, WEAK_GAIN, REAL_GAIN, 1], "ticktext": ["chance", "weak", "real", "perfect"]}
    for bar in (WEAK_GAIN, REAL_GAIN):
        picture.add_vline(bar, line={"color": MUTED, "width": 1, "dash": "dot"}, layer="below")
    picture.update_xaxes(range=[0, 1.15], side="top", tickangle=0, **ticks)
    table = pd.DataFrame(
        {
            found.noun.title(): ["All together", *(found.names[at] for at in order)],
            "Verdict": verdicts,
            "Tested": [score.tested for score in scores],
            "Stay": [score.share for score in scores],
            "By chance": [score.chance for score in scores],
            "Share of the way to perfect": [score.gain for score in scores],
        }
    )
    firm = test.verdicts.count(REAL)
    holding = "hold up by themselves" if firm > 1 else "holds up by itself"
    title = f"{firm or 'None'} of the {counted(len(order), found.noun)} {holding}"
    caption = (
        f"A bar runs from chance toward every member landing in its own {found.noun} again. It must also be too long "
        f"for luck, which takes more in a small {found.noun}."
    )
    return Chart(title, caption, picture, table, least_width=640)


def centres_chart(test: Validity) -> Chart:
    """The posts' picture: the four sets of centres in one MDS space. The test must have run."""
    traces = []
    home = test.points["Training"]
    for name in ("Random", "Test"):
        line = {"color": faded(SETS[name][0], 0.9 if name == "Test" else 0.3), "width": 2 if name == "Test" else 1}
        traces.append(paths(zip(home, test.points[name], strict=True), line, legendgroup=name))
    for name, (shade, symbol) in SETS.items():
        x, y = test.points[name].T
        marker = {"color": shade, "symbol": symbol, "size": 11, "line": {"width": 2, "color": shade}}
        hover = {"customdata": test.sizes[name], "hovertemplate": "%{customdata:,} members"}
        traces.append(go.Scatter(x=x, y=y, mode="markers", marker=marker, name=name, legendgroup=name, **hover))
    picture = figure(*traces, height=420, xaxis_visible=False, yaxis={"visible": False, "scaleanchor": "x"})
    table = pd.concat(
        pd.DataFrame({"Set": name, "Members": test.sizes[name], "x": points[:, 0], "y": points[:, 1]})
        for name, points in test.points.items()
    )
    _, test_shift, random_shift = test.table["Shift of the centres"]
    title = f"Test centres land {test_shift:.2f} from the training centres, random ones {random_shift:.2f}"
    caption = (
        "Each line leads from a centre by the training ratings to that of the same members by the held-out ratings "
        "(orange), or to that of random others with as many ratings (pink). Real clusters give orange lines that are "
        "much the shorter. Distances are in units of the points' spread."
    )
    return Chart(title, caption, picture, table)
