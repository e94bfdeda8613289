"""Page parts that every page shares. Users' text goes through `say` or a table, never through Markdown."""

import html
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

import pandas as pd
import streamlit as st

from qviz.dataset import InputError
from qviz.spreadsheets import to_csv
from qviz.theme import CONFIG, Chart
from qviz.ui import controls

Style = Literal["body", "title", "lead", "name", "caption", "problem"]
ROWS_SHOWN = 5000  # every row shown travels to the browser; the download has them all
STYLES = """<style>
.qviz { margin: 0; overflow-wrap: anywhere; white-space: pre-line; }
.qviz-title { font-size: 1.1rem; font-weight: 600; line-height: 1.35; }
.qviz-lead { font-size: 1.05rem; }
.qviz-name { font-weight: 600; line-height: 1.25; }
.qviz-caption { font-size: 0.88rem; opacity: 0.72; }
.qviz-problem { padding: 0.8rem 1rem; border-radius: 0.5rem; border-left: 4px solid #d55e00; background: #d55e001f; }
.qviz-header { display: flex; flex-wrap: wrap; align-items: baseline; column-gap: 0.9rem; }
.qviz-header h1 { font-size: 1.7rem; font-weight: 650; margin: 0; padding: 0; }
.qviz-header span { opacity: 0.72; }
[data-testid="stMainBlockContainer"] { padding: 2.2rem 2.2rem 3rem; }
[data-testid="stHeader"] { background: transparent; pointer-events: none; }
[data-testid="stHeader"] button { pointer-events: auto; }
:has(> .st-key-unseen), :has(> .st-key-news):not(:has(.qviz, [data-testid="stSpinner"])) { display: none; }
[data-testid="stToolbar"] { pointer-events: none; }
[class*="st-key-thumbs"] button { padding: 0 0.2rem; min-width: 0; }
[class*="st-key-thumbs"] button [data-testid="stMarkdownContainer"] { position: absolute; clip-path: inset(50%); }
@media (min-width: 1000px) { :has(> .st-key-beside-header) { margin-top: -3.4rem; pointer-events: none; } }
.st-key-beside-header > * { pointer-events: auto; }
/* The panel beside the map keeps its width and scrolls by itself, so that the map gets the rest and stays in view. */
@media (min-width: 900px) {
  .st-key-one-map > * > * > [data-testid="stColumn"]:first-child { flex: 1 1 0; min-width: 0; }
  .st-key-one-map > * > * > [data-testid="stColumn"]:last-child {
    flex: 0 0 clamp(310px, 22vw, 380px); max-height: max(490px, 100vh - 140px); overflow: hidden auto;
    scrollbar-width: thin; padding: 0 4px;
  }
}
</style>"""
# Columns wrap once one of them would be narrower than its chart. A chart that loses more than its margin says so.
_LEAST_WIDTH = """<style>
.st-key-{key} {{ overflow-x: auto; overflow-y: hidden; container-type: inline-size; position: relative; }}
@container (width < calc({width}px - 40px)) {{
  .st-key-{key}::after {{
    content: "Scroll sideways →"; position: absolute; right: 0; bottom: 0; padding: 0 0.4rem;
    font-size: 0.8rem; border-radius: 0.3rem; color: #fff; background: #000a; pointer-events: none;
  }}
}}
.st-key-{key} > div {{ min-width: {width}px; }}
[data-testid="stColumn"]:has(.st-key-{key}) {{ min-width: min({width}px, 100%); }}
</style>"""


def header(title: str, question: str) -> None:
    """A page's title, and the question that it answers."""
    st.html(f'<div class="qviz-header"><h1>{html.escape(title)}</h1><span>{html.escape(question)}</span></div>')


def say(text: str, style: Style = "body") -> None:
    """Text exactly as given."""
    role = ' role="alert"' if style == "problem" else ""
    st.html(f'<p class="qviz qviz-{style}"{role}>{html.escape(text)}</p>')


def show(chart: Chart, key: str, *, title: bool = True, numbers: bool = True) -> None:
    """A chart under its finding, with how to read it and, on request, its numbers."""
    with st.container(gap="xsmall"):
        if title:
            say(chart.title, "title")
        plot(chart, key)
        explain(chart, key, numbers=numbers)


def plot(chart: Chart, key: str, config: Mapping[str, Any] | None = None, **how: Any) -> None:
    """A chart whose names were placed for some width keeps that width, and scrolls where there is less."""
    config = {**CONFIG, "toImageButtonOptions": {**CONFIG["toImageButtonOptions"], "filename": key}, **(config or {})}
    if chart.least_width:
        st.html(_LEAST_WIDTH.format(key=re.sub(r"[^\w-]", "-", key), width=chart.least_width))
    st.plotly_chart(chart.figure, key=key, config=config, alt=chart.title, **how)


def explain(chart: Chart, key: str, *, numbers: bool = True) -> None:
    """The caption and the table of a chart that is drawn some other way."""
    if chart.caption:
        say(chart.caption, "caption")
    if numbers:
        numbers_drawer(lambda: chart.table, key)


def numbers_drawer(numbers: Callable[[], pd.DataFrame], key: str) -> None:
    """A drawer with a picture's table, which is made only once the drawer is opened."""
    is_open, drawer = controls.drawer("Numbers", f"{key}-numbers", type="compact")
    if is_open:
        with drawer:
            table(numbers(), key)


@contextmanager
def problems_here() -> Iterator[None]:
    """Say what is wrong with the input at this very place, beside the control that caused it, and go on."""
    try:
        yield
    except InputError as error:
        say(str(error), "problem")


def table(frame: pd.DataFrame, key: str, **options: Any) -> None:
    """A table with its download. `options` go to st.dataframe."""
    decimals = {name: st.column_config.NumberColumn(format="%.3f") for name in frame.select_dtypes("floating")}
    options["column_config"] = {**decimals, **options.get("column_config", {})}
    with st.container(gap="xsmall"):
        st.dataframe(frame.head(ROWS_SHOWN), hide_index=frame.index.name is None, **options)
        if len(frame) > ROWS_SHOWN:
            say(f"The first {ROWS_SHOWN:,} of {len(frame):,} rows. The download has them all.", "caption")
        download("Download CSV", lambda: to_csv(frame), f"{key}.csv", "text/csv", key=f"{key} csv", type="tertiary")


def download(label: str, content: Any, name: str, mime: str, **options: Any) -> None:
    """`content` may be a function, which then runs only on a click."""
    st.download_button(label, content, name, mime, on_click="ignore", icon=":material/download:", **options)
