"""Operators as real vectors.

In an orthonormal basis of the Hermitian D × D matrices an operator is a vector of length D², and tr(ρE) is a
dot product. Coordinate 0 lies along the identity, so every state has 1/√D there and is free in the rest.
The nonnegative model keeps only the D diagonal coordinates.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import helmert

from qviz.dataset import Array
from qviz.numerics import kernels
from qviz.numerics.parallel import in_blocks


@dataclass(frozen=True)
class Space:
    """Hermitian matrices of size `dimension`, or only the diagonal ones."""

    dimension: int
    diagonal: bool = False

    @property
    def size(self) -> int:
        """The number of real coordinates."""
        return self.dimension if self.diagonal else self.dimension**2

    @cached_property
    def identity(self) -> Array:
        """The coordinates (K,) of the identity matrix. A dot product with them is a trace."""
        return np.sqrt(np.float32(self.dimension)) * np.eye(1, self.size, dtype=np.float32)[0]

    @property
    def mixed(self) -> Array:
        """The state I/D, which prefers no direction."""
        return self.identity / self.dimension

    @cached_property
    def _helmert(self) -> Array:
        """Orthonormal rows that span the diagonals, the first of them constant."""
        return np.asarray(helmert(self.dimension, full=True))

    @property
    def axes(self) -> Array:
        """Coordinates (D, K) of the projectors onto the D axes: a diagonal times this gives its coordinates."""
        return np.pad(self._helmert.T, [(0, 0), (0, self.size - self.dimension)])

    def matrices(self, coordinates: Array) -> Array:
        """Complex matrices (…, D, D) from coordinates (…, K)."""
        dim = self.dimension
        out = np.zeros((*coordinates.shape[:-1], dim, dim), np.complex128)
        out[..., range(dim), range(dim)] = coordinates[..., :dim] @ self._helmert
        if not self.diagonal:
            p, q = np.triu_indices(dim, 1)
            out[..., p, q] = (coordinates[..., dim::2] + 1j * coordinates[..., dim + 1 :: 2]) / np.sqrt(2)
            out[..., q, p] = out[..., p, q].conj()
        return out

    def coordinates(self, matrices: Array) -> Array:
        """Coordinates (…, K) of Hermitian matrices (…, D, D). A diagonal space keeps their diagonals."""
        dim = self.dimension
        out = np.empty((*matrices.shape[:-2], self.size))
        out[..., :dim] = np.diagonal(matrices, axis1=-2, axis2=-1).real @ self._helmert.T
        if not self.diagonal:
            p, q = np.triu_indices(dim, 1)
            out[..., dim::2] = np.sqrt(2) * matrices[..., p, q].real
            out[..., dim + 1 :: 2] = np.sqrt(2) * matrices[..., p, q].imag
        return out

    def eigenvalues(self, coordinates: Array) -> Array:
        """Eigenvalues (n, D), in no order, of operators (n, K)."""
        blocks = in_blocks(lambda block: self._diagonalise(coordinates[block])[0], len(coordinates))
        return np.concatenate(blocks)

    def map_spectrum(self, coordinates: Array, change: Callable[[Array], Array]) -> Array:
        """Operators (…, K) with the same eigenvectors, and eigenvalues (n, D) passed through `change`."""
        flat = coordinates.reshape(-1, self.size)
        out = np.empty(flat.shape, np.float32)
        to_diagonal = self._helmert.astype(np.float32)

        def fill(block: slice) -> None:
            values, vectors = self._diagonalise(flat[block])
            values = np.ascontiguousarray(change(values), np.float32)
            if vectors is None:
                out[block] = values
            else:
                kernels.recompose(values, vectors, out[block])
            out[block, : self.dimension] = out[block, : self.dimension] @ to_diagonal.T

        in_blocks(fill, len(flat))
        return out.reshape(coordinates.shape)

    def _diagonalise(self, coordinates: Array) -> tuple[Array, Array | None]:
        dim = self.dimension
        entries = np.array(coordinates, np.float32, order="C")
        entries[:, :dim] = entries[:, :dim] @ self._helmert.astype(np.float32)
        if self.diagonal:
            return entries, None
        values = np.empty((len(entries), dim), np.float32)
        vectors = np.empty((-(-len(entries) // kernels.LANES), dim, 2 * dim, kernels.LANES), np.float32)
        kernels.diagonalise(entries, values, vectors)
        return values, vectors
