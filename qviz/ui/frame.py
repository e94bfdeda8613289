"""The frame around every page: navigation, the view, the sidebar, uploads, and plain messages in place of errors."""

import logging
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware

from qviz.dataset import InputError
from qviz.maps import projection
from qviz.models import warm_up
from qviz.reading.limits import MAX_INPUT_BYTES
from qviz.resources import ROOT
from qviz.storage.opening import first_settings
from qviz.storage.workspace import model_stem
from qviz.ui import address, controls, session, waiting
from qviz.ui.panels import saved_panel, upload_panel
from qviz.ui.server import map_files
from qviz.ui.server.guard import Guard, is_loopback, team_mode
from qviz.ui.widgets import STYLES, header, say

FITS_IN_BOX = 21  # letters of a model's name that the sidebar's select box shows
SHOWN_AFTER = 2  # seconds; the sidebar lists only work that is worth cancelling
# As SVG, since Streamlit takes a sign that is no emoji for an address, which the browser then fetches in every run.
ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><circle cx="5" cy="5" r="4" fill="#2b83ba"/>'
    '<circle cx="12.5" cy="7" r="3" fill="#e69f00"/><circle cx="7" cy="12.5" r="3" fill="#009e73"/></svg>'
)
PAGES = {  # each page's icon, and the question that it answers
    "overview": ("dashboard", "What is in this data, and where do I look next?"),
    "data": ("table", "Did it read my files correctly?"),
    "models": ("leaderboard", "Which model is best here, and by how much?"),
    "map": ("map", "What is near what?"),
    "clusters": ("bubble_chart", "Which groups exist, and are they real?"),
    "hashing": ("grid_on", "How does the grid cut the space, and how well does it find neighbours?"),
    "tags": ("account_tree", "Which tags lie within which?"),
    "recommend": ("recommend", "What would this person like, and why?"),
}


def server_options() -> dict[str, Any]:
    """Keywords for st.App."""
    if not team_mode() and not is_loopback(st.get_option("server.address")):
        sys.exit("qviz listens only on this machine. To serve others, use `qviz --team --host ADDRESS`.")
    # Streamlit keeps uploads in memory anyway. By way of a temporary file, a full disk would fail with no reason given.
    MultiPartParser.spool_max_size = MAX_INPUT_BYTES
    return {
        "middleware": [Middleware(Guard)],
        "routes": [map_files.route(st.get_option("server.baseUrlPath"))],
        "on_script_error": _explain,
        "lifespan": _head_start,
    }


@asynccontextmanager
async def _head_start(app: object) -> AsyncIterator[None]:
    """While the browser is still opening, load or compile what the first picture needs."""

    def load() -> None:
        warm_up("hybrid", "ranking")
        projection.warm_up()
        import_module("sklearn.cluster")

    threading.Thread(target=load, name="qviz-head-start").start()
    yield


def page_path(name: str) -> str:
    """The script of the page with this name."""
    return str(ROOT / "pages" / f"{name}.py")


def navigate() -> None:
    """Draw the frame, and run the page that the address names."""
    st.set_page_config("qviz", ICON, "wide", 230)
    st.html(STYLES)
    pages = [st.Page(page_path(name), title=name.title(), icon=f":material/{PAGES[name][0]}:") for name in PAGES]
    page = st.navigation(pages)
    name = page.title.lower()
    header(page.title, PAGES[name][1])
    controls.begin_page()
    try:
        address.follow(name, session.usual_view)
        upload_panel.uploader(shown=name == "data")
        with st.container(key="news"):
            upload_panel.outcome("upload")
            for news in st.session_state.get("news", ()):
                say(news, "lead")
            saved_panel.undo_banner()
        if _frame() or name == "data":  # which offers a way out
            page.run()
    except InputError as error:
        _refuse(error)
    st.session_state.pop("news", None)


def _frame() -> bool:
    """Draw the sidebar, and say whether the view's data and model are there."""
    try:
        with st.sidebar:
            _data_in_view()
            _model_in_view()
            waiting.start_model_in_view()
            if session.project().jobs.running():
                _keep_alive()
    except InputError as error:
        _refuse(error)
        return False
    return True


def _refuse(error: InputError) -> None:
    """Say why something cannot be shown and, if that is the view's data or model, offer the ways on."""
    say(str(error), "problem")
    if not isinstance(error, session.Unavailable):
        return
    workspace, view = session.workspace(), address.view()
    with st.container(horizontal=True):
        if workspace.entry(view.data, deleted=True):
            st.button("Restore it", type="primary", on_click=workspace.restore, args=(view.data,))
        if error.model:
            kept = workspace.can_restore_model(view.data, model_stem(error.model))
            st.button(
                "Restore it" if kept else "Fit it again",
                type="primary",
                on_click=session.project().ask_for,
                args=(error.model,),
            )
        if workspace.entry(view.data):
            st.button("Use the default model", on_click=session.choose, args=(first_settings(session.data()),))
        elif workspace.entries() or not workspace.entry(view.data, deleted=True):
            st.button("Open my own data", on_click=lambda: session.open_view(session.usual_view()))


def _data_in_view() -> None:
    project = session.project()
    with st.container(gap="xxsmall"):
        say("Data in view", "caption")
        say(project.data.name, "title")
        say(project.data.describe(), "caption")
        if project.data.simulated:
            say("The ratings are simulated and the tags model-labelled.", "caption")
    if project.trouble:
        say(project.trouble, "problem")


def _model_in_view() -> None:
    project, chosen = session.project(), session.settings()
    choices = list(dict.fromkeys([*project.listed(), chosen]))
    # The box cuts long names short, so a number tells them apart, and the caption has the rest.
    labels = {each: f"{number}. {project.label(each)}" for number, each in enumerate(choices, 1)}
    key, start = controls.widget("model in view", chosen, labels)

    def changed() -> None:
        with suppress(session.Unavailable):
            session.choose(st.session_state[key])

    with st.container(gap="xxsmall"):
        st.selectbox("Model in view", choices, choices.index(start), labels.__getitem__, key, on_change=changed)
        if len(chosen.label) > FITS_IN_BOX or project.label(chosen) != chosen.label:
            say(chosen.label, "caption")


@st.fragment(run_every=1)
def _keep_alive() -> None:
    """Asking after a job tells it that its visitor is still here, on whichever page."""
    try:
        running = session.project().jobs.running()
    except session.Unavailable:  # another tab has deleted the data
        st.rerun()
    for job in running:
        if not job.over and job.age > SHOWN_AFTER:
            with st.container(gap=None):
                st.progress(job.share, job.label)
                if st.button("Cancel", key=f"cancel {id(job)}", type="tertiary"):
                    job.cancel()
                    st.rerun()


def _explain(error: Exception) -> bool:
    if isinstance(error, InputError):
        say(str(error), "problem")
    else:
        logging.getLogger("qviz").error("A page failed", exc_info=error)
        say(
            "Something went wrong on this page. Your data and models are safe; the server's log has details.", "problem"
        )
    return True
