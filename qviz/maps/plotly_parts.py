"""The parts of the map's Plotly figure that no zoom changes, as plain JSON values. The browser adds the dots."""

from typing import Any

import numpy as np

from qviz.dataset import Array
from qviz.theme import MARK, SEQUENTIAL, literal

Trace = dict[str, Any]
SHADES = 24  # steps of a colour ramp: the eye sees no jump, and each is one trace
OUTLIERS = 0.02  # the share at each end that gets the ramp's last colour, or a few extremes would use all of it
YEARS = (1000, 2200)  # values all in this range are written in full, where Plotly might write "2k"
_CLEAR = "rgba(0,0,0,0)"
_SPACE_AXIS = {
    "showticklabels": False,
    "title": {"text": ""},
    "showbackground": False,
    "showspikes": False,
    "gridcolor": "rgba(138,145,156,0.3)",
    "zeroline": False,
}
BARE_LAYOUT: dict[str, Any] = {
    "margin": {"l": 0, "r": 0, "t": 0, "b": 0, "autoexpand": False},
    "paper_bgcolor": _CLEAR,
    "plot_bgcolor": _CLEAR,
    "xaxis": {"visible": False},
    "yaxis": {"visible": False},
    "showlegend": False,
    "selections": [],
    "hovermode": False,  # Plotly knows only the dots that it draws, so the map finds points itself
}
SPACE_LAYOUT = BARE_LAYOUT | {
    "hovermode": "closest",
    "scene": {
        **dict.fromkeys(("xaxis", "yaxis", "zaxis"), _SPACE_AXIS),
        "aspectmode": "data",
        "camera": {"eye": {"x": 0.3, "y": -0.7, "z": 1.5}},
    },
}


def shades(values: Array, solid: int, logarithmic: bool) -> tuple[Array, list[str], tuple[float, float]]:
    """Each value's step on the colour ramp (−1 for none), the steps' colours, and the values at the ramp's ends.

    The first `solid` values set those ends.
    """
    if logarithmic:
        values = np.log10(np.where(values > 0, values, np.nan))
    known = values[:solid][np.isfinite(values[:solid])]
    low, high = np.quantile(known, [OUTLIERS, 1 - OUTLIERS]) if len(known) else (0, 1)
    high = max(high, low + 1e-9 * max(abs(low), 1))
    steps = np.clip(np.floor((values - low) / (high - low) * SHADES), 0, SHADES - 1)
    stops = np.array([list(bytes.fromhex(stop[1:])) for stop in SEQUENTIAL])
    along = (np.arange(SHADES) + 0.5) / SHADES * (len(stops) - 1)
    ramp = np.column_stack([np.interp(along, np.arange(len(stops)), channel) for channel in stops.T])
    colours = ["#" + bytes(shade).hex() for shade in np.rint(ramp).astype(np.uint8)]
    return np.nan_to_num(steps, nan=-1).astype(int), colours, (float(low), float(high))


def colour_bar(title: str, ends: tuple[float, float], logarithmic: bool, dimensions: int) -> Trace:
    """A trace with no points, which carries the key to `shades`."""
    bar: dict[str, Any] = {"title": {"text": literal(title, 24)}, "x": 0, "xanchor": "left", "y": 1, "yanchor": "top"}
    bar |= {"len": 220, "lenmode": "pixels", "thickness": 10, "outlinewidth": 0}
    if logarithmic:
        decades = 10.0 ** np.arange(np.floor(ends[0]), np.ceil(ends[1]) + 1)
        ticks = np.outer(decades, [1, 3] if ends[1] - ends[0] > 1 else [1, 2, 5]).ravel()
        bar |= {"tickvals": np.log10(ticks).tolist(), "ticktext": [f"{tick:,.12g}" for tick in ticks]}
    elif YEARS[0] <= ends[0] and ends[1] <= YEARS[1] and ends[1] - ends[0] > 5:
        bar["tickformat"] = "d"
    scale = [[step / (len(SEQUENTIAL) - 1), shade] for step, shade in enumerate(SEQUENTIAL)]
    marker = {"color": [ends[0]], "colorscale": scale, "cmin": ends[0], "cmax": ends[1], "colorbar": bar}
    return {**{axis: [None] for axis in "xyz"[:dimensions]}, "mode": "markers", "hoverinfo": "skip", "marker": marker}


def marks(trail: Array, ends: Array) -> list[Trace]:
    """A path whose last place is marked, and joined to each of the `ends`."""
    spot, in_space = trail[-1], trail.shape[1] == 3

    def trace(points: Array, mode: str, **marker: Any) -> Trace:
        place = dict(zip("xyz", points.T.tolist(), strict=False))
        look = {"line": {"color": MARK, "width": 1.3}, "marker": {"color": MARK, "opacity": 1, **marker}}
        return {**place, **look, "mode": mode, "hoverinfo": "skip"}

    traces = []
    if len(ends):
        spokes = np.stack([np.broadcast_to(spot, ends.shape), ends], axis=1).reshape(2 * len(ends), -1)
        traces += [trace(spokes, "lines"), trace(ends, "markers", size=5 if in_space else 8)]
    if len(trail) > 1:
        traces.append(trace(trail, "lines+markers", size=6))
    return [*traces, trace(trail[-1:], "markers", size=9 if in_space else 14, line={"color": "#ffffff", "width": 2})]
