"""Algorithm 4 in float64, for many rewards at once."""

import math
from dataclasses import dataclass

import numpy as np

from pacmdp.errors import InputError
from pacmdp.fast.episodic import shapes
from pacmdp.model.arrays import Array
from pacmdp.model.episodic import Setting, penalty_factor
from pacmdp.numeric.compiled import compiled
from pacmdp.numeric.floats import Floats, Integers

_BLOCK = 64  # rewards per pass: enough to vectorise, few enough that one stage's V̂ stays in cache


@dataclass(frozen=True)
class PessimisticPlan:
    """With a stack of rewards, each array has that axis first."""

    q: Floats
    """Q̂, (H, S, A)."""
    v: Floats
    """V̂, (H, S)."""
    penalties: Floats
    """b, (H, S, A)."""
    policy: Integers
    """π̂, (H, S): the lowest action that maximises Q̂. Rounding may break an exact tie."""


def pessimistic_plan(counts: Array, rewards: Array, setting: Setting, logarithm: float) -> PessimisticPlan:
    """Algorithm 4 on counts (H, S, A, S) and rewards in [0, 1], of shape (H, S, A) or (R, H, S, A).

    `logarithm` is ℓ₀. The setting chooses between the penalties of Eqs. 15 and 16.
    """
    n = np.require(shapes.counts(counts), requirements=("C", "W"))
    given = shapes.finite(rewards, "rewards", n.shape[:3], batched=True)
    if given.min(initial=0.0) < 0 or given.max(initial=0.0) > 1:
        raise InputError("rewards", "has an entry outside [0, 1]")
    stack = np.require(given.reshape(-1, *n.shape[:3]), requirements=("C", "W"))
    q, penalties = np.empty_like(stack), np.empty_like(stack)
    v, policy = np.empty(stack.shape[:3]), np.empty(stack.shape[:3], dtype=np.int64)
    k = penalty_factor(setting, n.shape[1]) * shapes.positive(logarithm, "logarithm")
    for first in range(0, len(stack), _BLOCK):
        block = slice(first, first + _BLOCK)
        _plan(n, stack[block], k, q[block], v[block], penalties[block], policy[block])
    if given.ndim == 4:
        return PessimisticPlan(q, v, penalties, policy)
    return PessimisticPlan(q[0], v[0], penalties[0], policy[0])


@compiled
def _plan(
    counts: Floats, rewards: Floats, scale: float, q: Floats, v: Floats, penalties: Floats, policy: Integers
) -> None:
    size, horizon, states, actions = rewards.shape
    later, current = np.zeros((states, size)), np.zeros((states, size))
    first, second = np.zeros(size), np.zeros(size)
    for h in range(horizon - 1, -1, -1):
        for s in range(states):
            for a in range(actions):
                visits, mode = _moments(counts[h, s, a], later, first, second)
                for i in range(size):
                    b, value = float(horizon), 0.0
                    if visits > 0:
                        shift = first[i] / visits
                        variance = max(second[i] / visits - shift * shift, 0.0)
                        b = min(math.sqrt(scale / visits * variance) + scale / visits * horizon, b)
                        value = max(rewards[i, h, s, a] + (later[mode, i] + shift) - b, 0.0)
                    q[i, h, s, a], penalties[i, h, s, a] = value, b
                    if a == 0 or value > current[s, i]:
                        current[s, i], v[i, h, s], policy[i, h, s] = value, value, a
        later, current = current, later


@compiled
def _moments(row: Floats, values: Floats, first: Floats, second: Floats) -> tuple[float, int]:
    """Sum N·d and N·d² for d = V̂ − V̂(the commonest next state), so that the variance does not cancel."""
    visits, mode = 0.0, 0
    for j in range(len(row)):
        visits += row[j]
        if row[j] > row[mode]:
            mode = j
    for i in range(len(first)):
        first[i] = second[i] = 0.0
    for j in range(len(row)):
        weight = row[j]
        if weight > 0 and j != mode:
            for i in range(len(first)):
                d = values[j, i] - values[mode, i]
                first[i] += weight * d
                second[i] += weight * d * d
    return visits, mode
