"""Page parts that every page shares. Users' text goes through `say` or a table, never through Markdown."""

import html
from typing import Any, Literal

import numpy as np
import pandas as pd
import streamlit as st

from qviz.charts.theme import CONFIG, Chart
from qviz.dataset import Dataset, InputError, Side
from qviz.study.exports import to_csv

Style = Literal["body", "title", "lead", "name", "caption", "problem"]
ROWS_SHOWN = 5000
CHOICES_SHOWN = 2000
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
[data-testid="stToolbar"] { pointer-events: none; }
</style>"""


def header(title: str, question: str) -> None:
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


def plot(chart: Chart, key: str) -> None:
    image = {**CONFIG["toImageButtonOptions"], "filename": key}
    st.plotly_chart(chart.figure, key=key, config={**CONFIG, "toImageButtonOptions": image}, alt=chart.title)


def explain(chart: Chart, key: str, *, numbers: bool = True) -> None:
    """The caption and the table of a chart that is drawn some other way."""
    if chart.caption:
        say(chart.caption, "caption")
    if numbers and (drawer := st.expander("Numbers", type="compact", key=f"{key} numbers", on_change="rerun")).open:
        with drawer:
            table(chart.table, key)


def pick(data: Dataset, side: Side, key: str, first: int | None = None) -> int:
    """Choose a user or an item. The list has those with the most ratings; typing reaches all the others."""
    names, ids, noun = data.names(side), data.ids(side), side.removesuffix("s")
    rows = data.most_rated(side)[:CHOICES_SHOWN].tolist()
    rows = rows if first is None else list(dict.fromkeys([first, *rows]))
    twins = pd.Index(names[rows]).duplicated(keep=False)
    labels = {f"{names[row]} ({ids[row]})" if twin else names[row]: row for row, twin in zip(rows, twins, strict=True)}
    typed = st.selectbox(
        noun.title(),
        list(labels),
        key=f"{key} {side} {data.digest}",
        accept_new_options=len(ids) > CHOICES_SHOWN,
        persist_state="session",
        width=340,
    )
    if typed in labels:
        return int(labels[typed])
    found = np.flatnonzero(ids == typed)
    found = found if len(found) else np.flatnonzero(pd.Index(names).str.contains(typed, case=False, regex=False))
    if not len(found):
        raise InputError(f"No {noun} is called “{typed}”. Check the spelling, or choose from the list.")
    return int(found[data.counts(side)[found].argmax()])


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
