"""How faithful a map is. Large maps are judged on seeded samples, so the cost stays linear."""

from dataclasses import dataclass

import numpy as np

from qviz.dataset import Array
from qviz.numerics.distances import distances, pair_distances, random_pairs
from qviz.numerics.mds import stress_of
from qviz.numerics.parallel import in_blocks
from qviz.numerics.sampling import sample

PAIRS = 50_000  # for the stress; pairs are cheap, so there can be enough for a steady figure
QUERIES = 400  # for the neighbour figures; far fewer, since each is ranked against every point
QUERIES_AT_ONCE = 20  # each holds its distances to every point
NEIGHBOURS = 10  # as many as the map joins to a clicked point
NEARBY = 0.1  # "nearby" on the map is the closest tenth of all points
REFERENCES = 256  # points that each one's own error is measured against: enough for a colour


@dataclass(frozen=True, eq=False)
class Trust:
    stress: float  # Stress-1 at the best scale: 0 is perfect
    neighbours: int  # how many true neighbours the next three figures are about
    kept: float  # the share of them that are also among that many nearest on the map
    nearby: float  # the share of them that are among the `nearby_count` nearest on the map
    trustworthiness: float  # Venna and Kaski's: 1 is perfect, 0.5 is chance
    nearby_count: int
    true_distances: Array  # of sampled pairs: the Shepard plot
    map_distances: Array  # of the same pairs, at the best scale


def measure_trust(vectors: Array, points: Array, metric: str = "euclidean") -> Trust:
    """How well points (n, 2 or 3) keep the distances and the neighbours of vectors (n, d).

    `metric` says what a true neighbour is; the stress is always Euclidean.
    """
    n = len(points)
    pairs = random_pairs(n, PAIRS)
    true, drawn = pair_distances(vectors, pairs), pair_distances(points, pairs)
    stress, scale = stress_of(true, drawn)
    count = min(NEIGHBOURS, max(n // 10, 1), n - 1)
    nearby = max(round(NEARBY * n), count)
    if n < 3:
        return Trust(stress, count, 1.0, 1.0, 1.0, nearby, true, scale * drawn)
    queries = sample(n, QUERIES)

    def ranks(block: slice) -> Array:
        rows = queries[block]
        full, flat = distances(vectors[rows], vectors, metric), distances(points[rows], points)
        full[np.arange(len(rows)), rows] = flat[np.arange(len(rows)), rows] = np.inf
        return np.stack([_ranks_in(flat, full, count), _ranks_in(full, flat, count)])

    on_map, in_space = np.concatenate(in_blocks(ranks, len(queries), QUERIES_AT_ONCE), axis=1)
    intrusion = np.maximum(in_space - count, 0).sum(axis=1).mean()
    trustworthiness = float(1 - 2 * intrusion / (count * (2 * n - 3 * count - 1)))
    kept, near = float((on_map <= count).mean()), float((on_map <= nearby).mean())
    return Trust(stress, count, kept, near, trustworthiness, nearby, true, scale * drawn)


def _ranks_in(judge: Array, chooser: Array, count: int) -> Array:
    """The ranks, from 1, that `judge` gives to the nearest columns by `chooser`."""
    ranks = []
    for judged, choices in zip(judge, chooser, strict=True):
        chosen = judged[np.argpartition(choices, count - 1)[:count]]
        ranks.append(np.searchsorted(np.sort(judged[judged < chosen.max()]), chosen) + 1)
    return np.array(ranks)


def local_errors(vectors: Array, points: Array) -> Array:
    """Each point's own Stress-1, against a sample of the others."""
    pairs = random_pairs(len(points), PAIRS)
    scale = stress_of(pair_distances(vectors, pairs), pair_distances(points, pairs))[1]
    others = sample(len(points), REFERENCES)

    def errors(block: slice) -> Array:
        true = distances(vectors[block], vectors[others])
        misfit = np.linalg.norm(true - scale * distances(points[block], points[others]), axis=1)
        return np.asarray(misfit / np.maximum(np.linalg.norm(true, axis=1), 1e-30))

    return np.concatenate(in_blocks(errors, len(points), 4096))
