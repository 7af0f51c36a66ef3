"""Turning users' nested lists into exact arrays, with errors that name the place."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Final, TypeAlias, TypeVar

import numpy as np

from pacmdp.errors import InputError, suggestion
from pacmdp.numeric.rational import ONE, ZERO, Matrix, Vector, brief, rational, rounding_unit

MAX_STATES: Final = 5_000
MAX_ENTRIES: Final = 60_000_000
_LARGEST_DENSE_ROW: Final = 12

Array: TypeAlias = Sequence[Any] | np.ndarray[Any, Any]
"""Nested lists or tuples of numbers, or a NumPy array."""
Names: TypeAlias = tuple[str, ...]
SparseRow: TypeAlias = tuple[tuple[int, Fraction], ...]
Counts: TypeAlias = tuple[tuple[tuple[int, ...], ...], ...]
Item = TypeVar("Item")


def items(raw: object, place: str, size: int | None = None, per: str = "") -> Sequence[Any]:
    """The entries of a non-empty list; `size` of them, one per `per`, if a size is given."""
    if isinstance(raw, np.ndarray) and raw.ndim:
        raw = list(np.asarray(raw))
    if not isinstance(raw, Sequence) or isinstance(raw, str | bytes):
        raise InputError(place, f"expected a list, got {reprlib.repr(raw)}")
    if size is not None and len(raw) != size:
        raise InputError(place, f"has {len(raw)} entries; expected {size}" + (f", one per {per}" if per else ""))
    if not raw:
        raise InputError(place, "is empty")
    return raw


def each(
    read: Callable[[Any, str], Item], raw: object, place: str, size: int | None = None, per: str = ""
) -> tuple[Item, ...]:
    return tuple(read(entry, f"{place}[{i}]") for i, entry in enumerate(items(raw, place, size, per)))


def table(
    read: Callable[[Any, str], Item], raw: object, place: str, states: int, actions: int
) -> tuple[tuple[Item, ...], ...]:
    """An `[s][a]` array."""
    return each(lambda row, at: each(read, row, at, actions, "action"), raw, place, states, "state")


def table_shape(raw: object, place: str) -> tuple[int, int]:
    """(S, A) of an array that starts with `[s][a]`, within the limits on size."""
    rows = items(raw, place)
    states, actions = len(rows), len(items(rows[0], f"{place}[0]"))
    check_states(states, place)
    check_entries(states * actions * states, place)
    return states, actions


def check_states(states: int, place: str) -> None:
    if states > MAX_STATES:
        raise InputError(place, f"has {states:,} states; the limit is {MAX_STATES:,}")


def check_entries(entries: int, place: str) -> None:
    if entries > MAX_ENTRIES:
        raise InputError(place, f"needs a table of {entries:,} entries; the limit is {MAX_ENTRIES:,}")


def non_negative(raw: object, place: str) -> Fraction:
    number = rational(raw, place)
    if number < 0:
        raise InputError(place, f"{brief(number)} is negative")
    return number


def positive(raw: object, place: str) -> Fraction:
    number = rational(raw, place)
    if number <= 0:
        raise InputError(place, f"must be positive, got {brief(number)}")
    return number


def in_unit_interval(raw: object, place: str) -> Fraction:
    number = rational(raw, place)
    if not 0 <= number.numerator <= number.denominator:
        raise InputError(place, f"{brief(number)} is outside [0, 1]")
    return number


def in_open_unit_interval(raw: object, place: str) -> Fraction:
    number = rational(raw, place)
    if not 0 < number < 1:
        rounded = isinstance(raw, float) and 0 < raw < 1
        hint = f"; {raw!r} is within rounding error of it, so write it in quotes" if rounded else ""
        raise InputError(place, f"must lie strictly between 0 and 1, got {brief(number)}{hint}")
    return number


def whole(raw: object, place: str) -> int:
    """A non-negative integer. No float is snapped to one."""
    if type(raw) is int and raw >= 0:
        return raw
    number = non_negative(raw, place)
    if number.denominator != 1:
        raise InputError(place, f"expected a whole number, got {brief(number)}")
    return int(raw) if isinstance(raw, float) and raw.is_integer() else number.numerator


def index(raw: object, place: str, size: int, noun: str, names: Names = ()) -> int:
    """A state or action, given by its number or its name."""
    if isinstance(raw, str) and not (raw.isascii() and raw.isdigit()):
        if raw not in names:
            hint = suggestion(raw, names) if names else f"the {noun}s are numbered 0 to {size - 1}"
            raise InputError(place, f"unknown {noun} {reprlib.repr(raw)}; {hint}")
        return names.index(raw)
    number = whole(raw, place)
    if isinstance(raw, str) and raw in names:
        if number < size and number != names.index(raw):
            raise InputError(place, f"{raw!r} names one {noun} and numbers another; use lists and plain numbers")
        return names.index(raw)
    if number >= size:
        raise InputError(place, f"{noun} {brief(Fraction(number))} is out of range; there are {size}, from 0")
    return number


def names(raw: object, place: str) -> Names:
    def name(entry: object, at: str) -> str:
        if not isinstance(entry, str):
            raise InputError(at, f"expected a name in quotes, got {reprlib.repr(entry)}")
        return entry

    given = each(name, raw, place)
    seen: set[str] = set()
    for i, entry in enumerate(given):
        if entry in seen:
            raise InputError(f"{place}[{i}]", f"repeats the name {reprlib.repr(entry)}")
        seen.add(entry)
    return given


def row_entries(raw: object, place: str, size: int, per: str, labels: Names = ()) -> list[tuple[int, object]]:
    """The (index, entry) pairs of a list, or of a mapping from index or name to entry, less plain zeros."""
    if isinstance(raw, Mapping):
        found = {index(key, place, size, per, labels): entry for key, entry in raw.items()}
        if len(found) < len(raw):
            raise InputError(place, f"gives one {per} twice")
        return sorted(found.items())
    if type(raw) is np.ndarray and raw.shape == (size,) and raw.dtype.kind in "fiu":
        return [(j, raw[j]) for j in np.flatnonzero(raw).tolist()]
    return [
        (j, entry)
        for j, entry in enumerate(items(raw, place, size, per))
        if not (entry is ZERO or (type(entry) in (int, float, str) and entry in (0, "0")))
    ]


def rounding_slack(entries: int, unit: float) -> float:
    """How far from 1 rounding can take the sum of that many positive entries."""
    return (entries + 8) * unit


def sparse_law(raw: object, place: str, size: int, per: str = "state", labels: Names = ()) -> SparseRow:
    """The positive entries of a probability vector."""
    given = row_entries(raw, place, size, per, labels)
    masses = [(j, mass) for j, entry in given if (mass := non_negative(entry, f"{place}[{j}]"))]
    scale = _normaliser([mass for _, mass in masses], [entry for _, entry in given], place)
    return tuple(masses) if scale == 1 else tuple((j, mass / scale) for j, mass in masses)


def law(raw: object, place: str, size: int | None = None, per: str = "state", labels: Names = ()) -> Vector:
    """A probability vector. A sum that is off only by float rounding is rescaled exactly."""
    size = len(items(raw, place)) if size is None else size
    return densified(sparse_law(raw, place, size, per, labels), size)


def stochastic_matrix(raw: object, place: str = "chain") -> Matrix:
    size = len(items(raw, place))
    return each(lambda row, at: law(row, at, size), raw, place)


def joint_law(raw: object, place: str, states: int, actions: int) -> Matrix:
    """A law on state-action pairs, as `[s][a]`."""
    masses = table(non_negative, raw, place, states, actions)
    given = [entry for row in table(lambda entry, _: entry, raw, place, states, actions) for entry in row]
    scale = _normaliser([mass for row in masses for mass in row if mass], given, place)
    return masses if scale == 1 else tuple(tuple(mass / scale for mass in row) for row in masses)


def counts(raw: object, place: str, states: int, actions: int, labels: Names = ()) -> Counts:
    """Transition counts as `[s][a][s']`."""

    def row(entries: object, at: str) -> tuple[int, ...]:
        dense = [0] * states
        for j, entry in row_entries(entries, at, states, "state", labels):
            dense[j] = whole(entry, f"{at}[{j}]")
        return tuple(dense)

    return table(row, raw, place, states, actions)


def counts_json(table: Sequence[Any], labels: Names = ()) -> Any:
    """Counts as files hold them."""
    if not isinstance(table[0], int):
        return [counts_json(part, labels) for part in table]
    return {str(j): n for j, n in enumerate(table) if n} if is_written_sparsely(len(table), labels) else list(table)


def is_written_sparsely(states: int, labels: Names) -> bool:
    """A row's keys would be ambiguous if some states had numbers for names."""
    return states > _LARGEST_DENSE_ROW and not any(map(str.isdigit, labels))


def densified(row: SparseRow, size: int) -> Vector:
    dense = [ZERO] * size
    for j, mass in row:
        dense[j] = mass
    return tuple(dense)


def _normaliser(masses: list[Fraction], given: list[object], place: str) -> Fraction:
    mass = sum(masses, ZERO)
    if mass == 1:
        return ONE
    slack = rounding_slack(len(masses), max((rounding_unit(entry) for entry in given if entry), default=0.0))
    if not mass or abs(mass - 1) > slack:
        hint = '; if the entries were rounded, write fractions such as "1/3" or divide by the sum'
        raise InputError(place, f"sums to {brief(mass)}, not 1" + (hint if abs(mass - 1) < 0.02 else ""))
    return mass
