"""All that can be said of a member with a yes or a no: a tag, an attribute's value, a like, a leaning."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.catalogue.display_names import short_names
from qviz.columns.charted import informative
from qviz.columns.table import MEAN, RATINGS, TAGS, columns, mean_ratings
from qviz.dataset import Array, Dataset, Side
from qviz.memo import remembered
from qviz.sets.scope import Scope

Kind = Literal[
    "attribute", "tag", "cluster", "segment", "activity", "like", "answer",
    "favoured tag", "favoured cluster", "fans' attribute", "fans' segment",
]  # fmt: skip
MOST_TAGS = 300  # the most telling; each further one costs time, and makes the others harder to prove
MOST_VALUES = 100  # of one column, the most common; the rest are too rare to describe a set


@dataclass(frozen=True, eq=False)
class Traits:
    """Traits of one kind, which are tested together."""

    kind: Kind
    names: Array
    held: sparse.csr_array  # rows × traits, with an entry of 1 where a row has the trait
    # A trait may be one answer to a question, such as a column, which some rows leave open. Those do not count.
    questions: Array | None = None  # for each trait, its column in `answered`
    answered: sparse.csr_array | None = None  # rows × questions
    minor: Array | None = None  # a mask of the traits that are tested and listed, but neither drawn nor named

    @cached_property
    def either_or(self) -> Array:
        """A mask of the traits that are one of just two answers, so that less of one only repeats more of the other."""
        if self.questions is None or self.answered is None:
            return np.zeros(len(self.names), bool)
        count = self.answered.shape[1]
        given = np.bincount(self.questions, np.bincount(self.held.indices, minlength=len(self.names)), count)
        one_of_two = np.bincount(self.questions, minlength=count) == 2
        return np.asarray(one_of_two & (given == np.bincount(self.answered.indices, minlength=count)))[self.questions]


def one_each(codes: Array, count: int) -> sparse.csr_array:
    """Rows × count, with a 1 at each row's code; nothing for a code of −1."""
    known = codes >= 0
    starts = np.concatenate([[0], np.cumsum(known)]).astype(np.int32)
    return sparse.csr_array(
        (np.ones(starts[-1], np.float32), codes[known].astype(np.int32), starts), (len(codes), count)
    )


@remembered
def attributes(data: Dataset, side: Side) -> Traits:
    """The values of a side's own columns, named like "Age: 25–34". Numbers come in bands."""
    names: list[str] = []
    questions: list[int] = []
    minor: list[bool] = []
    carried = [sparse.csr_array((0, len(data.ids(side))), dtype=np.float32)]
    answered = carried.copy()
    for column in columns(data, side).values():
        if column.origin == "own" and column.countable:
            groups = column.groups
            common = np.sort(np.argsort(-groups.sizes, kind="stable")[:MOST_VALUES])
            names += [f"{column.name}: {label}" for label in groups.labels[common]]
            questions += [len(answered) - 1] * len(common)
            # A catalogue often has several numbers that say the same, such as a year and a date.
            repeats = side == "items" and column.numbers is not None and column.name not in informative(data, side)
            minor += [repeats or column.private] * len(common)
            carried.append(groups.carried[common])
            answered.append(sparse.csr_array(column.filled[None].astype(np.float32)))
    held, known = (sparse.vstack(rows, format="csr").T.tocsr() for rows in (carried, answered))
    return Traits("attribute", np.array(names, object), held, np.array(questions, int), known, np.array(minor, bool))


@remembered
def tags(data: Dataset, side: Side = "items") -> Traits:
    """A side's most telling tags."""
    if (column := columns(data, side).get(TAGS)) is None:
        return _none("tag", len(data.ids(side)))
    groups = column.groups
    return Traits("tag", groups.labels[:MOST_TAGS].to_numpy(object), groups.carried[:MOST_TAGS].T.tocsr())


def _none(kind: Kind, rows: int) -> Traits:
    return Traits(kind, np.zeros(0, object), sparse.csr_array((rows, 0), dtype=np.float32))


def clusters(scope: Scope, side: Side) -> Traits:
    """Each row's cluster or segment; no traits where the scope has none."""
    kind: Kind = "cluster" if side == "items" else "segment"
    if (found := scope.clustering(side)) is None:
        return _none(kind, len(scope.data.ids(side)))
    return Traits(kind, np.array(found.names, object), one_each(found.labels, len(found.names)))


@remembered
def activity(scope: Scope, side: Side) -> Traits:
    """Having more ratings than most, and a higher mean rating than most."""
    counts = scope.rated.counts(side)
    active = counts > 0
    measures = {RATINGS + ": over {:,.0f}": counts}
    if (means := mean_ratings(scope.rated, side)) is not None:
        measures[MEAN + ": over {:.2f}"] = means
    if not active.any():
        measures = {}
    names, above = [], []
    for words, values in measures.items():
        usual = np.floor(np.median(values[active])) if values is counts else np.median(values[active]).round(2)
        names.append(words.format(usual))
        above.append(values > usual)
    held = np.array(above, np.float32).reshape(len(names), len(counts)).T
    return Traits("activity", np.array(names, object), sparse.csr_array(held))


@remembered
def likes(scope: Scope) -> Traits:
    """The items that each person likes. Answers have no order, so there each answer to each question is a trait."""
    rated, names = scope.rated, short_names(scope.data)
    if rated.scale.kind != "answers":
        return Traits("like", names, scope.likes)
    labels = np.array(rated.scale.labels, object)
    codes, pairs = pd.factorize(rated.item_rows.astype(np.int64) * len(labels) + rated.values.astype(int), sort=True)
    questions, answers = np.divmod(pairs, len(labels))
    held = sparse.csr_array((scope.likes.data, codes, rated.user_starts), (rated.n_users, len(pairs)))
    return Traits("answer", names[questions] + ": " + labels[answers], held, questions, scope.likes)


def leanings(scope: Scope, theirs: sparse.csr_array, sets: sparse.csr_array) -> sparse.csr_array:
    """People × sets of items: how many more of its items a fan likes than is usual, and nothing for the others.

    A fan gives a set more than its usual share of their likes, or likes all of it. So the fans of one
    item are those who like it.

    Args:
        scope: Whose likes say what is usual.
        theirs: Some rows of `scope.likes`, or all.
        sets: Items × sets, 1 for a member.
    """
    found = sparse.csr_array(theirs @ sets)
    usual = (scope.like_counts @ sets) / max(scope.likes.nnz, 1)
    expected = np.repeat(np.diff(theirs.indptr), np.diff(found.indptr)) * usual[found.indices]
    sizes = scope.everyone("items") @ sets
    is_fan = (found.data > expected + 1e-6) | (found.data >= sizes[found.indices])
    found.data = np.where(is_fan, np.maximum(found.data - expected, 1e-6), 0)
    found.eliminate_zeros()
    return found


def keenness(scope: Scope, items: Array) -> Array:
    """Every person's `leanings` toward the items of one mask: above 0 for its fans."""
    return np.asarray(leanings(scope, scope.likes, one_each(np.where(items, 0, -1), 1)).toarray()[:, 0])
