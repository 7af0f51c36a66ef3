"""The runner on claims whose truth is plain, including ones that declare the wrong status."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import strategies as st

from instances import STAY_SWITCH
from pacmdp import INF, Decoy, InputError, at_most, below, equal, exact, identical, rarely, require
from pacmdp.checking.claims import Claim
from pacmdp.checking.runner import run
from pacmdp.checking.strategies.discounted import allocations, problems
from pacmdp.checking.witnesses import decode, encode
from pacmdp.numeric.enclosure import log

NUMBERS = st.integers(0, 1000)


def bounded(n, bound=1000):
    return at_most(n, bound)


def test_a_true_claim_is_supported_and_pushed_to_tightness():
    outcome = run(Claim("c", "", bounded, given=NUMBERS, decoy=Decoy("", bound=900)))
    assert (outcome.status, outcome.decoy, outcome.tightest, outcome.tightest_instance) == (
        "supported",
        "refuted",
        1,
        {"n": 1000},
    )


def test_a_false_claim_is_refuted_with_the_smallest_witness():
    outcome = run(Claim("c", "", bounded, given=NUMBERS, using={"bound": 41}))
    assert (outcome.status, outcome.as_declared, outcome.witness) == ("refuted", False, {"n": 42})
    assert outcome.violation == {"left": 42, "relation": "≤", "right": 41, "where": ""}


def test_a_declared_refutation_must_be_earned():
    def unfair(n):
        require(n < 5, "n < 5")
        return at_most(n, 5)

    assert run(Claim("c", "", bounded, expect="refuted", witness={"n": 3})).status == "supported"
    assert run(Claim("c", "", unfair, expect="refuted", witness={"n": 9})).status == "undecided"


@pytest.mark.parametrize(
    ("kind", "label"), [("result", "refuted"), ("step", "step fails"), ("remark", "has exceptions")]
)
def test_only_results_are_shown_as_refuted(kind, label):
    assert run(Claim("c", "", bounded, kind=kind, expect="refuted", witness={"n": 2000})).label == label


@pytest.mark.parametrize(
    ("predicate", "options", "reason"),
    [
        (bounded, {"given": NUMBERS, "decoy": Decoy("", witness={"n": 1}, bound=900)}, "decoy survived"),
        (lambda n: require(n < 0, "n < 0"), {"given": NUMBERS}, "no instance met the hypotheses: n < 0"),
        (lambda n: [], {"given": NUMBERS}, "no instance met"),
        (lambda: at_most(log(2) + log(3), log(6)), {}, "overlap"),
        (lambda: at_most(0.1, 1), {}, "inexact"),
        (lambda: equal([0.5], [0.5]), {}, "float cannot decide"),
        (lambda: True, {}, "must return or yield comparisons"),
        (lambda: 1 / 0, {}, "ZeroDivisionError"),
    ],
)
def test_checks_that_show_nothing_are_undecided(predicate, options, reason):
    outcome = run(Claim("c", "", predicate, **options))
    assert (outcome.status, outcome.as_declared) == ("undecided", False)
    assert reason in outcome.reason


def test_precision_rises_until_a_near_tie_is_decided():
    hair = Fraction(1, 10**100)
    assert run(Claim("c", "", lambda: below(log(6), log(2) + log(3) + hair))).status == "supported"
    assert run(Claim("c", "", lambda: below(log(6), log(2) + log(3) - hair))).status == "refuted"


def test_comparisons():
    x = sympy.Symbol("x")
    true = [
        at_most(1, 1),
        at_most(INF, INF),
        below(1, INF),
        equal((1, [INF]), [1, (INF,)]),
        identical(x**2 - 1, (x - 1) * (x + 1)),
    ]
    false = [
        below(1, 1),
        below(INF, INF),
        at_most(INF, 1),
        equal((1,), (1, 2)),
        equal(log(2), INF),
        identical(x, x + x**2),
    ]
    assert [c.holds for c in true + false] == [True] * len(true) + [False] * len(false)
    assert [rarely(events, 1000, Fraction(1, 10)).holds for events in (0, 130, 200)] == [True, True, False]


def test_a_search_cannot_declare_a_proof():
    with pytest.raises(InputError, match="proves nothing"):
        Claim("c", "", bounded, expect="proved", given=NUMBERS, scope="all")


def test_on_a_problem_the_file_supplies_what_it_has():
    def small_u(problem, omega, bound=128):
        require(problem.states == 2, "two states")
        return at_most(exact.relaxed_time(problem, omega), bound)

    claim = Claim("c", "", small_u, given=problems(), also={"omega": allocations})
    assert (run(claim, on=STAY_SWITCH).status, run(claim, on=STAY_SWITCH).cases) == ("supported", 1)
    assert run(claim, on=STAY_SWITCH.replace(omega=None)).status == "refuted"
    assert "epsilon: is missing" in run(claim, on=STAY_SWITCH.replace(epsilon=None)).reason
    one_state = STAY_SWITCH.replace(transitions=[[[1]]], targets=None, omega=None)
    assert run(claim, on=one_state).unmet == {"two states": 1}


def test_a_problem_may_have_any_name_and_a_vacuous_claim_never_applies():
    assert run(Claim("c", "", lambda p: at_most(p.states, 1), given=problems()), on=STAY_SWITCH).status == "refuted"
    assert run(Claim("c", "", bounded, given=NUMBERS), on=STAY_SWITCH).status == "skipped"
    vacuous = Claim("c", "", lambda p: at_most(0, 1), given=problems(), expect="vacuous", scope="all")
    assert run(vacuous, on=STAY_SWITCH).status == "skipped"


def test_a_comparison_returned_after_a_yield_counts():
    def mixed():
        yield at_most(0, 2 * INF)
        return at_most(2, 1)

    assert run(Claim("c", "", mixed)).violation["left"] == 2


def test_an_exception_comes_with_its_line_and_instance():
    outcome = run(Claim("c", "", lambda n: at_most(Fraction(1, max(0, 7 - n)), 1), given=NUMBERS))
    assert "ZeroDivisionError at test_runner.py, line" in outcome.reason
    assert outcome.witness == {"n": 7}


def test_witnesses_survive_json():
    case = {
        "problem": STAY_SWITCH,
        "kernel_2": STAY_SWITCH.transitions,
        "rest": (Fraction(-1, 3), 2, "word", True, None),
    }
    assert decode(encode(case)) == case
