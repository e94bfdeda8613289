"""Renaming, merging and splitting clusters or segments, and moving their members."""

from collections.abc import Callable

import numpy as np
import streamlit as st

from qviz.catalogue.directory import directory
from qviz.clustering import recording
from qviz.clustering.clusters import Clustering, find_clusters
from qviz.dataset import Array, Side
from qviz.edits import CLUSTER_EDITS, Edit
from qviz.models.base import Model
from qviz.ui import address, controls, picker, selection, widgets
from qviz.ui.panels import edits_panel
from qviz.ui.widgets import say
from qviz.words import counted


def edit_bar(found: Clustering) -> None:
    """A cluster to edit, the ways to edit it, and the last edit with its Undo."""
    noun = found.noun
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown("Edit", width="content")
        at = controls.select(
            f"{noun.title()} to edit",
            f"edited_{noun}",
            range(len(found.names)),
            code=lambda position: str(found.numbers[position]),
            format_func=found.names.__getitem__,
            label_visibility="collapsed",
            width=280,
        )
        with st.popover("Rename", key=_key("rename", found, at)), st.form(_key("renaming", found, at), border=False):
            name = st.text_input("New name", found.names[at], max_chars=recording.LONGEST_NAME)
            if st.form_submit_button("Rename it"):
                _record(found, lambda: recording.rename(found, at, name))
        if others := [position for position in range(len(found.names)) if position != at]:
            with st.popover("Merge", key=_key("merge", found, at)), st.form(_key("merging", found, at), border=False):
                apart = np.linalg.norm(found.centers - found.centers[at], axis=1)
                into = _other(found, "Merge it into (the most alike first)", sorted(others, key=apart.__getitem__))
                if st.form_submit_button("Merge them"):
                    _record(
                        found,
                        lambda: recording.merge(found, at, into),
                        lambda: address.choose({f"edited_{noun}": str(found.numbers[into])}),
                    )
        splitting = st.button("Split in two", key=f"split {noun}")
        with st.popover(f"Move {'items' if found.side == 'items' else 'people'} here", key=_key("move", found, at)):
            _move_by_name(found, at)
        if len(chosen := selection.rows(found.side)):
            from_selection(found.model, found.side, chosen)
        edits_panel.last_edit(CLUSTER_EDITS[found.side])
    if splitting:
        _record(found, lambda: recording.split(found, at))


def from_selection(model: Model, side: Side, rows: Array) -> None:
    """One button that makes a cluster or a segment of some rows, or moves them into one."""
    found = find_clusters(model, side)
    with st.popover(f"Make a {found.noun}", key=_key("selection", found), icon=":material/add_circle:"):
        with st.form(_key("making", found), border=False):
            hint = "Leave it empty for an automatic one"
            name = st.text_input("Its name", max_chars=recording.LONGEST_NAME, placeholder=hint)
            if st.form_submit_button(f"Make a {found.noun} of {counted(len(rows), side)}", type="primary"):
                _record(found, lambda: recording.make(found, rows, name), then=selection.clear)
        with st.form(_key("moving", found), border=False):
            into = _other(found, "Or move them into", list(range(len(found.names))))
            if st.form_submit_button("Move them"):
                _record(found, lambda: recording.move(found, rows, into), then=selection.clear)


def idle_notice(found: Clustering) -> None:
    """Say so if some edits no longer apply."""
    if found.idle:
        edit, reason = next(iter(found.idle.items()))
        more = (
            f" So it is with {counted(len(found.idle) - 1, 'more edit')}; see Your edits."
            if len(found.idle) > 1
            else ""
        )
        say(f"An edit does not fully apply here. {edit}: {reason[0].lower()}{reason[1:]}.{more}", "problem")


def _move_by_name(found: Clustering, into: int) -> None:
    data, name = found.model.data, f"{found.side}_to_move"
    ids = picker.pick_several(found.side.title(), name, directory(data, found.side), width=360)
    say("To move many at once, lasso them on the map.", "caption")
    if st.button("Move them here", disabled=not ids):
        rows = data.rows(found.side, ids)
        _record(found, lambda: recording.move(found, rows, into), then=lambda: address.choose({name: None}))


def _other(found: Clustering, label: str, positions: list[int]) -> int:
    return found.names.index(st.selectbox(label, [found.names[position] for position in positions], width=320))


def _key(verb: str, found: Clustering, position: int = -1) -> str:
    """A new key closes a popover and empties its form once an edit is made, or the clusters are others."""
    return f"{verb} {found.noun} {position} {found.model.key}"


def _record(found: Clustering, edit: Callable[[], Edit], then: Callable[[], None] = lambda: None) -> None:
    with widgets.problems_here():
        made = edit()
        edits_panel.make(lambda edits: recording.recorded(edits, found, made))
        then()
        st.rerun()
