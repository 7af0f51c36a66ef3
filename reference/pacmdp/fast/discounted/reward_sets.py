"""Maximising linear functions over a reward set, in float64.

Every value is a dual objective, so it bounds the supremum from above whatever the search did. That lets
the certified code use these numbers to rule directions out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from pacmdp.errors import AccuracyError
from pacmdp.model.rewards import (
    BallRewards,
    ConvexRewards,
    FiniteRewards,
    FreeRewards,
    PolytopeRewards,
    RewardSet,
    check_fits,
)
from pacmdp.numeric.floats import Floats, to_floats
from pacmdp.numeric.highs import FloatProgram
from pacmdp.numeric.rational import sup_norm


@dataclass(frozen=True)
class Bounds:
    """Upper bounds on sup y·r, one per direction y.

    Rounding moves a bound by at most a small multiple of u·(‖y‖₁ + its `magnitude`). If `tight`, the largest
    bound is also the largest supremum, to about that error.
    """

    upper: Floats
    magnitude: Floats | float = 0.0
    tight: bool = True


Bounder: TypeAlias = Callable[[Floats], Bounds]


def largest_response(bounder: Bounder, directions: Floats) -> float:
    """sup of |y·r| over the rows y of `directions` and the set."""
    bounds = bounder(np.vstack([directions, -directions]))
    if not bounds.tight:
        raise AccuracyError("this reward set is too ill-conditioned for float64; use the exact backend")
    return max(float(bounds.upper.max()), 0.0)


def bounder(rewards: RewardSet, states: int) -> Bounder:
    """A function from directions, as rows, to bounds."""
    check_fits(rewards, states)
    match rewards:
        case FreeRewards():
            return lambda y: Bounds(_over_cube(y))
        case FiniteRewards():
            vectors = to_floats(rewards.vectors)
            return lambda y: Bounds((y @ vectors.T).max(axis=1))
        case PolytopeRewards():
            return _over_polytope(rewards)
        case BallRewards():
            return {1: _over_1_ball, 2: _over_2_ball, "inf": _over_box}[rewards.norm](rewards)
        case ConvexRewards():
            maximise = rewards.maximiser(states)
            return lambda y: Bounds(_most_promising_first(y, lambda i: maximise(y[i])))


def _over_cube(y: Floats) -> Floats:
    total: Floats = np.maximum(y, 0).sum(axis=-1)
    return total


def _most_promising_first(y: Floats, solve: Callable[[int], float]) -> Floats:
    """Solve only those directions whose bound over the whole cube beats the best value so far."""
    upper, best = _over_cube(y), -np.inf
    for i in np.argsort(-upper).tolist():
        if upper[i] <= best:
            break
        upper[i] = solve(i)
        best = max(best, upper[i])
    return upper


def _over_polytope(polytope: PolytopeRewards) -> Bounder:
    scales = [sup_norm((*row, bound)) or 1 for row, bound in zip(polytope.A, polytope.b, strict=True)]
    a = to_floats([[entry / scale for entry in row] for row, scale in zip(polytope.A, scales, strict=True)])
    b = to_floats([bound / scale for bound, scale in zip(polytope.b, scales, strict=True)])
    program, weights = FloatProgram(a, np.full(len(b), -np.inf), b, 1.0), np.abs(a).sum(axis=1) + np.abs(b)

    def bound(y: Floats) -> Bounds:
        magnitude, attained, sizes = np.zeros(len(y)), np.full(len(y), -np.inf), np.abs(y).sum(axis=1)

        def solve(i: int) -> float:
            scale = sizes[i] or 1.0
            found = program.minimise(-y[i] / scale)
            prices, reward = scale * np.maximum(-found.duals, 0), np.clip(found.x, 0, 1)
            magnitude[i] = prices @ weights
            if np.all(a @ reward - b <= 1e-13 * weights):
                attained[i] = y[i] @ reward
            return float(prices @ b + _over_cube(y[i] - prices @ a))

        upper = _most_promising_first(y, solve)
        top = upper.argmax()
        attained[top] = max(attained[top], -np.inf if upper[top] else 0.0)
        if attained[top] == -np.inf:
            solve(int(top))
        error = abs(upper[top] - attained.max()) + 1e-13 * magnitude[top]
        return Bounds(upper, magnitude, tight=bool(error <= 1e-9 * sizes.max()))

    return bound


def _over_box(ball: BallRewards) -> Bounder:
    low = to_floats([max(c - ball.radius, 0) for c in ball.center])
    high = to_floats([min(c + ball.radius, 1) for c in ball.center])
    return lambda y: Bounds(np.maximum(y * low, y * high).sum(axis=1))


def _over_1_ball(ball: BallRewards) -> Bounder:
    start = to_floats(ball.nearest)
    budget = float(min(ball.radius - ball.distance_1, Fraction(len(start))))

    def bound(y: Floats) -> Bounds:
        slopes, room, rows = np.abs(y), np.where(y > 0, 1 - start, start), np.arange(len(y))
        order = np.argsort(-slopes, axis=1)
        exhausted = np.cumsum(np.take_along_axis(room, order, axis=1), axis=1) >= budget
        price = np.where(exhausted[:, -1], slopes[rows, order[rows, exhausted.argmax(axis=1)]], 0)
        return Bounds(y @ start + price * budget + (np.maximum(slopes - price[:, None], 0) * room).sum(axis=1))

    return bound


def _over_2_ball(ball: BallRewards) -> Bounder:
    center, radius = to_floats(ball.center), float(to_floats(ball.radius))
    down, up = -center, to_floats([1 - c for c in ball.center])

    def bound(y: Floats) -> Bounds:
        # Bisect on log t for the point where clip(center + t·y) leaves the ball.
        sizes = np.abs(y).sum(axis=1, keepdims=True)
        log_t = -np.log(np.where(sizes > 0, sizes, 1))
        for step in 32 * 0.5 ** np.arange(38):
            offset = np.clip(np.exp(log_t) * y, down, up)
            log_t += np.where(np.einsum("ij,ij->i", offset, offset)[:, None] < radius**2, step, -step)
        # sup y·r ≤ sup over the cube of (y − z)·r + sup over the ball of z·r, for any z.
        z = np.clip(y, down * np.exp(-log_t), up * np.exp(-log_t))
        reach = radius * np.linalg.norm(z, axis=1)
        magnitude = np.abs(z) @ (1 + np.abs(center)) + reach
        upper = np.minimum(_over_cube(y - z) + z @ center + reach, _over_cube(y))
        return Bounds(upper, magnitude, tight=bool(np.all(magnitude[sizes[:, 0] > 0] <= 1e6 * sizes.max())))

    return bound
