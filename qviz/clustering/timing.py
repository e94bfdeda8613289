"""Whether a cluster mainly reflects when people rated: what was on offer at the time, rather than a lasting taste."""

import numpy as np
import pandas as pd

from qviz.dataset import Array, Dataset, Side
from qviz.numerics.sampling import sample

MOST_RATINGS = 1_000_000  # that are looked at; their shares are then good to a fraction of a point
STEPS = 40  # each holds the same share of the ratings, so a period is measured by activity and not by the calendar
LEAST_LEAD = 1 / 3  # of a cluster's ratings, or of a segment's people, that a period holds beyond the others' share
LEAST_LIFT = 2.0  # times the others' share in it; any taste comes and goes by less than that
LUCK = 2.3  # Kuiper's statistic, which is that lead in standard errors, passes this by chance about once in a thousand
FEWEST = 20  # ratings or people; fewer can crowd into one period by luck


def timing_notes(data: Dataset, side: Side, labels: Array, count: int) -> tuple[str, ...]:
    """For each of `count` clusters, the period that it is bound to in words; empty for one that is not."""
    if data.times is None or count < 2:
        return ("",) * count
    ratings, times = data.events()
    some = sample(len(times), MOST_RATINGS)
    some = some[np.isfinite(times[some])]
    times, owners = times[some], (data.item_rows if side == "items" else data.user_rows)[ratings[some]]
    if side == "users":  # one busy afternoon of one person is no period, so each person counts once
        medians = pd.Series(times).groupby(owners).median()
        times, owners = medians.to_numpy(), medians.index.to_numpy()
    if len(times) < FEWEST:
        return ("",) * count
    edges = np.quantile(times, np.linspace(0, 1, STEPS + 1))
    steps = np.searchsorted(edges[1:-1], times, side="right")
    counts = np.bincount(labels[owners] * STEPS + steps, minlength=count * STEPS).reshape(count, STEPS)
    return tuple(_note(own, counts.sum(axis=0) - own, edges, side) for own in counts)


def _note(own: Array, others: Array, edges: Array, side: Side) -> str:
    if min(own.sum(), others.sum()) < FEWEST:
        return ""
    starts, stops = np.triu_indices(STEPS + 1, 1)
    ours, theirs = ((sums := np.append(0, each.cumsum()) / each.sum())[stops] - sums[starts] for each in (own, others))
    least = max(LEAST_LEAD, LUCK * np.sqrt(1 / own.sum() + 1 / others.sum()))
    bound = (ours - theirs >= least) & (ours >= LEAST_LIFT * theirs)
    if not bound.any():
        return ""
    best = np.argmax(np.where(bound, ours - theirs, -1))
    first, last = pd.to_datetime(edges[[starts[best], stops[best]]], unit="s")
    form = "%b %Y" if (last - first).days > 60 else "%d %b %Y"  # months would overstate a short period
    who = "its ratings were given" if side == "items" else "its people were mainly active"
    return f"{ours[best]:.0%} of {who} from {first:{form}} to {last:{form}}, against {theirs[best]:.0%} of the others"
