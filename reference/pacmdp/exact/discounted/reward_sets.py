"""Maximising a linear function over a reward set (Section 4.3.1 and Eq. 16)."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import lcm
from operator import sub
from typing import TypeAlias

from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.rewards import (
    BallRewards,
    FiniteRewards,
    FreeRewards,
    PolytopeRewards,
    RewardSet,
    check_fits,
)
from pacmdp.numeric.enclosure import Real, enclose, maximum, sqrt
from pacmdp.numeric.linear import Scaled
from pacmdp.numeric.rational import ONE, ZERO, Matrix, Vector, difference, dot, rational
from pacmdp.numeric.simplex import Optimum

Direction: TypeAlias = Sequence[Fraction | int]


@dataclass(frozen=True)
class Support:
    """sup of y·r over a set, and a member that attains it (for a 2-norm ball, to the working precision)."""

    value: Real
    reward: Vector


@dataclass(frozen=True)
class Differences:
    """The vectors X_j − Y_s, for all rows j of X and s of Y, as integers over one denominator."""

    x: list[list[int]]
    y: list[list[int]]
    denominator: int

    @classmethod
    def between(cls, x: Scaled, y: Scaled) -> "Differences":
        common = lcm(int(x[1]), int(y[1]))
        first, second = (
            [list(map(int, row)) for row in (numerators * (common // denominator)).tolist()]
            for numerators, denominator in (x, y)
        )
        return cls(first, second, common)

    def direction(self, s: int, j: int, sign: int = 1) -> list[int]:
        return list(map(sub, self.x[j], self.y[s]) if sign > 0 else map(sub, self.y[s], self.x[j]))

    def table(self, total: Callable[[list[int]], int]) -> Matrix:
        """A positively homogeneous function of each vector, as `[s][j]`."""
        return tuple(
            tuple(Fraction(total(self.direction(s, j)), self.denominator) for j in range(len(self.x)))
            for s in range(len(self.y))
        )


def support(rewards: RewardSet, direction: Array) -> Support:
    """sup of direction·r over the set. It is exact, except that balls give enclosures."""
    direction = arrays.each(rational, direction, "direction")
    return maximiser(rewards, len(direction))(direction)


def largest_responses(rewards: RewardSet, vectors: Differences) -> tuple[Real, ...]:
    """For each s, sup of |(X_j − Y_s)·r| over j and the set: the larger of two linear maximisations."""
    maximise = maximiser(rewards, len(vectors.x))
    return tuple(
        maximum(maximise(vectors.direction(s, j, sign)).value for j in range(len(vectors.x)) for sign in (1, -1))
        / vectors.denominator
        for s in range(len(vectors.y))
    )


def maximiser(rewards: RewardSet, states: int) -> Callable[[Direction], Support]:
    """`support` for one set and many directions."""
    check_fits(rewards, states)
    match rewards:
        case FreeRewards():
            return lambda y: Support(Fraction(sum(x for x in y if x > 0)), tuple(ONE if x > 0 else ZERO for x in y))
        case FiniteRewards():
            return lambda y: Support(*max((dot(r, y), r) for r in rewards.vectors))
        case PolytopeRewards():
            return _over_polytope(rewards)
        case BallRewards():
            over_ball = {1: _over_1_ball, 2: _over_2_ball, "inf": _over_box}[rewards.norm]
            return lambda y: over_ball(rewards, y)
    raise InputError("rewards", "cvxpy constraints have no exact answer; use compute or the float backend")


def _over_polytope(polytope: PolytopeRewards) -> Callable[[Direction], Support]:
    program = polytope.program()
    basis: tuple[int, ...] = ()

    def maximise(y: Direction) -> Support:
        nonlocal basis
        optimum = program.minimise(tuple(Fraction(-x) for x in y) + (ZERO,) * len(polytope.b), basis)
        assert isinstance(optimum, Optimum), "the constructor refuses empty polytopes"
        basis = optimum.basis
        return Support(-optimum.value, optimum.x[: len(y)])

    return maximise


def _over_box(ball: BallRewards, y: Direction) -> Support:
    reward = tuple(_clipped(c + ball.radius if x > 0 else c - ball.radius) for c, x in zip(ball.center, y, strict=True))
    return Support(enclose(dot(reward, y)), reward)


def _over_1_ball(ball: BallRewards, y: Direction) -> Support:
    """From the cube's nearest point, spend what is left of the radius on the steepest coordinates."""
    reward = list(ball.nearest)
    budget = ball.radius - ball.distance_1
    for i in sorted(range(len(y)), key=lambda i: Fraction(y[i]) ** 2, reverse=True):
        moved = _clipped(reward[i] + budget if y[i] > 0 else reward[i] - budget)
        budget -= abs(moved - reward[i])
        reward[i] = moved
    return Support(enclose(dot(reward, y)), tuple(reward))


def _over_2_ball(ball: BallRewards, y: Direction) -> Support:
    """The maximiser is clip(center + t·y), at the t where that path leaves the ball, if it does."""

    def point(t: Fraction) -> Vector:
        return tuple(_clipped(c + t * x) for c, x in zip(ball.center, y, strict=True))

    def squared_distance(t: Fraction) -> Fraction:
        offsets = difference(point(t), ball.center)
        return dot(offsets, offsets)

    crossings = ((face - c) / x for c, x in zip(ball.center, y, strict=True) if x for face in (0, 1))
    kinks = sorted({ZERO, *(t for t in crossings if t > 0)})
    outside = bisect_right(kinks, ball.radius**2, key=squared_distance)
    start = kinks[outside - 1]
    if outside == len(kinks):
        return Support(enclose(dot(point(start), y)), point(start))
    # Between two kinks, both y·r and the squared distance grow through the unclipped coordinates alone.
    between = point((start + kinks[outside]) / 2)
    speed = Fraction(sum(x * x for x, r in zip(y, between, strict=True) if 0 < r < 1))
    gain = sqrt(speed * (ball.radius**2 - squared_distance(start) + speed * start**2))
    return Support(gain + (dot(point(start), y) - speed * start), point(max(start, gain.lower / speed)))


def _clipped(x: Fraction) -> Fraction:
    return min(max(x, ZERO), ONE)
