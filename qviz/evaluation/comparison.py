"""The leaderboard: several models on the same held-out ratings, and whether their differences are real."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

import numpy as np
import pandas as pd

from qviz.checks import check_choice, check_whole
from qviz.dataset import Array, Dataset, InputError, Side
from qviz.evaluation import metrics
from qviz.evaluation.metrics import LONGEST_LIST, Estimate
from qviz.evaluation.scoring import as_lists, as_predictions
from qviz.evaluation.splits import Split
from qviz.evaluation.submission import Submission, read_submission
from qviz.evaluation.task import Task, check_open_to_others
from qviz.models import check_goal, fit_model, warm_up
from qviz.models.kind import GOALS
from qviz.models.operator_model import CategoricalModel, answer_frequencies, answer_numbers, answers_of
from qviz.models.registry import kinds
from qviz.models.settings import Settings
from qviz.progress import Progress, part, quiet
from qviz.reading.formats.files import Part

HABITS: dict[str, Side] = {"Each item's frequencies": "items", "Each user's frequencies": "users"}
HABIT_PRIORS = np.geomspace(1, 1e6, 25)  # ratings' worth of the overall frequencies, to choose from
MANY_NEWCOMERS = 0.1  # from this share on, new people blur the differences between models
# Good models lie within a few percent of each other, so a submission that leads by more than this gets a warning.
RARE_LEAD = {"ranking": 0.15, "rating": 0.07}


@dataclass(frozen=True)
class Result:
    """One contender. The first of `scores` is the one that decides."""

    name: str
    baseline: bool
    seconds: float  # for each fit
    scores: dict[str, Estimate]
    coverage: float = np.nan
    recall_curve: Array = field(default_factory=lambda: np.zeros(0))
    calibration: Array = field(default_factory=lambda: np.zeros(0))
    impersonal: bool = False  # whether it is a baseline that knows nothing of taste
    kind: str = ""  # its name in the registry, if it has one
    submitted: bool = False  # whether it is someone's own model, of which only the answers were seen
    notes: tuple[str, ...] = ()  # on a submission: how it was read, and what it lacked
    doubt: str = ""  # why a submission's score cannot be compared with the others, if so

    @property
    def main(self) -> Estimate:
        return next(iter(self.scores.values()))

    @classmethod
    def pooled(cls, folds: Sequence["Result"]) -> "Result":
        first = folds[0]
        scores = {name: sum((fold.scores[name] for fold in folds[1:]), start) for name, start in first.scores.items()}
        return replace(
            first,
            seconds=float(np.mean([fold.seconds for fold in folds])),
            scores=scores,
            coverage=float(np.mean([fold.coverage for fold in folds])),
            recall_curve=np.mean([fold.recall_curve for fold in folds], axis=0),
            calibration=np.sum([fold.calibration for fold in folds], axis=0),
        )


@dataclass(frozen=True)
class Comparison:
    goal: str
    split: Split
    results: tuple[Result, ...]  # best first
    simulated: bool
    known: Array | None = None  # which users had training ratings; None if that differs from fold to fold
    left_out: tuple[str, ...] = ()  # a sentence or two on each contender that could not take part

    @property
    def metric(self) -> str:
        return next(iter(self.results[0].scores))

    @property
    def ranked(self) -> list[Result]:
        """The results that can be compared, best first."""
        return [result for result in self.results if not result.doubt]

    @property
    def table(self) -> pd.DataFrame:
        rows = []
        for result in self.results:
            row: dict[str, object] = {"Model": f"{result.name} (not ranked)" if result.doubt else result.name}
            for name, estimate in result.scores.items():
                row |= {name: estimate.value, f"{name} ±": estimate.margin}
            rows.append({**row, "Coverage": result.coverage, "Fit time (s)": result.seconds})
        return pd.DataFrame(rows).dropna(axis=1, how="all")

    def joined_by(self, others: Sequence[Result]) -> "Comparison":
        """With further results on the same split. Those in doubt go last, and no two keep the same name."""
        results = list(self.results)
        for result in others:
            while result.submitted and result.name in [other.name for other in results]:
                result = replace(result, name=f"{result.name} (yours)")
            results.append(result)
        sign = -1 if self.goal == "ranking" else 1
        return replace(self, results=tuple(sorted(results, key=lambda one: (bool(one.doubt), sign * one.main.value))))

    @property
    def notes(self) -> list[str]:
        """Who was left out and why, and all that there is to say about each submission."""
        submitted = [result for result in self.results if result.submitted]
        sentences = ([f"{result.name}:", *result.notes, self._head_to_head(result)] for result in submitted)
        return [*self.left_out, *(" ".join(filter(None, some)) for some in sentences)]

    @property
    def _best_fitted(self) -> Result:
        return next(result for result in self.results if not result.submitted)

    def _head_to_head(self, result: Result) -> str:
        """How a submission stands against the best that qviz fitted, which the verdict may pass over."""
        rival = self._best_fitted
        if result.doubt:
            return ""
        standing = (
            "beats" if self.beats(result, rival) else "loses to" if self.beats(rival, result) else "is level with"
        )
        return f"User by user, it {standing} {rival.name} ({result.main.value:.3f} against {rival.main.value:.3f})."

    def _has_rare_lead(self, result: Result) -> bool:
        """A leak that leaves no other trace still shows as a lead that honest models seldom have."""
        rival = self._best_fitted
        large = abs(result.main.value - rival.main.value) > RARE_LEAD[self.goal] * rival.main.value
        return large and not rival.impersonal and self.beats(result, rival)

    def beats(self, one: Result, other: Result) -> bool:
        """The one rule behind every "beats" and "level": a lead that is beyond chance and not negligible."""
        ahead = one.main.value > other.main.value if self.goal == "ranking" else one.main.value < other.main.value
        return ahead and one.main.differs_from(other.main)

    @property
    def newcomer_note(self) -> str:
        """Where many of those tested are new, a sentence on them and on the rest, whose taste a model could learn."""
        if self.known is None:
            return ""
        tested = self.results[0].main.weights > 0
        share = np.mean(~self.known[tested])
        if share < MANY_NEWCOMERS:
            return ""
        note = f"{share:.0%} of the people tested were new, so no model could know their taste."
        best = next((result for result in self.ranked if not result.impersonal), None)
        if best is None or self.yardstick is None or np.count_nonzero(self.known & tested) < metrics.FEWEST_USERS:
            return note
        ours, simple = best.main.among(self.known), self.yardstick.main.among(self.known)
        standing = "a real difference" if ours.differs_from(simple) else "which is level"
        return (
            f"{note} For the other {np.count_nonzero(self.known & tested):,}, {self.metric} is {ours.value:.3f} with "
            f"{best.name} and {simple.value:.3f} with {self.yardstick.name}, {standing}."
        )

    @property
    def yardstick(self) -> Result | None:
        """The best of the baselines that know nothing of taste, if one took part."""
        return next((result for result in self.results if result.impersonal), None)

    @property
    def verdict(self) -> str:
        """Who won, who is level with them, and who is really behind; and then any submission that is in doubt."""
        doubts = [f"{result.name} is not ranked: {result.doubt}." for result in self.results if result.doubt]
        leaders = [result for result in self.ranked if result.submitted and self._has_rare_lead(result)]
        checks = [f"Check {result.name} for leakage: its lead is unusually large." for result in leaders]
        return " ".join([self._standing(), *doubts, *checks])

    def _standing(self) -> str:
        results = self.ranked
        best, yardstick = results[0], self.yardstick
        score = f"{self.metric} {best.main.value:.3f}"
        if len(results) == 1:
            return f"{best.name} reaches {score}."
        if yardstick and not any(self.beats(result, yardstick) for result in results):
            return (
                f"No model does better than the baseline “{yardstick.name}” ({self.metric} {yardstick.main.value:.3f})."
            )
        # Whoever scores below a model that is beaten is not called level, however wide their interval.
        level = list(takewhile(lambda result: not self.beats(best, result), results))
        *firsts, last = (f"{result.name} (a baseline)" if result.baseline else result.name for result in level)
        top = f"{', '.join(firsts)} and {last} are level at the top" if firsts else f"{last} comes first"
        if len(level) == len(results):
            return f"{top} ({score}), with no real difference."
        behind = results[len(level)]
        return f"{top} ({score}); the lead over {behind.name} ({behind.main.value:.3f}) is real."


def contenders(goal: str) -> list[Settings]:
    """The models that are compared on a goal by default: all that qviz fits without an optional package."""
    check_choice("goal", goal, GOALS)
    usual = [kind for kind in kinds().values() if not kind.needs and kind.role != "imported"]
    return [Settings(kind.name, goal) for kind in usual if goal in kind.goals]


def evaluate(
    data: Dataset,
    models: Sequence[str | Settings] | None = None,
    *,
    goal: str = "ranking",
    split: str = "random",
    test_share: float = 0.2,
    folds: int = 5,
    n: int = 10,
    seed: int = 0,
    submissions: Mapping[str, Part] | None = None,
    progress: Progress = quiet,
) -> Comparison:
    """Fit each model on part of the data, and score it on the rest.

    Args:
        data: The ratings.
        models: Names of kinds, or `Settings`. None compares every kind that serves the goal and can take this data.
        goal: "ranking", "rating" or "distribution". It applies to the models that are given by name.
        split: "random", "kfold" or "time".
        test_share: The share of the ratings that a random or time split holds out.
        folds: The number of parts in a "kfold" split.
        n: The length of the lists that are scored.
        seed: For the split, and for the models that are given by name.
        submissions: Your own models' scores or lists for the split that `qviz.hold_out` gives, as a DataFrame or a
            file's path under each model's name.
        progress: Called with the share that is done and a few words.

    Returns:
        The results, the best first, with a `table`, a `verdict`, and `notes` on submissions and on who was left out.

    Raises:
        InputError: If an option is invalid, a model that is named cannot take this data, or a submission cannot be
            read or is for another split.
    """
    names = [models] if isinstance(models, str) else models or [settings.kind for settings in contenders(goal)]
    chosen = [model if isinstance(model, Settings) else Settings(model, goal, seed) for model in names]
    if not isinstance(submissions, Mapping | None):
        raise InputError('submissions must name each table, as in submissions={"My model": table}.')
    read = [read_submission(str(name), source, data, chosen[0].goal) for name, source in (submissions or {}).items()]
    held = Split(split, test_share, folds, seed)
    return compare(data, tuple(chosen), held, n, progress, submissions=read, lenient=not models)


def compare(
    data: Dataset,
    models: Sequence[Settings],
    split: Split,
    n: int = 10,
    progress: Progress = quiet,
    *,
    submissions: Sequence[Submission] = (),
    lenient: bool = False,
) -> Comparison:
    """The leaderboard of models with one goal, all on the same split. `n` is the length of the lists scored.

    A model that refuses the data raises an InputError before any is fitted or, if `lenient`, is left out with a note.
    """
    check_whole("n", n, 1, 1000)
    models = list(dict.fromkeys(models))
    if len({settings.goal for settings in models}) != 1:
        raise InputError("Choose one or more models, all with the same goal.")
    goal = models[0].goal
    check_goal(data, goal)
    refused = {settings: reason for settings in models if (reason := settings.model_kind.refusal(data))}
    if refused and (not lenient or len(refused) == len(models)):
        raise InputError(next(iter(refused.values())))
    models = [settings for settings in models if settings not in refused]
    # These go first, so that a file for another split is refused before the fits.
    entered = [assess_submission(submission, data, goal, split, n) for submission in submissions]
    by_fold = []
    for fold, (train, test) in enumerate(split.parts(data)):
        results = []
        for number, settings in enumerate(models):
            step = part(progress, fold * len(models) + number, split.count * len(models), settings.title)
            results.append(assess(settings, train, test, n, step))
        by_fold.append(results + [_habit(name, train, test) for name in HABITS if goal == "distribution"])
    pooled = [Result.pooled(folds) for folds in zip(*by_fold, strict=True)]
    known = train.user_counts > 0 if split.count == 1 else None
    left_out = tuple(f"Left out: {settings.title}. {reason}" for settings, reason in refused.items())
    return Comparison(goal, split, (), data.simulated, known, left_out).joined_by([*pooled, *entered])


def assess(settings: Settings, train: Dataset, test: Dataset, n: int, progress: Progress) -> Result:
    """Fit one model on `train`, and give its scores on `test`. `n` is the length of the lists scored."""
    progress(0, "")
    warm_up(settings.kind, settings.goal)
    started = time.perf_counter()
    model = fit_model(train, settings, progress)
    kind, seconds = settings.model_kind, time.perf_counter() - started
    result = Result(
        settings.title, kind.role != "model", seconds, {}, impersonal=kind.role == "yardstick", kind=kind.name
    )
    if isinstance(model, CategoricalModel):
        return _with_chances(result, model.chances(test.user_rows, test.item_rows), test)
    if settings.goal == "rating":
        return replace(result, scores=metrics.rating_errors(model.predict_rows(test.user_rows, test.item_rows), test))
    return _with_ranking(result, metrics.ranking_scores(model, test, n, LONGEST_LIST), n)


def assess_submission(submission: Submission, data: Dataset, goal: str, split: Split, n: int = 10) -> Result:
    """Score another model's answers for a split of the data, by the same measures as `assess`."""
    check_open_to_others(goal, split)
    train, test = next(split.parts(data))
    task = Task.of(goal, split, train, test)
    result = Result(submission.name, False, np.nan, {}, submitted=True)
    if goal == "rating":
        answers = as_predictions(submission, task, test)
        result = replace(result, scores=metrics.rating_errors(answers.values, test))
    else:
        answers = as_lists(submission, task, data, test, n, max(n, LONGEST_LIST))
        ranking = metrics.judge_lists(answers.values, task.user_rows, metrics.likes_of(test), n)
        result = _with_ranking(result, ranking, n)
    return replace(result, notes=submission.notes + answers.notes, doubt=answers.doubt)


def _with_ranking(result: Result, ranking: metrics.Ranking, n: int) -> Result:
    scores = {f"nDCG@{n}": ranking.ndcg, f"Recall@{n}": ranking.recall}
    return replace(result, scores=scores, coverage=ranking.coverage, recall_curve=ranking.recall_curve)


def _habit(name: str, train: Dataset, test: Dataset) -> Result:
    """The smoothed frequencies with which an item got, or a user gave, each answer."""
    started, side, answers = time.perf_counter(), HABITS[name], answers_of(train)
    rows, asked = (train.item_rows, test.item_rows) if side == "items" else (train.user_rows, test.user_rows)
    cells = rows.astype(np.int64) * len(answers) + answer_numbers(train.values, answers)
    counts = np.bincount(cells, minlength=len(train.ids(side)) * len(answers)).reshape(-1, len(answers))
    overall, totals = answer_frequencies(train), train.counts(side)
    row, answer = np.nonzero(counts)

    def likelihood(prior: float) -> float:
        """Of each training answer, given the others. It keeps the baseline from overfitting."""
        given = counts[row, answer]
        return float(given @ np.log((given - 1 + prior * overall[answer]) / (totals[row] - 1 + prior)))

    prior = max(HABIT_PRIORS, key=likelihood)
    chances = (counts + prior * overall) / (totals + prior)[:, None]
    return _with_chances(Result(name, True, time.perf_counter() - started, {}, impersonal=True), chances[asked], test)


def _with_chances(result: Result, chances: Array, test: Dataset) -> Result:
    errors = metrics.rating_errors(chances @ answers_of(test), test) if test.scale.kind == "ratings" else {}
    scores = {"Log-loss": metrics.log_loss(chances, test), **errors}
    return replace(result, scores=scores, calibration=metrics.calibration(chances, test))
