"""A map on which every point lies among its own neighbours, and the distances are still nearly those of MDS.

In many dimensions nearly all distances are alike, so stress alone lays unrelated clusters over each other. This
carries on from MDS and minimises t-SNE's divergence (van der Maaten and Hinton, 2008) plus a multiple of the stress.
Each point is drawn to its neighbours, pushed by all others, and held by a spring to where SMACOF would move it.

Lengths are in the unit of t-SNE's kernel q = 1 / (1 + d²). The map's radius in that unit is set rather than left to
grow: small at first, so that neighbours find each other across the map, and in the end such that each point has room.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from qviz.dataset import Array
from qviz.numerics.kernels import ONE, compiled
from qviz.numerics.mds import descend, padded, sampled_stress
from qviz.numerics.parallel import in_blocks
from qviz.numerics.placing import rejoined
from qviz.numerics.repulsion import ZERO, Tree
from qviz.progress import Progress

TIES = 12  # neighbours that each point is tied to: a few more than the ten that a map is judged on
POINTS_PER_TIE = 10  # small sets get fewer ties, which would otherwise reach into other clusters
FEWEST_TIES = 3  # fewer make pairs and chains rather than neighbourhoods
FADING = 1.0  # a point's farthest tie is weaker than its nearest by e to this power

MOST_STEPS = 400  # more change little
FEWEST_STEPS = 120  # fewer lose neighbours
VISITS = 10_000_000  # points × steps, between those two
REFRESH = 10  # steps between renewals of the springs' ends, which cost a few steps each
MOMENTUM = 0.85
LAST_MOMENTUM = 0.5  # lower, so that the map comes to rest
LEAST_STIFFNESS = np.float32(0.02)  # bounds the step of a point whose neighbours are all far away
LONGEST_STEP = np.float32(1)  # along an axis, or a point that meets a dense cluster would be flung off the map
JITTER = 0.01  # points that lie on top of each other would have no direction in which to part
POINTS_AT_ONCE = 8192  # for one task: fewer are not worth handing to a thread

# The stages, as shares of the steps.
EXAGGERATED_UNTIL = 0.4
GROWING_UNTIL = 0.6
PARTING_UNTIL = 0.8  # from when the map is full grown
RESTING_FROM = 0.95
REJOINING = (0.45, 0.6)  # when points that were left behind jump to their neighbours
RESUMED_FROM = 0.5  # by a map that carries on from an earlier one: its clusters are gathered already

EXAGGERATION = 8.0  # of the ties at first, which gathers each cluster in one place
FIRST_RADIUS = 3.0  # root mean square; the kernel then reaches across the map
ROOM = {2: 0.73, 3: 1.1}  # the last radius over √n or ∛n; less crowds the neighbourhoods, and more empties the map
CONTACT = 1.6  # the push between dots that touch; more parts them better, but keeps fewer neighbours

# Where MDS is faithful, the map needs little help. So the stress counts in inverse proportion to its own square.
STRESS_WEIGHT = 1.4  # more lowers the stress, and keeps fewer neighbours
FEW_POINTS = 100  # the weight is doubled for this many points, and more for fewer: they rarely lie over each other
LEAST_STRESS = 1e-3  # keeps that weight finite
HOLD = 10.0  # the weight of the springs to an earlier map; more keeps it stiller, but lets it mend more slowly
# A window is wider than it is tall, while a map of many dimensions is a disc. So it is stretched, by this multiple of
# its squared stress: by 15% at a stress of 0.38, which adds 0.002 to it, and nothing where the map is faithful.
STRETCH = 1.0


@dataclass(frozen=True)
class Forces:
    """What acts on the points besides t-SNE's own two forces. The defaults add nothing."""

    stress: float = 0.0  # the weight of the stress
    contact: float = 0.0
    aspect: float = 0.0  # the least ratio of width to height
    hold: float = 0.0  # the weight of springs to the start, which is then a map already

    def holding(self, start: Array) -> "Forces":
        """These forces, for a map that is to stay in place, and in the shape that it has."""
        return replace(self, hold=HOLD, aspect=min(self.aspect, start[:, 0].std() / start[:, 1].std()))


def tie_count(n: int) -> int:
    """The number of neighbours that each of n points is tied to; 0 if they are too few for ties."""
    count = min(TIES, n // POINTS_PER_TIE)
    return count if count >= FEWEST_TIES else 0


def tied_forces(n: int, stress: float) -> Forces:
    """The forces of the default layout, for n points that start with this stress."""
    weight = STRESS_WEIGHT * (1 + FEW_POINTS / n) / max(stress, LEAST_STRESS) ** 2
    return Forces(weight, CONTACT, 1 + STRETCH * stress**2)


def tie_neighbours(
    vectors: Array,
    start: Array,
    neighbours: tuple[Array, Array],
    forces: Forces,
    rng: np.random.Generator,
    progress: Progress,
) -> Array:
    """Points (n, 2 or 3), in no particular unit, for float32 vectors (n, d) and their `search_within`."""
    n, dimensions = start.shape
    steps = int(np.clip(VISITS // n, FEWEST_STEPS, MOST_STEPS))
    first = int(RESUMED_FROM * steps) if forces.hold else 0
    rejoining = [first] if forces.hold else [int(stage * steps) for stage in REJOINING]
    last_radius = ROOM[dimensions] * n ** (1 / dimensions)
    springs = forces.stress + forces.hold
    # The points are renumbered so that those near on the map are near in memory, which keeps ties within the cache.
    order = KDTree(start, leafsize=POINTS_AT_ONCE // 8).indices
    numbers = order.argsort().astype(np.int32)
    rows = numbers[neighbours[0][order]]
    graph, tree = _tie_graph(rows, neighbours[1][order]), Tree(n)
    centred = start[order] - start.mean(axis=0, dtype=np.float64)
    points = held = ends = padded(centred / centred.std())
    velocities = np.zeros_like(points)
    for step in range(first, steps):
        stage = step / steps
        progress((step - first) / (steps - first), "Bringing neighbours together")
        radius = FIRST_RADIUS * (last_radius / FIRST_RADIUS) ** min(stage / GROWING_UNTIL, 1)
        if springs or step == first:  # with no springs to hold them, this would drive loose points ever outwards
            scales = _fitting(points, radius, forces.aspect if dimensions == 2 else 0)
            points, ends = points @ scales, ends @ scales
        if step in rejoining:
            points = held = rejoined(points, rows) + padded(JITTER * rng.standard_normal(start.shape))
        if (step - first) % REFRESH == 0 or step in rejoining:
            points = points - points.mean(axis=0, dtype=np.float64).astype(np.float32)
            ends = _smacof_step(vectors, points[numbers], rng)[order] if forces.stress else points
            if forces.hold:  # two springs act as one, to a place between their ends
                ends = ends + np.float32(forces.hold / springs) * (held @ _fitting(held, radius, 0) - ends)
        contact = forces.contact * np.interp(stage, (GROWING_UNTIL, PARTING_UNTIL), (0, 1))
        pushes, total = tree.repulsion(points, contact)
        attraction = EXAGGERATION ** max(1 - stage / EXAGGERATED_UNTIL, 0)
        momentum = MOMENTUM if stage < RESTING_FROM else LAST_MOMENTUM
        weights = np.array([attraction, n / total, springs / radius**2, momentum], np.float32)
        _accelerate_all(points, graph, pushes, ends, weights, velocities)
        points = points + velocities
    return points[numbers, :dimensions]


def _tie_graph(rows: Array, apart: Array) -> sparse.csr_array:
    """Symmetric weights that sum to 1 for the average point, from each point's neighbours and their distances."""
    n, count = rows.shape
    beyond = apart**2 - apart[:, :1] ** 2
    weights = np.exp(-FADING * beyond / np.maximum(beyond[:, -1:], 1e-30))
    weights /= 2 * weights.sum(axis=1, keepdims=True)
    graph = sparse.csr_array((weights.ravel(), rows.ravel(), np.arange(n + 1, dtype=np.int32) * count), (n, n))
    return graph + graph.T


def _fitting(points: Array, radius: float, aspect: float) -> Array:
    """The diagonal matrix that gives centred points this root mean square radius, and at least this aspect."""
    squares = np.diag(points.T @ points).astype(np.float64) / len(points)
    scales = np.ones(3)
    if squares[0] < aspect**2 * squares[1]:
        scales[1] = np.sqrt(squares[0] / squares[1]) / aspect
    return np.diag(scales * radius / np.sqrt(squares @ scales**2)).astype(np.float32)


def _smacof_step(vectors: Array, points: Array, rng: np.random.Generator) -> Array:
    """Where one Guttman transform would move the points, in their own unit."""
    scale = sampled_stress(vectors, points)[1] or 1.0
    moved = points * np.float32(scale)
    descend(vectors, moved, rng, 1.0, 1)
    return moved / scale


def _accelerate_all(
    points: Array, graph: sparse.csr_array, pushes: Array, ends: Array, weights: Array, velocities: Array
) -> None:
    def accelerate(block: slice) -> None:
        ties = graph.indptr, graph.indices, graph.data
        _accelerate(points, *ties, pushes, ends, weights, block.start, block.stop, velocities)

    in_blocks(accelerate, len(points), POINTS_AT_ONCE)


@compiled
def _accelerate(
    points: Array,
    starts: Array,
    others: Array,
    ties: Array,
    pushes: Array,
    ends: Array,
    weights: Array,
    start: int,
    stop: int,
    velocities: Array,
) -> None:
    """Add each point's force over its stiffness to its velocity: a step of Jacobi's method, so no rate needs tuning.

    `weights` holds those of the ties, the pushes and the springs, and the momentum.
    """
    attraction, repulsion, spring, momentum = weights[0], weights[1], weights[2], weights[3]
    for i in range(start, stop):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        sx = sy = sz = held = ZERO
        # Unsigned indices spare the check for negative ones.
        for tie in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            j = np.uint64(others[tie])
            a, b, c = points[j, 0] - x, points[j, 1] - y, points[j, 2] - z
            pull = ties[tie] / (ONE + a * a + b * b + c * c)
            sx, sy, sz, held = sx + pull * a, sy + pull * b, sz + pull * c, held + pull
        stiffness = attraction * held + repulsion * pushes[i, 3] + spring + LEAST_STIFFNESS
        for axis, pulled in enumerate((sx, sy, sz)):
            force = attraction * pulled + repulsion * pushes[i, axis] + spring * (ends[i, axis] - points[i, axis])
            velocity = momentum * velocities[i, axis] + force / stiffness
            velocities[i, axis] = min(max(velocity, -LONGEST_STEP), LONGEST_STEP)
