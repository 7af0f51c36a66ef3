"""The exact definitions against hand calculations and independent oracles. The claims test much of the rest."""

import warnings
from fractions import Fraction as F
from itertools import product

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import pacmdp
from instances import LAZY_PAIR, STAY_SWITCH
from pacmdp import INF, MDP, BallRewards, Enclosure, FiniteRewards, FreeRewards, InputError, Target, exact
from pacmdp.checking.strategies.discounted import ALL_KINDS, behaviours, problems, reward_sets
from pacmdp.checking.strategies.numbers import matrices, reward_vectors
from pacmdp.numeric.enclosure import enclose
from pacmdp.numeric.rational import dot


def contains(box, expression):
    with mpmath.workdps(80):
        return F(str(expression())) in box and box.has_digits(30)


def test_values_by_hand():
    assert exact.value(LAZY_PAIR, [0, 0], [1, 0]) == (F(65, 11), F(45, 11))
    assert exact.deviation(LAZY_PAIR, [0, 0], [1, 0]) == ((F(5, 11), F(-15, 11)), (F(15, 11), F(-5, 11)))
    assert exact.dispersion(LAZY_PAIR, [0, 0], [1, 0]) == F(9, 13)
    assert exact.gamma_plus(LAZY_PAIR, [0, 0]) == ((F(5, 11), F(15, 11)), (F(15, 11), F(5, 11)))
    assert exact.value(MDP([[[1]]], "1/2"), [0], [1]) == (2,)
    with pytest.raises(InputError, match="0/0"):
        exact.dispersion(LAZY_PAIR, [0, 0], [0, 0])


@given(problems(max_actions=3), st.data())
def test_action_values_solve_bellmans_equation(problem, data):
    policy, rewards = (
        data.draw(behaviours(problem)),
        data.draw(matrices(problem.states, reward_vectors(problem.actions))),
    )
    q = exact.action_value(problem.mdp, policy, rewards)
    v = list(map(dot, policy, q))
    for s, a in product(range(problem.states), range(problem.actions)):
        assert q[s][a] == rewards[s][a] + problem.gamma * dot(problem.transitions.dense[s][a], v)


@given(problems(max_states=3, max_actions=3), st.data())
def test_optimal_policy_is_the_first_best_of_all(problem, data):
    rewards = data.draw(matrices(problem.states, reward_vectors(problem.actions)))
    values = {
        policy: exact.value(problem.mdp, policy, [row[a] for row, a in zip(rewards, policy, strict=True)])
        for policy in product(range(problem.actions), repeat=problem.states)
    }
    best = tuple(map(max, zip(*values.values(), strict=True)))
    assert exact.optimal_value(problem.mdp, rewards) == best
    assert exact.optimal_policy(problem.mdp, rewards) == min(policy for policy in values if values[policy] == best)


def test_chain_structure_by_hand():
    # State 0 is transient; {1, 2} has period 2; {3} absorbs.
    chain = [["1/4", "1/4", 0, "1/2"], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
    assert exact.closed_classes(chain) == ((1, 2), (3,))
    assert exact.periods(chain) == (2, 1)
    assert exact.absorption_probabilities(chain) == ((F(1, 3), 1, 1, 0), (F(2, 3), 0, 0, 1))
    assert exact.stationary_laws(chain) == ((0, F(1, 2), F(1, 2), 0), (0, 0, 0, 1))
    assert not exact.is_irreducible(chain)
    cycles_of_two_and_three = [[0, 1, 0], ["1/2", 0, "1/2"], [1, 0, 0]]
    assert exact.periods(cycles_of_two_and_three) == (1,)
    assert not exact.meets_assumption_3_1(MDP([[[0, 1]], [[1, 0]]], "1/2"))


def test_divergences():
    assert contains(exact.kl_divergence(["1/2", "1/2", 0], ["1/4", "1/4", "1/2"]), lambda: mpmath.log(2))
    assert contains(exact.bernoulli_kl("1/10", "9/10"), lambda: mpmath.log(9) * 4 / 5)
    assert exact.kl_divergence(["1/2", "1/2"], [1, 0]) is INF
    assert exact.kl_divergence(["1/3", "2/3"], ["1/3", "2/3"]) == enclose(0)
    assert exact.total_variation([1, 0], ["1/4", "3/4"]) == F(3, 4)


def test_alt_needs_a_strict_gap_and_the_whole_support():
    mdp, target = STAY_SWITCH.mdp, STAY_SWITCH.targets[0]
    tilted = exact.tilt(mdp, target.policy, 0, 1, "1/2")
    assert exact.value_gap(mdp, target, tilted) == F(2, 3)
    assert [exact.in_alt(mdp, target, epsilon, tilted) for epsilon in ("0.33", "1/3")] == [True, False]
    other_action_lost = [[tilted.dense[0][0], [1, 0]], tilted.dense[1]]
    assert not exact.in_alt(mdp, target, "0.33", other_action_lost)
    assert exact.information_rate(mdp, other_action_lost, STAY_SWITCH.omega) is INF
    assert contains(exact.information_rate(mdp, other_action_lost, [["1/2", 0], ["1/2", 0]]), lambda: mpmath.log(2) / 2)


@given(problems(kinds=ALL_KINDS))
def test_a_member_of_alt_exists_exactly_when_alt_is_not_empty(problem):
    arguments = problem.mdp, problem.targets[0], problem.epsilon
    member = exact.alternative_model(*arguments)
    assert (member is not None) == exact.alt_nonempty(*arguments)
    assert member is None or exact.in_alt(*arguments, member.transitions)


@given(st.integers(1, 4), st.data())
def test_support_of_balls_against_a_conic_solver(states, data):
    import cvxpy

    ball = data.draw(reward_sets(states, ["ball"]))
    direction = data.draw(st.lists(st.integers(-3, 3), min_size=states, max_size=states))
    found = exact.support(ball, direction)
    offsets = [abs(r - c) for r, c in zip(found.reward, ball.center, strict=True)]
    assert all(0 <= r <= 1 for r in found.reward)
    assert (
        max(offsets) <= ball.radius
        if ball.norm == "inf"
        else sum(x**ball.norm for x in offsets) <= ball.radius**ball.norm
    )
    assert abs(found.value - dot(found.reward, direction)).upper < F(1, 10**30)
    r = cvxpy.Variable(states)
    inside = cvxpy.norm(r - np.array(ball.center, dtype=float), ball.norm) <= float(ball.radius)
    best = cvxpy.Problem(cvxpy.Maximize(np.array(direction) @ r), [r >= 0, r <= 1, inside]).solve(cvxpy.CLARABEL)
    # Where the ball only touches the cube, the solver's 1e-8 of infeasibility is worth its square root.
    assert float(found.value) == pytest.approx(best, abs=1e-3)


def test_support_of_the_unit_ball_by_hand():
    assert exact.support(BallRewards([0, 0, 0], 1), [3, 4, -5]).value == enclose(5)
    assert contains(exact.support(BallRewards([0, 0], "5/4"), [1, 1]).value, lambda: mpmath.sqrt(2) * 5 / 4)
    assert exact.support(BallRewards([0, 0], "5/4"), [100, 1]).value == enclose(F(403, 4))


def test_one_ball_makes_u_an_enclosure():
    problem = STAY_SWITCH.replace(targets=[Target([0, 0], BallRewards([0, 0], 1, 1)), Target([1, 1], FreeRewards())])
    assert exact.relaxed_time(problem, problem.omega) == Enclosure(F(128), F(128))


def test_stochastic_targets_have_values_but_no_u():
    problem = STAY_SWITCH.replace(targets=[Target([["1/2", "1/2"]] * 2, FiniteRewards([[1, 0]]))])
    assert pacmdp.compute("value", problem).value == [((F(3, 2), F(1, 2)),)]
    with pytest.raises(InputError, match=r"targets\[0\].policy: is stochastic"):
        exact.relaxed_time(problem, problem.omega)


def test_assumption_4_3_is_strict_and_needs_every_state():
    assert [exact.meets_assumption_4_3(STAY_SWITCH.replace(epsilon=e)) for e in ("0.49", "1/2")] == [True, False]
    uneven = STAY_SWITCH.replace(transitions=[[[1, 0]] * 2, [["1/2", "1/2"]] * 2])
    assert exact.max_deviation(uneven.mdp, uneven.targets[0]) == (F(4, 3), F(2, 3))
    assert not exact.meets_assumption_4_3(uneven)


def test_threshold_by_hand():
    counts = [[[1, 2, 3]], [[0, 0, 0]], [[2, 0, 0]]]
    assert contains(exact.threshold(counts, "1/10"), lambda: mpmath.log(10) + 2 * (3 + mpmath.log(4 * 1 * 2)))
    assert contains(exact.threshold([[[5], [7]]], "1/10"), lambda: mpmath.log(10))


def test_the_rule_fires_at_the_first_count_that_meets_it():
    def stops(stays):
        return exact.should_stop(STAY_SWITCH.replace(counts=[[[stays, 0], [0, 1]], [[0, stays], [1, 0]]]))

    # At ε/2 each stay needs 128·β visits, and β = log 100 + 4 + 2·log 2 + 2·log(1 + stays).
    first = next(n for n in range(1, 10**4) if n >= 128 * (np.log(100) + 4 + 2 * np.log(2 * (1 + n))))
    assert [stops(0), stops(first - 1), stops(first)] == [False, False, True]


def test_empirical_kernel_and_forcing_by_hand():
    assert exact.empirical_kernel([[[1, 3]], [[0, 0]]]).dense == (((F(1, 4), F(3, 4)),), ((F(1, 2), F(1, 2)),))
    assert [F(1, 5) in exact.forcing_policy([3, 1], 1)[0], F(1, 3) in exact.forcing_policy([3, 1], "1/2")[0]] == [
        True
    ] * 2
    assert exact.forcing_policy([0, 0], 1) == (enclose(F(1, 2)),) * 2


def test_closed_forms_agree_with_the_numbers():
    p, gamma = sympy.symbols("p gamma")
    forms = exact.ClosedForms([[1 - p, p, 0], [(1 - p) / 7, 6 * (1 - p) / 7, p], [0, 1 - p, p]], gamma)
    mdp, policy, point = (
        MDP(pacmdp.riverswim(3), "9/10"),
        [1] * 3,
        {p: sympy.Rational(7, 10), gamma: sympy.Rational(9, 10)},
    )
    for symbolic, numeric in [
        (forms.resolvent, exact.resolvent(mdp, policy)),
        (forms.value([0, 0.5, "1"]), exact.value(mdp, policy, [0, 0.5, 1])),
        (forms.deviation([0, 0, 1]), exact.deviation(mdp, policy, [0, 0, 1])),
        (forms.deviation_operator(1), exact.deviation_operator(mdp, policy, 1)),
    ]:
        assert symbolic.subs(point) == sympy.Matrix(numeric)


@pytest.mark.parametrize(
    ("chain", "gamma", "cause"),
    [
        ([[sympy.Symbol("p")]], 0.5, "sums to p"),
        ([[2, -1], [0, 1]], 0.5, "negative"),
        ([[1]], 1, "strictly"),
        ([[1]] * 13, 0.5, "13 states"),
    ],
)
def test_closed_forms_refuse_bad_models(chain, gamma, cause):
    with pytest.raises(InputError, match=cause):
        exact.ClosedForms(chain, gamma)


def test_a_very_slow_exact_request_says_so_before_it_starts():
    problem = pacmdp.example("riverswim", size=600)
    with warnings.catch_warnings(action="error"), pytest.raises(pacmdp.SlowWarning, match="--backend float"):
        pacmdp.compute("U-star", problem)
