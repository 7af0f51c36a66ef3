"""What an audit found, as records, JSON and text."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Final, Literal

from pacmdp.checking.junit import JUnitCase
from pacmdp.errors import InputError
from pacmdp.model.files.storage import FilePath, readable_json, write_text
from pacmdp.oracle.comparing import Cause, approximate
from pacmdp.oracle.recipes import Document

FORMAT: Final = "pacmdp-audit/1"
_LONGEST_SHOWN: Final = 700


@dataclass(frozen=True)
class Failure:
    """A problem file, and what went wrong on it. `case` names the family that it came from."""

    cause: Cause
    message: str
    problem: Document
    expected: Any
    actual: Any
    case: str
    aim: str
    condition: float

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = _finite(asdict(self))
        return fields

    def __str__(self) -> str:
        shown = {"problem": self.problem, "expected": approximate(self.expected), "actual": self.actual}
        lines = [f"{key + ':':<10}{_clipped(json.dumps(_finite(part)))}" for key, part in shown.items()]
        return "\n".join([self.message, *lines])


@dataclass(frozen=True)
class Finding:
    """One quantity. `cases` counts those that were answered and judged."""

    name: str
    status: Literal["pass", "fail", "unsupported"]
    cases: int = 0
    declined: int = 0
    failed_cases: tuple[str, ...] = ()
    failure: Failure | None = None
    diagnosis: str | None = None
    accuracy: tuple[Failure, ...] = ()
    """Ill-conditioned cases on which accuracy was lost."""
    worst: Failure | None = None
    """The case with the largest error, if the shrunk one understates it tenfold."""

    def to_json(self) -> dict[str, Any]:
        counts = {"name": self.name, "status": self.status, "cases": self.cases, "declined": self.declined}
        lost = {"accuracy": [loss.to_json() for loss in self.accuracy]}
        if self.failure is None:
            return counts | lost
        more = {
            "diagnosis": self.diagnosis,
            "failed_cases": self.failed_cases,
            "worst": self.worst and self.worst.to_json(),
        }
        return counts | self.failure.to_json() | more | lost

    def __str__(self) -> str:
        counted = f"{len(self.failed_cases)} of " * bool(self.failure) + f"{self.cases} case" + "s" * (self.cases != 1)
        lines = [f"{self.status:<5} {self.name}: {counted}" + f", {self.declined} declined" * bool(self.declined)]
        if self.diagnosis:
            lines.append(f"Diagnosis: {self.diagnosis}.")
        if self.failure:
            lines += str(self.failure).splitlines()
            is_wrong_answer = self.failure.cause not in ("crash", "timeout", "protocol")
            if is_wrong_answer and len(self.failed_cases) <= min(6, self.cases // 3):
                lines.append(f"Fails on {', '.join(self.failed_cases)}. The first aims at this: {self.failure.aim}.")
        if self.worst:
            lines.append(f"Worst on {self.worst.case!r}: {self.worst.message}")
        lines += [
            f"Accuracy lost on {loss.case!r} (condition {loss.condition:.2g}): {loss.message.splitlines()[0]}"
            for loss in self.accuracy
            if not self.diagnosis  # which accounts for those cases as well
        ]
        return "\n      ".join(lines)


@dataclass(frozen=True)
class Audit:
    quantities: tuple[Finding, ...]
    seed: int
    not_run: tuple[str, ...] = ()
    """Quantities left out because the program kept breaking down."""

    @property
    def passed(self) -> bool:
        """Whether something was checked, and nothing failed."""
        statuses = {finding.status for finding in self.quantities}
        return "pass" in statuses and "fail" not in statuses

    def __bool__(self) -> bool:
        return self.passed

    def __getitem__(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.quantities}[name]

    def to_json(self) -> dict[str, Any]:
        findings = [finding.to_json() for finding in self.quantities]
        return {
            "format": FORMAT,
            "quantities": findings,
            "not_run": self.not_run,
            "seed": self.seed,
            "passed": self.passed,
        }

    def junit_cases(self) -> list[JUnitCase]:
        cases = [
            JUnitCase(f.name, skipped="unsupported")
            if f.status == "unsupported"
            else JUnitCase(f.name, f.failure.message if f.failure else None, details=str(f))
            for f in self.quantities
        ] + [JUnitCase(name, skipped="not run: the program kept breaking down") for name in self.not_run]
        if all(finding.status == "unsupported" for finding in self.quantities):
            cases.append(JUnitCase("anything checked", "every case was declined"))
        return cases

    def save_failures(self, folder: FilePath, *, overwrite: bool = False) -> list[Path]:
        """Write each failure's problem to `<folder>/<quantity>.json`, for `pacmdp compute`."""
        problems = {Path(folder, f"{f.name}.json"): f.failure.problem for f in self.quantities if f.failure}
        for path, problem in problems.items():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(str(folder), error.strerror or "cannot be made") from None
            write_text(path, readable_json(problem) + "\n", overwrite)
        return list(problems)

    def __str__(self) -> str:
        by_status = {s: [f for f in self.quantities if f.status == s] for s in ("pass", "fail", "unsupported")}
        lines = [str(finding) for finding in by_status["pass"] + by_status["fail"]]
        if 0 < len(by_status["unsupported"]) <= 6:
            lines.append("Unsupported: " + ", ".join(finding.name for finding in by_status["unsupported"]))
        if self.not_run:
            lines.append(f"The program kept breaking down, so {len(self.not_run)} more quantities were not run.")
        if not by_status["pass"] and not by_status["fail"]:
            lines.append("Nothing was checked: every case was declined.")
        counts = "{} passed, {} failed, {} unsupported".format(*map(len, by_status.values()))
        return "\n".join([*lines, f"{counts} (seed {self.seed})."])


def _finite(value: Any) -> Any:
    """JSON has no NaN and no ∞."""
    if isinstance(value, dict):
        return {key: _finite(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_finite(part) for part in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + " ..."
