"""What would this person like, and why?"""

from qviz.recommend.taste_groups import taste_space
from qviz.ui import controls, waiting
from qviz.ui.panels import filter_panel, recommend_panel, similar_panel, try_it_panel

TABS = {
    "For a person": recommend_panel.for_a_person,
    "Try it yourself": try_it_panel.try_it,
    "Similar items": similar_panel.similar_items,
}
model = waiting.mapped_model()
waiting.background(("tastes", model.key), "Finding what goes with what", lambda progress: taste_space(model, progress))
filter_panel.above_tabs(model.data, "Lists hold only the items that pass; the scores stay the same.")
label, tab = controls.tabs("recommend_tab", list(TABS))
with tab:
    TABS[label](model)
