"""Compiled loops over pairs of a sparse matrix's columns. None of them holds more than one row of AᵀA.

A sparse matrix comes as its `(indptr, indices, data)`. Indices are made unsigned, which spares the check for negative
ones in the innermost loops.
"""

import numpy as np

from qviz.dataset import Array
from qviz.numerics.kernels import compiled

Compressed = tuple[Array, Array, Array]
SWEEPS = 3  # of coordinate descent; the ridge makes it settle quickly, and more do not change a ranking


@compiled
def add_rows(picks: Array, weights: Array, matrix: Compressed, out: Array) -> None:
    """out += Σ weights[n] · matrix[picks[n]], for a dense row `out`."""
    starts, columns, entries = matrix
    for n in range(len(picks)):
        weight = weights[n]
        for at in range(np.uint64(starts[picks[n]]), np.uint64(starts[picks[n] + 1])):
            out[np.uint32(columns[at])] += weight * entries[at]


@compiled
def add_product(first: Compressed, second: Compressed, out: Array) -> None:
    """out += first @ second, for a dense `out`."""
    starts, columns, entries = first
    for row in range(len(out)):
        own = slice(starts[row], starts[row + 1])
        add_rows(columns[own], entries[own], second, out[row])


@compiled
def _take_entries(row: Array, picks: Array, matrix: Compressed, columns: Array, entries: Array) -> int:
    """Move the positive entries of a sum of the picked rows out of `row`, which is left zero. Gives their number."""
    starts, indices, _ = matrix
    added = 0
    for pick in picks:
        added += starts[pick + 1] - starts[pick]
    count = np.uint64(0)
    if added > len(row):  # then a look at every column is less work than retracing the sum
        for column in range(np.uint64(len(row))):
            columns[count], entries[count] = column, row[column]
            count += np.uint64(row[column] > 0)
            row[column] = 0
        return int(count)
    for pick in picks:
        for at in range(np.uint64(starts[pick]), np.uint64(starts[pick + 1])):
            index = np.uint32(indices[at])
            columns[count], entries[count] = index, row[index]
            count += np.uint64(row[index] > 0)
            row[index] = 0
    return int(count)


@compiled
def _sink(columns: Array, values: Array, column: int, value: float) -> None:
    """Put an entry in the place of the smallest, in a heap that has its smallest value first."""
    at = 0
    while 2 * at + 1 < len(values):
        child = 2 * at + 1
        if child + 1 < len(values):
            child += values[child + 1] < values[child]
        if values[child] >= value:
            break
        columns[at], values[at] = columns[child], values[child]
        at = child
    columns[at], values[at] = column, value


@compiled
def strongest_pairs(
    first: int,
    by_column: Compressed,
    by_row: Compressed,
    left: Array,
    right: Array,
    products: Array,
    partners: Array,
    values: Array,
) -> None:
    """For the columns j from `first` on, the k ≠ j with the largest positive (AᵀA − left · rightᵀ)[j, k], in no order.

    They go into `partners` and `values` (columns, most), where an unused place holds j itself and 0. A pair is passed
    over if its entry of AᵀA is itself too small, so only columns that share a row are ever paired. `products` holds
    these columns' rows of left · rightᵀ, or no rows if its entries are to be worked out as they are needed.
    """
    starts, rows, weights = by_column
    size = len(starts) - 1
    sums = np.zeros(size, np.float32)
    columns, entries = np.empty(size + 1, np.uint32), np.empty(size + 1, np.float32)
    for n in range(len(partners)):
        j = first + n
        partners[n], values[n] = j, 0
        own = slice(starts[j], starts[j + 1])
        add_rows(rows[own], weights[own], by_row, sums)
        sums[j] = 0
        for found in range(_take_entries(sums, rows[own], by_row, columns, entries)):
            if entries[found] > values[n, 0]:
                k, explained = columns[found], np.float32(0)
                if len(products):
                    explained = products[n, k]
                else:
                    for axis in range(left.shape[1]):
                        explained += left[j, axis] * right[k, axis]
                if entries[found] - explained > values[n, 0]:
                    _sink(partners[n], values[n], k, entries[found] - explained)


@compiled
def regress_on_partners(first: int, stop: int, partners: Array, values: Array, diagonals: Array, out: Array) -> None:
    """Nonnegative least squares of each column from `first` up to `stop` on its partners, from their covariances alone.

    `partners` and `values` (columns, most) are from `strongest_pairs`; the covariance of any other pair counts as 0.
    `diagonals` (fits, columns) holds the variances plus each fit's ridge, and `out` (fits, columns, most) the weights.
    """
    most = partners.shape[1]
    place = np.full(len(partners), most, np.uint16)  # among the partners of the column at hand; `most` is none
    among = np.empty((most + 1, most + 1), np.float32)
    unexplained = np.empty(most, np.float32)
    for j in range(first, stop):
        own, covariances = partners[j], values[j]
        for a in range(most):
            if covariances[a] > 0:
                place[own[a]] = a
        among[:] = 0
        for a in range(most):
            k = np.uint32(own[a])
            for b in range(most if covariances[a] > 0 else 0):
                other = place[np.uint32(partners[k, b])]
                among[a, other] = among[other, a] = values[k, b]  # a pair counts if either of the two lists the other
        for a in range(most):
            place[own[a]] = most
        for fit in range(len(diagonals)):
            weights = out[fit, j]
            weights[:] = 0
            for a in range(most):
                unexplained[a] = covariances[a]
            for _ in range(SWEEPS):
                for a in range(most):
                    weight = max(unexplained[a] / diagonals[fit, own[a]], np.float32(0))
                    step, weights[a] = weight - weights[a], weight
                    if step != 0:
                        for b in range(most):
                            unexplained[b] -= step * among[a, b]
