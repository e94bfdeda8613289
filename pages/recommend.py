"""What would this person like, and why?"""

from qviz.ui import controls, waiting
from qviz.ui.panels import recommend_panel

TABS = {
    "For a person": recommend_panel.for_a_person,
    "Try it yourself": recommend_panel.try_it,
    "Similar items": recommend_panel.similar_items,
}
model = waiting.mapped_model()
label, tab = controls.tabs("recommend_tab", list(TABS))
with tab:
    TABS[label](model)
