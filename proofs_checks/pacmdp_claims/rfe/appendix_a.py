"""Appendix A: the steps behind Algorithm 5's regret that need no run of it."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Final

from hypothesis import strategies as st

from pacmdp import Decoy, EpisodicProblem, at_most, claim, equal, require
from pacmdp.checking.strategies.episodic import episodic_problems, episodic_rewards, transition_occupancies
from pacmdp.checking.strategies.numbers import laws, one_of_fractions, reward_vectors
from pacmdp.exact import episodic
from pacmdp.model.episodic_mdp import EpisodicMDP, EpisodicPolicy, Sizes, Table, TransitionTable, action_laws
from pacmdp.numeric.enclosure import Enclosure, Real, exceeds, exp, log, sqrt, total
from pacmdp.numeric.rational import ONE, ZERO, Matrix, Vector, unit_vector
from pacmdp_claims.rfe.binomials import exit_probability, rare_chances
from pacmdp_claims.rfe.premises import (
    Checks,
    any_parameters,
    constants,
    hardest_parameters,
    parameters,
    printed_logarithm,
    some_policy,
)
from pacmdp_claims.rfe.runs_support import PINNED

HALF: Final = Fraction(1, 2)


@claim(
    "rfe.eq-9",
    "Regret is the sum of a dynamics part and a policy part, split at the value of πᵗ under the iterate's kernel.",
    kind="step",
    source="Eq. 9",
    hypotheses=[
        "P̂ᵗ is the kernel of the iterate μᵗ (Eq. 10), not the empirical one",
        "each μᵗ meets Eqs. 1 and 2",
        "the iterate's kernel runs from the iterate's own first layer",
    ],
    given=episodic_problems(),
    also={
        "iterates": lambda problem: st.tuples(*[transition_occupancies(problem.sizes)] * 2),
        "reward_sequence": lambda problem: st.tuples(*[episodic_rewards(problem.sizes)] * 2),
    },
    decoy=Decoy("The same with no dynamics part", share=ZERO),
    examples=40,
)
def regret_split(
    problem: EpisodicProblem,
    iterates: Sequence[TransitionTable],
    reward_sequence: Sequence[Table],
    share: Fraction = ONE,
) -> Checks:
    split, overstated = episodic.regret_split(problem.mdp, reward_sequence, iterates), ZERO
    policies = [episodic.induced_policy(episodic.marginal(mu)) for mu in iterates]
    for mu, r, policy in zip(iterates, reward_sequence, policies, strict=True):
        first = tuple(map(sum, episodic.marginal(mu)[0]))
        require(sum(first) == 1, "each μᵗ meets Eqs. 1 and 2")
        believed = EpisodicMDP(episodic.induced_kernel(mu), first)
        require(episodic.satisfies_flow(believed, episodic.marginal(mu)), "each μᵗ meets Eqs. 1 and 2")
        hoped, earned = (episodic.policy_values(mdp, r, policy).expected_return for mdp in (believed, problem.mdp))
        overstated += hoped - earned
    yield equal(split.dynamics, overstated, "the dynamics part")
    yield equal(episodic.regret(problem.mdp, reward_sequence, policies), share * split.dynamics + split.policy)


@claim(
    "rfe.eq-10",
    "Eq. 10 recovers the policy and the kernel from μ(s,a,s').",
    kind="remark",
    source="Eq. 10",
    hypotheses=["the row has positive mass"],
    given=episodic_problems(),
    also={"policy": some_policy},
    decoy=Decoy("The same on every row", everywhere=True),
    examples=60,
)
def augmented_bijection(problem: EpisodicProblem, policy: EpisodicPolicy, everywhere: bool = False) -> Checks:
    mu, given = episodic.transition_occupancy(problem.mdp, policy), action_laws(policy, problem.sizes)
    kernel, recovered = episodic.induced_kernel(mu), episodic.induced_policy(episodic.marginal(mu))
    yield equal(episodic.transition_occupancy(EpisodicMDP(kernel, problem.start), recovered), mu, "μ → (π, P) → μ")
    for h, s, a in problem.sizes.indices():
        if everywhere or any(mu[h][s][a]):
            yield equal(kernel[h][s][a], problem.transitions[h].dense[s][a], f"P at {h, s, a}")
            yield equal(recovered[h][s][a], given[h][s][a], f"π at {h, s, a}")


@claim(
    "rfe.lemma-A.3",
    "With probability 1 − δ/2, the true kernel stays in the confidence set through all T episodes.",
    kind="result",
    source="Lemma A.3",
    hypotheses=["the logarithm covers the union over episodes, as Section 3 intends: L = ln(16·S²AH·T/δ)"],
    scope="The exact chance that one entry ever leaves its interval, times the S²AH entries, for T up to 200. This "
    "holds under any sampling rule. The printed ℓ₀, which has no T, is not checked.",
    given=hardest_parameters(),
    also={"chance": lambda _: rare_chances(), "episodes": lambda _: st.sampled_from([120, 60, 200, 2])},
    decoy=Decoy("The same with a tenth of the logarithm", share=Fraction(1, 10)),
    examples=25,
)
def confidence_set_holds(problem: EpisodicProblem, chance: Fraction, episodes: int, share: Fraction = ONE) -> Checks:
    logarithm = share * episodic.sound_logarithm(problem.sizes, problem.delta, episodes)

    def inside(n: int, k: int) -> bool:
        return not exceeds(abs(chance - Fraction(k, n)), episodic.confidence_radius(Fraction(k, n), n, logarithm))

    entries = problem.sizes.triples * problem.states
    yield at_most(entries * exit_probability(episodes, chance, inside), problem.delta / 2)


@claim(
    "rfe.lemma-4.5.step-III",
    "For masses μᵗ in (0, 1], 2·Σ μᵗ/(μ¹ + … + μᵗ) ≤ 4·ln T.",
    kind="step",
    expect="refuted",
    source="Section A.3.2, step (III)",
    witness={"masses": tuple(Fraction(1, 2**k) for k in reversed(range(16)))},
    scope="Lemma D.2 gives 1 + ln(Σμᵗ/μ¹) for the sum, and μ¹ may be tiny. Masses that double break the bound for "
    "every T from 9, Algorithm 2's included. No run of Algorithm 2 is claimed to produce them.",
    note="Step (II) drops the c in the denominator. Keeping it repairs the proof, and Lemma 4.5 stands.",
)
def self_normalised_masses(masses: Vector) -> Checks:
    shares = sum(mass / so_far for mass, so_far in zip(masses, accumulate(masses), strict=True))
    yield at_most(2 * shares, episodic.learner_reward_bound(Sizes(1, 1, 1), len(masses)))


@claim(
    "rfe.lemma-4.5.step-III.repaired",
    "For masses in [0, 1] and c > 1, Σ μᵗ/(c + μ¹ + … + μᵗ⁻¹) ≤ ln(1 + T/(c − 1)).",
    kind="repair",
    given=st.integers(1, 30).flatmap(reward_vectors),
    also={"offset": lambda _: one_of_fractions("2", "11/10", "8", "200")},
    decoy=Decoy("The same with c for c − 1", margin=0),
    examples=80,
)
def offset_masses(masses: Vector, offset: Fraction, margin: int = 1) -> Checks:
    denominators = accumulate(masses[:-1], initial=offset)
    shares = sum(mass / so_far for mass, so_far in zip(masses, denominators, strict=True))
    yield at_most(shares, log(1 + len(masses) / (offset - margin)))


@claim(
    "rfe.lemma-A.4.constants",
    "With C₁ = 5ℓ₀, the four terms at the end of Lemma A.4's proof sum to at most the lemma's bound.",
    kind="step",
    expect="refuted",
    source="Lemma A.4, last line of the proof",
    using={"sound": False},
    witness={"problem": parameters(2, 2, 2, "1/2", "1/2")},
    scope="The line takes ln T ≤ ℓ₀, but at Algorithm 2's own T, B and G the witness has ln T > 5ℓ₀.",
    note="Only the constants 360 and 300 are affected. Section 3 means ℓ₀ to cover T.",
)
@claim(
    "rfe.lemma-A.4.constants.repaired",
    "The same holds with the logarithm L = ln(16·S²AH·T/δ), which is at least ln T.",
    kind="repair",
    hypotheses=["SAH ≥ 4", "ε ≤ 1 and δ ≤ 1/2"],
    given=any_parameters(),
    decoy=Decoy("The same with ℓ₀", sound=False),
    examples=60,
)
def dynamics_constants(problem: EpisodicProblem, sound: bool = True) -> Checks:
    sizes, found = problem.sizes, constants(problem, sound)
    require(sizes.triples >= 4, "SAH ≥ 4")
    largest, earned = 1 / found.c, episodic.learner_reward_bound(sizes, found.episodes)
    unit, harmonic = largest * 5 * found.l0 * sizes.states * sizes.horizon, sizes.triples * log(found.episodes)
    roots = 3 * sqrt(2 * unit * harmonic * earned) + 3 * sqrt(8 * unit * found.l0 * earned)
    rest = unit * sizes.horizon * (12 * harmonic + 48 * found.l0)
    yield at_most(roots + rest, episodic.dynamics_regret_bound(sizes, largest, earned, found.l0))


@claim(
    "rfe.lemma-A.4.C1",
    "Two kernels P and P' in the confidence set differ in each entry by at most √(C₁P/N) + C₁/N, with C₁ = 5ℓ₀.",
    kind="step",
    expect="refuted",
    source="Lemma A.4, its use of Lemma D.5",
    hypotheses=["P̂ᵗ in Eq. 9 is read as the iterate's kernel, as Lemma A.5 needs"],
    using={"factor": 5},
    witness={"problem": parameters(2, 2, 2, "1/2", "1/10"), "visits": 10_000, "estimate": Fraction(1, 4)},
    scope="Lemma D.5 has this premise for the empirical kernel. Lemma A.4 needs it for the iterate's kernel, which "
    "may lie at the other end of the interval from the truth.",
    note="If P̂ᵗ is read as the empirical kernel, this step holds and the gap moves to Lemma A.5. C₁ = 23ℓ₀ is "
    "enough, so only constants change.",
)
@claim(
    "rfe.lemma-A.4.C1.repaired",
    "The same holds with C₁ = 23ℓ₀.",
    kind="repair",
    hypotheses=["ε ≤ 1 and δ ≤ 1/2"],
    given=any_parameters(),
    also={
        "visits": lambda _: st.sampled_from([10_000, 1_000, 10**6, 100, 1]),
        "estimate": lambda _: st.integers(0, 100).map(lambda k: Fraction(k * k, 10_000)),
    },
    decoy=Decoy("The same with 15ℓ₀", factor=15),
)
def two_kernels_in_the_set(problem: EpisodicProblem, visits: int, estimate: Fraction, factor: int = 23) -> Checks:
    logarithm, seen = printed_logarithm(problem), Fraction(round(estimate * visits), visits)
    radius = episodic.confidence_radius(seen, visits, logarithm).lower
    truth, optimistic = max(seen - radius, ZERO), min(seen + radius, ONE)
    per_visit = factor * logarithm / visits
    yield at_most(optimistic - truth, sqrt(per_visit * truth) + per_visit)


def _play_one_state(rewards: Matrix, eta: Real) -> tuple[Enclosure, Enclosure]:
    """What Algorithm 5 earns when S = H = 1, and the policy part of its regret."""
    actions = len(rewards[0])
    iterate: Sequence[Real] = (Fraction(1, actions),) * actions
    earned = total([])
    for r in rewards:
        earned += total(mass * x for mass, x in zip(iterate, r, strict=True))
        iterate = episodic.simplex_step(iterate, r, eta)
    best = episodic.best_cumulative_reward(EpisodicMDP([[[[1]] * actions]]), [[[r]] for r in rewards])
    return earned, best - earned


@claim(
    "rfe.lemma-A.5",
    "The policy part of Algorithm 5's regret is at most 2√(B·H·ln(SA)·G).",
    kind="result",
    expect="refuted",
    source="Lemma A.5",
    hypotheses=["rewards lie in [0, B]", "the learner earns at most G", "the good event, which is sure when S = 1"],
    witness={"rewards": (unit_vector(12, 0),), "cumulative": Fraction(1, 12)},
    scope="The lemma lacks a condition on the step size. The witness is one round with twelve actions, where ηB ≈ 11.",
    note="Not refuted at Algorithm 2's parameters, where ηB is about 1/100 for S = A = H = 2 and ε = 1/2.",
)
def policy_regret(rewards: Matrix, cumulative: Fraction) -> Checks:
    sizes = Sizes(1, len(rewards[0]), 1)
    earned, regret = _play_one_state(rewards, episodic.step_size(sizes, ONE, cumulative))
    require(not exceeds(earned, cumulative), "the learner earns at most G")
    yield at_most(regret, episodic.policy_regret_bound(sizes, ONE, cumulative))


def _repaired_policy_bound(sizes: Sizes, eta: Real, largest: Real, promised: Real) -> Enclosure:
    return 2 * sizes.horizon * log(sizes.states * sizes.actions) / eta + (exp(1) - 2) * eta * largest * promised


@claim(
    "rfe.lemma-A.5.repaired",
    "The policy part is at most 2H·ln(SA)/η + (e − 2)·ηB·G', where G' bounds the iterates' own reward.",
    kind="repair",
    hypotheses=["rewards lie in [0, B]", "ηB ≤ 1", PINNED],
    scope="Checked for S = H = 1, where the iterates have a closed form.",
    given=st.integers(2, 12).flatmap(lambda size: st.lists(reward_vectors(size), min_size=1, max_size=8).map(tuple)),
    also={"eta": lambda _: one_of_fractions("1", "1/2", "1/10")},
    decoy=Decoy("The same with a third of the bound", share=Fraction(1, 3)),
    examples=60,
)
def policy_regret_at_small_steps(rewards: Matrix, eta: Fraction, share: Fraction = ONE) -> Checks:
    earned, regret = _play_one_state(rewards, eta)
    yield at_most(regret, share * _repaired_policy_bound(Sizes(1, len(rewards[0]), 1), eta, ONE, earned))


@claim(
    "rfe.lemma-A.5.step",
    "One entropic step has D(μᵗ‖μᵗ⁺¹) ≤ (η²/2)·Σ μᵗ·r².",
    kind="step",
    expect="refuted",
    source="Lemma A.5, first display of the proof",
    using={"printed": True},
    witness={"iterate": (Fraction(1, 10), Fraction(9, 10)), "rewards": (ONE, ZERO), "eta": ONE},
    scope="The constant 1/2 is right for losses. For rewards it is too small.",
    note="With ηr ≤ 1 the constant is e − 2. No rate changes.",
)
@claim(
    "rfe.lemma-A.5.step.repaired",
    "The divergence to the point before the projection is at most (e − 2)·η²·Σ μᵗ·r². So is that to the next iterate, "
    "if μᵗ lies in the set projected onto.",
    kind="repair",
    hypotheses=["0 ≤ ηr ≤ 1"],
    scope="Checked on a simplex, for η < 1 and r ≤ 1. Where every ηr is 0 or 1 the two sides are one expression.",
    given=st.integers(1, 5).flatmap(lambda size: laws(size, positive=True)),
    also={
        "rewards": lambda iterate: reward_vectors(len(iterate)),
        "eta": lambda _: one_of_fractions("999/1000", "1/2", "1/10"),
    },
    decoy=Decoy("The same with 1/2 for e − 2", printed=True),
    examples=80,
)
def step_length(iterate: Vector, rewards: Vector, eta: Fraction, printed: bool = False) -> Checks:
    bound = (HALF if printed else exp(1) - 2) * eta**2 * sum(mu * r**2 for mu, r in zip(iterate, rewards, strict=True))
    yield at_most(episodic.entropic_divergence(iterate, episodic.simplex_step(iterate, rewards, eta)), bound)
    free = episodic.unprojected_step(episodic.Entropy(), iterate, rewards, eta)
    yield at_most(episodic.entropic_divergence(iterate, free), bound, "before the projection")


@claim(
    "rfe.lemma-A.5.radius",
    "Every occupancy measure has D(μ‖uniform) ≤ 2H·ln(SA).",
    kind="step",
    source="Lemma A.5, second display of the proof",
    hypotheses=["A ≥ 2; with one action there is no regret to bound"],
    given=episodic_problems(),
    also={"policy": some_policy},
    decoy=Decoy("The same with 5/4 for 2", factor=Fraction(5, 4)),
    examples=60,
)
def divergence_radius(problem: EpisodicProblem, policy: EpisodicPolicy, factor: Fraction = Fraction(2)) -> Checks:
    require(problem.actions >= 2, "A ≥ 2")
    mu = episodic.flattened(episodic.transition_occupancy(problem.mdp, policy))
    uniform = (Fraction(problem.horizon, len(mu)),) * len(mu)
    bound = factor * problem.horizon * log(problem.states * problem.actions)
    yield at_most(episodic.entropic_divergence(mu, uniform), bound)


@claim(
    "rfe.const-295",
    "Theorem 4.2 holds with the constant 295 that Appendix B uses: the coverage is at most 295·SAHℓ₀².",
    kind="step",
    expect="undecided",
    source="Sections B.2 and B.4",
    hypotheses=["ε ≤ 1 and δ ≤ 1/2", "ℓ₀ ≥ 2"],
    scope="Checked: Lemma 4.3 with the printed bound of Lemma A.2 stays below it.",
    note="The paper never derives 295. The printed Lemma A.2 gives it, but that lemma's constants fail. With them "
    "repaired the proof can give more than 295 under ℓ₀, and less under L: see rfe.const-295.repaired.",
    given=any_parameters(),
    examples=50,
)
def printed_coverage_constant(problem: EpisodicProblem) -> Checks:
    sizes, found = problem.sizes, constants(problem, sound=False)
    require(exceeds(found.l0, 2), "ℓ₀ ≥ 2")
    regret = episodic.regret_bound(sizes, 1 / found.c, episodic.learner_reward_bound(sizes, found.episodes), found.l0)
    yield at_most(
        episodic.coverage_from_regret(sizes, regret, found.episodes), episodic.coverage_bound(sizes, found.l0)
    )


@claim(
    "rfe.const-295.repaired",
    "With the logarithm L, Lemma 4.3 and the repaired Lemmas A.4 and A.5 bound the coverage by 295·SAHL².",
    kind="repair",
    hypotheses=["ε ≤ 1 and δ ≤ 1/2", "SA ≥ 2"],
    scope="Checked: the arithmetic, with C₁ = 23L, harmonic sums of 2 + ln T, e − 2 for 1/2, and ηB ≤ 1.",
    given=any_parameters(),
    decoy=Decoy("The same with ℓ₀", sound=False),
    examples=50,
)
def repaired_coverage_constant(problem: EpisodicProblem, sound: bool = True) -> Checks:
    require(problem.states * problem.actions >= 2, "SA ≥ 2")
    sizes, found = problem.sizes, constants(problem, sound)
    largest, earned = 1 / found.c, episodic.learner_reward_bound(sizes, found.episodes)
    inverse_counts = 2 * sizes.triples * (2 + log(found.episodes)) + 8 * sizes.horizon * found.l0
    unit = largest * 23 * found.l0 * sizes.states * sizes.horizon * inverse_counts
    dynamics = 3 * sqrt(unit * earned) + 6 * unit * sizes.horizon
    regret = dynamics + _repaired_policy_bound(sizes, found.eta, largest, earned + dynamics)
    yield at_most(
        episodic.coverage_from_regret(sizes, regret, found.episodes), episodic.coverage_bound(sizes, found.l0)
    )
    yield at_most(found.eta * largest, 1, "ηB")
