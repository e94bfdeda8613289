"""Nonnegative models made from another model: recovered from a quantum one (§10), or rounded to 0 and 1 (§3).

Each takes new effects from the source, and then gives every user the state whose scores come closest to the
source's, in least squares over the items weighted by their numbers of ratings.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from qviz.dataset import Array, Dataset
from qviz.models.base import Model, Rule
from qviz.models.operator_model import CategoricalModel, OperatorModel, StateRule
from qviz.models.settings import Settings
from qviz.operators.bridges import common_basis
from qviz.operators.solver import RowProblems
from qviz.operators.space import Space

RIDGE = 1e-4  # of G's mean diagonal: rounded effects can leave G singular, and this little hardly moves a solution


@dataclass(frozen=True, eq=False)
class Imitation(StateRule):
    source: StateRule
    gram: Array  # (K − 1, K − 1)
    carry: Array  # (the source's K, K − 1): b as a linear function of the source's state

    def user_tags(self, data: Dataset) -> Array | None:
        return self.source.user_tags(data)

    def problems(self, ratings: sparse.csr_array, tags: Array | None = None) -> RowProblems:
        return RowProblems(self.gram, (self.source.place(ratings, tags) @ self.carry)[:, None])


def source_rule(model: Model) -> Rule:
    """The rule of the model that this one was made from, or else its own."""
    return model.rule.source if isinstance(model.rule, Imitation) else model.rule


def source_states(model: Model) -> Array:
    """The users' factors in the model that this one was made from, or else its own."""
    if not isinstance(rule := model.rule, Imitation):
        return model.user_factors
    return rule.source.place(model.data.matrix(), rule.user_tags(model.data))


def recovered(quantum: OperatorModel, settings: Settings) -> OperatorModel:
    """Keep each effect's diagonal in the basis that makes the model most nearly diagonal."""
    effects = quantum.all_effects
    basis = common_basis(quantum.space, quantum.user_factors, effects, settings.seed)[0]
    space = Space(quantum.dimension, diagonal=True)
    keep_diagonal = space.coordinates(basis.conj().T @ quantum.space.matrices(np.eye(quantum.space.size)) @ basis)
    return _imitate(quantum, settings, space, effects @ keep_diagonal)


def kolmogorov(nonnegative: OperatorModel, settings: Settings) -> OperatorModel:
    """Round each effect to an indicator vector, keeping its mean as nearly as its D entries allow.

    Rounding each entry by itself would wipe out effects whose entries all lie on one side of a half.
    """
    space, effects = nonnegative.space, nonnegative.all_effects
    entries = space.eigenvalues(effects.reshape(-1, space.size)).reshape(effects.shape)
    if not isinstance(nonnegative, CategoricalModel):
        entries = np.hstack([entries, 1 - entries])
    # Each answer in turn takes its share of the axes that are left, those where it is strongest.
    quotas = np.diff(np.rint(entries.sum(axis=2).cumsum(axis=1)), prepend=0)
    indicators = np.zeros_like(entries)
    for answer in range(quotas.shape[1]):
        strength = np.where(indicators.any(axis=1), -1, entries[:, answer])
        indicators[:, answer] = np.argsort(np.argsort(-strength)) < quotas[:, answer, None]
    return _imitate(nonnegative, settings, space, indicators[:, : effects.shape[1]] @ space.axes)


def _imitate(source: OperatorModel, settings: Settings, space: Space, effects: Array) -> OperatorModel:
    assert isinstance(source.rule, StateRule)
    weights = np.repeat(source.data.item_counts / len(source.data), effects.shape[1])
    new, old = effects.reshape(len(weights), -1), source.all_effects.reshape(len(weights), -1)
    weighted = new[:, 1:].T * weights
    gram = weighted @ new[:, 1:]
    carry = (weighted @ old).T
    carry[0] -= weighted @ new[:, 0]  # both models have the same D, and so the same fixed coordinate
    gram += (RIDGE * np.trace(gram) / len(gram) + 1e-9) * np.eye(len(gram))
    rule = Imitation(space, True, source.rule, gram.astype(np.float32), carry.astype(np.float32))
    effects = effects.astype(np.float32)
    users = rule.place(source.data.matrix(), rule.user_tags(source.data))
    model = replace(source, settings=settings, user_factors=users, item_factors=effects[:, 0], rule=rule, history=())
    return CategoricalModel.with_effects(model, effects) if isinstance(source, CategoricalModel) else model
