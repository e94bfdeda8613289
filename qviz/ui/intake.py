"""The Data page's ways in: uploads, the reader's questions and choices, downloads, and earlier work."""

import io
import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import pandas as pd
import streamlit as st

from qviz.dataset import InputError
from qviz.reading import File, Options, Question, TableReading, Unreadable
from qviz.reading.download import MOVIELENS, fetch
from qviz.storage.file import Contents, write
from qviz.storage.workspace import SavedData, Sources
from qviz.study.opening import Opened, first_settings, open_sources
from qviz.ui import project, session
from qviz.ui.choices import reading_form
from qviz.ui.widgets import download, say
from qviz.words import listed


@dataclass
class Attempt:
    """Files on their way in. The data in view changes only once they have been read and saved."""

    sources: Sources
    options: Options = field(default_factory=Options)
    added: tuple[str, ...] = ()  # the new files, where the others are those of the data in view
    failure: InputError | None = None


def attempt(sources: Sources, options: Options | None = None) -> None:
    st.session_state.attempt = Attempt(sources, options or Options())


def uploader() -> None:
    # A new key empties the widget, so that the next upload is not mixed with this one.
    key = f"upload {st.session_state.setdefault('uploads', 0)}"

    def take() -> None:
        attempt([File(file.name, file.getvalue()) for file in st.session_state[key]])
        st.session_state.uploads += 1

    st.file_uploader(
        "Ratings, with any item and user files: CSV, Excel, Parquet, JSON, a zip of them, or a .qviz file",
        accept_multiple_files=True,
        key=key,
        on_change=take,
    )
    pending: Attempt | None = st.session_state.get("attempt")
    if pending and pending.sources and not pending.failure:
        try:
            with st.spinner("Reading"):
                session.show(_open(pending))
                del st.session_state.attempt
            st.rerun()
        except InputError as error:
            pending.failure = error.with_traceback(None)
        except Exception:
            # Recorded first, or the same files would be tried again on every visit.
            pending.failure = InputError("These files could not be read. Save them as CSV UTF-8, and try again.")
            logging.getLogger("qviz").exception("The reader failed")
    if pending and pending.failure:
        _recover(pending, pending.failure)
    elif news := st.session_state.pop("intake news", None):
        say(news, "lead")


def _open(pending: Attempt) -> Opened:
    """The files by themselves or, if they only describe items or users, joined to the data in view."""
    if not pending.added:
        try:
            return open_sources(pending.sources, pending.options)
        except Unreadable as problem:
            if not problem.only_describes:
                raise
            alone = problem
        joined = _with_data_in_view(pending.sources)
        try:
            return _open(joined)
        except Question as question:
            question.args = (f"{alone}\n\nIt may belong to the data in view. {question}",)
            pending.sources, pending.options, pending.added = joined.sources, joined.options, joined.added
            raise
        except InputError as error:
            alone.args = (f"{alone} {error}",)
            raise alone from None
    opened, data = open_sources(pending.sources, pending.options), session.data()
    if opened.data.digest == data.digest:
        raise InputError(f"Nothing in {listed(pending.added)} is new to the items or users of “{data.name}”.")
    st.session_state["intake news"] = f"Added {listed(pending.added)} to “{data.name}”."
    return replace(opened, data=replace(opened.data, name=data.name))


def _with_data_in_view(files: Sources) -> Attempt:
    """A file takes the place of an earlier one of its name."""
    entry, added = _entry_in_view(), tuple(file.name for file in files)
    if entry and entry.sources:
        earlier = [source for source in session.workspace().sources(entry) if source.name not in added]
        return Attempt([*earlier, *files], Options(**entry.given), added)
    stream = io.BytesIO()
    write(stream, Contents(session.data(), (), {}))
    return Attempt([File(f"{session.data().name}.qviz", stream.getvalue()), *files], Options(), added)


def _recover(pending: Attempt, failure: InputError) -> None:
    with st.container(border=True):
        question = failure if isinstance(failure, Question) else None
        say(str(failure), "lead" if question and question.candidates else "problem")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if question and question.candidates:
                answer = st.selectbox("Your answer", question.candidates, index=None, width=420)
                if st.button("Read with this answer", type="primary", disabled=answer is None) and answer is not None:
                    st.session_state.attempt = replace(
                        pending, options=question.answered(pending.options, answer), failure=None
                    )
                    st.rerun()
            if not pending.added and st.button("Add to the data in view", help="For item or user details."):
                st.session_state.attempt = _with_data_in_view(pending.sources)
                st.rerun()
            st.button("Discard these files", on_click=st.session_state.pop, args=("attempt",))
        say("The data in view has not changed.", "caption")
        with st.expander("See the files, and make the choices yourself"):
            tables = failure.tables if isinstance(failure, Unreadable) else ()
            previews(tables, "attempt")
            if chosen := reading_form(tables, pending.options, {}, "attempt choices"):
                st.session_state.attempt = replace(pending, options=chosen, failure=None)
                st.rerun()


def _entry_in_view() -> SavedData | None:
    return session.workspace().entry(session.digest())


def previews(tables: Sequence[TableReading], key: str) -> None:
    if not tables:
        return
    roles = [(table.name, table.role, table.n_rows, table.detail) for table in tables]
    st.dataframe(pd.DataFrame(roles, columns=["File", "Read as", "Rows", "What was taken"]), hide_index=True)
    readable = sorted((table for table in tables if table.columns), key=lambda table: table.role != "ratings")
    if readable:
        number = st.selectbox(
            "First rows of", range(len(readable)), format_func=lambda n: readable[n].name, key=f"{key} preview"
        )
        st.dataframe(pd.DataFrame(readable[number].preview, columns=readable[number].columns), hide_index=True)


def reading() -> None:
    """What the reader made of the files in view, and the form that changes it."""
    entry = _entry_in_view()
    if not entry or not entry.sources:
        say("This data did not come from rating files, so there is no reading to change.", "caption")
        st.dataframe(session.data().items.head(100), width="content")
        return
    previews(entry.readings, entry.digest)
    if chosen := reading_form(entry.readings, Options(**entry.given), entry.resolved, f"choices {entry.digest}"):
        attempt(session.workspace().sources(entry), chosen)
        st.rerun()


def samples() -> None:
    left, right = st.columns(2, border=True)
    with left:
        say("The demo: dishes from around the world", "title")
        say("Real dishes with model-labelled tags, rated by simulated diners. It needs no network.")
        if st.button("Open the demo"):
            session.show(session.the_demo())
            st.rerun()
    with right:
        say("Real film ratings from GroupLens", "title")
        offer = MOVIELENS[st.selectbox("Set", list(MOVIELENS), format_func=lambda name: MOVIELENS[name].title)]
        say(f"{offer.size}. {offer.terms} See {offer.link}", "caption")
        if st.button("Download from GroupLens and open"):
            with st.spinner("Downloading"):
                path = fetch(offer.name)
            attempt([File(path.name, path.read_bytes())])
            st.rerun()


def saved_work() -> None:
    workspace, in_view = session.workspace(), session.digest()
    say("Data and models are saved as you work, and stay until you delete them.", "caption")
    for entry in workspace.entries():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                say(entry.name, "title")
                say(f"{entry.summary} · {time.strftime('%d %b %Y, %H:%M', time.localtime(entry.saved))}", "caption")
            here = entry.digest == in_view
            if st.button("In view" if here else "Open", key=f"open {entry.digest}", disabled=here):
                session.set_view(entry.digest, first_settings(project.project_of(workspace, entry.digest).data))
                st.rerun()
            with st.popover("Delete"):
                if st.button("Delete it and its models for good", key=f"delete {entry.digest}", type="primary"):
                    project.delete(workspace, entry.digest)
                    st.rerun()


def export() -> None:
    current, first = session.project(), session.settings()

    def content() -> bytes:
        order = sorted(current.fitted(), key=lambda settings: settings != first)
        models = tuple(model for settings in order if (model := current.model(settings)))
        entry, stream = current.workspace.entry(current.data.digest), io.BytesIO()
        write(stream, Contents(current.data, models, {"model": asdict(first), "reading": entry.given if entry else {}}))
        return stream.getvalue()

    download("Download the data in view and its models (.qviz)", content, "work.qviz", "application/zip")
