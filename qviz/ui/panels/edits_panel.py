"""The user's edits of any kind: making one, listing them, and undoing them."""

from collections.abc import Callable, Collection, Mapping

import pandas as pd
import streamlit as st

from qviz.edits import CHOICE, CLUSTER_EDITS, ITEM_EDITS, Edit, Edits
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


def _listed(kinds: Collection[str]) -> list[Edit]:
    """The edits of some kinds, by default those of tags and columns. A kept choice has its own controls."""
    edits = session.data().edits
    elsewhere = {CHOICE, *CLUSTER_EDITS["items"], *CLUSTER_EDITS["users"]}
    return edits.of(*kinds) if kinds else [edit for edit in edits if edit.kind not in elsewhere]


def last_edit(kinds: Collection[str] = ()) -> None:
    """The latest edit of these kinds, if there is one, with its Undo button."""
    if edits := _listed(kinds):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
            say(_in_words(edits[-1]), "caption")
            st.button("Undo", "undo edit", icon=":material/undo:", on_click=_undo, args=(edits[-1],))


def edit_list(idle: Collection[Edit], kinds: Collection[str] = ()) -> None:
    """The edits of these kinds, the latest first, and a way to undo any one.

    Those in `idle` name something that the data lacks. It may map each to the reason.
    """
    edits, listed = session.data().edits, _listed(kinds)
    if not listed:
        say(
            "You have made no edits."
            if kinds
            else "You have made no edits. Click a tag to hide, merge, rename or move it."
        )
        return
    say("They are saved with this data, outlast a refit, and apply to every page and the report.", "caption")
    numbered = {f"{number}. {_in_words(edit)}": edit for number, edit in reversed(list(enumerate(listed, 1)))}
    with st.form(f"undo one {edits.key}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        key = f"edit to undo {edits.key}"
        st.selectbox("Edit", list(numbered), key=key, width=480)
        st.form_submit_button("Undo it", on_click=lambda: _undo(numbered[st.session_state[key]]))
    reasons = idle if isinstance(idle, Mapping) else dict.fromkeys(idle, NO_EFFECT)
    notes = [reasons.get(edit, "") for edit in numbered.values()]
    frame = pd.DataFrame({"Edit": list(numbered), "Note": notes})
    table(frame if any(notes) else frame[["Edit"]], "edits")
