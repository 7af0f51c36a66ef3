"""A discounted policy-evaluation problem: the Python form of a problem file."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from pacmdp.errors import InputError, MissingFieldError
from pacmdp.model import arrays
from pacmdp.model.arrays import Array, Counts
from pacmdp.model.fields import Field, Fields
from pacmdp.model.kernel import Kernel, as_kernel
from pacmdp.model.mdp import MDP, Actions, Policy, as_policy, deterministic, pair_reward
from pacmdp.model.rewards import ConvexRewards, RewardSet, check_fits
from pacmdp.model.units import as_reward_range
from pacmdp.numeric.encoding import to_json
from pacmdp.numeric.rational import Matrix, Scalar


@dataclass(frozen=True, init=False)
class Target:
    """A policy and the rewards to evaluate it on. The `Problem` that receives it validates both."""

    policy: Policy
    _rewards: RewardSet | None
    _place: str = field(compare=False)

    def __init__(self, policy: Array, rewards: RewardSet | None = None, *, _place: str = "target") -> None:
        self.__dict__.update(policy=policy, _rewards=rewards, _place=_place)

    @property
    def rewards(self) -> RewardSet:
        if self._rewards is None:
            raise MissingFieldError(f"{self._place}.rewards", "is missing, and this computation needs it")
        return self._rewards

    @property
    def actions(self) -> Actions:
        """π(s) for each s; an error if the policy is stochastic."""
        return deterministic(self.policy, f"{self._place}.policy")

    def to_json(self) -> dict[str, Any]:
        return {"policy": to_json(self.policy)} | ({"rewards": self._rewards.to_json()} if self._rewards else {})

    def __repr__(self) -> str:
        return f"Target({self.policy!r}, {self._rewards!r})"


class Problem(Fields):
    """An MDP, the targets Θ, the accuracy, and whatever else a quantity is evaluated at.

    The keywords are the problem file's keys. Reading one that was not given raises `MissingFieldError`.
    """

    kind = "discounted"
    transitions = Field[Kernel]("`estimate` is for a log of counts alone")
    gamma = Field[Fraction]()
    epsilon = Field[Fraction]()
    delta = Field[Fraction]()
    targets = Field[tuple[Target, ...]]("`pacmdp import` makes one with --policy")
    omega = Field[Matrix]("add an allocation as [s][a], summing to 1")
    counts = Field[Counts]()
    rewards = Field[Matrix]()
    alternative = Field[Kernel]()
    start_state: int = 0

    def __init__(
        self,
        *,
        transitions: Kernel | Array | None = None,
        gamma: Scalar | None = None,
        epsilon: Scalar | None = None,
        delta: Scalar | None = None,
        targets: Sequence[Target] | None = None,
        omega: Array | None = None,
        counts: Array | None = None,
        rewards: Array | None = None,
        reward_range: Array | None = None,
        alternative: Kernel | Array | None = None,
        start_state: int | str | None = None,
        states: Sequence[str] | None = None,
        actions: Sequence[str] | None = None,
    ) -> None:
        tables = {"transitions": transitions, "counts": counts, "omega": omega, "rewards": rewards}
        self._start(states, actions, tables)
        self._read("transitions", transitions, self._kernel)
        self._read("gamma", gamma, arrays.in_open_unit_interval)
        self._read("epsilon", epsilon, arrays.positive)
        self._read("delta", delta, arrays.in_open_unit_interval)
        self._read("targets", targets, lambda raw, at: arrays.each(self._target, raw, at))
        self._read("omega", omega, lambda raw, at: arrays.joint_law(raw, at, *self.shape))
        self._read("counts", counts, lambda raw, at: arrays.counts(raw, at, *self.shape, self.state_names))
        self._read("rewards", rewards, lambda raw, at: pair_reward(raw, *self.shape, at))
        self._read("reward_range", reward_range, as_reward_range)
        self._read("alternative", alternative, self._kernel)
        self._read("start_state", start_state, self._state)

    @cached_property
    def mdp(self) -> MDP:
        return MDP(self.transitions, self.gamma)

    @property
    def has_cvxpy_rewards(self) -> bool:
        return self.has("targets") and any(isinstance(target._rewards, ConvexRewards) for target in self.targets)

    def in_reward_range(self, values: Any) -> Any:
        """Discounted values on the [0, 1] scale, in the units of `reward_range`."""
        return self.reward_range.convert(values, 1 / (1 - self.gamma))

    def _kernel(self, raw: Kernel | Array, place: str) -> Kernel:
        return as_kernel(raw, place, self.state_names, self.shape)

    def _target(self, raw: object, place: str) -> Target:
        if not isinstance(raw, Target):
            raise InputError(place, f"expected Target(policy, rewards), got {reprlib.repr(raw)}")
        policy = as_policy(raw.policy, *self.shape, f"{place}.policy", self.action_names)
        if raw._rewards is not None:
            check_fits(raw._rewards, self.states, f"{place}.rewards")
        return Target(policy, raw._rewards, _place=place)
