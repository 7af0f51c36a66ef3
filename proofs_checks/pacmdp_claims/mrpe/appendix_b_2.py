"""Appendix B.2.2: how good a behaviour policy is."""

from fractions import Fraction
from functools import cache

from pacmdp import Decoy, Kernel, Problem, at_most, below, claim, equal, exact, holds, require
from pacmdp.checking.strategies.discounted import allocations, alternatives, behaviours, problems
from pacmdp.checking.strategies.numbers import one_of_fractions, proportions
from pacmdp.model.mdp import uniform_policy
from pacmdp.numeric.enclosure import log
from pacmdp.numeric.linear import product
from pacmdp.numeric.rational import ONE, Matrix, mixture
from pacmdp_claims.mrpe.tasks import STAY_SWITCH, Checks, require_small, require_standing, some_state, tasks, two_states

_TILT = Fraction(2, 3)


@cache
def _threshold_exceeds_every_deviation() -> bool:
    """3ε/γ > 1/(1−γ), for all γ in (0, 1) and all ε ≥ γ/(1−γ)²."""
    import sympy

    odds, slack = sympy.Symbol("odds", positive=True), sympy.Symbol("slack", nonnegative=True)
    gamma = odds / (1 + odds)
    return bool(sympy.factor(3 * (gamma / (1 - gamma) ** 2 + slack) / gamma - 1 / (1 - gamma)).is_positive)


@claim(
    "mrpe.prop-B.9",
    "If some state has ‖ρ(s)‖∞ > 3ε/γ and ε ≥ γ/(1−γ)², an irreducible behaviour policy is 2λ-optimal.",
    kind="result",
    expect="vacuous",
    source="Proposition B.9",
    hypotheses=["some ‖ρ(s)‖∞ > 3ε/γ", "ε ≥ γ/(1−γ)²"],
    scope="For every MDP and every reward in [0, 1]^S. The two hypotheses ask for ‖ρ(s)‖∞ > 3/(1−γ)², and "
    "Lemma B.3 (II) gives ‖ρ(s)‖∞ ≤ 1/(1−γ).",
    note="The proposition is not false: no instance meets it. No other result uses it. The comparison of the two "
    "bounds is symbolic, and the cases confirm the bound on ρ at the smallest ε allowed.",
    given=problems(min_states=2),
    decoy=Decoy("The hypotheses also clash under ε ≥ γ/(4(1−γ)²)", share=Fraction(1, 4)),
)
def hypotheses_clash(problem: Problem, share: Fraction = ONE) -> Checks:
    yield holds(_threshold_exceeds_every_deviation(), "3ε/γ > 1/(1−γ)")
    smallest_epsilon = share * problem.gamma / (1 - problem.gamma) ** 2
    for task in tasks(problem):
        yield at_most(max(task.norms), 3 * smallest_epsilon / problem.gamma, "‖ρ‖ against 3ε/γ")


@claim(
    "mrpe.prop-B.9.repaired",
    "For every ε: 1/T_ε(ω) ≥ 2(1−γ)⁴ε²/γ²·min_s ω(s,π(s)); and 1/T_ε(ω) ≤ 1.1·ω(s,π(s)) at each state with "
    "‖ρ(s)‖∞ > 3ε/γ. The constant 1.1 is log 3, rounded up.",
    kind="repair",
    scope="The lower bound is checked on explicit alternative models at ε equal to half their gap, and the upper "
    "bound by exhibiting one.",
    given=problems(min_states=2),
    also={"alternative": alternatives, "omega": allocations},
    decoy=Decoy("The same with 1 for 1.1", constant=ONE),
)
def information_bounds(
    problem: Problem, alternative: Kernel, omega: Matrix, constant: Fraction = Fraction(11, 10)
) -> Checks:
    require_small(problem, 15)
    gamma = problem.gamma
    for task in tasks(problem):
        weights = [omega[s][a] for s, a in enumerate(task.policy)]
        floor = 2 * (1 - gamma) ** 4 * (task.gap(alternative) / 2) ** 2 / gamma**2 * min(weights)
        yield at_most(floor, exact.information_rate(task.mdp, alternative, omega), "the lower bound")
        for s in (s for s, norm in enumerate(task.norms) if norm > 3 * problem.epsilon / gamma):
            kernel = exact.tilt(task.mdp, task.policy, s, task.farthest(s), _TILT)
            yield holds(exact.in_alt(task.mdp, task.target, problem.epsilon, kernel), f"tilting state {s} is confusing")
            yield at_most(exact.information_rate(task.mdp, kernel, omega), constant * weights[s], f"state {s}")


@claim(
    "mrpe.prop-B.9.kl",
    "Tilting a row by d costs KL ≤ log(1/(1−d)) ≤ d/(1−d), which is 2 at d = 2/3.",
    kind="step",
    source="Appendix B.2.2, the proof of Proposition B.9",
    given=problems(min_states=2),
    also={"s": some_state, "j": some_state, "d": lambda _: proportions()},
    decoy=Decoy("It costs at most 9/10 of log(1/(1−d))", share=Fraction(9, 10)),
)
def cost_of_a_tilt(problem: Problem, s: int, j: int, d: Fraction, share: Fraction = ONE) -> Checks:
    policy = problem.targets[0].actions
    row, tilted = (exact.chain(k, policy)[s] for k in (problem.mdp, exact.tilt(problem.mdp, policy, s, j, d)))
    if row[j] or share < 1:
        yield at_most(exact.kl_divergence(row, tilted), share * log(1 / (1 - d)))
    else:  # equality, which enclosures cannot confirm: every likelihood ratio is 1/(1−d)
        yield equal({p / q for p, q in zip(row, tilted, strict=True) if p}, {1 / (1 - d)}, "the likelihood ratios")
    yield holds(bool(below(log(1 / (1 - d)), d / (1 - d)).holds), "log(1/(1−d)) < d/(1−d)")


@claim(
    "mrpe.prop-B.9.tilt",
    "If ‖ρ(s)‖∞ > 3ε/γ, tilting row s by 2/3 toward s itself is confusing.",
    kind="step",
    expect="refuted",
    source="Appendix B.2.2, the proof of Proposition B.9",
    hypotheses=["Assumptions 3.1 and 4.3", "‖ρ(s)‖∞ > 3ε/γ"],
    scope="A tilt toward s moves the value by |ρ(s,s)|, not by ‖ρ(s)‖∞. The witness leaves out the proposition's "
    "ε ≥ γ/(1−γ)², which this step does not use and which no instance meets.",
    note="The proof uses this step, and goes through with the tilt of Proposition 4.1.",
    witness={"problem": two_states(STAY_SWITCH, epsilon="1/4")},
    using={"printed": True, "toward_itself": True},
)
@claim(
    "mrpe.prop-B.9.tilt.repaired",
    "If ‖ρ(s)‖∞ > 3ε/γ, tilting row s by 2/3 toward a state where |ρ(s,·)| peaks is confusing.",
    kind="repair",
    hypotheses=["some ‖ρ(s)‖∞ > 3ε/γ"],
    given=problems(min_states=2),
    decoy=Decoy("The same toward s itself", toward_itself=True),
    examples=60,
)
def confusing_tilt(problem: Problem, printed: bool = False, toward_itself: bool = False) -> Checks:
    if printed:
        require_standing(problem, confusing=True)
    require_small(problem, 15)
    threshold = 3 * problem.epsilon / problem.gamma
    steep = [(task, s) for task in tasks(problem) for s, norm in enumerate(task.norms) if norm > threshold]
    require(steep, "some ‖ρ(s)‖∞ > 3ε/γ")
    for task, s in steep:
        kernel = exact.tilt(task.mdp, task.policy, s, s if toward_itself else task.farthest(s), _TILT)
        yield below(2 * problem.epsilon, task.gap(kernel), f"2ε against the gap from tilting state {s}")


@claim(
    "mrpe.lemma-B.10",
    "Mixing any policy with a share m of the uniform one gives every state a stationary mass of at least "
    "m^k·min P_u^k, where P_u^k is the first positive power of the uniform policy's chain.",
    kind="result",
    source="Lemma B.10",
    hypotheses=["Assumption 3.1", "0 < m ≤ 1"],
    given=problems(max_actions=3, communicating=True),
    also={"policy": behaviours, "share": lambda _: proportions() | one_of_fractions("1")},
    decoy=Decoy("The same with m^(k−1)", saved_steps=1),
)
def mixing_with_uniform(problem: Problem, policy: Matrix, share: Fraction, saved_steps: int = 0) -> Checks:
    require(exact.meets_assumption_3_1(problem.mdp), "Assumption 3.1")
    require_small(problem, 30)
    power = uniform = exact.uniform_chain(problem.mdp)
    steps = 1
    while not min(map(min, power)):
        power, steps = product(power, uniform), steps + 1
    mixed = [mixture(row, even, share) for row, even in zip(policy, uniform_policy(*problem.shape), strict=True)]
    (law,) = exact.stationary_laws(exact.chain(problem.mdp, mixed))
    yield at_most(share ** (steps - saved_steps) * min(map(min, power)), min(law))
