"""A number's small histogram. It is made on every rerun, so it is a plain dict with only what Plotly needs."""

from typing import Any

import numpy as np

from qviz.columns.tallies import Tally
from qviz.theme import ACCENT, PALE, faded, literal

HEIGHT = 84  # pixels
TICKS = 4  # as many as fit below a narrow chart
DATE_TICKS = 2
LEAST_HEIGHT = 0.04  # of the tallest bar, so that a bin with one lit row still shows


def histogram(found: Tally) -> dict[str, Any]:
    """Dark bars for the counts over pale ones for the totals. Bar b stands at x = b; dragging picks a run of them."""
    picked = found.chosen if found.chosen.any() else np.ones(len(found.codes), bool)
    least = LEAST_HEIGHT * found.totals.max()
    hover = [
        f"{literal(label)}: {count:,} / {total:,}" if found.narrowed else f"{literal(label)}: {total:,}"
        for label, count, total in zip(found.labels, found.counts, found.totals, strict=True)
    ]
    shared = {"type": "bar", "hoverinfo": "skip", "unselected": {"marker": {"opacity": 1}}}
    heights = [
        np.where(each > 0, np.maximum(each, least), 0).round(2).tolist() for each in (found.totals, found.counts)
    ]
    traces = [
        {**shared, "y": heights[0], "marker": {"color": PALE}},
        {**shared, "y": heights[1], "marker": {"color": [ACCENT if on else faded(ACCENT, 0.25) for on in picked]}},
        # Unseen bars of full height take the clicks, so that a low bar is as easy to hit as a tall one.
        {**shared, "y": [max(heights[0])] * len(hover), "marker": {"color": "rgba(0,0,0,0)"}}
        | {"hovertext": hover, "hoverinfo": "text", "name": literal(found.column.name)},
    ]
    places, texts = _ticks(found)
    axis = {"tickvals": places, "ticktext": texts, "tickangle": 0, "tickfont": {"size": 11}, "fixedrange": True}
    layout = {
        "template": {},
        "height": HEIGHT,
        "margin": {"l": 0, "r": 0, "t": 2, "b": 24},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "barmode": "overlay",
        "bargap": 0.08,
        "showlegend": False,
        "dragmode": "select",
        "selectdirection": "h",
        "xaxis": axis
        | {"range": [-0.5, len(hover) - 0.5], "ticklabeloverflow": "hide past div", "ticklabelstandoff": -4},
        "yaxis": {"visible": False, "fixedrange": True},
    }
    return {"data": traces, "layout": layout}


def _ticks(found: Tally) -> tuple[list[float], list[str]]:
    """Ticks stand between bars, but under them where each bar is one number."""
    style, edges, count = found.column.style, found.column.bins.edges, len(found.codes)
    assert edges is not None
    if count <= TICKS + 2:
        return list(range(count)), [literal(label, 10) for label in found.labels]
    every = -(-(count - 1) // (DATE_TICKS if style.form == "date" else TICKS))
    cuts = range(max(every // 2, 1) + 1, count - 1, every)
    return [cut - 0.5 for cut in cuts], [literal(style.write(edges[cut], short=True)) for cut in cuts]
