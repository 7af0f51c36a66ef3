"""The certified optimum of Eq. 4 against closed forms, cvxpy and its own certificate."""

from fractions import Fraction as F

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given

from pacmdp import INF
from pacmdp.certified.barrier import barrier_gap, barrier_optimum
from pacmdp.checking.strategies.episodic import episodic_problems
from pacmdp.exact import episodic as exact
from pacmdp.fast import episodic as fast
from pacmdp.model.episodic_environments import combination_lock, survival_lock
from pacmdp.model.episodic_mdp import EpisodicMDP, uniform_episodic_policy
from pacmdp.numeric.enclosure import precision
from pacmdp.numeric.floats import to_floats


def test_a_tree_is_split_in_proportion_to_its_triples():
    # Action 0 leads to one pair of triples, and action 1 to two.
    mdp = EpisodicMDP([[[[1, 0, 0], [0, "1/2", "1/2"]]] * 3] * 2)
    with precision(400):
        optimum = barrier_optimum(mdp)
    assert F(3, 8) in optimum.occupancy[0][0][0]
    assert F(5, 32) in optimum.occupancy[1][2][1]
    assert optimum.occupancy[0][0][0].has_digits(115)
    assert optimum.value.has_digits(115)


@given(episodic_problems())
def test_optimum_covers_as_well_as_any_policy_can(p):
    optimum = barrier_optimum(p.mdp)
    mu = exact.occupancy(p.mdp, optimum.policy)
    assert 0 <= exact.coverage(p.mdp, mu) - exact.reachable_count(p.mdp) < 1e-35
    assert all(mu[h][s][a] in optimum.occupancy[h][s][a] for h, s, a in p.sizes.indices())
    twin = fast.barrier_optimum(p.mdp)
    np.testing.assert_allclose(twin.occupancy, to_floats(mu), rtol=1e-12)
    assert twin.barrier == pytest.approx(float(optimum.value), rel=1e-13, abs=1e-13)


def test_agrees_with_the_printed_program():
    rng = np.random.default_rng(1)
    mdp = EpisodicMDP(rng.dirichlet(np.ones(3), (3, 3, 2)), ["1/2", "1/4", "1/4"])
    mu = [cp.Variable((3, 2)) for _ in range(3)]
    inflow = [mdp.start_floats] + [cp.vec(mu[h], order="C") @ mdp.floats[h].reshape(6, 3) for h in range(2)]
    flows = [cp.sum(layer, axis=1) == mass for layer, mass in zip(mu, inflow, strict=True)]
    program = cp.Problem(cp.Minimize(-sum(cp.sum(cp.log(layer)) for layer in mu)), flows)
    assert program.solve() == pytest.approx(float(barrier_optimum(mdp).value), rel=1e-6)


def test_certificate_bounds_the_true_gap_of_a_poor_policy():
    mdp = combination_lock(2, 2, 2, slip="1/2").mdp
    uniform = uniform_episodic_policy(mdp.sizes)
    true_gap = exact.log_barrier(mdp, exact.occupancy(mdp, uniform)) - barrier_optimum(mdp).value
    assert 0.1 < true_gap.upper <= barrier_gap(mdp, uniform) < INF
    assert barrier_gap(mdp, [[0, 0]] * 2) is INF


def test_masses_below_the_range_of_floats():
    tiny = F(1, 10**400)
    mdp = EpisodicMDP([[[[1 - tiny, tiny], [1, 0]], [[0, 1], [1, 0]]]] * 3)
    assert barrier_optimum(mdp).occupancy[2][1][0].has_digits(30)
    assert barrier_optimum(survival_lock(40, 4).mdp).value.has_digits(30)
