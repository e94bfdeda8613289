"""One look for every chart. Colours are chosen to read on both light and dark, so figures carry no theme."""

import html
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from qviz.words import clipped

# Okabe and Ito's and Paul Tol's colour-blind-safe hues, without those too dark or pale for one of the themes.
PALETTE = (
    "#2b83ba", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9",
    "#8f73d9", "#999933", "#ee3377", "#44bb99", "#a6761d", "#aa4499",
)  # fmt: skip
ACCENT = PALETTE[0]
CONTRAST = PALETTE[1]
MARK = "#e0233c"  # for the one thing that was asked about
MUTED = "#8a919c"
PALE = "rgba(138,145,156,0.35)"
GRID = "rgba(138,145,156,0.2)"
SEQUENTIAL = ["#e8c547", "#5ec962", "#21a0a0", "#3b6fb6", "#7b3fa8"]
DIVERGING = [[0, ACCENT], [0.5, "rgba(138,145,156,0.08)"], [1, PALETTE[4]]]
CONFIG: dict[str, Any] = {
    "displaylogo": False,
    "showSendToCloud": False,
    "responsive": True,
    "toImageButtonOptions": {"scale": 2},
}


@dataclass(frozen=True, eq=False)
class Chart:
    """A picture with its finding, how to read it, and its numbers. Title and caption are plain text."""

    title: str
    caption: str
    figure: go.Figure
    table: pd.DataFrame
    least_width: int = 0  # pixels, below which its names would overlap or be cut off


def colour(number: int) -> str:
    """The palette's colour for a number; it starts over when it runs out."""
    return PALETTE[number % len(PALETTE)]


def faded(hex_colour: str, opacity: float) -> str:
    """A colour such as #0072b2 as CSS with this opacity."""
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def literal(text: object, most: int | None = None) -> str:
    """Users' text for a figure, where Plotly would otherwise read it as HTML; cut to `most` characters."""
    return html.escape(clipped(str(text), most) if most else str(text), quote=False)


def paths(points: Iterable[Any], line: dict[str, Any], **options: Any) -> go.Scatter:
    """Separate paths, each a sequence of (x, y), as one silent trace."""
    x, y = np.array([point for path in points for point in (*path, (np.nan, np.nan))]).reshape(-1, 2).T.round(4)
    return go.Scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False, **options)


def figure(*traces: Any, x: str = "", y: str = "", height: int = 340, **layout: Any) -> go.Figure:
    """A figure with axis titles `x` and `y`. Text takes its colour from the page that shows it."""
    axis = {"gridcolor": GRID, "zerolinecolor": GRID, "linecolor": GRID, "automargin": True}
    base = {
        "template": {},
        "height": height,
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "colorway": PALETTE,
        "font": {"size": 13},
        "margin": {"l": 8, "r": 8, "t": 24, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "bgcolor": "rgba(0,0,0,0)"},
        "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": PALE, "activecolor": MUTED},
        "hoverlabel": {"namelength": -1},
        "xaxis": {**axis, "title": {"text": x}},
        "yaxis": {**axis, "title": {"text": y}},
    }
    result = go.Figure(list(traces), base)
    return result.update_layout(layout) if layout else result


def plotly_script() -> str:
    """The source of plotly.js, for a page that has to work offline."""
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())
