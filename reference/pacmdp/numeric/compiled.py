"""The one way in which we call numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first call and cache on disk. Division follows IEEE 754, as in NumPy."""
    return _compile(function, set())


def compiled_sums(function: Function) -> Function:
    """As `compiled`, but sums may be reordered so that they vectorise. Infinities and NaN keep their meaning."""
    return _compile(function, {"reassoc", "contract"})


def _compile(function: Function, liberties: set[str]) -> Function:
    options: dict[str, Any] = {"error_model": "numpy", "nogil": True, "fastmath": liberties or False}
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # neither the install nor the home folder is writable
        return cast(Function, njit(**options)(function))
