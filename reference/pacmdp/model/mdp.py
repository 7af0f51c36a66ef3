"""Discounted MDPs and their policies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias, cast

import numpy as np

from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.model.arrays import Array, Names
from pacmdp.model.kernel import Kernel, as_kernel
from pacmdp.numeric.rational import Matrix, Scalar, Vector, unit_vector

Actions: TypeAlias = tuple[int, ...]
"""A deterministic policy: one action per state."""
Policy: TypeAlias = Actions | Matrix
"""Deterministic, or stochastic as π(a|s) in `[s][a]`."""


@dataclass(frozen=True, init=False)
class MDP:
    """M = (S, A, P, γ) of Section 3.1. `transitions` is `[s][a][s']`."""

    transitions: Kernel
    gamma: Fraction

    def __init__(self, transitions: Kernel | Array, gamma: Scalar) -> None:
        self.__dict__["transitions"] = as_kernel(transitions, "transitions")
        self.__dict__["gamma"] = arrays.in_open_unit_interval(gamma, "gamma")

    @property
    def states(self) -> int:
        return self.transitions.states

    @property
    def actions(self) -> int:
        return self.transitions.actions

    @cached_property
    def float_gamma(self) -> float:
        return float(self.gamma)

    @cached_property
    def float_rate(self) -> float:
        """1 − γ, subtracted before rounding."""
        return float(1 - self.gamma)


def kernel_of(model: MDP | Kernel) -> Kernel:
    if isinstance(model, MDP):
        return model.transitions
    if not isinstance(model, Kernel):
        raise InputError("mdp", f"expected an MDP, such as problem.mdp, got {type(model).__name__}")
    return model


def two_kernels(model: MDP | Kernel, alternative: Kernel | Array) -> tuple[Kernel, Kernel]:
    """The model's kernel, and a validated second one of the same shape."""
    return kernel_of(model), as_kernel(alternative, "alternative", shape=(model.states, model.actions))


def as_policy(raw: Array, states: int, actions: int, place: str = "policy", names: Names = ()) -> Policy:
    """A validated policy. One that puts all its mass on one action per state comes back deterministic."""
    whole_numbers = isinstance(raw, np.ndarray) and raw.dtype.kind in "iu"
    entries = arrays.items(np.asarray(raw).tolist() if whole_numbers else raw, place, states, "state")
    if all(type(entry) is int and 0 <= entry < actions for entry in entries):
        return tuple(entries)
    if isinstance(entries[0], str) or not isinstance(entries[0], Sequence | Mapping | np.ndarray):
        return arrays.each(lambda entry, at: arrays.index(entry, at, actions, "action", names), entries, place)
    rows = arrays.each(lambda row, at: arrays.law(row, at, actions, "action", names), entries, place)
    return tuple(row.index(1) for row in rows) if all(1 in row for row in rows) else rows


def is_deterministic(policy: Policy) -> bool:
    return isinstance(policy[0], int)


def deterministic(policy: Policy, place: str = "policy") -> Actions:
    if not is_deterministic(policy):
        raise InputError(place, "is stochastic, but the paper defines this for deterministic targets only")
    return cast(Actions, policy)


def probabilities(policy: Policy, actions: int) -> Matrix:
    """π(a|s) as `[s][a]`."""
    return tuple(unit_vector(actions, entry) if isinstance(entry, int) else entry for entry in policy)


def uniform_policy(states: int, actions: int) -> Matrix:
    return ((Fraction(1, actions),) * actions,) * states


def state_reward(raw: Array, states: int | None, place: str = "reward") -> Vector:
    """r(s) in [0, 1]."""
    return arrays.each(arrays.in_unit_interval, raw, place, states, "state")


def pair_reward(raw: Array, states: int, actions: int, place: str = "rewards") -> Matrix:
    """r(s,a) in [0, 1], as `[s][a]`."""
    return arrays.table(arrays.in_unit_interval, raw, place, states, actions)
