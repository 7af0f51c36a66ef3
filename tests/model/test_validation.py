import pickle
from fractions import Fraction

import numpy as np
import pytest

import pacmdp
from instances import STAY_SWITCH
from pacmdp import MDP, BallRewards, ConvexRewards, FiniteRewards, InputError, Kernel, PolytopeRewards, Target


@pytest.mark.parametrize(
    ("change", "place", "cause"),
    [
        ({"transitions": [[[1, 0], [0, 1]], [[0, 1]]]}, "transitions[1]", "one per action"),
        ({"transitions": [[[1, 0], [0, 1]], [[0, 1], [1]]]}, "transitions[1][1]", "one per next state"),
        ({"transitions": [[[1, 0], [0.9, 0.9]], [[0, 1], [1, 0]]]}, "transitions[0][1]", "sums to 9/5"),
        ({"transitions": [[[1, 0], ["0.333", "0.666"]], [[0, 1], [1, 0]]]}, "transitions[0][1]", "write fractions"),
        ({"transitions": [[[1, 0], [1.5, -0.5]], [[0, 1], [1, 0]]]}, "transitions[0][1][1]", "negative"),
        ({"transitions": np.array([[[1, 0], [np.nan, 1]], [[0, 1], [1, 0]]])}, "transitions[0][1][0]", "finite"),
        ({"transitions": [[{2: 1}, {0: 1}], [{0: 1}, {0: 1}]]}, "transitions[0][0]", "out of range"),
        ({"transitions": [[{0: 0.5, "0": 0.5}, {0: 1}], [{0: 1}, {0: 1}]]}, "transitions[0][0]", "twice"),
        ({"transitions": [[1, 0], [0, 1]]}, "transitions[0][0]", "expected a list"),
        ({"transitions": []}, "transitions", "empty"),
        ({"transitions": [[{0: 1}]] * 5001}, "transitions", "limit"),
        ({"gamma": 1}, "gamma", "strictly between"),
        ({"gamma": 0}, "gamma", "strictly between"),
        ({"epsilon": 0}, "epsilon", "positive"),
        ({"delta": 2}, "delta", "strictly between"),
        ({"targets": []}, "targets", "empty"),
        ({"targets": [Target([0, 2])]}, "targets[0].policy[1]", "out of range"),
        ({"targets": [Target([0, -1])]}, "targets[0].policy[1]", "negative"),
        ({"targets": [Target([0, 0.5])]}, "targets[0].policy[1]", "whole number"),
        ({"targets": [Target([0])]}, "targets[0].policy", "one per state"),
        ({"targets": [Target([[1, 1], [1, 0]])]}, "targets[0].policy[0]", "sums to 2"),
        ({"targets": [Target([0, 0], FiniteRewards([[1, 0, 0]]))]}, "targets[0].rewards.vectors[0]", "one per state"),
        ({"targets": [Target([0, 0], [[1, 0]])]}, "targets[0].rewards", "expected a reward set"),
        ({"targets": [Target([0, 0], ConvexRewards(lambda r: [r >= 2]))]}, "targets[0].rewards", "empty"),
        ({"targets": [Target([0, 0], ConvexRewards(lambda r: [r**2 >= 0.5]))]}, "constraints", "not convex"),
        ({"omega": [[1, 1], [1, 1]]}, "omega", "sums to 4"),
        ({"counts": [[[1, 0], [0, 1.5]], [[0, 1], [1, 0]]]}, "counts[0][1][1]", "whole number"),
        ({"rewards": [[0, 2], [0, 0]]}, "rewards[0][1]", "outside [0, 1]"),
        ({"alternative": [[[1]]]}, "alternative", "1 states"),
        ({"start_state": 2}, "start_state", "out of range"),
        ({"states": ["a", "a"]}, "states[1]", "repeats"),
        ({"states": ["a"]}, "states", "1 names"),
        ({"states": ["1", "2"], "start_state": "1"}, "start_state", "names one state and numbers another"),
    ],
)
def test_a_fault_is_named_by_place_and_cause(change, place, cause):
    with pytest.raises(InputError) as raised:
        STAY_SWITCH.replace(**change)
    assert raised.value.place == place
    assert cause in raised.value.cause


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: FiniteRewards([]), "empty"),
        (lambda: FiniteRewards([[0, 1.5]]), "outside"),
        (lambda: FiniteRewards([[0, 1], [0]]), "expected 2"),
        (lambda: PolytopeRewards([[1, 1], [-1, -1]], [1, "-1.000000000000000000001"]), "empty"),
        (lambda: BallRewards([2, 2], "1.41", 2), "empty"),
        (lambda: BallRewards([2, 2], "1.99", 1), "empty"),
        (lambda: BallRewards([2, 2], "0.99", "inf"), "empty"),
        (lambda: BallRewards([0, 0], 1, 3), "expected 1, 2"),
    ],
)
def test_bad_reward_sets(build, cause):
    with pytest.raises(InputError, match=cause):
        build()


def test_sets_that_only_touch_the_cube_are_not_empty():
    for rewards in (PolytopeRewards([[-1, -1]], [-2]), BallRewards([4, 5], 5, 2), BallRewards([2, 2], 2, 1)):
        assert pacmdp.exact.support(rewards, [-1, 3]).reward == (1, 1)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_is_rescaled_and_zeros_stay(dtype):
    weights = np.random.default_rng(1).random((30, 2, 30)).astype(dtype) * (np.arange(30) % 3 > 0)
    kernel = Kernel(weights / weights.sum(axis=2, keepdims=True))
    assert {(sum(row), row[0]) for state in kernel.dense for row in state} == {(1, 0)}
    np.testing.assert_allclose(kernel.floats, np.array(kernel.dense, dtype=float), rtol=2e-15)


def test_models_are_immutable_copies():
    array = np.array([[[0.5, 0.5]], [[0.0, 1.0]]])
    mdp = MDP(array, 0.5)
    array[0, 0] = 1, 0
    assert mdp.transitions.dense[0][0] == (Fraction(1, 2), Fraction(1, 2))
    for owner, name in ((mdp, "gamma"), (mdp.transitions, "rows"), (STAY_SWITCH, "epsilon")):
        with pytest.raises(AttributeError):
            setattr(owner, name, 0)
    with pytest.raises(ValueError, match="read-only"):
        mdp.transitions.floats[0, 0, 0] = 0


def test_problems_and_errors_cross_process_boundaries():
    assert pickle.loads(pickle.dumps(STAY_SWITCH)) == STAY_SWITCH
    assert str(pickle.loads(pickle.dumps(InputError("here", "this")))) == "here: this"
