"""Which groups exist, and are they real?"""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from qviz.catalogue.well_rated import well_rated
from qviz.clustering.charts import cluster_chart, distance_chart, item_distances, validity_chart
from qviz.clustering.choice import ClusterChoice
from qviz.clustering.clusters import METHODS, MOST_CLUSTERS, Clustering, find_clusters
from qviz.clustering.validity import validity
from qviz.dataset import InputError
from qviz.maps.charts import map_chart
from qviz.maps.map_layout import map_layout
from qviz.maps.scene import scene
from qviz.maps.viewer_exports import listing
from qviz.ui import address, controls, selection, waiting, widgets
from qviz.ui.widgets import say

model = waiting.mapped_model()

with st.container(horizontal=True, vertical_alignment="center"):
    hidden: dict[str, Any] = {"label_visibility": "collapsed", "resets": ("thresholds",)}
    method = controls.segments("Method", "cluster_method", METHODS, format_func=METHODS.__getitem__, **hidden)
    wanted = controls.number(
        "Number of clusters",
        "cluster_count",
        2,
        MOST_CLUSTERS // 2,
        placeholder="How many? Automatic",
        width=240,
        **hidden,
    )
    selected = selection.banner(well_rated(model.data))


def clustered(thresholds: tuple[float, float] | None = None) -> Clustering:
    options = (method, wanted, thresholds)
    return waiting.background(
        ("groups", model.key, options),
        "Finding clusters",
        partial(find_clusters, model, "items", ClusterChoice(method, wanted, thresholds and thresholds[::-1])),
    )


found = clustered()
verdict = st.container()
left, right = st.columns([1.15, 1])
if found.canopies:
    with right:
        longest = max(float(item_distances(model).max(initial=0)), found.canopies.t1)
        step = 10.0 ** np.floor(np.log10(longest / 100))
        automatic = tuple(
            float(f"{max(round(value / step), 1) * step:.6g}") for value in (found.canopies.t2, found.canopies.t1)
        )
        low, high = (float(f"{value:.6g}") for value in (step, np.ceil(longest / step) * step))
        tight, loose = controls.slider(
            "Tight (T2) and loose (T1) thresholds", "thresholds", low, high, automatic, step=low, format="%.3g"
        )
        by_hand = (tight, loose) != automatic
        shown = (loose, tight) if by_hand else (found.canopies.t1, found.canopies.t2)
        try:
            found = clustered((loose, tight)) if by_hand else found
        except InputError as error:
            say(str(error), "problem")
            st.button("Back to automatic thresholds", on_click=address.choose, args=({"thresholds": None},))
            widgets.show(distance_chart(model, *shown), "distances")
            st.stop()
        widgets.show(distance_chart(model, *shown), "distances")
with left:
    picture = map_chart(model, clusters=found, lit=selected, height=460, width=500, names=15)
    widgets.show(picture, "cluster map", title=False, numbers=False)
with st.container() if found.canopies else right:
    widgets.show(cluster_chart(model, found, selected), "cluster sizes", numbers=False)

say("What is in each cluster", "title")
widgets.table(found.table, "clusters", height="content" if len(found.names) <= 15 else 460)
is_open, drawer = controls.drawer("Every item and its cluster", "cluster_members")
if is_open:
    with drawer:
        rows = map_layout(model).rows
        members = listing(scene(model), "items", rows).assign(Cluster=np.array(found.names)[found.labels[rows]])
        widgets.table(members.drop(columns=["x", "y"]), "cluster members")

st.subheader("Are they real?", anchor=False)
say(
    "A fresh model is fitted to half of the ratings (training). The other half then places the same items again "
    "(test). Real clusters turn up in both, and more clearly than in random vectors."
)
scrambled = controls.toggle("Check the test itself: run it on ratings scrambled at random", "scrambled")
label = "Testing the clusters on held-out ratings"
real = waiting.when_ready(("validity", model.key), label, lambda progress: validity(model, progress=progress))
with verdict:
    say(
        f"Verdict: {real.verdict}{', in a test with automatic clusters of its own' if len(real.rows) else ''}. "
        f"{real.finding}"
        if real
        else "Verdict: the test below has not finished yet."
    )
test = real
if scrambled:
    test = waiting.when_ready(("scrambled", model.key), "Testing scrambled ratings", partial(validity, model, True))
if test:
    say(f"Verdict on scrambled ratings: {test.verdict}" if scrambled else f"Verdict: {test.verdict}", "title")
    say(test.sentence)
    if len(test.rows):
        widgets.show(validity_chart(test), "validity")
        widgets.table(test.table, "validity numbers")
        say(
            "Agreement is the adjusted Rand index: 1 for the same clusters, 0 for chance. The test always uses KMeans "
            "from automatic canopies, whatever is chosen above.",
            "caption",
        )
