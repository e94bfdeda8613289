"""A tag tree as a layered tree, an icicle, a graph and a matrix. Only tags and their sizes are drawn, never a user."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from qviz.tags.tree import FIRM, TagTree
from qviz.tags.tree_exports import inclusion_graph
from qviz.tags.tree_layout import EDITED, ROW, Box, box_of, boxed, label_of, marked_name, place, width_of
from qviz.theme import ACCENT, MARK, MUTED, PALE, Chart, colour, faded, figure, literal, paths

INK = "#111418"  # dark on either theme, since the boxes are always pastel
MATRIX_NAMES = 24  # up to this many tags are all named on the axes; more names would overlap
GRAPH_TAGS = 45  # in the graph; with more, its lines cross too often to be followed
ICICLE_TAGS = 40  # beyond this many, a ring gives each name far more room than a column does
WIDEST_STRETCH = 1.5  # a small tree is widened by at most this, so that its boxes still suit their names
TALLEST_ROW = 36  # pixels, so that a tree of a few rows does not fill the height with huge boxes


def tree_chart(tree: TagTree, *, height: int | None = 460, width: int = 880, top: int = -1, marked: int = -1) -> Chart:
    """The layered tree, with as many tags as fit; with no `height`, all of them.

    `width` is the least that the figure will get. `top` is the row of the one branch to draw, and `marked` that of
    a tag to outline.
    """
    marked = box_of(tree, marked)
    boxes = place(tree, top, marked, width, None if height is None else height / ROW - 0.2)
    at = {box.row: box for box in boxes}
    links = [(at[parent], box) for box in boxes if (parent := int(tree.links.parents[box.row])) in at]
    yours = [link for link in links if tree.links.yours[link[1].row]]
    firm = [link for link in links if link not in yours and tree.confidences[link[1].row] >= FIRM]
    shaky = [link for link in links if link not in yours and tree.confidences[link[1].row] < FIRM]
    lines = [
        _lines([_elbow(*link) for link in firm]),
        _lines([_elbow(*link) for link in shaky], dash="dot"),
        _lines([_elbow(*link) for link in yours], color=ACCENT, width=2),
    ]
    caption = "Each tag lies within the one to its left." if links else ""
    if shaky:
        caption += " A dotted line is shaky."
    if any(map(tree.is_twin, tree.branch(top))):
        caption += " ≈ joins tags with one audience."
    if any(tree.edited[box.row] for box in boxes):
        caption += f" {EDITED} and a blue line mark what was edited by hand."
    if left_out := len(boxed(tree, top)) - len(boxes):
        caption += f" {left_out:,} more do not fit; “+3” counts those under a tag."
    picture = _diagram(tree, boxes, lines, marked, width, height)
    return Chart(tree.summary, " ".join([caption, *tree.notes]).strip(), picture, tree.table, width)


def icicle_chart(tree: TagTree, *, height: int = 460, top: int = -1, marked: int = -1) -> Chart:
    """The tree as nested boxes, or as rings where it is large. `top` and `marked` are as for `tree_chart`."""
    rows, marked = boxed(tree, top), box_of(tree, marked)
    shades = _colours(tree, rows)
    icicle = go.Icicle(
        ids=["all", *map(str, rows)],
        parents=[
            "",
            *("all" if row == top or tree.links.parents[row] < 0 else str(tree.links.parents[row]) for row in rows),
        ],
        labels=[f"All {tree.tags.noun}" if top < 0 else "This branch", *(literal(label_of(tree, row)) for row in rows)],
        hovertext=["Click to go back", *(_hover(tree, row) for row in rows)],
        hoverinfo="text",
        sort=False,
        pathbar_visible=False,
        marker={
            "colors": [_pastel(MUTED, 0.75), *(_pastel(shade, 0.5) for shade in shades)],
            "line": {
                "color": [PALE, *(MARK if row == marked else PALE for row in rows)],
                "width": [1, *(3 if row == marked else 1 for row in rows)],
            },
        },
        tiling={"orientation": "h", "pad": 1},
        textposition="middle left",
        textfont={"color": INK},
        leaf={"opacity": 1},
    )
    picture = figure(
        icicle, height=height, margin={"l": 0, "r": 0, "t": 0, "b": 0}, uniformtext={"minsize": 9, "mode": "hide"}
    )
    if len(rows) > ICICLE_TAGS:
        shared = {
            key: value
            for key, value in icicle.to_plotly_json().items()
            if key not in ("type", "tiling", "pathbar", "textposition")
        }
        picture = go.Figure(go.Sunburst(shared, insidetextorientation="radial", maxdepth=3), picture.layout)
        caption = "Each tag lies within the one nearer the centre. Click one to see its deeper levels."
    else:
        caption = "Each tag lies within the one to its left. Click one to enlarge its branch."
    return Chart(tree.summary, " ".join([caption, *tree.notes]), picture, tree.table)


def graph_chart(tree: TagTree, *, height: int = 460, width: int = 880, top: int = -1, marked: int = -1) -> Chart:
    """Every inclusion that no others imply. A large graph is cut down to the tags nearest to the marked one."""
    import networkx as nx

    whole = inclusion_graph(tree)
    rows = [row for row in tree.branch(top) if whole.degree(row) or row == marked] or tree.branch(top)[:GRAPH_TAGS]
    centre = marked if marked in rows else max(rows, key=lambda row: tree.tags.profiles.distinctness[row])
    steps = nx.single_source_shortest_path_length(whole.to_undirected(as_view=True), centre)
    nearest = sorted(rows, key=lambda row: (steps.get(row, len(rows)), -tree.tags.profiles.similarity[centre, row]))
    # A link is implied only by tags that are drawn, and a tag is drawn only with its ancestors in this branch.
    with_ancestors = dict.fromkeys(step for row in nearest for step in tree.path(row)[::-1] if step in rows)
    graph = inclusion_graph(tree, tuple(sorted({*list(with_ancestors)[:GRAPH_TAGS], centre})))
    at: dict[int, Box] = {}
    line = 0.0
    for layer in nx.topological_generations(graph):
        # Under the mean of its containers, a tag's lines cross few others.
        layer.sort(key=lambda row: np.mean([at[above].left for above in graph.pred[row]] or [rows.index(row)]))
        labels = [marked_name(tree, row) for row in layer]
        widths = np.array([width_of(label) for label in labels])
        lines = int(np.ceil((widths + 12).sum() / width))
        for part in range(lines):
            room = (width - widths[part::lines].sum()) / (len(widths[part::lines]) + 1)
            lefts = np.cumsum(widths[part::lines] + room) - widths[part::lines]
            for row, label, left in zip(layer[part::lines], labels[part::lines], lefts, strict=True):
                at[row] = Box(row, label, left, width_of(label), line)
            line += 1.2
        line += 0.9

    def drop(outer: int, inner: int) -> list[tuple[float, float]]:
        return [
            (at[row].left + at[row].width / 2, at[row].middle + edge) for row, edge in ((outer, 0.42), (inner, -0.42))
        ]

    firm = {edge: tree.links.yours[edge[1]] or tree.confidence(edge[1], edge[0]) >= FIRM for edge in graph.edges}
    traces = [
        _lines(
            [drop(*edge) for edge in firm if firm[edge] == solid and (marked in edge) == lit],
            dash="solid" if solid else "dot",
            color=MARK if lit else MUTED,
            width=1.5 if lit else 0.9,
        )
        for lit in (False, True)
        for solid in (True, False)
    ]
    edges = [(tree.names[inner], tree.names[outer], tree.scores[inner, outer]) for outer, inner in whole.edges]
    several = sum(degree > 1 for _, degree in whole.in_degree)
    verb = "lies" if several == 1 else "lie"
    title = f"{several:,} of {len(tree.names):,} {tree.tags.noun} {verb} directly within several"
    caption = "A tag lies within those joined to it from above. Implied links are left out; dotted ones are shaky."
    if len(rows) > GRAPH_TAGS:
        caption += f" These are the {GRAPH_TAGS} nearest to {tree.names[centre]}; find another to move."
    picture = _diagram(tree, list(at.values()), traces, marked, width, max(height, int(ROW * line)))
    table = pd.DataFrame(edges, columns=["Tag", "Within", "Inclusion"])
    return Chart(title if edges else tree.summary, caption, picture, table, width)


def matrix_chart(tree: TagTree, *, height: int = 460, top: int = -1, marked: int = -1) -> Chart:
    """Every tag's score within every other, as a heat map. `top` and `marked` are as for `tree_chart`."""
    rows = tree.branch(top)
    names = [tree.names[row] for row in rows]
    scores = tree.scores[np.ix_(rows, rows)]
    axis = [literal(name) for name in names]
    heat = go.Heatmap(
        z=np.round(100 * scores).astype(np.uint8),
        x=axis,
        y=axis,
        zmin=0,
        zmax=100,
        colorscale=[
            [0, faded(MUTED, 0.05)],
            [0.5, faded(colour(0), 0.15)],
            [0.85, faded(colour(0), 0.5)],
            [1, colour(0)],
        ],
        colorbar={"thickness": 10, "outlinewidth": 0, "ticksuffix": "%"},
        hovertemplate="%{y} within %{x}: %{z}%<extra></extra>",
    )
    style: dict[str, Any] = {"type": "category", "showgrid": False, "tickfont": {"size": 11}}
    if len(rows) <= MATRIX_NAMES:
        style["dtick"] = 1
    picture = figure(
        heat,
        x="… lies within this one",
        y="How far this one …",
        height=height,
        xaxis={**style, "tickangle": -45},
        yaxis={**style, "autorange": "reversed"},
    )
    if marked in rows:
        spot = rows.index(marked)
        picture.add_hrect(spot - 0.5, spot + 0.5, line={"color": MARK, "width": 1})
    caption = "In tree order, so a branch is a block, and a parent is a strong column. Drag to enlarge a part."
    table = pd.DataFrame(scores, pd.Index(names, name="Tag (row) within tag (column)"), names)
    return Chart(f"How far each of {len(rows):,} {tree.tags.noun} lies within every other", caption, picture, table)


def _colours(tree: TagTree, rows: list[int]) -> list[str]:
    """A branch has the colour that its root has on the map, and a tag with no link is grey."""
    places = tree.tags.in_use.telling.get_indexer(tree.names)
    roots = {
        root: colour(places[root] if places[root] >= 0 else root) for root in tree.children[-1] if tree.children[root]
    }
    return [roots.get(tree.path(row)[-1], MUTED) for row in rows]


def _hover(tree: TagTree, row: int) -> str:
    text = f"<b>{literal(tree.names[row])}</b> · {tree.tags.profiles.sizes[row]:,} {tree.tags.side}<br>"
    text += literal(tree.status(row))
    if twins := [tree.names[child] for child in tree.twins[row]]:
        text += f"<br>Equivalent: {literal(', '.join(twins))}"
    return text + (f"<br>Confidence {tree.confidences[row]:.0%}" if tree.links.parents[row] >= 0 else "")


def _elbow(parent: Box, child: Box) -> list[tuple[float, float]]:
    start = parent.left + parent.width
    bend = start + (child.left - start) / 3
    return [(start, parent.middle), (bend, parent.middle), (bend, child.middle), (child.left, child.middle)]


def _lines(points: list[list[tuple[float, float]]], **line: Any) -> go.Scatter:
    dots = {"dash": "2px,2px"} if line.get("dash") == "dot" else {}
    return paths(points, {"color": MUTED, "width": 1.5, **line, **dots})


def _diagram(
    tree: TagTree, boxes: list[Box], lines: list[go.Scatter], marked: int, width: int, height: int | None
) -> go.Figure:
    """The boxes are bars, which can be clicked and which stretch with the figure."""
    rows = [box.row for box in boxes]
    shades = _colours(tree, rows)
    real = tree.tags.profiles.real
    depth = max(box.middle for box in boxes) + 1.2
    height = int(min(height or ROW * depth + 10, TALLEST_ROW * depth))
    reach = max(width / WIDEST_STRETCH, *(box.left + box.width for box in boxes))
    bars = go.Bar(
        orientation="h",
        base=[box.left for box in boxes],
        x=[box.width for box in boxes],
        y=[box.middle for box in boxes],
        width=0.84,
        text=[literal(box.label) for box in boxes],
        textposition="inside",
        insidetextanchor="middle",
        textangle=0,
        constraintext="none",
        textfont={"size": 14 if height / depth >= 23 and reach <= 0.84 * width else 12, "color": INK},
        zorder=1,
        customdata=rows,
        hovertext=[_hover(tree, row) for row in rows],
        hoverinfo="text",
        marker={
            "color": [
                _pastel(shade, 0.5 if tree.children[row] else 0.75) for row, shade in zip(rows, shades, strict=True)
            ],
            "opacity": [1 if real[row] else 0.6 for row in rows],
            "line": {
                "color": [MARK if row == marked else shade for row, shade in zip(rows, shades, strict=True)],
                "width": [3 if row == marked else 0.8 for row in rows],
            },
        },
        # A click must not dim the other boxes, and plotly.js throws unless both styles are given.
        selected={"marker": {"opacity": 1}, "textfont": {"color": INK}},
        unselected={"marker": {"opacity": 1}, "textfont": {"color": INK}},
    )
    hidden = {"visible": False, "fixedrange": True, "automargin": False}
    return figure(
        *lines,
        bars,
        height=max(height, 60),
        showlegend=False,
        barmode="overlay",
        hovermode="closest",
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        xaxis={**hidden, "range": [-3, reach + 3]},
        yaxis={**hidden, "range": [depth - 0.6, -0.6]},
    )


def _pastel(hex_colour: str, white: float) -> str:
    """Opaque, so that dark letters read on it whatever the page's theme."""
    return "#" + bytes(round(part + (255 - part) * white) for part in bytes.fromhex(hex_colour[1:])).hex()
