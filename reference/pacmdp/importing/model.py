"""What every reader returns, and the problems that can be posed on it."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Final

from pacmdp import exact
from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.model.arrays import Array, Names
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.episodic_mdp import Sizes
from pacmdp.model.kernel import Kernel
from pacmdp.model.mdp import as_policy, probabilities
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import FiniteRewards, FreeRewards
from pacmdp.numeric.rational import ONE, ZERO, Matrix, Scalar, Vector, brief, dot

END: Final = "end"
"""The name of the absorbing state that is added for terminated outcomes."""


def numbered(noun: str, number: int | str) -> str:
    """`s36` or `a2`: a name that keeps the source's number where ours differs."""
    return f"{noun[0]}{number}"


def as_in_source(noun: str, given: Any, names: Names) -> Any:
    """Where the names keep the source's numbers, a typed `2` means `a2`, and not the third action."""
    keeps_numbers = any(re.fullmatch(numbered(noun, "-?[0-9]+"), name) for name in names)
    is_number = isinstance(given, str) and re.fullmatch("-?[0-9]+", given) and given not in names
    return numbered(noun, given) if is_number and keeps_numbers else given


@dataclass(frozen=True, repr=False)
class Model:
    """An imported MDP, with `rewards` as `[s][a]` in the source's own units. A log has `counts`."""

    transitions: Kernel | None
    rewards: Matrix | None
    start: Vector
    actions: int
    state_names: Names = ()
    action_names: Names = ()
    counts: tuple[tuple[dict[int, int], ...], ...] | None = None

    @property
    def states(self) -> int:
        return len(self.start)

    @property
    def labels(self) -> Names:
        """The states' names, or `s0`, `s1`, ... if they have none."""
        return self.state_names or tuple(numbered("state", s) for s in range(self.states))

    @property
    def reward_range(self) -> tuple[Fraction, Fraction] | None:
        """The least interval that holds 0 and every reward; None if the rewards lie in [0, 1] as they are."""
        paid = [ZERO, *(reward for row in self.rewards or () for reward in row)]
        low, high = min(paid), max(paid)
        return None if low >= 0 and high <= 1 else (low, high)

    def restarting(self) -> "Model":
        """The continuing task: from an absorbing state, the next step draws a new start.

        States that no start leads to are left out, since no agent could visit them. The rest keep their `labels`.
        """
        start = tuple((s, mass) for s, mass in enumerate(self.start) if mass)
        rows = [
            (start,) * self.actions if all(row == ((s, ONE),) for row in state) else state
            for s, state in enumerate(self._kernel("a restart").rows)
        ]
        reached, frontier = set(), {s for s, _ in start}
        while frontier:
            reached |= frontier
            frontier = {j for s in frontier for row in rows[s] for j, _ in row} - reached
        kept, labels = {s: i for i, s in enumerate(sorted(reached))}, self.labels
        return Model(
            Kernel([[{kept[j]: mass for j, mass in row} for row in rows[s]] for s in kept]),
            self.rewards and tuple(self.rewards[s] for s in kept),
            tuple(self.start[s] for s in kept),
            self.actions,
            self.state_names if len(kept) == self.states else tuple(labels[s] for s in kept),
            self.action_names,
        )

    def discounted(
        self,
        gamma: Scalar,
        *,
        policy: Array | str | None = None,
        rescale_rewards: bool = False,
        epsilon: Scalar = "1/10",
        delta: Scalar = "1/100",
    ) -> Problem:
        """A discounted problem, which starts in the likeliest start state.

        `policy`, which may be "optimal", becomes its target, with the reward that this policy collects. If there is
        no reward, or only a log's estimate of it, the target has every reward in [0, 1]^S.
        """
        problem = Problem(
            transitions=self.transitions,
            gamma=gamma,
            counts=self.counts,
            rewards=self._unit_rewards(rescale_rewards),
            start_state=self.start.index(max(self.start)),
            **self._common(epsilon, delta),
        )
        return problem if policy is None else problem.replace(targets=[self._target(problem, policy)])

    def episodic(
        self, horizon: int, *, rescale_rewards: bool = False, epsilon: Scalar = "1/10", delta: Scalar = "1/100"
    ) -> EpisodicProblem:
        """A reward-free exploration problem with the same transitions and rewards at each stage."""
        horizon = Sizes(self.states, self.actions, horizon).within_limits("horizon").horizon
        rewards = self._unit_rewards(rescale_rewards)
        return EpisodicProblem(
            transitions=[self._kernel("an episodic problem")] * horizon,
            start=self.start,
            rewards=rewards and [rewards] * horizon,
            setting="free",
            **self._common(epsilon, delta),
        )

    def __repr__(self) -> str:
        parts = (key for key in ("transitions", "counts", "rewards") if getattr(self, key) is not None)
        return f"Model({self.states} states, {self.actions} actions; {', '.join(parts)})"

    def _common(self, epsilon: Scalar, delta: Scalar) -> dict[str, Any]:
        names = {"states": self.state_names or None, "actions": self.action_names or None}
        return names | {"epsilon": epsilon, "delta": delta, "reward_range": self.reward_range}

    def _kernel(self, purpose: str) -> Kernel:
        if self.transitions is None:
            raise InputError("transitions", f"{purpose} needs them; take the log's frequencies for them (--empirical)")
        return self.transitions

    def _unit_rewards(self, rescale: bool) -> Matrix | None:
        if self.rewards is None or (ends := self.reward_range) is None:
            return self.rewards
        low, high = ends
        if not rescale:
            cause = f"reach from {brief(low)} to {brief(high)}, and the papers need [0, 1]"
            raise InputError("rewards", f"{cause}; ask for them to be rescaled (--rescale-rewards)")
        return tuple(tuple((reward - low) / (high - low) for reward in row) for row in self.rewards)

    def _target(self, problem: Problem, policy: Array | str) -> Target:
        if not isinstance(policy, str):
            given = arrays.items(policy, "policy")
        elif policy == "optimal":
            self._kernel("an optimal policy")
            given = exact.optimal_policy(problem.mdp, problem.rewards)
        else:
            given = [policy] * self.states
        given = [as_in_source("action", entry, self.action_names) for entry in given]
        chosen = as_policy(given, self.states, self.actions, "policy", self.action_names)
        # The bound of `estimate` is for rewards that were fixed before the data were seen, which a log's means are not.
        if self.rewards is None or self.counts is not None:
            return Target(chosen, FreeRewards())
        return Target(chosen, FiniteRewards([tuple(map(dot, probabilities(chosen, self.actions), problem.rewards))]))
