"""From inclusion scores to a tree. Tags are row numbers, and entry (s, t) of a matrix is about s within t."""

from dataclasses import dataclass

import numpy as np

from qviz.dataset import Array
from qviz.tags.profiles import Profiles

# These thresholds are judgements, developed on the planted trees and real data of docs/tags.md. A stricter one gives
# fewer false links, and loses more true ones.
CRISP_EPSILON = 0.1  # the default ε where a tag's items all appeal to the same people
LOOSE_EPSILON = 0.22  # what it rises toward for free-form tags, whose true links score lower
LEEWAY = 0.015  # how far ε may move to find a gap among the scores: little, so that it stays near its default
VAGUE_LOYALTY = 0.9  # below this, a tag's own fans care little for over a tenth of its items
FULL_LOYALTY = 0.985  # from here on a tag is well enough defined to hold any other; a few stray items are allowed
# The share of its child's distinctness that a parent without full loyalty needs, so that a loose tag cannot hold a
# much sharper one.
CLOSE_FIT_DISTINCTNESS = 0.6  # where the child's fans pass even the crisp ε
LOOSE_FIT_DISTINCTNESS = 0.8  # otherwise, since a weaker score needs a better parent
LEAST_SIMILARITY = 0.25  # an isolated niche leans a little toward something, and that is no parent
EVIDENCE = 0.7  # how much a parent's distinctness counts beside its similarity, where no tag is coherent
WHOLLY = 0.99  # a score that counts as complete inclusion, allowing for a stray fan
CLEARLY_BROADER = 0.6  # with a reverse score below this, a container is no near-synonym of the tag
ANCESTOR_SHARE = 1 / 3  # of a parent's needed score, for every ancestor; low, since inclusion fades along a chain
SAME_BREADTH = 0.15  # in log breadth: tags further apart are parent and child, even if each includes the other
SAME_AUDIENCE = 0.975  # the similarity of equivalent tags; high, since siblings are often similar too


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    parents: Array  # −1 for a root
    within: Array  # a mask of every inclusion that passes; it has no cycles
    equivalent: Array  # a symmetric mask
    withheld: Array  # for a root, the parent that it lost to a clash among the ancestors, or −1


def vague(profiles: Profiles) -> Array:
    """Tags such as "awesome", which fit around anything: ill matched to their own items, and not very distinct."""
    if not profiles.real.any():
        return profiles.real
    faint = profiles.distinctness < np.median(profiles.distinctness[profiles.real])
    return np.asarray(profiles.real & faint & (profiles.loyalty < VAGUE_LOYALTY))


def eligible(profiles: Profiles) -> Array:
    """The pairs that may be linked if their score is high enough. Breadth gives the direction."""
    rank = np.argsort(np.argsort(profiles.breadth, kind="stable"))
    distinctness, fans = profiles.distinctness, profiles.shared_fans
    least = np.where(fans >= 1 - CRISP_EPSILON, CLOSE_FIT_DISTINCTNESS, LOOSE_FIT_DISTINCTNESS) * distinctness[:, None]
    defined = (profiles.loyalty >= FULL_LOYALTY) | (distinctness >= least)
    related = profiles.similarity > np.where(fans >= WHOLLY, 0, LEAST_SIMILARITY)
    may_hold = profiles.real & ~vague(profiles)
    return np.asarray(profiles.real[:, None] & may_hold & defined & related & (rank > rank[:, None]))


def shortfalls(scores: Array, allowed: Array) -> Array:
    """For each tag, the smallest ε at which it lies within another."""
    return np.asarray(1 - np.where(allowed, scores, 0).max(axis=1))


def looseness(profiles: Profiles) -> float:
    """0 where the items of a tag all appeal to the same people, and toward 1 for free-form tags."""
    return float(1 - np.median(profiles.coherence[profiles.real])) if profiles.real.any() else 0.0


def natural_epsilon(profiles: Profiles, needed: Array) -> float:
    """Looser tags get more slack. ε then moves to the widest gap nearby, so that few edges hang by a thread."""
    centre = CRISP_EPSILON + (LOOSE_EPSILON - CRISP_EPSILON) * looseness(profiles)
    candidates = np.sort(np.append(needed[np.abs(needed - centre) < LEEWAY], [centre - LEEWAY, centre + LEEWAY]))
    widest = np.diff(candidates).argmax()
    return round(float(candidates[widest : widest + 2].mean()), 2)


def matching_epsilon(needed: Array, count: int) -> float:
    """The ε at which `count` tags lie within another: a default for measures that have no usual range."""
    return float(np.clip(np.ceil(100 * np.sort(needed)[count - 1]) / 100, 0.01, 0.99)) if count else 0.01


def arrange(profiles: Profiles, scores: Array, epsilon: float) -> Hierarchy:
    """Give each tag its best container, except where that would put some tag under an ancestor that it is alien to."""
    passing = scores >= 1 - epsilon
    within = eligible(profiles) & passing
    equivalent = (
        passing
        & passing.T
        & np.outer(profiles.real, profiles.real)
        & (profiles.similarity >= SAME_AUDIENCE)
        & (np.abs(profiles.breadth - profiles.breadth[:, None]) <= SAME_BREADTH)
        & ~np.eye(len(scores), dtype=bool)
    )
    wanted = _best_containers(profiles, scores, within)
    parents = np.full(len(scores), -1)
    under = np.eye(len(scores), dtype=bool)
    _link(wanted, scores, ANCESTOR_SHARE * (1 - epsilon), parents, under)
    # A branch that was cut loose gets a second try, but only directly under a root.
    second = _best_containers(profiles, scores, within & (parents < 0) & (parents < 0)[:, None])
    _link(second, scores, ANCESTOR_SHARE * (1 - epsilon), parents, under)
    return Hierarchy(parents, within, equivalent, np.where(parents < 0, wanted, -1))


def _best_containers(profiles: Profiles, scores: Array, within: Array) -> Array:
    if not within.any():
        return np.full(len(within), -1)
    # Where tags are loose, the most similar container is often a small sibling, so evidence counts for more.
    merit = np.where(within, profiles.similarity * profiles.distinctness ** (EVIDENCE * looseness(profiles)), -1)
    best = merit.argmax(axis=1)
    # A grandparent can be more similar than the parent, so a container that lies plainly between the two comes first.
    between = within & (scores >= WHOLLY) & (scores.T < CLEARLY_BROADER)
    between &= profiles.breadth < profiles.breadth[best, None]
    best = np.where(between.any(axis=1), np.where(between, merit, -1).argmax(axis=1), best)
    return np.where(within.any(axis=1), best, -1)


def _link(wanted: Array, scores: Array, least: float, parents: Array, under: Array) -> None:
    """Inclusion up to ε is not transitive. Edges go in from the strongest, so a drifting chain loses its weakest.

    This adds to `parents`, and to `under`, the mask of each tag's ancestors and itself.
    """
    children = np.flatnonzero(wanted >= 0)
    for child in children[np.argsort(-scores[children, wanted[children]], kind="stable")]:
        pairs = np.ix_(under[:, child], under[wanted[child]])
        if scores[pairs].min() >= least:
            parents[child] = wanted[child]
            under[pairs] = True
