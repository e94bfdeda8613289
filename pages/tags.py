"""Which tags lie within which, with the evidence for every link."""

from dataclasses import replace
from typing import Any

import streamlit as st

from qviz.catalogue.directory import Directory
from qviz.dataset import InputError, Side
from qviz.spreadsheets import to_csv
from qviz.tags import charts as charts
from qviz.tags.inclusion import MEASURES
from qviz.tags.tag_sets import MOST_TAGS, USUAL_TAGS, tree_settings, tree_source
from qviz.tags.tree import Comparisons, compare_tags
from qviz.tags.tree_exports import to_graphml, to_json
from qviz.ui import address, controls, picker, waiting, widgets
from qviz.ui.panels import audit_panel, edits_panel, tag_editor, tags_panel

HEIGHT = 460  # pixels; with the controls above it, the tree fits a laptop's screen
SIDES: dict[Side, str] = {"items": "Items", "users": "People"}
FOUND = ("tag", "tag_search", "compare_with", "compare_with_search")
DEFINITIONS = r"""
A tag's operator $E_t$ is the mean effect of its items, weighted by any votes, so $\mathrm{tr}(\rho E_t)$ is a person's
response to a random one of them. $\hat E$ is its part above the average person's response, scaled to a largest
eigenvalue of 1. A tag $s$ lies within a broader tag $t$ when its score is at least $1 - \varepsilon$, unless the items
that they share veto it. These measures are qviz's own.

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
    view = controls.segments("View", "tag_view", ["Tree", "Nested", "Graph", "Matrix", "Audit"])
if view == "Audit":
    audit_panel.show(in_view, side)
    controls.end_page()
with controls.drawer("Method and settings", "tag_method")[1]:
    st.markdown(DEFINITIONS)
    setting: dict[str, Any] = {"width": 240, "resets": ("epsilon", "compare_with", "compare_with_search")}
    measure = controls.select("Measure", "measure", MEASURES, format_func=MEASURES.__getitem__, **setting)
    most = controls.number(
        "Most tags", "most_tags", 2, MOST_TAGS, step=50, placeholder=f"All, or {USUAL_TAGS} of thousands", **setting
    )


def compared(*also: str) -> Comparisons:
    return waiting.background(
        ("tags", model.key, side, most, measure, also),
        "Comparing tags",
        lambda progress: compare_tags(model, data, side, most, measure, also, progress),
    )


with picture:
    try:
        comparisons = compared()
    except InputError as error:
        if not data.edits:
            raise
        widgets.say(str(error), "problem")  # an edit may be the cause, so the way back stays on the page
        edits_panel.edit_list(())
        controls.end_page()

in_use = comparisons.tags.in_use
every = Directory.of_tags(in_use.telling.append(in_use.set_aside.index.astype("str")), in_use.merged)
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
wanted = None if found is None else str(every.ids[found])
added = wanted in in_use.names and wanted not in comparisons.tags.names

with picture:
    tree = (compared(str(wanted)) if added else comparisons).tree(epsilon)
    tags = tree.tags
    marked = tags.names.index(wanted) if wanted in tags.names else -1
    if wanted in in_use.set_aside.index:
        tag_editor.aside_notice(in_use, str(wanted))
    elif wanted and marked < 0:
        widgets.say(f"Too few {tags.members} with ratings have “{wanted}” to place it.", "problem")
    with st.container(horizontal=True, vertical_alignment="center"):
        title, top = st.container(), -1
        edits_panel.last_edit()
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
    if marked >= 0:
        tag_editor.tag_bar(tree, marked, added)
    hint = "Click a tag to see its evidence, or to correct it. " if view in ("Tree", "Graph") else ""
    widgets.explain(replace(chart, caption=hint + chart.caption), "tag-tree")

# With a search open, the cards would be about another tag than the one asked for.
unsettled = marked < 0 and bool(wanted or picker.is_open("tag", found))
row = marked if marked >= 0 else [*tree.strongest, *tree.branch()][0]
with cards:
    cleaning = ["Set aside", "Merged", "Your edits"] if tags.kind == "tags" else []
    label, tab = controls.tabs("tag_card", ["The link", "The tag", *cleaning, "Stereotypes", "Export"])
with tab, widgets.problems_here():
    if label in ("The link", "The tag") and unsettled:
        widgets.say("Click a tag in the tree, or find one.", "caption")
    elif label == "The link":
        tags_panel.edge_card(tree, row)
    elif label == "The tag":
        tags_panel.tag_card(tree, row)
    elif label == "Set aside":
        tag_editor.set_aside(in_use)
    elif label == "Merged":
        tag_editor.merged(in_use)
    elif label == "Your edits":
        edits_panel.edit_list(in_use.idle)
    elif label == "Stereotypes":
        tags_panel.stereotypes(tree)
    else:
        with st.container(horizontal=True):
            widgets.download("CSV", lambda: to_csv(tree.table), "tags.csv", "text/csv")
            widgets.download("JSON", lambda: to_json(tree), "tags.json", "application/json")
            widgets.download("GraphML", lambda: to_graphml(tree), "tags.graphml", "application/xml")
