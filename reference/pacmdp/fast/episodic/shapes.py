"""Checks on the arrays that users hand to the episodic float backend."""

import numpy as np

from pacmdp.errors import InputError
from pacmdp.fast.inputs import laws_array
from pacmdp.model import episodic_mdp
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import Sizes
from pacmdp.numeric.floats import Floats, Integers


def as_floats(raw: Array | float, place: str) -> Floats:
    try:
        return np.asarray(raw, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(place, "expected a rectangular array of float64 numbers") from None


def by_transition(raw: Array, place: str) -> Floats:
    """An array of shape (H, S, A, S)."""
    array = as_floats(raw, place)
    if array.ndim != 4 or array.shape[1] != array.shape[3] or not array.size:
        raise InputError(place, f"has shape {array.shape}; expected (H, S, A, S)")
    return array


def finite(raw: Array | float, place: str, shape: tuple[int, ...], *, batched: bool = False) -> Floats:
    """Finite numbers in `shape`; with `batched`, one more axis may come first."""
    array = as_floats(raw, place)
    if array.shape != shape and not (batched and array.shape[1:] == shape):
        raise InputError(place, f"has shape {array.shape}; expected {shape}" + ", or a stack of those" * batched)
    if not np.isfinite(array).all():
        raise InputError(place, "has an entry that is not finite")
    return array


def non_negative(array: Floats, place: str) -> Floats:
    if not (array.min(initial=0.0) >= 0 and array.max(initial=0.0) < np.inf):
        raise InputError(place, "has an entry that is negative or not finite")
    return array


def action_laws(raw: Array, sizes: Sizes) -> Floats:
    """π_h(a|s) as (H, S, A), from either form of a policy."""
    if type(raw) is np.ndarray and raw.shape == sizes.shape[:2] and raw.dtype.kind in "iu":
        raw = (raw[..., None] == np.arange(sizes.actions)).astype(np.float64) if _within(raw, sizes.actions) else raw
    return laws_array(raw, sizes.shape, 2, lambda: episodic_mdp.action_laws(raw, sizes))


def _within(actions: Integers, count: int) -> bool:
    return bool(actions.min() >= 0 and actions.max() < count)


def counts(raw: Array) -> Floats:
    """N_h(s,a,s') of shape (H, S, A, S)."""
    array = non_negative(by_transition(raw, "counts"), "counts")
    if not (type(raw) is np.ndarray and raw.dtype.kind in "iu") and (np.floor(array) != array).any():
        raise InputError("counts", "has an entry that is not a whole number")
    return array


def positive(raw: float, place: str) -> float:
    number = float(finite(raw, place, ()))
    if number <= 0:
        raise InputError(place, f"must be positive, got {number}")
    return number
