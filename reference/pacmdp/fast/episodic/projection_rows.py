"""Eq. 13 for one row (h, s, a): the law nearest in KL to given weights inside a box."""

import math
from typing import Final

from pacmdp.numeric.floats import Floats
from pacmdp.numeric.in_place import compiled_in_place

_SUM_ERROR: Final = 4e-16
_WARM_PASSES: Final = 3
# Late in a run every ratio is this close to 1, where five terms of a series are exact in float64.
_NEAR: Final = 2.0**-11


@compiled_in_place
def near_log(x: float) -> float:
    y = x - 1.0
    if abs(y) > _NEAR:
        return math.log(x)
    return y * (1.0 - y * (1 / 2 - y * (1 / 3 - y * (1 / 4 - y * (1 / 5)))))


@compiled_in_place
def near_exp(x: float) -> float:
    if abs(x) > _NEAR:
        return math.exp(x)
    return 1.0 + x * (1.0 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24))))


@compiled_in_place
def fit_row(
    row: int, weights: Floats, lower: Floats, upper: Floats, scales: Floats, law: Floats, free: Floats
) -> float:
    """Set law[row] = clip(k·weights, lower[row], upper[row]) with k such that it sums to 1.

    k is searched from scales[row] and left there. free[row] is the law on its unclipped entries, 0 elsewhere.
    Returns exp(−KL(law[row] ‖ weights)).
    """
    states = len(weights)
    scale: float = scales[row]
    # Newton on the piecewise linear sum. It is exact once the clipped entries stop changing.
    found = False
    for _ in range(_WARM_PASSES):
        clipped, loose = 0.0, 0.0
        for s in range(states):
            wanted = scale * weights[s]
            entry = min(max(wanted, lower[row, s]), upper[row, s])
            inside = entry == wanted
            law[row, s] = entry
            free[row, s] = entry if inside else 0.0
            clipped += 0.0 if inside else entry
            loose += weights[s] if inside else 0.0
        found = abs(clipped + scale * loose - 1.0) <= _SUM_ERROR * states
        if found or loose == 0.0 or clipped >= 1.0:
            break
        scale = (1.0 - clipped) / loose
    if not found:
        scale = _fix_variables(row, weights, lower, upper, law, free, scale)
    scales[row] = scale
    excess = 0.0
    for s in range(states):
        if free[row, s] == 0.0:
            excess += law[row, s] * near_log(law[row, s] / (scale * weights[s]))
    return near_exp(-excess) / scale


@compiled_in_place
def _fix_variables(
    row: int, weights: Floats, lower: Floats, upper: Floats, law: Floats, free: Floats, scale: float
) -> float:
    """The same search with no warm start. Each pass pins the side that is violated more, for good."""
    states = len(weights)
    for s in range(states):
        free[row, s] = 1.0
    while True:
        left, loose = 1.0, 0.0
        for s in range(states):
            if free[row, s] == 0.0:
                left -= law[row, s]
            else:
                loose += weights[s]
        if loose == 0.0:
            return scale
        if left > 0.0:
            scale = left / loose
        over, under = 0.0, 0.0
        for s in range(states):
            if free[row, s] != 0.0:
                wanted = scale * weights[s] if left > 0.0 else 0.0
                over += max(wanted - upper[row, s], 0.0)
                under += max(lower[row, s] - wanted, 0.0)
        for s in range(states):
            if free[row, s] != 0.0:
                wanted = scale * weights[s] if left > 0.0 else 0.0
                law[row, s] = min(max(wanted, lower[row, s]), upper[row, s])
                pinned = wanted > upper[row, s] if over > under else wanted < lower[row, s]
                free[row, s] = 0.0 if pinned else law[row, s]
        if not (over > 0.0 or under > 0.0):
            return scale
