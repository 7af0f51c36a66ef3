"""Gaussian elimination on Markov chains, without a single subtraction.

Each pivot is rebuilt as a sum of outflows (Grassmann, Taksar and Heyman), so every entry of a result keeps
its relative accuracy however close γ is to 1 and however rare a transition is.
"""

from typing import Final

import numpy as np

from pacmdp.numeric.compiled import compiled, compiled_sums
from pacmdp.numeric.floats import Floats

_LARGEST_WITHOUT_LAPACK: Final = 20
_LARGEST_UNBLOCKED: Final = 64


def solve_discounted(chain: Floats, gamma: float, rate: float, right: Floats) -> Floats:
    """X = right + γ·chain·X, where `rate` is 1 − γ."""
    size = len(chain)
    if size <= _LARGEST_WITHOUT_LAPACK:
        return _solve_small(chain, gamma, rate, np.ascontiguousarray(right))
    if rate * size < 8:
        return solve_leaky(gamma * chain, np.full(size, rate), right)
    from scipy.linalg.lapack import dgetrf, dgetrs

    # LAPACK does subtract for its pivots, at a cost of 1/(1−γ) in accuracy, which is here well within the S of
    # the error bound. Given the transpose, whose columns are diagonally dominant, it swaps no rows.
    system = chain * -gamma
    system.flat[:: size + 1] += 1
    factors, order, _ = dgetrf(system.T, overwrite_a=True)
    solution: Floats = dgetrs(factors, order, right, trans=1)[0]
    return solution


@compiled
def _solve_small(chain: Floats, gamma: float, rate: float, right: Floats) -> Floats:
    solution = right.copy()
    eliminate(gamma * chain, np.full(len(chain), rate), solution)
    return solution


def solve_leaky(links: Floats, leak: Floats, right: Floats) -> Floats:
    """X = right + links·X, where row s of `links` sums to 1 − leak[s]. Its diagonal is never read."""
    size = len(leak)
    if size <= _LARGEST_UNBLOCKED:
        solution = np.array(right, order="C")
        eliminate(np.array(links, order="C"), np.array(leak), solution)
        return solution
    # Watch the chain on its second half only. The products are then large enough for BLAS.
    half = size // 2
    out, back = links[:half, half:], links[half:, :half]
    first = solve_leaky(
        links[:half, :half], leak[:half] + out.sum(axis=1), np.column_stack([out, leak[:half], right[:half]])
    )
    folded, rest = back @ first, size - half
    second = solve_leaky(
        links[half:, half:] + folded[:, :rest],
        leak[half:] + folded[:, rest],
        right[half:] + folded[:, rest + 1 :],
    )
    return np.vstack([first[:, rest + 1 :] + first[:, :rest] @ second, second])


@compiled_sums
def eliminate(links: Floats, leak: Floats, right: Floats) -> None:
    """`solve_leaky` in place: `right` becomes the solution, and the other two are spoilt."""
    size, width = right.shape
    for k in range(size - 1, -1, -1):
        pivot = leak[k]
        for j in range(k):
            pivot += links[k, j]
        leak[k] /= pivot
        for j in range(k):
            links[k, j] /= pivot
        for j in range(width):
            right[k, j] /= pivot
        for i in range(k):
            weight = links[i, k]
            if weight != 0.0:
                leak[i] += weight * leak[k]
                _add_multiple(links[i], weight, links[k], k)
                _add_multiple(right[i], weight, right[k], width)
    for k in range(size):
        for j in range(k):
            if links[k, j] != 0.0:
                _add_multiple(right[k], links[k, j], right[j], width)


@compiled
def stationary(chain: Floats) -> Floats:
    """The stationary law of an irreducible chain, which is spoilt."""
    size = len(chain)
    outflow = np.zeros(size)
    for k in range(size - 1, 0, -1):
        for j in range(k):
            outflow[k] += chain[k, j]
        for i in range(k):
            if chain[i, k] != 0.0:
                _add_multiple(chain[i], chain[i, k] / outflow[k], chain[k], k)
    law = np.zeros(size)
    law[0] = 1.0
    for k in range(1, size):
        inflow = 0.0
        for i in range(k):
            inflow += law[i] * chain[i, k]
        # Normalising at each step keeps masses that grow geometrically from overflowing.
        law[k] = inflow / (inflow + outflow[k])
        for i in range(k):
            law[i] *= outflow[k] / (inflow + outflow[k])
    return law


@compiled_sums
def _add_multiple(target: Floats, weight: float, source: Floats, count: int) -> None:
    for j in range(count):
        target[j] += weight * source[j]
