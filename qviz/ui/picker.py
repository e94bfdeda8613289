"""The one picker for items, users and tags. It never puts another in the place of the one asked for."""

import json
from collections.abc import Iterable
from typing import Any

import streamlit as st

from qviz.catalogue.directory import Directory
from qviz.ui import address, controls
from qviz.ui.widgets import say
from qviz.words import counted

LISTED = 2000  # the browser filters these as one types; Enter searches all


def pick(
    label: str, name: str, among: Directory, first: int | None = None, resets: Iterable[str] = (), **how: Any
) -> int | None:
    """The row that is picked, by default `first`. While a search is open or has failed, it is None.

    With no `first` the box starts empty and can be cleared; `is_open` then tells that from a search.
    """
    choices = address.view().choices
    wanted, typed = choices.get(name), choices.get(f"{name}_search")
    row = first if wanted is None else among.row(wanted)
    matches = among.search(typed) if typed else among.order[:0]
    row = None if typed is not None or row == -1 else row
    listed = list(dict.fromkeys([*matches[:LISTED].tolist(), *among.order[:LISTED].tolist()]))[:LISTED]
    rows = {among.label(each): each for each in (listed if row is None or row in listed else [row, *listed])}
    key, start = controls.widget(name, None if row is None else among.label(row), (list(rows), typed))

    def changed() -> None:
        text = st.session_state[key]
        found = [rows[text]] if text in rows else among.exactly(text) if text else []
        picked = among.ids[found[0]] if len(found) == 1 else None
        cleared = None if first is None else ""  # an empty search keeps `first` from taking the place
        address.choose({name: picked, f"{name}_search": None if picked else text or cleared, **dict.fromkeys(resets)})

    if key not in st.session_state:
        st.session_state[key] = start
    with st.container(gap="xxsmall", width=how.pop("width", 340)):
        how["placeholder"] = f"Choose a match for “{typed}”" if typed else how.get("placeholder", "Choose one")
        if len(among.order) > LISTED:
            how.setdefault(
                "help", f"The list has {LISTED:,} of {len(among.order):,}. Type and press Enter to search all."
            )
        st.selectbox(
            label, list(rows), None, key=key, on_change=changed, accept_new_options=True, filter_mode="contains", **how
        )
        if typed == "":
            return None
        if len(matches):
            which = f"The first {LISTED:,} are listed" if len(matches) > LISTED else "They head the list"
            say(f"“{typed}” matches {counted(len(matches), among.noun)}. {which} above.", "caption")
        elif is_open(name, row):
            say(f"There is no {among.noun} “{typed or wanted}”. Try a part of its name, or choose above.", "problem")
        if is_open(name, row):
            st.button(
                "Clear",
                f"clear {name}",
                type="tertiary",
                on_click=address.choose,
                args=({name: None, f"{name}_search": None},),
            )
    return row


def is_open(name: str, row: int | None) -> bool:
    """Whether something was asked for, and is not settled."""
    return row is None and bool({name, f"{name}_search"} & address.view().choices.keys())


def pick_several(label: str, name: str, among: Directory, **how: Any) -> list[str]:
    """The ids that are picked. What was typed and names none of them stays in the box, with a message."""
    try:
        wanted = [str(text) for text in json.loads(address.view().choices.get(name, "[]"))]
    except (ValueError, TypeError):
        wanted = []
    offered = list(dict.fromkeys([*wanted, *among.ids[among.order[:LISTED]]]))
    chosen = controls.several(label, name, offered, accept_new_options=True, filter_mode="contains", **how)
    found = {text: [among.row(text)] if among.row(text) >= 0 else among.exactly(text) for text in chosen}
    for text in [text for text, rows in found.items() if len(rows) != 1]:
        near = ", ".join(among.names[among.search(text)[:5]])
        say(f"There is no {among.noun} “{text}”." + (f" There are: {near}." if near else ""), "problem")
    return list(dict.fromkeys(among.ids[rows[0]] for rows in found.values() if len(rows) == 1))
