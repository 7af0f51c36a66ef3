"""An episodic exploration problem: the Python form of a problem file with `"kind": "episodic"`."""

import reprlib
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, Final, Literal, TypeAlias

from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.model.arrays import Array, Counts, Item
from pacmdp.model.fields import Field, Fields
from pacmdp.model.kernel import Kernel, as_kernel
from pacmdp.model.mdp import pair_reward
from pacmdp.numeric.rational import Matrix, Scalar, Vector, unit_vector

MAX_HORIZON: Final = 10_000
Setting: TypeAlias = Literal["agnostic", "free"]


class EpisodicProblem(Fields):
    """A time-inhomogeneous episodic MDP with H layers, and what its quantities are evaluated at.

    The keywords are the problem file's keys. Reading one that was not given raises `MissingFieldError`.
    """

    kind = "episodic"
    horizon = Field[int]()
    transitions = Field[tuple[Kernel, ...]]()
    rewards = Field[tuple[Matrix, ...]]()
    counts = Field[tuple[Counts, ...]]()
    setting = Field[Setting]()
    epsilon = Field[Fraction]()
    delta = Field[Fraction]()
    reward_count: int = 1
    start_state: int = 0

    def __init__(
        self,
        *,
        transitions: Array | None = None,
        start: Array | None = None,
        start_state: int | str | None = None,
        rewards: Array | None = None,
        counts: Array | None = None,
        setting: str | None = None,
        reward_count: int | None = None,
        epsilon: Scalar | None = None,
        delta: Scalar | None = None,
        states: Sequence[str] | None = None,
        actions: Sequence[str] | None = None,
    ) -> None:
        layered = {"transitions": transitions, "counts": counts, "rewards": rewards}
        layers = {key: arrays.items(raw, key) for key, raw in layered.items() if raw is not None}
        self._start(states, actions, {f"{key}[0]": given[0] for key, given in layers.items()})
        if layers:
            self._set_horizon(*next(iter(layers.items())))
        if start is not None and start_state is not None:
            raise InputError("start_state", "give either start or start_state, not both")
        names = self.state_names
        self._read_layers("transitions", transitions, lambda raw, at: as_kernel(raw, at, names, self.shape))
        self._read("start", start, lambda raw, at: arrays.law(raw, at, self.states, "state", names))
        self._read("start_state", start_state, self._state)
        self._read_layers("rewards", rewards, lambda raw, at: pair_reward(raw, *self.shape, at))
        self._read_layers("counts", counts, lambda raw, at: arrays.counts(raw, at, *self.shape, names))
        self._read("setting", setting, _setting)
        self._read("reward_count", reward_count, _class_size)
        self._read("epsilon", epsilon, arrays.positive)
        self._read("delta", delta, arrays.in_open_unit_interval)

    @cached_property
    def start(self) -> Vector:
        """The start law: as given, else all mass on `start_state`."""
        return unit_vector(self.states, self.start_state)

    def _set_horizon(self, place: str, layers: Sequence[object]) -> None:
        if len(layers) > MAX_HORIZON:
            raise InputError(place, f"has {len(layers):,} layers; the limit is {MAX_HORIZON:,}")
        arrays.check_entries(len(layers) * self.states * self.actions * self.states, place)
        self.__dict__["horizon"] = len(layers)

    def _read_layers(self, key: str, raw: object, read: Callable[[Any, str], Item]) -> None:
        self._read(key, raw, lambda given, at: arrays.each(read, given, at, self.horizon, "stage"))


def _setting(raw: object, place: str) -> object:
    if raw not in ("agnostic", "free"):
        raise InputError(place, f'expected "agnostic" or "free", got {reprlib.repr(raw)}')
    return raw


def _class_size(raw: object, place: str) -> int:
    return arrays.whole(arrays.positive(raw, place), place)
