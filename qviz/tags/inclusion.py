"""Measures of how far one tag lies within another, from 0 to 1. The definitions are qviz's own.

Operators are coordinates in a `Space`. An `audience` is the states minus their mean, so `operator @ audience.T`
says how far above or below the average user each one responds.
"""

import numpy as np

from qviz.dataset import Array
from qviz.operators.space import Space
from qviz.progress import Progress, quiet

MEASURES = {"fans": "Share of fans", "lowner": "Löwner order", "worst": "Worst case (SDP)", "overlap": "Overlap"}
DRAWN = 0.12  # of the response of the tag's own fans: far enough above average to rule out indifference
DEVOTED = 0.9  # the worst case is over states that give the narrower tag this share of its top response
SEARCH_STEPS = 14  # of golden-section search, which narrow the multiplier to about a thousandth of its range
PAIRS_AT_ONCE = 4096  # bounds the memory, and lets progress be reported between blocks


def fans(responses: Array, weights: Array | float = 1.0) -> tuple[Array, Array]:
    """For centred responses (…, users): each user's share in the tag's fans, and the level that counts as drawn.

    The fourth power needs no cut-off: it finds the few fans of a niche as it does the many of a broad tag.
    """
    above = np.maximum(responses, 0)
    above /= np.maximum(above.max(axis=-1, keepdims=True), 1e-30)
    shares = np.square(np.square(above)) * weights
    shares /= np.maximum(shares.sum(axis=-1, keepdims=True), 1e-30)
    return shares, DRAWN * np.vecdot(shares, responses)[..., None]


def fan_matrix(responses: Array) -> Array:
    """Entry (s, t) is the share of s's fans who are drawn to t."""
    shares, level = fans(responses)
    return np.asarray(shares @ (responses > level).T.astype(shares.dtype)).clip(0, 1)


def head_share(inner: Array, outer: Array) -> float:
    """Of the users drawn to one tag, the share drawn to another, each counting once. Both are centred responses."""
    drawn = inner > fans(inner)[1]
    return float((outer > fans(outer)[1])[drawn].mean()) if drawn.any() else 0.0


def fan_pairs(inner: Array, outer: Array, weights: Array) -> Array:
    """The share of one tag's fans who are drawn to another, for each row of responses and weights (n, users)."""
    return np.asarray(np.vecdot(fans(inner, weights)[0], outer > fans(outer, weights)[1]))


def sharpened(operators: Array, average: Array, space: Space) -> Array:
    """Ê: the part of each operator above its response to `average`, scaled to a largest eigenvalue of 1."""

    def positive_part(values: Array) -> Array:
        return np.asarray(values.clip(0) / np.maximum(values.max(axis=1, keepdims=True), 1e-30))

    contrasts = operators - (operators @ average)[..., None] * space.identity
    sizes = np.maximum(np.linalg.norm(contrasts, axis=-1, keepdims=True), 1e-30)
    return space.map_spectrum(contrasts / sizes, positive_part)


def operator_pairs(measure: str, inner: Array, outer: Array, space: Space) -> Array:
    """The scores (n,) under "lowner", "worst" or "overlap" of sharpened operators (n, K), row by row."""
    traces = np.maximum(inner @ space.identity, 1e-30)
    if measure == "overlap":
        scores = np.vecdot(inner, outer) / traces
    elif measure == "lowner":
        scores = 1 - space.eigenvalues(inner - outer).clip(0).sum(axis=1) / traces
    else:
        scores = worst_case(inner, outer, space)
    return np.asarray(scores.clip(0, 1))


def operator_matrix(measure: str, sharp: Array, space: Space, progress: Progress = quiet) -> Array:
    """`operator_pairs` for every pair of sharpened operators (tags, K). Entry (s, t) is s within t."""
    inner, outer = np.divmod(np.arange(len(sharp) ** 2), len(sharp))
    scores = np.empty(len(inner), np.float32)
    for start in range(0, len(inner), PAIRS_AT_ONCE):
        progress(start / len(inner), "Comparing every pair")
        block = slice(start, start + PAIRS_AT_ONCE)
        scores[block] = operator_pairs(measure, sharp[inner[block]], sharp[outer[block]], space)
    return scores.reshape(len(sharp), len(sharp))


def worst_case(inner: Array, outer: Array, space: Space) -> Array:
    """min tr(ρ·outer) over states with tr(ρ·inner) ≥ 0.9, for every row at once.

    The dual is the maximum over λ ≥ 0 of λ_min(outer − λ·inner) + 0.9 λ. It is concave, and negative beyond
    λ = 1 / (1 − 0.9), so a golden-section search finds it.
    """

    def dual(multiplier: Array) -> Array:
        return np.asarray(space.eigenvalues(outer - multiplier[:, None] * inner).min(axis=1) + DEVOTED * multiplier)

    ratio = (np.sqrt(5) - 1) / 2
    near, far = np.zeros(len(inner), np.float32), np.full(len(inner), 1 / (1 - DEVOTED), np.float32)
    point = near + ratio * (far - near)
    best = dual(point)
    for _ in range(SEARCH_STEPS):
        trial = near + ratio * (point - near)
        value = dual(trial)
        better = value > best
        near, far = np.where(better, near, far), np.where(better, point, trial)
        point, best = np.where(better, trial, point), np.maximum(value, best)
    return best


def witness(inner: Array, outer: Array, space: Space) -> tuple[Array, float]:
    """The state that attains the worst case of one pair, solved exactly with cvxpy, and its response to `outer`."""
    import cvxpy as cp

    from qviz.operators.reference import nonnegative

    state = cp.Variable(space.size)
    constraints = [nonnegative(space, state), space.identity @ state == 1, inner @ state >= DEVOTED]
    problem = cp.Problem(cp.Minimize(outer @ state), constraints)
    # The operators are float32, so the solver's own tolerances are out of reach.
    problem.solve(solver=cp.CLARABEL, tol_feas=1e-5, tol_gap_abs=1e-5, tol_gap_rel=1e-5)
    return np.asarray(state.value), float(np.clip(outer @ np.asarray(state.value), 0, 1))
