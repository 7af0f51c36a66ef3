"""Judging one reply: type, then shape, then values."""

import math
import reprlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Final, Literal, TypeAlias

import numpy as np

from pacmdp.errors import InputError, PacmdpError
from pacmdp.numeric.rational import rational
from pacmdp.oracle.cases import Case

Cause: TypeAlias = Literal["value", "optimiser", "shape", "nan", "error", "crash", "timeout", "protocol"]
Path: TypeAlias = tuple[int | str, ...]

_INFINITIES: Final = {"inf": math.inf, "-inf": -math.inf, "infinity": math.inf, "-infinity": -math.inf, "nan": math.nan}


@dataclass(frozen=True)
class Fault:
    cause: Cause
    message: str
    path: Path = ()
    error: float = 0.0
    """Of a wrong number, relative to the size of its array."""


def judge(case: Case, reply: dict[str, Any], rtol: float | None) -> Fault | None:
    """What is wrong with a reply that has a value, if anything."""
    assert case.reference is not None
    tolerance = case.tolerance(rtol)
    fault = _first_fault(case, reply, tolerance)
    with suppress(PacmdpError):
        if fault and fault.cause in ("value", "optimiser") and case.jumps_within(tolerance, case.reference):
            return None
    return fault


def _first_fault(case: Case, reply: dict[str, Any], tolerance: float) -> Fault | None:
    terms, actual = case.contract.terms, reply["value"]
    assert case.reference is not None
    if terms.judge is None:
        if terms.unordered:
            actual = _aligned(case.expected, actual)
        faults = list(_faults(case, case.expected, actual, (), tolerance, scale(case, case.expected)))
        if faults:
            return min(faults, key=lambda fault: (("shape", "nan", "value").index(fault.cause), -fault.error))
    for key, optimiser in ({"value": terms.judge} if terms.judge else terms.beside).items():
        if key == "value" or reply.get(key) is not None:
            try:
                complaint = optimiser(case.problem, case.reference, reply[key], tolerance)
            except InputError as error:
                complaint = str(error)
            if complaint:
                return Fault("optimiser", complaint)
    return None


def ends(entry: Any) -> tuple[float, float] | None:
    """The ends of a number in any of its JSON forms; None for anything else."""
    if isinstance(entry, dict):
        low, high = (ends(entry.get(key)) for key in ("lower", "upper"))
        return (low[0], high[1]) if low and high else None
    if isinstance(entry, bool) or not isinstance(entry, str | int | float):
        return None
    try:
        number = float(_INFINITIES.get(entry.lower()) or rational(entry) if isinstance(entry, str) else entry)
    except (InputError, OverflowError):
        return None
    return number, number


def approximate(value: Any) -> Any:
    """The same tree with every number a float, for arithmetic and for people."""
    if (number := ends(value)) is not None:
        return value if isinstance(value, int) else sum(number) / 2
    if isinstance(value, dict):
        return {key: approximate(part) for key, part in value.items()}
    return [approximate(part) for part in value] if isinstance(value, list) else value


def scale(case: Case, expected: Any) -> float:
    """What an error is relative to: the largest finite entry of an array, or the quantity's unit."""
    return max(_largest(expected), case.contract.terms.unit(case.problem))


def place(path: Path) -> str:
    return "value" + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)


def _largest(expected: Any) -> float:
    if isinstance(expected, list):
        return max(map(_largest, expected), default=0.0)
    number = ends(expected)
    return abs(number[0]) if number and math.isfinite(number[0]) else 0.0


def _faults(case: Case, expected: Any, actual: Any, path: Path, tolerance: float, size: float) -> Iterator[Fault]:
    def fault(cause: Cause, wanted: object, error: float = 0.0) -> Fault:
        shown = f"a list of {len(actual)}" if isinstance(actual, list) else reprlib.repr(actual)
        return Fault(cause, f"{place(path)} is {shown}; expected {wanted}", path, error)

    if isinstance(expected, list):
        if not isinstance(actual, list) or len(actual) != len(expected):
            yield fault("shape", f"a list of {len(expected)}")
            return
        for i, pair in enumerate(zip(expected, actual, strict=True)):
            yield from _faults(case, pair[0], pair[1], (*path, i), tolerance, size)
    elif (wanted := ends(expected)) is not None:
        got, shown = ends(actual), f"{approximate(expected):.12g}"
        # One unit is allowed in a large count: it is a ceiling, which rounding can move.
        allowed = tolerance * size + (isinstance(expected, int) and expected > 1000)
        if actual is None or (got and math.isnan(sum(got))):  # JavaScript writes NaN and ∞ as null
            yield fault("nan", shown)
        elif got is None:
            yield fault("shape", f"the number {shown}")
        elif not all(wanted[0] - allowed <= end <= wanted[1] + allowed for end in got) and not _is_open(case, path):
            error = abs(sum(got) - sum(wanted)) / 2 / size if size else math.inf
            yield fault("value", shown + (f" ± {allowed:.2g}" if math.isfinite(wanted[0]) else ""), error)
    elif isinstance(expected, dict):
        if not isinstance(actual, dict) or not expected.keys() <= actual.keys():
            yield fault("shape", "an object with the keys " + ", ".join(expected))
            return
        for key, part in expected.items():
            yield from _faults(case, part, actual[key], (*path, key), tolerance, scale(case, part))
    elif actual != expected:
        yield fault("value" if type(actual) is type(expected) or actual in (0, 1) else "shape", expected)


def _is_open(case: Case, path: Path) -> bool:
    mask = case.contract.terms.open_rows
    return mask is not None and bool(mask(case.problem)[path[:-1]])


def _aligned(expected: Any, actual: Any) -> Any:
    """Each target's classes in the reference's order, and members in theirs. A malformed answer stays as it is."""

    def distance(wanted: Any, row: Any) -> float:
        return (
            float(np.abs(np.subtract(approximate(wanted), approximate(row))).sum()) if len(row) == len(wanted) else 1e9
        )

    def matched(wanted: Any, rows: Any) -> Any:
        left = [sorted(row) if isinstance(wanted[0][0], int) else row for row in rows]
        nearest = [left.pop(int(np.argmin([distance(row, other) for other in left]))) for row in wanted]
        return nearest + left

    try:
        return [matched(*pair) for pair in zip(expected, actual, strict=True)]
    except (TypeError, ValueError, OverflowError):
        return actual
