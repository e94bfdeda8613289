"""The Recommend page's three views: a person in the data, someone in the room, and an item's neighbours."""

import html
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from qviz.charts.advice import chances_chart, modes_chart
from qviz.charts.maps import map_chart
from qviz.dataset import Array
from qviz.models.base import Model
from qviz.models.operator_model import CategoricalModel, OperatorModel
from qviz.study import audition
from qviz.study.atlas import atlas
from qviz.study.cluster_names import short_names
from qviz.study.reasons import Advice, Person, advise, history
from qviz.ui import selection
from qviz.ui.widgets import pick, say, show, table

CARDS, LIST = 5, 8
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
        f"<li><div><b>{html.escape(name)}</b>{'<mark>new</mark>' * bool(fresh is not None and fresh[number])}"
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
    with st.expander("The recommendations as a table"):
        table(advice.table, f"{key}-recommendations")


def for_a_person(model: Model) -> None:
    data = model.data
    with st.container(horizontal=True, vertical_alignment="bottom"):
        typical = int(data.most_rated("users")[data.n_users // 3])
        row = pick(data, "users", "person", first=typical)
        tags = data.common_tags()
        tag = st.selectbox("Only with the tag", tags, None, placeholder="Any", width=220) if len(tags) else None
        n = st.selectbox("How many", [LIST, 20, 50], width=100)
        selected = selection.rows()
        only = len(selected) and st.toggle(f"Only the {len(selected):,} selected on the map")
    person = Person.fitted(model, row)
    among = np.ones(data.n_items, bool) if tag is None else data.tagged(tag)
    advice = advise(model, person, n, among & np.isin(np.arange(data.n_items), selected) if only else among)
    _advice_and_map(model, advice, atlas(model).place(model.vectors("users")[row]), "This person", "person")
    _details(model, person, advice, "person")
    if isinstance(model, CategoricalModel):
        item = pick(data, "items", "chances")
        chances = model.predict_distribution(data.users.index[row], data.items.index[item])
        show(chances_chart(chances, [data.names("items")[item]], model.gives_ratings), "item-chances", title=False)


def try_it(model: Model) -> None:
    data = model.data
    if data.scale.kind == "answers":
        say("The answers in this data have no order, so a thumbs-up has no counterpart among them.")
        return
    key = f"audition {data.digest}"
    answers, cards = st.session_state.setdefault(key, ({}, [None] * CARDS))
    waiting = [int(row) for row in audition.questions(model) if row not in answers]
    # An answered card is replaced where it stands, so that the others stay under the cursor.
    for slot, (column, row) in enumerate(zip(st.columns(CARDS, gap="xsmall"), list(cards), strict=True)):
        if row is None or row in answers:
            row = cards[slot] = next((other for other in waiting if other not in cards), None)
        if row is not None:
            with column, st.container(border=True, gap="xxsmall", height="stretch", vertical_alignment="distribute"):
                say(short_names(data)[row], "name")
                with st.container(horizontal=True, gap="xxsmall", wrap=False):
                    for like, icon, label in (
                        (True, "thumb_up", "Like"),
                        (False, "thumb_down", "Dislike"),
                        (None, "close", "Skip"),
                    ):
                        st.button(
                            "",
                            f"{label} {slot} {row}",
                            label,
                            answers.__setitem__,
                            (row, like),
                            icon=f":material/{icon}:",
                            width="stretch",
                        )
    people = audition.steps(model, answers)
    effect, again = st.columns([8, 1], vertical_alignment="center")
    with effect:
        say(audition.last_effect(model, people) or "Rate what you know and skip the rest. Nothing is saved.", "caption")
    again.button("Start again", type="tertiary", disabled=not answers, on_click=st.session_state.pop, args=(key,))
    advice = advise(model, people[-1], LIST)
    earlier = model.top(people[-2].factor[None], people[-2].ratings, LIST)[0] if len(people) > 1 else advice.items
    _advice_and_map(model, advice, audition.trail(model, people), "You", "you", ~np.isin(advice.items, earlier))
    _details(model, people[-1], advice, "you")


def similar_items(model: Model) -> None:
    data, places = model.data, atlas(model)
    row = pick(data, "items", "similar")
    rows, apart = places.neighbours(row, LIST)
    found = pd.DataFrame({"Item": data.names("items")[rows], "Distance": apart, "Ratings": data.item_counts[rows]})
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
    with st.expander("The neighbours as a table"):
        table(found, "similar-items")
