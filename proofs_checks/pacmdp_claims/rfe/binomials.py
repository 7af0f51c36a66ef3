"""Exact probabilities for counts of coin tosses, so that statements about chance need no simulation."""

from bisect import bisect_left
from collections.abc import Callable, Container, Iterable
from fractions import Fraction

from hypothesis import strategies as st

from pacmdp import Enclosure
from pacmdp.checking.strategies.numbers import one_of_fractions
from pacmdp.numeric.enclosure import from_ball, to_ball


def rare_chances() -> st.SearchStrategy[Fraction]:
    """Chances up to 1/2."""
    return one_of_fractions("1/2", "1/4", "1/10", "1/3", "1/40", "1/200", "1/1000")


def binomial_mass(tosses: int, chance: Fraction, counts: Container[int]) -> Enclosure:
    """P(X in `counts`) for X ~ Bin(tosses, chance), chance < 1; summed exactly, then shortened."""
    heads, tails = chance.numerator, chance.denominator - chance.numerator
    weight, found = tails**tosses, 0
    for k in range(tosses + 1):
        found += weight if k in counts else 0
        weight = weight * ((tosses - k) * heads) // ((k + 1) * tails)
    return _shortened(found, chance.denominator**tosses)


def failing_counts(tosses: int, chance: Fraction, tests: Iterable[Callable[[int], bool]]) -> set[int]:
    """The counts at which some test fails, for chance ≤ 1/2.

    Each test may change its answer once below the mean, once between the mean and tosses/2, and once above.
    """
    mean, half = int(tosses * chance), tosses // 2
    stretches = [range(mean + 1), range(mean + 1, half + 1), range(half + 1, tosses + 1)]
    return {k for passes in tests for stretch in stretches if stretch for k in _failing(stretch, passes)}


def exit_probability(tosses: int, chance: Fraction, inside: Callable[[int, int], bool]) -> Enclosure:
    """The chance that `inside(n, heads so far)` fails for some n ≤ tosses. For each n it holds on an interval."""
    heads, tails = chance.numerator, chance.denominator - chance.numerator
    lowest, weights = 0, [1]
    for n in range(1, tosses + 1):
        weights = [tails * same + heads * fewer for same, fewer in zip([*weights, 0], [0, *weights], strict=True)]
        while weights and not inside(n, lowest + len(weights) - 1):
            weights.pop()
        while weights and not inside(n, lowest):
            lowest, weights = lowest + 1, weights[1:]
    return _shortened(chance.denominator**tosses - sum(weights), chance.denominator**tosses)


def _failing(stretch: range, passes: Callable[[int], bool]) -> range:
    first = passes(stretch[0])
    change = (
        len(stretch) if passes(stretch[-1]) == first else bisect_left(stretch, True, key=lambda k: passes(k) != first)
    )
    return stretch[change:] if first else stretch[:change]


def _shortened(favourable: int, outcomes: int) -> Enclosure:
    return from_ball(to_ball(Fraction(favourable)) / outcomes)
