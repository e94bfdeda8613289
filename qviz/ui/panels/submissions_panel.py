"""Someone's own model on the leaderboard: the split's download, the upload of its answers, and their scores."""

from functools import partial
from pathlib import PurePath

import streamlit as st

from qviz.dataset import InputError
from qviz.evaluation.comparison import Comparison, Result, assess_submission
from qviz.evaluation.splits import Split
from qviz.evaluation.submission import read_submission
from qviz.evaluation.task import Task, check_open_to_others
from qviz.progress import Progress
from qviz.reading import File
from qviz.storage.submissions import SavedSubmission, Submissions
from qviz.ui import address, session, waiting
from qviz.ui.panels.saved_panel import confirm
from qviz.ui.widgets import download, problems_here, say
from qviz.words import clipped, listed

LONGEST_NAME = 40  # letters; the chart has to fit the names beside its dots
STEPS = {
    "ranking": (
        "The zip has the training ratings, the users to rank and the catalogue, and none of the held-out ratings.",
        "Scores (user, item, score), ranks (user, item, rank), or a user and their list in each row",
    ),
    "rating": (
        "The zip has the training ratings and the pairs to score, without their ratings.",
        "Predicted ratings (user, item, score)",
    ),
}


def _store() -> Submissions:
    return Submissions(session.workspace(), session.data().digest)


def _assessed(saved: SavedSubmission, file: File | None = None) -> Result | None:
    """Its scores, from the workspace's copy unless the file is given. Meanwhile it shows progress and gives None."""
    data, store = session.data(), _store()

    def work(progress: Progress) -> Result:
        submission = read_submission(saved.name, file or store.file(saved), data, saved.goal)
        progress(0.7, "Scoring")
        return assess_submission(submission, data, saved.goal, saved.split)

    return waiting.when_ready(saved, "Reading your model's answers", work)


def with_submissions(comparison: Comparison) -> Comparison:
    """The leaderboard with the uploads that are for its goal and split. It says here why any other is missing."""
    results, elsewhere = [], []
    for saved in _store().listed():
        if (saved.goal, saved.split) == (comparison.goal, comparison.split):
            with problems_here():
                if result := _assessed(saved):
                    results.append(result)
        else:
            elsewhere.append(saved.name)
    if elsewhere := [name for name in elsewhere if name not in [result.name for result in results]]:
        say(f"Not shown, as uploaded for another goal or split: {listed(elsewhere)}.", "caption")
    return comparison.joined_by(results)


def compete(goal: str, split: Split) -> None:
    """The steps that put someone's own model on the leaderboard for this goal and split, and those that are on it."""
    try:
        check_open_to_others(goal, split)
    except InputError as error:
        say(str(error))  # the choice is a valid one for the leaderboard, so this is no alert
    else:
        with problems_here():
            _steps(goal, split)
    store = _store()
    for saved in store.listed():
        with st.container(horizontal=True, vertical_alignment="center", key=saved.stem):
            with st.container(gap=None):
                say(saved.name, "name")
                say(f"{saved.file_name} · {saved.goal} · without {saved.split.describe()}", "caption")
            question = f"Erase the upload “{saved.name}” for good?"
            confirm("Erase", saved.stem, question, partial(store.erase, saved), kind="tertiary")


def _steps(goal: str, split: Split) -> None:
    data, (contents, forms) = session.data(), STEPS[goal]
    task = Task.of(goal, split, *next(split.parts(data)))
    with st.container(horizontal=True, vertical_alignment="center"):
        download("1. Download the split", task.archive, f"split-{goal}-{task.code}.zip", "application/zip")
        say(contents, "caption")
    # A new key empties the widget, so that the next upload is not mixed with this one.
    key = f"submission {st.session_state.setdefault('submissions', 0)}"

    def take() -> None:
        if upload := st.session_state[key]:
            file = File(upload.name, upload.getvalue())
            name = clipped(PurePath(file.name.removesuffix(".gz")).stem or file.name, LONGEST_NAME)
            st.session_state.submitted = data.digest, SavedSubmission.of(file, name, goal, split), file
            st.session_state.submissions += 1

    st.file_uploader(f"2. Fit your model on train.csv, and upload its answers. {forms}.", key=key, on_change=take)
    say("It appears under the file's name. Another file of that name takes its place.", "caption")
    if "submitted" in st.session_state:
        _take_in(*st.session_state.submitted)


def _take_in(digest: str, saved: SavedSubmission, file: File) -> None:
    """Keep an upload once it has been scored, and go to the leaderboard."""
    if digest != session.data().digest:
        del st.session_state.submitted
        return
    try:
        if _assessed(saved, file) is None:
            return
        _store().keep(saved, file)
    except InputError:
        del st.session_state.submitted
        raise
    del st.session_state.submitted
    address.choose({"models_tab": None})
    st.rerun()
