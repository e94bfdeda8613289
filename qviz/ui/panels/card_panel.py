"""The card of one point on the map: what is known of it, its neighbours and its audience."""

import html
from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from qviz.catalogue.well_rated import COLD_NOTE
from qviz.columns.charted import most_telling_first
from qviz.columns.column import Column
from qviz.columns.table import MEAN, TAGS, columns
from qviz.dataset import Dataset, Side
from qviz.maps.scene import Scene, first_entry
from qviz.maps.viewer_exports import tag_lists
from qviz.recommend.overlap import overlaps
from qviz.theme import colour
from qviz.ui import address, filtering
from qviz.ui.choice_list import Choice, choice_list
from qviz.ui.panels import audience_panel
from qviz.ui.widgets import say
from qviz.words import clipped, counted, percent

CARD = ("map_item", "map_user", "card_of")  # the choices that say which card is open
FIRST_FACTS = 4  # columns in plain sight; the others wait behind a click, so that the neighbours stay on screen
LONGEST_TITLE = 120  # letters; more would push the rest of the card off a laptop's screen
LONGEST_VALUE = 400  # letters; the downloads have the whole of a long text
STYLES = """<style>
.qviz-facts { font-size: 0.88rem; line-height: 1.35; overflow-wrap: anywhere; }
.qviz-facts dl { display: grid; grid-template-columns: fit-content(52%) minmax(0, 1fr); gap: 0 0.6rem; margin: 0; }
.qviz-facts dl { font: inherit !important; padding: 0 !important; }
.qviz-facts dt, .qviz-facts dd { margin: 0 !important; padding: 0 !important; font: inherit !important; }
.qviz-facts dt, .qviz-facts summary { opacity: 0.72; font-size: inherit; }
.qviz-facts summary { cursor: pointer; }
</style>"""


def focus(view: Scene) -> int | None:
    """The entry whose card is open."""
    for side in view.sides:
        noun = side.removesuffix("s")
        if (wanted := address.view().choices.get(f"map_{noun}")) is not None:
            if (row := view.data.rows(side, wanted)[0]) >= 0:
                return int(row) + first_entry(view.data, side)
            say(f"There is no {noun} “{wanted}” in this data, so no card is open.", "problem")
    return None


def close_card() -> None:
    """Leave the point that is in focus."""
    address.choose(dict.fromkeys(CARD))


def open_card(view: Scene, entry: int, second: bool = False) -> None:
    """`second` asks for the neighbours by the model that stands beside the one in view."""
    close_card()
    side, row = view.locate(entry)
    address.choose({f"map_{side.removesuffix('s')}": view.data.ids(side)[row], "card_of": "beside" if second else None})


def line(view: Scene, entry: int, figure: str, note: str = "") -> Choice:
    """An entry in a list. It goes by its side and id, so that a click opens it whatever the list has become."""
    side, row = view.locate(entry)
    return Choice(f"{side} {view.data.ids(side)[row]}", view.names[entry], figure, note)


def open_line(view: Scene, second: bool, value: str) -> None:
    """Open the card of the `line` with this value."""
    name, _, wanted = value.partition(" ")
    side: Side = "items" if name == "items" else "users"
    if (row := view.data.rows(side, wanted)[0]) >= 0:
        open_card(view, int(row) + first_entry(view.data, side), second)


def heading(text: str, close: str, on_close: Callable[[], None]) -> None:
    """A title beside the map, with the button that closes what it heads."""
    with st.container(horizontal=True, vertical_alignment="top", wrap=False, gap="xsmall"):
        say(text, "title")
        st.button(close, on_click=on_close, type="tertiary", icon=":material/close:")


def card(view: Scene, entry: int, model: str, second: bool) -> None:
    """`model` names the model, where two are in view."""
    data, (side, row) = view.data, view.locate(entry)
    heading(clipped(view.names[entry], LONGEST_TITLE), "Close", close_card)
    known, rows = columns(data, side), np.array([row])
    facts = [counted(view.counts[entry], "ratings")]
    if MEAN in known and view.counts[entry]:
        facts.append(f"mean {known[MEAN].texts(rows)[0]}")
    if view.cold[entry]:
        facts = [COLD_NOTE]
    elif not np.isfinite(view.points[entry, 0]):
        facts.append("not on this map")
    elif entry not in view.solid:
        facts.append("too few to place it with confidence")
    if (cluster := view.clusters[entry]) >= 0:
        dot = f'<span style="color:{colour(view.colours[cluster])}">●</span>'
        st.html(f'<p class="qviz">{dot} {html.escape(view.cluster_names[cluster])}</p>')
    tags = tag_lists(data, side, rows)[0] if TAGS in known else ""
    say("\n".join(filter(None, [", ".join(facts), tags])), "caption")
    _own_columns(data, side, row)
    _neighbours(view, entry, model, second)
    if side == "items":
        audience_panel.item_audience(view.model, row)


def _own_columns(data: Dataset, side: Side, row: int) -> None:
    """The most telling come first. A private one is never in plain sight, since the map is often on a big screen."""
    own = [column for column in most_telling_first(data, side) if column.origin == "own"]
    values = {column: text for column in own if (text := column.texts(np.array([row]))[0])}
    first = [column for column in values if not column.private][:FIRST_FACTS]
    rest = [column for column in values if column not in first]

    def listing(some: list[Column]) -> str:
        pairs = ((html.escape(each.name), html.escape(clipped(values[each], LONGEST_VALUE))) for each in some)
        return f"<dl>{''.join(f'<dt>{name}</dt><dd>{value}</dd>' for name, value in pairs)}</dl>"

    if values:
        summary = counted(len(rest), "more column" if first else "column")
        more = f"<details><summary>{summary}</summary>{listing(rest)}</details>" if rest else ""
        st.html(f'{STYLES}<div class="qviz-facts">{listing(first)}{more}</div>')


def _neighbours(view: Scene, entry: int, model: str, second: bool) -> None:
    data, (side, row) = view.data, view.locate(entry)
    near, apart = view.neighbours(entry)
    found = overlaps(data, row, near) if side == "items" and len(data) and len(near) else []
    by_fans = bool(found and found[0].fans)
    figures = (
        [f"{each.among_fans} / {percent(each.usual)}" for each in found] if by_fans else [f"{d:.2f}" for d in apart]
    )
    if len(near):
        with st.container(horizontal=True, wrap=False, vertical_alignment="bottom"):
            say("True neighbours", "name")
            with st.container(width="content"):
                say("Its fans / all" if by_fans else "Distance", "caption")
    choices = [line(view, other, figure) for other, figure in zip(near.tolist(), figures, strict=True)]
    on_choice = partial(open_line, view, second)
    choice_list(choices, "neighbours", "True neighbours", on_choice, leads=f"card {entry}", on_escape=close_card)
    if len(near):
        evidence = f"{view.short_names[near[0]]}: {found[0].sentence}. " if found else ""
        among = "" if filtering.only(data, view.layout.side) is None else " that pass the filter,"
        say(f"{evidence}These are the nearest{among} in the full space of {model or 'the model'}.", "caption")
