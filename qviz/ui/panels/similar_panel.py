"""The Recommend page's tab for one item: what is like it, and who would want it."""

from dataclasses import replace

import numpy as np
import streamlit as st

from qviz.catalogue.directory import directory
from qviz.catalogue.display_names import short_names
from qviz.catalogue.well_rated import COLD_NOTE
from qviz.dataset import Dataset
from qviz.maps.map_layout import map_layout
from qviz.models.base import Model
from qviz.models.shared_likes import like_verb, likes
from qviz.recommend.neighbour_tables import neighbour_table
from qviz.ui import controls, filtering, picker
from qviz.ui.panels.audience_panel import audience_and_prospects
from qviz.ui.panels.item_list import COLD_MARK, LIST, Line, item_list, list_map
from qviz.ui.widgets import say, table
from qviz.words import counted


def similar_items(model: Model) -> None:
    """The tab with one item's neighbours and its best prospects."""
    data, places = model.data, map_layout(model)
    if (row := _pick_item(data)) is None:
        return
    found = neighbour_table(model, row, LIST, filtering.in_view(data).mask("items"))
    rows, name = found.index.to_numpy(), short_names(data)[row]
    left, right = st.columns(2, gap="medium")
    with left:
        if data.cold_items[row]:
            say(f"{COLD_NOTE}. Its neighbours and prospects are a first guess.")
        elif len(data):
            doubt = "" if places.shown[row] else " That is few, so its neighbours are uncertain."
            fans = likes(data)
            say(f"{fans.counts[row]:,} of the {fans.people:,} people {like_verb(data)} it.{doubt}")
        item_list(
            [
                Line(other, f"{score:.2f}", evidence if len(data) else "", [COLD_MARK] if cold else [])
                for other, score, evidence, cold in zip(
                    found["Item"], found["Similarity"], found["Evidence"], data.cold_items[rows], strict=True
                )
            ]
        )
        say(
            "Each number is a similarity, from 0 for unrelated items to 1 for the most alike.",
            "caption",
        )
    with right:
        list_map(model, rows, places.points[[row]], name, "similar items", "similar-map", labelled=False)
    if data.n_users:
        audience_and_prospects(model, row)
    with controls.drawer("The similar items as a table", "similar_table")[1]:
        table(found, "similar-items")


def _pick_item(data: Dataset) -> int | None:
    items, cold = directory(data, "items"), np.flatnonzero(data.cold_items)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        box = st.container(width="content")
        label = f"Choose among the {counted(len(cold), 'items')} with no ratings"
        if len(cold) and controls.toggle(label, "similar_unrated", resets=("similar", "similar_search")):
            items = replace(items, order=cold)
        with box:
            return picker.pick("Item", "similar", items, int(items.order[0]))
