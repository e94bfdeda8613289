"""The section with each cluster's or segment's share over time, and the control for the view's period."""

import numpy as np
import pandas as pd
import streamlit as st

from qviz.columns.numbers import DAY
from qviz.dataset import Dataset, Side
from qviz.models.base import Model
from qviz.sets.trend_charts import trend_chart
from qviz.sets.trends import FEWEST_VOTES, trends_of
from qviz.ui import controls, filtering, widgets
from qviz.ui.panels.profile_panel import scope_in_view
from qviz.ui.widgets import say


def trend_section(model: Model, side: Side) -> None:
    """The period's slider, and the chart of the ratings that pass the filter."""
    _period_slider(model.data)
    if (scope := scope_in_view(model, "trends")) is None:
        return
    with widgets.problems_here():
        found = trends_of(scope, side)
        if (found.people >= FEWEST_VOTES).any():
            widgets.show(trend_chart(found), "trends")
        else:
            say(f"No {found.steps.unit} has {FEWEST_VOTES} active people, so there are too few to chart.")
            widgets.table(found.table, "trends")


def _period_slider(data: Dataset) -> None:
    if data.times is None or not np.isfinite(data.times).any():
        return
    times = data.events()[1]
    first, last = (int(time // DAY) for time in (np.nanmin(times), np.nanmax(times)))
    if first == last:
        return
    period = filtering.in_view(data).period or (first * DAY, (last + 1) * DAY)
    days = (first, last, *np.clip([period[0] / DAY, period[1] / DAY - 1], first, last))
    low, high, *chosen = (np.datetime64(int(day), "D").item() for day in days)
    key, start = controls.widget("period", tuple(chosen), (low, high))

    def changed() -> None:
        since, until = (pd.Timestamp(day).timestamp() for day in st.session_state[key])
        filtering.set_period(None if st.session_state[key] == (low, high) else (since, until + DAY))

    label = "Period: it filters the map and every profile too"
    st.slider(label, low, high, start, format="D MMM YYYY", key=key, on_change=changed, width=620)
