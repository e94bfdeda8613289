"""Half-sweeps of least squares on the known ratings, with priors learnt by variational Bayes.

Each row (a user's state, an item's effects) has a mean x and a covariance S. Over the row's ratings,

    G = Σ (y yᵀ + S_y) / σ² + C⁻¹        b = Σ r y / σ² + C⁻¹ m

where y are the rows on the other side. x minimises ½ xᵀGx − bᵀx over the valid operators, and S = G⁻¹. The
prior mean m is a ridge regression on the row's features. It, the prior covariance C and the noise σ² are
re-estimated after every half-sweep, so nothing is left to tune.

An item with Z outcomes has one G for all of them, and Z − 1 copies of S, because they sum to the identity.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.dataset import Array
from qviz.numerics import kernels
from qviz.numerics.parallel import BLOCK, block_product, in_blocks
from qviz.numerics.svd import gram
from qviz.operators.feasible import Effects
from qviz.operators.solver import RowProblems, solve

RIDGE = 2.0  # on the prior mean's regression, so that it can be solved with more features than rows
IMAGINED_ROWS = 2  # rows that keep the old covariance, so that a tiny data set cannot collapse it
FLOATS_A_BLOCK = 2**21  # in one block's matrices G (8 MB), so that larger dimensions get fewer rows at a time


@dataclass(frozen=True, eq=False)
class Beliefs:
    """What one side's problems need to know of the other side."""

    means: Array  # (n · Z, K)
    moments: Array  # (n, K(K + 1)/2): the upper triangle of Σ_z (y_z y_zᵀ + S)

    @classmethod
    def of(cls, rows: Array, covariances: Array) -> "Beliefs":
        """For means (n, Z, K) and the covariances (n, F, F) of their last F coordinates."""
        n, outcomes, size = rows.shape
        rows = np.ascontiguousarray(rows, np.float32)
        moments = np.empty((n, size * (size + 1) // 2), np.float32)
        kernels.pack_moments(rows, covariances, np.float32(max(outcomes - 1, 1)), moments)
        return cls(rows.reshape(-1, size), moments)

    @classmethod
    def certain(cls, rows: Array) -> "Beliefs":
        """For rows (n, K) with no covariance."""
        return cls.of(rows[:, None], np.zeros((len(rows), 0, 0), np.float32))


@dataclass(frozen=True, eq=False)
class Prior:
    coefficients: Array  # (features, Z · F): m = features @ coefficients
    precision: Array  # (F, F): C⁻¹
    noise: float  # σ²
    fixed: float  # a state's coordinate 0, which is not among its F free ones; 0 for effects


@dataclass(frozen=True)
class Evidence:
    """One side's ratings."""

    rated: sparse.csr_array  # rows × other rows; only the pattern counts
    targets: sparse.csr_array  # r, as (row, outcome) × (other row, outcome)

    def sums(self, other: Beliefs, block: slice) -> tuple[Array, Array]:
        """For a block of rows, Σ (y yᵀ + S) packed, and Σ r y as (rows, Z, K)."""
        outcomes = self.targets.shape[0] // self.rated.shape[0]
        pulls = block_product(self.targets, other.means, slice(block.start * outcomes, block.stop * outcomes))
        squares = block_product(self.rated, other.moments, block, weighted=False)
        return squares, pulls.reshape(len(squares), outcomes, -1)


def row_problems(squares: Array, pulls: Array, prior: Prior, features: Array) -> RowProblems:
    """G and b of some rows, from the two results of `Evidence.sums` and the rows' features (rows, features)."""
    free = len(prior.precision)
    if prior.precision.shape != (free, free) or squares.shape[1] < free * (free + 1) // 2:
        raise ValueError("The prior does not match the moments.")  # the kernel checks no bounds
    if prior.fixed:
        pulls = pulls[..., 1:] - prior.fixed * squares[:, None, 1 : free + 1]
    grams = np.empty((len(pulls), free, free), np.float32)
    kernels.unpack_grams(squares, np.float32(1 / prior.noise), prior.precision, grams)
    centres = (features @ prior.coefficients).reshape(-1, free)
    return RowProblems(grams, pulls / prior.noise + (centres @ prior.precision).reshape(pulls.shape))


class Rows:
    """The users or the items, while they are being fitted."""

    def __init__(self, evidence: Evidence, features: Array, prior: Prior, feasible: Effects | None) -> None:
        self.evidence, self.features, self.prior, self.feasible = evidence, features, prior, feasible
        # Rows with no ratings take the prior, and have no say in it.
        self.seen = np.diff(evidence.rated.indptr) > 0
        self.seen_features = features[self.seen]
        ridge = np.diag([1e-6, *[RIDGE] * (features.shape[1] - 1)])
        self.leverage = np.linalg.inv(gram(self.seen_features) + ridge)
        self.least_noise = 0.01 * prior.noise
        self.energy = float(np.einsum("i,i", *[evidence.targets.data] * 2, dtype=np.float64))

    def update(self, other: Beliefs, freedom: int, steps: int) -> Beliefs:
        """Solve every row against the other side, then learn the prior from `freedom` observed numbers."""
        prior = self.prior
        n, size = len(self.features), other.means.shape[1]
        free = len(prior.precision)
        means = np.empty((n, prior.coefficients.shape[1] // free, size), np.float32)
        means[..., 0] = prior.fixed
        moments = np.empty((n, other.moments.shape[1]), np.float32)
        occurrences = (2 - np.eye(size, dtype=np.float32))[np.triu_indices(size)]

        def solve_block(block: slice) -> tuple[Array, float]:
            squares, pulls = self.evidence.sums(other, block)
            problems = row_problems(squares, pulls, prior, self.features[block])
            means[block, :, size - free :], covariances = solve(problems, self.feasible, steps)
            moments[block] = Beliefs.of(means[block], covariances).moments
            squares *= moments[block]
            error = squares @ occurrences - 2 * np.einsum("nzk,nzk->n", means[block], pulls)
            uncertainty = self.seen[block].astype(np.float32) @ covariances.reshape(len(pulls), -1)
            return uncertainty.reshape(free, free).astype(np.float64), float(error.sum(dtype=np.float64))

        parts = in_blocks(solve_block, n, int(np.clip(FLOATS_A_BLOCK // size**2, kernels.LANES, BLOCK)))
        uncertainty, error = (np.sum(part, axis=0) for part in zip(*parts, strict=True))
        self.prior = self._learn(means[self.seen, :, size - free :], uncertainty, (self.energy + error) / freedom)
        return Beliefs(means.reshape(-1, size), moments)

    def _learn(self, rows: Array, uncertainty: Array, noise: float) -> Prior:
        n, outcomes, free = rows.shape
        centre = rows.reshape(n, -1).mean(axis=0)
        flat = rows.reshape(n, -1) - centre
        explained = (self.seen_features.T @ flat).astype(np.float64)
        coefficients = self.leverage @ explained
        scatter = (gram(flat) - coefficients.T @ explained).reshape(outcomes, free, outcomes, free)
        covariance = np.einsum("zizj->ij", scatter) / max(outcomes - 1, 1) + uncertainty
        covariance = (covariance + IMAGINED_ROWS * np.linalg.inv(self.prior.precision)) / (n + IMAGINED_ROWS)
        # Unused directions shrink for ever, as does a perfect fit's noise. Floors keep G within float32's reach.
        variances, axes = np.linalg.eigh((covariance + covariance.T) / 2)
        variances = variances.clip(1e-4 * np.abs(variances).mean(), 1)
        coefficients[0] += centre
        precision = np.ascontiguousarray((axes / variances) @ axes.T, np.float32)
        return Prior(coefficients.astype(np.float32), precision, max(float(noise), self.least_noise), self.prior.fixed)
