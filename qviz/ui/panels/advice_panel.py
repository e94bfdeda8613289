"""One person's list, its variety and their tastes: what the Recommend page's two tabs for a person share."""

import html
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from qviz.catalogue.display_names import short_names
from qviz.dataset import Array, Dataset, InputError
from qviz.models.base import Model
from qviz.models.shared_likes import like_verb
from qviz.recommend.charts import chances_chart
from qviz.recommend.explanations import Advice, TasteAdvice, history, taste_table
from qviz.recommend.person import Person
from qviz.recommend.taste_groups import liked_rows
from qviz.recommend.taste_names import TasteName
from qviz.recommend.variety import USUAL_VARIETY, VARIETIES
from qviz.recommend.variety_cost import variety_cost
from qviz.theme import ACCENT
from qviz.ui import controls, waiting
from qviz.ui.panels.item_list import COLD_MARK, SCORE_COLUMN, Line, item_list, list_map
from qviz.ui.widgets import say, show, table
from qviz.words import clipped, counted

LIKES_SHOWN = 3  # on a taste's card, as many as its recommendations; its table has them all
LONGEST_LABEL = 22  # letters of a taste's name in the list, so that the reason still fits on the line
STYLES = f"""<style>
.qviz-tastes {{ display: grid; grid-template-columns: repeat(auto-fit, minmax(185px, 1fr)); gap: 0.6rem; }}
.qviz-tastes section {{ border: 1px solid #8a919c55; border-radius: 0.5rem; padding: 0.6rem 0.7rem; min-width: 0; }}
.qviz-tastes strong {{ display: block; font-weight: 600; line-height: 1.25; overflow-wrap: anywhere; }}
.qviz-tastes hr {{ margin: 0 0 0.2rem; padding: 0; border: 0; height: 6px; border-radius: 3px; }}
.qviz-tastes hr {{ background: linear-gradient(to right, {ACCENT} var(--share), #8a919c33 0); }}
.qviz-tastes small {{ display: block; opacity: 0.72; font-size: 0.82rem; }}
.qviz-tastes section {{ display: grid; grid: subgrid / minmax(0, 1fr); grid-row: span 4; gap: 0.35rem; }}
.qviz-tastes p {{ margin: 0; font-size: 0.88rem; white-space: nowrap; overflow: hidden; text-overflow: ellipsis; }}
</style>"""


def variety_control() -> tuple[str, DeltaGenerator]:
    """The variety that is chosen, and the place beside the control for `cost`."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Variety", width="content")
        variety = controls.segments(
            "Variety", "variety", VARIETIES, USUAL_VARIETY, format_func=str.title, label_visibility="collapsed"
        )
        return variety, st.container(width="stretch")


def cost(model: Model, n: int, variety: str, place: DeltaGenerator, taste_place: DeltaGenerator | None) -> None:
    """Say what the variety costs and how far the tastes hold, each in its place, once a job has measured them.

    It is called last, so that nothing waits for it.
    """
    with place:
        try:
            key = ("variety", model.key, n)
            found = waiting.when_ready(key, "Measuring what variety costs", partial(variety_cost, model, n), 0)
        except InputError as error:
            say(f"What variety costs cannot be measured here. {error}", "caption")
            return
        if found is None:
            return
        say(found.sentence(variety), "caption")
    if taste_place is not None:
        with taste_place:
            say(found.taste_sentence, "caption")
    with controls.drawer("What variety costs and gains", "variety_table")[1]:
        say(
            f"The model was fitted again without {found.split.describe()}, and the unfiltered lists of "
            f"{found.people:,} people were scored on those. Accuracy is nDCG, which is higher the more of a person's "
            "held-out likes their list has, and the earlier. Items count as one series where the same people like "
            "them, far more than they like the rest of the genre.",
            "caption",
        )
        table(found.table, "variety-cost")


def list_and_map(
    model: Model, advice: Advice, trail: Array, who: str, key: str, fresh: Array | None = None
) -> DeltaGenerator:
    """The list beside the map; gives the list's column. `fresh` masks the items that the last answer brought in."""
    lines = []
    for at, (row, taste) in enumerate(zip(advice.items, advice.taste_of, strict=True)):
        marks = {"new": fresh is not None and fresh[at], COLD_MARK: model.data.cold_items[row]}
        shown = [mark for mark, applies in marks.items() if applies]
        label = _label(advice.tastes[taste].name) if taste >= 0 and len(advice.tastes) > 1 else ""
        lines.append(Line(advice.table["Item"][at], advice.badges[at], advice.reasons[at], shown, label))
    left, right = st.columns(2, gap="medium")
    with left:
        if lines:
            item_list(lines)
            say(advice.meaning, "caption")
        else:
            say("There is nothing left to recommend: no item qualifies, or each that does has been rated.")
    with right:
        list_map(model, advice.items, trail, who, "recommendations", f"{key}-map")
    return left


def _label(name: TasteName) -> str:
    return f"Taste: {clipped(name.example, LONGEST_LABEL)}" + (f" +{name.others:,}" if name.others else "")


def tastes(model: Model, person: Person, advice: Advice, whose: str) -> DeltaGenerator | None:
    """A card for each of the person's tastes, and the place below them for `cost`. `whose` is "Their" or "Your"."""
    if not advice.tastes:
        return None
    data, count = model.data, len(advice.tastes)
    total = len(liked_rows(person.ratings, data.scale)[0])
    strays = total - sum(len(each.taste.likes) for each in advice.tastes)
    with st.container(gap="xsmall"):
        say(f"{whose} likes form {'one taste' if count == 1 else f'{count} tastes'}", "title")
        st.html(f'{STYLES}<div class="qviz-tastes">{"".join(_card(data, each, total) for each in advice.tastes)}</div>')
        caption = f"A taste is a group of {whose.lower()} own likes that appeal to the same people."
        say(f"{caption} In none of these: {counted(strays, 'like')}." if strays else caption, "caption")
        return st.container()


def _card(data: Dataset, advice: TasteAdvice, total: int) -> str:
    def lines(rows: Array) -> str:
        names = [
            f"{short_names(data)[row]} ({COLD_MARK})" if data.cold_items[row] else short_names(data)[row]
            for row in rows
        ]
        return "".join(f'<p title="{name}">{name}</p>' for name in map(html.escape, names))

    taste, name = advice.taste, advice.name
    facts = f"{taste.share:.0%} of {counted(total, 'like')}"
    if name.tag:
        tagged = "All" if name.tagged == len(taste.likes) else f"{name.tagged:,} of these {len(taste.likes):,}"
        facts += f". {tagged} are tagged “{name.tag}”."
    return (
        f'<section><strong>{html.escape(name.by_likes)}</strong><div><hr style="--share: {taste.share:.0%}">'
        f"<small>{html.escape(facts)}</small></div>"
        f"<div><small>{like_verb(data).title()}</small>{lines(taste.likes[:LIKES_SHOWN])}</div>"
        f"<div><small>Recommended</small>{lines(advice.items) or '<p>Nothing close is left</p>'}</div></section>"
    )


def details(model: Model, person: Person, advice: Advice, key: str) -> None:
    """The chances of each answer, the person's history, and the list and the tastes as tables."""
    if advice.chances is not None and len(advice.items):
        show(chances_chart(advice.chances, list(advice.table["Item"]), model.gives_ratings), f"{key}-chances")
    if person.ratings.nnz:
        say(f"History ({person.ratings.nnz:,})", "title")
        table(history(model, person), f"{key}-history", height=min(285, 40 + 35 * person.ratings.nnz))
    with controls.drawer("The recommendations and tastes as tables", f"{key}_table")[1]:
        table(advice.table, f"{key}-recommendations", column_config={"Model score": SCORE_COLUMN})
        if advice.tastes:
            table(taste_table(model.data, advice), f"{key}-tastes")
