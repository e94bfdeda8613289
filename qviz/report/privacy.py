"""A report is made from a copy of the data with nothing private or personal in it, so no chart can leak that."""

import re
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from qviz.catalogue.well_rated import fewest_ratings
from qviz.columns.private import FEWEST_PEOPLE
from qviz.columns.table import columns, private_tags, public_groups
from qviz.dataset import Array, Dataset, Side
from qviz.edits import NAMING_EDITS, Edits
from qviz.models.base import Model
from qviz.updating.previous import held_in_place
from qviz.vocabulary.cleaning import Excerpt, clean
from qviz.words import counted

WITHHELD = "[withheld]"
_LONGEST_ID = 8  # words; an e-mail address or a UUID has about five
_SHORT_NUMBER = r"\d{1,5}"  # as a user's id it cannot be told from a year or a size


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Public(Excerpt):
    fewest_shown: ClassVar[int] = FEWEST_PEOPLE


def risk_to_users(data: Dataset) -> str:
    """Why a report on this data cannot keep its users out; empty if it can."""
    if data.swapped:
        return "Users and items were swapped, so the items that a report names may be people."
    if data.n_users < FEWEST_PEOPLE:
        return f"A report on fewer than {FEWEST_PEOPLE} people would give their ratings away."
    if data.item_counts.max() < FEWEST_PEOPLE:
        return f"No item has {FEWEST_PEOPLE} ratings, so each that a report names could point to a person."
    return ""


def without_private_columns(model: Model) -> tuple[Model, str]:
    """For a report with users: the model on data with no tag that a private column gave, and a sentence on that."""
    data = model.data
    if not (hidden := private_tags(data)).any():
        return model, ""  # clusters' names, which are all else that shows a column, take only `public_groups`
    changes = {"items": _public_cells(data, "items"), "users": _public_cells(data, "users")}
    note = (
        f"Left out: {counted(hidden.sum(), 'tag')} from private columns. So pictures may differ from the dashboard's."
    )
    return replace(model, data=Excerpt(**_with_tags(data, ~hidden) | changes)), note


def _public_cells(data: Dataset, side: Side) -> pd.DataFrame:
    """A side's table with its private columns emptied. Their headings stay, so that no other column takes one."""
    table = data.items if side == "items" else data.users
    for column in columns(data, side).values():
        if column.private and column.source:
            table[column.source] = ""
    return table


def _public_attributes(data: Dataset) -> pd.Series:
    """A mask of the rows of `user_tags` that make up a public column. Segments are named from those."""
    public = [name for name in public_groups(data, "users") if not columns(data, "users")[name].source]
    return data.user_tags["tag"].str.startswith(tuple(f"{name}: " for name in public))


def _with_tags(data: Dataset, safe: Array) -> dict[str, Any]:
    """The fields of an `Excerpt` of the data with only the items' tags that a mask picks."""
    own = {field.name: getattr(data, field.name) for field in fields(data)}
    kept = data.item_tags["tag"].isin(data.tag_matrix("items")[0][safe])
    return own | {"item_tags": data.item_tags[kept], "cleaned": clean(data).only(safe)}


def without_people(model: Model) -> tuple[Model, str]:
    """The model on data with no user's id and no rarely rated item in view, and a sentence on what that took."""
    data, finder = model.data, _IdFinder(model.data.users.index)
    common = data.item_counts >= FEWEST_PEOPLE
    names = data.items["name"].where(common, WITHHELD)
    names[common] = names[common].map(finder.blanked)
    tags, carried = data.tag_matrix("items")
    # A tag whose items are all rarely rated may be as telling as one of them.
    safe = (carried @ common > 0) & np.array(
        [not finder.is_id(tag) and finder.blanked(tag) == tag for tag in tags], bool
    )
    safe &= ~private_tags(data)
    title = finder.blanked(data.name)
    renamed = int((names != data.items["name"])[common].sum())
    raised = fewest_ratings(data) < FEWEST_PEOPLE and not common.all()
    named = [
        edit
        for edit in data.edits.of("rename tag", "tag item", *NAMING_EDITS)
        if finder.blanked(edit.value) != edit.value
    ]
    edits = Edits(tuple(edit for edit in data.edits if edit not in named))
    if safe.all() and not named and not renamed and title == data.name and not raised:
        return model, ""  # its pictures show only what is safe, and have been worked out already
    changes = {
        "items": _public_cells(data, "items").assign(name=names),
        "users": _public_cells(data, "users"),
        "user_tags": data.user_tags[_public_attributes(data)],
        "name": title,
        "edits": edits,
    }
    public = _Public(**_with_tags(data, safe) | changes)
    taken = []
    if raised:
        taken.append(f"only the {common.sum():,} items with {FEWEST_PEOPLE} or more ratings are drawn and counted")
    if not safe.all():
        taken.append(f"{np.count_nonzero(~safe):,} of the {len(tags):,} tags are left out")
    if renamed or named or title != data.name:
        taken.append("ids within names are withheld")
    earlier = held_in_place(model) if raised else model.earlier  # or else fewer items would cluster differently
    shown = replace(model, data=public, earlier=earlier)
    return shown, f"For privacy, {'; '.join(taken)}. So pictures may differ from the dashboard's."


class _IdFinder:
    """Finds users' ids within texts, whatever punctuation stands around or within them."""

    def __init__(self, ids: pd.Index) -> None:
        self.ids = ids
        telling = ids[~ids.str.fullmatch(_SHORT_NUMBER)]
        self.keys = {self.key(re.findall(r"[^\W_]+", one)) for one in telling} - {""}
        self.most_words = min(max((key.count(" ") + 1 for key in self.keys), default=0), _LONGEST_ID)

    @staticmethod
    def key(words: list[str]) -> str:
        """A plain word keeps its case, or a user called "rose" would hide every Rose."""
        return words[0] if len(words) == 1 and words[0].isalpha() else " ".join(words).lower()

    def is_id(self, text: str) -> bool:
        return text in self.ids

    def blanked(self, text: str) -> str:
        if not self.keys:
            return text
        words = list(re.finditer(r"[^\W_]+", text))
        for start in range(len(words)):
            for end in range(min(start + self.most_words, len(words)), start, -1):
                if self.key([word[0] for word in words[start:end]]) in self.keys:
                    return text[: words[start].start()] + WITHHELD + self.blanked(text[words[end - 1].end() :])
        return WITHHELD if text in self.ids and not re.fullmatch(_SHORT_NUMBER, text) else text
