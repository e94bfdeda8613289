"""The small charts beside the map. A selection or a search shows in them, and a click or a drag in them filters."""

from functools import partial

import numpy as np
import streamlit as st

from qviz.columns.charted import charted
from qviz.columns.charts import HEIGHT, histogram
from qviz.columns.column import Column
from qviz.columns.filters import choice_name, read_values, values_text
from qviz.columns.table import columns
from qviz.columns.tallies import Tally, tally, tally_table
from qviz.dataset import Array, Dataset, Side
from qviz.theme import CONFIG, literal
from qviz.ui import address, controls, filtering, widgets
from qviz.ui.choice_list import Choice, bar_clicks, choice_list
from qviz.ui.widgets import say
from qviz.words import counted

MOST_CHARTS = 12  # each costs a few kilobytes and milliseconds on every click
LEAST_BAR = 0.012  # of the longest, so that one lit row still shows


def linked_charts(data: Dataset, side: Side, lit: Array | None, lit_name: str) -> None:
    """A chart for each chosen column. `lit` are the rows that are "selected" or "found", as `lit_name` says."""
    offered = {name: column for name, column in columns(data, side).items() if column.countable}
    if not offered:
        return
    kept = filtering.in_view(data)
    mask = None if lit is None else np.bincount(lit, minlength=len(data.ids(side))) > 0
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
        dark = (
            f"Dark: the {lit_name} {side}." if lit is not None else "Dark: the filtered." if kept.narrows(side) else ""
        )
        say(f"{dark} Pale: all." if dark else "Click or drag in a chart to filter.", "caption")
        with st.popover("Charts", icon=":material/bar_chart:", type="tertiary"):
            how = {"max_selections": MOST_CHARTS, "width": 340}
            chosen = controls.several("Columns to chart", f"charts_{side}", offered, charted(data, side), **how)
    tallies = [tally(offered[name], kept, mask) for name in chosen]
    bar_clicks("histogram", partial(_clicked, tallies))
    for found in tallies:
        with st.container(gap=None):
            (_bars if found.column.numbers is None else _histogram)(found)
    if chosen:
        is_open, drawer = controls.drawer("Numbers", "charts-numbers", type="compact")
        if is_open:
            with drawer:
                widgets.table(tally_table([offered[name] for name in chosen], kept, mask), "columns")


def _bars(found: Tally) -> None:
    column, longest = found.column, max(found.totals.max(initial=1), 1)
    say(column.name, "name")

    def length(count: int) -> float:
        return round(max(count / longest, LEAST_BAR), 3) if count else 0

    choices = [
        Choice(
            label,
            label,
            f"{count:,} / {total:,}" if found.narrowed else f"{total:,}",
            bar=(length(count), length(total)),
            pressed=bool(chosen),
        )
        for label, count, total, chosen in zip(found.labels, found.counts, found.totals, found.chosen, strict=True)
    ]
    choice_list(choices, f"bars {_key(column)}", f"Filter by {column.name}", partial(_switch, column))
    if found.more or not choices:
        say(f"and {counted(found.more, 'other')}" if choices else "None of these has a value.", "caption")


def _switch(column: Column, value: str) -> None:
    text = address.view().choices.get(choice_name(column))
    values = [] if text is None else read_values(text)
    values = [each for each in values if each != value] if value in values else [*values, value]
    filtering.change({choice_name(column): values_text(values)})


def _histogram(found: Tally) -> None:
    column = found.column
    say(column.name, "name")
    # A fresh chart after each brush drops Plotly's own selection; from then on the bars' colours show the filter.
    key = f"histogram {_key(column)} {st.session_state.get('brushes', 0)}"

    def brushed() -> None:
        st.session_state.brushes = st.session_state.get("brushes", 0) + 1
        if bars := [point["point_index"] for point in st.session_state[key].selection.points]:
            _brush(found, min(bars), max(bars))

    st.plotly_chart(
        histogram(found),
        key=key,
        height=HEIGHT,
        config={**CONFIG, "displayModeBar": False},
        on_select=brushed,
        selection_mode="box",
        alt=f"A histogram of {column.name}. The Filter button sets a range from the keyboard.",
    )


def _brush(found: Tally, first: int, last: int) -> None:
    """Filter by a run of a histogram's bars. The same run again clears that."""
    name, text = choice_name(found.column), found.brushed(first, last)
    filtering.change({name: None if text == address.view().choices.get(name) else text})


def _clicked(tallies: list[Tally], trace: str, bar: int) -> None:
    for found in tallies:
        if literal(found.column.name) == trace and found.column.numbers is not None and 0 <= bar < len(found.codes):
            _brush(found, bar, bar)


def _key(column: Column) -> str:
    """Streamlit refuses some signs in a component's key, and a column's name may have any."""
    return choice_name(column).encode().hex()
