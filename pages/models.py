"""Which model is best here, and by how much?"""

import streamlit as st

from qviz.evaluation.charts import calibration_chart, leaderboard_chart, recall_chart
from qviz.ui import controls, waiting
from qviz.ui.panels import inspection_panel, models_panel, submissions_panel, vectors_panel
from qviz.ui.widgets import problems_here, say, show, table


def leaderboard() -> None:
    comparison = submissions_panel.with_submissions(waiting.comparison(*models_panel.comparison_controls()))
    show(leaderboard_chart(comparison), "leaderboard", numbers=False)
    table(comparison.table, "leaderboard", height="content", placeholder="")
    if comparison.goal == "ranking":
        relative = controls.toggle("Magnify the gaps between the models' recall", "recall_gaps")
        show(recall_chart(comparison, relative=relative), "recall")
    if comparison.goal == "distribution":
        show(calibration_chart(comparison), "calibration")


def own_model() -> None:
    say("Put it on the leaderboard", "title")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        goal, split = models_panel.split_controls()
    submissions_panel.compete(goal, split)
    st.divider()
    say("Map, cluster and hash its vectors", "title")
    vectors_panel.upload()


TABS = {
    "Leaderboard": leaderboard,
    "Your own model": own_model,
    "Inside the model": inspection_panel.inside,
    "Expert experiments": inspection_panel.experiments,
}
main, side = st.columns([5, 2], gap="medium")
with side, st.container(border=True), problems_here():
    say("Fit another model", "title")
    models_panel.fit_panel()
with main:
    label, tab = controls.tabs("models_tab", list(TABS))
with tab, problems_here():
    TABS[label]()
