"""The frame around every page: navigation, the sidebar, and plain messages in place of errors."""

import logging
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from qviz.dataset import InputError
from qviz.models import warm_up
from qviz.models.settings import Settings
from qviz.resources import ROOT
from qviz.ui import session
from qviz.ui.guard import Guard, is_loopback, team_mode
from qviz.ui.map_view import PLOTLY_ROUTE
from qviz.ui.widgets import STYLES, say

SHOWN_AFTER = 2  # seconds; the sidebar lists only work that is worth cancelling
PAGES = {
    "overview": "dashboard",
    "data": "table",
    "models": "leaderboard",
    "map": "map",
    "clusters": "bubble_chart",
    "hashing": "grid_on",
    "tags": "account_tree",
    "recommend": "recommend",
}


def server_options() -> dict[str, Any]:
    """Keywords for st.App."""
    if not team_mode() and not is_loopback(st.get_option("server.address")):
        sys.exit("qviz listens only on this machine. To serve others, use `qviz --team --host ADDRESS`.")
    return {
        "middleware": [Middleware(Guard)],
        "routes": [PLOTLY_ROUTE],
        "on_script_error": _explain,
        "lifespan": _head_start,
    }


@asynccontextmanager
async def _head_start(app: object) -> AsyncIterator[None]:
    """While the browser is still opening, load or compile what the first picture needs."""

    def load() -> None:
        warm_up("quantum", "ranking")
        import_module("sklearn.cluster")

    threading.Thread(target=load, name="qviz-head-start").start()
    yield


def page_path(name: str) -> str:
    return str(ROOT / "pages" / f"{name}.py")


def navigate() -> None:
    st.set_page_config("qviz", "◍", "wide", 230)
    st.html(STYLES)
    pages = [st.Page(page_path(name), title=name.title(), icon=f":material/{icon}:") for name, icon in PAGES.items()]
    page = st.navigation(pages)
    try:
        with st.sidebar:
            _sidebar()
    except InputError as error:
        say(str(error), "problem")
        if page.title != "Data":  # which offers a way out
            return
    try:
        page.run()
    except InputError as error:
        say(str(error), "problem")


def _sidebar() -> None:
    project, chosen = session.project(), session.settings()
    with st.container(gap="xxsmall"):
        say("Data in view", "caption")
        say(project.data.name, "title")
        say(project.data.describe(), "caption")
        if project.data.simulated:
            say("The ratings are simulated and the tags model-labelled.", "caption")
    choices = list(dict.fromkeys([Settings(), *project.fitted(), chosen]))
    # A new widget for each view: a slow browser can still send the old one's value, which must not count as a choice.
    key = f"model in view {st.session_state.get('views', 0)}"
    picked = st.selectbox("Model in view", choices, choices.index(chosen), lambda settings: settings.label, key)
    if picked != chosen and picked in choices:
        session.choose(picked)
        st.rerun()
    if project.trouble:
        say(project.trouble, "problem")
    if project.model(chosen) is None:
        session.start_fit(chosen)
    if project.jobs.running():
        _keep_alive()


@st.fragment(run_every=1)
def _keep_alive() -> None:
    """Asking after a job tells it that its visitor is still here, on whichever page."""
    for job in session.project().jobs.running():
        if not job.over and job.age > SHOWN_AFTER:
            with st.container(gap=None):
                st.progress(job.share, job.label)
                st.button("Cancel", key=f"cancel {id(job)}", type="tertiary", on_click=job.cancel)


def _explain(error: Exception) -> bool:
    if isinstance(error, InputError):
        say(str(error), "problem")
    else:
        logging.getLogger("qviz").error("A page failed", exc_info=error)
        say(
            "Something went wrong on this page. Your data and models are safe; the server's log has details.", "problem"
        )
    return True
