"""From lists of outcomes, as Gymnasium's tables and CSV files give them, to a model."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from pacmdp.errors import InputError
from pacmdp.importing.checks import check_size, checked_law, completed
from pacmdp.importing.model import END, Model, numbered
from pacmdp.model.arrays import Names
from pacmdp.model.kernel import Kernel
from pacmdp.numeric.rational import ONE, ZERO, Vector


class Outcome(NamedTuple):
    weight: Fraction | int
    """A positive probability, or how often the outcome was logged."""
    successor: int
    reward: Fraction
    terminated: bool


Pair: TypeAlias = tuple[int, int]


def weighted(outcomes: list[tuple[object, int, Fraction, bool]], place: str, renormalise: bool) -> list[Outcome]:
    """The outcomes that can happen, once their probabilities have been checked."""
    law = checked_law([outcome[0] for outcome in outcomes], place, len(outcomes), renormalise)
    return [Outcome(mass, *outcomes[i][1:]) for i, mass in law]


@dataclass(frozen=True)
class Listing:
    """The outcomes of each pair that the source lists."""

    outcomes: Mapping[Pair, list[Outcome]]
    start: Vector
    actions: int
    state_names: Names = ()
    action_names: Names = ()

    def model(self, fill: bool) -> Model:
        """Repeated successors are added up, and rewards are weighted by probability."""
        closed = self._closed()
        stays = [[Outcome(ONE, s, ZERO, False)] for s in range(len(closed.start))]
        table = completed(closed.outcomes, stays, self.actions, fill, (closed.state_names, self.action_names))
        return Model(
            Kernel([[_law(outcomes) for outcomes in state] for state in table]),
            tuple(tuple(map(_mean_reward, state)) for state in table),
            closed.start,
            self.actions,
            closed.state_names,
            self.action_names,
        )

    def log(self, empirical: bool, fill: bool) -> Model:
        """Counts and mean rewards, which are 0 where nothing was logged; if `empirical`, frequencies as well."""
        closed = self._closed()
        table = [[closed.outcomes.get((s, a), []) for a in range(self.actions)] for s in range(len(closed.start))]
        counts = tuple(tuple({j: int(n) for j, n in _totals(row).items()} for row in state) for state in table)
        if empirical:
            return replace(self.model(fill), counts=counts)
        rewards = tuple(tuple(map(_mean_reward, state)) for state in table)
        return Model(None, rewards, closed.start, self.actions, closed.state_names, self.action_names, counts)

    def _closed(self) -> "Listing":
        """The same, with every terminated outcome leading to a state that absorbs and pays nothing.

        If each of them does so already, as in FrozenLake, the states stay as they are. Otherwise `END` is added.
        """
        arrivals: defaultdict[int, Fraction | int] = defaultdict(int)
        ongoing = {s for s, mass in enumerate(self.start) if mass}
        for (s, _), outcomes in self.outcomes.items():
            for weight, successor, reward, terminated in outcomes:
                if terminated:
                    arrivals[successor] += weight
                else:
                    ongoing.add(successor)
                if reward or successor != s:
                    ongoing.add(s)
        listing = self
        if not ongoing.isdisjoint(arrivals):
            listing = self._with_end()
            arrivals = defaultdict(int, {len(self.start): sum(arrivals.values())})
        # That an ended episode stays ended is known, so each arrival counts as a sample of each action there.
        stays = {(s, a): [Outcome(n, s, ZERO, True)] for s, n in arrivals.items() for a in range(self.actions)}
        return replace(listing, outcomes={**listing.outcomes, **stays})

    def _with_end(self) -> "Listing":
        end = len(self.start)
        check_size(end + 1, self.actions, "transitions")
        names = self.state_names or tuple(numbered("state", s) for s in range(end))
        if END in names:
            raise InputError(f"state {END!r}", "has the name of the state added for terminated outcomes; rename it")
        outcomes = {
            pair: [outcome._replace(successor=end) if outcome.terminated else outcome for outcome in outcomes]
            for pair, outcomes in self.outcomes.items()
        }
        return replace(self, outcomes=outcomes, start=(*self.start, ZERO), state_names=(*names, END))


def _totals(outcomes: list[Outcome]) -> dict[int, Fraction | int]:
    totals: defaultdict[int, Fraction | int] = defaultdict(int)
    for outcome in outcomes:
        totals[outcome.successor] += outcome.weight
    return totals


def _law(outcomes: list[Outcome]) -> dict[int, Fraction]:
    total = sum(outcome.weight for outcome in outcomes)
    return {j: Fraction(weight, total) for j, weight in _totals(outcomes).items()}


def _mean_reward(outcomes: list[Outcome]) -> Fraction:
    paid = sum((outcome.weight * outcome.reward for outcome in outcomes if outcome.reward), ZERO)
    return paid and paid / sum(outcome.weight for outcome in outcomes)
