"""Real processes are killed, and the data must be those of an undisturbed sweep on one process."""

import os
import signal
import subprocess
import sys

import pytest

from pacmdp.errors import PacmdpError
from pacmdp.examples import example
from pacmdp.experiments import Grid, sweep
from pacmdp.model.files.problems import save

RIVER = example("riverswim")
SEEDS, STEPS, AGENTS = 20, 400_000, ["noisy-uniform", "sf-nr:authors"]
RUNS = SEEDS * len(AGENTS)


def grid():
    return Grid({"river": RIVER}, AGENTS, seeds=SEEDS, steps=STEPS, every=2000)


def data(folder):
    paths = [*folder.glob("runs/*.npy"), *folder.glob("*.csv"), *folder.glob("*.json")]
    return {path.name: path.read_bytes() for path in paths}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    files = data(sweep(grid(), tmp_path_factory.mktemp("undisturbed"), jobs=1).folder)
    assert len(set(files.values())) == RUNS + 3
    return files


def test_a_sweep_killed_half_way_resumes_on_another_number_of_workers(tmp_path, undisturbed):
    save(RIVER, tmp_path / "river.json")
    options = f"--agent {','.join(AGENTS)} --seeds {SEEDS} --steps {STEPS} --every 2000 --jobs 2 -o out"
    command = [sys.executable, "-m", "pacmdp.cli", "sweep", "river.json", *options.split()]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        for line in process.stderr:
            if line.startswith(f"runs: {RUNS // 2}/"):
                break
        os.killpg(process.pid, signal.SIGKILL)
    kept, seen = len(list(tmp_path.glob("out/runs/*.npy"))), []
    sweep(grid(), tmp_path / "out", jobs=1, progress=lambda done, total: seen.append(total))
    assert kept >= RUNS // 2
    assert set(seen) <= {RUNS - kept}
    assert data(tmp_path / "out") == undisturbed


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on this machine's loopback: the address, and the three processes."""
    processes = []

    def start(program, *arguments):
        private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *private, *arguments]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True))
        return processes[-1]

    try:
        log = start("scheduler", "--port", "0").stderr
        address = next(line.split()[-1] for line in log if "Scheduler at:" in line)
        for _ in range(2):
            start("worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", str(tmp_path))
        for worker in processes[1:]:
            assert any("Registered to:" in line for line in worker.stderr)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def test_a_cluster_loses_a_worker_and_then_its_scheduler(tmp_path, undisturbed, cluster):
    address, (scheduler, worker, _) = cluster

    def killing(process, when):
        return lambda done, total: done == when and process.kill()

    sweep(grid(), tmp_path / "one", cluster=address, progress=killing(worker, RUNS // 4))
    assert worker.wait() == -signal.SIGKILL
    assert data(tmp_path / "one") == undisturbed

    with pytest.raises(PacmdpError, match="finished runs are kept"):
        sweep(grid(), tmp_path / "two", cluster=address, progress=killing(scheduler, 2))
    sweep(grid(), tmp_path / "two", jobs=1)
    assert data(tmp_path / "two") == undisturbed
