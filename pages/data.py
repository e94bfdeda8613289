import streamlit as st

from qviz.charts.data import density_chart, tails_chart, values_chart
from qviz.ui import intake, session
from qviz.ui.widgets import header, say, show

header("Data", "Did it read my files correctly?")
intake.uploader()
glance, reading, saved, samples = st.tabs(
    ["At a glance", "Reading and filters", "Saved work", "Sample data"], key="data tab", on_change="rerun"
)
if glance.open:
    with glance:
        data = session.data()
        for column, (key, chart) in zip(
            st.columns(3, gap="medium"),
            {"values": values_chart, "long-tails": tails_chart, "density": density_chart}.items(),
            strict=True,
        ):
            with column:
                show(chart(data), key)
        say("What was assumed, merged or left out", "title")
        with st.container(gap="xsmall"):
            for note in data.notes or ["Nothing."]:
                say(f"• {note}")
if reading.open:
    with reading:
        intake.reading()
if saved.open:
    with saved:
        intake.saved_work()
        intake.export()
if samples.open:
    with samples:
        intake.samples()
