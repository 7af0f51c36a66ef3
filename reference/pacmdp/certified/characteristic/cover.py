"""A reward set as boxes of signed rewards, and which of them have an alternative. All exact.

A value gap is linear in the reward and blind to adding a constant. So a polytope's vertices stand for
the whole of it, and lowering a value is raising it for the reward −r.
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from math import lcm
from typing import Final, NamedTuple

from pacmdp.exact.discounted.reward_sets import maximiser
from pacmdp.exact.discounted.values import bellman_matrix
from pacmdp.model.mdp import MDP, Actions
from pacmdp.model.rewards import BallRewards, ConvexRewards, FiniteRewards, FreeRewards, PolytopeRewards, RewardSet
from pacmdp.numeric.enclosure import enclose
from pacmdp.numeric.rational import ONE, ZERO, Matrix, Vector, difference, identity
from pacmdp.numeric.vertices import vertices

MAX_VERTICES: Final = 2_000


class Box(NamedTuple):
    """The rewards low ≤ r ≤ high."""

    low: Vector
    high: Vector


class Cover(NamedTuple):
    """Boxes whose largest gap is at least the set's in every model, and equal to it if `tight`."""

    boxes: tuple[Box, ...]
    tight: bool


class Visits:
    """G = (I − γP)⁻¹ of one policy, as integers over one denominator."""

    def __init__(self, mdp: MDP, policy: Actions) -> None:
        numerators, denominator = bellman_matrix(mdp, policy).inv().numer_denom()
        self.numerators = [list(map(int, row)) for row in numerators.tolist()]
        self.denominator = int(denominator)
        self._future = mdp.gamma / (1 - mdp.gamma)

    def confusable_starts(self, box: Box, epsilon: Fraction) -> list[int]:
        """The states whose value some model raises by more than 2ε, for some reward of the box.

        The gap is convex in the visits, so it peaks where every row leads to one state.
        """
        common = lcm(*(end.denominator for ends in box for end in ends))
        ends = [(int(low * common), int(high * common)) for low, high in zip(*box, strict=True)]
        future, unit = self._future.numerator * self.denominator, self._future.denominator

        def largest_gap(start: int) -> int:
            changes = [unit * ((j == start) * self.denominator - g) for j, g in enumerate(self.numerators[start])]
            gains = [x * end[x > 0] for x, end in zip(changes, ends, strict=True)]
            sunk = ((x + future) * end[x + future > 0] for x, end in zip(changes, ends, strict=True))
            return sum(gains) + max(after - before for after, before in zip(sunk, gains, strict=True))

        threshold = 2 * epsilon * common * unit * self.denominator
        return [start for start in range(len(ends)) if largest_gap(start) > threshold]


def cover(rewards: RewardSet, states: int) -> Cover:
    """Tight, except for 2-norm balls, cvxpy constraints, and polytopes with too many vertices."""
    if isinstance(rewards, FreeRewards | ConvexRewards):
        return Cover(signed([Box((ZERO,) * states, (ONE,) * states)]), isinstance(rewards, FreeRewards))
    return _cover(rewards, states)


def signed(boxes: Iterable[Box]) -> tuple[Box, ...]:
    """Each box and its negative, shifted so that the least reward is 0, without repeats."""

    def shifted(low: Vector, high: Vector) -> Box:
        least = min(low)
        return Box(tuple(x - least for x in low), tuple(x - least for x in high))

    pairs = ((shifted(low, high), shifted(_negated(high), _negated(low))) for low, high in boxes)
    return tuple(dict.fromkeys(box for pair in pairs for box in pair))


@lru_cache(maxsize=16)
def _cover(rewards: FiniteRewards | PolytopeRewards | BallRewards, states: int) -> Cover:
    corners: Matrix | None = None
    is_box = False
    match rewards:
        case FiniteRewards():
            corners = rewards.vectors
        case PolytopeRewards():
            is_box = all(sum(map(bool, row)) <= 1 for row in rewards.A)
            if not is_box:
                corners = vertices(rewards.A + identity(states), rewards.b + (ONE,) * states, MAX_VERTICES)
        case BallRewards():
            is_box = rewards.norm == "inf"
            corners = _diamond_corners(rewards) if rewards.norm == 1 else None
    if corners is not None:
        return Cover(signed(Box(corner, corner) for corner in corners), True)
    maximise = maximiser(rewards, states)
    low = tuple(-enclose(maximise(_negated(axis)).value).upper for axis in identity(states))
    high = tuple(enclose(maximise(axis).value).upper for axis in identity(states))
    return Cover(signed([Box(low, high)]), is_box)


def _diamond_corners(ball: BallRewards) -> Matrix | None:
    """A 1-norm ball in the cube is its nearest point, plus rises and falls that share one budget."""
    start, size = ball.nearest, len(ball.center)
    budget = ball.radius - sum(map(abs, difference(start, ball.center)))
    room = (budget, *(1 - x for x in start), *start)
    moves = vertices(((ONE,) * (2 * size), *identity(2 * size)), room, MAX_VERTICES)
    return moves and tuple(tuple(x + move[j] - move[size + j] for j, x in enumerate(start)) for move in moves)


def _negated(vector: Vector) -> Vector:
    return tuple(-x for x in vector)
