"""Each cluster's or segment's share over time, and which of them rose or fell beyond chance.

In each step of time every active person has one vote, however much they rated. For clusters it is spread as their
ratings then are; for segments it goes to their own. So a few people who rate in bulk make no trend.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from qviz.clustering.choice import NOUNS
from qviz.columns.filters import kept
from qviz.dataset import Array, InputError, Side
from qviz.memo import remembered
from qviz.sets.differences import LEVEL
from qviz.sets.scope import Scope
from qviz.sets.sentences import quoted
from qviz.sets.shares import wilson
from qviz.sets.time_steps import Steps, time_steps
from qviz.words import percent

FEWEST_VOTES = 10  # people in a step for it to be drawn, and at each end for a test; fewer are individuals
END_SHARE = 1 / 3  # of the votes at each end; leaving the middle out sharpens a steady trend
NAMED = 2  # risers, and fallers, in the finding


@dataclass(frozen=True, eq=False, repr=False)
class Trends:
    side: Side
    steps: Steps
    people: Array  # active in each step
    shares: Array  # steps × clusters
    low: Array  # the ends of each share's 95% interval
    high: Array
    ends: tuple[int, int] | None  # the early steps lie before the first, and the late ones from the second on
    # By the cluster's position: name, early, late, p (corrected), and trend: 1 rose, −1 fell, 0 within chance.
    changes: pd.DataFrame
    colours: tuple[int, ...]
    untimed: int  # ratings with no time

    def __repr__(self) -> str:
        return f"<Trends: {self.finding}>"

    @property
    def finding(self) -> str:
        """The largest risers and fallers, in a sentence."""
        if self.ends is None:
            return f"Too few people were active in different {self.steps.unit}s to show a change"
        moved = self.changes[self.changes["trend"] != 0]
        moved = moved.iloc[np.argsort(-(moved["late"] - moved["early"]).abs().to_numpy(), kind="stable")]
        clauses = []
        for sign, verb in ((1, "Rising"), (-1, "Falling")):
            own = moved[moved["trend"] == sign]
            named = [f"{quoted(r.name)} ({percent(r.early)} to {percent(r.late)})" for r in own[:NAMED].itertuples()]
            more = f" and {len(own) - NAMED} more" if len(own) > NAMED else ""
            if named:
                clauses.append(f"{verb}: {', '.join(named)}{more}")
        return ". ".join(clauses) or f"No {NOUNS[self.side]}'s share has changed by more than chance"

    @property
    def compared(self) -> tuple[str, str]:
        """The early and the late span in words."""
        assert self.ends is not None
        return self.steps.span(0, self.ends[0] - 1), self.steps.span(self.ends[1], len(self.people) - 1)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each step and cluster."""
        steps, count = self.shares.shape
        return pd.DataFrame(
            {
                self.steps.unit.title(): np.repeat(self.steps.labels, count),
                NOUNS[self.side].title(): np.tile(self.changes["name"], steps),
                "Share": self.shares.ravel(),
                "From": self.low.ravel(),
                "To": self.high.ravel(),
                "People active": np.repeat(self.people, count),
            }
        )


@remembered
def trends_of(scope: Scope, side: Side) -> Trends:
    """The shares over time of the scope's clusters (of items) or segments (of users)."""
    rated, found = scope.rated, scope.clustering(side)
    if rated.times is None:
        raise InputError("These ratings have no times.")
    assert found is not None
    ratings, times = rated.events(kept(scope.data, scope.filter).period)
    labels = found.labels[(rated.item_rows if side == "items" else rated.user_rows)[ratings]]
    timed = np.isfinite(times)
    usable = timed & (labels >= 0)
    if not usable.any():
        raise InputError("No rating with a time passes the filter.")
    users, labels, count = rated.user_rows[ratings[usable]], labels[usable], len(found.names)
    steps, step_of = time_steps(times[usable], users)

    pairs, voters = pd.factorize(step_of.astype(np.int64) * rated.n_users + users)
    votes, when = _votes(pairs, labels, count), voters // rated.n_users
    people = np.bincount(when)
    mean = sparse.csr_array((1 / people[when], (when, np.arange(len(when)))))
    shares, squares = (mean @ votes).toarray(), (mean @ votes.power(2)).toarray()
    if side == "users":
        low, high = wilson(np.rint(shares * people[:, None]), people[:, None])
    else:
        freedom = np.maximum(people - 1, 1)[:, None]
        margins = special.stdtrit(freedom, 0.975) * np.sqrt(np.maximum(squares - shares**2, 0) / freedom)
        low, high = (shares - margins).clip(0, 1), (shares + margins).clip(0, 1)

    changes = pd.DataFrame({"name": found.names, "early": np.nan, "late": np.nan, "p": 1.0, "trend": 0})
    if ends := _ends(people):
        early, late = ((users[end], labels[end]) for end in (step_of < ends[0], step_of >= ends[1]))
        changes["early"], changes["late"], p = change_test(early, late, count)
        changes["p"] = np.minimum(p * count, 1)
        changes["trend"] = np.sign(changes["late"] - changes["early"]).astype(int) * (changes["p"] < LEVEL)
        if min(len(np.unique(end[0])) for end in (early, late)) < FEWEST_VOTES:
            ends, changes = None, changes.assign(p=1.0, trend=0)
    return Trends(side, steps, people, shares, low, high, ends, changes, tuple(found.colours), int((~timed).sum()))


def _votes(voters: Array, labels: Array, count: int, rows: int | None = None) -> sparse.csr_array:
    """Voters × clusters, from the voter and the cluster of each rating. A voter's row sums to 1."""
    ratings = np.bincount(voters, minlength=rows or 0)
    return sparse.csr_array((1 / ratings[voters], (voters, labels)), (len(ratings), count))


def _ends(people: Array) -> tuple[int, int] | None:
    """Where the early steps stop and the late ones start, so that each end has about a third of the votes."""
    if len(people) < 2:
        return None
    before = np.cumsum(people)[:-1] / people.sum()
    first, last = (int(np.abs(before - share).argmin()) + 1 for share in (END_SHARE, 1 - END_SHARE))
    return first, last


def change_test(early: tuple[Array, Array], late: tuple[Array, Array], count: int) -> tuple[Array, Array, Array]:
    """Each cluster's mean share of a person's ratings in two spans, and the two-sided p of the change.

    Each span gives the person and the cluster of its ratings. This is Welch's test for people who are in one span,
    and the paired test for those who are in both. A rare cluster may by luck vary little in the smaller span, so the
    variance is never taken as less than it would be if both spans varied alike.
    """
    rows = int(max(early[0].max(), late[0].max())) + 1
    votes = [_votes(users, labels, count, rows) for users, labels in (early, late)]
    active = [np.diff(each.indptr) > 0 for each in votes]
    sizes = [int(mask.sum()) for mask in active]
    means = [each.sum(axis=0) / size for each, size in zip(votes, sizes, strict=True)]
    sums = [each.power(2).sum(axis=0) - size * mean**2 for each, size, mean in zip(votes, sizes, means, strict=True)]
    both = active[0] & active[1]
    before, after = (each[np.flatnonzero(both)] for each in votes)
    products = before.multiply(after).sum(axis=0) + both.sum() * means[0] * means[1]
    products -= means[0] * after.sum(axis=0) + means[1] * before.sum(axis=0)

    divisors = [max(size * (size - 1), 1) for size in sizes]
    own = sums[0] / divisors[0] + sums[1] / divisors[1] - 2 * products / np.sqrt(float(divisors[0]) * divisors[1])
    alone = sum(size - both.sum() for size in sizes) / (sizes[0] * sizes[1])
    pooled = (sums[0] + sums[1]) / max(sum(sizes) - 2, 1) * alone
    t = np.abs(means[1] - means[0]) / np.sqrt(np.maximum(np.maximum(own, pooled), 1e-12))
    return means[0], means[1], 2 * special.stdtr(max(min(sizes) - 1, 1), -t)
