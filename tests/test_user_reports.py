"""Kinds of fault that users have reported in other MDP and convex-programming libraries, with the right answers."""

import tracemalloc
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import sparse

from pacmdp import MDP, EpisodicProblem, InputError, Kernel, PolytopeRewards, Problem, compute, exact, example, fast
from pacmdp.certified.projection import certified_projection
from pacmdp.exact import episodic
from pacmdp.fast.episodic.gap_bound import Confidence
from pacmdp.importing import from_arrays, from_gymnasium, from_pairs
from pacmdp.numeric.enclosure import enclose

STICKY = np.array([[0.75, 0.25], [0.25, 0.75]])


def assert_optimal_values(problem, expected):
    """By both backends. `expected` maps some of the states to their values."""
    exactly, in_floats = (compute("optimal-value", problem, backend=b).value for b in ("exact", "float"))
    assert {s: exactly[s] for s in expected} == expected
    assert [in_floats[s] for s in expected] == pytest.approx(list(map(float, expected.values())), rel=1e-12)


def test_a_row_whose_float_sum_is_just_above_1_is_accepted():
    row = np.array([0.33, 0.56, 0.11])
    assert row.sum() > 1
    assert Kernel(np.tile(row, (3, 1, 1))).dense[0][0] == (F(33, 100), F(56, 100), F(11, 100))


def test_float32_rows_are_accepted_and_widened_ones_need_a_request():
    thirds = np.full((3, 1, 3), 1 / 3, np.float32)
    assert Kernel(thirds).dense[0][0] == (F(1, 3),) * 3
    with pytest.raises(InputError, match=r"state 0, action 0: sums to .*--renormalise"):
        from_arrays(thirds.astype(float), layout="S,A,S")
    assert from_arrays(thirds.astype(float), layout="S,A,S", renormalise=True).transitions == Kernel(thirds)


def test_a_wrong_row_is_refused_on_construction():
    rows = np.full((2, 1, 2), 0.9)
    with pytest.raises(InputError, match=r"transitions\[0\]\[0\]: sums to 9/5"):
        MDP(rows, 0.9)
    with pytest.raises(InputError, match="state 0, action 0: sums to 9/5"):
        from_arrays(rows, layout="S,A,S")


def test_a_repeated_pair_is_refused():
    with pytest.raises(InputError, match="state 1, action 0: is listed twice"):
        from_pairs([1, 1, 0, 0], [0, 0, 0, 1], np.full((4, 2), 0.5), np.zeros(4))


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("storage", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_every_sparse_format_gives_the_dense_answer(storage, kind):
    model = from_arrays([getattr(sparse, f"{storage}_{kind}")(STICKY)], [1, 0], layout="A,S,S")
    assert_optimal_values(model.discounted(0.9), {0: F(65, 11), 1: F(45, 11)})


def test_sparse_input_is_checked_without_turning_dense():
    identity = sparse.eye_array(3000, format="csr")
    tracemalloc.start()
    problem = from_arrays([identity], layout="A,S,S").discounted(0.9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert problem.transitions.rows[2999] == (((2999, 1),),)
    assert peak < 3000**2  # less than a byte for each entry of the dense matrix


def test_repeated_successors_are_added_and_rewards_weighted():
    lake = from_gymnasium("FrozenLake-v1")
    assert lake.transitions.rows[0][0] == ((0, F(2, 3)), (4, F(1, 3)))
    assert lake.rewards[14] == (0, F(1, 3), F(1, 3), F(1, 3))


@pytest.mark.parametrize(
    ("name", "state", "value"), [("CliffWalking-v1", 36, -10 * (1 - F(9, 10) ** 13)), ("Taxi-v4", 16, 20)]
)
def test_nothing_is_earned_after_termination(name, state, value):
    assert_optimal_values(from_gymnasium(name).discounted(0.9, rescale_rewards=True), {state: value})


def test_values_are_not_shifted_by_a_rule_that_stops_on_the_span():
    model = from_arrays([STICKY], [1, 0], layout="A,S,S")
    assert_optimal_values(model.discounted(0.99), {0: F(5150, 101), 1: F(4950, 101)})


def test_iteration_does_not_stop_early_on_the_forest():
    wait, cut = [[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3
    forest = from_arrays([wait, cut], [[0, 0], [0, 1], [4, 2]], layout="A,S,S")
    expected = {0: F("74.6496"), 1: F("78.1056"), 2: F("82.1056")}
    assert_optimal_values(forest.discounted(0.96, rescale_rewards=True), expected)


def test_policy_iteration_ends_on_ties():
    lake = from_gymnasium("FrozenLake-v1").discounted(0.99)
    best = exact.optimal_value(lake.mdp, lake.rewards)
    for backend in (exact, fast):
        policy = backend.optimal_policy(lake.mdp, lake.rewards)
        q = exact.action_value(lake.mdp, policy, lake.rewards)
        assert q[6][0] == q[6][2] == best[6]
        assert tuple(row[action] for row, action in zip(q, policy, strict=True)) == tuple(map(max, q)) == best


def test_no_discount_needs_a_horizon():
    loop = from_arrays([[[1]]], [-1], layout="S,A,S")
    with pytest.raises(InputError, match="gamma: must lie strictly between 0 and 1"):
        loop.discounted(1, rescale_rewards=True)
    mdp = loop.episodic(7, rescale_rewards=True).mdp
    assert episodic.optimal_values(mdp, [loop.rewards] * 7).expected_return == -7


def test_exact_means_the_limit_and_not_an_iterate():
    (value,) = compute("optimal-value", Problem(transitions=[[[1]]], rewards=[[1]], gamma="1/2")).value
    assert (type(value), value) == (F, 2)


@pytest.mark.parametrize("backend", ["exact", "float"])
def test_a_self_loop_that_ties_with_progress_is_not_played_for_ever(backend):
    goal, trap = [{1: 1}] * 2, [{2: 1}] * 2
    model = from_arrays([[{0: 1}, {1: 0.5, 2: 0.5}], goal, trap], [[0, 0.5], [0, 0], [0, 0]], layout="S,A,S")
    assert compute("optimal-policy", model.discounted(0.999999), backend=backend).value[0] == 1
    episodes = model.episodic(5)
    policy = compute("optimal-value", episodes, backend=backend).details["policy"]
    assert episodic.policy_values(episodes.mdp, episodes.rewards, policy).expected_return == F(1, 2)


def test_each_stage_is_bounded_by_the_steps_that_are_left():
    generous = EpisodicProblem(transitions=[[[[1]]]] * 3, rewards=[[[1]]] * 3)
    assert compute("optimal-value", generous).value == ((3,), (2,), (1,))
    unseen = Confidence(np.zeros((3, 2, 1, 2), np.int64), F(1, 100))
    only_from = np.triu(np.ones((3, 3)))[:, :, None, None] * np.ones((2, 1))  # a reward of 1 from each stage on
    assert unseen.bounds(only_from, np.zeros((3, 3, 2), np.int64)).upper == pytest.approx([3, 2, 1])


def test_a_kl_projection_is_right_when_masses_are_tiny():
    """(1, 1e-30, 1e-30) onto the laws whose first entry is at most 1/4."""
    tiny, box = F(1, 10**30), (F(1, 8), F(1, 2), F(1, 2))
    previous = [[[[1, tiny, tiny]]] * 3]
    laws = episodic.ConfidenceSet(centre=(((box,),) * 3,), radius=(((tuple(map(enclose, box)),),) * 3,))
    found = certified_projection(previous, [[[0]] * 3], 1, laws, start=[1, 0, 0]).step[0][0][0]
    for enclosure, entry in zip(found, (F(1, 4), F(3, 8), F(3, 8)), strict=True):
        assert entry in enclosure
        assert enclosure.width < 1e-6


def test_a_solvers_answer_on_the_edge_of_the_simplex_has_no_negative_entry():
    capped = PolytopeRewards([[1, 1, 1], [-1, -1, -1], [1, 0, 0]], [1, -1, "3/4"])
    assert exact.support(capped, [1, "1/2", -1]).reward == (F(3, 4), F(1, 4), 0)
    river = example("riverswim")
    assert min(map(min, compute("U-star", river).details["omega"])) == 0
    omega = compute("U-star", river, backend="float").details["omega"]
    assert omega.min() >= 0
    assert fast.is_navigable(river.transitions, omega)


def test_the_layout_is_named_because_no_shape_shows_it():
    goes_to_its_action, in_state_1 = np.array([np.eye(2)] * 2), [0, 1]
    with pytest.raises(TypeError, match="layout"):
        from_arrays(goes_to_its_action, in_state_1)
    assert_optimal_values(from_arrays(goes_to_its_action, in_state_1, layout="S,A,S").discounted(0.5), {0: 1, 1: 2})
    assert_optimal_values(from_arrays(goes_to_its_action, in_state_1, layout="A,S,S").discounted(0.5), {0: 0, 1: 2})
