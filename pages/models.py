import streamlit as st

from qviz.charts.evaluation import calibration_chart, leaderboard_chart, recall_chart
from qviz.ui import fitting, inspection, session
from qviz.ui.widgets import header, say, show, table

header("Models", "Which model is best here, and by how much?")
main, side = st.columns([5, 2], gap="medium")
with side, st.container(border=True):
    say("Fit another model", "title")
    fitting.fit_panel()
with main:
    board, inside, expert = st.tabs(
        ["Leaderboard", "Inside the model", "Expert experiments"], key="models tab", on_change="rerun"
    )
if board.open:
    with board:
        models, split = fitting.comparison_controls()
        session.model()
        comparison = session.comparison(models, split)
        show(leaderboard_chart(comparison), "leaderboard", numbers=False)
        table(comparison.table, "leaderboard")
        if comparison.goal == "ranking":
            show(recall_chart(comparison), "recall")
        if comparison.goal == "distribution":
            show(calibration_chart(comparison), "calibration")
if inside.open:
    with inside:
        inspection.inside()
if expert.open:
    with expert:
        inspection.experiments()
