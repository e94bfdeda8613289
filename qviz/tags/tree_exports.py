"""A tag tree as a graph, and as files."""

from __future__ import annotations

import json
import re
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np

from qviz.memo import remembered
from qviz.tags.tree import TagTree

if TYPE_CHECKING:
    import networkx as nx

# Characters that XML cannot hold even when escaped.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@remembered
def inclusion_graph(tree: TagTree) -> nx.DiGraph:
    """Every inclusion that passes and is not implied by others, from the broader tag's row to the narrower's."""
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(tree.names)))
    # Dropping the shortcuts over two steps first leaves networkx a small part of the work.
    within = tree.links.within.astype(np.float32)
    graph.add_edges_from(np.argwhere((tree.links.within & (within @ within == 0)).T).tolist())
    return nx.transitive_reduction(graph)


def to_json(tree: TagTree) -> bytes:
    """The tree's table with its measure, ε and notes, as UTF-8 JSON."""
    tags = json.loads(tree.table.rename(columns=str.lower).to_json(orient="records"))
    content = {"measure": tree.comparisons.measure, "epsilon": tree.epsilon, "notes": tree.notes, "tags": tags}
    return json.dumps(content, ensure_ascii=False, indent=1).encode()


def to_graphml(tree: TagTree) -> bytes:
    """The inclusion graph with the tree's own edges, which have `tree` set. Edges point to the narrower tag."""
    import networkx as nx

    graph = nx.DiGraph(measure=tree.comparisons.measure, epsilon=float(tree.epsilon))
    for row, name in enumerate(tree.names):
        graph.add_node(row, label=_NOT_XML.sub(" ", name), size=int(tree.tags.profiles.sizes[row]))
    own = {(parent, row) for row, parent in enumerate(tree.links.parents.tolist()) if parent >= 0}
    for outer, inner in sorted(own | set(inclusion_graph(tree).edges)):
        graph.add_edge(outer, inner, inclusion=float(tree.scores[inner, outer]), tree=(outer, inner) in own)
    file = BytesIO()
    nx.write_graphml(graph, file)
    return file.getvalue()
