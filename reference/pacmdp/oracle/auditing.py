"""The audit: ask, judge, then shrink and diagnose what failed."""

import math
import os
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Final

from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.oracle.cases import Case, cases, straddles
from pacmdp.oracle.comparing import Fault, judge
from pacmdp.oracle.contracts import chosen, contracts
from pacmdp.oracle.diagnosis import diagnose
from pacmdp.oracle.findings import Audit, Failure, Finding
from pacmdp.oracle.shrinking import shrink
from pacmdp.oracle.subjects import Functions, Program, Subject

TIMEOUT: Final = 20.0
_SHRINKING_BUDGET: Final = 150
_COST_OF_A_RESTART: Final = 30
_COST_OF_A_SEARCH: Final = 10
_BREAKDOWNS: Final = {"crash": 1, "protocol": 2, "timeout": 3}
_MOST_BREAKDOWNS: Final = 6
_GRAVER: Final = 10


@dataclass(frozen=True)
class _Trial:
    case: Case
    actual: Any
    fault: Fault | None

    @property
    def is_lost_accuracy(self) -> bool:
        """On an ill-conditioned case a right formula may also overflow, give up or never converge."""
        return self.fault is not None and self.case.ill_conditioned and self.fault.cause not in ("shape", "protocol")

    @property
    def error(self) -> float:
        return self.fault.error if self.fault else 0.0

    def failure(self) -> Failure:
        assert self.fault is not None
        case, cause, message = self.case, self.fault.cause, self.fault.message
        return Failure(
            cause,
            message,
            *deepcopy((case.document, case.expected)),
            self.actual,
            case.label,
            case.recipe.aim,
            case.condition,
        )


def audit(
    subject: object,
    *,
    only: Iterable[str] | str | None = None,
    seed: int = 0,
    rounds: int = 1,
    rtol: float | None = None,
    strict: bool = False,
    timeout: float = TIMEOUT,
    shrink: bool = True,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Audit:
    """Compare an implementation with the exact reference.

    `subject` is a command (a list of words, or a string), a mapping from quantity to function, or a module of
    such functions. `rounds` multiplies the cases. `strict` makes lost accuracy a failure. `timeout` is the
    seconds that a command has for each reply. Without `shrink`, each quantity stops at its first failure.
    """
    wanted = None if only is None else chosen(only)
    if rtol is not None and not 0 <= rtol < 1:
        raise InputError("rtol", f"must be at least 0 and below 1, got {rtol}")
    if not 0 < timeout < math.inf:
        raise InputError("timeout", f"must be a positive number of seconds, got {timeout}")
    rounds = arrays.whole(arrays.positive(rounds, "rounds"), "rounds")
    findings: list[Finding] = []
    with closing(_subject(subject, timeout)) as asked:
        auditor, names = (
            _Auditor(asked, arrays.whole(seed, "seed"), rounds, rtol, strict, shrink),
            wanted or asked.names,
        )
        for done, name in enumerate(names):
            progress(done, len(names))
            if auditor.has_given_up:
                return Audit(tuple(findings), seed, tuple(names[done:]))
            findings.append(auditor.finding(name))
    return Audit(tuple(findings), seed)


def is_command(subject: object) -> bool:
    return isinstance(subject, str | os.PathLike | list | tuple)


def _subject(subject: Any, timeout: float) -> Subject:
    if not is_command(subject):
        return Functions(subject)
    words = (
        shlex.split(subject) if isinstance(subject, str) else [subject] if isinstance(subject, os.PathLike) else subject
    )
    if not words or not all(isinstance(word, str | os.PathLike) for word in words):
        raise InputError("command", 'expected a program and its arguments, such as ["node", "main.js"]')
    return Program(words, timeout)


@dataclass
class _Auditor:
    subject: Subject
    seed: int
    rounds: int
    rtol: float | None
    strict: bool
    thorough: bool
    breakdowns: int = 0
    has_replied: bool = False
    hangs_on_hard_cases: bool = False

    @property
    def has_given_up(self) -> bool:
        return self.breakdowns >= (_MOST_BREAKDOWNS if self.has_replied else _BREAKDOWNS["timeout"])

    def finding(self, name: str) -> Finding:
        trials, declined = [], 0
        for trial in self._trials(name):
            if trial is None:
                declined += 1
                continue
            trials.append(trial)
            if trial.fault and trial.is_lost_accuracy:
                self.hangs_on_hard_cases |= trial.fault.cause == "timeout"
            elif trial.fault and (trial.fault.cause in _BREAKDOWNS or not self.thorough):
                self.breakdowns += _BREAKDOWNS.get(trial.fault.cause, 0)
                break
        lost = [trial for trial in trials if trial.is_lost_accuracy]
        failed = [trial for trial in trials if trial.fault and not trial.is_lost_accuracy] + lost * self.strict
        accuracy = tuple(trial.failure() for trial in lost)
        if not failed:
            return Finding(
                name, "pass" if len(trials) > len(lost) else "unsupported", len(trials), declined, accuracy=accuracy
            )
        first, diagnosis = failed[0], None
        if self.thorough:
            comparable = (t for t in trials if t.case.contract is first.case.contract and not t.case.ill_conditioned)
            diagnosis = diagnose([(t.case, t.actual, t.fault) for t in comparable if t.actual is not None])
            first = self._shrunk(first)
        labels = tuple(trial.case.label for trial in failed)
        worst = max(failed, key=lambda trial: trial.error)
        graver = worst.failure() if worst.error > _GRAVER * first.error > 0 else None
        return Finding(name, "fail", len(trials), declined, labels, first.failure(), diagnosis, accuracy, graver)

    def _trials(self, name: str) -> Iterator[_Trial | None]:
        """None for a declined case. The reference is computed only for cases that are answered."""
        for contract in contracts()[name]:
            answered: list[Case] = []
            for batch in (cases(contract, self.seed, self.rounds), None):
                for case in straddles(list(answered)) if batch is None else batch:
                    if case.ill_conditioned and self.hangs_on_hard_cases:
                        continue
                    reply = self._ask(case)
                    if reply is None:
                        yield None
                    elif case.reference is not None:
                        answered.append(case)
                        yield self._judged(case, reply)

    def _ask(self, case: Case) -> dict[str, Any] | Fault | None:
        reply = self.subject.ask(case.contract.name, case.document)
        if isinstance(reply, Fault):
            return reply
        self.has_replied = True
        return None if reply.get("unsupported") is True else reply

    def _judged(self, case: Case, reply: dict[str, Any] | Fault) -> _Trial:
        if isinstance(reply, Fault):
            return _Trial(case, None, reply)
        fault = judge(case, reply, self.rtol)
        beside = {key: reply[key] for key in case.contract.terms.beside if key in reply}
        shows_optimiser = fault is not None and fault.cause == "optimiser" and beside
        return _Trial(case, {"value": reply["value"]} | beside if shows_optimiser else reply["value"], fault)

    def _shrunk(self, first: _Trial) -> _Trial:
        assert first.fault is not None
        cause, smallest, spent = first.fault.cause, first, 0
        if cause in ("timeout", "protocol") or not self.has_replied:
            return first

        def still_fails(case: Case) -> bool:
            nonlocal smallest, spent
            spent += _COST_OF_A_SEARCH if case.contract.quantity.searches else 1
            # An answer that turns infinite would show another fault, and less of this one.
            is_alike = case.reference is not None and (case.expected == "inf") == (first.case.expected == "inf")
            reply = self._ask(case) if is_alike else None
            trial = None if reply is None else self._judged(case, reply)
            if trial is None or trial.fault is None:
                return False
            spent += _SHRINKING_BUDGET if trial.fault.cause == "timeout" else 0
            spent += _COST_OF_A_RESTART if trial.fault.cause in _BREAKDOWNS else 0
            smallest = trial if trial.fault.cause == cause else smallest
            return smallest is trial

        shrink(first.case, still_fails, lambda: spent >= _SHRINKING_BUDGET)
        return smallest
