"""What to call a person's tastes: by their own likes, and by a tag only where it is true of those."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qviz.catalogue.display_names import short_names
from qviz.columns.table import public_tags
from qviz.dataset import Array, Dataset
from qviz.memo import remembered
from qviz.models.preferences import scaled
from qviz.recommend.taste_groups import Taste
from qviz.words import clipped

TRUE_OF = 0.75  # of a taste's likes, which must carry a tag for it to name them
LEAST_LIFT = 2  # times the tag's share of all ratings; a tag that nearly everything has describes nothing
FEWEST_TAGGED = 3  # likes; one or two have many tags in common, and their own names say more
LONGEST_EXAMPLE = 40  # letters of an item's name within that of a taste, so that it fits on a line


@dataclass(frozen=True)
class TasteName:
    example: str  # the name of its most typical like
    others: int  # the number of its other likes
    tag: str = ""
    tagged: int = 0  # the number of its likes that carry the tag

    @property
    def by_likes(self) -> str:
        """The name without the tag."""
        return f"{self.example} and {self.others:,} more" if self.others else self.example

    def __str__(self) -> str:
        return f"{self.by_likes} ({self.tag})" if self.tag else self.by_likes


@remembered
def _tags(data: Dataset) -> tuple[list[str], sparse.csr_array, Array]:
    """The tags, items × tags holding how well each describes the item, and each tag's share of the ratings."""
    in_use = public_tags(data)
    aptness = scaled(in_use.weights, in_use.standings, np.ones(data.n_items)).T.tocsr()
    return in_use.names.tolist(), aptness, in_use.carried @ data.item_counts / max(len(data), 1)


def taste_names(data: Dataset, tastes: Sequence[Taste]) -> list[TasteName]:
    """A name for each of one person's tastes. No tag is used twice."""
    names: list[TasteName] = []
    for taste in tastes:
        taken = {name.tag for name in names}
        tag, tagged = next((found for found in _true_tags(data, taste.likes) if found[0] not in taken), ("", 0))
        names.append(TasteName(_brief(short_names(data)[taste.likes[0]]), len(taste.likes) - 1, tag, tagged))
    return names


def _brief(name: str) -> str:
    """Without what follows in brackets, such as a series or an edition."""
    return clipped(name.partition(" (")[0], LONGEST_EXAMPLE)


def _true_tags(data: Dataset, likes: Array) -> list[tuple[str, int]]:
    """The tags that describe these items, the most telling first, each with the number that carry it."""
    tags, by_item, usual = _tags(data)
    if len(likes) < FEWEST_TAGGED or not tags:
        return []
    own = by_item[likes]
    found, which, counts = np.unique(own.indices, return_inverse=True, return_counts=True)
    aptness = np.bincount(which, own.data, len(found)) / counts
    share = counts / len(likes)
    lift = share / np.maximum(usual[found], 1e-9)
    true = np.flatnonzero((share >= TRUE_OF) & (lift >= LEAST_LIFT))
    merit = share[true] * np.log(lift[true]) * np.sqrt(aptness[true])
    best = true[np.argsort(-merit, kind="stable")]
    return [(tags[found[at]], int(counts[at])) for at in best]
