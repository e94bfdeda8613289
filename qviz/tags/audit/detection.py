"""Scores for suspect pairs, learnt from this very catalogue.

Errors are planted in a copy of the tags, and a logistic regression learns which signs give them away. It then reads
the signs of the real tags. A score is the chance that a pair is an error, if errors were as common as `hide` and
`swap` make them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from qviz.dataset import Array
from qviz.numerics.parallel import single_threaded_blas
from qviz.progress import Progress
from qviz.tags.audit.planting import HIDDEN_SHARE, SWAPPED_SHARE, Pairs, hide, swap
from qviz.tags.audit.signs import Signs

Kind = Literal["missing", "doubtful"]
LEAST_EXPECTED = 0.05  # a tag that is less likely than this on an item is never suggested
MOST_SUSPECTS = 200_000  # the likeliest of the absent pairs are scored
ERRORS_WANTED = 3000  # planted errors to learn from; a small catalogue is copied several times to get them
MOST_COPIES = 12  # further copies of a small catalogue only repeat its pairs
CELLS_COPIED = 12_000_000  # items × tags, over all the copies, which bounds the time
MOST_EXAMPLES = 20_000  # of errors, and of sound pairs; more do not change the regression
FEWEST_EXAMPLES = 10  # of each; with fewer there is nothing to learn
SWAPPED_TO_LEARN = 0.05  # more than SWAPPED_SHARE, so that fewer copies do; the scores are corrected for it
SUSPECT_FROM = -1.0  # log odds, or about one in four, from which an unplanted example may well be a real error
LEAST_SCORE = 0.1  # a weaker finding is not worth anybody's look
MOST_FINDINGS = 5000  # of each kind; nobody checks more before auditing again


def _absent(signs: Signs) -> Pairs:
    lacking = signs.lacking.ravel()
    cells = np.flatnonzero(lacking >= LEAST_EXPECTED)
    if len(cells) > MOST_SUSPECTS:
        cells = cells[np.argpartition(-lacking[cells], MOST_SUSPECTS)[:MOST_SUSPECTS]]
    items, tags = np.divmod(cells, signs.pairs.shape[1])
    return Pairs(items, tags, np.ones(len(cells)), signs.pairs.shape)


def _in_use(signs: Signs) -> Pairs:
    return signs.pairs.subset(signs.pairs.weights > 0)


@dataclass(frozen=True)
class Error:
    """One kind of error."""

    plant: Callable[[Pairs, np.random.Generator, float], tuple[Pairs, Pairs]]
    suspects: Callable[[Signs], Pairs]
    share: float  # of the pairs, which the scores assume
    share_to_learn: float
    common: bool  # whether real catalogues have many such errors


ERRORS: dict[Kind, Error] = {
    "missing": Error(hide, _absent, HIDDEN_SHARE, HIDDEN_SHARE, common=True),
    "doubtful": Error(swap, _in_use, SWAPPED_SHARE, SWAPPED_TO_LEARN, common=False),
}


@single_threaded_blas()  # the many small solves would spend their time waking threads
def detect(signs: Signs, kind: Kind, progress: Progress) -> tuple[Pairs, Array]:
    """The pairs that are probably errors of one kind, strongest first, and their scores."""
    error = ERRORS[kind]
    suspects = error.suspects(signs)
    features, planted, weights = _examples(signs, error, progress)
    if not len(suspects) or min(planted.sum(), (~planted).sum()) < FEWEST_EXAMPLES:
        return suspects.subset(np.zeros(0, int)), np.zeros(0)
    learn = _sifted_log_odds if error.common else _log_odds
    odds = learn(features, planted, weights, signs.features(suspects))
    scores = expit(odds + np.log(error.share / error.share_to_learn))
    best = np.argsort(-odds, kind="stable")[: min(int(np.count_nonzero(scores >= LEAST_SCORE)), MOST_FINDINGS)]
    return suspects.subset(best), scores[best]


def _examples(signs: Signs, error: Error, progress: Progress) -> tuple[Array, Array, Array]:
    """The features of suspects in spoilt copies, whether each is a planted error, and how many it stands for."""
    rng, pairs = np.random.default_rng(0), signs.pairs
    wanted = int(np.ceil(ERRORS_WANTED / (error.share_to_learn * np.count_nonzero(pairs.weights))))
    copies = max(1, min(wanted, MOST_COPIES, CELLS_COPIED // signs.expected.size))
    parts = []
    for number in range(copies):
        progress(number / copies, "Learning from planted errors")
        spoilt, errors = error.plant(pairs, rng, error.share_to_learn)
        spoilt_signs = Signs.of(spoilt, signs.likeness)
        suspects = error.suspects(spoilt_signs)
        planted = suspects.among(errors)
        chances = np.minimum(MOST_EXAMPLES / copies / np.where(planted, planted.sum(), (~planted).sum()), 1)
        drawn = rng.random(len(suspects)) < chances
        parts.append((spoilt_signs.features(suspects.subset(drawn)), planted[drawn], 1 / chances[drawn]))
    features, planted, weights = map(np.concatenate, zip(*parts, strict=True))
    return features, planted, weights


def _log_odds(features: Array, planted: Array, weights: Array, asked: Array) -> Array:
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(features)
    regression = LogisticRegression(solver="newton-cholesky").fit(scaler.transform(features), planted, weights)
    return np.asarray(regression.decision_function(scaler.transform(asked)))


def _sifted_log_odds(features: Array, planted: Array, weights: Array, asked: Array) -> Array:
    """For errors that are common, so that many of the examples that pass for sound are real ones.

    The regression is fitted again without the likeliest of those. That inflates its odds, so all examples scale them.
    """
    kept = planted | (_log_odds(features, planted, weights, features) < SUSPECT_FROM)
    if planted[kept].all():
        return _log_odds(features, planted, weights, asked)
    odds = _log_odds(features[kept], planted[kept], weights[kept], np.vstack([features, asked]))[:, None]
    return _log_odds(odds[: len(features)], planted, weights, odds[len(features) :])
