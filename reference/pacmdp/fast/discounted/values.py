"""Values of policies in float64. A further first axis of `rewards` is a batch."""

import numpy as np

from pacmdp.errors import AccuracyError
from pacmdp.fast.elimination import solve_leaky
from pacmdp.fast.inputs import rewards_array
from pacmdp.model.arrays import Array
from pacmdp.model.kernel import Kernel
from pacmdp.model.mdp import MDP, as_policy, is_deterministic, kernel_of, probabilities
from pacmdp.numeric.floats import UNIT_ROUNDOFF, Floats, Integers, to_floats


def policy_weights(model: MDP | Kernel, policy: Array) -> Floats:
    """π(a|s) as an (S, A) array."""
    checked = as_policy(policy, model.states, model.actions)
    return to_floats(probabilities(checked, model.actions))


def chain(model: MDP | Kernel, policy: Array) -> Floats:
    kernel, checked = kernel_of(model), as_policy(policy, model.states, model.actions)
    if is_deterministic(checked):
        rows: Floats = kernel.floats[np.arange(kernel.states), np.array(checked)]
        return rows
    return mixed_chain(kernel.floats, to_floats(checked))


def mixed_chain(transitions: Floats, weights: Floats) -> Floats:
    mixed: Floats = (weights[:, None, :] @ transitions)[:, 0]
    return mixed


def stopping_rate(mdp: MDP, smallest: float = 1e-150) -> float:
    """1 − γ, subtracted before rounding."""
    rate = float(1 - mdp.gamma)
    if rate < smallest:
        raise AccuracyError("γ is too close to 1 for this quantity in float64; use the exact backend")
    return rate


def discounted_sums(mdp: MDP, matrix: Floats, rewards: Floats) -> Floats:
    """(I − γ·matrix)⁻¹ applied along the last axis of `rewards`."""
    leak = np.full(mdp.states, stopping_rate(mdp))
    columns = solve_leaky(float(mdp.gamma) * matrix, leak, rewards.reshape(-1, mdp.states).T)
    return columns.T.reshape(rewards.shape)


def resolvent(mdp: MDP, policy: Array) -> Floats:
    return discounted_sums(mdp, chain(mdp, policy), np.eye(mdp.states)).T


def value(mdp: MDP, policy: Array, reward: Array) -> Floats:
    """V for a reward of shape (S,), or for a batch of shape (R, S)."""
    return discounted_sums(mdp, chain(mdp, policy), rewards_array(reward, (mdp.states,), "reward"))


def action_value(mdp: MDP, policy: Array, rewards: Array) -> Floats:
    """Q for rewards of shape (S, A) or (R, S, A)."""
    paid = rewards_array(rewards, (mdp.states, mdp.actions))
    on_policy = (paid * policy_weights(mdp, policy)).sum(axis=-1)
    return _backup(mdp, paid, discounted_sums(mdp, chain(mdp, policy), on_policy))


def optimal_policy(mdp: MDP, rewards: Array) -> Integers:
    """An optimal policy for each reward. Actions within rounding error tie, and the lowest wins."""
    return _greedy(_optimal_action_value(mdp, rewards))


def optimal_value(mdp: MDP, rewards: Array) -> Floats:
    best: Floats = _optimal_action_value(mdp, rewards).max(axis=-1)
    return best


def discounted_occupancy(mdp: MDP, policy: Array) -> Floats:
    return stopping_rate(mdp) * resolvent(mdp, policy)


def _backup(mdp: MDP, rewards: Floats, v: Floats) -> Floats:
    expected = v @ mdp.transitions.floats.reshape(-1, mdp.states).T
    return rewards + float(mdp.gamma) * expected.reshape(rewards.shape)


def _good_enough(q: Floats) -> Floats:
    """Action values have relative error near S·u, so anything above this may be the best."""
    level: Floats = q.max(axis=-1) * (1 - 4 * (q.shape[-2] + 4) * UNIT_ROUNDOFF)
    return level


def _greedy(q: Floats) -> Integers:
    return np.asarray(np.argmax(q >= _good_enough(q)[..., None], axis=-1), dtype=np.int64)


def _optimal_action_value(mdp: MDP, rewards: Array) -> Floats:
    stopping_rate(mdp, smallest=1e-12)
    paid, states = rewards_array(rewards, (mdp.states, mdp.actions)), np.arange(mdp.states)

    def iterate(reward: Floats, policy: Integers) -> Floats:
        tried = set()
        while True:
            tried.add(policy.tobytes())
            v = discounted_sums(mdp, mdp.transitions.floats[states, policy], reward[states, policy])
            q = _backup(mdp, reward, v)
            policy = np.where(q[states, policy] >= _good_enough(q), policy, q.argmax(axis=1))
            if policy.tobytes() in tried:
                return q

    batch = paid.reshape(-1, mdp.states, mdp.actions)
    uniform = discounted_sums(mdp, mdp.transitions.floats.mean(axis=1), batch.mean(axis=2))
    return np.array(list(map(iterate, batch, _backup(mdp, batch, uniform).argmax(axis=2)))).reshape(paid.shape)
