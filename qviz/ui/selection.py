"""The points chosen on the map, for every page to read. A selection belongs to the data it was made on."""

import numpy as np
import streamlit as st

from qviz.dataset import Array, Side
from qviz.study.map_scene import rows_of
from qviz.ui import session, widgets
from qviz.words import counted

KEY = "selection"


def entries() -> Array:
    """Item rows, and user rows counted on from the last item."""
    if st.session_state.get(KEY, (None,))[0] != session.digest():
        clear()
    return np.asarray(st.session_state[KEY][1])


def rows(side: Side = "items") -> Array:
    """The selected rows of the data in view; empty if there are none."""
    return rows_of(session.data(), entries(), side)


def select(chosen: Array) -> None:
    """Item rows are their own entries."""
    st.session_state[KEY] = session.digest(), np.unique(chosen).astype(np.int64)


def clear() -> None:
    select(np.zeros(0))


def banner() -> Array:
    """The selected item rows. If there are any, this says so and offers to drop them."""
    chosen = rows()
    if len(chosen):
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            widgets.say(f"{counted(len(chosen), 'items')} selected on the map.")
            st.button("Clear selection", on_click=clear, type="tertiary", icon=":material/close:")
    return chosen
