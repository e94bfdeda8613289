"""Saved work: every data set with its models, to open, rename, delete, restore and download.

Each control's key names its target, so one that stays on screen can never come to belong to another.
"""

import io
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import streamlit as st

from qviz.clustering.choice import with_view
from qviz.dataset import InputError
from qviz.storage.entries import SavedData, SavedModel
from qviz.storage.file import Contents, write
from qviz.storage.following import WAY_IN, as_first_read
from qviz.storage.opening import first_view
from qviz.storage.view import View, model_code
from qviz.ui import address, session
from qviz.ui.server import projects
from qviz.ui.widgets import download, problems_here, say
from qviz.words import listed


def saved_work() -> None:
    """The tab that lists the workspace."""
    workspace = session.workspace()
    say("Data and models are saved as you work. What you delete can be restored until you erase it.", "caption")
    entries = workspace.entries()
    for entry in entries:
        with st.container(border=True, gap="xsmall", key=f"entry {entry.digest}"):
            _data_row(entry)
            for model in workspace.models(entry.digest):
                _model_row(entry, model)
    if workspace.entry(address.view().data):
        with problems_here():
            _export()
    gone = [(entry, None) for entry in workspace.entries(deleted=True)]
    models = [(entry, model) for entry in entries for model in workspace.models(entry.digest, deleted=True)]
    if gone or models:
        say("Deleted", "title")
        for entry, deleted in [*gone, *models]:
            _deleted_row(entry, deleted)


def _data_row(entry: SavedData) -> None:
    workspace, here = session.workspace(), entry.digest == address.view().data
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            say(entry.name, "title")
            say(_description(entry), "caption")
        if st.button("In view" if here else "Open", key=f"open {entry.digest}", disabled=here):
            with problems_here():
                session.open_view(first_view(projects.project_of(workspace, entry.digest).data, entry.settings))
                st.rerun()
        _rename(entry.digest, entry.name, partial(projects.rename, workspace, entry.digest))
        confirm("Delete", entry.digest, f"Delete “{entry.name}” and its models?", partial(delete_data, entry))
    if entry.lost:
        say(f"The record of this data is damaged, and lost its {listed(entry.lost, 8)}. It may still open.", "problem")


def _description(entry: SavedData) -> str:
    files = [source.get("name") or source["path"] for source in entry.sources]
    options = ", ".join(f"{name} = {value}" for name, value in entry.given.items())
    saved = time.strftime("%d %b %Y, %H:%M", time.localtime(entry.saved)) if entry.saved else ""
    earlier = session.workspace().entry(entry.follows)
    parts = [
        entry.summary,
        f"follows “{earlier.name}”" if earlier else "",
        saved,
        f"from {listed(files, 3)}" if files else "",
        f"read with {options}" if options else "",
    ]
    return " · ".join(filter(None, parts))


def _model_row(entry: SavedData, model: SavedModel) -> None:
    key = f"{entry.digest} {model.stem}"
    with st.container(horizontal=True, vertical_alignment="center", key=f"model {key}"):
        if model.settings is None:
            say("The record of one model is damaged. Fit that model again, or delete it.", "problem")
        else:
            say(f"Model: {model.label}" + (f" ({model.settings.label})" if model.name else ""))
            rename = partial(session.workspace().rename_model, entry.digest, model.stem)
            _rename(key, model.name, rename, kind="tertiary")
        question = f"Delete the model “{model.label}” of “{entry.name}”?"
        confirm("Delete", key, question, partial(delete_model, entry.digest, model), kind="tertiary")


def _deleted_row(entry: SavedData, model: SavedModel | None) -> None:
    workspace = session.workspace()
    if model:
        key, what = f"{entry.digest} {model.stem}", f"the model “{model.label}” of “{entry.name}”"
        restore, erase = (
            partial(act, entry.digest, model.stem) for act in (workspace.restore_model, workspace.erase_model)
        )
    else:
        key, what = entry.digest, f"“{entry.name}” with its models"
        restore, erase = (partial(act, entry.digest) for act in (workspace.restore, workspace.erase))
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"deleted {key}"):
        say(what[0].upper() + what[1:])
        st.button("Restore", key=f"restore {key}", on_click=restore)
        confirm("Erase", key, f"Erase {what} for good? This cannot be undone.", erase)


def _rename(key: str, name: str, rename: Callable[[str], None], kind: str = "secondary") -> None:
    with st.popover("Rename", key=f"rename {key} {name}", type=kind), st.form(f"name {key} {name}", border=False):  # type: ignore[arg-type]
        wanted = st.text_input("New name", name, max_chars=80, key=f"new name {key} {name}")
        if st.form_submit_button("Save the name", key=f"save name {key}"):
            with problems_here():
                rename(wanted)
                st.rerun()


def confirm(verb: str, key: str, question: str, act: Callable[[], None], kind: str = "secondary") -> None:
    """A button that asks its question before it acts. `key` names what it acts on."""
    with st.popover(verb, key=f"ask to {verb.lower()} {key}", type=kind):  # type: ignore[arg-type]
        say(question)
        st.button(f"Yes, {verb.lower()} it", key=f"{verb.lower()} {key}", type="primary", on_click=act)


def delete_data(entry: SavedData) -> None:
    """Delete a data set and its models, and offer to undo that."""
    projects.delete(session.workspace(), entry.digest)
    before = address.view()
    if entry.digest == before.data:
        session.open_view(session.usual_view())
    workspace = session.workspace()
    possible = partial(workspace.entry, entry.digest, deleted=True)
    _offer_undo(entry.name, partial(workspace.restore, entry.digest), possible, before)


def delete_model(digest: str, model: SavedModel) -> None:
    """Delete one model of the data with this digest, and offer to undo that."""
    before = address.view()
    if model.settings and (before.data, before.model) == (digest, model_code(model.settings)):
        session.leave_model("")
    projects.delete_model(session.workspace(), digest, model)
    workspace = session.workspace()
    possible = partial(workspace.can_restore_model, digest, model.stem)
    _offer_undo(model.label, partial(workspace.restore_model, digest, model.stem), possible, before)


def _offer_undo(name: str, restore: Callable[[], None], possible: Callable[[], object], before: View) -> None:
    st.session_state.undo = f"Deleted “{name}”.", restore, possible, before, address.view()


def undo_banner() -> None:
    """The last deletion can be undone on the spot for as long as the view stays as it was left."""
    if "undo" not in st.session_state:
        return
    news, restore, possible, before, after = st.session_state.undo
    if after != address.view() or not possible():
        del st.session_state.undo
        return

    def undo() -> None:
        del st.session_state.undo
        restore()
        address.go(before)

    with st.container(horizontal=True, vertical_alignment="center", border=True):
        say(news)
        st.button("Undo", on_click=undo)


def _export() -> None:
    current, view = session.project(), address.view()
    entry = current.workspace.entry(current.data.digest)
    first = session.settings()

    def content() -> bytes:
        names = current.listed()
        models = tuple(
            model for each in sorted(names, key=lambda each: each != first) if (model := current.model(each))
        )
        if entry is None:
            raise InputError("This data is no longer here.")
        settings = entry.settings | {
            "model": asdict(first),
            "reading": entry.given or entry.settings.get("reading", {}),
            "choices": {
                name: text
                for name, text in view.choices.items()
                if name not in ("data_tab", WAY_IN) and text[:1] != "~"
            },
            "names": {model_code(each): name for each, name in names.items() if name},
        }
        stream = io.BytesIO()
        data = as_first_read(current.data, entry).with_edits(with_view(current.data.edits, view.choices))
        write(stream, Contents(data, models, settings))
        return stream.getvalue()

    download("Download the data in view and its models (.qviz)", content, "work.qviz", "application/zip")
