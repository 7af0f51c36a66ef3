"""Rules weakened on purpose are caught, and the self-loop trap is as the claim about E[τ] says."""

from fractions import Fraction
from math import prod

import pytest
from scipy.stats import binomtest

from pacmdp.checking.search import judge
from pacmdp_claims.mrpe import runs_models as models
from pacmdp_claims.mrpe.runs_expectation import HISTORY, expectation
from pacmdp_claims.mrpe.runs_models import TRAP, simulations, wrong_stops


@pytest.mark.parametrize(
    ("problem", "stop", "weaken"),
    [
        (models.RARE[0], "sharp", models.ignore_unseen),
        (models.RARE[1], "sharp", models.shrink_radii),
        (models.RARE[1], "printed", models.lower_threshold),
    ],
)
def test_failure_rate_is_below_delta_until_the_rule_is_weakened(problem, stop, weaken):
    def interval(change):
        wrong, stopped = wrong_stops(problem, simulations(problem, 150, 1, change, stop=stop), 10**12)
        assert stopped == 150
        return binomtest(wrong, stopped).proportion_ci(0.9999)

    assert interval(None).high < problem.delta < interval(weaken).low


def still_trapped(variant, wait, runs):
    trapped = 0
    for run in simulations(TRAP, runs, 0, variant=variant, stop="never", replan_every=6):
        for transition in HISTORY:
            run.agent.observe(*transition)
        run.advance(wait)
        trapped += int(run.agent.counts[0, 1].sum()) == 1
    return trapped


def test_the_printed_agent_waits_as_calculated_and_the_default_one_does_not():
    survival = prod(1 - 1 / (2 * visits) for visits in range(2, 122))
    assert binomtest(still_trapped("section-5", 120, 600), 600, survival).pvalue > 1e-4
    assert still_trapped("sound", 120, 200) <= 2


@pytest.mark.parametrize(
    "change", [{"alpha": Fraction(99, 100)}, {"history": HISTORY[:-1]}, {"history": ((0, 0, 1), *HISTORY[1:])}]
)
def test_the_refutation_needs_every_part_of_its_witness(change):
    assert judge(expectation, {"problem": TRAP, "history": HISTORY} | change).failed is None
