"""Waiting for slow work on the data in view: fits, maps and comparisons, with progress and a way to cancel."""

from collections.abc import Callable, Hashable
from concurrent.futures import wait
from dataclasses import replace
from functools import partial
from typing import TypeVar

import streamlit as st

from qviz.clustering.choice import as_in_view
from qviz.dataset import InputError
from qviz.evaluation.comparison import Comparison, compare
from qviz.evaluation.splits import Split
from qviz.maps.scene import Scene, scene
from qviz.models.base import Model
from qviz.models.settings import Settings
from qviz.progress import Progress
from qviz.ui import address, controls, session
from qviz.ui.server.jobs import Cancelled, Job
from qviz.ui.widgets import say

T = TypeVar("T")
PATIENCE = 0.7  # seconds; quicker work never shows a progress bar
POLL = 0.3  # seconds between looks at a job: prompt to the eye, and light on the server


def model() -> Model:
    """The model in view. While it is being fitted, this shows progress and ends the page."""
    return fit(session.settings())


def mapped_model() -> Model:
    """The model in view, once its default map is ready too."""
    found = model()
    scene_in_view(found)
    return found


def scene_in_view(
    model: Model, show: str = "items", method: str = "tied", dimensions: int = 2, only: frozenset[int] | None = None
) -> Scene:
    """A map of a model from `model` or `fit`. Until it is ready, this shows progress and ends the page."""
    key = ("map", model.key, show, method, dimensions, None if only is None else hash(only))
    return background(key, "Drawing the map", partial(scene, model, show, method, dimensions, only))


def start_fit(wanted: Settings) -> Job:
    """The job that fits this model, started unless it is running. A deleted model raises Unavailable."""
    project = session.project()
    if project.was_deleted(wanted):
        raise session.Unavailable(f"The model {wanted.label} has been deleted.", wanted)
    return project.jobs.start(wanted, f"Fitting {wanted.label}", lambda progress: project.fit(wanted, progress))


def start_model_in_view() -> None:
    """Have it fitted, whichever page is open. If that is cancelled or refused, go back to the model before it."""
    wanted = session.settings()
    if session.project().model(wanted) is None:
        job = start_fit(wanted)
        refusal = job.future.exception() if job.future.done() and not job.cancelled else None
        news = f"Cancelled: {job.label}." if job.cancelled else f"{wanted.label} was not fitted. {refusal}"
        # A link's model stays in view with its reason, since nothing may take its place unasked.
        ours = job.cancelled or (isinstance(refusal, InputError) and "earlier_model" in st.session_state)
        if ours and session.leave_model(news):
            st.rerun()


def fit(wanted: Settings) -> Model:
    """The model with these settings, clustered as in the view. Until then, this shows progress and ends the page."""
    project = session.project()
    while (found := project.model(wanted)) is None:
        job = start_fit(wanted)
        if not job.over:
            wait([job.future], PATIENCE)
        start_model_in_view()
        if not _finished(job, wanted, 0):
            controls.end_page()
        project.jobs.forget(wanted)
    return as_in_view(found, address.view().choices)


def comparison(contenders: tuple[Settings, ...], split: Split) -> Comparison:
    """The leaderboard of the data in view. Until it is ready, this shows progress and ends the page."""
    project = session.project()
    found = background(
        (contenders, split),
        "Comparing models",
        lambda progress: compare(project.data, contenders, split, progress=progress, lenient=True),
    )
    own = {each.title: name for each, name in project.listed().items() if name and each.goal == found.goal}
    taken = {result.name for result in found.results}
    own = {title: f"{name} ({title})" if name in taken - {title} else name for title, name in own.items()}
    results = (
        result if result.baseline else replace(result, name=own.get(result.name, result.name))
        for result in found.results
    )
    return replace(found, results=tuple(results))


def background(key: Hashable, label: str, work: Callable[[Progress], T]) -> T:
    """The result of slow work on the data in view. Until it is ready, this shows progress and ends the page.

    `key` names the work among the project's jobs; for work on a model, it is a tuple that holds `model.key`.
    `work` must not call Streamlit, and is cancelled through the Progress that it is given.
    """
    result = when_ready(key, label, work)
    if result is None:
        controls.end_page()
    return result


def when_ready(key: Hashable, label: str, work: Callable[[Progress], T], patience: float = PATIENCE) -> T | None:
    """Like `background`, but gives None meanwhile, so that the rest of the page can be drawn."""
    job = session.project().jobs.start(key, label, work)
    result: T | None = job.future.result() if _finished(job, key, patience) else None
    return result


def _finished(job: Job, key: Hashable, patience: float = PATIENCE) -> bool:
    jobs, widget = session.project().jobs, f"job {key}"
    if not job.over:
        wait([job.future], patience)
    if job.cancelled:
        say(f"Cancelled: {job.label}.")
        st.button("Start again", key=widget, on_click=jobs.forget, args=(key,))
        return False
    if not job.future.done():
        watch(job, widget)
        return False
    if isinstance(job.future.exception(), Cancelled):
        st.rerun()
    if job.future.exception() and not isinstance(job.future.exception(), InputError):
        jobs.forget(key)  # it may be a passing fault, such as a lack of memory, so the next visit tries again
    job.future.result()  # raises what the work raised
    return True


@st.fragment(run_every=POLL)
def watch(job: Job, key: str) -> None:
    """Show a job's progress with a Cancel button, and run the page again once it is over."""
    if job.over:
        st.rerun()
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.progress(job.share, f"**{job.label}.** {job.doing}")
        st.button("Cancel", key=f"cancel {key}", on_click=job.cancel)
