"""Correcting tags: the bar for the tag that is picked, and the lists of what was set aside or merged."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from qviz.dataset import InputError
from qviz.edits import Edits
from qviz.tags.tree import TagTree
from qviz.tags.verdicts import direction, verdict
from qviz.ui import address, picker, session
from qviz.ui.panels.edits_panel import make
from qviz.ui.widgets import say, table
from qviz.vocabulary.in_use import TagsInUse
from qviz.words import counted

LONGEST_NAME = 80  # letters, as for data sets and models
NO_PARENT = "(no parent)"
# The bar stays in sight while any of the tree is, so that a click on a tag shows its evidence at once.
_STICKY = """<style>
:has(> .st-key-tag-bar) { position: sticky; bottom: 0.4rem; z-index: 5; }
.st-key-tag-bar { background: light-dark(#f2f5f8, #1c232d); padding: 0.5rem 0.9rem; }
</style>"""


def tag_bar(tree: TagTree, row: int, added: bool) -> None:
    """Where the picked tag is and why, with all that can be done to it. `added` says that it is only being tried."""
    st.html(_STICKY)
    parent = int(tree.links.parents[row])
    with st.container(key="tag-bar", border=True, gap="xxsmall"):
        say(verdict(tree, row), "name")
        if parent >= 0:
            say(f"{tree.sentence(row, parent)} {direction(tree, row, parent)}".strip(), "caption")
        if tree.tags.kind == "tags":
            with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
                _actions(tree, row, added)


def _actions(tree: TagTree, row: int, added: bool) -> None:
    tag, in_use = tree.names[row], tree.tags.in_use
    parent = tree.parents[tag]
    others = [name for name in tree.names if name != tag]  # any other can be typed
    if added:
        _button("Keep in the tree", lambda edits: edits.restore_tag(tag), type="primary")
    if parent is not None and not tree.links.yours[row]:
        _button("Accept the link", lambda edits: edits.accept_link(tag, parent))
    if parent is not None:
        _button("Reject the link", lambda edits: edits.reject_link(tag, parent))

    def move(edits: Edits, under: str) -> Edits:
        return edits.move_tag(tag, None if under == NO_PARENT else _another(in_use, under, tag))

    def merge(edits: Edits, into: str) -> Edits:
        return edits.merge_tag(tag, _another(in_use, into, tag))

    _form("Move", tag, "Under", [NO_PARENT, *others], move)
    _form("Merge", tag, "Into", others, merge)
    if spellings := in_use.spellings(tag):
        _form("Split", tag, "Spelling to make a tag of its own", spellings, Edits.split_tag, typed=False)
    _form("Rename", tag, "New name", None, lambda edits, name: edits if name == tag else edits.rename_tag(tag, name))
    _button("Hide", lambda edits: edits.hide_tag(tag))


def _another(in_use: TagsInUse, name: str, tag: str) -> str:
    if (found := in_use.standing_for(name)) in (None, tag):
        raise InputError(f"There is no other tag in use called “{name}”, so nothing was changed.")
    return str(found)


def _button(label: str, change: Callable[[Edits], Edits], **how: str) -> None:
    st.button(label, f"edit {label}", on_click=make, args=(change,), **how)  # type: ignore[arg-type]


def _form(
    verb: str,
    tag: str,
    label: str,
    options: Sequence[str] | None,
    change: Callable[[Edits, str], Edits],
    typed: bool = True,
) -> None:
    """A button that asks for one of the options, or with none for any text. `typed` allows others than the options."""
    key = f"{verb} {tag} {session.data().edits.key}"  # a new key closes it once the edit is made

    def submit() -> None:
        if answer := (st.session_state[f"answer {key}"] or "").strip():
            try:
                make(lambda edits: change(edits, answer))
            except InputError as refusal:
                session.tell(str(refusal))

    with st.popover(verb, key=f"open {key}"), st.form(f"form {key}", border=False):
        if options is None:
            st.text_input(label, tag, max(LONGEST_NAME, len(tag)), f"answer {key}", width=300)
        else:
            how = {
                "accept_new_options": typed,
                "filter_mode": "contains",
                "placeholder": "Choose or type",
                "width": 300,
            }
            st.selectbox(label, options, None, key=f"answer {key}", **how)  # type: ignore[call-overload]
        st.form_submit_button(f"{verb} it", on_click=submit)


def aside_notice(in_use: TagsInUse, tag: str) -> None:
    """Say why a tag that was asked for is not in the tree, and offer it back."""
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        say(f"“{tag}” is set aside. {in_use.set_aside['Reason'][tag]}.")
        st.button("Restore it", "restore found", on_click=_restore, args=(tag,))


def _restore(tag: str) -> None:
    make(partial(Edits.restore_tag, tag=tag))
    address.choose({"tag": tag, "tag_search": None})


def set_aside(in_use: TagsInUse) -> None:
    """The shelves, filler and hidden tags, each with its reason."""
    if in_use.set_aside.empty:
        say("No tag is set aside.")
        return
    say(
        f"Set aside as saying too little about an item, or hidden by you: {counted(len(in_use.set_aside), 'tag')}. "
        "They are left out of the tree, cluster names, colours, cards and the report.",
        "caption",
    )
    key = f"tag to restore {session.data().edits.key}"
    with st.form(f"restore one {key}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox("Tag", in_use.set_aside.index[: picker.LISTED].tolist(), key=key, width=300)
        st.form_submit_button("Restore", on_click=lambda: _restore(st.session_state[key]))
    table(in_use.set_aside, "set-aside-tags")


def merged(in_use: TagsInUse) -> None:
    """The spellings and synonyms that each tag stands for."""
    if not in_use.merged:
        say("No tags are merged.")
        return
    say("Each tag stands for these too. To take one out, click the tag in the tree and choose Split.", "caption")
    spellings = pd.Series(list(in_use.merged), list(in_use.merged.values())).groupby(level=0).agg(", ".join)
    order = in_use.telling.intersection(spellings.index, sort=False)
    table(pd.DataFrame({"Spellings": spellings[order]}).rename_axis("Tag"), "merged-tags")
