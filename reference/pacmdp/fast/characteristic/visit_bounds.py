"""Bounds on the discounted visits of every alternative that costs at most a given level."""

import time
from typing import NamedTuple

import numpy as np

from pacmdp.fast.characteristic.cases import ROUNDING, Chain
from pacmdp.fast.characteristic.rows import ball_maxima
from pacmdp.numeric.floats import Floats

_MAX_ROUNDS = 30


class VisitBounds(NamedTuple):
    """`values[0, j, s]` bounds minus the visits to j from s; `values[1, j, s]` bounds the visits.

    Each vector u satisfies u ≥ ∓e_j + γ max q·u, as its `slacks` show (see `ball_maxima`).
    """

    values: Floats
    slacks: Floats

    def box(self, start: int) -> Floats:
        """The lower and upper ends `[2][j]` of the visits from one start state."""
        return np.array([np.maximum(-self.values[0, :, start], 0), self.values[1, :, start]])


def visit_bounds(chain: Chain, level: float, deadline: float) -> VisitBounds | None:
    """Evaluates the rewards ±e_j robustly: row s alone cannot cost more than the level. None if time runs out."""
    size = len(chain.rows)
    radii = level / np.maximum(chain.weights, level / 1e3)
    bounds = VisitBounds(np.empty((2, size, size)), np.ones((2, size, size)))
    for j in range(size):
        if time.monotonic() > deadline:
            return None
        for end, sign in enumerate((-1, 1)):
            bounds.values[end, j] = _robust_value(chain, radii, sign * chain.identity[j], bounds.slacks[end, j])
    return bounds


def _robust_value(chain: Chain, radii: Floats, reward: Floats, slacks: Floats) -> Floats:
    """Policy iteration for the adversary, then a constant that absorbs the Bellman residual."""
    horizon = 1 / (1 - chain.gamma)
    margin = 8 * ROUNDING * horizon
    nominal = values = chain.visits @ reward
    rows, settled = np.empty_like(chain.rows), False
    for attempt in range(2 * _MAX_ROUNDS):
        best = ball_maxima(chain.rows, radii, values, slacks, rows)
        residual = float((reward + chain.gamma * best - values).max())
        if residual <= -margin:
            break
        settled = settled or attempt >= _MAX_ROUNDS or horizon * residual <= 1e-5 * np.abs(values - nominal).max()
        lift = horizon * (1.1 * max(residual, 0) + 2 * margin)
        values = values + lift if settled else chain.resolvent(rows) @ reward
    return np.asarray(values)
