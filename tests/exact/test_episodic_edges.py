"""The second paper's definitions at their boundaries, and on enclosures wide enough to show their ends."""

from fractions import Fraction as F

import pytest

from pacmdp import AccuracyError, InputError
from pacmdp.exact import episodic as exact
from pacmdp.exact.episodic.confidence import ConfidenceSet
from pacmdp.exact.episodic.constants import constants_with, episode_count
from pacmdp.exact.episodic.pessimism import Moments
from pacmdp.exact.episodic.rates import EPSILON, TABLE_1, A, H, S
from pacmdp.model.episodic_mdp import EpisodicMDP, Sizes
from pacmdp.numeric.enclosure import Enclosure, TooWideError, enclose, working_bits

BANDIT, SIZES = EpisodicMDP([[[[1], [1]]]]), Sizes(2, 2, 2)


def between(lower, upper):
    return Enclosure(F(lower), F(upper))


def test_table_1_is_as_printed():
    free, agnostic = A * S**2 / EPSILON**2, A * S / EPSILON**2
    columns = "leading", "lower_order", "lower_bound"
    assert [(*map(row.terms.get, columns), row.inhomogeneous) for row in TABLE_1] == [
        (H**5 * free, H**7 * A * S**4 / EPSILON, H**2 * free, False),
        (H**4 * free, None, None, None),
        (H**3 * free, None, None, None),
        (H**3 * free, H**4 * A * S**2 / EPSILON, H**3 * free, True),
        (None, None, H**3 * agnostic, True),
        (H**5 * agnostic, None, H**2 * agnostic, False),
        (H**3 * agnostic, H**6 * A**4 * S**4 / EPSILON, None, None),
        (H**3 * agnostic, H**4 * A * S**2 / EPSILON, None, None),
    ]


def test_two_episodes_are_enough_for_a_step_size():
    # With ℓ₀ = 1, T = 7080·S²·A·H⁴/ε.
    assert constants_with(SIZES, 7080 * 64, "free", lambda: F(1)).episodes == 2


def test_an_epsilon_above_one_is_run_as_one():
    assert exact.sound_constants(SIZES, 5, "1/10", "free") == exact.sound_constants(SIZES, 1, "1/10", "free")


def test_an_undecided_count_doubles_the_precision_up_to_its_limit():
    asked = []

    def never_narrows():
        asked.append(working_bits())
        return between(1, 2)

    with pytest.raises(AccuracyError, match="1,048,576 bits"):
        episode_count(SIZES, 1, never_narrows)
    assert asked == [2**k for k in range(7, 21)]


def test_a_confidence_set_bounds_each_entry_from_below_too():
    third = F(1, 3)
    boxes = ConfidenceSet(((((third,) * 3,),) * 3,), ((((enclose(F(1, 9)),) * 3,),) * 3,))
    assert boxes.contains([[[["2/9", "3/9", "4/9"]]] * 3])
    assert not boxes.contains([[[["1/9", "4/9", "4/9"]]] * 3])


def test_an_empty_event_is_certain_with_one_stage():
    assert exact.event_probability(BANDIT, [[0]], {}) == 1


def test_a_flow_has_no_negative_mass():
    assert exact.satisfies_flow(BANDIT, [[[1, 0]]])
    assert not exact.satisfies_flow(BANDIT, [[[2, -1]]])


def test_each_stage_flows_into_the_next():
    ring = EpisodicMDP([[[[0, 1, 0]], [[0, 0, 1]], [[1, 0, 0]]]] * 3)
    first, second, third = [[1], [0], [0]], [[0], [1], [0]], [[0], [0], [1]]
    assert exact.satisfies_flow(ring, [first, second, third])
    assert not exact.satisfies_flow(ring, [first, second, first])


@pytest.mark.parametrize(("x", "y"), [((1, -1), (1, 1)), ((1, 1), (1, -1))])
def test_a_divergence_refuses_one_negative_entry(x, y):
    with pytest.raises(InputError, match="negative"):
        exact.entropic_divergence(x, y)


def test_an_entry_that_may_be_zero_is_not_called_negative():
    unsure = between("-1/8", "1/8")
    assert exact.entropic_divergence([F(0)], [unsure]) == unsure
    with pytest.raises(TooWideError):
        exact.entropic_divergence([unsure], [F(1)])


@pytest.mark.parametrize(
    ("weights", "mean", "deviation"),
    [
        # At the midpoints 1 and 5, the mean is 3 and the deviation 2. Each may be off by the larger radius.
        ([1, 1, 0], between(2, 4), between(1, 3)),
        ([0, 3, 0], between("9/2", "11/2"), enclose(0)),
        ([1, 0, 1], between(0, 2), between(0, 1)),
        ([0, 0, 0], enclose(0), enclose(0)),
    ],
)
def test_moments_of_uncertain_values(weights, mean, deviation):
    assert Moments([between(0, 2), between("9/2", "11/2"), F(1)]).under(weights) == (mean, deviation)


def test_the_value_after_each_stage():
    # With one state there is no variance, so each stage loses kH/N = 48·3/1440.
    rewards = [[["1/2"]], [["3/10"]], [["1/5"]]]
    plan = exact.pessimistic_plan([[[[1440]]]] * 3, rewards, "agnostic", 1)
    assert [plan.after(h) for h in range(3)] == [(enclose(F(x, 10)),) for x in (3, 1, 0)]
    values = exact.optimal_values(EpisodicMDP([[[[1]]]] * 3), rewards)
    assert [values.after(h) for h in range(3)] == [(F(x, 10),) for x in (5, 2, 0)]


def test_two_actions_that_are_clipped_to_zero_tie_exactly():
    plan = exact.pessimistic_plan([[[[1], [2]]]], [[["1/2", "1/3"]]], "agnostic", 1)
    assert (plan.best_actions, plan.undecided) == ((((0, 1),),), ())
