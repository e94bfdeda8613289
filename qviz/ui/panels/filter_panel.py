"""The Filter button: a condition on any column, the period, and which columns are private."""

import datetime
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from qviz.columns.charted import most_telling_first
from qviz.columns.column import Column
from qviz.columns.filters import DATES, PERIOD, choice_name, range_text, read_range, read_values, values_text
from qviz.columns.hits import values_like
from qviz.columns.numbers import DAY, NumberStyle
from qviz.columns.table import marked
from qviz.dataset import Dataset, InputError, Side
from qviz.ui import address, controls, filtering
from qviz.ui.panels import edits_panel
from qviz.ui.widgets import say
from qviz.words import counted

LISTED = 200  # values in the menu, which travels with every rerun; typing and Enter searches all
LARGEST = 1e300  # a number's box takes any limit, also one beyond the data's own range
WIDTH = 360  # pixels
_EPOCH = datetime.date(1970, 1, 1)


def editor(data: Dataset, *sides: Side) -> None:
    """A button that opens the filter's controls for the columns of these sides, by default the items'."""
    sides = sides or ("items",)
    offered = {choice_name(column): column for side in sides for column in most_telling_first(data, side)}
    labels = {
        name: column.name + (" of users" if len(sides) > 1 and column.side == "users" else "")
        for name, column in offered.items()
    }
    if data.times is not None and len(data):
        labels[PERIOD] = "Period of the ratings"
    if not labels:
        return
    with st.popover("Filter", icon=":material/filter_list:"), st.container(width=WIDTH, gap="xsmall"):
        name = controls.select("Column", f"filter_by_{'_'.join(sides)}", labels, format_func=labels.get)
        if name == PERIOD:
            assert data.times is not None
            _range(PERIOD, DATES, data.events()[1].min(), data.times.max())
            say("Keeps the items and users with a rating in these days. The model stays as it was fitted.", "caption")
            return
        column = offered[name]
        if column.numbers is not None:
            _range(name, column.style, np.nanmin(column.numbers), np.nanmax(column.numbers))
        elif column.values is not None:
            _values(data, column)
        else:
            text = address.view().choices.get(name, "")
            _tied(partial(st.text_input, "Has the text"), name, name, text, lambda typed: typed.strip() or None)
        if missing := int((~column.filled).sum()):
            say(f"A filter on it leaves out the {counted(missing, column.side)} with no value.", "caption")
        if column.origin == "own":
            _privacy(column)


def above_tabs(data: Dataset, meaning: str) -> None:
    """The button level with the page's title, and below it the banner, for a page that shows both sides."""
    st.html("<style>.st-key-beside-header > * { position: relative; z-index: 1; }</style>")
    with st.container(key="beside-header", horizontal=True, horizontal_alignment="right"):
        editor(data, "items", "users")
    filtering.banner(data, "items", "users", meaning=meaning)


def _tied(draw: Callable[..., Any], widget: str, name: str, value: Any, encode: Callable[[Any], str | None]) -> None:
    """A widget that shows `value`, and whose changes become the part of the filter with this name."""
    key, start = controls.widget(f"filter {widget}", value)
    if key not in st.session_state:  # only a box that starts empty can be emptied again
        st.session_state[key] = start
    draw(key=key, on_change=lambda: filtering.change({name: encode(st.session_state[key])}))


def _values(data: Dataset, column: Column) -> None:
    assert column.values is not None
    name, labels = choice_name(column), column.values.labels
    text = address.view().choices.get(name)
    chosen = [] if text is None else read_values(text)
    hint = f"The list has {LISTED:,} of {len(labels):,}. Type and press Enter to search all."
    draw = partial(
        st.multiselect,
        "Is any of",
        list(dict.fromkeys([*labels[:LISTED], *chosen])),
        accept_new_options=len(labels) > LISTED,
        filter_mode="contains",
        placeholder="Anything",
    )

    def encode(typed: list[str]) -> str | None:
        found = ([each] if each in labels else values_like(data, column, each)[:LISTED] or [each] for each in typed)
        return values_text(list(dict.fromkeys(value for values in found for value in values)))

    _tied(draw, name, name, chosen, encode)
    if len(labels) > LISTED:
        say(hint, "caption")


def _range(name: str, style: NumberStyle, least: float, most: float) -> None:
    try:
        ends = read_range(address.view().choices.get(name, ""), style)
    except InputError:  # there is none, or the banner says what is wrong with it
        ends = (-math.inf, math.inf)

    def encode(which: int, value: Any) -> str | None:
        number = (value - _EPOCH).days * DAY if isinstance(value, datetime.date) else value
        new = list(ends)
        new[which] = (-math.inf, math.inf)[which] if number is None else number
        return range_text(min(new), max(new), style)

    with st.container(horizontal=True, wrap=False):
        for which, label in enumerate(("From", "To")):
            value: Any = None if math.isinf(ends[which]) else ends[which]
            draw: Callable[..., Any]
            if style.form == "date":
                value = None if value is None else _date(value)
                bounds = [_date(least), _date(most), *filter(None, [value])]
                draw = partial(
                    st.date_input, label, value=None, min_value=min(bounds), max_value=max(bounds), format="YYYY-MM-DD"
                )
            else:
                draw = partial(st.number_input, label, -LARGEST, LARGEST, None, style.step, f"%.{style.decimals}f")
                value = None if value is None else float(np.clip(value, -LARGEST, LARGEST))
            _tied(draw, f"{name} {label}", name, value, partial(encode, which))
    say(f"The data has {style.span(least, most)}. Both ends count.", "caption")


def _date(seconds: float) -> datetime.date:
    days = np.clip(seconds // DAY, (datetime.date.min - _EPOCH).days, (datetime.date.max - _EPOCH).days)
    return _EPOCH + datetime.timedelta(int(days))


def _privacy(column: Column) -> None:
    why = f"Private: it stays out of reports. {column.why_private}."
    say(why if column.private else "Reports may show this column.", "caption")
    st.button(
        "Let it into reports" if column.private else "Keep it private",
        f"private {choice_name(column)}",
        icon=":material/lock_open:" if column.private else ":material/lock:",
        on_click=edits_panel.make,
        args=(lambda edits: marked(edits, column, not column.private),),
    )
