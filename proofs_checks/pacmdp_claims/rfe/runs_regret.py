"""Appendix A: the good event, the polytope of Eq. 14, and the regret of Algorithm 5."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import Any

from pacmdp.checking.claims import Decoy, claim
from pacmdp.checking.comparisons import Comparison, at_most, equal, rarely, require
from pacmdp.checking.strategies.episodic import sampled_problems
from pacmdp.exact.episodic.confidence import confidence_set
from pacmdp.exact.episodic.constants import step_size
from pacmdp.exact.episodic.occupancies import induced_kernel, induced_policy, marginal, transition_occupancy
from pacmdp.exact.episodic.regrets import dynamics_regret_bound, regret_bound
from pacmdp.exact.episodic.values import optimal_values
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.episodic_mdp import EpisodicMDP, uniform_episodic_policy
from pacmdp.numeric.enclosure import exceeds
from pacmdp.numeric.rational import ONE
from pacmdp_claims.rfe.runs_support import (
    PINNED,
    SIMULATED,
    TRIALS,
    Run,
    algorithm_2_runs,
    logarithm_of,
    on_small_problems,
    simulation,
    small_problems,
    start_for,
    summary,
)

_REGRET_HYPOTHESES = ["E_EPC holds", "0 ≤ r ≤ B = 1", "G bounds the learner's reward", "ηB ≤ 1"]
_ONE_RUN = "One float64 run of Algorithm 5 on each of a few models with a fixed reward."
_LONGEST = f"{_ONE_RUN} Only the witness of rfe.lemma-A.2 runs for long enough to be able to exceed the bound."


def _phantom_start() -> dict[str, Any]:
    """Episodes start in state 0, where action a leads to state a. State 1 would pay more at the start.

    A free start puts the iterate's mass there. State 0's actions are then ranked by potentials that count
    the next stage at half its worth, and the learner takes 3/5 now instead of 1 later.
    """
    even = [["1/2", "1/2"]] * 2
    problem = EpisodicProblem(
        transitions=[[[[1, 0], [0, 1]], even], [even, even]],
        rewards=[[[0, "3/5"], [1, 1]], [[1, 1], [0, 0]]],
        epsilon=1,
        delta="1/2",
    )
    return {"problem": problem, "episodes": 1_500_000}


def _fixed_reward_cases() -> list[dict[str, Any]]:
    return [_phantom_start(), *({"problem": problem, "episodes": 20_000} for problem in small_problems())]


@claim(
    "rfe.lemma-A.1",
    "With probability 1 − δ, P stays in every box, and Σ_t E[1/N] ≤ 2·Σ_t 1/N + 8·ln(2/δ) on every triple.",
    kind="result",
    source="Lemma A.1",
    hypotheses=["N means max(1, N)", "each sum counts a triple only in the episodes that visit it", "ε < H"],
    cases=on_small_problems,
    decoy=Decoy("The same with Σ E[1/N] ≤ Σ 1/N", factor=1, slack=0),
    scope=f"{SIMULATED}.",
    note="The proof's union bound needs 8·ln(4SAH/δ), and a logarithm that contains T. No run needed either.",
)
def good_event(problem: EpisodicProblem, seed: int, factor: int = 2, slack: int = 8) -> Comparison:
    return rarely(sum(not run.is_good(factor, slack) for run in algorithm_2_runs(problem, seed)), TRIALS, problem.delta)


@claim(
    "rfe.eq-14",
    "The solutions of Eq. 14 are the occupancy measures of the kernels in the confidence set.",
    kind="step",
    source="Eq. 14",
    hypotheses=[PINNED, "the boxes are not empty"],
    given=sampled_problems(),
    decoy=Decoy("The same with the start law free, as printed", pinned=False),
    scope="One way for the uniform policy in the true model, and the other for the certified step of Eq. 13.",
    note="As printed, Eq. 14 also admits measures that start elsewhere. That is what breaks Lemma A.2.",
    examples=40,
)
def polytope(problem: EpisodicProblem, pinned: bool = True) -> Iterator[Comparison]:
    from pacmdp.certified.projection import certified_projection

    sizes, logarithm = problem.sizes, logarithm_of(problem)
    require(sizes.triples * sizes.states <= 1000, "at most 1,000 transitions, to keep this check quick")
    require(exceeds(logarithm, Fraction(3, 14)), "ℓ₀ > 3/14, so that no box is empty")
    boxes = confidence_set(problem.counts, logarithm)
    if boxes.contains([kernel.dense for kernel in problem.transitions]):
        real = transition_occupancy(problem.mdp, uniform_episodic_policy(sizes))
        yield equal(boxes.admits(real), True, "a real occupancy meets Eq. 14")
    uniform = sizes.tabulate(lambda h, s, a: (Fraction(1, sizes.states**2 * sizes.actions),) * sizes.states)
    step = certified_projection(uniform, problem.rewards, 1, boxes, problem.start if pinned else None).occupancy
    yield equal(boxes.admits(step), True, "the step meets Eq. 14")
    model = EpisodicMDP(induced_kernel(step), problem.start)
    yield equal(transition_occupancy(model, induced_policy(marginal(step))), step, "it is its own kernel's occupancy")


@claim(
    "rfe.lemma-A.2",
    "Algorithm 5's regret is at most 2√(BH·ln(SA)·G) + √(360·BS²AH²ℓ₀²·G) + 300·BS²AH³ℓ₀².",
    kind="result",
    expect="refuted",
    source="Lemma A.2",
    hypotheses=_REGRET_HYPOTHESES,
    witness=_phantom_start(),
    using={"start": "free"},
    scope="Only because Eq. 14 prints no constraint on the start law. The regret is then linear in T. The witness "
    "is one float64 run, on which E_EPC holds.",
    note="Corollary 4.6 uses this lemma. The paper takes its update from Jin et al., whose first layer is one fixed "
    "state. With the start pinned, the same instance has a regret of about 620, against about 600,000.",
)
@claim(
    "rfe.lemma-A.2.repaired",
    "The same bound holds once Eq. 14 constrains the start law.",
    kind="repair",
    hypotheses=[*_REGRET_HYPOTHESES, PINNED],
    cases=lambda: [*_fixed_reward_cases(), _phantom_start() | {"start": "learned"}],
    decoy=Decoy("The same with a free start", start="free"),
    scope=f"{_LONGEST} It runs both with the start law given, and with that law learned, as `explore` does.",
)
def regret(problem: EpisodicProblem, episodes: int, seed: int, start: str = "pinned") -> Comparison:
    run, ceiling = _checked_run(problem, episodes, start, seed)
    return at_most(run.regret, regret_bound(problem.sizes, ONE, ceiling, logarithm_of(problem)))


@claim(
    "rfe.lemma-A.4",
    "What the iterates promise beyond what their policies earn is at most √(360·BS²AH²ℓ₀²·G) + 300·BS²AH³ℓ₀².",
    kind="result",
    source="Lemma A.4",
    hypotheses=[*_REGRET_HYPOTHESES, PINNED],
    cases=_fixed_reward_cases,
    decoy=Decoy("The same with the iterate's own start law, as a free Eq. 14 chooses it", start="free"),
    scope=_LONGEST,
)
def dynamics_part(problem: EpisodicProblem, episodes: int, seed: int, start: str = "pinned") -> Comparison:
    run, ceiling = _checked_run(problem, episodes, start, seed)
    bound = dynamics_regret_bound(problem.sizes, ONE, ceiling, logarithm_of(problem))
    return at_most(run.imagined - run.earned, bound)


def _checked_run(problem: EpisodicProblem, episodes: int, start: str, seed: int) -> tuple[Run, Fraction]:
    """A run that meets the hypotheses, and its G = T·V*, which no learner can exceed."""
    ceiling = episodes * optimal_values(problem.mdp, problem.rewards).expected_return
    eta = step_size(problem.sizes, ONE, ceiling)
    require(exceeds(ONE, eta), "ηB ≤ 1")
    run = _algorithm_5_run(problem, episodes, float(eta), start, seed)
    require(run.is_good(), "E_EPC holds")
    return run, ceiling


@cache
def _algorithm_5_run(problem: EpisodicProblem, episodes: int, eta: float, start: str, seed: int) -> Run:
    from pacmdp.agents.exploration.learner import Steering
    from pacmdp.numeric.floats import to_floats

    steering = Steering("algorithm-5", 0.0, eta, float(logarithm_of(problem)), start_for(problem, start))
    played = simulation(problem, steering, seed)
    played.learner.set_reward(to_floats(problem.rewards))
    played.run(episodes)
    return summary(problem, played)
