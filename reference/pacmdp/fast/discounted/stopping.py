"""The stopping rule and the forcing policy in float64."""

import math

import numpy as np

from pacmdp.fast.discounted.navigation import row_laws
from pacmdp.fast.discounted.relaxed import demands, largest_ratio
from pacmdp.fast.inputs import counts_array
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.problem import Problem
from pacmdp.numeric.floats import Floats, to_floats
from pacmdp.numeric.rational import Scalar


def threshold(counts: Array, delta: Scalar) -> float:
    delta, visits = arrays.in_open_unit_interval(delta, "delta"), counts_array(counts).sum(axis=2)
    # From the integers, because δ may be too small, or too close to 1, for a float.
    confidence = -math.log1p(delta - 1) if delta > 0.5 else math.log(delta.denominator) - math.log(delta.numerator)
    freedom = len(visits) - 1
    return confidence + (freedom * float((1 + np.log1p(visits / freedom)).sum()) if freedom else 0.0)


def empirical_kernel(counts: Array) -> Floats:
    return row_laws(counts_array(counts))


def should_stop(problem: Problem) -> bool:
    empirical = problem.replace(transitions=empirical_kernel(problem.counts))
    shortfall = largest_ratio(4 * demands(empirical), to_floats(problem.counts).sum(axis=2))
    return shortfall * threshold(problem.counts, problem.delta) <= 1


def forcing_policy(visits: Array, exponent: Scalar) -> Floats:
    counted = to_floats(arrays.each(arrays.whole, visits, "visits"))
    lead = (counted - counted.min()) / max(1.0, np.ptp(counted))
    return row_laws(max(1.0, counted.sum()) ** (-float(arrays.in_unit_interval(exponent, "exponent")) * lead))
