"""A profile or a comparison as bars: the share of each set that has a trait, with its interval."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from qviz.catalogue.display_names import short_names
from qviz.models.shared_likes import like_verb
from qviz.sets.item_audience import Audience
from qviz.sets.sentences import leading
from qviz.sets.set_profiles import Profile, SetComparison
from qviz.sets.shares import wilson
from qviz.theme import ACCENT, CONTRAST, MUTED, Chart, colour, faded, figure, literal
from qviz.words import percent

BARS = 8  # in a chart of the full profile
ROW_HEIGHT = 40  # pixels for a name and the two bars under it
WIDE, NARROW = 46, 24  # letters of a name that fit beside its shares, on half a page and beside the map
MARKS = {1: " ▲", 0: "", -1: " ▼"}  # more beyond chance, within chance, less beyond chance
HEADINGS = {
    "kind": "Kind", "trait": "Trait", "beyond_chance": "Beyond chance",
    "share": "Share", "low": "From", "high": "To", "count": "Count", "of": "Out of",
    "other_share": "Others' share", "other_low": "Others from", "other_high": "Others to",
    "other_count": "Others' count", "other_of": "Others out of", "p": "Corrected p",
}  # fmt: skip


def trait_table(traits: pd.DataFrame) -> pd.DataFrame:
    """Traits under headings for the screen and for a file."""
    return traits[list(HEADINGS)].rename(columns=HEADINGS)


def set_charts(found: SetComparison, bars: int = BARS, letters: int = WIDE) -> dict[str, Chart]:
    """The charts that this data allows, by a short name of each, in the order of reading."""
    verb, is_profile = like_verb(found.scope.data), isinstance(found, Profile)
    tagged = (found.traits["kind"] == "favoured tag").any()
    fans = "A fan gives these items a larger share of their likes than people usually do, or likes them all."
    favour = "To favour something is to give it more than its usual share of one's likes."
    topics: dict[str, tuple[str, str, tuple[str, ...]]]
    if found.side == "users":
        topics = {
            "who": ("Who they are", "", ("attribute", "tag")),
            "favoured": ("The tags that they favour", favour, ("favoured tag",))
            if tagged
            else ("The clusters that they favour", favour, ("favoured cluster",)),
            "likes": (f"What they {verb} more than others did" if is_profile else f"What they {verb}", "", ("like",)),
            "answers": ("How they answered", "Of those who gave an answer.", ("answer",)),
            "segments": ("Their segments", "", ("segment",)),
        }
    else:
        topics = {
            "what": ("What they are", "", ("tag", "attribute")),
            "fans": ("Who their fans are", fans, ("fans' attribute",)),
            "fan segments": ("Their fans' segments", fans, ("fans' segment",)),
            "clusters": ("Their clusters", "", ("cluster",)),
        }
    charts = {}
    for key, (title, note, kinds) in topics.items():
        shown = _shown(found.telling, kinds, bars, is_profile)
        if kinds == ("like",) and is_profile:
            shown = shown[shown["beyond_chance"] & (shown["gap"] > 0)]  # the favourites have a chart of their own
        if kinds[0] in ("cluster", "segment") and _within_one(shown, is_profile):
            continue
        if len(shown):
            charts[key] = Chart(title, note, _bars(found, shown, letters), trait_table(shown))
    if isinstance(found, Profile) and len(found.favourites) and found.scope.data.scale.kind != "answers":
        charts["favourites"] = _favourites(found, bars, letters)
    return charts


def how_to_read(found: SetComparison) -> str:
    """One caption for all of a set's charts."""
    if not found.second.count:
        return "Bars are shares of the set, and the thin lines their 95% intervals."
    return (
        "Bars are shares of each set, and the thin lines their 95% intervals. ▲ and ▼ mark a difference beyond "
        f"chance, allowing for the {len(found.traits):,} things that were tried."
    )


def _within_one(shown: pd.DataFrame, is_profile: bool) -> bool:
    """Whether each set lies in a single cluster, so that a chart of their clusters would say nothing."""
    return bool((shown["share"] == 1).any() and (is_profile or (shown["other_share"] == 1).any()))


def _shown(traits: pd.DataFrame, kinds: tuple[str, ...], bars: int, is_profile: bool) -> pd.DataFrame:
    """What the first set has more of, then less of. Room that is left goes to its commonest traits."""
    more, less = leading(traits, *kinds), leading(traits, *kinds, sign=-1)
    less = less[~less["either_or"]]
    reserved = 0 if is_profile and kinds == ("like",) else bars // 4 if is_profile else bars // 2
    more = more.head(bars - min(len(less), reserved))
    less = less.head(bars - len(more))
    rest = traits[traits["kind"].isin(kinds) & ~traits["beyond_chance"] & (traits["count"] > 0)]
    rest = rest[(rest["share"] < 1) | (rest["other_share"] != 1)]  # what all have in both sets describes neither
    shown = pd.concat([more, less, rest.nlargest(bars - len(more) - len(less), "share")])
    if not any(kind.endswith("attribute") for kind in kinds):
        return shown
    # The values of one column read best together and in their own order, as age bands do.
    is_tag = shown["kind"] == "tag"
    column = pd.factorize(shown["trait"].astype("str").str.split(": ").str[0].mask(is_tag, ""))[0]
    return shown.iloc[np.lexsort((np.where(is_tag, 0, shown["row"]), column))]


def _bars(found: SetComparison, shown: pd.DataFrame, letters: int) -> go.Figure:
    is_profile, alone = isinstance(found, Profile), not found.second.count
    marks = (np.sign(shown["gap"]) * shown["beyond_chance"]).map(MARKS)
    texts = [
        f"<b>{_percent(row.share)}</b>{'' if alone else f' · {_percent(row.other_share)}'}{mark}"
        for row, mark in zip(shown.itertuples(), marks, strict=True)
    ]
    of_fans = shown["kind"].iloc[0].startswith("fans")
    first, second = (f"Fans of {each.name}" if of_fans else each.name for each in (found.first, found.second))
    if is_profile:
        first, second = ("Fans", "Other people") if of_fans else ("This set", "Others")
    traces = [_bar(first, ACCENT, 0, shown["share"], shown["low"], shown["high"])]
    if not alone:
        others = (shown[f"other_{name}"] for name in ("share", "low", "high"))
        traces.append(_bar(second, faded(MUTED, 0.6) if is_profile else CONTRAST, 1, *others))
    return _under_names(traces, list(shown["trait"]), texts, letters)


def _favourites(found: Profile, bars: int, letters: int) -> Chart:
    top, verb = found.favourites.head(bars), like_verb(found.scope.data)
    low, high = wilson(top["likes"].to_numpy(), (top["likes"] / top["share"]).to_numpy())
    name = "This set" if found.side == "users" else "Everyone"
    texts = [f"<b>{percent(share)}</b>" for share in top["share"]]
    names = list(short_names(found.scope.data)[top.index])
    picture = _under_names([_bar(name, ACCENT, 0, top["share"], low, high)], names, texts, letters)
    title = "Their favourites" if found.side == "users" else "The favourites among them"
    caption = f"The share of {'them' if found.side == 'users' else 'all people'} who {verb} each."
    return Chart(title, caption, picture, found.favourites.rename(columns=str.title))


def audience_chart(found: Audience, bars: int | None, letters: int) -> Chart:
    """The share of each segment that likes one item, for the `bars` keenest or for all."""
    if found.table.empty:
        return Chart(found.finding, "", figure(), found.table)
    shown = found.table.iloc[:bars]
    texts = [f"<b>{percent(row.share)}</b>{MARKS[row.lead]}" for row in shown.itertuples()]
    bar = _bar("Segment", [colour(place) for place in found.colours], 0, shown["share"], shown["low"], shown["high"])
    picture = _under_names([bar], list(shown["segment"]), texts, letters)
    caption = (
        f"The share of each segment that {found.verb} it, with its 95% interval. ▲ and ▼ mark those that differ from "
        "the others beyond chance."
    )
    table = found.table.assign(lead=found.table["lead"] != 0)
    table = table.rename(columns={**HEADINGS, "segment": "Segment", "lead": "Beyond chance"})
    return Chart(found.finding, caption, picture, table)


def _percent(share: float) -> str:
    return "–" if np.isnan(share) else percent(share)


def _bar(name: str, paint: str | list[str], place: int, shares: pd.Series, low: Any, high: Any) -> go.Bar:
    """One set's bars, as the upper (`place` 0) or lower of each pair."""
    return go.Bar(
        x=shares,
        y=np.arange(len(shares)) + 0.21 * place,
        name=literal(name, NARROW + 10),
        orientation="h",
        width=0.19,
        marker={"color": paint, "line": {"width": 0}},
        error_x={"array": high - shares, "arrayminus": shares - low, "color": MUTED, "thickness": 1.2, "width": 2},
        customdata=np.column_stack([low, high]),
        hovertemplate="%{x:.1%} (%{customdata[0]:.1%} to %{customdata[1]:.1%})",
    )


def _under_names(traces: list[go.Bar], names: list[str], texts: list[str], letters: int) -> go.Figure:
    """Bars with a name above each row at the left and a text at the right, which suits any width."""
    above = {"xref": "paper", "yanchor": "bottom", "showarrow": False, "font": {"size": 12.5}, "borderpad": 0}
    notes, top = [], 28 if len(traces) > 1 else 6
    for row, (name, text) in enumerate(zip(names, texts, strict=True)):
        whole = {"hovertext": literal(name)} if len(name) > letters else {}
        notes.append({**above, **whole, "x": 0, "xanchor": "left", "y": row - 0.11, "text": literal(name, letters)})
        notes.append({**above, "x": 1, "xanchor": "right", "y": row - 0.11, "text": text})
    return figure(
        *traces,
        height=ROW_HEIGHT * len(names) + top,
        barmode="overlay",
        annotations=notes,
        showlegend=len(traces) > 1,
        legend={"itemclick": False, "itemdoubleclick": False, "font": {"size": 12}},
        margin={"l": 0, "r": 0, "t": top, "b": 0},
        xaxis={"visible": False, "fixedrange": True, "rangemode": "tozero"},
        yaxis={"visible": False, "fixedrange": True, "range": [len(names) - 0.6, -0.6]},
        modebar={"remove": ["zoom", "pan", "select", "lasso"]},
    )
