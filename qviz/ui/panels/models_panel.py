"""The Models page's controls: which model to fit, and which to compare."""

from typing import Any

import streamlit as st

from qviz.dataset import InputError
from qviz.evaluation.capacity import cross_validate
from qviz.evaluation.comparison import contenders
from qviz.evaluation.splits import Split
from qviz.models import goals_for
from qviz.models.registry import kinds
from qviz.models.settings import POSITIONS, Settings
from qviz.numerics.distances import METRICS
from qviz.storage.view import model_code
from qviz.ui import controls, session, waiting
from qviz.ui.widgets import say

GOAL_NAMES = {"ranking": "What to recommend", "rating": "The rating", "distribution": "The chance of each answer"}
SPLIT_NAMES = {"random": "At random", "kfold": "Five folds", "time": "The latest"}


def fit_panel() -> None:
    """The controls that fit another model and bring it into view."""
    data = session.data()
    # What the model and the goal allow differs, so those choices start afresh.
    expert = ("fit_chances", "fit_method", "fit_way", "fit_dimension")
    usual = [goal for goal in goals_for(data) if goal != "distribution"]
    goal = controls.select(
        "It should predict", "fit_goal", usual, format_func=GOAL_NAMES.__getitem__, resets=("fit_kind", *expert)
    )
    offered = [kind for kind in kinds().values() if kind.role == "model" and kind.is_installed and goal in kind.goals]
    kind = controls.select(
        "Model", "fit_kind", offered, code=lambda kind: kind.name, format_func=lambda kind: kind.title, resets=expert
    )
    say(kind.about, "caption")
    goals = [goal for goal in goals_for(data) if goal in kind.goals]
    options: dict[str, Any] = {}
    with controls.drawer("Expert settings", "fit_expert")[1]:
        if "distribution" in goals and controls.toggle(
            "Predict the chance of each answer", "fit_chances", resets=expert[1:]
        ):
            goal = "distribution"
        methods = {name: each.title[0].upper() + each.title[1:] for name, each in kind.methods_for(goal).items()}
        method = controls.select("Method", "fit_method", methods, format_func=methods.get, resets=expert[-1:])
        ways = ["From the data", "Cross-validated", "By hand"]
        way = controls.select(
            "Dimension", "fit_way", [*ways, "To keep distances"] if "epsilon" in kind.options else ways
        )
        if way == "By hand":
            allowed = Settings(kind.name, goal, method=method).dimensions
            options["dimension"] = controls.number(
                "Dimensions", "fit_dimension", allowed.low, allowed.high, allowed.suggested
            )
        if way == "To keep distances":
            options["epsilon"] = controls.slider(
                "Largest relative change in a distance (ε)", "fit_epsilon", 0.05, 0.5, 0.15
            )
        if "positions" in kind.options:
            options["positions"] = controls.select(
                "Random positions", "fit_positions", POSITIONS, format_func=str.title
            )
        if "metric" in kind.options:
            options["metric"] = controls.select("Distance", "fit_metric", METRICS, format_func=str.title)
        seed = controls.number("Seed", "fit_seed", 0, 2**32 - 1, 0)
    settings = Settings(kind.name, goal, seed, method=method, **options)
    if st.button("Fit and bring into view", type="primary", width="stretch"):
        st.session_state.wanted = data.digest, settings, way == "Cross-validated"
    if "wanted" in st.session_state:
        _fit_wanted()
    say("Rename or delete models under Data → Saved work.", "caption")


def _fit_wanted() -> None:
    """Bring the model asked for into view, after cross-validating its dimension if that was wanted."""
    data = session.data()
    digest, settings, validate = asked = st.session_state.wanted
    if digest == data.digest and validate:
        del st.session_state.wanted  # a failure must not come back on every visit
        settings = waiting.when_ready(
            asked, "Cross-validating", lambda progress: cross_validate(data, asked[1], progress)
        )
        st.session_state.wanted = asked
        if settings is None:
            return
    del st.session_state.wanted
    if digest == data.digest:
        session.choose(settings)
    st.rerun()


def split_controls() -> tuple[str, Split]:
    """Draw the controls for the leaderboard's goal and split, and give those that are chosen."""
    data = session.data()
    goal = controls.select(
        "Compare on",
        "compare_on",
        goals_for(data),
        session.settings().goal,
        format_func=GOAL_NAMES.get,
        resets=("contenders",),
        width=230,
    )
    splits = [kind for kind in SPLIT_NAMES if kind != "time" or data.times is not None]
    fairest = Split.for_claims(data).kind
    split = controls.select("Hold ratings out", "split", splits, fairest, format_func=SPLIT_NAMES.get, width=150)
    return goal, Split(split)


def comparison_controls() -> tuple[tuple[Settings, ...], Split]:
    """Draw the leaderboard's controls, and give the contenders and the split that are chosen."""
    in_view = session.settings()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        goal, split = split_controls()
        usual = list(dict.fromkeys([*contenders(goal), *([in_view] if in_view.goal == goal else [])]))
        names = session.project().listed()
        extra = [settings for settings in names if settings.goal == goal]
        for kind in kinds().values():
            if goal in kind.goals and kind.is_installed and kind.role != "imported":
                extra += [Settings(kind.name, goal, method=method) for method in kind.methods_for(goal)]
        offered = {each: names.get(each) or each.title for each in usual + extra}
        with st.popover("Contenders"):
            chosen = controls.several(
                "Models to compare", "contenders", offered, usual, code=model_code, format_func=offered.get, width=420
            )
    if not chosen:
        raise InputError("Choose at least one model under Contenders.")
    return tuple(chosen), split
