"""Local search for a cheap alternative. It finds the witnesses and proves nothing."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pacmdp.fast.characteristic.cases import Case
from pacmdp.fast.characteristic.rows import tilted
from pacmdp.fast.divergences import kl_rows
from pacmdp.numeric.floats import Floats

_MAX_ROUNDS = 60
_LEAST_PRICE = 1e-14


class Alternative(NamedTuple):
    """Rows `[s][s']` for the case's policy whose gap exceeds 2ε by a little more than rounding."""

    case: Case
    rows: Floats
    cost: float


class Outcome(NamedTuple):
    """What some rows do in a case."""

    rows: Floats
    visits: Floats
    values: Floats
    gap: float


def outcome(case: Case, rows: Floats) -> Outcome:
    resolvent = case.chain.resolvent(rows)
    visits = resolvent[case.start]
    reward = case.best_reward(visits)
    return Outcome(rows, visits, resolvent @ reward, float(reward @ (visits - case.visits)))


def cost(case: Case, rows: Floats) -> float:
    """Σ_s ω(s, π(s)) KL(P_s ‖ Q_s), the objective of Eq. 2."""
    return float(case.chain.weights @ kl_rows(case.chain.rows, rows))


def first_alternative(case: Case, reward: Floats, accuracy: float) -> Alternative | None:
    """Descends from the model itself or, failing that, from sending every row to one state."""
    chain = case.chain
    found = descend(case, case.visits, chain.visits @ reward, accuracy)
    if found is None:
        extremes = chain.identity[case.start] + chain.identity * (chain.gamma / (1 - chain.gamma))
        sink = chain.identity[case.gains(extremes).sum(axis=1).argmax()]
        found = shorten(case, np.tile(sink, (len(sink), 1)))
        return found and polish(case, found.rows, accuracy)
    return found


def polish(case: Case, rows: Floats, accuracy: float) -> Alternative:
    """The local optimum near rows that are an alternative already."""
    seen = outcome(case, rows)
    given = Alternative(case, rows, cost(case, rows))
    found = descend(case, seen.visits, seen.values, accuracy)
    return found if found is not None and found.cost < given.cost else given


def descend(case: Case, visits: Floats, values: Floats, accuracy: float) -> Alternative | None:
    """Iterates the optimality condition: row s tilts towards V_Q in proportion to d_s / w_s.

    Starts from the visits and values of a guess. None if no tilt from there reaches the gap.
    """
    chain = case.chain
    best: Alternative | None = None
    step, reached = 1.0, -math.inf
    for _ in range(_MAX_ROUNDS):
        found = _tilt_to_gap(case, visits, values)
        if found.gap > chain.separation + chain.noise:
            price = cost(case, found.rows)
            previous = math.inf if best is None else best.cost
            if price < previous:
                best = Alternative(case, found.rows, price)
            else:
                step /= 2
            if abs(previous - price) <= accuracy * price or step < 0.05:
                break
        elif best is not None or found.gap <= reached + chain.noise:
            break
        reached = found.gap
        visits = visits + step * (found.visits - visits)
        values = values + step * (found.values - values)
    return best


def shorten(case: Case, rows: Floats) -> Alternative | None:
    """Moves along the line from the model through `rows` to where the gap is just over 2ε."""
    chain = case.chain
    direction = rows - chain.rows
    falling = direction < 0
    if not falling.any():
        return None
    farthest = min(float((chain.rows[falling] / -direction[falling]).min()) * (1 - 1e-14), 1e3)
    found = _cross(case, lambda t: chain.rows + t * direction, min(1.0, farthest), farthest)
    if found.gap <= chain.separation + chain.noise:
        return None
    return Alternative(case, found.rows, cost(case, found.rows))


def _tilt_to_gap(case: Case, visits: Floats, values: Floats) -> Outcome:
    chain = case.chain
    span = float(np.ptp(values))
    if span <= 0:
        return outcome(case, chain.rows)
    values = (values - values.max()) / span
    influence = np.maximum(visits, 1e-30)
    prices = chain.weights / influence
    variances = chain.rows @ values**2 - (chain.rows @ values) ** 2
    weighted = prices > 0
    slope = chain.gamma * span * (influence * variances)[weighted] @ (1 / prices[weighted])
    guess = min(chain.separation / max(float(slope), 1e-100), float(prices.max()))
    return _cross(
        case,
        lambda t: tilted(chain.rows, np.maximum(prices / t, _LEAST_PRICE), values),
        guess or 1.0,
        float(prices.max()) / _LEAST_PRICE or 1.0,
    )


def _cross(case: Case, path: Callable[[float], Floats], guess: float, limit: float) -> Outcome:
    """A point of the path just past the gap 2ε, or its end: secant steps inside a bracket."""
    margin = 2 * case.chain.noise + 1e-11 * case.chain.separation
    goal = case.chain.separation + 2 * margin
    below, above, position = 0.0, math.inf, guess
    last, last_gap = 0.0, 0.0
    past: Outcome | None = None
    for attempt in range(_MAX_ROUNDS):
        found = outcome(case, path(position))
        if abs(found.gap - goal) <= margin:
            return found
        if found.gap > goal:
            above, past = position, found
        elif position >= limit:
            break
        else:
            below = position
        rise = found.gap - last_gap
        secant = position + (goal - found.gap) * (position - last) / rise if rise else math.nan
        last, last_gap = position, found.gap
        if below < secant < above and (attempt < 8 or attempt % 2):
            position = min(secant, limit)
        elif past is None:
            position = min(16 * position, limit)
        else:
            position = math.sqrt(below * above) or above / 16
    return past or found
