"""Why two items are neighbours, in counts that anyone can check against the ratings."""

from dataclasses import dataclass

import numpy as np

from qviz.columns.table import public_tags
from qviz.dataset import Array, Dataset
from qviz.models.shared_likes import like_verb, likes
from qviz.words import percent

MANY_FANS = 50  # with fewer, a percentage would claim a precision that the counts do not have
MANY_SHARED = 10  # and likewise with fewer people who liked both
TAGS_NAMED = 4  # shared tags: as many as fit on a line


@dataclass(frozen=True)
class Overlap:
    """What an item ("it") has in common with a neighbour ("this")."""

    verb: str  # what a like is in this data
    fans: int  # the people who liked it
    both: int  # those of them who also liked this
    usual: float  # the share of everyone who liked this
    tags: tuple[str, ...] | None  # what both carry, the rarest first, if one has no ratings to go by

    @property
    def among_fans(self) -> str:
        """For example "62%", or "3 of 4" where the counts are small."""
        if self.tags is not None or not self.fans:
            return "–"
        return f"{self.both:,} of {self.fans:,}" if self._is_small else percent(self.both / self.fans)

    @property
    def sentence(self) -> str:
        """The evidence in plain words."""
        if self.tags is not None:
            return f"Both are tagged {', '.join(self.tags)}" if self.tags else "They share no tag, and no rater"
        if not self.both:
            return f"Nobody {self.verb} both, so only the model relates them"
        who = f"{self.both:,} of the {self.fans:,}" if self._is_small else f"{self.among_fans} of those"
        counts = f"{who} who {self.verb} it also {self.verb} this, against {percent(self.usual)} of everyone"
        return counts if self.both > self.usual * self.fans else f"{counts}, so only the model relates them"

    @property
    def _is_small(self) -> bool:
        return self.fans < MANY_FANS or self.both < MANY_SHARED


def overlaps(data: Dataset, row: int, neighbours: Array) -> list[Overlap]:
    """The overlap of the item in one row with each of some others."""
    liked, verb = likes(data), like_verb(data)
    shared = liked.shared(row)
    return [
        Overlap(
            verb,
            int(liked.counts[row]),
            int(shared[other]),
            float(liked.counts[other] / liked.people),
            _shared_tags(data, row, other) if data.cold_items[[row, other]].any() else None,
        )
        for other in neighbours
    ]


def _shared_tags(data: Dataset, row: int, other: int) -> tuple[str, ...]:
    tags = public_tags(data)
    both = np.flatnonzero(tags.carried[:, [row, other]].sum(axis=1) == 2)
    rarest = both[np.argsort(np.diff(tags.carried.indptr)[both], kind="stable")[:TAGS_NAMED]]
    return tuple(tags.names[rarest])
