"""The relaxed characteristic time U_ε (Theorem 4.7), and Assumption 4.3.

Each function accepts `deviations`, the targets' `max_deviation`, from callers that have it already.
"""

from collections.abc import Sequence
from typing import TypeAlias

from pacmdp.exact.discounted.deviations import max_deviation
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.problem import Problem
from pacmdp.model.rewards import BallRewards
from pacmdp.numeric.enclosure import Real, enclose, exceeds, maximum
from pacmdp.numeric.rational import INF, ZERO, Infinity, Matrix

Deviations: TypeAlias = Sequence[Sequence[Real]]
Demands: TypeAlias = tuple[tuple[Real, ...], ...]


def demands(problem: Problem, deviations: Deviations | None = None) -> Demands:
    """The numerators of Eq. 6, as `[s][a]`.

    c(s,a) is the sup of γ²·‖ρ_r^π(s)‖∞² / (2ε²(1−γ)²) over the targets with π(s) = a, and 0 if there is none.
    """
    scale = problem.gamma**2 / (2 * problem.epsilon**2 * (1 - problem.gamma) ** 2)
    # One ball makes every entry an enclosure, so that the type of a result never hangs on the numbers.
    zero: Real = enclose(0) if any(isinstance(target.rewards, BallRewards) for target in problem.targets) else ZERO
    table = [[zero] * problem.actions for _ in range(problem.states)]
    for target, norms in zip(problem.targets, deviations or _deviations(problem), strict=True):
        for s, a in enumerate(target.actions):
            table[s][a] = maximum([table[s][a], scale * norms[s] ** 2])
    return tuple(map(tuple, table))


def largest_ratio(needs: Demands, weights: Matrix) -> Real | Infinity:
    """max of c(s,a)/ω(s,a) over pairs, with 0/0 = 0 and x/0 = ∞."""
    pairs = [pair for row in zip(needs, weights, strict=True) for pair in zip(*row, strict=True)]
    if any(weight == 0 and exceeds(need, 0) for need, weight in pairs):
        return INF
    return maximum(need / weight if weight else need for need, weight in pairs)


def relaxed_time(problem: Problem, omega: Array, deviations: Deviations | None = None) -> Real | Infinity:
    """U_ε(ω; M) of Eq. 6, for any ω in the simplex."""
    return largest_ratio(demands(problem, deviations), arrays.joint_law(omega, "omega", *problem.shape))


def meets_assumption_4_3(problem: Problem, deviations: Deviations | None = None) -> bool:
    """Assumption 4.3: at every state, some target and reward have ‖ρ_r^π(s)‖∞ > 2ε/γ."""
    by_state = zip(*(deviations or _deviations(problem)), strict=True)
    return all(exceeds(maximum(norms), 2 * problem.epsilon / problem.gamma) for norms in by_state)


def _deviations(problem: Problem) -> Deviations:
    return [max_deviation(problem.mdp, target) for target in problem.targets]
