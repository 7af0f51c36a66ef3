"""Values of policies in float64. A further first axis of `rewards` is a batch."""

import numpy as np

from pacmdp.errors import AccuracyError
from pacmdp.fast.elimination import solve_discounted
from pacmdp.fast.inputs import rewards_array
from pacmdp.model.arrays import Array
from pacmdp.model.kernel import Kernel
from pacmdp.model.mdp import MDP, as_policy, is_deterministic, kernel_of, probabilities
from pacmdp.numeric.compiled import compiled
from pacmdp.numeric.floats import Floats, Integers, to_floats


def policy_weights(model: MDP | Kernel, policy: Array) -> Floats:
    """π(a|s) as an (S, A) array."""
    checked = as_policy(policy, model.states, model.actions)
    return to_floats(probabilities(checked, model.actions))


def chain(model: MDP | Kernel, policy: Array) -> Floats:
    kernel = kernel_of(model)
    plain = type(policy) is np.ndarray and policy.dtype == np.int64 and policy.shape == (kernel.states,)
    if plain and len(rows := _gather(kernel.floats, np.ascontiguousarray(policy))):
        return rows
    checked = as_policy(policy, kernel.states, kernel.actions)
    if is_deterministic(checked):
        return _gather(kernel.floats, np.array(checked))
    return mixed_chain(kernel.floats, to_floats(checked))


def mixed_chain(transitions: Floats, weights: Floats) -> Floats:
    mixed: Floats = (weights[:, None, :] @ transitions)[:, 0]
    return mixed


def stopping_rate(mdp: MDP, smallest: float = 1e-150) -> float:
    if mdp.float_rate < smallest:
        raise AccuracyError("γ is too close to 1 for this quantity in float64; use the exact backend")
    return mdp.float_rate


def discounted_sums(mdp: MDP, matrix: Floats, rewards: Floats) -> Floats:
    """(I − γ·matrix)⁻¹ applied along the last axis of `rewards`."""
    if rewards.ndim == 1:
        return solve_discounted(matrix, mdp.float_gamma, stopping_rate(mdp), rewards[:, None])[:, 0]
    return solve_discounted(matrix, mdp.float_gamma, stopping_rate(mdp), rewards.T).T


def resolvent(mdp: MDP, policy: Array) -> Floats:
    return discounted_sums(mdp, chain(mdp, policy), np.eye(mdp.states)).T


def value(mdp: MDP, policy: Array, reward: Array) -> Floats:
    """V for a reward of shape (S,), or for a batch of shape (R, S)."""
    return discounted_sums(mdp, chain(mdp, policy), rewards_array(reward, (mdp.states,), "reward"))


def action_value(mdp: MDP, policy: Array, rewards: Array) -> Floats:
    """Q for rewards of shape (S, A) or (R, S, A)."""
    paid = rewards_array(rewards, (mdp.states, mdp.actions))
    on_policy = (paid * policy_weights(mdp, policy)).sum(axis=-1)
    expected = discounted_sums(mdp, chain(mdp, policy), on_policy) @ mdp.transitions.floats.reshape(-1, mdp.states).T
    return paid + mdp.float_gamma * expected.reshape(paid.shape)


def discounted_occupancy(mdp: MDP, policy: Array) -> Floats:
    return stopping_rate(mdp) * resolvent(mdp, policy)


@compiled
def _gather(transitions: Floats, policy: Integers) -> Floats:
    """P^π, or an empty array if some action is out of range."""
    states, actions, _ = transitions.shape
    rows = np.empty((states, states))
    for s in range(states):
        if not 0 <= policy[s] < actions:
            return rows[:0]
        row = transitions[s, policy[s]]
        for j in range(states):
            rows[s, j] = row[j]
    return rows
