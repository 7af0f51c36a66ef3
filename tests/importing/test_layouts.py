from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
import sympy
from scipy import sparse

from pacmdp import MDP, InputError, Kernel, Problem, compute
from pacmdp.importing import from_arrays, from_pairs

EXACT = [
    [[F(1, 3), F(2, 3), 0], [0, 0, 1]],
    [[F(1, 10), F(7, 10), F(1, 5)], [1, 0, 0]],
    [[0, F(1, 2), F(1, 2)], [F(1, 4), F(1, 4), F(1, 2)]],
]
P = np.array(EXACT, float)
BY_ACTION = P.swapaxes(0, 1)
R = np.array([[0, 1], [0.5, 0], [0.25, 1]])


def entries(convert):
    return [[[convert(F(x)) for x in row] for row in state] for state in EXACT]


@pytest.mark.parametrize(
    "given",
    [
        P,
        P.astype(np.float32),
        np.asfortranarray(P),
        P.tolist(),
        np.array(EXACT, dtype=object),
        entries(str),
        entries(sympy.Rational),
        [[{j: x for j, x in enumerate(row) if x} for row in state] for state in EXACT],
    ],
)
def test_each_kind_of_number_gives_the_same_kernel(given):
    kernels = [Kernel(given), MDP(given, 0.5).transitions, Problem(transitions=given).transitions]
    assert [*kernels, from_arrays(given, layout="S,A,S").transitions] == [Kernel(EXACT)] * 4


@pytest.mark.parametrize(
    ("convert", "digits"),
    [(lambda x: sympy.Float(sympy.Rational(x), 30), 30), (lambda x: mpmath.mpf(x.numerator) / x.denominator, 15)],
)
def test_long_floats_mean_the_digits_that_they_print(convert, digits):
    rows = Kernel(entries(convert)).dense
    assert rows[1:] == Kernel(EXACT).dense[1:]
    assert rows[0][0] == (F("0." + "3" * digits), F("0." + "6" * (digits - 1) + "7"), 0)


@pytest.mark.parametrize(
    ("given", "layout"),
    [
        (BY_ACTION, "A,S,S"),
        (BY_ACTION.astype(np.float32), "(a, s, s')"),
        (BY_ACTION.tolist(), "A,S,S"),
        ([sparse.csr_matrix(matrix) for matrix in BY_ACTION], "A,S,S"),
        (np.array([sparse.csr_matrix(matrix) for matrix in BY_ACTION], dtype=object), "A,S,S"),
        (tuple(sparse.lil_array(matrix.astype(np.float32)) for matrix in BY_ACTION), "A,S,S"),
        (sparse.coo_array(BY_ACTION), "A,S,S"),
        (sparse.coo_array(P), "S,A,S"),
        ([sparse.dok_array(matrix) for matrix in P], "S,A,S"),
    ],
)
def test_each_layout_gives_the_same_model(given, layout):
    assert from_arrays(given, R, layout=layout) == from_arrays(EXACT, R.tolist(), layout="S,A,S")


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, sparse.coo_matrix, np.ndarray.tolist])
def test_pairs_in_any_order(store):
    order = [4, 0, 5, 2, 1, 3]
    s, a = np.divmod(order, 2)
    assert from_pairs(s, a, store(P[s, a]), R[s, a]) == from_arrays(P, R, layout="S,A,S")


def test_rewards_by_state_and_by_transition():
    assert from_arrays(P, [1, 0, -2], layout="S,A,S").rewards == ((1, 1), (0, 0), (-2, -2))
    on_arrival = np.broadcast_to([3.0, 0, 6], (2, 3, 3))
    expected = ((1, 6), (F(3, 2), 3), (3, F(15, 4)))
    for rewards in (on_arrival, on_arrival.tolist(), [sparse.csr_array(matrix) for matrix in on_arrival]):
        assert from_arrays(BY_ACTION, rewards, layout="A,S,S").rewards == expected
    assert from_arrays(P, on_arrival.swapaxes(0, 1), layout="S,A,S").rewards == expected


def test_a_missing_action_is_refused_or_filled():
    """Puterman's two-state example, whose second state has one action."""
    forms = [
        lambda **fill: from_pairs([0, 0, 1], [0, 1, 0], [[0.5, 0.5], [0, 1], [0, 1]], [5, 10, -1], **fill),
        lambda **fill: from_arrays(
            [[[0.5, 0.5], [0, 1]], [[0, 1], [0, 0]]], [[5, 10], [-1, -np.inf]], layout="S,A,S", **fill
        ),
    ]
    for read in forms:
        with pytest.raises(InputError, match="state 1, action 1: has no transitions"):
            read()
        problem = read(fill=True).discounted(0.95, rescale_rewards=True)
        assert compute("optimal-value", problem).value == (F(-60, 7), -20)


def test_the_callers_array_is_neither_changed_nor_kept():
    given = P.copy()
    model = from_arrays(given, layout="S,A,S", states=["x", "y", "z"], start={"y": 0.75, "z": 0.25})
    assert (given == P).all()
    given[:] = 0
    assert (model.transitions, model.start) == (Kernel(EXACT), (0, F(3, 4), F(1, 4)))
    assert repr(model) == "Model(3 states, 2 actions; transitions)"


@pytest.mark.parametrize(
    ("given", "rewards", "layout", "message"),
    [
        (P, None, "A,S,S", r"shape \(3, 2, 3\), which is not \(A, S, S\)"),
        (P.tolist(), None, "A,S,S", "has 3 entries; expected 2"),
        (P, None, None, "layout"),
        (P[0], None, "S,A,S", "shape"),
        (P, R.T, "S,A,S", "rewards: has 2 entries; expected 3"),
        (P, R * np.nan, "S,A,S", "not a finite number"),
        (P * np.nan, None, "S,A,S", "not a finite number"),
        (P * 0.5, None, "S,A,S", "state 0, action 0: sums to 1/2"),
        ([[[1.5, -0.5]], [[0, 1]]], None, "S,A,S", "negative"),
        ([sparse.eye_array(2), sparse.eye_array(3)], None, "A,S,S", "shape"),
        ([sparse.eye_array(10**6)], None, "A,S,S", "limit is 5,000"),
        (np.broadcast_to(1.0, (10**5, 2, 10**5)), None, "S,A,S", "limit is 5,000"),
    ],
)
def test_refusals(given, rewards, layout, message):
    with pytest.raises(InputError, match=message):
        from_arrays(given, rewards, layout=layout)


def test_renormalising_mends_rounding_and_nothing_else():
    assert from_arrays(P.round(2), layout="S,A,S", renormalise=True).transitions.dense[1][0] == tuple(EXACT[1][0])
    with pytest.raises(InputError, match="sums to 9/10"):
        from_arrays(P * 0.9, layout="S,A,S", renormalise=True)
    with pytest.raises(InputError, match="limit is 10,000"):
        from_arrays(P, layout="S,A,S").episodic(10**15)
