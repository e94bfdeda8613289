import streamlit as st

from qviz.ui import advice, session
from qviz.ui.widgets import header

header("Recommend", "What would this person like, and why?")
model = session.mapped_model()
views = {"For a person": advice.for_a_person, "Try it yourself": advice.try_it, "Similar items": advice.similar_items}
for tab, view in zip(st.tabs(list(views), key="recommend tab", on_change="rerun"), views.values(), strict=True):
    if tab.open:
        with tab:
            view(model)
