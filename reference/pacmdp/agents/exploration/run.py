"""Algorithm 1 on a problem whose transitions are known to the simulator, and never to the learner."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Final

from numpy.random import default_rng

from pacmdp.agents.exploration.data import ExplorationData, Plan, as_planner, gathered, require_plausible
from pacmdp.agents.exploration.learner import new_learner
from pacmdp.agents.exploration.mixture import sampler
from pacmdp.agents.exploration.schedules import Schedule, schedule
from pacmdp.agents.exploration.simulation import Score, Simulation
from pacmdp.errors import InputError
from pacmdp.fast.episodic.covering import coverage
from pacmdp.fast.episodic.occupancies import reachable
from pacmdp.fast.episodic.values import suboptimality
from pacmdp.fast.sampling import MAX_COUNT
from pacmdp.model import arrays
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.episodic_mdp import EpisodicMDP
from pacmdp.numeric.encoding import to_json
from pacmdp.numeric.floats import Floats, Integers, to_floats

LONG_RUN_SECONDS: Final = 3600
Progress = Callable[[int, int], None]


@dataclass(frozen=True, eq=False)
class Mixture:
    """What Algorithm 2 returns: draw t uniformly for each episode, and follow πᵗ throughout it.

    The T policies are not stored. The run is repeated from its seed when they are asked for.
    """

    mdp: EpisodicMDP
    schedule: Schedule
    seed: int
    score: Score

    @property
    def occupancy(self) -> Floats:
        """The mixture's true occupancy, (H, S, A)."""
        return self.score.occupancy / self.schedule.episodes

    @property
    def coverage(self) -> float:
        """max_π Σ μ^π/μ over the reachable triples."""
        return coverage(self.mdp, self.occupancy)

    def policies(self) -> Iterator[Floats]:
        """π¹, ..., πᵀ, each (H, S, A)."""
        for block in _simulation(self.mdp, self.schedule, self.seed).blocks(self.schedule.episodes):
            yield from block

    def sample(self, episodes: int, seed: int = 0) -> Integers:
        """Algorithm 3 again: the counts (H, S, A, S) of that many fresh episodes."""
        if arrays.whole(episodes, "episodes") > MAX_COUNT:
            raise InputError("episodes", "exceed the limit of 9.2e18")
        rounds, rng = self.schedule.episodes, default_rng([arrays.whole(seed, "seed"), 2])
        draws = sampler(self.mdp.start_floats, self.mdp.floats, rounds, [int(episodes)], rng)
        for block in _simulation(self.mdp, self.schedule, self.seed).blocks(rounds):
            draws.add(block)
        return draws.draw()[0]


@dataclass(frozen=True, eq=False)
class Exploration:
    """`data` and `plan` are the learner's. `mixture` and `gap` are judged with the true model.

    Without rewards there is no plan; without transitions there is no gap; saved data has no mixture.
    """

    data: ExplorationData
    mixture: Mixture | None = None
    plan: Plan | None = None
    gap: float | None = None
    in_reward_range: dict[str, float | None] | None = None
    """The gap and the plan's three bounds in the user's units, if the problem has a `reward_range`."""

    def to_json(self) -> dict[str, Any]:
        planned, plan, mixture = self.data.schedule, self.plan, self.mixture
        report = {key: plan and getattr(plan, key) for key in Plan.__dataclass_fields__}
        report |= {"gap": self.gap, "coverage": mixture and mixture.coverage}
        report["best_coverage"] = mixture and int(reachable(mixture.mdp).sum())
        report |= {key: getattr(planned, key) for key in ("episodes", "samples", "variant", "agent", "setting")}
        report["played"] = self.data.played
        steering = planned.steering
        own = {"l0": steering.logarithm, "c": steering.c, "eta": steering.eta}
        report |= {"delta": planned.delta, "constants": own if planned.agent == "algorithm-2" else None}
        report["in_reward_range"] = self.in_reward_range
        encoded: dict[str, Any] = to_json(report)
        return encoded


def explore(
    problem: EpisodicProblem,
    *,
    episodes: int | None = None,
    samples: int | None = None,
    variant: str = "sound",
    agent: str = "algorithm-2",
    planner: str | None = None,
    known_start: bool = False,
    seed: int = 0,
    allow_long: bool = False,
    progress: Progress | None = None,
) -> Exploration:
    """Explore without the problem's rewards, then plan for them if it has any.

    Args:
        episodes: T, the rounds of Algorithm 2 or of a baseline.
        samples: N, the episodes of Algorithm 3. With neither, both are the theorem's.
        variant: "sound" or "printed".
        agent: "algorithm-2", "uniform", "rf-ucrl" or "rf-express".
        planner: See `ExplorationData.plan`.
        known_start: Tell the learner the start law.
        allow_long: Run even if that is expected to take over an hour.
        progress: Called with (percent done, 100).
    """
    planned = schedule_for(problem, episodes, samples, variant, agent, known_start)
    if planner is not None:
        as_planner(planner, planned)
    if planned.expected_seconds > LONG_RUN_SECONDS and not allow_long:
        raise InputError(
            "budget",
            f"{planned} would take about {planned.expected_time}; give fewer episodes "
            "(--episodes T --samples N), or allow a long run (--allow-long)",
        )
    mdp, seed = problem.mdp, arrays.whole(seed, "seed")
    simulation, rng = _simulation(mdp, planned, seed), default_rng([seed, 1])
    draws = sampler(mdp.start_floats, mdp.floats, planned.episodes, planned.data_sets, rng)
    done = 0
    for block in simulation.blocks(planned.episodes):
        draws.add(block)
        before, done = done, done + len(block)
        if progress is not None:
            for percent in range(100 * before // planned.episodes, 100 * done // planned.episodes):
                progress(percent + 1, 100)
    data = gathered(planned, simulation.learner.transition_counts(), draws.draw(), rng)
    data = replace(data, state_names=problem.state_names, action_names=problem.action_names)
    mixture = Mixture(mdp, planned, seed, simulation.score)
    if not problem.has("rewards"):
        return Exploration(data, mixture)
    return replace(_planned(problem, data, planner), mixture=mixture)


def plan_for(problem: EpisodicProblem, data: ExplorationData, planner: str | None = None) -> Exploration:
    """Plan for the problem's rewards on earlier data. Its transitions, if it has any, only judge the result."""
    if EpisodicProblem.expected(problem).sizes != data.schedule.sizes:
        raise InputError(
            "rewards", f"have (H, S, A) = {problem.sizes.shape}, but the data have {data.counts.shape[:3]}"
        )
    for key, ours, theirs in (
        ("states", problem.state_names, data.state_names),
        ("actions", problem.action_names, data.action_names),
    ):
        if ours and theirs and ours != theirs:
            raise InputError(key, "differ in name or order from those in the exploration data")
    if any(map(problem.has, ("transitions", "start", "start_state"))):
        require_plausible(data.counts[0].sum(axis=(1, 2)), to_floats(problem.start), "start")
    if problem.has("transitions"):
        require_plausible(data.counts, problem.mdp.floats, "transitions")
    return _planned(problem, data, planner)


def _planned(problem: EpisodicProblem, data: ExplorationData, planner: str | None) -> Exploration:
    rewards, sizes = to_floats(problem.rewards), data.schedule.sizes
    plan = data.plan(rewards, planner)
    gap = suboptimality(problem.mdp, rewards, plan.policy) if problem.has("transitions") else None
    if not problem.has("reward_range"):
        return Exploration(data, plan=plan, gap=gap)
    convert = problem.reward_range.convert
    converted = {
        "gap": None if gap is None else convert(gap, 0),
        "gap_bound": convert(plan.gap_bound, 0),
        "value_lower": convert(plan.value_lower, sizes.horizon),
        "optimum_upper": convert(plan.optimum_upper, sizes.horizon),
    }
    return Exploration(data, plan=plan, gap=gap, in_reward_range=converted)


def schedule_for(
    problem: EpisodicProblem,
    episodes: int | None = None,
    samples: int | None = None,
    variant: str = "sound",
    agent: str = "algorithm-2",
    known_start: bool = False,
) -> Schedule:
    """What `explore` would do. A problem with no `setting` is reward-free."""
    return schedule(
        EpisodicProblem.expected(problem).mdp.sizes,
        delta=problem.delta,
        epsilon=problem.epsilon if problem.has("epsilon") else None,
        episodes=episodes,
        samples=samples,
        setting=problem.setting if problem.has("setting") else "free",
        reward_count=problem.reward_count,
        variant=variant,
        agent=agent,
        known_start=problem.start if known_start else None,
    )


def _simulation(mdp: EpisodicMDP, planned: Schedule, seed: int) -> Simulation:
    learner = new_learner(mdp.sizes.shape, planned.steering)
    return Simulation(mdp.start_floats, mdp.floats, learner, default_rng([seed, 0]))
