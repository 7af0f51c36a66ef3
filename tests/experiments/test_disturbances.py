"""Real processes are killed, and the data must be those of an undisturbed sweep on one process.

Each disturbed sweep is this file run as a script, under a deadline, so that a hang fails its test and no more.
All output goes to files, since a process blocks on a pipe that nobody reads.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time

import pytest

from pacmdp.examples import example
from pacmdp.experiments import Grid, plots, sweep

SEEDS, AGENTS = 20, ["noisy-uniform", "sf-nr:authors"]
RUNS = SEEDS * len(AGENTS)
DEADLINE_SECONDS = 180
OWN_GROUP = 0


def grid():
    return Grid({"river": example("riverswim")}, AGENTS, seeds=SEEDS, steps=400_000, every=2000)


def data(folder):
    paths = [*folder.glob("runs/*.npy"), *folder.glob("*.csv"), *folder.glob("*.json")]
    return {path.name: path.read_bytes() for path in paths}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    files = data(sweep(grid(), tmp_path_factory.mktemp("undisturbed"), jobs=1).folder)
    assert len(set(files.values())) == RUNS + 3
    return files


@pytest.fixture
def start(tmp_path):
    """Start Python in a process group of its own, which is killed when the test ends."""
    processes = []

    def started(*arguments):
        log = tmp_path / f"{len(processes)}.log"
        with log.open("wb") as file:
            command = [sys.executable, *map(str, arguments)]
            process = subprocess.Popen(command, cwd=tmp_path, stdout=file, stderr=file, start_new_session=True)
        process.log = log
        processes.append(process)
        return process

    yield started
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait(DEADLINE_SECONDS)


def logged(process, pattern):
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (found := re.search(pattern, process.log.read_text())):
        if process.poll() is not None or time.monotonic() > deadline:
            pytest.fail(process.log.read_text())
        time.sleep(0.05)
    return found


def ended(process):
    return process.wait(DEADLINE_SECONDS), process.log.read_text()


def assert_resumes(folder, kept, undisturbed):
    totals = set()
    sweep(grid(), folder, jobs=1, progress=lambda done, total: totals.add(total))
    assert totals == {RUNS - kept}
    assert data(folder) == undisturbed


def test_a_sweep_killed_half_way_resumes_on_another_number_of_workers(tmp_path, undisturbed, start):
    status, log = ended(start(__file__, "out", OWN_GROUP, RUNS // 2))
    assert status == -signal.SIGKILL, log
    assert_resumes(tmp_path / "out", RUNS // 2, undisturbed)


def test_a_cluster_loses_a_worker_and_then_its_scheduler(tmp_path, undisturbed, start):
    loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    scheduler = start("-m", "distributed.cli.dask_scheduler", *loopback, "--port", 0)
    address = logged(scheduler, r"Scheduler at:\s+(tcp://127\.0\.0\.1:\d+)\n")[1]
    single = ("--no-nanny", "--nthreads", 1, "--local-directory", tmp_path)
    workers = [start("-m", "distributed.cli.dask_worker", address, *loopback, *single) for _ in range(2)]
    for worker in workers:
        logged(worker, "Registered to:")

    status, log = ended(start(__file__, "one", workers[0].pid, 2, address))
    assert status == 0, log
    assert ended(workers[0])[0] == -signal.SIGKILL
    assert data(tmp_path / "one") == undisturbed

    other_release = "from pacmdp.experiments import cluster as c; c.RELEASE = '0'; c.check_releases(c.connect(%r))"
    assert "its scheduler and workers need 0" in ended(start("-c", other_release % address))[1]

    status, log = ended(start(__file__, "two", scheduler.pid, 2, address))
    assert (status, "WorkersLostError: the workers were lost" in log) == (1, True), log
    assert_resumes(tmp_path / "two", 2, undisturbed)


def disturbed_sweep(folder, victim, after, address=None):
    """Kill the process group `victim` once `after` runs are saved."""

    def progress(done, total):
        if done == int(after):
            os.killpg(int(victim), signal.SIGKILL)

    plots.write = lambda path, draw: None
    if address:
        from pacmdp.experiments import cluster

        cluster._QUEUED = RUNS // 2  # so that runs are still being submitted
    sweep(grid(), folder, jobs=None if address else 2, cluster=address, progress=progress)


if __name__ == "__main__":
    disturbed_sweep(*sys.argv[1:])
