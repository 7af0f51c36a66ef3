"""What exploration leaves behind, and planning on it for rewards that are revealed later."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.random import Generator

from pacmdp.agents.exploration.schedules import Schedule, one_of
from pacmdp.errors import InputError
from pacmdp.fast.divergences import kl_rows
from pacmdp.fast.episodic.gap_bound import Confidence
from pacmdp.fast.episodic.pessimism import pessimistic_plan
from pacmdp.fast.inputs import rewards_array
from pacmdp.fast.sampling import subsample
from pacmdp.model.arrays import Array, Names
from pacmdp.numeric.floats import Floats, Integers
from pacmdp.numeric.rational import brief

Planner = Literal["algorithm-4", "certified"]


@dataclass(frozen=True)
class Plan:
    """A policy, and what the data certify about it with probability 1 − δ.

    For a stack of rewards, the policy and each number have that axis first.
    """

    policy: Integers
    """Actions, as (H, S)."""
    gap_bound: Any
    """At least E[V₁* − V₁^π]."""
    value_lower: Any
    """At most E V₁^π."""
    optimum_upper: Any
    """At least E V₁*."""
    planner: Planner
    guarantee: str


@dataclass(frozen=True, eq=False)
class ExplorationData:
    """Transition counts, as (H, S, A, S): `counts` of every episode, and the part that Algorithm 4 reads."""

    schedule: Schedule
    counts: Integers
    planning_counts: Integers
    state_names: Names = ()
    action_names: Names = ()

    @property
    def played(self) -> int:
        """The episodes behind the counts: T + N, unless the run was cut short."""
        return int(self.counts[0].sum())

    @property
    def earns_epsilon(self) -> bool:
        """Whether the run was the sound algorithm, and went on for as long as its theorem asks."""
        planned = self.schedule
        return self.played == planned.episodes + planned.samples and planned.earns_epsilon

    def plan(self, rewards: Array, planner: str | None = None) -> Plan:
        """A policy for rewards in [0, 1], given as (H, S, A) or as a stack of those.

        The planner is "algorithm-4" for a printed run with samples, and for a run that earns ε. Otherwise it is
        "certified": the same recursion, with the far smaller penalties that `gap_bound` itself uses.
        """
        planned = self.schedule
        if planner is None:
            is_printed = planned.variant == "printed" and planned.samples > 0
            planner = "algorithm-4" if is_printed or self.earns_epsilon else "certified"
        chosen = as_planner(planner, planned)
        given = rewards_array(rewards, self.counts.shape[:3])
        stack = given.reshape(-1, *self.counts.shape[:3])
        policies = self._algorithm_4(stack) if chosen == "algorithm-4" else self._confidence.cautious_policy(stack)
        bounds = self._confidence.bounds(stack, policies)
        if given.ndim == 4:
            return Plan(policies, bounds.gap, bounds.lower, bounds.upper, chosen, self._guarantee(chosen))
        gap, lower, upper = (float(bound[0]) for bound in bounds)
        return Plan(policies[0], gap, lower, upper, chosen, self._guarantee(chosen))

    @cached_property
    def _confidence(self) -> Confidence:
        return Confidence(self.counts, self.schedule.delta)

    def _algorithm_4(self, rewards: Floats) -> Integers:
        planned = self.schedule
        return pessimistic_plan(self.planning_counts, rewards, planned.setting, float(planned.logarithm)).policy

    def _guarantee(self, planner: Planner) -> str:
        planned = self.schedule
        chance = "with probability at least 1 - delta"
        certified = f"gap <= gap_bound for all rewards at once, {chance}"
        if planner != "algorithm-4" or planned.epsilon is None or not self.earns_epsilon:
            return certified
        scope = "all rewards" if planned.setting == "free" else f"a class of {planned.reward_count:,} fixed in advance"
        return f"{certified}; and by the repaired theorem, gap <= {brief(planned.epsilon)} for {scope}, {chance}"


def as_planner(name: str, planned: Schedule) -> Planner:
    chosen: Planner = one_of(name, get_args(Planner), "planner")
    if chosen == "algorithm-4" and not planned.samples:
        raise InputError("planner", "algorithm-4 reads only the N samples, and there are none; use certified")
    return chosen


def gathered(planned: Schedule, learning: Integers, data_sets: Sequence[Integers], rng: Generator) -> ExplorationData:
    """The data of a run, from Algorithm 2's counts and those of each of `planned.data_sets`."""
    kept = data_sets[0] if len(data_sets) == 1 else trimmed(data_sets[0], data_sets[1], float(planned.logarithm), rng)
    return ExplorationData(planned, sum(data_sets, learning), kept.copy())


def require_plausible(counts: Integers, laws: Floats, place: str) -> None:
    """Refuse rows of counts that their laws would give with a chance far below 10⁻⁹, by the method of types."""
    visits = counts.sum(axis=-1)
    evidence = np.where(visits > 0, kl_rows(counts / np.maximum(visits, 1)[..., None], laws), 0) * visits
    for row in np.argwhere(evidence > (counts.shape[-1] + 2) * np.log1p(visits) + math.log(1e9 * visits.size))[:1]:
        at = place + "".join(f"[{index}]" for index in row)
        raise InputError(at, "cannot have produced the exploration data, which must come from another MDP")


def trimmed(main: Integers, auxiliary: Integers, logarithm: float, rng: Generator) -> Integers:
    """Of each row of `main`, n − 10√(nL) transitions at random, where `auxiliary` visited that row n times.

    With high probability `main` has that many. The rows' sizes then depend on `auxiliary` alone, so V̂ at
    one stage is independent of P̂ at the stage before, as Eq. 18 assumes.
    """
    kept = np.zeros_like(main)
    for row, visits in np.ndenumerate(auxiliary.sum(axis=3)):
        size = int(visits) - math.ceil(10 * math.sqrt(int(visits) * logarithm))
        if size > 0:
            kept[row] = subsample(rng, main[row], size)
    return kept
