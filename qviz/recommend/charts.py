"""What lies behind a person's recommendations."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from qviz.theme import ACCENT, PALETTE, Chart, colour, figure, literal


def _stacked(table: pd.DataFrame, colours: list[str], x: str, form: str) -> go.Figure:
    """A bar for each row. Rows are placed by number, since two items can share a name."""
    places = np.arange(len(table))
    bars = [
        go.Bar(
            x=table[part],
            y=places,
            name=literal(part, 40),
            orientation="h",
            marker_color=hue,
            hovertemplate=f"%{{x:{form}}}",
        )
        for part, hue in zip(table, colours, strict=False)
    ]
    names = {"tickvals": places, "ticktext": [literal(name, 34) for name in table.index], "autorange": "reversed"}
    return figure(*bars, x=x, height=130 + 28 * len(table), barmode="relative", yaxis=names, legend_traceorder="normal")


def chances_chart(chances: pd.DataFrame, names: list[str], ordered: bool) -> Chart:
    """A stacked bar for each row of `chances` (items × answers), under the items' `names`.

    Answers that are `ordered` get a colour ramp.
    """
    table = chances.set_axis(pd.Index(names, name="Item"))
    count = chances.shape[1]
    ramp = sample_colorscale([PALETTE[4], "#b9bec6", ACCENT], count)
    picture = _stacked(table, ramp if ordered else [colour(n) for n in range(count)], "Chance", ".0%")
    picture.update_xaxes(tickformat=".0%", range=[0, 1])
    entropy = -(table * np.log(table + 1e-9)).sum(axis=1).to_numpy()
    title = f"Of these, the answer to {names[entropy.argmax()]} is the hardest to foresee"
    caption = "Each bar gives this person's chance of each answer."
    if ordered:
        caption += " A divisive item has wide ends; a middling one, a wide middle."
    return Chart(title, caption, picture, table)
