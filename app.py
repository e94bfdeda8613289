"""The dashboard's entry point: `streamlit run app.py`, or the `qviz` command."""

import streamlit as st

from qviz.ui.frame import navigate, server_options


def main() -> None:
    navigate()


# With a plain script, Streamlit would serve a deep link straight from pages/ and skip the navigation.
app = st.App(main, **server_options())
