import json
import re

import pytest

from pacmdp.examples import example
from pacmdp.model.episodic_environments import survival_lock


def test_a_sweep_reports_progress_and_a_summary(cli, write_json, tmp_path):
    river = write_json(example("riverswim"), "river.json")
    arguments = ("sweep", river, "--agent", "mr-nas", "--agent", "sf-nr", "--steps", "1e3", "--seeds", 2, "--seed", 5)
    first = cli(*arguments, "--jobs", 1, "-o", tmp_path / "out", "--json")
    assert re.search(r"runs: 3/4, \d+:\d\d:\d\d left", first.stderr)
    assert json.loads((tmp_path / "out/settings.json").read_text())["seeds"] == [5, 6]
    final = json.loads(first.stdout)["finals"][0]
    assert (final["problem"], final["agent"], final["metric"], final["steps"]) == ("river", "mr-nas", "error", 1000)

    again = cli(*arguments, "-o", tmp_path / "out")
    assert again.stderr == ""
    assert again.stdout.splitlines()[1].split()[:4] == ["river", "mr-nas", "error", f"{final['mean']:.3g}"]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (["river", "river"], [], "river.json: is listed twice"),
        (["river", "bad"], [], "bad.json: gamma"),
        (["river", "lock"], [], "partly discounted"),
        (["absent"], [], "absent.json: No such file"),
        (["river"], ["--cluster", " "], "cluster: is empty"),
        (["river"], ["--replan-every", "0e3"], "replan_every: must be between"),
        (["river"], ["--every", "1.5"], "--every"),
        (["river"], ["--jobs", "2", "--cluster", "tcp://127.0.0.1:port"], "leave it out when using a cluster"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(cli, write_json, tmp_path, files, options, message):
    write_json(example("riverswim"), "river.json")
    write_json(example("riverswim").to_json() | {"gamma": 2}, "bad.json")
    write_json(survival_lock(2), "lock.json")
    paths = [tmp_path / f"{name}.json" for name in files]
    result = cli("sweep", *paths, "--agent", "mr-nas", "--steps", 100, "-o", tmp_path / "out", *options)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "out").exists()
