"""What varied lists cost and gain, and whether people's tastes hold, measured on the data's held-out ratings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qviz.dataset import Array, InputError
from qviz.evaluation.metrics import FEWEST_USERS, Estimate, judge_lists, likes_of
from qviz.evaluation.splits import Split
from qviz.memo import remembered_across_edits
from qviz.models import fit_model
from qviz.models.base import Model
from qviz.numerics.sampling import sample
from qviz.progress import Progress, part, quiet
from qviz.recommend.duplicates import REPEAT_FROM, repeats
from qviz.recommend.taste_groups import taste_space
from qviz.recommend.variety import VARIETIES, Candidates, candidates

MOST_TESTED = 1000  # people; each is compared with themselves, so this many show a loss of a few percent


@dataclass(frozen=True)
class Outcome:
    ndcg: Estimate
    repeated: float  # the share of the listed items that repeat an earlier one in their list
    covered: float  # the share of people's tastes that have an item in their list; NaN if nobody has one


@dataclass(frozen=True)
class VarietyCost:
    n: int
    split: Split
    people: int
    outcomes: dict[str, Outcome]  # by variety
    own_likes: Estimate  # the share of a person's held-out likes that are of one of their tastes
    others_likes: Estimate  # the same share of another person's, which is what chance gives

    @property
    def taste_sentence(self) -> str:
        """How far to trust the tastes."""
        own, others = self.own_likes, self.others_likes
        if not own.weights.any() or own.value < others.value or not own.differs_from(others):
            return "Held-out ratings do not bear out such groups in this data, so they may be chance."
        return (
            f"Tested on held-out ratings, {own.value:.0%} of a person's further likes fall within their tastes, "
            f"against {others.value:.0%} of someone else's."
        )

    def sentence(self, variety: str) -> str:
        """What this variety costs against none, and what it gains."""
        own, plain = self.outcomes[variety], self.outcomes["none"]
        if variety == "none":
            covered = "" if np.isnan(own.covered) else f", and they cover {own.covered:.0%} of people's tastes"
            return f"The model's own order. In such lists {own.repeated:.0%} of the items repeat a series{covered}."
        change = own.ndcg.value / plain.ndcg.value - 1 if plain.ndcg.value else 0
        size = f"{abs(change):.0%}" if abs(change) >= 0.01 else "under 1%"
        cost = f"{'Gains' if change > 0 else 'Costs'} {size} in accuracy on held-out ratings"
        if not own.ndcg.differs_from(plain.ndcg):
            cost += ", which is within chance"
        gains = [
            f"{what} from {before:.0%} to {after:.0%}"
            for what, before, after in (
                ("Repeats of a series go", plain.repeated, own.repeated),
                ("Tastes covered go", plain.covered, own.covered),
            )
            if f"{before:.0%}" != f"{after:.0%}"
        ]
        return ". ".join([cost, *gains]) + "."

    @property
    def table(self) -> pd.DataFrame:
        """A row for each variety."""
        return pd.DataFrame(
            {
                "Variety": variety.title(),
                f"nDCG@{self.n}": outcome.ndcg.value,
                "±": outcome.ndcg.margin,
                "Repeats of a series": outcome.repeated,
                "Tastes covered": outcome.covered,
            }
            for variety, outcome in self.outcomes.items()
        )


@remembered_across_edits
def variety_cost(model: Model, n: int, progress: Progress = quiet) -> VarietyCost:
    """Fit the model again without some ratings, and score its lists of n at each variety on those.

    Raises:
        InputError: If there are too few ratings, or too few people with a held-out like.
    """
    split = Split.for_claims(model.data)
    train, test = next(split.parts(model.data))
    relevant = likes_of(test)
    users = np.flatnonzero(relevant.user_counts)
    if len(users) < FEWEST_USERS:
        raise InputError(f"Fewer than {FEWEST_USERS} people have a held-out like.")
    users = users[sample(len(users), MOST_TESTED)]
    trained = fit_model(train, model.settings, part(progress, 0, 2, "Fitting without some ratings"))
    people: list[Candidates] = []
    for found in candidates(trained, trained.user_factors[users], train.matrix()[users], n):
        progress(0.5 + 0.25 * len(people) / len(users), "Finding people's tastes")
        people.append(found)
    outcomes: dict[str, Outcome] = {}
    for variety in VARIETIES:
        progress(0.75 + 0.25 * len(outcomes) / len(VARIETIES), "Scoring their lists")
        lists = [(found, found.pick(n, variety)) for found in people]
        top = np.full((len(users), n), -1)
        for row, (found, picked) in zip(top, lists, strict=True):
            row[: len(picked)] = found.items[picked]
        repeated = sum(_repeated(found, picked) for found, picked in lists) / max(int((top >= 0).sum()), 1)
        covered = sum(len(set(found.taste_of[picked].tolist()) - {-1}) for found, picked in lists)
        tastes = sum(len(found.tastes) for found in people)
        ndcg = judge_lists(top, users, relevant, n).ndcg
        outcomes[variety] = Outcome(ndcg, repeated, covered / tastes if tastes else np.nan)
    held_out = np.split(relevant.item_rows, relevant.user_starts[1:-1])
    own, others = ([held_out[user] for user in order] for order in (users, np.roll(users, len(users) // 2)))
    return VarietyCost(n, split, len(users), outcomes, _within_tastes(people, own), _within_tastes(people, others))


def _within_tastes(people: list[Candidates], likes: list[Array]) -> Estimate:
    """Over the people who have tastes, the mean share of these item rows that are of one of them."""
    space = taste_space(people[0].model)
    shares = [np.mean(space.assign(rows, found.tastes) >= 0) for found, rows in zip(people, likes, strict=True)]
    return Estimate(np.array(shares), np.array([bool(found.tastes) for found in people], float))


def _repeated(found: Candidates, picked: Array) -> int:
    """The number of items in a list that repeat an earlier one."""
    items, repeat = found.items[picked], repeats(found.model.data)
    is_repeat = np.zeros(len(items), bool)
    for place, item in enumerate(items[:-1].tolist(), 1):
        is_repeat[place:] |= repeat(item, items[place:]) >= REPEAT_FROM
    return int(is_repeat.sum())
