"""One step of MR-NaS by hand, and the sharp rule's bound against a float sum over the corners of the reward box."""

from fractions import Fraction as F
from itertools import product
from math import inf, log

import numpy as np
import pytest

from instances import STAY_SWITCH
from pacmdp import INF, MDP
from pacmdp.exact.discounted import sharp_rule
from pacmdp.exact.discounted.mr_nas import mixing_factor, mr_nas_step
from pacmdp.numeric.enclosure import enclose


def test_mixing_factor():
    assert [mixing_factor(n) for n in (0, 1, 3)] == [enclose(1), enclose(1), enclose(F(1, 3))]
    assert mixing_factor(1, "1/2") == enclose(1)
    assert F(1, 4) in mixing_factor(16, "1/2")
    assert float(mixing_factor(2, "1/2")) == pytest.approx(0.5**0.5)


def test_a_step_mixes_the_planned_policy_with_the_forcing_one():
    omega = ((F(1, 2), F(0)), (F(1, 8), F(3, 8)))
    step = mr_nas_step(STAY_SWITCH.replace(counts=[[[3, 0], [0, 1]], [[0, 1], [1, 0]]]), lambda _: omega)
    assert (step.stop, step.omega) == (False, omega)
    assert step.policy == tuple(tuple(map(enclose, row)) for row in [(F(7, 8), F(1, 8)), (F(3, 8), F(5, 8))])


def test_a_step_plays_uniformly_while_the_estimate_does_not_communicate():
    step = mr_nas_step(STAY_SWITCH.replace(counts=[[[3, 0], [1, 0]], [[0, 1], [1, 0]]]), pytest.fail)
    assert step.omega is None
    assert step.policy == ((enclose(F(1, 2)),) * 2,) * 2


def test_radius_and_width():
    assert float(sharp_rule.radius(25, 3, F(1, 10))) == pytest.approx(log(2 * 3 * 5 * 10) / 25)
    assert sharp_rule.radius(0, 3, F(1, 10)) is INF
    assert [enclose(sharp_rule.width(F(3), F(5), k)) for k in (F(1, 8), F(2), INF)] == [
        enclose(x) for x in (F(17, 8), 5, 5)
    ]


def width(deviation, reach, k):
    return reach if k == inf else min(reach, deviation * (2 * k) ** 0.5 + k * reach)


@pytest.mark.parametrize("seed", range(8))
def test_error_bound_against_the_corners_of_the_box(seed):
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 9, (3, 3))
    rows = [[F(int(w), int(row.sum())) for w in row] for row in weights]
    centre, half, margins = ([F(int(x), unit) for x in rng.integers(1, 9, 3)] for unit in (10, 20, 1000))
    radii = [INF] * 3 if seed == 0 else [F(int(x), 1000) for x in rng.integers(1, 30, 3)]
    margins[0] += 5 * (seed == 0)
    gamma, p, u = 0.6, np.array(rows, float), np.array(margins, float)
    corners = np.array([*product(*((c - h, c + h) for c, h in zip(centre, half, strict=True)))], float)
    values = np.linalg.solve(np.eye(3) - gamma * p, corners.T)
    half_span, noises, excesses = np.ptp(values, axis=0).max() / 2, [], []
    for row, k, margin in zip(p, map(float, radii), u, strict=True):
        deviations = np.abs(values - row @ values).max(axis=1)
        noises.append(width(min((row @ deviations**2) ** 0.5, half_span), deviations.max(), k))
        drift = width((row @ (u - row @ u) ** 2) ** 0.5, u.max() - row @ u, k)
        excesses.append(gamma * (noises[-1] + row @ u + drift) - margin)
    bound, without_data = u.max() + max(excesses) / (1 - gamma), gamma * np.ptp(corners) / (1 - gamma)
    assert (without_data < bound) == (seed == 0)
    arguments = MDP([[row] for row in rows], "3/5"), (0, 0, 0), centre, half, radii
    assert [float(w) for w in sharp_rule.noise(*arguments)] == pytest.approx(noises, rel=1e-12)
    assert float(sharp_rule.error_bound(*arguments, margins)) == pytest.approx(min(bound, without_data), rel=1e-12)
