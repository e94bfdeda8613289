"""Did it read my files correctly? The uploader belongs to the frame, so that an upload outlasts a change of page."""

from contextlib import suppress

import streamlit as st

from qviz.catalogue.charts import density_chart, tails_chart, values_chart
from qviz.ui import controls, session
from qviz.ui.panels import adding_panel, changes_panel, saved_panel, upload_panel
from qviz.ui.widgets import say, show


def glance() -> None:
    data = session.data()
    charts = {"values": values_chart, "long-tails": tails_chart, "density": density_chart}
    for column, (key, chart) in zip(st.columns(3, gap="medium"), charts.items(), strict=True):
        with column:
            show(chart(data), key)
    say("What was assumed, merged or left out", "title")
    with st.container(gap="xsmall"):
        for note in data.notes or ["Nothing."]:
            say(f"• {note}")


TABS = {
    "At a glance": glance,
    adding_panel.CHANGES_TAB: changes_panel.tab,
    "Reading and filters": upload_panel.reading,
    "Saved work": saved_panel.saved_work,
    "Sample data": upload_panel.samples,
}
label, tab = controls.tabs("data_tab", list(TABS))
with tab, suppress(session.Unavailable):  # which the frame has said
    TABS[label]()
