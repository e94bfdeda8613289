"""PCA of dense rows, and the truncated SVD of a sparse matrix by subspace iteration."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from qviz.dataset import Array
from qviz.numerics.parallel import in_blocks, product
from qviz.numerics.sampling import sample

TALL_BLOCK = 2048  # rows for one thread at a time
WIDEST_GRAM = 600  # columns, beyond which a randomised SVD is quicker than a full eigendecomposition
AXES_SAMPLE = 20_000  # rows; more do not change the first few axes


def unit_rows(vectors: Array) -> Array:
    """Each row scaled to length 1. A row of zeros stays as it is."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-20))


def gram(tall: Array) -> Array:
    """tallᵀ @ tall, summed in float64."""
    parts = in_blocks(lambda block: (tall[block].T @ tall[block]).astype(np.float64), len(tall), TALL_BLOCK)
    return np.asarray(sum(parts))


def transform(tall: Array, matrix: Array) -> Array:
    """tall @ matrix in float32, on every core."""
    matrix = matrix.astype(np.float32)
    out = np.empty((len(tall), matrix.shape[1]), np.float32)
    in_blocks(lambda block: np.matmul(tall[block], matrix, out=out[block]), len(tall), TALL_BLOCK)
    return out


def principal_axes(tall: Array, count: int | None = None) -> tuple[Array, Array]:
    """Singular values of a tall array, largest first, and its right singular vectors as columns.

    For an array with centred columns this is PCA. `count` keeps only the first few, which is quicker for wide rows.
    """
    if count and tall.shape[1] > WIDEST_GRAM:
        from sklearn.utils.extmath import randomized_svd

        _, values, rows = randomized_svd(tall, min(count, *tall.shape), n_oversamples=20, random_state=0)
        return values, rows.T
    values, vectors = np.linalg.eigh(gram(tall))
    return np.sqrt(np.maximum(values[::-1], 0))[:count], vectors[:, ::-1][:, :count]


def principal_components(centred: Array, count: int) -> Array:
    """The rows' coordinates (n, count) on their first principal axes, with fixed signs. Spare columns are zero."""
    axes = principal_axes(centred[sample(len(centred), AXES_SAMPLE)], count)[1]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return np.asarray(centred @ np.pad(axes, ((0, 0), (0, count - axes.shape[1]))).astype(centred.dtype))


def _orthonormal(tall: Array) -> tuple[Array, Array, Array]:
    """A thin SVD in which directions lost in rounding come out as zero."""
    values, axes = principal_axes(tall)
    kept = values > max(3e-4 * values[0], 1e-6)
    return transform(tall, axes * kept / np.where(kept, values, 1)), values * kept, axes


def truncated_svd(
    matrix: sparse.csr_array,
    transposed: sparse.csr_array,
    rank: int,
    rng: np.random.Generator,
    *,
    passes: int,
    minus: tuple[Array, Array] | None = None,
    start: Array | None = None,
    each_pass: Callable[[Array], None] | None = None,
) -> tuple[Array, Array, Array]:
    """U (rows, rank), s and V (columns, rank) of `matrix`, less the outer product of the pair `minus`.

    Past the matrix's own rank, values and vectors are zero. `start` is a guess at V, and `each_pass` gets
    the singular values so far.
    """
    width = 16 * (rank // 16 + 1)  # some spare directions, and whole vector registers
    right = rng.standard_normal((matrix.shape[1], width), np.float32)
    if start is not None:
        right /= np.sqrt(len(right))
        right[:, : start.shape[1]] = start + 0.01 * right[:, : start.shape[1]]
    for number in range(passes):
        left = product(matrix, right)
        if minus:
            left -= np.outer(minus[0], minus[1] @ right)
        left = _orthonormal(left)[0]
        right = product(transposed, left)
        if minus:
            right -= np.outer(minus[1], minus[0] @ left)
        if number == passes - 1 or each_pass:
            right, values, axes = _orthonormal(right)
        if each_pass:
            each_pass(values[:rank])
    return transform(left, axes[:, :rank]), values[:rank], right[:, :rank]
