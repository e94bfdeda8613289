"""The Recommend page's tab for someone in the room, who answers a few cards."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import streamlit as st

from qviz.catalogue.display_names import short_names
from qviz.dataset import Dataset
from qviz.models.base import Model
from qviz.recommend import onboarding
from qviz.recommend.explanations import advise
from qviz.recommend.variety import candidates
from qviz.ui import address, filtering
from qviz.ui.panels import advice_panel
from qviz.ui.panels.item_list import LIST
from qviz.ui.widgets import say

CARDS = 5  # side by side, each still has room for a title
ANSWERS = {"y": (True, "thumb_up", "Like"), "n": (False, "thumb_down", "Dislike"), "s": (None, "close", "Skip")}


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
    variety, cost_place = advice_panel.variety_control()
    among = filtering.in_view(data).mask("items")
    advice = advise(model, people[-1], LIST, among, variety)
    earlier = advice.items
    if len(people) > 1:
        before = next(candidates(model, people[-2].factor[None], people[-2].ratings, LIST, among))
        earlier = before.items[before.pick(LIST, variety)]
    advice_panel.list_and_map(
        model, advice, onboarding.trail(model, people), "You", "you", ~np.isin(advice.items, earlier)
    )
    taste_place = advice_panel.tastes(model, people[-1], advice, "Your")
    advice_panel.details(model, people[-1], advice, "you")
    advice_panel.cost(model, LIST, variety, cost_place, taste_place)
