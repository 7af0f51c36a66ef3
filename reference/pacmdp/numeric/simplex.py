"""An exact dual simplex method for: minimise cost·x subject to A·x = b and 0 ≤ x ≤ upper.

Every variable is bounded, so any basis is made dual feasible by choosing a bound for each other variable.
One phase is therefore enough, from any starting basis, such as one that a float solver suggests.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from flint import fmpq, fmpq_mat

from pacmdp.numeric.linear import to_fmpq, to_fraction
from pacmdp.numeric.rational import Vector

Column = Sequence[tuple[int, Fraction]]
"""The non-zero entries of one column of A, as (row, entry)."""


@dataclass(frozen=True)
class Optimum:
    x: Vector
    value: Fraction
    duals: Vector
    basis: tuple[int, ...]


@dataclass(frozen=True)
class Infeasible:
    """ray·b exceeds ray·A·x for every x within the bounds."""

    ray: Vector


class BoxedProgram:
    """Constraints, to be solved for any number of costs. Variable `len(columns) + i` is row i's artificial."""

    def __init__(self, columns: Sequence[Column], right: Vector, upper: Vector) -> None:
        self._rows = len(right)
        self._size = len(columns)
        self._columns = [[(i, to_fmpq(entry)) for i, entry in column] for column in columns]
        self._columns += [[(i, fmpq(1))] for i in range(self._rows)]
        self._right = [to_fmpq(entry) for entry in right]
        self._upper = [to_fmpq(bound) for bound in upper] + [fmpq(0)] * self._rows

    def minimise(self, cost: Vector, start: Sequence[int] = ()) -> Optimum | Infeasible:
        """Solve from the basis `start`, or from the artificial one if `start` is no basis."""
        prices = [to_fmpq(entry) for entry in cost] + [fmpq(0)] * self._rows
        basis = list(start)
        if len(basis) != self._rows or self._matrix(basis).rank() < self._rows:
            basis = list(range(self._size, self._size + self._rows))
        matrix = self._matrix(basis)
        duals = _solve(matrix.transpose(), [prices[j] for j in basis])
        reduced = [price - self._times(duals, j) for j, price in enumerate(prices)]
        at_upper = {j for j in range(self._size) if reduced[j] < 0}
        stalled = False
        while True:
            basic = _solve(matrix, self._remainder(at_upper))
            excess = [max(-x, x - self._upper[j]) for j, x in zip(basis, basic, strict=True)]
            violated = [i for i in range(self._rows) if excess[i] > 0]
            if not violated:
                break
            # After a step that gained nothing, Bland's rule (lowest indices) rules out cycling.
            row = min(violated, key=basis.__getitem__) if stalled else max(violated, key=excess.__getitem__)
            direction = fmpq(1 if basic[row] > 0 else -1)
            ray = _solve(matrix.transpose(), [direction * (i == row) for i in range(self._rows)])
            slopes = [self._times(ray, j) for j in range(len(prices))]
            movable = set(range(self._size)).difference(basis)
            steps = sorted(
                (reduced[j] / slopes[j], j) for j in movable if (slopes[j] < 0 if j in at_upper else slopes[j] > 0)
            )
            # A variable that would cross its whole range only flips to its other bound.
            left = excess[row]
            for step, entering in steps:
                left -= abs(slopes[entering]) * self._upper[entering]
                if left <= 0 or (stalled and step == 0):
                    break
                at_upper ^= {entering}
            else:
                return Infeasible(tuple(map(to_fraction, ray)))
            at_upper.discard(entering)
            if direction > 0:
                at_upper.add(basis[row])
            basis[row], stalled = entering, step == 0
            duals = [dual + step * entry for dual, entry in zip(duals, ray, strict=True)]
            reduced = [entry - step * slope for entry, slope in zip(reduced, slopes, strict=True)]
            matrix = self._matrix(basis)
        x = [bound if j in at_upper else fmpq(0) for j, bound in enumerate(self._upper)]
        for j, entry in zip(basis, basic, strict=True):
            x[j] = entry
        value = sum((price * entry for price, entry in zip(prices, x, strict=True)), fmpq(0))
        return Optimum(
            tuple(map(to_fraction, x[: self._size])),
            to_fraction(value),
            tuple(map(to_fraction, duals)),
            tuple(basis),
        )

    def _matrix(self, basis: list[int]) -> fmpq_mat:
        matrix = fmpq_mat(self._rows, self._rows)
        for position, j in enumerate(basis):
            for i, entry in self._columns[j]:
                matrix[i, position] = entry
        return matrix

    def _times(self, row: list[fmpq], column: int) -> fmpq:
        return sum((row[i] * entry for i, entry in self._columns[column]), fmpq(0))

    def _remainder(self, at_upper: set[int]) -> list[fmpq]:
        remainder = list(self._right)
        for j in at_upper:
            for i, entry in self._columns[j]:
                remainder[i] -= entry * self._upper[j]
        return remainder


def _solve(matrix: fmpq_mat, right: list[fmpq]) -> list[fmpq]:
    return matrix.solve(fmpq_mat(len(right), 1, right)).entries() if right else []
