"""Appendix B.1: bounds on the value deviation, and when its diagonal vanishes."""

from fractions import Fraction
from itertools import combinations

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
from pacmdp.checking.strategies.discounted import alternatives, behaviours, problems
from pacmdp.checking.strategies.numbers import reward_vectors
from pacmdp.numeric.enclosure import enclose, maximum, total
from pacmdp.numeric.linear import product, rank
from pacmdp.numeric.rational import ONE, ZERO, Matrix, Vector, difference, dot, identity, sup_norm
from pacmdp_claims.mrpe.tasks import (
    BIASED_COIN,
    COIN,
    NUDGED_COIN,
    STAY_SWITCH,
    Checks,
    Task,
    require_small,
    require_standing,
    tasks,
    two_states,
)

_NEARLY_TIGHT = {"problem": two_states(COIN, gamma="1/100"), "alternative": NUDGED_COIN, "policy": ((ONE,), (ONE,))}


def _distance(first: Vector, second: Vector) -> Fraction:
    return 2 * exact.total_variation(first, second)


@claim(
    "mrpe.lemma-B.1",
    "For discounted occupancies from one start, ‖d′ − d‖₁ ≤ 2γ/(1−γ)·E_{s∼d} TV(π(s), π′(s)).",
    kind="result",
    source="Lemma B.1, quoted from Achiam et al. (2017)",
    scope="Checked from each start state; other start laws follow by convexity.",
    note="Here d is the normalised discounted occupancy, not the stationary law of Table 1.",
    given=problems(min_states=2, min_actions=2, max_actions=3),
    also={"policy": behaviours, "other": behaviours},
    decoy=Decoy("The same with 3/2 for 2", constant=Fraction(3, 2)),
)
def occupancy_shift(problem: Problem, policy: Matrix, other: Matrix, constant: Fraction = Fraction(2)) -> Checks:
    distances = tuple(map(exact.total_variation, policy, other))
    ours, theirs = (exact.discounted_occupancy(problem.mdp, chosen) for chosen in (policy, other))
    for start, (d, shifted) in enumerate(zip(ours, theirs, strict=True)):
        bound = constant * problem.gamma / (1 - problem.gamma) * dot(d, distances)
        yield at_most(_distance(d, shifted), bound, f"from state {start}")


@claim(
    "mrpe.lemma-B.2",
    "If the gap exceeds 2ε, then E_{a∼π(s)} KL(s,a) > 2(1−γ)⁴ε²/γ² at some state. π may be stochastic.",
    kind="result",
    source="Lemma B.2",
    hypotheses=["the gap exceeds 2ε"],
    scope="Checked at ε equal to half the gap, the limit of the accuracies that meet the hypothesis.",
    given=problems(min_states=2),
    also={"alternative": alternatives, "policy": behaviours},
    witness=_NEARLY_TIGHT,
    decoy=Decoy("The same with 12 for 2", constant=12),
)
@claim(
    "mrpe.lemma-B.2.sharp",
    "Lemma B.2 holds with 8 for 2.",
    hypotheses=["the gap exceeds 2ε"],
    given=problems(min_states=2),
    also={"alternative": alternatives, "policy": behaviours},
    using={"constant": 8},
    witness=_NEARLY_TIGHT,
    decoy=Decoy("The same with 12 for 8", constant=12),
)
def some_row_differs(problem: Problem, alternative: Kernel, policy: Matrix, constant: int = 2) -> Checks:
    require(exact.is_absolutely_continuous(problem.mdp, alternative), "M ≪ M′")
    rewards = FiniteRewards([task.reward for task in tasks(problem)])
    epsilon = enclose(exact.value_gap(problem.mdp, Target(policy, rewards), alternative)).lower / 2
    require(epsilon, "the gap exceeds 2ε")
    means = []
    for weights, ours, theirs in zip(policy, problem.transitions.dense, alternative.dense, strict=True):
        terms = zip(weights, map(exact.kl_divergence, ours, theirs), strict=True)
        means.append(total(weight * divergence for weight, divergence in terms if isinstance(divergence, Enclosure)))
    yield at_most(constant * (1 - problem.gamma) ** 4 * epsilon**2 / problem.gamma**2, maximum(means))


@claim(
    "mrpe.lemma-B.2.eq-10",
    "|V(s) − V′(s)| ≤ 2γ/(1−γ)²·E_{s'∼d(s)} TV(P^π(s), P′^π(s)), with the distance taken at the start s.",
    kind="misprint",
    expect="refuted",
    source="Appendix B.1.1, Eq. 10",
    hypotheses=["Assumption 3.1"],
    scope="Only the letter s inside the expectation: with it, the bound is 0 if the start's own row is unchanged.",
    note="Our copy has s where the expectation plainly runs over s'. Lemma B.2 is not affected.",
    witness={"problem": two_states(COIN, epsilon="1/20"), "alternative": BIASED_COIN},
    using={"printed": True},
)
@claim(
    "mrpe.lemma-B.2.eq-10.repaired",
    "|V(s) − V′(s)| ≤ ‖d(s) − d′(s)‖₁/(1−γ) ≤ 2γ/(1−γ)²·E_{s'∼d(s)} TV(P^π(s'), P′^π(s')).",
    kind="repair",
    given=problems(min_states=2),
    also={"alternative": lambda problem: alternatives(problem, keep_support=False)},
    decoy=Decoy("The same with 3/2 for 2", constant=Fraction(3, 2)),
)
def through_occupancies(
    problem: Problem, alternative: Kernel, printed: bool = False, constant: Fraction = Fraction(2)
) -> Checks:
    if printed:
        require_standing(problem)
    horizon = 1 / (1 - problem.gamma)
    for task in tasks(problem):
        other, change = task.under(alternative), task.change(alternative)
        distances = tuple(map(exact.total_variation, task.chain, other.chain))
        ours, theirs = (exact.discounted_occupancy(model.mdp, task.policy) for model in (task, other))
        for s in range(problem.states):
            bound = constant * problem.gamma * horizon**2 * (distances[s] if printed else dot(ours[s], distances))
            yield at_most(abs(change[s]), bound, f"Eq. 10 at state {s}")
            yield at_most(abs(change[s]), horizon * _distance(ours[s], theirs[s]), f"Eq. 9 at state {s}")
            yield at_most(horizon * _distance(ours[s], theirs[s]), bound, f"from Eq. 9 to Eq. 10 at state {s}")


@claim(
    "mrpe.lemma-B.3.i",
    "|ρ(s,s)| ≤ 1, because ρ(s,s) = r(s) − (1−γ)·P^π(s)·V.",
    kind="result",
    source="Lemma B.3 (I)",
    given=problems(),
    decoy=Decoy("|ρ(s,s)| ≤ 9/10", bound=Fraction(9, 10)),
)
def diagonal_bound(problem: Problem, bound: Fraction = ONE) -> Checks:
    for task in tasks(problem):
        for s, row in enumerate(task.rho):
            yield equal(row[s], task.reward[s] - (1 - problem.gamma) * dot(task.chain[s], task.value), f"state {s}")
            yield at_most(abs(row[s]), bound, f"state {s}")


@claim(
    "mrpe.lemma-B.3.ii",
    "|ρ(s,s')| ≤ sp(V), and so |ρ(s,s')| ≤ 1/(1−γ).",
    kind="result",
    source="Lemma B.3 (II)",
    given=problems(),
    decoy=Decoy("The same with 9/10 of the span", share=Fraction(9, 10)),
)
def span_bound(problem: Problem, share: Fraction = ONE) -> Checks:
    for task in tasks(problem):
        yield at_most(max(task.norms), share * exact.span(task.value))
        yield at_most(exact.span(task.value), 1 / (1 - problem.gamma))


@claim(
    "mrpe.lemma-B.3.iii",
    "|ρ(s,s') − ρ(s',s)| ≤ |r(s) − r(s')| + (1+γ)·TV(P^π(s), P^π(s'))·sp(V).",
    kind="result",
    source="Lemma B.3 (III)",
    given=problems(min_states=2),
    decoy=Decoy("The same with 1 + γ/2 for 1 + γ", share=Fraction(1, 2)),
)
def asymmetry(problem: Problem, share: Fraction = ONE) -> Checks:
    require_small(problem, 20)
    for task in tasks(problem):
        scale = (1 + share * problem.gamma) * exact.span(task.value)
        for s, j in combinations(range(problem.states), 2):
            bound = abs(task.reward[s] - task.reward[j]) + scale * exact.total_variation(task.chain[s], task.chain[j])
            yield at_most(abs(task.rho[s][j] - task.rho[j][s]), bound, f"states {s} and {j}")


def _with_dispersion(problem: Problem) -> list[tuple[Task, Fraction]]:
    found = [
        (task, exact.dispersion(task.mdp, task.policy, task.reward)) for task in tasks(problem) if any(task.reward)
    ]
    require(found, "r ≠ 0, so that λ is defined")
    return found


@claim(
    "mrpe.lemma-B.4.1",
    "V(s') ≥ λ·V(s) for all s and s'. Also 0 ≤ λ ≤ 1 and sp(V) = (1−λ)·max V.",
    kind="result",
    source="Lemma B.4 (1)",
    hypotheses=["r ≠ 0, so that λ is defined"],
    given=problems(),
    decoy=Decoy("The same with 11λ/10", factor=Fraction(11, 10)),
)
def dispersion(problem: Problem, factor: Fraction = ONE) -> Checks:
    for task, spread in _with_dispersion(problem):
        yield holds(0 <= spread <= 1, "0 ≤ λ ≤ 1")
        yield equal(exact.span(task.value), (1 - spread) * max(task.value), "the span")
        yield at_most(factor * spread * max(task.value), min(task.value))


@claim(
    "mrpe.lemma-B.4.2",
    "max V − V(s') < (1−λ)·max V at every state s'.",
    kind="misprint",
    expect="refuted",
    source="Lemma B.4 (2)",
    hypotheses=["Assumption 3.1", "r ≠ 0, so that λ is defined"],
    scope="Only the strict sign: the two sides are equal where V is smallest, on every instance.",
    note="Our copy has <, and the lemma's own proof has ≤. Nothing uses the strict form.",
    witness={"problem": two_states(STAY_SWITCH)},
    using={"printed": True},
)
@claim(
    "mrpe.lemma-B.4.2.repaired",
    "max V − V(s') ≤ (1−λ)·max V at every state s'.",
    kind="repair",
    hypotheses=["r ≠ 0, so that λ is defined"],
    given=problems(),
    decoy=Decoy("The same with 9/10 of the right side", share=Fraction(9, 10)),
)
def distance_from_the_top(problem: Problem, printed: bool = False, share: Fraction = ONE) -> Checks:
    if printed:
        require_standing(problem)
    for task, spread in _with_dispersion(problem):
        for s, entry in enumerate(task.value):
            yield (below if printed else at_most)(
                max(task.value) - entry, share * (1 - spread) * max(task.value), f"state {s}"
            )


@claim(
    "mrpe.lemma-B.5",
    "−(1−λγ)/(1−γ) ≤ ρ(s,s') ≤ max(1, (1−λ)/(1−γ)); and |ρ(s,s')| ≤ 2 if λ = γ.",
    kind="result",
    source="Lemma B.5",
    hypotheses=["r ≠ 0, so that λ is defined"],
    scope="The last part is checked for every λ ≥ γ.",
    given=problems(),
    decoy=Decoy("The same with 9/10 of each bound", share=Fraction(9, 10)),
)
def dispersion_bounds(problem: Problem, share: Fraction = ONE) -> Checks:
    gamma = problem.gamma
    for task, spread in _with_dispersion(problem):
        yield at_most(-min(map(min, task.rho)), share * (1 - spread * gamma) / (1 - gamma), "from below")
        yield at_most(max(map(max, task.rho)), share * max(ONE, (1 - spread) / (1 - gamma)), "from above")
        if spread >= gamma:
            yield at_most(max(task.norms), 2, "at λ ≥ γ")


@claim(
    "mrpe.lemma-B.5.sharp",
    "|ρ(s,s')| ≤ (1−λ)/(1−γ), which is at most 1 when λ ≥ γ.",
    hypotheses=["r ≠ 0, so that λ is defined"],
    given=problems(),
    decoy=Decoy("The same with 9/10 of the bound", share=Fraction(9, 10)),
)
def sharp_dispersion_bound(problem: Problem, share: Fraction = ONE) -> Checks:
    for task, spread in _with_dispersion(problem):
        yield at_most(max(task.norms), share * (1 - spread) / (1 - problem.gamma))


def _diagonal(rho: Matrix) -> Vector:
    return tuple(row[s] for s, row in enumerate(rho))


@claim(
    "mrpe.lemma-B.6",
    "diag(ρ) = (I − P^π)·(I − γP^π)⁻¹·r.",
    kind="result",
    source="Lemma B.6",
    given=problems(),
    decoy=Decoy("The same with I − γP^π as the first factor", power=1),
)
def diagonal_formula(problem: Problem, power: int = 0) -> Checks:
    for task in tasks(problem):
        scaled = (tuple(problem.gamma**power * mass for mass in row) for row in task.chain)
        operator = product(
            tuple(map(difference, identity(problem.states), scaled)), exact.resolvent(task.mdp, task.policy)
        )
        yield equal(_diagonal(task.rho), [dot(row, task.reward) for row in operator])


@claim(
    "mrpe.extra.closed-forms",
    "Lemma B.6, ρ(s) = Γ(s)·r and Γ(s)·1 = 0 hold identically in γ, the transitions and the rewards.",
    expect="proved",
    scope="Symbolic, for S ≤ 2.",
    cases=[{"states": states} for states in (1, 2)],
    decoy=Decoy("The same with γ·P^π in Lemma B.6", power=1),
)
def identities(states: int, power: int = 0) -> Checks:
    import sympy

    gamma, reward = sympy.Symbol("gamma"), sympy.symbols(f"r:{states}")
    free = [[sympy.Symbol(f"p{s}{j}") for j in range(1, states)] for s in range(states)]
    forms = exact.ClosedForms([[1 - sum(row), *row] for row in free], gamma)
    rho, r = forms.deviation(reward), sympy.Matrix(reward)
    diagonal = (sympy.eye(states) - gamma**power * forms.chain) * forms.resolvent * r
    for s in range(states):
        operator = forms.deviation_operator(s)
        yield identical(rho[s, s], diagonal[s], f"Lemma B.6 at state {s}")
        for j in range(states):
            yield identical(rho[s, j], operator.row(j).dot(r), f"ρ({s},{j})")
            yield identical(sum(operator.row(j)), 0, f"row {j} of Γ({s})")


@claim(
    "mrpe.prop-B.7",
    "diag(ρ) = 0 exactly when r is in the span of the closed classes' absorption probabilities.",
    kind="result",
    source="Proposition B.7",
    scope="Each instance covers all real rewards: the absorption probabilities are independent, lie in the kernel of "
    "the linear map from r to diag(ρ), and are as many as its dimension.",
    given=problems(max_states=5),
    decoy=Decoy("The same with the classes' indicators", indicators=True),
)
def zero_diagonal(problem: Problem, indicators: bool = False) -> Checks:
    require_small(problem, 40)
    for target in problem.targets:
        chain = exact.chain(problem.mdp, target.actions)
        basis = exact.absorption_probabilities(chain)
        if indicators:
            basis = tuple(
                tuple(Fraction(s in members) for s in range(len(chain))) for members in exact.closed_classes(chain)
            )
        for i, rho in enumerate(exact.deviations(problem.mdp, target.policy, basis)):
            yield equal(sup_norm(_diagonal(rho)), 0, f"the diagonal for class {i}")
        images = map(_diagonal, exact.deviations(problem.mdp, target.policy, identity(problem.states)))
        yield equal((rank(basis), problem.states - rank(images)), (len(basis), len(basis)), "the dimensions")


@claim(
    "mrpe.prop-B.7.gloss",
    "ρ(s,s) = 0 if the reward is constant on each closed class.",
    kind="remark",
    expect="refuted",
    source="The sentence after Proposition B.7",
    hypotheses=["Assumption 3.1", "r is constant on each closed class"],
    scope="Only at transient states, whose rewards must also match their absorption probabilities.",
    note="The sentence paraphrases the proposition, which stands. No proof uses the paraphrase.",
    witness={"problem": two_states(STAY_SWITCH, [(1, 0)]), "levels": (ONE, ZERO)},
    using={"printed": True},
)
@claim(
    "mrpe.prop-B.7.gloss.repaired",
    "If the reward is constant on each closed class, then ρ(s,s) = 0 at every recurrent state.",
    kind="repair",
    hypotheses=["r is constant on each closed class"],
    given=problems(min_states=2),
    also={"levels": lambda problem: reward_vectors(problem.states)},
    decoy=Decoy("The same at every state", everywhere=True),
)
def constant_on_classes(problem: Problem, levels: Vector, printed: bool = False, everywhere: bool = False) -> Checks:
    if printed:
        require_standing(problem)
    for target in problem.targets:
        classes = exact.closed_classes(exact.chain(problem.mdp, target.actions))
        leader = {s: members[0] for members in classes for s in members}
        reward = [levels[leader.get(s, s)] for s in range(problem.states)]
        rho = exact.deviation(problem.mdp, target.policy, reward)
        for s in range(problem.states) if printed or everywhere else leader:
            yield equal(rho[s][s], 0, f"ρ({s},{s})")
