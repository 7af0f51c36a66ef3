"""One row of an alternative: the best trade between its mean of a vector and its KL cost.

Every optimal row has the form q_j ∝ p_j / (slack + max v - v_j). When the slack is 0, the mass
left over goes to argmax v, which is then outside the support of p.
"""

import math

import numpy as np

from pacmdp.numeric.compiled import compiled
from pacmdp.numeric.floats import Floats

_MAX_ITERATIONS = 100


@compiled
def normalising_slack(masses: Floats, drops: Floats) -> float:
    """The least slack ≥ 0 with Σ masses / (slack + drops) ≤ 1."""
    slack = total = mean = 0.0
    for j in range(len(masses)):
        slack = max(slack, masses[j] - drops[j])
        total += masses[j]
        mean += masses[j] * drops[j]
    slack = max(slack, total - mean / total)
    # The reciprocal of the sum is concave, so Newton's steps rise to the root without passing it.
    for _ in range(_MAX_ITERATIONS):
        total = slope = 0.0
        for j in range(len(masses)):
            if masses[j] > 0:
                inverse = 1 / (slack + drops[j])
                total += masses[j] * inverse
                slope += masses[j] * inverse * inverse
        if total <= 1 + 1e-15:
            break
        slack += total * (total - 1) / slope
    return slack


@compiled
def tilted(rows: Floats, prices: Floats, values: Floats) -> Floats:
    """For each s, the q that maximises q·values - prices[s]·KL(rows[s] ‖ q). Prices are > 0."""
    size = len(values)
    best = 0
    for j in range(size):
        if values[j] > values[best]:
            best = j
    result = np.zeros((size, size))
    drops = np.zeros(size)
    for s in range(size):
        for j in range(size):
            drops[j] = (values[best] - values[j]) / prices[s]
        slack = normalising_slack(rows[s], drops)
        total = 0.0
        for j in range(size):
            if rows[s, j] > 0:
                result[s, j] = rows[s, j] / (slack + drops[j])
                total += result[s, j]
        if slack == 0 and total < 1:
            result[s, best] += 1 - total
        else:
            for j in range(size):
                result[s, j] /= total
    return result


@compiled
def ball_maxima(rows: Floats, radii: Floats, values: Floats, slacks: Floats, maximisers: Floats) -> Floats:
    """For each s, a tight upper bound on q·values over KL(rows[s] ‖ q) ≤ radii[s].

    The bound is η - exp(Σ_j p_j log(η - values_j) - radius) at η = max values + slacks[s].
    Writes the slacks and the maximising rows.
    """
    size = len(values)
    best = 0
    for j in range(size):
        if values[j] > values[best]:
            best = j
    top = values[best]
    bounds = np.zeros(size)
    for s in range(size):
        mean = 1e-100
        for j in range(size):
            mean += rows[s, j] * (top - values[j])
        # The row's KL falls as the slack grows: Newton on the logs of both, inside a bracket.
        below, above = math.log(mean) - 36, math.log(mean) + 36
        position = min(max(math.log(slacks[s]), below), above)
        slack = log_mean = 0.0
        for _ in range(_MAX_ITERATIONS):
            slack = math.exp(position)
            log_mean = lost = square = kept = 0.0
            for j in range(size):
                if rows[s, j] > 0:
                    ratio = (top - values[j]) / slack
                    log_mean += rows[s, j] * math.log1p(ratio)
                    kept += rows[s, j] / (1 + ratio)
                    lost += rows[s, j] * ratio / (1 + ratio)
            for j in range(size):
                if rows[s, j] > 0:
                    square += rows[s, j] * (slack / (slack + (top - values[j])) - kept) ** 2
            spent = max(log_mean + (math.log1p(-lost) if lost < 0.5 else math.log(kept)), 1e-300)
            excess = math.log(spent / radii[s])
            if abs(excess) < 1e-4 or above - below < 1e-2:
                break
            if excess > 0:
                below = position
            else:
                above = position
            position += excess * spent * kept / square
            if not below < position < above:
                position = (below + above) / 2
        slacks[s] = slack
        bounds[s] = top - slack * math.expm1(log_mean - radii[s])
        scale, total = slack * math.exp(log_mean - radii[s]), 0.0
        for j in range(size):
            maximisers[s, j] = scale * rows[s, j] / (slack + (top - values[j]))
            total += maximisers[s, j]
        maximisers[s, best] += max(1 - total, 0.0)
        for j in range(size):
            maximisers[s, j] /= max(total, 1.0)
    return bounds
