"""An item's audience: how much of each segment likes it, and its best prospects."""

import streamlit as st

from qviz.catalogue.display_names import short_names
from qviz.models.base import Model
from qviz.recommend.neighbour_tables import prospect_table
from qviz.sets.charts import NARROW, WIDE, audience_chart
from qviz.sets.item_audience import audience_of
from qviz.spreadsheets import to_csv
from qviz.ui import controls, filtering, widgets
from qviz.ui.panels.item_list import SCORE_COLUMN
from qviz.ui.panels.profile_panel import scope_in_view
from qviz.ui.widgets import say

PROSPECTS = (100, 1000, 10_000)  # from a list to read to a mailing
CARD_SEGMENTS = 4  # the keenest, on a card beside the map
CARD_PROSPECTS = 1000


def item_audience(model: Model, row: int) -> None:
    """For an item's card: the segments that like it most, and the download of its prospects."""
    if not model.data.n_users:
        return
    if len(model.data) and (scope := scope_in_view(model, "card")) is not None:
        chart = audience_chart(audience_of(scope, row), CARD_SEGMENTS, NARROW)
        with st.container(gap=None):
            say(chart.title, "name")
            if len(chart.table):
                widgets.plot(chart, "card audience", {"displayModeBar": False})
    among = filtering.in_view(model.data).mask("users")
    widgets.download(
        "Download its best prospects",
        lambda: to_csv(prospect_table(model, row, CARD_PROSPECTS, among)),
        "prospects.csv",
        "text/csv",
        help=f"Up to {CARD_PROSPECTS:,} people who have not rated it, the likeliest first.",
    )


def audience_and_prospects(model: Model, row: int) -> None:
    """The same in full, across a page."""
    if not len(model.data):
        _prospects(model, row)
        return
    left, right = st.columns([2, 3], gap="medium")
    with left:
        if (scope := scope_in_view(model, "audience")) is not None:
            chart = audience_chart(audience_of(scope, row), None, WIDE)
            if len(chart.table):
                widgets.show(chart, "audience")
            else:
                say(chart.title)
    with right:
        _prospects(model, row)


def _prospects(model: Model, row: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        say(f"The best prospects for {short_names(model.data)[row]}", "title")
        n = controls.select(
            "Prospects",
            "prospects",
            PROSPECTS,
            format_func="The best {:,}".format,
            label_visibility="collapsed",
            width=170,
        )
    passing = filtering.in_view(model.data)
    found = prospect_table(model, row, n, passing.mask("users"))
    within = f" Only those who pass the filter: {passing.words('users')}." if passing.narrows("users") else ""
    if found.empty:
        say(f"There are none: everyone has rated it.{within}")
        return
    order = (
        "how well it suits them and how active they are" if model.settings.goal == "ranking" else "the model's score"
    )
    say(f"People who have not rated it, in the order of {order}.{within}", "caption")
    widgets.table(found, "prospects", column_config={"Score": SCORE_COLUMN}, height=min(320, 40 + 35 * len(found)))
