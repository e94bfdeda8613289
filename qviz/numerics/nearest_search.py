"""Nearest neighbours for very many queries, at a cost that follows their number.

The vectors are filed in cells by a rough KMeans, and a query is compared only with the members of its nearest few
cells (an inverted file). Those cells are found by the same search, one level up. Few vectors are searched exactly.
"""

from functools import partial

import numpy as np
from scipy import sparse

from qviz.dataset import Array
from qviz.numerics.distances import paired
from qviz.numerics.kernels import BARRED, compiled
from qviz.numerics.parallel import in_blocks
from qviz.numerics.sampling import sample
from qviz.progress import Progress, part, quiet, span

EXACT = 4000  # up to this many vectors, comparing with all costs little more than filing them
CELL = 192  # members on average: enough for a matrix product to run at full speed
LARGEST_CELL = 4 * CELL  # larger ones are cut up, or many equal vectors would cost the square of their number
PROBES = 12  # cells searched for each query; more miss fewer neighbours, in proportionally more time
FILING_PROBES = 3  # the same, to file a vector: one of its nearest cells will do
TRAINING_ROWS = 32  # for each cell: its centre only has to be roughly right
TRAINING_ROUNDS = 4  # of Lloyd's algorithm, for the same reason
SHORTLIST = 4  # Manhattan neighbours are picked from this many times as many Euclidean ones
QUERIES_AT_ONCE = 256  # their scores then stay in the cache
CELLS_AT_ONCE = 16  # for one task


def search(
    queries: Array,
    vectors: Array,
    count: int,
    metric: str = "euclidean",
    progress: Progress = quiet,
    probes: int = PROBES,
) -> tuple[Array, Array]:
    """Nearly always the `count` rows of `vectors` nearest to each query, nearest first, and their distances.

    Both arrays are float32, and as from `near_origin`.
    """
    count = min(count, len(vectors))
    if metric == "manhattan":
        shortlist = search(queries, vectors, SHORTLIST * count, progress=progress)[0]
        return _nearest_by_manhattan(queries, vectors, shortlist, count)
    rows = np.zeros((len(queries), count), np.int32)
    scores = np.full((len(queries), count), BARRED)  # q·v − |v|²/2, which is highest for the nearest
    halves = np.einsum("ij,ij->i", vectors, vectors) / 2

    def compare(askers: Array, members: Array | slice, numbers: Array) -> None:
        table = vectors[members].T
        for first in range(0, len(askers), QUERIES_AT_ONCE):
            some = askers[first : first + QUERIES_AT_ONCE]
            _keep_nearest(queries[some] @ table, halves[members], some, numbers, rows, scores)

    def visit(askers: list[Array], cells: list[Array], block: slice) -> None:
        for some, members in zip(askers[block], cells[block], strict=True):
            compare(some, members, members)

    if len(vectors) <= EXACT or len(queries) <= QUERIES_AT_ONCE:
        everyone, numbers = np.arange(len(queries)), np.arange(len(vectors))
        in_blocks(lambda block: compare(everyone[block], slice(None), numbers), len(queries), progress=progress)
    else:
        cells, centres = _cells(vectors, span(progress, 0, 0.15, "Filing"))
        smallest = np.sort([len(cell) for cell in cells]).cumsum()
        wanted = max(probes, int(np.searchsorted(smallest, count)) + 1)  # enough rows, whichever cells they are
        visits = search(queries, centres, wanted, progress=span(progress, 0.15, 0.3, "Searching"))[0]
        # In one pass each query visits one cell, so no two threads write to the same row.
        for number, probed in enumerate(visits.T):
            progress(0.3 + 0.7 * number / visits.shape[1], "Searching")
            in_blocks(partial(visit, _rows_by_label(probed, len(cells)), cells), len(cells), CELLS_AT_ONCE)
    scores *= -2
    scores += np.einsum("ij,ij->i", queries, queries)[:, None]
    return rows, np.sqrt(np.maximum(scores, 0, out=scores), out=scores)


def search_within(vectors: Array, count: int, metric: str, progress: Progress = quiet) -> tuple[Array, Array]:
    """As `search`, for each of the vectors among the others."""
    rows, apart = search(vectors, vectors, count + 1, metric, progress)
    own = rows == np.arange(len(rows))[:, None]
    own[:, -1] |= ~own.any(axis=1)  # among many equal vectors, a row may not find itself
    return rows[~own].reshape(len(rows), -1), apart[~own].reshape(len(rows), -1)


def _cells(vectors: Array, progress: Progress) -> tuple[list[Array], Array]:
    """The rows in each cell, and the cells' centres. No cell is empty."""
    count = len(vectors) // CELL
    training = vectors[sample(len(vectors), TRAINING_ROWS * count)]
    centres = training[sample(len(training), count)]
    for number, rows in enumerate([training] * TRAINING_ROUNDS + [vectors]):
        filing = part(progress, number, TRAINING_ROUNDS + 1, "Filing")
        labels = search(rows, centres, 1, progress=filing, probes=FILING_PROBES)[0][:, 0]
        filled = [members for members in _rows_by_label(labels, len(centres)) if len(members)]
        cells = [cell for members in filled for cell in np.array_split(members, -(-len(members) // LARGEST_CELL))]
        centres = np.array([rows[cell].mean(axis=0) for cell in cells])
    return cells, centres


def _rows_by_label(labels: Array, count: int) -> list[Array]:
    # Turning a sparse matrix on its side is a counting sort.
    table = sparse.csr_array((np.ones(len(labels), bool), labels, np.arange(len(labels) + 1)), (len(labels), count))
    by_label = table.tocsc()
    return np.split(by_label.indices.astype(np.int64), by_label.indptr[1:-1])


def _nearest_by_manhattan(queries: Array, vectors: Array, shortlist: Array, count: int) -> tuple[Array, Array]:
    rows, lengths = np.empty((len(queries), count), np.int32), np.empty((len(queries), count), np.float32)

    def pick(block: slice) -> None:
        apart = paired(queries[block, None], vectors[shortlist[block]], "manhattan")
        best = apart.argsort(axis=1, kind="stable")[:, :count]
        rows[block], lengths[block] = np.take_along_axis(shortlist[block], best, 1), np.take_along_axis(apart, best, 1)

    in_blocks(pick, len(queries), 64)
    return rows, lengths


@compiled
def _keep_nearest(products: Array, halves: Array, askers: Array, members: Array, rows: Array, scores: Array) -> None:
    """Merge the members into each asker's list of `rows` and `scores`, which is kept in falling order of score."""
    last = scores.shape[1] - 1
    for a in range(len(askers)):
        asker = askers[a]
        bar = scores[asker, last]
        for m in range(len(members)):
            score = products[a, m] - halves[m]
            if score > bar:
                at = last
                while at > 0 and scores[asker, at - 1] < score:
                    scores[asker, at], rows[asker, at] = scores[asker, at - 1], rows[asker, at - 1]
                    at -= 1
                scores[asker, at], rows[asker, at] = score, members[m]
                bar = scores[asker, last]
