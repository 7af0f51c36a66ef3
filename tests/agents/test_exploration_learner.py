from fractions import Fraction

import numpy as np
import pytest

from pacmdp import InputError
from pacmdp.agents.exploration import OnlineLearner, Steering
from pacmdp.agents.exploration.learner import learn, new_learner
from pacmdp.agents.exploration.simulation import Simulation, choose
from pacmdp.certified.projection import certified_projection
from pacmdp.exact import episodic as exact
from pacmdp.fast import episodic as fast
from pacmdp.model.episodic_environments import chain, combination_lock
from pacmdp.model.episodic_mdp import Sizes
from pacmdp.numeric.floats import to_floats

MDP = chain(3, 3, "1/4").replace(start=["1/2", "1/2", 0]).mdp


def episode(mdp, policy, rng):
    """Draws in the order that the compiled simulation does."""
    states, actions = [choose(mdp.start_floats[None], 0, rng.random())], []
    for h in range(len(policy)):
        actions.append(choose(policy[h], states[-1], rng.random()))
        states.append(choose(np.array(mdp.floats[h, states[-1]]), actions[-1], rng.random()))
    return np.array(states), np.array(actions)


def iterate_of(learner):
    p = learner.iterate
    return (p.mass[:-1, None] * p.law[:-1]).reshape(*p.policy.shape, -1)


def in_front(first, rest):
    """One more stage, whose rows are all alike."""
    return np.concatenate([np.broadcast_to(first, rest.shape[1:])[None], rest])


@pytest.mark.parametrize("start", ["free", (0.5, 0.5, 0.0), "learned"])
@pytest.mark.parametrize("warm_up", [3, 3000])
def test_a_round_of_algorithm_2_is_the_certified_step(start, warm_up):
    rng, learner = np.random.default_rng(0), new_learner((3, 3, 2), Steering("algorithm-2", 10, 3, 1, start))
    Simulation(MDP.start_floats, MDP.floats, learner, rng).run(warm_up)
    previous, root = iterate_of(learner), learner.iterate.law[-1].copy()
    reward = to_floats(exact.exploration_rewards(learner.transition_counts().tolist(), 10))
    assert learn(learner, *episode(MDP, learner.iterate.policy, rng))
    counts, pinned = learner.transition_counts(), None if start == "free" else start
    if start == "learned":
        previous, reward = in_front(root / 2, previous), in_front(0.0, reward)
        counts, pinned = in_front(counts[0].sum(axis=(1, 2)), counts), [1, 0, 0]
    found = certified_projection(previous, reward, 3, exact.confidence_set(counts.tolist(), 1), pinned)
    assert found.gap < Fraction(1, 10**18)
    step = to_floats(found.occupancy)[-3:]
    assert np.abs(step - iterate_of(learner)).max() < min(1e-5, np.abs(step - previous[-3:]).max() / 10)


@pytest.mark.parametrize("rule", ["algorithm-2", "uniform", "rf-ucrl", "rf-express"])
def test_episode_by_episode_equals_the_compiled_run_and_its_score(rule):
    steering, rng = Steering(rule, 10, 3, 1), np.random.default_rng(1)
    simulation = Simulation(MDP.start_floats, MDP.floats, new_learner((3, 3, 2), steering), np.random.default_rng(1))
    (policies,) = simulation.blocks(200)
    learner, occupancies, visits = OnlineLearner(MDP.sizes, steering), [], []
    for policy in policies:
        assert (learner.policy == policy).all()
        occupancies.append(fast.occupancy(MDP, policy / policy.sum(axis=2, keepdims=True)))
        visits.append(learner.counts.sum(axis=3))
        learner.observe(*episode(MDP, policy, rng))
    score, occupancies, visits = simulation.score, np.array(occupancies), np.array(visits)
    assert score.occupancy == pytest.approx(occupancies.sum(axis=0), rel=1e-12)
    assert score.rarity == pytest.approx((occupancies / np.maximum(visits, 1)).sum(axis=0), rel=1e-12)
    if rule == "algorithm-2":
        assert score.offered == pytest.approx((1 / (10 + visits)).sum(axis=0), rel=1e-12)
        assert score.earned == pytest.approx((occupancies / (10 + visits)).sum(axis=0), rel=1e-12)


def test_boxes_that_are_too_small_are_seen_to_miss_the_model():
    def escapes(logarithm):
        learner = new_learner((3, 3, 2), Steering("algorithm-2", 10, 1, logarithm))
        return Simulation(MDP.start_floats, MDP.floats, learner, np.random.default_rng(0)).run(500).escapes.sum()

    assert escapes(10) == 0 < escapes(0.05)


@pytest.mark.parametrize("rule", ["rf-ucrl", "rf-express"])
def test_baselines_are_greedy_on_their_error_bounds(rule):
    learner = new_learner((3, 3, 2), Steering(rule, 1, 1, 2))
    Simulation(MDP.start_floats, MDP.floats, learner, np.random.default_rng(2)).run(300)
    counts, later = learner.transition_counts(), np.zeros(3)
    for h in (2, 1, 0):
        n = counts[h].sum(axis=2)
        rate = (2 + 3 * np.log(8 * np.e * (np.maximum(n, 1) + 1))) / np.maximum(n, 1)
        ahead = np.where(n > 0, counts[h] @ later / np.maximum(n, 1), later.mean())
        bound = 3 * np.sqrt(2 * rate) + ahead if rule == "rf-ucrl" else 15 * 9 * rate + 4 / 3 * ahead
        later = bound.max(axis=1)
        assert (learner.iterate.policy[h] * bound).sum(axis=1) == pytest.approx(later, rel=1e-12)


def test_algorithm_5_follows_the_rewards_that_it_is_given():
    learner = OnlineLearner(Sizes(1, 2, 1), Steering("algorithm-5", 0, 0.5, 1))
    for reward in ([1, 0], [1, 0], [0, 0.5]):
        learner.observe([0, 0], [1], [[reward]])
    assert learner.policy[0, 0, 0] == pytest.approx(1 / (1 + np.exp(-0.5 * 1.5)))
    with pytest.raises(InputError, match="reward"):
        learner.observe([0, 0], [1])


@pytest.mark.parametrize("seed", range(60))
def test_projection_converges_through_violent_runs(seed):
    rng = np.random.default_rng(seed)
    states, actions, horizon = rng.integers(1, (7, 5, 16)).tolist()
    mdp = combination_lock(states, actions, horizon, ["1/10", "1/100", "1/2"][seed % 3]).mdp
    c, start = 10 ** rng.uniform(0, 3), ["free", "learned", tuple(mdp.start_floats)][seed // 3 % 3]
    steering = Steering("algorithm-2", c, c * 10 ** rng.uniform(-1, 0.7), 10 ** rng.uniform(-0.5, 1.3), start)
    learner = new_learner(mdp.sizes.shape, steering)
    Simulation(mdp.start_floats, mdp.floats, learner, rng).run(400)
    mu = iterate_of(learner)
    assert mu.sum(axis=(1, 2, 3)) == pytest.approx(1, rel=1.01e-5 * horizon)
    assert mu[:-1].sum(axis=(1, 2)) == pytest.approx(mu[1:].sum(axis=(2, 3)), rel=1.01e-5, abs=0)


@pytest.mark.parametrize(("states", "actions"), [([0, 1], [0, 0]), ([0, 1, 2], [0, 0]), ([0, 1, 1], [0, -1])])
def test_malformed_trajectories_are_refused_and_leave_no_trace(states, actions):
    learner = OnlineLearner(Sizes(2, 2, 2), Steering("algorithm-2", 10, 1, 1))
    with pytest.raises(InputError):
        learner.observe(states, actions)
    assert not learner.counts.any()


@pytest.mark.parametrize(
    "change", [{"rule": "ucrl"}, {"c": 0}, {"eta": np.nan}, {"logarithm": -1}, {"start": "known"}, {"start": (1.0,)}]
)
def test_bad_steering_is_refused(change):
    with pytest.raises(InputError, match=next(iter(change))):
        OnlineLearner(Sizes(2, 2, 2), Steering(**{"rule": "algorithm-2", "c": 9, "eta": 1, "logarithm": 1} | change))
