"""The Clusters page's choice of clustering, and its tables."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from qviz.clustering.charts import distance_chart, sampled_distances
from qviz.clustering.choice import AUTOMATIC, METHODS, NOUNS, VIEW_NAMES, keeping, kept_choice
from qviz.clustering.clusters import Clustering
from qviz.clustering.counting import MOST_FOUND
from qviz.dataset import Array, Side
from qviz.maps.scene import Scene
from qviz.maps.viewer_exports import listing
from qviz.ui import address, controls, session, widgets
from qviz.ui.panels import edits_panel
from qviz.ui.widgets import say
from qviz.words import counted

ROWS_UNSCROLLED = 16  # of a table; about a window's height


def count_control(side: Side) -> None:
    """How many clusters. Like the other choices, it starts at the one that was kept with the last edit."""
    kept, (_, name, thresholds) = kept_choice(session.data().edits, side), VIEW_NAMES[side]
    asked = kept.changed(None, address.view().choices.get(name), None)
    counts = sorted({*range(2, MOST_FOUND + 1), *filter(None, (kept.count, asked.count))})
    controls.select(
        f"Number of {NOUNS[side]}s",
        name,
        [AUTOMATIC, *counts],
        kept.count or AUTOMATIC,
        format_func=lambda count: "As many as the data suggests" if count == AUTOMATIC else counted(count, NOUNS[side]),
        resets=(thresholds, f"edited_{NOUNS[side]}"),
        label_visibility="collapsed",
        width=260,
    )


def method_drawer(found: Clustering) -> None:
    """The expert's settings: the method, and the canopies' thresholds."""
    kept, (name, _, thresholds) = kept_choice(session.data().edits, found.side), VIEW_NAMES[found.side]
    is_open, drawer = controls.drawer("Method: KMeans or canopies", "cluster_settings", type="compact")
    if not is_open:
        return
    with drawer:
        how: dict[str, Any] = {"format_func": METHODS.__getitem__, "resets": (thresholds, f"edited_{found.noun}")}
        controls.segments("Method", name, METHODS, kept.method, **how)
        say("What is chosen here applies to every page, to exports and to the report.", "caption")
        if found.canopies:
            _thresholds(found, kept.thresholds if replace(found.choice, thresholds=kept.thresholds) == kept else None)


def _thresholds(found: Clustering, kept: tuple[float, float] | None) -> None:
    assert found.canopies
    name, apart = VIEW_NAMES[found.side][2], sampled_distances(found.model, found.side)
    in_force = found.choice.thresholds or (found.canopies.t2, found.canopies.t1)
    longest = max(float(apart.max(initial=0)), *in_force)
    step = 10.0 ** np.floor(np.log10(longest / 100))
    low, high = (float(f"{value:.6g}") for value in (min(step, in_force[0]), np.ceil(longest / step) * step))
    if name in address.view().choices:
        usual = kept or (low, low)  # which no one drags to, so the choice stays in the view
    else:
        usual = tuple(float(f"{max(round(value / step), 1) * step:.6g}") for value in in_force)  # type: ignore[assignment]
    label = "Tight (T2) and loose (T1) thresholds"
    controls.slider(label, name, low, high, usual, step=float(f"{step:.6g}"), format="%.3g")
    widgets.show(distance_chart(found.model, found.side, in_force[1], in_force[0]), "distances")


def threshold_notice(found: Clustering) -> None:
    """If thresholds were set by hand: what came of them, and the way back."""
    if not found.choice.thresholds:
        return

    def automatic() -> None:
        address.choose({VIEW_NAMES[found.side][2]: None})
        if (kept := kept_choice(session.data().edits, found.side)).thresholds:
            edits_panel.make(lambda edits: keeping(edits, found.side, replace(kept, thresholds=None)))

    if found.computed.note:
        say(found.computed.note, "problem")
    st.button("Back to automatic thresholds", on_click=automatic, type="tertiary", icon=":material/undo:")


def contents(view: Scene, table: pd.DataFrame, kept: Array) -> None:
    """The clusters in words, their parts, and their members among the mask `kept`."""
    found = view.found
    widgets.table(table, f"{found.noun}s", height="content" if len(table) <= ROWS_UNSCROLLED else 520)
    say(_naming_rule(found), "caption")
    if len(found.fine.names) > len(found.names):
        is_open, drawer = controls.drawer(
            f"Their {len(found.fine.names)} parts, which the map names as you zoom in", "parts"
        )
        if is_open:
            with drawer:
                widgets.table(found.parts_table, f"parts of {found.noun}s")
    who = "item and its" if found.side == "items" else "person and their"
    is_open, drawer = controls.drawer(f"Every {who} {found.noun}", "cluster_members")
    if is_open:
        with drawer:
            rows = found.model.data.most_rated(found.side)
            rows = rows[kept[rows]]
            members = listing(view, found.side, rows).drop(columns=["x", "y"])
            members.insert(
                3, "Part", np.array(found.fine.names, object)[found.fine.labels[rows]], allow_duplicates=True
            )
            widgets.table(members, f"{found.noun} members")
            if len(found.rows) < len(found.labels):
                say(
                    f"Those with few ratings come last. They join the nearest {found.noun}, which is a guess.",
                    "caption",
                )


def _naming_rule(found: Clustering) -> str:
    if found.side == "items":
        rule = (
            "Each tag or period in an automatic name holds for at least half of the cluster, counted by ratings. "
            "Where none does, the name is “Like” a well-known member."
        )
    else:
        rule = (
            "Most people in a segment give each tag or period in its name more of their likes than the average person "
            "does. Where no tag fits, it is named after the items that set it apart."
        )
    return (
        f"{rule} A silhouette near 1 means a tight {found.noun} far from the others; near 0, one that shades into them."
    )
