"""What transition counts alone certify about values. The proof is in docs/explore.md.

With probability 1 − δ the bounds hold for all rewards and policies at once, however the episodes' actions
were chosen and whenever they were stopped. Every float result is moved outward by a bound on its rounding.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from pacmdp.numeric.floats import UNIT_ROUNDOFF, Floats, Integers


def divergence_budget(counts: Integers, rows: int, delta: Fraction) -> Floats:
    """K for each row on the last axis: N·KL(P̂‖P) ≤ K at all times in all `rows` rows, w.p. 1 − δ."""
    states = counts.shape[-1]
    visits, seen = np.maximum(counts.sum(axis=-1), 1), counts > 0
    support, j = seen.sum(axis=-1), np.arange(1, states + 1)
    subsets = np.concatenate([[0.0], np.cumsum(np.log((states + 1 - j) / j))])[support]
    compositions = np.where(j < support[..., None], np.log1p(visits[..., None] / j), 0.0).sum(axis=-1)
    spread = np.where(seen, np.log(2 * math.pi * np.maximum(counts, 1)), 0.0).sum(axis=-1)
    union = math.log(rows * states * delta.denominator) - math.log(delta.numerator)
    budget: Floats = union + subsets + compositions + (np.log(2 * math.pi * visits) - spread) / 2
    return budget * (1 + 1e-9) + 1e-6


def largest_mean(estimates: Floats, radii: Floats, values: Floats) -> Floats:
    """An upper bound on p·V over KL(p̂‖p) ≤ κ, as (batch, rows), from p̂ (rows, S), κ (rows,), V (batch, S)."""
    size = np.abs(values).max(axis=1, keepdims=True) + 1
    rounding = 8 * (values.shape[1] + 8) * UNIT_ROUNDOFF * size
    top, mean = values.max(axis=1, keepdims=True), values @ estimates.T
    variance = values**2 @ estimates.T - mean**2 + rounding * size
    result: Floats = np.minimum(mean + np.sqrt(2 * radii * variance) + radii * (top - mean), top) + rounding
    return result


class Bounds(NamedTuple):
    """E[V₁* − V₁^π] ≤ gap, lower ≤ E V₁^π, and E V₁* ≤ upper."""

    gap: Floats
    lower: Floats
    upper: Floats


class Confidence:
    """A KL ball around each empirical row of (H, S, A, S) counts, and one around the empirical start law.

    Rewards are batches (R, H, S, A) in [0, 1], policies are batches (R, H, S) of actions.
    """

    def __init__(self, counts: Integers, delta: Fraction) -> None:
        horizon, states, actions, _ = counts.shape
        tables = [counts[0].sum(axis=(1, 2))[None], *counts.reshape(horizon, states * actions, states)]
        self._balls = []
        for table in tables:
            visits = np.maximum(table.sum(axis=1), 1)
            budget = divergence_budget(table, horizon * states * actions + 1, delta)
            # A radius of 1 already allows the largest value, which is all that an unvisited row admits.
            radii = np.where(table.any(axis=1), np.minimum(budget / visits, 1.0), 1.0)
            self._balls.append((table / visits[:, None], radii))

    def bounds(self, rewards: Floats, policies: Integers) -> Bounds:
        """For each reward and its policy: the optimistic value, the pessimistic one, and their difference."""
        upper, lower = self._induction(rewards, 1.0, None)[0], self._induction(rewards, -1.0, policies)[0]
        return Bounds(np.nextafter(upper - lower, np.inf), np.maximum(lower, 0.0), upper)

    def cautious_policy(self, rewards: Floats) -> Integers:
        """Algorithm 4's recursion with these balls for its penalty. Ties go to the lowest action."""
        return self._induction(rewards, -1.0, None)[1]

    def _induction(self, rewards: Floats, side: float, given: Integers | None) -> tuple[Floats, Integers]:
        batch, horizon, states, actions = rewards.shape
        policies = np.zeros((batch, horizon, states), dtype=np.int64)
        values = np.zeros((batch, states))
        for h in reversed(range(horizon)):
            ahead = side * largest_mean(*self._balls[h + 1], side * values)
            q = rewards[:, h] + ahead.reshape(batch, states, actions)
            policies[:, h] = q.argmax(axis=2) if given is None else given[:, h]
            values = np.take_along_axis(q, policies[:, h, :, None], axis=2)[:, :, 0]
        return side * largest_mean(*self._balls[0], side * values)[:, 0], policies
