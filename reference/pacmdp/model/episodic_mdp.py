"""Episodic MDPs, and the arrays indexed by stage that go with them. Stages count from 0."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import Any, Final, TypeAlias

import numpy as np

from pacmdp.errors import AccuracyError, InputError
from pacmdp.model import arrays
from pacmdp.model.arrays import Array, Counts, Item, Names
from pacmdp.model.kernel import Kernel, as_kernel
from pacmdp.model.mdp import Policy, as_policy, probabilities
from pacmdp.numeric.floats import Floats, to_floats
from pacmdp.numeric.rational import Matrix, Vector, rational, unit_vector

MAX_HORIZON: Final = 10_000

Staged: TypeAlias = tuple[tuple[tuple[Item, ...], ...], ...]
"""An array `[h][s][a]`."""
Table: TypeAlias = tuple[Matrix, ...]
"""Exact numbers as `[h][s][a]`: rewards, Q, an occupancy measure."""
TransitionTable: TypeAlias = tuple[tuple[Matrix, ...], ...]
"""Exact numbers as `[h][s][a][s']`: a kernel, an occupancy measure over transitions."""
EpisodicCounts: TypeAlias = tuple[Counts, ...]
"""N_h(s,a,s') as `[h][s][a][s']`."""
EpisodicPolicy: TypeAlias = tuple[Policy, ...]
"""One policy per stage: `[h][s]` if deterministic, else `[h][s][a]`."""


@dataclass(frozen=True)
class Sizes:
    """|S|, |A| and H."""

    states: int
    actions: int
    horizon: int

    def __post_init__(self) -> None:
        for name in ("states", "actions", "horizon"):
            self.__dict__[name] = arrays.whole(arrays.positive(getattr(self, name), name), name)

    @classmethod
    def of(cls, staged: object, place: str, *, shares_layers: bool = False) -> "Sizes":
        """The sizes of an array that starts with `[h][s][a]`, within the limits on size.

        With `shares_layers`, a layer that is listed many times counts once.
        """
        layers = arrays.items(staged, place)
        first = layers[0]
        shape = (first.states, first.actions) if isinstance(first, Kernel) else arrays.table_shape(first, f"{place}[0]")
        return cls(*shape, len(layers)).within_limits(place, len(set(map(id, layers))) if shares_layers else None)

    def within_limits(self, place: str, layers: int | None = None) -> "Sizes":
        """These sizes, if a kernel of that size, or that many of its `layers`, may be stored."""
        if self.horizon > MAX_HORIZON:
            raise InputError(place, f"has {self.horizon:,} layers; the limit is {MAX_HORIZON:,}")
        arrays.check_entries((layers or self.horizon) * self.states * self.actions * self.states, place)
        return self

    @property
    def shape(self) -> tuple[int, int, int]:
        """(H, S, A), the order of the axes."""
        return self.horizon, self.states, self.actions

    @property
    def triples(self) -> int:
        """|S||A|H."""
        return self.states * self.actions * self.horizon

    def indices(self) -> Iterator[tuple[int, int, int]]:
        """Every (h, s, a)."""
        return product(range(self.horizon), range(self.states), range(self.actions))

    def tabulate(self, entry: Callable[[int, int, int], Item]) -> Staged[Item]:
        """The array of `entry(h, s, a)`."""
        return tuple(
            tuple(tuple(entry(h, s, a) for a in range(self.actions)) for s in range(self.states))
            for h in range(self.horizon)
        )

    def read(self, read: Callable[[Any, str], Item], raw: object, place: str) -> Staged[Item]:
        """A user's array `[h][s][a]` of these sizes, with `read` applied to each entry."""

        def layer(entries: object, at: str) -> tuple[tuple[Item, ...], ...]:
            return arrays.table(read, entries, at, self.states, self.actions)

        return arrays.each(layer, raw, place, self.horizon, "stage")


@dataclass(frozen=True, init=False)
class EpisodicMDP:
    """(S, A, H, {P_h}) of Section 2, and the start law. Rewards are given apart.

    `transitions` is `[h][s][a][s']`, with H layers. By default episodes start in state 0.
    """

    transitions: tuple[Kernel, ...]
    start: Vector
    sizes: Sizes

    def __init__(self, transitions: Array, start: Array | None = None) -> None:
        sizes = Sizes.of(transitions, "transitions", shares_layers=True)
        self.__dict__.update(
            sizes=sizes,
            transitions=as_kernels(transitions, sizes),
            start=unit_vector(sizes.states, 0) if start is None else arrays.law(start, "start", sizes.states),
        )

    @cached_property
    def floats(self) -> Floats:
        """The transitions: read-only, of shape (H, S, A, S)."""
        self.sizes.within_limits("transitions")
        stacked = np.stack([kernel.floats for kernel in self.transitions])
        stacked.flags.writeable = False
        return stacked

    @cached_property
    def start_floats(self) -> Floats:
        start = to_floats(self.start)
        start.flags.writeable = False
        if np.count_nonzero(start) < sum(map(bool, self.start)):
            raise AccuracyError("a start probability is too small for float64; use the exact backend")
        return start


def as_kernels(raw: Array, sizes: Sizes, place: str = "transitions", names: Names = ()) -> tuple[Kernel, ...]:
    """One kernel per stage. A layer that is listed many times, as in `[kernel] * H`, is read and stored once."""
    layers, kernels = list(arrays.items(raw, place, sizes.horizon, "stage")), {}
    for h, layer in enumerate(layers):
        if id(layer) not in kernels:
            kernels[id(layer)] = as_kernel(layer, f"{place}[{h}]", names, (sizes.states, sizes.actions))
    return tuple(kernels[id(layer)] for layer in layers)


def as_table(raw: Array, sizes: Sizes, place: str = "rewards") -> Table:
    """Exact numbers of any sign, as `[h][s][a]`."""
    return sizes.read(rational, raw, place)


def as_transition_table(raw: Array, sizes: Sizes, place: str = "occupancy", names: Names = ()) -> TransitionTable:
    """Exact non-negative numbers, as `[h][s][a][s']`."""

    def row(entries: object, at: str) -> Vector:
        given = arrays.row_entries(entries, at, sizes.states, "next state", names)
        masses = tuple((j, arrays.non_negative(entry, f"{at}[{j}]")) for j, entry in given)
        return arrays.densified(masses, sizes.states)

    return sizes.read(row, raw, place)


def as_counts(raw: Array, sizes: Sizes, place: str = "counts", names: Names = ()) -> EpisodicCounts:
    def layer(entries: object, at: str) -> Counts:
        return arrays.counts(entries, at, sizes.states, sizes.actions, names)

    return arrays.each(layer, raw, place, sizes.horizon, "stage")


def as_episodic_policy(raw: Array, sizes: Sizes, place: str = "policy", names: Names = ()) -> EpisodicPolicy:
    def layer(entries: Array, at: str) -> Policy:
        return as_policy(entries, sizes.states, sizes.actions, at, names)

    return arrays.each(layer, raw, place, sizes.horizon, "stage")


def action_laws(policy: Array, sizes: Sizes) -> Table:
    """π_h(a|s) as `[h][s][a]`, from either form of a policy."""
    return tuple(probabilities(layer, sizes.actions) for layer in as_episodic_policy(policy, sizes))


def uniform_episodic_policy(sizes: Sizes) -> Table:
    return sizes.tabulate(lambda h, s, a: Fraction(1, sizes.actions))
