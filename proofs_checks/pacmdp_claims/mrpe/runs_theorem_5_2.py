"""Theorem 5.2 and the finite parts of Theorem 4.4, on agents that run until they stop."""

from fractions import Fraction
from math import ceil
from typing import Any, Final

import numpy as np

from pacmdp import Decoy, Kernel, Problem, at_most, certified, claim, exact, holds, rarely, require
from pacmdp.checking.strategies.discounted import counts as any_counts
from pacmdp.checking.strategies.discounted import problems
from pacmdp.checking.strategies.numbers import one_of_fractions
from pacmdp.exact.discounted.mr_nas import mr_nas_step
from pacmdp.model.arrays import Counts
from pacmdp.numeric.enclosure import Enclosure, exceeds, log
from pacmdp.numeric.rational import ONE, Infinity, Matrix
from pacmdp_claims.mrpe.runs_models import COARSE, RARE, TRAP, Change, lower_threshold, simulations, wrong_stops
from pacmdp_claims.mrpe.tasks import BIASED_COIN, COIN, Checks, require_small, require_standing, two_states

PRINTED: Final[dict[str, Any]] = {"variant": "printed", "stop": "printed", "blocks": False}
"""Algorithm 1 with the forcing of Appendix C.3, one step at a time."""
_COIN: Final = two_states(COIN, epsilon="1/10").replace(delta="1/10")
_EVERY_STEP: Final[dict[str, Any]] = {"problem": _COIN.replace(epsilon="1/4"), "runs": 40, "replan_every": 1}
_REGULAR: Final = (TRAP, *(two_states(kernel, epsilon="1/40").replace(delta="1/10") for kernel in (COIN, BIASED_COIN)))


def require_theorem_5_2(problem: Problem) -> None:
    require_standing(problem, confusing=True)
    require(certified.meets_assumption_5_1(problem), "Assumption 5.1")
    require(problem.delta < Fraction(1, 2), "δ < 1/2")


def optimal_omega(problem: Problem) -> Matrix:
    return certified.optimal_allocation(problem).omega


@claim(
    "mrpe.thm-5.2.pac",
    "With probability at least 1−δ, MR-NaS does not stop with an error above ε for any target and reward.",
    kind="result",
    source="Theorem 5.2",
    hypotheses=["Assumption 3.1", "M_t holds raw frequencies", "x/0 = ∞ and 0/0 = 0 in U"],
    scope="1,040 runs of the printed sampler and rule at δ = 1/10, one step at a time, with errors judged exactly. "
    "1,000 are on four models with rare transitions and re-plan at growing intervals; 40 re-plan at every step. A "
    "model fails only if about a quarter of its 250 runs do.",
    note="Assumption 5.1 is not needed, and most of the models break it.",
    cases=[{"problem": problem} for problem in COARSE] + [_EVERY_STEP],
    decoy=Decoy("The same with β/2000 in the stopping rule", change=lower_threshold),
)
def pac(
    problem: Problem, seed: int, runs: int = 250, replan_every: int | None = None, change: Change | None = None
) -> Checks:
    require_standing(problem)
    agents = simulations(problem, runs, seed, change, replan_every=replan_every, **PRINTED)
    wrong, stopped = wrong_stops(problem, agents, 10**6)
    require(2 * stopped > runs, "most runs stop within 10⁶ steps")
    yield rarely(wrong, runs, problem.delta, "runs that stop with an error above ε")


@claim(
    "mrpe.thm-5.2.threshold.runs",
    "Along an adaptive run, Σ N_t(s,a)·KL(M_t‖M)(s,a) ever reaches β(N_t, δ) with probability at most δ.",
    kind="step",
    source="Appendix C.1",
    scope="Every time up to 150 in 200 runs of the printed sampler on each of three models, at δ = 1/10. Floats "
    "find each run's closest approach, and enclosures decide it.",
    cases=[{"problem": problem} for problem in (RARE[2], RARE[1], TRAP)],
    decoy=Decoy("The same with log(1/δ) for β", share=Fraction(0)),
)
def threshold_on_runs(problem: Problem, seed: int, share: Fraction = ONE, runs: int = 200) -> Checks:
    from scipy.special import rel_entr

    confidence, crossings = log(1 / problem.delta), 0
    for run in simulations(problem, runs, seed, variant="printed", stop="never", replan_every=10):
        history = np.array([(run.advance(1), run.agent.counts)[1] for _ in range(150)])
        visits = history.sum(axis=3, keepdims=True)
        divergence = rel_entr(history, visits * problem.transitions.floats).sum(axis=(1, 2, 3))
        growth = (problem.states - 1) * np.log1p(visits / (problem.states - 1)).sum(axis=(1, 2, 3))
        closest = history[np.argmax(divergence - float(share) * growth)]
        beta = confidence + share * (exact.threshold(closest.tolist(), problem.delta) - confidence)
        crossings += not exceeds(
            beta, _information(exact.empirical_kernel(closest.tolist()), problem.transitions, closest)
        )
    yield rarely(crossings, runs, problem.delta, "runs that reach the threshold")


def _information(model: Kernel, alternative: Kernel, counts: Any) -> Enclosure:
    """Σ N(s,a)·KL(s,a)."""
    steps = int(counts.sum())
    rate = exact.information_rate(
        model, alternative, [[Fraction(n, steps) for n in row] for row in counts.sum(axis=2).tolist()]
    )
    assert not isinstance(rate, Infinity)
    return steps * rate


@claim(
    "mrpe.thm-5.2.stops",
    "MR-NaS stops almost surely.",
    kind="result",
    source="Theorem 5.2 and Appendix C.1",
    hypotheses=["Assumptions 3.1 and 5.1", "α + β ≤ 1"],
    scope="The statement is asymptotic, so its finite parts are checked on the exact step. Here, every action has "
    "probability at least 1/(A·(N(s)+1)), whose sum diverges, so every pair is tried infinitely often. That the rule "
    "then fires is mrpe.thm-5.2.stops.fires, and that the visits grow linearly is seen in mrpe.thm-5.2.stops.runs.",
    given=problems(min_states=2, max_states=3, min_actions=2, max_actions=3, max_targets=2, kinds=("one", "free")),
    also={"seen": any_counts, "alpha": lambda _: one_of_fractions("1", "1", "99/100", "1/2", "1/10")},
    decoy=Decoy("The same with α + β = 3/2", exponents=Fraction(3, 2)),
    examples=100,
)
def stops(setting: Problem, seen: Counts, alpha: Fraction, exponents: Fraction = ONE) -> Checks:
    """Only the targets and counts matter here, so this says nothing of a user's model under `verify --on`."""
    problem = setting.replace(counts=seen, delta="1/10")
    step = mr_nas_step(problem, optimal_omega, alpha, min(exponents - alpha, ONE))
    visits = [[sum(row) for row in state] for state in seen]
    for s, (law, tried) in enumerate(zip(step.policy, visits, strict=True)):
        for a, probability in enumerate(law):
            yield at_most(Fraction(1, problem.actions * (sum(tried) + 1)), probability, f"pair {s, a}")


@claim(
    "mrpe.thm-5.2.stops.fires",
    "The stopping rule fires once each target pair has 2γ²β/(ε²(1−γ)⁴) visits, where β is only logarithmic in t.",
    kind="step",
    source="Theorem 5.2 and Appendix C.1",
    scope="The problem's kernel stands for M_t, and every pair gets about the least number of visits that qualifies.",
    given=problems(min_states=2, max_states=3, max_targets=2, kinds=("one", "free")),
    decoy=Decoy("The same with half as many visits", share=Fraction(1, 2)),
)
def fires(setting: Problem, share: Fraction = ONE) -> Checks:
    require_small(setting, 30)
    problem, visits, previous = setting.replace(delta="1/10"), 1, 0
    scale = share * 2 * (problem.gamma / problem.epsilon) ** 2 / (1 - problem.gamma) ** 4
    while visits > previous:
        counts = [[[ceil(visits * p) for p in row] for row in state] for state in problem.transitions.dense]
        previous, visits = visits, ceil((scale * exact.threshold(counts, problem.delta)).upper)
    yield holds(exact.should_stop(problem.replace(counts=counts)), f"the rule fires at {previous} visits")


def fixed_point(problem: Problem) -> int:
    """The least τ, rounded up, with τ ≥ 4U*·β(τ·ω*, δ)."""
    best, steps, previous = certified.optimal_allocation(problem), 0, -1
    assert not isinstance(best.value, Infinity)
    while steps > previous:
        counts = [[{0: int(steps * weight)} for weight in row] for row in best.omega]
        previous, steps = steps, int((4 * best.value * exact.threshold(counts, problem.delta)).upper) + 1
    return steps


@claim(
    "mrpe.thm-5.2.stops.runs",
    "At least nine runs in ten stop within 10% of the τ that solves τ = 4U*·β(τ·ω*, δ).",
    source="Theorem 5.2",
    hypotheses=["Assumptions 3.1, 4.3 and 5.1"],
    scope="60 runs of the printed sampler on each of three models, and of Section 5's on the first, at δ = 1/10. A "
    "case fails only if 26 or more of its runs miss. The paper gives no such figure.",
    cases=[{"problem": problem} for problem in _REGULAR] + [{"problem": TRAP, "variant": "section-5"}],
    decoy=Decoy("The same for τ = 3U*·β", share=Fraction(3, 4)),
)
def stops_near_the_fixed_point(
    problem: Problem, seed: int, variant: str = "printed", share: Fraction = ONE, runs: int = 60
) -> Checks:
    require_theorem_5_2(problem)
    expected = share * fixed_point(problem)
    missed = _outside(problem, runs, seed, expected * 9 / 10, expected * 11 / 10, variant=variant)
    yield rarely(missed, runs, Fraction(1, 10))


def _outside(problem: Problem, runs: int, seed: int, low: Fraction, high: Fraction, **changes: Any) -> int:
    """How many runs do not stop between `low` and `high` steps."""
    agents = simulations(problem, runs, seed, **(PRINTED | changes))
    return sum(not run.advance(int(high)) or run.agent.steps < low for run in agents)


@claim(
    "mrpe.thm-5.2.rate",
    "As δ falls, τ/log(1/δ) falls to 4U*: in nine runs out of ten it lies between 0.97 times 4U* and 3, 1.25 and "
    "1.05 times 4U* at δ = 10⁻⁴⁰, 10⁻⁴⁰⁰ and 10⁻⁴⁰⁰⁰.",
    source="Theorem 5.2",
    hypotheses=["Assumptions 3.1, 4.3 and 5.1"],
    scope="40 runs of the printed sampler at each δ, on the model of mrpe.thm-5.2.expectation. A case fails only if "
    "21 or more of them miss. This is about typical runs; it says nothing of the mean.",
    cases=[
        {"digits": 40, "ceiling": Fraction(3)},
        {"digits": 400, "ceiling": Fraction(5, 4)},
        {"digits": 4000, "ceiling": Fraction(21, 20)},
    ],
    decoy=Decoy("The same with 3U* for 4U*", factor=3),
)
def rate(digits: int, ceiling: Fraction, seed: int, factor: int = 4, runs: int = 40) -> Checks:
    problem = TRAP.replace(delta=Fraction(1, 10**digits))
    require_theorem_5_2(problem)
    best = certified.optimal_allocation(problem).value
    assert not isinstance(best, Infinity)
    scale = factor * best * log(1 / problem.delta)
    yield rarely(_outside(problem, runs, seed, scale.upper * 97 / 100, scale.lower * ceiling), runs, Fraction(1, 10))


@claim(
    "mrpe.thm-4.4.runs",
    "By the time that either stopping rule fires, a run has gathered Σ E[N(s,a)]·KL(s,a) ≥ kl(δ, 1−δ) against an "
    "alternative model, and has left each state as often as it entered it, to within 1.",
    kind="step",
    source="Appendix B.2.1, parts 1 and 2",
    hypotheses=["Assumptions 3.1 and 4.3"],
    scope="60 runs per rule, against a model that is barely confusing. Half of the runs must gather twice the "
    "bound, which gives the bound on the mean by Markov's inequality.",
    cases=[{"variant": "printed", "stop": "printed"}, {"variant": "sound", "stop": "sharp"}],
    decoy=Decoy("The same with β/2000 in the printed rule", change=lower_threshold),
)
def information_at_the_stop(variant: str, stop: str, seed: int, change: Change | None = None, runs: int = 60) -> Checks:
    problem, alternative = _COIN.replace(delta="1/100"), Kernel([[["71/100", "29/100"]]] * 2)
    require_standing(problem, confusing=True)
    require(exact.in_alt(problem.mdp, problem.targets[0], problem.epsilon, alternative), "M′ is in Alt")
    needed, short = exact.bernoulli_kl(problem.delta, 1 - problem.delta), 0
    assert not isinstance(needed, Infinity)
    for run in simulations(problem, runs, seed, change, variant=variant, stop=stop, blocks=False):
        run.advance()
        counts = run.agent.counts
        yield at_most(int(np.abs(counts.sum(axis=(1, 2)) - counts.sum(axis=(0, 1))).max()), 1, "the imbalance")
        short += exceeds(2 * needed, _information(problem.transitions, alternative, counts))
    yield at_most(short, runs // 2, "runs that gather less than twice kl(δ, 1−δ)")
