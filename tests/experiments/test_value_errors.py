from fractions import Fraction

import numpy as np
import pytest

from pacmdp import exact
from pacmdp.experiments import value_errors
from pacmdp.model.environments import forked_riverswim
from pacmdp.model.mdp import MDP
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import FiniteRewards, FreeRewards

FINITE = [["1/4", 0, 1, 0, "1/2"], [0, 1, 0, 0, 0]]
TARGETS = [Target([1, 1, 0, 2, 1], FiniteRewards(FINITE)), Target([1, 2, 1, 1, 1], FreeRewards())]


def exact_error(problem, counts, pseudo_count):
    def law(row):
        weights = [n + pseudo_count for n in row] if any(row) else [1] * len(row)
        return [Fraction(weight, sum(weights)) for weight in weights]

    model = MDP([[law(row) for row in state] for state in counts.tolist()], problem.gamma)
    return max(
        abs(found - true)
        for target in problem.targets
        for reward in getattr(target.rewards, "vectors", np.eye(5, dtype=int).tolist())
        for found, true in zip(*(exact.value(m, target.policy, reward) for m in (model, problem.mdp)), strict=True)
    )


@pytest.mark.parametrize("targets", [TARGETS, TARGETS[::-1], TARGETS[:1]])
@pytest.mark.parametrize(("variant", "pseudo_count"), [("authors", 1), ("sound", 0)])
@pytest.mark.parametrize("gamma", ["9/10", "999/1000"])
def test_errors_are_those_of_the_exact_values(targets, variant, pseudo_count, gamma):
    problem = Problem(transitions=forked_riverswim(2), gamma=gamma, targets=targets)
    checkpoints = [1, 7, 60, 3000]  # the first ones leave pairs untried
    measured = value_errors.measure(value_errors.start(problem, "mr-nas", variant, 50, 3), checkpoints)

    twin = value_errors.start(problem, "mr-nas", variant, 50, 3)
    for steps, (own, unsmoothed) in zip(checkpoints, measured.T, strict=True):
        twin.advance(steps - twin.agent.steps)
        assert twin.agent.counts.sum() == steps
        assert own == pytest.approx(float(exact_error(problem, twin.agent.counts, pseudo_count)), rel=1e-9)
        assert unsmoothed == pytest.approx(float(exact_error(problem, twin.agent.counts, 0)), rel=1e-9)
