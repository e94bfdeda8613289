"""What a profile or a comparison found, in plain words. Only differences beyond chance are named."""

from typing import Any

import numpy as np
import pandas as pd

from qviz.columns.table import mean_ratings
from qviz.dataset import Side
from qviz.models.shared_likes import like_verb
from qviz.sets.scope import Scope, Subset
from qviz.words import clipped, percent

NOUNS: dict[Side, str] = {"items": "items", "users": "people"}
LONGEST_NAME = 45  # letters of a trait in a sentence
SLIGHT = 0.1  # Cohen's h, about 5 points at 50%; among very many people a smaller gap is sure, but describes nobody
MOSTLY = 0.5  # the share that a set must surely pass, and the others must not
FAR_MORE = 2  # times as often, after shrinking
# Kinds of trait that a sentence turns to only when those with a lower number, or none, have no finding.
SAID_LATER = {"favoured cluster": 1, "fans' segment": 1, "activity": 2, "cluster": 3, "segment": 3}


def sized(count: int, side: Side) -> str:
    """For example "1 person" or "3,706 items"."""
    one = "person" if side == "users" else "item"
    return f"1 {one}" if count == 1 else f"{count:,} {NOUNS[side]}"


def leading(traits: pd.DataFrame, *kinds: str, sign: int = 1) -> pd.DataFrame:
    """The traits of these kinds that the first set has more often beyond chance (with sign −1, less), best first."""
    found = traits[traits["beyond_chance"] & (sign * traits["gap"] > 0)]
    return found[found["kind"].isin(kinds)].sort_values("rank", ascending=sign < 0, kind="stable")


def profile_finding(scope: Scope, subset: Subset, others: Subset, traits: pd.DataFrame) -> str:
    """The one sentence that heads a profile."""
    marked = traits[traits["gap"].abs() >= SLIGHT]
    if subset.count == 1:
        fans = _fans(marked)
        return f"Its fans are {fans}" if fans else f"With just {sized(1, subset.side)}, nothing is beyond chance"
    these = f"These {sized(subset.count, subset.side)}"
    if not others.count:
        return _about_everyone(scope, subset, traits)
    clauses = _about_people(scope, marked) if subset.side == "users" else _about_items(marked)
    if clauses:
        return f"{these} {_joined(clauses)}"
    for top in _news(traits).head(1).itertuples():
        how = "most" if abs(top.gap) >= SLIGHT else "only slightly, and most"
        return f"{these} differ from the others {how} in {_trait(scope, top)} {_shares(top)}"
    return f"{these} differ from the others by no more than chance"


def _about_everyone(scope: Scope, subset: Subset, traits: pd.DataFrame) -> str:
    """With nobody to compare with, the commonest traits describe a set."""
    clauses = []
    for kinds, verb in ((["attribute", "tag"], "are"), (["like"], like_verb(scope.data)), (["answer"], "answered")):
        for top in traits[traits["kind"].isin(kinds)].nlargest(1, "count").itertuples():
            clauses.append(f"{percent(top.share)} {verb} {quoted(top.trait)}")
    whole = sized(subset.count, subset.side)
    return f"Of all {whole}, {_joined(clauses)}" if clauses else f"These are all {whole}"


def _about_people(scope: Scope, traits: pd.DataFrame) -> list[str]:
    clauses = []
    tags, items = leading(traits, "favoured tag"), leading(traits, "like")
    if len(tags):
        clauses.append(f"favour {' and '.join(map(quoted, tags['trait'].head(2)))}")
    elif len(clusters := leading(traits, "favoured cluster")):
        clauses.append(f"favour the cluster {quoted(clusters['trait'].iloc[0])}")
    for top in items.head(1).itertuples():
        how = "far more" if top.lift >= FAR_MORE else "more"
        clauses.append(f"{like_verb(scope.data)} {quoted(top.trait)} {how} often than others {_shares(top)}")
    for top in leading(traits, "answer").head(1).itertuples():
        clauses.append(f"more often answered {quoted(top.trait)} {_shares(top)}")
    return clauses + _being(traits)


def _about_items(traits: pd.DataFrame) -> list[str]:
    clauses, fans = _being(traits), _fans(traits)
    if fans:
        clauses.append(f"their fans are {fans}" if clauses else f"have fans who are {fans}")
    return clauses


def _fans(traits: pd.DataFrame) -> str:
    for kind, words in (("fans' attribute", "more often"), ("fans' segment", "more often in the segment")):
        for top in leading(traits, kind).head(1).itertuples():
            return f"{words} {quoted(top.trait)} {_shares(top)}"
    return ""


def _being(traits: pd.DataFrame) -> list[str]:
    """A clause on the members' leading tag or attribute, if they have one."""
    for top in leading(traits, "tag", "attribute").head(1).itertuples():
        how = "all" if top.share == 1 else "mostly" if top.low > MOSTLY >= top.other_share else "more often"
        return [f"are {how} {quoted(top.trait)} {_shares(top)}"]
    return []


def _news(traits: pd.DataFrame) -> pd.DataFrame:
    """The findings that say most first: a set's own cluster is no news, and a cluster's name less than a tag."""
    sure = traits[traits["beyond_chance"]]
    lateness = sure["kind"].map(SAID_LATER).astype(float).fillna(0) + len(SAID_LATER) * (sure["gap"].abs() < SLIGHT)
    # A trait of all of one set and none of the other is most likely how they were chosen.
    dividing = ((sure["share"] - sure["other_share"]).abs() == 1) & sure["kind"].isin(["attribute", "tag"])
    lateness += len(SAID_LATER) * dividing
    return sure.iloc[np.argsort(lateness.to_numpy(), kind="stable")]


def _joined(clauses: list[str]) -> str:
    return clauses[0] if len(clauses) == 1 else f"{', '.join(clauses[:-1])}, and {clauses[-1]}"


def comparison_finding(scope: Scope, first: Subset, second: Subset, traits: pd.DataFrame) -> str:
    """The one sentence that heads a comparison: what each set has most markedly more of."""
    if first.bits == second.bits:
        return "These two sets have the same members"
    news, clauses = _news(traits), []
    for subset, sign in ((first, 1), (second, -1)):
        for top in news[sign * news["gap"] > 0].head(1).itertuples():
            how = "stands out for" if abs(top.gap) >= SLIGHT else "is slightly ahead in"
            clauses.append(f"{quoted(subset.name)} {how} {_trait(scope, top)} {_shares(top, sign)}")
    return ", and ".join(clauses) or f"{quoted(first.name)} and {quoted(second.name)} differ by no more than chance"


def _trait(scope: Scope, row: Any) -> str:
    forms = {
        "like": "liking {}" if like_verb(scope.data) == "liked" else "choosing {}",
        "answer": "the answer {}",
        "favoured tag": "favouring {}",
        "favoured cluster": "favouring the cluster {}",
        "cluster": "the cluster {}",
        "segment": "the segment {}",
        "fans' attribute": "fans with {}",
        "fans' segment": "fans in the segment {}",
    }
    return forms.get(row.kind, "{}").format(quoted(row.trait))


def profile_facts(scope: Scope, subset: Subset, others: Subset) -> str:
    """A set's size and activity against the whole."""
    side, everyone = subset.side, int(scope.everyone(subset.side).sum())
    if subset.count == everyone:
        return f"{_activity(scope, [subset])}." if len(scope.rated) else ""
    facts = f"{percent(subset.count / everyone)} of the {sized(everyone, side)}"
    if not len(scope.rated):
        return f"{facts}."
    facts += f", with {percent(scope.share_of_ratings(subset))} of the ratings."
    if not others.count:
        return facts
    whom = f" They are compared with {others.name}." if subset.count + others.count < everyone else ""
    return f"{facts} {_activity(scope, [subset, others])}.{whom}"


def comparison_facts(scope: Scope, first: Subset, second: Subset) -> str:
    """Two sets' sizes, overlap and activity."""
    shared = np.count_nonzero(first.mask & second.mask)
    facts = (
        f"{sized(first.count, first.side)} against {second.count:,}, with {f'{shared:,}' if shared else 'none'} in both"
    )
    return f"{facts}. {_activity(scope, [first, second])}." if len(scope.rated) else f"{facts}."


def _activity(scope: Scope, subsets: list[Subset]) -> str:
    """The median number of ratings and the mean rating of one set, with those of a second in brackets."""

    def figures(texts: list[str], unit: str = "") -> str:
        return f"{texts[0]}{unit}" + "".join(f" (against {text})" for text in texts[1:])

    side = subsets[0].side
    counts = scope.rated.counts(side)
    medians = [f"{np.median(counts[each.mask]):,.0f}" for each in subsets]
    words = f"Typically {figures(medians, ' rating each' if medians[0] == '1' else ' ratings each')}"
    rated = [each.mask & (counts > 0) for each in subsets]
    if (means := mean_ratings(scope.rated, side)) is not None and all(mask.any() for mask in rated):
        words += f", and a mean rating of {figures([f'{means[mask].mean():.2f}' for mask in rated])}"
    return words


def quoted(name: str) -> str:
    """A name from the data, fit for a sentence."""
    return f"“{clipped(name, LONGEST_NAME)}”"


def _shares(row: Any, sign: int = 1) -> str:
    own, other = (row.share, row.other_share)[::sign]
    return f"({percent(own)} against {percent(other)})"
