import numpy as np
import pytest
from scipy import stats

from pacmdp.fast.sampling import MAX_COUNT, binomial, multinomial, subsample

DRAWS = 40_000


def chi_square(draws, law):
    """The p-value of the draws against a SciPy law, over cells of about equal probability."""
    edges = np.unique(law.ppf(np.linspace(0.002, 0.998, 40)))
    expected = np.diff([0, *law.cdf(edges), 1]) * len(draws)
    observed = np.bincount(np.searchsorted(edges, draws), minlength=len(expected))
    possible = expected > 0
    assert not observed[~possible].any()
    return stats.chisquare(observed[possible], expected[possible]).pvalue


def binomials(trials, success, failure):
    rng = np.random.default_rng(1)
    return np.array([binomial(rng, trials, success, failure) for _ in range(DRAWS)])


@pytest.mark.parametrize(("trials", "chance"), [(7, 0.3), (500, 0.9), (10**7 + 1, 0.5), (10**9, 1e-8)])
def test_binomial_has_its_law(trials, chance):
    assert chi_square(binomials(trials, chance, 1 - chance), stats.binom(trials, chance)) > 1e-4


@pytest.mark.parametrize("mean", [0.2, 3, 300, 1e5])
@pytest.mark.parametrize("trials", [10**15, 10**18])
def test_rare_successes_and_rare_failures_are_poisson(trials, mean):
    assert chi_square(binomials(trials, mean / trials, 1.0), stats.poisson(mean)) > 1e-4
    assert chi_square(trials - binomials(trials, 1.0, mean / trials), stats.poisson(mean)) > 1e-4


@pytest.mark.parametrize("trials", [10**18, MAX_COUNT])
def test_huge_binomial_is_normal_down_to_its_last_digits(trials):
    draws = binomials(trials, 1.0, 3.0)
    assert chi_square((draws - trials // 4) / (trials * 3 / 16) ** 0.5, stats.norm) > 1e-4
    assert chi_square(draws % 64, stats.randint(0, 64)) > 1e-4


def test_the_test_rejects_a_variance_that_is_five_percent_high():
    assert chi_square(np.random.default_rng(1).normal(0, 1.05**0.5, 4 * DRAWS), stats.norm) < 1e-4


def test_multinomial_keeps_zeros_and_tiny_cells():
    rng = np.random.default_rng(2)
    draws = np.array([multinomial(rng, 10**18, np.array([0, 0.3, 0.7, 5e-18, 0])) for _ in range(DRAWS)])
    assert (draws.sum(axis=1) == 10**18).all()
    assert not draws[:, [0, 4]].any()
    assert chi_square(draws[:, 3], stats.poisson(5)) > 1e-4


@pytest.mark.parametrize("size", [1, 11, 28])
def test_subsample_is_hypergeometric(size):
    rng, counts = np.random.default_rng(3), np.array([9, 0, 17, 4])
    draws = np.array([subsample(rng, counts, size) for _ in range(DRAWS // 4)])
    assert (draws.sum(axis=1) == size).all()
    assert chi_square(draws[:, 0], stats.hypergeom(30, 9, size)) > 1e-4
    assert chi_square(draws[:, 0] + draws[:, 3], stats.hypergeom(30, 13, size)) > 1e-4


def test_subsample_of_a_huge_table():
    rng, counts = np.random.default_rng(4), np.array([10**18, 10**18])
    draws = np.array([subsample(rng, counts, 10**18) for _ in range(DRAWS // 4)])
    assert (draws.sum(axis=1) == 10**18).all()
    assert chi_square((draws[:, 0] - 10**18 // 2) / (10**18 / 8) ** 0.5, stats.norm) > 1e-4


def test_subsample_of_nothing_and_of_more_than_there_is():
    rng, counts = np.random.default_rng(5), np.array([2, 0, 5])
    assert subsample(rng, counts, 0).tolist() == [0, 0, 0]
    assert subsample(rng, counts, 9).tolist() == [2, 0, 5]
