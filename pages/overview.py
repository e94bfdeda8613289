"""What is in this data, and where do I look next?"""

import streamlit as st

from qviz.maps.charts import map_table
from qviz.report import findings
from qviz.report.charts import accuracy_chart, relations_chart
from qviz.ui import waiting
from qviz.ui.map_view import draw_map
from qviz.ui.panels import changes_panel, overview_panel

model = waiting.mapped_model()
view = waiting.scene_in_view(model)
with st.container(key="beside-header", horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
    overview_panel.report_button(model)

left, right = st.columns([3, 2])
with left, st.container(border=True, gap="xsmall", height="stretch"):
    words = st.container(gap="xsmall")
    draw_map(view, "overview-map", height="clamp(380px, 100vh - 310px, 40vw)")
    overview_panel.links(
        lambda: map_table(view), "overview-map", map="Map", clusters="Clusters", recommend="Recommendations"
    )
    with words:
        overview_panel.finding(findings.taste_clusters, model, "Testing the clusters")
with right:
    with st.container(border=True, gap="xsmall", height="stretch"):
        found = overview_panel.tag_finding(model)
        overview_panel.defaults_note("Tags", "tag_side", "measure", "most_tags", "epsilon")
        overview_panel.picture(relations_chart(found) if found else None, "overview-tags", tags="See the tree")
    with st.container(border=True, gap="xsmall", height="stretch"):
        found = overview_panel.finding(findings.accuracy, model, "Testing on held-out ratings")
        overview_panel.defaults_note("Models", "split", "compare_on", "contenders")
        overview_panel.picture(
            accuracy_chart(found) if found else None, "overview-accuracy", models="Compare the models"
        )
changes_panel.what_changed(model)
