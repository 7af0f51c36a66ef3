"""Optimal values and policies in float64. A further first axis of `rewards` is a batch."""

from typing import Final

import numpy as np

from pacmdp.fast.discounted.values import discounted_sums, stopping_rate
from pacmdp.fast.inputs import rewards_array
from pacmdp.model.arrays import Array
from pacmdp.model.mdp import MDP
from pacmdp.numeric.compiled import compiled
from pacmdp.numeric.floats import UNIT_ROUNDOFF, Floats, Integers

_SLOWEST_WORTHWHILE_CONTRACTION: Final = 0.75


def optimal_policy(mdp: MDP, rewards: Array) -> Integers:
    """An optimal policy for each reward. Actions within rounding error tie, and the lowest wins."""
    q = _optimal_action_value(mdp, rewards)
    return np.asarray(np.argmax(q >= _good_enough(q)[..., None], axis=-1), dtype=np.int64)


def optimal_value(mdp: MDP, rewards: Array) -> Floats:
    q = _optimal_action_value(mdp, rewards)
    return _row_maxima(q.reshape(-1, mdp.actions)).reshape(q.shape[:-1])


def _good_enough(q: Floats) -> Floats:
    """Action values have relative error near S·u, so anything above this may be the best."""
    level: Floats = q.max(axis=-1) * (1 - 4 * (q.shape[-2] + 4) * UNIT_ROUNDOFF)
    return level


def _optimal_action_value(mdp: MDP, rewards: Array) -> Floats:
    """Value iteration settles a whole batch at once where the model mixes fast; policy iteration does the rest."""
    paid = rewards_array(rewards, (mdp.states, mdp.actions))
    batch = np.array(paid, order="C").reshape(-1, mdp.states * mdp.actions)
    q, settled = _sweeps(mdp, batch, np.zeros((len(batch), mdp.states)), 3)
    for i in () if settled.all() else np.flatnonzero(~settled):
        q[i] = _policy_iteration(mdp, batch[i : i + 1], q[i].reshape(mdp.states, -1).argmax(axis=1)).ravel()
    return q.reshape(paid.shape)


def _policy_iteration(mdp: MDP, reward: Floats, policy: Integers) -> Floats:
    transitions, paid = mdp.transitions.floats, reward.reshape(mdp.states, -1)
    states, tried = np.arange(mdp.states), set()
    while True:
        v = discounted_sums(mdp, transitions[states, policy], paid[states, policy])
        q: Floats = paid + mdp.float_gamma * (transitions @ v)
        if policy.tobytes() in tried or np.all(q[states, policy] >= _good_enough(q)):
            return q
        tried.add(policy.tobytes())
        # Looking twice as far each round crosses a long chain in few solves.
        ahead = _sweeps(mdp, reward, v[None], min(2 ** len(tried), mdp.states))[0].reshape(q.shape).argmax(axis=1)
        improved = np.where(q[states, policy] >= _good_enough(q), policy, q.argmax(axis=1))
        policy = improved if ahead.tobytes() in tried else ahead


def _sweeps(mdp: MDP, rewards: Floats, start: Floats, least: int) -> tuple[Floats, np.ndarray]:
    flat = mdp.transitions.floats.reshape(-1, mdp.states)
    return _relative_value_iteration(flat, rewards, mdp.float_gamma, stopping_rate(mdp, smallest=1e-12), start, least)


@compiled
def _relative_value_iteration(
    flat: Floats, rewards: Floats, gamma: float, rate: float, v: Floats, least: int
) -> tuple[Floats, np.ndarray]:
    """Estimates of Q* as (R, S·A), and which of them are right to rounding error.

    V* − v lies between the least and the greatest change of one sweep, over 1−γ (MacQueen's bounds).
    """
    count, states = v.shape
    settled, middle, widest, sweep = np.zeros(count, np.bool_), np.empty(count), np.inf, 0
    while True:
        q = np.dot(v, flat.T) if count > 1 else np.dot(flat, v[0]).reshape(1, -1)
        for i in range(count):
            for pair in range(len(flat)):
                q[i, pair] = rewards[i, pair] + gamma * q[i, pair]
        best = _row_maxima(q.reshape(count * states, -1)).reshape(count, states)
        before, widest, sweep = widest, 0.0, sweep + 1
        for i in range(count):
            low, high, floor, top = np.inf, -np.inf, np.inf, 0.0
            for s in range(states):
                low, high = min(low, best[i, s] - v[i, s]), max(high, best[i, s] - v[i, s])
                floor, top = min(floor, best[i, s]), max(top, best[i, s])
            middle[i] = (low + high) / 2
            settled[i] = high - low + 4 * UNIT_ROUNDOFF * top <= 2 * (states + 8) * UNIT_ROUNDOFF * low
            widest = max(widest, 0.0 if settled[i] else high - low)
            for s in range(states):
                best[i, s] -= floor
        v = best
        if widest == 0 or (sweep >= least and widest > _SLOWEST_WORTHWHILE_CONTRACTION * before):
            break
    for i in range(count):
        for pair in range(len(flat)):
            q[i, pair] += gamma * middle[i] / rate
    return q, settled


@compiled
def _row_maxima(rows: Floats) -> Floats:
    """NumPy is slow over a short last axis."""
    maxima = np.empty(len(rows))
    for i in range(len(rows)):
        largest = rows[i, 0]
        for j in range(1, rows.shape[1]):
            largest = max(largest, rows[i, j])
        maxima[i] = largest
    return maxima
