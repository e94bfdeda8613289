"""What stands beside and below the map: a point's card, search results, the selection, and the trust figures."""

import html
from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st

from qviz.catalogue.well_rated import COLD_NOTE
from qviz.dataset import Array, InputError, Side
from qviz.maps.colouring import mean_ratings
from qviz.maps.scene import Scene, first_entry, rows_of
from qviz.maps.summary_charts import cluster_bars, shepard_chart, tag_bars
from qviz.maps.viewer_exports import atlas_parquet, listing, projector_zip, tag_lists
from qviz.models.settings import Settings
from qviz.recommend.overlap import overlaps, percent
from qviz.spreadsheets import to_csv
from qviz.storage.view import model_settings
from qviz.theme import colour
from qviz.ui import address, selection, session, widgets
from qviz.ui.widgets import say
from qviz.words import counted

LISTED = 200  # matches in the table; beyond that, a longer search is quicker than scrolling
ROW_HEIGHT = 27  # pixels; tighter than Streamlit's rows, so that a table fits beside the map
TABLE_WIDTH = 211  # pixels in the narrowest column that a table gets; with more room, it grows
CARD = ("map_item", "map_user", "card_of")  # the choices that say which card is open


def second_model() -> list[Settings]:
    """The model that the view puts beside the first, if any. One that is not to be had ends the page."""
    if (code := address.view().choices.get("beside")) is None:
        return []
    try:
        if session.project().was_deleted(wanted := model_settings(code)):
            raise InputError(f"The second map's model, {wanted.label}, has been deleted.")
    except InputError as error:
        say(str(error), "problem")
        st.button("Show one map", on_click=address.choose, args=({"beside": None},))
        st.stop()
    return [wanted]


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


def choose(entries: Array) -> None:
    """A new selection takes over from the card and the search."""
    address.choose(dict.fromkeys([*CARD, "find"]))
    selection.select(entries)


def _heading(text: str, close: str, on_close: Callable[[], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="top", wrap=False, gap="xsmall"):
        say(text, "title")
        st.button(close, on_click=on_close, type="tertiary", icon=":material/close:")


def _clickable(
    table: pd.DataFrame, key: str, on_row: Callable[[int], None], most: int = 12, last_width: int = 56
) -> None:
    def clicked() -> None:
        for row, _ in st.session_state[key].selection.cells[:1]:
            on_row(row)
            st.session_state.map_clicks = st.session_state.get("map_clicks", 0) + 1

    # A fresh key after each click lets the same row be clicked again.
    key = f"{key} {st.session_state.get('map_clicks', 0)}"
    widths = {table.columns[0]: {"width": TABLE_WIDTH - last_width}, table.columns[1]: {"width": last_width}}
    height = ROW_HEIGHT * min(len(table), most) + 38
    options = {"height": height, "row_height": ROW_HEIGHT, "column_config": widths, "hide_index": True}
    st.dataframe(table, key=key, on_select=clicked, selection_mode="single-cell", **options)  # type: ignore[call-overload]


def card(view: Scene, entry: int, model: str, second: bool) -> None:
    """`model` names the model, where two are in view."""
    data, (side, row) = view.data, view.locate(entry)
    _heading(view.names[entry], "Close", close_card)
    facts = [counted(view.counts[entry], "ratings")]
    if data.scale.kind == "ratings" and view.counts[entry]:
        facts.append(f"mean {mean_ratings(data)[entry]:.1f}")
    if view.cold[entry]:
        facts = [COLD_NOTE]
    elif entry not in view.solid:
        facts.append("too few to place it with confidence")
    cluster = view.clusters[entry]
    dot = f'<span style="color:{colour(cluster)}">●</span>'
    st.html(f'<p class="qviz">{dot} {html.escape(view.cluster_names[cluster])}</p>')
    say("\n".join(filter(None, [", ".join(facts), tag_lists(data, side)[row]])), "caption")
    near, apart = view.neighbours(entry)
    if len(near):
        table = pd.DataFrame({"True neighbours": view.names[near]})
        found = overlaps(data, row, near) if side == "items" and len(data) else []
        if found and found[0].fans:
            table["Its fans / all"] = [f"{overlap.among_fans} / {percent(overlap.usual)}" for overlap in found]
        else:
            table["Distance"] = apart.round(2)
        _clickable(table, f"neighbours {entry}", lambda at: open_card(view, near[at], second), last_width=92)
        if found:
            say(f"{view.short_names[near[0]]}: {found[0].sentence}.", "caption")
        say(f"The nearest in the full space of {model or 'the model'}, joined to it on its map.", "caption")


def matches(view: Scene, text: str, found: Array) -> None:
    """The table of the points that a search found."""
    _heading(f"{len(found):,} found for “{text}”", "Clear", lambda: address.choose({"find": None}))
    if not len(found):
        say("Try a part of a name, or the whole of a tag.", "caption")
        return
    table = pd.DataFrame({"Name": view.names[found[:LISTED]], "Ratings": view.counts[found[:LISTED]]})
    _clickable(table, f"matches {text}", lambda at: open_card(view, found[at]), 11)
    note = "Matching names come first, then everything with that tag."
    if cold := int(view.cold[found].sum()):
        note += f" Placed from tags alone, and drawn hollow: {counted(cold, 'items')} with no ratings."
    say(note, "caption")
    st.button(f"Select all {len(found):,}", on_click=choose, args=(found,))


def cluster_table(view: Scene) -> None:
    """The clusters and their sizes. A click on one selects its members."""
    say("Explore", "title")
    say("Click a point for its neighbours, scroll to zoom, or lasso a region. Or select a cluster:", "caption")
    own = rows_of(view.data, view.solid, view.layout.side) + first_entry(view.data, view.layout.side)
    sizes = np.bincount(view.clusters[own], minlength=len(view.cluster_names))
    table = pd.DataFrame({"Cluster": view.cluster_names, view.layout.side.title(): sizes})
    _clickable(table, "regions", lambda number: choose(own[view.clusters[own] == number]))


def _selected(view: Scene, chosen: Array) -> dict[Side, Array]:
    """The selected rows of each side that has any, the most rated first."""
    chosen = chosen[np.argsort(-view.counts[chosen], kind="stable")]
    return {side: rows for side in view.sides if len(rows := rows_of(view.data, chosen, side))}


def summary(view: Scene, chosen: Array, drawn: Array) -> None:
    """What the selected points have in common."""
    data, sides = view.data, _selected(view, chosen)
    words = " and ".join(counted(len(rows), side) for side, rows in sides.items())
    _heading(f"{words} selected", "Clear", selection.clear)
    for side, rows in sides.items():
        whole, first = rows_of(data, np.union1d(drawn, chosen), side), first_entry(data, side)
        if side == "items":
            say("; ".join(view.short_names[rows[:4]]) + ("; …" if len(rows) > 4 else ""), "caption")
        bars = tag_bars(data, side, rows, whole)
        if bars.table.empty:
            bars = cluster_bars(view.cluster_names, view.clusters[rows + first], view.clusters[whole + first])
        widgets.show(bars, f"selected {side} bars", title=False, numbers=False)
        content = lambda side=side, rows=rows: to_csv(listing(view, side, rows))  # noqa: E731
        widgets.download(f"Download these {side}", content, f"selected {side}.csv", "text/csv")


def selected_tables(view: Scene, chosen: Array) -> None:
    """The selection in full, as tables."""
    for side, rows in _selected(view, chosen).items():
        say(f"The selected {side}", "title")
        widgets.table(listing(view, side, rows), f"selected {side}")


def trust(view: Scene) -> None:
    """The figures that say how far the map can be trusted."""
    found = view.layout.trust
    say(view.layout.sentence)
    if not found.true_distances.any():
        return
    if len(view.sides) > 1:
        say("These figures are for the items. Each user is then placed amid the items they favour.", "caption")
    numbers, plot = st.columns([2, 3], gap="large")
    with numbers:
        st.metric("Stress", f"{found.stress:.3f}")
        say("The typical error in a distance (Stress-1). 0 is exact.", "caption")
        st.metric("Neighbours kept", f"{found.kept:.0%}")
        say(
            f"Of each point's {found.neighbours} true neighbours, those that are also its {found.neighbours} nearest "
            f"on the map. {found.nearby:.0%} are among its nearest {found.nearby_count:,}.",
            "caption",
        )
        st.metric("Trustworthiness", f"{found.trustworthiness:.3f}")
        say("Whether points that look close really are: 1 is always, 0.5 is chance.", "caption")
    with plot:
        widgets.show(shepard_chart(found), "shepard")


def downloads(view: Scene) -> None:
    """The map's numbers, and its files for other viewers."""
    with st.container(horizontal=True):
        widgets.download("Vectors for TensorBoard", lambda: projector_zip(view), "projector.zip", "application/zip")
        widgets.download(
            "Table for Embedding Atlas", lambda: atlas_parquet(view), "map.parquet", "application/vnd.apache.parquet"
        )
    say(
        "Load the two files of the zip in TensorBoard's projector. "
        "Open the table with: embedding-atlas map.parquet --x x --y y --text Name",
        "caption",
    )
    for side in view.sides:
        rows = view.data.most_rated(side)
        widgets.table(listing(view, side, rows), f"map of {side}")
