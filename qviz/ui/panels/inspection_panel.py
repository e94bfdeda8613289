"""The Models page's closer looks: inside the model in view, and the paper's further ideas."""

from dataclasses import replace

import streamlit as st

from qviz.catalogue.directory import directory
from qviz.dataset import Side
from qviz.evaluation import theory
from qviz.evaluation.capacity import error_by_dimension, overfitting
from qviz.evaluation.charts import capacity_chart, convergence_chart, leaderboard_chart, overfitting_chart
from qviz.evaluation.exactness import check_fit
from qviz.evaluation.splits import Split
from qviz.models.charts import bloch_chart, compression_chart, matrix_chart, spectrum_chart
from qviz.models.neighbours import NeighbourModel
from qviz.models.operator_model import OperatorModel
from qviz.models.settings import Settings
from qviz.ui import controls, picker, session, waiting
from qviz.ui.widgets import say, show, table


def inside() -> None:
    """The tab that shows one user's or item's matrix or vector."""
    model = waiting.model()
    say(f"{model.settings.label}: dimension {model.dimension}, {model.parameters:,} parameters.", "caption")
    if not isinstance(model, OperatorModel):
        say("This model has no states or effects. Fit a quantum or nonnegative model to look inside one.")
        return
    if isinstance(model, NeighbourModel):
        say(
            f"Only the quantum part is shown. A score starts from tr(ρE), and a regression with "
            f"{len(model.neighbours.weights):,} weights between neighbouring items, which is not quantum, adds to it."
        )
    with st.container(horizontal=True, vertical_alignment="top"):
        sides: dict[Side, str] = {"items": "An item", "users": "A user"}
        side = controls.segments("Look at", "look_at", sides, format_func=sides.get)
        among = directory(model.data, side)
        row = picker.pick(among.noun.title(), f"inside_{among.noun}", among, int(among.order[0]))
    if row is None:
        return
    left, right = st.columns(2)
    with left:
        show(matrix_chart(model, side, row), "matrix")
    with right:
        show(spectrum_chart(model, side, row), "spectrum")
    if model.dimension == 2 and not model.space.diagonal:
        show(bloch_chart(model, side, row), "bloch-ball")
    elif st.button("Fit a quantum model of dimension 2, to see it as a Bloch ball"):
        session.choose(Settings("quantum", model.settings.goal, dimension=2))
        st.rerun()
    if model.history:
        show(convergence_chart(model), "convergence")
    key = ("check", model.key)
    if st.button(
        "Check this fit", help="Solves some users' problems exactly, with cvxpy."
    ) or session.project().jobs.find(key):
        gaps = waiting.background(key, "Checking", lambda progress: check_fit(model, progress=progress))
        say(
            f"For {len(gaps)} users, the fast solver's objective is within {max(gaps['Relative gap'].max(), 0):.1e} "
            f"(relative) of cvxpy's, and no score from tr(ρE) would change by more than {gaps.iloc[:, -1].max():.1e}."
        )
        table(
            gaps,
            "fit-check",
            column_config=dict.fromkeys(gaps.columns[2:], st.column_config.NumberColumn(format="%.1e")),
        )


def _size() -> None:
    say("This is about models that score by tr(ρE) alone, with no neighbours.", "caption")
    data, goal = session.data(), session.settings().goal
    errors = waiting.background(
        ("size", goal), "Fitting models of each size", lambda p: error_by_dimension(data, goal, p)
    )
    show(capacity_chart(errors, goal), "error-by-dimension")


def _derived(source: Settings, method: str) -> None:
    derived = replace(source, kind="nonnegative", method=method)
    show(leaderboard_chart(waiting.comparison((source, derived), Split())), method)
    if st.button("Fit the result and bring it into view", disabled=session.settings() == derived):
        session.choose(derived)
        st.rerun()


def _rounding() -> None:
    say("A Kolmogorov factorisation is a nonnegative model in which each stereotype answers each item with certainty.")
    _derived(Settings("nonnegative", session.settings().goal), "kolmogorov")


def _recovery() -> None:
    in_view = session.settings()
    source = in_view if (in_view.kind, in_view.method) == ("quantum", "default") else Settings("quantum", in_view.goal)
    say(f"This is about {source.label}.", "caption")
    lost, chance = theory.off_diagonal(waiting.fit(source))  # type: ignore[arg-type]
    say(
        f"In the basis that suits it best, {lost:.0%} of the quantum model's variation lies off the diagonal. A "
        f"classical model would have 0%, and very many random operators about {chance:.0%}. This describes the fit, "
        "not the people. Keeping only the diagonals gives a nonnegative model of the same dimension:"
    )
    _derived(source, "recovered")


def _compression() -> None:
    sparsity = controls.slider("Dimensions that each effect uses", "sparsity", 1, 20, 4, width=320)
    errors = waiting.background(("compress", sparsity), "Compressing", lambda p: theory.compression_errors(sparsity, p))
    show(compression_chart(errors, theory.PLANTED_SIZE, sparsity), "compression")


def _warning() -> None:
    data = session.data()
    show(
        overfitting_chart(*waiting.background("overfit", "Fitting sparse data", lambda p: overfitting(data, p))),
        "overfitting",
    )


EXPERIMENTS = {
    "Error against size, quantum and nonnegative": _size,
    "Round a nonnegative model to 0 and 1 (§3)": _rounding,
    "How classical is the quantum model? (§10)": _recovery,
    "Compress a large nonnegative model (§7)": _compression,
    "Overfit sparse ratings (§8)": _warning,
}


def experiments() -> None:
    """Section numbers are those of the paper."""
    offered = [
        name for name, run in EXPERIMENTS.items() if run is not _warning or session.data().scale.kind == "ratings"
    ]
    name = controls.select(
        "Experiment",
        "experiment",
        offered,
        code=lambda name: EXPERIMENTS[name].__name__.strip("_"),
        width=420,
        help="The sections are those of C. Stark's paper, arXiv:1601.06035.",
    )
    EXPERIMENTS[name]()
