"""Gymnasium's tables: `P[s][a]` lists the outcomes (probability, next state, reward, terminated)."""

import reprlib
import warnings
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, Final

import numpy as np

from pacmdp.errors import InputError
from pacmdp.importing.checks import Start, check_size, pair_name, start_law
from pacmdp.importing.model import Model
from pacmdp.importing.outcomes import Listing, weighted
from pacmdp.model import arrays
from pacmdp.numeric.rational import rational

_PASSIVE_WRAPPERS: Final = ("TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics")


def from_gymnasium(
    source: Any,
    *,
    options: Mapping[str, object] | None = None,
    start: Start = None,
    fill: bool = False,
    renormalise: bool = False,
) -> Model:
    """Read an environment, the id of one (made with the keywords in `options`), or a table `P`.

    The start law is the environment's own unless `start` is given. A time limit is no part of the model.
    """
    if isinstance(source, str):
        source = make(source, options or {})
    elif options:
        raise InputError("options", "apply only to an environment that is given by its id")
    if hasattr(source, "unwrapped"):
        start = getattr(source.unwrapped, "initial_state_distrib", None) if start is None else start
        source = _table_of(source)
    count = len(source) if isinstance(source, Mapping | Sequence) else 1
    check_size(count, 1, "P")
    listed = {
        (s, a): outcomes
        for s, state in _numbered(source, "P", count, "state")
        for a, outcomes in _numbered(state, f"P[{s}]", arrays.MAX_ENTRIES, "action")
        if not (isinstance(outcomes, Sequence) and not outcomes)
    }
    actions = max((a + 1 for _, a in listed), default=0)
    check_size(count, actions, "P")

    def outcome(raw: object, place: str) -> tuple[object, int, Fraction, bool]:
        probability, successor, reward, terminated = arrays.items(raw, place, 4)
        if not (isinstance(terminated, int | np.bool_ | np.integer) and terminated in (0, 1)):
            raise InputError(place, f"expected True or False for terminated, got {reprlib.repr(terminated)}")
        return probability, arrays.index(successor, place, count, "state"), rational(reward, place), bool(terminated)

    outcomes = {
        (s, a): weighted(list(arrays.each(outcome, raw, f"P[{s}][{a}]")), pair_name(s, a), renormalise)
        for (s, a), raw in listed.items()
    }
    return Listing(outcomes, start_law(start, count), actions).model(fill)


def make(name: str, options: Mapping[str, object]) -> Any:
    """`gymnasium.make`, with our errors."""
    try:
        import gymnasium
    except ImportError:
        raise InputError(name, "an environment's id needs Gymnasium: pip install gymnasium") from None
    keywords: dict[str, Any] = dict(options)
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # the error repeats it
            return gymnasium.make(name, **keywords)
    except Exception as error:  # the environment's own constructor may raise anything
        raise InputError(name, f"Gymnasium could not make it: {type(error).__name__}: {error}") from None


def _table_of(environment: Any) -> Any:
    core = environment.unwrapped
    if not hasattr(core, "P"):
        raise InputError("environment", "has no table P; if its spaces are discrete, run it as a LiveEnvironment")
    if getattr(core, "fickle_passenger", False):
        raise InputError("environment", "has a fickle passenger, which its table P leaves out")
    while environment is not core:
        if (wrapper := type(environment).__name__) not in _PASSIVE_WRAPPERS:
            cause = f"is wrapped in {wrapper}, which its table P knows nothing of; for the table, pass env.unwrapped"
            raise InputError("environment", cause)
        environment = environment.env
    return core.P


def _numbered(raw: object, place: str, size: int, noun: str) -> list[tuple[int, Any]]:
    if isinstance(raw, Mapping):
        return arrays.row_entries(raw, place, size, noun)
    return list(enumerate(arrays.items(raw, place)))
