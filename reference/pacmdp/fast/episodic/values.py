"""Backward induction in float64. Rewards have shape (H, S, A), or (R, H, S, A) for a stack of them.

For rewards of one sign, each value has relative error at most H·(S + A + 2)·2⁻⁵³ to first order.
"""

from dataclasses import dataclass

import numpy as np

from pacmdp.fast.episodic import shapes
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import EpisodicMDP
from pacmdp.numeric.floats import Floats, Integers


@dataclass(frozen=True)
class Values:
    """With a stack of rewards, each array has that axis first."""

    v: Floats
    """(H, S)."""
    q: Floats
    """(H, S, A)."""
    expected_return: Floats
    """The mean of V over the start law."""

    @property
    def greedy_policy(self) -> Integers:
        """(H, S): the lowest action that maximises Q. Rounding may break an exact tie."""
        policy: Integers = self.q.argmax(axis=-1)
        return policy


def optimal_values(mdp: EpisodicMDP, rewards: Array) -> Values:
    """V* and Q*."""
    return _backward(mdp, rewards, None)


def policy_values(mdp: EpisodicMDP, rewards: Array, policy: Array) -> Values:
    """V^π and Q^π, for actions of shape (H, S) or probabilities of shape (H, S, A)."""
    return _backward(mdp, rewards, shapes.action_laws(policy, mdp.sizes))


def suboptimality(mdp: EpisodicMDP, rewards: Array, policy: Array) -> float:
    """E[V*_1 − V^π_1] for one reward, as the return of π under the rewards V* − Q*: never negative."""
    best = optimal_values(mdp, shapes.finite(rewards, "rewards", mdp.sizes.shape))
    return float(policy_values(mdp, best.v[..., None] - best.q, policy).expected_return)


def _backward(mdp: EpisodicMDP, rewards: Array, policy: Floats | None) -> Values:
    horizon, states, actions = mdp.sizes.shape
    given = shapes.finite(rewards, "rewards", mdp.sizes.shape, batched=True)
    # Actions before states, and rewards last: NumPy reduces over a short last axis slowly.
    q = (given.transpose(1, 3, 2, 0) if given.ndim == 4 else given.transpose(0, 2, 1)).copy()
    v = np.zeros((horizon + 1, *q.shape[2:]))
    by_state = (states, actions, *q.shape[3:])
    for h in reversed(range(horizon)):
        layer = q[h]
        if h < horizon - 1:
            layer += mdp.transitions[h].floats.reshape(-1, states).dot(v[h + 1]).reshape(by_state).swapaxes(0, 1)
        if policy is None:
            np.maximum.reduce(layer, out=v[h])
        else:
            np.einsum("sa,as...->s...", policy[h], layer, out=v[h])
    if given.ndim == 4:
        return Values(v[:-1].transpose(2, 0, 1), q.transpose(3, 0, 2, 1), mdp.start_floats.dot(v[0]))
    return Values(v[:-1], q.transpose(0, 2, 1), mdp.start_floats.dot(v[0]))
