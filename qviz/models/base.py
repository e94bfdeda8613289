"""The one interface of every model: factors for users and items, and a rule that turns ratings into a factor."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.checks import check_whole
from qviz.dataset import Array, Dataset, InputError, Side
from qviz.ids import Ids, as_ids
from qviz.memo import remembered_property
from qviz.models.embedding import Embedding
from qviz.models.settings import Settings
from qviz.numerics import kernels
from qviz.numerics.parallel import in_blocks

SCORES_AT_ONCE = 2**20
MOST_RECOMMENDATIONS = 100_000_000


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
    """Each row's n best columns that it has not seen, and their scores, a bounded block of rows at a time."""
    columns, scores = np.full((seen.shape[0], n), -1, np.int32), np.full((seen.shape[0], n), kernels.BARRED)

    def choose(block: slice) -> None:
        raw, part = np.ascontiguousarray(scores_of(block), np.float32), seen[block]
        raw[np.repeat(np.arange(len(raw)), np.diff(part.indptr)), part.indices] = kernels.BARRED
        if among is not None:
            raw[:, ~among] = kernels.BARRED
        kernels.keep_best(raw, columns[block], scores[block])

    in_blocks(choose, len(columns), int(np.clip(SCORES_AT_ONCE // seen.shape[1], 32, 2048)))
    return columns, scores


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

    def __repr__(self) -> str:
        return f"<Model {self.settings.label}, dimension {self.dimension}: {self.data.describe()}>"

    @property
    def key(self) -> str:
        """The same for the same data and settings: the key for anything cached."""
        return f"{self.data.digest} {self.settings}"

    @property
    def parameters(self) -> int:
        return self.user_factors.size + self.item_factors.size

    @property
    def gives_ratings(self) -> bool:
        """Whether scores are on the data's own scale."""
        return self.settings.goal != "ranking" and self.data.scale.kind == "ratings"

    def predict(self, users: Ids, items: Ids) -> Array:
        """One value for each pair; a single user or item pairs with all of the other.

        An unknown user counts as a newcomer with no ratings, and an unknown item as the mean of the least
        rated tenth. `fallbacks` says where that happened.
        """
        return self.predict_rows(*paired_rows(self.data.look_up("users", users), self.data.look_up("items", items)))

    def fallbacks(self, users: Ids, items: Ids) -> Array:
        """For each pair "", "unknown user", "unknown item" or "unknown user and item"."""
        user_rows, item_rows = paired_rows(self.data.rows("users", users), self.data.rows("items", items))
        reasons = np.array(["", "unknown user", "unknown item", "unknown user and item"])
        return reasons[(user_rows < 0) + 2 * (item_rows < 0)]

    def recommend(self, users: Ids | None = None, n: int = 10, *, tag: str | None = None) -> pd.DataFrame:
        """Each user's n best unrated items, optionally among those with a tag: user, rank, item, score."""
        ids = self.data.users.index if users is None else as_ids(users)
        rows = self.data.look_up("users", ids)
        ids = ids.where(rows < 0, self.data.users.index.take(rows))  # as the data writes them
        ratings = self.data.matrix()
        with_newcomer = (ratings.data, ratings.indices, np.append(ratings.indptr, ratings.indptr[-1]))
        seen = sparse.csr_array(with_newcomer, (self.data.n_users + 1, self.data.n_items))[rows]
        return self._table(ids, self.users_at(rows), seen, n, tag)

    def recommend_new(self, ratings: Mapping[Any, float], n: int = 10, *, tag: str | None = None) -> pd.DataFrame:
        """The same for someone outside the data who gave these ratings (item id: value): rank, item, score."""
        seen = self.as_ratings(ratings)
        return self._table(pd.Index([""]), self.rule.place(seen), seen, n, tag).drop(columns="user")

    def fold_in(self, ratings: Mapping[Any, float]) -> Array:
        """The factor (K,) of someone who gave these ratings, with no refit."""
        return np.asarray(self.rule.place(self.as_ratings(ratings))[0])

    def item_vectors(self) -> pd.DataFrame:
        """The vectors that maps and clusters use, indexed by item id."""
        return pd.DataFrame(self.vectors("items"), index=self.data.items.index)

    def user_vectors(self) -> pd.DataFrame:
        """The users in the same space, each near the items they favour more than others do."""
        return pd.DataFrame(self.vectors("users"), index=self.data.users.index)

    def vectors(self, side: Side) -> Array:
        return self._item_vectors if side == "items" else self._user_vectors

    def embed(self, side: Side, factors: Array) -> Array:
        """Vectors for any factors of that side, in the space of `vectors`."""
        return self._embedding.items(factors) if side == "items" else self._embedding.users(factors)

    def users_at(self, rows: Array) -> Array:
        """Factors by row number, where −1 is an unknown user."""
        return _rows_or(self.user_factors, rows, lambda: self.rule.place(self.as_ratings({}))[0])

    def items_at(self, rows: Array) -> Array:
        return _rows_or(self.item_factors, rows, lambda: self.item_factors[self.obscure_items].mean(axis=0))

    @remembered_property
    def obscure_items(self) -> Array:
        return np.flatnonzero(self.data.item_counts <= np.quantile(self.data.item_counts, 0.1))

    def predict_rows(self, user_rows: Array, item_rows: Array) -> Array:
        def score(block: slice) -> Array:
            return self.match(self.users_at(user_rows[block]), self.items_at(item_rows[block]))

        size = SCORES_AT_ONCE // self.item_factors.shape[1]
        return self.read_out(np.concatenate([np.zeros(0), *in_blocks(score, len(user_rows), size)]))

    def match(self, users: Array, items: Array) -> Array:
        """Raw scores of factors, pair by pair."""
        return np.asarray(np.einsum("ik,ik->i", users, items, dtype=np.float64))

    def match_all(self, users: Array, items: Array) -> Array:
        """Raw scores of factors, users × items."""
        return np.asarray(users @ items.T)

    def read_out(self, raw: Array) -> Array:
        scores = self.offset + self.slope * raw.astype(np.float64)
        return scores.clip(self.data.scale.low, self.data.scale.high) if self.gives_ratings else scores

    def top(self, users: Array, seen: sparse.csr_array, n: int, among: Array | None = None) -> tuple[Array, Array]:
        """Item rows and raw scores (users, n), best first, padded with −1 where too few items are left."""
        check_whole("n", n, 1, 2**31 - 1)
        n = min(n, self.data.n_items)
        if len(users) * n > MOST_RECOMMENDATIONS:
            raise InputError(f"That is over {MOST_RECOMMENDATIONS:,} recommendations. Ask for fewer at a time.")
        return best_unseen(lambda block: self.match_all(users[block], self.item_factors), seen, n, among)

    def as_ratings(self, ratings: Mapping[Any, float]) -> sparse.csr_array:
        """One person's ratings as a checked 1 × items matrix."""
        ratings, scale = dict(ratings), self.data.scale
        rows, values = self.data.rows("items", list(ratings)), np.array(list(ratings.values()), np.float64)
        if (rows < 0).any():
            raise InputError(f"There is no item with the id {list(ratings)[rows.argmin()]!r}; see data.items.")
        bounded = scale.kind != "counts" and scale.high > scale.low
        off = ~np.isfinite(values) | (bounded & ((values < scale.low) | (values > scale.high)))
        if off.any():
            raise InputError(f"The value {values[off][0]:g} is not among the {scale.describe()}.")
        entries = (values.astype(np.float32), rows.astype(np.int32), np.array([0, len(rows)], np.int32))
        return sparse.csr_array(entries, (1, self.data.n_items))

    def _table(self, ids: pd.Index, users: Array, seen: sparse.csr_array, n: int, tag: str | None) -> pd.DataFrame:
        rows, raw = self.top(users, seen, n, None if tag is None else self.data.tagged(tag))
        who, rank = np.nonzero(rows >= 0)
        items = self.data.items.index.take(rows[who, rank])
        return pd.DataFrame(
            {"user": ids.take(who), "rank": rank + 1, "item": items, "score": self.read_out(raw[who, rank])}
        )

    @remembered_property
    def _embedding(self) -> Embedding:
        return Embedding.of(self.data, self.user_factors, self.item_factors)

    @remembered_property
    def _item_vectors(self) -> Array:
        return self.embed("items", self.item_factors)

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
