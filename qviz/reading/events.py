"""Views, carts and purchases: kinds of event, and how much each says about what someone wants."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from qviz.dataset import Array, InputError
from qviz.reading import names
from qviz.reading.columns import Column
from qviz.reading.options import Options
from qviz.reading.outcome import Question
from qviz.words import listed

# Each step towards buying is rarer than the last and says more. A purchase outweighs a visit's worth of views and a
# cart together, and what was taken back or only shown says nothing. The first pattern that fits a name counts.
_WEIGHTS = (
    (0, r"remove\w*|refund\w*|return\w*|cancel\w*|impressions?"),
    (2, r"\w*wish\w*|fav(ou?rite[sd]?)?s?|like[sd]?|save[sd]?|bookmark\w*|share[sd]?|collect"),
    (3, r"\w*cart\w*|\w*basket\w*|bag"),
    (5, r"checkouts?"),
    (10, r"purchase[sd]?|buys?|bought|order(s|ed)?|transactions?|sales?|bookings?|booked"),
    (1, r"(page|product)?view(s|ed)?|pv|click(s|ed)?|details?|visit(s|ed)?|browsed?|select(ed)?"),
)
MOST_KINDS = 50  # analytics tools define a few dozen


def usual_weight(kind: str) -> float | None:
    """The weight of a kind of event or of a file of them, by its name; None if the name says nothing."""
    words = names.split(kind)
    if {"view", "viewed"} & set(words) and {"cart", "basket", "order"} & set(words):
        return 1  # only looking at one
    return next((weight for weight, pattern in _WEIGHTS if any(re.fullmatch(pattern, word) for word in words)), None)


def are_steps(kinds: Iterable[str]) -> bool:
    """Whether these names include events that count, with different weights."""
    return len({usual_weight(kind) for kind in kinds} - {None, 0}) > 1


def weigh(kinds: Column, options: Options, notes: list[str]) -> tuple[Array, dict[str, float]]:
    """The weight of each row, and of each kind of event."""
    order = np.argsort(-kinds.counts, kind="stable")
    rows = dict(zip(kinds.labels[order], kinds.counts[order], strict=True))
    weights = _usual_weights(list(rows)) if options.event_weights is None else dict(options.event_weights)
    if not any(weights.get(kind) for kind in rows):
        raise InputError(f'No event has a weight above 0. The kinds are {listed(rows)}; change "event_weights".')
    parts = [f'"{kind}" {weights.get(kind, 0):g} ({count:,} rows)' for kind, count in rows.items()]
    notes.append(
        f"Took the rows as events, with these weights: {', '.join(parts)}. A weight of 0 leaves a row out. "
        'The "event_weights" option sets others.'
    )
    return np.array([weights.get(kind, 0) for kind in kinds.labels], float)[kinds.codes], weights


def _usual_weights(kinds: list[str]) -> dict[str, float]:
    known = {kind: weight for kind in kinds if (weight := usual_weight(kind)) is not None}
    if not (unknown := [kind for kind in kinds if kind not in known]):
        return known
    answers = {"Count every kind alike": dict.fromkeys(kinds, 1.0)}
    if any(known.values()):
        answers = {"Leave them out": known, "Count them as views": dict.fromkeys(unknown, 1.0) | known} | answers
    answers |= {f'Only "{kind}"': {kind: 1.0} for kind in kinds}
    raise Question(
        f'It is not clear how much events such as {listed(unknown)} count. Set the "event_weights" option.',
        "event_weights",
        {answer: {"event_weights": weights} for answer, weights in answers.items()},
    )
