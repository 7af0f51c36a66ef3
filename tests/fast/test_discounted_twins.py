"""Every quantity of the first paper, float backend against exact backend, with the documented error bounds."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import pacmdp
from pacmdp import MDP, Kernel, compute, exact, fast
from pacmdp.checking.strategies import discounted as build
from pacmdp.checking.strategies.numbers import laws, matrices, proportions, reward_vectors
from pacmdp.numeric.floats import UNIT_ROUNDOFF
from pacmdp.quantities.discounted import QUANTITIES

# Sums of positive terms keep their relative accuracy. Differences of values lose a factor 1/(1−γ).
DIFFERENCES = {"Gamma", "gamma-plus", "gamma-minus", "deviation", "span", "K", "TV", "KL", "information-rate"}
OVER_SETS = {"max-deviation", "value-gap", "largest-gap"}
SQUARED = {"demands", "U"}
THRESHOLDS = {"in-alt", "alt-nonempty", "assumption-4.3"}
TWINS = [q.name for q in QUANTITIES if q.exact and q.fast and q.name not in ("U-star", "optimal-policy")]


@st.composite
def full_problems(draw):
    problem = draw(build.problems(max_actions=3, max_targets=2, kinds=build.ALL_KINDS))
    return problem.replace(
        delta=draw(proportions()),
        omega=draw(build.allocations(problem) | build.navigable_allocations(problem)),
        counts=draw(build.counts(problem)),
        rewards=draw(matrices(problem.states, reward_vectors(problem.actions))),
        alternative=draw(build.alternatives(problem, keep_support=False)),
    )


def flat(value):
    if isinstance(value, Kernel):
        value = value.dense
    if isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim):
        return [len(value), *(entry for part in value for entry in flat(part))]
    return [np.nan if value is None else float(value)]


def assert_twins_agree(name, problem):
    if name in THRESHOLDS:  # a float may fall on either side of an exact tie
        nearby = [problem.replace(epsilon=problem.epsilon * (1 + Fraction(k, 10**7))) for k in (-1, 1)]
        if compute(name, nearby[0]).value != compute(name, nearby[1]).value:
            return
    expected, actual = (np.array(flat(compute(name, problem, backend=b).value)) for b in ("exact", "float"))
    bound = 2 * (problem.states + 8) * UNIT_ROUNDOFF
    absolute = bound / float(1 - problem.gamma)
    if name in SQUARED:
        scale = float(problem.gamma / (problem.epsilon * (1 - problem.gamma)))
        weights = [w for row in problem.omega for w in row if w] if name == "U" else [1]
        if name == "U" and np.isinf(actual[0]) and not np.isinf(expected[0]):
            # Only a demand that is exactly 0 can round to a positive one at a pair that ω skips.
            assert any(float(c) == 0 for row in compute("demands", problem).value for c in row)
            return
        expected, actual, absolute = np.sqrt(expected), np.sqrt(actual), 8 * absolute * scale / min(weights) ** 0.5
    elif name in OVER_SETS:
        absolute *= 8
    elif name not in DIFFERENCES:
        absolute = 0
    np.testing.assert_allclose(actual, expected, rtol=bound, atol=absolute, err_msg=name)


@settings(max_examples=120)
@given(full_problems())
def test_every_twin_agrees(problem):
    for name in TWINS:
        assert_twins_agree(name, problem)


@given(full_problems())
def test_float_optimal_policy_is_optimal(problem):
    policy = fast.optimal_policy(problem.mdp, problem.rewards)
    earned = exact.value(problem.mdp, policy, [row[a] for row, a in zip(problem.rewards, policy, strict=True)])
    np.testing.assert_allclose(flat(earned), flat(exact.optimal_value(problem.mdp, problem.rewards)), rtol=1e-12)


@given(full_problems(), st.data())
def test_a_batch_is_its_rewards_one_by_one(problem, data):
    reward = matrices(problem.states, reward_vectors(problem.actions))
    batch = np.array([data.draw(reward) for _ in range(3)], dtype=float)
    policy = data.draw(build.behaviours(problem))
    for function, arguments, rewards in [
        (fast.action_value, (policy,), batch),
        (fast.optimal_value, (), batch),
        (fast.value, (policy,), batch[:, :, 0].copy()),
        (fast.deviation, (policy,), batch[:, :, 0].copy()),
    ]:
        singly = [function(problem.mdp, *arguments, one) for one in rewards]
        np.testing.assert_allclose(function(problem.mdp, *arguments, rewards), singly, rtol=1e-13, atol=1e-11)


@given(st.lists(st.integers(0, 50), min_size=1, max_size=4), proportions())
def test_forcing_policy(visits, exponent):
    expected = [float(p) for p in exact.forcing_policy(visits, exponent)]
    np.testing.assert_allclose(fast.forcing_policy(visits, exponent), expected, rtol=1e-14)


@given(laws(3, positive=True), laws(3), st.sampled_from([10**3, 10**6]))
def test_kl_keeps_its_digits_for_close_laws(p, other, closeness):
    assume(p != other)
    q = [x + (y - x) / closeness for x, y in zip(p, other, strict=True)]
    assert fast.kl_divergence(p, q) == pytest.approx(float(exact.kl_divergence(p, q)), rel=1e-11 * closeness, abs=0)


@pytest.mark.parametrize("gamma", ["9/10", "0.999999999999999999999"])
def test_blocked_elimination_keeps_every_entry_accurate(gamma):
    mdp, policy = MDP(pacmdp.riverswim(150, "1/20"), gamma), [1] * 150
    reward = [0] * 149 + [1]
    expected = np.array(exact.value(mdp, policy, reward), dtype=float)
    np.testing.assert_allclose(fast.value(mdp, policy, reward), expected, rtol=1e-13)


def test_stationary_law_of_a_long_drifting_chain_does_not_overflow():
    chain = exact.chain(pacmdp.riverswim(300), [1] * 300)
    law = fast.stationary_laws(chain)[0]
    np.testing.assert_allclose(law[-2] / law[-3], 49 / 3)
    assert law.sum() == pytest.approx(1)


def test_differences_are_refused_when_no_digit_would_be_left():
    mdp = MDP(pacmdp.riverswim(3), "0.99999999999999999")
    with pytest.raises(pacmdp.AccuracyError, match="exact backend"):
        fast.gamma_plus(mdp, [1, 1, 1])


@pytest.mark.parametrize("reward", [np.array([0.5, np.nan]), np.array([0.5, 1.5]), np.zeros(3), [[0, 1], [0]]])
def test_bad_rewards_are_refused(reward):
    with pytest.raises(pacmdp.InputError, match="reward"):
        fast.value(MDP(pacmdp.riverswim(2), 0.5), [0, 0], reward)


def mid_sized(name):
    if name == "dense":
        weights = np.random.default_rng(0).integers(0, 4, size=(40, 2, 40)) ** 3
        return Kernel([[[Fraction(int(w), int(row.sum())) for w in row] for row in state] for state in weights])
    return {"river": pacmdp.riverswim(60, "3/10"), "forked": pacmdp.forked_riverswim(25), "arms": pacmdp.n_arms(24)}[
        name
    ]


@pytest.mark.parametrize("name", ["dense", "river", "forked", "arms"])
@pytest.mark.parametrize("gamma", ["1/2", "4/5", "19/20", "9999/10000"])
def test_every_path_through_the_solvers_meets_the_bound(name, gamma):
    mdp = MDP(mid_sized(name), gamma)
    rewards = np.random.default_rng(1).integers(0, 9, size=(2, mdp.states, mdp.actions)) / 8
    rewards[1, :-1] = 0
    bound, policy = 2 * (mdp.states + 8) * UNIT_ROUNDOFF, [1] * mdp.states
    best = [exact.optimal_value(mdp, reward) for reward in rewards]
    np.testing.assert_allclose(fast.optimal_value(mdp, rewards), np.array(best, dtype=float), rtol=bound)
    np.testing.assert_allclose(
        fast.resolvent(mdp, policy), np.array(exact.resolvent(mdp, policy), dtype=float), rtol=bound
    )


def test_an_action_out_of_range_never_reaches_compiled_code():
    with pytest.raises(pacmdp.InputError, match=r"policy\[1\]"):
        fast.value(MDP(pacmdp.riverswim(2), 0.5), np.array([0, 2]), np.zeros(2))


def test_a_zero_gap_over_a_ball_outside_the_cube():
    mdp, target = MDP(pacmdp.riverswim(2), 0.9), pacmdp.Target([1, 1], pacmdp.BallRewards([1.2, 0.3], 0.5))
    assert fast.value_gap(mdp, target, mdp.transitions) == 0
