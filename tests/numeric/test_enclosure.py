"""Enclosures against mpmath, which shares no code with Arb."""

import operator
from fractions import Fraction

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pacmdp.numeric.enclosure import (
    Enclosure,
    TooWideError,
    enclose,
    exceeds,
    exp,
    log,
    maximum,
    minimum,
    precision,
    sign,
    sqrt,
)
from pacmdp.numeric.encoding import to_json

POSITIVE = st.fractions(min_value=Fraction(1, 10**9), max_value=100, max_denominator=10**9)
BOXES = st.lists(st.fractions(-5, 5, max_denominator=10**130), min_size=3, max_size=3).map(sorted)


@given(
    POSITIVE, st.sampled_from([(log, mpmath.log), (exp, mpmath.exp), (sqrt, mpmath.sqrt)]), st.sampled_from([64, 400])
)
def test_functions_enclose_the_truth_tightly(x, functions, bits):
    with precision(bits), mpmath.workprec(1000):
        box, truth = functions[0](x), functions[1](mpmath.mpf(x.numerator) / x.denominator)
        assert abs(box.to_mpmath() - truth) <= enclose(box.width / 2).to_mpmath() + mpmath.mpf(2) ** -900
    assert box.has_digits(bits // 4)


@given(BOXES, BOXES, st.sampled_from([operator.add, operator.sub, operator.mul, operator.truediv]))
def test_arithmetic_keeps_the_truth_inside(left, right, combine):
    if combine is operator.truediv and right[0] <= 0 <= right[2]:
        with pytest.raises((TooWideError, ZeroDivisionError)):
            Enclosure(left[0], left[2]) / Enclosure(right[0], right[2])
        return
    box = combine(Enclosure(left[0], left[2]), Enclosure(right[0], right[2]))
    assert all(combine(x, y) in box for x in left for y in right)


@given(BOXES, st.integers(0, 4))
def test_powers_and_decimals_round_outward(points, exponent):
    box = Enclosure(points[0], points[2]) ** exponent
    written = to_json(box, 5)
    assert all(Fraction(written["lower"]) <= x**exponent <= Fraction(written["upper"]) for x in points)


def test_exact_cases_stay_exact():
    assert (log(1), exp(0), sqrt(Fraction(9, 4))) == (enclose(0), enclose(1), enclose(Fraction(3, 2)))
    assert log(1 + Fraction(1, 10**60)).has_digits(30)
    assert type(maximum([Fraction(1), Fraction(2)])) is Fraction
    assert minimum([Fraction(1), log(2)]) == log(2)


def test_overlap_is_undecided():
    assert [sign(log(2)), sign(-log(2)), sign(log(1)), sign(log(2) + log(3) - log(6))] == [1, -1, 0, None]
    assert exceeds(log(3), 1)
    assert not exceeds(Fraction(1), 1)
    with pytest.raises(TooWideError):
        exceeds(log(2) + log(3), log(6))
    with pytest.raises(TypeError):
        log(2) + 0.5
