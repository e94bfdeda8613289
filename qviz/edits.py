"""What the user has changed by hand: one plain value, which names things by id and is kept apart from all results.

A new kind of edit needs a line in KINDS, a method that records it, and a reader that asks for `edits.of(kind)`.
Saving, undoing, listing and carrying over to new data are the same for every kind.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

from qviz.ids import as_ids

# Each kind's name, which is part of the file format, and how to say it.
KINDS = {
    "hide tag": "Hid “{subject}”",
    "restore tag": "Put “{subject}” in the tree",
    "merge tag": "Merged “{subject}” into “{value}”",
    "split tag": "Split off “{subject}”",
    "rename tag": "Renamed “{subject}” to “{value}”",
    "accept link": "Accepted “{subject}” within “{value}”",
    "reject link": "Rejected “{subject}” within “{value}”",
    "move tag": "Moved “{subject}” under “{value}”",
    "make root": "Made “{subject}” a root",
    "tag item": "Added the tag “{value}” to {item}",
    "untag item": "Removed the tag “{value}” from {item}",
    "dismiss finding": "Dismissed the suggestion about “{value}” for {item}",
    "private column": "Kept the column “{subject}” out of reports",
    "public column": "Let the column “{subject}” into reports",
    "choose clusters": "Chose how the {subject} are clustered",
    "rename cluster": "Renamed “{subject}” to “{value}”",
    "merge cluster": "Merged “{subject}” into “{value}”",
    "split cluster": "Split “{subject}” in two",
    "move to cluster": "Moved {subject} to “{value}”",
    "make cluster": "Made a cluster of {subject}",
    "rename segment": "Renamed “{subject}” to “{value}”",
    "merge segment": "Merged “{subject}” into “{value}”",
    "split segment": "Split “{subject}” in two",
    "move to segment": "Moved {subject} to “{value}”",
    "make segment": "Made a segment of {subject}",
}
CHOICE = "choose clusters"
# These name clusters and members by JSON, as `clustering/references.py` writes it. The users' hold users' ids.
CLUSTER_EDITS = {
    side: tuple(kind for kind in KINDS if kind.endswith(noun))
    for side, noun in (("items", " cluster"), ("users", " segment"))
}
NAMING_EDITS = ("rename cluster", "make cluster", "rename segment", "make segment")  # their value is the user's name
ITEM_EDITS = ("tag item", "untag item", "dismiss finding")  # the kinds whose subject is an item's id


@dataclass(frozen=True)
class Edit:
    """One change. One whose kind or subject is unknown here is kept, and has no effect."""

    kind: str
    subject: str  # the id or name of what was changed
    value: str = ""  # text, or JSON where a kind needs more

    def __post_init__(self) -> None:
        if not all(isinstance(text, str) for text in astuple(self)):
            raise TypeError(f"An edit is made of text, and this one is {astuple(self)!r}.")

    def __str__(self) -> str:
        return self.describe(f"item {self.subject}")

    def describe(self, item: str) -> str:
        """What the user did. `item` is what to call the subject, if that is an item."""
        subject, value = self.subject, self.value
        if any(self.kind in kinds for kinds in CLUSTER_EDITS.values()):
            subject, value = _name_in(subject), value if self.kind in NAMING_EDITS else _name_in(value)
        words = KINDS.get(self.kind, "An edit of “{subject}” by a newer qviz")
        if self.kind.startswith("make ") and self.kind in NAMING_EDITS and value:
            words += ", called “{value}”"
        return words.format(item=item, subject=subject, value=value)


def _name_in(reference: str) -> str:
    try:
        return str(json.loads(reference)["name"])
    except (ValueError, KeyError, TypeError):
        return "?"


@dataclass(frozen=True)
class Edits:
    """Edits in the order in which they were made; a later one overrules an earlier one.

    Each method returns a new value. `data.with_edits` and `model.with_edits` put one to use. Edits of clusters
    need the clusters, so they are methods of what `qviz.clusters` returns.
    """

    made: tuple[Edit, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.made, tuple) or not all(isinstance(edit, Edit) for edit in self.made):
            raise TypeError("Edits holds a tuple of Edit.")

    def __len__(self) -> int:
        return len(self.made)

    def __iter__(self) -> Iterator[Edit]:
        return iter(self.made)

    def __add__(self, other: "Edits") -> "Edits":
        """These, and then those of the others that are not among them."""
        if other.made[: len(self)] == self.made:  # the others carry on from these, and may go back to an earlier choice
            return other
        known = set(self.made)
        return Edits((*self.made, *(edit for edit in other if edit not in known)))

    def of(self, *kinds: str) -> list[Edit]:
        """The edits of some kinds, in order."""
        return [edit for edit in self.made if edit.kind in kinds]

    def then(self, kind: str, subject: str, value: str = "") -> "Edits":
        """These and one more."""
        return Edits((*self.made, Edit(kind, subject, value)))

    def undo(self, position: int = -1) -> "Edits":
        """All but one edit, by default the last."""
        if not self.made:
            return self
        position = range(len(self))[position]
        return Edits(self.made[:position] + self.made[position + 1 :])

    def hide_tag(self, tag: str) -> "Edits":
        """Set a tag aside, with its spellings."""
        return self.then("hide tag", tag)

    def restore_tag(self, tag: str) -> "Edits":
        """Use a tag that was set aside or hidden, and keep it in the tree however rare it is."""
        return self.then("restore tag", tag)

    def merge_tag(self, tag: str, into: str) -> "Edits":
        """Make a tag, with its spellings, a spelling of another."""
        return self.then("merge tag", tag, into)

    def split_tag(self, tag: str) -> "Edits":
        """Make a merged spelling a tag of its own. Given the tag that stands for others, this frees them all."""
        return self.then("split tag", tag)

    def rename_tag(self, tag: str, name: str) -> "Edits":
        """Call a tag by another name. If that is another tag's, the two are merged."""
        return self.then("rename tag", tag, name)

    def accept_link(self, tag: str, parent: str) -> "Edits":
        """Keep a tag under a parent, whatever later fits find."""
        return self.then("accept link", tag, parent)

    def reject_link(self, tag: str, parent: str) -> "Edits":
        """Never put a tag anywhere below this other one."""
        return self.then("reject link", tag, parent)

    def move_tag(self, tag: str, parent: str | None) -> "Edits":
        """Put a tag, with its branch, under a parent; None makes it a root."""
        return self.then("make root", tag) if parent is None else self.then("move tag", tag, parent)

    def tag_item(self, item: str | int, tag: str) -> "Edits":
        """Give the item with this id a tag, which may be a new one."""
        return self.then("tag item", as_ids(item)[0], tag)

    def untag_item(self, item: str | int, tag: str) -> "Edits":
        """Take a tag, in all its spellings, from the item with this id."""
        return self.then("untag item", as_ids(item)[0], tag)

    def dismiss_finding(self, item: str | int, tag: str) -> "Edits":
        """Leave a tag on or off the item with this id, just as it is, and keep the pair out of the audit."""
        return self.then("dismiss finding", as_ids(item)[0], tag)

    @cached_property
    def key(self) -> str:
        """A short text that differs for different edits; empty for none."""
        return hashlib.sha256(json.dumps(self.as_lists()).encode()).hexdigest()[:16] if self.made else ""

    def as_lists(self) -> list[list[str]]:
        """As JSON can hold them: a kind, a subject and a value for each."""
        return [[edit.kind, edit.subject, edit.value] for edit in self.made]

    @classmethod
    def from_lists(cls, lists: Any) -> "Edits":
        """The inverse of `as_lists`. Anything else raises a TypeError."""
        if not isinstance(lists, list) or not all(isinstance(each, list) for each in lists):
            raise TypeError("Edits are a list of lists.")
        return cls(tuple(Edit(*each) for each in lists))
