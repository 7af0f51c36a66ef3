"""U_ε and Assumption 4.3 in float64."""

from collections.abc import Sequence

import numpy as np

from pacmdp.errors import AccuracyError
from pacmdp.fast.discounted.deviations import max_deviation
from pacmdp.fast.inputs import omega_array
from pacmdp.model.arrays import Array
from pacmdp.model.problem import Problem
from pacmdp.numeric.floats import Floats, to_floats


def demands(problem: Problem, deviations: Sequence[Floats] | None = None) -> Floats:
    """c(s,a) of Eq. 6. `deviations` are the targets' `max_deviation`, if already known."""
    norms, states = np.zeros(problem.shape), np.arange(problem.states)
    for target, found in zip(problem.targets, deviations or _deviations(problem), strict=True):
        pairs = states, np.array(target.actions)
        norms[pairs] = np.maximum(norms[pairs], found)
    roots = to_floats(problem.gamma / (problem.epsilon * (1 - problem.gamma))) * norms
    if np.any((norms > 0) & ((roots < 1e-140) | (roots > 1e140))):
        raise AccuracyError("U is outside the range of float64; use the exact backend")
    return roots**2 / 2


def largest_ratio(needs: Floats, weights: Floats) -> float:
    with np.errstate(divide="ignore", over="ignore"):
        return float(np.max(needs[needs > 0] / weights[needs > 0], initial=0.0))


def relaxed_time(problem: Problem, omega: Array) -> float:
    return largest_ratio(demands(problem), omega_array(omega, *problem.shape))


def meets_assumption_4_3(problem: Problem) -> bool:
    return bool(float(np.max(_deviations(problem), axis=0).min()) > 2 * problem.epsilon / problem.gamma)


def _deviations(problem: Problem) -> list[Floats]:
    return [max_deviation(problem.mdp, target) for target in problem.targets]
