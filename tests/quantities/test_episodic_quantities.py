"""Every episodic quantity through `compute`, on both backends and from the command line."""

import json
from fractions import Fraction as F

import numpy as np
import pytest

from pacmdp import AccuracyError, EpisodicProblem, compute, from_json
from pacmdp.exact import episodic as exact
from pacmdp.model.episodic_environments import combination_lock, survival_lock
from pacmdp.model.episodic_mdp import uniform_episodic_policy
from pacmdp.numeric.encoding import enclosures_in
from pacmdp.quantities.episodic import QUANTITIES

LOCK = combination_lock(2, 2, 2)
UNIFORM = uniform_episodic_policy(LOCK.sizes)
MEASURE = exact.transition_occupancy(LOCK.mdp, UNIFORM)
FULL = LOCK.replace(
    policy=UNIFORM,
    counts=[[[[10_000, 0], [1_000, 9_000]], [[0, 0], [30_000, 0]]], [[[5_000, 0], [2, 18]], [[900, 8_100], [1, 0]]]],
    occupancy=MEASURE,
    comparator=exact.transition_occupancy(LOCK.mdp, [[1, 0]] * 2),
    iterates=[MEASURE] * 2,
    reward_sequence=[LOCK.rewards] * 2,
    epsilon="1/2",
    delta="1/10",
    setting="agnostic",
)
HARD = EpisodicProblem(lower_bound={"leaves": 2, "actions": 3, "horizon": 8, "exit_stage": 1})


@pytest.mark.parametrize("quantity", QUANTITIES, ids=lambda quantity: quantity.name)
def test_backends_agree_and_enclosures_are_narrow(quantity):
    problem = HARD if quantity.name == "lower-bound-mdp" else FULL
    answer = compute(quantity.name, problem, digits=40)
    json.dumps(answer.to_json())
    assert all(box.has_digits(40) for box in enclosures_in([answer.value, answer.details]))
    if quantity.fast is not None:
        twin = compute(quantity.name, problem, backend="float")
        json.dumps(twin.to_json())
        ours, theirs = (list(v.values()) if isinstance(v, dict) else v for v in (answer.value, twin.value))
        np.testing.assert_allclose(np.array(theirs, dtype=float), np.array(ours, dtype=float), rtol=1e-13, strict=True)


@pytest.mark.parametrize(
    ("name", "changes", "expected"),
    [
        ("optimal-value", {}, [["9/10", "19/10"], ["0", "1"]]),
        ("value", {}, [["9/40", "29/40"], ["0", "1/2"]]),
        ("gap", {}, "27/40"),
        ("coverage", {}, "70/11"),
        ("coverage", {"policy": [[0, 0]] * 2}, "inf"),
        ("significant", {"significance": "9/40"}, [[[True] * 2, [False] * 2]] * 2),
        ("insignificant-mass", {"significance": "9/40"}, "9/10"),
        ("significant-coverage", {"significance": "9/40"}, "62/11"),
        ("is-occupancy", {}, True),
        ("is-occupancy", {"start_state": 1}, False),
        ("in-confidence-set", {}, True),
        ("in-confidence-set", {"transitions": combination_lock(2, 2, 2, "1/2").transitions}, False),
        ("in-confidence-polytope", {}, True),
        ("regret", {}, "27/20"),
    ],
)
def test_values_by_hand(name, changes, expected):
    assert compute(name, FULL.replace(**changes)).to_json()["value"] == expected


def test_optional_keys_replace_the_printed_constants():
    assert F(1) - F(48 * 3 * 2, 9_000) in compute("pessimistic-q", FULL.replace(logarithm=3)).value[1][1][0]
    assert F(1, 96 + 10_000) in compute("exploration-reward", FULL.replace(logarithm=3)).value[0][0][0]
    assert float(compute("unprojected-step", FULL.replace(eta=2)).value[1][1][0][0]) == pytest.approx(9 / 400 * np.e**2)


def test_constants_need_only_the_sizes(cli, write_json):
    sizes = {"states": 10, "actions": 4, "horizon": 10}
    file = write_json({"kind": "episodic", "sizes": sizes, "epsilon": 0.1, "delta": 0.1, "setting": "free"})
    found = json.loads(cli("compute", "constants", file, "--json").stdout)["value"]
    assert list(found) == ["l0", "c", "significance", "eta", "episodes", "samples"]
    assert (found["episodes"], found["samples"]) == (336_974_581_247_261, 6_987_504_916_743_187_670)
    assert found["l0"]["lower"].startswith("10.596634733096073")
    missing = cli("compute", "optimal-value", file)
    assert (missing.exit_code, "transitions" in missing.stderr) == (2, True)


def test_a_lower_bound_file_is_a_problem_like_any_other():
    written = from_json(compute("lower-bound-mdp", HARD).to_json()["value"])
    assert compute("optimal-value", written).value == compute("optimal-value", HARD).value
    events = compute("root-events", HARD.replace(policy=uniform_episodic_policy(HARD.sizes))).value
    assert events[1] == {"optimal": F(1, 9), "mistaken": F(2, 9)}


def test_table_1():
    answer = compute("table-1", FULL.replace(epsilon="1/3"))
    expected = {"leading": 288, "lower_order": 384, "threshold": F(1, 4)}
    assert answer.value[-1] == {"setting": "agnostic", "source": "Ridel & Cohen", **expected}
    assert answer.details["formulas"][-1]["threshold"] == "1/(H*S)"


def test_float_underflow_is_not_reported_as_infinite_coverage():
    lock = survival_lock(4)
    rare = lock.replace(policy=[[[F(1, 10**100), 1 - F(1, 10**100)]] * 2] * 4)
    assert 10**400 < compute("coverage", rare).value < 10**401
    with pytest.raises(AccuracyError, match="exact backend"):
        compute("coverage", rare, backend="float")
