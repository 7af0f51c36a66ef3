"""T_ε and T* against brute force, closed forms, and each other."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from characteristic_oracles import Oracle, random_problem
from instances import STAY_SWITCH
from pacmdp import BallRewards, ConvexRewards, FiniteRewards, FreeRewards, PolytopeRewards, Problem, Target, exact
from pacmdp.certified.characteristic import (
    characteristic_time,
    check_certificate,
    float_characteristic_time,
    float_optimal_time,
    optimal_time,
)
from pacmdp.certified.characteristic.check import witness_kernel
from pacmdp.checking.strategies.discounted import EXACT_KINDS, allocations, problems
from pacmdp.errors import AccuracyError, InputError
from pacmdp.examples import example
from pacmdp.fast.characteristic import search
from pacmdp.numeric.enclosure import enclose, log
from pacmdp.numeric.rational import INF

RIVER = example("riverswim", size=4, rewards="one")


def time_of(problem, rewards=None, **options):
    if rewards is not None:
        problem = problem.replace(targets=[Target(problem.targets[0].policy, rewards)])
    return characteristic_time(problem, problem.omega, **options)


def overlap(first, second):
    return first.lower <= second.upper and second.lower <= first.upper


@pytest.mark.parametrize(("size", "steps"), [(2, 60), (3, 4)])
@pytest.mark.parametrize("seed", range(8))
def test_brute_force_lands_in_the_enclosure(size, steps, seed):
    problem = random_problem(seed, size, size, free=seed >= 6)
    found, oracle = time_of(problem, tolerance="1e-4"), Oracle(problem)
    brute = 1 / oracle.on_grid(steps)
    assert found.width_met
    assert found.lower * (1 - 1e-4) <= brute <= found.upper


def test_stay_switch_matches_its_closed_form():
    # Row 0 leaks x to state 1, so V(0) = 2/(1+x), and the gap passes 1/2 at x = 1/3.
    found = time_of(STAY_SWITCH)
    assert overlap(found, 4 / log(Fraction(3, 2)))
    assert found.width_met
    assert not exact.is_absolutely_continuous(
        witness_kernel(STAY_SWITCH, found.certificate.witnesses[0]), STAY_SWITCH.transitions
    ), "the witness leaves the support"


def test_branching_finds_what_local_search_misses(monkeypatch):
    def search_from_one_poor_start(self, *arguments):
        begin(self, *arguments)
        case = self.best.case
        self.best = search.shorten(case, np.tile(case.chain.identity[case.high.argmax()], (len(case.high), 1)))
        starts.append(1 / self.best.cost)

    expected, begin, starts = time_of(RIVER), search.Search.__init__, []
    monkeypatch.setattr(search.Search, "__init__", search_from_one_poor_start)
    found = time_of(RIVER)
    assert starts[0] < expected.lower / 2
    assert found.width_met
    assert overlap(found, expected)


@settings(max_examples=150)
@given(st.data())
def test_any_small_problem_closes_and_replays(data):
    problem = data.draw(problems(max_targets=2, kinds=EXACT_KINDS))
    omega = data.draw(allocations(problem))
    found = characteristic_time(problem, omega, tolerance="1e-4")
    proved = check_certificate(problem, omega, found.certificate)
    assert found.width_met
    assert found.lower <= proved.lower <= proved.upper <= found.upper
    assert (found.upper == 0) == (not any(exact.alt_nonempty(problem.mdp, t, problem.epsilon) for t in problem.targets))
    approximate = float_characteristic_time(problem, omega, tolerance="1e-4").value
    assert approximate == pytest.approx(float(found.lower), rel=1e-4)


def test_several_targets_and_rewards_take_the_largest_time():
    vectors = [[0, 0, 0, 1], [1, 0, "1/2", 0]]
    policies = [[1, 1, 1, 1], [0, 1, 0, 1]]
    parts = [time_of(RIVER.replace(targets=[Target(p, FiniteRewards([r]))])) for p in policies for r in vectors]
    whole = time_of(RIVER.replace(targets=[Target(policy, FiniteRewards(vectors)) for policy in policies]))
    assert overlap(whole, max(parts, key=lambda part: part.lower))
    assert len({round(part.lower) for part in parts}) == 4


CUBE = list(product((0, 1), repeat=4))
HALF = Fraction(1, 2)


@pytest.mark.parametrize(
    ("rewards", "corners"),
    [
        (FreeRewards(), CUBE),
        (PolytopeRewards([[1, 1, 1, 1]], [1]), [c for c in CUBE if sum(c) <= 1]),
        (PolytopeRewards([[0, 0, 0, 2]], [1]), [(*c[:3], c[3] * HALF) for c in CUBE]),
        (BallRewards([0, 0, 0, 1], HALF, "inf"), [(*(x * HALF for x in c[:3]), 1 - c[3] * HALF) for c in CUBE]),
        (BallRewards([0, 0, 0, 0], 2, 1), [c for c in CUBE if sum(c) <= 2]),
    ],
)
def test_a_polytope_is_as_hard_as_its_corners(rewards, corners):
    problem = random_problem(5, 4, 4)
    whole, listed = time_of(problem, rewards), time_of(problem, FiniteRewards(corners))
    assert whole.width_met
    assert whole.lower > 0
    assert overlap(whole, listed)


def test_a_round_set_gets_a_valid_wider_enclosure():
    found = time_of(RIVER, BallRewards([HALF] * 4, HALF))
    members = FiniteRewards([[HALF + (2 * x - 1) * HALF**2 for x in c] for c in CUBE] + [[HALF, HALF, HALF, 1]])
    assert not found.width_met
    assert time_of(RIVER, members).lower <= found.lower < found.upper <= time_of(RIVER, FreeRewards()).upper


def test_cvxpy_constraints_are_bounded_by_the_cube():
    found = time_of(RIVER, ConvexRewards(lambda r: [r[0] + r[1] <= 1]))
    assert (found.lower, found.width_met) == (0, False)
    assert overlap(time_of(RIVER, FreeRewards()), enclose(found.upper))


def test_an_empty_alt_gives_zero_exactly_from_the_threshold_on():
    assert time_of(STAY_SWITCH.replace(epsilon=HALF)).value == enclose(0)
    barely = time_of(STAY_SWITCH.replace(epsilon=HALF - Fraction(1, 10**30)))
    assert 0 < barely.lower <= 4 / math.log(1e30 / 2) <= barely.upper < INF


@pytest.mark.parametrize(("epsilon", "infinite"), [("1/4", True), ("0.3333333", True), ("1/3", False)])
def test_an_unsampled_row_makes_the_time_infinite_only_if_it_can_confuse(epsilon, infinite):
    # Row 0 alone moves V(0) by at most 2/3, but the sampled rows can move other values further.
    problem = Problem(
        transitions=[[[HALF, HALF, 0]], [[0, 1, 0]], [[0, 0, 1]]],
        gamma=HALF,
        epsilon=epsilon,
        targets=[Target([0, 0, 0], FiniteRewards([[1, 0, HALF]]))],
        omega=[[0], [HALF], [HALF]],
    )
    found = time_of(problem, tolerance="1e-3")
    assert (found.value is INF, found.width_met) == (infinite, True)


def test_a_gap_of_exactly_two_epsilon_at_no_cost_is_infinite_when_a_nudge_widens_it():
    problem = Problem(
        transitions=[[[0, 1, 0]], [[0, 1, 0]], [[0, HALF, HALF]]],
        gamma=HALF,
        epsilon="1/3",
        targets=[Target([0, 0, 0], FiniteRewards([[0, 0, 1]]))],
        omega=[[0], [HALF], [HALF]],
    )
    found = time_of(problem)
    assert found.value is INF
    assert found.certificate.witnesses[0].limit
    assert time_of(problem.replace(epsilon="334/1000")).upper < INF


@pytest.mark.parametrize("changes", [{"epsilon": "1e-20"}, {"gamma": 1 - Fraction(1, 10**20)}, {}])
def test_when_floats_or_time_run_out_the_enclosure_is_wide_but_valid(changes):
    problem = RIVER.replace(**changes)
    found = time_of(problem, time_limit=60 if changes else 1e-9)
    assert not found.width_met
    assert 0 < found.lower < found.upper < INF
    assert found.upper >= exact.relaxed_time(problem, problem.omega)
    with pytest.raises(AccuracyError, match="exact backend"):
        float_characteristic_time(problem, problem.omega, time_limit=1e-9)


def test_a_width_beyond_float64_gives_the_best_within_reach():
    found = time_of(RIVER, tolerance="1e-20")
    assert not found.width_met
    assert found.upper < found.lower * (1 + Fraction(1, 10**4))


def test_optimal_time_of_stay_switch_puts_its_mass_on_staying():
    found = optimal_time(STAY_SWITCH)
    assert overlap(found, 2 / log(Fraction(3, 2)))
    assert found.width_met


@pytest.mark.parametrize("name", ["riverswim", "forked-riverswim", "double-chain", "narms"])
@pytest.mark.parametrize("rewards", ["one", "free"])
def test_optimal_time_is_attained_and_beats_the_papers_allocation(name, rewards):
    from pacmdp.certified import optimal_allocation

    problem = example(name, size=2 if name == "forked-riverswim" else None, rewards=rewards)
    found = optimal_time(problem)
    assert found.width_met
    assert exact.in_omega(problem.transitions, found.omega)
    assert overlap(found, characteristic_time(problem, found.omega))
    assert found.lower <= characteristic_time(problem, optimal_allocation(problem).omega).lower
    assert float_optimal_time(problem).value == pytest.approx(float(found.lower), rel=1e-3)


def test_optimal_time_matches_a_scan_over_behaviour_policies():
    problem = example("riverswim", size=2, rewards="one").replace(targets=[Target([1, 0], FiniteRewards([[0, 1]]))])
    grid = [Fraction(k, 8) for k in range(1, 8)] + [Fraction(1, 1000), Fraction(999, 1000)]
    omegas = (
        exact.stationary_allocations(problem.transitions, [[1 - x, x], [1 - y, y]])[0] for x in grid for y in grid
    )
    scanned = min(characteristic_time(problem, omega, tolerance="1e-3").upper for omega in omegas)
    assert scanned / Fraction(101, 100) <= optimal_time(problem).lower <= scanned


def test_bad_requests_are_refused():
    with pytest.raises(InputError, match="communicating"):
        optimal_time(STAY_SWITCH.replace(transitions=[[[1, 0]] * 2, [[0, 1]] * 2]))
    with pytest.raises(InputError, match="tolerance"):
        time_of(RIVER, tolerance=0)
    with pytest.raises(InputError, match="limit for T"):
        time_of(example("riverswim", size=201))
