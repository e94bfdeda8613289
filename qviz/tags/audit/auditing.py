"""`qviz.audit_tags`, and the audit behind it."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset, InputError
from qviz.models.base import Model
from qviz.progress import Progress, part, quiet
from qviz.tags.audit.audit_scope import FEWEST_ITEMS, Scope, settled
from qviz.tags.audit.detection import Kind, detect
from qviz.tags.audit.likeness import Likeness, likeness
from qviz.tags.audit.planting import Pairs
from qviz.tags.audit.signs import Signs, follow_ratings

KINDS: tuple[Kind, ...] = get_args(Kind)
COLUMNS = ["item", "tag", "kind", "score"]
NO_TAGS = f"There is nothing to audit, since no tag in use is on {FEWEST_ITEMS} items or more."
UNRELATED = "The ratings cannot audit these tags: similar items do not share them clearly more often than by chance."


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    scope: Scope
    likeness: Likeness
    found: pd.DataFrame  # COLUMNS, with each finding's "row" and "column" among the scope's items and tags
    obstacle: str = ""  # why nothing could be audited

    def unsettled(self, data: Dataset) -> pd.DataFrame:
        """The findings, without those on which the edits of `data` have the last word."""
        pairs = settled(data, self.scope.ids, self.scope.names)
        return self.found[~np.isin(self.found["row"] * pairs.shape[1] + self.found["column"], pairs.cells)]


def audit(model: Model, data: Dataset, progress: Progress = quiet) -> Audit:
    """Audit the tags in use of `data`, for the items that the model knows."""
    progress(0, "Finding similar items")
    alike = likeness(model)
    scope = Scope.of(data, alike.ids)
    if not len(scope.pairs) or not follow_ratings(scope.pairs, alike):
        nothing = _table(scope, KINDS[0], scope.pairs.subset(np.zeros(0, int)), np.zeros(0))
        return Audit(scope, alike, nothing, UNRELATED if len(scope.pairs) else NO_TAGS)
    signs = Signs.of(scope.pairs, alike)
    tables = [
        _table(scope, kind, *detect(signs, kind, part(progress, step, len(KINDS) + 1, f"Looking for {kind} tags")))
        for step, kind in enumerate(KINDS, 1)
    ]
    return Audit(scope, alike, pd.concat(tables).sort_values("score", ascending=False, kind="stable"))


def audit_tags(model: Model, data: Dataset | None = None) -> pd.DataFrame:
    """List the tags that items probably lack, and those that are probably wrong.

    Args:
        model: A model of any kind. Its ratings and its vectors say which items are alike.
        data: Supplies the tags and the user's edits, matched to the model by id; by default the model's own data.

    Returns:
        A table with the columns item, tag, kind ("missing" or "doubtful") and score, strongest first. A score is the
            chance that the finding is right, if a tenth of all tags were missing and 2% were wrong, at random. A
            doubtful tag is spelt as the data has it on that item. Pairs that the user has edited are left out. The
            table is empty where there are no tags, or where they have nothing to do with the ratings.

    Raises:
        InputError: If `model` is no model, or `data` is no Dataset.
    """
    if not isinstance(model, Model):
        raise InputError(f"audit_tags needs a model, not a {type(model).__name__}. Make one with qviz.fit.")
    data = model.data if data is None else data
    if not isinstance(data, Dataset):
        raise InputError(f"data must be a Dataset, not a {type(data).__name__}. Make one with qviz.read.")
    return audit(model, data).unsettled(data)[COLUMNS].reset_index(drop=True)


def _table(scope: Scope, kind: Kind, pairs: Pairs, scores: Array) -> pd.DataFrame:
    if kind == "doubtful":
        tags = scope.spellings[pd.Index(scope.pairs.cells).get_indexer(pairs.cells)]
    else:
        tags = scope.names[pairs.tags]
    texts = pd.DataFrame({"item": scope.ids[pairs.items], "tag": tags, "kind": kind}, dtype="str")
    return texts.assign(score=scores, row=pairs.items, column=pairs.tags)
