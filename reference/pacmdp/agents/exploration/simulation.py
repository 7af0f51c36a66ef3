"""A learner run against a known model, in compiled blocks of episodes.

The model draws the trajectories and keeps the score. It never reaches the learner.
"""

from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np
from numpy.random import Generator

from pacmdp.agents.exploration.learner import Learner, learn
from pacmdp.errors import AccuracyError
from pacmdp.fast.episodic.projection import NOT_CONVERGED
from pacmdp.numeric.floats import Floats, Integers
from pacmdp.numeric.in_place import compiled_in_place

# A block holds this many policy entries, whatever T is.
_BLOCK_ENTRIES: Final = 2**16


class Score(NamedTuple):
    """Sums over the rounds t, each (H, S, A). μᵗ is the true occupancy of πᵗ, and rᵗ the round's reward.

    `occupancy` Σμᵗ; `policy` Σπᵗ; `offered` Σrᵗ; `earned` Σμᵗrᵗ; `imagined`, the same with the learner's
    iterate for μᵗ; `rarity` Σμᵗ/max(1, Nᵗ); `escapes`, how often an updated box missed the true row.
    """

    occupancy: Floats
    policy: Floats
    offered: Floats
    earned: Floats
    imagined: Floats
    rarity: Floats
    escapes: Floats


_OCCUPANCY, _POLICY, _OFFERED, _EARNED, _IMAGINED, _RARITY, _ESCAPES = range(len(Score._fields))


class Simulation:
    """`learner` in the MDP with this start law (S,) and these transitions (H, S, A, S)."""

    def __init__(self, start: Floats, transitions: Floats, learner: Learner, rng: Generator) -> None:
        self.learner, self._rng, self._shape = learner, rng, transitions.shape[:3]
        self._model = np.vstack([transitions.reshape(-1, len(start)), start])
        self._sums = np.zeros((len(Score._fields), len(self._model) - 1))

    @property
    def score(self) -> Score:
        return Score(*self._sums.reshape(-1, *self._shape).copy())

    def blocks(self, episodes: int) -> Iterator[Floats]:
        """Play that many more rounds, yielding their policies as arrays (rounds, H, S, A)."""
        horizon, states, actions = self._shape
        size = max(1, _BLOCK_ENTRIES // (horizon * states * actions))
        path, reach = np.zeros((2, horizon + 1), dtype=np.int64), np.zeros((horizon + 1, states))
        for done in range(0, episodes, size):
            policies = np.empty((min(size, episodes - done), horizon * states, actions))
            sums = np.zeros_like(self._sums)  # summed by block, so that rounding does not build up over T
            if not _play(self.learner, self._model, self._rng, policies, sums, path[0], path[1], reach):
                raise AccuracyError(NOT_CONVERGED)
            self._sums += sums
            yield policies.reshape(-1, *self._shape)

    def run(self, episodes: int) -> Score:
        """Play that many more rounds, and return the score of all rounds so far."""
        for _ in self.blocks(episodes):
            pass
        return self.score


@compiled_in_place
def choose(laws: Floats, row: int, uniform: float) -> int:
    """The outcome of laws[row] at this quantile; never one of probability 0."""
    outcome = 0
    for candidate in range(laws.shape[1]):
        if laws[row, candidate] > 0.0:
            outcome = candidate
            uniform -= laws[row, candidate]
            if uniform < 0.0:
                break
    return outcome


@compiled_in_place
def _play(
    learner: Learner,
    model: Floats,
    rng: Generator,
    policies: Floats,
    sums: Floats,
    states: Integers,
    actions: Integers,
    reach: Floats,
) -> bool:
    p = learner.iterate
    for episode in range(len(policies)):
        policy = policies[episode]
        _keep_score(learner, model, policy, sums, reach)
        states[0] = choose(model, len(model) - 1, rng.random())
        for h in range(p.horizon):
            node = h * p.states + states[h]
            actions[h] = choose(policy, node, rng.random())
            states[h + 1] = choose(model, node * p.actions + actions[h], rng.random())
        if not learn(learner, states, actions):
            return False
        for h in range(p.horizon):
            row = (h * p.states + states[h]) * p.actions + actions[h]
            missed = False
            for t in range(p.states):
                missed |= not p.lower[row, t] <= model[row, t] <= p.upper[row, t]
            sums[_ESCAPES, row] += missed
    return True


@compiled_in_place
def _keep_score(learner: Learner, model: Floats, policy: Floats, sums: Floats, reach: Floats) -> None:
    """Copy πᵗ into `policy`, and add this round to the sums."""
    p = learner.iterate
    for t in range(p.states):
        reach[0, t] = model[len(model) - 1, t]
    row = 0
    for h in range(p.horizon):
        for t in range(p.states):
            reach[h + 1, t] = 0.0
        for s in range(p.states):
            for a in range(p.actions):
                policy[h * p.states + s, a] = chance = p.policy[h, s, a]
                mass, reward = reach[h, s] * chance, learner.reward[row]
                sums[_OCCUPANCY, row] += mass
                sums[_POLICY, row] += chance
                sums[_OFFERED, row] += reward
                sums[_EARNED, row] += mass * reward
                sums[_IMAGINED, row] += p.mass[row] * reward
                sums[_RARITY, row] += mass / max(learner.visits[row], 1)
                if mass > 0.0 and h < p.horizon - 1:
                    for t in range(p.states):
                        reach[h + 1, t] += mass * model[row, t]
                row += 1
