"""The bound of Theorem 5.2 on E[τ], and the self-loop that breaks it when the mixing factor is 1/N."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Final, TypeAlias

from pacmdp import Decoy, Problem, at_most, certified, claim, exact, rarely
from pacmdp.exact.discounted.mr_nas import mr_nas_step
from pacmdp.numeric.enclosure import Enclosure, exceeds, exp, log
from pacmdp.numeric.rational import INF, ONE, ZERO, Infinity, dot
from pacmdp_claims.mrpe.runs_models import TRAP, Change, simulations
from pacmdp_claims.mrpe.runs_theorem_5_2 import PRINTED, fixed_point, optimal_omega, require_theorem_5_2
from pacmdp_claims.mrpe.tasks import Checks

if TYPE_CHECKING:
    from pacmdp.agents.evaluation import Agent

History: TypeAlias = Sequence[tuple[int, int, int]]
HISTORY: Final = ((0, 0, 0), (0, 1, 2), (2, 0, 1), (1, 0, 2), (2, 1, 1), (1, 1, 0))
"""Tries each pair of TRAP once, and ends in state 0."""
_LOOPS: Final = (0, 1, 2, 10, 10**6, 10**40)


def _after(problem: Problem, history: History, loops: int = 0) -> Problem:
    """The counts of `history`, followed by `loops` repeats of its first transition."""
    counts = [[[0] * problem.states for _ in range(problem.actions)] for _ in range(problem.states)]
    for position, (s, a, j) in enumerate(history):
        counts[s][a][j] += 1 + loops * (position == 0)
    return problem.replace(counts=counts)


def _never_plans_to_leave(empirical: Problem, state: int, loop: int) -> bool:
    """Whether every minimiser of U plays only `loop` in `state`.

    A pair whose potential drops by less than 1 gets just its demand in every optimum, by LP duality.
    """
    best, demands = certified.optimal_allocation(empirical), exact.demands(empirical)
    drops = [best.potential[state] - dot(row, best.potential) for row in empirical.transitions.dense[state]]
    others = [a for a in range(empirical.actions) if a != loop]
    return demands[state][loop] != 0 and all(demands[state][a] == 0 and drops[a] < 1 for a in others)


def _mean_is_infinite(problem: Problem, history: History, alpha: Fraction, beta: Fraction) -> bool:
    """Whether `history` has positive probability, and leads to a wait that has no mean and cannot end the run."""
    state, loop, _ = history[0]
    path = [problem.start_state, *(j for _, _, j in history)]
    for t, (s, a, j) in enumerate(history):
        step = mr_nas_step(_after(problem, history[:t]), optimal_omega, alpha, beta)
        # Forcing gives each action a chance, whatever is planned while M_t is incomplete.
        if s != path[t] or step.stop or not exceeds(step.policy[s][a] * problem.transitions.dense[s][a][j], 0):
            return False
    empirical = exact.empirical_problem(_after(problem, history))
    demands = exact.demands(empirical)
    # Each pair has one visit, and β > 1 for every δ. So a demand of 1 elsewhere keeps the rule from firing.
    blocked = any(exceeds(need, 1) for s, row in enumerate(demands) if s != state for need in row)
    once = all(sum(row) == 1 for counts in empirical.counts for row in counts)
    sure = path[-1] == state and problem.transitions.dense[state][loop][state] == 1
    if not (alpha == 1 and blocked and once and sure and exact.is_communicating(empirical.mdp)):
        return False
    # Self-loops leave M_t as it is, so only forcing ends them: with probability at most 1/N, as some N confirm.
    # Then n of them have probability at least (N−1)/(N+n−1), and that is not summable.
    return _never_plans_to_leave(empirical, state, loop) and not any(
        exceeds((problem.actions + loops) * _exit_chance(problem, history, loops, alpha, beta), 1) for loops in _LOOPS
    )


def _exit_chance(problem: Problem, history: History, loops: int, alpha: Fraction, beta: Fraction) -> Enclosure:
    state, loop, _ = history[0]
    return 1 - mr_nas_step(_after(problem, history, loops), optimal_omega, alpha, beta).policy[state][loop]


@claim(
    "mrpe.thm-5.2.expectation",
    "With Section 5's mixing factor 1/N_t(s), MR-NaS has limsup E[τ]/log(1/δ) ≤ 4U* as δ → 0.",
    kind="result",
    expect="refuted",
    source="Theorem 5.2",
    hypotheses=["Assumptions 3.1, 4.3 and 5.1", "M_t holds raw frequencies", "the mixing factor is 1/N_t(s)"],
    scope="With unsmoothed M_t and Section 5's mixing factor 1/N_t(s), which is α = 1 and β = 0 in Appendix C.1, "
    "E[τ] is infinite for every δ on one instance. After six steps of positive probability, every optimal plan "
    "stays in state 0 for good. Self-loops change neither M_t nor the stopping test's verdict, and forcing ends "
    "them with probability 1/(2N), so the wait has no mean. Not refuted: 0 < α < 1, a smoothed M_t, the PAC "
    "guarantee, and stopping almost surely.",
    note="Section 5 proposes this mixing factor and Appendix C.1 allows it. The experiments use α = 0.99 and "
    "β = 0.01 for a fixed 10⁶ steps, and the authors' code smooths M_t. Typical runs on this instance still stop on "
    "time: see mrpe.thm-5.2.stops.runs.",
    witness={"problem": TRAP, "history": HISTORY},
)
def expectation(problem: Problem, history: History, alpha: Fraction = ONE, beta: Fraction = ZERO) -> Checks:
    require_theorem_5_2(problem)
    best = certified.optimal_allocation(problem).value
    assert not isinstance(best, Infinity)
    at_least = INF if _mean_is_infinite(problem, history, alpha, beta) else 0
    yield at_most(at_least, 4 * best, "E[τ]/log(1/δ) against 4U*")


def with_mixing(alpha: Fraction) -> Change:
    """Uniform forcing, with weight 1/N^α."""

    def change(agent: "Agent") -> None:
        agent.sampler = replace(agent.sampler, forcing=agent.sampler.forcing._replace(alpha=float(alpha), beta=0.0))

    return change


@claim(
    "mrpe.thm-5.2.expectation.repaired",
    "With mixing 1/N^α and α < 1, the least tried action of a state has probability at least N^(−α)/A. So the "
    "trap of mrpe.thm-5.2.expectation outlasts n steps with probability at most "
    "exp(−((N+n)^(1−α) − N^(1−α))/(A(1−α))), and its wait has a finite mean.",
    kind="repair",
    hypotheses=["α < 1"],
    scope="The exact step in the trap, at N up to 10⁴⁰, and 200 runs of the stepwise agent from there. The full "
    "bound on E[τ] is mrpe.thm-5.2.expectation-repaired.",
    note="At the paper's α = 0.99 and β = 0.01 the mean is finite but vast: the exit stays below 1/N until N is "
    "about 2⁶⁹. The default agent keeps every pair's share of the plan above a multiple of 1/√t instead.",
    cases=[
        {"alpha": Fraction(1, 2), "beta": ZERO},
        {"alpha": Fraction(3, 4), "beta": Fraction(1, 4)},
        {"alpha": Fraction(99, 100), "beta": Fraction(1, 100)},
    ],
    decoy=Decoy("The same bounds for an agent that mixes with 1/N", played=ONE),
)
def finite_wait(alpha: Fraction, beta: Fraction, seed: int, played: Fraction | None = None, runs: int = 200) -> Checks:
    actions, wait = TRAP.actions, 60
    for loops in _LOOPS[1:]:
        # At β = 0 the two sides would be one irrational number, so the bound is asked for N + 1.
        least = exp(-alpha * log(actions + loops + 1)) / actions
        yield at_most(least, _exit_chance(TRAP, HISTORY, loops, played or alpha, beta), f"after {loops} self-loops")
    gained = exp((1 - alpha) * log(actions + wait)) - exp((1 - alpha) * log(actions))
    stuck = 0
    for run in simulations(
        TRAP, runs, seed, with_mixing(played or alpha), variant="printed", stop="never", replan_every=6
    ):
        for transition in HISTORY:
            run.agent.observe(*transition)
        run.advance(wait)
        stuck += int(run.agent.counts[0, 1].sum()) == 1
    yield rarely(stuck, runs, exp(-gained / (actions * (1 - alpha))).upper, f"runs that wait over {wait} steps")


@claim(
    "mrpe.thm-5.2.expectation-repaired",
    "With mixing 1/N^α, 0 < α < 1 and α + β ≤ 1, MR-NaS has limsup E[τ]/log(1/δ) ≤ 4U* as δ → 0.",
    kind="repair",
    expect="undecided",
    source="Theorem 5.2",
    hypotheses=["Assumptions 3.1, 4.3 and 5.1", "0 < α < 1", "α + β ≤ 1"],
    note="α < 1 removes the one trap that we know, but we have no proof of the bound, and no sample of runs can "
    "bound a mean. The case fails only if 11 or more of 60 runs at α = 1/2 take twice the τ with τ = 4U*·β.",
)
def expectation_with_more_forcing(seed: int, runs: int = 60) -> Checks:
    require_theorem_5_2(TRAP)
    limit = 2 * fixed_point(TRAP)
    late = sum(not run.advance(limit) for run in simulations(TRAP, runs, seed, with_mixing(Fraction(1, 2)), **PRINTED))
    yield rarely(late, runs, Fraction(1, 100), "runs that take twice as long")
