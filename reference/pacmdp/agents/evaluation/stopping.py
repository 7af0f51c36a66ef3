"""When to stop: the paper's rule, and the sharp one."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Final, Protocol

import numpy as np

from pacmdp import certified, exact
from pacmdp.agents.evaluation.estimates import Estimator
from pacmdp.agents.evaluation.sharp import allowance, log_inverse
from pacmdp.agents.evaluation.tasks import Tasks, frequencies
from pacmdp.errors import InputError
from pacmdp.fast.discounted.relaxed import largest_ratio
from pacmdp.model.problem import Problem
from pacmdp.model.rewards import ConvexRewards
from pacmdp.numeric.floats import Floats, Integers

RULES: Final = ("sharp", "printed", "never")


@dataclass(frozen=True)
class Verdict:
    """`factor` predicts by how much the number of steps must still grow. It only sets the schedule."""

    stop: bool
    factor: float


class Rule(Protocol):
    def __call__(self, counts: Integers) -> Verdict: ...

    def pause(self, steps: int, factor: float) -> int:
        """For how many steps to skip the test, even if the agent plans meanwhile."""
        return 0


def make_rule(name: str, problem: Problem, estimator: Estimator) -> Rule:
    if name == "never":
        return Never()
    return Sharp(estimator, problem.epsilon) if name == "sharp" else Printed(problem, estimator.tasks)


def approach(steps: int, factor: float) -> int:
    """Half of the steps that seem to be missing, but between 0.2% and 25% of those taken."""
    return int(steps * min(max((factor - 1) / 2, 0.002), 0.25))


class Never(Rule):
    def __call__(self, counts: Integers) -> Verdict:
        return Verdict(False, math.inf)


class Sharp(Rule):
    """Stop once the error bound is at most ε."""

    def __init__(self, estimator: Estimator, epsilon: Fraction) -> None:
        self._estimator, self._epsilon = estimator, epsilon
        leak = estimator.tasks.leak
        if (finest := 2 * allowance(estimator.tasks.shape[0], 1 / leak, leak)) > epsilon:
            raise InputError("epsilon", f"is below {finest:.2g}, which is all that float64 can certify at this gamma")

    def __call__(self, counts: Integers) -> Verdict:
        bound = float(self._estimator.bounds(counts).max())
        ratio = float(min(Fraction(bound) / self._epsilon, Fraction(10**100)))
        return Verdict(bound <= self._epsilon, ratio**2)

    def pause(self, steps: int, factor: float) -> int:
        return approach(steps, factor)


class Printed(Rule):
    """Line 1 of Algorithm 1, on raw frequencies. Floats say when to ask; the exact test decides."""

    def __init__(self, problem: Problem, tasks: Tasks) -> None:
        if any(isinstance(target.rewards, ConvexRewards) for target in problem.targets):
            raise InputError("stop", 'cvxpy constraints have no exact U, which "printed" needs; use "sharp"')
        self._problem, self._tasks = problem, tasks
        scale = 2 * (problem.gamma / (problem.epsilon * (1 - problem.gamma))) ** 2
        self._scale, self._confidence = float(min(scale, Fraction(10**200))), log_inverse(problem.delta)

    def __call__(self, counts: Integers) -> Verdict:
        factor = self.factor(counts)
        return Verdict(factor <= 1 + 1e-9 and self._holds_exactly(counts), factor)

    def factor(self, counts: Integers) -> float:
        """U_{ε/2}(N_t/t; M_t)·β(N_t, δ)/t."""
        visits: Floats = counts.sum(axis=2, dtype=np.float64)
        freedom = len(visits) - 1
        beta = self._confidence + freedom * (visits.size + float(np.log1p(visits / max(freedom, 1)).sum()))
        squares = self._tasks.squared_deviations(frequencies(counts, 0.0))
        return largest_ratio(self._scale * squares, visits) * beta

    def _holds_exactly(self, counts: Integers) -> bool:
        seen = self._problem.replace(counts=counts.tolist())
        return exact.should_stop(seen, certified.deviations(exact.empirical_problem(seen)))
