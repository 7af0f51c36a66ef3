"""Sets of reward vectors over states (Section 3.1). Each is a non-empty subset of [0, 1]^S."""

import math
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, TypeAlias

from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.mdp import state_reward
from pacmdp.numeric.encoding import to_json
from pacmdp.numeric.rational import (
    ONE,
    ZERO,
    Matrix,
    Scalar,
    Vector,
    difference,
    identity,
    rational,
    transposed,
)
from pacmdp.numeric.simplex import BoxedProgram, Infeasible


@dataclass(frozen=True)
class FreeRewards:
    """The reward-free set [0, 1]^S."""

    def to_json(self) -> dict[str, Any]:
        return {"kind": "free"}


@dataclass(frozen=True, init=False)
class FiniteRewards:
    vectors: Matrix

    def __init__(self, vectors: Array) -> None:
        size = len(arrays.items(arrays.items(vectors, "vectors")[0], "vectors[0]"))
        self.__dict__["vectors"] = arrays.each(lambda row, at: state_reward(row, size, at), vectors, "vectors")

    def to_json(self) -> dict[str, Any]:
        return {"kind": "finite", "vectors": to_json(self.vectors)}


@dataclass(frozen=True, init=False)
class PolytopeRewards:
    """{r in [0, 1]^S : A·r ≤ b}, as in Eq. 16."""

    A: Matrix
    b: Vector

    def __init__(self, A: Array, b: Array) -> None:
        size = len(arrays.items(arrays.items(A, "A")[0], "A[0]"))
        self.__dict__["A"] = arrays.each(lambda row, at: arrays.each(rational, row, at, size, "state"), A, "A")
        self.__dict__["b"] = arrays.each(rational, b, "b", len(self.A), "row of A")
        if isinstance(self.program().minimise((ZERO,) * (size + len(self.b))), Infeasible):
            raise InputError("A", "the reward set is empty: no r in [0, 1]^S has A·r ≤ b")

    def program(self) -> BoxedProgram:
        """The set as constraints on r followed by one slack per row."""
        columns = [[(i, entry) for i, entry in enumerate(column) if entry] for column in transposed(self.A)]
        slacks = [[(i, ONE)] for i in range(len(self.b))]
        room = (abs(bound) + sum(map(abs, row)) for row, bound in zip(self.A, self.b, strict=True))
        return BoxedProgram(columns + slacks, self.b, (ONE,) * len(columns) + tuple(room))

    def to_json(self) -> dict[str, Any]:
        return {"kind": "polytope", "A": to_json(self.A), "b": to_json(self.b)}


@dataclass(frozen=True, init=False)
class BallRewards:
    """{r in [0, 1]^S : ‖r − center‖ ≤ radius} in the 1-, 2- or sup norm."""

    center: Vector
    radius: Fraction
    norm: Literal[1, 2, "inf"]

    def __init__(self, center: Array, radius: Scalar, norm: int | float | str = 2) -> None:
        self.__dict__["center"] = arrays.each(rational, center, "center")
        self.__dict__["radius"] = arrays.non_negative(radius, "radius")
        if isinstance(norm, bool) or norm not in (1, 2, "1", "2", "inf", math.inf):
            raise InputError("norm", f'expected 1, 2 or "inf", got {reprlib.repr(norm)}')
        self.__dict__["norm"] = "inf" if norm in ("inf", math.inf) else int(norm)
        offsets = [abs(x) for x in difference(self.nearest, self.center)]
        if self.norm == "inf":
            empty = max(offsets) > self.radius
        else:
            empty = sum(x**self.norm for x in offsets) > self.radius**self.norm
        if empty:
            raise InputError("radius", "the reward set is empty: the ball misses [0, 1]^S")

    @cached_property
    def nearest(self) -> Vector:
        """The point of [0, 1]^S nearest to the center, in every norm."""
        return tuple(min(max(x, ZERO), ONE) for x in self.center)

    @property
    def distance_1(self) -> Fraction:
        """From the center to `nearest`, in the 1-norm."""
        return sum(map(abs, difference(self.nearest, self.center)), ZERO)

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": "ball",
            "center": to_json(self.center),
            "radius": to_json(self.radius),
            "norm": self.norm,
        }


@dataclass(frozen=True)
class ConvexRewards:
    """{r in [0, 1]^S that meet `constraints(r)`}, for a cvxpy variable r. Answers about it are approximate."""

    constraints: Callable[[Any], Sequence[Any]]

    def maximiser(self, states: int) -> Callable[[Any], float]:
        """A function from a direction y to the solver's sup of y·r."""
        from pacmdp.numeric.convex import cp, optimal_value

        reward, direction = cp.Variable(states), cp.Parameter(states)
        try:
            constraints = [reward >= 0, reward <= 1, *self.constraints(reward)]
            program = cp.Problem(cp.Maximize(direction @ reward), constraints)
        except (TypeError, ValueError, IndexError) as error:
            raise InputError("constraints", f"must return a list of cvxpy constraints on r ({error})") from error
        if not program.is_dcp() or program.is_mixed_integer():
            raise InputError("constraints", "are not convex by cvxpy's rules")

        def maximise(values: Any) -> float:
            direction.value = values
            return optimal_value(program)

        return maximise

    def to_json(self) -> dict[str, Any]:
        raise InputError("rewards", "cvxpy constraints cannot be written to a file")


RewardSet: TypeAlias = FreeRewards | FiniteRewards | PolytopeRewards | BallRewards | ConvexRewards


def check_fits(rewards: RewardSet, states: int, place: str = "rewards") -> None:
    """Refuse a set that is not a non-empty set of vectors over `states` states."""
    match rewards:
        case FiniteRewards():
            arrays.items(rewards.vectors[0], f"{place}.vectors[0]", states, "state")
        case PolytopeRewards():
            arrays.items(rewards.A[0], f"{place}.A[0]", states, "state")
        case BallRewards():
            arrays.items(rewards.center, f"{place}.center", states, "state")
        case ConvexRewards():
            if rewards.maximiser(states)([0.0] * states) == -math.inf:
                raise InputError(place, "the reward set is empty: no r in [0, 1]^S meets the constraints")
        case FreeRewards():
            pass
        case _:
            raise InputError(place, f"expected a reward set such as FiniteRewards, got {reprlib.repr(rewards)}")


def listed_rewards(rewards: RewardSet, states: int) -> Matrix:
    """The rewards for which values are reported: a finite set itself, else the canonical one-hot set."""
    return rewards.vectors if isinstance(rewards, FiniteRewards) else identity(states)
