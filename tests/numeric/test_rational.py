from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

from pacmdp import InputError
from pacmdp.numeric.rational import INF, brief, rational, text


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("7/10", "7/10"),
        (" -7 / 10 ", "-7/10"),
        ("−.5", "-1/2"),
        ("2.5E-3", "1/400"),
        ("0.3333333333333333", "3333333333333333/10000000000000000"),
        (0.3333333333333333, "1/3"),
        (0.1 + 0.2, "3/10"),
        (1 / 9973, "1/9973"),
        (0.123456789, "123456789/1000000000"),
        (1e-12, "1/1000000000000"),
        (5e-324, "5e-324"),
        (np.float32(1 / 3), "1/3"),
        (np.float32(0.123), "123/1000"),
        (np.int8(3), "3"),
        (Decimal("0.25"), "1/4"),
        (sympy.Rational(2, 7), "2/7"),
        (mpmath.mpf("0.7"), "7/10"),
    ],
)
def test_what_a_number_means(given, expected):
    assert rational(given) == Fraction(expected)


@pytest.mark.parametrize(
    "given",
    [float("nan"), float("inf"), "inf", "1/0", "0,5", "", ".", "1e-999999999", "9" * 200_000, True, None, [1], 1j],
)
def test_what_is_no_number(given):
    with pytest.raises(InputError, match=r"^gamma: "):
        rational(given, "gamma")


def test_text_has_no_limit_on_digits():
    huge = Fraction(3**20_000, 2**20_000 + 1)
    assert rational(text(huge)) == huge
    assert brief(huge).startswith("about 6.")
    assert text(INF) == "inf"
