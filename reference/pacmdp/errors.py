"""The exceptions that pacmdp raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class PacmdpError(Exception):
    """The root of our exceptions."""


class InputError(PacmdpError, ValueError):
    """Bad input. `place` says where, as a path such as `transitions[0][1]`, and `cause` says what."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(place, cause)
        self.place = place
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


class MissingFieldError(InputError):
    """The problem lacks a field that this computation uses."""


class AccuracyError(PacmdpError, ArithmeticError):
    """An answer of the promised accuracy could not be produced."""


class SlowWarning(UserWarning):
    """An exact computation has begun that is likely to take minutes or more."""


def suggestion(unknown: str, known: Iterable[str]) -> str:
    """The end of a message about a misspelt name."""
    names = list(known)
    by_case = [name for name in names if name.casefold() == unknown.strip().casefold()]
    nearest = by_case or get_close_matches(unknown, names, n=1, cutoff=0.5)
    if nearest:
        return f"did you mean {nearest[0]!r}?"
    return "expected one of " + ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
