"""Whether two sets differ in the share of their members that have a trait. Each member counts once.

The sets may overlap, so members fall in three parts: the first set's own, the shared ones and the second's own. With
x = 1 for a member that has the trait, the difference of the shares is Σ w·x, where

    w = [in the first] / its size − [in the second] / its size.

Under chance the trait is dealt at random among the members of a stratum, which gives that sum a known variance and
skew. For sets that do not overlap this is the Cochran–Mantel–Haenszel statistic. Its tail is taken from a Poisson
variable with the same variance and skew: the normal curve would call a rare trait in a small set a finding.
"""

import numpy as np
from scipy import sparse, special

from qviz.dataset import Array

PARTS = 3  # the first set's own members, the shared ones, and the second set's own
Z_95 = 1.959964  # standard errors on each side of a 95% interval
LEAST_SKEW = 0.02  # as a share of the largest step; a Poisson tail with so little is the normal one


def parts_of(first: Array, second: Array) -> Array:
    """For two masks of rows, each row's part: 0, 1 or 2, and −1 for a row in neither set."""
    return np.array([-1, 0, 2, 1])[first + 2 * second]


def in_each(by_part: Array) -> tuple[Array, Array]:
    """From counts shaped (strata, PARTS, traits), those of the first set and of the second."""
    own, shared, other = by_part.sum(axis=0)
    return own + shared, shared + other


def tally(held: sparse.csr_array, parts: Array, strata: Array) -> Array:
    """How many rows have each trait, shaped (strata, PARTS, traits). `held` has an entry for each such row."""
    traits, levels = held.shape[1], int(strata.max(initial=0)) + 1
    cells = np.where(parts < 0, levels * PARTS, strata * PARTS + parts)  # rows in neither set go to a spare cell
    keys = np.repeat(cells * traits, np.diff(held.indptr))
    keys += held.indices
    counts = np.bincount(keys, minlength=(levels * PARTS + 1) * traits)
    return counts[: levels * PARTS * traits].reshape(levels, PARTS, traits)


def wilson(counts: Array, sizes: Array) -> tuple[Array, Array]:
    """The ends of each share's 95% interval, after Wilson. With no members it runs from 0 to 1."""
    centre = (counts + Z_95**2 / 2) / (sizes + Z_95**2)
    reach = Z_95 * np.sqrt(counts * (sizes - counts) / np.maximum(sizes, 1) + Z_95**2 / 4) / (sizes + Z_95**2)
    return (centre - reach).clip(0, 1), (centre + reach).clip(0, 1)


def difference_test(counts: Array, sizes: Array) -> tuple[Array, Array]:
    """For each trait, the first set's share less the second's among members of one stratum, and its two-sided p.

    Args:
        counts: Members with the trait, shaped (strata, PARTS, traits).
        sizes: Members for whom it is known. The last axis may have length 1.
    """
    first, second = (1 / np.maximum(size, 1) for size in in_each(sizes))
    weights = np.stack([first, first - second, -second])
    members = sizes.sum(axis=1)
    centred = weights - ((sizes * weights).sum(axis=1) / np.maximum(members, 1))[:, None]
    squares, cubes = ((sizes * centred**power).sum(axis=1) for power in (2, 3))
    share = counts.sum(axis=1) / np.maximum(members, 1)
    spread = share * (1 - share) * (members / np.maximum(members - 1, 1))
    total = np.einsum("spt,spt->t", counts, np.broadcast_to(centred, counts.shape))
    variance = (spread * squares).sum(axis=0)
    third = (spread * (1 - 2 * share) * (cubes * members / np.maximum(members - 2, 1))).sum(axis=0)

    present = sizes.sum(axis=0) > 0
    step = np.where(present, weights, -1).max(axis=0) - np.where(present, weights, 1).min(axis=0)
    usable = (variance > 1e-12 * step**2) & (step > 0)
    step, variance = np.where(usable, step, 1), np.where(usable, variance, 1)
    jump = np.maximum(np.sign(total) * third / variance, LEAST_SKEW * step)
    mean = variance / jump**2
    beyond = np.maximum(np.abs(total) - step / 2, 0) / jump
    p = np.where(usable, np.minimum(2 * special.gammainc(mean + beyond + 0.5, mean), 1), 1)

    # What Σ w·x would be for a difference of 1 within every stratum.
    unit = np.maximum(squares.sum(axis=0), 1e-300) / np.maximum((sizes * weights**2).sum(axis=(0, 1)), 1e-300)
    return np.where(usable, total / unit, 0), p
