"""A list of buttons for the mouse and the keyboard. Streamlit's tables are a canvas, which no key can reach."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

import streamlit as st


def _source(name: str) -> str:
    """A file beside this one without its comments and indents, since it travels with each list."""
    return re.sub(r"(?m)^ +|(?:^| )// .*$", "", (files("qviz.ui") / name).read_text("utf-8"))


_SCRIPT = _source("choice_list.js")
_STYLE = _source("choice_list.css")


@dataclass(frozen=True)
class Choice:
    """One line. Its texts are shown exactly as given."""

    value: str  # what a click reports: never a position, since the list may have changed by then
    name: str
    figure: str = ""  # at the right
    note: str = ""  # below
    colour: str = ""  # of a dot before the name
    bar: tuple[float, float] | None = None  # the lengths, up to 1, of a dark bar and of the pale one behind it
    pressed: bool | None = None  # None for a line that is no switch


def choice_list(
    choices: Sequence[Choice],
    key: str,
    label: str,
    on_choice: Callable[[str], None],
    *,
    height: str | None = None,
    leads: str = "",
    on_escape: Callable[[], None] | None = None,
) -> None:
    """Draw the list. Tab reaches it, the arrows move within it, and Enter chooses.

    Args:
        choices: Its lines.
        key: Its name among the page's widgets.
        label: What a screen reader calls it.
        on_choice: Called with the value of the line that was chosen.
        height: The CSS length beyond which it scrolls.
        leads: If given, this is the page's main list, and the text says what it is a list of. The down arrow leads
            to it from a search box, and it takes over the focus from the main list that it replaces.
        on_escape: Called when Escape is pressed in the list, in a search box, or with nothing in focus.
    """

    def report() -> None:
        event = st.session_state[key].get("event") or {}
        if "chosen" in event:
            on_choice(str(event["chosen"]))
        elif "escape" in event and on_escape:
            on_escape()

    lines = [{name: value for name, value in vars(choice).items() if value not in ("", None)} for choice in choices]
    data = {"lines": lines, "label": label, "height": height, "leads": leads, "escapes": on_escape is not None}
    _mount(key, data, report)


def search_keys(box: str, on_enter: Callable[[str], None]) -> None:
    """Make Enter in the text box of this key call `on_enter` with its text, and the down arrow go to the main list."""
    key = f"keys of {box}"

    def report() -> None:
        if "entered" in (event := st.session_state[key].get("event") or {}):
            on_enter(str(event["entered"]))

    _mount(key, {"box": f'[class*="st-key-{box}"] input'}, report)


def bar_clicks(charts: str, on_bar: Callable[[str, int], None]) -> None:
    """Report a click in the Plotly charts whose keys start with this word: its trace's name, and the bar's number.

    Streamlit reports a drag in a chart or a click, but never both.
    """
    key = f"keys of {charts}"

    def report() -> None:
        if "bar" in (event := st.session_state[key].get("event") or {}):
            on_bar(str(event["chart"]), int(event["bar"]))

    _mount(key, {"charts": charts}, report)


def _mount(key: str, data: Mapping[str, object], report: Callable[[], None]) -> None:
    mount = st.components.v2.component("qviz_choices", js=_SCRIPT, css=_STYLE, isolate_styles=False)
    mount(key=key, data=data, on_event_change=report)
