"""Section 5 and Appendix B: Algorithm 3's data, and the policy that Algorithm 4 finds in them."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import product
from math import ceil
from typing import TYPE_CHECKING

from pacmdp.checking.claims import Decoy, claim
from pacmdp.checking.comparisons import Comparison, rarely, require
from pacmdp.exact.episodic.constants import coverage_bound, sample_count, significance_threshold
from pacmdp.exact.episodic.covering import insignificant_mass, significant_coverage
from pacmdp.exact.episodic.pessimism import pessimistic_plan
from pacmdp.exact.episodic.values import optimal_values, suboptimality
from pacmdp.model.episodic import EpisodicProblem, Setting
from pacmdp.model.episodic_mdp import EpisodicMDP, Table
from pacmdp.numeric.enclosure import Enclosure, exceeds, log, sqrt, total
from pacmdp.numeric.rational import ONE, Vector, dot
from pacmdp_claims.rfe.runs_support import (
    OMEGA,
    PINNED,
    SIMULATED,
    TRIALS,
    episodes_for,
    exact_table,
    logarithm_of,
    on_small_problems,
)

if TYPE_CHECKING:
    from pacmdp.agents.exploration.run import Exploration

_SHORT_RUN = 1000
_COVERED = "π_exp meets the conclusion of Theorem 4.2 at the paper's ω"
_AT_FULL_N = (
    f"{SIMULATED}, at the theorem's N. Algorithm 2 runs for {_SHORT_RUN:,} episodes, and its coverage is checked. "
    "The claim that ends in .printed-constants also runs the theorem's T."
)


@claim(
    "rfe.lemma-B.1-B.2",
    "With probability 1 − δ: Theorem 4.2, Lemma B.7 (agnostic) or B.9 (free), and N_h ≥ Nμᵀ/2 on ψ, all at once.",
    kind="result",
    source="Lemmas B.1 and B.2",
    hypotheses=["Nω ≥ 8·ln(3SAH/δ), which the paper's N meets", PINNED],
    cases=partial(on_small_problems, {"setting": "agnostic", "multiple": 1}, {"setting": "free", "multiple": 10**6}),
    decoy=Decoy("The same at a hundredth of the least N", multiple=Fraction(1, 100)),
    scope=f"{SIMULATED}, at ω = 1/20. Lemma B.7 is tried on V*, and Lemma B.9 on every V in {{0, H}}^S.",
)
def good_events(problem: EpisodicProblem, setting: Setting, multiple: int | Fraction, seed: int) -> Comparison:
    mdp, sizes, logarithm = problem.mdp, problem.sizes, logarithm_of(problem)
    samples = ceil(multiple * (8 * log(3 * sizes.triples / problem.delta) / OMEGA).upper)
    best = optimal_values(mdp, problem.rewards)
    corners = list(product((Fraction(0), Fraction(sizes.horizon)), repeat=sizes.states))

    def is_good(result: "Exploration") -> bool:
        mu, counts = _occupancy(result), result.data.planning_counts.tolist()
        for h, s, a in sizes.indices():
            row, law = counts[h][s][a], mdp.transitions[h].dense[s][a]
            if mu[h][s][a] > OMEGA and sum(row) < samples * mu[h][s][a] / 2:
                return False
            vectors = corners if setting == "free" else [best.after(h)]
            if any(row) and not all(_concentrates(row, law, v, sizes.horizon, setting, logarithm) for v in vectors):
                return False
        return _covers(mdp, mu, OMEGA, logarithm)

    results = _explorations(problem, setting, "printed", episodes_for(problem), samples, seed)
    return rarely(sum(not is_good(result) for result in results), TRIALS, problem.delta)


@claim(
    "rfe.eq-18",
    "With probability 1 − δ, |(P̂ − P)·V̂| ≤ b in every row, where V̂ and b come from Algorithm 4 on the same data.",
    kind="step",
    expect="undecided",
    source="Eq. 18",
    cases=partial(on_small_problems, {"samples": 10**4}, {"samples": 10**8}),
    using={"variant": "printed"},
    note="The proof takes V̂ to be independent of P̂, which it is not (rfe.eq-18.independence). No run violates it.",
)
@claim(
    "rfe.eq-18.trimmed",
    "The same on trimmed data, whose row sizes come from a second, independent half.",
    kind="repair",
    cases=partial(on_small_problems, {"samples": 10**8}),
    using={"variant": "sound"},
    decoy=Decoy("The same with b/1000", share=Fraction(1, 1000)),
    scope=f"{SIMULATED}.",
)
def penalty_covers_error(
    problem: EpisodicProblem, samples: int, variant: str, seed: int, share: Fraction = ONE
) -> Comparison:
    def fails(result: "Exploration") -> bool:
        counts = result.data.planning_counts.tolist()
        plan = pessimistic_plan(counts, problem.rewards, "agnostic", result.data.schedule.logarithm)
        for h, s, a in problem.sizes.indices():
            row, law = counts[h][s][a], problem.transitions[h].dense[s][a]
            errors = (Fraction(n, max(sum(row), 1)) - p for n, p in zip(row, law, strict=True))
            error = total(e * v for e, v in zip(errors, plan.after(h), strict=True))
            if exceeds(abs(error), share * plan.penalties[h][s][a]):
                return True
        return False

    results = _explorations(problem, "agnostic", variant, _SHORT_RUN, samples, seed)
    return rarely(sum(map(fails, results)), TRIALS, problem.delta)


@claim(
    "rfe.thm-5.1",
    "After N = 81·9440·48·SAH³ℓ₀³/ε² episodes, with probability 1 − δ, Algorithm 4's policy is ε-optimal for "
    "each reward of a small class.",
    kind="result",
    source="Theorem 5.1, with the N of Section B.2",
    hypotheses=[_COVERED, "ε ≤ 9"],
    cases=on_small_problems,
    using={"setting": "agnostic", "variant": "printed"},
    decoy=Decoy("The same after 100 episodes", samples=100),
    scope=_AT_FULL_N,
    note="The proof has a gap at Eq. 18 (rfe.eq-18.independence). rfe.thm-5.1.trimmed is the form that closes it.",
)
@claim(
    "rfe.thm-5.1.trimmed",
    "The same for the default algorithm: a learned start law, L for ℓ₀, and data trimmed from 2N episodes.",
    kind="repair",
    hypotheses=[_COVERED, "ε ≤ 9"],
    cases=on_small_problems,
    using={"setting": "agnostic", "variant": "sound"},
    decoy=Decoy("The same after 100 episodes", samples=100),
    scope=_AT_FULL_N,
)
@claim(
    "rfe.thm-5.2",
    "After N = 81·28320·64·S²AH³ℓ₀³/ε² episodes, with probability 1 − δ, Algorithm 4's policy is ε-optimal for "
    "every reward at once.",
    kind="result",
    source="Theorem 5.2, with the N of Section B.4",
    hypotheses=[_COVERED, "ε ≤ 9"],
    cases=on_small_problems,
    using={"setting": "free", "variant": "printed"},
    decoy=Decoy("The same after 100 episodes", samples=100),
    scope=f"{_AT_FULL_N} The rewards tried are the model's own, and one for each triple.",
    note="Our copy of the theorem has V₁^π where V₁* is plainly meant.",
)
def epsilon_optimal(
    problem: EpisodicProblem, setting: Setting, variant: str, seed: int, samples: int | None = None
) -> Comparison:
    from pacmdp.agents.exploration.run import schedule_for

    rewards = reward_class(problem)
    problem = problem.replace(setting=setting, reward_count=len(rewards))
    planned = schedule_for(problem, _SHORT_RUN, 0, variant, known_start=variant == "printed")
    full = len(planned.data_sets) * sample_count(problem.sizes, problem.epsilon, setting, lambda: planned.logarithm)
    omega = significance_threshold(problem.sizes, problem.epsilon, planned.logarithm).lower
    failures = 0
    for result in _explorations(problem, setting, variant, _SHORT_RUN, samples or full, seed):
        require(_covers(problem.mdp, _occupancy(result), omega, planned.logarithm), _COVERED)
        policies = result.data.plan(rewards, "algorithm-4").policy.tolist()
        gaps = (_gap(problem, r, tuple(map(tuple, policy))) for r, policy in zip(rewards, policies, strict=True))
        failures += max(gaps) > problem.epsilon
    return rarely(failures, TRIALS, problem.delta)


def reward_class(problem: EpisodicProblem) -> list[Table]:
    """The problem's reward, and for each triple the reward that pays 1 there alone."""

    def only_at(*paid: int) -> Table:
        return problem.sizes.tabulate(lambda *triple: Fraction(triple == paid))

    return [problem.rewards, *(only_at(*triple) for triple in problem.sizes.indices())]


@cache
def _gap(problem: EpisodicProblem, rewards: Table, policy: tuple[tuple[int, ...], ...]) -> Fraction:
    return suboptimality(problem.mdp, rewards, policy)


def _explorations(
    problem: EpisodicProblem, setting: Setting, variant: str, episodes: int, samples: int, seed: int
) -> Iterator["Exploration"]:
    from pacmdp.agents.exploration.run import explore

    blind, pinned = problem.replace(setting=setting, rewards=None), variant == "printed"  # `sound` learns the start
    for trial in range(seed * TRIALS, (seed + 1) * TRIALS):
        yield explore(blind, episodes=episodes, samples=samples, variant=variant, known_start=pinned, seed=trial)


def _occupancy(result: "Exploration") -> Table:
    assert result.mixture is not None
    return exact_table(result.mixture.occupancy)


def _covers(mdp: EpisodicMDP, measure: Table, omega: Fraction, logarithm: Enclosure) -> bool:
    sums = significant_coverage(mdp, measure, omega), insignificant_mass(mdp, measure, omega) / omega
    return not exceeds(max(sums), coverage_bound(mdp.sizes, logarithm))


def _concentrates(
    counts: list[int], law: Vector, values: Vector, horizon: int, setting: Setting, logarithm: Enclosure
) -> bool:
    """Both inequalities of Lemma B.7 or B.9, for one visited row and one V."""
    estimate = [Fraction(n, sum(counts)) for n in counts]
    seen, true = (dot(p, [v * v for v in values]) - dot(p, values) ** 2 for p in (estimate, law))
    rate = logarithm * (len(law) if setting == "free" else 1) / sum(counts)
    linear, factor, excess = (64, 8, Fraction(10)) if setting == "free" else (48, 2, Fraction(5, 3))
    error = abs(dot(estimate, values) - dot(law, values))
    return not (
        exceeds(error, sqrt(48 * seen * rate) + linear * horizon * rate)
        or exceeds(seen, factor * true + excess * horizon**2 * rate)
    )
