"""This tab's view, kept in step with the browser's address."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from qviz.storage.view import View

# Streamlit goes to a page by its bare address, and makes a second step of adding the view to it; a search makes a step
# of each letter. This folds those into one, so that Back leads to the previous view. It also puts the view into
# Streamlit's links to pages, for those who open them in a new tab.
_KEEP_THE_VIEW = """<script>
if (!history.qvizFolds) {
  const { pushState, replaceState } = history;
  history.qvizFolds = true;
  const search = (address) => new URL(address, location).searchParams.get("find");
  const typing = (was, now) => was && now && was !== now && (was.startsWith(now) || now.startsWith(was));
  history.pushState = (...step) =>
    (!location.search || typing(search(location), search(step[2])) ? replaceState : pushState).apply(history, step);
  for (const event of ["pointerdown", "focusin"]) {
    addEventListener(event, ({ target }) => {
      const link = target.closest?.('[data-testid="stSidebarNavLink"], [data-testid="stPageLink-NavLink"]');
      if (link) link.search = location.search;
    }, true);
  }
}
</script>"""


def view() -> View:
    """What this tab shows."""
    current: View = st.session_state.view
    return current


def go(wanted: View) -> None:
    """Change the view. The address follows at the start of the next run, which a callback comes just before."""
    st.session_state.view = wanted


def choose(changes: Mapping[str, str | None]) -> None:
    """Change some choices of the view; None puts one back to its default."""
    go(view().choosing(changes))


def follow(page: str, usual: Callable[[], View]) -> None:
    """Take the view from the address on opening a tab or going Back, and otherwise make the address from the view.

    At other times the address may lag behind a quick click, or be bare after a change of page.
    """
    query, state, context = st.query_params.to_dict(), st.session_state, get_script_run_ctx()
    travelled = bool(context and context.is_history_navigation and query) and query != state.get("address")
    if "view" not in state or travelled:
        go(View.at(page, query, View("") if "data" in query else state.get("view") or usual()))
    go(replace(view(), page=page))
    with st.container(key="unseen"):
        st.html(_KEEP_THE_VIEW, unsafe_allow_javascript=True)
    write()


def write() -> None:
    """Put the view into the browser's address."""
    st.session_state.address = query = view().query
    if st.query_params.to_dict() != query:
        st.query_params.from_dict(query)
