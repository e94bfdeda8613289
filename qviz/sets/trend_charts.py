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
LETTERS = 144  # of names that fit above a row of panels
LEAST_WIDTH = 900  # pixels, for those letters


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
    shares, low, high = found.shares[drawn], found.low[drawn], found.high[drawn]
    labels = [f"{label}, {count:,} people" for label, count in zip(steps.labels, found.people, strict=True)]
    top = max(min(high.max(initial=0), 1.5 * shares.max(initial=0)) * 1.02, 0.01)
    names = np.array(steps.labels)[drawn].tolist()
    # Labels at the very ends would run into those of the next panel.
    ticked = np.unique(np.rint(np.array([0.15, 0.5, 0.85]) * (len(when) - 1)).astype(int)) if when else []
    ticked = ticked[::2] if steps.unit in ("hour", "day", "week") else ticked
    traces, notes, axes = [], [], {}
    for panel, row in enumerate(order.itertuples()):
        down, along = divmod(panel, across)
        number, own = panel + 1 if panel else "", shares[:, row.Index]
        left, upper = along * (1 + GAP) / across, 1 - (down * (PANEL_HEIGHT + HEADING_HEIGHT) + 46) / height
        shared = {"gridcolor": GRID, "linecolor": GRID, "fixedrange": True, "tickfont": {"size": 11}, "zeroline": False}
        axes[f"xaxis{number}"] = shared | {
            "domain": [left, min(left + (1 + GAP) / across - GAP, 1)],
            "anchor": f"y{number}",
            "type": "date",
            "showgrid": False,
            "showline": True,
            "tickvals": [when[at] for at in ticked],
            "ticktext": [names[at] for at in ticked],
            "ticks": "outside",
            "ticklen": 3,
            "tickcolor": GRID,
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
        band = np.concatenate([high[:, row.Index], low[::-1, row.Index]]).round(4)
        fill = {"fill": "toself", "fillcolor": faded(paint, 0.18), "mode": "none", "hoverinfo": "skip"}
        traces.append(go.Scatter(x=when + when[::-1], y=band, **fill, **where))
        hover = {"text": np.array(labels)[drawn], "hovertemplate": "%{y:.1%} in %{text}", "name": literal(row.name)}
        line = {"color": paint, "width": 3 if row.trend else 1.8}
        mode = "lines" if len(when) > 1 else "markers"
        traces.append(go.Scatter(x=when, y=own.round(4), mode=mode, line=line, **hover, **where))
        change = "" if found.ends is None else f"{percent(row.early)} to {percent(row.late)}"
        change = f"<b>{change}{MARKS[row.trend]}</b>" if row.trend else f"{change}, within chance" if change else " "
        place = {"xref": "paper", "yref": "paper", "x": left, "y": upper, "xanchor": "left", "yanchor": "bottom"}
        place["hovertext"] = literal(row.name)
        text = f"{literal(row.name, LETTERS // across)}<br>{change}"
        notes.append({**place, "text": text, "align": "left", "showarrow": False, "font": {"size": 12.5}})
    margin = {"l": 36, "r": 12, "t": 0, "b": 8}
    picture = figure(*traces, height=height + 8, annotations=notes, margin=margin, hovermode="x", **axes)
    return Chart(found.finding, _caption(found), picture, found.table, LEAST_WIDTH)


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
