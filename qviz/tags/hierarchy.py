"""From inclusion scores to a tree. Tags are row numbers, and entry (s, t) of a matrix is about s within t.

Only the operators' scores can make a link. The items that two tags share can veto one.
"""

from dataclasses import dataclass

import numpy as np

from qviz.dataset import Array
from qviz.tags.profiles import TINY, Profiles

# These settings are judgements, developed on the planted trees and real data of docs/tags.md.
CURATED_EPSILON = 0.15  # the default share of a tag's fans who may be exceptions
FREE_EPSILON = 0.22  # the same for tags that people chose freely, whose true links score lower
LITTLE = 0.25  # an overlap or a lead in size too small to give a direction, and a score too low for an ancestor
RIVAL = 0.9  # of the share of its items in its best container, which a tag must have in any other
FAR_SHORT = 0.5  # a share of items that falls short of another by this much is plainly the smaller
NEARLY_ALL = 0.975  # a score that counts as whole inclusion, and the similarity of equivalent tags


@dataclass(frozen=True, eq=False, repr=False)
class Constraints:
    """What holds whatever the scores are."""

    bands: Array  # a symmetric mask of the pairs that are steps of one scale
    rejected: Array  # a mask of the links that the user rejected
    placed: dict[int, int]  # the parents that the user chose, or −1, the latest last

    @property
    def barred(self) -> Array:
        """A mask of the pairs in which the second may be no ancestor of the first."""
        return np.asarray(self.bands | self.rejected)


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    parents: Array  # −1 for a root
    within: Array  # a mask of every inclusion that passes; it has no cycles
    equivalent: Array  # a symmetric mask
    withheld: Array  # for a root, the parent that it lost to a clash among the ancestors, or −1
    yours: Array  # a mask of the tags that the user placed


def inside(profiles: Profiles) -> Array:
    """A mask of the pairs that share enough items to show that the first is the smaller, and cannot hold the second."""
    return np.asarray((profiles.carrying >= LITTLE) & (profiles.extents > profiles.extents[:, None]))


def heights(profiles: Profiles) -> Array:
    """Each tag's breadth, raised where needed to just above that of the tags `inside` it. Links only run upward."""
    raised, held = profiles.breadth.astype(float), inside(profiles)
    for tag in np.argsort(profiles.extents).tolist():
        raised[tag] = max(raised[tag], np.nextafter(raised[held[:, tag]].max(initial=-np.inf), np.inf))
    return np.asarray(raised)


def eligible(profiles: Profiles) -> Array:
    """The pairs that may be linked if their score is high enough."""
    rank = np.argsort(np.argsort(heights(profiles), kind="stable"))
    return np.asarray(np.outer(profiles.real, profiles.real) & (profiles.similarity > 0) & (rank > rank[:, None]))


def matching_epsilon(scores: Array, allowed: Array, count: int) -> float:
    """The ε at which `count` tags lie within another: a default for measures that have no usual range."""
    needed = np.sort(1 - np.where(allowed, scores, 0).max(axis=1))
    return float(np.clip(np.ceil(100 * needed[count - 1]) / 100, 0.01, 0.99)) if count else 0.01


def arrange(profiles: Profiles, scores: Array, epsilon: float, constraints: Constraints) -> Hierarchy:
    """Give each tag its best container, unless that would put its branch under an ancestor that it is alien to."""
    passing, barred = scores >= 1 - epsilon, constraints.barred
    within = _borne_out(profiles, eligible(profiles) & ~barred, passing)
    equivalent = _equivalent(profiles, passing & ~barred)
    # Some measures score low throughout, and so have a large ε; their scores are scaled up to match.
    forest = _Forest(np.maximum(scores / min(1 - epsilon + LITTLE, 1), profiles.carrying), barred)
    wanted = _best_containers(profiles, scores, epsilon, within)
    # A tag with a bar waits until the other chains are known, so that its bar costs no other tag a link.
    waiting = np.asarray(barred.any(axis=1))
    forest.link(np.where(waiting, -1, wanted))
    # A branch that was cut loose gets a second try, but only directly under a root.
    loose = np.asarray(forest.parents < 0)
    open_to = within & loose[:, None] & (loose | waiting[:, None]) & ~forest.blocked()
    forest.link(_best_containers(profiles, scores, epsilon, open_to))
    parents = _without_chains(forest.parents, equivalent)
    withheld = np.where(parents < 0, wanted, -1)
    yours = np.zeros(len(parents), bool)
    for tag, parent in constraints.placed.items():
        _move(parents, yours, tag, parent)
    return Hierarchy(parents, within, equivalent, withheld, yours)


def _borne_out(profiles: Profiles, allowed: Array, passing: Array) -> Array:
    """Neighbours share an audience too, so a container that has few of a tag's items is vetoed.

    "Few" is beside the tag's other containers, the other broader tags, and what is usual for a link in this data.
    So where no item has two tags, nothing is vetoed.
    """
    carrying = profiles.carrying
    # Two tags of about one size that share some items, but not most, lie side by side.
    side_by_side = (carrying >= LITTLE) & (carrying < FAR_SHORT) & ((1 - LITTLE) * carrying < carrying.T)
    within = allowed & passing & ~side_by_side
    if not within.any():
        return within
    held = np.where(within, carrying, 0)
    best, best_of_all = held.max(axis=1), np.where(allowed, carrying, 0).max(axis=1)
    usual = np.median(best[within.any(axis=1)])
    # People apply a broad tag more readily than a middle one, so a container that lies within the best needs fewer.
    in_between = within[:, held.argmax(axis=1)].T & (carrying >= FAR_SHORT)
    needed = np.maximum(np.where(in_between, 1 - LITTLE, RIVAL) * best[:, None], FAR_SHORT * best_of_all[:, None])
    # A container that is no larger than the tag has only shared items to show for it.
    no_larger = RIVAL * carrying < carrying.T
    needed[no_larger] = needed[no_larger].clip(min=usual - LITTLE)
    # A large tag has many of any tag's items, even of one that cuts across it, so only the share beyond chance counts.
    beyond_chance = ((carrying - profiles.coverage) / (1 - profiles.coverage + TINY)).clip(0)
    return np.asarray(within & (carrying >= needed) & (beyond_chance >= usual - FAR_SHORT))


def _equivalent(profiles: Profiles, passing: Array) -> Array:
    """Tags with one audience, unless one has just a part of the other's items."""
    forward, backward = profiles.carrying, profiles.carrying.T
    a_part = inside(profiles) & (backward < np.where(forward >= NEARLY_ALL, RIVAL, FAR_SHORT) * forward)
    alike = passing & (profiles.shared_fans >= NEARLY_ALL) & (profiles.similarity >= NEARLY_ALL) & ~a_part
    return np.asarray(alike & alike.T & np.outer(profiles.real, profiles.real) & ~np.eye(len(alike), dtype=bool))


def _best_containers(profiles: Profiles, scores: Array, epsilon: float, within: Array) -> Array:
    if not within.any():
        return np.full(len(within), -1)
    # Where tags are loose, the most similar container is often a small sibling, so evidence counts for more.
    looseness = 1 - np.median(profiles.coherence[profiles.real])
    merit = np.where(within, profiles.similarity * profiles.distinctness**looseness, -1)
    best = merit.argmax(axis=1)
    # A grandparent can be more similar than the parent, so a container that lies plainly between the two comes first.
    height = heights(profiles)
    one_sided = max(1 - 2 * epsilon, FAR_SHORT) > scores.T
    between = within & (scores >= NEARLY_ALL) & one_sided & (height < height[best, None])
    best = np.where(between.any(axis=1), np.where(between, merit, -1).argmax(axis=1), best)
    return np.where(within.any(axis=1), best, -1)


class _Forest:
    """The links so far. `fit` says how well each tag would lie under each other."""

    def __init__(self, fit: Array, barred: Array) -> None:
        self.fit, self.barred = fit, barred
        self.parents = np.full(len(fit), -1)
        self.under = np.eye(len(fit), dtype=bool)  # each tag's ancestors, and itself

    def link(self, wanted: Array) -> None:
        """Inclusion up to ε is not transitive. The strongest links go in first, so a chain loses its weakest."""
        children = np.flatnonzero(wanted >= 0)
        for child in children[np.argsort(-self.fit[children, wanted[children]], kind="stable")]:
            pairs = np.ix_(self.under[:, child], self.under[wanted[child]])
            if self.fit[pairs].mean(axis=0).min() >= LITTLE and not self.barred[pairs].any():
                self.parents[child] = wanted[child]
                self.under[pairs] = True
        self._cut_strays()

    def _cut_strays(self) -> None:
        """A branch may fit as a whole while a part of it does not. The highest such tag is cut loose with its own."""
        for tag in np.argsort(self.under.sum(axis=1), kind="stable").tolist():
            above = self.under[self.parents[tag]].copy()
            if self.parents[tag] >= 0 and self.fit[tag, above].min() < LITTLE:
                self.under[np.ix_(self.under[:, tag], above)] = False
                self.parents[tag] = -1

    def blocked(self) -> Array:
        """A mask of the pairs in which the second tag, or an ancestor of it, is barred for the first."""
        return np.asarray(self.barred.astype(np.float32) @ self.under.T.astype(np.float32) > 0)


def _without_chains(parents: Array, equivalent: Array) -> Array:
    """Equivalent tags are one step of the tree, so whatever hangs from one of them hangs from the highest."""
    is_twin = (parents >= 0) & equivalent[np.arange(len(parents)), parents]
    parents = parents.copy()
    while (below_twin := (parents >= 0) & is_twin[parents]).any():
        parents[below_twin] = parents[parents[below_twin]]
    return parents


def _move(parents: Array, yours: Array, tag: int, parent: int) -> None:
    """Put a tag under a parent. One from the tag's own branch first takes the tag's place, so that no cycle forms."""
    above = parent
    while above not in (-1, tag):
        above = parents[above]
    if above == tag:
        parents[parent], yours[parent] = parents[tag], True
    parents[tag], yours[tag] = parent, True
