"""Named quantities, and `compute`, which evaluates one on a problem."""

import pkgutil
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from importlib import import_module
from typing import Any, Final, Literal

from pacmdp import quantities
from pacmdp.errors import AccuracyError, InputError, suggestion
from pacmdp.model import arrays
from pacmdp.model.fields import Fields
from pacmdp.model.problem import Problem
from pacmdp.numeric import conversion
from pacmdp.numeric.enclosure import TooWideError, precision
from pacmdp.numeric.encoding import enclosures_in, to_json
from pacmdp.numeric.rational import Scalar

MAX_REQUESTED_DIGITS: Final = 10_000
_PRECISION_DOUBLINGS: Final = 8
_ABRIDGED: Final = reprlib.Repr()
_ABRIDGED.maxstring = 60


@dataclass(frozen=True)
class Options:
    """What the user asked for. `tolerance` and `time_limit` (seconds) are None where they asked nothing."""

    digits: int = 20
    tolerance: Fraction | None = None
    time_limit: float | None = None


@dataclass(frozen=True, repr=False)
class Answer:
    """A quantity's value, with any optimiser or certificate in `details`."""

    value: Any
    details: Mapping[str, Any] = field(default_factory=dict)
    backend: Literal["exact", "float"] = "exact"
    digits: int = 20

    def to_json(self) -> dict[str, Any]:
        encoded: dict[str, Any] = to_json({"value": self.value, **self.details, "backend": self.backend}, self.digits)
        return encoded

    def to_numpy(self) -> Any:
        """The value as the nearest float64s. An enclosure gives its midpoint."""
        return conversion.to_numpy(self.value)

    def to_mpmath(self, digits: int | None = None) -> Any:
        """The value as nested lists of `mpf`. An enclosure gives its midpoint."""
        return conversion.to_mpmath(self.value, digits)

    def to_sympy(self) -> Any:
        """The value as nested lists of `Rational`, `AccumBounds` or `Float`, by its kind."""
        return conversion.to_sympy(self.value)

    def __repr__(self) -> str:
        beside = f"; with {', '.join(self.details)}" if self.details else ""
        return f"Answer({_ABRIDGED.repr(to_json(self.value, self.digits))}, {self.backend}{beside})"


@dataclass(frozen=True)
class Quantity:
    """One row of the table. A backend takes the problem and returns a value or an `Answer`.

    Enclosures in an exact value are recomputed at higher precision until they have the requested digits.
    A quantity that `searches` instead takes `Options` as well, and answers for its own width.
    """

    name: str
    kind: Literal["discounted", "episodic"]
    summary: str
    exact: Callable[..., Any] | None
    fast: Callable[..., Any] | None
    searches: bool = False
    over_reward_sets: bool = False
    """Whether it takes a supremum over reward sets, so that cvxpy constraints make it approximate."""


@cache
def table() -> dict[tuple[str, str], Quantity]:
    """Every quantity, by (kind of problem, name)."""
    modules = (import_module(info.name) for info in pkgutil.iter_modules(quantities.__path__, "pacmdp.quantities."))
    return {(entry.kind, entry.name): entry for module in modules for entry in getattr(module, "QUANTITIES", ())}


def find(name: str, kind: str) -> Quantity:
    if (kind, name) in table():
        return table()[kind, name]
    if any(name == known for _, known in table()):
        raise InputError("quantity", f"{name!r} is not defined for {kind} problems")
    known = [known for its_kind, known in table() if its_kind == kind]
    raise InputError("quantity", f"unknown name {name!r}; {suggestion(name.replace('*', '-star'), known)}")


def compute(
    name: str,
    problem: Fields,
    *,
    backend: str = "exact",
    digits: int = 20,
    tolerance: Scalar | None = None,
    time_limit: float | None = None,
) -> Answer:
    """Evaluate a named quantity. `backend` is "exact" (rationals and enclosures) or "float"."""
    quantity = find(name, Fields.expected(problem).kind)
    if backend not in ("exact", "float"):
        raise InputError("backend", f'expected "exact" or "float", got {backend!r}')
    if not 1 <= arrays.whole(digits, "digits") <= MAX_REQUESTED_DIGITS:
        raise InputError("digits", f"must be between 1 and {MAX_REQUESTED_DIGITS:,}")
    options = Options(
        digits,
        None if tolerance is None else arrays.in_open_unit_interval(tolerance, "tolerance"),
        None if time_limit is None else float(arrays.positive(time_limit, "time limit")),
    )
    if quantity.over_reward_sets and isinstance(problem, Problem) and problem.has_cvxpy_rewards:
        backend = "float"
    function = quantity.exact if backend == "exact" else quantity.fast
    if function is None:
        raise InputError("backend", f"{name!r} has no {backend} backend")
    if quantity.searches:
        result = function(problem, options)
    else:
        result = _refined(lambda: function(problem), digits) if backend == "exact" else function(problem)
    answer = result if isinstance(result, Answer) else Answer(result)
    return Answer(answer.value, answer.details, "exact" if backend == "exact" else "float", digits)


def _refined(evaluate: Callable[[], Any], digits: int) -> Any:
    bits, reason = 4 * digits + 48, ""
    for _ in range(_PRECISION_DOUBLINGS):
        try:
            with precision(bits):
                result = evaluate()
        except TooWideError as error:
            reason = str(error)
        else:
            value = result.value if isinstance(result, Answer) else result
            if all(box.has_digits(digits + 1) for box in enclosures_in(value)):
                return result
            reason = f"an enclosure did not reach {digits} digits"
        bits *= 2
    raise AccuracyError(f"undecided at {bits // 2:,} bits: {reason}")
