"""Metric MDS in linear memory: stochastic SMACOF on the stress Σ (d_ij − ‖y_i − y_j‖)².

Each round splits the points into random batches, finds the distances within each batch with one matrix product,
and takes a few Guttman steps there. A step size of 1 is the Guttman transform itself.
"""

import numpy as np

from qviz.dataset import Array
from qviz.numerics.distances import pair_distances, random_pairs, standardised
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
SETTLING_STEP_SIZE = 0.03  # from a start that is already a map: longer steps would shake it loose
MOST_VISITS = 8_000_000  # points × rounds of a rough layout; among very many points, a few rounds find the arrangement
FEWEST_ROUNDS = 8  # even so
SCALE_PAIRS = 5000  # enough to know a map's scale and stress to about a hundredth


def metric_mds(vectors: Array, dimensions: int = 2) -> Array:
    """A plain picture of a few vectors: points (n, dimensions) in the vectors' own unit."""
    centred, size = standardised(vectors)
    start = principal_components(centred, dimensions)
    points = smacof(centred, start, np.random.default_rng(0), quiet) if start.any() else start
    return np.asarray(points * size)


def smacof(
    vectors: Array,
    start: Array,
    rng: np.random.Generator,
    progress: Progress,
    *,
    rough: bool = False,
    settled: bool = False,
) -> Array:
    """Points (n, 2 or 3) of low stress for float32 vectors (n, d), starting from the points `start`.

    A `rough` layout will be worked on further. A `settled` start is a map already, and keeps its arrangement.
    """
    n, dimensions = start.shape
    # Points that start on top of each other have no direction in which to part.
    points = padded(start + 1e-5 * start.std() * rng.standard_normal(start.shape, np.float32))
    if n <= FULL_BATCH:
        if not settled:
            descend(vectors, points, rng, FIRST_STEP_SIZE, FULL_BATCH_STEPS)
        descend(vectors, points, rng, 1.0, 10)
    else:
        rounds = max(ROUNDS, FEWEST_VISITS // n)
        if rough:
            rounds = min(rounds, max(MOST_VISITS // n, FEWEST_ROUNDS))
        # Long steps find the arrangement; short ones then average out the noise of the random batches.
        step_sizes = np.geomspace(FIRST_STEP_SIZE**3.5, LAST_STEP_SIZE, rounds)
        longest = SETTLING_STEP_SIZE if settled else FIRST_STEP_SIZE
        for number, step_size in enumerate(np.minimum(step_sizes, longest)):
            progress(number / rounds, "Laying out the map")
            descend(vectors, points, rng, step_size, STEPS)
    return points[:, :dimensions]


def padded(points: Array) -> Array:
    """Points (n, 3) in float32. One kernel serves both 2-D and 3-D: no force ever leaves the plane z = 0."""
    return np.ascontiguousarray(np.pad(points, ((0, 0), (0, 3 - points.shape[1]))), np.float32)


def descend(vectors: Array, points: Array, rng: np.random.Generator, step_size: float, steps: int) -> None:
    """One round, which moves the `padded` points in place."""
    n = len(points)
    batches = np.arange(n)[None] if n <= FULL_BATCH else rng.permutation(n)[: n - n % BATCH].reshape(-1, BATCH)
    rate = np.float32(step_size / batches.shape[1])

    def move(block: slice) -> None:
        members = vectors[batches[block]]
        # The copy keeps NumPy off its symmetric product, which is slower at this size.
        _guttman(members @ members.transpose(0, 2, 1).copy(), batches[block], points, rate, steps)

    in_blocks(move, len(batches), 8)


@compiled
def _guttman(grams: Array, batches: Array, points: Array, rate: np.float32, steps: int) -> None:
    """Move each batch's points along the SMACOF step, `steps` times. Overwrites `grams` with distances.

    `rate` is the step size over the batch size.
    """
    size = batches.shape[1]
    work = np.empty((7, size), np.float32)
    x, y, z, dx, dy, dz, squares = work[0], work[1], work[2], work[3], work[4], work[5], work[6]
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


def sampled_stress(vectors: Array, points: Array) -> tuple[float, float]:
    """`stress_of` a map, on a few pairs: quick, and good enough to steer a layout by."""
    pairs = random_pairs(len(points), SCALE_PAIRS)
    return stress_of(pair_distances(vectors, pairs), pair_distances(points, pairs))
