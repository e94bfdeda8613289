"""The Models page's controls: which model to fit, and which to compare."""

from importlib.util import find_spec

import streamlit as st

from qviz.evaluation.capacity import cross_validate
from qviz.evaluation.comparison import contenders
from qviz.evaluation.splits import Split
from qviz.models import goals_for
from qviz.models.settings import GOALS, KINDS, METHOD_NAMES, METHODS, METRICS, POSITIONS, Settings
from qviz.ui import session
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
    kind = st.selectbox("Model", list(ABOUT), format_func=KINDS.__getitem__, key="fit kind")
    say(ABOUT[kind], "caption")
    goals = [goal for goal in goals_for(data) if goal in GOALS[kind]]
    goal = st.radio("It should predict", [g for g in goals if g != "distribution"], format_func=GOAL_NAMES.__getitem__)
    options: dict[str, object] = {}
    with st.expander("Expert settings"):
        if "distribution" in goals and st.toggle("Predict the chance of each answer", help="The categorical model."):
            goal = "distribution"
        methods = [method for method in METHODS[kind] if Settings.allows(goal, method)]
        method = st.selectbox(
            "Method", methods, format_func=lambda name: METHOD_NAMES[name][0].upper() + METHOD_NAMES[name][1:]
        )
        ways = ["From the data", "Cross-validated", "By hand", *["To keep distances"] * (kind == "semantic")]
        way = st.selectbox("Dimension", ways)
        if way == "By hand":
            low, high = Settings(kind, goal, method=method).dimension_range
            options["dimension"] = st.number_input("Dimensions", low, high, 150 if kind == "semantic" else 2)
        if way == "To keep distances":
            options["epsilon"] = st.slider("Largest relative change in a distance (ε)", 0.05, 0.5, 0.15)
        if kind == "semantic":
            options["positions"] = st.selectbox("Random positions", POSITIONS, format_func=str.title)
            options["metric"] = st.selectbox("Distance", METRICS, format_func=str.title)
        seed = st.number_input("Seed", 0, 2**32 - 1, 0)
    settings = Settings(kind, goal, seed, method=method, **options)  # type: ignore[arg-type]
    if st.button("Fit and bring into view", type="primary", width="stretch"):
        st.session_state.wanted = data.digest, settings, way == "Cross-validated"
    if "wanted" in st.session_state:
        _fit_wanted()
    in_view = session.settings()
    if in_view != Settings() and st.button("Delete the model in view", type="tertiary", icon=":material/delete:"):
        session.project().drop(in_view)
        session.choose(Settings())
        st.rerun()


def _fit_wanted() -> None:
    """Bring the model asked for into view, after cross-validating its dimension if that was wanted."""
    data = session.data()
    digest, settings, validate = asked = st.session_state.wanted
    if digest == data.digest and validate:
        del st.session_state.wanted  # a failure must not come back on every visit
        settings = session.when_ready(
            asked, "Cross-validating", lambda progress: cross_validate(data, asked[1], progress)
        )
        st.session_state.wanted = asked
        if settings is None:
            return
    del st.session_state.wanted
    if digest == data.digest:
        session.project().jobs.forget(settings)
        session.choose(settings)
    st.rerun()


def comparison_controls() -> tuple[tuple[Settings, ...], Split]:
    data, in_view = session.data(), session.settings()
    goals = goals_for(data)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        goal = st.selectbox("Compare on", goals, goals.index(in_view.goal), GOAL_NAMES.__getitem__, width=230)
        splits = [kind for kind in SPLIT_NAMES if kind != "time" or data.times is not None]
        split = st.selectbox("Hold ratings out", splits, format_func=SPLIT_NAMES.__getitem__, width=150)
        usual = list(dict.fromkeys([*contenders(goal), *[in_view] * (in_view.goal == goal)]))
        extra = [settings for settings in session.project().fitted() if settings.goal == goal]
        extra += [Settings("svd++", goal)] if goal == "rating" and find_spec("surprise") else []
        extra += [Settings("quantum", goal, method="published")] if goal != "distribution" else []
        with st.popover("Contenders"):
            offered = list(dict.fromkeys(usual + extra))
            chosen = st.multiselect("Models to compare", offered, usual, lambda settings: settings.title, width=420)
    return tuple(chosen), Split(split)
