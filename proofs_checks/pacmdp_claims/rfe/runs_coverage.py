"""Sections 3.3 and 4: what Algorithm 2 covers."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any

from pacmdp.checking.claims import Decoy, claim
from pacmdp.checking.comparisons import Comparison, at_most, rarely, require
from pacmdp.exact.episodic.constants import count_offset, coverage_bound, learner_reward_bound
from pacmdp.exact.episodic.covering import coverage, log_barrier, reachable_count
from pacmdp.exact.episodic.regrets import coverage_from_regret, regret_bound
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.episodic_environments import combination_lock, survival_lock
from pacmdp.numeric.enclosure import Enclosure, exceeds, log, total
from pacmdp.numeric.rational import ONE
from pacmdp_claims.rfe.runs_support import (
    OMEGA,
    PINNED,
    SIMULATED,
    TRIALS,
    Run,
    algorithm_2_runs,
    episodes_for,
    exact_table,
    logarithm_of,
    on_small_problems,
    small_problems,
    usually,
)

_MIXTURE = "π_exp draws one t for each episode, and follows πᵗ throughout it"
_LONG_ENOUGH = "T ≥ 2c/ω"
_ANY_LEARNER = partial(on_small_problems, {"pace": 1}, {"pace": 0}, {"pace": -20})
_THREE_LEARNERS = f"{SIMULATED}, at ω = 1/20, with Algorithm 5, a uniform learner, and one that avoids what is new"
_TOO_SHORT = "At these sizes no run of any learner can exceed the bound, so only the decoy can fail."


def _also_a_long_run() -> list[dict[str, Any]]:
    """At ω = 1/20 a run is too short for its sums to reach SAH·ln T."""
    return [*_ANY_LEARNER(), {"problem": small_problems()[-1], "pace": 1, "omega": Fraction(1, 1000)}]


@claim(
    "rfe.thm-4.2",
    "With probability 1 − δ, every π has Σ_ψ μ^π/μᵀ ≤ K and Σ_{∉ψ} μ^π ≤ ωK, where K = 295·SAHℓ₀².",
    kind="result",
    source="Theorem 4.2, with the constant of Section B.2",
    hypotheses=[_MIXTURE, PINNED, "T = ⌈2c/ω⌉"],
    cases=on_small_problems,
    decoy=Decoy("The same with K = SAHℓ₀²/100", share=Fraction(1, 29_500)),
    scope=f"{SIMULATED}, at ω = 1/20.",
    note="At this ω any learner meets K. rfe.thm-4.2.printed-constants runs the paper's ω, and "
    "rfe.alg-2.covers-locks is the check that a poor learner fails.",
)
@claim(
    "rfe.thm-4.2.free-start",
    "The same with Eq. 14 as printed, which leaves the start law free.",
    kind="result",
    expect="undecided",
    source="Theorem 4.2",
    hypotheses=[_MIXTURE, "T = ⌈2c/ω⌉"],
    cases=on_small_problems,
    using={"start": "free"},
    note="The proof rests on Lemma A.2, which fails with a free start. No run violates the theorem itself.",
)
def coverage_theorem(problem: EpisodicProblem, seed: int, start: str = "pinned", share: Fraction = ONE) -> Comparison:
    bound = share * coverage_bound(problem.sizes, logarithm_of(problem))
    runs = algorithm_2_runs(problem, seed, start)
    return usually((at_most(max(run.coverage_sums(OMEGA)), bound) for run in runs), problem.delta)


@claim(
    "rfe.alg-2.covers-locks",
    "After 50,000 episodes on these locks, the default Algorithm 2 covers within 6/5 of the best possible.",
    cases=lambda: [{"problem": problem} for problem in (combination_lock(4, 2, 4), survival_lock(4))],
    decoy=Decoy("The same for uniform exploration", agent="uniform"),
    scope="One float64 run on each of two locks.",
)
def covers_locks(problem: EpisodicProblem, seed: int, agent: str = "algorithm-2") -> Comparison:
    from pacmdp.agents.exploration.run import explore

    mixture = explore(problem.replace(delta="1/10"), episodes=50_000, samples=0, agent=agent, seed=seed).mixture
    assert mixture is not None
    reached = coverage(problem.mdp, exact_table(mixture.occupancy))
    return at_most(reached, Fraction(6, 5) * reachable_count(problem.mdp))


@claim(
    "rfe.lemma-4.3",
    "For any online learner, with probability 1 − δ/2, Theorem 4.2 holds with K = 3·Reg + 10·SAH·ln T.",
    kind="result",
    source="Lemma 4.3",
    hypotheses=[_MIXTURE, _LONG_ENOUGH, "ω < 1"],
    cases=_also_a_long_run,
    decoy=Decoy("The same with K/50", share=Fraction(1, 50)),
    scope=f"{_THREE_LEARNERS}. One more case has ω = 1/1000, where the sums could exceed the bound.",
    note="Lemmas 4.4 and 4.5 give 2.5·Reg, which is below 3·Reg only if Reg ≥ 0. Regret can be negative, "
    "but the learner earns too little for that to matter.",
)
def coverage_from_any_learner(
    problem: EpisodicProblem, seed: int, pace: int, omega: Fraction = OMEGA, share: Fraction = ONE
) -> Comparison:
    def compared(run: Run) -> Comparison:
        bound = share * coverage_from_regret(problem.sizes, run.regret, run.episodes)
        return at_most(max(run.coverage_sums(omega)), bound)

    runs = algorithm_2_runs(problem, seed, pace=pace, episodes=episodes_for(problem, omega))
    return usually(map(compared, runs), problem.delta / 2)


@claim(
    "rfe.lemma-4.4",
    "With probability 1 − δ/4, max_μ Σ_t ⟨μ, λᵗ⟩ is at least 2/5 of Σ_ψ μ^π/μᵀ and of Σ_{∉ψ} μ^π/ω, for all π.",
    kind="result",
    source="Lemma 4.4",
    hypotheses=[_MIXTURE, f"{_LONG_ENOUGH}, which the proof uses and Algorithm 2 sets", "c ≥ 4·ln(8SAH/δ)"],
    cases=_ANY_LEARNER,
    decoy=Decoy("The same at T = 10, without T ≥ 2c/ω", episodes=10),
    scope=f"{_THREE_LEARNERS}.",
)
def best_policy_reward(problem: EpisodicProblem, seed: int, pace: int, episodes: int | None = None) -> Comparison:
    sizes = problem.sizes
    offset = count_offset(sizes, logarithm_of(problem))
    require(exceeds(offset, 4 * log(8 * sizes.triples / problem.delta)), "c ≥ 4·ln(8SAH/δ)")
    runs = algorithm_2_runs(problem, seed, pace=pace, episodes=episodes)
    compared = (at_most(Fraction(2, 5) * max(run.coverage_sums(OMEGA)), run.best) for run in runs)
    return usually(compared, problem.delta / 4)


@claim(
    "rfe.lemma-4.5",
    "With probability 1 − δ/4, the learner's own reward Σ_t ⟨μᵗ, λᵗ⟩ is at most G(T) = 4·SAH·ln T.",
    kind="result",
    source="Lemma 4.5",
    hypotheses=[f"{_LONG_ENOUGH}, as Algorithm 2 sets it"],
    cases=_also_a_long_run,
    decoy=Decoy("The same with G(T)/20", share=Fraction(1, 20)),
    scope=f"{_THREE_LEARNERS}. One more case has ω = 1/1000, where the reward could exceed the bound.",
)
def learner_reward(
    problem: EpisodicProblem, seed: int, pace: int, omega: Fraction = OMEGA, share: Fraction = ONE
) -> Comparison:
    runs = algorithm_2_runs(problem, seed, pace=pace, episodes=episodes_for(problem, omega))
    bound = share * learner_reward_bound(problem.sizes, runs[0].episodes)
    return usually((at_most(run.earned, bound) for run in runs), problem.delta / 4)


@claim(
    "rfe.cor-4.6",
    "With probability 1 − δ/2, Algorithm 2's regret is within Lemma A.2's bound at B = 1/c and G = G(T).",
    kind="result",
    source="Corollary 4.6",
    hypotheses=[PINNED, _LONG_ENOUGH],
    cases=on_small_problems,
    decoy=Decoy("The same with a hundred-thousandth of the bound", share=Fraction(1, 100_000)),
    scope=f"The explicit bound behind O(SAHℓ₀²), not the asymptotic form. {SIMULATED}, at ω = 1/20.",
    note=f"{_TOO_SHORT} The proof rests on events that cost δ + δ/4 in all, not δ/2.",
)
def regret_on_exploration_rewards(problem: EpisodicProblem, seed: int, share: Fraction = ONE) -> Comparison:
    sizes, logarithm, runs = problem.sizes, logarithm_of(problem), algorithm_2_runs(problem, seed)
    earned = learner_reward_bound(sizes, runs[0].episodes)
    bound = share * regret_bound(sizes, 1 / count_offset(sizes, logarithm), earned, logarithm)
    return usually((at_most(run.regret, bound) for run in runs), problem.delta / 2)


@claim(
    "rfe.lemma-3.3",
    "f(μᵀ) − f(μ*) ≤ Σ (μ*/μᵀ − 1) on reachable triples, and with probability 1 − δ/2 the part of that sum "
    "on ψ is within Lemma 4.3's bound.",
    kind="result",
    source="Lemma 3.3 (informal)",
    hypotheses=[_MIXTURE, _LONG_ENOUGH, "f sums over reachable triples"],
    cases=on_small_problems,
    decoy=Decoy("The first inequality with a quarter of its right side", share=Fraction(1, 4)),
    scope=f"The two finite steps behind O(SAH·ln T), not the asymptotic form. {SIMULATED}, at ω = 1/20.",
    note="Lemma 4.3 bounds no term outside ψ, so the conclusion follows only if every reachable triple is significant. "
    "At these sizes only the first inequality can fail.",
)
def near_barrier_optimum(problem: EpisodicProblem, seed: int, share: Fraction = ONE) -> Iterator[Comparison]:
    from pacmdp.certified.barrier import barrier_optimum

    optimum, failures = barrier_optimum(problem.mdp), 0
    for run in algorithm_2_runs(problem, seed):
        terms = [
            (mass, optimum.occupancy[h][s][a] / mass - 1)
            for h, s, a in problem.sizes.indices()
            if (mass := run.occupancy[h][s][a])
        ]
        barrier = log_barrier(problem.mdp, run.occupancy)
        assert isinstance(barrier, Enclosure)  # every πᵗ plays every action
        yield at_most(barrier - optimum.value, share * total(term for _, term in terms))
        significant = total(term for mass, term in terms if mass > OMEGA)
        failures += exceeds(significant, coverage_from_regret(problem.sizes, run.regret, run.episodes))
    yield rarely(failures, TRIALS, problem.delta / 2)


@claim(
    "rfe.sec-3.3.gradient",
    "Σ_t λᵗ stands for the gradient's 1/μ up to a logarithm: it is within a factor 3/2 of ln(1 + Tμ/c)/μ.",
    kind="remark",
    source="Section 3.3",
    hypotheses=["the policy does not change", "μ > ω"],
    cases=on_small_problems,
    decoy=Decoy("The same with 1/μ itself", with_logarithm=False),
    scope=f"{SIMULATED}, with failure probability δ.",
)
def summed_rewards(problem: EpisodicProblem, seed: int, with_logarithm: bool = True) -> Comparison:
    offset = count_offset(problem.sizes, logarithm_of(problem))

    def is_far(run: Run, h: int, s: int, a: int) -> bool:
        mass = run.occupancy[h][s][a]
        if mass <= OMEGA:
            return False
        ratio = run.offered[h][s][a] * mass / (log(1 + run.episodes * mass / offset) if with_logarithm else ONE)
        return exceeds(ratio, Fraction(3, 2)) or exceeds(Fraction(2, 3), ratio)

    runs = algorithm_2_runs(problem, seed, pace=0)
    failures = sum(any(is_far(run, *triple) for triple in problem.sizes.indices()) for run in runs)
    return rarely(failures, TRIALS, problem.delta)
