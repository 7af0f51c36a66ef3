"""The exact probabilities behind the second paper's claims, against enumeration of every sequence of tosses."""

from fractions import Fraction as F
from itertools import accumulate, product

import pytest

from pacmdp_claims.rfe.binomials import binomial_mass, exit_probability, failing_counts


def chance_of(event, tosses, p):
    sequences = product((0, 1), repeat=tosses)
    return sum(p ** sum(coins) * (1 - p) ** (tosses - sum(coins)) for coins in sequences if event(coins))


@pytest.mark.parametrize("p", [F(1, 2), F(2, 7), F(1, 40)])
def test_masses_and_exits(p):
    def inside(n, k):
        return abs(k - n * p) <= 1 + F(n, 10)

    def leaves(coins):
        return not all(inside(n, k) for n, k in enumerate(accumulate(coins), 1))

    assert chance_of(lambda coins: sum(coins) in (0, 3, 9), 9, p) in binomial_mass(9, p, {0, 3, 9})
    assert 0 < chance_of(leaves, 9, p) in exit_probability(9, p, inside)


@pytest.mark.parametrize(("tosses", "p", "reach"), list(product([1, 2, 31, 100], [F(1, 2), F(1, 9)], [0, 3, 20])))
def test_bisection_finds_every_failing_count(tosses, p, reach):
    tests = [lambda k: abs(k - tosses * p) <= reach, lambda k: k * (tosses - k) <= 40 * reach]
    assert failing_counts(tosses, p, tests) == {k for k in range(tosses + 1) if not all(test(k) for test in tests)}
