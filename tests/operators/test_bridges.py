import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import unitary_group

import qviz
from qviz.evaluation.theory import sparse_nonnegative


def hidden(rows, unitary):
    return (unitary * rows[..., None, :]) @ unitary.conj().T


@pytest.mark.parametrize("dimension", [2, 5, 10])
@pytest.mark.parametrize("indicators", [False, True])
def test_a_planted_nnm_is_recovered_from_behind_a_unitary(dimension, indicators):
    rng = np.random.default_rng(dimension)
    states, effects = rng.dirichlet(np.ones(dimension), 50), rng.random((30, dimension))
    effects = effects.round() if indicators else effects
    unitary = unitary_group.rvs(dimension, random_state=rng)
    found = qviz.recover_nonnegative(hidden(states, unitary), hidden(effects, unitary))
    order = linear_sum_assignment(cdist(states.T, found.states.T))[1]
    assert np.abs(found.states[:, order] - states).max() < 1e-5
    assert np.abs(found.effects[:, order] - effects).max() < 1e-5
    assert found.off_diagonal < 1e-10


def test_noise_raises_the_off_diagonal_share_and_no_basis_does_better_than_the_one_found():
    rng, unitary = np.random.default_rng(0), unitary_group.rvs(4, random_state=0)
    classical = hidden(rng.dirichlet(np.ones(4), 400), unitary)
    vectors = rng.normal(size=(400, 4, 2)) @ [1, 1j]
    pure = np.einsum("ni,nj->nij", vectors, vectors.conj()) / np.square(np.abs(vectors)).sum(axis=1)[:, None, None]
    shares = []
    for noise in (0.05, 0.3, 1):
        mixed = (1 - noise) * classical + noise * pure
        found = qviz.recover_nonnegative(mixed, mixed)
        assert found.states.min() >= 0
        assert found.states.sum(axis=1) == pytest.approx(1)
        in_planted_basis = np.diagonal(unitary.conj().T @ mixed @ unitary, axis1=1, axis2=2).real
        assert np.square(found.states).sum() >= np.square(in_planted_basis).sum() - 1e-9
        shares.append(found.off_diagonal)
    assert shares == sorted(shares)
    assert shares[0] < 0.02
    assert shares[-1] == pytest.approx(4 / 5, abs=0.05)


def test_compression_gives_valid_operators_and_an_error_that_falls():
    states, effects = sparse_nonnegative(1000, 5, 60)
    errors = []
    for dimension in (8, 16, 32, 64):
        small_states, small_effects = qviz.compress(states, effects, dimension)
        assert np.trace(small_states, axis1=1, axis2=2) == pytest.approx(1)
        for spectrum in map(np.linalg.eigvalsh, (small_states, small_effects)):
            assert -1e-9 < spectrum.min() <= spectrum.max() < 1 + 1e-9
        scores = np.einsum("uab,iba->ui", small_states, small_effects).real
        errors.append(np.abs(scores - states @ effects.T).mean())
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.1
    assert np.corrcoef(scores.ravel(), (states @ effects.T).ravel())[0, 1] > 0.9


def test_bad_input_is_refused():
    with pytest.raises(qviz.InputError, match="sum to 1"):
        qviz.compress(np.ones((2, 5)), np.ones((2, 5)), 2)
    with pytest.raises(qviz.InputError, match="dimension must be"):
        qviz.compress(np.eye(5), np.eye(5), 10**6)
    with pytest.raises(qviz.InputError, match="states"):
        qviz.recover_nonnegative(np.eye(3), np.eye(3))
