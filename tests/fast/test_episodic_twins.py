"""Each episodic float routine against its exact twin, within the error bound that it states."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pacmdp import InputError
from pacmdp.checking.strategies.episodic import episodic_policies, episodic_problems, sampled_problems
from pacmdp.exact import episodic as exact
from pacmdp.fast import episodic as fast
from pacmdp.model.episodic_environments import combination_lock
from pacmdp.model.episodic_mdp import action_laws
from pacmdp.numeric.floats import UNIT_ROUNDOFF, to_floats

with_policy = episodic_problems().flatmap(lambda p: episodic_policies(p.sizes).map(lambda pi: p.replace(policy=pi)))


def close(actual, expected, problem, absolute=0.0):
    """The stated relative bound, plus a rounding of each input and of the exact answer."""
    bound = problem.horizon * (problem.states * problem.actions + problem.states + 8) * UNIT_ROUNDOFF
    np.testing.assert_allclose(actual, to_floats(expected), rtol=bound, atol=absolute, strict=True)


@given(with_policy)
def test_values(p):
    for twin, truth in [
        (fast.optimal_values(p.mdp, p.rewards), exact.optimal_values(p.mdp, p.rewards)),
        (fast.policy_values(p.mdp, p.rewards, p.policy), exact.policy_values(p.mdp, p.rewards, p.policy)),
    ]:
        close(twin.v, truth.v, p)
        close(twin.q, truth.q, p)
        close(twin.expected_return, truth.expected_return, p)
    close(fast.suboptimality(p.mdp, p.rewards, p.policy), exact.suboptimality(p.mdp, p.rewards, p.policy), p, 1e-14)
    assert exact.suboptimality(p.mdp, p.rewards, fast.optimal_values(p.mdp, p.rewards).greedy_policy) < 1e-14


@given(with_policy)
def test_occupancies(p):
    mu, measure = exact.occupancy(p.mdp, p.policy), exact.transition_occupancy(p.mdp, p.policy)
    close(fast.occupancy(p.mdp, p.policy), mu, p)
    close(fast.transition_occupancy(p.mdp, p.policy), measure, p)
    close(fast.induced_policy(mu), exact.induced_policy(mu), p)
    close(fast.induced_kernel(measure), exact.induced_kernel(measure), p)
    assert np.array_equal(fast.reachable(p.mdp), exact.reachable(p.mdp))
    assert np.array_equal(fast.reachable(p.mdp, p.policy), to_floats(mu) > 0)


@given(with_policy, st.sampled_from([Fraction(0), Fraction(1, 8), Fraction(1, 2)]))
def test_coverage(p, omega):
    mu = exact.occupancy(p.mdp, p.policy)
    close(fast.coverage(p.mdp, mu), exact.coverage(p.mdp, mu), p)
    close(fast.significant_coverage(p.mdp, mu, omega), exact.significant_coverage(p.mdp, mu, omega), p)
    close(fast.insignificant_mass(p.mdp, mu, omega), exact.insignificant_mass(p.mdp, mu, omega), p)
    close(fast.log_barrier(p.mdp, mu), exact.log_barrier(p.mdp, mu), p, 1e-14)


@given(sampled_problems())
def test_confidence_set_and_algorithm_4(p):
    logarithm = exact.printed_logarithm(p.sizes, p.epsilon, p.delta)
    box = exact.confidence_set(p.counts, logarithm)
    close(fast.empirical_kernel(p.counts), box.centre, p)
    close(fast.confidence_radii(p.counts, float(logarithm)), box.radius, p)
    truth = exact.pessimistic_plan(p.counts, p.rewards, p.setting, logarithm)
    twin = fast.pessimistic_plan(p.counts, p.rewards, p.setting, float(logarithm))
    for name in ("q", "v", "penalties"):
        close(getattr(twin, name), getattr(truth, name), p, 1e-14)
    chosen = np.take_along_axis(to_floats(truth.q), twin.policy[..., None], axis=2)[..., 0]
    close(chosen, truth.v, p, 1e-14)


def test_variance_of_nearly_equal_values_does_not_cancel():
    counts = np.full((2, 3, 1, 3), 3_001)
    rewards = [[[0]] * 3, [["0.9"], ["0.900000001"], ["0.9"]]]
    truth = exact.pessimistic_plan(counts, rewards, "agnostic", 5).penalties
    twin = fast.pessimistic_plan(counts, np.array(rewards, dtype=float), "agnostic", 5).penalties
    np.testing.assert_allclose(twin, to_floats(truth), rtol=1e-14)


def test_a_stack_of_rewards_is_each_reward_alone():
    rng, mdp = np.random.default_rng(0), combination_lock(4, 3, 5).mdp
    stack, counts = rng.random((70, 5, 4, 3)), rng.integers(0, 10**6, (5, 4, 3, 4))
    policy = rng.dirichlet(np.ones(3), (5, 4))
    for solve in (
        lambda r: fast.optimal_values(mdp, r),
        lambda r: fast.policy_values(mdp, r, policy),
        lambda r: fast.pessimistic_plan(counts, r, "free", 3.0),
    ):
        together = vars(solve(stack))
        for i in (0, 63, 64, 69):
            for name, alone in vars(solve(stack[i])).items():
                np.testing.assert_allclose(together[name][i], alone, rtol=1e-14)


def test_a_policy_may_be_deterministic_at_some_stages_only():
    mdp, policy = combination_lock(2, 2, 2).mdp, [[1, 0], [["1/4", "3/4"], [1, 0]]]
    np.testing.assert_array_equal(fast.occupancy(mdp, policy), fast.occupancy(mdp, action_laws(policy, mdp.sizes)))


def test_arguments_are_left_unchanged():
    mdp, rewards, policy = combination_lock(1, 1, 3).mdp, np.ones((3, 1, 1)), np.ones((3, 1, 1))
    assert fast.policy_values(mdp, rewards, policy).expected_return == 3
    fast.occupancy(mdp, policy)[:] = 0
    assert (rewards == 1).all()
    assert (policy == 1).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda mdp: fast.optimal_values(mdp, np.zeros((2, 2))), "rewards: has shape"),
        (lambda mdp: fast.optimal_values(mdp, np.full((2, 2, 2), np.nan)), "not finite"),
        (lambda mdp: fast.occupancy(mdp, np.array([[0, 2], [0, 0]])), "policy"),
        (lambda mdp: fast.occupancy(mdp, np.full((2, 2, 2), 0.4)), "policy"),
        (lambda mdp: fast.coverage(mdp, np.full((2, 2, 2), -1.0)), "negative"),
        (lambda mdp: fast.pessimistic_plan(np.ones((2, 2, 2, 3)), np.ones((2, 2, 2)), "free", 1), "counts"),
        (lambda mdp: fast.pessimistic_plan(np.ones((2, 2, 2, 2)), np.full((2, 2, 2), 2), "free", 1), "outside"),
        (lambda mdp: fast.pessimistic_plan(np.ones((2, 2, 2, 2)), np.ones((2, 2, 2)), "rfe", 1), "setting"),
        (lambda mdp: fast.pessimistic_plan(mdp.floats, np.ones((2, 2, 2)), "free", 1), "whole"),
        (lambda mdp: fast.confidence_radii(np.ones((2, 2, 2, 2)), 0), "positive"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(combination_lock(2, 2, 2).mdp)
