"""Episodic problems, their files, and the ready-made environments."""

import json
from fractions import Fraction as F

import jsonschema
import numpy as np
import pytest

from pacmdp import EpisodicProblem, InputError, from_json
from pacmdp.exact import episodic as exact
from pacmdp.model.episodic_environments import chain, combination_lock, wait_or_gamble
from pacmdp.model.episodic_mdp import EpisodicMDP, Sizes
from pacmdp.model.files.problems import json_schema
from pacmdp.model.lower_bound import LowerBoundInstance, single_state


def test_every_key_survives_a_file():
    lock = combination_lock(2, 2, 2)
    measure = exact.transition_occupancy(lock.mdp, [[1, 0]] * 2)
    full = lock.replace(
        states=["shut", "open"],
        actions=["left", "right"],
        sizes={"states": 2, "actions": 2, "horizon": 2},
        start={"open": "1/3", "shut": "2/3"},
        counts=[[[{"open": 3}, [1, 2]]] * 2] * 2,
        policy=[["right", "left"], [[0.5, 0.5], {"left": 1}]],
        occupancy=measure,
        comparator=measure,
        iterates=[measure],
        reward_sequence=[lock.rewards],
        eta=2,
        significance=0,
        logarithm="3/2",
    )
    for problem in (full, EpisodicProblem(lower_bound=LowerBoundInstance(2, 2, 4))):
        document = json.loads(json.dumps(problem.to_json()))
        jsonschema.validate(document, json_schema())
        assert from_json(document) == problem
    assert full.policy == ((1, 0), ((F(1, 2), F(1, 2)), (1, 0)))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sizes": [2, 2, 2]}, "sizes: expected an object"),
        ({"sizes": {"states": 2, "actions": 2}}, "sizes.horizon: is missing"),
        ({"sizes": {"states": 2, "action": 2, "horizon": 1}}, "did you mean 'actions'"),
        ({"sizes": {"states": 0, "actions": 2, "horizon": 1}}, "sizes.states: must be positive"),
        ({"sizes": {"states": 1, "actions": 1, "horizon": 2}, "rewards": [[[1]]]}, "expected 2, one per stage"),
        ({"sizes": {"states": 10**9, "actions": 1, "horizon": 1}, "start": {"0": 1}}, "limit"),
        ({"policy": [[0]]}, "no other field"),
        ({"rewards": [[[1]]], "policy": [[1]]}, r"policy\[0\]\[0\]: action 1 is out of range"),
        ({"occupancy": [[[[-1]]]]}, r"occupancy\[0\]\[0\]\[0\]\[0\]: -1 is negative"),
        ({"rewards": [[[1]]], "states": ["a", "b"]}, "has 2 names"),
        ({"rewards": [[[1]]], "setting": ["free"]}, "setting"),
        ({"lower_bound": {"leaves": 3, "actions": 3, "horizon": 9}}, "lower_bound.leaves: must be a power of 2"),
        ({"lower_bound": {"leaves": 2**40, "actions": 3, "horizon": 99}}, "limit"),
        ({"lower_bound": {"leaves": 4, "actions": 2, "horizon": 4}}, "at least 5"),
        ({"lower_bound": {"leaves": 2, "actions": 3, "horizon": 4, "exit_stage": 2}}, "out of range"),
    ],
)
def test_bad_keys_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        EpisodicProblem(**keys)


def test_sizes_alone_may_be_huge():
    assert EpisodicProblem(sizes=Sizes(10**9, 10, 10**5)).horizon == 10**5


def test_environments_have_their_known_values():
    def best(problem):
        return exact.optimal_values(problem.mdp, problem.rewards).expected_return

    assert best(combination_lock(6, 3, 6)) == F(9, 10) ** 5
    assert exact.reachable_count(combination_lock(6, 3, 6).mdp) == 63
    assert best(combination_lock(5, 2, 3, slip=0, combination=[0, 0, 1, 1, 1])) == 1
    assert best(chain(4, 4, "1/3")) == F(2, 3) ** 3
    assert best(wait_or_gamble(7)) == 3


def test_single_state():
    rows = single_state([[1, -1], [0, 0]], "1/2").transitions[0].dense
    assert rows == (((0, F(3, 4), F(1, 4)), (0, F(1, 2), F(1, 2))), ((0, 1, 0),) * 2, ((0, 0, 1),) * 2)
    with pytest.raises(InputError, match="sum to 0"):
        single_state([[1, 0]], "1/2")


def test_smallest_tree_by_hand():
    hard = LowerBoundInstance(
        2, 3, 8, exit_stage=1, leaf=1, sink_rewards=[1, "1/2", 0, 0], tilts=[[[[1, 1, -1, -1]] * 3] * 2] * 8
    )
    kernel = hard.mdp.transitions[2].dense
    assert [row.index(1) for row in kernel[0]] == [0, 1, 2]
    assert kernel[1][0] == (0, 0, 0, F(65, 256), F(65, 256), F(63, 256), F(63, 256))
    paid = {(h, s, a): r for h, s, a in hard.sizes.indices() if (r := hard.rewards[h][s][a])}
    sinks = {(h, s, a): r for h in range(3, 8) for s, r in [(3, 1), (4, F(1, 2))] for a in range(3)}
    assert paid == {(0, 0, 0): 1, (1, 0, 2): 1, (2, 2, 0): 1, (2, 2, 1): 1, (2, 2, 2): 1} | sinks


def test_a_repeated_layer_counts_once_against_the_limit():
    stationary = EpisodicMDP([np.eye(100)[:, None, :]] * 10_000)
    assert stationary.transitions[0] is stationary.transitions[-1]
    with pytest.raises(InputError, match="limit"):
        _ = stationary.floats
