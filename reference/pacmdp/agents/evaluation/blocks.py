"""The counts of n steps under a fixed policy, drawn at once in O(S³ log n), exactly in law.

With Q the chain on states, the walk's position after 2^l steps has the law of a row of Q^(2^l). Given both
ends of such a move, its midpoint m has weights Q^h(i,m)·Q^h(m,j) with h = 2^(l−1), independently of every
other move. So all the moves from i to j are halved by one multinomial draw, down to single steps.
"""

import numpy as np

from pacmdp.fast.sampling import multinomial
from pacmdp.numeric.compiled import compiled
from pacmdp.numeric.floats import Floats, Integers


def shortest_block(states: int) -> int:
    """Below this many steps, single steps are quicker."""
    return 2000 + 2 * states**3


@compiled
def add_block(
    rng: np.random.Generator, transitions: Floats, policy: Floats, state: int, steps: int, counts: Integers
) -> int:
    """Add the transitions of `steps` steps from `state` to `counts` (S, A, S); return the last state."""
    states, actions = policy.shape
    levels = 1
    while steps >> levels:
        levels += 1
    powers = _powers(transitions, policy, levels)
    moves, halves = np.zeros((states, states), np.int64), np.zeros((states, states), np.int64)
    weights, by_action = np.empty(states), np.empty(actions)

    for level in range(levels - 1, -1, -1):
        for i in range(states):
            for j in range(states):
                if moves[i, j]:
                    for m in range(states):
                        weights[m] = powers[level, i, m] * powers[level, m, j]
                    drawn = multinomial(rng, moves[i, j], weights)
                    moves[i, j] = 0
                    for m in range(states):
                        halves[i, m] += drawn[m]
                        halves[m, j] += drawn[m]
        moves, halves = halves, moves
        if steps >> level & 1:
            drawn = multinomial(rng, steps >> level & 1, powers[level, state])
            for m in range(states):
                if drawn[m]:
                    moves[state, m] += 1
                    state = m
                    break

    for i in range(states):
        for j in range(states):
            if moves[i, j]:
                for a in range(actions):
                    by_action[a] = policy[i, a] * transitions[i, a, j]
                drawn = multinomial(rng, moves[i, j], by_action)
                for a in range(actions):
                    counts[i, a, j] += drawn[a]
    return state


@compiled
def _powers(transitions: Floats, policy: Floats, levels: int) -> Floats:
    """Q, Q², Q⁴, ... Nothing is subtracted, so small entries keep their relative accuracy."""
    states, actions = policy.shape
    powers = np.zeros((levels, states, states))
    for level in range(levels):
        for i in range(states):
            row = powers[level, i]
            for k in range(states if level else actions):
                weight = powers[level - 1, i, k] if level else policy[i, k]
                onward = powers[level - 1, k] if level else transitions[i, k]
                for j in range(states):
                    row[j] += weight * onward[j]
            total = 0.0
            for j in range(states):
                total += row[j]
            for j in range(states):
                row[j] /= total
    return powers
