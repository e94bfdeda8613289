"""How two sets of one side differ: the share of each that has a trait, for every trait, and which gaps are chance."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from qviz.dataset import Array, Side
from qviz.numerics.sampling import sample
from qviz.sets import traits
from qviz.sets.scope import Scope
from qviz.sets.shares import PARTS, difference_test, in_each, parts_of, tally, wilson
from qviz.sets.traits import Traits

LEVEL = 0.01  # the most that two sets which differ only by chance may risk getting any finding at all
FEWEST_HOLDERS = 3  # of a trait in the two sets together, for it to be tried; fewer describe individuals
STRATA_PER_DOUBLING = 2  # so people count as equally active when their numbers of ratings are within about 40%
MOST_SAMPLED = 20_000  # of each part, where a trait is costly to work out; a share is then within one point
MANY_ITEMS = 30  # from this size on, a set's audience must hold across its items; fewer could not show that
# Added to both shares of an item's likes before one is divided by the other, so that a handful of people, or a
# sliver of a large set, cannot make the largest ratio.
PRIOR_MEMBERS = 5
PRIOR_SHARE = 0.05


def differences(scope: Scope, side: Side, first: Array, second: Array, against_rest: bool = False) -> pd.DataFrame:
    """A row for each trait, those beyond chance first and each lot by the size of the gap.

    Args:
        scope: The ratings that count, and the clusters.
        side: Whether the sets are of items or of people.
        first: A mask of the first set.
        second: A mask of the second.
        against_rest: Whether the second is merely all others. Then a set's fans are set against all other people.
    """
    parts = parts_of(first, second)
    tables = list(_of_people(scope, parts) if side == "users" else _of_items(scope, parts))
    audience = []
    if side == "items" and scope.likes.nnz:
        audience = [each for each in _who(scope) if len(each.names)]
    kinds = max(sum(len(table) > 0 for table in tables) + len(audience), 1)
    if audience:
        tables += _of_fans(scope, audience, first, second, against_rest, kinds)
    # Bonferroni, with an equal part of the level for each kind, or thousands of items would drown a few attributes.
    table = pd.concat([each.assign(p=np.minimum(each["p"] * len(each) * kinds, 1)) for each in tables])
    table["beyond_chance"] = table["p"] < LEVEL
    order = np.lexsort((-table["gap"].abs(), ~table["beyond_chance"]))
    return table.iloc[order].reset_index(drop=True)


def _who(scope: Scope) -> list[Traits]:
    return [traits.attributes(scope.data, "users"), traits.clusters(scope, "users")]


def _of_people(scope: Scope, parts: Array) -> Iterator[pd.DataFrame]:
    for each in (*_who(scope), traits.tags(scope.data, "users"), traits.activity(scope, "users")):
        yield contrast(each, parts)
    if scope.data.scale.kind == "answers":
        yield contrast(traits.likes(scope), parts)
        return
    strata = (STRATA_PER_DOUBLING * np.log2(scope.rated.user_counts + 1)).astype(int)
    liked = contrast(traits.likes(scope), parts, strata)
    yield liked.assign(rank=np.log(liked["lift"]))
    some = _sampled(parts)
    theirs = scope.likes[some]
    ends = (parts[some] <= 1, parts[some] >= 1)
    favourable: dict[traits.Kind, Traits] = {
        "favoured tag": traits.tags(scope.data),
        "favoured cluster": traits.clusters(scope, "items"),
    }
    for kind, of_items in favourable.items():
        fans = Traits(kind, of_items.names, traits.leanings(scope, theirs, of_items.held))
        table = contrast(fans, parts[some], strata[some])
        # A set may lean steadily to a niche that is still a sliver of its likes. What it likes in bulk says more.
        bulk = [(likes @ of_items.held) / max(likes.sum(), 1) for likes in (end @ theirs for end in ends)]
        yield table.assign(rank=table["gap"] * np.sqrt(np.abs(bulk[0] - bulk[1])[table["row"]]))


def _of_items(scope: Scope, parts: Array) -> Iterator[pd.DataFrame]:
    yield contrast(traits.tags(scope.data), parts)
    yield contrast(traits.attributes(scope.data, "items"), parts)
    yield contrast(traits.clusters(scope, "items"), parts)
    yield contrast(traits.activity(scope, "items"), parts)


def _sampled(parts: Array) -> Array:
    """Rows of both sets. Only sets that do not overlap are thinned each by itself, which keeps their shares true."""
    if (parts == 1).any():
        lots = [np.flatnonzero(parts == part) for part in range(PARTS)]
        kept = min(MOST_SAMPLED / min(len(lots[0]) + len(lots[1]), len(lots[1]) + len(lots[2])), 1)
        return np.concatenate([rows[sample(len(rows), round(kept * len(rows)))] for rows in lots])
    lots = [np.flatnonzero(parts == part) for part in (0, 2)]
    return np.concatenate([rows[sample(len(rows), MOST_SAMPLED)] for rows in lots])


def _of_fans(
    scope: Scope, audience: list[Traits], first: Array, second: Array, against_rest: bool, kinds: int
) -> Iterator[pd.DataFrame]:
    """Who the fans of two sets of items are."""
    fans = traits.keenness(scope, first) > 0
    others = (scope.rated.user_counts > 0) & ~fans if against_rest else traits.keenness(scope, second) > 0
    for each in audience:
        kind: traits.Kind = "fans' segment" if each.kind == "segment" else "fans' attribute"
        table = contrast(replace(each, kind=kind), parts_of(fans, others))
        promising = table["p"] * len(table) * kinds < LEVEL
        if promising.any() and min(first.sum(), second.sum()) >= MANY_ITEMS:
            found = table[promising]
            across = _across_items(
                scope, each, found["row"].to_numpy(), np.sign(found["gap"].to_numpy()), first, second
            )
            table.loc[promising, "p"] = np.maximum(found["p"], across)
        yield table


def _across_items(scope: Scope, who: Traits, tried: Array, signs: Array, first: Array, second: Array) -> Array:
    """For some traits of people, the p that the first set's items draw them no more (or less) than the second's.

    Any few items have an audience of their own. So without this, even items picked at random would get a finding.
    """
    from scipy.stats import mannwhitneyu

    # Shared items speak for the smaller set, which might otherwise have none.
    first, second = (first, second & ~first) if first.sum() <= second.sum() else (first & ~second, second)
    liked = [np.flatnonzero(mask & (scope.like_counts > 0)) for mask in (first, second)]
    if not all(map(len, liked)):
        return np.ones(len(tried))
    liked = [rows[sample(len(rows), MOST_SAMPLED)] for rows in liked]
    items = np.concatenate(liked)
    theirs, counts = scope.likes[:, items], scope.like_counts[items]
    holders = (who.held[:, tried].T.tocsr() @ theirs).toarray()
    leads = (holders - counts * (holders.sum(axis=1, keepdims=True) / counts.sum())) / np.sqrt(counts)
    own, other = np.split(leads * signs[:, None], [len(liked[0])], axis=1)
    return np.minimum(2 * mannwhitneyu(own, other, alternative="greater", method="asymptotic", axis=1).pvalue, 1)


def contrast(tried: Traits, parts: Array, strata: Array | None = None) -> pd.DataFrame:
    """Both sets' shares of some traits, with an uncorrected p. With strata, a gap must also hold within them."""
    levels = np.zeros(len(parts), int) if strata is None else strata
    counts = tally(tried.held, parts, levels)
    rows = np.flatnonzero(counts.sum(axis=(0, 1)) >= FEWEST_HOLDERS)
    counts = counts[:, :, rows]
    if tried.answered is None or tried.questions is None:
        sizes = tally(traits.one_each(np.zeros(len(parts), int), 1), parts, levels)
    else:
        sizes = tally(tried.answered, parts, levels)[:, :, tried.questions[rows]]
    gap, p = difference_test(counts.sum(axis=0, keepdims=True), sizes.sum(axis=0, keepdims=True))
    if strata is not None:
        used = sizes.any(axis=(1, 2))
        within, p_within = difference_test(counts[used], sizes[used])
        agree = gap * within > 0
        p = np.where(agree, np.maximum(p, p_within), 1)
        gap = np.where(agree, np.sign(gap) * np.minimum(np.abs(gap), np.abs(within)), 0)

    columns: dict[str, object] = {"kind": tried.kind, "trait": tried.names[rows], "row": rows}
    columns["either_or"] = tried.either_or[rows]
    columns["minor"] = np.zeros(len(rows), bool) if tried.minor is None else tried.minor[rows]
    shares = []
    for prefix, count, size in zip(("", "other_"), in_each(counts), in_each(sizes), strict=True):
        size = np.broadcast_to(size, count.shape)
        shares.append(count / np.where(size > 0, size, np.nan))
        low, high = wilson(count, size)
        found = {"count": count, "of": size, "share": shares[-1], "low": low, "high": high}
        columns |= {prefix + name: values for name, values in found.items()}
    # The larger share stays, and the smaller takes its distance from it, which activity may have explained in part.
    larger = np.nan_to_num(np.fmax(*shares))
    smaller = (larger - np.abs(gap)).clip(0, 1)
    prior = PRIOR_SHARE + PRIOR_MEMBERS / np.maximum(np.minimum(*in_each(sizes)), 1)
    columns["lift"] = ((larger + prior) / (smaller + prior)) ** np.sign(gap)
    columns["gap"] = np.sign(gap) * 2 * (np.arcsin(np.sqrt(larger)) - np.arcsin(np.sqrt(smaller)))  # Cohen's h
    return pd.DataFrame({**columns, "p": p, "rank": columns["gap"]})  # `rank` orders the traits of one kind
