"""Arguments of the float backend. Plainly valid NumPy arrays skip the exact validators."""

from collections.abc import Callable
from typing import TypeGuard

import numpy as np

from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.numeric.compiled import compiled
from pacmdp.numeric.floats import Floats, to_floats


def rewards_array(raw: Array, shape: tuple[int, ...], place: str = "rewards") -> Floats:
    """Rewards in [0, 1] of the given shape, or a batch of them along a further first axis."""
    if _is_plain(raw) and shape in (raw.shape, raw.shape[1:]):
        return raw
    depth, first = 0, raw
    while isinstance(first, list | tuple | np.ndarray) and np.iterable(first) and len(first):
        depth, first = depth + 1, first[0]

    def read(entry: object, at: str, sizes: tuple[int | None, ...]) -> object:
        if not sizes:
            return arrays.in_unit_interval(entry, at)
        return arrays.each(lambda inner, inner_at: read(inner, inner_at, sizes[1:]), entry, at, sizes[0])

    return to_floats(read(raw, place, (None, *shape) if depth > len(shape) else shape))


def laws_array(raw: Array, shape: tuple[int, ...], axis: int | None, read: Callable[[], object]) -> Floats:
    """An array of the given shape that sums to 1 along `axis`; `read` is its exact validator."""
    if _is_plain(raw) and raw.shape == shape:
        slack = np.count_nonzero(raw, axis=axis) * 2.0**-53
        if np.all(np.abs(raw.sum(axis=axis) - 1) <= slack):
            return raw
    return to_floats(read())


def omega_array(raw: Array, states: int, actions: int) -> Floats:
    return laws_array(raw, (states, actions), None, lambda: arrays.joint_law(raw, "omega", states, actions))


def counts_array(raw: Array) -> Floats:
    return to_floats(arrays.counts(raw, "counts", *arrays.table_shape(raw, "counts")))


def _is_plain(raw: object) -> TypeGuard[Floats]:
    return type(raw) is np.ndarray and raw.dtype == np.float64 and raw.size > 0 and _in_unit_interval(raw.flatten())


@compiled
def _in_unit_interval(numbers: Floats) -> bool:
    inside = True
    for number in numbers:
        inside &= (number >= 0) & (number <= 1)
    return inside
