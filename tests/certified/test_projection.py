from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pacmdp import AccuracyError, EpisodicProblem, InputError, compute
from pacmdp.certified.projection import certified_projection
from pacmdp.checking.strategies.episodic import sampled_problems
from pacmdp.exact import episodic as exact
from pacmdp.fast.episodic.projection_program import solve_projection_program
from pacmdp.fast.episodic.projection_step import projection_step
from pacmdp.numeric.floats import to_floats


def instance(seed, shape=(3, 3, 2, 3), spread=1.0):
    """A previous iterate that need not be feasible, rewards, and counts from 0 to 10⁵ a row."""
    rng = np.random.default_rng(seed)
    previous = np.exp(spread * rng.normal(size=shape))
    laws = rng.dirichlet(np.full(shape[3], 0.5), shape[:3])
    counts = rng.multinomial((10 ** rng.uniform(-1, 5, shape[:3])).astype(int), laws)
    boxes = exact.confidence_set(counts.tolist(), 2)
    centre, radius = to_floats(boxes.centre), to_floats(boxes.radius)
    previous /= previous.sum(axis=(1, 2, 3), keepdims=True)
    return previous, rng.random(shape[:3]), boxes, centre - radius, centre + radius


@settings(max_examples=40)
@given(sampled_problems(), st.booleans(), st.sampled_from(["1/1000000", "1", "30"]))
def test_float_step_lies_within_1e_9_of_the_certified_one(problem, pinned, eta):
    problem, name = problem.replace(eta=eta, logarithm=3), "pinned-projection" if pinned else "projection"
    answer = compute(name, problem, tolerance="1e-18")
    assert np.abs(compute(name, problem, backend="float").value - to_floats(answer.value)).max() < 1e-9


@pytest.mark.parametrize("seed", range(12))
def test_iterates_spread_over_thirty_orders_of_magnitude(seed):
    previous, rewards, boxes, _, _ = instance(seed, spread=12.0)
    start = ["1/4", "0", "3/4"] if seed % 2 else None
    found = certified_projection(previous, rewards, 5, boxes, start)
    assert found.gap < Fraction(1, 10**18)
    assert boxes.admits(found.occupancy)


@pytest.mark.parametrize("start", [None, [0.25, 0.0, 0.75]])
def test_printed_program_agrees_to_the_accuracy_that_its_gap_implies(start):
    previous, rewards, boxes, lower, upper = instance(1)
    ours = projection_step(previous, rewards, 2.0, lower, upper, start)
    theirs = solve_projection_program(previous, rewards, 2.0, lower, upper, start and np.array(start))
    judged = certified_projection(previous, rewards, 2, boxes, start, replace(ours, occupancy=theirs))
    assert judged.gap < Fraction(1, 10**5)
    assert np.abs(theirs - ours.occupancy).max() < 1e-4
    assert all(x in box for x, box in zip(ours.occupancy.flat, np.ravel(judged.step), strict=True))


def test_wrong_candidates_and_wrong_multipliers_get_a_large_gap():
    previous, rewards, boxes, lower, upper = instance(2)
    right, wrong = (projection_step(previous, rewards, eta, lower, upper) for eta in (2.0, 2.1))
    best = certified_projection(previous, rewards, 2, boxes).objective
    for spoilt in (
        replace(right, occupancy=wrong.occupancy),
        replace(right, occupancy=0 * right.occupancy),
        replace(right, potentials=wrong.potentials),
        replace(right, tilts=0 * right.tilts),
    ):
        judged = certified_projection(previous, rewards, 2, boxes, candidate=spoilt)
        assert judged.gap > Fraction(1, 10**5)
        assert judged.objective.lower <= best.lower <= best.upper <= judged.objective.upper


def test_one_state_gives_exponential_weights():
    problem = EpisodicProblem(counts=[[[[5], [0], [9]]]], rewards=[[[1, 0, "1/2"]]], eta=2, logarithm=1)
    weights = exact.simplex_step([Fraction(1, 3)] * 3, problem.rewards[0][0], Fraction(2))
    for (box,), weight in zip(compute("projection", problem).value[0][0], weights, strict=True):
        assert weight.midpoint in box
        assert box.width < 1e-10


def test_free_start_moves_the_start_and_the_pinned_one_does_not():
    problem = EpisodicProblem(counts=[[[[0, 0]], [[0, 0]]]], rewards=[[[0], [1]]], eta=1, logarithm=1)
    free, pinned = (
        to_floats(compute(name, problem).value).sum(axis=3).ravel() for name in ("projection", "pinned-projection")
    )
    assert free == pytest.approx(np.array([1, np.e]) / (1 + np.e), abs=1e-9)
    assert pinned == pytest.approx([1, 0], abs=1e-9)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"occupancy": [[[["1/2", "1/2"]], [[0, 0]]]]}, InputError, r"occupancy\[0\]\[1\]\[0\]\[0\]: is 0"),
        ({"logarithm": "1/100"}, InputError, r"counts\[0\]\[0\]\[0\]: no law"),
        ({"eta": 10**6}, AccuracyError, "did not converge"),
    ],
)
def test_refusals(changes, error, message):
    problem = EpisodicProblem(counts=[[[[0, 0]], [[0, 0]]]], rewards=[[[0], [1]]], eta=1, logarithm=1)
    with pytest.raises(error, match=message):
        compute("projection", problem.replace(**changes))
