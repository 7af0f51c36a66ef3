"""Results as NumPy, mpmath and sympy objects. Mappings and records become dicts, converted value by value."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from importlib import import_module
from typing import Any

import numpy as np

from pacmdp.numeric.enclosure import Enclosure
from pacmdp.numeric.floats import to_floats


def to_numpy(value: object) -> Any:
    """An array of the nearest float64s, or a list of arrays where the result is ragged.

    An enclosure gives its midpoint and None gives NaN. Counts, actions and truth values keep their type.
    """

    def number(x: Any) -> Any:
        return math.nan if x is None else to_floats(x) if isinstance(x, Fraction | Enclosure) else x

    def stacked(parts: list[Any]) -> Any:
        if any(isinstance(part, list | dict) for part in parts) or len(set(map(np.shape, parts))) > 1:
            return parts
        return np.array(parts)

    return value.copy() if isinstance(value, np.ndarray) and value.dtype != object else _mapped(value, number, stacked)


def to_mpmath(value: object, digits: int | None = None) -> Any:
    """Nested lists of `mpf`, rounded to `digits` or else to mpmath's precision. An enclosure gives its midpoint."""
    import mpmath

    def number(x: Any) -> Any:
        x = x.midpoint if isinstance(x, Enclosure) else x
        if isinstance(x, Fraction):
            return mpmath.fdiv(x.numerator, x.denominator)
        return mpmath.mpf(x) if isinstance(x, float) else x

    with mpmath.workprec(mpmath.mp.prec) if digits is None else mpmath.workdps(digits):
        return _mapped(value, number, list)


def to_sympy(value: object) -> Any:
    """Nested lists of `Rational` where the result is exact, `AccumBounds` where enclosed, `Float` where approximate."""
    sympy = import_module("sympy")  # its constructors have no annotations

    def number(x: Any) -> Any:
        if isinstance(x, Enclosure):
            return sympy.AccumBounds(number(x.lower), number(x.upper))
        if isinstance(x, Fraction) or type(x) is int:
            return sympy.Rational(x.numerator, x.denominator)
        return sympy.Float(float(x)) if isinstance(x, float) else x

    return _mapped(value, number, list)


def _mapped(value: Any, number: Callable[[Any], Any], gather: Callable[[list[Any]], Any]) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif dataclasses.is_dataclass(value) and not isinstance(value, Enclosure):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: _mapped(part, number, gather) for key, part in value.items()}
    if isinstance(value, tuple | list):
        return gather([_mapped(part, number, gather) for part in value])
    return number(value)
