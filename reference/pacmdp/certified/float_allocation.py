"""U* in float64, to 1e-9 relative. Whatever floats cannot vouch for is settled exactly."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Final

import numpy as np

from pacmdp import fast
from pacmdp.certified import screening
from pacmdp.certified.allocation import OptimalAllocation, allocate, optimal_allocation
from pacmdp.errors import AccuracyError
from pacmdp.fast.discounted.allocation import allocation_bounds
from pacmdp.fast.discounted.deviations import deviation_error
from pacmdp.model.mdp import MDP
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import ConvexRewards
from pacmdp.numeric.floats import Floats, to_floats

# U* is monotone and homogeneous in the squared deviations, so the two errors add up to 2·3e-10 + 3e-10.
_DEVIATION_TOLERANCE: Final = 3e-10
_PROGRAM_TOLERANCE: Final = 3e-10


@dataclass(frozen=True)
class FloatAllocation:
    """U* and an ω that attains it. `settled` says that the linear program needed exact arithmetic."""

    value: float
    omega: Floats
    settled: bool


def float_allocation(problem: Problem) -> FloatAllocation:
    """U*_ε(M) within 1e-9 relative; with cvxpy reward sets, within their solver's accuracy."""
    try:
        needs = fast.demands(problem, [_accurate_deviation(problem.mdp, target) for target in problem.targets])
        with np.errstate(all="ignore"):
            bounds = allocation_bounds(problem.transitions.floats, needs)
    except AccuracyError:
        if any(isinstance(target.rewards, ConvexRewards) for target in problem.targets):
            raise
        return _rounded(optimal_allocation(problem))
    if math.isfinite(bounds.upper) and abs(bounds.upper - bounds.lower) <= _PROGRAM_TOLERANCE * bounds.lower:
        return FloatAllocation(bounds.upper, bounds.omega, settled=False)
    return _rounded(allocate(problem.transitions, tuple(tuple(map(Fraction, row)) for row in needs.tolist())))


def _accurate_deviation(mdp: MDP, target: Target) -> Floats:
    if isinstance(target.rewards, ConvexRewards):
        return fast.max_deviation(mdp, target)
    error = deviation_error(mdp, target)
    if math.isfinite(error):
        norms = fast.max_deviation(mdp, target)
        if error <= _DEVIATION_TOLERANCE * norms.min():
            return norms
    return to_floats(screening.max_deviation(mdp, target))


def _rounded(allocation: OptimalAllocation) -> FloatAllocation:
    return FloatAllocation(float(to_floats(allocation.value)), to_floats(allocation.omega), settled=True)
