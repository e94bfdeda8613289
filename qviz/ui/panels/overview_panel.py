"""The Overview's parts. Each finding is worked out in the background, so that the map need not wait for them."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from qviz.models.base import Model
from qviz.report.document import render
from qviz.report.findings import Finding, tag_relations
from qviz.report.privacy import risk_to_users
from qviz.tags.tag_sets import tree_settings
from qviz.theme import Chart
from qviz.ui import address, controls, session, waiting
from qviz.ui.frame import page_path
from qviz.ui.widgets import download, plot, say, table


def finding(work: Callable[..., Finding], model: Model, label: str) -> Finding | None:
    """State and give the finding that `work` makes of the model. Until it is ready, show `label` and give None."""
    found = waiting.when_ready((label, model.key), label, lambda progress: work(model, progress), patience=0.2)
    if found:
        say(found.headline, "title")
        say(found.detail, "caption")
    return found


def tag_finding(model: Model) -> Finding | None:
    """The tree may come from another model than the one in view, and a deleted one is not used."""
    source = tree_settings(model.settings)
    if session.workspace().was_deleted(model.data.digest, source):
        say("There is no tag tree to draw", "title")
        say(f"It would come from {source.label}, which has been deleted. The Tags page can bring it back.", "caption")
        return None
    return finding(tag_relations, model, "Ordering the tags")


def defaults_note(page: str, *choices: str) -> None:
    """A finding always comes from the default settings, so say so where another page has others."""
    if address.view().choices.keys() & set(choices):
        say(f"This is with the default settings, not those chosen on the {page} page.", "caption")


def picture(chart: Chart | None, key: str, **pages: str) -> None:
    """A finding's chart, if it has one, above links to the pages that say more."""
    if chart:
        plot(chart, key)
    links((lambda: chart.table) if chart else None, key, **pages)


def links(numbers: Callable[[], pd.DataFrame] | None, key: str, **pages: str) -> None:
    """Links to the pages that say more, and the table of the picture above, if there is one."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for page, label in pages.items():
            st.page_link(page_path(page), label=label, icon=":material/arrow_forward:", icon_position="right")
        if numbers and (drawer := st.popover("Numbers", type="tertiary", key=f"{key} numbers", on_change="rerun")).open:
            with drawer:
                table(numbers(), key, width=480)


def report_button(model: Model) -> None:
    """The report's download. It is written only when it is asked for."""
    jobs, risk = session.project().jobs, risk_to_users(model.data)
    with_users = bool(risk) and controls.toggle("Report with users", "report_users", help=risk)

    def content() -> str:
        key = ("report", model.key, with_users)
        try:
            return str(jobs.start(key, "Writing the report", lambda p: render(model, with_users, p)).result())
        finally:
            jobs.forget(key)

    about = risk or "One HTML file that works offline. It holds no user's id, ratings or place on the map."
    download("Download report", content, "report.html", "text/html", help=about, disabled=bool(risk) and not with_users)
