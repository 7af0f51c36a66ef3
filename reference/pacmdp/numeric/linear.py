"""Exact linear algebra: the boundary between `Fraction` and python-flint."""

import warnings
from collections.abc import Iterable, Sequence
from fractions import Fraction
from numbers import Rational
from typing import NamedTuple, cast

from flint import fmpq, fmpq_mat, fmpz, fmpz_mat

from pacmdp.errors import SlowWarning
from pacmdp.numeric.rational import ZERO, Matrix, Vector, transposed

_SLOW_SECONDS = 20

Scaled = tuple[fmpz_mat, fmpz]
"""A rational matrix as integers over one positive denominator."""


@Rational.register
class _LowestTerms(NamedTuple):
    """`Fraction` trusts a `Rational` to be reduced, and so skips a gcd that can cost more than flint's solve."""

    numerator: int
    denominator: int


def to_fmpq(number: Fraction) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def to_fraction(number: fmpq) -> Fraction:
    return Fraction(cast(Rational, _LowestTerms(int(number.p), int(number.q)))) if number else ZERO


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
    size = matrix.nrows()
    # Row by row: one denominator for the whole matrix could be `size` times as long.
    rows = [fmpq_mat([row]).numer_denom() for row in matrix.tolist()]
    _warn_if_slow(size, size, sum(scale.bit_length() for _, scale in rows))
    augmented = [
        [*row.entries(), *(scale if i == j else 0 for j in range(size))] for i, (row, scale) in enumerate(rows)
    ]
    reduced, denominator, _ = fmpz_mat(augmented).rref()
    inverse = fmpz_mat([row[size:] for row in reduced.tolist()])
    return (inverse, denominator) if denominator > 0 else (-inverse, -denominator)


def flint_solve(matrix: fmpq_mat, right: fmpq_mat) -> fmpq_mat:
    """The X with matrix·X = right. The matrix must be regular."""
    size = matrix.nrows()
    _warn_if_slow(size, right.ncols(), sum(matrix[i, i].height_bits() for i in range(size)))
    return matrix.solve(right)


def solve(matrix: Matrix, right: Vector) -> Vector:
    return transposed(from_flint(flint_solve(to_flint(matrix), to_flint([[x] for x in right]))))[0]


def product(left: Matrix, right: Matrix) -> Matrix:
    return from_flint(to_flint(left) * to_flint(right))


def rank(rows: Iterable[Vector]) -> int:
    return to_flint(list(rows)).rank()


def _warn_if_slow(size: int, columns: int, bits: int) -> None:
    """`bits` is about the length of the determinant. The constant is fitted to within a factor of ten."""
    if 2e-11 * size**2 * (columns + 4) * bits**1.3 > _SLOW_SECONDS:
        warnings.warn(
            f"exact arithmetic on {size} states, with numbers of about {bits * 3 // 10:,} digits, may take minutes or "
            "far longer; the float backend (--backend float) takes seconds",
            SlowWarning,
            stacklevel=2,
        )
