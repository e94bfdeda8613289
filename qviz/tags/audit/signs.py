"""What speaks for or against an item's having a tag, worked out without looking at whether it has.

Four estimates of the chance are made: a ridge regression on the item's vector, another on its vector and its other
tags, and the votes of its neighbours and of its partners. The regressions leave the item out, in closed form.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from qviz.dataset import Array
from qviz.numerics.parallel import product
from qviz.numerics.svd import gram, transform
from qviz.tags.audit.likeness import Likeness
from qviz.tags.audit.planting import Pairs

VECTOR_RIDGE = 2.0  # in squared lengths of a vector: as if two more items lay along every axis, with no tags
TAG_RIDGE = 30.0  # in items: two tags must meet about this often before one says much about the other
SOFTNESS = 0.3  # of a tag's share of the items; a regression cannot tell chances apart that are closer than this
LEAST_CHANCE = 0.05  # of that share; no estimate is lower, so that its logarithm stays finite
RAREST = 0.01  # of the items; a rarer tag's estimates are as noisy as those of one with this share
SIGNIFICANT = 3  # standard errors by which neighbours must share more tags than chance gives them


@dataclass(frozen=True, eq=False, repr=False)
class Signs:
    pairs: Pairs
    likeness: Likeness
    shares: Array  # of the items that have each tag
    regressions: tuple[Array, Array]  # like all that follow, items × tags
    votes: tuple[Array, Array]
    expected: Array  # the mean of those four
    lacking: Array  # the same, with 0 where the item has the tag

    @classmethod
    def of(cls, pairs: Pairs, likeness: Likeness) -> "Signs":
        """Estimate every item's chance of having every tag."""
        matrix, carried = pairs.matrix, pairs.matrix.toarray()
        shares = (matrix.sum(axis=0) + 1) / np.float32(len(carried) + 1)
        tagged = (np.diff(matrix.indptr) > 0).astype(np.float32)
        near, shared = (
            (product(voters, carried) + shares) / (voters @ tagged + 1)[:, None]
            for voters in (likeness.neighbours, likeness.partners)
        )
        by_vector, by_both = _on_vectors(carried, likeness.vectors), _on_tags_too(matrix, carried, likeness.vectors)
        expected = (by_vector + by_both + near + shared) / 4
        return cls(pairs, likeness, shares, (by_vector, by_both), (near, shared), expected, expected * (carried == 0))

    def features(self, asked: Pairs) -> Array:
        """A row of numbers for each of some pairs, whether or not they are among the catalogue's."""
        pairs, items, tags = self.pairs, asked.items, asked.tags
        n_items, n_tags = pairs.shape
        fits, shares = self.expected[pairs.items, pairs.tags], self.shares[tags]
        expected, present = self.expected[items, tags], asked.among(pairs)
        others = np.bincount(pairs.items, minlength=n_items)[items] - present
        regressions = [table[items, tags] for table in self.regressions]
        softness = SOFTNESS * (shares + RAREST)
        columns = [
            *regressions,
            *(np.log(np.logaddexp(0, each / softness) * softness + LEAST_CHANCE * shares) for each in regressions),
            *(np.log(table[items, tags]) for table in self.votes),
            expected,
            self.lacking.max(axis=1)[items],  # a wrong tag often stands in the place of a right one
            (np.bincount(pairs.items, fits, n_items)[items] - expected * present) / np.maximum(others, 1),
            (np.bincount(pairs.tags, fits, n_tags) / (np.bincount(pairs.tags, minlength=n_tags) + 1))[tags],
            np.log(shares),
            np.log1p(others),
            others == 0,
            np.log1p(self.likeness.ratings[items]),
            np.log(asked.weights),
        ]
        return np.column_stack(columns).astype(np.float64)


def follow_ratings(pairs: Pairs, likeness: Likeness) -> bool:
    """Whether neighbours have the same tags more often than their numbers of tags would give by chance."""
    lengths = np.diff(pairs.matrix.indptr)
    curves = np.column_stack([lengths > 0, np.log1p(lengths), np.sqrt(lengths), lengths])
    basis = linalg.orth(curves).astype(np.float32)  # the curves are too nearly parallel for single precision
    surplus = pairs.matrix.toarray() - transform(basis, basis.T @ pairs.matrix)
    agreement = np.einsum("it,it->i", surplus, product(likeness.neighbours, surplus)).round(6)
    # Mutual neighbours count twice, which at most doubles the variance.
    return bool(agreement.sum() > SIGNIFICANT * np.sqrt(2 * np.square(agreement).sum()))


def _on_vectors(carried: Array, vectors: Array) -> Array:
    """Each tag regressed on the centred vectors, and predicted for each item from all the others."""
    means = carried.mean(axis=0)
    solved = transform(vectors, np.linalg.inv(gram(vectors) + VECTOR_RIDGE * np.eye(vectors.shape[1])))
    leverage = np.einsum("ik,ik->i", solved, vectors) + np.float32(1 / len(vectors))
    residuals = carried - means - transform(solved, vectors.T @ carried)
    return np.asarray(carried - residuals / (1 - leverage[:, None]))


def _on_tags_too(matrix: sparse.csr_array, carried: Array, vectors: Array) -> Array:
    """Like `_on_vectors`, with the item's other tags as further features.

    With Z the centred features and P = (ZᵀZ + ridge)⁻¹, column t's regression on all the others has the residuals
    (ZP)_t / P_tt, and item i has the leverage z_iᵀ P z_i − (ZP)_it² / P_tt in it. So one inverse serves every tag.
    """
    n_items, n_tags = carried.shape
    means, by_tag = carried.mean(axis=0, dtype=np.float64), matrix.T.tocsr()
    cross = product(by_tag, vectors)
    products = np.block(
        [[product(by_tag, carried) - n_items * np.outer(means, means), cross], [cross.T, gram(vectors)]]
    )
    ridges = np.repeat([TAG_RIDGE, VECTOR_RIDGE], [n_tags, vectors.shape[1]])
    inverse = np.linalg.inv(products + np.diag(ridges)).astype(np.float32)
    means = means.astype(np.float32)
    solved = product(matrix, inverse[:n_tags]) + transform(vectors, inverse[n_tags:]) - means @ inverse[:n_tags]
    of_tags, of_vectors = solved[:, :n_tags], solved[:, n_tags:]
    leverage = np.einsum("it,it->i", of_tags, carried) - of_tags @ means + np.einsum("ik,ik->i", of_vectors, vectors)
    residuals = of_tags / np.diag(inverse)[:n_tags]
    return np.asarray(carried - residuals / (np.float32(1 - 1 / n_items) - leverage[:, None] + of_tags * residuals))
