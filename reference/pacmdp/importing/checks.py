"""Checks that the readers share, and two repairs made only on request: rounded rows, and missing pairs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, BinaryIO, Final, TypeAlias, TypeVar

import numpy as np

from pacmdp.errors import InputError
from pacmdp.importing.model import as_in_source
from pacmdp.model import arrays
from pacmdp.model.arrays import Array, Names, SparseRow
from pacmdp.model.files.storage import MAX_FILE_BYTES, FilePath
from pacmdp.numeric.rational import ZERO, Vector, brief, unit_vector

ROUNDING_LIMIT: Final = Fraction(1, 50)
"""The furthest from 1 that the sum of a row may be, and still be put down to rounding."""
MAX_PAIRS: Final = 1_000_000
Start: TypeAlias = int | str | Array | Mapping[Any, Any] | None
Entry = TypeVar("Entry")


@contextmanager
def opened(path: FilePath) -> Iterator[BinaryIO]:
    """A file within the limit on size."""
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                raise InputError(os.fspath(path), f"is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
            yield file
    except OSError as error:
        raise InputError(os.fspath(path), error.strerror or "cannot be read") from None


def pair_name(s: int, a: int, states: Names = (), actions: Names = ()) -> str:
    return f"state {states[s] if states else s!r}, action {actions[a] if actions else a!r}"


def check_size(states: int, actions: int, place: str) -> None:
    """Refuse a model that is past the limits, before anything of its size is built."""
    if not (states and actions):
        raise InputError(place, "has no states or no actions")
    if states > arrays.MAX_STATES:
        raise InputError(place, f"has {states:,} states or more; the limit is {arrays.MAX_STATES:,}")
    arrays.check_entries(states * actions * states, place)
    if states * actions > MAX_PAIRS:
        raise InputError(place, f"has {states * actions:,} state-action pairs or more; the limit is {MAX_PAIRS:,}")


def checked_law(row: object, place: str, size: int, renormalise: bool) -> SparseRow:
    """A probability vector, by the rule for problem files; with `renormalise`, divided by its sum if that is near 1."""
    try:
        return arrays.sparse_law(row, place, size, "next state")
    except InputError as error:
        # A bad entry is refused again here, so only a bad sum gets past this line.
        masses = [
            (j, arrays.non_negative(x, f"{place}[{j}]")) for j, x in arrays.row_entries(row, place, size, "state")
        ]
        total = sum((mass for _, mass in masses), ZERO)
        if abs(total - 1) > ROUNDING_LIMIT:
            raise error from None
    if not renormalise:
        hint = "if the entries were rounded, ask for each row to be divided by its sum (--renormalise)"
        raise InputError(place, f"sums to {brief(total)}, not 1; {hint}")
    return tuple((j, mass / total) for j, mass in masses if mass)


def completed(
    given: Mapping[tuple[int, int], Entry],
    absorbing: Sequence[Entry],
    actions: int,
    fill: bool,
    names: tuple[Names, Names] = ((), ()),
) -> list[list[Entry]]:
    """The table `[s][a]`. With `fill`, a missing action repeats its state's first, and a state with none absorbs."""
    table = []
    for s, stay in enumerate(absorbing):
        present = [a for a in range(actions) if (s, a) in given]
        if len(present) < actions and not fill:
            missing = next(a for a in range(actions) if (s, a) not in given)
            remedy = "repeat the state's first action there" if present else "make the state absorbing"
            cause = f"has no transitions, and every action needs them in every state; add them, or {remedy} (--fill)"
            raise InputError(pair_name(s, missing, *names), cause)
        first = given[s, present[0]] if present else stay
        table.append([given.get((s, a), first) for a in range(actions)])
    return table


def start_law(start: Start, states: int, names: Names = ()) -> Vector:
    """From a state or a law on states. By default, all mass is on state 0."""
    start = as_in_source("state", start, names)
    if isinstance(start, Mapping | Sequence | np.ndarray) and not isinstance(start, str):
        return arrays.law(start, "start", states, "state", names)
    return unit_vector(states, arrays.index(0 if start is None else start, "start", states, "state", names))
