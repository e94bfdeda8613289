"""How the user wants a side clustered. The choice travels among the model's edits, so every picture gets the same."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from qviz.checks import check_choice, check_whole
from qviz.dataset import InputError, Side
from qviz.edits import CHOICE, Edits
from qviz.memo import remembered
from qviz.models.base import Model

METHODS = {"kmeans": "KMeans", "canopy": "Canopy", "canopy-kmeans": "KMeans from canopies"}
MOST_CLUSTERS = 60  # more could not be told apart on a map or in a chart
AUTOMATIC = "auto"  # how an address or an edit says that the data decides
NOUNS: dict[Side, str] = {"items": "cluster", "users": "segment"}
# What a view calls the method, the count and the thresholds of each side.
VIEW_NAMES: dict[Side, tuple[str, str, str]] = {
    "items": ("cluster_method", "cluster_count", "thresholds"),
    "users": ("segment_method", "segment_count", "segment_thresholds"),
}


@dataclass(frozen=True)
class ClusterChoice:
    method: str = "kmeans"
    count: int | None = None  # of the coarse level, which canopies only aim at; None lets the data decide
    thresholds: tuple[float, float] | None = None  # the canopies' tight T2 and loose T1, in place of `count`

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        if self.count is not None:
            check_whole("count", self.count, 1, MOST_CLUSTERS)
        if self.thresholds is not None and not 0 < self.thresholds[0] <= self.thresholds[1] < float("inf"):
            raise InputError(f"thresholds must be a tight and a loose distance above 0, but are {self.thresholds}.")

    def __str__(self) -> str:
        thresholds = ",".join(map(str, self.thresholds)) if self.thresholds else AUTOMATIC
        return f"{self.method} {self.count or AUTOMATIC} {thresholds}"

    def changed(self, method: str | None, count: str | None, thresholds: str | None) -> "ClusterChoice":
        """This choice with the parts that are given as text. One that makes no sense is passed over.

        Thresholds belong to one method and count, so they go when either of those changes.
        """
        choice = self
        if method in METHODS:
            choice = replace(choice, method=method)
        with suppress(ValueError):
            if count is not None:
                choice = replace(choice, count=None if count == AUTOMATIC else int(count))
        if choice != self:
            choice = replace(choice, thresholds=None)
        with suppress(ValueError):
            if thresholds is not None and choice.method != "kmeans":
                tight, loose = sorted(map(float, thresholds.split(",")))
                choice = replace(choice, thresholds=(tight, loose))
        return choice

    @classmethod
    def from_text(cls, text: str) -> "ClusterChoice":
        """The inverse of `str`."""
        method, count, thresholds = [*text.split(" "), None, None][:3]
        return cls().changed(method, count, thresholds)


def kept_choice(edits: Edits, side: Side) -> ClusterChoice:
    """The last choice among the edits, or else the default."""
    texts = [edit.value for edit in edits.of(CHOICE) if edit.subject == side]
    return ClusterChoice.from_text(texts[-1]) if texts else ClusterChoice()


def keeping(edits: Edits, side: Side, choice: ClusterChoice) -> Edits:
    """The edits with this choice in force."""
    return edits if kept_choice(edits, side) == choice else edits.then(CHOICE, side, str(choice))


def with_view(edits: Edits, choices: Mapping[str, str]) -> Edits:
    """The edits, with whatever a view's choices say about either side's clusters in force."""
    for side, names in VIEW_NAMES.items():
        edits = keeping(edits, side, kept_choice(edits, side).changed(*map(choices.get, names)))
    return edits


def as_in_view(model: Model, choices: Mapping[str, str]) -> Model:
    """The model clustered as a view's choices say. It is the same object each time, so its results are kept."""
    edits = with_view(model.data.edits, choices)
    return model if edits == model.data.edits else _with_edits(model, edits)


@remembered
def _with_edits(model: Model, edits: Edits) -> Model:
    return model.with_edits(edits)
