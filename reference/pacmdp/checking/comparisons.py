"""What a claim's predicate yields: two sides and a relation, decided without any tolerance."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Final, TypeAlias

from pacmdp.numeric.enclosure import Enclosure, Real, enclose, sign
from pacmdp.numeric.rational import INF, Infinity

Side: TypeAlias = Real | int | Infinity
FALSE_ALARM_RATE: Final = 1e-10
"""Per Monte Carlo comparison, so that a run with up to 10,000 of them stays under 1e-6."""


class UnmetHypothesisError(Exception):
    """The instance is outside the claim."""


@dataclass(frozen=True)
class Comparison:
    """`holds` is None where enclosures overlap. `ratio` is left/right for a bound between positive numbers."""

    left: object
    relation: str
    right: object
    holds: bool | None
    where: str = ""
    ratio: float | None = None


def require(condition: object, hypothesis: str) -> None:
    """State a hypothesis. An instance that does not meet it counts neither for nor against the claim."""
    if not condition:
        raise UnmetHypothesisError(hypothesis)


def at_most(left: Side, right: Side, where: str = "") -> Comparison:
    """left ≤ right."""
    return _ordered(left, right, strict=False, where=where)


def below(left: Side, right: Side, where: str = "") -> Comparison:
    """left < right."""
    return _ordered(left, right, strict=True, where=where)


def equal(left: object, right: object, where: str = "") -> Comparison:
    """Exact equality of numbers, truth values, or nested tuples and lists of them."""
    return Comparison(left, "=", right, _same(left, right), where)


def holds(condition: bool, what: str) -> Comparison:
    """A plain condition."""
    return equal(bool(condition), True, what)


def identical(left: Any, right: Any, where: str = "") -> Comparison:
    """Equality of two sympy expressions for all values of their symbols."""
    import sympy

    gap = sympy.together(sympy.sympify(left, strict=True) - right)
    if sympy.cancel(gap) == 0 or sympy.simplify(gap) == 0:
        return Comparison(str(left), "≡", str(right), True, where)
    return Comparison(str(left), "≡", str(right), False if gap.equals(0) is False else None, where)


def rarely(events: int, trials: int, probability: Fraction, where: str = "") -> Comparison:
    """P(event) ≤ probability, by Monte Carlo. It fails only if the Clopper-Pearson lower limit is above."""
    from scipy.special import betaincinv

    limit = float(betaincinv(events, trials - events + 1, FALSE_ALARM_RATE)) if events else 0.0
    passed = Fraction(limit) <= probability
    ratio = events / (trials * float(probability)) if probability else None
    return Comparison(f"{events} of {trials} trials", "≲", probability, passed, where, ratio)


def _ordered(left: Side, right: Side, strict: bool, where: str) -> Comparison:
    relation = "<" if strict else "≤"
    left, right = _infinite_or(left), _infinite_or(right)
    if isinstance(left, Infinity) or isinstance(right, Infinity):
        verdict = not isinstance(left, Infinity) or (isinstance(right, Infinity) and not strict)
        return Comparison(left, relation, right, verdict, where)
    low, high = enclose(left), enclose(right)
    if strict:
        decided = True if low.upper < high.lower else False if low.lower >= high.upper else None
    else:
        decided = True if low.upper <= high.lower else False if low.lower > high.upper else None
    ratio = float(min(low.lower / high.upper, Fraction(10**300))) if high.lower > 0 and low.lower >= 0 else None
    return Comparison(left, relation, right, decided, where, ratio)


def _infinite_or(side: Side) -> Side:
    """Arithmetic on INF gives a plain float, which is no less exact."""
    return INF if isinstance(side, float) and side == INF else side


def _same(left: Any, right: Any) -> bool | None:
    if isinstance(left, tuple | list) and isinstance(right, tuple | list):
        verdicts = {_same(x, y) for x, y in zip(left, right, strict=False)} | {len(left) == len(right)}
        return False if False in verdicts else None if None in verdicts else True
    left, right = _infinite_or(left), _infinite_or(right)
    if any(isinstance(side, float) and not isinstance(side, Infinity) for side in (left, right)):
        raise TypeError("a float cannot decide a claim; compare Fractions or Enclosures")
    if Enclosure in (type(left), type(right)) and Infinity not in (type(left), type(right)):
        order = sign(enclose(left) - right)
        return None if order is None else order == 0
    return bool(left == right)
