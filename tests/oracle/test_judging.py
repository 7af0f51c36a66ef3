import json

import numpy as np
import pytest

import pacmdp
from pacmdp.oracle import audit
from planted_faults import backend


def _failure(name, function, **options):
    finding = audit({name: function}, **options)[name]
    assert finding.status == "fail"
    return finding


def test_the_numpy_example_passes(plain):
    found = audit(plain)
    assert found.passed, str(found)
    assert len(found.quantities) == 15
    assert all(finding.status == "pass" and finding.cases > 15 for finding in found.quantities)


def test_a_failure_is_shrunk_to_a_problem_file_that_reproduces_it(plain):
    def first_reward_only(transitions, gamma, targets):
        cut = [t | {"rewards": t["rewards"] | {"vectors": t["rewards"].get("vectors", [])[:1]}} for t in targets]
        return plain.max_deviation(transitions, gamma, cut) if "vectors" in targets[0]["rewards"] else NotImplemented

    failure = _failure("max-deviation", first_reward_only).failure
    problem = pacmdp.from_json(json.loads(json.dumps(failure.problem)))
    assert (problem.shape, len(problem.targets), len(problem.targets[0].rewards.vectors)) == ((2, 1), 1, 2)
    assert pacmdp.compute("max-deviation", problem).to_json()["value"] == failure.expected
    again = first_reward_only(
        np.array(failure.problem["transitions"]), failure.problem["gamma"], failure.problem["targets"]
    )
    assert np.array_equal(again, failure.actual)


def test_an_episodic_failure_is_shrunk(plain):
    def agnostic_always(counts, rewards, epsilon, delta):
        return plain.pessimistic_q(counts, rewards, "agnostic", epsilon, delta)

    assert np.shape(_failure("pessimistic-q", agnostic_always).failure.problem["counts"]) == (1, 1, 1, 1)


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("U", lambda v, p: v / 2, "constant factor of 1/2"),
        ("beta", lambda v, p: v + 1, "constant offset of 1"),
        ("G", lambda v, p: v * (1 - p["gamma"]), "multiplied by a factor of 1 − γ"),
        ("U", lambda v, p: v * p["epsilon"] ** 2, "multiplied by a factor of (ε)²"),
        ("gamma-minus", lambda v, p: -v, "constant factor of -1"),
        ("gamma-plus", lambda v, p: v.swapaxes(1, 2), "transposed: the second-last and last"),
        ("action-value", lambda v, p: v.swapaxes(1, 2), "transposed: the second-last and last"),
        ("episodic-value", lambda v, p: np.vstack([v[1:], 0 * v[:1]]), "second-last axis is shifted"),
        ("episodic-value", lambda v, p: np.vstack([v, 0 * v[:1]]), "one entry too many"),
        ("episodic-value", lambda v, p: v[::-1], "second-last axis is reversed"),
        ("max-deviation", lambda v, p: v**2, "the square of"),
        ("optimal-q", lambda v, p: np.sin(v), None),
    ],
)
def test_simple_errors_are_named(name, change, words):
    finding = _failure(name, lambda problem: change(np.array(backend(name, problem)["value"], float), problem))
    assert finding.diagnosis is None if words is None else words in finding.diagnosis


def test_errors_with_a_form_of_their_own_are_named(plain):
    def multiplies(transitions, gamma, epsilon, targets, omega):
        return (plain.demands(transitions, gamma, epsilon, targets) * omega).max() / 2

    def action_first(transitions, gamma, rewards):
        return plain.optimal_value(transitions.swapaxes(0, 1), rewards, gamma)

    def ragged(transitions, gamma, targets):
        return [3 * block for block in plain.value(transitions, gamma, targets)]

    def one_constant(transitions, setting, epsilon, delta):
        right = plain.constants(transitions, setting, epsilon, delta)
        return right | {"significance": 3 * right["significance"]}

    assert _failure("U", multiplies).diagnosis.endswith("divides, and has a further factor of 1/2")
    assert "read as [a][s][s']" in _failure("optimal-value", action_first).diagnosis
    assert _failure("value", ragged).diagnosis.endswith("constant factor of 3")
    assert _failure("constants", one_constant).diagnosis.startswith("significance: ")


def test_lost_accuracy_is_listed_and_fails_only_when_strict(plain):
    def iterated(steps):
        def values(transitions, gamma, rewards):
            v = plain.optimal_value(transitions, rewards, gamma)["value"]
            return v * (1 - gamma**steps)

        return values

    finding = audit({"optimal-value": iterated(10**5)})["optimal-value"]
    assert (finding.status, [loss.case for loss in finding.accuracy]) == ("pass", ["gamma-near-1"])
    assert _failure("optimal-value", iterated(10**5), strict=True).failed_cases == ("gamma-near-1",)
    assert _failure("optimal-value", iterated(4000)).failed_cases == ("gamma-0.998",)
    assert audit({"optimal-value": iterated(4000)}, rtol=1e-3).passed


def test_shrinking_does_not_hide_how_large_the_error_gets(plain):
    def capped(transitions, gamma, rewards):
        return plain.optimal_value(transitions, rewards, gamma)["value"] * (1 - gamma**12)

    finding = _failure("optimal-value", capped)
    assert (finding.failure.problem["gamma"], finding.worst.case) == (0.5, "gamma-0.998")
    assert "Worst on 'gamma-0.998'" in str(finding)
    assert _failure("beta", lambda counts, delta: 2 * plain.beta(counts, delta)).worst is None


def test_any_optimal_policy_passes_and_no_other(plain):
    def policy(pick):
        def choose(transitions, gamma, rewards):
            q = rewards + gamma * transitions @ plain.optimal_value(transitions, rewards, gamma)["value"]
            return pick(q >= q.max(axis=1, keepdims=True) - 1e-10)

        return choose

    last_of_ties = policy(lambda best: best.shape[1] - 1 - best[:, ::-1].argmax(axis=1))
    mixed = policy(lambda best: best / best.sum(axis=1, keepdims=True))
    assert audit({"optimal-policy": last_of_ties}).passed
    assert audit({"optimal-policy": mixed}).passed
    assert _failure("optimal-policy", lambda rewards: rewards.argmax(axis=1)).failure.cause == "optimiser"


def _in_state_0(omega):
    return np.eye(np.size(omega))[0].reshape(np.shape(omega))


def _stationary(problem):
    mdp = pacmdp.from_json(problem).mdp
    return pacmdp.exact.stationary_allocations(
        mdp, [[1 / mdp.actions] * mdp.actions] * mdp.states if mdp.actions != 3 else [0] * mdp.states
    )[0]


@pytest.mark.parametrize(
    ("name", "key", "wrong", "words"),
    [
        ("U-star", "omega", lambda x, p: _in_state_0(x), "not navigable"),
        ("U-star", "omega", lambda x, p: _stationary(p), "not optimal"),
        ("U-star", "omega", lambda x, p: 2 * np.array(x), "sums to"),
        ("U-star", "omega", lambda x, p: [x], "has shape"),
        ("T-star", "omega", lambda x, p: _stationary(p), "not optimal"),
        ("optimal-value", "policy", lambda x, p: np.zeros_like(x), "the policy earns"),
        ("optimal-value", "policy", lambda x, p: x if p["kind"] == "discounted" else np.zeros_like(x), "less than"),
        ("pessimistic-q", "policy", lambda x, p: np.zeros_like(x), "not greedy"),
        ("log-barrier-optimum", "policy", lambda x, p: np.full(np.shape(x), 1 / np.shape(x)[2]), "barrier is"),
        ("log-barrier-optimum", "occupancy", lambda x, p: np.array(x) / 2, "no policy"),
    ],
)
def test_a_wrong_optimiser_beside_a_right_value_fails(name, key, wrong, words):
    def function(problem):
        reply = backend(name, problem)
        best = reply.get(key) or backend("optimal-policy", problem)["value"]
        return reply | {key: wrong(best, problem)}

    failure = _failure(name, function, shrink=False).failure
    assert (failure.cause, words in failure.message) == ("optimiser", True), failure.message


def test_what_the_papers_leave_open_is_not_held_against_a_program():
    def frequencies(counts):
        return counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)

    def reversed_classes(name):
        return lambda problem: [classes[::-1] for classes in backend(name, problem)["value"]]

    names = ("stationary", "absorption", "closed-classes")
    assert audit(
        {"empirical-model": frequencies} | {name: reversed_classes(name) for name in names}, strict=True
    ).passed
    with np.errstate(invalid="ignore"):
        unguarded = _failure("empirical-model", lambda counts: counts / counts.sum(axis=2, keepdims=True))
    assert unguarded.failure.cause == "nan"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (float("nan"), "nan"),
        (None, "nan"),
        ([1.0], "shape"),
        (True, "shape"),
        ("seven", "shape"),
        (10**400, "shape"),
        ("inf", "value"),
        ({"lower": "0", "upper": "inf"}, "value"),
    ],
    ids=lambda x: str(x)[:12],
)
def test_malformed_values_are_reported(reply, cause):
    found = audit({"beta": lambda: reply})
    assert found["beta"].failure.cause == cause
    json.dumps(found.to_json(), allow_nan=False)


@pytest.mark.parametrize(
    "junk", [[], [[]], {}, "x", [[None]], [[[["x"]]]], {"value": [{"transitions": 1, "reward": {}}]}]
)
def test_junk_fails_every_kind_of_quantity(junk):
    names = ["value", "optimal-policy", "alt-member", "stationary", "closed-classes", "in-alt", "constants", "U"]
    assert {finding.status for finding in audit(dict.fromkeys(names, lambda: junk)).quantities} == {"fail"}


def test_an_exception_is_reported_with_its_place():
    failure = _failure("beta", lambda counts: 1 / 0).failure
    assert failure.cause == "error"
    assert "ZeroDivisionError" in failure.message
    assert "test_judging.py" in failure.message


def test_nothing_checked_is_no_pass():
    found = audit({"beta": lambda: NotImplemented})
    assert (found["beta"].status, found.passed) == ("unsupported", False)


def test_a_function_cannot_spoil_later_cases(plain):
    def vandal(problem, targets):
        problem["transitions"].clear()
        targets.clear()

    audit({"value": vandal})
    assert audit({"value": plain.value}).passed


@pytest.mark.parametrize(
    ("subject", "options", "words"),
    [
        ({"Ustar": len}, {}, "did you mean 'U-star'"),
        ({"beta": lambda count: 0}, {}, "did you mean 'counts'"),
        ({"beta": 3}, {}, "expected a function"),
        (object(), {}, "none is named after a quantity"),
        ([], {}, "expected a program"),
        ({"beta": lambda: 0}, {"rtol": float("nan")}, "rtol"),
        ({"beta": lambda: 0}, {"only": ","}, "names no quantity"),
    ],
)
def test_bad_input(subject, options, words):
    with pytest.raises(pacmdp.InputError, match=words):
        audit(subject, **options)
