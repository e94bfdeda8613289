"""A tag tree as a graph, and as files."""

from __future__ import annotations

import json
import re
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np

from qviz.dataset import Array
from qviz.memo import remembered
from qviz.tags.hierarchy import heights
from qviz.tags.tree import TagTree

if TYPE_CHECKING:
    import networkx as nx

# Characters that XML cannot hold even when escaped.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@remembered
def inclusion_graph(tree: TagTree, rows: tuple[int, ...] | None = None) -> nx.DiGraph:
    """Every inclusion among some tags, by default all, that no others among them imply.

    Edges run from the broader tag's row to the narrower's. A tag that the user placed has only the edge to its parent.
    """
    import networkx as nx

    parents, within = tree.links.parents, tree.links.within.copy()
    within[tree.links.yours] = False
    if tree.links.yours.any():  # the user's links may run against the data's, and must close no cycle
        within &= _order(tree) < _order(tree)[:, None]
    within[parents >= 0, parents[parents >= 0]] = True
    shown = np.arange(len(parents)) if rows is None else np.array(rows)
    within = within[np.ix_(shown, shown)]
    graph = nx.DiGraph()
    graph.add_nodes_from(shown.tolist())
    # Dropping the shortcuts over two steps first leaves networkx a small part of the work.
    steps = within.astype(np.float32)
    graph.add_edges_from(shown[np.argwhere((within & (steps @ steps == 0)).T)].tolist())
    return nx.transitive_reduction(graph)


def _order(tree: TagTree) -> Array:
    """Each tag's place from the top down: the highest first, but always after its parent."""
    height = heights(tree.tags.profiles)
    paths = [tree.path(row) for row in range(len(height))]
    return np.argsort(np.lexsort(([len(path) for path in paths], [-height[path].min() for path in paths])))


def to_json(tree: TagTree) -> bytes:
    """The tree's table with its measure, ε, notes and merged spellings, as UTF-8 JSON."""
    tags = json.loads(tree.table.rename(columns=str.lower).to_json(orient="records"))
    content = {"measure": tree.comparisons.measure, "epsilon": tree.epsilon, "notes": tree.notes, "tags": tags}
    content["merged"] = {name: tag for name, tag in tree.merged.items() if tag in tree.parents}
    return json.dumps(content, ensure_ascii=False, indent=1).encode()


def to_graphml(tree: TagTree) -> bytes:
    """The inclusion graph with the tree's own edges, which have `tree` set. Edges point to the narrower tag."""
    import networkx as nx

    graph = nx.DiGraph(measure=tree.comparisons.measure, epsilon=float(tree.epsilon))
    for row, name in enumerate(tree.names):
        # Gephi would take an attribute named "size" for the size to draw.
        count = {tree.tags.members: int(tree.tags.profiles.sizes[row])}
        graph.add_node(row, label=_NOT_XML.sub(" ", name), edited=bool(tree.edited[row]), **count)
    own = {(parent, row) for row, parent in enumerate(tree.links.parents.tolist()) if parent >= 0}
    for outer, inner in sorted(own | set(inclusion_graph(tree).edges)):
        graph.add_edge(outer, inner, inclusion=float(tree.scores[inner, outer]), tree=(outer, inner) in own)
    file = BytesIO()
    nx.write_graphml(graph, file)
    return file.getvalue()
