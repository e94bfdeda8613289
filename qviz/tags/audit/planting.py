"""The item-tag pairs that are audited, and copies of them with errors planted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from qviz.dataset import Array

FAINTEST = 0.4  # what a tag counts for on an item however few its votes; that it is there at all says much
HIDDEN_SHARE = 0.1  # of the pairs; enough errors to learn from, and the rest still look like the catalogue
SWAPPED_SHARE = 0.02  # of the pairs; catalogues lack far more tags than they get wrong


@dataclass(frozen=True, eq=False, repr=False)
class Pairs:
    """Distinct cells of a table of items × tags."""

    items: Array
    tags: Array
    weights: Array  # up to 1; 0 for a stray, which has too few votes to be in use, and yet is not missing
    shape: tuple[int, int]

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """Items × tags: 1 for a tag of full weight, and down to FAINTEST for a stray."""
        cells = (self.items.astype(np.int32), self.tags.astype(np.int32))
        amounts = FAINTEST + (1 - FAINTEST) * np.sqrt(self.weights)
        return sparse.csr_array((amounts.astype(np.float32), cells), self.shape)

    @cached_property
    def cells(self) -> Array:
        """Each pair as one number: its place in the flattened table."""
        return np.asarray(self.items.astype(np.int64) * self.shape[1] + self.tags)

    def subset(self, keep: Array) -> "Pairs":
        """The pairs that a mask or some positions pick."""
        return Pairs(self.items[keep], self.tags[keep], self.weights[keep], self.shape)

    def among(self, others: "Pairs") -> Array:
        """A mask of the pairs that the others have too."""
        return np.isin(self.cells, others.cells, kind="table")


def hide(pairs: Pairs, rng: np.random.Generator, share: float = HIDDEN_SHARE) -> tuple[Pairs, Pairs]:
    """The pairs without a random share of them, and those that were hidden."""
    hidden = _drawn(pairs, rng, share)
    return pairs.subset(~hidden), pairs.subset(hidden)


def swap(pairs: Pairs, rng: np.random.Generator, share: float = SWAPPED_SHARE) -> tuple[Pairs, Pairs]:
    """The pairs with a random share of their tags replaced by ones that the item lacks, and those wrong pairs.

    Half of the wrong tags are drawn by their use and half evenly, so that neither common nor rare ones stand out.
    """
    chosen = np.flatnonzero(_drawn(pairs, rng, share))
    by_use, evenly = rng.choice(pairs.tags, len(chosen)), rng.integers(pairs.shape[1], size=len(chosen))
    wrong = replace(pairs.subset(chosen), tags=np.where(rng.random(len(chosen)) < 0.5, by_use, evenly))
    distinct = np.unique(wrong.cells, return_index=True)[1]
    usable = distinct[~wrong.among(pairs)[distinct]]
    tags = pairs.tags.copy()
    tags[chosen[usable]] = wrong.tags[usable]
    return replace(pairs, tags=tags), wrong.subset(usable)


def _drawn(pairs: Pairs, rng: np.random.Generator, share: float) -> Array:
    """A mask of a random share of the pairs in use. An error in a stray would change no picture."""
    return np.asarray((rng.random(len(pairs)) < share) & (pairs.weights > 0))
