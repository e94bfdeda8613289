"""Lists that cover a person's tastes and are not filled by one series.

A list is picked an item at a time from the model's best. Each costs log(its rank + 3), plus a penalty for what it
repeats of the list so far, or of a series that the person turned down. A taste that has fallen behind its share of
the list gets the next place.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

import numpy as np
from scipy import sparse

from qviz.checks import check_choice, check_whole
from qviz.dataset import Array, Scale
from qviz.models.base import Model
from qviz.models.preferences import preferences
from qviz.recommend.duplicates import REPEAT_FROM, repeats, with_namesakes
from qviz.recommend.person import Person
from qviz.recommend.taste_groups import Taste, liked_rows, taste_space

CANDIDATES = 100  # beyond the list's own length; an item from further down would never be worth its rank
RANK_OFFSET = 3  # evens out the first few ranks, which are about equally good
TASTE_PICKS = 3  # recommendations that each taste has for itself, however short the list
SPREAD_POWER = 4  # of the cosine in the penalty for spread, so that only close items feel it
MOST_DISLIKES = 50  # whose series are looked up for one person, the strongest first, since each takes a pass of its own
PEOPLE_AT_ONCE = 1024  # whose candidates are held together, which bounds the memory


@dataclass(frozen=True)
class Variety:
    penalty: float  # for a full repeat, which then counts as e^penalty times as far down the ranking
    quota: float  # the part of its share of the list that each taste is sure of
    spread: float  # a further penalty for an item whose vector is that of one in the list, fading with their cosine


VARIETIES = {"none": Variety(0, 0, 0), "some": Variety(1.5, 0.5, 0), "much": Variety(3, 1, 2)}
USUAL_VARIETY = "some"


@dataclass(frozen=True, eq=False)
class Candidates:
    """What one person's list is picked from: the model's best items, and then the best of any taste that they miss."""

    model: Model
    items: Array  # rows, best first
    scores: Array  # raw
    taste_of: Array  # each item's position in `tastes`, or −1
    tastes: list[Taste]
    likes: Array  # item rows
    dislikes: Array  # item rows

    def pick(self, n: int, variety: str) -> Array:
        """The positions of a list of n, in its order. It is shorter where there are too few."""
        check_choice("variety", variety, VARIETIES)
        return self._pick(min(n, len(self.items)), VARIETIES[variety], np.ones(len(self.items), bool))

    def pick_for(self, taste: int, variety: str) -> Array:
        """The positions of the own recommendations of the taste at this position."""
        own = self.taste_of == taste
        return self._pick(min(TASTE_PICKS, int(own.sum())), replace(VARIETIES[variety], quota=0), own)

    @cached_property
    def _turned_down(self) -> Array:
        """How far each item repeats one that the person disliked, in a series of which they liked nothing."""
        repeat, count = repeats(self.model.data), len(self.items)
        rows, worst = np.concatenate([self.items, self.likes]), np.zeros(count)
        for row in self.dislikes.tolist():
            repeated = repeat(row, rows)
            if repeated[count:].max(initial=0) < REPEAT_FROM:
                worst = np.maximum(worst, repeated[:count])
        return worst

    def _pick(self, n: int, variety: Variety, allowed: Array) -> Array:
        if not variety.penalty:
            return np.flatnonzero(allowed)[:n]
        repeat, vectors = repeats(self.model.data), taste_space(self.model).vectors[self.items]
        costs = np.where(allowed, np.log(np.arange(len(allowed)) + RANK_OFFSET), np.inf)
        costs += variety.penalty * self._turned_down
        fresh = allowed & (self._turned_down < REPEAT_FROM)  # neither in the list nor a repeat of anything
        places = [0] * len(self.tastes)
        picked: list[int] = []
        while len(picked) < n:
            owed = self._owed(places, len(picked), n, variety.quota) & fresh
            best = int(np.where(owed, costs, np.inf).argmin() if owed.any() else costs.argmin())
            picked.append(best)
            if len(picked) == n:
                break  # finding an item's series is the slowest step, and the last one's is not needed
            if self.taste_of[best] >= 0:
                places[self.taste_of[best]] += 1
            repeated = repeat(int(self.items[best]), self.items)
            fresh &= repeated < REPEAT_FROM
            costs += variety.penalty * repeated
            if variety.spread:
                costs += variety.spread * (vectors @ vectors[best]).clip(0) ** SPREAD_POWER
            costs[best] = np.inf
        return np.array(picked, int)

    def _owed(self, places: list[int], filled: int, n: int, quota: float) -> Array:
        """A mask of the candidates whose taste the next place is kept for, given how many places each taste has."""
        shares = [taste.share for taste in self.tastes]
        # A taste that is worth half a place or more gets one before the list ends.
        due = [quota > 0 and not held and share * n >= 0.5 for held, share in zip(places, shares, strict=True)]
        if sum(due) < n - filled:
            due = [held < int(quota * share * (filled + 1)) for held, share in zip(places, shares, strict=True)]
        return np.array([*due, False])[self.taste_of]


def candidates(
    model: Model, factors: Array, ratings: sparse.csr_array, n: int, among: Array | None = None
) -> Iterator[Candidates]:
    """The candidates for each person's list of n, without what they rated or what has the same name as that.

    Args:
        model: Any kind of model.
        factors: The people's factors (people, K).
        ratings: Their ratings, people × items.
        n: The length of the lists that will be picked.
        among: A mask of the items that may be listed, or None for all.
    """
    check_whole("n", n, 1, 2**30)
    data, space = model.data, taste_space(model)
    for start in range(0, len(factors), PEOPLE_AT_ONCE):
        some, rated = factors[start : start + PEOPLE_AT_ONCE], ratings[start : start + PEOPLE_AT_ONCE]
        barred = with_namesakes(data, rated)
        best, raw = model.top(some, rated, n + CANDIDATES, among, barred)
        opinions = zip(liked_rows(rated, data.scale), _disliked_rows(rated, data.scale), strict=True)
        for at, (likes, dislikes) in enumerate(opinions):
            items, scores, tastes = best[at][best[at] >= 0], raw[at][best[at] >= 0], space.tastes(likes)
            found = Candidates(model, items, scores, space.assign(items, tastes), tastes, likes, dislikes)
            if len(items) == n + CANDIDATES and (lacking := _lacking(found, n)).any():
                found = _topped_up(found, lacking, Person(some[at], rated[[at]]), among)
            yield found


def _disliked_rows(ratings: sparse.csr_array, scale: Scale) -> list[Array]:
    """The item rows that each of these people disliked most."""
    cuts, found = ratings.indptr[1:-1], []
    for rows, liking in zip(
        np.split(ratings.indices, cuts), np.split(preferences(ratings, scale).data, cuts), strict=True
    ):
        worst = np.argsort(liking, kind="stable")[:MOST_DISLIKES]
        found.append(rows[worst[liking[worst] < 0]])
    return found


def _lacking(found: Candidates, n: int) -> Array:
    """How many more candidates each taste needs for a list of n."""
    held = np.bincount(found.taste_of + 1, minlength=len(found.tastes) + 1)[1:]
    needed = np.array([max(TASTE_PICKS, ceil(taste.share * n)) for taste in found.tastes], int)
    return np.asarray(np.maximum(needed - held, 0))


def _topped_up(found: Candidates, lacking: Array, person: Person, among: Array | None) -> Candidates:
    """With as many more of each taste's best items as it is lacking."""
    model = found.model
    taste_of = taste_space(model).assign(slice(None), found.tastes)
    left = np.ones(len(taste_of), bool) if among is None else among.copy()
    left[found.items] = False
    barred = with_namesakes(model.data, person.ratings)
    items, scores = found.items, found.scores
    for taste in np.flatnonzero(lacking):
        best, raw = model.top(person.factor[None], person.ratings, lacking[taste], left & (taste_of == taste), barred)
        items, scores = np.append(items, best[best >= 0]), np.append(scores, raw[best >= 0])
    return replace(
        found, items=items, scores=scores, taste_of=np.append(found.taste_of, taste_of[items[len(found.items) :]])
    )
