"""Section 4.2.1: the minimisation in Equation 2 is not convex."""

from fractions import Fraction

from pacmdp import Decoy, FiniteRewards, Kernel, Problem, Target, at_most, below, claim, exact, holds
from pacmdp.model.environments import Variant, example_4_6
from pacmdp.model.mdp import uniform_policy
from pacmdp_claims.mrpe.tasks import Checks, require_standing, tasks
from pacmdp_claims.mrpe.time_values import rate_at

_HALF = Fraction(1, 2)


@claim(
    "mrpe.example-4.6.infimum",
    "In Example 4.6 the average of two members of Alt costs less than the infimum 1/T_ε over Alt. So minimising "
    "the same objective over any convex set that holds Alt gives less than Equation 2.",
    expect="proved",
    source="Section 4.2.1",
    scope="For p₂ = 0.57 and 0.41 with the reward fixed, at the uniform policy's allocation, for both values of p₃.",
    cases=[{"variant": "paper"}, {"variant": "authors"}],
    decoy=Decoy("The same for p₂ = 0.9 and 0.41", high=Fraction(9, 10)),
)
def hull_is_cheaper(variant: Variant, high: Fraction = Fraction(57, 100), low: Fraction = Fraction(41, 100)) -> Checks:
    problem = example_4_6(variant=variant)
    require_standing(problem, confusing=True)
    (omega,) = exact.stationary_allocations(problem.mdp, uniform_policy(*problem.shape))
    *ends, average = (example_4_6(p2, variant).transitions for p2 in (high, low, (high + low) / 2))
    for kernel in ends:
        yield holds(exact.in_alt(problem.mdp, problem.targets[0], problem.epsilon, kernel), "both ends are in Alt")
    yield below(exact.information_rate(problem.mdp, average, omega), rate_at(problem, omega), "the average's cost")


def _ladder(first: Fraction, second: Fraction) -> Kernel:
    """State 0 climbs to 1, and 1 to 2, with these chances; each falls back to 0 otherwise."""
    return Kernel([[[1 - first, first, 0]], [[1 - second, 0, second]], [[1, 0, 0]]])


@claim(
    "mrpe.example-4.6.one-sided",
    "The models that lower one given state's value by more than 2ε need not form a convex set.",
    expect="proved",
    scope="One instance with three states, where the value needs two steps in a row and either can be made rare. "
    "The one-sided sets of Section 4.2.1 take a maximum over states, and this says nothing of them.",
    decoy=Decoy("The same two models at a tenth of that ε", epsilon=Fraction(1, 300)),
)
def one_side_is_not_convex(epsilon: Fraction = Fraction(1, 30)) -> Checks:
    target, rare = Target((0, 0, 0), FiniteRewards([[0, 0, 1]])), Fraction(1, 20)
    problem = Problem(transitions=_ladder(_HALF, _HALF), gamma=_HALF, epsilon=epsilon, targets=[target])
    require_standing(problem, confusing=True)
    (task,) = tasks(problem)
    for kernel in (_ladder(rare, _HALF), _ladder(_HALF, rare)):
        yield below(2 * epsilon, task.change(kernel)[0], "each model lowers V(0) by more than 2ε")
    middle = (rare + _HALF) / 2
    yield at_most(task.change(_ladder(middle, middle))[0], 2 * epsilon, "their average does not")
