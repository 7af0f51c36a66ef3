"""Proofs written by hand, at the edge of what they show.

Two states each stay where they are, γ = 1/2, and ω is even. Within the level 0.15 a row leaks at most
1 − e^−0.3 = 0.26, so of its two discounted visits a start keeps at least 1.588 and gives the other state at most
0.412. An alternative needs to give it more than 2ε = 1/2.
"""

from fractions import Fraction as F

import pytest

from pacmdp import FiniteRewards, Problem, Target
from pacmdp.certified.characteristic.certificate import CertificateError, Proof
from pacmdp.certified.characteristic.replay import replay

PROBLEM = Problem(
    transitions=[[[1, 0], [1, 0]], [[0, 1], [0, 1]]],
    gamma="1/2",
    epsilon="1/4",
    targets=[Target([0, 0], FiniteRewards([[1, 0]]))],
    omega=[["1/2", 0], ["1/2", 0]],
)
HOME, AWAY = 0, 1
TINY = [[1e-9, 1e-9]] * 2


def close(v=0, lam=1):
    """With a constant v and α = 0, the bound uses only that the visits sum to 2."""
    return {"step": "close", "v": [v, v], "alpha": 0, "lam": lam, "slacks": TINY}


def tighten(state, end, to, v):
    return close(v, lam=0) | {"step": "tighten", "state": state, "end": end, "to": to}


def split(state, at):
    return {"step": "split", "state": state, "at": at}


def check(steps, least_home=-1, most_away=3, problem=PROBLEM, **changes):
    """Replay the steps from both starts. The default bounds on visits say nothing."""
    lower, upper = [-least_home, 0.01 if least_home > 0 else 1], [3 if most_away == 3 else 2.01, most_away]
    mirrored = [step | {"state": 1 - step["state"]} if step.get("state") in (0, 1) else step for step in steps]
    target = {
        "visits": [[lower, lower[::-1]], [upper, upper[::-1]]],
        "slacks": [TINY, TINY],
        "cases": [{"low": ["0", "1"], "steps": {0: steps}}, {"low": ["1", "0"], "steps": {1: mirrored}}],
    }
    replay(problem, problem.omega, Proof.model_validate({"level": 0.15, "targets": {0: target | changes}}))


def passes(*arguments, **options):
    try:
        check(*arguments, **options)
    except CertificateError:
        return False
    return True


@pytest.mark.parametrize(("most_away", "valid"), [(0.41, False), (0.415, True), (0.499, True), (0.5, False)])
def test_an_upper_bound_on_visits_must_be_true_and_below_the_gap(most_away, valid):
    assert passes([close()], most_away=most_away) == valid


@pytest.mark.parametrize(("least_home", "valid"), [(1.5, False), (1.501, True), (1.585, True), (1.59, False)])
def test_a_lower_bound_on_visits_must_be_true_and_above_what_the_gap_leaves(least_home, valid):
    assert passes([close(v=2)], least_home=least_home) == valid


@pytest.mark.parametrize("slack", [0.1, 1, 10])
def test_no_slack_proves_a_false_bound_on_visits(slack):
    with pytest.raises(CertificateError, match="a bound on visits"):
        check([close()], most_away=0.41, slacks=[[[slack] * 2] * 2] * 2)


@pytest.mark.parametrize("others", [[], [{"low": ["1", "0"], "steps": {0: [close()]}}]])
def test_every_reward_and_start_needs_its_case(others):
    with pytest.raises(CertificateError, match="lacks a reward's case for start 1"):
        check([], most_away=0.45, cases=[{"low": ["0", "1"], "steps": {0: [close()]}}, *others])


def test_visits_are_known_to_be_non_negative_and_no_more():
    with pytest.raises(CertificateError, match="step 1 fails"):
        check([tighten(HOME, 0, 0, v=0), tighten(HOME, 0, 1e-9, v=0)])


@pytest.mark.parametrize(("to", "valid"), [(15 / 32, True), (15 / 32 - 2**-50, False)])
def test_an_upper_end_moves_as_far_as_the_bound_and_no_further(to, valid):
    assert passes([tighten(AWAY, 1, to, v=2), close()], least_home=49 / 32) == valid


@pytest.mark.parametrize(("to", "valid"), [(25 / 16, True), (25 / 16 + 2**-50, False)])
def test_a_lower_end_moves_as_far_as_the_bound_and_no_further(to, valid):
    assert passes([tighten(HOME, 0, to, v=-2), close(v=2)], most_away=7 / 16) == valid


def test_a_split_needs_both_parts_closed_and_the_lower_one_first():
    cut, low, high = split(AWAY, 15 / 32), close(), close(v=4)
    check([cut, low, high], least_home=49 / 32)
    for steps, message in [
        ([cut, high, low], "step 1 fails"),
        ([cut, low, low], "step 2 fails"),
        ([cut, low], "leave a box open"),
        ([cut, low, high, high], "step 3 fails"),
        ([split(2, 1), low, high], "step 0 fails"),
    ]:
        with pytest.raises(CertificateError, match=message):
            check(steps, least_home=49 / 32)


@pytest.mark.parametrize("changes", [{"v": [0]}, {"slacks": [[1], [1, 1]]}, {"slacks": [[1, 1], [1]]}])
def test_a_step_of_another_size_is_rejected(changes):
    assert not passes([close() | changes], most_away=0.45)


def test_bounds_on_visits_of_another_size_are_rejected():
    with pytest.raises(CertificateError, match="another number of states"):
        check([close()], most_away=0.45, slacks=[TINY, TINY[:1]])


def test_rows_that_are_never_sampled_allow_only_the_trivial_bounds():
    blind = PROBLEM.replace(omega=[[0, "1/2"], [0, "1/2"]], epsilon=F(1, 2))
    none, every = [[0, 0]] * 2, [[2, 2]] * 2
    check([], problem=blind, visits=[none, every])
    assert not passes([], problem=blind, visits=[none, [[2, 2], [0.99, 2]]])
