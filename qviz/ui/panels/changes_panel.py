"""What is new, what moved and what grew since ratings were last added."""

import streamlit as st

from qviz.models.base import Model
from qviz.ui import controls, session, waiting
from qviz.ui.widgets import say, table
from qviz.updating.adding import is_summary
from qviz.updating.changes import Changes, changes

SHOWN = 5  # lines under each heading; the table has them all
_METHOD = (
    "An item has moved far if its vector turned by about 20° or more, and three times as far as is usual here. "
    "Something has grown if its share of the new ratings is at least a quarter above its earlier share, and "
    "beyond chance."
)


def tab() -> None:
    """The Data page's tab."""
    entry = session.workspace().entry(session.data().digest)
    if entry and entry.follows:
        _account(entry.follows)
    model = waiting.model() if (entry and entry.follows) or session.project().model(session.settings()) else None
    if model is None or model.earlier is None:
        say(
            "The model in view has no earlier one to be compared with. When you have newer ratings, choose “Add to the "
            "data in view” above and upload them. The map and the clusters then stay in place, and this tab lists "
            "what changed."
        )
    else:
        what_changed(model)


def _account(follows: str) -> None:
    """What the last addition took and ignored. It is among the data's notes, and so outlasts the wait for the fit."""
    data, earlier = session.data(), session.workspace().entry(follows)
    with st.container(gap="xxsmall"):
        if account := next(filter(is_summary, reversed(data.notes)), None):
            say(account, "lead")
        if earlier:
            say(f"This is “{data.name}”. The earlier “{earlier.name}” stays under Saved work.", "caption")


def what_changed(model: Model) -> None:
    """The three short lists. It draws nothing for a model that did not carry on from another."""
    if model.earlier is None:
        return
    found = waiting.when_ready(
        ("changes", model.key), "Finding what changed", lambda progress: changes(model, progress)
    )
    if found is None:
        return
    sentences = {"new": found.new, "moved": found.moved, "grew": found.grew}
    titles = ("What is new", "What moved", "What grew")
    for column, title, change in zip(st.columns(3, border=True), titles, sentences, strict=True):
        with column, st.container(gap="xsmall"):
            say(title, "title")
            say(sentences[change])
            _lines(found, change)
    is_open, drawer = controls.drawer("Every change, as a table", "changes_table", type="compact")
    if is_open:
        with drawer:
            say(_METHOD, "caption")
            table(found.table.rename(columns=str.capitalize), "changes")


def _lines(found: Changes, change: str) -> None:
    rows = found.table[found.table["change"] == change]
    # Each kind gets its turn, so that many clusters do not crowd out the items.
    first = rows.groupby("kind").cumcount().sort_values(kind="stable").index[:SHOWN]
    for row in rows.loc[first.sort_values()].itertuples():
        with st.container(gap=None):
            say(str(row.name) if row.kind == "item" else f"{row.name} ({row.kind})", "name")
            say(str(row.detail), "caption")
    if len(rows) > SHOWN:
        say(f"The table has {len(rows) - SHOWN:,} more.", "caption")
