import csv
import json
from fractions import Fraction

import numpy as np
import pytest

from pacmdp import certified
from pacmdp.agents.exploration import explore
from pacmdp.errors import InputError
from pacmdp.experiments import reproduce
from pacmdp.experiments.grid import Run
from pacmdp.experiments.papers import calculated, exploration, protocol
from pacmdp.experiments.papers.figure import Scale
from pacmdp.experiments.papers.reproduction import FIGURES
from pacmdp.model.environments import riverswim
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import FreeRewards


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_figures_10_to_12_are_the_papers_4320_runs():
    grids = [grid for name in ("10", "11", "12") for grid in FIGURES[name](Scale(range(30), 10**6)).sweeps.values()]
    assert sum(len(list(grid.runs())) for grid in grids) == 4320
    assert {(grid.checkpoints[0], len(grid.checkpoints), grid.replan_every) for grid in grids} == {(500, 2000, 500)}


@pytest.mark.parametrize(
    ("scenario", "environment", "agent", "published"),
    [("finite", 1, 1, 0.414), ("finite", 2, 4, 0.761), ("single-policy", 2, 0, 0.244), ("single-policy", 0, 2, 1.21)],
)
def test_the_published_curves_at_50000_steps(scenario, environment, agent, published):
    """Read from the top rows of Russo and Pacchiano's Figures 10 and 12."""
    grid = protocol.published_grid(scenario, "small", range(30), 50_000)
    errors = np.array([grid.job(Run(environment, agent, seed))()[0, -1] for seed in grid.seeds])
    assert errors.mean() == pytest.approx(published, rel=0.1)


def test_figure_2_follows_the_examples_closed_form():
    def first_value(p2, p3, gamma=Fraction(9, 10)):
        return p2 / 2 / (1 - gamma * (p2 + (1 - p2) * gamma * p3 / (1 - gamma * (1 - p3))))

    for variant, p3 in (("authors", Fraction(1, 10)), ("paper", Fraction(1, 100))):
        for p2 in (Fraction(41, 100), Fraction(56, 100)):
            assert calculated.value_gap(p2, variant) == abs(first_value(p2, p3) - first_value(Fraction(1, 2), p3))


@pytest.mark.parametrize(
    ("states", "p", "free", "ball"), [(5, "3/10", 182.6, 101.8), (29, "3/10", 3534, 1389), (20, "19/20", 2282, 1763)]
)
def test_figure_5_has_the_published_values(states, p, free, ball):
    found = [calculated.complexity(states, Fraction(p), rewards) for rewards in ("free", "ball")]
    assert found == pytest.approx([free, ball], rel=1e-3)


def test_the_peak_of_figure_5_is_the_exact_one():
    target = Target([1] * 20, FreeRewards())
    problem = Problem(transitions=riverswim(20, "1/10"), gamma="9/10", epsilon="1/10", targets=[target])
    peak = certified.optimal_allocation(problem).value / Fraction(81 * 100, 2)
    assert round(peak) == 370_052
    assert calculated.complexity(20, Fraction(1, 10), "free") == pytest.approx(float(peak), rel=1e-9)


def test_figures_share_runs_and_refuse_another_scale(tmp_path, cli):
    options = ("--seeds", 1, "--steps", "1e3", "--jobs", 1, "-o", tmp_path, "--json")
    first = cli("reproduce", "fig3", "2", *options)
    assert "runs: 20 to do" in first.stderr
    assert list(json.loads(first.stdout)["figures"]) == ["3", "2"]
    assert "runs: 64 to do" in cli("reproduce", "fair", *options).stderr  # 84, less Figure 3's

    published, fair = rows(tmp_path / "figure-3-finals.csv"), rows(tmp_path / "figure-fair-finals.csv")
    assert len(published) == 2 * 20
    assert all(row in fair for row in published)
    assert {"mr-nas:sound", "influence:sound"} <= {row["agent"] for row in fair}
    assert all((tmp_path / f"figure-{name}.png").read_bytes().startswith(b"\x89PNG") for name in (2, 3, "fair"))
    with pytest.raises(InputError, match="different settings: seeds"):
        reproduce(tmp_path, 2)


def test_the_second_papers_figure(tmp_path):
    picture, curves, _ = reproduce(tmp_path, "rfe", seeds=1, steps=2000, jobs=1)["rfe"]
    cell = {"problem": "Survival lock", "agent": "uniform", "metric": "coverage"}
    # Uniform play is alive at stage h with chance 2^−h, so staying alive alone scores 2 + 4 + ... + 2^12.
    assert [float(row["mean"]) >= 2**13 - 2 for row in rows(curves) if cell.items() <= row.items()] == [True, True]
    assert picture.exists()


@pytest.mark.parametrize("name", exploration.problems())
def test_shuffling_keeps_a_problem_but_for_the_numbers_of_its_actions(name):
    problem = exploration.problems()[name]
    shuffled = exploration.Shuffled(problem)(3)

    def choices(problem, h, s):
        return list(zip(problem.transitions[h].dense[s], problem.rewards[h][s], strict=True))

    places = [(h, s) for h, s, a in problem.sizes.indices() if not a]
    assert all(sorted(choices(shuffled, *at)) == sorted(choices(problem, *at)) for at in places)
    assert any(choices(shuffled, *at) != choices(problem, *at) for at in places)


def test_a_tie_break_does_not_open_the_shuffled_lock():
    lock = exploration.problems()["Survival lock"]
    plain, shuffled = (
        explore(problem, episodes=10, samples=10, agent="uniform") for problem in (lock, exploration.Shuffled(lock)(0))
    )
    assert (plain.gap, shuffled.gap) == (0, 1)


def test_figure_5_has_both_panels(monkeypatch, tmp_path):
    monkeypatch.setattr(calculated, "complexity", lambda states, p, rewards: float(states / p))
    table = rows(reproduce(tmp_path, 5)["5"][1])
    left = sorted({float(row["p"]) for row in table if row["panel"] == "left"})
    assert left == pytest.approx(np.linspace(0.1, 0.95, 100))
    assert {int(row["states"]) for row in table if row["panel"] == "right"} == set(range(2, 30))


def test_an_unknown_figure_writes_nothing(tmp_path, cli):
    result = cli("reproduce", "7", "-o", tmp_path / "out")
    assert (result.exit_code, "expected one of 2, 3, 4, 5, 10" in result.stderr) == (2, True)
    assert not (tmp_path / "out").exists()
