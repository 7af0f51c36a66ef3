"""Results in the user's units, for a problem whose rewards were rescaled to [0, 1]."""

from fractions import Fraction
from typing import Any, NamedTuple

from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.numeric.floats import to_floats
from pacmdp.numeric.rational import rational


class RewardRange(NamedTuple):
    """What the rewards 0 and 1 stand for."""

    low: Fraction
    high: Fraction

    def convert(self, values: Any, steps: Fraction | int) -> Any:
        """Sums of rewards over `steps` steps: 1/(1 − γ) if they are discounted, and 0 for an error or a gap."""
        if isinstance(values, list | tuple):
            return type(values)(self.convert(part, steps) for part in values)
        scale, shift = self.high - self.low, self.low * steps
        return scale * values + shift if isinstance(values, Fraction) else to_floats(scale) * values + to_floats(shift)


def as_reward_range(raw: object, place: str) -> RewardRange:
    ends = RewardRange(*arrays.each(rational, raw, place, 2))
    if ends.low >= ends.high:
        raise InputError(place, "expected [low, high], with low below high")
    return ends
