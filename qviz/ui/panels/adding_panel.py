"""Whether an upload adds to the data in view, and what comes along when it does."""

from dataclasses import asdict

import numpy as np
import streamlit as st

from qviz.clustering.choice import with_view
from qviz.dataset import InputError
from qviz.maps.scene import first_entry
from qviz.reading import Options
from qviz.storage.following import WAY_IN, as_first_read, lasting_choices
from qviz.storage.opening import Opened
from qviz.storage.view import View
from qviz.storage.workspace import Sources
from qviz.ui import address, controls, selection, session
from qviz.ui.widgets import say
from qviz.updating.adding import add

ADD = "add"
CHANGES_TAB = "What changed"
_WAYS = {"open": "Open as other data", ADD: "Add to the data in view"}
_MEANINGS = {
    "open": "The upload takes the place of the data in view, which stays under Saved work.",
    ADD: "Upload the newer ratings or a whole new export. The map, the clusters and your edits stay in place.",
}


def way_in() -> None:
    """The choice between opening an upload and adding it, with what that will do."""
    with st.container(horizontal=True, vertical_alignment="center"):
        way = controls.segments("An upload", WAY_IN, _WAYS, format_func=_WAYS.get, label_visibility="collapsed")
        say(_MEANINGS[way], "caption")


def is_adding() -> bool:
    return address.view().choices.get(WAY_IN) == ADD


def add_to(digest: str, sources: Sources, options: Options) -> None:
    """Add ratings to the data in view, save the result beside it, and bring that into view.

    Raises:
        InputError: If they cannot be added. Nothing has changed then.
    """
    before, workspace = address.view(), session.workspace()
    if before.data != digest:
        raise InputError("Other data has come into view since these files were uploaded. Discard them, or go back.")
    old = session.data()
    addition = add(as_first_read(old, workspace.entry(digest)), sources, options)
    if addition.data.digest == digest:
        session.tell(f"Nothing is new, so “{old.name}” stays as it is. {addition.summary}")
        return
    new = addition.data.with_edits(with_view(old.edits, before.choices))
    choices = lasting_choices(before.choices)
    chosen = [
        first_entry(new, side) + new.rows(side, old.ids(side)[selection.rows(side)]) for side in ("items", "users")
    ]
    known = workspace.entry(new.digest)
    shown = session.settings()
    model = {} if shown.model_kind.role == "imported" else asdict(shown)
    session.show(Opened(new, settings={"model": model, "choices": choices}, follows=digest))
    session.take_models_along(before, is_known=bool(known))
    session.open_view(View(new.digest, address.view().model, choices=choices))
    address.choose({"data_tab": CHANGES_TAB})
    selection.select(np.concatenate(chosen))
    if known:
        session.tell(f"The result is the same data as “{known.name}”, which is in view with the models that it had.")
    if before.page != "data":  # where the tab says it
        session.tell(addition.summary)
