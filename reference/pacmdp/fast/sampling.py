"""Binomial, multinomial and hypergeometric draws that keep their law for counts up to 2⁶³ − 1.

NumPy's do not: its binomial has the wrong variance from about 10¹⁴ trials, its multinomial leaks counts
into cells of probability 0, and its hypergeometric stops at 10⁹. Nothing here approximates one law by
another. The only error is that probabilities are float64.
"""

from typing import Final

import numpy as np
from numpy.random import Generator

from pacmdp.numeric.compiled import compiled
from pacmdp.numeric.floats import Floats, Integers

MAX_COUNT: Final = 2**63 - 1
# The library is trusted only where it inverts the distribution function, starting from (1 − p)ⁿ with a
# relative error of n·2⁻⁵³. Its rejection sampler for larger means has wrong Stirling terms before NumPy 2.5.
_LIBRARY_TRIALS: Final = 10**7
_LIBRARY_MEAN: Final = 30.0


@compiled
def binomial(rng: Generator, trials: int, success: float, failure: float) -> int:
    """The successes in `trials` trials, with odds `success : failure`.

    Two weights are taken because 1 − p cannot hold a small chance of failure. A large draw counts the
    uniforms below p: an order statistic near p is Beta distributed, and settles all those on one side of it.
    """
    found, sign = 0, 1
    while trials > 0:
        if success > failure:
            found += sign * trials
            sign, success, failure = -sign, failure, success
        if success == 0.0:
            break
        chance = success / (success + failure)
        if trials <= _LIBRARY_TRIALS and trials * chance <= _LIBRARY_MEAN:
            return found + sign * rng.binomial(trials, chance)
        rank = max(1, int(trials * chance))
        below = rng.standard_gamma(float(rank))
        point = below / (below + rng.standard_gamma(float(trials - rank + 1)))
        if point <= chance:
            found += sign * rank
            trials, success, failure = trials - rank, chance - point, 1.0 - chance
        else:
            trials, success, failure = rank - 1, chance, point - chance
    return found


@compiled
def multinomial(rng: Generator, trials: int, weights: Floats) -> Integers:
    """How `trials` independent draws fall on cells with these non-negative weights, not all 0."""
    counts = np.zeros(len(weights), dtype=np.int64)
    later = np.zeros(len(weights))
    for cell in range(len(weights) - 1, 0, -1):
        later[cell - 1] = later[cell] + weights[cell]
    for cell in range(len(weights)):
        if trials > 0 and weights[cell] > 0.0:
            counts[cell] = binomial(rng, trials, weights[cell], later[cell])
            trials -= counts[cell]
    return counts


@compiled
def subsample(rng: Generator, counts: Integers, size: int) -> Integers:
    """The counts by cell of `size` items drawn without replacement from `counts`.

    Tossing one coin for each item gives a uniform subset of about that size. The surplus is then drawn from
    inside it, or the shortfall from outside, in the same way.
    """
    chosen, pool, heads = np.zeros_like(counts), counts.copy(), np.zeros_like(counts)
    while size > 0:
        others = max(pool.sum() - size, 0)
        for cell in range(len(pool)):
            heads[cell] = binomial(rng, pool[cell], float(size), float(others))
        enough = others == 0 or heads.sum() <= size
        for cell in range(len(pool)):
            chosen[cell] += heads[cell] if enough else 0
            pool[cell] = pool[cell] - heads[cell] if enough else heads[cell]
        size = 0 if others == 0 else size - heads.sum() if enough else size
    return chosen
