"""The user's edits of tags, replayed in order over what the data alone says."""

import numpy as np

from qviz.edits import ITEM_EDITS, Edit, Edits
from qviz.vocabulary.cleaning import Cleaned

HIDDEN = "You hid it"
LINK_KINDS = ("accept link", "reject link", "move tag", "make root")
TAG_KINDS = ("hide tag", "restore tag", "merge tag", "split tag", "rename tag", *ITEM_EDITS, *LINK_KINDS)


class Replay:
    """The tags once the edits are made. A row is a tag as it was read, or one that the user made up.

    Every name that a tag has had still leads to it, so an edit outlives a later rename, merge or new reading.
    """

    def __init__(self, cleaned: Cleaned, edits: Edits) -> None:
        self.cleaned = cleaned
        invented = dict.fromkeys(edit.value for edit in edits.of("tag item") if edit.value not in cleaned.names)
        spare = len(invented)  # rows for them, though a rename may come to explain some
        self.labels = np.append(cleaned.names.to_numpy(object), np.full(spare, "", object))
        self.heads = np.append(cleaned.heads, len(cleaned.names) + np.arange(spare))
        self.reasons = np.append(cleaned.reasons, np.full(spare, "", object))
        self.standings = np.append(cleaned.standings, np.ones(spare))
        self.given: dict[str, int] = {}  # the names that the user gave
        self.touched: set[int] = set()
        self.kept: set[int] = set()  # the rows that the user wants in the tree
        self.links: list[tuple[str, int, int]] = []  # kind, row, and the parent's row or −1
        self.items: list[tuple[str, int, bool]] = []  # id, row, and whether it has the tag
        self.idle: list[Edit] = []  # edits of tags that this data does not have
        self._spare = iter(range(len(cleaned.names), len(self.heads)))
        for edit in edits.of(*TAG_KINDS):
            if not self._apply(edit):
                self.idle.append(edit)

    def row(self, name: str) -> int:
        """The row that has or had a name, or −1."""
        if name in self.given:
            return self.given[name]
        return int(self.cleaned.names.get_loc(name)) if name in self.cleaned.names else -1

    def _apply(self, edit: Edit) -> bool:
        if edit.kind == "dismiss finding":  # it changes no tag; the audit reads it
            return self.row(edit.value) >= 0
        if edit.kind in ITEM_EDITS:
            return self._set_on_item(edit.subject, edit.value, edit.kind == "tag item")
        row, other = self.row(edit.subject), self.row(edit.value)
        needs_other = edit.kind in ("merge tag", "accept link", "reject link", "move tag")
        if row < 0 or (needs_other and other < 0) or (edit.kind == "rename tag" and not edit.value.strip()):
            return False
        if edit.kind in LINK_KINDS:
            self.links.append((edit.kind, row, other if needs_other else -1))
            if edit.kind != "reject link":
                self.kept |= {row, other} if needs_other else {row}
            return True
        head = self.heads[row]
        self.touched.add(row)
        if edit.kind == "hide tag":
            self.reasons[head] = HIDDEN
            return True
        if edit.kind == "split tag":
            freed = np.flatnonzero(self.heads == head) if row == head else np.array([row])
            self.heads[freed], self.reasons[freed] = freed, ""
        elif edit.kind == "merge tag":
            self._join(head, self.heads[other])
        elif edit.kind == "rename tag":
            self._rename(head, other, edit.value)
        else:
            self.reasons[head], self.standings[head] = "", 1
        self.kept.add(row)
        return True

    def _join(self, head: int, new_head: int) -> None:
        """The result is in use if either part was."""
        old_heads = [head, self.heads[new_head]]
        self.reasons[new_head] = min(self.reasons[old_heads], key=len)
        self.standings[new_head] = self.standings[old_heads].max()
        self.heads[np.isin(self.heads, old_heads)] = new_head

    def _rename(self, head: int, owner: int, name: str) -> None:
        if owner >= 0:
            self._join(head, owner)
            head = owner
        self.labels[head], self.given[name] = name, head

    def _set_on_item(self, item: str, tag: str, carried: bool) -> bool:
        if self.row(tag) < 0 and carried and tag.strip():
            self._rename(next(self._spare), -1, tag)
        if self.row(tag) >= 0:
            self.items.append((item, self.row(tag), carried))
        return self.row(tag) >= 0
