"""The exact suprema over reward sets, sooner: rigorous float bounds rule out all but a few directions."""

from collections.abc import Callable

import numpy as np

from pacmdp import exact
from pacmdp.errors import AccuracyError
from pacmdp.exact.discounted.alternatives import extreme_gaps
from pacmdp.exact.discounted.deviations import operator_rows
from pacmdp.exact.discounted.reward_sets import Differences, largest_responses, maximiser
from pacmdp.fast.discounted.reward_sets import bounder
from pacmdp.model.mdp import MDP
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import FiniteRewards, PolytopeRewards, RewardSet
from pacmdp.numeric.enclosure import Real, enclose, maximum
from pacmdp.numeric.floats import UNIT_ROUNDOFF, Floats


def max_deviation(mdp: MDP, target: Target) -> tuple[Real, ...]:
    """The same as `exact.max_deviation`."""
    if isinstance(target.rewards, FiniteRewards):
        return exact.max_deviation(mdp, target)
    return _largest_responses(target.rewards, operator_rows(mdp, target.policy))


def deviations(problem: Problem) -> tuple[tuple[Real, ...], ...]:
    """`max_deviation` of each target."""
    return tuple(max_deviation(problem.mdp, target) for target in problem.targets)


def largest_gap(mdp: MDP, target: Target) -> Real:
    """The same as `exact.largest_gap`."""
    if isinstance(target.rewards, FiniteRewards):
        return exact.largest_gap(mdp, target)
    return maximum(_largest_responses(target.rewards, extreme_gaps(mdp, target.policy)))


def _largest_responses(rewards: RewardSet, vectors: Differences) -> tuple[Real, ...]:
    states = len(vectors.x)
    maximise = maximiser(rewards, states)
    # In units of the largest entry, nothing overflows and underflow is far below the margin.
    unit = max(max(map(abs, row)) for row in (*vectors.x, *vectors.y))
    try:
        ceilings = _ceilings(
            rewards, *(np.array([[n / unit for n in row] for row in m]) for m in (vectors.x, vectors.y))
        )
    except AccuracyError:
        return largest_responses(rewards, vectors)

    def largest(s: int) -> Real:
        upper, found, best = ceilings(s), [], -np.inf
        for i in np.argsort(-upper).tolist():
            if upper[i] < best:
                break
            found.append(maximise(vectors.direction(s, i % states, 1 if i < states else -1)).value)
            lower = enclose(found[-1]).lower
            best = max(best, lower.numerator / (lower.denominator * unit))
        return maximum(found) / vectors.denominator

    return tuple(largest(s) for s in range(states))


def _ceilings(rewards: RewardSet, x: Floats, y: Floats) -> Callable[[int], Floats]:
    """For each s, numbers above sup ±(x_j − y_s)·r, rounding included."""
    bound = bounder(rewards, len(x))
    # A sum of n rounded products errs by at most about (n + 2)·u times the sum of their sizes (Higham,
    # Accuracy and Stability of Numerical Algorithms, §3.1). Eight times that covers every step here.
    terms = len(x) + (len(rewards.b) if isinstance(rewards, PolytopeRewards) else 0) + 8
    size = 1 + np.abs(x).sum(axis=1).max() + np.abs(y).sum(axis=1).max()

    def ceilings(s: int) -> Floats:
        directions = x - y[s]
        with np.errstate(all="ignore"):
            bounds = bound(np.concatenate([directions, -directions]))
            upper = bounds.upper + 8 * terms * UNIT_ROUNDOFF * (size + bounds.magnitude)
        return np.where(np.isfinite(upper), upper, np.inf)

    return ceilings
