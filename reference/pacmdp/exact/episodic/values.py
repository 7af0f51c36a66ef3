"""V, Q and their optimal versions (Section 2). Rewards are `[h][s][a]`, of any sign and size."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property

from pacmdp.exact.episodic.transitions import Unreduced, by_state
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import EpisodicMDP, Staged, Table, action_laws, as_table
from pacmdp.model.mdp import Actions
from pacmdp.numeric.rational import ZERO, Matrix, Vector


class Values:
    """V and Q. Each is reduced to `Fraction`s when first read."""

    def __init__(self, mdp: EpisodicMDP, v: Sequence[Unreduced], q: Sequence[Unreduced]) -> None:
        self._mdp, self._v, self._q = mdp, v, q

    @cached_property
    def v(self) -> Matrix:
        """V_h(s) as `[h][s]`, H rows."""
        return tuple(layer.fractions() for layer in self._v)

    @cached_property
    def q(self) -> Table:
        """Q_h(s,a) as `[h][s][a]`."""
        return tuple(by_state(layer.fractions(), self._mdp.sizes.actions) for layer in self._q)

    @cached_property
    def expected_return(self) -> Fraction:
        """The mean of V over the start law."""
        return self._v[0].means([list(enumerate(self._mdp.start))]).fractions()[0]

    @cached_property
    def best_actions(self) -> Staged[int]:
        """`[h][s]`: every action that maximises Q."""
        stages = [by_state(layer.numerators, self._mdp.sizes.actions) for layer in self._q]
        return tuple(
            tuple(
                tuple(a for a, x in enumerate(row) if x == top) for row, top in zip(rows, map(max, rows), strict=True)
            )
            for rows in stages
        )

    @property
    def greedy_policy(self) -> tuple[Actions, ...]:
        """`[h][s]`: the lowest action that maximises Q."""
        return tuple(tuple(actions[0] for actions in layer) for layer in self.best_actions)

    def after(self, stage: int) -> Vector:
        """V at the next stage; 0 after the last."""
        return self.v[stage + 1] if stage + 1 < len(self.v) else (ZERO,) * len(self.v[0])


def policy_values(mdp: EpisodicMDP, rewards: Array, policy: Array) -> Values:
    """V^π and Q^π, by V_h(s) = Σ_a π_h(a|s) Q_h(s,a)."""
    laws, actions = action_laws(policy, mdp.sizes), mdp.sizes.actions
    return _backward(
        mdp, rewards, lambda h, q: q.means(list(enumerate(law, s * actions)) for s, law in enumerate(laws[h]))
    )


def optimal_values(mdp: EpisodicMDP, rewards: Array) -> Values:
    """V* and Q*, by V*_h(s) = max_a Q*_h(s,a)."""
    actions = mdp.sizes.actions
    return _backward(
        mdp, rewards, lambda h, q: Unreduced(list(map(max, by_state(q.numerators, actions))), q.denominator)
    )


def suboptimality(mdp: EpisodicMDP, rewards: Array, policy: Array) -> Fraction:
    """E[V*_1(s) − V^π_1(s)] over the start law: a policy is ε-optimal if this is at most ε (Section 3)."""
    return optimal_values(mdp, rewards).expected_return - policy_values(mdp, rewards, policy).expected_return


def _backward(mdp: EpisodicMDP, rewards: Array, value: Callable[[int, Unreduced], Unreduced]) -> Values:
    """Q_h = r_h + P_h V_{h+1} and V_h = value(h, Q_h), from V_{H+1} = 0."""
    table = as_table(rewards, mdp.sizes)
    v, q = [Unreduced.of([ZERO] * mdp.sizes.states)], []
    for h in reversed(range(mdp.sizes.horizon)):
        q.append(Unreduced.of(r for row in table[h] for r in row) + v[-1].expected_next(mdp.transitions[h]))
        v.append(value(h, q[-1]))
    return Values(mdp, v[:0:-1], q[::-1])
