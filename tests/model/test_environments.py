from fractions import Fraction as F

import pytest

import pacmdp
from pacmdp import InputError, double_chain, exact, forked_riverswim, n_arms, riverswim
from pacmdp.examples import NAMES


def outcomes(kernel, state):
    return [dict(row) for row in kernel.rows[state]]


def test_riverswim():
    assert outcomes(riverswim(4), 0) == [{0: 1}, {0: F(3, 10), 1: F(7, 10)}]
    assert outcomes(riverswim(4), 2) == [{1: 1}, {1: F(3, 70), 2: F(9, 35), 3: F(7, 10)}]
    assert outcomes(riverswim(4), 3) == [{2: 1}, {2: F(3, 10), 3: F(7, 10)}]
    assert outcomes(riverswim(1), 0) == [{0: 1}, {0: 1}]


def test_forked_variants_differ_in_size_and_in_one_slip():
    paper, authors = forked_riverswim(3), forked_riverswim(4, variant="authors")
    assert paper.states == authors.states == 7
    assert [s for s in range(7) if paper.rows[s] != authors.rows[s]] == [4]
    assert outcomes(paper, 4) == [{0: 1}, {0: F(3, 70), 4: F(9, 35), 5: F(7, 10)}, {1: 1}]
    assert outcomes(authors, 4)[1] == {3: F(3, 70), 4: F(9, 35), 5: F(7, 10)}
    assert [outcomes(paper, s)[2] for s in (0, 2, 3, 6)] == [{0: 1}, {5: 1}, {3: 1}, {6: 1}]


def test_double_chain():
    assert outcomes(double_chain(2), 0) == [{3: 1}, {1: 1}]
    assert outcomes(double_chain(2), 3) == [{0: F(3, 10), 4: F(7, 10)}, {0: 1}]
    assert outcomes(double_chain(2), 2) == [{1: F(3, 10), 2: F(7, 10)}, {1: 1}]


def test_narms_variants_differ_inside_the_arms():
    hub = [{1: 1}, {0: F(13, 20), 2: F(7, 20)}, {0: F(23, 30), 3: F(7, 30)}]
    assert outcomes(n_arms(3), 0) == outcomes(n_arms(3, variant="paper"), 0) == hub
    assert outcomes(n_arms(3), 3) == [{0: F(3, 10), 3: F(7, 10)}] * 3
    assert outcomes(n_arms(3, variant="paper"), 3) == [{3: 1}, {3: 1}, {0: 1}]


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ("lock", "chain")])
@pytest.mark.parametrize("variant", ["paper", "authors"])
def test_examples_meet_the_papers_assumptions(name, variant):
    problem = pacmdp.example(name, variant=variant)
    assert exact.meets_assumption_3_1(problem.mdp)
    assert exact.meets_assumption_4_3(problem)


def test_episodic_examples():
    assert pacmdp.compute("optimal-value", pacmdp.example("lock", size=3, p="1/2")).details["return"] == 0.25
    assert pacmdp.compute("optimal-value", pacmdp.example("chain", size=2, p="3/4")).details["return"] == 0.75
    with pytest.raises(InputError, match="no variants"):
        pacmdp.example("lock", rewards="one")


@pytest.mark.parametrize(
    "arguments",
    [{"name": "river"}, {"size": 0}, {"size": 10**9}, {"p": 1}, {"variant": "mine"}, {"name": "narms", "size": 4000}],
)
def test_bad_requests(arguments):
    with pytest.raises(InputError):
        pacmdp.example(**{"name": "riverswim", **arguments})
