"""Dense and sparse arrays, in the layouts of the usual libraries. The layout is named, never guessed."""

import math
import re
import reprlib
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, Final

import numpy as np
from scipy import sparse

from pacmdp.errors import InputError
from pacmdp.importing.checks import Start, check_size, checked_law, completed, pair_name, start_law
from pacmdp.importing.model import Model
from pacmdp.model import arrays
from pacmdp.model.arrays import Array, Names, SparseRow
from pacmdp.model.kernel import Kernel
from pacmdp.numeric.rational import ONE, ZERO, Matrix, rational

LAYOUTS: Final = '"S,A,S" (QuantEcon, rlberry) or "A,S,S" (pymdptoolbox)'


def from_arrays(
    transitions: Any,
    rewards: Any = None,
    *,
    layout: str,
    start: Start = None,
    states: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    fill: bool = False,
    renormalise: bool = False,
) -> Model:
    """Read transitions whose axes are "S,A,S" or "A,S,S". They, or each matrix of them, may be sparse.

    `rewards` is (S,), (S, A), or one per transition in the same layout. In (S, A), −inf marks a missing action.
    """
    by_action = _by_action(layout)
    rows = _table(transitions, "transitions", by_action)
    shape = len(rows), len(rows[0])
    names = _names(states, "states", shape[0]), _names(actions, "actions", shape[1])
    paid = None if rewards is None else _reward_table(rewards, by_action, *shape)
    pairs = {
        (s, a): (row, ZERO if paid is None else paid[s][a])
        for s, state in enumerate(rows)
        for a, row in enumerate(state)
        if paid is None or not _forbidden(paid[s][a])
    }
    whole = len(pairs) == math.prod(shape) and not any(_is_row(reward) for _, reward in pairs.values())
    if whole and (kernel := _dense_kernel(transitions, by_action)):
        means = None if paid is None else arrays.table(rational, paid, "rewards", *shape)
        return Model(kernel, means, start_law(start, shape[0], names[0]), shape[1], *names)
    return _model(pairs, shape, rewards is not None, start, names, fill, renormalise)


def from_pairs(
    state_indices: Array,
    action_indices: Array,
    transitions: Any,
    rewards: Array | None = None,
    *,
    start: Start = None,
    states: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    fill: bool = False,
    renormalise: bool = False,
) -> Model:
    """Read QuantEcon's state-action pairs: row i of `transitions`, which is (L, S), and `rewards[i]` are pair i's."""
    rows = _rows(transitions, "transitions")
    size = transitions.shape[1] if _is_sparse(transitions) else len(arrays.items(transitions[0], "transitions[0]"))
    of_state = arrays.each(
        lambda s, at: arrays.index(s, at, size, "state"), state_indices, "s_indices", len(rows), "row"
    )
    of_action = arrays.each(arrays.whole, action_indices, "a_indices", len(rows), "row")
    shape = size, max(of_action) + 1
    check_size(*shape, "transitions")
    names = _names(states, "states", shape[0]), _names(actions, "actions", shape[1])
    paid = [ZERO] * len(rows) if rewards is None else arrays.items(rewards, "rewards", len(rows), "row")
    seen: dict[tuple[int, int], int] = {}
    for i, pair in enumerate(zip(of_state, of_action, strict=True)):
        if seen.setdefault(pair, i) != i:
            raise InputError(pair_name(*pair, *names), f"is listed twice, in rows {seen[pair]} and {i}")
    pairs = {pair: (rows[i], paid[i]) for pair, i in seen.items() if not _forbidden(paid[i])}
    return _model(pairs, shape, rewards is not None, start, names, fill, renormalise)


def _model(
    pairs: Mapping[tuple[int, int], tuple[Any, Any]],
    shape: tuple[int, int],
    has_rewards: bool,
    start: Start,
    names: tuple[Names, Names],
    fill: bool,
    renormalise: bool,
) -> Model:
    states, actions = shape
    read = {}
    for pair, (row, reward) in pairs.items():
        place = pair_name(*pair, *names)
        law = checked_law(_compressed(row, states), place, states, renormalise)
        read[pair] = dict(law), _expected(reward, law, f"reward of {place}", states)
    table = completed(read, [({s: ONE}, ZERO) for s in range(states)], actions, fill, names)
    rewards: Matrix = tuple(tuple(reward for _, reward in state) for state in table)
    kernel = Kernel([[row for row, _ in state] for state in table])
    return Model(kernel, rewards if has_rewards else None, start_law(start, states, names[0]), actions, *names)


def _by_action(layout: object) -> bool:
    axes = re.sub("[^A-Z]", "", str(layout).upper())
    if axes not in ("SAS", "ASS"):
        raise InputError("layout", f"expected {LAYOUTS}, got {reprlib.repr(layout)}")
    return axes == "ASS"


def _names(raw: Sequence[str] | None, place: str, size: int) -> Names:
    return () if raw is None else tuple(map(str, arrays.names(arrays.items(raw, place, size), place)))


def _table(raw: Any, place: str, by_action: bool) -> list[Sequence[Any]]:
    """The rows of a three-dimensional array, as `[s][a]`."""
    if getattr(raw, "dtype", object) != np.dtype(object) and hasattr(raw, "shape"):
        axes = "A, S, S" if by_action else "S, A, S"
        if len(raw.shape) != 3 or raw.shape[by_action] != raw.shape[2]:
            raise InputError(place, f"has the shape {tuple(raw.shape)}, which is not ({axes})")
        check_size(raw.shape[2], raw.shape[not by_action], place)
    if _is_sparse(raw):
        outer, inner, size = raw.shape
        flat = _rows(raw.reshape((outer * inner, size)), place)
        matrices: list[Sequence[Any]] = [flat[i * inner : (i + 1) * inner] for i in range(outer)]
    else:
        given = arrays.items(raw, place)
        outer, inner = len(given), len(_rows(given[0], f"{place}[0]"))
        size = inner if by_action else outer
        check_size(size, outer if by_action else inner, place)
        matrices = [_rows(matrix, f"{place}[{i}]", (inner, size)) for i, matrix in enumerate(given)]
    return list(zip(*matrices, strict=True)) if by_action else matrices


def _rows(matrix: Any, place: str, shape: tuple[int, int] | None = None) -> Sequence[Any]:
    """The rows of a matrix. Those of a sparse one are mappings, so that it never turns dense."""
    if not _is_sparse(matrix):
        return arrays.items(matrix, place, shape and shape[0])
    if matrix.ndim != 2 or shape not in (None, matrix.shape):
        raise InputError(place, f"has the shape {matrix.shape}; expected {shape or 'a matrix'}")
    check_size(matrix.shape[1], max(1, matrix.shape[0] // max(1, matrix.shape[1])), place)
    packed = sparse.csr_array(matrix, copy=True)
    packed.sum_duplicates()
    ends, columns = packed.indptr.tolist(), packed.indices.tolist()
    rows = [dict(zip(columns[i:j], packed.data[i:j], strict=True)) for i, j in pairwise(ends)]
    return arrays.items(rows, place)


def _compressed(row: Any, size: int) -> Any:
    """A numeric NumPy row less its zeros, which would otherwise be read one by one."""
    if isinstance(row, np.ndarray) and row.shape == (size,) and row.dtype.kind in "fiu":
        support = np.flatnonzero(row)
        return dict(zip(support.tolist(), row[support], strict=True))
    return row


def _dense_kernel(transitions: Any, by_action: bool) -> Kernel | None:
    """A valid, mostly positive float64 array stays one, so that the float backends skip its rationals."""
    if not (type(transitions) is np.ndarray and transitions.dtype == np.float64):
        return None
    if 2 * np.count_nonzero(transitions) <= transitions.size:
        return None
    try:
        return Kernel(transitions.swapaxes(0, 1) if by_action else transitions)
    except InputError:
        return None  # the reading row by row words the error, or repairs it


def _reward_table(raw: Any, by_action: bool, states: int, actions: int) -> Sequence[Sequence[Any]]:
    """As `[s][a]`: a number, or a row with one for each next state."""
    if _is_sparse(raw) and raw.shape == (states, actions):
        raw = raw.toarray()
    first = raw if _is_sparse(raw) else arrays.items(raw, "rewards")[0]
    if not (_is_sparse(first) or _is_row(first)):
        return [[reward] * actions for reward in arrays.items(raw, "rewards", states, "state")]
    if _is_sparse(first) or _is_row(arrays.items(first, "rewards[0]")[0]):
        raw = _table(raw, "rewards", by_action)
    return arrays.table(lambda entry, _: entry, raw, "rewards", states, actions)


def _is_sparse(array: object) -> bool:
    return sparse.issparse(array)


def _is_row(entry: object) -> bool:
    return isinstance(entry, Sequence | Mapping | np.ndarray) and not isinstance(entry, str)


def _forbidden(reward: object) -> bool:
    return isinstance(reward, float | np.floating) and bool(reward == -math.inf)


def _expected(reward: Any, law: SparseRow, place: str, states: int) -> Fraction:
    if not _is_row(reward):
        return rational(reward, place)
    paid = dict(arrays.row_entries(_compressed(reward, states), place, states, "next state"))
    return sum((mass * rational(paid[j], f"{place}[{j}]") for j, mass in law if j in paid), ZERO)
