"""An episodic exploration problem: the Python form of a problem file with `"kind": "episodic"`."""

import reprlib
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from inspect import signature
from typing import Any, Final, Literal, TypeAlias

from pacmdp.errors import InputError, MissingFieldError, suggestion
from pacmdp.model import arrays
from pacmdp.model.arrays import Array, Item
from pacmdp.model.episodic_mdp import (
    EpisodicCounts,
    EpisodicMDP,
    EpisodicPolicy,
    Sizes,
    Table,
    TransitionTable,
    as_counts,
    as_episodic_policy,
    as_kernels,
    as_transition_table,
)
from pacmdp.model.fields import Field, Fields
from pacmdp.model.kernel import Kernel
from pacmdp.model.lower_bound import LowerBoundInstance
from pacmdp.model.units import as_reward_range
from pacmdp.numeric.rational import Scalar, Vector, unit_vector

Setting: TypeAlias = Literal["agnostic", "free"]
AGNOSTIC_PENALTY: Final = 48
"""c_a: the least that Eq. 18 allows."""
FREE_PENALTY: Final = 64
"""c_f: the least that Eq. 19 allows."""


class EpisodicProblem(Fields):
    """A time-inhomogeneous episodic MDP with H layers, and what its quantities are evaluated at.

    The keywords are the problem file's keys. Reading one that was not given raises `MissingFieldError`.
    """

    kind = "episodic"
    transitions = Field[tuple[Kernel, ...]]()
    rewards = Field[Table]()
    counts = Field[EpisodicCounts]()
    setting = Field[Setting]()
    epsilon = Field[Fraction]()
    delta = Field[Fraction]()
    policy = Field[EpisodicPolicy]()
    occupancy = Field[TransitionTable]()
    comparator = Field[TransitionTable]()
    reward_sequence = Field[tuple[Table, ...]]()
    iterates = Field[tuple[TransitionTable, ...]]()
    eta = Field[Fraction]()
    significance = Field[Fraction]()
    logarithm = Field[Fraction]()
    lower_bound = Field[LowerBoundInstance]()
    reward_count: int = 1
    start_state: int = 0

    def __init__(
        self,
        *,
        transitions: Array | None = None,
        start: Array | None = None,
        start_state: int | str | None = None,
        rewards: Array | None = None,
        reward_range: Array | None = None,
        counts: Array | None = None,
        setting: str | None = None,
        reward_count: int | None = None,
        epsilon: Scalar | None = None,
        delta: Scalar | None = None,
        states: Sequence[str] | None = None,
        actions: Sequence[str] | None = None,
        sizes: Sizes | Mapping[str, int] | None = None,
        policy: Array | None = None,
        occupancy: Array | None = None,
        comparator: Array | None = None,
        reward_sequence: Array | None = None,
        iterates: Array | None = None,
        eta: Scalar | None = None,
        significance: Scalar | None = None,
        logarithm: Scalar | None = None,
        lower_bound: LowerBoundInstance | Mapping[str, Any] | None = None,
    ) -> None:
        self._start(states, actions, {})
        self._read("sizes", sizes, lambda raw, at: _record(Sizes, raw, at))
        self._read("lower_bound", lower_bound, lambda raw, at: _record(LowerBoundInstance, raw, at))
        if self.has("lower_bound"):
            if transitions is not None or sizes is not None:
                raise InputError("lower_bound", "builds the transitions and sizes; give it or them, not both")
            built = self.lower_bound
            self.__dict__.update(sizes=built.sizes, transitions=built.mdp.transitions, rewards=built.rewards)
        self._find_sizes(transitions=transitions, counts=counts, rewards=rewards, occupancy=occupancy)
        if start is not None and start_state is not None:
            raise InputError("start_state", "give either start or start_state, not both")
        names = self.state_names

        def reward(raw: Array, at: str) -> Table:
            return self.sizes.read(arrays.in_unit_interval, raw, at)

        def measure(raw: Array, at: str) -> TransitionTable:
            return as_transition_table(raw, self._stored_sizes, at, names)

        self._read("transitions", transitions, lambda raw, at: as_kernels(raw, self.sizes, at, names))
        self._read("start", start, lambda raw, at: arrays.law(raw, at, self._stored_sizes.states, "state", names))
        self._read("start_state", start_state, self._state)
        self._read("rewards", rewards, reward)
        self._read("reward_range", reward_range, as_reward_range)
        self._read("counts", counts, lambda raw, at: as_counts(raw, self._stored_sizes, at, names))
        self._read("setting", setting, as_setting)
        self._read("reward_count", reward_count, lambda raw, at: arrays.whole(arrays.positive(raw, at), at))
        self._read("epsilon", epsilon, arrays.positive)
        self._read("delta", delta, arrays.in_open_unit_interval)
        self._read("policy", policy, lambda raw, at: as_episodic_policy(raw, self._stored_sizes, at, self.action_names))
        self._read("occupancy", occupancy, measure)
        self._read("comparator", comparator, measure)
        self._read("reward_sequence", reward_sequence, lambda raw, at: arrays.each(reward, raw, at))
        self._read("iterates", iterates, lambda raw, at: arrays.each(measure, raw, at))
        self._read("eta", eta, arrays.positive)
        self._read("significance", significance, arrays.non_negative)
        self._read("logarithm", logarithm, arrays.positive)

    def has(self, key: str) -> bool:
        return super().has(key) or (key in ("transitions", "rewards") and super().has("lower_bound"))

    @cached_property
    def sizes(self) -> Sizes:
        """|S|, |A| and H: as given, else from the first array that shows them."""
        raise MissingFieldError("transitions", "is missing, and no other field (such as sizes) shows S, A and H")

    @property
    def horizon(self) -> int:
        return self.sizes.horizon

    @cached_property
    def start(self) -> Vector:
        """The start law: as given, else all mass on `start_state`."""
        return unit_vector(self._stored_sizes.states, self.start_state)

    @cached_property
    def mdp(self) -> EpisodicMDP:
        return EpisodicMDP(self.transitions, self.start)

    @property
    def _stored_sizes(self) -> Sizes:
        """`sizes` may be of any magnitude until an array is built from it."""
        return self.sizes.within_limits("sizes")

    def _find_sizes(self, **staged: object) -> None:
        shown = [(key, Sizes.of(raw, key)) for key, raw in staged.items() if raw is not None]
        shown[:0] = [(key, self.sizes) for key in ("sizes", "lower_bound") if self.has(key)]
        if not shown:
            return
        place, sizes = shown[0]
        self.__dict__.update(sizes=sizes, _shape=(sizes.states, sizes.actions))
        for key, size in (("states", sizes.states), ("actions", sizes.actions)):
            if self.has(key) and len(self._given[key]) != size:
                raise InputError(key, f"has {len(self._given[key])} names, but {place} has {size} {key}")


def as_setting(raw: object, place: str = "setting") -> Setting:
    if not isinstance(raw, str) or raw not in ("agnostic", "free"):
        raise InputError(place, f'expected "agnostic" or "free", got {reprlib.repr(raw)}')
    return "free" if raw == "free" else "agnostic"


def penalty_factor(setting: Setting, states: int) -> int:
    """What multiplies ℓ₀ in the penalty: c_a in Eq. 15, and c_f·|S| in Eq. 16."""
    return AGNOSTIC_PENALTY if as_setting(setting) == "agnostic" else FREE_PENALTY * states


def _record(record: type[Item], raw: object, place: str) -> Item:
    """A dataclass from an object that has its fields as keys."""
    if isinstance(raw, record):
        return raw
    keys = signature(record).parameters
    if not isinstance(raw, Mapping):
        raise InputError(place, f"expected an object with the keys {', '.join(keys)}")
    for key in raw:
        if key not in keys:
            raise InputError(f"{place}.{key}", f"unknown key; {suggestion(str(key), keys)}")
    for key, parameter in keys.items():
        if key not in raw and parameter.default is parameter.empty:
            raise InputError(f"{place}.{key}", "is missing")
    try:
        return record(**raw)
    except InputError as error:
        raise InputError(f"{place}.{error.place}", error.cause) from None
