"""Metric MDS in linear memory: stochastic SMACOF on the stress Σ (d_ij − ‖y_i − y_j‖)².

Each round splits the points into random batches, finds the distances within each batch with one matrix product,
and takes a few Guttman steps there. A step size of 1 is the Guttman transform itself.
"""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from qviz.dataset import Array
from qviz.numerics.distances import neighbours, pair_distances, random_pairs, standardised
from qviz.numerics.kernels import compiled
from qviz.numerics.parallel import in_blocks
from qviz.numerics.svd import principal_components
from qviz.progress import Progress, quiet

BATCH = 128  # points; a round's cost for each point grows with this, and its noise shrinks
ROUNDS = 40  # more lower the stress a little further, in proportionally more time
STEPS = 3  # in each batch, so that its distances, which are the costly part, are used more than once
FULL_BATCH = 384  # up to this many points are one batch, which is exact SMACOF
FULL_BATCH_STEPS = 400  # one batch needs its distances only once, so many steps are cheap
FEWEST_VISITS = 130_000  # points × rounds: small sets get more rounds, since they are cheap and their stress is noisier
FIRST_STEP_SIZE = 1.9  # over-relaxed, but under the 2 beyond which a step can raise the stress
LAST_STEP_SIZE = 0.06  # small, so that the last batches leave little noise

TIES = 10  # neighbours that each point is tied to: as many as a map is judged on
POINTS_PER_TIE = 12  # small sets get fewer ties, which would otherwise reach into other groups
TIE_ROUNDS = 120  # more let the neighbourhoods settle further, in proportionally more time
ATTRACTION = 3.0  # of the ties, against the stress; more keeps more neighbours, and distorts more distances
REPULSION = 9.0  # between near points; it keeps tied groups from collapsing, at some cost in stress
# The range of both forces, in standard deviations of the map.
FIRST_RADIUS = 1.5  # wide, so that neighbours can find each other across the map
LAST_RADIUS = 0.2  # narrow, so that the last rounds only tidy each neighbourhood
CROWDED_STRESS = 0.25  # below this stress the ties slacken, since a faithful map needs no help
CROWDED_POINTS = 600  # they also slacken below this many points, which rarely lie over each other
LEAST_STRENGTH = 0.01  # ties that have slackened below this are not worth their rounds
SPACING = 1.9  # between dots, in the map's standard deviation over √n; more parts them better, but evens out density
SEPARATION_ROUNDS = 25  # parting two dots can crowd a third, so it takes several rounds


def metric_mds(vectors: Array, dimensions: int = 2) -> Array:
    """A plain picture of a few vectors: points (n, dimensions) in the vectors' own unit."""
    centred, size = standardised(vectors)
    start = principal_components(centred, dimensions)
    points = smacof(centred, start, np.random.default_rng(0), quiet) if start.any() else start
    return np.asarray(points * size)


def smacof(vectors: Array, start: Array, rng: np.random.Generator, progress: Progress) -> Array:
    """Points (n, 2 or 3) of low stress for float32 vectors (n, d), starting from the points `start`."""
    n, dimensions = start.shape
    # Points that start on top of each other have no direction in which to part.
    points = _padded(start + 1e-5 * start.std() * rng.standard_normal(start.shape, np.float32))
    if n <= FULL_BATCH:
        _descend(vectors, points, rng, FIRST_STEP_SIZE, FULL_BATCH_STEPS)
        _descend(vectors, points, rng, 1.0, 10)
    else:
        rounds = max(ROUNDS, FEWEST_VISITS // n)
        # Long steps find the arrangement; short ones then average out the noise of the random batches.
        step_sizes = np.minimum(np.geomspace(FIRST_STEP_SIZE**3.5, LAST_STEP_SIZE, rounds), FIRST_STEP_SIZE)
        for number, step_size in enumerate(step_sizes):
            progress(number / rounds, "Laying out the map")
            _descend(vectors, points, rng, step_size, STEPS)
    return points[:, :dimensions]


def tie_neighbours(vectors: Array, start: Array, metric: str, rng: np.random.Generator, progress: Progress) -> Array:
    """Carry on from an MDS layout, with true neighbours tied together and near points repelling each other.

    In many dimensions nearly all distances are alike, so stress alone lays unrelated groups over each other.
    Both extra forces fade beyond a radius, which shrinks as the rounds go by.
    """
    n, dimensions = start.shape
    pairs = random_pairs(n, 5000)
    stress, _ = stress_of(pair_distances(vectors, pairs), pair_distances(start, pairs))
    strength = min(stress / CROWDED_STRESS, 1) ** 2
    count = min(TIES, n // POINTS_PER_TIE)
    if not count or strength < LEAST_STRENGTH:
        return start
    ends = neighbours(vectors, np.arange(n), count, metric).ravel()
    graph = sparse.csr_array((np.ones(len(ends), np.float32), ends, np.arange(n + 1) * count), (n, n))
    graph = graph + graph.T
    degrees = graph.sum(axis=1)
    ties = graph.data.copy()
    owners = graph.tocoo().row
    points = _padded(start)
    spread = float(start.std())
    strength *= min(n / CROWDED_POINTS, 1)
    repulsion = strength * REPULSION
    step_sizes = np.geomspace(0.9, 0.2, TIE_ROUNDS) / ATTRACTION
    for number, radius in enumerate(np.geomspace(FIRST_RADIUS, LAST_RADIUS, TIE_ROUNDS)):
        progress(number / TIE_ROUNDS, "Bringing neighbours together")
        focus = FIRST_RADIUS / radius
        _descend(vectors, points, rng, step_sizes[number], 1, repulsion * focus**2, radius * spread)
        gaps = points.take(graph.indices, axis=0) - points.take(owners, axis=0)
        graph.data = ties * (focus / (1 + np.einsum("ij,ij->i", gaps, gaps) / (radius * spread) ** 2))
        weights = graph.sum(axis=1)
        rates = np.minimum(strength * ATTRACTION * step_sizes[number] * weights / degrees, 1)
        points += rates[:, None] * (graph @ points / weights[:, None] - points)
    return _separated(points[:, :dimensions], SPACING * spread / np.sqrt(n))


def _separated(points: Array, spacing: float) -> Array:
    """Points nudged until few are nearer than `spacing`, so that each dot can be seen and clicked."""
    for _ in range(SEPARATION_ROUNDS):
        apart, others = KDTree(points).query(points, min(5, len(points)), distance_upper_bound=spacing)
        gaps = points[:, None] - points[np.minimum(others, len(points) - 1)]
        pushes = np.maximum(spacing - apart, 0) / np.maximum(apart, 1e-6 * spacing)
        points = points + 0.45 * np.einsum("nk,nkd->nd", pushes, gaps)
    return points.astype(np.float32)


def _padded(points: Array) -> Array:
    """One kernel serves both 2-D and 3-D: no force ever leaves the plane z = 0."""
    return np.ascontiguousarray(np.pad(points, ((0, 0), (0, 3 - points.shape[1]))), np.float32)


def _descend(
    vectors: Array,
    points: Array,
    rng: np.random.Generator,
    step_size: float,
    steps: int,
    repulsion: float = 0.0,
    radius: float = 1.0,
) -> None:
    n = len(points)
    batches = np.arange(n)[None] if n <= FULL_BATCH else rng.permutation(n)[: n - n % BATCH].reshape(-1, BATCH)
    forces = np.array([step_size / batches.shape[1], repulsion, radius**-2], np.float32)

    def descend(block: slice) -> None:
        members = vectors[batches[block]]
        # The copy keeps NumPy off its symmetric product, which is slower at this size.
        _guttman(members @ members.transpose(0, 2, 1).copy(), batches[block], points, forces, steps)

    in_blocks(descend, len(batches), 8)


@compiled
def _guttman(grams: Array, batches: Array, points: Array, forces: Array, steps: int) -> None:
    """Move each batch's points along the SMACOF step, `steps` times. Overwrites `grams` with distances.

    `forces` holds the step size over the batch size, the strength of the repulsion, and 1 / its radius².
    """
    size = batches.shape[1]
    work = np.empty((7, size), np.float32)
    x, y, z, dx, dy, dz, squares = work[0], work[1], work[2], work[3], work[4], work[5], work[6]
    rate, elbow, sharpness = forces[0], forces[1], forces[2]
    zero, one, tiny = np.float32(0), np.float32(1), np.float32(1e-14)
    for h in range(len(batches)):
        wanted = grams[h]
        for i in range(size):
            x[i], y[i], z[i] = points[batches[h, i], 0], points[batches[h, i], 1], points[batches[h, i], 2]
            squares[i] = wanted[i, i]
        for i in range(size):
            own = squares[i]
            for j in range(size):
                wanted[i, j] = np.sqrt(max(own + squares[j] - wanted[i, j] - wanted[i, j], zero))
        for _ in range(steps):
            for i in range(size):
                sx = sy = sz = zero
                for j in range(size):
                    a, b, c = x[i] - x[j], y[i] - y[j], z[i] - z[j]
                    square = a * a + b * b + c * c + tiny
                    push = wanted[i, j] / np.sqrt(square) - one
                    if elbow:
                        push += elbow / ((one + sharpness * square) * (one + sharpness * square))
                    sx, sy, sz = sx + push * a, sy + push * b, sz + push * c
                dx[i], dy[i], dz[i] = sx, sy, sz
            for i in range(size):
                x[i], y[i], z[i] = x[i] + rate * dx[i], y[i] + rate * dy[i], z[i] + rate * dz[i]
        for i in range(size):
            points[batches[h, i], 0], points[batches[h, i], 1], points[batches[h, i], 2] = x[i], y[i], z[i]


def stress_of(true: Array, drawn: Array) -> tuple[float, float]:
    """√(Σ(d − s·d̂)² / Σd²) and the scale s that minimises it."""
    scale = float(true @ drawn / (drawn @ drawn)) if drawn.any() else 1.0
    stress = float(np.linalg.norm(true - scale * drawn) / np.linalg.norm(true)) if true.any() else 0.0
    return stress, scale
