"""What stands beside and below the map: search results, the selection, the clusters, and the trust figures."""

from collections import Counter
from functools import partial

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from qviz.clustering.choice import NOUNS
from qviz.columns.hits import NAME, hits
from qviz.columns.table import TAGS, columns
from qviz.dataset import Array, InputError, Side
from qviz.maps.scene import Scene, first_entry, rows_of
from qviz.maps.summary_charts import shepard_chart
from qviz.maps.viewer_exports import atlas_parquet, listing, projector_zip
from qviz.models.settings import Settings
from qviz.storage.view import model_settings
from qviz.theme import colour
from qviz.ui import address, controls, filtering, selection, session, widgets
from qviz.ui.choice_list import Choice, choice_list, search_keys
from qviz.ui.panels import card_panel, cluster_editor, profile_panel
from qviz.ui.panels.card_panel import CARD, heading, open_card
from qviz.ui.panels.column_charts_panel import linked_charts
from qviz.ui.widgets import say
from qviz.words import clipped, counted

LISTED = 60  # hits; beyond that, a longer search is quicker than scrolling
LIST_HEIGHT = "max(215px, 38vh)"  # which leaves the first chart in sight below a list
LONGEST_NOTE = 80  # letters below a hit; no more fit
SEARCH = "find"  # its name in the address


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
        controls.end_page()
    return [wanted]


def search_box() -> str:
    """The box to search in, and what it holds."""
    how = {"placeholder": "Search names, tags and columns", "label_visibility": "collapsed"}
    return controls.text("Search", SEARCH, type="search", live=True, resets=CARD, **how).strip()


def found(view: Scene, text: str) -> Array | None:
    """The entries that a search finds among those that pass the filter, the best first. None without a search."""
    if not text:
        return None
    entries = _hits(view, text)[0]
    return np.asarray(entries[_in_view(view)[entries]])


def _hits(view: Scene, text: str) -> tuple[Array, Array]:
    each = {side: hits(view.data, side, text) for side in view.sides}
    entries = [own.rows + first_entry(view.data, side) for side, own in each.items()]
    return np.concatenate(entries), np.concatenate([own.reasons for own in each.values()])


def _in_view(view: Scene) -> Array:
    return np.asarray(filtering.in_view(view.data).entries() & np.isfinite(view.points[:, 0]))


def _open_first(view: Scene, text: str) -> None:
    address.choose({SEARCH: text or None})
    if (entries := found(view, text.strip())) is not None and len(entries):
        open_card(view, int(entries[0]))


def choose(entries: Array) -> None:
    """A new selection takes over from the card and the search."""
    address.choose(dict.fromkeys([*CARD, SEARCH]))
    selection.select(entries)


def beside(
    view: Scene, text: str, focus: int | None, chosen: Array, card_view: Scene | None = None, model_label: str = ""
) -> None:
    """All that stands beside the map: the card, the hits, the selection or the clusters, and then the charts.

    `chosen` are the selected entries. Where two maps are in view, `card_view` is the one whose neighbours the card
    lists, and `model_label` names its model.
    """
    search_keys(SEARCH, partial(_open_first, view))
    entries, side = found(view, text), view.layout.side
    top, charts, below = st.container(gap="xsmall"), st.container(gap="xsmall"), st.container(gap="xsmall")
    with top:
        if focus is not None:
            card_panel.card(card_view or view, focus, model_label, card_view not in (None, view))
        elif entries is not None:
            _matches(view, text, entries)
        elif len(chosen):
            _selection(view, chosen, below)
        else:
            _clusters(view)
    lit = entries if entries is not None else chosen
    rows = rows_of(view.data, lit, side)
    with charts:
        linked_charts(view.data, side, rows if len(rows) else None, "selected" if entries is None else "found")


def _matches(view: Scene, text: str, entries: Array) -> None:
    def clear() -> None:
        address.choose({SEARCH: None})

    heading(f"{len(entries):,} found for “{text}”", "Clear", clear)
    every, reasons = _hits(view, text)
    reasons = reasons[_in_view(view)[every]]
    if len(every) > len(entries):
        say(
            f"The filter leaves out {len(every) - len(entries):,} {'more' if len(entries) else 'that match'}.",
            "caption",
        )
    elif not len(entries):
        say("Try a part of a name or of a value, or the whole of a tag.", "caption")
    if not len(entries):
        return
    choices = [
        card_panel.line(view, entry, f"{view.counts[entry]:,}", _why(view, entry, reason))
        for entry, reason in zip(entries[:LISTED].tolist(), reasons[:LISTED], strict=True)
    ]
    on_choice = partial(card_panel.open_line, view, False)
    choice_list(choices, "hits", "What was found", on_choice, height=LIST_HEIGHT, leads=f"hits {text}", on_escape=clear)
    tally = Counter(reasons.tolist())
    note = (
        ", ".join(f"{count:,} by {reason.lower()}" for reason, count in tally.items()) + ". " if len(tally) > 1 else ""
    )
    note += f"The first {LISTED} are listed. " if len(entries) > LISTED else ""
    note += "The figures count ratings. Enter opens the first."
    if cold := int(view.cold[entries].sum()):
        note += f" Placed from tags alone, and drawn hollow: {counted(cold, 'items')} with no ratings."
    say(note, "caption")
    st.button(f"Select all {len(entries):,}" if len(entries) > 1 else "Select it", on_click=choose, args=(entries,))


def _why(view: Scene, entry: int, reason: str) -> str:
    """The value that a search matched, where it is not the name."""
    side, row = view.locate(entry)
    if reason in (NAME, TAGS):
        return "Has this tag" if reason == TAGS else ""
    return clipped(f"{reason}: {columns(view.data, side)[reason].texts(np.array([row]))[0]}", LONGEST_NOTE)


def _clusters(view: Scene) -> None:
    """The clusters and their sizes. Choosing one selects its members."""
    side = view.layout.side
    say(f"{NOUNS[side].title()}s", "title")
    own = rows_of(view.data, view.solid, side) + first_entry(view.data, side)
    totals = np.bincount(view.clusters[own], minlength=len(view.cluster_names))
    own = own[_in_view(view)[own]]
    sizes = np.bincount(view.clusters[own], minlength=len(totals))
    figures = [
        f"{size:,}" if len(own) == totals.sum() else f"{size:,} / {total:,}"
        for size, total in zip(sizes, totals, strict=True)
    ]
    choices = [
        Choice(str(at), view.cluster_names[at], figures[at], colour=colour(view.colours[at]))
        for at in np.argsort(-sizes, kind="stable")
        if totals[at]
    ]

    def select(value: str) -> None:
        if value.isdecimal():
            choose(own[view.clusters[own] == int(value)])

    choice_list(choices, "clusters", f"Select a {NOUNS[side]}", select, height=LIST_HEIGHT, leads="clusters")
    note = f"{counted(len(choices), NOUNS[side])}. Choose one to select it, click a point, or lasso."
    passing = filtering.in_view(view.data).rows(side)
    if passing is not None and len(passing) > len(own):  # or the sizes would not add up to the banner's count
        note += f" Too rarely rated to count here: {len(passing) - len(own):,}."
    say(note, "caption")


def _selected(view: Scene, chosen: Array) -> dict[Side, Array]:
    """The selected rows of each side that has any in the filter, the most rated first."""
    chosen = chosen[_in_view(view)[chosen]]
    chosen = chosen[np.argsort(-view.counts[chosen], kind="stable")]
    return {side: rows for side in view.sides if len(rows := rows_of(view.data, chosen, side))}


def _selection(view: Scene, chosen: Array, below: DeltaGenerator) -> None:
    """What is selected, and what sets it apart. The charts of that go `below` the linked ones."""
    sides = _selected(view, chosen)
    words = " and ".join(counted(len(rows), side) for side, rows in sides.items())
    heading(f"{words or 'Nothing'} selected", "Clear", selection.clear)
    if hidden := len(chosen) - sum(map(len, sides.values())):
        say(f"The filter leaves out {hidden:,} more.", "caption")
    if "items" in sides:
        say("; ".join(view.short_names[sides["items"][:4]]) + ("; …" if len(sides["items"]) > 4 else ""), "caption")
    for side, rows in sides.items():
        profile_panel.compact_profile(view.model, side, rows, "the selection", f"selected {side}", charts_in=below)
    if view.layout.side in sides:
        cluster_editor.from_selection(view.model, view.layout.side, sides[view.layout.side])


def selected_tables(view: Scene, chosen: Array) -> None:
    """The selection in full: its profile and its table, each on request, since they are sent again on every click."""
    for side, rows in _selected(view, chosen).items():
        is_open, drawer = controls.drawer(f"What sets the selected {side} apart", f"selected_{side}_profile")
        if is_open:
            with drawer:
                profile_panel.full_profile(view.model, side, rows, "the selection", f"selection of {side}")
        is_open, drawer = controls.drawer(f"The selected {side} as a table", f"selected_{side}_table")
        if is_open:
            with drawer:
                _table(view, side, rows, f"selected {side}")


def _table(view: Scene, side: Side, rows: Array, key: str) -> None:
    """Years keep their plain digits, and other numbers their own decimals."""
    table = listing(view, side, rows)
    numbers = table.select_dtypes(["Int64", "Float64"]).columns
    widgets.table(table, key, column_config={name: st.column_config.NumberColumn(format="plain") for name in numbers})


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
    kept = filtering.in_view(view.data)
    with st.container(horizontal=True):
        widgets.download(
            "Vectors for TensorBoard", lambda: projector_zip(view, kept.filter), "projector.zip", "application/zip"
        )
        widgets.download(
            "Table for Embedding Atlas",
            lambda: atlas_parquet(view, kept.filter),
            "map.parquet",
            "application/vnd.apache.parquet",
        )
    say(
        "Load the two files of the zip in TensorBoard's projector. "
        "Open the table with: embedding-atlas map.parquet --x x --y y --text Name. "
        "Downloads hold what passes the filter, with every column, the private ones too.",
        "caption",
    )
    for side in view.sides:
        rows = view.data.most_rated(side)
        _table(view, side, rows[_in_view(view)[rows + first_entry(view.data, side)]], f"map of {side}")
