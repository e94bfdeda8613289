"""What each tag's operator says by itself: whether it is more than chance, how broad it is, and how well defined.

The words are those for item tags. For user attributes, read "member" as a user and "audience" as the items.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special

from qviz.dataset import Array
from qviz.numerics.parallel import product
from qviz.numerics.svd import principal_axes, transform, unit_rows
from qviz.tags.inclusion import fan_matrix
from qviz.vocabulary.uses import marks

FALSE_DISCOVERIES = 0.05  # the customary rate: the expected share of random tags among those that pass
CATALOGUE_SAMPLE = 4000  # items that stand for the catalogue, so that the cost does not grow with it
FEWEST_FOR_TREND = 30  # items; among fewer, a curve would also take away what sets tags apart
RESAMPLES = 40  # gives a confidence in steps of 2.5%; each one costs a pass over all tagged items
TINY = 1e-30  # keeps divisions and logarithms finite, and is still within float32's range


@dataclass(frozen=True, eq=False, repr=False)
class Profiles:
    """Tags as sets of operators. Two operators are alike when their responses are correlated over the audience."""

    members: sparse.csr_array  # tags × items: weights up to 1, which differ only where there are votes
    factors: Array  # (items, K)
    audience: Array  # (users, K), centred
    support: Array  # (items,): how much liking each item received
    placed: Array  # (items,): a mask of those with enough ratings for their direction to mean something

    @cached_property
    def sizes(self) -> Array:
        """The number of items that carry each tag."""
        return np.diff(self.members.indptr)

    @cached_property
    def totals(self) -> Array:
        """The sum of each tag's weights."""
        return np.asarray(self.members.sum(axis=1) + TINY)

    @cached_property
    def operators(self) -> Array:
        """(tags, K): the weighted mean of the factors of each tag's items."""
        return np.asarray(product(self.members, self.factors) / self.totals[:, None], np.float32)

    @cached_property
    def extents(self) -> Array:
        """Each tag's size, with an item counting by the root of its weight: a few votes count, if less than many."""
        return np.asarray(self.members.sqrt().sum(axis=1) + TINY)

    @cached_property
    def carrying(self) -> Array:
        """Tags × tags: entry (s, t) is the share of s's items that carry t too, with items counting as in `extents`."""
        roots = self.members.sqrt()
        return np.asarray((roots @ roots.T).toarray() / self.extents[:, None])

    @cached_property
    def coverage(self) -> Array:
        """Each tag's share of all items, counted as in `extents`: what `carrying` would be by chance."""
        return np.asarray(self.extents / self.members.shape[1])

    @cached_property
    def responses(self) -> Array:
        """Tags × users, each row centred."""
        return np.asarray(self.operators @ self.audience.T)

    @cached_property
    def shared_fans(self) -> Array:
        """Tags × tags: entry (s, t) is the share of s's fans who are drawn to t."""
        return fan_matrix(self.responses)

    @cached_property
    def similarity(self) -> Array:
        """Tags × tags: the correlation of two tags' responses over the audience."""
        return np.asarray(self._directions @ self._directions.T)

    @cached_property
    def coherence(self) -> Array:
        """1 if all of a tag's items appeal to the same people, and near 0 if their appeals cancel out."""
        return np.asarray(self._strength(self.operators) * self.totals / (self.members @ self._lengths + TINY))

    @cached_property
    def breadth(self) -> Array:
        """log(variety · reach² · spread). None of the three grows with the number of items that carry the tag.

        Variety is 1 / coherence. Reach is how much of the whole catalogue appeals to the tag's fans. Spread is the
        liking that its items received over how far that liking sets users apart. Each alone fails somewhere:
        a parent's items may all be alike, a niche may have many lookalikes, and a hit may be narrow.
        """
        return self._breadth(self.operators * self.totals[:, None], np.ones(len(self.factors), np.float32))

    @cached_property
    def distinctness(self) -> Array:
        """How far the mean direction of a tag's items lies from that of all items. Random sets score about 1."""
        chosen = self.members[:, self.placed]
        squares, sums = chosen.multiply(chosen).sum(axis=1), product(chosen, self._centred)
        variance = np.square(self._centred).sum() / len(self._centred)
        return np.asarray(np.linalg.norm(sums, axis=1) / np.sqrt(squares * variance + 1e-12))

    @cached_property
    def chance(self) -> Array:
        """The chance that as many items, drawn at random, would be as distinct.

        The squared distinctness of a random set is a weighted sum of χ² variables; three moments of it are matched.
        """
        weights = np.square(principal_axes(self._centred)[0]) + TINY
        weights /= weights.sum()
        second, third = np.sum(weights**2), np.sum(weights**3)
        chosen = self.members[:, self.placed]
        effective = np.square(chosen.sum(axis=1)) / (chosen.multiply(chosen).sum(axis=1) + TINY)
        left_over = 1 - effective / len(self._centred)
        statistic = np.where(left_over > 0, self.distinctness**2 / np.maximum(left_over, 1e-6), 0)
        freedom = second**3 / third**2
        return np.asarray(special.chdtrc(freedom, np.maximum(freedom + (statistic - 1) * second / third, 0)))

    @cached_property
    def real(self) -> Array:
        """A mask of the tags that can be told from random sets, by Benjamini and Hochberg's rule."""
        from scipy.stats import false_discovery_control

        discovered = false_discovery_control(np.nan_to_num(self.chance, nan=1.0)) <= FALSE_DISCOVERIES
        return np.asarray(discovered & (marks(self.members) @ self.placed > 1))

    @cached_property
    def resamples(self) -> tuple[Array, Array, Array]:
        """A bootstrap: operators (tags, B, K), breadths (tags, B) and the users' weights (B, users)."""
        rng = np.random.default_rng(0)
        operators, breadths = [], []
        for _ in range(RESAMPLES):
            weights = rng.standard_exponential(len(self.factors), np.float32)
            sums = product(self.members, self.factors * weights[:, None])
            operators.append(sums / (self.members @ weights + TINY)[:, None])
            breadths.append(self._breadth(sums, weights))
        users = rng.standard_exponential((RESAMPLES, len(self.audience)), np.float32)
        return np.stack(operators, axis=1), np.stack(breadths, axis=1), users

    @cached_property
    def fingerprints(self) -> list[int]:
        """For each tag, a number that changes with its items or their weights, and with nothing else."""
        return [hash((self.rows(tag).tobytes(), self.weights(tag).tobytes())) for tag in range(len(self.sizes))]

    def rows(self, tag: int) -> Array:
        """The rows of the items that carry a tag."""
        return np.asarray(self.members.indices[self.members.indptr[tag] : self.members.indptr[tag + 1]])

    def weights(self, tag: int) -> Array:
        """The weights of those items."""
        return np.asarray(self.members.data[self.members.indptr[tag] : self.members.indptr[tag + 1]])

    def typicality(self, tag: int) -> Array:
        """For each of a tag's items, the correlation of its responses with the tag's."""
        rows = self.rows(tag)
        return np.asarray(self._vectors[rows] @ self._directions[tag] / (self._lengths[rows] + TINY))

    def _breadth(self, sums: Array, weights: Array) -> Array:
        def log(values: Array) -> Array:
            return np.asarray(np.log(values + TINY))

        strength = log(self._strength(sums))
        variety = log(self.members @ (weights * self._lengths)) - strength
        spread = log(self.members @ (weights * self.support)) - strength
        return np.asarray(variety + log(self._squared_reach) + spread)

    def _strength(self, operators: Array) -> Array:
        """The standard deviation of the responses to each operator."""
        return np.asarray(np.linalg.norm(operators @ self._axes, axis=1))

    @cached_property
    def _squared_reach(self) -> Array:
        return np.asarray(np.square(self._catalogue.clip(0)).mean(axis=1))

    @cached_property
    def _axes(self) -> Array:
        spread, axes = principal_axes(self.audience)
        return np.asarray(axes * spread / np.sqrt(len(self.audience)), np.float32)

    @cached_property
    def _vectors(self) -> Array:
        return transform(self.factors, self._axes)

    @cached_property
    def _lengths(self) -> Array:
        return np.asarray(np.linalg.norm(self._vectors, axis=1))

    @cached_property
    def _directions(self) -> Array:
        return unit_rows(self.operators @ self._axes)

    @cached_property
    def _centred(self) -> Array:
        """The items' directions, less what popularity explains: even in shuffled ratings, hits resemble each other."""
        units = unit_rows(self._vectors[self.placed])
        support = np.log1p(self.support[self.placed])
        degree = 2 if len(units) >= FEWEST_FOR_TREND else 0
        trend = np.vander(support - support.mean(), degree + 1).astype(np.float64)
        return np.asarray(units - trend @ np.linalg.lstsq(trend, units)[0], np.float32)

    @cached_property
    def _catalogue(self) -> Array:
        """Each tag's correlation with an even sample of all items, in which an item counts by its strength."""
        reached = np.cumsum(self._lengths, dtype=np.float64)
        rows = np.searchsorted(reached, (np.arange(CATALOGUE_SAMPLE) + 0.5) * reached[-1] / CATALOGUE_SAMPLE)
        return np.asarray(self._directions @ unit_rows(self._vectors[rows]).T)
