"""What is near what?"""

from functools import partial

import numpy as np
import streamlit as st

from qviz.analysis.projection import METHODS
from qviz.charts.map_colours import TAG, colourings, paint
from qviz.charts.maps import Emphasis, live_map
from qviz.models.base import Model
from qviz.models.settings import Settings
from qviz.study.map_scene import SIDES, Scene, beside, scene
from qviz.ui import map_panel, selection, session, widgets
from qviz.ui.map_view import show_map
from qviz.ui.widgets import say

widgets.header("Map", "What is near what?")
model = session.model()
data = model.data
suggested = [Settings(), Settings("semantic"), Settings("nonnegative")]
others = {each.label: each for each in [*session.project().fitted(), *suggested] if each != model.settings}

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    text = st.text_input(
        "Search",
        key="find",
        bind="query-params",
        type="search",
        live=True,
        placeholder="Search names and tags",
        label_visibility="collapsed",
        on_change=map_panel.close_card,
    ).strip()
    show = st.segmented_control(
        "Show",
        list(SIDES),
        default="items",
        required=True,
        format_func=str.title,
        key="show",
        bind="query-params",
        label_visibility="collapsed",
    )
    st.caption("Colour by", width="content")
    by = st.selectbox(
        "Colour by",
        colourings(data, SIDES[show]),
        key="colour",
        bind="query-params",
        label_visibility="collapsed",
        width=200,
    )
    with st.popover("Options", icon=":material/tune:"):
        method = st.selectbox("Layout", METHODS, format_func=METHODS.__getitem__, key="layout", bind="query-params")
        solid = st.toggle("Three dimensions", key="three", bind="query-params")
        rare = st.toggle("Also draw the rarely rated, faded", key="rare", bind="query-params")
        other = st.selectbox(
            "Side by side with", others, None, key="beside", bind="query-params", placeholder="Nothing"
        )
        tags = st.multiselect(
            "Tags to colour",
            data.common_tags(SIDES[show][0])[: widgets.CHOICES_SHOWN],
            key="colour_tags",
            bind="query-params",
            max_selections=12,
            placeholder="The most used",
            disabled=by != TAG,
        )


def scene_of(fitted: Model) -> Scene:
    layout = (show, method, 3 if solid else 2)
    return session.background(("map", fitted.key, layout), "Drawing the map", partial(scene, fitted, *layout))


view = scene_of(model)
views, disparity = [view], 0.0
if other:
    turned, disparity = beside(view, scene_of(session.fit(others[other])))
    views.append(turned)

drawn = np.concatenate([view.solid, view.rare]) if rare else view.solid
chosen = selection.entries()
chosen = chosen[np.isfinite(view.points[chosen, 0])]
found = view.search(text) if text else None
focus = map_panel.focus(view)
colours = paint(view, by, tuple(tags))


def draw(each: Scene, key: str, width: int) -> None:
    lit = found if found is not None else chosen if len(chosen) else None
    emphasis = Emphasis(lit) if found is None else Emphasis(lit, found)
    if focus is not None:
        emphasis = Emphasis(lit, emphasis.named, each.points[focus], view.short_names[focus], each.neighbours(focus)[0])
    show_map(
        live_map(each, colours if each is view else paint(each, by, tuple(tags)), drawn, emphasis, width, 500),
        key,
        revision=f"{model.key} {each.model.key} {show == 'users'} {method} {solid}",
        count=len(view.points),
        label=f"A map of {len(drawn):,} points. {colours.meaning}",
        on_click=partial(map_panel.open_card, view),
        on_lasso=map_panel.choose,
    )


left, right = st.columns(2 if other else [2.25, 1])
with left, st.container(gap="xxsmall"):
    if other:
        say(model.settings.label)
    draw(view, "map", 440 if other else 640)
    say(view.atlas.sentence, "caption")
if other:
    with right, st.container(gap="xxsmall"):
        say(other)
        draw(views[1], "second map", 440)
        say(views[1].atlas.sentence, "caption")
    say(
        f"The second map is turned to match the first and uses its clusters. {1 - disparity:.0%} of the layout is "
        f"shared (Procrustes disparity {disparity:.2f})."
    )
with st.container(gap="xsmall", width=440) if other else right.container(gap="xsmall"):
    if focus is not None:
        map_panel.card(view, focus)
    elif found is not None:
        map_panel.matches(view, text, found)
    elif len(chosen):
        map_panel.summary(view, chosen, drawn)
    else:
        map_panel.regions(view)

note = f"Points lie close when the model finds them alike; the directions mean nothing. {colours.meaning}"
if len(view.rare):
    note += f" {'Faded' if rare else 'Hidden'}: {view.rare_note}."
say(note, "caption")
map_panel.selected_tables(view, chosen)

if (drawer := st.expander("How far can I trust this map?", key="map trust", on_change="rerun")).open:
    with drawer:
        map_panel.trust(view)
if (drawer := st.expander("Numbers and downloads", key="map downloads", on_change="rerun")).open:
    with drawer:
        map_panel.downloads(view)
with st.expander("How the map is made"):
    st.markdown(
        r"""
Each item is a vector in the model's full space; two are close when the same people respond to them alike.
**Metric MDS** finds the flat picture $y$ with the least stress $\sum_{ij} (d_{ij} - \lVert y_i - y_j \rVert)^2$.

In many dimensions most distances are nearly equal, and stress alone lays unrelated groups over each other. So the
default layout then **ties** each point to its ten true neighbours and gives each dot some room. That adds a little
stress and keeps many more neighbours, but it makes gaps look sharper than they are: the Clusters page tests whether
the groups are real. **Classical MDS** shows the two directions of greatest spread. **t-SNE** keeps neighbourhoods
only, and takes longer.
"""
    )
