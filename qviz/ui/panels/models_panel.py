"""The Models page's controls: which model to fit, and which to compare."""

from importlib.util import find_spec

import streamlit as st

from qviz.dataset import InputError
from qviz.evaluation.capacity import cross_validate
from qviz.evaluation.comparison import contenders
from qviz.evaluation.splits import Split
from qviz.models import goals_for
from qviz.models.settings import GOALS, KINDS, METHOD_NAMES, METHODS, POSITIONS, Settings
from qviz.numerics.distances import METRICS
from qviz.storage.view import model_code
from qviz.ui import controls, session, waiting
from qviz.ui.widgets import say

GOAL_NAMES = {"ranking": "What to recommend", "rating": "The rating", "distribution": "The chance of each answer"}
SPLIT_NAMES = {"random": "At random", "kfold": "Five folds", "time": "The latest"}
ABOUT = {
    "quantum": "Each person is a mixture of tastes, held in a small matrix, and each item a question put to it.",
    "nonnegative": "Each person is a mixture of fixed stereotypes. It is the quantum model's classical special case.",
    "semantic": "Each item is placed by the random positions of those who rated it. It is the quickest, and rougher.",
}


def fit_panel() -> None:
    data = session.data()
    # What the model and the goal allow differs, so those choices start afresh.
    expert = ("fit_chances", "fit_method", "fit_way", "fit_dimension")
    kind = controls.select("Model", "fit_kind", ABOUT, format_func=KINDS.__getitem__, resets=expert)
    say(ABOUT[kind], "caption")
    goals = [goal for goal in goals_for(data) if goal in GOALS[kind]]
    usual = [goal for goal in goals if goal != "distribution"]
    goal = controls.select("It should predict", "fit_goal", usual, format_func=GOAL_NAMES.__getitem__, resets=expert)
    options: dict[str, object] = {}
    with controls.drawer("Expert settings", "fit_expert")[1]:
        if "distribution" in goals and controls.toggle(
            "Predict the chance of each answer", "fit_chances", resets=expert[1:]
        ):
            goal = "distribution"
        methods = {each: METHOD_NAMES[each][0].upper() + METHOD_NAMES[each][1:] for each in METHODS[kind]}
        allowed = [each for each in methods if Settings.allows(goal, each)]
        method = controls.select("Method", "fit_method", allowed, format_func=methods.get, resets=expert[-1:])
        ways = ["From the data", "Cross-validated", "By hand", *(["To keep distances"] if kind == "semantic" else [])]
        way = controls.select("Dimension", "fit_way", ways)
        if way == "By hand":
            low, high = Settings(kind, goal, method=method).dimension_range
            options["dimension"] = controls.number(
                "Dimensions", "fit_dimension", low, high, 150 if kind == "semantic" else 2
            )
        if way == "To keep distances":
            options["epsilon"] = controls.slider(
                "Largest relative change in a distance (ε)", "fit_epsilon", 0.05, 0.5, 0.15
            )
        if kind == "semantic":
            options["positions"] = controls.select(
                "Random positions", "fit_positions", POSITIONS, format_func=str.title
            )
            options["metric"] = controls.select("Distance", "fit_metric", METRICS, format_func=str.title)
        seed = controls.number("Seed", "fit_seed", 0, 2**32 - 1, 0)
    settings = Settings(kind, goal, seed, method=method, **options)  # type: ignore[arg-type]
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


def comparison_controls() -> tuple[tuple[Settings, ...], Split]:
    data, in_view = session.data(), session.settings()
    goals = goals_for(data)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        goal = controls.select(
            "Compare on",
            "compare_on",
            goals,
            in_view.goal,
            format_func=GOAL_NAMES.get,
            resets=("contenders",),
            width=230,
        )
        splits = [kind for kind in SPLIT_NAMES if kind != "time" or data.times is not None]
        fairest = Split.for_claims(data).kind
        split = controls.select("Hold ratings out", "split", splits, fairest, format_func=SPLIT_NAMES.get, width=150)
        usual = list(dict.fromkeys([*contenders(goal), *([in_view] if in_view.goal == goal else [])]))
        names = session.project().listed()
        extra = [settings for settings in names if settings.goal == goal]
        extra += [Settings("svd++", goal)] if goal == "rating" and find_spec("surprise") else []
        extra += [Settings("quantum", goal, method="published")] if goal != "distribution" else []
        offered = {each: names.get(each) or each.title for each in usual + extra}
        with st.popover("Contenders"):
            chosen = controls.several(
                "Models to compare", "contenders", offered, usual, code=model_code, format_func=offered.get, width=420
            )
    if not chosen:
        raise InputError("Choose at least one model under Contenders.")
    return tuple(chosen), Split(split)
