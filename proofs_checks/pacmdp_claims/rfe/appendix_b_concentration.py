"""Appendix B: how far the empirical kernel strays, and whether Algorithm 4's values are independent of it."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from math import prod
from typing import Final

from hypothesis import strategies as st

from pacmdp import Decoy, Enclosure, EpisodicProblem, at_most, claim, equal, require
from pacmdp.checking.strategies.episodic import episodic_problems
from pacmdp.exact import episodic
from pacmdp.exact.episodic.transitions import over_common_denominator
from pacmdp.model.episodic import Setting
from pacmdp.model.episodic_mdp import Sizes, uniform_episodic_policy
from pacmdp.numeric.enclosure import exceeds, sqrt
from pacmdp.numeric.rational import ONE, ZERO, Vector
from pacmdp_claims.rfe.binomials import binomial_mass, failing_counts, rare_chances
from pacmdp_claims.rfe.premises import (
    Checks,
    constants,
    hardest_parameters,
    parameters,
    printed_logarithm,
    trajectories,
)

ONE_ROW: Final = {
    "chance": lambda _: rare_chances(),
    "visits": lambda _: st.sampled_from([400, 2_000, 100, 1_000, 10, 1]),
}
HYPOTHESES: Final = ["S ≥ 2", "ε ≤ 1 and δ ≤ 1/2"]


def concentration(
    setting: Setting, sizes: Sizes, logarithm: Enclosure, values: episodic.Moments, law: Vector, counts: Sequence[int]
) -> tuple[tuple[Enclosure, Enclosure], ...]:
    """The sides of the two inequalities of Lemma B.7 (agnostic) or B.9 (free), on one sampled row."""
    linear, ratio, offset = (48, 2, Fraction(5, 3)) if setting == "agnostic" else (64, 8, Fraction(10))
    per_visit = logarithm * (1 if setting == "agnostic" else sizes.states) / sum(counts)
    (mean, deviation), (seen_mean, seen_deviation) = map(values.under, (over_common_denominator(law)[0], counts))
    return (
        (abs(seen_mean - mean), sqrt(48 * per_visit) * seen_deviation + linear * sizes.horizon * per_visit),
        (seen_deviation**2, ratio * deviation**2 + offset * sizes.horizon**2 * per_visit),
    )


def _row_failure(
    problem: EpisodicProblem, setting: Setting, chance: Fraction, visits: int, signed: bool, share: Fraction
) -> Enclosure:
    """The chance that either inequality fails on a row with two next states, for V = (H, −H) or (H, 0).

    Both sides scale with the gap between the two values, but for a constant, so the widest gap is the worst.
    """
    require(problem.states >= 2, "S ≥ 2")
    values = episodic.Moments([Fraction(problem.horizon), Fraction(-problem.horizon if signed else 0)])
    logarithm = share * printed_logarithm(problem)

    def passes(which: int, k: int) -> bool:
        sides = concentration(setting, problem.sizes, logarithm, values, (chance, 1 - chance), (k, visits - k))
        return not exceeds(*sides[which])

    return binomial_mass(visits, chance, failing_counts(visits, chance, [partial(passes, 0), partial(passes, 1)]))


@claim(
    "rfe.lemma-B.7",
    "For a fixed V with ‖V‖∞ ≤ H, with probability 1 − 4δ/H every row of a stage has "
    "|(P̂ − P)V| ≤ √(48ℓ₀·Var_P̂/N) + 48Hℓ₀/N and Var_P̂ ≤ 2·Var_P + 5H²ℓ₀/(3N).",
    kind="result",
    expect="refuted",
    source="Lemma B.7",
    using={"signed": True, "rows": 1},
    witness={"problem": parameters(2, 1, 1, "1/2", "1/10000"), "chance": Fraction(1, 185), "visits": 500},
    scope="Only the inequality for the variance fails, and only for a V that changes sign. In the witness one row "
    "alone fails more often than the lemma allows.",
    note="The paper applies it only to V in [0, H].",
)
@claim(
    "rfe.lemma-B.7.repaired",
    "The same holds for V in [0, H].",
    kind="repair",
    hypotheses=HYPOTHESES,
    scope="The exact chance of failure on a row with two next states, times the SA rows, for N up to 2,000.",
    given=hardest_parameters(),
    also=ONE_ROW,
    decoy=Decoy("The same with a quarter of ℓ₀", share=Fraction(1, 4)),
    examples=40,
)
def agnostic_concentration(
    problem: EpisodicProblem,
    chance: Fraction,
    visits: int,
    signed: bool = False,
    rows: int | None = None,
    share: Fraction = ONE,
) -> Checks:
    failure = _row_failure(problem, "agnostic", chance, visits, signed, share)
    yield at_most((rows or problem.states * problem.actions) * failure, 4 * problem.delta / problem.horizon)


@claim(
    "rfe.lemma-B.9",
    "With probability 1 − δ, for all V with ‖V‖∞ ≤ H every row has |(P̂ − P)V| ≤ √(48Sℓ₀·Var_P̂/N) + 64SHℓ₀/N and "
    "Var_P̂ ≤ 8·Var_P + 10SH²ℓ₀/N.",
    kind="result",
    source="Lemma B.9",
    hypotheses=HYPOTHESES,
    scope="The exact chance of failure on a row with two next states, times the SAH rows, for N up to 2,000.",
    given=hardest_parameters(),
    also=ONE_ROW,
    decoy=Decoy("The same with 1/40 of ℓ₀", share=Fraction(1, 40)),
    examples=40,
)
def free_concentration(problem: EpisodicProblem, chance: Fraction, visits: int, share: Fraction = ONE) -> Checks:
    yield at_most(problem.sizes.triples * _row_failure(problem, "free", chance, visits, True, share), problem.delta)


@claim(
    "rfe.eq-19",
    "With probability 1 − δ, the reward-free penalty covers |(P̂ − P)V| for all V in [0, H], and so for V̂.",
    kind="step",
    source="Eq. 19",
    hypotheses=HYPOTHESES,
    scope="The exact chance of failure on a row with two next states, times the SAH rows, for N up to 2,000.",
    note="The text cites Eq. 15 for Eq. 16, and an independence that this step does not need.",
    given=hardest_parameters(),
    also=ONE_ROW,
    decoy=Decoy("The same with 1/200 of c_f", share=Fraction(1, 200)),
    examples=40,
)
def free_penalty_covers(problem: EpisodicProblem, chance: Fraction, visits: int, share: Fraction = ONE) -> Checks:
    require(problem.states >= 2, "S ≥ 2")
    scale = share * episodic.penalty_scale("free", problem.states, printed_logarithm(problem))
    values = episodic.Moments([Fraction(problem.horizon), ZERO])

    def passes(k: int) -> bool:
        mean, deviation = values.under((k, visits - k))
        error = abs(mean - chance * problem.horizon)
        return not exceeds(error, episodic.penalty(deviation, visits, problem.horizon, scale))

    failure = binomial_mass(visits, chance, failing_counts(visits, chance, [passes]))
    yield at_most(problem.sizes.triples * failure, problem.delta)


@claim(
    "rfe.eq-18.independence",
    "Algorithm 4 works backward, so V̂ at stage h+1 is independent of P̂ at stage h.",
    kind="step",
    expect="refuted",
    source="Section B.1, before Eq. 18",
    witness={"problem": parameters(2, 1, 2, "1/2", "1/10"), "rewards": (((0,), (0,)), ((1,), (0,)))},
    scope="The transitions of stage h set the counts of stage h+1, which enter the penalty. In the witness a fair "
    "coin comes first. At the paper's N, V̂ is a function of P̂, and two possible outcomes give it two values.",
    note="This is a gap in the proof of Theorem 5.1. It refutes neither that theorem nor Eq. 18, and Eq. 19 needs no "
    "independence.",
)
def independence(problem: EpisodicProblem, rewards: Sequence[Sequence[Sequence[int]]]) -> Checks:
    found = constants(problem, sound=False)

    def second_stage_value(heads: int) -> Enclosure:
        tails = found.samples - heads
        counts = [[[[heads, tails]], [[0, 0]]], [[[heads, 0]], [[0, tails]]]]
        return episodic.pessimistic_plan(counts, rewards, "agnostic", found.l0).v[1][0]

    yield equal(second_stage_value(found.samples // 2), second_stage_value(found.samples // 2 + 1))


@claim(
    "rfe.eq-18.independence.repaired",
    "Fix a quota for each row in advance, and keep its first transitions up to the quota. Then no outcome in which "
    "all quotas are met is likelier than under independent draws, where the stages, and so V̂ and P̂, are independent.",
    kind="repair",
    scope="Every data set of up to three episodes is enumerated, for two states, one action and two stages.",
    given=episodic_problems(st.just(Sizes(2, 1, 2))),
    also={"quotas": lambda _: st.tuples(*[st.sampled_from([0, 1, 0, 2])] * 4), "episodes": lambda _: st.integers(2, 3)},
    decoy=Decoy("The same for the law conditioned on meeting the quotas", conditioned=True),
    examples=50,
)
def trimmed_data(problem: EpisodicProblem, quotas: Sequence[int], episodes: int, conditioned: bool = False) -> Checks:
    require(problem.sizes == Sizes(2, 1, 2), "two states, one action and two stages")
    rows = list(problem.sizes.indices())
    outcomes: dict[tuple[tuple[int, ...], ...], Fraction] = defaultdict(Fraction)
    for data in product(trajectories(problem.mdp, uniform_episodic_policy(problem.sizes)), repeat=episodes):
        seen = [tuple(path[h][2] for _, path in data if path[h][:2] == (s, a)) for h, s, a in rows]
        kept = tuple(draws[:quota] for draws, quota in zip(seen, quotas, strict=True))
        if list(map(len, kept)) == list(quotas):
            outcomes[kept] += prod(mass for mass, _ in data)
    for kept, mass in outcomes.items():
        chances = (problem.transitions[h].dense[s][a][j] for (h, s, a), js in zip(rows, kept, strict=True) for j in js)
        yield at_most(mass / sum(outcomes.values()) if conditioned else mass, prod(chances), f"kept {kept}")
