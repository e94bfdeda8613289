"""The points chosen on the map, for every page to read. They are part of the view."""

import numpy as np
import streamlit as st

from qviz.dataset import Array, InputError, Side
from qviz.maps.scene import rows_of
from qviz.storage.view import selection_code, selection_entries
from qviz.ui import address, controls, session, widgets
from qviz.words import counted

NAME = "selection"
LONGEST_CODE = 3000  # proxies refuse addresses from about 8,000 letters on; longer codes stay in the workspace
_STORED = "~"


def entries() -> Array:
    """Item rows, and user rows counted on from the last item."""
    code, data = address.view().choices.get(NAME), session.data()
    if code is None:
        return np.zeros(0, np.int64)
    try:
        if code.startswith(_STORED):
            code = session.workspace().selection(data.digest, code.removeprefix(_STORED))
        return selection_entries(code, data.n_items + data.n_users)
    except InputError as error:
        widgets.say(str(error), "problem")
        st.button("Go on without the selection", on_click=clear)
        controls.end_page()


def rows(side: Side = "items") -> Array:
    """The selected rows of the data in view; empty if there are none."""
    return rows_of(session.data(), entries(), side)


def select(chosen: Array) -> None:
    """Item rows are their own entries."""
    code = selection_code(chosen) if len(chosen) else None
    if code and len(code) > LONGEST_CODE:
        code = _STORED + session.workspace().keep_selection(address.view().data, code)
    address.choose({NAME: code})


def clear() -> None:
    """Select nothing."""
    address.choose({NAME: None})


def banner(counted_here: Array, side: Side = "items") -> Array:
    """A side's selected rows. If there are any, this says so, and how many are among the rows `counted_here`."""
    chosen = rows(side)
    if len(chosen):
        here = np.isin(chosen, counted_here).sum()
        fewer = f" {here:,} of them have enough ratings to count here." if here < len(chosen) else ""
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            widgets.say(f"{counted(len(chosen), side)} selected on the map.{fewer}")
            st.button("Clear selection", on_click=clear, type="tertiary", icon=":material/close:")
    return chosen
