"""The tags in use. Whatever shows or filters by a tag takes it from `tags_in_use`; only fits read the raw ones."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.dataset import Array, Dataset, InputError, Side
from qviz.edits import Edit, Edits
from qviz.memo import remembered_across_edits
from qviz.vocabulary.cleaning import clean, usage
from qviz.vocabulary.editing import Replay
from qviz.vocabulary.uses import marks, pooled, without_strays


@dataclass(frozen=True)
class Link:
    """What the user said about a link, in the tags' present names."""

    kind: str  # that of the edit
    tag: str
    parent: str | None


@dataclass(frozen=True, eq=False, repr=False)
class TagsInUse:
    """One side's tags without filler, with spellings merged and the user's edits made."""

    names: pd.Index  # sorted
    weights: sparse.csr_array  # tags × rows, above 0 and up to 1; all 1 where there are no votes
    standings: Array  # from 0 to 1: how surely each tag says something of its own; all 1 in a curated list
    free: bool = False  # whether people chose the tags freely
    merged: dict[str, str] = field(default_factory=dict)  # a spelling, synonym or former name -> the tag in use
    # Indexed by tag, the most used first, with the columns "Items" and "Reason".
    set_aside: pd.DataFrame = field(default_factory=lambda: pd.DataFrame({"Items": [], "Reason": []}))
    edited: frozenset[str] = frozenset()  # the tags that the user has changed
    kept: frozenset[str] = frozenset()  # those that the user wants in the tree
    links: tuple[Link, ...] = ()
    idle: tuple[Edit, ...] = ()  # edits that name a tag which the data does not have

    @cached_property
    def carried(self) -> sparse.csr_array:
        """Tags × rows, 0 or 1."""
        return marks(self.weights)

    @cached_property
    def telling(self) -> pd.Index:
        """The tags, those that say most about the catalogue first. In a curated list, those are the most used."""
        return self.names[np.argsort(-self.standings * usage(self.weights), kind="stable")]

    def standing_for(self, name: str) -> str | None:
        """The tag in use that has this name or spelling; None if it is unknown or set aside."""
        return name if name in self.names else self.merged.get(name)

    def required(self, name: str) -> str:
        """Like `standing_for`, but it raises an InputError that says why there is none."""
        if (found := self.standing_for(name)) is not None:
            return found
        if name in self.set_aside.index:
            reason = self.set_aside["Reason"][name]
            raise InputError(f"The tag {name!r} is set aside. {reason}. The edit restore_tag brings it back.")
        raise InputError(f"There is no tag {name!r} in use.")

    def spellings(self, tag: str) -> list[str]:
        """The names that were merged into a tag, the most used first."""
        return [name for name, head in self.merged.items() if head == tag]


def tags_in_use(data: Dataset, side: Side = "items") -> TagsInUse:
    """The tags of the data's items as every picture has them, or its users' attributes, which stay as they are."""
    return _edited(data, data.edits) if side == "items" else _attributes(data)


def items_with(data: Dataset, tag: str) -> Array:
    """A mask of the items that have a tag, in any of its spellings. One that is set aside is taken as it was read."""
    tags = tags_in_use(data)
    if (name := tags.standing_for(tag)) is not None:
        return np.asarray(tags.carried[[tags.names.get_loc(name)]].toarray()[0] > 0)
    if tag not in data.tag_matrix("items")[0]:
        raise InputError(f"No item has the tag {tag!r}; see data.item_tags.")
    return data.tagged(tag)


@remembered_across_edits
def _attributes(data: Dataset) -> TagsInUse:
    names, carried = data.tag_matrix("users")
    return TagsInUse(names, carried, np.ones(len(names)))


@remembered_across_edits
def _edited(data: Dataset, edits: Edits) -> TagsInUse:
    cleaned = clean(data)
    replay = Replay(cleaned, edits)
    heads, labels = replay.heads, replay.labels
    invented = sparse.csr_array((len(heads) - len(cleaned.names), data.n_items), dtype=np.float32)
    strengths = pooled(sparse.vstack([cleaned.strengths, invented], format="csr"), heads)
    sizes = np.diff(strengths.indptr)
    weights = _with_item_edits(without_strays(strengths), replay, data)
    in_use = (np.diff(weights.indptr) > 0) & (replay.reasons == "")
    rows = np.flatnonzero(in_use)
    names, order = pd.Index(labels[rows], dtype="str").sort_values(return_indexer=True)
    rows = rows[order]

    by_use = np.argsort(-np.diff(cleaned.strengths.indptr), kind="stable")
    spelt = zip([*cleaned.names[by_use].tolist(), *replay.given], [*by_use, *replay.given.values()], strict=True)
    present = np.where(in_use[heads], labels[heads], "")  # what each row is now called
    aside = np.flatnonzero((replay.reasons != "") & (sizes > 0))
    aside = aside[np.argsort(-sizes[aside], kind="stable")]
    links = (
        Link(kind, present[row], present[parent] if parent >= 0 else None)
        for kind, row, parent in replay.links
        if present[row] and (parent < 0 or present[parent] not in ("", present[row]))
    )
    return TagsInUse(
        names,
        weights[rows],
        replay.standings[rows],
        cleaned.free,
        {name: present[row] for name, row in spelt if present[row] not in ("", name)},
        pd.DataFrame({"Items": sizes[aside], "Reason": replay.reasons[aside]}, pd.Index(labels[aside], name="Tag")),
        frozenset(filter(None, present[list(replay.touched)])),
        frozenset(filter(None, present[list(replay.kept)])),
        tuple(links),
        tuple(replay.idle),
    )


def _with_item_edits(weights: sparse.csr_array, replay: Replay, data: Dataset) -> sparse.csr_array:
    if not replay.items:
        return weights
    ids, rows, carried = zip(*replay.items, strict=True)
    cells = pd.DataFrame({"tag": replay.heads[list(rows)], "item": data.rows("items", ids), "carried": carried})
    cells = cells[cells["item"] >= 0].drop_duplicates(["tag", "item"], keep="last")
    where = (cells["tag"].to_numpy(np.int32), cells["item"].to_numpy(np.int32))
    changed = weights + sparse.csr_array((np.where(cells["carried"], 1, -1).astype(np.float32), where), weights.shape)
    changed.data = changed.data.clip(0, 1)
    changed.eliminate_zeros()
    return changed
