"""Section 4.3 and Appendices B.2.3 to B.2.5: the relaxed characteristic time."""

from fractions import Fraction
from itertools import combinations, pairwise, product

from pacmdp import (
    Decoy,
    FiniteRewards,
    FreeRewards,
    Kernel,
    PolytopeRewards,
    Problem,
    Target,
    at_most,
    below,
    certified,
    claim,
    equal,
    exact,
    holds,
    require,
    riverswim,
)
from pacmdp.checking.strategies.discounted import (
    ALL_KINDS,
    EXACT_KINDS,
    allocations,
    alternatives,
    navigable_allocations,
    problems,
)
from pacmdp.checking.strategies.numbers import proportions
from pacmdp.numeric.enclosure import Real, enclose, maximum, total
from pacmdp.numeric.linear import rank, solve
from pacmdp.numeric.rational import (
    INF,
    ONE,
    ZERO,
    Infinity,
    Matrix,
    Vector,
    difference,
    dot,
    identity,
    mixture,
    sup_norm,
)
from pacmdp_claims.mrpe.tasks import (
    COIN,
    NUDGED_COIN,
    Checks,
    rational_deviations,
    require_small,
    require_standing,
    tasks,
    two_states,
)

_AT_THE_LIMIT = (
    "Checked on explicit alternative models, each at ε equal to half its gap: the limit of the accuracies for "
    "which it is in Alt, and the hardest of them."
)
_NEARLY_TIGHT = {
    "problem": two_states(COIN, gamma="1/100"),
    "alternative": NUDGED_COIN,
    "omega": ((Fraction(1, 2),), (Fraction(1, 2),)),
}


def _at_half_the_gap(problem: Problem, alternative: Kernel) -> Problem:
    require(exact.is_absolutely_continuous(problem.mdp, alternative), "M ≪ M′")
    gap = enclose(maximum(exact.value_gap(problem.mdp, target, alternative) for target in problem.targets)).lower
    require(gap > 0, "M′ changes some value")
    return problem.replace(epsilon=gap / 2)


def _reciprocal(time: Real | Infinity) -> Real:
    return ZERO if isinstance(time, Infinity) else 1 / time


@claim(
    "mrpe.thm-4.7",
    "T_ε(ω) ≤ U_ε(ω) for every ω in the simplex: each M′ in Alt has Σ ω·KL ≥ 1/U_ε(ω).",
    kind="result",
    source="Theorem 4.7",
    hypotheses=["M′ is in Alt", "0/0 = 0 and x/0 = ∞ in U"],
    scope=_AT_THE_LIMIT,
    given=problems(min_states=2, max_targets=2, kinds=("one", *ALL_KINDS)),
    also={"alternative": alternatives, "omega": allocations},
    witness=_NEARLY_TIGHT,
    decoy=Decoy("The same with U/4", share=Fraction(1, 4)),
    examples=150,
)
def relaxation(problem: Problem, alternative: Kernel, omega: Matrix, share: Fraction = ONE) -> Checks:
    problem = _at_half_the_gap(problem, alternative)
    relaxed = exact.relaxed_time(problem, omega, certified.deviations(problem))
    yield at_most(_reciprocal(relaxed) / share, exact.information_rate(problem.mdp, alternative, omega))


@claim(
    "mrpe.extra.span-bound",
    "Theorem 4.7 holds with sp(V)/2 for ‖ρ(s)‖∞. The resulting U_span has U_span ≤ U ≤ 4·U_span.",
    hypotheses=["M′ is in Alt", "finite reward sets"],
    scope=_AT_THE_LIMIT,
    given=problems(min_states=2),
    also={"alternative": alternatives, "omega": allocations},
    witness=_NEARLY_TIGHT,
    decoy=Decoy("The same with sp(V)/4", share=Fraction(1, 4)),
)
def span_relaxation(problem: Problem, alternative: Kernel, omega: Matrix, share: Fraction = Fraction(1, 2)) -> Checks:
    require(all(isinstance(target.rewards, FiniteRewards) for target in problem.targets), "finite reward sets")
    problem = _at_half_the_gap(problem, alternative)
    spans = [max(exact.span(task.value) for task in tasks(problem.replace(targets=[t]))) for t in problem.targets]
    by_span = _reciprocal(exact.relaxed_time(problem, omega, [[share * span] * problem.states for span in spans]))
    yield at_most(by_span, exact.information_rate(problem.mdp, alternative, omega))
    if share == Fraction(1, 2):  # the decoy has to fail on the bound itself
        printed = _reciprocal(exact.relaxed_time(problem, omega))
        yield holds(
            enclose(printed).upper <= enclose(by_span).lower <= 4 * enclose(printed).lower, "U_span ≤ U ≤ 4·U_span"
        )


@claim(
    "mrpe.thm-4.7.convex",
    "U_ε is convex in ω.",
    kind="result",
    source="Theorem 4.7",
    given=problems(min_states=2, max_targets=2, kinds=EXACT_KINDS),
    also={"omega": allocations, "other": allocations, "share": lambda _: proportions()},
    decoy=Decoy("U_ε of a mixture is at most 9/10 of the mixture of the values", factor=Fraction(9, 10)),
)
def convex(problem: Problem, omega: Matrix, other: Matrix, share: Fraction, factor: Fraction = ONE) -> Checks:
    deviations = rational_deviations(problem)
    mixed = [mixture(row, other_row, share) for row, other_row in zip(omega, other, strict=True)]
    first, second, between = (exact.relaxed_time(problem, point, deviations) for point in (omega, other, mixed))
    infinite = isinstance(first, Infinity) or isinstance(second, Infinity)
    require(not infinite, "U is finite at both ends")
    assert not isinstance(first, Infinity)
    assert not isinstance(second, Infinity)
    yield at_most(between, factor * ((1 - share) * first + share * second))


@claim(
    "mrpe.thm-4.7.holder",
    "ΔP(s)·V = ΔP(s)·ρ(s), which is at most 2·TV·‖ρ(s)‖∞ in size; and 2·TV² ≤ KL.",
    kind="step",
    source="Appendix B.2.3",
    given=problems(min_states=2),
    also={"alternative": lambda problem: alternatives(problem, keep_support=False)},
    decoy=Decoy("The same with 5/2·TV² ≤ KL", pinsker=Fraction(5, 2)),
)
def holder(problem: Problem, alternative: Kernel, pinsker: Fraction = Fraction(2)) -> Checks:
    for task in tasks(problem):
        for s, (p, q) in enumerate(zip(task.chain, task.under(alternative).chain, strict=True)):
            shift, distance = dot(difference(p, q), task.value), exact.total_variation(p, q)
            yield equal(shift, dot(difference(p, q), task.rho[s]), f"state {s}")
            yield at_most(abs(shift), 2 * distance * task.norms[s], f"Hölder at state {s}")
            yield at_most(pinsker * distance**2, exact.kl_divergence(p, q), f"Pinsker at state {s}")


@claim(
    "mrpe.extra.lp",
    "U* is the least Σn over flow-conserving n ≥ c, where c holds the numerators of U, and ω* = n/U*. So U* is "
    "rational for rational data with finite, reward-free or polytope rewards.",
    scope="The linear program's value is compared with U at its own ω*, and at other navigable allocations.",
    given=problems(max_targets=3, kinds=EXACT_KINDS, communicating=True) | problems(max_targets=2),
    also={"navigable": lambda problem: navigable_allocations(problem, positive=True)},
    decoy=Decoy("U* is Σc: navigation costs nothing", generative=True),
    examples=60,
)
def linear_program(problem: Problem, navigable: Matrix, generative: bool = False) -> Checks:
    deviations, best = rational_deviations(problem), certified.optimal_allocation(problem)
    value = total(need for row in exact.demands(problem, deviations) for need in row) if generative else best.value
    yield holds(exact.is_navigable(problem.mdp, best.omega), "ω* is navigable")
    yield equal(value, exact.relaxed_time(problem, best.omega, deviations), "U at ω*")
    yield at_most(value, exact.relaxed_time(problem, navigable, deviations), "U at another allocation")


@claim(
    "mrpe.prose-4.3.policy-count",
    "With a generative model the rate is O(S·γ²/(2ε²(1−γ)⁴)), whatever the number of policies. The check takes the "
    "constant to be 1, as the paper's derivation does.",
    kind="remark",
    expect="refuted",
    source="Section 4.3, scaling",
    hypotheses=["Assumptions 3.1 and 4.3"],
    scope="ω(s,π(s)) = 1/S is not a law once policies disagree. In the witness, three policies that share no pair "
    "need three times the rate, and each further policy, given a further action, adds as much again.",
    note="The rate is an illustration, and omits a factor of up to min(|Π|, A). Theorem 4.7 is not affected: at a "
    "fixed ω, the worst pair does decide U.",
    witness={"problem": two_states(Kernel([[{s: 1}] * 3 + [{1 - s: 1}] for s in (0, 1)]), [(a, a) for a in range(3)])},
)
def policy_count(problem: Problem) -> Checks:
    require_standing(problem, confusing=True)
    yield at_most(_generative_optimum(problem), _generative_rate(problem), "the least U over the simplex")


@claim(
    "mrpe.prose-4.3.policy-count.repaired",
    "With a generative model the least U is at most min(|Π|, A)·S·γ²/(2ε²(1−γ)⁴). With navigation, U* lies between "
    "the largest and the sum of the single-policy values.",
    kind="repair",
    hypotheses=["M communicates"],
    given=problems(min_states=2, max_states=3, max_actions=3, max_targets=3, kinds=("one", "free"), communicating=True),
    decoy=Decoy("The same without the factor min(|Π|, A)", power=0),
    examples=60,
)
def policy_count_repaired(problem: Problem, power: int = 1) -> Checks:
    require(exact.is_communicating(problem.mdp), "M communicates")
    rational_deviations(problem)
    factor = min(len(problem.targets), problem.actions) ** power
    yield at_most(_generative_optimum(problem), factor * _generative_rate(problem), "the least U over the simplex")
    alone = [_finite_optimum(problem.replace(targets=[target])) for target in problem.targets]
    yield at_most(maximum(alone), _finite_optimum(problem), "the hardest policy")
    yield at_most(_finite_optimum(problem), total(alone), "the sum over policies")


def _generative_optimum(problem: Problem) -> Real:
    """Over the whole simplex, max c/ω is least at ω ∝ c."""
    return total(need for row in exact.demands(problem, certified.deviations(problem)) for need in row)


def _generative_rate(problem: Problem) -> Fraction:
    return problem.states * problem.gamma**2 / (2 * problem.epsilon**2 * (1 - problem.gamma) ** 4)


def _finite_optimum(problem: Problem) -> Real:
    value = certified.optimal_allocation(problem).value
    assert not isinstance(value, Infinity), "a communicating MDP has a positive navigable allocation"
    return value


@claim(
    "mrpe.prose-4.3.1.gamma",
    "ρ(s) = Γ(s)·r with Γ(s) = K(s)·G. Over a convex set, sup |ρ(s,s')| is the larger of the two maximisations of "
    "±Γ(s)'s row s' against r; for a polytope, these are the linear programs of Eq. 16.",
    kind="remark",
    source="Section 4.3.1 and Appendix B.2.5",
    hypotheses=["a polytope of rewards"],
    scope="The maximisations are compared with ρ at every vertex of the polytope.",
    given=problems(max_states=3, kinds=("polytope",)),
    decoy=Decoy("The maximisation of +Γ(s) is enough", signs=(1,)),
    examples=60,
)
@claim(
    "mrpe.prose-4.3.1.milp",
    "For a convex reward set, the maximisation over rewards can be cast as a mixed-integer linear program.",
    kind="remark",
    expect="undecided",
    source="Section 4.3.1",
    note="The paper gives no such program, so there is none to check. For polytopes none is needed, as two linear "
    "programs per entry give the answer; that is what the cases check.",
    given=problems(max_states=3, kinds=("polytope",)),
    examples=10,
)
def two_maximisations(problem: Problem, signs: tuple[int, ...] = (1, -1)) -> Checks:
    require_small(problem, 4)
    polytopes = [
        (t, t.rewards) for t in problem.targets if isinstance(t.rewards, PolytopeRewards) and len(t.rewards.b) < 9
    ]
    require(polytopes, "a polytope of rewards, with at most 8 rows")
    for target, polytope in polytopes:
        vertices = _vertices(polytope)
        rhos, norms = exact.deviations(problem.mdp, target.policy, vertices), exact.max_deviation(problem.mdp, target)
        for s in range(problem.states):
            operator = exact.deviation_operator(problem.mdp, target.policy, s)
            yield equal([rho[s] for rho in rhos], [[dot(row, r) for row in operator] for r in vertices], f"ρ({s})")
            for j, row in enumerate(operator):
                programs = maximum(exact.support(polytope, [sign * x for x in row]).value for sign in signs)
                yield equal(programs, sup_norm(rho[s][j] for rho in rhos), f"sup |ρ({s},{j})|")
            yield equal(norms[s], max(sup_norm(rho[s]) for rho in rhos), f"max-deviation at state {s}")


def _vertices(polytope: PolytopeRewards) -> list[Vector]:
    size = len(polytope.A[0])
    rows = list(zip(polytope.A, polytope.b, strict=True))
    faces = rows + [(unit, bound) for unit in identity(size) for bound in (ZERO, ONE)]
    systems = (tuple(zip(*chosen, strict=True)) for chosen in combinations(faces, size))
    corners = {solve(matrix, right) for matrix, right in systems if rank(matrix) == size}
    return sorted(r for r in corners if min(r) >= 0 and max(r) <= 1 and all(dot(a, r) <= b for a, b in rows))


@claim(
    "mrpe.cor-4.8",
    "For reward-free targets, U_ε(ω) is the largest γ²·max(Γ₊(s,s'), Γ₋(s,s'))²/(2ε²(1−γ)²·ω(s,π(s))).",
    kind="result",
    source="Corollary 4.8",
    hypotheses=["every target is reward-free"],
    scope="Compared with ρ, and with U, over all 2^S vertices of the cube, where a convex function peaks.",
    given=problems(max_targets=2, kinds=("free",)),
    also={"omega": lambda problem: allocations(problem, positive=True)},
    decoy=Decoy("The same with Γ₊ + Γ₋ for their maximum", add=True),
    examples=60,
)
def reward_free(problem: Problem, omega: Matrix, add: bool = False) -> Checks:
    require(all(isinstance(target.rewards, FreeRewards) for target in problem.targets), "every target is reward-free")
    require_small(problem, 8)
    corners = list(product((ZERO, ONE), repeat=problem.states))
    scale, terms = problem.gamma**2 / (2 * problem.epsilon**2 * (1 - problem.gamma) ** 2), []
    for target in problem.targets:
        rhos = exact.deviations(problem.mdp, target.policy, corners)
        plus, minus = exact.gamma_plus(problem.mdp, target.policy), exact.gamma_minus(problem.mdp, target.policy)
        for s, j in product(range(problem.states), repeat=2):
            closed = plus[s][j] + minus[s][j] if add else max(plus[s][j], minus[s][j])
            yield equal(closed, sup_norm(rho[s][j] for rho in rhos), f"sup |ρ({s},{j})|")
            weight = omega[s][target.actions[s]]
            terms.append(scale * closed**2 / weight if weight else INF if closed else ZERO)
    enumerated = problem.replace(targets=[Target(target.policy, FiniteRewards(corners)) for target in problem.targets])
    for asked in (problem, enumerated):
        yield equal(max(terms), exact.relaxed_time(asked, omega), "U")


@claim(
    "mrpe.extra.gamma-balance",
    "Each row of Γ(s) sums to 0, so Γ₊ = Γ₋, and both are half the row's 1-norm.",
    given=problems(),
    decoy=Decoy("Γ₊(s,s') = Γ₋(s',s)", swapped=True),
)
def gamma_balance(problem: Problem, swapped: bool = False) -> Checks:
    require_small(problem, 30)
    for target in problem.targets:
        plus, minus = exact.gamma_plus(problem.mdp, target.policy), exact.gamma_minus(problem.mdp, target.policy)
        for s in range(problem.states):
            for j, row in enumerate(exact.deviation_operator(problem.mdp, target.policy, s)):
                half = sum(map(abs, row), ZERO) / 2
                yield equal((sum(row), plus[s][j], minus[j][s] if swapped else minus[s][j]), (0, half, half), f"{s, j}")


_TENTHS = tuple(Fraction(k, 10) for k in range(1, 10))


@claim(
    "mrpe.prose-B.2.5.monotone",
    "On RiverSwim, the reward-free U* of always swimming right rises as p falls. Taken literally: at every p.",
    kind="remark",
    expect="refuted",
    source="Appendix B.2.5, Figure 5",
    hypotheses=["Assumptions 3.1 and 4.3"],
    scope="With 5 states and γ = 9/10, U* is 4% higher at p = 0.9 than at p = 0.8.",
    note="The sentence describes the trend of a plot, and a small rise at its end does not contradict that. The text "
    "gives no S, γ or p′ for the plot: we took them from the authors' code.",
    witness={"grid": _TENTHS[-2:]},
)
@claim(
    "mrpe.prose-B.2.5.monotone.repaired",
    "On RiverSwim with 5 states and γ = 9/10, the reward-free U* falls as p goes from 0.1 to 0.8.",
    kind="repair",
    expect="proved",
    scope="On the grid p = 0.1, 0.2, …, 0.8.",
    cases=[{"grid": _TENTHS[:-1]}],
    decoy=Decoy("The same up to p = 0.9", grid=_TENTHS),
)
def harder_against_the_current(grid: tuple[Fraction, ...]) -> Checks:
    target = Target((1,) * 5, FreeRewards())
    rivers = [Problem(transitions=riverswim(5, p), gamma="9/10", epsilon="1/10", targets=[target]) for p in grid]
    for river in rivers:
        require_standing(river, confusing=True)
    for p, (slow, quick) in zip(grid[1:], pairwise(map(_finite_optimum, rivers)), strict=True):
        yield below(quick, slow, f"U* at p = {p} against the p before")
