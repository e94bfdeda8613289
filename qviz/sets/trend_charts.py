"""Shares over time: a small panel for each cluster on one scale, the risers first and the fallers last."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from qviz.clustering.choice import NOUNS
from qviz.dataset import Array
from qviz.sets.charts import MARKS
from qviz.sets.trends import FEWEST_VOTES, Trends
from qviz.theme import GRID, Chart, colour, faded, figure, literal
from qviz.words import counted, percent

ACROSS = 4  # panels in a row
PANEL_HEIGHT = 105  # pixels
LEAST_HEIGHT = 240  # pixels for all rows of panels together, so that a single row is not a strip
HEADING_HEIGHT = 72  # pixels between two rows, for the dates above and the name and the change below them
GAP = 0.03  # of the width, between two panels
NAME_HEIGHT = 46  # pixels of that, for the name and the change
LETTERS = 144  # of names that fit above a row of panels
LEAST_WIDTH = 900  # pixels, for those letters
LONGEST_GAP = 4  # steps; a longer pause is drawn as this, or a stray date in 1970 would squeeze all the rest
TICKS = (0.15, 0.5, 0.85)  # of the way along; labels at the very ends would run into those of the next panel
AXIS = {"gridcolor": GRID, "linecolor": GRID, "fixedrange": True, "tickfont": {"size": 11}, "zeroline": False}


def trend_chart(found: Trends) -> Chart:
    """Every cluster's share in each step of time, with its interval."""
    changes, drawn = found.changes, np.flatnonzero(found.people >= FEWEST_VOTES)
    order = changes.assign(change=changes["late"] - changes["early"])[found.shares.sum(axis=0) > 0]
    order = order.sort_values(["trend", "change"], ascending=False)
    rows = -(-len(order) // ACROSS)
    across, panel_height = -(-len(order) // rows), max(PANEL_HEIGHT, LEAST_HEIGHT // rows)
    height = rows * (panel_height + HEADING_HEIGHT)
    places = np.cumsum(np.minimum(_gaps(found, drawn), LONGEST_GAP))
    dates = _date_axis(found, drawn, places)
    top = max(min(found.high[drawn].max(initial=0), 1.5 * found.shares[drawn].max(initial=0)) * 1.02, 0.01)
    shares = {"range": [0, top], "tickformat": ".0%", "nticks": 4}
    traces: list[go.Scatter] = []
    layout: dict[str, Any] = {"annotations": [], "margin": {"l": 36, "r": 12, "t": 0, "b": 8}, "hoverdistance": 60}
    for panel, row in enumerate(order.itertuples()):
        down, along = divmod(panel, across)
        number = str(panel + 1) if panel else ""
        left = along * (1 + GAP) / across
        upper = 1 - (down * (panel_height + HEADING_HEIGHT) + NAME_HEIGHT) / height
        wide, tall = [left, min(left + (1 + GAP) / across - GAP, 1)], [upper - panel_height / height, upper]
        layout[f"xaxis{number}"] = {**AXIS, **dates, "domain": wide, "anchor": f"y{number}"}
        layout[f"yaxis{number}"] = {
            **AXIS,
            **shares,
            "domain": tall,
            "anchor": f"x{number}",
            "showticklabels": not along,
        }
        traces += _band_and_line(found, row, drawn, places, number)
        corner = {"xref": "paper", "yref": "paper", "x": left, "y": upper, "xanchor": "left", "yanchor": "bottom"}
        text = {"text": _heading(found, row, LETTERS // across), "hovertext": literal(row.name), "align": "left"}
        layout["annotations"].append({**corner, **text, "showarrow": False, "font": {"size": 12.5}})
    picture = figure(*traces, height=height + 8, **layout)
    return Chart(found.finding, _caption(found, drawn), picture, found.table, LEAST_WIDTH)


def _gaps(found: Trends, drawn: Array) -> Array:
    """How many steps each drawn one lies after the one before."""
    starts, stops = (ends.as_unit("s").asi8[drawn] for ends in (found.steps.starts, found.steps.stops))
    return np.asarray(np.rint(np.diff(starts, prepend=starts[:1]) / (stops - starts)))


def _date_axis(found: Trends, drawn: Array, places: Array) -> dict[str, Any]:
    labels = np.array(found.steps.labels)[drawn]
    wanted = TICKS[::2] if found.steps.unit in ("hour", "day", "week") else TICKS  # whole dates are long
    ticked = sorted({round(share * (len(drawn) - 1)) for share in wanted}) if len(drawn) else []
    ticks = {"tickvals": places[ticked], "ticktext": labels[ticked], "tickangle": 0, "ticks": "outside", "ticklen": 3}
    return {**ticks, "tickcolor": GRID, "showgrid": False, "showline": True, "automargin": False}


def _band_and_line(found: Trends, row: Any, drawn: Array, places: Array, axes: str) -> list[go.Scatter]:
    paint, labels = colour(found.colours[row.Index]), found.steps.labels
    where = {"xaxis": f"x{axes}", "yaxis": f"y{axes}", "showlegend": False}
    band = go.Scatter(
        x=np.concatenate([places, places[::-1]]),
        y=np.concatenate([found.high[drawn, row.Index], found.low[drawn[::-1], row.Index]]).round(4),
        fill="toself",
        fillcolor=faded(paint, 0.18),
        mode="none",
        hoverinfo="skip",
        **where,
    )
    line = go.Scatter(
        x=places,
        y=found.shares[drawn, row.Index].round(4),
        mode="lines" if len(drawn) > 1 else "markers",
        line={"color": paint, "width": 3 if row.trend else 1.8},
        text=[f"{labels[step]}, of {found.people[step]:,} people" for step in drawn],
        hovertemplate="%{y:.1%} in %{text}<extra></extra>",
        **where,
    )
    return [band, line]


def _heading(found: Trends, row: Any, letters: int) -> str:
    name = literal(row.name, letters)
    if found.ends is None:
        return name
    change = f"{percent(row.early)} to {percent(row.late)}"
    return f"{name}<br><b>{change}{MARKS[row.trend]}</b>" if row.trend else f"{name}<br>{change}, within chance"


def _caption(found: Trends, drawn: Array) -> str:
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
    if (_gaps(found, drawn) > LONGEST_GAP).any():
        caption += " Long pauses are drawn shorter."
    if found.untimed:
        caption += f" Left out: {counted(found.untimed, 'rating')} with no time."
    return caption
