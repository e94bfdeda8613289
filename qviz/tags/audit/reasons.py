"""Each finding's evidence, as counts that anyone can check. The score weighs more than these."""

import numpy as np
import pandas as pd

from qviz.dataset import Array
from qviz.tags.audit.auditing import COLUMNS, Audit
from qviz.vocabulary.in_use import tags_in_use
from qviz.vocabulary.uses import marks
from qviz.words import counted

EXAMPLES = 2  # similar items that are named; more make the sentence too long to read
LISTED = 6  # of the item's tags, those that say most about it
FEWEST_WITH_TAG = 5  # other items must carry a tag, for their share to be worth quoting
TELLING = 2  # times more or less often than overall; a tag whose items differ by less is not cited
MOSTLY = 0.7  # of the similar items have a tag in full, for it to be named as the one that the item may need


def with_evidence(audit: Audit, found: pd.DataFrame) -> pd.DataFrame:
    """Some of an audit's findings, with each item's name, number of ratings and tags, and the evidence in words."""
    witness = _Witness(audit)
    cases = list(zip(found["row"], found["column"], found["kind"] == "missing", strict=True))
    return found[COLUMNS].assign(
        name=witness.item_names[found["row"].to_numpy()],
        ratings=audit.likeness.ratings[found["row"].to_numpy()],
        tags=[witness.tags_of(row) for row, _, _ in cases],
        evidence=[witness.explain(*case) for case in cases],
    )


class _Witness:
    def __init__(self, audit: Audit) -> None:
        scope = audit.scope
        self.neighbours, self.amounts = audit.likeness.neighbours, scope.pairs.matrix
        self.tag_names = scope.names.to_numpy(object)
        in_use = tags_in_use(scope.data)
        self.standings = in_use.standings[in_use.names.get_indexer(scope.names)]
        known_names = scope.data.items["name"].reindex(scope.ids)
        self.item_names = known_names.fillna(scope.ids.to_series()).to_numpy(object)
        carried = marks(self.amounts)
        self.carried, self.together = carried.astype(bool).toarray(), (carried.T @ carried).toarray().astype(int)
        self.tagged = np.count_nonzero(np.diff(carried.indptr))

    def tags_of(self, row: int) -> str:
        own = slice(*self.amounts.indptr[row : row + 2])
        tags = self.amounts.indices[own]
        names = self.tag_names[tags[np.argsort(-self.amounts.data[own] * self.standings[tags], kind="stable")]]
        more = f" and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
        return ", ".join(names[:LISTED]) + more

    def explain(self, row: int, tag: int, missing: bool) -> str:
        own = slice(*self.neighbours.indptr[row : row + 2])
        similar = self.neighbours.indices[own][np.argsort(-self.neighbours.data[own], kind="stable")]
        sentences = [self._similar_items(similar, tag, missing), self._other_tags(row, tag, missing)]
        if not missing:
            sentences.append(self._alternative(row, similar))
        return " ".join(filter(None, sentences))

    def _similar_items(self, similar: Array, tag: int, missing: bool) -> str:
        if not len(similar):
            return "It has no ratings, so only its other tags speak."
        having = self.carried[similar, tag]
        verb = "has" if having.sum() == 1 else "have"
        count = f"{having.sum() or 'None'} of the {len(similar)} most similar items {verb} it"
        examples = " and ".join(f"“{name}”" for name in self.item_names[similar[having == missing][:EXAMPLES]])
        if not examples:
            return f"{count}."
        return f"{count}, such as {examples}." if missing else f"{count}; it is not on {examples}."

    def _other_tags(self, row: int, tag: int, missing: bool) -> str:
        """The item's tag that speaks most for the finding. The item itself is left out of the counts."""
        others = np.flatnonzero(self.carried[row])
        sizes, both = self.together[others, others] - 1, self.together[others, tag] - (not missing)
        overall = self.together[tag, tag] / self.tagged
        shares = (both + overall) / (sizes + 1)  # so that a large count beats a small one
        lifts = shares / overall if missing else overall / shares
        lifts[(sizes < FEWEST_WITH_TAG) | (others == tag)] = 0
        if lifts.max(initial=0) < TELLING:
            return ""
        best = np.where(
            lifts >= TELLING, lifts * self.standings[others], -1
        ).argmax()  # a likely shelf convinces nobody
        among = f"{counted(int(sizes[best]), 'other item')} tagged “{self.tag_names[others[best]]}”"
        count = {0: "none", sizes[best]: "all"}.get(both[best], f"{both[best]:,}")
        return f"It is on {count} of the {among}."

    def _alternative(self, row: int, similar: Array) -> str:
        amounts = np.where(self.carried[row], 0, self.amounts[similar].sum(axis=0))
        if amounts.max() <= MOSTLY * len(similar):
            return ""
        count, name = self.carried[similar, amounts.argmax()].sum(), self.tag_names[amounts.argmax()]
        return f"{count} of the similar items have “{name}”, which this one lacks."
