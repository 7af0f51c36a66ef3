"""The empirical kernel and the radii of Eq. 12 in float64, from counts of shape (H, S, A, S)."""

import numpy as np

from pacmdp.fast.episodic import shapes
from pacmdp.model.arrays import Array
from pacmdp.numeric.floats import Floats


def empirical_kernel(counts: Array) -> Floats:
    """P̂ of Algorithm 3. An unvisited row is all zeros."""
    n = shapes.counts(counts)
    return n / _visits(n)


def confidence_radii(counts: Array, logarithm: float) -> Floats:
    """Eq. 12 for every entry, with `logarithm` for ℓ₀."""
    per_visit = shapes.positive(logarithm, "logarithm") / _visits(shapes.counts(counts))
    radii: Floats = 2 * np.sqrt(empirical_kernel(counts) * per_visit) + 14 / 3 * per_visit
    return radii


def _visits(counts: Floats) -> Floats:
    visits: Floats = np.maximum(counts.sum(axis=3, keepdims=True), 1.0)
    return visits
