"""The profile of a set of items or people, and the comparison of two: results for pages, files and Python alike."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from qviz.catalogue.display_names import full_names
from qviz.clustering.choice import NOUNS
from qviz.columns.filters import kept
from qviz.columns.table import mean_ratings, own_table
from qviz.dataset import Array, InputError, Side
from qviz.memo import remembered
from qviz.sets import sentences
from qviz.sets.differences import differences
from qviz.sets.scope import Scope, Subset
from qviz.sets.traits import keenness

INTERNAL = ["row", "either_or", "minor", "rank"]  # columns that only charts and sentences need
FAVOURITES = 50  # more than a chart shows, and few enough to read


@dataclass(frozen=True, eq=False, repr=False)
class SetComparison:
    """Two sets of one side, which hold only rows that pass the scope's filter."""

    scope: Scope
    first: Subset
    second: Subset
    traits: pd.DataFrame  # from `differences`
    left_out: int  # members that were asked for, and do not pass the filter

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.finding}>"

    @property
    def side(self) -> Side:
        return self.first.side

    @property
    def differences(self) -> pd.DataFrame:
        """Each set's share of every trait, with intervals; the differences that are beyond chance come first."""
        return self.traits.drop(columns=INTERNAL)

    @property
    def findings(self) -> pd.DataFrame:
        """The differences that are beyond chance."""
        return self.differences[self.traits["beyond_chance"]]

    @cached_property
    def telling(self) -> pd.DataFrame:
        """The traits that a chart or a sentence may use."""
        traits, given = self.traits, self.first.chosen_by + self.second.chosen_by
        own = traits.loc[traits["kind"].isin(["attribute", "tag", "activity"]), "trait"].astype("str")
        repeated = own.isin(given) | own.str.startswith(tuple(f"{column}: " for column in given))
        # Nor is it news that the members of a cluster are in that cluster.
        is_own = traits["kind"].isin(set(given) & set(NOUNS.values()))
        return traits[~traits["minor"] & ~is_own].drop(own.index[repeated], errors="ignore")

    @cached_property
    def finding(self) -> str:
        """What was found, in one sentence."""
        return sentences.comparison_finding(self.scope, self.first, self.second, self.telling)

    @cached_property
    def facts(self) -> str:
        """Sizes and activity, in words."""
        return sentences.comparison_facts(self.scope, self.first, self.second) + self._filter_note

    @property
    def _filter_note(self) -> str:
        words = "; ".join(part.words for part in kept(self.scope.data, self.scope.filter).parts if part.masks)
        left_out = f", which leaves out {self.left_out:,} of the members" if self.left_out else ""
        return f" Under the filter “{words}”{left_out}." if words else ""


@dataclass(frozen=True, eq=False, repr=False)
class Profile(SetComparison):
    """One set, `first`, against all others, `second`."""

    @cached_property
    def finding(self) -> str:
        return sentences.profile_finding(self.scope, self.first, self.second, self.telling)

    @cached_property
    def facts(self) -> str:
        return sentences.profile_facts(self.scope, self.first, self.second) + self._filter_note

    @property
    def size(self) -> int:
        return self.first.count

    @property
    def share_of_ratings(self) -> float:
        """Of all the ratings that pass the filter, the share that its members gave or got."""
        return self.scope.share_of_ratings(self.first)

    @cached_property
    def favourites(self) -> pd.DataFrame:
        """The items with the most likes from a set of people, or in a set of items: item, name, likes, share."""
        scope, mask = self.scope, self.first.mask
        if self.side == "users":
            likes, people = np.rint(mask.astype(np.float32) @ scope.likes).astype(int), self.size
        else:
            likes, people = scope.like_counts * mask, int(np.count_nonzero(scope.rated.user_counts))
        rows = np.argsort(-likes, kind="stable")[: min(FAVOURITES, np.count_nonzero(likes))]
        found = {"item": scope.data.items.index[rows], "name": full_names(scope.data)[rows], "likes": likes[rows]}
        return pd.DataFrame({**found, "share": likes[rows] / max(people, 1)}, rows).rename_axis(None)

    @property
    def members(self) -> pd.DataFrame:
        """Every member with its activity and columns, the most active first."""
        rows = np.flatnonzero(self.first.mask)
        order = np.argsort(-self.scope.rated.counts(self.side)[rows], kind="stable")
        return _listing(self.scope, self.side, rows[order])

    @cached_property
    def fan_rows(self) -> Array:
        """For a set of items, the rows of its `fans`."""
        keen = keenness(self.scope, self.first.mask)
        rows = np.flatnonzero(keen)
        return rows[np.argsort(-keen[rows], kind="stable")]

    @property
    def fans(self) -> pd.DataFrame:
        """The people who favour a set of items, the keenest first."""
        if self.side != "items":
            raise InputError("Only a set of items has fans. For the people of this set, see its members.")
        rows = self.fan_rows
        table = _listing(self.scope, "users", rows)
        liked = self.scope.likes[rows] @ self.first.mask.astype(np.float32)
        table.insert(1, "Likes in the set", np.rint(liked).astype(int), allow_duplicates=True)
        return table


@remembered
def profile_of(scope: Scope, subset: Subset, among: Subset | None = None) -> Profile:
    """A set against all others that pass the filter, or against the others `among` some."""
    scope = scope.around(subset)
    first = _passing(scope, subset)
    rest = scope.everyone(subset.side) & ~first.mask & (True if among is None else among.mask)
    second = Subset.of(
        scope.data, subset.side, rest, among.name if among else f"the other {sentences.NOUNS[subset.side]}"
    )
    traits = differences(scope, subset.side, first.mask, rest, against_rest=True)
    return Profile(scope, first, second, traits, subset.count - first.count)


@remembered
def comparison_of(scope: Scope, first: Subset, second: Subset) -> SetComparison:
    """Two sets of one side, which may overlap."""
    if first.side != second.side:
        raise InputError("A set of items cannot be compared with a set of people.")
    scope = scope.around(first).around(second)
    left_out = int(np.count_nonzero((first.mask | second.mask) & ~scope.everyone(first.side)))
    first, second = _passing(scope, first), _passing(scope, second)
    return SetComparison(scope, first, second, differences(scope, first.side, first.mask, second.mask), left_out)


def _passing(scope: Scope, subset: Subset) -> Subset:
    mask = subset.mask & scope.everyone(subset.side)
    if not mask.any():
        why = "passes the filter" if subset.count else "is there: the set is empty"
        raise InputError(f"None of “{subset.name}” {why}.")
    return Subset.of(scope.data, subset.side, mask, subset.name, subset.chosen_by)


def _listing(scope: Scope, side: Side, rows: Array) -> pd.DataFrame:
    data = scope.data
    table = pd.DataFrame({"Id": data.ids(side)[rows]})
    if side == "items":
        table["Name"] = data.names(side)[rows]
    if found := scope.clustering(side):
        table[NOUNS[side].title()] = np.array([*found.names, ""], object)[found.labels[rows]]
    table["Ratings"] = scope.rated.counts(side)[rows]
    if (means := mean_ratings(scope.rated, side)) is not None:
        table["Mean rating"] = means[rows].round(2)
    own = own_table(data, side, rows).rename(columns={taken: f"{taken} (in the data)" for taken in table})
    return pd.concat([table, own], axis=1)
