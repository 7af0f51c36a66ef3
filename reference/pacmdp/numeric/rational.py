"""Exact numbers, and the rule that turns any input number into one."""

import math
import re
import reprlib
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Rational
from typing import Final, TypeAlias

import numpy as np
from flint import fmpz

from pacmdp.errors import InputError

MAX_DIGITS: Final = 100_000
MAX_EXPONENT: Final = 1_000


class Infinity(float):
    """An exact +∞. It equals `math.inf`; its type says that it is no overflow."""

    def __new__(cls, _: float = math.inf) -> "Infinity":
        return super().__new__(cls, math.inf)


INF: Final = Infinity()
ZERO: Final = Fraction(0)
ONE: Final = Fraction(1)

Extended: TypeAlias = Fraction | Infinity
Vector: TypeAlias = tuple[Fraction, ...]
Matrix: TypeAlias = tuple[Vector, ...]
Scalar: TypeAlias = Fraction | int | float | str
"""What users may write for one number. NumPy, sympy and mpmath numbers and `Decimal` work too."""

_RATIO = re.compile(r"([+-]?)([0-9]+)\s*/\s*([0-9]+)")
_DECIMAL = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]+))?")


def rational(number: object, place: str = "number") -> Fraction:
    """The exact value of an input number.

    Integers, fractions and strings are exact. A float means its shortest decimal, unless it lies within
    4 ulp of a fraction with denominator up to 10,000 (100 for float32 and narrower).
    """
    if type(number) is Fraction:
        return number
    try:
        if isinstance(number, str | Decimal):
            return _from_text(str(number))
        if isinstance(number, float | np.floating):
            return _from_float(number)
        if isinstance(number, Rational) and not isinstance(number, bool):
            return Fraction(int(number.numerator), int(number.denominator))
        if hasattr(number, "_mpf_"):  # mpmath and sympy floats print the digits that they hold
            return _from_text(str(number))
    except ValueError as error:
        raise InputError(place, f"{reprlib.repr(number)} {error}") from None
    raise InputError(place, f"expected a number, got {reprlib.repr(number)}")


def rounding_unit(number: object) -> float:
    """The relative spacing of the format that held `number`; 0 if that format is exact."""
    if isinstance(number, np.floating):
        return max(float(np.finfo(number.dtype).eps), math.ulp(1.0))
    return math.ulp(1.0) if isinstance(number, float) or hasattr(number, "_mpf_") else 0.0


def text(number: Extended | int) -> str:
    """`"65/11"`, `"2"` or `"inf"`, at any length (`str` refuses integers over 4,300 digits)."""
    if isinstance(number, Infinity):
        return "inf"
    numerator = str(fmpz(number.numerator))
    return numerator if number.denominator == 1 else f"{numerator}/{fmpz(number.denominator)}"


def brief(number: Extended) -> str:
    """A number for a message: exact if that is short, else about 17 digits."""
    exact = text(number)
    if len(exact) <= 24 or isinstance(number, Infinity):
        return exact
    return f"about {approximately(number, 17)}"


def approximately(number: Fraction, digits: int) -> str:
    """That many significant digits, even beyond the range of floats."""
    return f"{Decimal(number.numerator) / number.denominator:.{digits}g}"


def dot(left: Iterable[Fraction], right: Iterable[Fraction | int]) -> Fraction:
    return sum((x * y for x, y in zip(left, right, strict=True) if x and y), ZERO)


def unit_vector(size: int, index: int) -> Vector:
    return (ZERO,) * index + (ONE,) + (ZERO,) * (size - index - 1)


def identity(size: int) -> Matrix:
    return tuple(unit_vector(size, index) for index in range(size))


def transposed(matrix: Iterable[Vector]) -> Matrix:
    return tuple(zip(*matrix, strict=True))


def difference(left: Vector, right: Vector) -> Vector:
    return tuple(x - y for x, y in zip(left, right, strict=True))


def sup_norm(vector: Iterable[Fraction]) -> Fraction:
    return max(map(abs, vector))


def mixture(first: Vector, second: Vector, weight: Fraction) -> Vector:
    """(1 − weight)·first + weight·second."""
    return tuple(x + weight * (y - x) for x, y in zip(first, second, strict=True))


@lru_cache(maxsize=4096)
def _from_text(number: str) -> Fraction:
    number = number.strip().replace("−", "-")
    if len(number) > MAX_DIGITS:
        raise ValueError(f"has more than {MAX_DIGITS:,} digits")
    if ratio := _RATIO.fullmatch(number):
        sign, numerator, denominator = ratio.groups()
        if not denominator.strip("0"):
            raise ValueError("divides by zero")
        size = Fraction(int(fmpz(numerator)), int(fmpz(denominator)))
    elif decimal := _DECIMAL.fullmatch(number):
        sign, whole, decimals, exponent = decimal.groups("")
        if abs(float(exponent or 0)) > MAX_EXPONENT:
            raise ValueError(f"has an exponent beyond ±{MAX_EXPONENT}")
        size = int(fmpz(whole + decimals)) * Fraction(10) ** (int(exponent or 0) - len(decimals))
    else:
        raise ValueError('is not a finite number; write it like 10000, 0.7, "0.7" or "7/10"')
    return -size if sign == "-" else size


@lru_cache(maxsize=4096, typed=True)
def _from_float(number: float | np.floating) -> Fraction:
    if not math.isfinite(number):
        raise ValueError("is not a finite number")
    largest_denominator = 10_000 if rounding_unit(number) == math.ulp(1.0) else 100
    held = Fraction(float(number))
    nearest = held.limit_denominator(largest_denominator)
    if nearest and abs(nearest - held) <= 4 * Fraction(abs(float(np.spacing(number)))):
        return nearest
    return Fraction(str(number))
