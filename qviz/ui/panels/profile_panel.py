"""The profile of a set of items or people on a page: in full, or compact enough to stand beside the map."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from qviz.catalogue.well_rated import fewest_ratings
from qviz.dataset import Array, Side
from qviz.models.base import Model
from qviz.sets.charts import NARROW, how_to_read, set_charts, trait_table
from qviz.sets.scope import Scope, Subset, both_clusterings, scope_of
from qviz.sets.sentences import NOUNS, sized
from qviz.sets.set_profiles import Profile, SetComparison, profile_of
from qviz.spreadsheets import to_csv
from qviz.ui import controls, filtering, waiting, widgets
from qviz.ui.widgets import say
from qviz.words import counted

COMPACT_BARS = 4  # in each of the two charts beside the map
COMPACT_CHARTS = 2
ACROSS = 2  # charts in a row of the full profile
SHARE_COLUMNS = ("Share", "From", "To", "Others' share", "Others from", "Others to")


def scope_in_view(model: Model, key: str) -> Scope | None:
    """The data under the view's filter, with its clusters and segments. While those are sought, this shows progress."""
    work = partial(both_clusterings, model)
    found = waiting.when_ready(("sets", model.key, key), "Finding clusters and segments", work)
    return None if found is None else scope_of(model.data, filtering.in_view(model.data).filter, found)


def profile_in_view(scope: Scope, subset: Subset) -> Profile:
    """A set's profile. Maps and clusters hold only the well rated, so a set of those is seen against their like."""
    data, side = scope.data, subset.side
    fewest = fewest_ratings(data, side)
    placed = data.counts(side) >= fewest
    others = scope.everyone(side) & ~subset.mask
    if (subset.mask & ~placed).any() or not (others & placed).any() or placed[others].all():
        return profile_of(scope, subset)
    name = f"the other {NOUNS[side]} with {'a rating' if fewest == 1 else f'{fewest} or more ratings'}"
    return profile_of(scope, subset, Subset.of(data, side, placed, name))


def compact_profile(
    model: Model, side: Side, rows: Array, name: str, key: str, charts_in: DeltaGenerator | None = None
) -> None:
    """The finding, and then two small charts and the download of the members, which may stand in another place."""
    if (scope := scope_in_view(model, key)) is None:
        return
    with widgets.problems_here():
        found = profile_in_view(scope, Subset.of(model.data, side, rows, name))
        say(f"{found.finding}.")
        with charts_in or st.container(gap="xsmall"):
            for topic, chart in list(set_charts(found, COMPACT_BARS, NARROW).items())[:COMPACT_CHARTS]:
                with st.container(gap=None):
                    say(chart.title, "name")
                    widgets.plot(chart, f"{key} {topic}", {"displayModeBar": False})
            _download(f"Download these {NOUNS[side]}", found, "members", key)


def full_profile(model: Model, side: Side, rows: Array, name: str, key: str) -> None:
    """The finding, every chart with its numbers, all the differences, and the downloads."""
    if (scope := scope_in_view(model, key)) is not None:
        with widgets.problems_here():
            show_sets(profile_in_view(scope, Subset.of(model.data, side, rows, name)), key)


def show_sets(found: SetComparison, key: str) -> None:
    """A profile or a comparison in full."""
    with st.container(gap="xsmall"):
        say(found.finding, "title")
        say(found.facts, "caption")
    charts = list(set_charts(found).items())
    for start in range(0, len(charts), ACROSS):
        for column, (topic, chart) in zip(st.columns(ACROSS, gap="large"), charts[start:], strict=False):
            with column:
                widgets.show(chart, f"{key}-{topic}")
    say(how_to_read(found), "caption")
    if isinstance(found, Profile):
        with st.container(horizontal=True):
            _download(f"Download its {sized(found.size, found.side)}", found, "members", key)
            if found.side == "items" and len(found.fan_rows):
                _download(f"Download its {counted(len(found.fan_rows), 'fans')}", found, "fans", key)
    sure = int(found.traits["beyond_chance"].sum())
    is_open, drawer = controls.drawer("Every difference, those beyond chance first", f"{key}_differences")
    if is_open:
        with drawer:
            say(f"{sure:,} of {len(found.traits):,} are beyond chance. “Others” are {found.second.name}.", "caption")
            formats = {name: st.column_config.NumberColumn(format="percent") for name in SHARE_COLUMNS}
            formats["Corrected p"] = st.column_config.NumberColumn(format="%.2g")
            widgets.table(trait_table(found.traits), f"{key} differences", column_config=formats)


def _download(label: str, found: Profile, table: str, key: str) -> None:
    widgets.download(
        label, lambda: to_csv(getattr(found, table)), f"{key} {table}.csv", "text/csv", key=f"{key} {table} csv"
    )
