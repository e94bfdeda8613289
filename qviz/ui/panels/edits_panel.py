"""The user's edits of any kind: making one, listing them, and undoing them."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from qviz.edits import ITEM_EDITS, Edit, Edits
from qviz.ui import session
from qviz.ui.widgets import say, table

NO_EFFECT = "No effect here"


def make(change: Callable[[Edits], Edits]) -> None:
    """Change the edits of the data in view. As a widget's callback, this comes before the page is drawn."""
    session.project().edit(change)


def _undo(edit: Edit) -> None:
    """Another tab may have changed the list since it was drawn, so an edit is found by what it is."""

    def without(edits: Edits) -> Edits:
        positions = [position for position, each in enumerate(edits) if each == edit]
        return edits.undo(positions[-1]) if positions else edits

    make(without)


def _in_words(edit: Edit) -> str:
    """An item goes by its name, if the data has it."""
    data = session.data()
    if edit.kind in ITEM_EDITS and (row := data.rows("items", [edit.subject])[0]) >= 0:
        return edit.describe(f"“{data.names('items')[row]}”")
    return str(edit)


def last_edit() -> None:
    """The latest edit, if there is one, with its Undo button."""
    if edits := session.data().edits:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
            say(_in_words(edits.made[-1]), "caption")
            st.button("Undo", "undo edit", icon=":material/undo:", on_click=_undo, args=(edits.made[-1],))


def edit_list(idle: tuple[Edit, ...]) -> None:
    """Every edit, the latest first, and a way to undo any one. Those in `idle` name something that the data lacks."""
    edits = session.data().edits
    if not edits:
        say("You have made no edits. Click a tag to hide, merge, rename or move it.")
        return
    say("They are saved with this data, outlast a refit, and apply to every page and the report.", "caption")
    numbered = {f"{number}. {_in_words(edit)}": edit for number, edit in reversed(list(enumerate(edits, 1)))}
    with st.form(f"undo one {edits.key}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        key = f"edit to undo {edits.key}"
        st.selectbox("Edit", list(numbered), key=key, width=480)
        st.form_submit_button("Undo it", on_click=lambda: _undo(numbered[st.session_state[key]]))
    without_effect = set(idle)
    notes = [NO_EFFECT if edit in without_effect else "" for edit in numbered.values()]
    frame = pd.DataFrame({"Edit": list(numbered), "Note": notes})
    table(frame if any(notes) else frame[["Edit"]], "edits")
