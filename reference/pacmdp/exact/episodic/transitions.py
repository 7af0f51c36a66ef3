"""One step of a kernel, backward and forward.

Sums run in integers over a common denominator: on long numbers, reducing each fraction costs far more than the sum.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import lcm

from flint import fmpq, fmpq_mat, fmpz

from pacmdp.model.arrays import Item
from pacmdp.model.kernel import Kernel
from pacmdp.numeric.linear import to_fmpq, to_fraction
from pacmdp.numeric.rational import Matrix, Vector


@dataclass(frozen=True)
class Unreduced:
    """A vector of rationals, as integers over one positive denominator."""

    numerators: Sequence[fmpz]
    denominator: fmpz

    @classmethod
    def of(cls, numbers: Iterable[Fraction]) -> "Unreduced":
        numerators, denominator = fmpq_mat([list(map(to_fmpq, numbers))]).numer_denom()
        return cls(numerators.entries(), denominator)

    def fractions(self) -> Vector:
        return tuple(to_fraction(fmpq(numerator, self.denominator)) for numerator in self.numerators)

    def __add__(self, other: "Unreduced") -> "Unreduced":
        shared = self.denominator.gcd(other.denominator)
        ours, theirs = other.denominator // shared, self.denominator // shared
        pairs = zip(self.numerators, other.numerators, strict=True)
        return Unreduced([x * ours + y * theirs for x, y in pairs], self.denominator * ours)

    def means(self, laws: Iterable[Sequence[tuple[int, Fraction]]]) -> "Unreduced":
        """The mean of this vector under each law, given as pairs of an index and its probability."""
        sums, scales = [], []
        for law in laws:
            weights, scale = over_common_denominator(mass for _, mass in law)
            sums.append(sum((w * self.numerators[j] for w, (j, _) in zip(weights, law, strict=True)), fmpz(0)))
            scales.append(scale)
        common = lcm(*scales)
        return Unreduced(
            [x * (common // scale) for x, scale in zip(sums, scales, strict=True)], self.denominator * common
        )

    def expected_next(self, kernel: Kernel) -> "Unreduced":
        """[P V](s,a) at index s·A + a."""
        return self.means(row for state in kernel.rows for row in state)


def by_state(flat: Sequence[Item], actions: int) -> tuple[tuple[Item, ...], ...]:
    """`[s][a]` from entries at index s·A + a."""
    return tuple(tuple(flat[first : first + actions]) for first in range(0, len(flat), actions))


def expected_next(kernel: Kernel, values: Sequence[Fraction]) -> Matrix:
    """[P V](s,a) = Σ_s' P(s'|s,a) V(s'), as `[s][a]`."""
    return by_state(Unreduced.of(values).expected_next(kernel).fractions(), kernel.actions)


def next_variance(kernel: Kernel, values: Sequence[Fraction]) -> Matrix:
    """Var_{P(·|s,a)}(V) of Appendix B, as `[s][a]`."""
    means, squares = expected_next(kernel, values), expected_next(kernel, [v * v for v in values])
    return tuple(
        tuple(square - mean**2 for square, mean in zip(*state, strict=True))
        for state in zip(squares, means, strict=True)
    )


def next_law(kernel: Kernel, masses: Matrix) -> Vector:
    """Σ_{s,a} μ(s,a) P(s'|s,a), as `[s']`: the left side of Eq. 2."""
    used = [
        (mass, row, *over_common_denominator(p for _, p in row))
        for state in zip(masses, kernel.rows, strict=True)
        for mass, row in zip(*state, strict=True)
        if mass
    ]
    units = Unreduced.of(mass / scale for mass, _, _, scale in used)
    arrivals = [fmpz(0)] * kernel.states
    for unit, (_, row, weights, _) in zip(units.numerators, used, strict=True):
        for (j, _), weight in zip(row, weights, strict=True):
            arrivals[j] += unit * weight
    return Unreduced(arrivals, units.denominator).fractions()


def over_common_denominator(numbers: Iterable[Fraction]) -> tuple[list[int], int]:
    ratios = [number.as_integer_ratio() for number in numbers]
    common = lcm(*(denominator for _, denominator in ratios))
    return [numerator * (common // denominator) for numerator, denominator in ratios], common
