"""What to fit: the one set of options that the page, the command and `qviz.fit` share."""

import re
from dataclasses import dataclass

from qviz.checks import check_choice, check_whole
from qviz.dataset import InputError
from qviz.models.kind import Dimensions, ModelKind
from qviz.models.registry import kind_named, kinds
from qviz.numerics.distances import METRICS

POSITIONS = ("normal", "uniform")


@dataclass(frozen=True)
class Settings:
    """A model to fit. Making one checks it.

    Args:
        kind: "hybrid", "quantum", "nonnegative", "semantic", or a baseline: "unconstrained", "popularity", "means",
            "puresvd", "itemknn", "ease", "als" or "svd++". "auto" becomes "hybrid" where that serves the goal and the
            method, and otherwise "quantum".
        goal: "ranking" for lists, maps and tag trees; "rating" for values on the data's scale; "distribution" for the
            chance of each answer. Not every kind serves every goal.
        seed: Fixes the fit's random choices, from 0 to 2³² − 1.
        dimension: The side D of the operators, or the length of the vectors. None lets it follow from the data.
        method: "default"; "published" for a quantum or nonnegative model; "kolmogorov" or "recovered" for a nonnegative
            one; "one-pass", "average" or "tug" for semantic vectors.
        sweeps: The number of sweeps, from 1 to 1,000. None leaves it to the fit.
        positions: For semantic vectors, how users' positions are drawn: "normal" or "uniform".
        metric: For semantic vectors, "euclidean" or "manhattan".
        epsilon: For semantic vectors, in place of `dimension`: the smallest dimension is taken that keeps 95% of
            sampled distances within a factor 1 ± epsilon.
        vectors: For a model from `qviz.from_vectors`, which sets it: a digest that tells it from others.

    Raises:
        InputError: If an option is out of range or does not go with the others. The message names it.
    """

    kind: str = "auto"
    goal: str = "ranking"
    seed: int = 0
    dimension: int | None = None  # None: it follows from the data
    method: str = "default"
    sweeps: int | None = None  # None: the fit stops by itself
    positions: str = "normal"  # this and the next three are for the kinds that list them in their `options`
    metric: str = "euclidean"
    epsilon: float | None = None
    vectors: str = ""

    def __post_init__(self) -> None:
        if self.kind == "auto":
            is_usual = (self.goal, self.method) == ("ranking", "default")
            object.__setattr__(self, "kind", "hybrid" if is_usual else "quantum")
        kind = self.model_kind
        check_choice(f"The goal of a {self.kind} model", self.goal, kind.goals)
        check_choice(f"The method of a {self.kind} model", self.method, kind.methods)
        check_choice("positions", self.positions, POSITIONS)
        check_choice("metric", self.metric, METRICS)
        check_whole("seed", self.seed, 0, 2**32 - 1)
        if self.dimension is not None:
            check_whole(
                f"The dimension of a {self.kind} model", self.dimension, self.dimensions.low, self.dimensions.high
            )
        if self.sweeps is not None:
            check_whole("sweeps", self.sweeps, 1, 1000)
        if self.method not in kind.methods_for(self.goal):
            raise InputError(f"The method {self.method!r} does not serve the goal {self.goal!r}. Use 'ranking'.")
        for other in kinds().values():
            given = [name for name in other.options if getattr(self, name) != getattr(Settings, name)]
            if not set(given) <= set(kind.options):
                raise InputError(f"The options {', '.join(other.options)} apply to {other.title.lower()} only.")
        if not re.fullmatch("[0-9a-f]*", self.vectors):
            raise InputError(f"vectors must be the digest that from_vectors gives, but is {self.vectors!r}.")
        if self.epsilon is not None and not 0 < self.epsilon < 1:
            raise InputError(f"epsilon must lie between 0 and 1, but is {self.epsilon!r}.")
        if self.epsilon is not None and self.dimension is not None:
            raise InputError("epsilon chooses the dimension, so give one or the other.")
        for name in ("seed", "dimension", "sweeps"):  # NumPy's integers cannot be saved as JSON
            if getattr(self, name) is not None:
                object.__setattr__(self, name, int(getattr(self, name)))

    @property
    def model_kind(self) -> ModelKind:
        """The registry's entry for `kind`."""
        return kind_named(self.kind)

    @property
    def dimensions(self) -> Dimensions:
        """The dimensions that this kind, goal and method allow."""
        return self.model_kind.dimensions(self)

    @property
    def title(self) -> str:
        """The kind of model, and how it departs from the default."""
        details = [
            self.model_kind.methods[self.method].title if self.method != "default" else "",
            f"dimension {self.dimension}" if self.dimension else "",
            f"ε = {self.epsilon:g}" if self.epsilon else "",
            f"{self.sweeps} sweeps" if self.sweeps else "",
            "uniform positions" if self.positions == "uniform" else "",
            "Manhattan" if self.metric == "manhattan" else "",
            self.vectors,
            f"seed {self.seed}" if self.seed else "",
        ]
        return ", ".join([self.model_kind.title, *filter(None, details)])

    @property
    def label(self) -> str:
        """The title with the goal."""
        return f"{self.title} · {self.goal}"
