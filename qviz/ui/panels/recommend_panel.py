"""The Recommend page's three views: a person in the data, someone in the room, and an item's neighbours."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from qviz.catalogue.directory import directory
from qviz.catalogue.display_names import full_names, short_names
from qviz.dataset import Array, Dataset
from qviz.maps.charts import map_chart
from qviz.maps.map_layout import map_layout
from qviz.models.base import Model
from qviz.models.operator_model import CategoricalModel, OperatorModel
from qviz.recommend import onboarding
from qviz.recommend.charts import chances_chart, modes_chart
from qviz.recommend.explanations import Advice, Person, advise, history, lists_for_everyone
from qviz.spreadsheets import to_csv
from qviz.ui import address, controls, picker, selection
from qviz.ui.widgets import download, say, show, table

CARDS = 5  # side by side, each still has room for a title
LIST = 8  # recommendations with their reasons are then about as tall as the map beside them
ANSWERS = {"y": (True, "thumb_up", "Like"), "n": (False, "thumb_down", "Dislike"), "s": (None, "close", "Skip")}
STYLES = """<style>
ol.qviz-list { list-style: none; margin: 0; padding: 0 !important; }
.qviz-list li { margin: 0; padding: 0.28rem 0; border-bottom: 1px solid #8a919c33; line-height: 1.3; }
.qviz-list div { display: flex; gap: 0.5rem; align-items: baseline; }
.qviz-list b { overflow-wrap: anywhere; font-weight: 600; }
.qviz-list mark { background: #009e7330; color: inherit; border-radius: 0.3rem; padding: 0 0.35rem; font-size: 0.8rem; }
.qviz-list span { margin-left: auto; white-space: nowrap; font-variant-numeric: tabular-nums; }
.qviz-list small { display: block; opacity: 0.72; font-size: 0.85rem; overflow-wrap: anywhere; }
</style>"""


def _list(names: Sequence[str], badges: Sequence[str], notes: Sequence[str], fresh: Array | None = None) -> None:
    rows = (
        f"<li><div><b>{html.escape(name)}</b>{'<mark>new</mark>' if fresh is not None and fresh[number] else ''}"
        f"<span>{html.escape(badge)}</span></div><small>{html.escape(note)}</small></li>"
        for number, (name, badge, note) in enumerate(zip(names, badges, notes, strict=True))
    )
    st.html(f'{STYLES}<ol class="qviz-list">{"".join(rows)}</ol>')


def _advice_and_map(model: Model, advice: Advice, trail: Array, who: str, key: str, fresh: Array | None = None) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        if len(advice.items):
            _list(list(advice.table["Item"]), advice.badges, advice.reasons, fresh)
            say(advice.meaning, "caption")
        else:
            say("There is nothing left to recommend: every item that qualifies has been rated.")
    with right:
        chart = map_chart(model, lit=advice.items, trail=trail, marked=who, height=390, width=470, names=4)
        caption = (
            "The coloured points are the recommendations. Items that appeal to the same people lie close together."
        )
        show(replace(chart, caption=caption), f"{key}-map", title=False)


def _details(model: Model, person: Person, advice: Advice, key: str) -> None:
    if advice.chances is not None and len(advice.items):
        show(chances_chart(advice.chances, list(advice.table["Item"]), model.gives_ratings), f"{key}-chances")
    left, right = st.columns([3, 2], gap="medium")
    with left:
        if advice.modes and isinstance(model, OperatorModel):
            show(modes_chart(model, advice), f"{key}-tastes")
            modes = advice.modes
            weights = [f"{weight:.0%}" for weight in modes.weights]
            columns = {"Weight": weights, "Favourites": list(map("; ".join, modes.favourites))}
            table(pd.DataFrame(columns, pd.Index(modes.numbers, name="Taste")), f"{key}-taste-list", height=215)
    with right:
        if person.ratings.nnz:
            say(f"History ({person.ratings.nnz:,})", "title")
            table(history(model, person), f"{key}-history", height=min(360, 40 + 35 * person.ratings.nnz))
    with controls.drawer("The recommendations as a table", f"{key}_table")[1]:
        table(advice.table, f"{key}-recommendations")


def for_a_person(model: Model) -> None:
    """The tab with one user's recommendations and their reasons."""
    data = model.data
    people, tags = directory(data, "users"), directory(data, "tags of items")
    with st.container(horizontal=True, vertical_alignment="top"):
        row = picker.pick("User", "person", people, int(people.order[data.n_users // 3]))
        tagged = (
            picker.pick("Only with the tag", "only_tag", tags, placeholder="Any", width=220) if len(tags.ids) else None
        )
        n = controls.select("How many", "length", [LIST, 20, 50], width=100)
    selected = selection.rows()
    only = len(selected) and controls.toggle(f"Only the {len(selected):,} selected on the map", "only_selected")
    if row is None or picker.is_open("only_tag", tagged):
        return
    tag, person = None if tagged is None else str(tags.ids[tagged]), Person.fitted(model, row)
    among = np.ones(data.n_items, bool) if tag is None else data.tagged(tag)
    if only:
        among &= np.isin(np.arange(data.n_items), selected)
    advice = advise(model, person, n, among)
    _advice_and_map(model, advice, map_layout(model).place(model.vectors("users")[row]), "This person", "person")
    with st.container(horizontal=True):
        own = {"User": people.ids[row], "Only with the tag": tag or ""}
        download(
            "Download this list",
            lambda: to_csv(pd.DataFrame(own, advice.table.index).join(advice.table)),
            "list.csv",
            "text/csv",
        )
        everyone = partial(lists_for_everyone, model, n, among)
        download(
            f"Download lists for all {data.n_users:,} users",
            lambda: to_csv(everyone().assign(**{"Only with the tag": tag or ""})),
            "lists.csv",
            "text/csv",
        )
    _details(model, person, advice, "person")
    if isinstance(model, CategoricalModel):
        items = directory(data, "items")
        if (item := picker.pick("Item", "chances", items, int(items.order[0]))) is not None:
            chances = model.predict_distribution(people.ids[row], items.ids[item])
            show(chances_chart(chances, [items.names[item]], model.gives_ratings), "item-chances", title=False)


def _answers(data: Dataset) -> dict[int, bool | None]:
    """The answers so far, in order. The view has them as in "12y.40n.7s", by item row."""
    given = re.findall(r"(\d{1,9})([yns])", address.view().choices.get("answers", ""))
    return {int(row): ANSWERS[mark][0] for row, mark in given if int(row) < data.n_items}


def _set_answers(answers: Mapping[int, bool | None]) -> None:
    marks = {like: mark for mark, (like, *_) in ANSWERS.items()}
    address.choose({"answers": ".".join(f"{row}{marks[like]}" for row, like in answers.items()) or None})


def try_it(model: Model) -> None:
    """The tab where a visitor answers a few cards and gets a list."""
    data = model.data
    if data.scale.kind == "answers":
        say("The answers in this data have no order, so a thumbs-up has no counterpart among them.")
        return
    answers = _answers(data)

    def answer(row: int, like: bool | None) -> None:
        _set_answers(_answers(data) | {row: like})

    for slot, (column, row) in enumerate(
        zip(st.columns(CARDS, gap="xsmall"), onboarding.cards(model, answers, CARDS), strict=True)
    ):
        if row is not None:
            with column, st.container(border=True, gap="xxsmall", height="stretch", vertical_alignment="distribute"):
                say(short_names(data)[row], "name")
                with st.container(horizontal=True, gap="xxsmall", wrap=False, key=f"thumbs {slot}"):
                    for like, icon, label in ANSWERS.values():
                        how: dict[str, Any] = {"icon": f":material/{icon}:", "width": "stretch"}
                        st.button(label, f"{label} {slot} {row}", on_click=answer, args=(row, like), **how)
    people = onboarding.steps(model, answers)
    with st.container(horizontal=True, vertical_alignment="center"):
        say(
            onboarding.last_effect(model, people) or "Rate what you know and skip the rest. The data stays as it is.",
            "caption",
        )
        for label, kept in (("Undo the last answer", dict(list(answers.items())[:-1])), ("Start again", {})):
            st.button(label, type="tertiary", disabled=not answers, on_click=_set_answers, args=(kept,))
    advice = advise(model, people[-1], LIST)
    earlier = model.top(people[-2].factor[None], people[-2].ratings, LIST)[0] if len(people) > 1 else advice.items
    _advice_and_map(model, advice, onboarding.trail(model, people), "You", "you", ~np.isin(advice.items, earlier))
    _details(model, people[-1], advice, "you")


def similar_items(model: Model) -> None:
    """The tab with one item's nearest neighbours."""
    data, places, items = model.data, map_layout(model), directory(model.data, "items")
    if (row := picker.pick("Item", "similar", items, int(items.order[0]))) is None:
        return
    rows, apart = places.neighbours(row, LIST)
    found = pd.DataFrame({"Item": full_names(data)[rows], "Distance": apart, "Ratings": data.item_counts[rows]})
    left, right = st.columns(2, gap="medium")
    with left:
        _list(
            list(found["Item"]), [f"{distance:.2f}" for distance in apart], [f"{n:,} ratings" for n in found["Ratings"]]
        )
        say(
            "Each number is a distance in the model's full space: 0 means that everyone responds to the two alike.",
            "caption",
        )
        if not places.shown[row]:
            say("This item has few ratings, so its neighbours are uncertain.", "caption")
    with right:
        name = short_names(data)[row]
        show(
            map_chart(model, lit=rows, trail=places.points[[row]], marked=name, height=390, width=470, names=4),
            "similar-map",
            title=False,
        )
    with controls.drawer("The neighbours as a table", "similar_table")[1]:
        table(found, "similar-items")
