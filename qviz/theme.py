"""One look for every chart. Colours are chosen to read on both light and dark, so figures carry no theme."""

import html
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from qviz.words import clipped

# Five hues after Okabe and Ito. The others were found by a search that keeps the closest pair far apart in OKLab, to
# normal, protanopic and deuteranopic eyes at once, among colours that show on both themes. The best come first.
PALETTE = (
    "#2b83ba", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#7e318c", "#385b00", "#93bdfc", "#9370fc", "#2346c4",
    "#bd0e4d", "#5bd28c", "#e077ee", "#fc9ac4", "#cb4db6", "#009300", "#1ccbd2", "#a12a00", "#9a6293", "#007e69",
    "#fca87e", "#8c93d2", "#00a8fc", "#b65454", "#a89a3f", "#6954a8", "#a10070", "#fc6285", "#b67e5b", "#5462e7",
)  # fmt: skip
# The same hues for small dots on the dark theme, where they need more light, found by the same search.
_ON_DARK = (
    "#009bd7", "#ffc332", "#55b98c", "#d291b9", "#ff7d00", "#a54baf", "#648205", "#a0cdff", "#9b87ff", "#2364fa",
    "#e61455", "#73fab9", "#eb8cff", "#ffaad7", "#d269c8", "#4bb400", "#64f0ff", "#dc4b00", "#aa78a0", "#289678",
    "#fab996", "#9ba5dc", "#23b9ff", "#dc6473", "#c3be5f", "#8269d2", "#cd0091", "#ff8791", "#cd9669", "#5a7dff",
)  # fmt: skip
GROUNDS = {"light": "#ffffff", "dark": "#12161d"}  # the themes' backgrounds, as in .streamlit/config.toml
# WCAG asks 4.5 for small text. The rest allows for a territory behind it, which on the dark theme glows.
TEXT_CONTRAST = {"light": 5.5, "dark": 7}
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


def contrast(first: str, second: str) -> float:
    """WCAG's contrast ratio of two colours such as #0072b2: from 1 for none to 21 for black on white."""
    darker, lighter = sorted(_light(each) @ (0.2126, 0.7152, 0.0722) for each in (first, second))
    return float((lighter + 0.05) / (darker + 0.05))


def dot(hex_colour: str, theme: str) -> str:
    """The colour for a small dot on the "light" or "dark" theme."""
    return _ON_DARK[PALETTE.index(hex_colour)] if theme == "dark" and hex_colour in PALETTE else hex_colour


@cache
def ink(hex_colour: str, theme: str) -> str:
    """The colour for text on the "light" or "dark" theme: darkened or brightened just enough to be read."""
    gains = np.geomspace(1, 0.01 if theme == "light" else 100, 100)
    shades = (_brightened(dot(hex_colour, theme), gain) for gain in gains)
    return next(shade for shade in shades if contrast(shade, GROUNDS[theme]) >= TEXT_CONTRAST[theme])


def _light(hex_colour: str) -> np.ndarray:
    """Red, green and blue in linear light, from 0 to 1."""
    shares = np.array(list(bytes.fromhex(hex_colour[1:]))) / 255
    return np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)


def _brightened(hex_colour: str, gain: float) -> str:
    """The same hue with `gain` times the light. What a screen cannot give in that hue turns white."""
    light = gain * _light(hex_colour)
    if light.max() > 1:
        grey = min(light.mean(), 1)
        light = grey + (light - grey) * (1 - grey) / (light.max() - grey or 1)
    light = np.clip(light, 0, 1)
    shares = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return "#" + bytes(np.rint(255 * shares).astype(np.uint8)).hex()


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
