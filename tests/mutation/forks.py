"""Running tests against one mutant, in a fork that takes the fault with it when it ends."""

import os
import resource
import signal
import traceback

from _pytest.runner import runtestprotocol
from mutants import install

PASSES, FAILS, HANGS = "passes", "fails", "hangs"
MEMORY_BYTES = 8 * 2**30
WALL_SECONDS = 1_800


def passes(item):
    return not any(report.failed for report in runtestprotocol(item, log=False))


def trial(mutant, limits, caches):
    """The result of each test in `limits`, which gives its CPU seconds, up to the first that does not pass."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            _run(mutant, limits, caches, writer)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(writer)
    with open(reader) as pipe:
        results = pipe.read().split()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status not in (0, -signal.SIGPROF):
        raise RuntimeError(f"the fork for {mutant.name} ended with status {status}")
    return [*results, HANGS] if status else results


def _run(mutant, limits, caches, writer):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.alarm(WALL_SECONDS)  # a deadlock uses no CPU, and is an error of the run
    install(mutant)
    for cached in caches:
        cached.cache_clear()
    for item, seconds in limits.items():
        signal.setitimer(signal.ITIMER_PROF, seconds)
        passed = passes(item)
        signal.setitimer(signal.ITIMER_PROF, 0)
        os.write(writer, f"{PASSES if passed else FAILS}\n".encode())
        if not passed:
            return
