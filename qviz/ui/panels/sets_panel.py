"""The section that profiles any set of items or people, and compares it with any other."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import streamlit as st

from qviz.catalogue.directory import Directory
from qviz.catalogue.well_rated import fewest_ratings
from qviz.clustering.choice import NOUNS as CLUSTER_NOUNS
from qviz.columns.filters import Kept, read_values
from qviz.columns.hits import search
from qviz.columns.table import TAGS, columns
from qviz.dataset import Array, Side
from qviz.models.base import Model
from qviz.sets.scope import Scope, Subset
from qviz.sets.sentences import NOUNS
from qviz.sets.set_profiles import comparison_of
from qviz.ui import controls, filtering, picker, selection, widgets
from qviz.ui.panels.profile_panel import profile_in_view, scope_in_view, show_sets
from qviz.ui.widgets import say

REST = "rest"  # as the second set: all that are not in the first


@dataclass(frozen=True)
class _Source:
    """A way to name a set. `choose` draws the control that it needs under a name, and gives the set or None."""

    label: str
    choose: Callable[[str], Subset | None]


def sets_section(model: Model, side: Side) -> None:
    """A row of menus that name one set or two, and below it the profile or the comparison."""
    key = "set" if side == "items" else "people"
    if (scope := scope_in_view(model, key)) is None:
        return
    sources = _sources(scope, side)
    rest = {REST: _Source("All others" if side == "items" else "Everyone else", lambda name: None)}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        first = _choose("Profile of", key, sources)[1]
        source, second = _choose("Compared with", f"{key}_other", rest | sources)
    if first is None or (second is None and source != REST):
        say("Choose a set above.", "caption")
        return
    with widgets.problems_here():
        show_sets(profile_in_view(scope, first) if second is None else comparison_of(scope, first, second), key)


def _choose(label: str, name: str, sources: dict[str, _Source]) -> tuple[str, Subset | None]:
    resets = (name, f"{name}_search")
    source = controls.select(
        label, f"{name}_by", sources, format_func=lambda code: sources[code].label, resets=resets, width=190
    )
    return source, sources[source].choose(name)


def _sources(scope: Scope, side: Side) -> dict[str, _Source]:
    """Every way to name a set in this data and view, by its code in the address."""
    data, noun, sources = scope.data, CLUSTER_NOUNS[side], {}

    def fixed(label: str, rows: Array, chosen_by: tuple[str, ...] = ()) -> _Source:
        return _Source(label, lambda name: Subset.of(data, side, rows, label, chosen_by))

    if scope.clustering(side):
        sources[noun] = _Source(f"A {noun}", partial(_cluster, scope, side))
    if len(chosen := selection.rows(side)):
        sources["selection"] = fixed("The selection", chosen)
    passing = filtering.in_view(data)
    if conditions := _conditions(passing, side):
        sources["filter"] = fixed("The filter", passing.mask(side), conditions)
    for column in columns(data, side).values():
        if column.countable and len(column.groups.labels):
            sources[f"column.{column.name}"] = _Source(column.name, partial(_value, scope, side, column.name))
    sources["search"] = _Source("A search", partial(_search, scope, side))
    sources["all"] = fixed(f"All {NOUNS[side]}", np.arange(len(data.ids(side))))
    return sources


def _conditions(passing: Kept, side: Side) -> tuple[str, ...]:
    """The columns and tags by which a filter picks the rows of a side."""
    names: list[str] = []
    for (name, text), part in zip(passing.filter.parts, passing.parts, strict=True):
        if name.startswith(f"{side}.") and not part.problem:
            heading = name.removeprefix(f"{side}.")
            names += read_values(text) if heading == TAGS else [heading]
    return tuple(names)


def _cluster(scope: Scope, side: Side, name: str) -> Subset:
    found, noun = scope.clustering(side), CLUSTER_NOUNS[side]
    assert found is not None
    places = range(len(found.names))
    place = controls.select(
        noun.title(),
        name,
        places,
        min(_usual_place(name), places[-1]),
        code=lambda each: str(found.numbers[each]),
        format_func=found.names.__getitem__,
        label_visibility="collapsed",
        width=280,
    )
    rows = found.members(place)
    if len(found.rows) < len(found.labels):
        fewest = fewest_ratings(scope.data, side)
        hint = f"Those with fewer than {fewest} ratings join the nearest {noun}, which for them is a guess."
        if controls.toggle(
            "With the rarely rated" if side == "items" else "With light users", f"{name}_all", help=hint
        ):
            rows = np.flatnonzero(found.labels == place)
    return Subset.of(scope.data, side, rows, found.names[place], (noun,))


def _value(scope: Scope, side: Side, heading: str, name: str) -> Subset | None:
    column = columns(scope.data, side)[heading]
    groups = column.groups
    first = min(_usual_place(name), len(groups.labels) - 1)
    code = picker.pick("Value", name, Directory.of_tags(groups.labels), first, label_visibility="collapsed", width=240)
    if code is None:
        return None
    label = groups.labels[code] if column.origin == "tags" else f"{heading}: {groups.labels[code]}"
    return Subset.of(scope.data, side, groups.having(np.array([code])), label, (label, heading))


def _search(scope: Scope, side: Side, name: str) -> Subset | None:
    text = controls.text(
        "Search", name, placeholder="A name, a tag or a value", label_visibility="collapsed", width=240
    ).strip()
    return Subset.of(scope.data, side, search(scope.data, side, text), text) if text else None


def _usual_place(name: str) -> int:
    """The second menu starts at the second choice, so that a comparison does not begin with one set twice."""
    return int(name.endswith("_other"))
