import re

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from qviz.numerics import kernels
from qviz.numerics.parallel import product
from qviz.numerics.svd import truncated_svd
from qviz.operators.feasible import Effects, Measurements, States, onto_simplex
from qviz.operators.reference import solve_exactly
from qviz.operators.solver import RowProblems, inverse, refine, solve
from qviz.operators.space import Space

seeds = st.integers(0, 2**31)


def test_the_papers_example_gives_49_in_50():
    space = Space(2)
    state = space.coordinates(np.array([[1, 2], [2, 4]]) / 5)
    like, dislike = space.coordinates(np.array([[[1, 3], [3, 9]], [[9, -3], [-3, 1]]]) / 10)
    assert (state @ like, state @ dislike) == pytest.approx((49 / 50, 1 / 50))


@given(seeds, st.integers(1, 8), st.booleans())
def test_coordinates_turn_the_trace_into_a_dot_product(seed, dimension, diagonal):
    space = Space(dimension, diagonal)
    a, b = np.random.default_rng(seed).normal(size=(2, space.size))
    assert np.trace(space.matrices(a) @ space.matrices(b)) == pytest.approx(a @ b)
    assert space.coordinates(space.matrices(a)) == pytest.approx(a)
    assert space.matrices(space.identity) == pytest.approx(np.eye(dimension), abs=1e-6)


@given(seeds, st.integers(2, 16), st.sampled_from([1e-6, 0.1, 1, 20]))
def test_projections_match_numpys_eigendecomposition(seed, dimension, size):
    space = Space(dimension)
    rows = (size * np.random.default_rng(seed).normal(size=(70, space.size)) / dimension).astype(np.float32)
    rows[0], rows[1] = 0, space.identity  # repeated eigenvalues
    for feasible, change, free in (
        (Effects(space), lambda v: v.clip(0, 1), rows),
        (States(space), onto_simplex, rows[:, 1:]),
    ):
        values, vectors = np.linalg.eigh(space.matrices(feasible.whole(free)))
        expected = (vectors * change(values)[:, None]) @ vectors.conj().swapaxes(1, 2)
        found = space.matrices(feasible.whole(feasible.project(free)))
        assert np.abs(found - expected).max() < 1e-5 * max(1, size)
        spectrum = np.linalg.eigvalsh(found)
        assert spectrum.min() > -1e-5
        assert spectrum.max() < 1 + 1e-5


def test_the_eigensolver_uses_no_estimate_that_differs_between_processors():
    fresh = numba.njit(fastmath=kernels.FAST_MATH, error_model="numpy")(kernels.diagonalise.py_func)
    fresh(np.ones((1, 4), np.float32), np.empty((1, 2), np.float32), np.empty((1, 2, 4, kernels.LANES), np.float32))
    assert not re.findall(r"\b(?:v?rsqrt|v?rcp|frsqrte|frecpe)\w*", fresh.inspect_asm(fresh.signatures[0]))


@pytest.mark.parametrize("shared", [False, True], ids=["own G", "shared G"])
@pytest.mark.parametrize("space", [Space(2), Space(4), Space(7, diagonal=True)], ids=str)
@pytest.mark.parametrize(("kind", "outcomes"), [(States, 1), (Effects, 1), (Measurements, 3), (Measurements, 5)])
def test_the_fast_solver_reaches_cvxpys_objective(kind, outcomes, space, shared):
    rng, feasible, free = np.random.default_rng(outcomes), kind(space), space.size - (kind is States)
    factors = rng.normal(size=(4, free, free + 2)).astype(np.float32)
    grams = factors @ factors.swapaxes(1, 2)
    problems = RowProblems(grams[0] if shared else grams, 4 * rng.normal(size=(4, outcomes, free)).astype(np.float32))
    rows = solve(problems, feasible, steps=2000)[0]
    assert problems.objective(rows) == pytest.approx(problems.objective(solve_exactly(problems, feasible)), rel=1e-4)
    matrices = space.matrices(feasible.whole(rows))
    assert np.linalg.eigvalsh(matrices).min() > -1e-5
    if kind is Measurements:
        assert np.abs(matrices.sum(axis=1) - np.eye(space.dimension)).max() < 1e-5


def test_admm_also_solves_rows_with_fewer_ratings_than_unknowns():
    rng, space = np.random.default_rng(0), Space(3)
    seen = rng.normal(size=(5, 9, 3)).astype(np.float32)
    problems = RowProblems(seen @ seen.swapaxes(1, 2), (seen @ rng.normal(size=(5, 3, 1))).swapaxes(1, 2) * 3)
    rows = refine(problems, Effects(space), np.zeros((5, 1, 9)), 2000)
    assert problems.objective(rows) == pytest.approx(
        problems.objective(solve_exactly(problems, Effects(space))), rel=1e-4
    )


@given(seeds, st.integers(1, 30), st.integers(1, 130))
def test_batched_inverse(seed, size, count):
    factors = np.random.default_rng(seed).normal(size=(count, size, 2 * size + 3))
    grams = factors @ factors.swapaxes(1, 2)
    assert np.abs(inverse(grams) @ grams - np.eye(size)).max() < 1e-4


def test_sparse_product_and_singular_values_match_scipy():
    rng = np.random.default_rng(0)
    matrix = sparse.random_array((1300, 200), density=0.05, dtype=np.float32, rng=rng).tocsr()
    table = rng.normal(size=(200, 19))
    assert product(matrix, table) == pytest.approx(matrix @ table, abs=1e-4)
    minus = rng.random(1300, np.float32), rng.random(200, np.float32)
    left, values, right = truncated_svd(matrix, matrix.T.tocsr(), 5, rng, passes=60, minus=minus)
    dense = matrix.toarray() - np.outer(*minus)
    assert values == pytest.approx(np.linalg.svd(dense, compute_uv=False)[:5], rel=1e-2)
    assert dense.T @ left == pytest.approx(right * values, abs=1e-2)
