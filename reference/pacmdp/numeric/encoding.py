"""Results as JSON: a string is exact, {"lower", "upper"} is enclosed, a number is approximate or a count."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from pacmdp.errors import AccuracyError
from pacmdp.numeric.enclosure import Enclosure
from pacmdp.numeric.rational import text


def to_json(value: object, digits: int = 20) -> Any:
    """Plain lists, dicts, strings and numbers. An object with a `to_json` method encodes itself."""
    if isinstance(value, Fraction):
        return text(value)
    if isinstance(value, Enclosure):
        lower, upper = value.decimals(digits + 3) if value.width else (text(value.lower),) * 2
        return {"lower": lower, "upper": upper}
    if isinstance(value, np.ndarray | np.generic):
        plain = value.dtype != object and np.isfinite(value).all()
        return value.tolist() if plain else to_json(value.tolist(), digits)
    if isinstance(value, float) and not math.isfinite(value):
        if math.isnan(value):
            raise AccuracyError("float64 arithmetic gave NaN; use the exact backend")
        return "inf" if value > 0 else "-inf"
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "to_json"):
        return value.to_json()
    parts = _parts(value)
    if isinstance(parts, Mapping):
        return {str(key): to_json(part, digits) for key, part in parts.items()}
    return [to_json(part, digits) for part in parts]


def enclosures_in(value: object) -> Iterator[Enclosure]:
    """Every enclosure inside nested sequences and mappings."""
    if isinstance(value, Enclosure):
        yield value
    elif isinstance(value, tuple | list | Mapping):
        for part in value.values() if isinstance(value, Mapping) else value:
            if type(part) is not Fraction:  # most parts are, and a generator for each would cost more than they did
                yield from enclosures_in(part)


def _parts(value: object) -> Mapping[Any, object] | tuple[object, ...] | list[object]:
    if isinstance(value, Mapping | tuple | list):
        return value
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"no JSON form for {type(value).__name__}")
