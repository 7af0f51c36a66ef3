"""First-order guesses at a case's least cost, and at the reward that attains it. They only order the search."""

from typing import NamedTuple

import numpy as np

from pacmdp.fast.characteristic.cases import Case
from pacmdp.numeric.floats import Floats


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


def spread_guesses(case: Case) -> list[Guess]:
    """Every row moves a little inside its support, which costs (2ε)² over twice the spread as ε → 0.

    In a box, the corners are those where no single flip raises the spread, and their mirror images.
    """
    corners = case.high[None]
    if (case.low < case.high).any():
        form, width = spread_gradients(case, case.chain.identity), case.high - case.low
        raised = np.vstack([case.chain.identity, 1 - case.chain.identity]) > 0
        raised = np.where(raised, case.high, case.low) @ form > 0
        seeds = np.arange(len(raised))
        for _ in range(len(width)):
            slopes = np.where(raised, -2 * width, 2 * width) * (np.where(raised, case.high, case.low) @ form)
            gains = slopes + width**2 * form.diagonal()
            flips = gains.argmax(axis=1)
            rising = gains[seeds, flips] > 1e-9 * form.trace()
            if not rising.any():
                break
            raised[seeds, flips] ^= rising
        distinct = {row.tobytes(): row for row in np.vstack([raised, ~raised])}
        corners = np.where(list(distinct.values()), case.high, case.low)
    spreads = (spread_gradients(case, corners) * corners).sum(axis=1)
    costs = case.chain.separation**2 / np.maximum(2 * spreads, 1e-200)
    return list(map(Guess, costs.tolist(), corners))


def jump_guess(case: Case) -> Guess:
    """The row with most influence for its weight sends a little mass to the best state, at a cost linear in ε."""
    chain, weights = case.chain, _floored_weights(case)
    state = int((case.visits / weights).argmax())
    changes = chain.visits - chain.rows[state] @ chain.visits
    rewards = np.where(changes > 0, case.high, case.low)
    gains = chain.gamma * case.visits[state] * (rewards * changes).sum(axis=1)
    return Guess(float(weights[state] * chain.separation / max(gains.max(), 1e-200)), rewards[gains.argmax()])


def guesses(case: Case) -> list[Guess]:
    """The cheapest first."""
    return sorted([*spread_guesses(case), jump_guess(case)], key=lambda guess: guess.cost)


def _floored_weights(case: Case) -> Floats:
    return np.asarray(np.maximum(case.chain.weights, 1e-9 * case.chain.weights.max() + 1e-100))
