"""The infimum of Eq. 2, cut into cases: one policy, one start state, one box of signed rewards.

With d the discounted visits from the start under an alternative and g those under the model,
the value gap for a reward r is (d - g)·r. A case asks for the largest gap over low ≤ r ≤ high.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pacmdp.numeric.floats import Floats

ROUNDING = 2.0**-49
"""What the search allows for float error, per unit of magnitude. The checker trusts none of it."""


@dataclass(frozen=True, eq=False)
class Chain:
    """A target policy's transitions `[s][s']`, and the weight ω(s, π(s)) of each row."""

    rows: Floats
    weights: Floats
    gamma: float
    separation: float
    """2ε: the value gap that an alternative must exceed."""

    @cached_property
    def identity(self) -> Floats:
        return np.eye(len(self.rows))

    @cached_property
    def visits(self) -> Floats:
        """G = (I - γP)⁻¹."""
        return np.maximum(self.resolvent(self.rows), 0)

    @cached_property
    def noise(self) -> float:
        """The float error of a value gap."""
        return ROUNDING / (1 - self.gamma) ** 2

    def resolvent(self, rows: Floats) -> Floats:
        return np.asarray(np.linalg.inv(self.identity - self.gamma * rows), dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Case:
    """The alternatives that move the value of `start` up by more than 2ε for a reward in a box."""

    chain: Chain
    start: int
    low: Floats
    high: Floats

    @property
    def visits(self) -> Floats:
        """g, the model's own discounted visits from the start."""
        return np.asarray(self.chain.visits[self.start])

    def best_reward(self, visits: Floats) -> Floats:
        """The corner of the box whose gap is largest at these visits."""
        return np.where(visits > self.visits, self.high, self.low)

    def gains(self, visits: Floats) -> Floats:
        """Each state's share of the largest gap. It is convex in that state's visits."""
        return self.best_reward(visits) * (visits - self.visits)
