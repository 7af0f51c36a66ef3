"""Whole runs: when they stop, what they claim, and how they go on."""

import json
import pickle
import signal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from instances import STAY_SWITCH
from pacmdp import (
    BallRewards,
    ConvexRewards,
    FiniteRewards,
    InputError,
    PolytopeRewards,
    Problem,
    Target,
    exact,
)
from pacmdp.agents.evaluation import Agent, Simulation, estimate, evaluate, resume, samplers
from pacmdp.examples import example
from pacmdp_claims.mrpe.runs_theorem_5_2 import fixed_point

RIVER = example("riverswim", size=4)


def true_error(problem, result):
    empirical = exact.empirical_kernel(result.counts.tolist())
    return max(float(exact.value_gap(problem.mdp, target, empirical)) for target in problem.targets)


@pytest.mark.parametrize("rewards", ["one", "free"])
def test_riverswim_15_stops_at_the_fixed_point_and_10000_times_sooner(rewards):
    problem = example("riverswim", size=15, rewards=rewards)
    printed, sharp = evaluate(problem, stop="printed"), evaluate(problem)
    assert printed.stopped
    assert exact.should_stop(problem.replace(counts=printed.counts))
    assert printed.steps == pytest.approx(fixed_point(problem), rel=0.05)
    assert sharp.steps * 10_000 < printed.steps
    assert true_error(problem, sharp) <= sharp.guarantee.error_bound <= sharp.guarantee.epsilon == Fraction(1, 10)


@pytest.mark.parametrize(
    ("name", "size", "variant"),
    [("forked-riverswim", 4, None), ("double-chain", 4, None), ("narms", 6, "authors"), ("narms", 6, "paper")],
)
def test_printed_rule_stops_on_the_other_environments(name, size, variant):
    problem = example(name, size=size, variant=variant)
    assert evaluate(problem, stop="printed", max_steps=int(2.5 * fixed_point(problem))).stopped


@pytest.mark.parametrize(
    "problem", [example("narms", size=30), example("riverswim", size=30, p="3/10")], ids=["wide", "deep"]
)
def test_every_state_is_found_soon(problem):
    counts = evaluate(problem, max_steps=200_000).counts
    assert counts.sum(axis=2).all()


def test_a_rare_transition_is_waited_for():
    rows = [[["1", "0"], ["0.9999999", "0.0000001"]], [["1/2", "1/2"], ["1", "0"]]]
    problem = STAY_SWITCH.replace(transitions=rows)
    result = evaluate(problem, max_steps=10**11)
    assert result.stopped
    assert true_error(problem, result) <= result.guarantee.error_bound


def test_default_agent_leaves_the_self_loop_where_the_printed_one_lingers():
    def slow_runs(variant):
        return sum(not evaluate(STAY_SWITCH, variant=variant, seed=seed, max_steps=3000).stopped for seed in range(60))

    assert slow_runs("sound") == 0 < slow_runs("section-5") - 5


@pytest.mark.parametrize("agent", samplers.agents())
def test_every_agent_stops_with_a_true_bound(agent):
    problem = RIVER.replace(epsilon="1/2")
    result = evaluate(problem, agent=agent, max_steps=10**7)
    assert (result.stopped, result.ended_by) == (True, "rule")
    assert true_error(problem, result) <= result.guarantee.error_bound <= 0.5
    assert estimate(problem.replace(counts=result.counts)).guarantee == result.guarantee


@pytest.mark.parametrize("stop", ["sharp", "printed"])
@pytest.mark.parametrize("rewards", [PolytopeRewards([[1, 1]], [1]), BallRewards([0.2, 0.6], 0.25)])
def test_convex_sets(rewards, stop):
    problem = example("riverswim", size=2).replace(targets=[Target([1, 1], rewards)])
    result = evaluate(problem, stop=stop)
    assert result.stopped
    assert true_error(problem, result) <= result.guarantee.error_bound <= 0.1


def test_cvxpy_sets_need_the_sharp_rule():
    problem = RIVER.replace(targets=[Target([1] * 4, ConvexRewards(lambda r: [r[0] <= r[1]]))])
    assert resume(problem, evaluate(problem, max_steps=100)).stopped
    with pytest.raises(InputError, match='use "sharp"'):
        evaluate(problem, stop="printed")


@pytest.mark.parametrize("stop", ["sharp", "printed"])
def test_nothing_to_learn_needs_no_step(stop):
    one_state = Problem(
        transitions=[[[1]]], gamma=0.5, epsilon=0.1, delta=0.1, targets=[Target([0], FiniteRewards([[1]]))]
    )
    result = evaluate(one_state, stop=stop)
    assert (result.steps, result.stopped, result.values[0].tolist()) == (0, True, [[2.0]])
    assert evaluate(RIVER.replace(targets=[Target([1] * 4, FiniteRewards([[0.3] * 4]))]), stop=stop).steps == 0


def test_a_budget_never_claims_epsilon():
    result = evaluate(RIVER, max_steps=54_321)
    assert (result.steps, result.counts.sum(), result.stopped, result.ended_by) == (54_321, 54_321, False, "max-steps")
    assert result.guarantee.epsilon is None
    assert 0.1 < result.guarantee.error_bound < 1


def test_the_printed_rule_says_nothing_of_smoothed_values():
    result = evaluate(RIVER, variant="authors", stop="printed")
    assert result.stopped
    assert result.guarantee.epsilon is None
    assert result.guarantee.error_bound < 0.1


def test_the_seed_decides_the_run():
    first, again, other = (evaluate(RIVER, seed=seed).to_json() for seed in (5, 5, 6))
    assert first == again
    assert first["counts"] != other["counts"]


def test_a_model_that_traps_the_agent_is_refused_by_name():
    rows = [[[0, 1, 0]], [[0, 0, 1]], [[0, 1, 0]]]
    problem = Problem(
        transitions=rows, states=["dock", "sea", "reef"], gamma=0.5, epsilon=0.1, delta=0.1,
        targets=[Target([0] * 3, FiniteRewards([[1, 0, 0]]))],
    )  # fmt: skip
    with pytest.raises(InputError, match="from states 'sea', 'reef' to state 'dock'"):
        evaluate(problem)
    assert evaluate(problem, stop="never", max_steps=10**6).counts[0].sum() == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agent": "mrnas"}, "did you mean 'mr-nas'"),
        ({"variant": "printd"}, "did you mean 'printed'"),
        ({"stop": "soon"}, "stop: unknown rule"),
        ({"stop": "never"}, "max_steps: is needed"),
        ({"max_steps": -1}, "max_steps"),
        ({"replan_every": 0}, "replan_every: must be at least 1"),
        ({"seed": 1.5}, "seed"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        evaluate(RIVER, **options)


@pytest.mark.parametrize(
    ("change", "message"), [({"epsilon": "1e-13"}, "epsilon: is below"), ({"gamma": 1 - Fraction(1, 10**400)}, "gamma")]
)
def test_what_float64_cannot_certify_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        evaluate(RIVER.replace(**change))


def test_a_hopeless_run_ends_at_the_limit():
    result = evaluate(STAY_SWITCH.replace(epsilon="1e-9"), stop="printed")
    assert (result.steps, result.counts.sum(), result.stopped) == (2**53, 2**53, False)


def test_step_by_step_agent_checks_its_input():
    agent = Agent(4, 2, targets=RIVER.targets, gamma=0.9, epsilon=0.1, delta=0.1)
    for transition in ((4, 0, 0), (0, 2, 0), (0, 0, -1)):
        with pytest.raises(InputError):
            agent.observe(*transition)
    with pytest.raises(InputError, match="state 7 is out of range"):
        agent.act(7)
    assert agent.steps == agent.counts.sum() == 0


def test_a_stop_is_withdrawn_if_later_data_contradict_it():
    run = Simulation(STAY_SWITCH)
    assert run.advance()
    for _ in range(50):
        run.agent.observe(0, 0, 1)
    assert not run.agent.should_stop()
    assert run.agent.guarantee().epsilon is None


def test_ctrl_c_returns_the_counts_so_far():
    def interrupt(agent):
        if agent.steps > 1000:
            signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    result = evaluate(RIVER, progress=interrupt)
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler
    assert (result.ended_by, result.stopped, result.counts.sum()) == ("interrupted", False, result.steps)
    assert resume(RIVER, result).to_json() == evaluate(RIVER).to_json()


@pytest.mark.parametrize("replan_every", [None, 500])
@pytest.mark.parametrize("agent", samplers.agents())
def test_stepwise_runs_do_not_depend_on_chunks_or_saving(agent, replan_every, tmp_path):
    options = {"agent": agent, "replan_every": replan_every, "blocks": False, "seed": 9}
    whole, chunked = evaluate(RIVER, max_steps=7000, **options), Simulation(RIVER, **options)
    for _ in range(20):
        chunked.advance(350)
    assert np.array_equal(chunked.agent.counts, whole.counts)
    evaluate(RIVER, max_steps=1234, **options).save(tmp_path / "run.json")
    assert resume(RIVER, tmp_path / "run.json", max_steps=7000).to_json() == whole.to_json()


def test_resuming_may_change_epsilon_and_the_rule():
    rough = evaluate(RIVER)
    assert resume(RIVER, rough).to_json() == rough.to_json()
    finer = resume(RIVER.replace(epsilon="1/100"), rough)
    assert finer.guarantee.error_bound <= 0.01
    assert np.all(finer.counts >= rough.counts)
    assert resume(RIVER, rough, stop="printed").steps > 100 * rough.steps


def test_a_rule_that_is_added_on_resuming_is_tested():
    endless = evaluate(RIVER, agent="noisy-uniform", stop="never", max_steps=100)
    assert resume(RIVER, endless, stop="sharp", max_steps=10**8).stopped


def test_a_run_saved_by_the_first_release_still_resumes():
    stored = Path(__file__).parent / "stored" / "run-1.json"
    result = resume(STAY_SWITCH, stored)
    assert result.stopped
    assert np.all(result.counts >= json.loads(stored.read_text())["counts"])


def test_a_stored_verdict_is_not_trusted():
    saved = evaluate(RIVER, max_steps=100).to_json() | {"stopped": True}
    assert not resume(RIVER, saved, max_steps=100).stopped


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved.update(format="pacmdp/1"), "has the format 'pacmdp/1'"),
        (lambda saved: saved.update(problem_digest="0"), "belongs to another problem"),
        (lambda saved: saved.pop("checkpoint"), "checkpoint: field required"),
        (lambda saved: saved["counts"].pop(), "counts"),
        (lambda saved: saved["counts"][0][0].__setitem__(3, 1), r"counts\[0\]\[0\]\[3\]: is a transition of"),
        (lambda saved: saved["checkpoint"].update(basis=[99] * 4), "basis: names a pair"),
        (lambda saved: saved["checkpoint"].update(plan=[0] * 8), "plan: has a row"),
        (lambda saved: saved["checkpoint"].update(plan=[1]), "has 1 entries; expected 8"),
        (lambda saved: saved["checkpoint"].update(state=4), "state 4 is out of range"),
        (lambda saved: saved["checkpoint"].update(generator=["xyz", "1"]), "generator"),
    ],
)
def test_damaged_saved_runs_are_refused(change, message):
    saved = json.loads(json.dumps(evaluate(RIVER, max_steps=100).to_json()))
    change(saved)
    with pytest.raises(InputError, match=message):
        resume(RIVER, saved)


@pytest.mark.parametrize("change", [{"gamma": "1/2"}, {"delta": "1/2"}, {"targets": RIVER.targets * 2}])
def test_what_the_guarantee_fixes_cannot_change(change):
    with pytest.raises(InputError, match="another problem"):
        resume(RIVER.replace(**change), evaluate(RIVER, max_steps=10))


@pytest.mark.parametrize("agent", ["mr-nas", "influence", "noisy-uniform", "sf-nr", "gvf-explorer"])
def test_a_pickled_agent_goes_on_as_the_original_does(agent):
    run = Simulation(RIVER, agent=agent, blocks=False)
    run.advance(300)
    twin = pickle.loads(pickle.dumps(run))
    run.advance(3000), twin.advance(3000)
    assert np.array_equal(twin.agent.counts, run.agent.counts)


def test_a_path_is_not_a_problem():
    with pytest.raises(InputError, match=r"pacmdp\.load"):
        evaluate("river.json")
