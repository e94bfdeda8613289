"""The cards under the tag tree."""

import numpy as np
import streamlit as st

from qviz.catalogue.directory import Directory, directory
from qviz.maps.charts import map_caption
from qviz.maps.scene import scene
from qviz.tags import cards
from qviz.tags.card_charts import edge_chart, spectrum_chart
from qviz.tags.tree import FIRM, TagTree
from qviz.tags.verdicts import direction, obstacle
from qviz.ui import picker, waiting, widgets
from qviz.ui.map_view import draw_map
from qviz.words import counted, listed

SPELLINGS_LISTED = 8  # on a card; the tab Merged has them all


def edge_card(tree: TagTree, row: int) -> None:
    """The evidence on whether a tag lies within another, or the other within it."""
    tags, parent = tree.tags, int(tree.links.parents[row])
    linked = [parent, *tree.children[row]] if parent >= 0 else tree.children[row]
    choices = [*linked, *(other for other in tree.scores[row].argsort()[::-1].tolist() if other not in (row, *linked))]
    if not choices or not (linked or tags.profiles.real[row]):
        widgets.say(f"{tree.names[row]} has no link. {tree.status(row)}.")
        return
    picture, words = st.columns([3, 2], gap="medium")
    with words:
        names = Directory.of_tags([tree.names[other] for other in choices])
        if (place := picker.pick("Compare with", "compare_with", names, 0, width="stretch")) is None:
            return
        other = choices[place]
        is_below = row in tree.path(other) or (tree.holds(other, row) and not tree.holds(row, other))
        inner, outer = (other, row) if is_below else (row, other)
        s, t = tree.names[inner], tree.names[outer]
        _standing(tree, inner, outer)
        both, size = cards.carrying_both(tags, inner, outer), int(tags.profiles.sizes[inner])
        widgets.say(
            f"Also in {t}: {both:,} of the {counted(size, tags.side)} in {s}. "
            f"Shared {tags.members} can veto a link, but never make one."
        )
        if tags.side == "items":
            widgets.say("The hardest case", "title")
            key = ("witness", tags.model.key, s, t)
            if found := waiting.when_ready(key, "Solving", lambda _: cards.witness(tags, inner, outer), 0.2):
                widgets.say(
                    f"Of all conceivable tastes devoted to {s}, the coolest toward {t} gives it {found.worst:.0%} of "
                    f"its top response. That taste likes: {'; '.join(found.items)}."
                )
    with picture:
        widgets.show(edge_chart(tree, inner, outer), "tag-link")


def _standing(tree: TagTree, inner: int, outer: int) -> None:
    s, t = tree.names[inner], tree.names[outer]
    by_the_data = tree.links.within[inner, outer] or tree.links.equivalent[inner, outer]
    if tree.links.parents[inner] == outer and tree.links.yours[inner]:
        widgets.say(f"{s} within {t}: your edit", "title")
        widgets.say("The data agrees." if by_the_data else f"The data has no such link. {obstacle(tree, inner, outer)}")
    elif by_the_data:
        confidence = tree.confidence(inner, outer)
        widgets.say(f"{'Firm' if confidence >= FIRM else 'Shaky'}: confidence {confidence:.0%}", "title")
        widgets.say(f"That is how often {s} lies within {t} when the items and people are drawn again at random.")
        if reversal := direction(tree, inner, outer):
            widgets.say(reversal)
    else:
        widgets.say("Linked only through other tags" if outer in tree.path(inner) else "Not linked", "title")
        widgets.say(obstacle(tree, inner, outer))


def tag_card(tree: TagTree, row: int) -> None:
    """One tag's items and admirers."""
    tags, name = tree.tags, tree.names[row]
    data, items = tags.model.data, cards.typical_items(tags, row)
    words, picture = st.columns([2, 3], gap="medium")
    with words:
        widgets.say(f"{name}: {counted(int(tags.profiles.sizes[row]), tags.side)}", "title")
        widgets.say(f"{tree.status(row)}.")
        if spellings := tags.in_use.spellings(name):
            widgets.say(f"It also stands for {listed(spellings, SPELLINGS_LISTED)}.")
        examples = "; ".join(data.names("items")[items[: cards.LISTED]])
        widgets.say(f"{'Typical' if tags.side == 'items' else 'Favoured more than by others'}: {examples}.")
        if tags.side == "items":
            groups = cards.admirers(tags, row, data)
            keenest = "; ".join(map("{} ({:.0%})".format, groups["Group"], groups["Drawn"]))
            widgets.say(
                f"Who likes it: {cards.share_drawn(tags, row):.0%} of people are drawn to it."
                + (f" It is more among {keenest}." if keenest else "")
            )
        widgets.show(spectrum_chart(tags, row), "tag-spectrum")
    with picture, st.container(gap="xsmall"):
        view = scene(tags.model)
        widgets.say(f"{name} on the map" if tags.side == "items" else f"What {name} favours, on the map", "title")
        draw_map(view, "tag-map", lit=items[np.argsort(-view.counts[items], kind="stable")], height=440)
        widgets.say(map_caption(view), "caption")


def stereotypes(tree: TagTree) -> None:
    """The table of the model's modes."""
    model = tree.tags.model
    if model.space.diagonal:
        widgets.say("In this model everyone is a mixture of the same modes. The weight is the average person's.")
    else:
        widgets.say(
            "These modes are the eigenvectors of one person's state. They are directions in the model, and can favour "
            "items that the person would never choose. For the person's own tastes, see Recommend."
        )
    user = None
    if not model.space.diagonal:
        people = directory(model.data, "users")
        if (user := picker.pick("User", "stereotype", people, int(people.order[0]))) is None:
            return
    widgets.table(cards.stereotypes(model, user), "stereotypes")
