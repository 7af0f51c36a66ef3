import json
from fractions import Fraction as F

import numpy as np
import pytest

from pacmdp import load

CSV = "State;Action;Next state;Probability;Reward\r\nß<b>;go;=1+1;1;-2,5\r\n=1+1;go;ß<b>;1;1\r\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.csv").write_text(CSV, encoding="utf-8-sig", newline="")
    (tmp_path / "model.xlsx").touch()
    np.savez("model.npz", P=[[[0, 1], [1, 0]]], R=[1, 0])


def test_names_and_units_reach_the_file(cli):
    result = cli("import", "model.csv", "--gamma", "1/2", "--rescale-rewards", "--policy", "go", "-o", "out.json")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "Rewards from -5/2 to 1" in result.stderr
    assert (load("out.json").state_names, load("out.json").action_names) == (("ß<b>", "=1+1"), ("go",))
    assert json.loads(cli("compute", "optimal-value", "out.json").stdout)["value"] == ["-8/3", "-1/3"]


def test_json_is_the_problem_and_nothing_else(cli):
    written = json.loads(cli("import", "model.npz", "--layout", "A,S,S", "--horizon", 2, "--start", 1, "--json").stdout)
    assert (written["kind"], written["start"]) == ("episodic", ["0", "1"])
    assert written["transitions"] == [[[["0", "1"]], [["1", "0"]]]] * 2


@pytest.mark.parametrize(
    ("option", "chance"), [("is_slippery=false", 1), ("is_slippery=False", 1), ("success_rate=1/2", F(1, 2))]
)
def test_options_reach_gymnasium(cli, option, chance):
    assert cli("import", "FrozenLake-v1", "--option", option, "-o", "out.json").exit_code == 0
    assert load("out.json").transitions.dense[0][2][1] == chance


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("model.csv", "--rescale-rewards"),
        ("model.npz", "--layout"),
        ("model.xlsx", "save it as"),
        ("absent.csv", "No such file"),
        ("Nowhere-v0", "could not make it"),
        ("FrozenLake-v1 --option slippery=1", "slippery"),
        ("FrozenLake-v1 --option slippery", "KEY=VALUE"),
        ("FrozenLake-v1 --layout S,A,S", "does not apply"),
        ("FrozenLake-v1 --horizon 3 --gamma 0.9", "does not apply"),
        ("FrozenLake-v1 --horizon 0", "must be positive"),
        ("FrozenLake-v1 --policy 1,2", "has 2 entries; expected 16"),
        ("FrozenLake-v1 -o model.xlsx", "exists already"),
        ("model.csv --rescale-rewards --force -o model.csv", "same file as an input"),
    ],
)
def test_bad_requests_write_nothing(cli, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = cli("import", *arguments.split(), *([] if " -o " in arguments else ["-o", "out.json"]))
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
