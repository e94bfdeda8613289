"""Metric MDS in linear memory: stochastic SMACOF on the stress Σ (d_ij − ‖y_i − y_j‖)².

Each round splits the points into random batches, finds the distances within each batch with one matrix product,
and takes a few Guttman steps there.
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

BATCH, ROUNDS, STEPS = 128, 40, 3
WHOLE, WHOLE_STEPS = 384, 400  # up to this many points are one batch, which is exact SMACOF
FEWEST_DEALT = 130_000  # small sets get more rounds, since they are cheap and their stress is noisier
FIRST_STRIDE, LAST_STRIDE = 1.9, 0.06

TIES, TIE_ROUNDS = 10, 120
PULL, ELBOW = 3.0, 9.0
FIRST_REACH, LAST_REACH = 1.5, 0.2  # in standard deviations of the map
CROWDED_STRESS = 0.25  # below this stress the ties slacken, since a faithful map needs no help
CROWD = 600  # and so they do below this many points, which rarely lie over each other
ROOM, NUDGES = 1.9, 25


def metric_mds(vectors: Array, dimensions: int = 2) -> Array:
    """A plain picture of a few vectors: points (n, dimensions) in the vectors' own unit."""
    centred, size = standardised(vectors)
    start = principal_components(centred, dimensions)
    return np.asarray((smacof(centred, start, np.random.default_rng(0), quiet) if start.any() else start) * size)


def smacof(vectors: Array, start: Array, rng: np.random.Generator, progress: Progress) -> Array:
    n, dimensions = start.shape
    # Points that start on top of each other have no direction in which to part.
    points = _padded(start + 1e-5 * start.std() * rng.standard_normal(start.shape, np.float32))
    if n <= WHOLE:
        _descend(vectors, points, rng, FIRST_STRIDE, WHOLE_STEPS)
        _descend(vectors, points, rng, 1.0, 10)
    else:
        rounds = max(ROUNDS, FEWEST_DEALT // n)
        # Long strides find the arrangement; short ones then average out the luck of the batches.
        strides = np.minimum(np.geomspace(FIRST_STRIDE**3.5, LAST_STRIDE, rounds), FIRST_STRIDE)
        for number, stride in enumerate(strides):
            progress(number / rounds, "Laying out the map")
            _descend(vectors, points, rng, stride, STEPS)
    return points[:, :dimensions]


def tie_neighbours(vectors: Array, start: Array, metric: str, rng: np.random.Generator, progress: Progress) -> Array:
    """Carry on from an MDS layout, with true neighbours tied together and all points keeping elbow room.

    In many dimensions nearly all distances are alike, so stress alone lays unrelated groups over each other.
    Both extra forces fade beyond a reach, which shrinks as the rounds go by.
    """
    n, dimensions = start.shape
    pairs = random_pairs(n, 5000)
    need = min(stress_of(pair_distances(vectors, pairs), pair_distances(start, pairs))[0] / CROWDED_STRESS, 1) ** 2
    count = min(TIES, n // 12)
    if not count or need < 0.01:
        return start
    ends = neighbours(vectors, np.arange(n), count, metric).ravel()
    graph = sparse.csr_array((np.ones(len(ends), np.float32), ends, np.arange(n + 1) * count), (n, n))
    graph = graph + graph.T
    degrees, ties, owners = graph.sum(axis=1), graph.data.copy(), graph.tocoo().row
    points, spread = _padded(start), float(start.std())
    need *= min(n / CROWD, 1)
    elbow = need * ELBOW
    strides = np.geomspace(0.9, 0.2, TIE_ROUNDS) / PULL
    for number, reach in enumerate(np.geomspace(FIRST_REACH, LAST_REACH, TIE_ROUNDS)):
        progress(number / TIE_ROUNDS, "Bringing neighbours together")
        focus = FIRST_REACH / reach
        _descend(vectors, points, rng, strides[number], 1, elbow * focus**2, reach * spread)
        gaps = points.take(graph.indices, axis=0) - points.take(owners, axis=0)
        graph.data = ties * (focus / (1 + np.einsum("ij,ij->i", gaps, gaps) / (reach * spread) ** 2))
        weights = graph.sum(axis=1)
        rates = np.minimum(need * PULL * strides[number] * weights / degrees, 1)
        points += rates[:, None] * (graph @ points / weights[:, None] - points)
    return _unstacked(points[:, :dimensions], ROOM * spread / np.sqrt(n))


def _unstacked(points: Array, room: float) -> Array:
    """Points nudged until few are nearer than `room`, so that each dot can be seen and clicked."""
    for _ in range(NUDGES):
        apart, others = KDTree(points).query(points, min(5, len(points)), distance_upper_bound=room)
        gaps = points[:, None] - points[np.minimum(others, len(points) - 1)]
        pushes = np.maximum(room - apart, 0) / np.maximum(apart, 1e-6 * room)
        points = points + 0.45 * np.einsum("nk,nkd->nd", pushes, gaps)
    return points.astype(np.float32)


def _padded(points: Array) -> Array:
    """One kernel serves both 2-D and 3-D: no force ever leaves the plane z = 0."""
    return np.ascontiguousarray(np.pad(points, ((0, 0), (0, 3 - points.shape[1]))), np.float32)


def _descend(
    vectors: Array,
    points: Array,
    rng: np.random.Generator,
    stride: float,
    steps: int,
    elbow: float = 0.0,
    reach: float = 1.0,
) -> None:
    n = len(points)
    batches = np.arange(n)[None] if n <= WHOLE else rng.permutation(n)[: n - n % BATCH].reshape(-1, BATCH)
    forces = np.array([stride / batches.shape[1], elbow, reach**-2], np.float32)

    def descend(block: slice) -> None:
        held = vectors[batches[block]]
        # The copy keeps NumPy off its symmetric product, which is slower at this size.
        _guttman(held @ held.transpose(0, 2, 1).copy(), batches[block], points, forces, steps)

    in_blocks(descend, len(batches), 8)


@compiled
def _guttman(grams: Array, batches: Array, points: Array, forces: Array, steps: int) -> None:
    """Move each batch's points along the SMACOF step, `steps` times. Overwrites `grams` with distances."""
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
    return float(np.linalg.norm(true - scale * drawn) / np.linalg.norm(true)) if true.any() else 0.0, scale
