import json
import tracemalloc
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from pacmdp import EpisodicProblem, InputError
from pacmdp.agents.exploration import Explorer, explore, explore_environment, load_data, plan_for, save_data, schedule
from pacmdp.exact import episodic as exact
from pacmdp.model.episodic_environments import chain, combination_lock
from pacmdp.model.episodic_mdp import Sizes

LOCK = combination_lock(3, 2, 3).replace(epsilon="1/2", delta="1/10", setting="agnostic")
BUDGET = ("--episodes", 2000, "--samples", "1e5")


class Walk:
    """The lock, behind reset and step."""

    def __init__(self, gymnasium=False):
        self.rng, self.gymnasium = np.random.default_rng(0), gymnasium

    def reset(self):
        self.state = 0
        return (0, {}) if self.gymnasium else 0

    def step(self, action):
        self.state = self.rng.choice(3, p=LOCK.mdp.floats[0, self.state, action])
        return (self.state, 0.0, False, False, {}) if self.gymnasium else self.state


def test_schedule_without_a_budget_is_the_theorems():
    request = {"epsilon": "1/2", "delta": "1/10", "setting": "agnostic"}
    printed = schedule(Sizes(2, 2, 2), variant="printed", **request)
    assert (printed.episodes, printed.samples) == (236_933_236, 614_130_946_080)
    assert (printed.steering.c, printed.steering.eta) == pytest.approx((162.40556, 1.7084711))
    assert (printed.steering.start, printed.earns_epsilon) == ("free", False)
    sound, longer = schedule(Sizes(2, 2, 2), **request), exact.sound_constants(Sizes(2, 2, 3), **request)
    assert (sound.episodes, sound.data_sets) == (longer.episodes, (longer.samples,) * 2)
    assert (sound.steering.start, sound.earns_epsilon) == ("learned", True)
    for less in ({"episodes": sound.episodes - 1}, {"samples": sound.samples - 1}, {"agent": "uniform"}):
        assert not replace(sound, **less).earns_epsilon
    assert (sound.steering.c, sound.steering.eta) == pytest.approx((float(longer.c), float(longer.eta)))
    assert replace(sound, episodes=10_000).steering.c == 400
    pinned = schedule(Sizes(2, 2, 2), known_start=[1, 0], **request)
    assert float(pinned.logarithm) == pytest.approx(32.72212338435946)


def test_only_a_finished_run_at_the_theorems_budget_claims_epsilon():
    bandit = EpisodicProblem(transitions=[[[[1], [1]]]], rewards=[[[0, 1]]], epsilon=1, delta="9/10")
    planned = schedule(bandit.sizes, epsilon=1, delta="9/10")
    short = explore(bandit, episodes=100, samples=planned.samples)
    assert "theorem" not in short.plan.guarantee
    assert "theorem" not in replace(short.data, schedule=planned).plan(bandit.rewards, "algorithm-4").guarantee
    counts = np.array([[[[planned.episodes], [planned.samples]]]])
    plan = replace(short.data, schedule=planned, counts=counts).plan(bandit.rewards)
    assert plan.planner == "algorithm-4"
    assert "by the repaired theorem, gap <= 1 for all rewards" in plan.guarantee


@pytest.mark.parametrize("variant", ["sound", "printed"])
@pytest.mark.parametrize("setting", ["agnostic", "free"])
def test_algorithm_4_plans_on_algorithm_3s_data_alone(variant, setting):
    result = explore(LOCK.replace(setting=setting), episodes=500, samples=10**6, variant=variant, planner="algorithm-4")
    data = result.data
    assert data.counts[0].sum() == 10**6 + 500
    used = data.planning_counts[0].sum()
    assert 400_000 < used < 500_000 if (variant, setting) == ("sound", "agnostic") else used == 10**6
    reference = exact.pessimistic_plan(data.planning_counts.tolist(), LOCK.rewards, setting, data.schedule.logarithm)
    assert result.plan.policy.tolist() == list(map(list, reference.policy))
    assert result.gap == 0 < result.plan.gap_bound < 0.05


def test_rewards_do_not_change_the_exploration_and_the_seed_does():
    first, blind, other = (
        explore(problem, episodes=300, samples=300, seed=seed).data.counts
        for problem, seed in ((LOCK, 1), (LOCK.replace(rewards=None), 1), (LOCK, 2))
    )
    assert (first == blind).all()
    assert (first != other).any()


def test_mixture_replays_its_policies_and_coverage_is_exact():
    mixture = explore(LOCK, episodes=40, samples=0).mixture
    measures = [np.array(exact.occupancy(LOCK.mdp, policy), dtype=object) for policy in mixture.policies()]
    assert len(measures) == 40
    assert mixture.coverage == pytest.approx(float(exact.coverage(LOCK.mdp, (sum(measures) / 40).tolist())))


def test_memory_does_not_grow_with_the_episodes():
    def peak(episodes):
        tracemalloc.start()
        explore(LOCK, episodes=episodes, samples=10**9)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(200_000) < 1.2 * peak(20_000)


def test_bound_shrinks_with_the_root_of_the_data_and_is_trivial_without_any():
    bounds = [explore(LOCK, episodes=500, samples=n).plan.gap_bound for n in (10**6, 10**10, 10**18)]
    assert 50 < bounds[0] / bounds[1] < 100
    assert 0 < bounds[2] < 1e-7
    nothing = Explorer(schedule(LOCK.sizes, delta="1/10", episodes=5, samples=5)).data()
    assert nothing.plan(LOCK.rewards).gap_bound == pytest.approx(3)


def test_a_stack_of_rewards_gives_what_each_gives_alone():
    data, rewards = (
        explore(chain(3, 3).replace(delta="1/10"), episodes=500, samples=10**6).data,
        np.random.default_rng(0).random((5, 3, 3, 2)),
    )
    for planner in ("certified", "algorithm-4"):
        together = data.plan(rewards, planner)
        for i, reward in enumerate(rewards):
            alone = data.plan(reward, planner)
            assert (alone.policy == together.policy[i]).all()
            assert alone.gap_bound == pytest.approx(together.gap_bound[i])
    with pytest.raises(InputError, match="outside"):
        data.plan(rewards + 1)


@pytest.mark.parametrize("gymnasium", [False, True])
def test_environment_that_only_resets_and_steps(gymnasium):
    planned = schedule(LOCK.sizes, delta="1/10", setting="agnostic", episodes=1000, samples=2001)
    data = explore_environment(Walk(gymnasium), planned)
    plan = data.plan(LOCK.rewards)
    assert (data.counts.sum(axis=(1, 2, 3)) == 3001).all()
    assert exact.suboptimality(LOCK.mdp, LOCK.rewards, plan.policy.tolist()) == 0 < plan.gap_bound < 0.6


def test_termination_absorbs_and_early_truncation_is_refused():
    class Ends(Walk):
        def step(self, action):
            self.state += 1
            return self.state, 0.0, *self.flags, {}

    environment, explorer = Ends(True), Explorer(schedule(LOCK.sizes, delta="1/10", episodes=1, samples=0))
    environment.flags = False, True
    with pytest.raises(InputError, match="truncated"):
        explorer.play(environment)
    environment.flags = True, False
    explorer.play(environment)
    assert explorer.data().counts.sum(axis=(1, 2)).tolist() == [[0, 1, 0]] * 3
    with pytest.raises(InputError, match="one too many"):
        explorer.play(environment)


def test_saved_data_are_read_back_whole(tmp_path):
    named = LOCK.replace(states=["a", "b", "c"], reward_count=7)
    data = explore(named, episodes=100, samples=10**18, known_start=True).data
    save_data(data, tmp_path / "data.json")
    again = load_data(tmp_path / "data.json")
    assert (again.schedule, again.state_names) == (data.schedule, ("a", "b", "c"))
    assert (again.counts == data.counts).all()
    assert (again.planning_counts == data.planning_counts).all()
    with pytest.raises(InputError, match="exists already"):
        save_data(data, tmp_path / "data.json")


STORED = {
    "format": "pacmdp-exploration/1", "variant": "sound", "agent": "uniform", "setting": "free", "delta": "1/10",
    "reward_count": 1, "episodes": 1, "samples": 2,
    "counts": [[[[1, 2]], [[0, 0]]], [[[1, 0]], [[2, 0]]]],
    "planning_counts": [[[[0, 2]], [[0, 0]]], [[[0, 0]], [[2, 0]]]],
}  # fmt: skip


def test_first_format_still_opens(write_json):
    assert load_data(write_json(STORED)).schedule.delta == Fraction(1, 10)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": "pacmdp/1"}, "format"),
        ({"sample": 2}, "did you mean 'samples'"),
        ({"delta": None}, "delta: is missing"),
        ({"samples": 1}, "more episodes"),
        ({"counts": [[[[2, 1]], [[0, 0]]], [[[1, 0]], [[2, 0]]]]}, r"counts\[1\]\[0\]"),
        ({"planning_counts": [[[[0, 10**30]], [[0, 0]]], [[[0, 0]], [[2, 0]]]]}, "exceed counts"),
        ({"variant": ["sound"]}, "variant"),
    ],
)
def test_damaged_data_are_refused(write_json, changes, message):
    with pytest.raises(InputError, match=message):
        load_data(write_json(STORED | changes))


def test_command_explores_saves_and_plans_later(cli, write_json, tmp_path):
    saved = tmp_path / "data.json"
    report = json.loads(cli("explore", write_json(LOCK), *BUDGET, "--json", "--save", saved).stdout)
    assert np.shape(report["policy"]) == (3, 3)
    assert report["gap"] == 0 < report["gap_bound"] < 0.1
    assert report["best_coverage"] == 12 < report["coverage"] < 20
    only_rewards = write_json({"kind": "episodic", "rewards": LOCK.to_json()["rewards"]}, "rewards.json")
    later = json.loads(cli("explore", only_rewards, "--data", saved, "--json").stdout)
    assert later == report | {"gap": None, "coverage": None, "best_coverage": None}
    for problem in (combination_lock(3, 2, 4), combination_lock(4, 2, 3)):
        assert "but the data have" in cli("explore", write_json(problem), "--data", saved).stderr


def test_data_with_states_in_another_order_are_refused(cli, write_json, tmp_path):
    cli("explore", write_json(LOCK.replace(states=list("abc"))), *BUDGET, "--save", tmp_path / "data.json")
    result = cli("explore", write_json(LOCK.replace(states=list("bac"))), "--data", tmp_path / "data.json")
    assert (result.exit_code, "order" in result.stderr) == (2, True)


def test_command_states_the_theorems_budget_and_refuses_a_long_run(cli, write_json):
    result = cli("explore", write_json(LOCK.replace(epsilon="1/4")), "--variant", "printed", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "T = 11,759,265,080 episodes and N = 27,093,346,744,164 samples" in result.stderr
    assert "--allow-long" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--episodes", 5), "samples: is missing"),
        (("--episodes", 0, "--samples", 5), "episodes: must be positive"),
        (("--episodes", "2.5", "--samples", 5), "whole number"),
        (("--episodes", 5, "--samples", "1e19"), "exceed the limit"),
        ((*BUDGET, "--variant", "print"), "did you mean 'printed'"),
        ((*BUDGET, "--agent", "RF-UCRL"), "did you mean 'rf-ucrl'"),
        ((*BUDGET, "--planner", "greedy"), "planner"),
        ((*BUDGET, "--delta", 1), "delta"),
        ((*BUDGET, "--data", "data.json"), "cannot be combined"),
    ],
)
def test_command_refuses_bad_requests(cli, write_json, arguments, message):
    result = cli("explore", write_json(LOCK), *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_data_saved_by_the_first_release_still_give_a_plan():
    data = load_data(Path(__file__).parent / "stored" / "exploration-1.json")
    plan = data.plan(combination_lock(2, 2, 2).rewards)
    assert data.counts[0].sum() == 100_100
    assert 0.88 < plan.value_lower < 0.9 < plan.optimum_upper < 0.92


def test_a_step_with_an_old_style_done_is_refused():
    class Old(Walk):
        def step(self, action):
            return super().step(action), 0.0, True, {}

    with pytest.raises(InputError, match="returned 4 values"):
        explore_environment(Old(), schedule(LOCK.sizes, delta=0.1, episodes=5, samples=5))


@pytest.mark.parametrize("samples", [1000, 10**18])
def test_data_from_another_mdp_are_refused(samples):
    data = explore(LOCK, episodes=1000, samples=samples).data
    assert plan_for(LOCK, data).to_json()["played"] == 1000 + samples
    with pytest.raises(InputError, match=r"transitions\[0\]\[0\]\[1\]: cannot have produced"):
        plan_for(combination_lock(3, 2, 3, slip="1/2"), data)
    with pytest.raises(InputError, match="start: cannot have produced"):
        plan_for(EpisodicProblem(rewards=LOCK.rewards, start=["1/2", "1/2", 0]), data)


def test_algorithm_4_needs_samples():
    assert explore(LOCK, episodes=100, samples=0, variant="printed").plan.planner == "certified"
    with pytest.raises(InputError, match="there are none"):
        explore(LOCK, episodes=100, samples=0, planner="algorithm-4")


def test_no_output_replaces_an_input(cli, write_json):
    file = write_json(LOCK)
    for command in (["explore", file, *BUDGET, "--save"], ["compute", "optimal-value", file, "-o"]):
        assert "same file as an input" in cli(*command, file, "--force").stderr
    assert json.loads(file.read_text()) == LOCK.to_json()
