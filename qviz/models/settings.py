"""What to fit: the one set of options that the page, the command and `qviz.fit` share."""

from dataclasses import dataclass

from qviz.checks import check_choice, check_whole
from qviz.dataset import InputError
from qviz.numerics.distances import METRICS

KINDS = {
    "quantum": "Quantum",
    "nonnegative": "Nonnegative",
    "semantic": "Semantic vectors",
    "unconstrained": "Unconstrained",
    "popularity": "Popularity",
    "means": "User and item means",
    "puresvd": "PureSVD",
    "svd++": "SVD++ (Surprise)",
}
GOALS = {
    "quantum": ("ranking", "rating", "distribution"),
    "nonnegative": ("ranking", "rating", "distribution"),
    "semantic": ("ranking", "rating"),
    "unconstrained": ("ranking", "rating"),
    "popularity": ("ranking",),
    "means": ("rating",),
    "puresvd": ("ranking",),
    "svd++": ("rating",),
}
METHODS = {
    "quantum": ("default", "published"),
    "nonnegative": ("default", "published", "kolmogorov", "recovered"),
    "semantic": ("default", "one-pass", "average", "tug"),
}
METHOD_NAMES = {
    "default": "default",
    "published": "Algorithm 1 as published",
    "kolmogorov": "rounded to 0 and 1",
    "recovered": "recovered from quantum",
    "one-pass": "one pass",
    "average": "average formula",
    "tug": "tug formula",
}
POSITIONS = ("normal", "uniform")


@dataclass(frozen=True)
class Settings:
    kind: str = "quantum"
    goal: str = "ranking"
    seed: int = 0
    dimension: int | None = None  # None: it follows from the data
    method: str = "default"
    sweeps: int | None = None  # None: the fit stops by itself
    positions: str = "normal"  # this and the next two are for semantic vectors
    metric: str = "euclidean"
    epsilon: float | None = None

    def __post_init__(self) -> None:
        check_choice("The model", self.kind, KINDS)
        check_choice(f"The goal of a {self.kind} model", self.goal, GOALS[self.kind])
        check_choice(f"The method of a {self.kind} model", self.method, METHODS.get(self.kind, ["default"]))
        check_choice("positions", self.positions, POSITIONS)
        check_choice("metric", self.metric, METRICS)
        check_whole("seed", self.seed, 0, 2**32 - 1)
        if self.dimension is not None:
            check_whole(f"The dimension of a {self.kind} model", self.dimension, *self.dimension_range)
        if self.sweeps is not None:
            check_whole("sweeps", self.sweeps, 1, 1000)
        if not self.allows(self.goal, self.method):
            raise InputError(f"The method {self.method!r} does not serve the goal {self.goal!r}. Use 'ranking'.")
        if self.kind != "semantic" and (self.positions, self.metric, self.epsilon) != (
            POSITIONS[0],
            METRICS[0],
            None,
        ):
            raise InputError("positions, metric and epsilon apply to semantic vectors only.")
        if self.epsilon is not None and not 0 < self.epsilon < 1:
            raise InputError(f"epsilon must lie between 0 and 1, but is {self.epsilon!r}.")
        if self.epsilon is not None and self.dimension is not None:
            raise InputError("epsilon chooses the dimension, so give one or the other.")
        for name in ("seed", "dimension", "sweeps"):  # NumPy's integers cannot be saved as JSON
            if getattr(self, name) is not None:
                object.__setattr__(self, name, int(getattr(self, name)))

    @staticmethod
    def allows(goal: str, method: str) -> bool:
        """The posts' formulas give distances and no ratings; Algorithm 1 has no categorical form."""
        return (method, goal) not in (("average", "rating"), ("tug", "rating"), ("published", "distribution"))

    @property
    def dimension_range(self) -> tuple[int, int]:
        if self.kind == "semantic":
            return 1, 4096
        side = 16 if self.goal == "ranking" else 8
        return (2, side) if self.kind in ("quantum", "unconstrained") or self.method == "recovered" else (2, side**2)

    @property
    def title(self) -> str:
        """The kind of model, and how it departs from the default."""
        details = [
            METHOD_NAMES[self.method] if self.method != "default" else "",
            f"dimension {self.dimension}" if self.dimension else "",
            f"ε = {self.epsilon:g}" if self.epsilon else "",
            f"{self.sweeps} sweeps" if self.sweeps else "",
            "uniform positions" if self.positions == "uniform" else "",
            "Manhattan" if self.metric == "manhattan" else "",
            f"seed {self.seed}" if self.seed else "",
        ]
        return ", ".join([KINDS[self.kind], *filter(None, details)])

    @property
    def label(self) -> str:
        return f"{self.title} · {self.goal}"
