"""Appendix B: what pessimism gives on the good event, and the arithmetic of Theorems 5.1 and 5.2."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import Final

from hypothesis import strategies as st

from pacmdp import Decoy, Enclosure, EpisodicProblem, at_most, claim, equal, require
from pacmdp.checking.strategies.episodic import episodic_problems, sampled_problems
from pacmdp.checking.strategies.numbers import laws, one_of_fractions, reward_vectors
from pacmdp.exact import episodic
from pacmdp.exact.episodic.transitions import over_common_denominator
from pacmdp.model.episodic import Setting
from pacmdp.model.episodic_mdp import EpisodicPolicy, Sizes, Table
from pacmdp.numeric.enclosure import TooWideError, exceeds, sqrt, total
from pacmdp.numeric.rational import ONE, ZERO, Vector, dot
from pacmdp_claims.rfe.appendix_b_concentration import concentration
from pacmdp_claims.rfe.premises import Checks, any_parameters, parameters, printed_logarithm, some_policy, trajectories

GOOD_EVENT: Final = "the good event: the inequalities of Lemma B.7 or B.9 hold for V̂ on every sampled row"
ON_THE_EVENT: Final = [GOOD_EVENT, "ε ≤ 1 and δ ≤ 1/2"]
UNSAMPLED: Final = "N is read as max(1, N); as printed the bound is infinite once π* meets an unsampled triple"
# The printed constants of the root and of the linear term, before and after Theorem 4.2 is applied.
LEMMA_CONSTANTS: Final = {"agnostic": (16, 48), "free": (48, 144)}
THEOREM_CONSTANTS: Final = {"agnostic": (9_440, 28_320), "free": (28_320, 84_960)}


def _plan_on_the_good_event(problem: EpisodicProblem) -> episodic.PessimisticPlan:
    logarithm = printed_logarithm(problem)
    plan = episodic.pessimistic_plan(problem.counts, problem.rewards, problem.setting, logarithm)
    if plan.undecided:
        raise TooWideError("Algorithm 4's policy is undecided")
    values = [episodic.Moments(plan.after(h)) for h in range(problem.horizon)]
    for h, s, a in problem.sizes.indices():
        if any(counts := problem.counts[h][s][a]):
            law = problem.transitions[h].dense[s][a]
            sides = concentration(problem.setting, problem.sizes, logarithm, values[h], law, counts)
            require(not any(exceeds(*pair) for pair in sides), GOOD_EVENT)
    return plan


@claim(
    "rfe.lemma-B.3",
    "Algorithm 4 is pessimistic: Q̂ ≤ Q^π̂ and V̂ ≤ V^π̂.",
    kind="result",
    source="Lemma B.3",
    hypotheses=ON_THE_EVENT,
    given=sampled_problems(),
    decoy=Decoy("The same with a quarter of the logarithm in the penalty", share=Fraction(1, 4)),
    examples=80,
)
def pessimism(problem: EpisodicProblem, share: Fraction = ONE) -> Checks:
    plan = _plan_on_the_good_event(problem)
    if share != 1:
        logarithm = share * printed_logarithm(problem)
        plan = episodic.pessimistic_plan(problem.counts, problem.rewards, problem.setting, logarithm)
    truth = episodic.policy_values(problem.mdp, problem.rewards, plan.policy)
    for h, s, a in problem.sizes.indices():
        yield at_most(plan.q[h][s][a], truth.q[h][s][a], f"Q at {h, s, a}")
        yield at_most(plan.v[h][s], truth.v[h][s], f"V at {h, s}")


@claim(
    "rfe.lemma-B.4",
    "At an optimal action, V*_h − V̂_h ≤ P·(V* − V̂)_{h+1} + 2b.",
    kind="result",
    source="Lemma B.4",
    hypotheses=ON_THE_EVENT,
    given=sampled_problems(),
    decoy=Decoy("The same with 3/2 for 2", factor=Fraction(3, 2)),
    examples=80,
)
def one_step_loss(problem: EpisodicProblem, factor: Fraction = Fraction(2)) -> Checks:
    plan, best = _plan_on_the_good_event(problem), episodic.optimal_values(problem.mdp, problem.rewards)
    for h, layer in enumerate(best.best_actions):
        losses = [truth - estimate for truth, estimate in zip(best.after(h), plan.after(h), strict=True)]
        for s, actions in enumerate(layer):
            for a in actions:
                later = total(p * losses[j] for j, p in problem.transitions[h].rows[s][a])
                yield at_most(best.v[h][s] - plan.v[h][s], later + factor * plan.penalties[h][s][a], f"{h, s, a}")


def _transition_variances(problem: EpisodicProblem, values: episodic.Values) -> Table:
    return tuple(episodic.next_variance(kernel, values.after(h)) for h, kernel in enumerate(problem.transitions))


@claim(
    "rfe.lemma-B.5",
    "Under any policy, the variances of V^π over the transitions sum, in expectation, to at most B·H·V^π_1.",
    kind="result",
    source="Lemma B.5",
    hypotheses=["rewards lie in [0, B], as Section 2 assumes; ‖r‖∞ ≤ B alone is not enough"],
    given=episodic_problems(),
    also={"policy": some_policy},
    decoy=Decoy("The same with rewards of either sign", shift=Fraction(1, 2)),
)
def total_variance(problem: EpisodicProblem, policy: EpisodicPolicy, shift: Fraction = ZERO) -> Checks:
    r = problem.sizes.tabulate(lambda h, s, a: problem.rewards[h][s][a] - shift)
    largest = max(abs(r[h][s][a]) for h, s, a in problem.sizes.indices())
    values = episodic.policy_values(problem.mdp, r, policy)
    variances = episodic.policy_values(problem.mdp, _transition_variances(problem, values), policy)
    for s in range(problem.states):
        # The decoy must fail through the variance, and not merely through a negative value.
        yield at_most(variances.v[0][s], largest * problem.horizon * abs(values.v[0][s]), f"from state {s}")


@claim(
    "rfe.lemma-B.5.equality",
    "That sum of variances equals the variance of the return.",
    kind="step",
    expect="refuted",
    source="Lemma B.5, the equalities of the proof",
    using={"with_actions": False},
    witness={
        "problem": EpisodicProblem(transitions=[[[[1], [1]]]], rewards=[[[1, 0]]]),
        "policy": (((Fraction(1, 2), Fraction(1, 2)),),),
    },
    scope="It fails for stochastic policies, whose choices add variance of their own.",
    note="The sum is still at most the variance of the return, so Lemma B.5 stands.",
)
@claim(
    "rfe.lemma-B.5.equality.repaired",
    "The variance of the return is that sum, plus the expected variances of Q^π over the policy's actions.",
    kind="repair",
    scope="The variance is taken about V^π of the first state.",
    given=episodic_problems(),
    also={"policy": some_policy},
    decoy=Decoy("The same without the actions' variances", with_actions=False),
    examples=60,
)
def return_variance(problem: EpisodicProblem, policy: EpisodicPolicy, with_actions: bool = True) -> Checks:
    r, values = problem.rewards, episodic.policy_values(problem.mdp, problem.rewards, policy)
    moves = _transition_variances(problem, values)
    choices = problem.sizes.tabulate(lambda h, s, a: (values.q[h][s][a] - values.v[h][s]) ** 2)
    mu = episodic.occupancy(problem.mdp, policy)
    enumerated = sum(
        mass * (sum(r[h][s][a] for h, (s, a, _) in enumerate(path)) - values.v[0][path[0][0]]) ** 2
        for mass, path in trajectories(problem.mdp, policy)
    )
    yield equal(episodic.inner_product(mu, moves) + with_actions * episodic.inner_product(mu, choices), enumerated)


@claim(
    "rfe.lemma-B.6",
    "√(Y·Var_P(Δ)/N) ≤ YH²/(2N) + P·Δ/H, for Δ = V* − V̂.",
    kind="result",
    source="Lemma B.6",
    hypotheses=["Y ≥ 0 and N > 0", "0 ≤ Δ ≤ H, as on the good event"],
    given=st.integers(2, 4).flatmap(laws),
    also={
        "shares": lambda law: reward_vectors(len(law)),
        "horizon": lambda _: st.integers(1, 10),
        "scaled": lambda _: one_of_fractions("1", "1/2", "1/10", "1/25", "4", "100", "0"),
    },
    decoy=Decoy("The same with 1/5 for 1/2", factor=Fraction(1, 5)),
)
def variance_of_the_error(
    law: Vector, shares: Vector, horizon: int, scaled: Fraction, factor: Fraction = Fraction(1, 2)
) -> Checks:
    """`shares` is Δ/H, and `scaled` is YH²/N."""
    losses = [horizon * share for share in shares]
    _, deviation = episodic.Moments(losses).under(over_common_denominator(law)[0])
    yield at_most(sqrt(scaled / horizon**2) * deviation, factor * scaled + dot(law, losses) / horizon)


def _loss_and_bound(problem: EpisodicProblem, least_count: int) -> Iterator[tuple[Enclosure, Enclosure, Fraction]]:
    """From each state: V* − V̂, Lemma B.8's or B.10's bound on well-sampled rows, and the mass of the others."""
    plan, best = _plan_on_the_good_event(problem), episodic.optimal_values(problem.mdp, problem.rewards)
    visits, sizes = episodic.visit_counts(problem.counts), problem.sizes
    thin = sizes.tabulate(lambda h, s, a: int(visits[h][s][a] < least_count))
    inverse = sizes.tabulate(lambda h, s, a: Fraction(1 - thin[h][s][a], max(1, visits[h][s][a])))
    sums, masses = (episodic.policy_values(problem.mdp, table, best.greedy_policy).v[0] for table in (inverse, thin))
    scale = sizes.horizon**2 * episodic.penalty_scale(problem.setting, sizes.states, printed_logarithm(problem))
    root, linear = LEMMA_CONSTANTS[problem.setting]
    for s, x in enumerate(sums):
        yield best.v[0][s] - plan.v[0][s], 3 * sqrt(root * scale * x) + linear * scale * x, masses[s]


@claim(
    "rfe.lemma-B.8",
    "V*_1 − V^π̂_1 ≤ 3√(16H²c_aℓ₀·X) + 48c_aH²ℓ₀·X, where X is the expected sum of 1/N under π*.",
    kind="result",
    source="Lemma B.8",
    hypotheses=[*ON_THE_EVENT, UNSAMPLED],
    scope="Checked for V* − V̂, which is larger by Lemma B.3.",
    given=sampled_problems("agnostic"),
    using={"lemma_for": "agnostic"},
    decoy=Decoy("The same with 1/100 of the bound", share=Fraction(1, 100)),
    examples=60,
)
@claim(
    "rfe.lemma-B.10",
    "V*_1 − V^π̂_1 ≤ 3√(48SH²c_fℓ₀·X) + 144c_fSH²ℓ₀·X, where X is the expected sum of 1/N under π*.",
    kind="result",
    source="Lemma B.10",
    hypotheses=[*ON_THE_EVENT, UNSAMPLED],
    scope="Checked for V* − V̂, which is larger by Lemma B.3.",
    note="Lemma B.8's proof, copied, gives 64 for 48. The triangle inequality for standard deviations gives 32.",
    given=sampled_problems("free"),
    using={"lemma_for": "free"},
    decoy=Decoy("The same with 1/200 of the bound", share=Fraction(1, 200)),
    examples=60,
)
def planning_loss(problem: EpisodicProblem, lemma_for: Setting, share: Fraction = ONE) -> Checks:
    for s, (loss, bound, _) in enumerate(_loss_and_bound(problem.replace(setting=lemma_for), least_count=0)):
        yield at_most(loss, share * bound, f"from state {s}")


def _near_tie() -> EpisodicProblem:
    """The paper's N pulls of two arms. The better arm has a few less, and its larger penalty hides its lead."""
    problem = parameters(1, 2, 1, "1/2", "1/10")
    samples = episodic.printed_constants(problem.sizes, problem.epsilon, problem.delta, "agnostic").samples
    counts = [[[[samples // 2 + 1_000], [samples - samples // 2 - 1_000]]]]
    rewards = [[[Fraction(1, 2), Fraction(1, 2) + Fraction(1, 10**15)]]]
    return problem.replace(transitions=[[[[1], [1]]]], rewards=rewards, counts=counts, setting="agnostic")


@claim(
    "rfe.thm-5.1.decomposition",
    "The gap of π̂ equals Σ μ^π*·|V* − Q*|, which splits into significant triples and the rest.",
    kind="step",
    expect="refuted",
    source="Section B.2, first display",
    hypotheses=ON_THE_EVENT,
    witness={"problem": _near_tie()},
    scope="Under π* every term of the sum is 0. It is the gap under π̂, but Lemma B.8 is about π*, and is not stated "
    "for a part of the triples.",
    note="Stopping Lemma B.8's recursion at the first insignificant triple repairs the proof.",
)
def printed_decomposition(problem: EpisodicProblem) -> Checks:
    plan, best = _plan_on_the_good_event(problem), episodic.optimal_values(problem.mdp, problem.rewards)
    losses = problem.sizes.tabulate(lambda h, s, a: abs(best.v[h][s] - best.q[h][s][a]))
    printed = episodic.inner_product(episodic.occupancy(problem.mdp, best.greedy_policy), losses)
    yield equal(episodic.suboptimality(problem.mdp, problem.rewards, plan.policy), printed)


@claim(
    "rfe.thm-5.1.decomposition.repaired",
    "For a set ψ of sampled triples, the gap is at most the bound of Lemma B.8 or B.10 with X summed on ψ, plus H "
    "times the mass of π* outside ψ.",
    kind="repair",
    hypotheses=ON_THE_EVENT,
    scope="Checked for V* − V̂, with ψ the triples that have at least a given count.",
    given=sampled_problems(),
    also={"least_count": lambda _: st.sampled_from([1, 10**3, 10**5, 10**8])},
    decoy=Decoy("The same with 9/10 of the last term", share=Fraction(9, 10)),
    examples=60,
)
def stopped_decomposition(problem: EpisodicProblem, least_count: int, share: Fraction = ONE) -> Checks:
    for s, (loss, bound, mass) in enumerate(_loss_and_bound(problem, least_count)):
        yield at_most(loss, bound + share * problem.horizon * mass, f"from state {s}")


@claim(
    "rfe.thm-5.1.budget",
    "At the printed N and ω, the significant part and 2H times the insignificant mass sum to at most ε.",
    kind="step",
    expect="refuted",
    source="Section B.2, last three displays",
    hypotheses=["both sums of Theorem 4.2 have the constant 295, which we infer from 9440 = 32·295"],
    using={"loss_per_stage": 2},
    witness={"problem": parameters(2, 2, 1, "1", "1/2")},
    scope="With 295 for both sums, the 2 of 2H is lost, and with it the total is ε + ε²/27. At sizes where the "
    "paper's lemmas give at most half of 295, the line holds as printed; at the witness they give more.",
    note="The repaired decomposition has H for 2H, so N and ω stand as printed.",
)
@claim(
    "rfe.thm-5.1.budget.repaired",
    "With H for 2H the total is at most ε, in both settings.",
    kind="repair",
    hypotheses=["ε ≤ 9"],
    given=any_parameters(),
    decoy=Decoy("The same with 2H", loss_per_stage=2),
    examples=50,
)
def error_budget(problem: EpisodicProblem, loss_per_stage: int = 1) -> Checks:
    require(problem.epsilon <= 9, "ε ≤ 9")
    sizes = problem.sizes
    settings: tuple[Setting, ...] = ("agnostic", "free")
    for setting in settings:
        found = episodic.printed_constants(sizes, problem.epsilon, problem.delta, setting)
        coverage = episodic.coverage_bound(sizes, found.l0)
        # On the good event each significant triple has at least half of its expected count.
        x = sizes.horizon**2 * episodic.penalty_scale(setting, sizes.states, found.l0) * 2 * coverage / found.samples
        root, linear = LEMMA_CONSTANTS[setting]
        unexplored = loss_per_stage * sizes.horizon * found.significance * coverage
        yield at_most(3 * sqrt(root * x) + linear * x + unexplored, problem.epsilon, setting)


@claim(
    "rfe.const-B.2",
    "The constants 9440, 28320, 84960 and 885 are those of Lemmas B.8 and B.10, doubled for the counts and multiplied "
    "by one coverage constant, 295; ω leaves ε/3 to the insignificant triples.",
    kind="step",
    expect="proved",
    source="Sections B.2 and B.4",
    scope="The arithmetic only. Whether Theorem 4.2 holds with 295 is rfe.const-295.",
    decoy=Decoy("The same without the doubling", doubling=1),
)
def numerals(doubling: int = 2) -> Checks:
    unit = Sizes(1, 1, 1)
    coverage = episodic.coverage_bound(unit, 1)
    for setting, term in product(LEMMA_CONSTANTS, range(2)):
        yield equal(doubling * LEMMA_CONSTANTS[setting][term] * coverage, THEOREM_CONSTANTS[setting][term], setting)
    yield equal(episodic.significance_threshold(unit, 1, 1) * coverage, Fraction(1, 3), "ω")
