"""What this browser tab has in view. The tab holds only names; the data and models belong to the project."""

from collections.abc import Callable, Hashable
from concurrent.futures import wait
from contextlib import suppress
from functools import cache
from typing import TypeVar

import streamlit as st

from qviz.dataset import Dataset, InputError
from qviz.evaluation.comparison import Comparison, compare
from qviz.evaluation.splits import Split
from qviz.models.base import Model
from qviz.models.settings import Settings
from qviz.progress import Progress
from qviz.reading.demo import demo
from qviz.storage.workspace import Workspace
from qviz.study.map_scene import scene
from qviz.study.opening import Opened
from qviz.ui import guard
from qviz.ui.jobs import Cancelled, Job
from qviz.ui.project import Project, exists, project_of, remember

T = TypeVar("T")
PATIENCE = 0.7  # seconds; quicker work never shows a progress bar
POLL = 0.3

# What a new team visitor sees instead of the demo. The command sets it from its files.
starter: Opened | None = None


@cache
def the_demo() -> Opened:
    return Opened(demo())


def workspace() -> Workspace:
    if not guard.team_mode():
        return Workspace.personal()
    key = st.context.cookies.get(guard.COOKIE)
    if not key or not guard.is_key(key):
        raise InputError("Your private workspace needs a cookie. Allow cookies for this site, and reload the page.")
    return Workspace.of_visitor(key)


def _view() -> tuple[str, Settings]:
    # Another tab may have deleted the data that this one had in view.
    if "view" not in st.session_state or not exists(workspace(), st.session_state.view[0]):
        if last := workspace().last_view():
            set_view(*last)
        else:
            _open_first(starter or the_demo())
    digest, settings = st.session_state.view
    return digest, settings


def _open_first(opened: Opened) -> None:
    """A workspace that cannot be written must not keep anyone from looking around."""
    try:
        show(opened)
    except InputError as error:
        remember(workspace(), opened.data).trouble = f"Nothing is being saved. {error}"
        st.session_state.view = opened.data.digest, Settings()


def project() -> Project:
    return project_of(workspace(), _view()[0])


def digest() -> str:
    """That of the data in view, which is known even if its saved copy is damaged."""
    return _view()[0]


def data() -> Dataset:
    return project().data


def settings() -> Settings:
    """Those of the model in view, which may not be fitted yet."""
    return _view()[1]


def show(opened: Opened) -> None:
    """Save new data in the workspace and bring it into view. On failure the view stays as it was."""
    first = opened.keep_in(workspace())
    remember(workspace(), opened.data)
    set_view(opened.data.digest, first)


def set_view(digest: str, chosen: Settings) -> None:
    if st.session_state.get("view", (digest,))[0] != digest:
        # These name users and items of the other data.
        for name in ("map_item", "map_user"):
            st.query_params.pop(name, None)
        st.session_state.pop("selection", None)
    st.session_state.view = digest, chosen
    st.session_state.views = st.session_state.get("views", 0) + 1
    with suppress(InputError):  # the project reports an unwritable workspace
        workspace().set_view(digest, chosen)


def choose(chosen: Settings) -> None:
    """Bring a model into view; it is fitted when a page first needs it."""
    set_view(_view()[0], chosen)


def model() -> Model:
    """The model in view. While it is being fitted, this shows progress and ends the page."""
    return fit(settings())


def mapped_model() -> Model:
    """The model in view, once its default map is ready too."""
    found = model()
    background(("map", found.key), "Drawing the map", lambda progress: bool(scene(found, progress=progress)))
    return found


def start_fit(wanted: Settings) -> Job:
    current = project()
    return current.jobs.start(wanted, f"Fitting {wanted.label}", lambda progress: current.fit(wanted, progress))


def fit(wanted: Settings) -> Model:
    """The model with these settings. While it is being fitted, this shows progress and ends the page."""
    current = project()
    while (found := current.model(wanted)) is None:
        if not _finished(start_fit(wanted), wanted):
            st.stop()
        current.jobs.forget(wanted)
    return found


def comparison(contenders: tuple[Settings, ...], split: Split) -> Comparison:
    """The leaderboard of the data in view. Until it is ready, this shows progress and ends the page."""
    ratings = data()
    return background(
        (contenders, split), "Comparing models", lambda p: compare(ratings, contenders, split, progress=p)
    )


def background(key: Hashable, label: str, work: Callable[[Progress], T]) -> T:
    """The result of slow work on the data in view. Until it is ready, this shows progress and ends the page.

    `key` names the work among the project's jobs; for work on a model, it is a tuple that holds `model.key`.
    `work` must not call Streamlit, and is cancelled through the
    Progress that it is given.
    """
    result = when_ready(key, label, work)
    if result is None:
        st.stop()
    return result


def when_ready(key: Hashable, label: str, work: Callable[[Progress], T], patience: float = PATIENCE) -> T | None:
    """Like `background`, but gives None meanwhile, so that the rest of the page can be drawn."""
    job = project().jobs.start(key, label, work)
    result: T | None = job.future.result() if _finished(job, key, patience) else None
    return result


def _finished(job: Job, key: Hashable, patience: float = PATIENCE) -> bool:
    if not job.over:
        wait([job.future], patience)
    widget = f"job {key}"
    if job.cancelled:
        st.info(f"Cancelled: {job.label}.")
        st.button("Start again", key=widget, on_click=project().jobs.forget, args=(key,))
        return False
    if not job.future.done():
        watch(job, widget)
        return False
    if isinstance(job.future.exception(), Cancelled):
        st.rerun()
    if job.future.exception() and not isinstance(job.future.exception(), InputError):
        project().jobs.forget(key)  # it may be a passing fault, such as a lack of memory, so the next visit tries again
    job.future.result()  # raises what the work raised
    return True


@st.fragment(run_every=POLL)
def watch(job: Job, key: str) -> None:
    if job.over:
        st.rerun()
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.progress(job.share, f"**{job.label}.** {job.doing}")
        st.button("Cancel", key=f"cancel {key}", on_click=job.cancel)
