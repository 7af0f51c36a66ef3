"""The same algorithms one episode at a time, for an environment that can only be reset and stepped."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.random import default_rng

from pacmdp.agents.exploration.data import ExplorationData, gathered
from pacmdp.agents.exploration.learner import Steering, learn, new_learner
from pacmdp.agents.exploration.schedules import Schedule
from pacmdp.agents.exploration.simulation import choose
from pacmdp.errors import AccuracyError, InputError
from pacmdp.fast.episodic import shapes
from pacmdp.fast.episodic.projection import NOT_CONVERGED
from pacmdp.fast.sampling import binomial
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import Sizes
from pacmdp.numeric.floats import Floats, Integers


class Environment(Protocol):
    """Each method returns the new state, counted from 0, or Gymnasium's tuple that starts with it."""

    def reset(self) -> Any: ...

    def step(self, action: Any, /) -> Any: ...


class OnlineLearner:
    """Algorithm 2 or a baseline; or Algorithm 5 alone, which is told each round's reward."""

    def __init__(self, sizes: Sizes, steering: Steering) -> None:
        self._sizes, self._needs_reward = sizes, steering.rule == "algorithm-5"
        self._learner = new_learner(sizes.shape, steering)

    @property
    def policy(self) -> Floats:
        """πᵗ, as (H, S, A)."""
        return self._learner.iterate.policy.copy()

    @property
    def counts(self) -> Integers:
        return self._learner.transition_counts()

    def observe(self, states: Sequence[int], actions: Sequence[int], reward: Array | None = None) -> None:
        """Learn from one episode of `policy`: H + 1 states, H actions, and for Algorithm 5 a reward (H, S, A)."""
        path = _trajectory(self._sizes, states, actions)
        if self._needs_reward != (reward is not None):
            raise InputError("reward", "is given each round to Algorithm 5, and to no other learner")
        if reward is not None:
            self._learner.set_reward(shapes.finite(reward, "reward", self._learner.iterate.policy.shape))
        if not learn(self._learner, *path):
            raise AccuracyError(NOT_CONVERGED)


class Explorer:
    """Algorithms 2 and 3. Until `done`, play one episode of `policy` and `observe` it.

    Algorithm 3's episodes of πᵗ are played in round t, so that no policy is stored. They have the law of
    draws from the final mixture, and the learner does not see them.
    """

    def __init__(self, schedule: Schedule, seed: int = 0) -> None:
        self._schedule, self._seed = schedule, arrays.whole(seed, "seed")
        self._rng = default_rng([self._seed, 1])
        self._learner = OnlineLearner(schedule.sizes, schedule.steering)
        self._tables = [self._learner.counts for _ in schedule.data_sets]
        self._rounds_left, self._left = schedule.episodes, list(schedule.data_sets)
        self._due = self._shares()

    @property
    def done(self) -> bool:
        return self._rounds_left == 0

    @property
    def policy(self) -> Floats:
        """The policy for the next episode, as (H, S, A)."""
        return self._learner.policy

    def observe(self, states: Sequence[int], actions: Sequence[int]) -> None:
        """Take in one episode: H + 1 states and H actions."""
        if self.done:
            raise InputError("episode", f"is one too many; the schedule has {self._schedule}")
        for i, table in enumerate(self._tables):
            if self._due[i]:
                visited, taken = _trajectory(self._schedule.sizes, states, actions)
                table[np.arange(len(taken)), visited[:-1], taken, visited[1:]] += 1
                self._due[i] -= 1
                return
        self._learner.observe(states, actions)
        self._rounds_left -= 1
        self._due = self._shares()

    def play(self, environment: Environment) -> None:
        """Play and observe one episode. A state in which Gymnasium terminates is kept until stage H."""
        sizes, policy = self._schedule.sizes, self.policy
        states, actions, ended = [_state(environment.reset(), sizes)], [], False
        for h, uniform in enumerate(self._rng.random(sizes.horizon).tolist()):
            actions.append(choose(policy[h], states[-1], uniform))
            outcome = states[-1] if ended else environment.step(actions[-1])
            states.append(_state(outcome, sizes))
            if isinstance(outcome, tuple):
                if len(outcome) != 5:  # an older `done` could mean either ending, and ignoring it would mislead
                    expected = "the next state alone, or (state, reward, terminated, truncated, info)"
                    raise InputError("environment", f"step returned {len(outcome)} values; expected {expected}")
                ended = bool(outcome[2])
                if outcome[3] and not ended and h + 1 < sizes.horizon:
                    raise InputError("environment", f"was truncated after {h + 1} steps, before the horizon")
        self.observe(states, actions)

    def data(self) -> ExplorationData:
        """What has been seen so far. Its `gap_bound` is valid whenever the run is stopped."""
        return gathered(self._schedule, self._learner.counts, self._tables, default_rng([self._seed, 2]))

    def _shares(self) -> list[int]:
        if self.done:
            return [0] * len(self._left)
        later = float(self._rounds_left - 1)
        shares = [binomial(self._rng, left, 1.0, later) if left else 0 for left in self._left]
        self._left = [left - share for left, share in zip(self._left, shares, strict=True)]
        return shares


def explore_environment(environment: Environment, schedule: Schedule, seed: int = 0) -> ExplorationData:
    """Run the whole schedule: T + N episodes. The environment's own randomness is the caller's to seed."""
    explorer = Explorer(schedule, seed)
    while not explorer.done:
        explorer.play(environment)
    return explorer.data()


def _state(outcome: object, sizes: Sizes) -> int:
    return _index(outcome[0] if isinstance(outcome, tuple) else outcome, "environment", sizes.states, "state")


def _index(raw: object, place: str, size: int, noun: str) -> int:
    if isinstance(raw, int | np.integer) and 0 <= raw < size:
        return int(raw)
    return arrays.index(raw, place, size, noun)


def _trajectory(sizes: Sizes, states: Sequence[int], actions: Sequence[int]) -> tuple[Integers, Integers]:
    visited = [_index(s, "states", sizes.states, "state") for s in arrays.items(states, "states", sizes.horizon + 1)]
    taken = [_index(a, "actions", sizes.actions, "action") for a in arrays.items(actions, "actions", sizes.horizon)]
    return np.array(visited, dtype=np.int64), np.array(taken, dtype=np.int64)
