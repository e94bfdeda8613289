"""How often the audit's strongest findings are errors that were planted in this very data."""

from dataclasses import dataclass

import numpy as np

from qviz.progress import Progress, part, quiet
from qviz.tags.audit.auditing import Audit
from qviz.tags.audit.detection import ERRORS, Kind, detect
from qviz.tags.audit.signs import Signs

CHECKED: dict[Kind, int] = {"missing": 100, "doubtful": 50}  # about as many as someone goes through at a sitting
SEED = 1  # not that of the errors from which the audit learns
FEWEST_PLANTED = 10  # errors; a share of fewer would be mostly luck
PLANTING: dict[Kind, str] = {"missing": "hidden", "doubtful": "swapped for wrong ones"}
CAVEAT = (
    "The tests below plant random errors in a copy of your tags. They do not tell how much of these lists is right: "
    "your catalogue may have fewer errors, or subtler ones. A tag that looks wrong may only be unusual, and a mistake "
    "made on all similar items cannot be seen."
)


@dataclass(frozen=True)
class Precision:
    kind: Kind
    planted: int  # errors
    checked: int  # of the strongest findings; never more than were planted
    right: int  # those among them that were planted
    least_score: float  # among those checked; the precision says nothing of weaker findings

    def __str__(self) -> str:
        if self.planted < FEWEST_PLANTED:
            return "There are too few tags to measure how often these findings are right."
        test = (
            f"In a test on this data, {self.planted:,} tags ({ERRORS[self.kind].share:.0%}) were {PLANTING[self.kind]}."
        )
        if not self.checked:
            return f"{test} The audit found none of them."
        share = self.right / self.checked
        top = f"the top {self.checked} findings, which scored {np.floor(100 * self.least_score) / 100:.2f} or more"
        return f"{test} Of {top}, {self.right} were those: a precision of {share:.0%}."


def measure(audit: Audit, kind: Kind, progress: Progress = quiet) -> Precision:
    """Plant errors of one kind in the audited tags, and audit the result from the start, without being told which."""
    progress(0, "Planting errors")
    error = ERRORS[kind]
    spoilt, planted = error.plant(audit.scope.pairs, np.random.default_rng(SEED), error.share)
    found, scores = detect(Signs.of(spoilt, audit.likeness), kind, part(progress, 1, 2, "Looking for them"))
    right = found.among(planted)[: min(CHECKED[kind], len(planted))]
    return Precision(kind, len(planted), len(right), int(right.sum()), float(scores[: len(right)].min(initial=1)))
