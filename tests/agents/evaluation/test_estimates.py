"""The sharp bound on given counts."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pacmdp import (
    MDP,
    BallRewards,
    ConvexRewards,
    FiniteRewards,
    FreeRewards,
    InputError,
    Problem,
    Target,
    exact,
    riverswim,
)
from pacmdp.agents.evaluation import estimate
from pacmdp.agents.evaluation.estimates import Estimator
from pacmdp.agents.evaluation.sharp import log_inverse
from pacmdp.agents.evaluation.tasks import Tasks
from pacmdp.checking.strategies.discounted import ALL_KINDS, counts, problems
from pacmdp.model.rewards import listed_rewards
from pacmdp.numeric.enclosure import log

COIN = Problem(
    counts=[[[5000, 5000]], [[5000, 5000]]],
    gamma="1/2",
    delta="1/10",
    targets=[Target([0, 0], FiniteRewards([[1, 0]]))],
)


def bound(problem):
    return estimate(problem).guarantee.error_bound


def test_worked_example():
    # K = 2, and V̂ = (3/2, 1/2) has σ = R = 1/2 in both states. So u is constant, and equal to γ·w/(1 − γ).
    k = np.log(2 * 2 * 100 / 0.1) / 10_000
    found = estimate(COIN)
    assert found.guarantee.error_bound == pytest.approx((np.sqrt(2 * k) + k) / 2, rel=1e-9)
    assert (found.steps, found.values[0].tolist()) == (20_000, [[1.5, 0.5]])


def test_epsilon_is_claimed_only_when_met():
    claimed = [estimate(COIN.replace(epsilon=epsilon)).guarantee.epsilon for epsilon in (None, "0.02", "0.03")]
    assert claimed == [None, None, Fraction(3, 100)]


def test_the_union_runs_over_all_targets():
    thrice = COIN.replace(targets=COIN.targets * 3)
    assert bound(thrice) == pytest.approx(bound(COIN.replace(delta="1/30")), rel=1e-12)


def test_an_unvisited_pair_may_lead_anywhere():
    blind = COIN.replace(counts=[[[0, 10**12]], [[0, 0]]])
    worst = max(exact.value_gap(MDP(exact.empirical_kernel(blind.counts), "1/2"), COIN.targets[0], [[[0, 1]], [row]])
                for row in ([1, 0], [0, 1]))  # fmt: skip
    assert worst <= bound(blind) <= 1


def test_no_data_are_needed_for_one_state_or_a_constant_reward():
    assert bound(COIN.replace(counts=[[[0]]], targets=[Target([0], FreeRewards())])) < 1e-11
    assert bound(COIN.replace(counts=[[[0, 0]]] * 2, targets=[Target([0, 0], FiniteRewards([[1, 1]]))])) < 1e-11


def test_smaller_sets_have_smaller_bounds():
    seen = np.rint(riverswim(4).floats * 10**5).astype(int)
    sets = [BallRewards([0.5] * 4, radius) for radius in (0, 0.01, 0.2)]
    sets += [FreeRewards(), ConvexRewards(lambda r: [r[0] <= 0.5])]
    bounds = [bound(COIN.replace(counts=seen, targets=[Target([1] * 4, rewards)])) for rewards in sets]
    assert bounds[0] < 1e-11 < bounds[1] < bounds[2] / 10 < bounds[3] / 10
    assert bounds[4] == bounds[3]


@given(problems(max_targets=2, kinds=ALL_KINDS), st.data())
def test_values_are_those_of_the_empirical_model(problem, data):
    problem = problem.replace(counts=data.draw(counts(problem)), delta="1/10")
    empirical = exact.empirical_problem(problem).mdp
    for target, values in zip(problem.targets, estimate(problem).values, strict=True):
        expected = exact.values(empirical, target.policy, listed_rewards(target.rewards, problem.states))
        np.testing.assert_allclose(values, np.array(expected, float), rtol=1e-12)


@given(problems(kinds=("finite", "free")), st.data())
def test_smoothing_adds_its_own_shift_to_the_bound(problem, data):
    seen, tasks = np.array(data.draw(counts(problem))), Tasks(problem)
    raw, smoothed = (Estimator(tasks, Fraction(1, 10), pseudo).bounds(seen)[0] for pseudo in (0.0, 1.0))
    kernels = exact.empirical_kernel(seen.tolist()), exact.empirical_kernel((seen + 1).tolist())
    shift = exact.value_gap(MDP(kernels[0], problem.gamma), problem.targets[0], kernels[1])
    assert smoothed - raw == pytest.approx(float(shift), abs=1e-9)


@pytest.mark.parametrize("p", [Fraction(1, 10), Fraction(3, 7 * 10**5000), Fraction(2**70 + 1, 2**72)])
def test_log_inverse(p):
    assert log_inverse(p) == pytest.approx(float(log(1 / p)), rel=1e-15)


def test_too_many_counts_are_refused():
    with pytest.raises(InputError, match="counts: add up to more"):
        estimate(COIN.replace(counts=[[[10**30, 0]], [[1, 1]]]))
