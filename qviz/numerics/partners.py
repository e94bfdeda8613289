"""Each column's strongest partners in AᵀA, and its regression on them, with no dense columns × columns array."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from qviz.dataset import Array
from qviz.numerics import partner_kernels
from qviz.numerics.parallel import in_blocks, product

COLUMNS_AT_ONCE = 128  # for one task; the work for a column varies a thousandfold, so small tasks share it out better
PRODUCTS_AT_ONCE = 2**21  # floats in one task's block of what is explained (8 MB)
DENSE_SHARE = 0.25  # of all columns; where columns meet more, one matrix product beats a dot product for each pair
TASKS_IN_A_ROUND = 16  # at least, or cores would often wait for the last one
ROUNDS = 8  # of tasks, between which the caller hears of the progress and can stop the work
# AᵀA takes a product for every two entries in a row. Catalogues need a few hundred for each entry; where a few rows
# hold most of a huge one it is far more, and the rarest columns are left out until it is within both of these.
PRODUCTS_PER_ENTRY = 1000
PRODUCTS_ANYWAY = 10**9
REGISTER = 16  # floats; factors are padded to a multiple, so that their dot products need no scalar loop


@dataclass(frozen=True)
class Partners:
    """For each column, some others and a positive value for each, both (columns, most). Unused places hold 0."""

    columns: Array
    values: Array

    def matrix(self, values: Array) -> sparse.csr_array:
        """Columns × columns, in which column j holds these values (columns, most) in the rows of j's partners."""
        used = values > 0
        starts = np.append(0, np.count_nonzero(used, axis=1).cumsum())
        starts = starts.astype(np.int32 if starts[-1] < 2**31 else np.int64)
        return sparse.csc_array((values[used], self.columns[used], starts), (len(values), len(values))).tocsr()

    def regress(self, diagonals: Array) -> Array:
        """Nonnegative weights (fits, columns, most) of each column's partners, where the values are covariances.

        Each row of `diagonals` (fits, columns) holds every column's variance plus a ridge.
        """
        diagonals = np.ascontiguousarray(diagonals, np.float32)
        if diagonals.shape[1] != len(self.values):  # the kernel checks no bounds
            raise ValueError(f"{len(self.values)} columns cannot have diagonals of shape {diagonals.shape}.")
        weights = np.empty((len(diagonals), *self.values.shape), np.float32)

        def solve(block: slice) -> None:
            partner_kernels.regress_on_partners(block.start, block.stop, self.columns, self.values, diagonals, weights)

        in_blocks(solve, len(self.values), COLUMNS_AT_ONCE)
        return weights


def strongest_partners(
    matrix: sparse.csr_array,
    most: int,
    explained: tuple[Array, Array] | None = None,
    each_round: Callable[[float], None] = lambda share: None,
) -> Partners:
    """Each column's `most` largest positive entries of AᵀA, off the diagonal.

    `explained` holds two factors (columns, rank) whose product is taken off first. `each_round` gets the share done.
    """
    size = matrix.shape[1]
    by_row = _affordable(matrix)
    by_column = by_row.T.tocsr()
    left, right = (_padded(factor, size) for factor in explained or [np.zeros((size, 0))] * 2)
    most = max(min(most, size - 1), 1)
    found = Partners(np.empty((size, most), np.int32), np.empty((size, most), np.float32))
    sides = _compressed(by_column), _compressed(by_row)
    reached = np.minimum(product(by_column, np.diff(by_row.indptr)[:, None], weighted=False), size)

    def search(first: int, block: slice) -> None:
        own = slice(first + block.start, first + block.stop)
        is_dense = left.shape[1] and reached[own].mean() > DENSE_SHARE * size
        products = left[own] @ right.T if is_dense else np.empty((0, size), np.float32)
        partner_kernels.strongest_pairs(own.start, *sides, left, right, products, found.columns[own], found.values[own])

    at_once = int(np.clip(PRODUCTS_AT_ONCE // size, 16, COLUMNS_AT_ONCE))
    step = at_once * max(size // (at_once * ROUNDS), TASKS_IN_A_ROUND)
    for first in range(0, size, step):
        each_round(first / size)
        in_blocks(partial(search, first), min(step, size - first), at_once)
    return found


def add_product(first: sparse.csr_array, second: sparse.sparray, out: Array) -> Array:
    """Add first @ second to the dense float32 array `out`, and give it back."""
    if first.shape[1] != second.shape[0] or out.shape != (first.shape[0], second.shape[1]):  # as in `regress`
        raise ValueError(f"Cannot add the product of {first.shape} and {second.shape} to {out.shape}.")
    partner_kernels.add_product(_compressed(first), _compressed(second.tocsr()), out)
    return out


def _compressed(matrix: sparse.csr_array) -> partner_kernels.Compressed:
    """With one type for each part, so that a kernel is compiled once."""
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data


def _padded(factor: Array, size: int) -> Array:
    out = np.zeros((size, -(-factor.shape[1] // REGISTER) * REGISTER), np.float32)
    out[:, : factor.shape[1]] = factor
    return out


def _affordable(matrix: sparse.csr_array) -> sparse.csr_array:
    """The matrix without as many of its rarest columns as it takes to bound the work on AᵀA."""
    budget, kept = max(PRODUCTS_PER_ENTRY * matrix.nnz, PRODUCTS_ANYWAY), matrix.shape[1]
    while np.square(np.diff(matrix.indptr), dtype=np.float64).sum() > budget:
        kept = kept * 3 // 4
        commonest = np.argsort(-np.bincount(matrix.indices, minlength=matrix.shape[1]), kind="stable")[:kept]
        matrix = matrix.copy()
        matrix.data[~np.isin(matrix.indices, commonest, kind="table")] = 0
        matrix.eliminate_zeros()
    return matrix
