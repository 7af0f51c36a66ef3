"""What the claims about the first paper share: one policy with one reward, and the standing assumptions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Final, TypeAlias

from hypothesis import strategies as st

from pacmdp import MDP, FiniteRewards, Kernel, Problem, Target, certified, exact, require
from pacmdp.checking.comparisons import Comparison
from pacmdp.model.mdp import Actions
from pacmdp.model.rewards import listed_rewards
from pacmdp.numeric.enclosure import Real
from pacmdp.numeric.rational import Matrix, Vector, difference, sup_norm

Checks: TypeAlias = Iterator[Comparison]

STAY_SWITCH: Final = Kernel([[[1, 0], [0, 1]], [[0, 1], [1, 0]]])
"""Action 0 stays and action 1 switches."""
COIN: Final = Kernel([[["1/2", "1/2"]], [["1/2", "1/2"]]])
BIASED_COIN: Final = Kernel([[["3/4", "1/4"]], [["1/2", "1/2"]]])
NUDGED_COIN: Final = Kernel([[["51/100", "49/100"]], [["1/2", "1/2"]]])
"""Against COIN at a small γ, Pinsker's inequality and the simulation bound are both nearly tight."""


@dataclass(frozen=True)
class Task:
    """One policy and one reward, with the library's V and ρ for them."""

    mdp: MDP
    policy: Actions
    reward: Vector

    @property
    def target(self) -> Target:
        return Target(self.policy, FiniteRewards([self.reward]))

    @cached_property
    def chain(self) -> Matrix:
        return exact.chain(self.mdp, self.policy)

    @cached_property
    def value(self) -> Vector:
        return exact.value(self.mdp, self.policy, self.reward)

    @cached_property
    def rho(self) -> Matrix:
        return exact.deviation(self.mdp, self.policy, self.reward)

    @cached_property
    def norms(self) -> Vector:
        """‖ρ(s)‖∞ for each s."""
        return tuple(map(sup_norm, self.rho))

    def farthest(self, state: int) -> int:
        """An s' at which |ρ(state, s')| is largest."""
        return [abs(entry) for entry in self.rho[state]].index(self.norms[state])

    def under(self, kernel: Kernel) -> "Task":
        """The same policy and reward in another model."""
        return Task(MDP(kernel, self.mdp.gamma), self.policy, self.reward)

    def change(self, kernel: Kernel) -> Vector:
        """ΔV = V_M − V_M′."""
        return difference(self.value, self.under(kernel).value)

    def gap(self, kernel: Kernel) -> Fraction:
        return sup_norm(self.change(kernel))


def tasks(problem: Problem) -> list[Task]:
    """Each target's policy with each of its listed rewards; the one-hot ones if its set is not finite."""
    found = [
        Task(problem.mdp, target.actions, reward)
        for target in problem.targets
        for reward in listed_rewards(target.rewards, problem.states)
    ]
    require(len(found) * problem.states**2 <= 100_000, "a problem small enough to check reward by reward")
    return found


def two_states(
    kernel: Kernel, policies: Sequence[Actions] = ((0, 0),), gamma: str = "1/2", epsilon: str = "1/10"
) -> Problem:
    """A hand-made instance with the reward (1, 0)."""
    targets = [Target(policy, FiniteRewards([[1, 0]])) for policy in policies]
    return Problem(transitions=kernel, gamma=gamma, epsilon=epsilon, targets=targets)


def some_state(problem: Problem) -> st.SearchStrategy[int]:
    return st.integers(0, problem.states - 1)


def rational_deviations(problem: Problem) -> Sequence[Sequence[Real]]:
    """For claims that assert equalities, which enclosures cannot confirm."""
    found = certified.deviations(problem)
    require(all(isinstance(norms[0], Fraction) for norms in found), "reward sets with rational suprema")
    return found


def require_small(problem: Problem, states: int) -> None:
    require(problem.states <= states, f"at most {states} states, so that the check can enumerate")


def require_standing(problem: Problem, *, confusing: bool = False) -> None:
    """What the paper assumes throughout; with `confusing`, also what it assumes from Section 4.2 on.

    A refutation calls this, so that its witness is checked to be fair on every run.
    """
    require(exact.meets_assumption_3_1(problem.mdp), "Assumption 3.1")
    require(problem.epsilon < 1 / (2 * (1 - problem.gamma)), "ε < 1/(2(1−γ))")
    if confusing:
        require(exact.meets_assumption_4_3(problem, certified.deviations(problem)), "Assumption 4.3")
