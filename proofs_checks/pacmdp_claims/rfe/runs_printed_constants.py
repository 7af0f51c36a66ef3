"""Theorems 4.2, 5.1 and 5.2 at the printed T and N, on one run of the algorithms exactly as printed."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import Final

from pacmdp.checking.claims import Decoy, claim
from pacmdp.checking.comparisons import Comparison, at_most, require
from pacmdp.exact.episodic.constants import coverage_bound, printed_constants
from pacmdp.exact.episodic.pessimism import pessimistic_plan
from pacmdp.exact.episodic.values import suboptimality
from pacmdp.model.episodic import EpisodicProblem, Setting
from pacmdp.model.episodic_environments import combination_lock
from pacmdp.model.episodic_mdp import EpisodicCounts, as_counts
from pacmdp.numeric.rational import ONE
from pacmdp_claims.rfe.runs_planning import reward_class
from pacmdp_claims.rfe.runs_support import Run, printed_steering, simulation, summary

_SETTINGS: Final[tuple[Setting, ...]] = ("agnostic", "free")
_TOO_FEW: Final = 100
_INSTANCE: Final = (
    "S = A = H = 2, ε = 1/2, δ = 1/10 and T = 236,933,236, on a combination lock with a fixed seed. "
    "One run is an instance, not a frequency: it does not test the probability 1 − δ."
)


def _problem() -> EpisodicProblem:
    return combination_lock(2, 2, 2).replace(start=["9/10", "1/10"], epsilon="1/2", delta="1/10")


@claim(
    "rfe.thm-4.2.printed-constants",
    "At the printed c, ω, η and T, one run has Σ_ψ μ^π/μᵀ ≤ K and Σ_{∉ψ} μ^π ≤ ωK for all π, K = 295·SAHℓ₀².",
    kind="result",
    source="Theorem 4.2",
    decoy=Decoy("The same with K/10,000", share=Fraction(1, 10_000)),
    scope=_INSTANCE,
    deep=True,
)
def coverage_at_printed_constants(share: Fraction = ONE) -> Iterator[Comparison]:
    problem = _problem()
    printed = printed_constants(problem.sizes, problem.epsilon, problem.delta, "free")
    low, high = (_long_run()[0].coverage_sums(end) for end in (printed.significance.lower, printed.significance.upper))
    require(low[0] == high[0], "ω's enclosure decides which triples are significant")
    for where, value in zip(("on ψ", "outside ψ"), low, strict=True):
        yield at_most(value, share * coverage_bound(problem.sizes, printed.l0), where)


@claim(
    "rfe.thm-5.1.printed-constants",
    "After that run and N = 614,130,946,080 more episodes, Algorithm 4 with Eq. 15 is ε-optimal for nine rewards.",
    kind="result",
    source="Theorem 5.1",
    using={"setting": "agnostic"},
    decoy=Decoy(f"The same after {_TOO_FEW} episodes", too_few=True),
    scope=_INSTANCE,
    deep=True,
)
@claim(
    "rfe.thm-5.2.printed-constants",
    "After that run and N = 4,913,047,568,633 more episodes, Algorithm 4 with Eq. 16 is ε-optimal for nine rewards.",
    kind="result",
    source="Theorem 5.2",
    using={"setting": "free"},
    decoy=Decoy(f"The same after {_TOO_FEW} episodes", too_few=True),
    scope=_INSTANCE,
    deep=True,
)
def planning_at_printed_constants(setting: Setting, too_few: bool = False) -> Iterator[Comparison]:
    problem = _problem()
    printed = printed_constants(problem.sizes, problem.epsilon, problem.delta, setting)
    counts = _long_run()[1][_TOO_FEW if too_few else printed.samples]
    for i, rewards in enumerate(reward_class(problem)):
        policy = pessimistic_plan(counts, rewards, setting, printed.l0).policy
        yield at_most(suboptimality(problem.mdp, rewards, policy), problem.epsilon, f"reward {i}")


@cache
def _long_run() -> tuple[Run, dict[int, EpisodicCounts]]:
    """Algorithm 2 once, and Algorithm 3 on its mixture for each N."""
    from numpy.random import default_rng

    from pacmdp.agents.exploration.mixture import sampler

    problem = _problem()
    both = [printed_constants(problem.sizes, problem.epsilon, problem.delta, setting) for setting in _SETTINGS]
    episodes, sizes = both[0].episodes, [_TOO_FEW, *(printed.samples for printed in both)]
    played = simulation(problem, printed_steering(problem, episodes, "free"), 0)
    draws = sampler(problem.mdp.start_floats, problem.mdp.floats, episodes, sizes, default_rng(1))
    for block in played.blocks(episodes):
        draws.add(block)
    tables = (as_counts(table.tolist(), problem.sizes) for table in draws.draw())
    return summary(problem, played), dict(zip(sizes, tables, strict=True))
