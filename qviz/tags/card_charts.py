"""The pictures on a tag's card and an edge's card."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from qviz.numerics.sampling import sample
from qviz.tags.cards import spectrum
from qviz.tags.inclusion import fans
from qviz.tags.tag_sets import TagSet
from qviz.tags.tree import TagTree
from qviz.theme import ACCENT, CONTRAST, MUTED, Chart, figure, literal

MOST_POINTS = 1000  # enough to show the cloud's shape; the browser draws each dot anew after every click or edit


def spectrum_chart(tags: TagSet, row: int) -> Chart:
    """The eigenvalues of the tag in this row, as bars from their mean."""
    values = spectrum(tags, row)
    table = pd.DataFrame({"Mode": np.arange(len(values)) + 1, "Eigenvalue": values})
    level = float(values.mean())
    bars = go.Bar(x=table["Mode"], y=values - level, base=level, marker_color=ACCENT, hoverinfo="skip")
    picture = figure(bars, x="Mode", y="Eigenvalue", height=200, xaxis_dtick=max(1, len(values) // 10))
    meaning = (
        "its weight in the group's mean state"
        if tags.side == "users"
        else "its response to a random one of these items"
    )
    title = f"Its spectrum runs from {values[-1]:.3f} to {values[0]:.3f}"
    return Chart(title, f"Each bar is one mode of the model, and shows {meaning}, against the mean.", picture, table)


def edge_chart(tree: TagTree, inner: int, outer: int) -> Chart:
    """The audience's responses to the narrower tag `inner` against those to the broader `outer`, by row."""
    responses = tree.tags.profiles.responses[[inner, outer]]
    responses = responses / np.maximum(responses.std(axis=1, keepdims=True), 1e-30)
    shares, levels = fans(responses)
    shown = sample(responses.shape[1], MOST_POINTS)
    x, y = responses[:, shown]
    weight = shares[0, shown] / max(shares[0].max(), 1e-30)
    s, t = tree.names[inner], tree.names[outer]
    shades = np.where(x <= levels[0], MUTED, np.where(y > levels[1], ACCENT, CONTRAST))
    marker = {"color": shades, "size": 3 + 9 * np.sqrt(weight), "opacity": 0.55, "line": {"width": 0}}
    dots = go.Scatter(x=x, y=y, mode="markers", marker=marker, hoverinfo="skip")
    picture = figure(dots, x=f"Response to {literal(s, 30)}", y=f"Response to {literal(t, 30)}", height=340)
    picture.add_hline(float(levels[1, 0]), line={"color": MUTED, "dash": "dash", "width": 1})
    dot = "an item" if tree.tags.side == "users" else "a person"
    caption = (
        f"Each dot is {dot}, in standard deviations from the average. "
        f"Larger dots lean more to {s}, and count more in the weighted share. "
        f"Blue ones lean to {t} as well; orange ones, under the dashed line, are the exceptions."
    )
    return Chart(tree.sentence(inner, outer), caption, picture, pd.DataFrame({"Narrower": x, "Broader": y}))
