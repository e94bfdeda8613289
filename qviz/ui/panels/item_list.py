"""A list of items beside their places on the map, as every tab of the Recommend page has it."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from qviz.dataset import Array
from qviz.maps.charts import map_table
from qviz.maps.scene import scene
from qviz.models.base import Model
from qviz.ui.map_view import draw_map
from qviz.ui.widgets import numbers_drawer, say

LIST = 8  # items with their notes are then about as tall as the map beside them
MAP_HEIGHT = 430  # pixels
COLD_MARK = "no ratings yet"
SCORE_COLUMN = st.column_config.NumberColumn(format="%.3g")  # some models' scores are all under a thousandth
STYLES = """<style>
ol.qviz-list { list-style: none; margin: 0; padding: 0 !important; }
.qviz-list li { margin: 0; padding: 0.28rem 0; border-bottom: 1px solid #8a919c33; line-height: 1.3; }
.qviz-list div { display: flex; gap: 0.5rem; align-items: baseline; }
.qviz-list b { overflow-wrap: anywhere; font-weight: 600; }
.qviz-list mark, .qviz-list i { color: inherit; border-radius: 0.3rem; padding: 0 0.35rem; font-size: 0.8rem; }
.qviz-list mark { background: #009e7330; white-space: nowrap; }
.qviz-list i { background: #8a919c38; font-style: normal; margin-right: 0.4rem; }
.qviz-list span { margin-left: auto; white-space: nowrap; font-variant-numeric: tabular-nums; }
.qviz-list small { display: block; opacity: 0.72; font-size: 0.85rem; overflow-wrap: anywhere; }
</style>"""


@dataclass(frozen=True)
class Line:
    name: str
    badge: str  # at the right
    note: str  # below
    marks: Sequence[str] = ()  # highlighted after the name
    label: str = ""  # before the note


def item_list(lines: Sequence[Line]) -> None:
    """The lines, with every text shown exactly as given."""
    st.html(f'{STYLES}<ol class="qviz-list">{"".join(map(_html, lines))}</ol>')


def _html(line: Line) -> str:
    marks = "".join(f"<mark>{html.escape(mark)}</mark>" for mark in line.marks)
    label = f"<i>{html.escape(line.label)}</i>" if line.label else ""
    return (
        f"<li><div><b>{html.escape(line.name)}</b>{marks}<span>{html.escape(line.badge)}</span></div>"
        f"<small>{label}{html.escape(line.note)}</small></li>"
    )


def list_map(
    model: Model, rows: Array, trail: Array, marked: str, what: str, key: str, *, labelled: bool = True
) -> None:
    """The map with these item rows lit, and the end of `trail` called `marked`. `what` says what the rows are.

    Unless `labelled`, only the caption names that point.
    """
    view = scene(model)
    with st.container(gap="xsmall"):
        draw_map(view, key, lit=rows, trail=trail, marked=marked if labelled else "", height=MAP_HEIGHT)
        say(
            f"The red point is “{marked}”, and the bright ones are the {what}. Items that appeal to the same people "
            "lie close together.",
            "caption",
        )
        numbers_drawer(lambda: map_table(view, rows), key)
