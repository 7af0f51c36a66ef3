from fractions import Fraction as F

import gymnasium
import numpy as np
import pytest

from pacmdp import InputError, compute, estimate, evaluate, exact, explore, from_json
from pacmdp.importing import from_arrays, from_gymnasium

IDS = ["FrozenLake-v1", "FrozenLake8x8-v1", "CliffWalking-v1", "CliffWalkingSlippery-v1", "Taxi-v4"]


def iterate_on_table(table, gamma, sweeps):
    """Value iteration on Gymnasium's own lists, with nothing added after a terminated outcome."""
    rows = [(s, a, *outcome) for s in table for a in table[s] for outcome in table[s][a]]
    s, a, p, following, reward, ended = map(np.array, zip(*rows, strict=True))
    v = np.zeros(len(table))
    for _ in range(sweeps):
        q = np.zeros((len(table), len(table[0])))
        np.add.at(q, (s, a), p * (reward + gamma * ~ended * v[following]))
        v = q.max(axis=1)
    return v


@pytest.mark.parametrize("name", IDS)
def test_optimal_values_are_in_the_environments_units(name):
    expected = iterate_on_table(gymnasium.make(name).unwrapped.P, 0.9, 400)
    problem = from_json(from_gymnasium(name).discounted("9/10", rescale_rewards=True).to_json())
    for backend in ("exact", "float"):
        found = np.array(compute("optimal-value", problem, backend=backend).value, float)
        np.testing.assert_allclose(found[: len(expected)], expected, rtol=0, atol=1e-11)


def test_episodic_values():
    expected = iterate_on_table(gymnasium.make("FrozenLake-v1").unwrapped.P, 1, 10)
    found = compute("optimal-value", from_gymnasium("FrozenLake-v1").episodic(10)).value[0]
    np.testing.assert_allclose(np.array(found, float), expected, rtol=1e-13)


def test_rewards_are_rescaled_only_on_request():
    model = from_gymnasium("CliffWalking-v1")
    for pose in (lambda: model.discounted(0.9), lambda: model.episodic(3)):
        with pytest.raises(InputError, match=r"from -100 to 0.*--rescale-rewards"):
            pose()
    assert not from_gymnasium("FrozenLake-v1").discounted(0.9, rescale_rewards=True).has("reward_range")


@pytest.mark.parametrize("backend", ["exact", "float"])
def test_every_value_quantity_gives_the_users_units(backend):
    problem = from_gymnasium("CliffWalking-v1").discounted("9/10", policy="optimal", rescale_rewards=True)
    best = -10 * (1 - F(9, 10) ** 13)
    expected = best if backend == "exact" else pytest.approx(float(best))
    optimal, q, v = (compute(name, problem, backend=backend) for name in ("optimal-value", "action-value", "value"))
    assert [optimal.value[36], q.value[0][36][0], v.details["in_reward_range"][0][0][36]] == [expected] * 3
    rescaled = [float(v.value[0][0][36]), float(optimal.details["rescaled"][36])]
    assert rescaled == pytest.approx([float(best + 1000) / 100] * 2)
    with pytest.raises(InputError, match="low below high"):
        problem.replace(reward_range=[1, 1])


@pytest.mark.parametrize("backend", ["exact", "float"])
def test_episodic_values_are_in_the_users_units(backend):
    """With the goal 13 steps away, the best that 5 steps can do is to pay 1 for each; going right costs 100."""
    problem = from_gymnasium("CliffWalking-v1").episodic(5, rescale_rewards=True)
    problem = from_json(problem.replace(policy=[[1] * problem.states] * 5).to_json())
    found = {
        name: compute(name, problem, backend=backend) for name in ("optimal-value", "optimal-q", "value", "q", "gap")
    }
    assert found["optimal-value"].to_numpy()[:, 36] == pytest.approx([-5, -4, -3, -2, -1])
    assert found["optimal-q"].to_numpy()[0, 36, :2] == pytest.approx([-5, -104])
    assert [found["value"].details["return"], found["q"].value[4][36][1]] == pytest.approx([-500, -100])
    assert [found["gap"].value, found["gap"].details["rescaled"]] == pytest.approx([495, 4.95])


def test_both_agents_report_in_the_users_units():
    model = from_arrays([[[0.5, 0.5]], [[0.5, 0.5]]], [-4, 6], layout="S,A,S")
    problem = model.discounted(0.5, policy=[0, 0], rescale_rewards=True)
    run = evaluate(problem)
    for result in (run, estimate(problem.replace(counts=run.counts))):
        assert result.in_reward_range["error_bound"] == pytest.approx(10 * run.guarantee.error_bound)
        assert abs(result.in_reward_range["values"][0][0] - [-3, 7]).max() <= result.in_reward_range["error_bound"] <= 1
    explored = explore(model.episodic(3, rescale_rewards=True), episodes=10, samples=10**8).to_json()["in_reward_range"]
    assert -2.1 < explored["value_lower"] < -2 < explored["optimum_upper"] < -1.9
    assert explored["gap_bound"] == pytest.approx(explored["optimum_upper"] - explored["value_lower"])


@pytest.mark.parametrize(("name", "states"), [("FrozenLake-v1", 16), ("CliffWalking-v1", 38), ("Taxi-v4", 401)])
def test_a_restart_makes_the_model_communicate(name, states):
    model = from_gymnasium(name)
    assert not exact.is_communicating(model.transitions)
    continuing = model.restarting()
    assert (continuing.states, exact.is_communicating(continuing.transitions)) == (states, True)
    assert continuing.transitions.dense[-1] == (continuing.start,) * model.actions


def test_a_restart_keeps_the_numbers_of_states_as_names():
    problem = from_gymnasium("CliffWalking-v1").restarting().discounted("1/2", rescale_rewards=True)
    assert (problem.state_names[problem.start_state], problem.state_names[-1]) == ("s36", "end")
    lap = -2 * (1 - F(1, 2**13))  # 13 steps to the goal, then a free one back to the start
    assert compute("optimal-value", problem).value[problem.start_state] == lap / (1 - F(1, 2**14))


def test_a_state_may_be_entered_with_and_without_termination():
    model = from_gymnasium([[[(0.5, 0, 1, True), (0.5, 0, 1, False)]]])
    assert compute("optimal-value", model.discounted("1/2")).value == (F(4, 3), 0)


def test_options_and_start():
    model = from_gymnasium("FrozenLake-v1", options={"is_slippery": False}, start=14)
    assert model.discounted(0.9).start_state == 14
    assert compute("optimal-value", model.discounted(0.9)).value[0] == F(9, 10) ** 5


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (lambda: "FrozenLak-v1", "FrozenLake"),
        (lambda: "Blackjack-v1", "no table P"),
        (lambda: gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle"),
        (lambda: gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), abs), "TransformReward"),
        (lambda: {0: {0: [(0.5, 0, 0, False)]}}, "state 0, action 0: sums to 1/2"),
        (lambda: {0: {0: [(1, 1, 0, False)]}}, "out of range"),
        (lambda: {0: {0: [(1, 0, 0)]}}, "expected 4"),
        (lambda: {0: {0: [(1, 0, 0, "no")]}}, "True or False"),
        (lambda: {0: {0: [], 1: [(1, 0, 0, False)]}}, "state 0, action 0: has no transitions"),
        (dict, "no states"),
        (lambda: 3, "expected a list"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(InputError, match=message):
        from_gymnasium(source())
