import json
import subprocess
import sys
import threading
from fractions import Fraction
from pathlib import Path

import pytest

import pacmdp
from instances import STAY_SWITCH
from pacmdp.quantities.discounted import QUANTITIES

FULL = Path(__file__).parents[1] / "model/stored/discounted-1.json"


def leaves(value):
    if isinstance(value, list):
        return [leaf for part in value for leaf in leaves(part)]
    return [value]


@pytest.mark.parametrize("quantity", QUANTITIES, ids=lambda quantity: quantity.name)
def test_the_type_of_a_number_says_what_it_is(quantity, cli):
    for backend, function, forbidden in (("exact", quantity.exact, float), ("float", quantity.fast, str | dict)):
        result = cli("compute", quantity.name, FULL, "--backend", backend, "--json")
        assert result.exit_code == (0 if function else 2), result.stderr
        if function:
            assert [
                x for x in leaves(json.loads(result.stdout)["value"]) if isinstance(x, forbidden) and x != "inf"
            ] == []


def test_u_star_comes_with_its_certificate(cli, write_json):
    answer = json.loads(cli("compute", "U-star", write_json(STAY_SWITCH)).stdout)
    assert (answer["value"], answer["omega"]) == ("64", [["1/2", "0"], ["1/2", "0"]])
    needs = pacmdp.exact.demands(STAY_SWITCH)
    assert pacmdp.certified.check_allocation(
        STAY_SWITCH.transitions, needs, Fraction(64), answer["omega"], answer["potential"]
    )


@pytest.mark.parametrize("digits", [3, 20, 200])
def test_beta_needs_only_counts_and_delta(digits, cli, write_json):
    file = write_json({"counts": [[[1, 2]], [[0, 4]]], "delta": 0.1})
    value = json.loads(cli("compute", "beta", file, "--digits", digits, "--json").stdout)["value"]
    lower, upper = Fraction(value["lower"]), Fraction(value["upper"])
    assert 0 < upper - lower <= lower / 10**digits
    assert float(lower) == pytest.approx(7.298317366548036, rel=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["beta"], "counts: is missing"),
        (["u-star"], "did you mean 'U-star'"),
        (["U", "--backend", "fast"], "backend"),
        (["U", "--digits", "0"], "digits"),
    ],
)
def test_bad_usage_exits_2_with_a_cause(arguments, message, cli, write_json):
    result = cli("compute", arguments[0], write_json(STAY_SWITCH), *arguments[1:], "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_an_example_is_a_problem_file_and_is_not_overwritten(cli, tmp_path):
    file = tmp_path / "river.json"
    assert cli("example", "RiverSwim", "--size", 3, "-o", file).exit_code == 0
    assert cli("example", "narms", "-o", file).exit_code == 2
    assert pacmdp.load(file) == pacmdp.example("riverswim", size=3)
    assert cli("compute", "U", tmp_path / "absent.json").exit_code == 2


def test_listings(cli):
    assert "U-star" in [row["name"] for row in json.loads(cli("quantities", "--json").stdout)["quantities"]]
    assert "$defs" in json.loads(cli("schema").stdout)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], ["numpy", "rich", "flint"]), (["compute", "U-star", "-"], ["numba", "scipy", "sympy"])],
)
def test_commands_import_only_what_they_use(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "pacmdp.cli", *arguments]
    result = subprocess.run(command, input=FULL.read_text(), capture_output=True, text=True, check=True)
    assert {line.split("|")[-1].strip() for line in result.stderr.splitlines()}.isdisjoint(unwanted)


def test_a_slow_exact_request_points_to_the_float_backend(cli, write_json, monkeypatch):
    class Overdue(threading.Timer):
        def start(self):
            self.function(*self.args, **self.kwargs)

    monkeypatch.setattr(threading, "Timer", Overdue)
    file = write_json(pacmdp.example("riverswim"))
    assert "--backend float" in cli("compute", "G", file).stderr
    assert cli("compute", "G", file, "--backend", "float").stderr == ""


def test_a_huge_exact_table_is_refused(cli, write_json):
    kernel = pacmdp.riverswim(160)
    file = write_json(pacmdp.Problem(transitions=kernel, gamma=0.9, targets=[pacmdp.Target([1] * 160)]))
    assert "use --backend float" in cli("compute", "Gamma", file).stderr
