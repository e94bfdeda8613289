"""Someone's own vectors: their upload, as a model to put beside ours."""

from itertools import count
from pathlib import PurePath

import streamlit as st

from qviz.models.imported import ImportedModel, imported_model
from qviz.reading import File
from qviz.reading.vector_files import read_vectors
from qviz.storage.view import model_code
from qviz.storage.workspace import model_stem
from qviz.ui import address, session
from qviz.ui.frame import page_path
from qviz.ui.widgets import problems_here, say
from qviz.words import clipped

LONGEST_NAME = 40  # letters; the sidebar's box cuts longer ones short


def upload() -> None:
    """The form that takes vectors in, and opens them on the Map beside the model in view."""
    say(
        "An id and its numbers in each row. They become a model that every page can show, saved with this data. "
        "They do not go on the leaderboard, since they may have seen the held-out ratings.",
        "caption",
    )
    with st.form("vectors", clear_on_submit=True, border=False):
        left, right = st.columns(2)
        items = left.file_uploader("Item vectors", key="item vectors")
        users = right.file_uploader("User vectors (optional)", key="user vectors")
        wanted = st.form_submit_button("Show them on the Map")
    if wanted and not items:
        say("Choose a file of item vectors first.", "problem")
    if wanted and items:
        with problems_here(), st.spinner("Reading"):
            _take_in(File(items.name, items.getvalue()), File(users.name, users.getvalue()) if users else None)


def _take_in(items: File, users: File | None) -> None:
    data = session.data()
    user_vectors = read_vectors(users, data, "users") if users else None
    model = imported_model(read_vectors(items, data, "items"), user_vectors, data)
    _keep(model, clipped(PurePath(items.name).stem, LONGEST_NAME))
    if model.settings != session.settings():
        address.choose({"beside": model_code(model.settings)})
    st.switch_page(page_path("map"))


def _keep(model: ImportedModel, name: str) -> None:
    """Save the model under this name, with a number if another has it. Vectors that are here already keep theirs."""
    project = session.project()
    project.workspace.add_model(project.data, model)  # it cannot be fitted again, so a failure to save is an error
    project.ask_for(model.settings)
    names = project.listed()
    if not names.get(model.settings):
        taken = {project.label(settings) for settings in names}
        free = next(each for n in count(1) if (each := name if n == 1 else f"{name} ({n})") not in taken)
        project.workspace.rename_model(project.data.digest, model_stem(model.settings), free)
