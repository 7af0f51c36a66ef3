"""Section 4.1 and its proofs in Appendix B.1.1: when alternative models exist."""

from fractions import Fraction
from itertools import product

from pacmdp import MDP, Decoy, Kernel, Problem, Target, at_most, below, claim, equal, exact, holds, require
from pacmdp.checking.strategies.discounted import EXACT_KINDS, alternatives, problems
from pacmdp.checking.strategies.numbers import laws, proportions
from pacmdp.model.rewards import FiniteRewards
from pacmdp.numeric.enclosure import exceeds, maximum
from pacmdp.numeric.linear import rank
from pacmdp.numeric.rational import ONE, Vector, difference, dot, identity, sup_norm
from pacmdp_claims.mrpe.tasks import (
    COIN,
    STAY_SWITCH,
    Checks,
    Task,
    rational_deviations,
    require_small,
    require_standing,
    some_state,
    tasks,
    two_states,
)


@claim(
    "mrpe.prop-4.1.necessary",
    "If Alt(π, r) is not empty, then ‖ρ(s)‖∞ > ε(1−γ)/γ at some state.",
    kind="result",
    source="Proposition 4.1 (1)",
    hypotheses=["Alt(π, r) is not empty"],
    given=problems(),
    decoy=Decoy("The same with 21/10 times the threshold", factor=Fraction(21, 10)),
)
@claim(
    "mrpe.prop-4.1.necessary.sharp",
    "If Alt(π, r) is not empty, then ‖ρ(s)‖∞ > 2ε(1−γ)/γ at some state: twice the printed threshold.",
    hypotheses=["Alt(π, r) is not empty"],
    given=problems(),
    using={"factor": Fraction(2)},
    decoy=Decoy("The same with 21/10 for 2", factor=Fraction(21, 10)),
)
def necessary(problem: Problem, factor: Fraction = ONE) -> Checks:
    confusable = [task for task in tasks(problem) if exact.alt_nonempty(task.mdp, task.target, problem.epsilon)]
    require(confusable, "Alt(π, r) is not empty")
    for task in confusable:
        yield below(factor * problem.epsilon * (1 - problem.gamma) / problem.gamma, max(task.norms))


@claim(
    "mrpe.prop-4.1.sufficient",
    "If ‖ρ(s)‖∞ > 2ε/γ at some state, then Alt(π, r) is not empty.",
    kind="result",
    source="Proposition 4.1 (2)",
    hypotheses=["some ‖ρ(s)‖∞ > 2ε/γ"],
    given=problems(),
    decoy=Decoy("The same with 19/10 for 2", factor=Fraction(19, 10)),
)
def sufficient(problem: Problem, factor: Fraction = Fraction(2)) -> Checks:
    steep = [task for task in tasks(problem) if max(task.norms) > factor * problem.epsilon / problem.gamma]
    require(steep, "some ‖ρ(s)‖∞ > 2ε/γ")
    for task in steep:
        yield below(2 * problem.epsilon, exact.largest_gap(task.mdp, task.target), "the widest gap")
        member = exact.alternative_model(task.mdp, task.target, problem.epsilon)
        yield holds(member is not None and task.gap(member.transitions) > 2 * problem.epsilon, "a member exists")


@claim(
    "mrpe.prop-4.1.tilt",
    "Tilt row s toward state j by d, and let p = P^π(s,s) and x = |ρ(s,j)|. Then V − V′ = −γ·d·ρ(s,j)·G′e_s, and "
    "the gap is at least γdx/(1 − γ(1−d)p). If γx > 2ε, every d between 2ε(1−γp)/(γ(x−2εp)) and 1 is confusing, "
    "and there are such d.",
    kind="step",
    source="Appendix B.1.1, the sufficient condition",
    hypotheses=["0 < d < 1"],
    given=problems(),
    also={"s": some_state, "j": some_state, "d": lambda _: proportions()},
    decoy=Decoy("The same bound with p for (1−d)p", keeps_loop=True),
)
def tilt(problem: Problem, s: int, j: int, d: Fraction, keeps_loop: bool = False) -> Checks:
    gamma, epsilon = problem.gamma, problem.epsilon
    for task in tasks(problem):
        kernel = exact.tilt(task.mdp, task.policy, s, j, d)
        visits = [row[s] for row in exact.resolvent(MDP(kernel, gamma), task.policy)]
        yield equal(task.change(kernel), [-gamma * d * task.rho[s][j] * count for count in visits], "ΔV")
        p, x = task.chain[s][s], abs(task.rho[s][j])
        yield at_most(gamma * d * x / (1 - gamma * (1 if keeps_loop else 1 - d) * p), task.gap(kernel), "the gap")
        if gamma * x > 2 * epsilon:
            start = 2 * epsilon * (1 - gamma * p) / (gamma * (x - 2 * epsilon * p))
            yield holds(0 < start < 1, "the interval is not empty")
            inside = exact.tilt(task.mdp, task.policy, s, j, start + d * (1 - start))
            yield holds(exact.in_alt(task.mdp, task.target, epsilon, inside), "the tilt is in Alt")


@claim(
    "mrpe.prop-4.1.simulation",
    "ΔV = γ(ΔP^π·V + P′^π·ΔV), and so ‖ΔV‖∞ ≤ γ‖ΔP^π·V‖∞/(1−γ).",
    kind="step",
    source="Appendix B.1.1, the necessary condition",
    given=problems(),
    also={"alternative": lambda problem: alternatives(problem, keep_support=False)},
    decoy=Decoy("9/10 of that bound", share=Fraction(9, 10)),
)
def simulation(problem: Problem, alternative: Kernel, share: Fraction = ONE) -> Checks:
    gamma = problem.gamma
    for task in tasks(problem):
        change, theirs = task.change(alternative), task.under(alternative).chain
        drift = [dot(difference(p, q), task.value) for p, q in zip(task.chain, theirs, strict=True)]
        yield equal(change, [gamma * (x + dot(row, change)) for x, row in zip(drift, theirs, strict=True)], "ΔV")
        yield at_most(sup_norm(change), share * gamma * sup_norm(drift) / (1 - gamma))


@claim(
    "mrpe.extra.alt-exact",
    "Alt is not empty exactly when D > 2ε, where D is the largest, over s and the rewards, of "
    "r(s) + γ·max r/(1−γ) − V(s) and V(s) − r(s) − γ·min r/(1−γ). D is the widest gap of any model.",
    scope="D is compared with the gaps of all S^S deterministic chains, among which the widest lies.",
    given=problems(max_states=3, kinds=EXACT_KINDS),
    decoy=Decoy("The same with D ≥ 2ε", strict=False),
    examples=60,
)
def alt_exact(problem: Problem, strict: bool = True) -> Checks:
    require_small(problem, 4)
    rational_deviations(problem)
    chains = [
        Kernel([[row] * problem.actions for row in rows])
        for rows in product(identity(problem.states), repeat=problem.states)
    ]
    for target in problem.targets:
        widest = maximum(exact.value_gap(problem.mdp, target, chain) for chain in chains)
        yield equal(exact.largest_gap(problem.mdp, target), widest, "D")
        nonempty = exceeds(widest, 2 * problem.epsilon) or (not strict and widest == 2 * problem.epsilon)
        member = exact.alternative_model(problem.mdp, target, problem.epsilon)
        yield equal(
            (exact.alt_nonempty(problem.mdp, target, problem.epsilon), member is not None), (nonempty, nonempty)
        )
        if member is not None:
            for asked in (target, Target(target.policy, FiniteRewards([member.reward]))):
                yield holds(
                    exact.in_alt(problem.mdp, asked, problem.epsilon, member.transitions), "the member is in Alt"
                )


@claim(
    "mrpe.extra.span",
    "sp(V)/2 ≤ ‖ρ(s)‖∞ ≤ sp(V) at every state, so two states' deviations differ by a factor of 2 at most.",
    given=problems(),
    decoy=Decoy("The same with 3/5 for 1/2", share=Fraction(3, 5)),
)
def span_bounds(problem: Problem, share: Fraction = Fraction(1, 2)) -> Checks:
    for task in tasks(problem):
        for s, norm in enumerate(exact.max_deviation(task.mdp, task.target)):
            yield equal(norm, task.norms[s], f"max-deviation at state {s}")
            yield at_most(share * exact.span(task.value), norm, f"state {s}")
            yield at_most(norm, exact.span(task.value), f"state {s}")


@claim(
    "mrpe.prose-4.1.same-support",
    "If Alt(π, r) is empty, every model with M's support has a value within 2ε of M's. So has every other model.",
    kind="remark",
    source="Section 4.1, before the value deviation",
    hypotheses=["Alt(π, r) is empty"],
    note="The converse, which the paper does not claim, fails: Alt may consist of models with larger supports only.",
    given=problems(min_states=2),
    also={"alternative": lambda problem: alternatives(problem, keep_support=False)},
    decoy=Decoy("The same within 3ε/2", factor=Fraction(3, 2)),
)
def same_support(problem: Problem, alternative: Kernel, factor: Fraction = Fraction(2)) -> Checks:
    easy = [task for task in tasks(problem) if not exact.alt_nonempty(task.mdp, task.target, problem.epsilon)]
    require(easy, "Alt(π, r) is empty")
    for task in easy:
        yield at_most(task.gap(alternative), factor * problem.epsilon)


@claim(
    "mrpe.prose-4.1.monotone",
    "Raising ε or lowering γ never switches on the necessary condition of Proposition 4.1, although ρ depends "
    "on γ: γ·max_s ‖ρ(s)‖∞/(1−γ) does not decrease with γ.",
    kind="remark",
    source="Section 4.1, first point after Proposition 4.1",
    given=problems(min_states=2),
    also={"lowering": lambda _: proportions()},
    decoy=Decoy("max_s ‖ρ(s)‖∞ itself does not decrease with γ", power=0),
)
def monotone(problem: Problem, lowering: Fraction, power: int = 1) -> Checks:
    def level(task: Task) -> Fraction:
        return (task.mdp.gamma / (1 - task.mdp.gamma)) ** power * max(task.norms)

    for task, myopic in zip(tasks(problem), tasks(problem.replace(gamma=lowering * problem.gamma)), strict=True):
        yield at_most(level(myopic), level(task))


@claim(
    "mrpe.prose-4.1.small-deviation",
    "A state with ‖ρ(s)‖∞ ≤ 2ε/γ matters little. Taken literally: changing its row alone is never confusing.",
    kind="remark",
    expect="refuted",
    source="Section 4.1, second point after Proposition 4.1",
    hypotheses=["Assumption 3.1", "‖ρ(s)‖∞ ≤ 2ε/γ"],
    scope="A state below the threshold can be confusing on its own, and then it must be sampled.",
    note="The sentence gives intuition, and no proof uses it. From Section 4.2 on, Assumption 4.3 applies.",
    given=problems(communicating=True),
    also={"s": some_state, "j": some_state, "d": lambda _: proportions()},
    witness={"problem": two_states(COIN, gamma="3/4", epsilon="1/4"), "s": 0, "j": 0, "d": Fraction(4, 5)},
)
def small_deviation(problem: Problem, s: int, j: int, d: Fraction) -> Checks:
    require_standing(problem)
    for task in tasks(problem):
        if task.norms[s] <= 2 * problem.epsilon / problem.gamma:
            yield at_most(task.gap(exact.tilt(task.mdp, task.policy, s, j, d)), 2 * problem.epsilon, "the gap")


@claim(
    "mrpe.prose-4.1.small-deviation.repaired",
    "Row s alone can be confusing only if sending it to a single state opens a gap above 2ε: no row does better.",
    kind="repair",
    given=problems(min_states=2),
    also={"s": some_state, "row": lambda problem: laws(problem.states)},
    decoy=Decoy("It is enough to send it to the most valuable state", upward_only=True),
)
def one_row(problem: Problem, s: int, row: Vector, upward_only: bool = False) -> Checks:
    require_small(problem, 15)
    rows = list(problem.transitions.dense)
    changed = Kernel([*rows[:s], [row] * problem.actions, *rows[s + 1 :]])
    for task in tasks(problem):
        ends = [task.value.index(max(task.value))] if upward_only else range(problem.states)
        yield at_most(task.gap(changed), max(task.gap(exact.tilt(task.mdp, task.policy, s, j, 1)) for j in ends))


@claim(
    "mrpe.prose-4.1.off-diagonal",
    "max over s' of |ρ(s,s')| is typically attained at some s' ≠ s. Strengthened by us to: always.",
    kind="remark",
    expect="refuted",
    source="Section 4.1, second point after Proposition 4.1",
    hypotheses=["Assumption 3.1", "S ≥ 2"],
    scope="There are models in which every row of |ρ| peaks on the diagonal only.",
    note="The paper says 'typically', so an exception contradicts nothing. No proof uses the remark.",
    given=problems(min_states=2, communicating=True),
    witness={"problem": two_states(STAY_SWITCH, [(1, 1)])},
)
def off_diagonal(problem: Problem) -> Checks:
    require_standing(problem)
    require(problem.states >= 2, "S ≥ 2")
    for task in tasks(problem):
        for s, row in enumerate(task.rho):
            yield at_most(abs(row[s]), sup_norm(row[:s] + row[s + 1 :]), f"the diagonal against the rest of row {s}")


@claim(
    "mrpe.prose-4.1.off-diagonal.repaired",
    "|ρ(s,·)| peaks where V is largest or smallest, and off the diagonal whenever sp(V) > 2.",
    kind="repair",
    given=problems(min_states=2),
    decoy=Decoy("The same whenever sp(V) > 1", least_span=1),
)
def peak(problem: Problem, least_span: int = 2) -> Checks:
    for task in tasks(problem):
        for s, row in enumerate(task.rho):
            yield holds(
                task.value[task.farthest(s)] in (min(task.value), max(task.value)), f"row {s} peaks at an extreme"
            )
            if exact.span(task.value) > least_span:
                yield below(abs(row[s]), task.norms[s], f"row {s}")


@claim(
    "mrpe.prop-4.2",
    "ρ is zero everywhere exactly when r is constant, and then Alt is empty. One zero row of ρ is enough.",
    kind="result",
    source="Proposition 4.2",
    scope="Each instance covers all rewards, through the rank of the linear map from r to ρ(s).",
    given=problems(),
    decoy=Decoy("A zero diagonal of ρ is enough", diagonal_only=True),
)
def zero_deviation(problem: Problem, diagonal_only: bool = False) -> Checks:
    require_small(problem, 30)
    for task in tasks(problem):
        constant = len(set(task.reward)) == 1
        entries = [row[s] for s, row in enumerate(task.rho)] if diagonal_only else task.norms
        yield equal(not any(entries), constant, "ρ vanishes exactly if r is constant")
        if constant:
            yield equal(exact.largest_gap(task.mdp, task.target), 0, "the widest gap")
    for target, s in product(problem.targets, range(problem.states)):
        operator = exact.deviation_operator(problem.mdp, target.policy, s)
        yield equal((rank(operator), any(map(sum, operator))), (problem.states - 1, False), f"the kernel of Γ({s})")
