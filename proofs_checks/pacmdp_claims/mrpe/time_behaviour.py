"""Proposition B.9 on the true infimum: is it saved by dropping the hypothesis that nothing meets?"""

from fractions import Fraction
from itertools import product

from pacmdp import Decoy, Kernel, Problem, at_most, claim, exact, require
from pacmdp.checking.strategies.discounted import allocations, problems
from pacmdp.numeric.rational import ZERO, Matrix
from pacmdp_claims.mrpe.tasks import Checks, require_standing, tasks, two_states
from pacmdp_claims.mrpe.time_values import best_time, rate_at, require_alternatives

_QUARTER = [["1/4", "3/4"]] * 2


def _largest_masses(problem: Problem) -> list[Fraction]:
    """sup of ω(s) over Ω(M), for each s. Deterministic policies give the vertices of its closure."""
    policies = product(range(problem.actions), repeat=problem.states)
    laws = [law for policy in policies for law in exact.stationary_laws(exact.chain(problem.mdp, policy))]
    return [max(masses) for masses in zip(*laws, strict=True)]


@claim(
    "mrpe.prop-B.9.any-epsilon",
    "Proposition B.9 without its hypothesis ε ≥ γ/(1−γ)²: an irreducible behaviour policy with stationary "
    "allocation d has 1/T_ε(d) ≥ 1/T* − 2λ.",
    expect="refuted",
    source="Proposition B.9, with one hypothesis dropped",
    hypotheses=[
        "Assumptions 3.1 and 4.3",
        "d is irreducible and positive on the target's pairs",
        "some ‖ρ(s)‖∞ > 3ε/γ",
    ],
    scope="This is our variant, not the printed proposition, which is vacuous. In the witness λ = 0, yet d is not "
    "optimal.",
    note="It shows that the hypothesis on ε cannot simply be deleted. The paper claims no such thing.",
    witness={
        "problem": two_states(Kernel([_QUARTER, _QUARTER])),
        "behaviour": ((Fraction(1), ZERO), (Fraction(1, 3), Fraction(2, 3))),
    },
)
def nearly_optimal_behaviour(problem: Problem, behaviour: Matrix) -> Checks:
    require_standing(problem, confusing=True)
    (task,) = tasks(problem)
    require(exact.is_irreducible(exact.chain(problem.mdp, behaviour)), "the behaviour policy is irreducible")
    (omega,) = exact.stationary_allocations(problem.mdp, behaviour)
    weights = [omega[s][a] for s, a in enumerate(task.policy)]
    confusing = [s for s, norm in enumerate(task.norms) if norm > 3 * problem.epsilon / problem.gamma]
    require(all(weights) and confusing, "d is positive on the target's pairs, and some ‖ρ(s)‖∞ > 3ε/γ")
    largest = _largest_masses(problem)
    lam = min(max(ZERO, largest[s] - weights[s]) + weights[s] - min(weights) for s in confusing)
    yield at_most(1 / best_time(problem) - 2 * lam, rate_at(problem, omega), "1/T* − 2λ against 1/T_ε(d)")


@claim(
    "mrpe.prop-B.9.any-epsilon.repaired",
    "For every ε, the infimum 1/T_ε(ω) is at least 2(1−γ)⁴ε²/γ²·min_s ω(s,π(s)), and at most 1.1·ω(s,π(s)) at each "
    "state with ‖ρ(s)‖∞ > 3ε/γ. The constant 1.1 is log 3, rounded up.",
    kind="repair",
    hypotheses=["Alt is not empty"],
    given=problems(min_states=2),
    also={"omega": lambda problem: allocations(problem, positive=True)},
    decoy=Decoy("The same with 0.9 for 1.1", constant=Fraction(9, 10)),
)
def rate_between_two_weights(problem: Problem, omega: Matrix, constant: Fraction = Fraction(11, 10)) -> Checks:
    require_alternatives(problem)
    gamma, epsilon, rate = problem.gamma, problem.epsilon, rate_at(problem, omega)
    least = min(omega[s][a] for target in problem.targets for s, a in enumerate(target.actions))
    yield at_most(2 * (1 - gamma) ** 4 * epsilon**2 / gamma**2 * least, rate, "the lower bound")
    for task in tasks(problem):
        for s in (s for s, norm in enumerate(task.norms) if norm > 3 * epsilon / gamma):
            yield at_most(rate, constant * omega[s][task.policy[s]], f"state {s}")
