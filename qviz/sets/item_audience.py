"""One item's audience: the share of each segment that likes it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.models.shared_likes import like_verb
from qviz.sets import traits
from qviz.sets.differences import LEVEL, contrast
from qviz.sets.scope import Scope
from qviz.sets.sentences import quoted, sized
from qviz.sets.shares import parts_of, wilson
from qviz.words import percent


@dataclass(frozen=True, eq=False)
class Audience:
    finding: str
    table: pd.DataFrame  # by the segment's position: segment, count, of, share, low, high, lead; the keenest first
    colours: tuple[int, ...]  # each row's place in the palette
    verb: str


def audience_of(scope: Scope, row: int) -> Audience:
    """The likes of the item in this row, by segment. `lead` is 1 or −1 where a segment differs beyond chance."""
    verb, found = like_verb(scope.data), scope.clustering("users")
    people = scope.everyone("users") & (scope.data.user_counts > 0)
    # The item is the subject, so it counts even where a filter on the items leaves it out.
    fans = traits.keenness(scope.without("items"), np.arange(scope.data.n_items) == row) > 0
    if found is None or not fans.any():
        return Audience(f"Nobody has {'chosen' if verb == 'chose' else verb} it", pd.DataFrame(), (), verb)
    segments = traits.clusters(scope, "users")
    counts, sizes = (np.rint(mask @ segments.held).astype(int) for mask in (fans, people))
    low, high = wilson(counts, sizes)
    tests = contrast(segments, parts_of(fans, people & ~fans))
    leads = np.zeros(len(sizes), int)
    leads[tests["row"]] = np.sign(tests["gap"]) * (tests["p"] * len(tests) < LEVEL)
    columns = {"segment": segments.names, "count": counts, "of": sizes, "share": counts / np.maximum(sizes, 1)}
    table = pd.DataFrame({**columns, "low": low, "high": high, "lead": leads})[sizes > 0]
    table = table.sort_values(["lead", "share"], ascending=False, kind="stable")
    top = table.iloc[0]
    if top["lead"] > 0:
        others = (fans.sum() - top["count"]) / (people.sum() - top["of"])
        finding = (
            f"{percent(top['share'])} of {quoted(top['segment'])} {verb} it, against {percent(others)} of the others"
        )
    else:
        finding = f"{sized(int(fans.sum()), 'users')} {verb} it, and no segment leads by more than chance"
    return Audience(finding, table, tuple(found.colours[place] for place in table.index), verb)
