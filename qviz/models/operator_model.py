"""Models whose users are states ρ and whose items are effects E, so that a raw score is tr(ρE)."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from qviz.dataset import Array, Dataset, InputError
from qviz.ids import Ids
from qviz.memo import remembered_property
from qviz.models.base import Model, Rule, paired_rows
from qviz.models.preferences import height
from qviz.models.settings import Settings
from qviz.numerics.parallel import in_blocks
from qviz.operators.feasible import States
from qviz.operators.solver import RowProblems, solve
from qviz.operators.space import Space

FINAL_STEPS = 40  # of ADMM, for a state that is final: enough to match cvxpy to four digits
MOST_ANSWERS = 21  # 0 to 10 in half steps
WATCHED = 5000  # ratings on which a fit follows its training error: a steady figure, at little cost a sweep
MOST_ENTRIES = 2**29  # in the matrices given out at once: 8 GB of complex numbers


@dataclass(frozen=True, eq=False)
class StateRule(Rule):
    """Places a user by solving their row problem over the states."""

    space: Space
    constrained: bool

    @abstractmethod
    def problems(self, ratings: sparse.csr_array, tags: Array | None = None) -> RowProblems:
        """The row problems of users with these ratings, and these tags if the rule has a use for them."""

    def user_tags(self, data: Dataset) -> Array | None:
        """The fitted users' tags, as `problems` wants them."""
        return None

    def minimise(self, problems: RowProblems) -> Array:
        """The free coordinates (n, 1, K − 1) that solve these users' row problems."""
        return solve(problems, States(self.space) if self.constrained else None, FINAL_STEPS)[0]

    def place(self, ratings: sparse.csr_array, tags: Array | None = None) -> Array:
        def solve_block(block: slice) -> Array:
            return self.minimise(self.problems(ratings[block], None if tags is None else tags[block]))[:, 0]

        return States(self.space).whole(np.concatenate(in_blocks(solve_block, ratings.shape[0])))


@dataclass(frozen=True, eq=False, repr=False)
class OperatorModel(Model):
    """A quantum model, or a nonnegative one, whose operators are diagonal."""

    @remembered_property
    def space(self) -> Space:
        """The space whose coordinates the factors are. It turns them into matrices and back."""
        return Space(self.dimension, diagonal=self.settings.model_kind.operators == "diagonal")

    @property
    def states(self) -> Array:
        """The users' density matrices ρ, each positive semidefinite with trace 1.

        Returns:
            A complex array (users, D, D), in the order of `data.users`.

        Raises:
            InputError: If it would take over 8 GB. `space.matrices` converts some of the factors instead.
        """
        return self._matrices(self.user_factors)

    @property
    def effects(self) -> Array:
        """The items' effects E, each with 0 ⪯ E ⪯ I.

        Returns:
            A complex array (items, D, D), in the order of `data.items`.

        Raises:
            InputError: If it would take over 8 GB. `space.matrices` converts some of the factors instead.
        """
        return self._matrices(self.item_factors)

    @property
    def all_effects(self) -> Array:
        """Coordinates (items, Z, K), with Z = 1 unless each answer has its own effect."""
        return self.item_factors[:, None]

    @property
    def parameters(self) -> int:
        return super().parameters - len(self.user_factors)  # the trace is fixed

    def _matrices(self, factors: Array) -> Array:
        if factors.size // self.space.size * self.dimension**2 > MOST_ENTRIES:
            raise InputError("These matrices would take over 8 GB. Use model.space.matrices on some of the factors.")
        return self.space.matrices(factors)


def model_class(settings: Settings) -> type[Model]:
    """With the constraints off, the factors are no states and effects, so the model is a plain one."""
    return OperatorModel if settings.model_kind.operators else Model


def answers_of(data: Dataset) -> Array:
    """The values that a distribution model gives a probability to."""
    scale = data.scale
    count = round((scale.high - scale.low) / scale.step) + 1 if scale.step else 0
    if scale.kind == "counts" or not 2 <= count <= MOST_ANSWERS:
        raise InputError(
            f"The goal 'distribution' needs 2 to {MOST_ANSWERS} possible answers, but the data has {scale.describe()}."
        )
    return np.linspace(scale.low, scale.high, count)


def answer_numbers(values: Array, answers: Array) -> Array:
    """Which answer each value is nearest to."""
    return np.searchsorted((answers[1:] + answers[:-1]) / 2, values).astype(np.int32)


def answer_frequencies(data: Dataset) -> Array:
    """The share (Z,) of each answer in the data, with one added to each count so that none is 0."""
    answers = answers_of(data)
    counts = np.bincount(answer_numbers(data.values, answers), minlength=len(answers)) + 1
    return np.asarray(counts / counts.sum())


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CategoricalModel(OperatorModel):
    """Each item has an effect for each answer, summing to the identity, so tr(ρE_z) is the chance of answer z.

    `item_factors` holds Σ_z height(z) · E_z, whose score is the expected rating. Unordered answers have no
    height, so there it holds the effect of the commonest answer.
    """

    outcome_factors: Array  # (items, Z, K)

    @classmethod
    def with_effects(cls, base: Model, effects: Array) -> "CategoricalModel":
        """The model with the users and the rule of `base`, and these effects (items, Z, K)."""
        answers, scale = answers_of(base.data), base.data.scale
        if scale.kind == "ratings":
            weights = height(answers, scale)
            offset, slope = float(scale.low), float(scale.high - scale.low)
        else:
            weights = np.eye(len(answers))[answer_frequencies(base.data).argmax()]
            offset, slope = 0.0, 1.0
        items = weights.astype(np.float32) @ effects
        own = (base.data, base.settings, base.dimension, base.user_factors, items, base.rule)
        return cls(*own, offset, slope, base.history, outcome_factors=effects)

    @remembered_property
    def answers(self) -> Array:
        """The possible values (Z,), in rising order."""
        return answers_of(self.data)

    @property
    def answer_names(self) -> list[str]:
        """Each answer's label, or its value as text where the scale has no labels."""
        return list(self.data.scale.labels) or [f"{answer:g}" for answer in self.answers]

    @property
    def all_effects(self) -> Array:
        return self.outcome_factors

    @property
    def outcome_effects(self) -> Array:
        """Each item's effect for each answer. An item's effects sum to the identity.

        Returns:
            A complex array (items, Z, D, D), in the order of `data.items` and `answers`.

        Raises:
            InputError: If it would take over 8 GB.
        """
        return self._matrices(self.outcome_factors)

    @property
    def parameters(self) -> int:
        return super().parameters + self.outcome_factors.size - 2 * self.item_factors.size

    def predict_distribution(self, users: Ids, items: Ids) -> pd.DataFrame:
        """The chance of each answer, for pairs of a user and an item.

        Args:
            users: One user id, or several.
            items: One item id, or one for each user. Pairing and unknown ids are as for `predict`.

        Returns:
            A table with a row for each pair and a column for each of `answer_names`. Each row sums to 1.

        Raises:
            InputError: If there are several users and several items, but not equally many.
        """
        rows = paired_rows(self.data.look_up("users", users), self.data.look_up("items", items))
        return pd.DataFrame(self.chances(*rows), columns=self.answer_names)

    def chances(self, user_rows: Array, item_rows: Array) -> Array:
        """(pairs, Z) by row number, where −1 is an unknown user or item."""
        table = np.concatenate([self.outcome_factors, [self.outcome_factors[self.obscure_items].mean(axis=0)]])

        def score(block: slice) -> Array:
            return np.asarray(np.matvec(table[item_rows[block]], self.users_at(user_rows[block])))

        chances = np.concatenate([np.zeros((0, table.shape[1])), *in_blocks(score, len(user_rows), 8192)]).clip(0)
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))
