"""Rigorous intervals with rational ends, for quantities that involve logarithms and roots.

Arithmetic on points stays exact. `log`, `exp` and `sqrt` go through Arb at the ambient `precision`.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import Any, Final, TypeAlias

from flint import arb, ctx, fmpq

from pacmdp.errors import AccuracyError
from pacmdp.numeric.rational import INF, ONE, ZERO

DEFAULT_BITS: Final = 128
_bits = ContextVar("bits", default=DEFAULT_BITS)


class TooWideError(AccuracyError):
    """An enclosure is too wide for the operation; a higher precision may help."""


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work with `bits` binary digits inside the block."""
    token = _bits.set(bits)
    try:
        yield
    finally:
        _bits.reset(token)


def working_bits() -> int:
    return _bits.get()


@dataclass(frozen=True, slots=True)
class Enclosure:
    """A real number known to lie in [lower, upper]. Order it with `sign`, which has three outcomes."""

    lower: Fraction
    upper: Fraction

    def __post_init__(self) -> None:
        if self.lower > self.upper:
            raise AccuracyError("an enclosure's lower end exceeds its upper end")

    @property
    def midpoint(self) -> Fraction:
        return (self.lower + self.upper) / 2

    @property
    def width(self) -> Fraction:
        return self.upper - self.lower

    def has_digits(self, digits: int) -> bool:
        """Whether the relative width is at most 10^−digits."""
        return bool(self.width * 10**digits <= min(abs(self.lower), abs(self.upper)))

    def decimals(self, digits: int) -> tuple[str, str]:
        """The two ends as decimals of `digits` significant digits, rounded outward."""
        return _decimal(self.lower, digits, ROUND_FLOOR), _decimal(self.upper, digits, ROUND_CEILING)

    def to_mpmath(self) -> Any:
        """The midpoint as an `mpmath.mpf`, at mpmath's current precision."""
        import mpmath

        return mpmath.mpf(self.midpoint.numerator) / self.midpoint.denominator

    def __float__(self) -> float:
        return float(self.midpoint)

    def __repr__(self) -> str:
        return "Enclosure[{}, {}]".format(*self.decimals(22))

    def __contains__(self, number: Fraction | int | float) -> bool:
        return self.lower <= number <= self.upper

    def __neg__(self) -> "Enclosure":
        return Enclosure(-self.upper, -self.lower)

    def __abs__(self) -> "Enclosure":
        return Enclosure(max(ZERO, self.lower, -self.upper), max(-self.lower, self.upper))

    def __add__(self, other: "Real | int") -> "Enclosure":
        other = enclose(other)
        return _outward(self.lower + other.lower, self.upper + other.upper)

    def __sub__(self, other: "Real | int") -> "Enclosure":
        return self + -other

    def __rsub__(self, other: Fraction | int) -> "Enclosure":
        return -self + other

    def __mul__(self, other: "Real | int") -> "Enclosure":
        other = enclose(other)
        if self.lower >= 0 and other.lower >= 0:
            return _outward(self.lower * other.lower, self.upper * other.upper)
        products = [x * y for x in (self.lower, self.upper) for y in (other.lower, other.upper)]
        return _outward(min(products), max(products))

    def __truediv__(self, other: "Real | int") -> "Enclosure":
        other = enclose(other)
        if 0 in other and other.width:
            raise TooWideError("a divisor's enclosure contains 0")
        return self * Enclosure(1 / other.upper, 1 / other.lower)

    def __rtruediv__(self, other: Fraction | int) -> "Enclosure":
        return enclose(other) / self

    def __pow__(self, exponent: int) -> "Enclosure":
        if exponent < 0:
            return 1 / self**-exponent
        base = self if exponent % 2 else abs(self)
        return _outward(base.lower**exponent, base.upper**exponent)

    def __radd__(self, other: Fraction | int) -> "Enclosure":
        return self + other

    def __rmul__(self, other: Fraction | int) -> "Enclosure":
        return self * other


Real: TypeAlias = Fraction | Enclosure


def enclose(number: Real | int) -> Enclosure:
    if isinstance(number, Enclosure):
        return number
    if not isinstance(number, Fraction | int):
        if number == INF:
            raise TypeError("an enclosure cannot be combined with INF; deal with the infinite case first")
        raise TypeError(f"cannot enclose the inexact {number!r}")
    point = Fraction(number)
    return Enclosure(point, point)


def total(numbers: Iterable[Real]) -> Enclosure:
    return enclose(sum(numbers, ZERO))


def maximum(numbers: Iterable[Real]) -> Real:
    """The largest; exact if every argument is."""
    given = list(numbers)
    if all(isinstance(number, Fraction) for number in given):
        return max(number for number in given if isinstance(number, Fraction))
    boxes = [enclose(number) for number in given]
    return Enclosure(max(box.lower for box in boxes), max(box.upper for box in boxes))


def minimum(numbers: Iterable[Real]) -> Real:
    return -maximum(-number for number in numbers)


def sign(number: Real) -> int | None:
    """−1, 0 or 1; None if the enclosure cannot tell."""
    box = enclose(number)
    if box.lower > 0:
        return 1
    if box.upper < 0:
        return -1
    return None if box.width else 0


def exceeds(number: Real, bound: Real | int) -> bool:
    """Whether number > bound. Raises `TooWideError` if the enclosures cannot tell."""
    left, right = enclose(number), enclose(bound)
    if left.lower > right.upper or left.upper <= right.lower:
        return left.lower > right.upper
    raise TooWideError("two enclosures overlap, so their order is undecided")


def log(number: Real | int) -> Enclosure:
    box = enclose(number)
    if box.lower <= 0:
        raise TooWideError("the logarithm's argument is not shown to be positive")
    return _increasing(_log, box)


def exp(number: Real | int) -> Enclosure:
    return _increasing(lambda x: from_ball(to_ball(x).exp()) if x else enclose(1), enclose(number))


def sqrt(number: Real | int) -> Enclosure:
    """The root of a number known to be non-negative; exact on squares of rationals."""
    box = enclose(number)
    return _increasing(_sqrt, Enclosure(max(box.lower, ZERO), box.upper))


def to_ball(number: Real) -> arb:
    """An Arb ball around `number`, at flint's current precision."""
    if isinstance(number, Enclosure):
        return to_ball(number.lower).union(to_ball(number.upper))
    return arb(fmpq(number.numerator, number.denominator))


def from_ball(ball: arb) -> Enclosure:
    if not ball.is_finite():
        raise TooWideError("ball arithmetic gave no finite enclosure")
    centre, radius = (
        Fraction(int(mantissa)) * Fraction(2) ** int(exponent)
        for mantissa, exponent in (ball.mid().man_exp(), ball.rad().man_exp())
    )
    return Enclosure(centre - radius, centre + radius)


def _increasing(at_point: Callable[[Fraction], Enclosure], box: Enclosure) -> Enclosure:
    with ctx.workprec(working_bits()):
        low = at_point(box.lower)
        return Enclosure(low.lower, at_point(box.upper).upper) if box.width else low


def _log(x: Fraction) -> Enclosure:
    # Near 1, rounding x would cost every digit of log x.
    return from_ball(to_ball(x - 1).log1p() if 2 * x > ONE else to_ball(x).log())


def _sqrt(x: Fraction) -> Enclosure:
    root = Fraction(math.isqrt(x.numerator), math.isqrt(x.denominator))
    return enclose(root) if root * root == x else from_ball(to_ball(x).sqrt())


def _outward(lower: Fraction, upper: Fraction) -> Enclosure:
    """Keep the ends of a proper interval short, so that long computations stay cheap."""
    bits = working_bits()
    if lower == upper or max(lower.denominator, upper.denominator).bit_length() <= 3 * bits:
        return Enclosure(lower, upper)
    return Enclosure(_round_down(lower, bits + 32), -_round_down(-upper, bits + 32))


def _round_down(x: Fraction, bits: int) -> Fraction:
    shift = max(0, bits + x.denominator.bit_length() - x.numerator.bit_length())
    return Fraction((x.numerator << shift) // x.denominator, 1 << shift)


def _decimal(x: Fraction, digits: int, rounding: str) -> str:
    rounded = Context(prec=digits, rounding=rounding).divide(Decimal(x.numerator), Decimal(x.denominator))
    return format(rounded, "f" if abs(rounded.adjusted()) <= 40 else "e")
