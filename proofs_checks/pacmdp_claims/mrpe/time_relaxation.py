"""Sections 1 and 4.3: how the relaxation U_ε compares with the true T_ε, and what T_ε tends to."""

from fractions import Fraction

from pacmdp import Decoy, FiniteRewards, Problem, at_most, certified, claim, equal, exact, require
from pacmdp.checking.strategies.discounted import EXACT_KINDS, allocations, problems
from pacmdp.numeric.enclosure import Enclosure, Real
from pacmdp.numeric.rational import ONE, Infinity, Matrix, dot
from pacmdp_claims.mrpe.tasks import STAY_SWITCH, Checks, Task, rational_deviations, require_standing, tasks, two_states
from pacmdp_claims.mrpe.time_values import best_time, confusing_problems, require_alternatives, time_at

_HALF = Fraction(1, 2)


def _scaled(time: Real | Infinity, factor: Fraction) -> Real | Infinity:
    return time if isinstance(time, Infinity) else factor * time


def _relaxed_optimum(problem: Problem) -> Real:
    value = certified.optimal_allocation(problem).value
    assert not isinstance(value, Infinity), "M communicates"
    return value


def _stay_and_switch(epsilon: str) -> Problem:
    """With both constant policies as targets, Assumption 5.1 holds."""
    return two_states(STAY_SWITCH, policies=[(0, 0), (1, 1)], epsilon=epsilon)


@claim(
    "mrpe.thm-4.7.infimum",
    "T_ε(ω) ≤ U_ε(ω) for every ω in the simplex, with T_ε the infimum over all of Alt.",
    kind="result",
    source="Theorem 4.7",
    hypotheses=["Alt is not empty; otherwise T_ε = 0"],
    scope="The upper end of T_ε comes from a dual certificate that makes no use of U_ε.",
    given=problems(min_states=2, max_targets=2, kinds=("one", *EXACT_KINDS)),
    also={"omega": lambda problem: allocations(problem, positive=True) | allocations(problem)},
    decoy=Decoy("T_ε ≤ U_ε/2", share=_HALF),
)
def relaxation_is_an_upper_bound(problem: Problem, omega: Matrix, share: Fraction = ONE) -> Checks:
    require_alternatives(problem)
    yield at_most(time_at(problem, omega), _scaled(exact.relaxed_time(problem, omega), share))


@claim(
    "mrpe.extra.span-bound.infimum",
    "T_ε(ω), the infimum over all of Alt, is at most U_ε(ω) with sp(V)/2 for ‖ρ(s)‖∞.",
    hypotheses=["finite reward sets", "Alt is not empty"],
    given=problems(min_states=2),
    also={"omega": lambda problem: allocations(problem, positive=True)},
    decoy=Decoy("The same with sp(V)/3", share=Fraction(1, 3)),
)
def span_is_an_upper_bound(problem: Problem, omega: Matrix, share: Fraction = _HALF) -> Checks:
    require(all(isinstance(target.rewards, FiniteRewards) for target in problem.targets), "finite reward sets")
    require_alternatives(problem)
    spans = [max(exact.span(task.value) for task in tasks(problem.replace(targets=[t]))) for t in problem.targets]
    by_span = exact.relaxed_time(problem, omega, [[share * span] * problem.states for span in spans])
    yield at_most(time_at(problem, omega), by_span)


@claim(
    "mrpe.prose-1.constant-factor",
    "MR-NaS is asymptotically optimal up to a constant factor: its rate 4U* is within a constant of T*.",
    kind="remark",
    expect="refuted",
    source="Section 1, last paragraph",
    hypotheses=["Assumptions 3.1, 4.3 and 5.1"],
    scope="Only if optimal means against the lower bound T*, with one constant for all problems. The witness needs a "
    "constant above 100,000, and mrpe.prose-1.constant-factor.growth follows it as ε falls.",
    note="Theorem 5.2 is stated against U*, and Section 4.3 leaves the gap between U* and T* open. No numbered "
    "result is affected.",
    witness={"problem": _stay_and_switch("1/100000")},
)
def within_a_constant(problem: Problem) -> Checks:
    require_standing(problem, confusing=True)
    require(certified.meets_assumption_5_1(problem), "Assumption 5.1")
    yield at_most(4 * _relaxed_optimum(problem), 100_000 * best_time(problem), "4U* against 100,000·T*")


@claim(
    "mrpe.prose-1.constant-factor.growth",
    "On two states with the actions stay and switch, both constant policies, r = (1, 0) and γ = 1/2, "
    "U*/T* ≥ 10/(9ε), and Assumptions 3.1, 4.3 and 5.1 hold.",
    scope="At the six powers of ten from ε = 1/10 to 1/1,000,000. With deterministic rows, T* grows like 1/ε and "
    "U* like 1/ε².",
    cases=[{"problem": _stay_and_switch(f"1e-{k}")} for k in range(1, 7)],
    decoy=Decoy("U*/T* ≥ 10/ε", constant=Fraction(10)),
)
def gap_grows(problem: Problem, constant: Fraction = Fraction(10, 9)) -> Checks:
    require_standing(problem, confusing=True)
    yield equal(certified.meets_assumption_5_1(problem), True, "Assumption 5.1")
    yield at_most(constant / problem.epsilon * best_time(problem), _relaxed_optimum(problem))


@claim(
    "mrpe.prose-1.constant-factor.repaired",
    "The constant is against the relaxation: the rate U*_{ε/2} that MR-NaS aims at is 4U*_ε, and T*_ε ≤ U*_ε.",
    kind="repair",
    hypotheses=["Assumptions 3.1 and 4.3"],
    given=confusing_problems(max_targets=2),
    decoy=Decoy("T* ≤ U*/4", share=Fraction(1, 4)),
    examples=50,
)
def within_four_of_the_relaxation(problem: Problem, share: Fraction = ONE) -> Checks:
    require_standing(problem, confusing=True)
    rational_deviations(problem)
    relaxed = _relaxed_optimum(problem)
    yield equal(_relaxed_optimum(problem.replace(epsilon=problem.epsilon / 2)), 4 * relaxed, "U* at ε/2")
    yield at_most(best_time(problem), share * relaxed, "T*")


@claim(
    "mrpe.extra.small-epsilon",
    "As ε → 0, ε²·T_ε(ω) tends to L = max over tasks and starts s₀ of γ²·Σ_s G(s₀,s)²·Var_s(V)/(2ω(s,π(s))).",
    hypotheses=["finite reward sets", "ω is positive on the targets' pairs", "L > 0"],
    scope="A limit cannot be checked, so this is its finite part: ε²·T_ε is within a share κ of L, for κ = 1/10 and "
    "1/100, at ε = κ·L·(1−γ)²·min ω(s,π(s))/(γ·sp(V)). That share is tested, not proved, "
    "and L/ε² is not a bound on T_ε.",
    given=problems(min_states=2, max_states=3).filter(lambda problem: problem.gamma <= Fraction(9, 10)),
    also={"omega": lambda problem: allocations(problem, positive=True)},
    decoy=Decoy("The same with G for G²", power=1),
    examples=50,
)
def small_epsilon_limit(problem: Problem, omega: Matrix, power: int = 2) -> Checks:
    require(all(isinstance(target.rewards, FiniteRewards) for target in problem.targets), "finite reward sets")
    gamma, listed = problem.gamma, tasks(problem)
    least = min(omega[s][a] for task in listed for s, a in enumerate(task.policy))
    require(least, "ω is positive on the targets' pairs")

    def spread(task: Task) -> Fraction:
        variances = (dot(row, [x * x for x in rho]) for row, rho in zip(task.chain, task.rho, strict=True))
        noise = [variance / omega[s][a] for (s, a), variance in zip(enumerate(task.policy), variances, strict=True)]
        return max(dot(noise, [g**power for g in row]) for row in exact.resolvent(task.mdp, task.policy))

    limit = gamma**2 * max(map(spread, listed)) / 2
    require(limit, "L > 0")
    scale = limit * (1 - gamma) ** 2 * least / (gamma * max(exact.span(task.value) for task in listed))
    for kappa in (Fraction(1, 10), Fraction(1, 100)):
        time = time_at(problem.replace(epsilon=kappa * scale), omega)
        assert isinstance(time, Enclosure), "ω is positive"
        yield at_most(abs((kappa * scale) ** 2 * time - limit), kappa * limit, f"κ = {kappa}")
