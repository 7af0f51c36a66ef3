"""Mutation testing of `pacmdp.exact` and the certificate checkers: `python tests/mutation/score.py STATE.json`.

Each mutant runs in a fork, against the quickest tests and claims that execute its line, until one fails or the
budget is spent. STATE.json keeps coverage and kills, so a second run tries only the survivors. Needs `coverage`.
"""

import gc
import json
import os
import pkgutil
import resource
import signal
import sys
import time
from functools import cache
from importlib import import_module
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import coverage
import pytest
from _pytest.runner import runtestprotocol
from hypothesis.internal.conjecture import engine
from mutants import install, mutants

import pacmdp.exact

HERE = Path(__file__).parent
TESTS = ["exact", "certified", "fast", "quantities", "claims/test_ledger.py::test_status_is_as_declared"]
CHECKERS = ["pacmdp.certified.allocation_check"]
BUDGET_SECONDS = 6
MEMORY_BYTES = 6 * 2**30


class Mutation:
    def __init__(self, state_file):
        self.file = state_file
        self.state = json.loads(state_file.read_text()) if state_file.exists() else {"tests": {}, "killed": {}}
        self.modules = [m.name for m in pkgutil.walk_packages(pacmdp.exact.__path__, "pacmdp.exact.")] + CHECKERS
        self.paths = {name: import_module(name).__file__ for name in self.modules}

    def pytest_runtestloop(self, session):
        # Claims on runs test the agents, and would spend most of the time there.
        claims = sys.modules["pacmdp.checking.registry"].load_claims()
        slow = [f"[{id}]" for id, claim in claims.items() if ".runs_" in claim.predicate.__module__]
        items = {item.nodeid: item for item in session.items if not item.nodeid.endswith(tuple(slow))}
        for item in items.values():
            if item.nodeid not in self.state["tests"]:
                self.measure(item)
        engine.MAX_SHRINKS = 1
        for heavy in ("sympy", "cvxpy", "scipy.special", "scipy.sparse.csgraph", "pacmdp.fast.discounted.deviations"):
            import_module(heavy)
        self.caches = [found for found in gc.get_objects() if type(found) is type(cache(int))]
        everything = [mutant for module in self.modules for mutant in mutants(module)]
        equivalent = json.loads((HERE / "equivalent.json").read_text(encoding="utf-8"))
        survivors = [m.name for m in everything if m.name not in equivalent and not self.dies(m, items)]
        excused = sum(mutant.name in equivalent for mutant in everything)
        killed = len(everything) - len(survivors) - excused
        print(f"\n{killed} of {len(everything)} killed ({killed / len(everything):.1%}), {excused} equivalent")
        session.testsfailed = len(survivors)
        return True

    def measure(self, item):
        tracer = coverage.Coverage(data_file=None, include=list(self.paths.values()))
        started = time.process_time()
        with tracer.collect():
            assert passes(item), f"{item.nodeid} fails without any mutant"
        seconds, data = time.process_time() - started, tracer.get_data()
        lines = {name: found for name, path in self.paths.items() if (found := data.lines(path))}
        self.state["tests"][item.nodeid] = {"seconds": seconds, "lines": lines}
        self.save()

    def dies(self, mutant, items):
        if mutant.name in self.state["killed"]:
            return True
        tests = {id: test for id, test in self.state["tests"].items() if id in items and mutant.module in test["lines"]}
        covering = [
            id for id, test in tests.items() if not mutant.lines or set(mutant.lines) & {*test["lines"][mutant.module]}
        ]
        # A test that has killed in this module before, or that is aimed at it, is the likeliest to kill again.
        proven = {id for name, id in self.state["killed"].items() if name.split(":")[0] == mutant.name.split(":")[0]}
        covering.sort(
            key=lambda id: (tests[id]["seconds"] + 0.02) / (10 if id in proven else 3 if "/exact/" in id else 1)
        )
        chosen, spent = [], 0
        for id in covering:
            if spent < BUDGET_SECONDS:
                chosen.append(items[id])
                spent += tests[id]["seconds"]
        killer = self.first_failure(mutant, chosen, 2 * spent + 3)
        if killer is None:
            print(f"survived: {mutant.name}  (line {mutant.lines.stop - 1}, {len(covering)} tests)", flush=True)
            return False
        self.state["killed"][mutant.name] = killer
        self.save()
        return True

    def first_failure(self, mutant, items, seconds):
        """The test that fails, hangs or crashes under the mutant."""
        reader, writer = os.pipe()
        if (child := os.fork()) == 0:
            try:
                resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
                signal.setitimer(signal.ITIMER_PROF, seconds)
                install(mutant)
                for cached in self.caches:
                    if cached.__module__.startswith("pacmdp") and "registry" not in cached.__module__:
                        cached.cache_clear()
                for item in items:
                    os.write(writer, f"{item.nodeid}\n".encode())
                    if not passes(item):
                        os._exit(1)
            finally:
                os._exit(0)
        os.close(writer)
        with open(reader) as pipe:
            tried = pipe.read().splitlines()
        return tried[-1] if os.waitpid(child, 0)[1] and tried else None

    def save(self):
        self.file.write_text(json.dumps(self.state))


def passes(item):
    return not any(report.failed for report in runtestprotocol(item, log=False))


if __name__ == "__main__":
    arguments = ["-q", "-s", "--tb=no", "-p", "no:cacheprovider", *(str(HERE.parent / test) for test in TESTS)]
    sys.exit(pytest.main(arguments, plugins=[Mutation(Path(sys.argv[1]))]))
