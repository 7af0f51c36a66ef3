"""Every quantity, public function and command at three sizes: `python tests/benchmarks/everything.py [PATTERN]`.

It prints Markdown tables of CPU time and peak memory, each measured in a fresh fork and folder. It needs Linux and GNU
time. A function's first call costs extra, with nothing imported or compiled but what the rows above it needed.
"""

import multiprocessing
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from fnmatch import fnmatch
from pathlib import Path

COMPILED = tempfile.TemporaryDirectory()
os.environ.update(NUMBA_CACHE_DIR=COMPILED.name, OPENBLAS_NUM_THREADS="1")

from jobs import COMMANDS, FUNCTIONS  # noqa: E402

from pacmdp import PacmdpError  # noqa: E402
from pacmdp.cli.app import build  # noqa: E402

LIMIT_SECONDS = 20


def seconds(call):
    started = time.thread_time()  # a CPU limit coarsens the process's clock to whole ticks
    call()
    return time.thread_time() - started


def resident(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def function_cost(job, size):
    """The first call's time, so that no cache of results flatters it, and the memory that it adds."""
    call = job(size)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident("VmRSS")
    return seconds(call), resident("VmHWM") - before


def command_cost(name, size):
    command = [sys.executable, "-m", "pacmdp.cli", name, *map(str, COMMANDS[name](size))]
    # GNU time reports the command's own peak; a child of ours would inherit this process's.
    done = subprocess.run(["time", "-f", "%U %S %M", *command], capture_output=True, text=True)
    if done.returncode:
        raise PacmdpError(done.stderr[-300:])
    user, system, kibibytes = map(float, done.stderr.splitlines()[-1].split())
    return user + system, kibibytes / 1024


def in_a_fork(cost, *arguments):
    def measure():
        resource.setrlimit(resource.RLIMIT_CPU, (LIMIT_SECONDS, LIMIT_SECONDS))
        try:
            spent, megabytes = cost(*arguments)
            sender.send(f"{duration(spent)}, {megabytes:.0f} MB")
        except PacmdpError as error:
            sender.send(f"over {LIMIT_SECONDS} s" if "signal" in str(error) else f"refused: {error}")

    receiver, sender = multiprocessing.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        child = multiprocessing.get_context("fork").Process(target=measure)
        child.start()
        child.join()
    if child.exitcode > 0:
        sys.exit("a job failed")
    return receiver.recv() if receiver.poll() else f"over {LIMIT_SECONDS} s"


def duration(spent):
    return f"{spent:.2f} s" if spent >= 0.1 else f"{spent * 1000:.2g} ms"


def first_call(job):
    """Run in this process, so that the forks inherit what it imports and compiles."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        extra = seconds(job(0)) - seconds(job(0))
    return duration(extra) if extra > 0.05 else ""


def main(pattern="*"):
    warnings.simplefilter("ignore")
    assert COMMANDS.keys() == {command.name for command in build().registered_commands}, "every command needs a job"
    print("| Function | First call | Small | Usual | Ten times |\n|---|---|---|---|---|")
    for name, job in FUNCTIONS.items():
        if fnmatch(name, pattern):
            cells = [first_call(job), *(in_a_fork(function_cost, job, size) for size in range(3))]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print("\n| Command | First call | Small | Usual | Ten times |\n|---|---|---|---|---|")
    for name in COMMANDS:
        if fnmatch(f"pacmdp {name}", pattern):
            print(
                f"| {name} | {' | '.join(in_a_fork(command_cost, name, size) for size in (0, 0, 1, 2))} |", flush=True
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
