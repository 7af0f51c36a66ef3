"""The float planner and step against the exact Algorithm 1."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pacmdp import Kernel, certified, exact, fast, riverswim
from pacmdp.agents.evaluation import Agent, navigation
from pacmdp.agents.evaluation.stopping import Printed
from pacmdp.agents.evaluation.tasks import Tasks, frequencies
from pacmdp.certified.allocation import allocate
from pacmdp.checking.strategies.discounted import ALL_KINDS, counts, problems
from pacmdp.checking.strategies.numbers import sixteenths
from pacmdp.exact.discounted.mr_nas import mixing_factor, mr_nas_step
from pacmdp.fast.discounted.least_flow import NO_PAIR, least_flow
from pacmdp.model.environments import forked_riverswim, n_arms
from pacmdp.numeric.rational import Infinity

PROBLEMS = problems(max_targets=3, max_actions=3, kinds=ALL_KINDS, communicating=True)


def optimum(problem):
    return certified.optimal_allocation(problem).omega


def agent_that_saw(problem, seen, **settings):
    agent = Agent(*problem.shape, targets=problem.targets, gamma=problem.gamma, delta=0.1, stop="never", **settings)
    agent.memory.counts[:] = seen
    agent.memory.recount()
    agent.clock.steps, agent.clock.next_review = int(agent.counts.sum()), 0
    agent.review()
    return agent


@given(PROBLEMS)
def test_demands_match_the_exact_ones(problem):
    scale = float(problem.gamma**2 / (2 * problem.epsilon**2 * (1 - problem.gamma) ** 2))
    expected = np.array(exact.demands(problem, certified.deviations(problem)), float) / scale
    model = problem.transitions.floats.copy()
    np.testing.assert_allclose(Tasks(problem).squared_deviations(model), expected, rtol=1e-7, atol=1e-14)
    assert np.all(Tasks(problem, boxed=True).squared_deviations(model) >= expected * (1 - 1e-9))


@given(problems(max_states=5, max_actions=3, communicating=True), st.data())
def test_flow_is_optimal_from_any_earlier_basis(problem, data):
    pairs = problem.states * problem.actions
    needs = np.reshape(data.draw(sixteenths(pairs)), problem.shape) // 5 * 1.0
    basis = np.array(data.draw(st.lists(st.integers(NO_PAIR, pairs - 1), min_size=5, max_size=5)))[: problem.states]
    flow = navigation.allocate(problem.transitions.floats.copy(), needs, basis)
    best = allocate(problem.transitions, tuple(tuple(map(Fraction, row)) for row in needs)).value
    if best:
        assert fast.is_navigable(problem.mdp, flow / flow.sum(), 1e-6)
        assert fast.discounted.relaxed.largest_ratio(needs, flow / flow.sum()) == pytest.approx(float(best), rel=1e-8)


@pytest.mark.parametrize("kernel", [riverswim(30), riverswim(30, "3/10"), forked_riverswim(15), n_arms(8)])
def test_warm_simplex_follows_a_growing_sample_unaided(kernel):
    rng, shape = np.random.default_rng(0), (kernel.states, kernel.actions)
    seen, basis, flow = np.zeros(kernel.floats.shape, np.int64), np.full(kernel.states, NO_PAIR), np.empty(shape)
    for _ in range(20):
        seen += rng.multinomial(200, kernel.floats)
        model, needs = frequencies(seen, 0.0), rng.integers(1, 100, shape) * 1.0
        assert least_flow(model, needs, basis, flow)
    best = allocate(exact.empirical_kernel(seen.tolist()), tuple(tuple(map(Fraction, row)) for row in needs))
    assert flow.sum() == pytest.approx(float(best.value), rel=1e-8)


def test_flows_beyond_float_accuracy_still_give_a_navigable_plan():
    model, needs = riverswim(60, "1/20").floats.copy(), np.ones((60, 2))
    flow = navigation.allocate(model, needs, np.full(60, NO_PAIR))
    assert np.all(np.isfinite(flow) & (flow >= 0))
    assert fast.is_navigable(riverswim(60, "1/20"), flow / flow.sum())


def test_highs_plans_when_the_warm_simplex_fails(monkeypatch):
    model, needs = riverswim(5).floats.copy(), np.tile([0.0, 1.0], (5, 1))
    flow = navigation.allocate(model, needs, np.full(5, NO_PAIR))
    monkeypatch.setattr(navigation, "least_flow", lambda *arguments: False)
    np.testing.assert_allclose(navigation.allocate(model, needs, np.full(5, NO_PAIR)), flow / flow.sum(), atol=1e-9)


@given(problems(max_states=5, max_actions=1), st.data())
def test_communication_matches_the_exact_test(problem, data):
    seen = np.array(data.draw(counts(problem))) * (problem.transitions.floats > 0)
    assert navigation.communicates(seen) == exact.is_communicating(exact.empirical_kernel(seen.tolist()))


@pytest.mark.parametrize(("variant", "alpha", "beta"), [("printed", "0.99", "0.01"), ("section-5", 1, 0)])
@given(problem=problems(min_states=2, max_targets=2, kinds=("finite", "free")), data=st.data())
def test_printed_variants_take_the_exact_step(problem, data, variant, alpha, beta):
    seen = np.minimum(data.draw(counts(problem)), 1000)
    agent, problem = agent_that_saw(problem, seen, variant=variant), problem.replace(counts=seen, delta=0.1)

    def agents_choice(empirical):
        """Its own minimiser, once that is shown to be one."""
        flow, best = np.diff(agent.memory.plan, prepend=0), certified.optimal_allocation(empirical).value
        if best:
            assert fast.is_navigable(empirical.mdp, flow / flow.sum(), 1e-6)
            assert fast.relaxed_time(empirical, flow / flow.sum()) == pytest.approx(float(best), rel=1e-7)
        return flow / flow.sum()

    step = mr_nas_step(problem, agents_choice, alpha, beta)
    np.testing.assert_allclose(agent.policy(), np.array(step.policy, float), rtol=1e-9, atol=1e-15)


@given(problems(max_targets=2, kinds=ALL_KINDS), st.data())
def test_printed_rule_is_the_exact_one(problem, data):
    seen = np.array(data.draw(counts(problem))) * data.draw(st.sampled_from([1, 30]))
    problem = problem.replace(counts=seen, delta=0.01)
    rule, visits = Printed(problem, Tasks(problem)), seen.sum(axis=2)
    assert rule(seen).stop == exact.should_stop(problem)
    if visits.any():
        omega = [[Fraction(int(n), int(visits.sum())) for n in row] for row in visits]
        time = exact.relaxed_time(exact.empirical_problem(problem), omega)
        needed = np.inf if isinstance(time, Infinity) else float(time * exact.threshold(seen, 0.01))
        assert rule.factor(seen) == pytest.approx(needed / visits.sum(), rel=1e-6, abs=1e-12)


def test_exact_step_on_a_worked_example():
    from instances import STAY_SWITCH

    seen = [[[3, 0], [0, 1]], [[0, 1], [1, 0]]]
    step = mr_nas_step(STAY_SWITCH.replace(counts=seen, transitions=Kernel([[[1, 0]] * 2] * 2)), optimum)
    assert not step.stop
    assert step.omega == ((Fraction(1, 2), 0), (Fraction(1, 2), 0))
    # The plan stays; uniform forcing has weight 1/4 in state 0 and 1/2 in state 1.
    assert [[p.lower for p in row] for row in step.policy] == [[0.875, 0.125], [0.75, 0.25]]
    assert mr_nas_step(STAY_SWITCH.replace(counts=[[[1, 0], [1, 0]], [[0, 1], [1, 0]]]), optimum).omega is None
    assert Fraction(1, 4) in mixing_factor(16, "1/2")
