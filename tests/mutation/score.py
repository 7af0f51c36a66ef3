"""Mutation testing of `pacmdp.exact` and the certificate checkers. docs/mutation-testing.md gives the method."""

import argparse
import gc
import hashlib
import inspect
import json
import math
import os
import pkgutil
import sys
import time
from functools import cache
from importlib import import_module
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import coverage
import pytest
from forks import HANGS, PASSES, passes, trial
from hypothesis import Phase, settings
from hypothesis.internal.conjecture.engine import ConjectureRunner
from mutants import Mutant, mutants

import pacmdp.exact
from pacmdp.checking.registry import load_claims

ROOT = Path(__file__).resolve().parents[2]
TESTS = ["exact", "certified", "cli/test_check.py", "quantities", "claims/test_ledger.py::test_status_is_as_declared"]
CHECKERS = {
    "allocation_check": None,
    "saved": None,
    "characteristic.certificate": None,
    "characteristic.check": None,
    "characteristic.cover": None,
    "characteristic.replay": None,
    "projection": None,
    "barrier": {"gap", "optimum", "_rounded_occupancy", "_residual", "_rounded"},
}
"""Modules of `pacmdp.certified`: whole, or the functions that are no part of a search."""
SCOPE = {module.name: None for module in pkgutil.walk_packages(pacmdp.exact.__path__, "pacmdp.exact.")} | {
    f"pacmdp.certified.{name}": functions for name, functions in CHECKERS.items()
}
TARGET = 0.95
REASONS = json.loads(Path(__file__).with_name("equivalent.json").read_text(encoding="utf-8"))
EQUIVALENT = {name for reasons in REASONS.values() for name in reasons}


class Mutation:
    """A pytest plugin. `records` holds each test's cost, the lines that it runs, and its result on mutants."""

    def __init__(self, state_file, budget):
        self.file, self.budget = state_file, budget
        self.paths = {name: import_module(name).__file__ for name in SCOPE}
        self.items, self.records, self.caches, self.warm, self.controlled = {}, {}, [], set(), set()

    def pytest_collection(self):
        # The first failure settles a mutant, so nothing is shrunk or explained.
        settings.register_profile(
            "mutation", settings(), phases=[Phase.explicit, Phase.generate, Phase.target], report_multiple_bugs=False
        )
        settings.load_profile("mutation")
        ConjectureRunner.shrink_interesting_examples = lambda _: None

    def pytest_runtestloop(self, session):
        if session.testsfailed:
            raise session.Interrupted("some tests could not be collected")
        everything = [mutant for module, only in SCOPE.items() for mutant in in_scope(module, only)]
        self.load(session.items)
        results = {mutant.name: self.result(mutant) for mutant in everything}
        self.save()
        session.testsfailed = not report(results)
        return True

    def load(self, items):
        """Keep the records whose sources are unchanged, and measure the other tests."""
        saved = json.loads(self.file.read_text(encoding="utf-8")) if self.file.exists() else {}
        claims = load_claims()
        for item in items:
            files = [item.path, *Path(__file__).parent.glob("[fm]*.py")]
            if item.originalname == "test_status_is_as_declared":
                files.append(Path(inspect.getfile(claims[item.callspec.params["id"]].predicate)))
                if files[-1].name.startswith(("runs_", "time_")):  # these spend their time in agents and searches
                    continue
            self.items[item.nodeid] = item
            record = saved.get(item.nodeid)
            if record is None or any(digest(file) != old for file, old in record["sources"].items()):
                record = self.measure(item, files)
            self.records[item.nodeid] = record
        self.save()
        self.caches = [
            found
            for found in gc.get_objects()
            if type(found) is type(digest) and found.__module__.startswith(("pacmdp.certified", "pacmdp_claims"))
        ]

    def measure(self, item, files):
        tracer = coverage.Coverage(data_file=None, include=list(self.paths.values()))
        tracer.set_option("run:disable_warnings", ["no-data-collected"])
        started = time.process_time()
        with tracer.collect():
            self.run_here(item)
        seconds, data = time.process_time() - started, tracer.get_data()
        lines = {name: found for name, path in self.paths.items() if (found := data.lines(path))}
        names = [os.path.relpath(file, ROOT) for file in [*files, *map(self.paths.get, lines)]]
        return {"seconds": seconds, "lines": lines, "sources": {name: digest(name) for name in names}, "results": {}}

    def run_here(self, item):
        """Forks then inherit what the test imports and compiles."""
        if item not in self.warm and not passes(item):
            raise RuntimeError(f"{item.nodeid} fails without any mutant")
        self.warm.add(item)

    def result(self, mutant):
        tests = {id: record for id, record in self.records.items() if mutant.module in record["lines"]}
        for record in tests.values():
            if record["results"].get(mutant.name, PASSES) != PASSES:
                return record["results"][mutant.name]
        limits = {self.items[id]: 4 * tests[id]["seconds"] + 4 for id in self.untried(mutant, tests)}
        for item in limits:
            self.run_here(item)
        gc.freeze()  # or each fork's collector would copy the whole heap
        results = trial(mutant, limits, self.caches) if limits else []
        for (item, limit), result in zip(limits.items(), results, strict=False):
            if result != PASSES:
                self.control(mutant.module, item, limit / 2)
            tests[item.nodeid]["results"][mutant.name] = result
        if results and results[-1] != PASSES:
            return results[-1]
        if results:
            print(f"survives, line {mutant.lines[-1]}: {mutant.name}", flush=True)
            self.save()
        return PASSES

    def untried(self, mutant, tests):
        """The tests that run the mutant's line, likeliest killers for their cost first."""

        def cost(id):
            results = list(tests[id]["results"].values())
            return (tests[id]["seconds"] + 0.01) * (len(results) + 2) / (len(results) - results.count(PASSES) + 0.5)

        # No test is seen to run a line that runs on import.
        covering = [id for id in tests if not set(tests[id]["lines"][mutant.module]).isdisjoint(mutant.lines)] or tests
        spent = sum(tests[id]["seconds"] for id in covering if mutant.name in tests[id]["results"])
        # A budget for the others would make the score depend on the machine's speed.
        budget = self.budget if mutant.name in EQUIVALENT else math.inf
        for id in sorted(covering, key=cost):
            seconds = tests[id]["seconds"]
            if mutant.name not in tests[id]["results"] and (spent + seconds < budget or "_edges" in id):
                spent += seconds
                yield id

    def control(self, module, item, limit):
        """A kill counts only if the same test passes in a fork with the unchanged source installed."""
        if (module, item) not in self.controlled:
            if trial(Mutant("the control", module), {item: limit}, self.caches) != [PASSES]:
                raise RuntimeError(f"{item.nodeid} fails in a fork without any mutant")
            self.controlled.add((module, item))

    def save(self):
        draft = self.file.with_suffix(".draft")
        draft.write_text(json.dumps(self.records), encoding="utf-8")
        draft.replace(self.file)


def in_scope(module, functions):
    found = [mutant for mutant in mutants(module) if not functions or mutant.owner in functions]
    if missing := set(functions or ()) - {mutant.owner for mutant in found}:
        raise RuntimeError(f"{module} has no mutants in {sorted(missing)}; update CHECKERS")
    return found


@cache
def digest(file):
    return hashlib.sha256((ROOT / file).read_bytes()).hexdigest() if (ROOT / file).exists() else None


def report(results):
    """Print the score; true if it meets the target and the survivors are exactly the equivalent mutants."""
    survivors = {name for name, result in results.items() if result == PASSES}
    print()
    for name in sorted(survivors ^ EQUIVALENT):
        print("not explained:" if name in survivors else "listed as equivalent, but killed or gone:", name)
    for part in ("exact", "certified", ""):
        found = [result for name, result in results.items() if name.startswith(part)]
        killed = len(found) - found.count(PASSES)
        print(
            f"{part or 'all'}: {killed} of {len(found)} killed ({killed / len(found):.1%}), {found.count(HANGS)} hang"
        )
    for kind, reasons in REASONS.items():
        print(f"survivors with {kind!r}: {len(survivors & reasons.keys())}")
    return survivors == EQUIVALENT and len(survivors) <= (1 - TARGET) * len(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("state", type=Path, help="a JSON file that keeps results between runs")
    parser.add_argument("--budget", type=float, default=1.0, help="CPU seconds of tests for each equivalent mutant")
    options = parser.parse_args()
    arguments = ["-q", "-s", "--tb=no", "-p", "no:cacheprovider", *(str(ROOT / "tests" / test) for test in TESTS)]
    sys.exit(pytest.main(arguments, plugins=[Mutation(options.state, options.budget)]))
