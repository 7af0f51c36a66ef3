"""Values from counts, and how far they can be from the truth."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Final

import numpy as np

from pacmdp.agents.evaluation.sharp import SharpBound
from pacmdp.agents.evaluation.tasks import Tasks, frequencies
from pacmdp.errors import InputError
from pacmdp.model.arrays import Counts
from pacmdp.model.problem import Problem
from pacmdp.numeric.floats import Floats, Integers

MOST_STEPS: Final = 2**53
"""Up to here a count is exact as a float, and so in every JSON reader."""


@dataclass(frozen=True)
class Guarantee:
    """With probability at least 1 − `delta`, no value of any target and reward is off by over `error_bound`.

    `epsilon` is set only where it was earned: by a stopping rule that fired, or by a bound that is below it.
    """

    epsilon: Fraction | None
    delta: Fraction
    error_bound: float
    by_target: tuple[float, ...]


@dataclass(frozen=True)
class Estimate:
    """`values` is `[target][reward][s]`, with the one-hot rewards for a set that is not finite."""

    steps: int
    guarantee: Guarantee
    values: tuple[Floats, ...]
    in_reward_range: dict[str, Any] | None = None


def in_users_units(problem: Problem, values: tuple[Floats, ...], guarantee: Guarantee) -> dict[str, Any] | None:
    """The values and their error bound in the units of the problem's `reward_range`, if it has one."""
    if not problem.has("reward_range"):
        return None
    bound = float(problem.reward_range.convert(guarantee.error_bound, 0))
    return {"values": problem.in_reward_range(values), "error_bound": bound}


class Estimator:
    """Evaluates the targets on the empirical model, after adding `pseudo_count` to every count."""

    def __init__(self, tasks: Tasks, delta: Fraction, pseudo_count: float = 0.0) -> None:
        self.tasks, self.delta, self.pseudo_count = tasks, delta, pseudo_count
        self.sharp = SharpBound(tasks, delta)

    def values(self, counts: Integers) -> tuple[Floats, ...]:
        return self.tasks.values(frequencies(counts, self.pseudo_count))

    def bounds(self, counts: Integers) -> Floats:
        """Each target's error bound: the sharp one, plus however far smoothing moves the values."""
        bounds = self.sharp(counts)
        if self.pseudo_count:
            raw, smoothed = (self.tasks.resolvents(frequencies(counts, c)) for c in (0.0, self.pseudo_count))
            for i, task in enumerate(self.tasks.all):
                shift = smoothed[i] - raw[i]
                bounds[i] += (np.abs(task.centres @ shift.T) + np.abs(shift) @ task.half_widths).max()
        return bounds

    def guarantee(self, counts: Integers, epsilon: Fraction | None) -> Guarantee:
        bounds = self.bounds(counts)
        return Guarantee(epsilon, self.delta, float(bounds.max()), tuple(bounds.tolist()))


def estimate(problem: Problem) -> Estimate:
    """The values that the problem's logged `counts` give, with the error bound of the sharp rule.

    Any policy may have gathered them, and may have stopped at any time, provided that no transition was left
    out for its outcome, and that the targets and δ were chosen without looking at the data.
    """
    counts, estimator = checked_counts(Problem.expected(problem).counts), Estimator(Tasks(problem), problem.delta)
    guarantee = estimator.guarantee(counts, None)
    if problem.has("epsilon") and guarantee.error_bound <= problem.epsilon:
        guarantee = replace(guarantee, epsilon=problem.epsilon)
    values = estimator.values(counts)
    return Estimate(int(counts.sum()), guarantee, values, in_users_units(problem, values, guarantee))


def checked_counts(counts: Counts) -> Integers:
    if sum(sum(row) for state in counts for row in state) > MOST_STEPS:
        raise InputError("counts", f"add up to more than the limit of 2^53 = {MOST_STEPS:,}")
    return np.array(counts, dtype=np.int64)
