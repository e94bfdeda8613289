"""The intervals and tests, against SciPy's and against shuffling."""

import numpy as np
import pytest
from scipy import stats

from qviz.sets.shares import difference_test, wilson
from qviz.sets.trends import change_test


def apart(first, of_first, second, of_second):
    """The gap and p for two sets that do not overlap."""
    counts, sizes = np.reshape([first, 0, second], (1, 3, 1)), np.reshape([of_first, 0, of_second], (1, 3, 1))
    return tuple(each.item() for each in difference_test(counts, sizes))


@pytest.mark.parametrize(("count", "size"), [(0, 7), (1, 1), (3, 10), (81, 263), (99_000, 100_000)])
def test_intervals_are_wilsons(count, size):
    expected = stats.binomtest(count, size).proportion_ci(method="wilson")
    assert wilson(np.array(count), np.array(size)) == pytest.approx(tuple(expected), abs=1e-6)


def test_p_is_near_fishers_and_not_below_it_where_that_matters():
    rng, ratios = np.random.default_rng(0), []
    for _ in range(800):
        sizes = np.exp(rng.uniform(1, 8, 2)).astype(int)
        counts = rng.binomial(sizes, np.exp(rng.uniform(-5, 0)) * rng.uniform(0.2, 1, 2))
        table = np.column_stack([counts, sizes - counts])
        exact = 2 * min(stats.fisher_exact(table, alternative=side).pvalue for side in ("less", "greater"))
        gap, p = apart(counts[0], sizes[0], counts[1], sizes[1])
        if 1e-7 < exact < 0.01:
            assert gap == pytest.approx(counts[0] / sizes[0] - counts[1] / sizes[1])
            ratios.append(p / exact)
    assert len(ratios) > 30 and min(ratios) > 0.7 and np.median(ratios) < 2


def test_strata_take_away_a_difference_that_they_explain():
    # Simpson's paradox: 80% and 20% in each stratum of both sets, which are mixed differently.
    counts, sizes = np.array([[720, 0, 80], [20, 0, 180]]), np.array([[900, 0, 100], [100, 0, 900]])
    gap, p = difference_test(counts[..., None], sizes[..., None])
    assert gap == pytest.approx(0, abs=1e-9) and p > 0.9
    assert apart(740, 1000, 260, 1000)[1] < 1e-50


def test_overlapping_sets_get_the_p_of_shuffling():
    counts, sizes = np.array([30, 60, 22]), np.array([60, 200, 90])
    gap, p = difference_test(counts.reshape(1, 3, 1), sizes.reshape(1, 3, 1))
    own, shared, other = np.random.default_rng(0).multivariate_hypergeometric(sizes, counts.sum(), 400_000).T
    gaps = (own + shared) / 260 - (shared + other) / 290
    assert gap == pytest.approx(90 / 260 - 82 / 290)
    shuffled = 2 * np.mean(gaps >= gap - 1e-12)
    assert shuffled * 0.8 < p < shuffled * 2


def ratings(people, shares):
    """Twenty ratings of each person, this many of them in cluster 1."""
    return np.repeat(people, 20), (np.arange(20) < shares[:, None]).ravel().astype(int)


def test_a_change_is_tested_as_paired_or_apart_as_the_people_are():
    rng, people = np.random.default_rng(0), np.arange(60)
    early = rng.integers(2, 15, 60)
    late = early + rng.integers(-1, 3, 60)
    before, after, p = change_test(ratings(people, early), ratings(people, late), 2)
    assert (before[1], after[1]) == pytest.approx((early.mean() / 20, late.mean() / 20))
    assert p[1] == pytest.approx(stats.ttest_rel(early, late).pvalue)
    p = change_test(ratings(people, early), ratings(people + 60, late + 1), 2)[2]
    welch = stats.ttest_ind(early, late + 1, equal_var=False).statistic
    assert p[1] == pytest.approx(2 * stats.t.sf(abs(welch), 59))
