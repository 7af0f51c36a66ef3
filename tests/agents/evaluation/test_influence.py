"""The agent that allocates for the sharp rule."""

import cvxpy as cp
import numpy as np
import pytest

from instances import STAY_SWITCH
from pacmdp import FiniteRewards, Target, fast
from pacmdp.agents.evaluation import evaluate
from pacmdp.agents.evaluation.sampler import Evidence
from pacmdp.agents.evaluation.samplers.influence import demands, error_bounds
from pacmdp.agents.evaluation.sharp import SharpBound
from pacmdp.agents.evaluation.tasks import Tasks
from pacmdp.examples import example
from pacmdp.fast.discounted.flow_program import flow_matrix


def evidence_after(problem, visits_per_pair):
    """The expected counts after that many visits to each pair."""
    counts = np.rint(problem.transitions.floats * visits_per_pair).astype(np.int64)
    return Evidence(Tasks(problem), counts, counts.sum(axis=2), int(counts.sum()), np.full(problem.states, -1))


@pytest.mark.parametrize("rewards", ["one", "free"])
def test_the_planned_bound_is_the_sharp_rules_to_first_order(rewards):
    problem = example("forked-riverswim", rewards=rewards)
    evidence = evidence_after(problem, 7 * 10**8)
    planned = error_bounds(evidence, problem.transitions.floats, evidence.steps)
    largest = float(problem.gamma) * planned(evidence.visits.ravel() / evidence.steps).max()
    # The planner takes the confidence term at all steps, and the rule at each pair's own.
    assert largest == pytest.approx(SharpBound(evidence.tasks, problem.delta)(evidence.counts)[0], rel=0.05)


@pytest.mark.parametrize("name", ["riverswim", "double-chain", "narms"])
def test_the_plan_is_navigable_and_near_the_convex_optimum(name):
    problem = example(name, rewards="one")
    model, evidence = problem.transitions.floats, evidence_after(problem, 7000)
    bounds, seen = error_bounds(evidence, model, evidence.steps), evidence.visits.ravel() / evidence.steps
    plan, extra = demands(evidence, model).ravel(), cp.Variable(seen.size, nonneg=True)
    errors = bounds.noise @ (seen + extra) ** -0.5 + bounds.reach @ cp.inv_pos(seen + extra)
    best = cp.Problem(cp.Minimize(cp.max(errors)), [flow_matrix(model) @ extra == 0, cp.sum(extra) == 1]).solve()
    assert plan.min() > 0
    assert plan.sum() == pytest.approx(1)
    assert flow_matrix(model) @ plan == pytest.approx(0, abs=1e-9)
    assert bounds(seen + plan).max() == pytest.approx(best, rel=0.01)


@pytest.mark.parametrize(("name", "size"), [("riverswim", 15), ("double-chain", 5), ("narms", 8)])
def test_it_stops_sooner_than_mr_nas_with_the_same_guarantee(name, size):
    problem = example(name, size=size, rewards="one")
    ours, theirs = (evaluate(problem, agent=agent) for agent in ("influence", "mr-nas"))
    target = problem.targets[0]
    truth = fast.value(problem.mdp, target.policy, target.rewards.vectors)
    assert ours.stopped
    assert np.abs(ours.values[0] - truth).max() <= ours.guarantee.error_bound <= problem.epsilon
    assert ours.steps < 0.6 * theirs.steps


def test_a_constant_reward_asks_for_nothing():
    problem = STAY_SWITCH.replace(targets=[Target([0, 0], FiniteRewards([[1, 1]]))])
    assert not demands(evidence_after(problem, 10), problem.transitions.floats).any()
