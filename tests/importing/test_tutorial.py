"""The commands of docs/import.md work as typed, and their bounds hold against the exact answers."""

import json
import re
import shlex
from pathlib import Path

import numpy as np

from pacmdp import compute, load
from pacmdp.exact import episodic
from pacmdp.numeric.conversion import to_numpy

PAGE = (Path(__file__).parents[2] / "docs" / "import.md").read_text(encoding="utf-8")


def test_the_tutorial(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in re.findall(r"as `(\w+\.csv)`:\s+```csv\n(.*?)```", PAGE, re.DOTALL):
        Path(name).write_text(content, encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], {})  # writes the archive
    for command in re.findall(r"^pacmdp (.*)$", PAGE, re.MULTILINE):
        assert cli(*shlex.split(command)).exit_code == 0, command

    run = json.loads(Path("run.json").read_text())
    error = np.abs(run["values"] - to_numpy(compute("value", load("lake.json")).value)).max()
    assert run["stopped"]
    assert 0 < error <= run["guarantee"]["error_bound"] <= 0.1

    plan, problem = json.loads(Path("plan.json").read_text()), load("episodes.json")
    best = compute("optimal-value", problem).details["return"]
    gap = episodic.suboptimality(problem.mdp, problem.rewards, plan["policy"])
    assert f'"return": "{best}"' in PAGE
    assert plan["value_lower"] <= best - gap <= best <= plan["optimum_upper"]
    assert gap <= plan["gap_bound"] < best / 2
