"""Example 4.6 and Figure 1: Alt need not be convex."""

from fractions import Fraction

from pacmdp import Decoy, below, claim, equal, exact, identical
from pacmdp.model.environments import Variant, example_4_6
from pacmdp.numeric.rational import difference, sup_norm
from pacmdp_claims.mrpe.tasks import Checks, require_standing, tasks

_PRINTED = Fraction(56, 100), Fraction(41, 100)


@claim(
    "mrpe.example-4.6.values",
    "V(s₂) = θ·V(s₁) with θ = γp₃/(1 − γ(1−p₃)), and V(s₁) = p₂r₂/(1 − γ(p₂ + (1−p₂)θ)).",
    kind="step",
    expect="proved",
    source="Example 4.6",
    scope="Symbolic in γ, p₂, p₃ and r₂, for the mean reward (p₂r₂, 0).",
    decoy=Decoy("The same for the reward (r₂, 0)", power=0),
)
def closed_forms(power: int = 1) -> Checks:
    import sympy

    gamma, p2, p3, r2 = sympy.symbols("gamma p2 p3 r2", positive=True)
    first, second = exact.ClosedForms([[p2, 1 - p2], [p3, 1 - p3]], gamma).value([p2**power * r2, 0])
    theta = gamma * p3 / (1 - gamma * (1 - p3))
    yield identical(second, theta * first, "V(s₂)")
    yield identical(first, p2 * r2 / (1 - gamma * (p2 + (1 - p2) * theta)), "V(s₁)")


@claim(
    "mrpe.example-4.6",
    "With ε = 0.03, the models with p₂ = 0.56 and p₂ = 0.41 are both confusing, and their average is not.",
    kind="result",
    expect="proved",
    source="Example 4.6 and Figure 2",
    scope="Under the example's own formulas, in which the mean reward p₂r₂ moves with p₂. Both for the text's "
    "p₃ = 1/100 and for the 1/10 of the authors' code.",
    note="Alt holds the reward fixed; mrpe.example-4.6.fixed-reward covers that reading.",
    cases=[{"variant": "paper"}, {"variant": "authors"}],
    decoy=Decoy("The same for p₂ = 0.52 and 0.41", ends=(Fraction(52, 100), _PRINTED[1])),
)
@claim(
    "mrpe.example-4.6.fixed-reward",
    "The models with p₂ = 0.56 and p₂ = 0.41 are in Alt, which holds the mean reward fixed, and their average is not.",
    kind="remark",
    expect="refuted",
    source="Example 4.6, read with the definition of Alt",
    scope="Only the point 0.56, with the text's p₃ = 1/100 and a frozen reward: its gap is 0.052, under 2ε = 0.06.",
    note="Freezing the mean reward is our reading, which the paper does not assert. The example is correct under its "
    "own formulas, and Alt is not convex under either reading.",
    witness={"variant": "paper"},
    using={"frozen": True},
)
@claim(
    "mrpe.example-4.6.fixed-reward.repaired",
    "With the reward fixed, Alt is not convex: take p₂ = 0.57 and 0.41, or the printed points with p₃ = 1/10.",
    kind="repair",
    expect="proved",
    scope="These two instances, in exact arithmetic.",
    cases=[{"variant": "paper", "ends": (Fraction(57, 100), _PRINTED[1])}, {"variant": "authors"}],
    using={"frozen": True},
    decoy=Decoy("The same for p₂ = 0.57 and 0.9", ends=(Fraction(57, 100), Fraction(9, 10))),
)
def not_convex(variant: Variant, ends: tuple[Fraction, Fraction] = _PRINTED, frozen: bool = False) -> Checks:
    problem = example_4_6(variant=variant)
    require_standing(problem, confusing=True)
    truth = tasks(problem)[0]

    def gap(p2: Fraction) -> Fraction:
        other = tasks(example_4_6(p2, variant))[0]
        return truth.gap(other.mdp.transitions) if frozen else sup_norm(difference(truth.value, other.value))

    for p2 in ends:
        yield below(2 * problem.epsilon, gap(p2), f"2ε against the gap at p₂ = {p2}")
    yield below(gap((ends[0] + ends[1]) / 2), 2 * problem.epsilon, "the gap at the average")


@claim(
    "mrpe.prose-4.2.transient",
    "In the MDP of Figure 1, always playing a₂ makes s₁ transient.",
    kind="remark",
    expect="undecided",
    source="Section 4.2, optimality of behaviour policies",
    note="It holds if s₂ is absorbing under a₂, as in our reconstruction. We worked from a text without its "
    "figures, and the text does not give that action's transitions.",
)
def first_state_is_transient() -> Checks:
    yield equal(exact.closed_classes(exact.chain(example_4_6().mdp, (1, 1))), ((1,),), "the closed classes")
