"""V, Q and their optimal versions (Section 2). Rewards are `[h][s][a]`, of any sign and size."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from pacmdp.exact.episodic.transitions import expected_next
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import EpisodicMDP, Staged, Table, action_laws, as_table
from pacmdp.model.mdp import Actions
from pacmdp.numeric.rational import ZERO, Matrix, Vector, dot


@dataclass(frozen=True)
class Values:
    v: Matrix
    """V_h(s) as `[h][s]`, H rows."""
    q: Table
    """Q_h(s,a) as `[h][s][a]`."""
    expected_return: Fraction
    """The mean of V over the start law."""

    def after(self, stage: int) -> Vector:
        """V at the next stage; 0 after the last."""
        return self.v[stage + 1] if stage + 1 < len(self.v) else (ZERO,) * len(self.v[0])

    @property
    def best_actions(self) -> Staged[int]:
        """`[h][s]`: every action that maximises Q."""
        return tuple(tuple(tuple(a for a, x in enumerate(row) if x == max(row)) for row in layer) for layer in self.q)

    @property
    def greedy_policy(self) -> tuple[Actions, ...]:
        """`[h][s]`: the lowest action that maximises Q."""
        return tuple(tuple(row.index(max(row)) for row in layer) for layer in self.q)


def policy_values(mdp: EpisodicMDP, rewards: Array, policy: Array) -> Values:
    """V^π and Q^π."""
    laws = action_laws(policy, mdp.sizes)
    return _backward(mdp, rewards, lambda h, s, q: dot(laws[h][s], q))


def optimal_values(mdp: EpisodicMDP, rewards: Array) -> Values:
    """V* and Q*, by V*_h(s) = max_a Q*_h(s,a)."""
    return _backward(mdp, rewards, lambda h, s, q: max(q))


def suboptimality(mdp: EpisodicMDP, rewards: Array, policy: Array) -> Fraction:
    """E[V*_1(s) − V^π_1(s)] over the start law: a policy is ε-optimal if this is at most ε (Section 3)."""
    return optimal_values(mdp, rewards).expected_return - policy_values(mdp, rewards, policy).expected_return


def _backward(mdp: EpisodicMDP, rewards: Array, value: Callable[[int, int, Vector], Fraction]) -> Values:
    table = as_table(rewards, mdp.sizes)
    v: list[Vector] = [(ZERO,) * mdp.sizes.states]
    q: list[Matrix] = []
    for h in reversed(range(mdp.sizes.horizon)):
        by_state = zip(table[h], expected_next(mdp.transitions[h], v[-1]), strict=True)
        q.append(tuple(tuple(now + later for now, later in zip(*state, strict=True)) for state in by_state))
        v.append(tuple(value(h, s, row) for s, row in enumerate(q[-1])))
    return Values(tuple(reversed(v[1:])), tuple(reversed(q)), dot(mdp.start, v[-1]))
