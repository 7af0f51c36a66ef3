"""First-order guesses at a case's least cost, and at the reward that attains it. They only order the search."""

from typing import NamedTuple

import numpy as np

from pacmdp.fast.characteristic.cases import Case
from pacmdp.numeric.floats import Floats

_ASCENTS = 4


class Guess(NamedTuple):
    cost: float
    reward: Floats


def spread_gradients(case: Case, rewards: Floats) -> Floats:
    """For each row r, half the gradient of the spread γ² Σ_s g_s² Var_s(Gr) / w_s."""
    chain = case.chain
    mass = (chain.gamma * case.visits) ** 2 / _floored_weights(case)
    values = rewards @ chain.visits.T
    values -= values.mean(axis=1, keepdims=True)
    pulled = values * (mass @ chain.rows) - (mass * (values @ chain.rows.T)) @ chain.rows
    return np.asarray(pulled @ chain.visits)


def spread_guess(case: Case) -> Guess:
    """Every row moves a little inside its support, which costs (2ε)² over twice the spread as ε → 0."""
    rewards = case.high[None]
    if (case.low < case.high).any():
        rewards = np.where(np.vstack([case.chain.identity, 1 - case.chain.identity]), case.high, case.low)
        for _ in range(_ASCENTS):
            rewards = np.where(spread_gradients(case, rewards) > 0, case.high, case.low)
    spreads = (spread_gradients(case, rewards) * rewards).sum(axis=1)
    return Guess(case.chain.separation**2 / max(2 * float(spreads.max()), 1e-200), rewards[spreads.argmax()])


def jump_guess(case: Case) -> Guess:
    """The row with most influence for its weight sends a little mass to the best state, at a cost linear in ε."""
    chain, weights = case.chain, _floored_weights(case)
    state = int((case.visits / weights).argmax())
    changes = chain.visits - chain.rows[state] @ chain.visits
    rewards = np.where(changes > 0, case.high, case.low)
    gains = chain.gamma * case.visits[state] * (rewards * changes).sum(axis=1)
    return Guess(float(weights[state] * chain.separation / max(gains.max(), 1e-200)), rewards[gains.argmax()])


def best_guess(case: Case) -> Guess:
    return min(spread_guess(case), jump_guess(case), key=lambda guess: guess.cost)


def _floored_weights(case: Case) -> Floats:
    return np.asarray(np.maximum(case.chain.weights, 1e-9 * case.chain.weights.max() + 1e-100))
