from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
import sympy

from pacmdp import INF, AccuracyError, Enclosure, compute, example
from pacmdp.numeric.conversion import to_mpmath, to_numpy, to_sympy


def test_numpy():
    array = to_numpy(((F(1, 3), INF), (Enclosure(F(1), F(2)), None)))
    assert array.dtype == np.float64
    np.testing.assert_array_equal(array, [[1 / 3, np.inf], [1.5, np.nan]])
    assert (to_numpy((0, 1)).dtype.kind, to_numpy([True]).dtype.kind) == ("i", "b")
    assert [part.shape for part in to_numpy([[[F(1)]], [[F(1)], [F(2)]]])] == [(1, 1), (2, 1)]
    assert to_numpy({"eta": F(1, 4), "name": "x"}) == {"eta": 0.25, "name": "x"}
    with pytest.raises(AccuracyError):
        to_numpy(F(10**400))


def test_both_backends_give_one_shape():
    exact, fast = (to_numpy(compute("value", example("riverswim"), backend=b).value) for b in ("exact", "float"))
    np.testing.assert_allclose(exact, fast, rtol=1e-12, strict=True)


def test_mpmath_has_the_digits_asked_for_and_keeps_its_own_precision():
    before = mpmath.mp.prec
    box = compute("kl-delta", example("riverswim"), digits=60).value
    third, kl, infinite = to_mpmath([F(1, 3), box, INF], digits=60)
    assert mpmath.mp.prec == before
    with mpmath.workdps(80):
        assert max(abs(3 * third - 1), abs(kl - mpmath.log(99) * 98 / 100)) < 1e-59
    assert (infinite, to_mpmath(F(1, 3))) == (mpmath.inf, mpmath.mpf(1) / 3)


def test_sympy_keeps_the_kind_of_answer():
    exact, infinite, box, (approximate,) = to_sympy([F(65, 11), INF, Enclosure(F(1, 3), F(1, 2)), np.array([0.1])])
    assert (exact, infinite) == (sympy.Rational(65, 11), sympy.oo)
    assert (box.min, box.max) == (sympy.Rational(1, 3), sympy.Rational(1, 2))
    assert (approximate.is_Float, float(approximate)) == (True, 0.1)


def test_an_answer_converts_itself_and_has_a_short_repr():
    answer = compute("U-star", example("riverswim", size=40))
    assert answer.to_sympy() == sympy.Rational(answer.value.numerator, answer.value.denominator)
    assert answer.to_numpy() == float(answer.to_mpmath(30)) == float(answer.value)
    assert len(repr(answer)) < 120
    assert repr(compute("span", example("example-4.6"))).startswith("Answer([['")
