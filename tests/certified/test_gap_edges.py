"""The judges of the barrier's and the projection's duality gaps, on points that are chosen by hand."""

import math
from fractions import Fraction as F

import numpy as np
import pytest

from pacmdp import INF, AccuracyError, InputError
from pacmdp.certified import barrier, projection
from pacmdp.certified.projection import CertifiedProjection, certified_projection
from pacmdp.exact import episodic as exact
from pacmdp.exact.episodic.confidence import ConfidenceSet
from pacmdp.fast.episodic.projection_step import Step
from pacmdp.model.episodic_mdp import EpisodicMDP
from pacmdp.numeric.enclosure import Enclosure, enclose, log, precision

BANDIT = EpisodicMDP([[[[1], [1]]]])
FORK = EpisodicMDP([[[[1, 0], [0, 1]]] * 2] * 2)


def test_barrier_gap_of_a_bandit():
    # g = 2, so x is 1/2 and 3/2, and Σ (x − 1)²/x = 2/3.
    assert abs(barrier.barrier_gap(BANDIT, [[["1/4", "3/4"]]]) - F(2, 3)) < 1e-14
    assert barrier.barrier_gap(BANDIT, [[["1/2", "1/2"]]]) == 0


def test_barrier_gap_of_three_arms():
    # g = 3, so x is 3/2, 3/4 and 3/4.
    assert abs(barrier.barrier_gap(EpisodicMDP([[[[1]] * 3]]), [[["1/2", "1/4", "1/4"]]]) - F(1, 3)) < 1e-14


@pytest.mark.parametrize(("right", "gap"), [(F(1, 2), 0), (F(1, 3), INF), (F(1, 4), INF)])
def test_barrier_gap_is_infinite_once_a_multiplier_is_not_positive(right, gap):
    # Going right has g = 6 − 2/right.
    even = ["1/2", "1/2"]
    assert barrier.barrier_gap(FORK, [[[1 - right, right], even], [even, even]]) == gap


@pytest.mark.parametrize(
    ("x", "bits", "rounded"),
    [(F(1, 3), 0, F(2**49 + 1, 3 * 2**49)), (F(1, 3), 10, F(2**59 + 1, 3 * 2**59)), (2**60 + F(1, 3), 0, 2**60 + 1)],
)
def test_rounding_goes_up_and_keeps_48_more_bits(x, bits, rounded):
    assert barrier._rounded(x, bits) == rounded


def bandit_certificate(**stated):
    """Of the policy (1/4, 3/4), with its gap or its drift replaced by a round number."""
    certificate = barrier._Certificate(BANDIT, (((F(1, 4), F(3, 4)),),), 0)
    vars(certificate).update(stated)
    return certificate


def test_a_gap_bounds_the_optimal_value_and_occupancy():
    found = bandit_certificate(gap=F(1, 8)).optimum()
    assert found.occupancy[0][0][0] == Enclosure(F(1, 7), F(1))  # (1/4)/(1 ± 3/4)
    assert found.value == exact.log_barrier(BANDIT, found.policy) - Enclosure(F(0), F(1, 8))
    with precision(8):
        spread = 1 - F(1, 4) / bandit_certificate(gap=F(1, 10)).optimum().occupancy[0][0][0].upper
    assert (spread - F(1, 5)) ** 2 > F(1, 5)


def test_drift_widens_the_gap_and_the_enclosures():
    # x lies in [1/4, 1/2] and in [3/4, 3/2], so the terms are at most (3/4)²/(1/4) and (1/2)²/(3/4).
    assert abs(bandit_certificate(drift=F(1, 2)).gap - F(31, 12)) < 1e-14
    found = bandit_certificate(gap=F(0), drift=F(1, 8)).optimum()
    assert found.occupancy[0][0][0] == Enclosure(F(7, 32), F(1, 4))
    # Each of the two triples adds −ln(1 − drift) ≤ 2·drift.
    assert found.value == exact.log_barrier(BANDIT, found.policy) + Enclosure(F(0), F(1, 2))


def test_each_rounded_stage_adds_one_rounding_error_to_the_drift():
    thirds, halves = ((F(1, 3), F(2, 3)),) * 2, ((F(1, 2),) * 2,) * 2
    policies = (halves, halves), (halves, thirds), (thirds, thirds)
    assert [barrier._Certificate(FORK, policy, 10).drift for policy in policies] == [F(k, 2**57) for k in range(3)]


def test_an_unreachable_state_has_no_residual():
    assert barrier._Certificate(FORK, (((F(1, 2),) * 2,) * 2,) * 2, 0).residual[0][1] == (0, 0)


def test_the_step_lies_within_pinskers_distance_and_inside_the_unit_interval():
    def step(gap):
        return CertifiedProjection(((((F(1, 8), F(7, 8)),),),), Enclosure(F(1), 1 + gap)).step[0][0][0]

    assert step(F(1, 8)) == (Enclosure(F(0), F(3, 8)), Enclosure(F(5, 8), F(1)))
    assert 0 < (step(F(1, 100))[0].width / 2) ** 2 - F(1, 200) < 1e-30


def judged(tilts, potential, radius=None, previous="1/4", eta=1, found=(0.5, 0.5)):
    """One step from state 0, with no reward. Its row must stay within `radius` of (3/4, 1/4)."""
    radius = radius or Enclosure(F(1, 16), F(1, 8))
    boxes = ConfidenceSet(((((F(3, 4), F(1, 4)),),) * 2,), ((((radius, radius),),) * 2,))
    candidate = Step(np.array([[[found], [[0, 0]]]]), np.array([[potential, 0]]), np.array([[[tilts], [[0, 0]]]]))
    return certified_projection([[[["1/4", previous]], [["1/4"] * 2]]], [[[0], [0]]], eta, boxes, [1, 0], candidate)


def objective(p):
    return -p * log(4 * p) - (1 - p) * log(4 * (1 - p))


@pytest.mark.parametrize("tilts", [(math.log(5 / 3), 0), (0, math.log(3 / 5))])
def test_an_uncertain_radius_is_taken_small_for_the_point_and_large_for_the_bound(tilts):
    best = float(objective(F(5, 8)))
    found = judged(tilts, best)
    assert found.occupancy[0][0][0] == (F(11, 16), F(5, 16))
    assert 0 < objective(F(11, 16)).midpoint - found.objective.lower < 1e-30
    assert float(found.objective.upper) == pytest.approx(best, abs=1e-14)
    with precision(12):
        coarse = judged(tilts, best).objective
    assert coarse.lower < found.objective.lower < found.objective.upper < coarse.upper


@pytest.mark.parametrize("uncertain", [0, 1])
def test_either_end_of_a_box_takes_the_small_radius(uncertain):
    radii = tuple(Enclosure(F(1, 16), F(1, 8)) if j == uncertain else enclose(1) for j in (0, 1))
    boxes = ConfidenceSet(((((F(3, 4), F(1, 4)),),) * 2,), (((radii,),) * 2,))
    found = projection._feasible(np.full((1, 2, 1, 2), 0.25), boxes, (F(1), F(0)))
    assert found[0][0][0] == (F(11, 16), F(5, 16))


def test_a_free_start_is_the_candidates_own_normalised():
    boxes = exact.confidence_set([[[[0, 0]]] * 2], 1)
    found = projection._feasible(np.array([[[[0.25, 0.25]], [[0.75, 0.75]]]]), boxes, None)
    assert found == ((((F(1, 8),) * 2,), ((F(3, 8),) * 2,)),)


def test_a_lower_end_below_zero_counts_as_zero():
    # The bound is v + e^−v·(e^0 + e^tilt)/4 − 1, at v = 0.
    assert float(judged((0, math.log(3)), 0, enclose(1)).objective.upper) == pytest.approx(0, abs=1e-14)


def test_a_candidate_with_negative_entries_is_moved_to_a_law():
    found = judged((0, 0), 0, enclose(1), found=(1.0, -0.5)).occupancy[0][0][0]
    assert sum(found) == 1
    assert 0 < found[1] < 1e-30


def test_refusals_of_the_projection():
    with pytest.raises(InputError, match="has a 0 where"):
        judged((0, 0), 0, previous=0)
    with pytest.raises(InputError, match="eta"):
        judged((0, 0), 0, eta=0)


G = projection._GRID


@pytest.mark.parametrize(
    ("law", "ends", "units"),
    [
        ([0, 1], None, [1, G - 1]),
        ([0, 1], [(-G, G), (0, G)], [1, G - 1]),
        ([1], None, [G]),
        ([0.25, 0.75], [(G // 4, G // 4), (0, G)], [G // 4, 3 * G // 4]),
        # The largest entry that is at no end makes up the sum.
        ([0.125, 0.25, 0.5], [(0, G), (0, G), (G // 2, G)], [G // 8, 3 * G // 8, G // 2]),
        ([0.25, 0.5], [(0, G), (0, 5 * G // 8)], [3 * G // 8, 5 * G // 8]),
        # What is beside an end goes onto it.
        ([0.25, 0.75], [(G // 4 - 5, G), (0, G)], [G // 4 - 5, 3 * G // 4 + 5]),
        ([0.25, 0.75], [(0, G // 4 + 5), (0, G)], [G // 4 + 5, 3 * G // 4 - 5]),
    ],
)
def test_a_law_is_rounded_to_positive_integers_in_its_box(law, ends, units):
    assert projection._on_grid(np.array(law, float), ends) == units


@pytest.mark.parametrize("ends", [[(0, G // 4), (0, G // 4)], [(G // 2 + 1, G // 2), (0, G)]])
def test_a_box_without_a_law_is_refused(ends):
    with pytest.raises(AccuracyError, match="too narrow"):
        projection._on_grid(np.array([0.5, 0.5]), ends)
