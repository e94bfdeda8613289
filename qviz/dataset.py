"""A set of ratings, its scale, and the only mapping between ids and row numbers."""

from __future__ import annotations

import hashlib
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from qviz.edits import Edits
from qviz.ids import Ids, among, as_ids, positions
from qviz.memo import remembered_property, variant
from qviz.words import counted

Array = NDArray[Any]
Side = Literal["items", "users"]
# A saved file has no form for these, so a column of them that is put in by hand becomes text, like those that are read.
_KEPT_AS_TEXT = {"datetime64", "datetime", "date", "time", "timedelta64", "timedelta", "period", "decimal"}


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy."""


@dataclass(frozen=True)
class Scale:
    """What the values mean.

    "ratings" run from `low` to `high` in steps of `step` (0 when continuous). "counts" are plays, clicks or
    purchases; data with no rating column counts each row once. "answers" have no order: the value is a
    position in `labels`. Ratings given as words (dislike, like) have `labels` too, from low to high.
    """

    kind: Literal["ratings", "counts", "answers"]
    low: float
    high: float
    step: float = 0.0
    labels: tuple[str, ...] = ()

    def words(self, values: Array) -> list[str]:
        """Values as the data gave them."""
        if self.labels:
            return [self.labels[place] for place in np.rint(values).astype(int).clip(0, len(self.labels) - 1)]
        return [f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.6g}" for value in values]

    def describe(self) -> str:
        if self.labels:
            return f"{self.kind}: {', '.join(self.labels)}"
        steps = f" in steps of {self.step:g}" if self.kind == "ratings" and self.step else ""
        return f"{self.kind} from {self.low:,.10g} to {self.high:,.10g}{steps}"


def no_tags(owner: str) -> pd.DataFrame:
    """An empty table of tags, whose first column is named `owner`."""
    return pd.DataFrame({owner: [], "tag": []}, dtype="str")


def with_details(table: pd.DataFrame, details: pd.DataFrame | None) -> pd.DataFrame:
    """A table of users or items with further columns, matched by id. They replace any of the same heading."""
    if details is None or not len(details.columns):
        return table
    # These three headings belong to the ids and the names, on either side once the two are swapped.
    details = details.rename(columns={taken: f"{taken} (2)" for taken in ("name", "item", "user")})
    details = details.astype("str").reindex(table.index).fillna("")
    return pd.concat([table.drop(columns=details.columns, errors="ignore"), details], axis=1)


class _CopiedTable:
    """An attribute that keeps a DataFrame to itself and hands out copies. pandas copies on write, so they are cheap."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, data: object, owner: type | None = None) -> Any:
        return self if data is None else vars(data)[self.name].copy(deep=False)

    def __set__(self, data: object, table: pd.DataFrame) -> None:
        own = table.copy(deep=False)
        for heading, cells in table.items():
            if pd.api.types.infer_dtype(cells) in _KEPT_AS_TEXT:
                own[heading] = cells.astype("str").fillna("")
        vars(data)[self.name] = own


def _with_copied_tables(cls: type[Dataset]) -> type[Dataset]:
    """Results are remembered for each Dataset, so its tables must not be changed behind its back."""
    for name in ("users", "items", "item_tags", "user_tags"):
        setattr(cls, name, _CopiedTable(name))
    return cls


@_with_copied_tables
@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Ratings as row numbers into `users` and `items`, which are indexed by text ids.

    Each (user, item) pair occurs once. Ids are sorted, and ratings are sorted by user and then item, so
    nothing downstream depends on the order of a file's rows. `Dataset.build` establishes this.

    A Dataset never changes. For one with other tables, use `dataclasses.replace(data, items=table)`.
    """

    users: pd.DataFrame  # their own columns, as text with "" for no value; `qviz.columns` gives them their types
    items: pd.DataFrame  # a column "name", and then their own
    user_rows: Array  # int32, one for each rating
    item_rows: Array  # int32
    values: Array  # float64
    scale: Scale
    times: Array | None = None  # float64 seconds since 1970
    item_tags: pd.DataFrame = field(default_factory=lambda: no_tags("item"))  # item, tag
    user_tags: pd.DataFrame = field(default_factory=lambda: no_tags("user"))  # user, tag ("Age: 25–34")
    notes: tuple[str, ...] = ()
    name: str = "Ratings"
    simulated: bool = False
    swapped: bool = False  # the items were the source's users, so they may be people
    edits: Edits = field(default_factory=Edits)  # the user's; no part of the digest, and no fit reads them
    # None of these is part of the digest.
    read_with: str = ""  # JSON: the reader's options and the ratings' columns, so that later files are read alike
    added: tuple[str, ...] = ()  # a fingerprint of each file of ratings that was added since
    # A count that adds up several events, such as purchases, has the last one's time. These are the others.
    repeat_of: Array = field(default_factory=lambda: np.zeros(0, np.int32))  # the number of each one's rating
    repeat_times: Array = field(default_factory=lambda: np.zeros(0))
    fewest_shown: ClassVar[int] = 1  # ratings that an item needs to be drawn or named in a picture

    @classmethod
    def build(
        cls,
        user_ids: Iterable[str],
        item_ids: Iterable[str],
        user_rows: Array,
        item_rows: Array,
        values: Array,
        scale: Scale,
        *,
        times: Array | None = None,
        names: Iterable[str] | None = None,
        item_details: pd.DataFrame | None = None,
        user_details: pd.DataFrame | None = None,
        **details: Any,
    ) -> Dataset:
        """Put distinct ids, and distinct pairs that point into them, in order.

        `names` follows `item_ids`. `item_details` and `user_details` hold further columns, and are indexed by id.
        """
        users = pd.Index(user_ids, dtype="str", name="user")
        items = pd.Index(item_ids, dtype="str", name="item")
        user_rows = np.argsort(users.argsort()).astype(np.int32)[user_rows]
        item_rows = np.argsort(items.argsort()).astype(np.int32)[item_rows]
        # Converting to compressed rows is a counting sort, several times faster than a comparison sort.
        positions = np.arange(len(values), dtype=np.int32)
        order = sparse.csc_array((positions, (user_rows, item_rows)), (len(users), len(items))).tocsr().data
        if len(order) != len(values):
            raise InputError("A (user, item) pair occurs more than once. Use qviz.read, which merges repeats.")
        titles = items if names is None else pd.Index(names, dtype="str")
        return cls(
            users=with_details(pd.DataFrame(index=users.sort_values()), user_details),
            items=with_details(pd.DataFrame({"name": titles}, index=items).sort_index(), item_details),
            user_rows=user_rows[order],
            item_rows=item_rows[order],
            values=np.asarray(values, dtype=np.float64)[order],
            scale=scale,
            times=None if times is None else np.asarray(times, dtype=np.float64)[order],
            **details,
        )

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r}: {self.describe()}>"

    def describe(self) -> str:
        sizes = f"{counted(len(self), 'rating')}, {counted(self.n_users, 'user')}, {counted(self.n_items, 'item')}"
        return f"{sizes} ({self.cold_items.sum():,} with no ratings)" if self.cold_items.any() else sizes

    @property
    def n_users(self) -> int:
        return len(self.users)

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def ratings(self) -> pd.DataFrame:
        """One row for each rating: user, item, rating."""
        return pd.DataFrame(
            {
                "user": self.users.index.take(self.user_rows),
                "item": self.items.index.take(self.item_rows),
                "rating": self.values,
            }
        )

    @remembered_property
    def user_counts(self) -> Array:
        return np.bincount(self.user_rows, minlength=self.n_users)

    @remembered_property
    def item_counts(self) -> Array:
        return np.bincount(self.item_rows, minlength=self.n_items)

    @remembered_property
    def cold_items(self) -> Array:
        """A mask of the items that have tags and no ratings, so that only their tags can place them."""
        cold = np.asarray(self.item_counts == 0)
        if cold.any():
            cold &= among(self.items.index, pd.Index(self.item_tags["item"].unique()))
        return cold

    @property
    def shorter_side(self) -> int:
        """The number of users or of items with a rating, whichever is less: a bound on the table's rank."""
        return min(int(np.count_nonzero(self.user_counts)), int(np.count_nonzero(self.item_counts)))

    @remembered_property
    def user_starts(self) -> Array:
        """User u's ratings are those from user_starts[u] up to user_starts[u + 1]."""
        return np.concatenate([[0], np.cumsum(self.user_counts)]).astype(np.int32)

    @remembered_property
    def digest(self) -> str:
        """A hash of all that was read: the key for anything cached or stored."""
        digest = hashlib.sha256(repr(self.scale).encode())
        for array in (self.user_rows, self.item_rows, self.values, self.times):
            if array is not None:
                digest.update(np.ascontiguousarray(array).data)
        for frame in (self.users.reset_index(), self.items.reset_index(), self.item_tags, self.user_tags):
            digest.update(pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes())
        return digest.hexdigest()[:32]

    def ids(self, side: Side) -> pd.Index:
        return self.items.index if side == "items" else self.users.index

    def names(self, side: Side) -> Array:
        """What to call each row on screen."""
        return (self.items["name"] if side == "items" else self.users.index).to_numpy(dtype=object)

    def counts(self, side: Side) -> Array:
        return self.item_counts if side == "items" else self.user_counts

    def repeats(self, side: Side) -> Array:
        """Each row's events beyond one for each of its ratings, such as repeat purchases."""
        rows = self.item_rows if side == "items" else self.user_rows
        return np.bincount(rows[self.repeat_of], minlength=len(self.ids(side)))

    def most_rated(self, side: Side) -> Array:
        """Every row, those with the most ratings first."""
        return self._most_rated[side]

    @remembered_property
    def _most_rated(self) -> dict[Side, Array]:
        return {side: np.argsort(-self.counts(side), kind="stable") for side in get_args(Side)}

    def rows(self, side: Side, ids: Ids) -> Array:
        """Row numbers of ids, with -1 for an unknown id."""
        return positions(self.ids(side), as_ids(ids))

    def look_up(self, side: Side, ids: Ids) -> Array:
        """`rows` for a caller's own ids. If most are unknown they are probably of another kind, so that warns."""
        rows = self.rows(side, ids)
        if (unknown := rows < 0).sum() > len(rows) / 2:
            warnings.warn(
                f"{unknown.sum():,} of {counted(len(rows), side)} are not in the data, such as "
                f"{as_ids(ids)[unknown.argmax()]!r}. The data's ids look like {self.ids(side)[0]!r}.",
                stacklevel=3,
            )
        return rows

    def tagged(self, tag: str) -> Array:
        """A boolean mask of the items that carry a tag."""
        tags, carried = self.tag_matrix("items")
        if tag not in tags:
            raise InputError(f"No item has the tag {tag!r}; see data.item_tags.")
        return np.asarray(carried[[tags.get_loc(tag)]].toarray()[0] > 0)

    def matrix(self, values: Array | None = None) -> sparse.csr_array:
        """Users × items in float32, holding `values` (one for each rating) or the ratings themselves."""
        entries = np.asarray(self.values if values is None else values, dtype=np.float32)
        return sparse.csr_array((entries, self.item_rows, self.user_starts), (self.n_users, self.n_items))

    def tag_matrix(self, side: Side) -> tuple[pd.Index, sparse.csr_array]:
        """The sorted tags, and a 0/1 matrix of tags × rows, as they were read. Pictures use `tags_in_use`."""
        return self._tag_matrices[side]

    def common_tags(self, side: Side = "items") -> pd.Index:
        """The tags, the most used first."""
        tags, carried = self.tag_matrix(side)
        return tags[np.argsort(-np.diff(carried.indptr), kind="stable")]

    @remembered_property
    def _tag_matrices(self) -> dict[Side, tuple[pd.Index, sparse.csr_array]]:
        def indicator(side: Side, owners: pd.Series, tags: pd.Series) -> tuple[pd.Index, sparse.csr_array]:
            rows = self.rows(side, owners)
            codes, names = pd.factorize(tags[rows >= 0], sort=True)
            cells = (codes.astype(np.int32), rows[rows >= 0].astype(np.int32))
            shape = (len(names), len(self.ids(side)))
            return names, sparse.csr_array((np.ones(len(codes), bool), cells), shape).astype(np.float32)

        return {
            "items": indicator("items", self.item_tags["item"], self.item_tags["tag"]),
            "users": indicator("users", self.user_tags["user"], self.user_tags["tag"]),
        }

    def with_edits(self, edits: Edits) -> Dataset:
        """The same data with these edits in place of its own. Its tables and its digest stay as they are."""
        if not isinstance(edits, Edits):
            raise InputError(f"edits must be a qviz.Edits, but is {edits!r}.")
        return self if edits == self.edits else variant(self, edits=edits)

    def places(self, user_rows: Array, item_rows: Array) -> Array:
        """The number of the rating of each pair of rows, or −1. A row out of range has no rating."""
        if not len(self):
            return np.full(len(user_rows), -1)
        width = np.int64(self.n_items)
        known, keys = self.user_rows * width + self.item_rows, user_rows * width + item_rows
        places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
        return np.where((known[places] == keys) & (item_rows >= 0) & (item_rows < width), places, -1)

    def events(self, period: tuple[float, float] | None = None) -> tuple[Array, Array]:
        """The rating's number and the time of every event, or of those from a start up to a stop.

        A rating is one event, and a count may be several. Whatever asks when people were active must use these, since
        by `times` alone things that are bought again and again would seem to be bought only lately.
        """
        assert self.times is not None
        ratings = np.concatenate([np.arange(len(self), dtype=np.int32), self.repeat_of])
        times = np.concatenate([self.times, self.repeat_times])
        during = np.s_[:] if period is None else (times >= period[0]) & (times < period[1])
        return ratings[during], times[during]

    def with_events(self, user_rows: Array, item_rows: Array, times: Array) -> Dataset:
        """The same data, in which these are the events that its counts add up. Each pair's last may be among them."""
        if self.times is None or not len(times):
            return self
        places = self.places(user_rows, item_rows)
        earlier = np.flatnonzero((places >= 0) & (times < self.times[places]))
        earlier = earlier[np.lexsort((times[earlier], places[earlier]))]
        return replace(self, repeat_of=places[earlier].astype(np.int32), repeat_times=times[earlier])

    def subset(self, keep: Array) -> Dataset:
        """The ratings that a boolean mask picks. Every user and item keeps its row, rated or not."""
        repeats = keep[self.repeat_of]
        places = np.cumsum(keep, dtype=np.int32)[self.repeat_of[repeats]] - 1 if repeats.any() else self.repeat_of[:0]
        return replace(
            self,
            user_rows=self.user_rows[keep],
            item_rows=self.item_rows[keep],
            values=self.values[keep],
            times=None if self.times is None else self.times[keep],
            repeat_of=places,
            repeat_times=self.repeat_times[repeats],
        )

    def transposed(self) -> Dataset:
        """Rows and columns swapped: documents × words becomes words × documents."""
        return Dataset.build(
            self.items.index,
            self.users.index,
            self.item_rows,
            self.user_rows,
            self.values,
            self.scale,
            times=self.times,
            item_details=self.users,
            user_details=self.items.drop(columns="name"),
            item_tags=self.user_tags.rename(columns={"user": "item"}),
            user_tags=self.item_tags.rename(columns={"item": "user"}),
            notes=(*self.notes, "Rows and columns were swapped."),
            name=f"{self.name} (swapped)",
            simulated=self.simulated,
            swapped=not self.swapped,
            read_with=self.read_with,
            added=self.added,
        ).with_events(self.item_rows[self.repeat_of], self.user_rows[self.repeat_of], self.repeat_times)
