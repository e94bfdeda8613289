"""The view's filter: what passes it, how to change it, and the banner that shows it on every page."""

from collections.abc import Mapping

import streamlit as st

from qviz.columns.filters import DATES, PERIOD, Filter, Kept, kept, range_text
from qviz.dataset import Dataset, Side
from qviz.ui import address, controls
from qviz.ui.widgets import say
from qviz.words import clipped

ALONE = "alone"  # the choice to lay the filtered set out by itself
FEWEST_ALONE = 3  # points; fewer make no map
LONGEST_PART = 70  # letters in the banner
STYLES = """<style>
.st-key-filter-banner code { font: inherit; font-size: 0.88rem; color: inherit; background: none; padding: 0; }
.st-key-filter-banner [kind="secondary"] { min-height: 0; padding: 0.1rem 0.6rem; background: #2b83ba26; border: 0; }
</style>"""


def in_view(data: Dataset) -> Kept:
    """What passes the view's filter; everything, where there is none."""
    return kept(data, Filter.among(address.view().choices))


def change(parts: Mapping[str, str | None]) -> None:
    """Set some parts of the filter by their names in the address; None clears one."""
    address.choose(parts)
    if not Filter.among(address.view().choices):
        address.choose({ALONE: None})


def set_period(period: tuple[float, float] | None) -> None:
    """Keep the whole days from one time, in seconds since 1970, up to but not including another. None clears it."""
    change({PERIOD: None if period is None else range_text(period[0], period[1] - 1, DATES)})


def clear() -> None:
    """Filter nothing."""
    change(dict.fromkeys(name for name, _ in Filter.among(address.view().choices).parts))


def only(data: Dataset, side: Side) -> frozenset[int] | None:
    """The rows to lay out by themselves, if the view asks for that and they are enough for a map."""
    if ALONE not in address.view().choices:
        return None
    rows = in_view(data).row_set(side)
    return rows if rows is not None and len(rows) >= FEWEST_ALONE else None


def banner(data: Dataset, *sides: Side, meaning: str = "", can_lay_out: bool = False) -> Kept:
    """Show the filter, if there is one, with a button to clear each part. Returns what passes it.

    `sides` are those that the page shows, by default the items. `meaning` says what the filter does on this page.
    `can_lay_out` adds the switch that `only` reads.
    """
    found, sides = in_view(data), sides or ("items",)
    if not found.parts:
        return found
    st.html(STYLES)
    passing = {side: int(found.mask(side).sum()) for side in sides if found.narrows(side)}
    counts = " and ".join(f"{count:,} of {len(data.ids(side)):,} {side}" for side, count in passing.items())
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="filter banner"):
        with st.container(width="content"):
            say(f"Filter: {counts}" if counts else "Filter", "name")
        for number, part in enumerate(found.parts):
            st.button(
                _literal(clipped(part.words, LONGEST_PART)) + (" cannot apply here" if part.problem else ""),
                f"clear filter {number}",
                on_click=change,
                args=({part.name: None},),
                icon=":material/close:",
                icon_position="right",
                help="Clear this part of the filter",
            )
        if len(found.parts) > 1:
            st.button("Clear all", "clear filter", on_click=clear, type="tertiary")
        if can_lay_out and passing.get(sides[0], 0) >= FEWEST_ALONE:
            controls.toggle("Lay these out by themselves", ALONE)
        idle = [part.words for part in found.parts if part.masks and not part.masks.keys() & set(sides)]
        notes = [meaning if passing else "", f"This does not narrow the {sides[0]}: {'; '.join(idle)}." if idle else ""]
        if any(notes):
            with st.container(width="content"):
                say(" ".join(filter(None, notes)), "caption")
    for part in found.parts:
        if part.problem:
            say(f"{part.problem} That part of the filter is ignored.", "problem")
    for side in (side for side, count in passing.items() if not count):
        say(f"No {side.removesuffix('s')} passes this filter. Clear a part of it.", "problem")
    return found


def _literal(text: str) -> str:
    """A button's label goes through Markdown, where only a code span leaves users' text alone."""
    return f"`{' '.join(text.replace('`', 'ʼ').split())}`"
