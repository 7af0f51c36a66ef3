"""Our data-only bound on a policy's gap, and the steps of its proof in docs/explore.md.

The float64 results under test are converted exactly, so their allowance for rounding is checked too.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import comb, factorial, prod

from hypothesis import strategies as st

from pacmdp.checking.claims import Decoy, claim
from pacmdp.checking.comparisons import Comparison, at_most, rarely, require
from pacmdp.checking.strategies.episodic import sampled_problems
from pacmdp.checking.strategies.numbers import laws, reward_vectors
from pacmdp.exact.episodic.values import optimal_values, policy_values, suboptimality
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.numeric.enclosure import Enclosure, exceeds, log, total
from pacmdp.numeric.rational import ONE, ZERO, Vector, dot
from pacmdp_claims.rfe.runs_support import SIMULATED, TRIALS, on_small_problems


def _budget(counts: Sequence[int], rows: int, delta: Fraction) -> Fraction:
    import numpy as np

    from pacmdp.fast.episodic.gap_bound import divergence_budget

    return Fraction(float(divergence_budget(np.array(counts), rows, delta)))


def _evidence(counts: Sequence[int], law: Vector) -> Enclosure:
    """N·KL(P̂‖P), for a law that allows the counts."""
    return total(n * log(Fraction(n, sum(counts)) / p) for n, p in zip(counts, law, strict=True) if n)


@claim(
    "rfe.gap-bound.mixture",
    "For any counts, ln(P̂(sequence)/Q(sequence)) + ln(rows/δ) ≤ K, where Q is the mixture of uniform priors on "
    "all supports.",
    source="docs/explore.md, step 1",
    cases=[{"states": 1, "most": 3}, {"states": 2, "most": 25}, {"states": 3, "most": 7}, {"states": 5, "most": 2}],
    decoy=Decoy("The same with K − 1/10", less=Fraction(1, 10)),
    scope="Every table of counts up to the listed size, with Q's term for the observed support alone.",
)
def mixture_is_close(states: int, most: int, less: Fraction = ZERO) -> Iterator[Comparison]:
    rows, delta = 7, Fraction(1, 10)
    for counts in filter(any, product(range(most + 1), repeat=states)):
        size, support = sum(counts), sum(map(bool, counts))
        laplace = Fraction(factorial(support - 1) * prod(map(factorial, counts)), factorial(size + support - 1))
        likeliest = prod(Fraction(n, size) ** n for n in counts)
        ratio = likeliest / laplace * states * comb(states, support)
        yield at_most(log(ratio * rows / delta), _budget(counts, rows, delta) - less, f"counts {counts}")


@claim(
    "rfe.gap-bound.ball",
    "The chance that N·KL(P̂‖P) ever exceeds K in a row is at most δ/rows.",
    source="docs/explore.md, step 2",
    cases=[
        {"law": tuple(map(Fraction, law)), "draws": draws}
        for law, draws in ((("1/2", "1/2"), 40), (("1/20", "19/20"), 40), (("1/10", "3/10", "3/5"), 12))
    ],
    decoy=Decoy("The same with K = 7/5, just above ln(rows/δ)", naive=True),
    scope="The exact probability over all sequences of the listed length, at δ/rows = 1/4.",
)
def ball_holds_at_all_times(law: Vector, draws: int, naive: bool = False) -> Comparison:
    risk, escaped = Fraction(1, 4), ZERO
    inside = {(0,) * len(law): ONE}
    for _ in range(draws):
        reached: dict[tuple[int, ...], Fraction] = {}
        for (counts, chance), j in product(inside.items(), range(len(law))):
            after = tuple(n + (i == j) for i, n in enumerate(counts))
            reached[after] = reached.get(after, ZERO) + chance * law[j]
        inside = {}
        for counts, chance in reached.items():
            if exceeds(_evidence(counts, law), Fraction(7, 5) if naive else _budget(counts, 1, risk)):
                escaped += chance
            else:
                inside[counts] = chance
    return at_most(escaped, risk)


@claim(
    "rfe.gap-bound.deviation",
    "If KL(p̂‖p) ≤ κ, then p·V ≤ p̂·V + √(2κ·Var_p̂ V) + κ·(max V − p̂·V) for every V.",
    source="docs/explore.md, step 3",
    given=st.integers(2, 4).flatmap(laws),
    also={"law": lambda estimate: laws(len(estimate), positive=True), "values": lambda e: reward_vectors(len(e))},
    decoy=Decoy("The same with κ/2", share=Fraction(1, 2)),
)
def deviation(estimate: Vector, law: Vector, values: Vector, share: Fraction = ONE) -> Iterator[Comparison]:
    from pacmdp.fast.episodic.gap_bound import largest_mean
    from pacmdp.numeric.floats import to_floats

    # The inequality is tightest where p is near p̂.
    for weight in (ONE, Fraction(1, 100)):
        near = [q + weight * (p - q) for q, p in zip(estimate, law, strict=True)]
        radius = total(q * log(q / p) for q, p in zip(estimate, near, strict=True) if q).upper
        bound = largest_mean(to_floats([estimate]), to_floats([share * radius]), to_floats([values]))
        yield at_most(dot(near, values), Fraction(bound.item()))


@claim(
    "rfe.gap-bound.induction",
    "If every row and the start law lie in their balls, the optimistic value is at least E V₁*, and the "
    "pessimistic value of any policy is at most its E V₁^π.",
    source="docs/explore.md, step 4",
    given=sampled_problems(),
    decoy=Decoy("The same without that hypothesis", checked=False),
)
def induction(problem: EpisodicProblem, checked: bool = True) -> Iterator[Comparison]:
    import numpy as np

    from pacmdp.fast.episodic.gap_bound import Confidence
    from pacmdp.numeric.floats import to_floats

    sizes, counts = problem.sizes, problem.counts
    first = [sum(map(sum, state)) for state in counts[0]]
    require(max(sum(sum(map(sum, state)) for state in layer) for layer in counts) < 2**63, "counts below 2⁶³")
    # Counts need not come from episodes, so the start law is taken to be the one that they show.
    mdp = (
        problem.replace(start=[Fraction(n, sum(first)) for n in first], start_state=None).mdp
        if any(first)
        else problem.mdp
    )
    for h, s, a in sizes.indices() if checked else ():
        row, law = counts[h][s][a], mdp.transitions[h].dense[s][a]
        require(all(p or not n for n, p in zip(row, law, strict=True)), "every row lies in its ball")
        budget = _budget(row, sizes.triples + 1, problem.delta)
        require(not exceeds(_evidence(row, law), budget), "every row lies in its ball")
    confidence, rewards = Confidence(np.array(counts), problem.delta), to_floats([problem.rewards])
    for policies in (confidence.cautious_policy(rewards), confidence.cautious_policy(1 - rewards)):
        bounds = confidence.bounds(rewards, policies)
        best = optimal_values(mdp, problem.rewards).expected_return
        value = policy_values(mdp, problem.rewards, policies[0].tolist()).expected_return
        yield at_most(best, Fraction(bounds.upper.item()), "optimistic")
        yield at_most(Fraction(bounds.lower.item()), value, "pessimistic")
        yield at_most(best - value, Fraction(bounds.gap.item()), "gap")


@claim(
    "rfe.gap-bound",
    "With probability 1 − δ, `explore` reports a gap_bound that is at least the true gap, and values that "
    "enclose the true ones, at any budget.",
    source="docs/explore.md",
    cases=lambda: on_small_problems({"samples": 30, "variant": "sound"}, {"samples": 3000, "variant": "printed"}),
    decoy=Decoy("The same with half the gap_bound", share=Fraction(1, 2)),
    scope=f"{SIMULATED} and budgets.",
)
def end_to_end(problem: EpisodicProblem, samples: int, variant: str, seed: int, share: Fraction = ONE) -> Comparison:
    from pacmdp.agents.exploration.run import explore

    best, failures = optimal_values(problem.mdp, problem.rewards).expected_return, 0
    for trial in range(seed * TRIALS, (seed + 1) * TRIALS):
        plan = explore(problem, episodes=30, samples=samples, variant=variant, seed=trial).plan
        assert plan is not None
        gap = suboptimality(problem.mdp, problem.rewards, plan.policy.tolist())
        encloses = Fraction(plan.value_lower) <= best - gap and best <= Fraction(plan.optimum_upper)
        failures += gap > share * Fraction(plan.gap_bound) or not encloses
    return rarely(failures, TRIALS, problem.delta)
