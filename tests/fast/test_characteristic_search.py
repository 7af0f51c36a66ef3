"""The kernels of the search for T_ε, against their definitions."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from characteristic_oracles import random_problem
from pacmdp.certified.characteristic.translation import Translation
from pacmdp.fast.characteristic.alternatives import cost, outcome
from pacmdp.fast.characteristic.dual import Dual
from pacmdp.fast.characteristic.rows import tilted
from pacmdp.fast.characteristic.search import Search
from pacmdp.fast.characteristic.visit_bounds import visit_bounds
from pacmdp.fast.divergences import kl_rows


def cheapest(seed):
    problem = random_problem(seed, 3, 5, free=seed % 2)
    omega = np.array(problem.omega, float)
    translation = Translation(problem, omega)
    return Search(translation.cases(translation.outer, omega), 1e-4).best


@pytest.mark.parametrize("price", [1e-3, 0.3, 1.0, 100.0])
def test_a_tilt_attains_its_dual_bound_on_and_off_the_support(price):
    rows, values = np.array([[0.5, 0.5, 0], [0.2, 0.3, 0.5], [1, 0, 0]]), np.array([0.0, 0.4, 1.0])
    best = tilted(rows, np.full(3, price), values)
    for row, q, gain in zip(rows, best, best @ values - price * kl_rows(rows, best), strict=True):
        dual = minimize_scalar(
            lambda eta, row=row: eta - price - price * row @ np.log((eta - values) / price),
            bounds=(1, 1 + price),
            options={"xatol": 1e-12},
        )
        assert q.sum() == pytest.approx(1)
        assert gain == pytest.approx(dual.fun, abs=1e-7)


@pytest.mark.parametrize("seed", range(6))
def test_every_model_within_the_level_obeys_the_box_and_the_dual(seed):
    found, rng = cheapest(seed), np.random.default_rng(seed)
    case, level, size = found.case, 1.5 * found.cost, len(found.rows)
    box = visit_bounds(case.chain, level, np.inf).box(case.start)
    start = np.append(case.chain.visits @ case.high, [case.chain.separation / level, 1])
    bound = Dual(case, level, box, None).minimise(start, case.chain.separation, -1e3, 1e-7).bound
    for _ in range(50):
        rows = found.rows + rng.random((size, 1)) * 0.05 * (rng.dirichlet(np.ones(size), size) - found.rows)
        while cost(case, rows) > level:
            rows = (rows + found.rows) / 2
        seen = outcome(case, rows)
        assert (box[0] <= seen.visits).all()
        assert (seen.visits <= box[1]).all()
        assert seen.gap - case.chain.separation <= bound


@pytest.mark.parametrize("seed", range(4))
def test_the_duals_derivatives_match_differences(seed):
    found, rng = cheapest(seed), np.random.default_rng(seed)
    case, size = found.case, len(found.rows)
    box = visit_bounds(case.chain, found.cost, np.inf).box(case.start)
    dual, barrier = Dual(case, found.cost, box, np.eye(size)[0]), 1e-3
    point = np.append(rng.random(size), [case.chain.separation / found.cost, 0.7])
    here, step = dual.at(point, barrier), 1e-6 * point * rng.standard_normal(size + 2)
    ahead, behind = dual.at(point + step, barrier), dual.at(point - step, barrier)
    assert (ahead.smoothed - behind.smoothed) / 2 == pytest.approx(here.gradient @ step, rel=1e-5)
    # The Hessian carries a damping term as well.
    damping = barrier * ((1 - case.chain.gamma) / 1.7) ** 2 * (step[:size] @ step[:size])
    curvature = step @ (ahead.gradient - behind.gradient) / 2
    assert curvature + damping == pytest.approx(step @ here.hessian @ step, rel=1e-5, abs=0)
