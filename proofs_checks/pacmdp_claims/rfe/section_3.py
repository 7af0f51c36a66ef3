"""Section 3 and Table 1: the sample complexities, and the log barrier that motivates Algorithm 2."""

import math
from fractions import Fraction
from typing import Final

from hypothesis import strategies as st

from pacmdp import Decoy, Enclosure, EpisodicProblem, at_most, below, claim, equal, holds, identical, require
from pacmdp.certified.barrier import barrier_optimum
from pacmdp.checking.strategies.episodic import episodic_problems
from pacmdp.exact import episodic
from pacmdp.model.episodic_environments import wait_or_gamble
from pacmdp.model.episodic_mdp import EpisodicPolicy
from pacmdp.numeric.enclosure import TooWideError, sqrt, total
from pacmdp.numeric.rational import ONE
from pacmdp_claims.rfe.premises import Checks, any_parameters, constants, some_policy

AUTHORS: Final = "Ridel & Cohen"
_MOST_TRIPLES: Final = 2_000


def _rate(setting: str, source: str) -> "episodic.Rate":
    return next(rate for rate in episodic.TABLE_1 if (rate.setting, rate.source) == (setting, source))


@claim(
    "rfe.table-1.headline",
    "The leading term dominates exactly when ε ≤ 1/(SH) in this paper's agnostic bound, against 1/(SAH)³ in Li et "
    "al.'s; and when ε ≤ 1/H in its reward-free bound, against 1/(SH)² in Jin et al.'s.",
    kind="remark",
    expect="proved",
    source="Table 1, abstract",
    scope="Identities between the table's expressions, for all positive S, A, H and ε. The table omits constants and "
    "logarithms, and its rows on other papers are taken as printed.",
    decoy=Decoy("The same with 1/H in the agnostic setting too", agnostic_states=0),
)
def headline(agnostic_states: int = 1) -> Checks:
    from pacmdp.exact.episodic.rates import EPSILON, A, H, S

    ranges = {
        ("agnostic", AUTHORS): 1 / (S**agnostic_states * H),
        ("agnostic", "Li et al. (2024b)"): 1 / (S * A * H) ** 3,
        ("free", AUTHORS): 1 / H,
        ("free", "Jin et al. (2020b)"): 1 / (S * H) ** 2,
    }
    for (setting, source), largest in ranges.items():
        rate = _rate(setting, source)
        yield identical(rate.terms["lower_order"] / rate.leading, EPSILON / largest, f"{source}, {setting}")
        yield identical(rate.threshold, largest, f"{source}, {setting}")


@claim(
    "rfe.table-1.tight",
    "The reward-free lower bound equals the upper bound of Ménard et al. and this paper's leading term. The agnostic "
    "leading term equals the lower bound for best-policy identification.",
    kind="remark",
    expect="proved",
    source="Table 1, Section 3.1",
    scope="Identities between the table's expressions; not the bounds themselves.",
    decoy=Decoy("The same with Jin et al.'s lower bound", lower_bound_of="Jin et al. (2020b)"),
)
def tight(lower_bound_of: str = AUTHORS) -> Checks:
    for source in (AUTHORS, "Ménard et al. (2021)"):
        yield identical(_rate("free", source).leading, _rate("free", lower_bound_of).lower_bound, source)
    yield identical(_rate("agnostic", AUTHORS).leading, _rate("best-policy", "Domingues et al. (2021)").lower_bound)


@claim(
    "rfe.prop-3.1",
    "Algorithm 1 plays T + N ≤ 36,702,720·SAH³ℓ₀³/ε² + 7,080·S²AH⁴ℓ₀³/ε + 2 episodes in the agnostic setting.",
    kind="result",
    source="Proposition 3.1",
    hypotheses=["ε ≤ 1 and δ ≤ 1/2"],
    scope="The proposition is asymptotic. Checked: the count of episodes, with explicit constants. That the policy "
    "is then ε-optimal is rfe.thm-5.1.",
    given=any_parameters(),
    decoy=Decoy("The same with 7,000 for 7,080", second=7_000),
    examples=60,
)
def sample_complexity(problem: EpisodicProblem, second: int = 7_080) -> Checks:
    found, terms = constants(problem, sound=False), _rate("agnostic", AUTHORS).at(problem.sizes, problem.epsilon)
    bound = (36_702_720 * terms["leading"] + second * terms["lower_order"]) * found.l0**3
    yield at_most(found.episodes + found.samples, bound + 2)


@claim(
    "rfe.eq-4",
    "The log barrier has one minimiser μ* on Λ, which is positive on every triple in the sum.",
    kind="remark",
    source="Eq. 4",
    hypotheses=["the sum runs over reachable triples; one unreachable triple makes it infinite on all of Λ"],
    scope="Checked: a step of 1/1000 from the certified optimum toward another occupancy raises the barrier.",
    given=episodic_problems(),
    also={"policy": some_policy},
    decoy=Decoy("The same with the sum over all triples", all_triples=True),
    examples=50,
)
def barrier_minimiser(problem: EpisodicProblem, policy: EpisodicPolicy, all_triples: bool = False) -> Checks:
    require(problem.sizes.triples <= _MOST_TRIPLES, "few triples")
    mdp, optimum = problem.mdp, barrier_optimum(problem.mdp)
    positive = sum(optimum.occupancy[h][s][a].lower > 0 for h, s, a in mdp.sizes.indices())
    yield equal(positive, mdp.sizes.triples if all_triples else episodic.reachable_count(mdp), "positive entries")
    best, mu = episodic.occupancy(mdp, optimum.policy), episodic.occupancy(mdp, policy)
    if any(mu[h][s][a] not in optimum.occupancy[h][s][a] for h, s, a in mdp.sizes.indices()):
        moved = mdp.sizes.tabulate(lambda h, s, a: (999 * best[h][s][a] + mu[h][s][a]) / 1000)
        yield below(optimum.value, episodic.log_barrier(mdp, moved))


@claim(
    "rfe.eq-5",
    "For every policy, Σ μ^π/μ* ≤ SAH. The sum equals the number of reachable triples.",
    kind="step",
    source="Eq. 5",
    hypotheses=["the sum runs over reachable triples"],
    scope="μ* is irrational in general, so the equality is checked as membership in a rigorous enclosure of 30 "
    "digits. Where every triple is reachable, the bound is that equality.",
    given=episodic_problems(),
    also={"policy": some_policy},
    decoy=Decoy("The same with 9/10 of SAH", share=Fraction(9, 10)),
    examples=50,
)
def barrier_coverage(problem: EpisodicProblem, policy: EpisodicPolicy, share: Fraction = ONE) -> Checks:
    require(problem.sizes.triples <= _MOST_TRIPLES, "few triples")
    best, mu = barrier_optimum(problem.mdp).occupancy, episodic.occupancy(problem.mdp, policy)
    ratios = total(mu[h][s][a] / best[h][s][a] for h, s, a in problem.sizes.indices() if mu[h][s][a])
    count = episodic.reachable_count(problem.mdp)
    yield holds(count in ratios and ratios.has_digits(30), "the enclosure holds the number of reachable triples")
    yield at_most(count, share * problem.sizes.triples)


@claim(
    "rfe.sec-3.3.heuristic",
    "With N episodes spread as μ*, a policy's value is estimated to within about √(SAH²/N).",
    kind="remark",
    expect="refuted",
    source="Section 3.3",
    using={"power": 2},
    witness={"horizon": 72, "exit_stage": 24, "samples": 100_000},
    scope="The first line of the sketch drops the spread of the values, up to H. Read with constant 1, the bound is "
    "below the mean error of a policy that waits, then gambles once. The ratio grows like √H.",
    note="The sketch only motivates Algorithm 2. The theorems have H³.",
)
@claim(
    "rfe.sec-3.3.heuristic.repaired",
    "On the same MDPs, the mean error is at most √(SAH³/N).",
    kind="repair",
    scope="Checked on the wait-or-gamble MDPs, with ⌈N·μ*⌉ samples of each triple.",
    given=st.integers(2, 10),
    also={"exit_stage": lambda horizon: st.integers(0, horizon - 2), "samples": lambda _: st.integers(1, 5_000)},
    decoy=Decoy("The same with √(SA/N)", power=0),
    examples=20,
)
def estimation_error(horizon: int, exit_stage: int, samples: int, power: int = 3) -> Checks:
    problem = wait_or_gamble(horizon)
    tosses = _ceiling(samples * barrier_optimum(problem.mdp).occupancy[exit_stage][0][1])
    _, won, lost = episodic.optimal_values(problem.mdp, problem.rewards).after(exit_stage)
    # De Moivre's formula for E|X/n − 1/2|, where X counts the heads of n fair tosses.
    mean_deviation = Fraction(math.comb(tosses - 1, tosses // 2), 2**tosses)
    bound = sqrt(Fraction(problem.states * problem.actions * horizon**power, samples))
    yield at_most((won - lost) * mean_deviation, bound)


def _ceiling(number: Enclosure) -> int:
    if math.ceil(number.lower) != math.ceil(number.upper):
        raise TooWideError("N·μ* is too close to a whole number")
    return math.ceil(number.upper)
