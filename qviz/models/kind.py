"""What the rest of qviz needs to know about a kind of model. `registry.py` lists the kinds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from qviz.dataset import Dataset
    from qviz.models.base import Model
    from qviz.models.settings import Settings
    from qviz.models.start import Start
    from qviz.progress import Progress

GOALS = ("ranking", "rating", "distribution")


@dataclass(frozen=True)
class Method:
    """One way to fit a kind of model."""

    title: str
    goals: tuple[str, ...] = GOALS


@dataclass(frozen=True)
class Dimensions:
    low: int
    high: int
    trials: Sequence[int]  # those that cross-validation tries; none if the dimension means nothing
    suggested: int = 2  # where the page's box for it starts


def largest_side(goal: str) -> int:
    """The largest quantum dimension. A rating fit keeps a D² × D² covariance for each row, so it allows less."""
    return 16 if goal == "ranking" else 8


def side_dimensions(settings: Settings) -> Dimensions:
    """For a model whose rows are D × D matrices."""
    trials = (2, 3, 4, 6, 8, 10, 12) if settings.goal == "ranking" else (2, 3, 4, 5, 6)
    return Dimensions(2, largest_side(settings.goal), trials)


def vector_dimensions(settings: Settings) -> Dimensions:
    """For a model whose rows are vectors: up to as many numbers as the largest matrix has."""
    sides = side_dimensions(settings)
    return Dimensions(2, sides.high**2, (2, *(side**2 for side in sides.trials)))


def no_dimensions(settings: Settings) -> Dimensions:
    """For a model that has no dimension to choose, and ignores one that is given."""
    return Dimensions(2, vector_dimensions(settings).high, ())


def vector_floats(data: Dataset, settings: Settings) -> int:
    """Working memory for each user and item, in floats: a few copies of a vector of the usual length."""
    return 5 * (settings.dimension or 256)


@dataclass(frozen=True)
class ModelKind:
    name: str  # in `qviz.fit`, the command, addresses and saved files
    title: str
    about: str  # one or two plain sentences, for the Models page and the report
    goals: tuple[str, ...]
    fit: Callable[[Dataset, Settings, Progress], Model]
    # The same fit from an earlier model's factors. A kind that has none is fitted afresh, and its vectors turned.
    carry_on: Callable[[Dataset, Settings, Progress, Start], Model] | None = None
    # A "model" is offered on the Models page. A "baseline" only competes on the leaderboard, and a "yardstick" is a
    # baseline that knows nothing of taste, which a model must beat before anything is claimed. An "imported" model
    # was made elsewhere, and is never fitted.
    role: Literal["model", "baseline", "yardstick", "imported"] = "model"
    methods: Mapping[str, Method] = field(default_factory=lambda: {"default": Method("default")})
    dimensions: Callable[[Settings], Dimensions] = vector_dimensions
    floats_per_row: Callable[[Dataset, Settings], int] = vector_floats
    operators: Literal["full", "diagonal"] | None = None  # if its factors are valid states and effects
    options: tuple[str, ...] = ()  # the fields of `Settings` that only this kind takes
    # Why it cannot be fitted to this data, in a sentence or two; empty if it can. It must answer at once.
    refusal: Callable[[Dataset], str] = lambda data: ""
    needs: str = ""  # an optional package; such a kind competes only on request
    # The dataclasses of its own that a saved model holds, by their name in the .qviz format. Names never change.
    saved_types: Mapping[str, type] = field(default_factory=dict)

    @property
    def is_installed(self) -> bool:
        """Whether the optional package that it needs, if any, can be imported."""
        return not self.needs or find_spec(self.needs) is not None

    def methods_for(self, goal: str) -> dict[str, Method]:
        """The methods that serve a goal, by name."""
        return {name: method for name, method in self.methods.items() if goal in method.goals}
