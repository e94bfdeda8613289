"""A single state or effect, drawn as a matrix, a spectrum and a Bloch ball; and what compression costs."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from qviz.dataset import Array, Side
from qviz.models.operator_model import OperatorModel
from qviz.theme import ACCENT, CONTRAST, DIVERGING, GRID, MUTED, Chart, figure, literal

BALL_POINTS = 1500  # enough to show the cloud's shape; more would hide the marked point and slow the turning


def _operator(model: OperatorModel, side: Side, row: int) -> Array:
    return model.space.matrices((model.item_factors if side == "items" else model.user_factors)[row])


def matrix_chart(model: OperatorModel, side: Side, row: int) -> Chart:
    """The state of the user, or the effect of the item, in this row, as a heat map."""
    matrix = _operator(model, side, row)
    level = np.trace(matrix).real / len(matrix)
    # A Hermitian matrix is told in full by its real parts on and above the diagonal and its imaginary ones below.
    entries = np.triu(matrix.real - level * np.eye(len(matrix))) + np.tril(matrix.imag, -1)
    axes = np.arange(len(matrix)) + 1
    reach = max(np.abs(entries).max(), 1e-9)
    heat = go.Heatmap(
        x=axes, y=axes, z=entries, zmin=-reach, zmax=reach, colorscale=DIVERGING, xgap=1, ygap=1,
        colorbar={"thickness": 10, "outlinewidth": 0}, hovertemplate="row %{y}, column %{x}: %{z:.4f}<extra></extra>",
    )  # fmt: skip
    bare = {"showgrid": False, "zeroline": False, "constrain": "domain", "dtick": max(1, len(matrix) // 10)}
    picture = figure(heat, height=300, xaxis=bare, yaxis={**bare, "autorange": "reversed", "scaleanchor": "x"})
    rows, columns = np.indices(matrix.shape).reshape(2, -1) + 1
    table = pd.DataFrame(
        {"Row": rows, "Column": columns, "Real": matrix.real.ravel(), "Imaginary": matrix.imag.ravel()}
    )
    layout = (
        "A nonnegative model uses only the diagonal."
        if model.space.diagonal
        else "Real parts lie on and above the diagonal, imaginary parts below it."
    )
    title = f"The {'effect' if side == 'items' else 'state'} as a {len(matrix)} × {len(matrix)} matrix"
    return Chart(title, f"The diagonal is shown less its mean, {level:.3f}. {layout}", picture, table)


def spectrum_chart(model: OperatorModel, side: Side, row: int) -> Chart:
    """The eigenvalues of the user's state or the item's effect in this row, largest first."""
    values = np.linalg.eigvalsh(_operator(model, side, row))[::-1].clip(0, 1)
    table = pd.DataFrame({"Mode": np.arange(len(values)) + 1, "Eigenvalue": values})
    bars = go.Bar(x=table["Mode"], y=values, marker_color=ACCENT, name="")
    picture = figure(bars, x="Mode", y="Eigenvalue", height=300, xaxis_dtick=max(1, len(values) // 10))
    if side == "users":
        title = f"The strongest mode has a weight of {values[0]:.0%}"
        caption = "A state is a mixture of modes, whose weights add up to 1. Equal weights would lean nowhere."
    else:
        title = f"For any state, tr(ρE) lies between {values[-1]:.2f} and {values[0]:.2f}"
        caption = "Each bar is tr(ρE) for one pure state. The wider the range, the more the item divides people."
    return Chart(title, caption, picture, table)


def bloch_chart(model: OperatorModel, side: Side, row: int) -> Chart:
    """For a quantum model of dimension 2, whose three free coordinates are the Bloch vector's, up to √2."""
    factors = model.item_factors if side == "items" else model.user_factors
    shown = np.append(model.data.most_rated(side)[:BALL_POINTS], row)
    points = np.sqrt(2) * factors[shown][:, [2, 3, 1]] * [1, -1, -1]
    table = pd.DataFrame(points, columns=["x", "y", "z"]).assign(Name=model.data.names(side)[shown])
    names = [literal(name) for name in table["Name"]]
    angle = np.linspace(0, 2 * np.pi, 73)
    ring = np.array([np.cos(angle), np.sin(angle), 0 * angle])
    rings = [
        go.Scatter3d(x=x, y=y, z=z, mode="lines", line={"color": MUTED, "width": 2}, hoverinfo="skip")
        for x, y, z in (np.roll(ring, turn, axis=0) for turn in range(3))
    ]
    x, y, z = points.T
    cloud = go.Scatter3d(
        x=x, y=y, z=z, mode="markers", text=names, hoverinfo="text", marker={"size": 2, "color": ACCENT, "opacity": 0.5}
    )
    arrow = go.Scatter3d(
        x=[0, x[-1]],
        y=[0, y[-1]],
        z=[0, z[-1]],
        mode="lines+markers",
        text=["", names[-1]],
        hoverinfo="text",
        line={"color": CONTRAST, "width": 6},
        marker={"size": [0, 12], "color": CONTRAST},
    )
    axis = {"showbackground": False, "gridcolor": GRID, "showticklabels": False}
    scene = {"xaxis": axis, "yaxis": axis, "zaxis": axis, "aspectmode": "data"}
    picture = figure(*rings, cloud, arrow, height=420, showlegend=False, scene=scene)
    title = f"It lies {np.linalg.norm(points[-1]):.0%} of the way to the surface of the Bloch ball"
    caption = f"Blue points are other {side}. tr(ρE) is higher the more two directions agree. Drag to turn."
    return Chart(title, caption, picture, table.iloc[:-1])


def compression_chart(table: pd.DataFrame, size: int, sparsity: int) -> Chart:
    """A table's Mean error and Largest error against its Dimension.

    It is about a simulated NNM of dimension `size`, whose effects have `sparsity` non-zero entries.
    """
    x = table["Dimension"]
    picture = figure(
        go.Scatter(x=x, y=table["Mean error"], name="Mean error", mode="lines+markers", line_color=ACCENT),
        go.Scatter(x=x, y=table["Largest error"], name="Largest error", mode="lines+markers", line_color=CONTRAST),
        x="Dimension of the quantum model", y="Error in a probability", xaxis={"type": "log", "tickvals": x},
        yaxis_rangemode="tozero",
    )  # fmt: skip
    last = table.iloc[-1]
    title = f"{size:,} dimensions shrink to {last['Dimension']:.0f} with a mean error of {last['Mean error']:.3f}"
    caption = (
        f"On a simulated nonnegative model whose effects each use {sparsity} of the {size:,} dimensions, not on your "
        "data: fitted models are too small and too dense to gain from this."
    )
    return Chart(title, caption, picture, table)
