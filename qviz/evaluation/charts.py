"""How well models do on held-out ratings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from qviz.dataset import Array
from qviz.evaluation.capacity import ERRORS, SPARSE_PER_USER
from qviz.evaluation.comparison import Comparison, Result
from qviz.models.base import Model
from qviz.models.hybrid import HYBRID
from qviz.models.quantum import QUANTUM, UNCONSTRAINED
from qviz.models.registry import kinds
from qviz.theme import ACCENT, CONTRAST, MARK, MUTED, Chart, colour, figure, literal
from qviz.words import clipped, width_in_letters

ROW_HEIGHT = 30  # pixels for each contender, so that a dozen fit on a laptop's screen
PLOT_HEIGHT = 340  # pixels of the recall curves, unless their names need more
NAME_HEIGHT = 17  # pixels between the names at the curves' ends: one line of text
LETTER_WIDTH = 7  # pixels, on average, at the charts' font size
LEADER = 24  # pixels from the end of a curve to its name
LONGEST_NAME = 32  # letters beside a curve; more would squeeze the plot
MEANINGS = {
    "ranking": "is 1 when the items that a person liked head their list, so higher is better",
    "rating": "is the typical miss on the rating scale, so lower is better",
    "distribution": "is the surprise at the true answer, so lower is better",
}


def _colour_of(result: Result) -> str:
    """A kind of model keeps its colour, whoever else is compared."""
    if result.submitted:
        return MARK
    rankers = [kind.name for kind in kinds().values() if "ranking" in kind.goals and kind.role != "yardstick"]
    return colour(rankers.index(result.kind)) if result.kind in rankers else MUTED


def _line_styles(results: Sequence[Result]) -> list[dict[str, Any]]:
    """Models of one kind share a colour, so each has other dashes. Baselines start with dots."""
    dashes, styles = ("solid", "dash", "dashdot", "longdash", "longdashdot", "dot"), []
    for number, result in enumerate(results):
        shade = _colour_of(result)
        earlier = sum(_colour_of(other) == shade for other in results[:number])
        dash = dashes[(earlier - result.baseline) % len(dashes)]
        styles.append({"color": shade, "dash": dash, "width": 3 if result.submitted else 2})
    return styles


def leaderboard_chart(comparison: Comparison) -> Chart:
    """Each contender's deciding score with its interval, under the verdict. Those in doubt are only in the table."""
    results = comparison.ranked[::-1]
    values = np.array([result.main.value for result in results])
    margins = np.array([result.main.margin for result in results])
    names = [literal(result.name) for result in results]
    colours = [MARK if result.submitted else MUTED if result.baseline else ACCENT for result in results]
    dots = go.Scatter(
        x=values,
        y=names,
        mode="markers",
        marker={"size": 12, "color": colours},
        error_x={"array": margins, "color": MUTED, "thickness": 1.5, "width": 4},
        hovertemplate="%{y}: %{x:.4f}<extra></extra>",
    )
    labels = go.Scatter(
        x=values + margins, y=names, mode="text", text=[f"  {value:.3f}" for value in values],
        textposition="middle right", hoverinfo="skip", cliponaxis=False,
    )  # fmt: skip
    better = "higher" if comparison.goal == "ranking" else "lower"
    picture = figure(
        dots, labels, x=f"{comparison.metric} ({better} is better)", height=90 + ROW_HEIGHT * len(results),
        showlegend=False, margin={"t": 4, "r": 48},
        yaxis={"type": "category", "dtick": 1, "range": [-0.6, len(results) - 0.4]},
    )  # fmt: skip
    yours = ", and red your own model" if MARK in colours else ""
    sentences = [
        f"Fitted without {comparison.split.describe()}, and scored on those. {comparison.metric} "
        f"{MEANINGS[comparison.goal]}. Grey marks a baseline{yours}; lines are 95% confidence intervals. Two models "
        "are compared user by user; they are level if the gap could be chance (at 99%) or is under half a percent.",
        comparison.newcomer_note,
    ]
    if HYBRID.title in names and QUANTUM.title in names:
        sentences.append(
            f"{QUANTUM.title} scores by tr(ρE) alone. {HYBRID.title} adds an ordinary regression on neighbouring "
            "items, and what that gains is not quantum."
        )
    if UNCONSTRAINED.title in names:
        sentences.append(f"{UNCONSTRAINED.title}: {UNCONSTRAINED.about}")
    if comparison.simulated:
        sentences.append("These ratings are simulated, so the figures say nothing about real data.")
    caption = "\n\n".join([*comparison.notes, " ".join(filter(None, sentences))])
    return Chart(comparison.verdict, caption, picture, comparison.table)


def recall_chart(comparison: Comparison, *, relative: bool = False) -> Chart:
    """Each contender's recall as its lists grow longer. Good models overlap, so `relative` shows their gaps instead."""
    results = comparison.ranked
    curves = pd.DataFrame({result.name: result.recall_curve for result in results})
    curves.index = pd.RangeIndex(1, len(curves) + 1, name="List length")
    length, best = min(10, len(curves)), curves.columns[0]
    title = f"A list of {length} from {best} finds on average {curves[best][length]:.0%} of a person's held-out likes"
    caption = "Every item that the person had not rated was a candidate. Point at the chart to read every line."
    if not relative:
        return Chart(title, caption, _named_curves(curves, results, "Held-out likes found (recall)"), curves)
    results = [result for result in results if not result.impersonal or result is results[0]]
    gaps = curves[[result.name for result in results]].div(curves[best].where(curves[best] > 0), axis=0).fillna(1) - 1
    caption = f"At −10%, a model finds a tenth fewer likes than {best}. Short lists give noisy figures. {caption}"
    return Chart(title, caption, _named_curves(gaps, results, "Likes found, against the leader"), gaps)


def _named_curves(curves: pd.DataFrame, results: Sequence[Result], y: str) -> go.Figure:
    """A line for each result, with its name at its end: a legend of ten colours cannot be matched by eye."""
    styles, names = _line_styles(results), [clipped(result.name, LONGEST_NAME) for result in results]
    lines = [
        go.Scatter(x=curves.index, y=curves[result.name], name=literal(result.name), mode="lines", line=style)
        for result, style in zip(results, styles, strict=True)
    ]
    low, high = min(curves.min(axis=None), 0), curves.max(axis=None)
    room = 0.05 * (high - low) or 0.01
    low, high = low - room if low else 0, high + room
    plot_height = max(PLOT_HEIGHT, 2 * NAME_HEIGHT * len(results))
    picture = figure(
        *lines, x="Items recommended", y=y, height=plot_height + 60, showlegend=False,
        hovermode="x unified", xaxis_range=[0, len(curves)],
        yaxis={"tickformat": ".1~%", "hoverformat": ".1%", "range": [low, high]},
        margin={"t": 10, "b": 50, "r": LEADER + LETTER_WIDTH * (1 + max(map(width_in_letters, names)))},
    )  # fmt: skip
    ends = curves.iloc[-1].to_numpy()
    heights = _spread(ends, NAME_HEIGHT * (high - low) / plot_height, low, high)
    for name, style, end, height in zip(names, styles, ends, heights, strict=True):
        picture.add_annotation(
            x=len(curves), y=end, ax=LEADER, ay=height, ayref="y", xanchor="left", text=literal(name),
            font={"color": style["color"], "weight": 600}, arrowcolor=style["color"], arrowwidth=1, arrowhead=0,
        )  # fmt: skip
    return picture


def _spread(heights: Array, gap: float, low: float, high: float) -> Array:
    """Heights in the same order as these and near them, but at least `gap` apart and within the bounds."""
    order = np.argsort(-heights, kind="stable")
    steps = gap * np.arange(len(heights))
    pushed_down = np.minimum.accumulate(np.minimum(heights[order] + steps, high - gap / 2))
    spread = np.empty(len(heights))
    spread[order] = np.maximum(pushed_down, low + steps[-1]) - steps
    return spread


def calibration_chart(comparison: Comparison) -> Chart:
    """Predicted chances against how often they came true."""
    tables = []
    for result in comparison.results:
        count, predicted, happened = result.calibration[
            :, result.calibration[0] >= min(20, result.calibration[0].max())
        ]
        tables.append(
            pd.DataFrame(
                {
                    "Model": result.name,
                    "Predicted": predicted / count,
                    "Happened": happened / count,
                    "Cases": count.astype(int),
                }
            )
        )
    lines = [
        go.Scatter(
            x=table["Predicted"], y=table["Happened"], name=result.name, mode="lines+markers", line_color=colour(n)
        )
        for n, (result, table) in enumerate(zip(comparison.results, tables, strict=True))
    ]
    ideal = go.Scatter(x=[0, 1], y=[0, 1], mode="lines", line={"color": MUTED, "dash": "dot"}, showlegend=False)
    off = np.average(np.abs(tables[0]["Predicted"] - tables[0]["Happened"]), weights=tables[0]["Cases"])
    title = f"The chances from {comparison.results[0].name} are off by {100 * off:.1f} percentage points on average"
    picture = figure(
        ideal,
        *lines,
        x="Predicted chance of an answer",
        y="How often it was given",
        xaxis_tickformat=".0%",
        yaxis_tickformat=".0%",
    )
    return Chart(
        title, "On the dotted line, an answer given a 30% chance comes 30% of the time.", picture, pd.concat(tables)
    )


def convergence_chart(model: Model) -> Chart:
    """How the fit went from sweep to sweep."""
    settings = model.settings
    spectral = settings.goal == "ranking" and settings.method == "default"
    step = "pass" if spectral else "sweep"
    measure = "Share left unexplained" if spectral else "Training error"
    table = pd.DataFrame({step.title(): np.arange(len(model.history)) + 1, measure: model.history})
    line = go.Scatter(x=table[step.title()], y=table[measure], mode="lines+markers", line_color=ACCENT, name="")
    title = f"{measure} went from {model.history[0]:.3f} to {model.history[-1]:.3f}"
    caption = (
        "Most of what is left is chance: which of many similar items someone happened to rate. The first passes "
        "may leave out some ratings, on which the fit tunes itself, and the curve then has a step where they return."
        if spectral
        else "Measured on a sample of the training ratings. It may rise again as the priors learn to hold back."
    )
    return Chart(title, caption, figure(line, x=step.title(), y=measure, height=300), table)


def _error_lines(table: pd.DataFrame, x: str, legend: bool = True) -> list[go.Scatter]:
    return [
        go.Scatter(
            x=rows[x], y=rows[part], name=f"{name}: {part.lower()}", mode="lines+markers", showlegend=legend,
            legendgroup=f"{name} {part}", line={"color": hue, "dash": "dot" if part == "Training" else "solid"},
        )
        for (name, rows), hue in zip(table.groupby("Model", sort=False), (ACCENT, CONTRAST), strict=False)
        for part in ("Held out", "Training")
    ]  # fmt: skip


def capacity_chart(table: pd.DataFrame, goal: str) -> Chart:
    """The held-out score at each dimension."""
    picture = figure(x="Dimension", y=f"{ERRORS[goal]} (lower is better)", height=380)
    make_subplots(1, 2, shared_yaxes=True, horizontal_spacing=0.04, figure=picture)
    picture.add_traces(_error_lines(table, "Dimension"), 1, 1)
    picture.add_traces(_error_lines(table, "Parameters", legend=False), 1, 2)
    grid = picture.layout.xaxis.gridcolor
    picture.update_layout(xaxis2={"title": "Parameters", "gridcolor": grid}, yaxis2_gridcolor=grid)
    picture.update_xaxes(type="log").update_xaxes(
        tickvals=2 ** np.arange(int(table["Dimension"].max()).bit_length()), col=1
    )
    best = table.loc[table.groupby("Model", sort=False)["Held out"].idxmin()]
    title = "Held-out error is lowest at dimension " + " and ".join(
        f"{row.Dimension} for {row.Model} ({row[-1]:.3f})" for row in best.itertuples()
    )
    caption = (
        "A quantum model of dimension D has as many parameters as a nonnegative one of dimension D², so the right "
        "panel is the fair comparison; where it shows one colour, the two coincide. Dotted lines are on the training "
        "ratings."
    )
    if goal == "ranking":
        caption += " Those compete with the whole catalogue, so their error can be the higher one."
    return Chart(title, caption, picture, table)


def overfitting_chart(table: pd.DataFrame, guess: float) -> Chart:
    """Training against held-out error, which part where a model overfits."""
    picture = figure(
        *_error_lines(table, "Dimension"), x="Dimension", y="RMSE", height=380, xaxis_dtick=1, yaxis_rangemode="tozero"
    )
    picture.add_hline(guess, line={"color": MUTED, "width": 1}, annotation_text="Always guessing the mean")
    last = table[table["Model"] == table["Model"].iloc[0]].iloc[-1]
    verdict = "worse" if last["Held out"] > guess else "better"
    title = (
        f"With no regulariser the error is {last['Training']:.2f} on known ratings and {last['Held out']:.2f} on "
        f"new ones, {verdict} than guessing the mean ({guess:.2f})"
    )
    caption = (
        f"Fitted to at most {SPARSE_PER_USER} ratings from each of a sample of users, and scored on their other "
        "ratings. A small quantum model can fit any table whose items have few ratings each, "
        "so a close fit proves nothing."
    )
    return Chart(title, caption, picture, table)
