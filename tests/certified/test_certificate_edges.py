"""Witnesses, covers and saved results written by hand, at the edge of what they prove."""

import math
from fractions import Fraction as F

import pytest

from instances import STAY_SWITCH
from pacmdp import (
    INF,
    MDP,
    BallRewards,
    ConvexRewards,
    FiniteRewards,
    FreeRewards,
    InputError,
    PolytopeRewards,
    Problem,
    Target,
    exact,
)
from pacmdp.certified.allocation_check import check_allocation
from pacmdp.certified.characteristic import check
from pacmdp.certified.characteristic.certificate import (
    FORMAT,
    Certificate,
    CertificateError,
    Proof,
    Witness,
    read_certificate,
)
from pacmdp.certified.characteristic.cover import Box, Visits, cover
from pacmdp.certified.saved import check_result
from pacmdp.model.kernel import Kernel
from pacmdp.numeric.enclosure import Enclosure, log, precision

HALF = F(1, 2)
# Row 0 leaks 1/2, which moves V(0) by 2/3 and costs ln 2.
LEAK = Witness(target=0, rows=[{"0": "1/2", "1": "1/2"}, {"1": "1"}])
STAYS = Witness(target=0, rows=[{"0": "1"}, {"1": "1"}])
LIMIT = Witness(target=0, rows=[{"1": "1"}, {"1": "1"}], limit=True)


def test_lower_bounds_are_rounded_down():
    truth = 1 / log(2)
    with precision(12):
        at_omega = check.lower_bound(STAY_SWITCH, STAY_SWITCH.omega, [LEAK], None)
        at_best = check.lower_bound(STAY_SWITCH, STAY_SWITCH.omega, [LEAK.model_copy(update={"share": 3.0})], [0, 0])
    assert 0.99 * 4 * float(truth) < at_omega < 4 * truth.lower
    assert 0.99 * float(truth) < at_best < truth.lower


def test_the_cheapest_witness_gives_the_bound():
    dear = Witness(target=0, rows=[{"0": "1/4", "1": "3/4"}, {"1": "1"}])
    assert float(check.lower_bound(STAY_SWITCH, STAY_SWITCH.omega, [dear, LEAK], None)) == pytest.approx(
        4 / math.log(2)
    )


def test_a_cost_that_cannot_be_told_from_zero_proves_no_infinite_time(monkeypatch):
    monkeypatch.setattr(exact, "information_rate", lambda *_: Enclosure(F(0), HALF))
    assert check.witness_bound(STAY_SWITCH, STAY_SWITCH.omega, LEAK) == 2


def test_a_potential_enters_the_mixture_bound_through_its_drift():
    # Switching from state 0 gains 2, which is more than ln 2.
    assert check.mixture_bound(STAY_SWITCH, [LEAK], [0, 2]) == HALF


@pytest.mark.parametrize("potential", [None, [0, 0]])
def test_no_witness_proves_only_zero(potential):
    assert check.lower_bound(STAY_SWITCH, STAY_SWITCH.omega, [], potential) == 0


@pytest.mark.parametrize(
    ("omega", "witness", "potential", "message"),
    [
        (((HALF, 0), (HALF, 0)), LEAK, [0, 0], "not a positive navigable"),
        (STAY_SWITCH.omega, LEAK, [0], "potential has another size"),
        (STAY_SWITCH.omega, STAYS, [0, 0], "not in Alt"),
        (STAY_SWITCH.omega, STAYS, None, "not in Alt"),
        (STAY_SWITCH.omega, LEAK.model_copy(update={"target": 1}), None, "target that the problem lacks"),
        (STAY_SWITCH.omega, LEAK.model_copy(update={"rows": LEAK.rows * 2}), None, "another number of states"),
        (STAY_SWITCH.omega, LEAK.model_copy(update={"limit": True}), None, "row that omega samples"),
        (STAY_SWITCH.omega, STAYS.model_copy(update={"limit": True}), None, "no limit"),
    ],
)
def test_each_flaw_of_a_lower_bound_is_named(omega, witness, potential, message):
    with pytest.raises(CertificateError, match=message):
        check.lower_bound(STAY_SWITCH, omega, [witness], potential)


def test_a_witness_whose_gap_cannot_be_told_from_two_epsilon_is_rejected():
    # Over the ball, r(0) − r(1) reaches √2/2, and the gap 2/3 of that.
    problem = STAY_SWITCH.replace(targets=[Target([0, 0], BallRewards([HALF, HALF], HALF))], epsilon="0.2357022")
    assert check.witness_bound(problem, problem.omega, LEAK) > 0
    with precision(8), pytest.raises(CertificateError, match="not in Alt"):
        check.witness_bound(problem, problem.omega, LEAK)


@pytest.mark.parametrize(
    "rewards",
    [
        FiniteRewards([[1, 0]]),
        FiniteRewards([[0, 1]]),
        FreeRewards(),
        PolytopeRewards([[1, 0]], [0]),
        PolytopeRewards([[0, 1]], [0]),
    ],
)
@pytest.mark.parametrize(
    ("witness", "epsilon", "is_limit"),
    [(LEAK, "1/3", True), (LEAK, "0.334", False), (LIMIT, "1/2", False)],
)
def test_a_limit_reaches_two_epsilon_and_can_go_further(rewards, witness, epsilon, is_limit):
    problem = STAY_SWITCH.replace(targets=[Target([0, 0], rewards)], epsilon=epsilon, omega=[[0, 0], [1, 0]])
    limit = witness.model_copy(update={"limit": True})
    if is_limit:
        assert check.witness_bound(problem, problem.omega, limit) is INF
    else:
        with pytest.raises(CertificateError, match="no limit"):
            check.witness_bound(problem, problem.omega, limit)


def test_a_limit_may_go_further_from_one_start_only_and_through_a_later_row():
    # States 0 and 1 are both worth 1, but only state 1 can gain. The limit sends 3 to 0, and 4 to 1.
    problem = Problem(
        transitions=[[{j: 1}] for j in (0, 2, 2, 2, 2)],
        gamma=HALF,
        epsilon="1/4",
        targets=[Target([0] * 5, FiniteRewards([[HALF, 1, 0, 0, 0]]))],
        omega=[["1/3"]] * 3 + [[0]] * 2,
    )
    limit = Witness(target=0, rows=[{j: "1"} for j in "02201"], limit=True)
    assert check.witness_bound(problem, problem.omega, limit) is INF


def test_one_target_with_cvxpy_constraints_leaves_no_upper_bound_without_a_proof():
    convex = Target([0, 0], ConvexRewards(lambda r: [r[0] <= r[1]]))
    assert (
        check.upper_bound(STAY_SWITCH.replace(targets=[*STAY_SWITCH.targets, convex]), STAY_SWITCH.omega, None) is INF
    )


def test_a_level_counts_only_once_its_proof_is_replayed():
    with pytest.raises(CertificateError, match="no proof"):
        check.upper_bound(STAY_SWITCH, STAY_SWITCH.omega, Proof(level=1.0, targets={}))


def test_without_a_proof_the_upper_bound_is_u_rounded_up():
    # ‖ρ‖∞ is twice the spread of the reward, so U = 4·8·4·spread².
    assert check.upper_bound(STAY_SWITCH, STAY_SWITCH.omega, None) == 128
    assert check.upper_bound(STAY_SWITCH.replace(epsilon=HALF), STAY_SWITCH.omega, None) == 0
    ball = STAY_SWITCH.replace(targets=[Target([0, 0], BallRewards([HALF, HALF], HALF))])
    assert 0 < check.upper_bound(ball, ball.omega, None) - 64 < 1e-30


def test_a_certificate_is_saved_without_empty_fields_and_its_faults_are_placed():
    document = {"format": FORMAT, "witnesses": []}
    assert Certificate(**document).to_json() == document
    with pytest.raises(InputError) as caught:
        read_certificate({"format": FORMAT, "witnesses": [{"rows": []}, {"rows": []}]})
    assert str(caught.value) == "certificate.witnesses[0].target: field required"


def boxes(*ends):
    return {Box(tuple(map(F, low)), tuple(map(F, high))) for low, high in ends}


def points(*corners):
    return boxes(*((corner, corner) for corner in corners))


@pytest.mark.parametrize(
    ("rewards", "expected", "tight"),
    [
        (FreeRewards(), boxes(([0, 0], [1, 1])), True),
        (FiniteRewards([["1/4", "3/4"]]), points([0, HALF], [HALF, 0]), True),
        (PolytopeRewards([[2, 0]], [1]), boxes(([0, 0], [HALF, 1]), ([HALF, 0], [1, 1])), True),
        (PolytopeRewards([[1, 1]], [2]), points([0, 0], [0, 1], [1, 0]), True),
        (PolytopeRewards([[1, 0], [1, 1]], [1, 1]), points([0, 0], [0, 1], [1, 0]), True),
        (PolytopeRewards([[-1, 1]], ["-1/2"]), points([HALF, 0], [0, HALF], [1, 0], [0, 1]), True),
        (BallRewards([HALF, HALF], "1/4", "inf"), boxes(([0, 0], [HALF, HALF])), True),
        (BallRewards([HALF, HALF], "1/4", 2), boxes(([0, 0], [HALF, HALF])), False),
        (BallRewards([HALF, HALF], "1/4", 1), points([0, 0], [0, "1/4"], ["1/4", 0]), True),
        (BallRewards([2, 0], "5/4", 1), points([1, 0], [0, 1], ["3/4", 0], [0, "3/4"]), True),
    ],
)
def test_covers(rewards, expected, tight):
    found = cover(rewards, 2)
    assert (set(found.boxes), found.tight) == (expected, tight)


def test_the_cover_of_a_round_set_is_rounded_outward():
    # The disc of radius 1 about (−1/2, 3/2) meets the square in r(0) ≤ (√3 − 1)/2 and r(1) ≥ 1 − that.
    box = cover(BallRewards(["-1/2", "3/2"], 1), 2).boxes[0]
    for reach in (box.high[0], 1 - box.low[1]):
        assert 0 < (2 * reach + 1) ** 2 - 3 < 1e-30


@pytest.mark.parametrize(
    ("low", "high", "gaps"),
    [
        # γ/(1 − γ) = 3/2 and G = I + (3/2)·P, so the gap is (3/2)·(max r − P·r) from either start.
        ([0, 1], [0, 1], F(3, 8)),
        ([1, 0], [1, 0], F(9, 8)),
        (["1/5", "1/3"], ["1/2", "2/5"], F(3, 16)),
    ],
)
def test_a_start_is_confusable_only_beyond_two_epsilon(low, high, gaps):
    visits = Visits(MDP([[["1/4", "3/4"]]] * 2, "3/5"), (0, 0))
    (box,) = boxes((low, high))
    assert visits.confusable_starts(box, gaps / 2) == []
    assert visits.confusable_starts(box, gaps / 2 - F(1, 10**9)) == [0, 1]


def test_a_gain_of_a_single_visit_takes_the_high_reward():
    # State 0 is left for good. A model that leads to it instead adds one discounted visit, from either start.
    visits = Visits(MDP([[[0, 1]]] * 2, HALF), (0, 0))
    (box,) = boxes(([0, 0], [1, 0]))
    assert (visits.confusable_starts(box, F(49, 100)), visits.confusable_starts(box, HALF)) == ([0, 1], [])


CYCLE, SINK = Kernel([[[0, 1]], [[1, 0]]]), Kernel([[[0, 1]], [[0, 1]]])


def between(lower, upper):
    return Enclosure(F(lower), F(upper))


@pytest.mark.parametrize(
    ("need", "value", "potential", "valid"),
    [
        # On a cycle of two, U* is twice the larger demand, and the drops are ±(h(0) − h(1)).
        (F(3), F(6), [0, 1], True),
        (F(3), F(6), [0, HALF], False),
        (F(3), between(7, 8), [0, "3/2"], False),
        (F(3), between(1, 5), [0, 1], False),
        (F(3), between(1, 7), [0, 0], True),
        (between(3, 4), between(6, 8), [0, 1], True),
        (between(3, 4), between(7, 8), [0, 1], False),
        (between(3, 4), between(6, 7), [0, 1], False),
        (F(3), INF, [0, 1], False),
    ],
)
def test_finite_allocation_certificates(need, value, potential, valid):
    assert check_allocation(CYCLE, ((need,), (F(1),)), value, [[HALF], [HALF]], potential) == valid


@pytest.mark.parametrize(
    ("needs", "value", "omega", "potential", "valid"),
    [
        ((HALF, 1), INF, [[0], [1]], [0, HALF], True),
        ((HALF, 1), INF, [[0], [1]], [0, 0], False),
        ((0, 1), INF, [[0], [1]], [0, 1], False),
        ((1, 1), INF, [[HALF], [HALF]], [0, 1], False),
        ((1, 1), F(2), [[0], [1]], [0, 0], False),
    ],
)
def test_a_demand_on_a_transient_pair_is_infinite(needs, value, omega, potential, valid):
    assert check_allocation(SINK, tuple((F(need),) for need in needs), value, omega, potential) == valid


def test_an_infinite_value_needs_every_drop_to_be_at_most_zero():
    assert not check_allocation(CYCLE, ((F(1),), (F(1),)), INF, [[HALF], [HALF]], [0, HALF])


NOTHING = {"certificate": {"format": FORMAT, "witnesses": []}}
U_STAR = {"omega": [[HALF, 0], [HALF, 0]], "potential": [0, 0]}


@pytest.mark.parametrize(
    ("evidence", "value", "quantity", "valid"),
    [
        (NOTHING, {"lower": "0", "upper": "128"}, "T", True),
        (NOTHING, {"lower": "0", "upper": "127"}, "T", False),
        (NOTHING, {"lower": "1", "upper": "inf"}, "T", False),
        (U_STAR, "64", "U-star", True),
        (U_STAR, {"lower": "64", "upper": "64"}, "U-star", True),
        (U_STAR, {"lower": "63", "upper": "65"}, "U-star", True),
        (U_STAR, "65", "U-star", False),
        (U_STAR | {"omega": [[1]]}, "64", "U-star", False),
    ],
)
def test_saved_results(evidence, value, quantity, valid):
    verdict = check_result(STAY_SWITCH, evidence | {"value": value})
    assert (verdict.quantity, verdict.value, verdict.valid) == (quantity, value, valid)


def test_a_huge_u_star_is_checked_to_its_last_digit():
    # The ball's spread is √2/2, so U* is 2/ε².
    ball = Target([0, 0], BallRewards([HALF, HALF], HALF))
    problem, truth = STAY_SWITCH.replace(targets=[ball], epsilon="1e-40"), 2 * 10**80
    assert check_result(problem, U_STAR | {"value": {"lower": truth - 1, "upper": truth + 1}}).valid
    assert not check_result(problem, U_STAR | {"value": {"lower": truth + 1, "upper": truth + 2}}).valid


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (["value"], "JSON object"),
        (U_STAR, "JSON object"),
        (U_STAR | {"value": {"lower": "2", "upper": "1"}}, "exceeds"),
        (U_STAR | {"value": {"lower": "2"}}, '"lower" and "upper"'),
        (U_STAR | {"value": {"lower": "2", "upper": "inf"}}, "two finite ends"),
    ],
)
def test_malformed_results(result, message):
    with pytest.raises(InputError, match=message):
        check_result(STAY_SWITCH, result)
