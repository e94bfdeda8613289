"""Which tags lie within which, with the evidence for every link."""

from dataclasses import replace

import streamlit as st

from qviz.analysis.inclusion import MEASURES
from qviz.charts import tags as charts
from qviz.charts.theme import CONFIG
from qviz.dataset import InputError, Side
from qviz.models.settings import Settings
from qviz.study.exports import to_csv
from qviz.study.tag_exports import to_graphml, to_json
from qviz.study.tag_sets import MOST_TAGS, USUAL_TAGS, caveat, with_operators
from qviz.study.tags import compare_tags
from qviz.ui import session, tag_cards, widgets

HEIGHT = 460
DEFINITIONS = r"""
A tag's operator $E_t$ is the mean effect of its items, so $\mathrm{tr}(\rho E_t)$ is a person's response to a random
one of them. $\hat E$ is its part above the average person's response, scaled to a largest eigenvalue of 1. A tag $s$
lies within a broader tag $t$ when its score is at least $1 - \varepsilon$. These measures are qviz's own.

- **Share of fans:** the share of those who respond most to $s$ who respond clearly above average to $t$.
- **Löwner order:** $1 - \mathrm{tr}\,(\hat E_s - \hat E_t)_+ / \mathrm{tr}\,\hat E_s$.
- **Worst case:** the least $\mathrm{tr}(\rho \hat E_t)$ of any state with $\mathrm{tr}(\rho \hat E_s) \ge 0.9$.
- **Overlap:** $\mathrm{tr}(\hat E_s \hat E_t) / \mathrm{tr}\,\hat E_s$.
"""


def offer_ranking(reason: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.say(reason, "caption")
        st.button("Use a quantum ranking model", on_click=session.choose, args=(Settings(),), type="primary")


widgets.header("Tags", "Which tags lie within which?")
model, state = session.model(), st.session_state
data = model.data
try:
    with_operators(model)
except InputError:
    offer_ranking("The model in view has no states and effects, so this tree is that of the quantum ranking model.")
    model = session.fit(Settings())
if caveat(model):
    offer_ranking(caveat(model))

controls = st.container(horizontal=True, vertical_alignment="bottom")
picture, cards = st.container(gap="xsmall"), st.container()
side: Side = "items"
if (
    len(data.user_tags)
    and controls.segmented_control("Tags of", ["Items", "People"], default="Items", required=True) == "People"
):
    side = "users"
views = ["Tree", "Nested", "Graph", "Matrix"]
view = controls.segmented_control("View", views, default="Tree", required=True, key="tag view", persist_state="session")
with st.expander("Method and settings"):
    st.markdown(DEFINITIONS)
    measure = st.selectbox("Measure", list(MEASURES), format_func=MEASURES.__getitem__, width=240)
    most = st.number_input(
        "Most tags", 2, MOST_TAGS, None, 50, placeholder=f"All, or {USUAL_TAGS} of thousands", width=240
    )
with picture:
    comparisons = session.background(
        ("tags", model.key, side, most, measure),
        "Comparing tags",
        lambda progress: compare_tags(model, data, side, most, measure, progress),
    )

tags, scope = comparisons.tags, f"{data.digest} {side} {most}"
found = controls.selectbox(
    "Find", sorted(tags.names, key=str.lower), None, key=f"tag {scope}", placeholder="Any tag", width=190
)
epsilon = controls.slider(
    "Exceptions allowed (ε)",
    0.0,
    0.5 if measure == "fans" else 0.99,
    comparisons.epsilon,
    0.01,
    key=f"epsilon {model.key} {scope} {measure}",
    help="Lower is stricter, and gives fewer links.",
    width=190,
)
tree, marked = comparisons.tree(epsilon), -1 if found is None else tags.row(found)

with picture:
    heading = st.container(horizontal=True, vertical_alignment="center")
    title, top = heading.container(), -1
    if marked >= 0 and heading.toggle("Only this branch"):
        top = marked if tree.children[marked] else tree.path(marked)[:2][-1]
    if view == "Tree":
        whole = len(tree.branch(top)) > 20 and heading.toggle("Show all")
        chart = charts.tree_chart(tree, height=None if whole else HEIGHT, top=top, marked=marked)
    else:
        draw = {"Nested": charts.icicle_chart, "Graph": charts.graph_chart}.get(view, charts.matrix_chart)
        chart = draw(tree, height=HEIGHT, top=top, marked=marked)
    with title:
        widgets.say(chart.title, "title")

    def follow_click() -> None:
        for point in state["tag-tree"].selection.points:
            if "customdata" in point:
                state[f"tag {scope}"] = tags.names[int(point["customdata"])]

    if view in ("Tree", "Graph"):
        config = {**CONFIG, "modeBarButtons": [["toImage"]]}
        st.plotly_chart(
            chart.figure,
            key="tag-tree",
            on_select=follow_click,
            selection_mode="points",
            config=config,
            alt=chart.title,
        )
    else:
        widgets.plot(chart, "tag-picture")
    hint = "Click a tag to see its evidence below. " if view in ("Tree", "Graph") else ""
    widgets.explain(replace(chart, caption=hint + chart.caption), "tag-tree")

with cards:
    row = marked if marked >= 0 else [*tree.strongest, *tree.branch()][0]
    link, tag, tastes, export = st.tabs(
        ["The link", "The tag", "Stereotypes", "Export"], key="tag card", on_change="rerun"
    )
    if link.open:
        with link:
            tag_cards.edge_card(tree, row)
    if tag.open:
        with tag:
            tag_cards.tag_card(tree, row)
    if tastes.open:
        with tastes:
            tag_cards.stereotypes(tree)
    with export, st.container(horizontal=True):
        widgets.download("CSV", lambda: to_csv(tree.table), "tags.csv", "text/csv")
        widgets.download("JSON", lambda: to_json(tree), "tags.json", "application/json")
        widgets.download("GraphML", lambda: to_graphml(tree), "tags.graphml", "application/xml")
