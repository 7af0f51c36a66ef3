"""The first paper's definitions on lopsided cases, where a symmetry cannot hide a wrong sign or a wrong extreme."""

from fractions import Fraction as F

import numpy as np
import pytest

from instances import STAY_SWITCH
from pacmdp import MDP, BallRewards, FiniteRewards, FreeRewards, InputError, PolytopeRewards, Target, exact
from pacmdp.model.kernel import Kernel
from pacmdp.numeric.enclosure import enclose

HALF = F(1, 2)
# r ≥ 0 with r₀ + 2r₁ + 4r₂ ≤ 1, and its vertices.
WEDGE, CORNERS = PolytopeRewards([[1, 2, 4]], [1]), [[0, 0, 0], [1, 0, 0], [0, HALF, 0], [0, 0, F(1, 4)]]


def cycle(size):
    return np.roll(np.eye(size, dtype=int), 1, axis=1).tolist()


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5])
def test_the_period_of_a_cycle_is_its_length(size):
    assert exact.periods(cycle(size)) == (size,)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("finite", [True, False])
def test_suprema_against_every_corner_in_floats(seed, finite):
    rng = np.random.default_rng(seed)
    rows = [[F(int(w), int(row.sum())) for w in row] for row in rng.integers(1, 9, (3, 3)) ** 2]
    corners = [[F(int(x), 10) for x in row] for row in rng.integers(0, 11, (2, 3))] if finite else CORNERS
    mdp = MDP([[row] for row in rows], "3/5")
    target = Target([0] * 3, FiniteRewards(corners) if finite else WEDGE)

    def values(chain):
        return np.linalg.solve(np.eye(3) - 0.6 * np.array(chain, float), np.array(corners, float).T)

    v, sinks = values(rows), [[unit] * 3 for unit in np.eye(3, dtype=int).tolist()]
    gaps = [np.abs(values(sink) - v).max() for sink in sinks]
    assert [float(exact.value_gap(mdp, target, [[row] for row in sink])) for sink in sinks] == pytest.approx(gaps)
    assert float(exact.largest_gap(mdp, target)) == pytest.approx(max(gaps))
    norms = [np.abs(v - row @ v).max() for row in np.array(rows, float)]
    assert list(map(float, exact.max_deviation(mdp, target))) == pytest.approx(norms)


@pytest.mark.parametrize("size", [2, 110])  # at the larger size, flint's inverse has numerators as small as 1
def test_the_two_parts_of_the_deviation_operator(size):
    # Every state leads to state 0, so ρ(s, j) = r(j) − r(0).
    mdp, policy, row = MDP([[{0: 1}]] * size, HALF), [0] * size, (0,) + (1,) * (size - 1)
    assert exact.gamma_plus(mdp, policy) == exact.gamma_minus(mdp, policy) == (row,) * size


def test_dispersions_refuse_a_zero_reward_among_others():
    # Each state stays, so V = 2r.
    assert exact.dispersions(STAY_SWITCH.mdp, [0, 0], [[1, 0], ["1/4", "3/4"]]) == (0, F(1, 3))
    with pytest.raises(InputError, match="zero reward"):
        exact.dispersions(STAY_SWITCH.mdp, [0, 0], [[1, 0], [0, 0]])


@pytest.mark.parametrize(
    ("rewards", "direction", "value", "reward"),
    [
        (FreeRewards(), [HALF, -1], HALF, (1, 0)),
        (FiniteRewards([[0, 1], [1, HALF]]), [2, -1], F(3, 2), (1, HALF)),
        (WEDGE, [1, 3, -1], F(3, 2), (0, HALF, 0)),
        # The face r(0) = 1 cuts the disc at the triangle 21, 20, 29.
        (BallRewards([HALF, HALF], F(29, 42)), [4, 3], 4 + 3 * F(41, 42), (1, F(41, 42))),
    ],
)
def test_support(rewards, direction, value, reward):
    found = exact.support(rewards, direction)
    assert (enclose(found.value), found.reward) == (enclose(value), reward)


def test_a_direction_of_another_size_is_refused():
    with pytest.raises(InputError, match=r"rewards\.A"):
        exact.support(WEDGE, [1, 1])


def test_flow_must_balance_at_every_state():
    ring = Kernel([[row] for row in cycle(3)])
    assert exact.is_navigable(ring, [["1/3"]] * 3)
    assert not exact.is_navigable(ring, [["1/4"], ["1/4"], [HALF]])


def test_omega_must_be_positive_at_every_pair():
    omega = [["1/2", "1/4"], [0, "1/4"]]
    assert exact.is_navigable(STAY_SWITCH.mdp, omega)
    assert not exact.in_omega(STAY_SWITCH.mdp, omega)


def test_a_state_without_mass_plays_uniformly():
    assert exact.induced_policy([[1, 0, 0], [0, 0, 0]]) == ((1, 0, 0), (F(1, 3),) * 3)


def test_one_target_is_enough_for_assumption_4_3():
    flat = Target([0, 0], FiniteRewards([[1, 1]]))
    assert not exact.meets_assumption_4_3(STAY_SWITCH.replace(targets=[flat]))
    assert exact.meets_assumption_4_3(STAY_SWITCH.replace(targets=[flat, *STAY_SWITCH.targets]))


def test_forcing_policy_at_the_smallest_spreads():
    assert exact.forcing_policy([5, 5], 1) == (enclose(HALF),) * 2
    # The weights are 3⁻¹ and 1.
    assert list(map(float, exact.forcing_policy([2, 1], 1))) == pytest.approx([1 / 4, 3 / 4])


def test_policy_iteration_goes_on_until_no_state_improves():
    # Quitting pays 1/2, and the end of the corridor is worth 10. The uniform policy sees that only from nearby.
    end, pit = 12, 13
    transitions = [[{pit: 1}, {s + 1: 1}] for s in range(end)] + [[{end: 1}] * 2, [{pit: 1}] * 2]
    rewards = [[HALF, 0]] * end + [[1, 1], [0, 0]]
    assert exact.optimal_policy(MDP(transitions, "9/10"), rewards) == (1,) * end + (0, 0)


def test_the_limits_of_closed_forms():
    assert exact.ClosedForms(cycle(12), HALF).chain.shape == (12, 12)
    with pytest.raises(InputError, match="13 states"):
        exact.ClosedForms(cycle(13), HALF)
    for gamma in (0, 1):
        with pytest.raises(InputError, match="strictly between"):
            exact.ClosedForms(cycle(2), gamma)
