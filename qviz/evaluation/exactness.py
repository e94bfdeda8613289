"""A fitted model's states against the exact solutions of their row problems."""

import numpy as np
import pandas as pd

from qviz.dataset import InputError
from qviz.models.base import Model
from qviz.models.operator_model import OperatorModel, StateRule
from qviz.operators.feasible import States
from qviz.progress import Progress, quiet


def check_fit(model: Model, rows: int = 12, progress: Progress = quiet) -> pd.DataFrame:
    """Solve some users' problems with cvxpy, and compare the fit with those exact answers.

    Half of the users, where possible, lie on the edge of the valid states, since elsewhere the solver has only a
    linear system to solve.

    Args:
        model: A quantum or nonnegative model.
        rows: The number of users to solve for.
        progress: Called with the share that is done and a few words.

    Returns:
        A row for each user, with the relative gap in the objective and the largest change in any score.
    """
    from qviz.operators.reference import solve_exactly

    if not isinstance(model, OperatorModel) or not isinstance(model.rule, StateRule):
        raise InputError("Only quantum and nonnegative models have row problems to check.")
    rated = np.random.default_rng(0).permutation(np.flatnonzero(model.data.user_counts))[:2000]
    on_edge = model.space.eigenvalues(model.user_factors[rated]).min(axis=1) < 1e-5
    picked = pd.unique(np.concatenate([np.flatnonzero(on_edge)[: rows // 2], np.arange(len(rated))]))[:rows]
    users, tags = rated[picked], model.rule.user_tags(model.data)
    problems = model.rule.problems(model.data.matrix()[users], None if tags is None else tags[users])
    solutions = []
    for number in range(len(users)):
        progress(number / len(users), "Solving with cvxpy")
        solutions.append(solve_exactly(problems.take(np.array([number])), States(model.space))[0])
    fitted, exact = model.user_factors[users, None, 1:], np.array(solutions)
    ours, best = problems.objective(fitted), problems.objective(exact)
    return pd.DataFrame(
        {
            "User": model.data.users.index[users],
            "Constraint active": on_edge[picked],
            "Relative gap": (ours - best) / np.maximum(np.abs(best), 1e-12),
            "Largest change in a score": model.slope
            * np.abs((fitted - exact)[:, 0] @ model.item_factors[:, 1:].T).max(1),
        }
    )
