"""An agent that is driven step by step, in an environment whose transitions it never sees."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from pacmdp.agents.evaluation import stopping
from pacmdp.agents.evaluation.estimates import MOST_STEPS, Estimator, Guarantee
from pacmdp.agents.evaluation.sampler import Evidence
from pacmdp.agents.evaluation.samplers import find_sampler
from pacmdp.agents.evaluation.stepping import CHOOSE, LEARN, Memory, World, adopt, behaviour, walk
from pacmdp.agents.evaluation.tasks import Tasks
from pacmdp.errors import InputError, suggestion
from pacmdp.fast.discounted.least_flow import NO_PAIR
from pacmdp.model import arrays
from pacmdp.model.problem import Problem, Target
from pacmdp.numeric.floats import Floats, Integers
from pacmdp.numeric.rational import Scalar

_UNKNOWN_WORLD: Final = World(np.zeros((0, 0, 0), np.int64), np.zeros((0, 0, 0)))
_NO_CHANCE: Final = np.zeros((1, 2))
_SHORTEST_GAP: Final = 20


@dataclass(frozen=True)
class Settings:
    """Which agent runs, and how. Without `replan_every`, plans grow further apart as the run goes on."""

    agent: str = "mr-nas"
    variant: str = "sound"
    stop: str = "sharp"
    replan_every: int | None = None

    def __post_init__(self) -> None:
        find_sampler(self.agent, self.variant)
        if self.stop not in stopping.RULES:
            raise InputError("stop", f"unknown rule {self.stop!r}; {suggestion(str(self.stop), stopping.RULES)}")
        if self.replan_every is not None:
            self.__dict__["replan_every"] = arrays.whole(self.replan_every, "replan_every")
            if not self.replan_every:
                raise InputError("replan_every", "must be at least 1")


@dataclass
class Clock:
    """Steps taken, when the agent next plans and next tests its rule, and what the last test said."""

    steps: int = 0
    next_review: int = 0
    next_test: int = 0
    stopped: bool = False


class Agent:
    """Call `act`, move, call `observe`, and repeat until `should_stop`; then read `values` and `guarantee`."""

    def __init__(
        self,
        states: int,
        actions: int,
        *,
        targets: Sequence[Target],
        gamma: Scalar,
        delta: Scalar,
        epsilon: Scalar | None = None,
        agent: str = "mr-nas",
        variant: str = "sound",
        stop: str = "sharp",
        replan_every: int | None = None,
        seed: int = 0,
    ) -> None:
        self.settings = Settings(agent, variant, stop, replan_every)
        self.sampler = find_sampler(agent, variant)
        self.problem = Problem(
            counts=_no_counts(states, actions), targets=targets, gamma=gamma, delta=delta, epsilon=epsilon
        )
        self.tasks = Tasks(self.problem, boxed=(variant, stop) == ("sound", "sharp"))
        self.estimator = Estimator(self.tasks, self.problem.delta, self.sampler.pseudo_count)
        self.rule = stopping.make_rule(stop, self.problem, self.estimator)
        self.rng = np.random.default_rng(arrays.whole(seed, "seed"))
        self.clock = Clock()

        states, actions = shape = self.problem.shape
        learners = len(self.tasks.all) if self.sampler.successor_features else 0
        self.basis: Integers = np.full(states, NO_PAIR)
        self.memory = Memory(
            counts=np.zeros((*shape, states), np.int64),
            pair_visits=np.zeros(shape, np.int64),
            state_visits=np.zeros(states, np.int64),
            plan=np.empty(shape),
            plan_weight=np.ones(states),
            successors=np.ones((learners, *shape)),
            preferences=np.full(shape, 1 / actions),
            levels=np.full((states, 2), 1 / actions),
        )
        self.review()

    def act(self, state: int) -> int:
        """Draw the action to play in `state`."""
        state = arrays.index(state, "state", self.tasks.shape[0], "state")
        return self.run(_UNKNOWN_WORLD, CHOOSE, (state, 0, 0), self.rng.random((1, 2)))[0]

    def observe(self, state: int, action: int, next_state: int) -> None:
        """Learn from a transition. The action need not be the agent's own, and the environment may be reset."""
        states, actions = self.tasks.shape
        transition = (
            arrays.index(state, "state", states, "state"),
            arrays.index(action, "action", actions, "action"),
            arrays.index(next_state, "next_state", states, "state"),
        )
        self.run(_UNKNOWN_WORLD, LEARN, transition, _NO_CHANCE)
        self.tick(1)

    def should_stop(self) -> bool:
        """Whether the stopping rule was tested at the present counts, and fired."""
        return self.clock.stopped

    @property
    def steps(self) -> int:
        return self.clock.steps

    @property
    def counts(self) -> Integers:
        """A copy of N(s,a,s')."""
        return self.memory.counts.copy()

    def policy(self) -> Floats:
        """The law of the next action in each state, forcing included, as `[s][a]`."""
        return behaviour(self.memory, self.sampler.forcing)

    def values(self) -> tuple[Floats, ...]:
        """V̂ as `[target][reward][s]`, with the one-hot rewards for a set that is not finite."""
        return self.estimator.values(self.memory.counts)

    def guarantee(self) -> Guarantee:
        """What the counts so far prove about `values`."""
        # Theorem 5.2 is about raw frequencies only.
        earned = self.clock.stopped and (self.settings.stop == "sharp" or not self.sampler.pseudo_count)
        return self.estimator.guarantee(self.memory.counts, self.problem.epsilon if earned else None)

    def run(self, world: World, stages: int, transition: tuple[int, int, int], uniforms: Floats) -> tuple[int, int]:
        """For simulators: `stepping.walk` on this agent's memory."""
        tasks, forcing = self.tasks, self.sampler.forcing
        return walk(self.memory, forcing, tasks.policies, tasks.gamma, world, stages, transition, uniforms)

    def tick(self, steps: int) -> None:
        """For simulators: `steps` more transitions are in the memory."""
        self.clock.steps += steps
        if self.clock.stopped or self.clock.steps >= self.clock.next_review:
            self.review()

    def review(self) -> None:
        """Test the stopping rule, plan, and decide when to do so again."""
        clock, memory, factor = self.clock, self.memory, math.inf
        if clock.stopped or clock.steps >= clock.next_test:
            verdict = self.rule(memory.counts)
            clock.stopped, factor = verdict.stop, verdict.factor
            clock.next_test = clock.steps + self.rule.pause(clock.steps, factor)
        if clock.steps < clock.next_review:
            return
        if self.sampler.replans or not clock.steps:
            evidence = Evidence(self.tasks, memory.counts, memory.pair_visits, clock.steps, self.basis)
            adopt(self.sampler.plan(evidence), self.sampler.joint_forcing, memory.plan, memory.plan_weight)
        gap = self.settings.replan_every or max(_SHORTEST_GAP, stopping.approach(clock.steps, factor))
        idle = self.settings.stop == "never" and not self.sampler.replans
        clock.next_review = MOST_STEPS if idle else clock.steps + gap


def _no_counts(states: int, actions: int) -> list[list[dict[int, int]]]:
    states, actions = arrays.whole(states, "states"), arrays.whole(actions, "actions")
    if not (states and actions and states <= arrays.MAX_STATES and states**2 * actions <= arrays.MAX_ENTRIES):
        limits = f"at most {arrays.MAX_STATES:,} states and {arrays.MAX_ENTRIES:,} entries in [s][a][s']"
        raise InputError("states", f"expected at least one state and one action, and {limits}")
    return [[{}] * actions] * states
