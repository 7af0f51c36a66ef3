"""Section 4.2 and Appendix B.2.1: the finite steps of the lower bound, and the shape of Alt."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from math import prod
from typing import TypeAlias

from pacmdp import (
    Decoy,
    Enclosure,
    FiniteRewards,
    Kernel,
    Problem,
    Target,
    at_most,
    below,
    claim,
    equal,
    exact,
    holds,
    identical,
    require,
)
from pacmdp.checking.strategies.discounted import alternatives, behaviours, navigable_allocations, problems
from pacmdp.checking.strategies.numbers import proportions
from pacmdp.exact.divergences import kl_divergence
from pacmdp.model.mdp import uniform_policy
from pacmdp.numeric.rational import ONE, ZERO, Matrix, difference, mixture, sup_norm
from pacmdp_claims.mrpe.tasks import (
    BIASED_COIN,
    COIN,
    Checks,
    require_standing,
    some_state,
    tasks,
    two_states,
)

Path: TypeAlias = tuple[tuple[int, int, int], ...]
_LONGEST_RUN = 3


def _runs(
    kernel: Kernel, policy: Matrix, goal: int, path: Path = (), chance: Fraction = ONE
) -> Iterator[tuple[Path, Fraction]]:
    """Every run of an adaptive sampler that stops on reaching `goal`, or after three steps.

    It is not Markov: each step shifts the policy's actions by the number of self-loops so far.
    """
    if len(path) == _LONGEST_RUN or (path and path[-1][2] == goal):
        yield path, chance
        return
    s, loops = path[-1][2] if path else 0, sum(here == there for here, _, there in path)
    for choice, weight in enumerate(policy[s]):
        a = (choice + loops) % kernel.actions
        for j, mass in kernel.rows[s][a] if weight else ():
            yield from _runs(kernel, policy, goal, (*path, (s, a, j)), chance * weight * mass)


def _expected_visits(problem: Problem, runs: list[tuple[Path, Fraction]]) -> list[list[Fraction]]:
    visits = [[ZERO] * problem.actions for _ in range(problem.states)]
    for path, chance in runs:
        for s, a, _ in path:
            visits[s][a] += chance
    return visits


def _require_few_runs(problem: Problem) -> None:
    branching = max(sum(map(len, state)) for state in problem.transitions.rows)
    require(branching <= 12, "at most 12 outcomes per state, so that the check can enumerate")


@claim(
    "mrpe.thm-4.4.change-of-measure",
    "At a stopping time, the expected log-likelihood ratio is Σ E[N(s,a)]·KL(s,a), and it is at least the kl "
    "between the probabilities of any event under the two models.",
    kind="step",
    source="Appendix B.2.1, part 1",
    hypotheses=["M ≪ M′"],
    scope="Every run of an adaptive sampler with a random stopping time of at most three steps is enumerated.",
    given=problems(min_states=2, max_states=3),
    also={"alternative": alternatives, "policy": behaviours, "goal": some_state},
    decoy=Decoy("It is at least 11/10 of that kl", factor=Fraction(11, 10)),
    examples=60,
)
def change_of_measure(
    problem: Problem, alternative: Kernel, policy: Matrix, goal: int, factor: Fraction = ONE
) -> Checks:
    _require_few_runs(problem)
    require(exact.is_absolutely_continuous(problem.transitions, alternative), "M ≪ M′")
    ours, theirs = problem.transitions.dense, alternative.dense
    runs = list(_runs(problem.transitions, policy, goal))
    visits = _expected_visits(problem, runs)
    # Both sides are sums of the same logarithms, so they are equal if the coefficients are.
    for s, a, j in Counter(step for path, _ in runs for step in path):
        seen = sum(chance * path.count((s, a, j)) for path, chance in runs)
        yield equal(seen, visits[s][a] * ours[s][a][j], f"the coefficient of transition {s, a, j}")
    steps = sum((n for row in visits for n in row), ZERO)
    rate = exact.information_rate(problem.transitions, alternative, [[n / steps for n in row] for row in visits])
    assert isinstance(rate, Enclosure)
    both = runs, list(_runs(alternative, policy, goal))
    chances = [sum((chance for path, chance in law if path[-1][2] == goal), ZERO) for law in both]
    ratios = {
        (path[-1][2] == goal, prod((theirs[s][a][j] / ours[s][a][j] for s, a, j in path), start=ONE))
        for path, _ in runs
    }
    # If the event alone fixes the likelihood ratio and M′ adds no run to it, the two sides are one sum.
    sides = {True: chances, False: [ONE - chance for chance in chances]}
    if ratios != {(reached, q / p) for reached, (p, q) in sides.items() if p}:
        yield at_most(exact.bernoulli_kl(*chances), steps * rate / factor, "the event that the goal is reached")


@claim(
    "mrpe.thm-4.4.change-of-measure.formulas",
    "kl(δ, 1−δ) = (1−2δ)·log((1−δ)/δ), which is asymptotic to log(1/δ). Tilting a row by λ toward a state of "
    "probability p costs KL = (1−p)·log(1/(1−λ)) + p·log(p/(λ + (1−λ)p)).",
    kind="step",
    expect="proved",
    source="Appendix B.2.1, parts 2 and 3",
    scope="Symbolic, for rows of three states. The library's KL is then checked against the formulas at one point.",
    decoy=Decoy("The same with 1−δ for 1−2δ", slope=1),
)
def divergence_formulas(slope: int = 2) -> Checks:
    import sympy

    x, y, z = sympy.symbols("x y z", positive=True)
    delta, weight, row = x / (1 + x), z / (1 + z), [mass / (1 + x + y) for mass in (1, x, y)]
    tilted = [weight * int(i == 0) + (1 - weight) * mass for i, mass in enumerate(row)]
    flip = (1 - slope * delta) * sympy.log((1 - delta) / delta)
    cost = (1 - row[0]) * sympy.log(1 / (1 - weight)) + row[0] * sympy.log(row[0] / tilted[0])
    point = {x: sympy.Rational(1, 3), y: 2, z: sympy.Rational(3, 4)}
    for p, q, formula in (([delta, 1 - delta], [1 - delta, delta], flip), (row, tilted, cost)):
        defined = sympy.Add(*(a * sympy.log(a / b) for a, b in zip(p, q, strict=True)))
        yield identical(
            *(
                sympy.expand_log(side.replace(sympy.log, lambda t: sympy.log(sympy.factor(t))))
                for side in (defined, formula)
            )
        )
        computed = kl_divergence([a.subs(point) for a in p], [b.subs(point) for b in q])
        yield holds(
            isinstance(computed, Enclosure) and Fraction(str(formula.subs(point).evalf(80))) in computed,
            "the library's KL",
        )
    yield identical(sympy.limit(flip / sympy.log(1 / delta), x, 0), 1, "the limit")


@claim(
    "mrpe.thm-4.4.navigation",
    "At a stopping time, the expected numbers of departures from and arrivals at a state differ by at most 1.",
    kind="step",
    source="Appendix B.2.1, part 2",
    scope="Every run of an adaptive sampler with a random stopping time of at most three steps is enumerated.",
    given=problems(min_states=2, max_states=3),
    also={"policy": behaviours, "goal": some_state},
    decoy=Decoy("They differ by at most 9/10", bound=Fraction(9, 10)),
    examples=60,
)
def navigation(problem: Problem, policy: Matrix, goal: int, bound: Fraction = ONE) -> Checks:
    _require_few_runs(problem)
    visits = _expected_visits(problem, list(_runs(problem.transitions, policy, goal)))
    yield at_most(sup_norm(exact.flow_imbalance(problem.transitions, visits)), bound)


@claim(
    "mrpe.thm-4.4.event",
    "An (ε, δ)-PAC algorithm errs by ε or more with probability at most δ: an answer that is correct under "
    "Definition 3.2 errs by less than ε.",
    kind="step",
    expect="refuted",
    source="Appendix B.2.1, the last inequality of part 1",
    hypotheses=["Assumptions 3.1 and 4.3", "the answer is within ε"],
    scope="Only the strictness. Definition 3.2 allows an error of exactly ε, such as ε for the zero reward.",
    note="The proof uses this step, but goes through with ≤ ε from (c) on, because Alt's gap is strict. "
    "Theorem 4.4 is not affected.",
    witness={
        "problem": two_states(COIN).replace(targets=[Target((0, 0), FiniteRewards([[0, 0], [1, 0]]))]),
        "answer": (Fraction(1, 10),) * 2,
    },
)
def strict_event(problem: Problem, answer: tuple[Fraction, ...]) -> Checks:
    require_standing(problem, confusing=True)
    error = sup_norm(difference(tasks(problem)[0].value, answer))
    require(error <= problem.epsilon, "the answer is within ε")
    yield below(error, problem.epsilon, "the error for the first reward")


@claim(
    "mrpe.thm-4.4.event.repaired",
    "If M′ is in Alt, an answer within ε of M′'s value, ends included, is more than ε from M's value.",
    kind="repair",
    hypotheses=["the gap exceeds 2ε"],
    given=problems(min_states=2),
    also={"alternative": alternatives},
    decoy=Decoy("A gap above 3ε/2 is enough", separation=Fraction(3, 2)),
    examples=50,
)
def closed_event(problem: Problem, alternative: Kernel, separation: Fraction = Fraction(2)) -> Checks:
    epsilon = problem.epsilon
    separated = [task for task in tasks(problem) if task.gap(alternative) > separation * epsilon]
    require(separated, "the gap exceeds 2ε")
    for task in separated:
        theirs = task.under(alternative).value
        closest = tuple(min(max(v, w - epsilon), w + epsilon) for v, w in zip(task.value, theirs, strict=True))
        yield below(epsilon, sup_norm(difference(closest, task.value)), "the answer closest to M's value")


@claim(
    "mrpe.thm-4.4.closure",
    "Ω(M) is not empty, and mixing a share λ of one of its members into any ω in Ω₀(M) gives a member. That keeps "
    "at least 1−λ of the information against each alternative, so Ω(M) is dense in Ω₀(M) and gives the same T*.",
    kind="step",
    source="Appendix B.2.1, last step",
    hypotheses=["M communicates"],
    note="The paper argues from density. The equality of the two infima also needs the bound on the information.",
    given=problems(communicating=True) | problems(),
    also={"navigable": navigable_allocations, "share": lambda _: proportions(), "alternative": alternatives},
    decoy=Decoy("The same for every MDP", needs_communication=False),
    examples=60,
)
def closure(
    problem: Problem, navigable: Matrix, share: Fraction, alternative: Kernel, needs_communication: bool = True
) -> Checks:
    kernel = problem.transitions
    require(exact.is_communicating(kernel) or not needs_communication, "M communicates")
    member = exact.stationary_allocations(kernel, uniform_policy(*problem.shape))[0]
    mixed = [mixture(first, second, share) for first, second in zip(navigable, member, strict=True)]
    yield holds(exact.is_navigable(kernel, navigable), "ω is in Ω₀")
    yield holds(exact.in_omega(kernel, member) and exact.in_omega(kernel, mixed), "both are in Ω")
    before, after = (exact.information_rate(kernel, alternative, omega) for omega in (navigable, mixed))
    if isinstance(before, Enclosure):
        yield at_most((1 - share) * before, after, "the information")


@claim(
    "mrpe.lemma-4.5",
    "If a state with ‖ρ(s)‖∞ > 2ε/γ is transient under a behaviour policy, then 1/T_ε is 0 at each of that "
    "policy's stationary allocations.",
    kind="result",
    source="Lemma 4.5, restated as Lemma B.8",
    hypotheses=["some transient state has ‖ρ(s)‖∞ > 2ε/γ"],
    scope="Each instance exhibits a member of Alt whose information rate is exactly 0, which settles the infimum.",
    given=problems(min_states=2),
    also={"policy": behaviours},
    decoy=Decoy("The same for recurrent states", transient=False),
    examples=50,
)
def transient_states(problem: Problem, policy: Matrix, transient: bool = True) -> Checks:
    recurrent = {s for members in exact.closed_classes(exact.chain(problem.mdp, policy)) for s in members}
    states = [s for s in range(problem.states) if (s not in recurrent) == transient]
    threshold = 2 * problem.epsilon / problem.gamma
    confusing = [(task, s) for task in tasks(problem) for s in states if task.norms[s] > threshold]
    require(confusing, "some transient state has ‖ρ(s)‖∞ > 2ε/γ")
    task, s = confusing[0]
    kernel = exact.tilt(task.mdp, task.policy, s, task.farthest(s), (1 + threshold / task.norms[s]) / 2)
    yield holds(exact.in_alt(task.mdp, task.target, problem.epsilon, kernel), "the tilt is in Alt")
    for omega in exact.stationary_allocations(problem.mdp, policy):
        yield equal(exact.information_rate(problem.mdp, kernel, omega), 0, "the information rate")


@claim(
    "mrpe.prose-4.2.1.union",
    "Alt is the union of the models in which some state's value is lower by 2ε or more, and those in which some "
    "state's value is higher by 2ε or more.",
    kind="misprint",
    expect="refuted",
    source="Section 4.2.1",
    hypotheses=["Assumptions 3.1 and 4.3", "M ≪ M′"],
    scope="Only models whose gap is exactly 2ε: they are in the union, and not in Alt.",
    note="Our copy of the text has ≥ where the definition of Alt has >. Nothing depends on it.",
    witness={"problem": two_states(COIN, epsilon="3/28"), "alternative": BIASED_COIN},
    using={"printed": True},
)
@claim(
    "mrpe.prose-4.2.1.union.repaired",
    "Among models with M ≪ M′, Alt is the union of those in which some value is lower by more than 2ε, and those "
    "in which some value is higher by more than 2ε.",
    kind="repair",
    hypotheses=["M ≪ M′"],
    given=problems(min_states=2),
    also={"alternative": alternatives},
    decoy=Decoy("The first set alone is Alt", signs=(1,)),
)
def union(problem: Problem, alternative: Kernel, printed: bool = False, signs: tuple[int, ...] = (1, -1)) -> Checks:
    if printed:
        require_standing(problem, confusing=True)
    require(exact.is_absolutely_continuous(problem.mdp, alternative), "M ≪ M′")
    for task in tasks(problem):
        one_sided = [max(sign * entry for entry in task.change(alternative)) - 2 * problem.epsilon for sign in signs]
        in_union = any(excess >= 0 if printed else excess > 0 for excess in one_sided)
        yield equal(in_union, exact.in_alt(task.mdp, task.target, problem.epsilon, alternative), "in the union; in Alt")
