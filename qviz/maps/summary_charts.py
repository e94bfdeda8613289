"""How faithful a map's distances are."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from qviz.maps.trust import Trust
from qviz.theme import ACCENT, MUTED, Chart, faded, figure

SHEPARD_PAIRS = 2000  # enough to show the cloud's shape; more dots would only overlap


def shepard_chart(trust: Trust) -> Chart:
    """Distance on the map against true distance, for a sample of pairs."""
    table = pd.DataFrame({"True distance": trust.true_distances, "Distance on the map": trust.map_distances})
    table = table.sample(min(len(table), SHEPARD_PAIRS), random_state=0).round(4)
    longest = float(np.max(table.to_numpy(), initial=0))
    dots = {"size": 4 if len(table) > 300 else 7, "color": faded(ACCENT, 0.4)}
    picture = figure(
        go.Scatter(x=table.iloc[:, 0], y=table.iloc[:, 1], mode="markers", marker=dots, name="Pair"),
        go.Scatter(x=[0, longest], y=[0, longest], mode="lines", line={"color": MUTED, "dash": "dot"}, name="Exact"),
        x="True distance",
        y="Distance on the map",
        showlegend=False,
    )
    caption = (
        "A Shepard plot: each dot is a pair of points, and on a perfect map all would lie on the dotted line. "
        "Pairs below it look closer than they are."
    )
    return Chart(f"Distances on the map are typically off by {trust.stress:.0%}", caption, picture, table)
