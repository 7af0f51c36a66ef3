"""Appendix D: the auxiliary inequalities. Probabilities are summed exactly."""

import math
from collections import Counter
from fractions import Fraction
from itertools import accumulate, combinations_with_replacement
from typing import Final

from hypothesis import strategies as st

from pacmdp import Decoy, EpisodicProblem, at_most, claim, require
from pacmdp.checking.strategies.episodic import sampled_problems
from pacmdp.checking.strategies.numbers import laws, one_of_fractions, proportions
from pacmdp.exact import episodic
from pacmdp.model.episodic_mdp import EpisodicPolicy, action_laws
from pacmdp.numeric.enclosure import exceeds, exp, log, sqrt
from pacmdp.numeric.rational import ONE, ZERO, Vector, dot
from pacmdp_claims.rfe.binomials import binomial_mass, exit_probability
from pacmdp_claims.rfe.premises import Checks, printed_logarithm, some_policy

BERNSTEIN_EVENT: Final = "the event that the proof cites: every entry has |P̂ − P| ≤ √(C₁P/N) + C₁/N"


@claim(
    "rfe.lemma-D.1",
    "A binomial X with mean m has P(X ≥ (1+ζ)m) ≤ exp(−ζ²m/3) and P(X ≤ (1−ζ)m) ≤ exp(−ζ²m/2).",
    kind="result",
    source="Lemma D.1",
    hypotheses=["0 < ζ < 1"],
    given=st.integers(1, 600),
    also={"chance": lambda _: proportions(), "zeta": lambda _: proportions()},
    decoy=Decoy("The same with twice the exponents", factor=2),
)
def chernoff(tosses: int, chance: Fraction, zeta: Fraction, factor: int = 1) -> Checks:
    mean = tosses * chance
    above, under = range(math.ceil((1 + zeta) * mean), tosses + 1), range(math.floor((1 - zeta) * mean) + 1)
    yield at_most(binomial_mass(tosses, chance, above), exp(-factor * zeta**2 * mean / 3), "upper tail")
    yield at_most(binomial_mass(tosses, chance, under), exp(-factor * zeta**2 * mean / 2), "lower tail")


def _terms_with_partial_sums_of_one_sign() -> st.SearchStrategy[Vector]:
    def terms(sums: list[int], sign: int) -> Vector:
        return tuple(Fraction(sign * (now - before), 4) for before, now in zip([0, *sums], sums, strict=False))

    return st.builds(terms, st.lists(st.integers(1, 40), min_size=1, max_size=12), st.sampled_from([1, -1]))


@claim(
    "rfe.lemma-D.2.real",
    "For real a₁, …, aₙ with partial sums Sᵢ, Σ aᵢ/Sᵢ ≤ 1 + ln(Sₙ/S₁).",
    kind="result",
    expect="refuted",
    source="Lemma D.2, first part",
    hypotheses=["both sides are defined"],
    witness={"terms": (ONE, Fraction(-2), Fraction(2))},
    scope="It fails only when negative terms make the partial sums change sign.",
    note="The paper applies it to probabilities only.",
)
@claim(
    "rfe.lemma-D.2.real.repaired",
    "The same holds when all partial sums have one strict sign.",
    kind="repair",
    given=_terms_with_partial_sums_of_one_sign(),
    decoy=Decoy("The same with 9/10 of the logarithm", share=Fraction(9, 10)),
)
def self_normalised_sum(terms: Vector, share: Fraction = ONE) -> Checks:
    sums = list(accumulate(terms))
    require(all(sums) and sums[-1] / sums[0] > 0, "both sides are defined")
    yield at_most(sum(a / so_far for a, so_far in zip(terms, sums, strict=True)), 1 + share * log(sums[-1] / sums[0]))


@claim(
    "rfe.lemma-D.2.unit",
    "For aᵢ in (0, 1], Σ aᵢ/(1 + Sᵢ₋₁) ≤ 2·ln(1 + Sₙ).",
    kind="result",
    source="Lemma D.2, second part",
    given=st.lists(st.just(ONE) | proportions(), min_size=1, max_size=30).map(tuple),
    decoy=Decoy("The same with 7/5 for 2", factor=Fraction(7, 5)),
)
def lagged_self_normalised_sum(terms: Vector, factor: Fraction = Fraction(2)) -> Checks:
    *before, last = accumulate(terms, initial=ONE)
    yield at_most(sum(a / so_far for a, so_far in zip(terms, before, strict=True)), factor * log(last))


@claim(
    "rfe.lemma-D.3",
    "For adapted X_t in [0, R], with probability 1 − δ both ΣX ≤ (3/2)·ΣE[X] + 4R·ln(2/δ) and "
    "ΣE[X] ≤ 2·ΣX + 8R·ln(2/δ), the means being conditional on the past.",
    kind="result",
    source="Lemma D.3",
    scope="The exact chance of failure for up to 200 tosses of a coin that pays R, under the adapted rule that stops "
    "at the first failure.",
    given=st.sampled_from([100, 200, 30, 5]),
    also={"chance": lambda _: proportions(), "delta": lambda _: proportions()},
    decoy=Decoy("The same with a fifth of the logarithm", share=Fraction(1, 5)),
    examples=40,
)
def freedman(tosses: int, chance: Fraction, delta: Fraction, share: Fraction = ONE) -> Checks:
    logarithm = share * log(2 / delta)

    def inside(n: int, k: int) -> bool:
        return not exceeds(max((k - 3 * n * chance / 2) / 4, (n * chance - 2 * k) / 8), logarithm)

    yield at_most(exit_probability(tosses, chance, inside), delta)


@claim(
    "rfe.lemma-D.4",
    "With probability 1 − δ, t samples of a law on m points have ‖P̂ − P‖₁ ≤ 2√(m·ln(1/δ)/t).",
    kind="result",
    expect="refuted",
    source="Lemma D.4",
    witness={"law": (Fraction(1, 2), Fraction(1, 2)), "samples": 1, "delta": Fraction(9, 10)},
    scope="It fails only for δ above 2/3: the radius shrinks to 0 as δ nears 1.",
    note="The paper never uses this lemma.",
)
@claim(
    "rfe.lemma-D.4.repaired",
    "The same holds for δ ≤ 2/3.",
    kind="repair",
    scope="Every sample is enumerated, for m ≤ 4 and t ≤ 8.",
    given=st.integers(2, 4).flatmap(laws),
    also={"samples": lambda _: st.integers(1, 8), "delta": lambda _: one_of_fractions("2/3", "1/2", "1/10")},
    decoy=Decoy("The same with 1 for 2", factor=1),
    examples=80,
)
def weissman(law: Vector, samples: int, delta: Fraction, factor: int = 2) -> Checks:
    radius, failure = factor * sqrt(len(law) * log(1 / delta) / samples), ZERO
    for counts in map(Counter, combinations_with_replacement(range(len(law)), samples)):
        if exceeds(sum((abs(Fraction(counts[j], samples) - p) for j, p in enumerate(law)), ZERO), radius):
            failure += math.factorial(samples) * math.prod(law[j] ** k / math.factorial(k) for j, k in counts.items())
    yield at_most(failure, delta)


@claim(
    "rfe.lemma-D.5",
    "Every policy has |V^π_1 − V̂^π_1| ≤ 3√(H·B·V^π_1·C₁S·X) + 6C₁H²SB·X, where V̂ is its value under P̂, X is its "
    "expected sum of 1/N, and C₁ = 5ℓ₀.",
    kind="result",
    source="Lemma D.5",
    hypotheses=[
        BERNSTEIN_EVENT,
        "rewards lie in [0, B]",
        "N is read as max(1, N); as printed the bound is infinite once the policy meets an unsampled triple",
        "ε ≤ 1 and δ ≤ 1/2",
    ],
    scope="Checked on that event. Its probability is the cited Bernstein inequality.",
    note="The proof drops a factor 3 from the last term, which its loose AM-GM step absorbs.",
    given=sampled_problems(spread=5),
    also={"policy": some_policy},
    decoy=Decoy("The same with 1/40 of the bound", share=Fraction(1, 40)),
    examples=60,
)
def simulation(problem: EpisodicProblem, policy: EpisodicPolicy, share: Fraction = ONE) -> Checks:
    sizes, r, c1 = problem.sizes, problem.rewards, 5 * printed_logarithm(problem)
    estimate, visits = episodic.empirical_kernel(problem.counts), episodic.visit_counts(problem.counts)
    inverse = sizes.tabulate(lambda h, s, a: Fraction(1, max(1, visits[h][s][a])))
    for h, s, a in sizes.indices():
        for seen, p in zip(estimate[h][s][a], problem.transitions[h].dense[s][a], strict=True):
            per_visit = c1 * inverse[h][s][a]
            require(seen == p or not exceeds(abs(seen - p), sqrt(per_visit * p) + per_visit), BERNSTEIN_EVENT)
    # P̂ has zero rows, so it is no MDP.
    empirical, choices = (ZERO,) * sizes.states, action_laws(policy, sizes)
    for h in reversed(range(sizes.horizon)):
        q = [[r[h][s][a] + dot(row, empirical) for a, row in enumerate(rows)] for s, rows in enumerate(estimate[h])]
        empirical = tuple(map(dot, choices[h], q))
    largest = max(r[h][s][a] for h, s, a in sizes.indices())
    values, sums = (episodic.policy_values(problem.mdp, table, policy).v[0] for table in (r, inverse))
    for s in range(sizes.states):
        unit = c1 * sizes.horizon * sizes.states * largest * sums[s]
        bound = 3 * sqrt(unit * values[s]) + 6 * sizes.horizon * unit
        yield at_most(abs(values[s] - empirical[s]), share * bound, f"from state {s}")
