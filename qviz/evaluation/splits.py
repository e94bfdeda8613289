"""Ways to hold ratings out. The training part keeps every id, and nothing else of the held-out ratings."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from qviz.checks import check_choice, check_whole
from qviz.dataset import Array, Dataset, InputError

SPLITS = ("random", "kfold", "time")
FEWEST_RATINGS = 20  # a fifth of fewer is a handful, and often none


@dataclass(frozen=True)
class Split:
    kind: str = "random"
    test_share: float = 0.2
    folds: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("split", self.kind, SPLITS)
        check_whole("folds", self.folds, 2, 20)
        check_whole("seed", self.seed, 0, 2**32 - 1)
        if not 0 < self.test_share < 1:
            raise InputError(f"test_share must lie between 0 and 1, but is {self.test_share!r}.")

    @classmethod
    def for_claims(cls, data: Dataset) -> "Split":
        """By time where the times allow it. A random split lets a model see the future, which flatters it."""
        by_time = cls("time")
        if data.times is None or np.isnan(data.times).all():
            return cls()
        held = next(by_time._masks(data))
        return by_time if held.mean() >= by_time.test_share / 2 else cls()  # a few distinct dates may not cut there

    @property
    def count(self) -> int:
        return self.folds if self.kind == "kfold" else 1

    def describe(self) -> str:
        return {
            "random": f"a random {self.test_share:.0%} of the ratings",
            "kfold": f"each of {self.folds} random parts of the ratings in turn",
            "time": f"the latest {self.test_share:.0%} of the ratings",
        }[self.kind]

    def parts(self, data: Dataset) -> Iterator[tuple[Dataset, Dataset]]:
        """(training, held-out) pairs."""
        if len(data) < FEWEST_RATINGS:
            raise InputError(f"Holding ratings out needs at least {FEWEST_RATINGS} of them; the data has {len(data)}.")
        for held in self._masks(data):
            if held.all() or not held.any():
                raise InputError("This split leaves one side with no ratings. Choose another split or share.")
            yield data.subset(~held), data.subset(held)

    def _masks(self, data: Dataset) -> Iterator[Array]:
        if self.kind == "time":
            if data.times is None or np.isnan(data.times).all():
                raise InputError("A split by time needs a time column, and this data has none. Use a random split.")
            yield data.times > np.nanquantile(data.times, 1 - self.test_share)
            return
        draws = np.random.default_rng([self.seed, 1]).random(len(data), np.float32)
        if self.kind == "random":
            yield draws < self.test_share
        else:
            yield from ((draws * self.folds).astype(np.int8) == fold for fold in range(self.folds))
