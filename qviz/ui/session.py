"""The data and the model of this tab's view. The view holds only their names; they belong to the project."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

import streamlit as st

from qviz.dataset import Dataset, InputError
from qviz.models import goals_for
from qviz.models.settings import Settings
from qviz.reading.demo import demo
from qviz.storage.opening import Opened, first_view
from qviz.storage.view import View, model_code, model_settings
from qviz.storage.workspace import Workspace
from qviz.ui import address
from qviz.ui.server import guard
from qviz.ui.server.projects import Project, exists, project_of, remember

# These are in the units of one model's vectors or scores.
MODEL_CHOICES = ("thresholds", "epsilon", "grid_width", "grid_axes", "bucket", "card_of")

# What a new team visitor sees instead of the demo. The command sets it from its files.
starter: Opened | None = None


class Unavailable(InputError):
    """The view names data or a model that this visitor does not have. Nothing may be shown in its place."""

    def __init__(self, message: str, model: Settings | None = None) -> None:
        super().__init__(message)
        self.model = model  # one that was deleted


@cache
def the_demo() -> Opened:
    """The simulated data that a new workspace starts with."""
    return Opened(demo())


def workspace() -> Workspace:
    """This visitor's workspace."""
    if not guard.team_mode():
        return Workspace.personal()
    key = st.context.cookies.get(guard.COOKIE)
    if not key or not guard.is_key(key):
        raise InputError("Your private workspace needs a cookie. Allow cookies for this site, and reload the page.")
    return Workspace.of_visitor(key)


def tell(news: str) -> None:
    """Say something once, at the top of the next page that is drawn."""
    st.session_state.setdefault("news", []).append(news)


def usual_view() -> View:
    """Where to start when the address names no data: the last view, the latest data, or what everyone starts with."""
    try:
        if last := workspace().last_view():
            return last
    except InputError as error:
        tell(str(error))
    if entries := workspace().entries():
        with suppress(InputError):  # a damaged one says so once it is in view
            return _noted(first_view(project_of(workspace(), entries[0].digest).data, entries[0].settings))
        return View(entries[0].digest)
    opened = starter or the_demo()
    return View(opened.data.digest) if workspace().entry(opened.data.digest, deleted=True) else _take_in(opened)


def _take_in(opened: Opened) -> View:
    """A workspace that cannot be written must not keep anyone from looking around."""
    try:
        return _noted(_keep(opened))
    except InputError as error:
        remember(workspace(), opened.data).trouble = f"Nothing is being saved. {error}"
        return first_view(opened.data)


def _keep(opened: Opened) -> View:
    view = opened.keep_in(workspace())
    remember(workspace(), opened.data)
    return view


def _noted(view: View) -> View:
    with suppress(InputError):  # the project reports an unwritable workspace
        workspace().set_view(view)
    return view


def project() -> Project:
    """The data in view, with its models and jobs."""
    digest = address.view().data
    if not exists(workspace(), digest):
        if deleted := workspace().entry(digest, deleted=True):
            raise Unavailable(f"The data “{deleted.name}” has been deleted.")
        # Every visitor may have these, so a link to them works for anyone.
        public = next((each for each in (starter, the_demo()) if each and each.data.digest == digest), None)
        if not public:
            raise Unavailable(
                "This address is for data that is not in your workspace. Ask whoever sent it for their .qviz file "
                "(Data → Saved work), upload that, and open the address again."
            )
        _take_in(public)
    return project_of(workspace(), digest)


def data() -> Dataset:
    """The data in view."""
    return project().data


def settings() -> Settings:
    """Those of the model in view, which may not be fitted yet."""
    try:
        return model_settings(address.view().model)
    except InputError as error:
        raise Unavailable(str(error)) from error


def show(opened: Opened) -> None:
    """Save new data in the workspace and bring it into view. On failure the view stays as it was."""
    open_view(_keep(opened))


def take_models_along(earlier: View, is_known: bool) -> None:
    """List the models of an earlier view's data under the data now in view, to be fitted when they are needed.

    `is_known` says that the data in view was in the workspace before, with models and names of its own.
    """
    for model in workspace().models(earlier.data):
        if model.settings and model.settings.model_kind.role == "imported":
            if not is_known:
                tell(f"The vectors “{model.label}” stay with the earlier data. Upload them again for this.")
        elif model.settings and model.settings.goal in goals_for(data()):
            workspace().list_model(data().digest, model.settings, "" if is_known else model.name)
            if model.settings == model_settings(earlier.model):
                choose(model.settings)


def open_view(view: View) -> None:
    """Go to other data, which leaves the choices made on this data behind."""
    now = address.view()
    address.go(replace(_noted(view), page=now.page).choosing({"data_tab": now.choices.get("data_tab")}))


def choose(chosen: Settings) -> None:
    """Bring a model into view; it is fitted when a page first needs it."""
    project().ask_for(chosen)
    now = address.view()
    st.session_state.earlier_model = now.model
    _noted(View(now.data, model_code(chosen)))
    address.go(replace(now, model=model_code(chosen)).choosing(dict.fromkeys(MODEL_CHOICES)))


def leave_model(news: str) -> bool:
    """Go back from the model in view to one that is fitted, if there is one."""
    ready = {model_code(each): each for each in project().listed() if project().model(each) and each != settings()}
    if ready:
        back = ready.get(st.session_state.get("earlier_model", "")) or next(iter(ready.values()))
        tell(f"{news} {project().label(back)} is in view again.".strip())
        choose(back)
    return bool(ready)
