"""The least circulation that meets given demands, by a simplex method that starts from the last plan's basis.

This is line 2 of Algorithm 1: minimise Σn over n ≥ c with inflow = outflow at every state, and ω = n/Σn.
Callers only steer by the answer, or check it, so floats will do. From one plan to the next the basis rarely changes.
The unknowns are the surpluses n − c, each scaled by its pair's chance of leaving its state.
"""

from typing import Final

import numpy as np

from pacmdp.numeric.compiled import compiled_sums
from pacmdp.numeric.floats import Floats, Integers

NO_PAIR: Final = -1
"""In a basis: the row is held by its artificial variable."""
_NOISE: Final = 1e-11
_CANCELLED: Final = 1e-13
"""A sum this far below its terms is taken for 0, so that rounding error is never chosen as a pivot."""
_CRUMB: Final = 1e-6
_WORST_IMBALANCE: Final = 1e-6


@compiled_sums
def least_flow(model: Floats, demands: Floats, basis: Integers, flow: Floats) -> bool:
    """Write n into `flow` (S, A) and the optimal pairs into `basis` (S,). False if rounding defeated it."""
    states, actions = demands.shape
    pairs = states * actions
    columns, leaving = _scaled_columns(model)
    right, traffic = np.zeros(states), np.zeros(states)
    for s in range(states):
        for a in range(actions):
            flow[s, a] = demands[s, a]
            _send(demands[s, a] * leaving[s * actions + a], columns, s * actions + a, right, traffic)

    # One balance equation follows from the others. Dropping the busiest state's loses least accuracy.
    root = 0
    for k in range(states):
        if traffic[k] > traffic[root]:
            root = k
    right[root] = 0.0
    costs = np.zeros(pairs)
    for j in range(pairs):
        columns[j, root] = 0.0
        if leaving[j] > 0:
            costs[j] = 1 / leaving[j]

    inverse = _factorise(columns, basis)
    if not _optimise(columns, costs, right, traffic, basis, inverse):
        return False
    surpluses = np.empty(states)
    _times(inverse, right, surpluses)
    for i in range(states):
        j = basis[i]
        if j != NO_PAIR and surpluses[i] > 0:
            flow[j // actions, j % actions] += surpluses[i] * costs[j]
            _send(surpluses[i], columns, j, right, traffic)
    balanced = True
    for k in range(states):
        balanced &= abs(right[k]) <= _WORST_IMBALANCE * traffic[k]
    return balanced


@compiled_sums
def _scaled_columns(model: Floats) -> tuple[Floats, Floats]:
    """Each pair's outflow less inflow per departure, and its chance of departing.

    That chance is a sum over the other states, since 1 − P(s|s,a) would lose a rare exit.
    """
    states, actions, _ = model.shape
    columns, leaving = np.empty((states * actions, states)), np.empty(states * actions)
    for s in range(states):
        for a in range(actions):
            j, total = s * actions + a, 0.0
            for k in range(states):
                total += model[s, a, k] * (k != s)
            scale = -1 / total if total > 0 else 0.0
            for k in range(states):
                columns[j, k] = scale * model[s, a, k]
            columns[j, s], leaving[j] = total > 0, total
    return columns, leaving


@compiled_sums
def _send(moved: float, columns: Floats, pair: int, right: Floats, traffic: Floats) -> None:
    for k in range(len(right)):
        right[k] -= moved * columns[pair, k]
        traffic[k] += moved * abs(columns[pair, k])


@compiled_sums
def _factorise(columns: Floats, basis: Integers) -> Floats:
    """The inverse of the basis, less any of its pairs that have become dependent."""
    states = len(basis)
    inverse, wanted, direction = np.zeros((states, states)), np.empty_like(basis), np.empty(states)
    for i in range(states):
        inverse[i, i], wanted[i], basis[i] = 1.0, basis[i], NO_PAIR
    for j in wanted:
        if j != NO_PAIR:
            _times(inverse, columns[j], direction)
            row, largest = -1, 1e-7
            for i in range(states):
                if basis[i] == NO_PAIR and abs(direction[i]) > largest:
                    row, largest = i, abs(direction[i])
            if row >= 0:
                _pivot(inverse, direction, row)
                basis[row] = j
    return inverse


@compiled_sums
def _optimise(columns: Floats, costs: Floats, right: Floats, traffic: Floats, basis: Integers, inverse: Floats) -> bool:
    """Dual steps, on costs raised to make the basis dual feasible, then primal steps on the true costs."""
    pairs, states = columns.shape
    reduced, slopes = np.empty(pairs), np.empty(pairs)
    levels, direction, prices = np.empty(states), np.empty(states), np.empty(states)
    dual = True
    for iteration in range(50 * states + 50):
        _times(inverse, right, levels)
        if iteration == 0 or not dual:
            for k in range(states):
                prices[k] = 0.0
            for i in range(states):
                if basis[i] != NO_PAIR:
                    for k in range(states):
                        prices[k] += costs[basis[i]] * inverse[i, k]
            _times(columns, prices, reduced)
            for j in range(pairs):
                reduced[j] = costs[j] - reduced[j]
        row = entering = -1
        if dual:
            worst = 0.0
            for i in range(states):
                excess = abs(levels[i]) if basis[i] == NO_PAIR else -levels[i]
                if excess > worst and excess > _NOISE * _size(inverse[i], traffic):
                    row, worst = i, excess
            if row < 0:
                dual = False
                continue
            _times(columns, inverse[row], slopes)
            sign = 1.0 if levels[row] > 0 else -1.0
            step = np.inf
            for i in range(states):
                if basis[i] != NO_PAIR:  # exact values, where rounding might bring a pair in twice
                    slopes[basis[i]], reduced[basis[i]] = i == row, 0.0
            for j in range(pairs):
                # The added crumb makes a large pivot win a near tie.
                slope, slack = sign * slopes[j], max(reduced[j], 0.0) + _CRUMB * costs[j]
                if slope > 0 and slack < step * slope and slope > _NOISE * _size(inverse[row], columns[j]):
                    entering, step = j, slack / slope
            if entering < 0:
                return False
            step = max(reduced[entering], 0.0) / abs(slopes[entering])
            for j in range(pairs):
                reduced[j] = max(reduced[j], 0.0) - step * sign * slopes[j]
            _times(inverse, columns[entering], direction)
        else:
            best = 0.0
            for j in range(pairs):
                if reduced[j] < best and -reduced[j] > 1e-9 * (costs[j] + _size(prices, columns[j])):
                    entering, best = j, reduced[j]
            if entering < 0:
                return True
            _times(inverse, columns[entering], direction)
            step = np.inf
            for i in range(states):
                slope = abs(direction[i]) if basis[i] == NO_PAIR else direction[i]
                slack = max(levels[i], 0.0)
                if slope > 0 and slack < step * slope and slope > _NOISE * _size(inverse[i], columns[entering]):
                    row, step = i, slack / slope
            if row < 0:
                return False
        _pivot(inverse, direction, row)
        basis[row] = entering
    return False


@compiled_sums
def _pivot(inverse: Floats, direction: Floats, row: int) -> None:
    kept, scale = inverse[row], 1 / direction[row]
    for k in range(len(kept)):
        kept[k] *= scale
    for i in range(len(kept)):
        factor = direction[i]
        if i != row and factor != 0:
            for k in range(len(kept)):
                entry = inverse[i, k] - factor * kept[k]
                inverse[i, k] = entry if abs(entry) > _CANCELLED * abs(inverse[i, k]) else 0.0


@compiled_sums
def _times(matrix: Floats, vector: Floats, result: Floats) -> None:
    for i in range(len(result)):
        total = size = 0.0
        for k in range(len(vector)):
            term = matrix[i, k] * vector[k]
            total += term
            size += abs(term)
        result[i] = total if abs(total) > _CANCELLED * size else 0.0


@compiled_sums
def _size(left: Floats, right: Floats) -> float:
    """The sum of the terms' sizes in left·right, which is the scale of its rounding error."""
    total = 0.0
    for k in range(len(left)):
        total += abs(left[k] * right[k])
    return total
