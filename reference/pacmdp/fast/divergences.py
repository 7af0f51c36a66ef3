"""Divergences between finite laws, in float64."""

import numpy as np

from pacmdp.fast.inputs import laws_array
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.numeric.floats import Floats
from pacmdp.numeric.rational import Scalar


def kl_rows(p: Floats, q: Floats) -> Floats:
    """KL(p‖q) along the last axis."""
    # Adding q − p to each term changes nothing in the sum, and makes every term non-negative.
    with np.errstate(divide="ignore", invalid="ignore"):
        excess = (q - p) / p
        terms = np.where(np.abs(excess) < 0.5, p * (excess - np.log1p(excess)), p * np.log(p / q) + (q - p))
    total: Floats = np.where(p > 0, terms, q).sum(axis=-1)
    return total


def kl_divergence(p: Array, q: Array) -> float:
    return float(kl_rows(*_two_laws(p, q)))


def bernoulli_kl(x: Scalar, y: Scalar) -> float:
    x, y = arrays.in_unit_interval(x, "x"), arrays.in_unit_interval(y, "y")
    return kl_divergence((x, 1 - x), (y, 1 - y))


def total_variation(p: Array, q: Array) -> float:
    first, second = _two_laws(p, q)
    return float(np.abs(first - second).sum() / 2)


def _two_laws(p: Array, q: Array) -> tuple[Floats, Floats]:
    size = len(arrays.items(p, "p"))
    return (
        laws_array(p, (size,), 0, lambda: arrays.law(p, "p")),
        laws_array(q, (size,), 0, lambda: arrays.law(q, "q", size, "entry of p")),
    )
