import csv
import json
from importlib.metadata import version

import numpy as np
import pytest
from scipy import stats

from pacmdp.agents.evaluation import evaluate
from pacmdp.agents.exploration import explore
from pacmdp.errors import InputError
from pacmdp.examples import example
from pacmdp.experiments import Grid, plots, sweep
from pacmdp.experiments.folder import RunFolder
from pacmdp.experiments.results import bootstrap
from pacmdp.fast import resolvent
from pacmdp.model.episodic_environments import combination_lock
from pacmdp.model.files.storage import whole_file

RIVER, ARMS = example("riverswim"), example("narms", rewards="one")
LOCK = combination_lock(3, 2, 3).replace(delta="1/10")


def grid(**changes):
    settings = {"problems": {"river": RIVER, "arms": ARMS}, "agents": ["mr-nas", "sf-nr:authors"]}
    return Grid(**settings | {"seeds": 3, "steps": 1200, "every": 500} | changes)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(autouse=True)
def _no_drawing(request, monkeypatch):
    if "drawn" not in request.node.name:
        monkeypatch.setattr(plots, "write", lambda path, draw: None)


def test_a_run_is_the_run_that_evaluate_makes(tmp_path):
    results = sweep(grid(seeds=[7, 2]), tmp_path, jobs=1)
    run = evaluate(RIVER, agent="sf-nr", variant="authors", stop="never", max_steps=1200, seed=2)
    error = np.abs(run.values[0] - resolvent(RIVER.mdp, RIVER.targets[0].policy).T).max()
    assert results.grid.checkpoints == (500, 1000, 1200)
    assert results.values("river", "sf-nr:authors")[1, -1] == pytest.approx(error, rel=1e-10)
    cell = {"problem": "river", "agent": "sf-nr:authors", "metric": "error"}
    finals = {row["seed"]: float(row["value"]) for row in rows(tmp_path / "finals.csv") if cell.items() <= row.items()}
    assert finals["2"] == pytest.approx(error, rel=1e-9)
    last = [row for row in rows(tmp_path / "curves.csv") if cell.items() <= row.items()][-1]
    assert (last["steps"], float(last["mean"])) == ("1200", pytest.approx((finals["2"] + finals["7"]) / 2))


def test_an_episodic_run_is_the_run_that_explore_makes(tmp_path):
    results = sweep(Grid({"lock": LOCK}, ["uniform", "rf-ucrl"], seeds=[4], steps=300), tmp_path, jobs=1)
    run = explore(LOCK, episodes=200, samples=200, agent="rf-ucrl", seed=4)
    assert results.grid.checkpoints == (100, 200, 300)
    measured = [results.values("lock", "rf-ucrl", metric)[0, 1] for metric in ("coverage", "gap", "gap_bound")]
    assert measured == [run.mixture.coverage, run.gap, run.plan.gap_bound]


def test_an_interrupted_sweep_repeats_no_finished_run(tmp_path):
    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(grid(), tmp_path / "cut", jobs=1, progress=interrupt)
    seen = []
    sweep(grid(), tmp_path / "cut", jobs=1, progress=lambda *counts: seen.append(counts))
    sweep(grid(), tmp_path / "whole", jobs=1)
    assert seen == [(done, 7) for done in range(8)]
    assert contents(tmp_path / "cut") == contents(tmp_path / "whole")


@pytest.mark.parametrize(
    "change",
    [
        {"problems": {"river": RIVER.replace(gamma="4/5"), "arms": ARMS}},
        {"problems": {"arms": ARMS, "river": RIVER}},
        {"agents": ["mr-nas", "sf-nr"]},
        {"seeds": 4},
        {"steps": 1300},
        {"every": 400},
        {"replan_every": 100},
    ],
)
def test_a_folder_of_other_settings_is_refused_untouched(tmp_path, change):
    sweep(grid(), tmp_path, jobs=1)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"different settings: {next(iter(change))}"):
        sweep(grid(**change), tmp_path, jobs=1)
    assert contents(tmp_path) == before


def test_a_users_own_files_are_left_alone(tmp_path):
    (tmp_path / "curves.csv").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        sweep(grid(), tmp_path, jobs=1)
    with pytest.raises(InputError, match="Not a directory"):
        sweep(grid(), tmp_path / "curves.csv", jobs=1)
    sweep(grid(), tmp_path / "new", jobs=1)
    (tmp_path / "new/curves.csv").write_text("edited")
    sweep(grid(), tmp_path / "new", jobs=1)
    assert [(tmp_path / name).read_text() for name in ("curves.csv", "new/curves.csv")] == ["mine", "edited"]


def test_another_release_reads_a_sweep_but_adds_nothing(tmp_path):
    expected = sweep(grid(), tmp_path, jobs=1).values("arms", "mr-nas")
    settings = tmp_path / "settings.json"
    assert json.loads(settings.read_text())["release"] == version("pacmdp")
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"release": "0.0.1"}))
    assert np.array_equal(sweep(grid(), tmp_path, jobs=1).values("arms", "mr-nas"), expected)
    next((tmp_path / "runs").iterdir()).unlink()
    with pytest.raises(InputError, match=r"begun by pacmdp 0\.0\.1"):
        sweep(grid(), tmp_path, jobs=1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-3]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"}", b"(", 1)),
        lambda path: np.save(path, np.zeros((2, 2))),
        lambda path: np.save(path, np.full((2, 3), None), allow_pickle=True),
    ],
)
def test_a_damaged_run_is_named(tmp_path, damage):
    results = sweep(grid(seeds=1), tmp_path, jobs=1)
    damage(tmp_path / "runs/problem1-agent0-seed0.npy")
    with pytest.raises(InputError, match=r"problem1-agent0-seed0\.npy: is damaged"):
        results.values("arms", "mr-nas")


def test_a_failed_write_leaves_nothing(tmp_path):
    def write_half():
        with whole_file(tmp_path / "run.npy") as file:
            file.write(b"half")
            assert not (tmp_path / "run.npy").exists()
            raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match="No space left"):
        write_half()
    assert contents(tmp_path) == {}


def test_a_draft_left_by_a_kill_is_no_obstacle(tmp_path):
    (tmp_path / ".abc.part").write_text("{")
    assert len(RunFolder(tmp_path, grid()).missing()) == 12


def test_names_stay_text_when_tabulated_and_drawn(tmp_path):
    sweep(grid(problems={"=1+$\\bad{$,é/..": RIVER}, seeds=1), tmp_path, jobs=1)
    assert {row["problem"] for row in rows(tmp_path / "finals.csv")} == {"'=1+$\\bad{$,é/.."}
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"problems": {}}, "problems: expected at least one"),
        ({"problems": [RIVER]}, "expected a dictionary"),
        ({"problems": {"a": "river.json"}}, "expected a Problem"),
        ({"problems": {"a": RIVER, "b": LOCK}}, "partly discounted"),
        ({"problems": {"a": RIVER, "b": RIVER.replace(targets=None)}}, "b: targets: is missing"),
        ({"problems": {"a": LOCK}, "agents": ["uniform"]}, "every: is for discounted"),
        ({"problems": {"a": LOCK.replace(rewards=None)}, "agents": ["uniform"], "every": None}, "a: rewards"),
        ({"problems": {"a": LOCK}, "agents": ["uniform"], "every": None, "steps": 10**12}, "over an hour"),
        ({"agents": ["mrnas"]}, "did you mean 'mr-nas'"),
        ({"agents": ["mr-nas:author"]}, "did you mean 'authors'"),
        ({"agents": ["mr-nas", "mr-nas:sound"]}, "listed twice"),
        ({"seeds": 0}, "seeds: expected at least one"),
        ({"seeds": [1, 1]}, "listed twice"),
        ({"seeds": [-1]}, "seeds"),
        ({"seeds": 10**12}, "limit of 1,000,000 runs"),
        ({"steps": 0}, "steps: must be between"),
        ({"steps": 10**9, "every": 1}, "limit of 100,000 measurements"),
    ],
)
def test_bad_settings_are_refused_before_any_run(change, message):
    with pytest.raises(InputError, match=message):
        grid(**change)


def test_long_curves_keep_both_ends(tmp_path):
    results = sweep(grid(problems={"river": RIVER}, agents="noisy-uniform", seeds=2, every=1), tmp_path, jobs=1)
    curve = results.curve("river", "noisy-uniform")
    assert (curve.steps[0], curve.steps[-1], len(curve.steps)) == (1, 1200, 201)
    assert np.allclose(curve.mean, results.values("river", "noisy-uniform").mean(axis=0)[curve.steps - 1])


def test_bands_agree_with_scipys_bootstrap():
    values = np.random.default_rng(1).exponential(size=(30, 4))
    _, low, high = bootstrap(values)
    interval = stats.bootstrap((values,), np.mean, method="percentile", rng=0).confidence_interval
    # A quantile of 2,000 resamples has a standard error of 1.5% of the interval's width.
    assert np.all(np.abs([low - interval.low, high - interval.high]) < 0.06 * (high - low))


def test_an_infinite_value_makes_an_infinite_band_and_no_nan():
    mean, low, high = bootstrap(np.array([[1.0, 2.0], [np.inf, 2.0], [1.0, 2.0]]))
    assert np.allclose([mean, low, high], [[np.inf, 2], [1, 2], [np.inf, 2]])
