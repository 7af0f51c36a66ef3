"""Saved certificates: honest ones pass, and no edit makes a false value pass."""

import copy
import json
from fractions import Fraction
from pathlib import Path

import pytest

from characteristic_oracles import random_problem
from instances import STAY_SWITCH
from pacmdp import BallRewards, FiniteRewards, FreeRewards, Target, compute, exact
from pacmdp.certified.saved import check_result
from pacmdp.examples import example

RIVER = example("riverswim", size=4, rewards="one")
BRANCHING = random_problem(3, 4, 4, free=True)


def saved(name, problem, **options):
    return json.loads(json.dumps(compute(name, problem, **options).to_json()))


def step_lists(result):
    targets = result["certificate"]["proof"]["targets"].values()
    return [steps for target in targets for case in target["cases"] for steps in case["steps"].values()]


@pytest.mark.parametrize("name", ["T", "T-star", "U-star"])
def test_a_saved_result_is_proved_for_its_own_problem_only(cli, write_json, tmp_path, name):
    problem, result = write_json(RIVER), tmp_path / "result.json"
    assert cli("compute", name, problem, "--output", result).exit_code == 0
    checked = cli("check", result, problem, "--json")
    value = json.loads(result.read_text())["value"]
    assert json.loads(checked.stdout) == {"quantity": name, "value": value, "valid": True, "reason": None}
    assert checked.exit_code == 0
    for other in (RIVER.replace(epsilon="0.099"), RIVER.replace(epsilon="0.101"), example("riverswim"), STAY_SWITCH):
        rejected = cli("check", result, write_json(other, "other.json"))
        assert (rejected.exit_code, rejected.stdout[:8]) == (1, "Rejected")


@pytest.mark.parametrize(
    ("name", "problem", "options"),
    [
        ("T", STAY_SWITCH.replace(epsilon=1), {}),
        ("T", STAY_SWITCH.replace(omega=[[0, 1], [0, 0]]), {}),
        ("T", RIVER, {"time_limit": 1e-9}),
        ("T-star", STAY_SWITCH.replace(epsilon=1), {}),
        ("T-star", RIVER.replace(targets=[Target([1] * 4, BallRewards([0] * 4, 1))]), {}),
        ("U-star", RIVER.replace(targets=[Target([1] * 4, BallRewards([0] * 4, 1))]), {"digits": 80}),
        ("U-star", STAY_SWITCH.replace(transitions=[[[0, 1]] * 2] * 2), {}),
    ],
)
def test_zero_infinite_and_wide_results_check_too(name, problem, options):
    result = saved(name, problem, **options)
    assert check_result(problem, result).valid
    assert not check_result(problem, result | {"value": "17"})


def _raise_the_level(result):
    proof = result["certificate"]["proof"]
    proof["level"] *= 1 + 2e-6
    result["value"] = {"lower": "0", "upper": "inf"}


def _first(result, kind):
    return next(step for steps in step_lists(result) for step in steps if step["step"] == kind)


def _shift_the_tightenings(result):
    for step in (step for steps in step_lists(result) for step in steps if step["step"] == "tighten"):
        step["to"] *= 1 + 1e-7 * (1 - 2 * step["end"])


def _lower_a_visit_bound(result):
    own = float(exact.resolvent(BRANCHING.mdp, [0] * 4)[0][0])
    result["certificate"]["proof"]["targets"]["0"]["visits"][1][0][0] = own * (1 - 1e-9)


def _shorten_the_witness(result):
    for row, own in zip(result["certificate"]["witnesses"][0]["rows"], BRANCHING.transitions.dense, strict=True):
        row.update({j: str(Fraction(mass) + (own[0][int(j)] - Fraction(mass)) / 10**6) for j, mass in row.items()})


EDITS = {
    "a level past the optimum": _raise_the_level,
    "a narrower value": lambda r: r["value"].update(upper=r["value"]["lower"]),
    "a higher value": lambda r: r["value"].update(lower=r["value"]["upper"]),
    "tightenings that go too far": _shift_the_tightenings,
    "a visit bound that is too low": _lower_a_visit_bound,
    "a witness just outside Alt": _shorten_the_witness,
    "a witness passed off as a limit": lambda r: r["certificate"]["witnesses"][0].update(limit=True),
    "a witness that is no law": lambda r: r["certificate"]["witnesses"][0]["rows"][0].update({"0": "2"}),
    "a witness for no target": lambda r: r["certificate"]["witnesses"][0].update(target=1),
    "an open box": lambda r: max(step_lists(r), key=len).pop(),
    "a step too many": lambda r: step_lists(r)[0].append(step_lists(r)[0][-1]),
    "no steps": lambda r: step_lists(r)[0].clear(),
    "a missing start": lambda r: r["certificate"]["proof"]["targets"]["0"]["cases"][0]["steps"].popitem(),
    "a missing target": lambda r: r["certificate"]["proof"]["targets"].clear(),
    "other rewards": lambda r: r["certificate"]["proof"]["targets"]["0"]["cases"][0].pop("high"),
    "no proof": lambda r: r["certificate"].pop("proof"),
    "no multipliers": lambda r: _first(r, "close").update(v=[0] * 4, alpha=0, lam=0),
    "a short vector": lambda r: _first(r, "close")["v"].pop(),
    "a split of no state": lambda r: _first(r, "split").update(state=4),
}


@pytest.fixture(scope="module")
def honest():
    result = saved("T", BRANCHING)
    assert check_result(BRANCHING, result).valid
    return result


@pytest.mark.parametrize("edit", EDITS)
def test_a_tampered_certificate_is_rejected(honest, edit):
    result = copy.deepcopy(honest)
    EDITS[edit](result)
    assert not check_result(BRANCHING, result).valid


def test_a_proof_for_fewer_rewards_or_targets_does_not_cover_more():
    result = saved("T", RIVER)
    for targets in ([Target([1] * 4, FreeRewards())], [*RIVER.targets, Target([0] * 4, FiniteRewards([[1, 0, 0, 0]]))]):
        assert not check_result(RIVER.replace(targets=targets), result).valid


@pytest.mark.parametrize(
    "edit",
    [
        lambda r: r["certificate"].update(potential=[0] * 4),
        lambda r: r["certificate"].update(witnesses=r["certificate"]["witnesses"][:1]),
        lambda r: r.update(omega=[["1/8"] * 2] * 4),
    ],
)
def test_a_tampered_optimum_is_rejected(edit):
    result = saved("T-star", RIVER)
    edit(result)
    assert not check_result(RIVER, result).valid


def test_a_limit_that_no_nudge_improves_is_rejected():
    # Unsampled row 0 reaches the gap 1 = 2ε, which no model exceeds.
    problem = STAY_SWITCH.replace(epsilon="1/2", omega=[[0, 0], [1, 0]])
    witness = {"target": 0, "rows": [{"1": "1"}, {"1": "1"}], "limit": True}
    result = {"value": "inf", "certificate": {"format": "pacmdp-time/1", "witnesses": [witness]}}
    assert "no limit" in check_result(problem, result).reason


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda r: r.pop("certificate"), "has no certificate"),
        (lambda r: r.pop("value"), '"value"'),
        (lambda r: r["certificate"].update(format="pacmdp-time/9"), "certificate.format"),
        (lambda r: _first(r, "close").update(alpha=-1), "alpha"),
        (lambda r: _first(r, "close").update(lam=float("nan")), "finite"),
        (lambda r: r.update(RIVER.to_json()), "result comes first"),
    ],
)
def test_a_malformed_result_is_bad_input(cli, write_json, honest, edit, message):
    result = copy.deepcopy(honest)
    edit(result)
    outcome = cli("check", write_json(result, "result.json"), write_json(BRANCHING))
    assert outcome.exit_code == 2
    assert message in outcome.stderr


@pytest.mark.parametrize("name", ["T-1.json", "T-star-1.json"])
def test_a_certificate_saved_by_the_first_release_is_still_proved(cli, name):
    stored = Path(__file__).parent / "stored"
    assert cli("check", stored / name, stored / "river.json").exit_code == 0
