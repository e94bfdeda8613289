"""Which tags lie within which, with the evidence for every link."""

from dataclasses import replace
from typing import Any

import streamlit as st

from qviz.catalogue.directory import Directory, directory
from qviz.dataset import Side
from qviz.spreadsheets import to_csv
from qviz.tags import charts as charts
from qviz.tags.inclusion import MEASURES
from qviz.tags.tag_sets import MOST_TAGS, USUAL_TAGS, tree_settings, tree_source
from qviz.tags.tree import compare_tags
from qviz.tags.tree_exports import to_graphml, to_json
from qviz.ui import address, controls, picker, waiting, widgets
from qviz.ui.panels import tags_panel

HEIGHT = 460  # pixels; with the controls above it, the tree fits a laptop's screen
SIDES: dict[Side, str] = {"items": "Items", "users": "People"}
FOUND = ("tag", "tag_search", "compare_with", "compare_with_search")
DEFINITIONS = r"""
A tag's operator $E_t$ is the mean effect of its items, so $\mathrm{tr}(\rho E_t)$ is a person's response to a random
one of them. $\hat E$ is its part above the average person's response, scaled to a largest eigenvalue of 1. A tag $s$
lies within a broader tag $t$ when its score is at least $1 - \varepsilon$. These measures are qviz's own.

- **Share of fans:** the share of those who respond most to $s$ who respond clearly above average to $t$.
- **Löwner order:** $1 - \mathrm{tr}\,(\hat E_s - \hat E_t)_+ / \mathrm{tr}\,\hat E_s$.
- **Worst case:** the least $\mathrm{tr}(\rho \hat E_t)$ of any state with $\mathrm{tr}(\rho \hat E_s) \ge 0.9$.
- **Overlap:** $\mathrm{tr}(\hat E_s \hat E_t) / \mathrm{tr}\,\hat E_s$.
"""


in_view, state = waiting.model(), st.session_state
model, data = waiting.fit(tree_settings(in_view.settings)), in_view.data
if source := tree_source(in_view):
    widgets.say(source, "caption")

bar = st.container(horizontal=True, vertical_alignment="top")
picture, cards = st.container(gap="xsmall"), st.container()
with bar:
    side: Side = "items"
    if len(data.user_tags):
        side = controls.segments("Tags of", "tag_side", SIDES, format_func=SIDES.get, resets=("epsilon", *FOUND))
    view = controls.segments("View", "tag_view", ["Tree", "Nested", "Graph", "Matrix"])
with controls.drawer("Method and settings", "tag_method")[1]:
    st.markdown(DEFINITIONS)
    setting: dict[str, Any] = {"width": 240, "resets": ("epsilon",)}
    measure = controls.select("Measure", "measure", MEASURES, format_func=MEASURES.__getitem__, **setting)
    most = controls.number(
        "Most tags", "most_tags", 2, MOST_TAGS, step=50, placeholder=f"All, or {USUAL_TAGS} of thousands", **setting
    )
with picture:
    comparisons = waiting.background(
        ("tags", model.key, side, most, measure),
        "Comparing tags",
        lambda progress: compare_tags(model, data, side, most, measure, progress),
    )

tags = comparisons.tags
every = Directory.of_tags(tags.names) if tags.kind == "clusters" else directory(data, f"tags of {side}")
with bar:
    found = picker.pick("Find", "tag", every, resets=("compare_with",), placeholder="Any tag", width=220)
    epsilon = controls.slider(
        "Exceptions allowed (ε)",
        "epsilon",
        0.0,
        0.5 if measure == "fans" else 0.99,
        float(comparisons.epsilon),
        step=0.01,
        help="Lower is stricter, and gives fewer links.",
        width=190,
    )
tree, wanted = comparisons.tree(epsilon), None if found is None else every.ids[found]
marked = tags.row(wanted) if wanted in tags.names else -1

with picture:
    if wanted and marked < 0:
        widgets.say(
            f"“{wanted}” is not among the {len(tags.names):,} most used {tags.noun}, which this tree has. "
            "“Most tags”, under Method and settings, takes in more.",
            "problem",
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        title, top = st.container(), -1
        if marked >= 0 and controls.toggle("Only this branch", "branch"):
            top = marked if tree.children[marked] else tree.path(marked)[:2][-1]
        whole = view == "Tree" and len(tree.branch(top)) > 20 and controls.toggle("Show all", "all_tags")
    if view == "Tree":
        chart = charts.tree_chart(tree, height=None if whole else HEIGHT, top=top, marked=marked)
    else:
        draw = {"Nested": charts.icicle_chart, "Graph": charts.graph_chart}.get(view, charts.matrix_chart)
        chart = draw(tree, height=HEIGHT, top=top, marked=marked)
    with title:
        widgets.say(chart.title, "title")

    def follow_click() -> None:
        for point in state["tag-tree"].selection.points:
            if "customdata" in point:
                address.choose(dict.fromkeys(FOUND) | {"tag": tags.names[int(point["customdata"])]})

    if view in ("Tree", "Graph"):
        clicks: dict[str, Any] = {"on_select": follow_click, "selection_mode": "points"}
        widgets.plot(chart, "tag-tree", config={"modeBarButtons": [["toImage"]]}, **clicks)
    else:
        widgets.plot(chart, "tag-picture")
    hint = "Click a tag to see its evidence below. " if view in ("Tree", "Graph") else ""
    widgets.explain(replace(chart, caption=hint + chart.caption), "tag-tree")

if marked < 0 and (wanted or picker.is_open("tag", found)):
    st.stop()  # the cards would be about another tag than the one asked for
row = marked if marked >= 0 else [*tree.strongest, *tree.branch()][0]
with cards:
    label, tab = controls.tabs("tag_card", ["The link", "The tag", "Stereotypes", "Export"])
with tab, widgets.problems_here():
    if label == "The link":
        tags_panel.edge_card(tree, row)
    elif label == "The tag":
        tags_panel.tag_card(tree, row)
    elif label == "Stereotypes":
        tags_panel.stereotypes(tree)
    else:
        with st.container(horizontal=True):
            widgets.download("CSV", lambda: to_csv(tree.table), "tags.csv", "text/csv")
            widgets.download("JSON", lambda: to_json(tree), "tags.json", "application/json")
            widgets.download("GraphML", lambda: to_graphml(tree), "tags.graphml", "application/xml")
