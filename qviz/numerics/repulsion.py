"""The repulsion between all points of a map in n log n time, after Barnes and Hut (1986).

Points are held in a balanced k-d tree, numbered as a heap: node 1 is the root, and the children of node i are 2i
and 2i + 1. A far node acts as one heavy point. The points of a small node share one list of what acts on them, so
the tree is walked once for them all, and the sums over the list become vector instructions.

Points are (n, 3) in float32. A flat map has z = 0, which no force ever changes.
"""

import numpy as np

from qviz.dataset import Array
from qviz.numerics.kernels import ONE, compiled
from qviz.numerics.parallel import in_blocks

LEAF = 6  # points in a leaf, at most
SHARED_LEVELS = 3  # the nodes this far above the leaves share a list: higher means fewer walks, but longer lists
OPENING = np.float32(0.6)  # a node acts as one point if its root mean square radius is under this share of its distance
STALE = 2.5  # leaves that have grown this many times as wide are sorted again, which costs about as much as a step
NODES_AT_ONCE = 64  # lists for one task, at least: fewer are not worth handing to a thread
CORE = np.float32(0.03)  # small, so that the push between touching dots outgrows any tie as they near each other
VECTOR = 32  # lists are padded to a multiple of this, since a loop's leftovers are not vectorised
ZERO = np.float32(0)


class Tree:
    """A k-d tree of n moving points. It stays right as they move, but grows slower, and then sorts them again."""

    def __init__(self, n: int) -> None:
        self.depth = int(np.ceil(np.log2(max(n / LEAF, 1))))
        self.order = np.arange(n)  # node j of the 2ᵈ at depth d holds order[j·n // 2ᵈ : (j + 1)·n // 2ᵈ]
        self.nodes = np.empty((2 << self.depth, 5), np.float32)
        self.sorted_width = -1.0  # of the leaves, when they were last sorted; so it starts by sorting

    def repulsion(self, points: Array, contact: float = 0.0) -> tuple[Array, float]:
        """The push on each point, and the sum of q over all i ≠ j, where q = 1 / (1 + d²) at the distance d.

        The push is Σⱼ (q² + c)(yᵢ − yⱼ). The term c = contact · max(1 − d², 0) / (CORE + d²) parts dots that touch.
        A fourth column holds Σⱼ c over the others, which says how stiffly the point is packed in.
        """
        ordered, width = self._follow(points)
        if width > STALE * self.sorted_width:
            _sort(points, self.order, self.depth)
            ordered, self.sorted_width = self._follow(points)
        pushes = np.empty((len(points), 4), np.float32)
        first = 1 << max(self.depth - SHARED_LEVELS, 0)

        def repel(block: slice) -> float:
            return _repel(ordered, self.order, self.nodes, first, block.start, block.stop, np.float32(contact), pushes)

        return pushes, sum(in_blocks(repel, first, max(NODES_AT_ONCE, first // 64))) - len(points)

    def _follow(self, points: Array) -> tuple[Array, float]:
        """Bring the nodes up to date. Returns the points in the tree's order, and the leaves' width over the map's."""
        ordered = points.take(self.order, axis=0)
        _summarise(ordered, self.nodes)
        return ordered, float(np.sqrt(self.nodes[1 << self.depth :, 4] / (self.nodes[1, 4] or 1)).mean())


@compiled
def _sort(points: Array, order: Array, depth: int) -> None:
    """Rearrange `order` so that each node is split at the median of its longest side."""
    n = len(order)
    ordered = np.empty((n, 3), np.float32)
    for i in range(n):
        for axis in range(3):
            ordered[i, axis] = points[order[i], axis]
    for level in range(depth):
        for node in range(1 << level):
            low, high = node * n >> level, ((node + 1) * n >> level) - 1
            middle = (2 * node + 1) * n >> (level + 1)
            longest, along = -ONE, 0
            for axis in range(3):
                least = most = ordered[low, axis]
                for i in range(low, high + 1):
                    least, most = min(least, ordered[i, axis]), max(most, ordered[i, axis])
                if most - least > longest:
                    longest, along = most - least, axis
            while low < high:  # Hoare's selection
                pivot, i, j = ordered[middle, along], low, high
                while i <= j:
                    while ordered[i, along] < pivot:
                        i += 1
                    while ordered[j, along] > pivot:
                        j -= 1
                    if i <= j:
                        order[i], order[j] = order[j], order[i]
                        for axis in range(3):
                            ordered[i, axis], ordered[j, axis] = ordered[j, axis], ordered[i, axis]
                        i, j = i + 1, j - 1
                if j < middle:
                    low = i
                if middle < i:
                    high = j


@compiled
def _summarise(ordered: Array, nodes: Array) -> None:
    """Each node's centre of mass, number of points, and mean squared distance from that centre."""
    n, leaves = len(ordered), len(nodes) // 2
    for node in range(2 * leaves - 1, 0, -1):
        spread = ZERO
        if node >= leaves:
            low, high = (node - leaves) * n // leaves, (node - leaves + 1) * n // leaves
            mass = np.float32(high - low)
            for axis in range(3):
                centre = ZERO
                for i in range(low, high):
                    centre += ordered[i, axis]
                centre /= mass
                for i in range(low, high):
                    spread += (ordered[i, axis] - centre) * (ordered[i, axis] - centre) / mass
                nodes[node, axis] = centre
        else:
            left, right = 2 * node, 2 * node + 1
            mass = nodes[left, 3] + nodes[right, 3]
            share = nodes[right, 3] / mass
            spread = (ONE - share) * nodes[left, 4] + share * nodes[right, 4]
            for axis in range(3):
                gap = nodes[right, axis] - nodes[left, axis]
                nodes[node, axis] = nodes[left, axis] + share * gap
                spread += share * (ONE - share) * gap * gap
        nodes[node, 3], nodes[node, 4] = mass, spread


@compiled
def _repel(
    ordered: Array, order: Array, nodes: Array, first: int, start: int, stop: int, contact: np.float32, pushes: Array
) -> float:
    """Fill in the pushes on the points of the nodes from first + start to first + stop. Returns their sum of q."""
    n, leaves = len(ordered), len(nodes) // 2
    acting = np.empty((4, n + VECTOR), np.float32)
    xs, ys, zs, masses = acting[0], acting[1], acting[2], acting[3]
    total = 0.0
    smooth = ZERO if contact else ONE  # q alone hardly changes within its own unit, so small nodes need no opening
    for own in range(start, stop):
        x, y, z = nodes[first + own, 0], nodes[first + own, 1], nodes[first + own, 2]
        low, high, reach = own * n // first, (own + 1) * n // first, ZERO
        for i in range(low, high):
            a, b, c = ordered[i, 0] - x, ordered[i, 1] - y, ordered[i, 2] - z
            reach = max(reach, np.sqrt(a * a + b * b + c * c))
        node, listed = 1, 0
        while node:
            a, b, c = nodes[node, 0] - x, nodes[node, 1] - y, nodes[node, 2] - z
            margin = reach + np.sqrt(nodes[node, 4]) / OPENING
            if margin * margin <= a * a + b * b + c * c + smooth:
                xs[listed], ys[listed], zs[listed] = nodes[node, 0], nodes[node, 1], nodes[node, 2]
                masses[listed] = nodes[node, 3]
                listed += 1
            elif node < leaves:
                node *= 2
                continue
            else:
                for i in range((node - leaves) * n // leaves, (node - leaves + 1) * n // leaves):
                    xs[listed], ys[listed], zs[listed] = ordered[i, 0], ordered[i, 1], ordered[i, 2]
                    masses[listed] = ONE
                    listed += 1
            while node & 1:  # up, past the nodes that are finished
                node >>= 1
            if node:
                node += 1
        while listed % VECTOR:
            xs[listed] = ys[listed] = zs[listed] = masses[listed] = ZERO
            listed += 1
        for i in range(low, high):
            x, y, z = ordered[i, 0], ordered[i, 1], ordered[i, 2]
            sx = sy = sz = sum_q = sum_c = ZERO
            for j in range(listed):
                a, b, c = x - xs[j], y - ys[j], z - zs[j]
                square = a * a + b * b + c * c
                q = ONE / (ONE + square)
                touch = masses[j] * contact * max(ONE - square, ZERO) / (CORE + square)
                weight = masses[j] * q * q + touch
                sx, sy, sz = sx + weight * a, sy + weight * b, sz + weight * c
                sum_q, sum_c = sum_q + masses[j] * q, sum_c + touch
            row = order[i]
            pushes[row, 0], pushes[row, 1], pushes[row, 2], pushes[row, 3] = (
                sx,
                sy,
                sz,
                max(sum_c - contact / CORE, ZERO),
            )
            total += np.float64(sum_q)
    return total
