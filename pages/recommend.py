"""What would this person like, and why?"""

from qviz.ui import advice, controls, waiting

TABS = {"For a person": advice.for_a_person, "Try it yourself": advice.try_it, "Similar items": advice.similar_items}
model = waiting.mapped_model()
label, tab = controls.tabs("recommend_tab", list(TABS))
with tab:
    TABS[label](model)
