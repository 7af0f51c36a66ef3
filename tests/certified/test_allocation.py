from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pacmdp
from instances import STAY_SWITCH
from pacmdp import INF, BallRewards, ConvexRewards, FiniteRewards, FreeRewards, Problem, Target, certified, exact, fast
from pacmdp.checking.strategies.discounted import ALL_KINDS, EXACT_KINDS, problems
from pacmdp.numeric.enclosure import enclose

ANY = problems(max_actions=3, max_targets=3, kinds=ALL_KINDS) | problems(
    max_targets=3, kinds=ALL_KINDS, communicating=True
)


def free_problem(kernel, policies, gamma="9/10"):
    targets = [Target(policy, FreeRewards()) for policy in policies]
    return Problem(transitions=kernel, gamma=gamma, epsilon="1/10", targets=targets)


@st.composite
def ill_conditioned(draw):
    """Communicating models in which some transitions are as rare as 1e-12."""
    problem = draw(
        problems(min_states=3, max_states=5, min_actions=2, max_targets=2, kinds=("free", "one"), communicating=True)
    )
    rarity = st.sampled_from([1, 1, Fraction(1, 10**9), Fraction(1, 10**12)])
    rows = [[[mass * draw(rarity) for mass in row] for row in state] for state in problem.transitions.dense]
    gamma = draw(st.sampled_from(["9/10", "999999/1000000"]))
    return problem.replace(transitions=[[[x / sum(row) for x in row] for row in state] for state in rows], gamma=gamma)


def test_stay_switch_by_hand():
    # ‖ρ(s)‖ = 2 at both states, so each needs γ²·4/(2ε²(1−γ)²) = 32 stays and no switch.
    best = certified.optimal_allocation(STAY_SWITCH)
    assert (best.value, best.omega) == (64, ((Fraction(1, 2), 0), (Fraction(1, 2), 0)))
    assert exact.relaxed_time(STAY_SWITCH, STAY_SWITCH.omega) == 128
    assert exact.relaxed_time(STAY_SWITCH, [[1, 0], [0, 0]]) is INF


def test_one_state_needs_no_samples():
    problem = free_problem([[[1], [1]]], [[1]])
    assert certified.optimal_allocation(problem).value == 0 == certified.float_allocation(problem).value
    assert exact.relaxed_time(problem, [[1, 0]]) == 0


def test_a_pair_that_cannot_be_revisited_makes_it_infinite():
    problem = free_problem([[[0, 1]], [[0, 1]]], [[0, 0]])
    assert certified.optimal_allocation(problem).value is INF
    assert certified.float_allocation(problem).value == INF


@given(ANY)
def test_screening_changes_nothing(problem):
    for target in problem.targets:
        pairs = [(certified.largest_gap(problem.mdp, target), exact.largest_gap(problem.mdp, target))]
        pairs += zip(
            certified.max_deviation(problem.mdp, target), exact.max_deviation(problem.mdp, target), strict=True
        )
        for screened, plain in pairs:
            assert type(screened) is type(plain)
            assert abs(enclose(screened) - plain).upper <= enclose(screened).width + enclose(plain).width


def test_screening_separates_directions_that_floats_cannot():
    tiny = Fraction(1, 10**30)
    rows = [[["1/3", Fraction(1, 3) + tiny, Fraction(1, 3) - tiny]]] * 3
    problem = free_problem(rows, [[0, 0, 0]])
    assert certified.max_deviation(problem.mdp, problem.targets[0]) == (Fraction(2, 3) + tiny,) * 3


@settings(max_examples=150)
@given(ANY | ill_conditioned())
def test_float_is_within_1e_9(problem):
    best, rounded = certified.optimal_allocation(problem), certified.float_allocation(problem)
    assert rounded.value == pytest.approx(float(best.value), rel=1e-9, abs=0)
    assert fast.is_navigable(problem.mdp, rounded.omega)
    assert float(exact.relaxed_time(problem, best.omega)) == pytest.approx(float(best.value), rel=1e-25)


@pytest.mark.parametrize(("size", "p"), [(15, "1/100"), (30, "1/20"), (60, "1/10")])
def test_rivers_on_which_float_solvers_fail(size, p):
    # With one action each way, the optimum is known: the flow across each cut fixes every left move.
    problem = free_problem(pacmdp.riverswim(size, p), [[1] * size])
    needs, rows = exact.demands(problem, certified.deviations(problem)), problem.transitions.dense
    right = [need[1] for need in needs]
    for s in range(size - 2, -1, -1):
        right[s] = max(right[s], right[s + 1] * rows[s + 1][1][s] / rows[s][1][s + 1])
    left = sum(right[s] * rows[s][1][s + 1] - right[s + 1] * rows[s + 1][1][s] for s in range(size - 1))
    assert certified.optimal_allocation(problem).value == sum(right) + left
    assert certified.float_allocation(problem).value == pytest.approx(float(sum(right) + left), rel=1e-9)


@pytest.mark.parametrize(
    "kernel", [pacmdp.riverswim(15), pacmdp.double_chain(4), pacmdp.n_arms(6), pacmdp.forked_riverswim(4)]
)
def test_the_papers_program_agrees_and_floats_suffice(kernel):
    problem = free_problem(kernel, np.random.default_rng(0).integers(kernel.actions, size=(3, kernel.states)))
    value = float(certified.optimal_allocation(problem).value)
    assert fast.minimax_program(problem) == pytest.approx(value, rel=1e-5)
    assert not certified.float_allocation(problem).settled


def test_the_checker_rejects_tampering():
    problem = free_problem(pacmdp.riverswim(4), [[1] * 4, [0] * 4])
    needs, best = exact.demands(problem), certified.optimal_allocation(problem)

    def accepted(claimed):
        return certified.check_allocation(problem.transitions, needs, claimed.value, claimed.omega, claimed.potential)

    hair = Fraction(1, 10**40)
    worse = exact.stationary_allocations(problem.mdp, [["1/2", "1/2"]] * 4)[0]
    generative = [[need / sum(map(sum, needs)) for need in row] for row in needs]
    assert accepted(best)
    for forged in [
        replace(best, value=best.value - hair),
        replace(best, value=best.value + hair),
        replace(best, value=INF),
        replace(best, value=INF, potential=(0,) * 4),
        replace(best, potential=(0,) * 4),
        replace(best, omega=worse),
        replace(best, omega=[[1, 0]] + [[0, 0]] * 3),
        replace(
            best, omega=worse, value=exact.relaxed_time(problem, worse), potential=[99 * h for h in best.potential]
        ),
        replace(best, omega=generative, value=sum(map(sum, needs)), potential=(0,) * 4),
    ]:
        assert not accepted(forged)


def test_a_ball_gives_an_enclosure_and_cvxpy_an_approximation():
    import cvxpy

    base = pacmdp.example("riverswim", size=4)
    ball = base.replace(targets=[Target([1] * 4, BallRewards([0] * 4, 1)), Target([0] * 4, FreeRewards())])
    convex = base.replace(targets=[Target([1] * 4, ConvexRewards(lambda r: [cvxpy.norm(r) <= 1])), ball.targets[1]])
    enclosed, approximate = pacmdp.compute("U-star", ball, digits=60), pacmdp.compute("U-star", convex)
    assert enclosed.value.has_digits(60)
    assert (type(approximate.value), approximate.backend) == (float, "float")
    assert approximate.value == pytest.approx(float(enclosed.value), rel=1e-6)


def optimal_vertices(problem):
    """All optimal n, by trying every set of pairs that may exceed their demand."""
    import sympy

    kernel, needs = problem.transitions, [c for row in exact.demands(problem) for c in row]
    pairs = [(s, a) for s in range(kernel.states) for a in range(kernel.actions)]
    flows = sympy.Matrix([[(j == s) - kernel.dense[s][a][j] for s, a in pairs] for j in range(1, kernel.states)])
    found = set()
    for free in combinations(range(len(pairs)), kernel.states - 1):
        if flows[:, list(free)].det():
            extra = dict(zip(free, flows[:, list(free)].solve(-flows * sympy.Matrix(needs)), strict=True))
            if min(extra.values()) >= 0:
                found.add(tuple(sympy.Rational(need + extra.get(j, 0)) for j, need in enumerate(needs)))
    return [n for n in found if sum(n) == min(map(sum, found))]


@given(problems(min_states=2, max_states=3, max_targets=4, kinds=EXACT_KINDS, communicating=True))
def test_assumption_5_1_against_enumeration(problem):
    vertices = optimal_vertices(problem)
    expected = len(vertices) == 1 and all(vertices[0]) if any(vertices[0]) else problem.actions == 1
    assert certified.meets_assumption_5_1(problem) == expected


def test_assumption_5_1_with_a_ball():
    ball = BallRewards(["1/2", "1/3", "1/4"], "1/5")
    both = free_problem(pacmdp.riverswim(3), [[0] * 3]).replace(targets=[Target([a] * 3, ball) for a in (0, 1)])
    assert certified.meets_assumption_5_1(both)
    assert not certified.meets_assumption_5_1(both.replace(targets=both.targets[:1]))


def test_constant_rewards_ask_for_nothing():
    problem = STAY_SWITCH.replace(targets=[Target([0, 1], FiniteRewards([["1/3", "1/3"]]))])
    assert fast.relaxed_time(problem, [[0, 1], [0, 0]]) == 0 == certified.float_allocation(problem).value


@pytest.mark.parametrize("seed", range(5))
def test_the_dense_solver_closes_its_own_bracket(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    targets = [Target(rng.integers(3, size=12), FreeRewards()) for _ in range(2)]
    problem = Problem(transitions=rng.dirichlet([0.3] * 12, (12, 3)), gamma=0.9, epsilon=0.1, targets=targets)
    monkeypatch.setattr("pacmdp.fast.discounted.allocation._LARGE", 12)
    monkeypatch.setattr("pacmdp.fast.discounted.allocation.suggest_extra_visits", pytest.fail)
    found = certified.float_allocation(problem)
    assert not found.settled
    assert found.value == pytest.approx(float(certified.optimal_allocation(problem).value), rel=1e-9)
