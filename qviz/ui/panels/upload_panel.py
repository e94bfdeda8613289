"""The ways in: uploads, the reader's questions and choices, and sample data."""

import io
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

import pandas as pd
import streamlit as st

from qviz.dataset import InputError
from qviz.reading import File, Options, Question, TableReading, Unreadable
from qviz.reading.download import MOVIELENS, fetch
from qviz.storage.entries import SavedData
from qviz.storage.file import Contents, write
from qviz.storage.opening import Opened, open_sources
from qviz.storage.workspace import Sources
from qviz.ui import address, controls, session
from qviz.ui.panels import adding_panel
from qviz.ui.panels.reading_form import reading_form
from qviz.ui.widgets import problems_here, say
from qviz.words import listed

# The uploader stays mounted on every page, since leaving it would drop an upload that is under way.
_HIDE_IDLE_UPLOADER = """<style>
:has(> .st-key-uploader):not(:has([data-testid="stFileChip"])) { display: none; }
</style>"""


@dataclass
class Attempt:
    """Files on their way in. The data in view changes only once they have been read and saved."""

    sources: Sources
    options: Options = field(default_factory=Options)
    place: Literal["upload", "form"] = "upload"  # where it was asked for, and so where it is answered
    earlier: SavedData | None = None  # the data that this is a new reading of
    added: tuple[str, ...] = ()  # the new files, where the others are those of `earlier`
    adds_to: str = ""  # the digest of the data that its ratings are to be added to
    failure: InputError | None = None
    tables: Sequence[TableReading] = ()  # as last seen, since a failure may come before any is open


def _attempt(attempt: Attempt) -> None:
    st.session_state.attempt = replace(attempt, failure=None)


def uploader(shown: bool) -> None:
    """The upload box. Where it is not `shown` it still exists, so that an upload survives a change of page."""
    # A new key empties the widget, so that the next upload is not mixed with this one.
    key = f"upload {st.session_state.setdefault('uploads', 0)}"

    def take() -> None:
        if files := st.session_state[key]:
            adds_to = address.view().data if adding_panel.is_adding() else ""
            _attempt(Attempt([File(file.name, file.getvalue()) for file in files], adds_to=adds_to))
            st.session_state.uploads += 1

    with st.container(key="uploader", gap="xsmall"):
        with st.container():  # on every page, so that the box below keeps its place
            if shown:
                adding_panel.way_in()
        st.file_uploader(
            "Ratings, with any item and user files: CSV, Excel, Parquet, JSON, a zip of them, or a .qviz file",
            accept_multiple_files=True,
            key=key,
            on_change=take,
        )
    if not shown:
        st.html(_HIDE_IDLE_UPLOADER)


def outcome(place: str) -> None:
    """Read the files that were brought at this place, and say there what stands in the way."""
    pending: Attempt | None = st.session_state.get("attempt")
    if not pending or pending.place != place:
        return
    if not pending.failure:
        try:
            with st.spinner("Reading"):
                _take_in(pending)
                del st.session_state.attempt
            st.rerun()
        except InputError as error:
            pending.failure = error.with_traceback(None)
            pending.tables = getattr(error, "tables", ()) or pending.tables
        except Exception:
            # Recorded first, or the same files would be tried again on every visit.
            pending.failure = InputError("These files could not be read. Save them as CSV UTF-8, and try again.")
            logging.getLogger("qviz").exception("The reader failed")
    if address.view().page == "data":
        _recover(pending)
    else:
        say("Your upload could not be read as it is. The Data page says why.", "problem")


def _take_in(pending: Attempt) -> None:
    if not pending.adds_to:
        _show(_open(pending), pending)
        return
    try:
        adding_panel.add_to(pending.adds_to, pending.sources, pending.options)
    except Unreadable as problem:
        if not problem.only_describes:
            raise
        joined = _with_data_in_view(pending.sources)  # they have no ratings, but may describe items or users
        try:
            opened = _open_as_given(joined)
        except Question:
            vars(pending).update(vars(joined))
            raise
        except InputError as error:
            problem.args = (f"{problem} {error}",)
            raise problem from None
        _show(opened, joined)


def _open(pending: Attempt) -> Opened:
    """The files by themselves or, if they only describe items or users, joined to the data in view."""
    try:
        return _open_as_given(pending)
    except Unreadable as problem:
        if not problem.only_describes or pending.earlier or not _entry_in_view():
            raise
        alone = problem
    joined = _with_data_in_view(pending.sources)
    try:
        opened = _open_as_given(joined)
    except Question as question:
        vars(pending).update(vars(joined))
        question.args = (f"{alone}\n\nIt may belong to the data in view. {question}",)
        raise
    except InputError as error:
        alone.args = (f"{alone} {error}",)
        raise alone from None
    vars(pending).update(vars(joined))
    return opened


def _open_as_given(pending: Attempt) -> Opened:
    opened, earlier = open_sources(pending.sources, pending.options), pending.earlier
    if earlier and pending.added and opened.data.digest == earlier.digest:
        raise InputError(f"Nothing in {listed(pending.added)} is new to the items or users of “{earlier.name}”.")
    return replace(opened, data=replace(opened.data, name=earlier.name)) if earlier else opened


def _show(opened: Opened, pending: Attempt) -> None:
    """A new reading of the same files takes the earlier one's edits along, and its models, to be fitted when needed."""
    workspace, digest, earlier, before = session.workspace(), opened.data.digest, pending.earlier, address.view()
    known = workspace.entry(digest)
    if earlier and not known:
        with suppress(InputError):  # the earlier one says that its edits are damaged
            opened = replace(opened, data=opened.data.with_edits(workspace.edits(earlier.digest) + opened.data.edits))
    session.show(replace(opened, follows=earlier.digest) if earlier and pending.added else opened)
    name = session.data().name
    if known:
        session.tell(f"This is the same data as “{name}”, which is in view.")
    elif earlier:
        how = f"Added {listed(pending.added)}. The result" if pending.added else "The new reading"
        session.tell(f"{how} is saved as “{name}”; “{earlier.name}” stays under Saved work.")
    if earlier:
        session.take_models_along(replace(before, data=earlier.digest), is_known=bool(known))


def _with_data_in_view(files: Sources) -> Attempt:
    """A file takes the place of an earlier one of its name."""
    entry, added = _entry_in_view(), tuple(file.name for file in files)
    if entry and entry.sources:
        kept = [source for source in session.workspace().sources(entry) if source.name not in added]
        return Attempt([*kept, *files], Options(**entry.given), earlier=entry, added=added)
    stream = io.BytesIO()
    write(stream, Contents(session.data(), (), {}))
    return Attempt([File(f"{session.data().name}.qviz", stream.getvalue()), *files], earlier=entry, added=added)


def _recover(pending: Attempt) -> None:
    question = pending.failure if isinstance(pending.failure, Question) and pending.failure.candidates else None
    with st.container(border=True):
        say(str(pending.failure), "lead" if question else "problem")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if question:
                answer = st.selectbox("Your answer", question.candidates, index=None, width=420)
                if st.button("Read with this answer", type="primary", disabled=answer is None) and answer is not None:
                    _attempt(replace(pending, options=question.answered(pending.options, answer)))
                    st.rerun()
            if pending.adds_to and st.button("Open as other data"):
                _attempt(Attempt(pending.sources))
                st.rerun()
            is_apart = not pending.earlier and not pending.adds_to
            if is_apart and _entry_in_view() and st.button("Add to the data in view"):
                _attempt(Attempt(pending.sources, adds_to=address.view().data))
                st.rerun()
            discard = "Discard these files" if pending.place == "upload" else "Keep the earlier reading"
            st.button(discard, on_click=st.session_state.pop, args=("attempt",))
        say("The data in view has not changed.", "caption")
        if pending.place == "upload":
            with st.expander("See the files, and make the choices yourself", key="attempt details"):
                previews(pending.tables, "attempt")
                if chosen := reading_form(pending.tables, pending.options, {}, "attempt choices"):
                    _attempt(replace(pending, options=chosen))
                    st.rerun()
                if pending.options.given():
                    say(str(pending.failure), "problem")  # beside the button too, as the form is a screen long


def _entry_in_view() -> SavedData | None:
    return session.workspace().entry(address.view().data)


def previews(tables: Sequence[TableReading], key: str) -> None:
    """What each file was read as, and its first rows."""
    if not tables:
        return
    roles = [(table.name, table.role, table.n_rows, table.detail) for table in tables]
    st.dataframe(pd.DataFrame(roles, columns=["File", "Read as", "Rows", "What was taken"]), hide_index=True)
    readable = {table.name: table for table in sorted(tables, key=lambda t: t.role != "ratings") if table.columns}
    if readable:
        label = "First rows of"
        shown = readable[
            controls.select(label, "preview", readable) if key == "saved" else st.selectbox(label, readable)
        ]
        st.dataframe(pd.DataFrame(shown.preview, columns=shown.columns), hide_index=True)


def reading() -> None:
    """What the reader made of the files in view, and the form that changes it."""
    entry = _entry_in_view()
    if not entry or not entry.sources:
        options = ", ".join(f"{k} = {v}" for k, v in dict(entry.settings.get("reading") or {}).items()) if entry else ""
        origin = "has had ratings added to it" if session.data().added else "did not come from rating files"
        say(f"This data {origin}, so there is no reading to change.", "caption")
        if options:
            say(f"It was first read with {options}.", "caption")
        st.dataframe(session.data().items.head(100), width="content")
        return
    previews(entry.readings, "saved")
    if chosen := reading_form(entry.readings, Options(**entry.given), entry.resolved, f"choices {entry.digest}"):
        with problems_here():
            _attempt(Attempt(session.workspace().sources(entry), chosen, "form", entry))
    if getattr(st.session_state.get("attempt"), "earlier", None) == entry:
        outcome("form")
        if chosen:  # a reading that works starts the page afresh, so this one did not
            st.toast("The files could not be read that way. The reason is under the button.")


def samples() -> None:
    """The tab that offers data to try."""
    left, right = st.columns(2, border=True)
    with left, problems_here():
        say("The demo: dishes from around the world", "title")
        say("Real dishes with model-labelled tags, rated by simulated diners. It needs no network.")
        if st.button("Open the demo"):
            session.show(session.the_demo())
            st.rerun()
    with right, problems_here():
        say("Real film ratings from GroupLens", "title")
        offer = MOVIELENS[controls.select("Set", "sample", MOVIELENS, format_func=lambda name: MOVIELENS[name].title)]
        say(f"{offer.size}. {offer.terms} See {offer.link}", "caption")
        if st.button("Download from GroupLens and open"):
            with st.spinner("Downloading"):
                path = fetch(offer.name)
            _attempt(Attempt([File(path.name, path.read_bytes())]))
            st.rerun()
