"""A validated table of next-state laws."""

from functools import cached_property
from typing import Any, Final, NoReturn

import numpy as np

from pacmdp.errors import AccuracyError, InputError
from pacmdp.model import arrays
from pacmdp.model.arrays import Array, Names, SparseRow
from pacmdp.numeric.floats import Floats
from pacmdp.numeric.rational import Matrix, text

_SMALLEST_FLOAT_MASS: Final = 1e-300


class Immutable:
    """Refuses assignment. Constructors and cached properties write to `__dict__` directly."""

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable")


class Kernel(Immutable):
    """P(s'|s,a), from an array `[s][a][s']`. A row may be a mapping from next state to probability.

    `rows` (sparse), `dense` and `floats` are three views of it, each built on first use.
    """

    states: int
    actions: int
    _array: np.ndarray[Any, Any] | None

    def __init__(self, transitions: Array, place: str = "transitions", names: Names = ()) -> None:
        states, actions = arrays.table_shape(transitions, place)
        array = _copy_if_stochastic(transitions, states)
        self.__dict__.update(states=states, actions=actions, _array=array)
        if array is None:
            self.__dict__["rows"] = self._read(transitions, place, names)

    @cached_property
    def rows(self) -> tuple[tuple[SparseRow, ...], ...]:
        """`[s][a]`: the pairs (s', P(s'|s,a)) with positive probability."""
        return self._read(self._array, "transitions", ())

    @cached_property
    def dense(self) -> tuple[Matrix, ...]:
        return tuple(tuple(arrays.densified(row, self.states) for row in state) for state in self.rows)

    @cached_property
    def floats(self) -> Floats:
        """Read-only, of shape (S, A, S)."""
        if self._array is not None:
            result: Floats = self._array / self._array.sum(axis=2, keepdims=True)
        else:
            result = np.zeros((self.states, self.actions, self.states))
            for s, state in enumerate(self.rows):
                for a, row in enumerate(state):
                    for j, mass in row:
                        result[s, a, j] = rounded = mass.numerator / mass.denominator
                        if rounded < _SMALLEST_FLOAT_MASS:
                            raise AccuracyError(f"P({j}|{s},{a}) is too small for float64; use the exact backend")
        result.flags.writeable = False
        return result

    def to_json(self, names: Names = ()) -> list[list[list[str] | dict[str, str]]]:
        if arrays.is_written_sparsely(self.states, names):
            return [[{str(j): text(mass) for j, mass in row} for row in state] for state in self.rows]
        return [[list(map(text, row)) for row in state] for state in self.dense]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self.rows == other.rows

    def __hash__(self) -> int:
        return hash(self.rows)

    def __repr__(self) -> str:
        return f"Kernel({self.states} states, {self.actions} actions)"

    def _read(self, raw: object, place: str, names: Names) -> tuple[tuple[SparseRow, ...], ...]:
        def row(entries: object, at: str) -> SparseRow:
            return arrays.sparse_law(entries, at, self.states, "next state", names)

        return arrays.table(row, raw, place, self.states, self.actions)


def as_kernel(raw: Kernel | Array, place: str, names: Names = (), shape: tuple[int, int] | None = None) -> Kernel:
    kernel = raw if isinstance(raw, Kernel) else Kernel(raw, place, names)
    if shape is not None and (kernel.states, kernel.actions) != shape:
        raise InputError(
            place,
            f"has {kernel.states} states and {kernel.actions} actions; expected {shape[0]} and {shape[1]}",
        )
    return kernel


def _copy_if_stochastic(raw: object, states: int) -> np.ndarray[Any, Any] | None:
    """Lets a plainly valid float64 array reach the float backends without a detour through rationals.

    The test is stricter than the exact one, which judges everything else and words the errors.
    """
    if not (type(raw) is np.ndarray and raw.dtype == np.float64 and raw.ndim == 3 and raw.shape[2] == states):
        return None
    support = raw >= _SMALLEST_FLOAT_MASS
    slack = support.sum(axis=2) * 2.0**-53
    valid = (support | (raw == 0)).all() and (np.abs(raw.sum(axis=2) - 1) <= slack).all()
    return np.array(raw, order="C") if valid else None
