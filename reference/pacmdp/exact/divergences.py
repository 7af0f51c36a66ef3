"""Divergences between finite laws."""

from fractions import Fraction

from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.numeric.enclosure import Enclosure, log, total
from pacmdp.numeric.rational import INF, ZERO, Infinity, Scalar, Vector, difference


def kl_divergence(p: Array, q: Array) -> Enclosure | Infinity:
    """KL(p‖q) = Σ p·log(p/q), with 0·log(0/q) = 0 and ∞ where q misses mass of p."""
    support = [(x, y) for x, y in zip(*_two_laws(p, q), strict=True) if x]
    if any(y == 0 for _, y in support):
        return INF
    return total(x * log(x / y) for x, y in support if x != y)


def bernoulli_kl(x: Scalar, y: Scalar) -> Enclosure | Infinity:
    """kl(x, y) = x·log(x/y) + (1−x)·log((1−x)/(1−y))."""
    x, y = arrays.in_unit_interval(x, "x"), arrays.in_unit_interval(y, "y")
    return kl_divergence((x, 1 - x), (y, 1 - y))


def total_variation(p: Array, q: Array) -> Fraction:
    """‖p − q‖_TV = ½‖p − q‖₁."""
    return sum(map(abs, difference(*_two_laws(p, q))), ZERO) / 2


def _two_laws(p: Array, q: Array) -> tuple[Vector, Vector]:
    first = arrays.law(p, "p")
    return first, arrays.law(q, "q", len(first), "entry of p")
