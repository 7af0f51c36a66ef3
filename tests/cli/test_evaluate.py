import json
import signal

import pytest

from pacmdp.agents.evaluation import evaluate
from pacmdp.cli import evaluation_views
from pacmdp.examples import example

RIVER = example("riverswim", size=3)


def test_json_is_the_python_result(cli, write_json):
    done = cli("evaluate", write_json(RIVER), "--json", "--seed", 4)
    document = json.loads(done.stdout)
    assert (done.exit_code, document) == (0, evaluate(RIVER, seed=4).to_json())
    assert document["stopped"]
    assert document["guarantee"]["epsilon"] == "1/10"
    assert [len(document["values"]), len(document["values"][0]), len(document["counts"][0])] == [1, 3, 2]


def test_a_cut_run_says_so_and_resumes(cli, write_json, tmp_path):
    file, saved = write_json(RIVER), tmp_path / "run.json"
    first = cli("evaluate", file, "--max-steps", "1e3", "--stepwise", "--agent", "sf-nr", "-o", saved)
    assert "after 1,000 steps" in first.stdout
    assert "ε = 1/10 is not claimed" in first.stdout
    assert cli("evaluate", file, "--resume", saved, "-o", saved).exit_code == 2
    assert "the saved run has sf-nr" in cli("evaluate", file, "--resume", saved, "--agent", "mr-nas").stderr
    second = cli("evaluate", file, "--resume", saved, "-o", saved, "--force")
    assert "sf-nr (sound) stopped by the sharp rule" in second.stdout
    assert json.loads(saved.read_text()) == evaluate(RIVER, agent="sf-nr", blocks=False).to_json()


def test_progress_goes_to_standard_error(cli, write_json, monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(evaluation_views, "monotonic", lambda: next(ticks))
    done = cli("evaluate", write_json(RIVER), "--json")
    assert "steps, error at most" in done.stderr
    assert json.loads(done.stdout) == evaluate(RIVER).to_json()


def test_estimate_gives_a_run_its_own_bound(cli, write_json):
    run = evaluate(RIVER, max_steps=20_000).to_json()
    file = write_json(RIVER.replace(transitions=None, counts=run["counts"]))
    shared = ("steps", "guarantee", "values", "in_reward_range")
    assert json.loads(cli("estimate", file, "--json").stdout) == {key: run[key] for key in shared}
    assert "20,000 logged transitions" in cli("estimate", file).stdout


@pytest.mark.parametrize(
    ("command", "document", "options", "message"),
    [
        ("evaluate", RIVER.replace(delta=None), [], "delta: is missing"),
        ("evaluate", RIVER, ["--max-steps", "many"], "--max-steps"),
        ("evaluate", RIVER, ["--resume", "no-such-run.json"], "No such file"),
        ("evaluate", {"kind": "episodic"}, [], "take discounted problems"),
        ("estimate", RIVER, [], "counts: is missing"),
    ],
)
def test_bad_input(cli, write_json, command, document, options, message):
    done = cli(command, write_json(document), *options)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_sent_twice_still_saves_the_run(cli, write_json, tmp_path, monkeypatch, ending):
    def send_twice(agent):
        signal.raise_signal(ending)
        signal.raise_signal(ending)

    monkeypatch.setattr("pacmdp.cli.evaluation_views.progress_printer", lambda: send_twice)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    try:
        assert cli("evaluate", write_json(RIVER), "-o", tmp_path / "run.json").exit_code == 0
    finally:
        signal.signal(signal.SIGINT, previous)
    assert json.loads((tmp_path / "run.json").read_text())["ended_by"] == "interrupted"


def test_a_one_hot_reward_is_labelled_in_the_users_units(cli, write_json):
    """Each state absorbs, so at γ = 1/2 a value is twice the state's own reward."""
    counts, targets = [[[10**9, 0]], [[0, 10**9]]], [{"policy": [0, 0], "rewards": {"kind": "free"}}]
    log = {"counts": counts, "gamma": 0.5, "delta": 0.1, "targets": targets, "reward_range": [-4, 6]}
    header, first, _ = cli("estimate", write_json(log)).stdout.splitlines()[-3:]
    assert header.endswith("6 in 0, else -4  6 in 1, else -4")
    assert first.split()[-2:] == ["12.0000", "-8.0000"]
