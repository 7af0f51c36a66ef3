import json
import math

import pytest

import pacmdp
from pacmdp.oracle import check_run

TASK = {
    "gamma": "1/2",
    "epsilon": "1/4",
    "delta": "1/100",
    "targets": [{"policy": [0, 0], "rewards": {"kind": "finite", "vectors": [[1, 0]]}}],
}


def log(n, **more):
    return TASK | {"counts": [[[n, n]], [[n, n]]]} | more


def needed(n):
    """By hand: ρ = 1/2, so each demand at ε/2 is 8, and ω = 1/2."""
    return 16 * (math.log(100) + 2 * (1 + math.log(1 + 2 * n)))


def test_the_verdict_turns_at_the_first_step_that_meets_the_rule():
    n = next(n for n in range(1, 1000) if 4 * n >= needed(n))
    earned, early = check_run(log(n)), check_run(log(n - 1))
    assert (earned.passed, earned.rule_met, early.passed, early.rule_met) == (True, True, False, False)
    assert float(early.steps_needed) == pytest.approx(needed(n - 1))
    assert check_run(log(n - 1, stopped=False)).passed
    assert not check_run(log(n, steps=4 * n + 1)).passed


def test_an_unvisited_pair_is_named():
    checked = check_run(TASK | {"counts": [[[10**6, 10**6]], [[0, 0]]]})
    assert (checked.passed, checked.limiting_pair, checked.steps_needed) == (False, (1, 0), pacmdp.INF)


@pytest.mark.parametrize("rule", ["printed", "sharp"])
def test_a_run_of_ours_passes_and_a_part_of_it_does_not(cli, write_json, rule):
    problem = write_json(TASK | {"transitions": [[[0.5, 0.5]], [[0.5, 0.5]]]})
    run = json.loads(cli("evaluate", problem, "--stop", rule, "--json").stdout)
    result = cli("audit", "--log", write_json(run, "run.json"), "--on", problem, "--json")
    assert (result.exit_code, json.loads(result.stdout)["rule"]) == (0, rule)
    part = {"stop": rule, "counts": [[[n // 4 for n in row] for row in state] for state in run["counts"]]}
    result = cli("audit", "--log", write_json(part, "part.json"), "--on", problem)
    assert (result.exit_code, result.stdout.startswith("Stopped too early")) == (1, True)


@pytest.mark.parametrize(("key", "words"), [("stoped", "did you mean 'stopped'"), ("gamma", "not a key of a log")])
def test_no_key_is_ignored_beside_a_problem_file(key, words):
    with pytest.raises(pacmdp.InputError, match=words):
        check_run({"counts": log(5)["counts"], key: 0}, pacmdp.from_json(log(5)))


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ([], "expected an object"),
        (log(5, stopped="false"), "true or false"),
        (log(5, stop="print"), "did you mean 'printed'"),
        (log(5, stoped=False), "unknown key"),
        (log(-5), "counts"),
        ({"counts": [[[1]]]}, "--on"),
    ],
)
def test_bad_logs(document, words):
    with pytest.raises(pacmdp.InputError, match=words):
        check_run(document)
