"""Shares over time: a small panel for each cluster on one scale, the risers first and the fallers last."""

import numpy as np
import plotly.graph_objects as go

from qviz.clustering.choice import NOUNS
from qviz.sets.charts import MARKS
from qviz.sets.trends import FEWEST_VOTES, Trends
from qviz.theme import GRID, Chart, colour, faded, figure, literal
from qviz.words import counted, percent

ACROSS = 4  # panels in a row
PANEL_HEIGHT = 105  # pixels
HEADING_HEIGHT = 72  # pixels between two rows, for the dates above and the name and the change below them
GAP = 0.03  # of the width, between two panels
LETTERS = 34  # of a name that fit above a panel
LEAST_PANEL_WIDTH = 225  # pixels, for those letters


def trend_chart(found: Trends) -> Chart:
    """Every cluster's share in each step of time, with its interval."""
    changes, drawn = found.changes, found.people >= FEWEST_VOTES
    order = changes.assign(change=changes["late"] - changes["early"]).sort_values(["trend", "change"], ascending=False)
    order = order[found.shares.any(axis=0)[order.index]]
    rows = -(-len(order) // ACROSS)
    across = -(-len(order) // rows)
    height = rows * (PANEL_HEIGHT + HEADING_HEIGHT)
    steps = found.steps
    when = (steps.starts + (steps.stops - steps.starts) / 2)[drawn].strftime("%Y-%m-%d %H:%M").tolist()
    shares, margins = found.shares[drawn], found.margins[drawn]
    labels = [f"{label}, {count:,} people" for label, count in zip(steps.labels, found.people, strict=True)]
    top = max(float(shares.max(initial=0)) * 1.15, 0.01)
    traces, notes, axes = [], [], {}
    for panel, row in enumerate(order.itertuples()):
        down, along = divmod(panel, across)
        number, own, margin = panel + 1 if panel else "", shares[:, row.Index], margins[:, row.Index]
        left, upper = along * (1 + GAP) / across, 1 - (down * (PANEL_HEIGHT + HEADING_HEIGHT) + 46) / height
        shared = {"gridcolor": GRID, "linecolor": GRID, "fixedrange": True, "tickfont": {"size": 11}, "zeroline": False}
        axes[f"xaxis{number}"] = shared | {
            "domain": [left, min(left + (1 + GAP) / across - GAP, 1)],
            "anchor": f"y{number}",
            "type": "date",
            "showgrid": False,
            "showline": True,
            "nticks": 4,
            "tickangle": 0,
            "automargin": False,
        }
        axes[f"yaxis{number}"] = shared | {
            "domain": [upper - PANEL_HEIGHT / height, upper],
            "anchor": f"x{number}",
            "range": [0, top],
            "tickformat": ".0%",
            "nticks": 4,
            "showticklabels": along == 0,
        }
        paint = colour(found.colours[row.Index])
        where = {"xaxis": f"x{number}", "yaxis": f"y{number}", "showlegend": False}
        band = np.concatenate([own + margin, (own - margin)[::-1]]).clip(0, 1).round(4)
        fill = {"fill": "toself", "fillcolor": faded(paint, 0.18), "mode": "none", "hoverinfo": "skip"}
        traces.append(go.Scatter(x=when + when[::-1], y=band, **fill, **where))
        hover = {"text": np.array(labels)[drawn], "hovertemplate": "%{y:.1%} in %{text}", "name": literal(row.name)}
        line = {"color": paint, "width": 2.5 if row.trend else 1.5}
        mode = "lines" if len(when) > 1 else "markers"
        traces.append(go.Scatter(x=when, y=own.round(4), mode=mode, line=line, **hover, **where))
        change = "" if found.ends is None else f"{percent(row.early)} to {percent(row.late)}"
        change = f"<b>{change}{MARKS[row.trend]}</b>" if row.trend else f"{change}, within chance" if change else " "
        place = {"xref": "paper", "yref": "paper", "x": left, "y": upper, "xanchor": "left", "yanchor": "bottom"}
        text = f"{literal(row.name, LETTERS)}<br>{change}"
        notes.append({**place, "text": text, "align": "left", "showarrow": False, "font": {"size": 12.5}})
    margin = {"l": 36, "r": 12, "t": 0, "b": 8}
    picture = figure(*traces, height=height + 8, annotations=notes, margin=margin, hovermode="x", **axes)
    return Chart(found.finding, _caption(found), picture, found.table, across * LEAST_PANEL_WIDTH)


def _caption(found: Trends) -> str:
    unit, noun = found.steps.unit, NOUNS[found.side]
    what = "a person's ratings, averaged over the people" if found.side == "items" else "the people"
    caption = (
        f"Each {noun}'s share of {what} active in each {unit}, with its 95% interval. "
        "Everyone counts once, however much they rated."
    )
    if found.ends is not None:
        early, late = found.compared
        caption += f" The figures compare {early} with {late}; ▲ and ▼ mark a change beyond chance."
    if thin := int((found.people < FEWEST_VOTES).sum()):
        caption += f" Not drawn: {counted(thin, unit)} with fewer than {FEWEST_VOTES} people."
    if found.untimed:
        caption += f" Left out: {counted(found.untimed, 'rating')} with no time."
    return caption
