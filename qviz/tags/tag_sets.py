"""Which tags a tree is over, and their operators in a model."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.catalogue.well_rated import fewest_ratings, well_rated
from qviz.checks import check_choice, check_whole
from qviz.clustering.clusters import find_clusters
from qviz.columns.private import FEWEST_PEOPLE
from qviz.dataset import Array, Dataset, InputError, Side
from qviz.memo import remembered_across_edits
from qviz.models.base import Model
from qviz.models.operator_model import OperatorModel
from qviz.models.preferences import preferences
from qviz.models.settings import Settings
from qviz.numerics.sampling import sample
from qviz.numerics.svd import unit_rows
from qviz.tags.profiles import Profiles
from qviz.vocabulary.cleaning import usage
from qviz.vocabulary.in_use import TagsInUse, tags_in_use

MOST_TAGS = 1000  # in one tree; every pair is scored, so the cost is the square of this
USUAL_TAGS = 150  # taken by default where there are more than that, since such a long tail is mostly rare tags
PLACED_FROM = 3  # ratings; with fewer, an item's direction only echoes one or two raters
MOST_AUDIENCE = 6000  # sampled to respond to the tags, which bounds the tags × users matrices


@dataclass(frozen=True, eq=False, repr=False)
class TagSet:
    model: OperatorModel
    kind: Literal["tags", "attributes", "clusters"]
    names: tuple[str, ...]
    profiles: Profiles
    average: Array  # (K,): the mean of the audience, which responses are set against
    in_use: TagsInUse  # all the tags, shown or not
    # Bootstrap scores by measure and the pair's `fingerprints`, so that a new ε or an edit seldom needs new ones.
    resampled: dict[tuple[str, int, int], Array]

    @property
    def side(self) -> Side:
        """Whether items or users carry these tags."""
        return "users" if self.kind == "attributes" else "items"

    @property
    def total(self) -> int:
        """The number of tags in use, shown or not."""
        return len(self.in_use.names)

    @property
    def members(self) -> str:
        """What to call those who carry the tags."""
        return "people" if self.side == "users" else "items"

    @property
    def noun(self) -> str:
        """What to call the tags on screen, in the plural."""
        return "groups" if self.kind == "attributes" else self.kind

    def row(self, tag: str) -> int:
        """The position in `names` of a tag, in any of its spellings. One that is not there raises an InputError."""
        if (name := self.in_use.required(tag)) not in self.names:
            raise InputError(f"The tree has no tag {tag!r}; see its parents for those that it has, or pass also=.")
        return self.names.index(name)


def with_operators(model: Model) -> OperatorModel:
    """The model itself, or an InputError if it has no states and effects."""
    if not isinstance(model, OperatorModel):
        raise InputError(
            f"A tag tree needs states and effects, and this model ({model.settings.model_kind.title}) has none. "
            "Fit a quantum or nonnegative model for ranking."
        )
    return model


def caveat(model: Model) -> str:
    """Why this model's tree is second best; empty if it is not."""
    if model.settings.goal == "ranking":
        return ""
    return (
        "This model predicts the answer that someone would give, and its fit has seen the tags. "
        "So its tree can have links that the ratings do not bear out. Use a ranking model."
    )


def tree_settings(settings: Settings) -> Settings:
    """The model whose tree the pages and the report show beside this one. Only a ranking model's can be trusted."""
    return settings if settings.goal == "ranking" and settings.model_kind.operators else Settings()


def tree_source(model: Model) -> str:
    """Names the model that the tree comes from, if it is another."""
    if tree_settings(model.settings) == model.settings:
        return ""
    return f"This tree is that of {Settings().label}, since {model.settings.label} gives none that can be trusted."


def tag_set(
    model: Model, data: Dataset, side: Side = "items", most: int | None = None, also: tuple[str, ...] = ()
) -> TagSet:
    """The tags in use in `data`, matched to the model's rows by id. With no item tags, clusters stand in for them.

    The `most` that say most are taken, and with them those named in `also` and those that the user has kept.
    """
    model = with_operators(model)
    check_choice("side", side, ("items", "users"))
    if most is not None:
        check_whole("most", most, 2, MOST_TAGS)
    clustered = side == "items" and data.item_tags.empty and not len(tags_in_use(data).names)
    in_use = _clusters(model) if clustered else tags_in_use(data, side)
    members = in_use.weights if clustered else _matched(model.data, data, side, in_use.weights)
    shown = _shown(in_use, members, side, most, also)
    kind: Literal["tags", "attributes", "clusters"]
    if side == "items":
        kind = "clusters" if clustered else "tags"
        factors, audience, support = _item_operators(model)
    else:
        kind = "attributes"
        factors, audience, support = _user_operators(model)
    average = audience.mean(axis=0, dtype=np.float64).astype(np.float32)
    audience = audience[sample(len(audience), MOST_AUDIENCE)] - average
    placed = model.data.counts(side) >= min(PLACED_FROM, fewest_ratings(model.data, side))
    profiles = Profiles(members[shown], factors, audience, support, placed)
    return TagSet(model, kind, tuple(in_use.names[shown]), profiles, average, in_use, _resampled(model, side))


@remembered_across_edits
def _resampled(model: Model, side: Side) -> dict[tuple[str, int, int], Array]:
    return {}


def _shown(in_use: TagsInUse, members: sparse.csr_array, side: Side, most: int | None, also: tuple[str, ...]) -> Array:
    """The rows of the tags that the tree is over."""
    usable = np.diff(members.indptr) >= (FEWEST_PEOPLE if side == "users" else 1)
    if side == "users" and not usable.any():
        raise InputError(
            f"No user attribute is shared by {FEWEST_PEOPLE} people with ratings. Add a file of user attributes."
        )
    if not len(in_use.names) and len(in_use.set_aside):
        raise InputError("Every tag is hidden or set aside. Restore some, or undo an edit.")
    if not usable.any():
        raise InputError("None of the tagged items has a rating in this model. Check that the item ids are the same.")
    wanted = most or (MOST_TAGS if usable.sum() <= MOST_TAGS else USUAL_TAGS)
    best = np.lexsort((-in_use.standings * usage(members), ~usable))[:wanted]
    asked = in_use.names.get_indexer([*in_use.kept, *map(in_use.required, also)])
    rows = np.union1d(best, asked)
    return np.asarray(rows[usable[rows]])


def _matched(fitted: Dataset, data: Dataset, side: Side, weights: sparse.csr_array) -> sparse.csr_array:
    """The weights over the model's rows. One with no ratings was placed by its tags, so it is no evidence on them."""
    rows = fitted.rows(side, data.ids(side))
    rated = np.flatnonzero((rows >= 0) & (fitted.counts(side)[rows] > 0))
    moved = _indicator(rated, rows[rated], (len(rows), len(fitted.ids(side))))
    return sparse.csr_array(weights @ moved).sorted_indices()


def _indicator(tags: Array, rows: Array, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(tags), np.float32), (tags.astype(np.int32), rows.astype(np.int32))), shape)


def _clusters(model: Model) -> TagsInUse:
    """The clusters of one level hardly contain each other, so their parts join them."""
    clusters = find_clusters(model)
    levels = (clusters, clusters.fine)
    found = {name: level.members(position) for level in levels for position, name in enumerate(level.names)}
    names, members = list(found), list(found.values())
    tags = np.repeat(np.arange(len(names)), [len(rows) for rows in members])
    carried = _indicator(tags, np.concatenate(members), (len(names), model.data.n_items))
    return TagsInUse(pd.Index(names), carried, np.ones(len(names)))


def _item_operators(model: OperatorModel) -> tuple[Array, Array, Array]:
    """The effects, the states that respond to them, and each item's support."""
    data, effects = model.data, model.item_factors
    if model.settings.goal == "ranking":
        support = np.maximum(preferences(data.matrix(), data.scale).sum(axis=0), 0)
    else:
        support = (data.item_counts > 0).astype(np.float32)
    if model.settings.goal != "ranking" or model.settings.method != "default":
        # In these models generous or busy users respond more to everything, which makes all tags look alike.
        shared = np.outer(support / max(support.sum(), 1e-9), effects[data.item_counts > 0].sum(axis=0))
        shared[:, 0] = 0
        effects = (effects - shared).astype(np.float32)
    return effects, model.user_factors[data.user_counts > 0], support


def _user_operators(model: OperatorModel) -> tuple[Array, Array, Array]:
    """Large groups all lie near the mean state, so it is taken off. Effects have one length, or hits would decide."""
    rated = model.data.user_counts > 0
    effects = _item_operators(model)[0][well_rated(model.data)].copy()
    effects[:, 0] = 0
    return model.user_factors - model.user_factors[rated].mean(axis=0), unit_rows(effects), rated.astype(np.float32)
