"""Exact linear algebra: the boundary between `Fraction` and python-flint."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from flint import fmpq, fmpq_mat, fmpz, fmpz_mat

from pacmdp.numeric.rational import ZERO, Matrix, Vector, transposed

Scaled = tuple[fmpz_mat, fmpz]
"""A rational matrix as integers over one positive denominator."""


def to_fmpq(number: Fraction) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def to_fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q)) if number else ZERO


def to_flint(matrix: Sequence[Sequence[Fraction]]) -> fmpq_mat:
    result = fmpq_mat(len(matrix), len(matrix[0]) if matrix else 0)
    for i, row in enumerate(matrix):
        for j, entry in enumerate(row):
            if entry is not ZERO:
                result[i, j] = to_fmpq(entry)
    return result


def from_flint(matrix: fmpq_mat) -> Matrix:
    return tuple(tuple(map(to_fraction, row)) for row in matrix.tolist())


def flint_identity(size: int) -> fmpq_mat:
    result = fmpq_mat(size, size)
    for i in range(size):
        result[i, i] = 1
    return result


def scaled_inverse(matrix: fmpq_mat) -> Scaled:
    """The inverse, without the cost of reducing each entry."""
    integers, scale = matrix.numer_denom()
    size = integers.nrows()
    augmented = [row + [scale * (i == j) for j in range(size)] for i, row in enumerate(integers.tolist())]
    reduced, denominator, _ = fmpz_mat(augmented).rref()
    inverse = fmpz_mat([row[size:] for row in reduced.tolist()])
    return (inverse, denominator) if denominator > 0 else (-inverse, -denominator)


def solve(matrix: Matrix, right: Vector) -> Vector:
    """The x with matrix·x = right. The matrix must be regular."""
    return transposed(from_flint(to_flint(matrix).solve(to_flint([[x] for x in right]))))[0]


def product(left: Matrix, right: Matrix) -> Matrix:
    return from_flint(to_flint(left) * to_flint(right))


def rank(rows: Iterable[Vector]) -> int:
    return to_flint(list(rows)).rank()
