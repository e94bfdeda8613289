"""How does the grid cut the space, and how well does it find neighbours?"""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from qviz.catalogue.directory import directory
from qviz.catalogue.well_rated import well_rated
from qviz.hashing.charts import bucket_chart, corner_chart, recall_chart, trial_chart
from qviz.hashing.experiments import SCHEMES, Grid, corner_trials, item_index, loneliness, look_up, recall_curves
from qviz.hashing.index import GRIDS
from qviz.maps.map_layout import map_layout
from qviz.progress import Progress
from qviz.ui import controls, picker, selection, waiting, widgets
from qviz.ui.widgets import say
from qviz.words import counted

model = waiting.model()
data = model.data

with st.container(horizontal=True, vertical_alignment="center"):
    shape = controls.segments(
        "Corners", "corners", SCHEMES, format_func=SCHEMES.__getitem__, label_visibility="collapsed", resets=("bucket",)
    )
    with st.popover("Grid", icon=":material/tune:"):
        automatic: dict[str, Any] = {"placeholder": "Automatic", "resets": ("bucket",)}
        width = controls.number("Width", "grid_width", 1e-6, 1e6, step=0.01, format="%g", **automatic)
        axes = controls.number("Dimensions", "grid_axes", 1, model.vectors("items").shape[1], **automatic)
        grids = controls.number("Grids, each turned another way", "grid_count", 1, 16, GRIDS)
    selected = selection.banner(well_rated(data))
grid = Grid(shape, width, axes, grids)


def prepare(progress: Progress) -> str:
    map_layout(model, progress=progress)
    recall_curves(model, grid, progress)
    return loneliness(model, grid)


lonely = waiting.background(("hashing", model.key, grid), "Trying grids", prepare)
index, rows = item_index(model, grid), map_layout(model).rows
say(
    f"Hashing finds similar items without comparing them all. Here {counted(len(rows), 'items')} are filed on "
    f"{counted(grids, 'grids')} of width {index.width:.3g} in {counted(index.dimensions, 'dimensions')}."
)
chosen = np.flatnonzero(np.isin(rows, selected))
picture, result = st.columns(2)
with result:
    widgets.show(recall_chart(model, grid), "recall")

st.subheader("Buckets", anchor=False)
say(lonely)
sizes, contents = st.columns(2)
with sizes:
    widgets.show(bucket_chart(index), "buckets")
    if len(chosen) > 1:
        some = chosen[:200]
        met = index.buckets.met(some)
        inside = (met[:, chosen].sum() - len(some)) / (len(some) * (len(chosen) - 1))
        say(f"Of pairs within the selection, {inside:.0%} share a corner; of all pairs, {index.quality[1]:.0%}.")
with contents:
    first = int(rows[chosen[0] if len(chosen) else 0])
    item = picker.pick("Item", "hashed", directory(data, "items"), first, resets=("bucket",))
    if item is not None and item in rows:
        found = look_up(model, grid, item)
        say(found.sentence)
        places = {name: str(number) for number, name in enumerate(found.buckets)}
        bucket = controls.select("Show", "bucket", found.buckets, code=places.get, width=340)
        table = found.table.iloc[found.buckets[bucket]]
        if len(selected):
            table = table.assign(Selected=table.index.isin(selected))
        widgets.table(table, "bucket", height=250)
    elif item is not None:
        say("This item has too few ratings to be placed well, so it is not in the index.")
with picture:
    if item is not None:
        widgets.show(corner_chart(model, grid, item), "corners picture")

st.subheader("Clustering the corners", anchor=False)
say(
    "Is enough left after snapping every item to its cube's lower-left corner, in all dimensions, to find the clusters?"
)
work = partial(corner_trials, model, index.width)
if trials := waiting.when_ready(("corner trials", model.key, index.width), "Clustering the corners", work):
    for column, runs in zip(st.columns(2), np.reshape(list(trials.labels), (2, 2)), strict=True):
        with column:
            widgets.show(trial_chart(model, trials, *runs), f"kmeans on {runs[1].lower()}")
    say(
        f"Snapping always rounds down, so it also moves the whole cloud: here by {trials.shift:.2f} times its spread. "
        "The canopies stay behind, and with a wide grid they make a poor start.",
        "caption",
    )
