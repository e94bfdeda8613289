"""The tree of a model's tags, with its table and its summary."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from qviz.checks import check_choice
from qviz.dataset import Array, Dataset, InputError, Side
from qviz.memo import remembered
from qviz.models.base import Model
from qviz.numerics.parallel import single_threaded_blas
from qviz.progress import Progress, quiet
from qviz.tags import hierarchy, inclusion
from qviz.tags.constraints import constraints
from qviz.tags.hierarchy import Constraints, Hierarchy
from qviz.tags.inclusion import MEASURES
from qviz.tags.tag_sets import FEWEST_PEOPLE, TagSet, caveat, tag_set
from qviz.words import counted

FIRM = 0.8  # the bootstrap confidence below which an edge is shaky: it fails in over one resample in five


@dataclass(frozen=True, eq=False, repr=False)
class Comparisons:
    """Every tag set against every other: all that does not depend on ε."""

    tags: TagSet
    measure: str
    scores: Array  # (s, t): how far s lies within t
    epsilon: float  # the default
    constraints: Constraints

    def tree(self, epsilon: float | None = None) -> "TagTree":
        """The tree whose links need a score of 1 − `epsilon`; None takes the default ε."""
        return _tree(self, self.epsilon if epsilon is None else epsilon)

    def resampled(self, inner: int, outer: int) -> Array:
        """The pair's score in each bootstrap resample of the items and users."""
        tags = self.tags
        key = (self.measure, tags.profiles.fingerprints[inner], tags.profiles.fingerprints[outer])
        if key not in tags.resampled:
            operators, _, weights = tags.profiles.resamples
            pair, space = operators[[inner, outer]], tags.model.space
            if self.measure == "fans":
                first, second = pair @ tags.profiles.audience.T
                tags.resampled[key] = inclusion.fan_pairs(first, second, weights)
            else:
                first, second = inclusion.sharpened(pair, tags.average, space)
                tags.resampled[key] = inclusion.operator_pairs(self.measure, first, second, space)
        return tags.resampled[key]


@dataclass(frozen=True, eq=False, repr=False)
class TagTree:
    """Which tags lie within which. Of two equivalent tags, the slightly broader one stands as the parent."""

    comparisons: Comparisons
    epsilon: float
    links: Hierarchy

    def __repr__(self) -> str:
        return f"<TagTree: {self.summary}>"

    @property
    def tags(self) -> TagSet:
        return self.comparisons.tags

    @property
    def names(self) -> tuple[str, ...]:
        """The tags, in the order that row numbers refer to."""
        return self.tags.names

    @property
    def scores(self) -> Array:
        """Tags × tags, in the order of `names`: entry (s, t) is how far s lies within t, from 0 to 1."""
        return self.comparisons.scores

    @cached_property
    def parents(self) -> dict[str, str | None]:
        """Each tag's parent by name, or None for a root."""
        pairs = zip(self.names, self.links.parents, strict=True)
        return {name: self.names[parent] if parent >= 0 else None for name, parent in pairs}

    def ancestors(self, tag: str) -> list[str]:
        """The names from a tag's parent up to its root. An unknown tag raises an InputError."""
        return [self.names[row] for row in self.path(self.tags.row(tag))[1:]]

    def path(self, row: int) -> list[int]:
        """The rows from a tag up to its root, both included."""
        rows = [row]
        while self.links.parents[rows[-1]] >= 0:
            rows.append(int(self.links.parents[rows[-1]]))
        return rows

    @cached_property
    def children(self) -> dict[int, list[int]]:
        """By row, with the roots under −1; the largest branch first."""
        branch = np.bincount([above for row in range(len(self.names)) for above in self.path(row)])
        found: dict[int, list[int]] = {row: [] for row in range(-1, len(branch))}
        for row in np.lexsort((-self.tags.profiles.sizes, -branch)).tolist():
            found[int(self.links.parents[row])].append(row)
        return found

    def branch(self, row: int = -1) -> list[int]:
        """A tag and all below it, each before its children; by default the whole tree."""
        rows = []
        waiting = [row] if row >= 0 else self.children[-1][::-1]
        while waiting:
            rows.append(waiting.pop())
            waiting += self.children[rows[-1]][::-1]
        return rows

    def confidence(self, inner: int, outer: int) -> float:
        """The share of resamples in which the inclusion passes, and points the same way."""
        profiles = self.tags.profiles
        heights = profiles.resamples[1][[inner, outer]] + self._raised[[inner, outer], None]
        directed = (heights[1] > heights[0]) | self.links.equivalent[inner, outer] | self.inside[inner, outer]
        directed &= ~self.inside[outer, inner] | self.links.equivalent[inner, outer]
        return float(np.mean(directed & (self.comparisons.resampled(inner, outer) >= 1 - self.epsilon)))

    @cached_property
    def inside(self) -> Array:
        """A mask of the pairs whose shared items show that the first is the smaller."""
        return hierarchy.inside(self.tags.profiles)

    @cached_property
    def _raised(self) -> Array:
        return np.asarray(hierarchy.heights(self.tags.profiles) - self.tags.profiles.breadth)

    @cached_property
    def twins(self) -> dict[int, list[int]]:
        """For each tag, its equivalent children, which are drawn as one with it."""
        links = self.links
        alone = [row for row in range(len(self.names)) if not links.yours[row] and not self.children[row]]
        joined = {row for row in alone if links.parents[row] >= 0 and links.equivalent[row, links.parents[row]]}
        return {row: [child for child in children if child in joined] for row, children in self.children.items()}

    def is_twin(self, row: int) -> bool:
        """Whether a tag is among its parent's `twins`."""
        return row in self.twins[int(self.links.parents[row])]

    def holds(self, inner: int, outer: int) -> bool:
        """Whether one tag lies within another, by the data or by the user's edit."""
        links = self.links
        return bool(links.within[inner, outer] or links.equivalent[inner, outer] or links.parents[inner] == outer)

    @cached_property
    def edited(self) -> Array:
        """A mask of the tags that the user has changed, or whose place they have."""
        changed = [name in self.tags.in_use.edited for name in self.names]
        return np.asarray(self.links.yours | self.comparisons.constraints.rejected.any(axis=1) | changed)

    @cached_property
    def confidences(self) -> Array:
        """That of each tag's edge to its parent; NaN for a root."""
        pairs = enumerate(self.links.parents.tolist())
        with single_threaded_blas():  # the products are many and small
            return np.array([self.confidence(s, t) if t >= 0 else np.nan for s, t in pairs])

    def status(self, row: int) -> str:
        """Why a tag is where it is."""
        parent = self.links.parents[row]
        if self.links.yours[row]:
            return f"Within {self.names[parent]}, by your edit" if parent >= 0 else "A root, by your edit"
        if not self.tags.profiles.real[row]:
            return f"Cannot be told from a random set of {self.tags.members}"
        if parent >= 0:
            return f"{'Equivalent to' if self.links.equivalent[row, parent] else 'Within'} {self.names[parent]}"
        if len(rejected := np.flatnonzero(self.comparisons.constraints.rejected[row])):
            return f"A root, since you rejected {self.names[rejected[0]]}"
        if self.links.withheld[row] >= 0:
            return f"A root. It is near {self.names[self.links.withheld[row]]}, but its branch does not fit there"
        return "A root, with no convincing parent"

    @property
    def merged(self) -> dict[str, str]:
        """Each spelling, synonym or former name, with the tag that stands for it, whether that is shown or not."""
        return dict(self.tags.in_use.merged)

    @property
    def set_aside(self) -> pd.DataFrame:
        """The shelves, filler and hidden tags, the most used first, with their "Items" and the "Reason"."""
        return self.tags.in_use.set_aside.copy()

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each tag, in tree order."""
        rows, parents = list(range(len(self.names))), self.links.parents
        frame = pd.DataFrame(
            {
                "Tag": self.names,
                "Parent": list(self.parents.values()),
                "Level": [len(self.path(row)) for row in rows],
                "People" if self.tags.side == "users" else "Items": self.tags.profiles.sizes,
                "Inclusion": np.where(parents >= 0, self.scores[rows, parents].astype(float).round(4), np.nan),
                "Reverse": np.where(parents >= 0, self.scores[parents, rows].astype(float).round(4), np.nan),
                "Confidence": self.confidences,
                "Place": [self.status(row) for row in rows],
                "Edited": self.edited,
            }
        )
        return frame.iloc[self.branch()].reset_index(drop=True)

    @property
    def summary(self) -> str:
        """One line on how many tags are linked, or why none is."""
        total = len(self.names)
        noun = self.tags.noun
        linked = np.count_nonzero(self.links.parents >= 0)
        if total == 1:
            return f"There is only one {noun[:-1]}, so there is nothing to order"
        if np.count_nonzero(self.tags.profiles.real) < 2 and not linked:
            return f"The {total:,} {noun} are too alike to order"
        if not linked:
            return f"None of the {total:,} {noun} lies within another"
        levels = max(len(self.path(row)) for row in range(total))
        return f"{linked:,} of {total:,} {noun} {'lies' if linked == 1 else 'lie'} within another, on {levels} levels"

    @property
    def notes(self) -> list[str]:
        """What a reader should know about the tags that were left out or left alone."""
        tags = self.tags
        notes = []
        if tags.kind == "clusters":
            notes.append("The data has no tags, so this tree is over clusters that the model found.")
        if tags.kind == "attributes":
            notes.append("A link is about the groups' tastes, not about who belongs to them.")
        if len(self.names) < tags.total and tags.side == "users":
            notes.append(
                f"Of {tags.total:,} groups, these are the {len(self.names):,} with the most people "
                f"(at least {FEWEST_PEOPLE})."
            )
        elif len(self.names) < tags.total:
            notes.append(f"Of {tags.total:,} {tags.noun}, these {len(self.names):,} say most about the rated items.")
        if aside := len(tags.in_use.set_aside):
            notes.append(f"{counted(aside, 'tag')} {'is' if aside == 1 else 'are'} set aside as filler, or hidden.")
        if unreal := np.count_nonzero(~tags.profiles.real):
            verb = "gets" if unreal == 1 else "get"
            notes.append(f"{unreal:,} cannot be told from a random set of {tags.members}, and so {verb} no link.")
        return notes

    def sentence(self, inner: int, outer: int) -> str:
        """What the fans say about a pair, whichever measure linked it: by head count, and weighted as links are."""
        profiles = self.tags.profiles
        forward, backward = profiles.shared_fans[[inner, outer], [outer, inner]]
        heads = inclusion.head_share(profiles.responses[inner], profiles.responses[outer])
        s, t = self.names[inner], self.names[outer]
        if self.tags.kind == "clusters":  # their names are lists of items
            s, t = f"“{s}”", f"“{t}”"
        if self.tags.side == "users":
            claim = f"{heads:.0%} of the items that “{s}” favours are favoured by “{t}” too. Weighted by how much"
        else:
            claim = f"{heads:.0%} of the people drawn to {s} are drawn to {t} too. Weighted by keenness"
        equivalent = ": the two are equivalent" if self.links.equivalent[inner, outer] else ""
        return f"{claim} it is {forward:.0%}, and the other way round {backward:.0%}{equivalent}."

    @cached_property
    def strongest(self) -> list[int]:
        """The tags that have a parent, the most telling edges first: firm, one-sided, and between distinct tags."""
        children = np.flatnonzero(self.links.parents >= 0)
        children = children[self.links.within[children, self.links.parents[children]]]  # the data's own word
        parents, profiles = self.links.parents[children], self.tags.profiles
        lopsided = (self.scores[children, parents] - self.scores[parents, children]).clip(0.01)
        distinct = np.minimum(profiles.distinctness[children], profiles.distinctness[parents])
        merit = self.confidences[children] * np.sqrt(lopsided) * distinct * profiles.similarity[children, parents] ** 2
        return [int(child) for child in children[np.lexsort((-merit, self.confidences[children] < FIRM))]]

    def relations(self, count: int = 3) -> list[str]:
        """Sentences for the strongest firm edges, under different parents as far as possible."""
        firm = [child for child in self.strongest if self.confidences[child] >= FIRM]
        repeats = pd.Series(self.links.parents[firm]).duplicated().to_numpy()
        chosen = [firm[index] for index in np.argsort(repeats, kind="stable")[:count]]
        return [self.sentence(child, self.links.parents[child]) for child in chosen]

    @property
    def caveat(self) -> str:
        """Why this model's tree is second best; empty if it is not."""
        return caveat(self.tags.model)


@remembered
def _tree(comparisons: Comparisons, epsilon: float) -> TagTree:
    if not isinstance(epsilon, int | float | np.floating) or not 0 <= epsilon < 1:
        raise InputError(f"epsilon must be at least 0 and below 1, but is {epsilon!r}.")
    with single_threaded_blas():
        links = hierarchy.arrange(comparisons.tags.profiles, comparisons.scores, epsilon, comparisons.constraints)
    return TagTree(comparisons, epsilon, links)


@remembered
@single_threaded_blas()
def compare_tags(
    model: Model,
    data: Dataset,
    side: Side = "items",
    most: int | None = None,
    measure: str = "fans",
    also: tuple[str, ...] = (),
    progress: Progress = quiet,
) -> Comparisons:
    """Score every pair of tags. The arguments are those of `tag_tree`."""
    check_choice("measure", measure, MEASURES)
    if measure == "fans":
        tags = tag_set(model, data, side, most, also)
        epsilon = hierarchy.FREE_EPSILON if tags.in_use.free else hierarchy.CURATED_EPSILON
        return Comparisons(tags, measure, tags.profiles.shared_fans, epsilon, constraints(tags))
    usual = compare_tags(model, data, side, most, also=also)
    tags, space = usual.tags, usual.tags.model.space
    sharp = inclusion.sharpened(tags.profiles.operators, tags.average, space)
    scores = inclusion.operator_matrix(measure, sharp, space, progress)
    count = int(usual.tree().links.within.any(axis=1).sum())
    epsilon = hierarchy.matching_epsilon(scores, hierarchy.eligible(tags.profiles), count)
    return Comparisons(tags, measure, scores, epsilon, usual.constraints)


def tag_tree(
    model: Model,
    data: Dataset | None = None,
    *,
    side: Side = "items",
    measure: str = "fans",
    epsilon: float | None = None,
    most: int | None = None,
    also: Iterable[str] = (),
) -> TagTree:
    """Find which tags lie within which, from the model's states and effects.

    Args:
        model: A quantum or nonnegative model, best fitted for the goal "ranking".
        data: Supplies the tags and the user's edits, matched to the model by id; by default the model's own data. Where
            it has no item tags, the model's clusters stand in for them.
        side: "items" orders the items' tags, and "users" the user attributes that at least ten people share.
        measure: How inclusion is scored: "fans", "lowner", "worst" or "overlap".
        epsilon: A tag lies within a broader one when its score is at least 1 − epsilon. From 0 to below 1; by default
            0.15 for a curated list and 0.22 for free tags, and for the other measures whatever links as many tags.
        most: How many tags, those that say most first. By default all of up to 1,000, and otherwise 150.
        also: Tags to take in besides, in any of their spellings.

    Returns:
        The tree, with its `parents`, `ancestors`, `table`, `relations`, `merged` and `set_aside`.

    Raises:
        InputError: If the model has no operators, no tag is usable, or an option is out of range.
    """
    added = (also,) if isinstance(also, str) else tuple(also)
    data = model.data if data is None else data.with_edits(data.edits or model.data.edits)
    return compare_tags(model, data, side, most, measure, added).tree(epsilon)
