"""Logged runs: did the counts meet the stopping rule?"""

import reprlib
from dataclasses import dataclass
from fractions import Fraction
from typing import Final

from pacmdp import certified, exact
from pacmdp.errors import InputError, suggestion
from pacmdp.model import arrays
from pacmdp.model.files.problems import from_json
from pacmdp.model.problem import Problem
from pacmdp.numeric.enclosure import Real, enclose
from pacmdp.numeric.rational import INF, ZERO, Infinity, approximately
from pacmdp.quantities.table import compute

_RULES: Final = ("printed", "sharp")
_LOG_KEYS: Final = ("counts", "stopped", "steps", "stop")
_RUN_FORMAT: Final = "pacmdp-run/1"


@dataclass(frozen=True)
class RunCheck:
    """`passed` is false if a stop was claimed that the counts do not earn, or `steps` is not their sum."""

    passed: bool
    rule: str
    stopped: bool
    rule_met: bool
    steps: int
    message: str
    steps_needed: Real | Infinity | None = None
    """U_{ε/2}(N/t; M_t)·β(N, δ), the right side of the printed rule."""
    limiting_pair: tuple[int, int] | None = None


def check_run(log: object, problem: Problem | None = None) -> RunCheck:
    """Check a log: an object with `counts`, and optionally `stopped` (true), `steps` and `stop` ("printed").

    `gamma`, `epsilon`, `delta` and `targets` come from `problem`, or else the log is a problem file as well.
    """
    if not isinstance(log, dict) or "counts" not in log:
        raise InputError("log", 'expected an object with "counts", as [s][a][s\']')
    stopped, rule = log.get("stopped", True), log.get("stop", "printed")
    if not isinstance(stopped, bool):
        raise InputError("stopped", f"expected true or false, got {reprlib.repr(stopped)}")
    if rule == "never" and not stopped:
        rule = "printed"
    if rule not in _RULES:
        raise InputError("stop", f"unknown rule {reprlib.repr(rule)}; {suggestion(str(rule), _RULES)}")
    if problem is None and "gamma" not in log:
        raise InputError("log", "has no gamma; add gamma, epsilon, delta and targets, or give the problem file (--on)")
    if problem is not None and log.get("format") != _RUN_FORMAT:
        # A misspelt "stopped", or a second gamma, would otherwise be ignored and change the verdict.
        for key in (key for key in log if key not in _LOG_KEYS):
            raise InputError(
                str(key), f"is not a key of a log that has a problem file; {suggestion(str(key), _LOG_KEYS)}"
            )
    task = problem or from_json({key: part for key, part in log.items() if key == "counts" or key not in _LOG_KEYS})
    if not isinstance(task, Problem):
        raise InputError("problem", "is episodic; only the first paper has a stopping rule")
    seen = task.replace(counts=log["counts"])
    steps = sum(sum(row) for state in seen.counts for row in state)
    met, evidence, needed, pair = _printed(seen, steps) if rule == "printed" else _sharp(seen)
    verdict = {
        (True, True): f"The stop was earned: the {rule} rule is met",
        (True, False): f"Stopped too early: the {rule} rule is not met",
        (False, True): f"No stop is claimed, though the {rule} rule is met",
        (False, False): f"No stop is claimed, and the {rule} rule is not met",
    }[stopped, met]
    claimed = arrays.whole(log.get("steps", steps), "steps")
    miscounted = f"The log claims {claimed:,} steps, but its counts add up to {steps:,}. " * (claimed != steps)
    message = f"{miscounted}{verdict} after {steps:,} steps. {evidence}"
    return RunCheck((met or not stopped) and not miscounted, rule, stopped, met, steps, message, needed, pair)


def _printed(seen: Problem, steps: int) -> tuple[bool, str, Real | Infinity, tuple[int, int] | None]:
    met, empirical = bool(compute("should-stop", seen).value), exact.empirical_problem(seen)
    shortfalls: dict[tuple[int, int], Real] = {}
    for s, row in enumerate(exact.demands(empirical, certified.deviations(empirical))):
        for a, need in enumerate(row):
            visits = sum(seen.counts[s][a])
            if enclose(need).upper and not visits:
                return met, f"The pair ({s}, {a}) is needed, and was never visited.", INF, (s, a)
            shortfalls[s, a] = need / Fraction(max(visits, 1))
    pair = max(shortfalls, key=lambda at: enclose(shortfalls[at]).upper)
    if not enclose(shortfalls[pair]).upper:
        return met, "No value of the empirical model deviates, so U = 0.", ZERO, None
    needed = exact.threshold(seen.counts, seen.delta) * shortfalls[pair] * steps
    return met, f"U·β is {approximately(needed.midpoint, 8)}, set by the pair {pair}.", needed, pair


def _sharp(seen: Problem) -> tuple[bool, str, None, None]:
    from pacmdp.agents.evaluation import estimate

    bound = estimate(seen).guarantee.error_bound
    return bound <= seen.epsilon, f"The error bound is {bound:.6g}, and ε is {float(seen.epsilon):.6g}.", None, None
