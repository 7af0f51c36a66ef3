"""The steps of the sharp stopping rule's proof, numbered as in docs/sharp-rule.md, and the rule on runs."""

from collections import defaultdict
from fractions import Fraction
from math import factorial
from typing import Final

import numpy as np
from hypothesis import strategies as st

from pacmdp import MDP, Decoy, Kernel, Problem, at_most, claim, equal, exact, rarely, require
from pacmdp.checking.strategies.discounted import EXACT_KINDS, alternatives, problems
from pacmdp.checking.strategies.discounted import counts as any_counts
from pacmdp.checking.strategies.numbers import laws, proportions, reward_vectors
from pacmdp.exact.discounted import sharp_rule
from pacmdp.model.arrays import Counts
from pacmdp.numeric.enclosure import log, maximum, sqrt, total
from pacmdp.numeric.rational import ONE, Vector, difference, dot, mixture
from pacmdp_claims.mrpe.runs_models import (
    RARE,
    Change,
    error_exceeds,
    ignore_unseen,
    shrink_radii,
    simulations,
    wrong_stops,
)
from pacmdp_claims.mrpe.tasks import Checks, require_small

_SOURCE: Final = "docs/sharp-rule.md, "
_LAWS: Final = st.integers(2, 4).flatmap(laws)
_LONGEST: Final = 100


@claim(
    "mrpe.sharp.mixture",
    "The Beta(1/2, 1/2) mixture of b^i·(1−b)^(n−i) is at least its maximum over b, divided by 2√n.",
    expect="proved",
    source=_SOURCE + "Lemma 1",
    scope=f"Exactly, for every i ≤ n ≤ {_LONGEST}. The page proves it for all n.",
    decoy=Decoy("The same with 1.9√n", factor=Fraction(19, 10)),
)
def beta_mixture(factor: Fraction = Fraction(2)) -> Checks:
    half_factorials = [Fraction(factorial(2 * i), 4**i * factorial(i)) for i in range(_LONGEST + 1)]
    for n in range(1, _LONGEST + 1):
        for i in range(n // 2 + 1):  # i and n − i give the same two sides
            mixed = half_factorials[i] * half_factorials[n - i] / factorial(n)
            best = Fraction(i**i * (n - i) ** (n - i), n**n)
            yield at_most((best / mixed) ** 2, factor**2 * n, f"i = {i}, n = {n}")


@claim(
    "mrpe.sharp.confidence",
    "With probability at least 1−δ, at every n, some law within KL radius log(2√n/δ)/n of the empirical one has "
    "the true mean.",
    source=_SOURCE + "Lemma 1",
    scope="For two outcomes, where that law is the true one. The probability is exact, over all paths of 60 draws.",
    cases=[
        {"chance": Fraction(chance), "delta": Fraction(delta)}
        for chance, delta in (("1/2", "1/10"), ("1/10", "49/100"), ("1/1000", "1/10"))
    ],
    decoy=Decoy("The same without the factor 2√n", anytime=False),
)
def confidence(chance: Fraction, delta: Fraction, anytime: bool = True) -> Checks:
    inside = {0: ONE}
    for n in range(1, 61):
        onward: dict[int, Fraction] = defaultdict(Fraction)
        for successes, mass in inside.items():
            onward[successes] += mass * (1 - chance)
            onward[successes + 1] += mass * chance
        radius = sharp_rule.radius(n, 1, delta) if anytime else log(1 / delta) / n
        inside = {
            i: mass for i, mass in onward.items() if at_most(exact.bernoulli_kl(Fraction(i, n), chance), radius).holds
        }
    yield at_most(1 - sum(inside.values()), delta, "the probability of ever leaving the ball")


@claim(
    "mrpe.sharp.projection",
    "For μ strictly between the extremes of x, some law q has q·x = μ and KL(p‖q) at most the best log-wealth "
    "max_λ Σ p_j·log(1 + λ(x_j − μ)).",
    source=_SOURCE + "Lemma 2",
    scope="The best λ is irrational. So q is built as in the proof from a λ within 2⁻⁶⁰ of it, and 10⁻⁹ is added "
    "to the right side.",
    given=_LAWS,
    also={"x": lambda p: reward_vectors(len(p)), "truth": lambda p: laws(len(p), positive=True)},
    decoy=Decoy("The same with 9/10 of the best log-wealth", share=Fraction(9, 10)),
    examples=60,
)
def projection(p: Vector, x: Vector, truth: Vector, share: Fraction = ONE) -> Checks:
    require(min(x) < max(x), "x is not constant")
    mean = dot(truth, x)
    gains = [entry - mean for entry in x]
    low, high = -1 / max(gains), -1 / min(gains)
    for _ in range(70):
        bet = (low + high) / 2
        weights = [mass / (1 + bet * gain) for mass, gain in zip(p, gains, strict=True)]
        slope = dot(weights, gains)
        low, high = (bet, high) if slope > 0 else (low, bet)
    extreme = gains.index(min(gains) if slope > 0 else max(gains))
    weights[extreme] -= slope / gains[extreme]
    q = tuple(weight / sum(weights) for weight in weights)
    wealth = total(mass * log(1 + bet * gain) for mass, gain in zip(p, gains, strict=True) if mass)
    yield equal(dot(q, x), mean, "the mean")
    yield at_most(exact.kl_divergence(p, q), share * wealth + Fraction(1, 10**9), "the divergence")


def _laws_near(p: Vector) -> st.SearchStrategy[Vector]:
    """The term σ·√(2k) is tight only close to p."""
    return st.builds(mixture, st.just(p), laws(len(p), positive=True), proportions())


@claim(
    "mrpe.sharp.width",
    "If KL(p‖q) ≤ k, then (q − p)·x ≤ min(R, σ·√(2k) + k·R), with σ the deviation of x under p and "
    "R = max x − p·x. The law q may leave the support of p.",
    source=_SOURCE + "Lemma 3",
    given=_LAWS,
    also={"q": _laws_near, "x": lambda p: reward_vectors(len(p))},
    decoy=Decoy("The same with R taken over the support of p", whole_range=False),
)
def width(p: Vector, q: Vector, x: Vector, whole_range: bool = True) -> Checks:
    mean = dot(p, x)
    reach = max(entry for mass, entry in zip(p, x, strict=True) if mass or whole_range) - mean
    deviation = sqrt(dot(p, ((entry - mean) ** 2 for entry in x)))
    yield at_most(dot(difference(q, p), x), sharp_rule.width(deviation, reach, exact.kl_divergence(p, q)))


def _fractions(floats: object) -> Vector:
    return tuple(map(Fraction, np.ravel(np.asarray(floats)).tolist()))


@claim(
    "mrpe.sharp.margins",
    "If each row of a model lies within radius k_s of the empirical row, then for any margins u its values lie "
    "within the largest B(u) of the target's boxes from the empirical ones, for every reward in its set.",
    source=_SOURCE + "Lemma 4",
    scope="The problem's kernel stands for the empirical one, each radius is the least that holds the other model, "
    "and the margins are the library's, or arbitrary.",
    given=problems(min_states=2, max_states=3, kinds=EXACT_KINDS),
    also={"other": alternatives, "guess": lambda problem: st.none() | reward_vectors(problem.states)},
    decoy=Decoy("They lie within 2/3 of B(u)", share=Fraction(2, 3)),
    examples=60,
)
def margins(problem: Problem, other: Kernel, guess: Vector | None, share: Fraction = ONE) -> Checks:
    from pacmdp.agents.evaluation.sharp import certify
    from pacmdp.agents.evaluation.tasks import Tasks

    require_small(problem, 15)
    tasks = Tasks(problem)
    task, rows = tasks.all[0], zip(problem.transitions.dense, other.dense, strict=True)
    radii = [[exact.kl_divergence(p, q) for p, q in zip(*pair, strict=True)] for pair in rows]
    on_policy = [radii[s][a] for s, a in enumerate(task.target.actions)]
    found = certify(tasks, task, problem.transitions.floats.copy(), np.array(radii, float))
    half_widths = _fractions(task.half_widths)
    # A finite set's rewards are exact; their floats are covered by mrpe.sharp.rounding.
    centres = getattr(task.target.rewards, "vectors", [_fractions(task.centres)])
    bounds = [
        sharp_rule.error_bound(problem.mdp, task.target.actions, c, half_widths, on_policy, guess or _fractions(u))
        for c, u in zip(centres, found.margins, strict=True)
    ]
    gap = exact.value_gap(problem.mdp, task.target, other)
    yield at_most(gap, share * maximum(bounds))


@claim(
    "mrpe.sharp.rounding",
    "The bound that the library reports in float64 is at least the exact B(u) at its margins u, and exceeds it by "
    "less than 10⁻¹¹/(1−γ)².",
    source=_SOURCE + "Rounding",
    given=problems(max_states=3, max_targets=2, kinds=("finite", "free", "ball")),
    also={"seen": any_counts},
    decoy=Decoy("The same after taking 10⁻¹¹/(1−γ)² off the reported bound", discount=1),
    examples=60,
)
def rounding(problem: Problem, seen: Counts, discount: int = 0) -> Checks:
    from pacmdp.agents.evaluation.sharp import SharpBound
    from pacmdp.agents.evaluation.tasks import Tasks

    require_small(problem, 15)
    tasks, delta = Tasks(problem), Fraction(1, 100)
    empirical, slack = MDP(exact.empirical_kernel(seen), problem.gamma), Fraction(1, 10**11) / (1 - problem.gamma) ** 2
    events = problem.states * sum(len(task.centres) * 2 ** sum(map(bool, task.half_widths)) for task in tasks.all)
    for task, found in zip(tasks.all, SharpBound(tasks, delta).certificates(np.array(seen)), strict=True):
        policy, half_widths = task.target.actions, _fractions(task.half_widths)
        radii = [sharp_rule.radius(sum(seen[s][a]), events, delta) for s, a in enumerate(policy)]
        centres = getattr(task.target.rewards, "vectors", [_fractions(task.centres)])
        for centre, reported, u in zip(centres, _fractions(found.bounds), found.margins, strict=True):
            bound = sharp_rule.error_bound(empirical, policy, centre, half_widths, radii, _fractions(u))
            yield at_most(bound, reported - discount * slack, "the exact bound against the reported one")
            yield at_most(reported - bound, slack, "the excess")


@claim(
    "mrpe.sharp.pac",
    "With probability at least 1−δ, the sharp rule does not stop with an error above ε for any target and reward.",
    source=_SOURCE + "the theorem",
    scope="1,000 runs of the default agent at δ = 1/10, on four models with rare transitions. Errors are judged "
    "exactly.",
    cases=[{"problem": problem} for problem in RARE],
    decoy=Decoy("The same without the term k·R, which answers for transitions not yet seen", change=ignore_unseen),
)
def pac(problem: Problem, seed: int, runs: int = 250, change: Change | None = None) -> Checks:
    wrong, stopped = wrong_stops(problem, simulations(problem, runs, seed, change), 10**12)
    require(stopped == runs, "every run stops within 10¹² steps")
    yield rarely(wrong, runs, problem.delta, "runs that stop with an error above ε")


@claim(
    "mrpe.sharp.anytime",
    "With probability at least 1−δ, the error never exceeds the bound that a run reports, whenever it is asked.",
    source=_SOURCE + "the theorem",
    scope="An adversary who knows the truth picks the worst of 25 times in each of 60 runs per model, at δ = 1/10.",
    cases=[{"problem": problem} for problem in RARE[:3]],
    decoy=Decoy("The same with radii k/100", change=shrink_radii),
)
def anytime(problem: Problem, seed: int, runs: int = 60, change: Change | None = None) -> Checks:
    broken = 0
    for run in simulations(problem, runs, seed, change, stop="never"):
        truth, reports = run.agent.tasks.values(problem.transitions.floats.copy()), []
        for _ in range(25):
            run.advance(2 + run.agent.steps // 2)
            error = max(np.abs(v - estimate).max() for v, estimate in zip(truth, run.agent.values(), strict=True))
            bound = run.agent.guarantee().error_bound
            reports.append((error / bound, bound, run.agent.counts))
        _, bound, counts = max(reports, key=lambda report: report[0])
        broken += error_exceeds(problem, counts, Fraction(bound))
    yield rarely(broken, runs, problem.delta, "runs whose bound is ever wrong")
