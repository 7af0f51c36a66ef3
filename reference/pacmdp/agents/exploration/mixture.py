"""Algorithm 3 on a known model: the counts of N episodes of the mixture of π¹, ..., πᵀ.

Each episode draws one t and follows πᵗ throughout. Both samplers take the policies block by block, keep none
of them, and give the exact joint law of all the counts, at a cost that does not grow with N.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Final

import numpy as np
from numpy.random import Generator

from pacmdp.fast.sampling import binomial, multinomial
from pacmdp.model.episodic_mdp import Sizes
from pacmdp.numeric.compiled import compiled
from pacmdp.numeric.floats import Floats, Integers

_MAX_PATHS: Final = 2**12


class RoundSampler:
    """Shares each data set's episodes among the T rounds, and pushes each share through the layers."""

    def __init__(self, start: Floats, transitions: Floats, rounds: int, sizes: Sequence[int], rng: Generator) -> None:
        self._start, self._transitions, self._rng = np.array(start), np.array(transitions), rng
        self._rounds_left, self._left = rounds, list(sizes)
        self._counts = [np.zeros(transitions.shape, dtype=np.int64) for _ in sizes]

    def add(self, policies: Floats) -> None:
        self._rounds_left -= len(policies)
        for i, counts in enumerate(self._counts):
            share = binomial(self._rng, self._left[i], float(len(policies)), float(self._rounds_left))
            self._left[i] -= share
            _add_episodes(self._rng, share, policies, self._start, self._transitions, counts)

    def draw(self) -> list[Integers]:
        """One (H, S, A, S) table for each size, once all T policies are added."""
        return self._counts


class PathSampler:
    """For tiny models: sums the policies' weights on all (SA)ᴴ paths, then draws each data set at once."""

    def __init__(self, start: Floats, transitions: Floats, sizes: Sequence[int], rng: Generator) -> None:
        self._start, self._transitions, self._sizes, self._rng = start, transitions, sizes, rng
        horizon, states, actions = transitions.shape[:3]
        self._weights = np.zeros((states * actions) ** horizon)

    def add(self, policies: Floats) -> None:
        layers = list(policies.reshape(len(policies), len(self._transitions), -1).swapaxes(0, 1))
        if len(layers) == 1:
            self._weights += layers[0].sum(axis=0)
        else:
            half = len(layers) // 2
            self._weights += (reduce(_paired, layers[:half]).T @ reduce(_paired, layers[half:])).ravel()

    def draw(self) -> list[Integers]:
        """One (H, S, A, S) table for each size. Each call draws afresh."""
        horizon, states, actions, _ = self._transitions.shape
        path = np.indices((states, actions) * horizon + (states,)).reshape(2 * horizon + 1, -1)
        steps = [(h, path[2 * h], path[2 * h + 1], path[2 * h + 2]) for h in range(horizon)]
        law = np.repeat(self._weights, states) * self._start[path[0]]
        for step in steps:
            law *= self._transitions[step]
        tables = [np.zeros(self._transitions.shape, dtype=np.int64) for _ in self._sizes]
        for table, size in zip(tables, self._sizes, strict=True):
            drawn = multinomial(self._rng, size, law)
            for step in steps:
                np.add.at(table, step, drawn)
        return tables


def is_tiny(sizes: Sizes) -> bool:
    """Whether `PathSampler` is the faster."""
    paths: int = (sizes.states * sizes.actions) ** min(sizes.horizon, 13) * sizes.states
    return sizes.horizon <= 12 and paths <= _MAX_PATHS


def sampler(
    start: Floats, transitions: Floats, rounds: int, sizes: Sequence[int], rng: Generator
) -> RoundSampler | PathSampler:
    """The faster of the two for this model."""
    horizon, states, actions = transitions.shape[:3]
    if is_tiny(Sizes(states, actions, horizon)):
        return PathSampler(start, transitions, sizes, rng)
    return RoundSampler(start, transitions, rounds, sizes, rng)


def _paired(left: Floats, right: Floats) -> Floats:
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)


@compiled
def _add_episodes(
    rng: Generator, episodes: int, policies: Floats, start: Floats, transitions: Floats, counts: Integers
) -> None:
    horizon, states, _, _ = transitions.shape
    shares = multinomial(rng, episodes, np.ones(len(policies)))
    for t in range(len(policies)):
        if shares[t] == 0:
            continue
        here = multinomial(rng, shares[t], start)
        for h in range(horizon):
            ahead = np.zeros(states, dtype=np.int64)
            for s in range(states):
                if here[s] == 0:
                    continue
                for a, taken in enumerate(multinomial(rng, here[s], policies[t, h, s])):
                    if taken > 0:
                        for successor, moved in enumerate(multinomial(rng, taken, transitions[h, s, a])):
                            counts[h, s, a, successor] += moved
                            ahead[successor] += moved
            here = ahead
