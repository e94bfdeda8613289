"""The Recommend page's tab for a person in the data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from qviz.catalogue.directory import directory
from qviz.maps.map_layout import map_layout
from qviz.models.base import Model
from qviz.models.operator_model import CategoricalModel
from qviz.recommend.charts import chances_chart
from qviz.recommend.explanations import advise, lists_for_everyone, with_item_columns
from qviz.recommend.person import Person
from qviz.spreadsheets import to_csv
from qviz.ui import controls, filtering, picker, selection
from qviz.ui.panels import advice_panel
from qviz.ui.panels.item_list import LIST
from qviz.ui.widgets import download, show
from qviz.vocabulary.in_use import items_with
from qviz.words import counted


def for_a_person(model: Model) -> None:
    """The tab with one user's recommendations and their reasons."""
    data, kept = model.data, filtering.in_view(model.data)
    people, tags, users = directory(data, "users"), directory(data, "tags of items"), kept.rows("users")
    if users is not None and len(users):
        people = replace(people, order=people.order[kept.mask("users")[people.order]])
    with st.container(horizontal=True, vertical_alignment="top"):
        row = picker.pick("User", "person", people, int(people.order[len(people.order) // 3]))
        tagged = (
            picker.pick("Only with the tag", "only_tag", tags, placeholder="Any", width=220) if len(tags.ids) else None
        )
        n = controls.select("How many", "length", [LIST, 20, 50], width=100)
    selected = selection.rows()
    only = len(selected) and controls.toggle(f"Only the {len(selected):,} selected on the map", "only_selected")
    if row is None or picker.is_open("only_tag", tagged):
        return
    tag, person = None if tagged is None else str(tags.ids[tagged]), Person.fitted(model, row)
    among = kept.mask("items") if tag is None else kept.mask("items") & items_with(data, tag)
    if only:
        among &= np.isin(np.arange(data.n_items), selected)
    variety, cost_place = advice_panel.variety_control()
    advice = advise(model, person, n, among, variety)
    place = map_layout(model).place(model.vectors("users")[row])
    column = advice_panel.list_and_map(model, advice, place, "This person", "person")
    asked = {"Only with the tag": tag or "", "Variety": variety}
    if kept.narrows("items"):
        asked["Filter"] = kept.words("items")
    everyone = f"all {data.n_users:,} users" if users is None else f"the {counted(len(users), 'user')} in the filter"
    with column.container(horizontal=True):
        own = pd.DataFrame({"User": people.ids[row]}, advice.table.index).join(advice.table).assign(**asked)
        download("Download this list", lambda: to_csv(with_item_columns(data, own)), "list.csv", "text/csv")
        download(
            f"Download lists for {everyone}",
            lambda: to_csv(
                with_item_columns(data, lists_for_everyone(model, n, among, variety, users).assign(**asked))
            ),
            "lists.csv",
            "text/csv",
            disabled=users is not None and not len(users),
        )
    taste_place = advice_panel.tastes(model, person, advice, "Their")
    advice_panel.details(model, person, advice, "person")
    if isinstance(model, CategoricalModel):
        items = directory(data, "items")
        if (item := picker.pick("Item", "chances", items, int(items.order[0]))) is not None:
            chances = model.predict_distribution(people.ids[row], items.ids[item])
            show(chances_chart(chances, [items.names[item]], model.gives_ratings), "item-chances", title=False)
    advice_panel.cost(model, n, variety, cost_place, taste_place)
