"""One step of a kernel, backward and forward. Sums run over a common denominator, in integers."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import lcm

from pacmdp.model.kernel import Kernel
from pacmdp.numeric.rational import Matrix, Vector


def expected_next(kernel: Kernel, values: Sequence[Fraction]) -> Matrix:
    """[P V](s,a) = Σ_s' P(s'|s,a) V(s'), as `[s][a]`."""
    numerators, denominator = over_common_denominator(values)

    def expectation(row: Sequence[tuple[int, Fraction]]) -> Fraction:
        weights, scale = over_common_denominator(mass for _, mass in row)
        return Fraction(sum(w * numerators[j] for w, (j, _) in zip(weights, row, strict=True)), scale * denominator)

    return tuple(tuple(map(expectation, state)) for state in kernel.rows)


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
    units, denominator = over_common_denominator(mass / scale for mass, _, _, scale in used)
    arrivals = [0] * kernel.states
    for unit, (_, row, weights, _) in zip(units, used, strict=True):
        for (j, _), weight in zip(row, weights, strict=True):
            arrivals[j] += unit * weight
    return tuple(Fraction(arrived, denominator) for arrived in arrivals)


def over_common_denominator(numbers: Iterable[Fraction]) -> tuple[list[int], int]:
    ratios = [number.as_integer_ratio() for number in numbers]
    common = lcm(*(denominator for _, denominator in ratios))
    return [numerator * (common // denominator) for numerator, denominator in ratios], common
