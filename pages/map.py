"""What is near what?"""

from functools import partial

import numpy as np
import streamlit as st

from qviz.catalogue.directory import directory
from qviz.evaluation.comparison import contenders
from qviz.maps.colouring import TAG, colourings, paint
from qviz.maps.projection import METHODS
from qviz.maps.scene import SIDES, Scene, beside
from qviz.memo import remembered
from qviz.models.base import Model
from qviz.models.imported import ImportedModel
from qviz.sets.scope import both_clusterings
from qviz.storage.view import model_code
from qviz.theme import PALETTE
from qviz.ui import address, controls, filtering, picker, selection, session, waiting
from qviz.ui.map_view import draw_map
from qviz.ui.panels import card_panel, filter_panel, map_panel
from qviz.ui.widgets import say

model = waiting.model()
data = model.data
project = session.project()
suggested = [each for each in contenders("ranking") if each.model_kind.role == "model"]
suggested = [each for each in suggested if not project.was_deleted(each)]
others = [*project.listed(), *suggested, *map_panel.second_model()]
others = [each for each in dict.fromkeys(others) if each != model.settings]

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    text = map_panel.search_box()
    show = controls.segments(
        "Show",
        "show",
        SIDES,
        format_func=str.title,
        label_visibility="collapsed",
        resets=("colour_tags", *card_panel.CARD),
    )
    st.caption("Colour by", width="content")
    by = controls.select("Colour by", "colour", colourings(data, SIDES[show]), label_visibility="collapsed", width=170)
    filter_panel.editor(data, *SIDES[show])
    with st.popover("Options", icon=":material/tune:"):
        method = controls.select("Layout", "layout", METHODS, format_func=METHODS.__getitem__)
        solid = controls.toggle("Three dimensions", "three")
        rare = controls.toggle("Also draw the rarely rated, faded", "rare")
        labels = {each: project.label(each) for each in others}
        other = controls.optional(
            "Side by side with", "beside", others, code=model_code, format_func=labels.get, placeholder="Nothing"
        )
        tags = picker.pick_several(
            "Tags to colour",
            "colour_tags",
            directory(data, f"tags of {SIDES[show][0]}"),
            max_selections=len(PALETTE),
            placeholder="The most used",
            disabled=by != TAG,
        )


def scene_of(fitted: Model) -> Scene:
    return waiting.scene_in_view(fitted, show, method, 3 if solid else 2, filtering.only(data, SIDES[show][0]))


view = scene_of(model)
views, disparity = [view], 0.0
if other:
    turned, disparity = remembered(beside)(view, scene_of(waiting.fit(other)))
    views.append(turned)

chosen = selection.entries()
elsewhere = np.count_nonzero(~np.isfinite(view.points[chosen, 0]))
chosen = chosen[np.isfinite(view.points[chosen, 0])]
found = map_panel.found(view, text)
focus = card_panel.focus(view)
passing = filtering.in_view(data)
colours = paint(view, by, tuple(tags), passing.filter)
kept = np.flatnonzero(passing.entries()) if any(map(passing.narrows, view.sides)) else None


def draw(each: Scene, key: str) -> None:
    draw_map(
        each,
        key,
        colours=colours if each is view else paint(each, by, tuple(tags), passing.filter),
        lit=chosen[np.argsort(-view.counts[chosen], kind="stable")] if found is None else found,
        kept=kept,
        focus=focus,
        rare=rare,
        height="clamp(400px, 40vw, 100vh - 230px)" if other else None,
        move=found is not None,
        on_click=partial(card_panel.open_card, view, second=each is not view),
        on_lasso=map_panel.choose,
    )


with st.container(key="two-maps" if other else "one-map"):
    left, right = st.columns(2)
with left, st.container(gap="xxsmall"):
    if other:
        say(project.label(model.settings))
    draw(view, "map")
    # Below the map, so that nothing moves from under the pointer when a chart is brushed.
    filtering.banner(data, *view.sides, can_lay_out=True)
    say(view.layout.sentence, "caption")
if other:
    with right, st.container(gap="xxsmall"):
        say(labels[other])
        draw(views[1], "second map")
        say(views[1].layout.sentence, "caption")
    say(
        f"The second map is turned to match the first and uses its clusters. {1 - disparity:.0%} of the layout is "
        f"shared (Procrustes disparity {disparity:.2f})."
    )
with st.container(gap="xsmall", width=440) if other else right.container(gap="xsmall"):
    second = len(views) > 1 and "card_of" in address.view().choices
    card_model = project.label(views[second].model.settings) if other else ""
    map_panel.beside(view, text, focus, chosen, views[second], card_model)
# A card and a selection need the segments. Sought now, they are mostly ready by the first click.
project.jobs.start(("segments ahead", model.key), "Finding segments", partial(both_clusterings, model))

note = f"Points lie close when the model finds them alike; the directions mean nothing. {colours.meaning}"
if len(view.rare):
    note += f" {'Faded' if rare else 'Hidden'}: {view.rare_note}."
if rare and (cold := view.cold[view.rare].sum()):
    note += f" The {cold:,} hollow ones have none, and are placed from their tags."
if elsewhere:
    note += f" {elsewhere:,} selected points are not on this map."
for shown in [each.model for each in views]:
    if isinstance(shown, ImportedModel) and shown.notes:
        note += f" {project.label(shown.settings)}: {' '.join(shown.notes)}"
say(note, "caption")
map_panel.selected_tables(view, chosen)

is_open, drawer = controls.drawer("How far can I trust this map?", "map_trust")
if is_open:
    with drawer:
        map_panel.trust(view)
is_open, drawer = controls.drawer("Numbers and downloads", "map_downloads")
if is_open:
    with drawer:
        map_panel.downloads(view)
with controls.drawer("How the map is made", "map_method")[1]:
    st.markdown(
        r"""
Each item is a vector in the model's full space; two are close when the same people respond to them alike.
**Metric MDS** finds the flat picture $y$ with the least stress $\sum_{ij} (d_{ij} - \lVert y_i - y_j \rVert)^2$.

In many dimensions most distances are nearly equal, and stress alone lays unrelated groups over each other. So the
default layout then **ties** each point to its nearest true neighbours and gives each dot some room. That adds a little
stress and keeps many more neighbours, but it makes gaps look sharper than they are: the Clusters page tests whether
the groups are real. **Classical MDS** shows the two directions of greatest spread. **t-SNE** keeps neighbourhoods
only.
"""
    )
