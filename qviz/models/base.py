"""The one interface of every model: factors for users and items, and a rule that turns ratings into a factor."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.checks import check_whole
from qviz.dataset import Array, Dataset, InputError, Side
from qviz.edits import Edits
from qviz.ids import Ids, as_ids
from qviz.memo import remembered_property, variant
from qviz.models.audience import audience_table
from qviz.models.earlier import Earlier
from qviz.models.embedding import Embedding
from qviz.models.settings import Settings
from qviz.models.similar import similar_table
from qviz.models.tag_matches import filled_from_tags
from qviz.numerics import kernels
from qviz.numerics.parallel import in_blocks
from qviz.vocabulary.in_use import items_with

SCORES_AT_ONCE = 2**20  # floats in one thread's block (4 MB), so that memory does not grow with users × items
MOST_RECOMMENDATIONS = 100_000_000  # in one call; a table of this many rows already takes gigabytes
OBSCURE_SHARE = 0.1  # the least rated items stand in for an unknown one, which has had no ratings either


class Rule(ABC):
    """How a model places a user. Subclasses are dataclasses of arrays and numbers, so that they can be saved."""

    @abstractmethod
    def place(self, ratings: sparse.csr_array) -> Array:
        """Factors (n, K) of users with these ratings (n × items). An empty row gets the typical newcomer."""


@dataclass(frozen=True, eq=False)
class Constant(Rule):
    """Everyone gets the same factor, whatever they rated."""

    factor: Array

    def place(self, ratings: sparse.csr_array) -> Array:
        return np.tile(self.factor, (ratings.shape[0], 1))


def best_unseen(
    scores_of: Callable[[slice], Array], seen: sparse.csr_array, n: int, among: Array | None = None
) -> tuple[Array, Array]:
    """Each row's n best columns that it has not seen, and their scores, a bounded block of rows at a time.

    Args:
        scores_of: Gives the scores (rows in the slice, columns) of a slice of rows. They may be overwritten.
        seen: Rows × columns; its stored entries are left out.
        n: How many to keep for each row.
        among: A mask of the columns that may be chosen, or None for all.

    Returns:
        Columns and scores, both (rows, n), best first. Columns are −1 where too few are left.
    """
    columns = np.full((seen.shape[0], n), -1, np.int32)
    scores = np.full((seen.shape[0], n), kernels.BARRED)

    def choose(block: slice) -> None:
        raw = np.ascontiguousarray(scores_of(block), np.float32)
        part = seen[block]
        raw[np.repeat(np.arange(len(raw)), np.diff(part.indptr)), part.indices] = kernels.BARRED
        if among is not None:
            raw[:, ~among] = kernels.BARRED
        kernels.keep_best(raw, columns[block], scores[block])

    in_blocks(choose, len(columns), users_at_once(seen.shape[1]))
    return columns, scores


def users_at_once(n_items: int) -> int:
    """How many users one thread scores at a time: enough for a quick matrix product, and few enough to share out."""
    return int(np.clip(SCORES_AT_ONCE // n_items, 32, 512))


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted recommender. Its score for a pair is offset + slope · (user factor · item factor)."""

    data: Dataset
    settings: Settings
    dimension: int
    user_factors: Array  # (users, K) float32
    item_factors: Array  # (items, K) float32
    rule: Rule
    offset: float = 0.0
    slope: float = 1.0
    history: tuple[float, ...] = ()  # the training error after each sweep
    earlier: Earlier | None = field(default=None, kw_only=True)  # what it keeps of the model it carried on from

    def __repr__(self) -> str:
        return f"<Model {self.settings.label}, dimension {self.dimension}: {self.data.describe()}>"

    @property
    def key(self) -> str:
        """The same for the same data, settings and edits: the key for anything cached."""
        return f"{self.data.digest} {self.settings} {self.data.edits.key}".rstrip()

    def with_edits(self, edits: Edits) -> Self:
        """The same fit, on its data with these edits in place of its own."""
        return self if edits == self.data.edits else variant(self, data=self.data.with_edits(edits))

    @property
    def parameters(self) -> int:
        """The number of free numbers in the users' and items' factors."""
        return self.user_factors.size + self.item_factors.size

    @property
    def gives_ratings(self) -> bool:
        """Whether scores are on the data's own scale."""
        return self.settings.goal != "ranking" and self.data.scale.kind == "ratings"

    def predict(self, users: Ids, items: Ids) -> Array:
        """Score pairs of a user and an item.

        An unknown user counts as a newcomer with no ratings, and an unknown item as the mean of the least rated tenth.
        `fallbacks` says where that happened.

        Args:
            users: One user id, or several.
            items: One item id, or one for each user. A single user or item pairs with all of the other.

        Returns:
            An array (pairs,). Where `gives_ratings` is true, these are ratings clipped to the data's scale. For the
                goal "ranking" they are relative affinities, and for unordered answers the chance of the commonest.

        Raises:
            InputError: If there are several users and several items, but not equally many.
        """
        return self.predict_rows(*paired_rows(self.data.look_up("users", users), self.data.look_up("items", items)))

    def fallbacks(self, users: Ids, items: Ids) -> Array:
        """Say where `predict` meets an id that the model was not fitted on.

        Args:
            users: One user id, or several.
            items: One item id, or one for each user, as for `predict`.

        Returns:
            An array (pairs,) of "", "unknown user", "unknown item" or "unknown user and item".

        Raises:
            InputError: If there are several users and several items, but not equally many.
        """
        user_rows, item_rows = paired_rows(self.data.rows("users", users), self.data.rows("items", items))
        new_user, new_item = user_rows < 0, item_rows < 0
        return np.select(
            [new_user & new_item, new_user, new_item], ["unknown user and item", "unknown user", "unknown item"], ""
        )

    def recommend(self, users: Ids | None = None, n: int = 10, *, tag: str | None = None) -> pd.DataFrame:
        """List each user's best items among those that they have not rated.

        Args:
            users: One user id, several, or None for everyone. An unknown user counts as a newcomer with no ratings.
            n: The length of each list. A list is shorter where too few items are left.
            tag: If given, only items with this tag are listed.

        Returns:
            A table with the columns user, rank (from 1), item and score. Scores are those of `predict`.

        Raises:
            InputError: If `n` is no positive whole number, the tag is unknown, or the lists would hold over 100 million
                items.
        """
        ids = self.data.users.index if users is None else as_ids(users)
        rows = self.data.look_up("users", ids)
        ids = ids.where(rows < 0, self.data.users.index.take(rows))  # as the data writes them
        return self._table(ids, self.users_at(rows), self.ratings_at(rows), n, tag)

    def recommend_new(self, ratings: Mapping[Any, float], n: int = 10, *, tag: str | None = None) -> pd.DataFrame:
        """List the best unrated items for someone outside the data, with no refit.

        Args:
            ratings: Their values by item id, as for `fold_in`.
            n: The length of the list. It is shorter where too few items are left.
            tag: If given, only items with this tag are listed.

        Returns:
            A table with the columns rank (from 1), item and score.

        Raises:
            InputError: If an item or the tag is unknown, a value is off the scale, or `n` is no positive whole number.
        """
        seen = self.as_ratings(ratings)
        return self._table(pd.Index([""]), self.rule.place(seen), seen, n, tag).drop(columns="user")

    def similar(self, item: object, n: int = 10) -> pd.DataFrame:
        """List the items most like one item, by the model's vectors and by who likes both.

        Args:
            item: One item id.
            n: The length of the list. It is shorter where there are too few items.

        Returns:
            A table with the columns item and score, best first. A score is at most 1, and 0 means unrelated.

        Raises:
            InputError: If the item is unknown, or `n` is no positive whole number.
        """
        return similar_table(self, item, n)

    def audience(self, item: object, n: int = 100) -> pd.DataFrame:
        """List the users most likely to want an item, among those who have not rated it.

        Args:
            item: One item id. It may be one with tags and no ratings.
            n: The length of the list. It is shorter where too few users are left.

        Returns:
            A table with the columns user and score, best first. For the goal "ranking", a score is how far the item
                stands out for that user, times how active they are. For other goals it is what `predict` gives.

        Raises:
            InputError: If the item is unknown, or `n` is no positive whole number.
        """
        return audience_table(self, item, n)

    def fold_in(self, ratings: Mapping[Any, float]) -> Array:
        """Place someone outside the data, with no refit.

        Args:
            ratings: Their values by item id, on the data's scale. Among counts, a negative number is a dislike. With
                none, they are the typical newcomer.

        Returns:
            Their factor (K,), like a row of `user_factors`.

        Raises:
            InputError: If an item is unknown, or a value is off the scale.
        """
        return np.asarray(self.rule.place(self.as_ratings(ratings))[0])

    def item_vectors(self) -> pd.DataFrame:
        """The vectors that maps and clusters use.

        Returns:
            A row for each item, indexed by id. Rows have unit length, and the dot product of two is the correlation,
                over users, of the two items' scores. The semantic methods "average" and "tug" keep their raw vectors.
        """
        return pd.DataFrame(self.vectors("items"), index=self.data.items.index)

    def user_vectors(self) -> pd.DataFrame:
        """The users in the space of `item_vectors`.

        Returns:
            A row for each user, indexed by id. Each lies near the items that they favour more than others do.
        """
        return pd.DataFrame(self.vectors("users"), index=self.data.users.index)

    def vectors(self, side: Side) -> Array:
        """`item_vectors` or `user_vectors` as a plain array (rows, d)."""
        return self._item_vectors if side == "items" else self._user_vectors

    def embed(self, side: Side, factors: Array) -> Array:
        """Vectors (n, d) in the space of `vectors`, for any factors (n, K) of that side."""
        return self.embedding.items(factors) if side == "items" else self.embedding.users(factors)

    def users_at(self, rows: Array) -> Array:
        """Factors (n, K) by row number, where −1 is an unknown user."""
        return _rows_or(self.user_factors, rows, lambda: self.rule.place(self.as_ratings({}))[0])

    def ratings_at(self, rows: Array) -> sparse.csr_array:
        """Ratings (n × items) by user row number, where −1 is an unknown user, who has none."""
        return self._ratings_with_newcomer[rows]

    def items_at(self, rows: Array, factors: Array | None = None) -> Array:
        """Rows (n, K) of `item_factors`, or of other factors of all items, where −1 is an unknown item."""
        table = self.item_factors if factors is None else factors
        return _rows_or(table, rows, lambda: table[self.obscure_items].mean(axis=0))

    @remembered_property
    def obscure_items(self) -> Array:
        """The rows of the least rated items, whose mean stands in for an unknown item."""
        return np.flatnonzero(self.data.item_counts <= np.quantile(self.data.item_counts, OBSCURE_SHARE))

    def predict_rows(self, user_rows: Array, item_rows: Array) -> Array:
        """`predict` for equally many user and item row numbers, where −1 is unknown."""

        def score(block: slice) -> Array:
            return self.match(self.users_at(user_rows[block]), self.items_at(item_rows[block]))

        size = SCORES_AT_ONCE // self.item_factors.shape[1]
        return self.read_out(np.concatenate([np.zeros(0), *in_blocks(score, len(user_rows), size)]))

    def match(self, users: Array, items: Array) -> Array:
        """Raw scores (n,) of user factors (n, K) and item factors (n, K), pair by pair."""
        return np.asarray(np.einsum("ik,ik->i", users, items, dtype=np.float64))

    def match_all(self, users: Array, items: Array) -> Array:
        """Raw scores (users, items) of user factors (users, K) and item factors (items, K)."""
        return np.asarray(users @ items.T)

    def scores(self, users: Array, ratings: sparse.csr_array, items: Array | None = None) -> Array:
        """Raw scores (users, items) of people with these factors (users, K) and these ratings (users × all items).

        `items` picks some item rows; by default all are scored.
        """
        return self.match_all(users, self.item_factors if items is None else self.item_factors[items])

    def read_out(self, raw: Array) -> Array:
        """Raw scores of any shape as `predict` gives them: offset + slope · raw, clipped if they are ratings."""
        scores = self.offset + self.slope * raw.astype(np.float64)
        return scores.clip(self.data.scale.low, self.data.scale.high) if self.gives_ratings else scores

    def top(
        self,
        users: Array,
        ratings: sparse.csr_array,
        n: int,
        among: Array | None = None,
        barred: sparse.csr_array | None = None,
    ) -> tuple[Array, Array]:
        """The best items for some people, by row number.

        Args:
            users: Their factors (users, K).
            ratings: Their ratings, users × items.
            n: The length of each list, which is cut to the number of items.
            among: A mask of the items that may be listed, or None for all.
            barred: Users × items; its stored entries are left out. By default those are the rated items.

        Returns:
            Item rows and raw scores, both (users, n), best first. Rows are −1 where too few items are left.

        Raises:
            InputError: If `n` is no positive whole number, or the lists would hold over 100 million items.
        """
        check_whole("n", n, 1, 2**31 - 1)
        n = min(n, self.data.n_items)
        if len(users) * n > MOST_RECOMMENDATIONS:
            raise InputError(f"That is over {MOST_RECOMMENDATIONS:,} recommendations. Ask for fewer at a time.")
        barred = ratings if barred is None else barred
        return best_unseen(lambda block: self.scores(users[block], ratings[block]), barred, n, among)

    def as_ratings(self, ratings: Mapping[Any, float]) -> sparse.csr_array:
        """One person's values by item id, as a 1 × items matrix.

        Raises:
            InputError: If an item is unknown, or a value is off the scale.
        """
        ratings = dict(ratings)
        scale = self.data.scale
        rows = self.data.rows("items", list(ratings))
        values = np.array(list(ratings.values()), np.float64)
        if (rows < 0).any():
            raise InputError(f"There is no item with the id {list(ratings)[rows.argmin()]!r}; see data.items.")
        bounded = scale.kind != "counts" and scale.high > scale.low
        off = ~np.isfinite(values) | (bounded & ((values < scale.low) | (values > scale.high)))
        if off.any():
            raise InputError(f"The value {values[off][0]:g} is not among the {scale.describe()}.")
        entries = (values.astype(np.float32), rows.astype(np.int32), np.array([0, len(rows)], np.int32))
        return sparse.csr_array(entries, (1, self.data.n_items))

    def _table(self, ids: pd.Index, users: Array, seen: sparse.csr_array, n: int, tag: str | None) -> pd.DataFrame:
        rows, raw = self.top(users, seen, n, None if tag is None else items_with(self.data, tag))
        who, rank = np.nonzero(rows >= 0)
        items = self.data.items.index.take(rows[who, rank])
        return pd.DataFrame(
            {"user": ids.take(who), "rank": rank + 1, "item": items, "score": self.read_out(raw[who, rank])}
        )

    @remembered_property
    def _ratings_with_newcomer(self) -> sparse.csr_array:
        ratings = self.data.matrix()
        entries = (ratings.data, ratings.indices, np.append(ratings.indptr, ratings.indptr[-1]))
        return sparse.csr_array(entries, (self.data.n_users + 1, self.data.n_items))

    @remembered_property
    def embedding(self) -> Embedding:
        """What turns factors into the vectors of `vectors`."""
        if self.earlier and self.earlier.embedding:
            return self.earlier.embedding
        return Embedding.of(self.data, self.user_factors, self.item_factors)

    @remembered_property
    def _item_vectors(self) -> Array:
        return filled_from_tags(self.data, self.settings, self.embed("items", self.item_factors))

    @remembered_property
    def _user_vectors(self) -> Array:
        return self.embed("users", self.user_factors)


def paired_rows(user_rows: Array, item_rows: Array) -> tuple[Array, Array]:
    """Rows of equal number: a single user or item pairs with all of the other."""
    if len(user_rows) != len(item_rows) and 1 not in (len(user_rows), len(item_rows)):
        raise InputError(f"Give one item for each user, not {len(user_rows)} users and {len(item_rows)} items.")
    user_rows, item_rows = np.broadcast_arrays(user_rows, item_rows)
    return user_rows, item_rows


def _rows_or(factors: Array, rows: Array, fallback: Callable[[], Array]) -> Array:
    out = factors[rows]
    if (rows < 0).any():
        out[rows < 0] = fallback()
    return np.asarray(out)
