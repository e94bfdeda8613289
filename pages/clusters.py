"""Which kinds of item and of people are there, and are they real?"""

import numpy as np
import streamlit as st

from qviz.clustering.charts import cluster_chart
from qviz.dataset import Side
from qviz.edits import CLUSTER_EDITS
from qviz.maps.scene import first_entry
from qviz.report import findings
from qviz.ui import controls, filtering, selection, waiting, widgets
from qviz.ui.map_view import draw_map
from qviz.ui.panels import cluster_editor, clusters_panel, edits_panel, validity_panel
from qviz.ui.panels.changes_panel import what_changed
from qviz.ui.panels.sets_panel import sets_section
from qviz.ui.panels.trend_panel import trend_section
from qviz.ui.widgets import say

SIDES: dict[Side, str] = {"items": "Clusters of items", "users": "Segments of people"}

model = waiting.model()
data = model.data

with st.container(horizontal=True, vertical_alignment="center"):
    side = controls.segments("What to cluster", "clustered", SIDES, format_func=SIDES.get, label_visibility="collapsed")
    clusters_panel.count_control(side)
view = waiting.scene_in_view(model, side)
found = view.found
clusters_panel.method_drawer(found)
clusters_panel.threshold_notice(found)
cluster_editor.idle_notice(found)
finding = st.container(gap="xsmall")

passing = filtering.banner(data, side, meaning=f"The {found.noun}s are those of all the data.")
selected = selection.banner(found.rows, side)
if len(selected):
    sizes = cluster_chart(model, side, selected)
else:
    sizes = cluster_chart(model, side, passing.rows(side), "filtered")
left, right = st.columns([1.25, 1])
with left:
    kept = np.flatnonzero(passing.entries()) if passing.narrows(side) else None
    lit = selected + first_entry(data, side)
    draw_map(view, "cluster map", lit=lit, kept=kept, height=480, on_lasso=selection.select)
with right:
    widgets.show(sizes, "cluster sizes", title=False, numbers=False)
cluster_editor.edit_bar(found)

labels = ["What is in them", "Profile and compare", "Are they real?", "Your edits"]
if data.times is not None:
    labels.insert(2, "Over time")
if model.earlier:
    labels.append("What changed")
label, tab = controls.tabs("cluster_tab", labels)
with finding:
    headline = st.container(gap="xsmall")
    test = validity_panel.when_tested(found)
    with headline:
        said = findings.of_clusters(found, test, with_names=False)
        say(said.headline, "title")
        say(said.detail)
with tab:
    if label == "What is in them":
        clusters_panel.contents(view, sizes.table, passing.mask(side))
    elif label == "Profile and compare":
        sets_section(model, side)
    elif label == "Over time":
        trend_section(model, side)
    elif label == "Are they real?":
        validity_panel.experiment(found, test)
    elif label == "What changed":
        what_changed(model)
    else:
        edits_panel.edit_list(found.idle, CLUSTER_EDITS[side])
