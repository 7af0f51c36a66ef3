"""Section 4.2 and Appendix B.2.1: the statements about the lower bound that need the value of T_ε or T*."""

from fractions import Fraction

from hypothesis import strategies as st

from pacmdp import Decoy, Problem, at_most, below, claim, equal, exact, holds, require
from pacmdp.checking.strategies.discounted import allocations, behaviours, navigable_allocations, problems
from pacmdp.checking.strategies.numbers import one_of_fractions
from pacmdp.model.mdp import uniform_policy
from pacmdp.numeric.enclosure import Enclosure, TooWideError
from pacmdp.numeric.rational import INF, ONE, ZERO, Infinity, Matrix, identity, mixture
from pacmdp_claims.mrpe.tasks import STAY_SWITCH, Checks, require_standing, some_state, tasks, two_states
from pacmdp_claims.mrpe.time_values import best_time, confusing_problems, optimum, rate_at, time_at


def _mixed(first: Matrix, second: Matrix, share: Fraction) -> Matrix:
    return tuple(mixture(ours, theirs, share) for ours, theirs in zip(first, second, strict=True))


@claim(
    "mrpe.thm-4.4",
    "Every (ε, δ)-PAC algorithm has liminf E[τ]/log(1/δ) ≥ T*. In finite form: expected visits n that gather "
    "kl(δ, 1−δ) against every alternative, and conserve flow to within 1, have Σn ≥ T*·(kl(δ, 1−δ) − C), where C "
    "does not depend on δ.",
    kind="result",
    source="Theorem 4.4 and Appendix B.2.1, part 2",
    hypotheses=["Assumptions 3.1 and 4.3"],
    scope="The theorem is asymptotic and about all algorithms, so its finite parts are what is checked. Here it is "
    "the passage to T*: 1/T_ε(ω) ≤ 1/T_low + Σ_s |h(s)|·|imbalance of ω at s| for allocations near navigable ones, "
    "where T_low is the certified lower end of T* and h is from its certificate. So C = Σ|h|. The claims "
    "mrpe.thm-4.4.change-of-measure, .event.repaired and .navigation check the steps that give the two conditions, "
    "on small instances.",
    given=confusing_problems(max_targets=2),
    also={
        "navigable": lambda problem: st.none() | navigable_allocations(problem, positive=True),
        "stray": allocations,
        "share": lambda _: one_of_fractions("1/10", "1/100", "1/2"),
    },
    decoy=Decoy("The same with C = 0", allowance=0),
    examples=50,
)
def passage_to_the_optimum(
    problem: Problem, navigable: Matrix | None, stray: Matrix, share: Fraction, allowance: int = 1
) -> Checks:
    require_standing(problem, confusing=True)
    best = optimum(problem)
    omega = _mixed(navigable or best.omega, stray, share)
    if not best.lower or isinstance(best.lower, Infinity):
        raise TooWideError("the search found no lower bound on T*")
    shares = sum((Fraction(witness.share) for witness in best.certificate.witnesses), ZERO)
    pairs = zip(best.certificate.potential or (), exact.flow_imbalance(problem.transitions, omega), strict=True)
    excess = sum((abs(Fraction(h) * imbalance) for h, imbalance in pairs), ZERO) / shares
    yield at_most(rate_at(problem, omega), 1 / best.lower + allowance * excess, "the information per step")


@claim(
    "mrpe.thm-4.4.irreducible",
    "An allocation that is optimal over Ω₀(M) induces an irreducible chain.",
    kind="step",
    expect="refuted",
    source="Appendix B.2.1, part 3",
    hypotheses=["Assumptions 3.1 and 4.3"],
    scope="Where the targets only play self-loops, every optimum puts no mass on any other pair, so its chain never "
    "moves. What fails is irreducibility; every state does get mass.",
    note="The remark that follows the step says that an optimum need not be irreducible without further assumptions; "
    "the witness shows that Assumption 4.3 is not enough. Theorem 4.4 does not need this step, since T* is an "
    "infimum: mrpe.thm-4.4.closure.value.",
    witness={"problem": two_states(STAY_SWITCH, epsilon="1/4")},
)
def optimum_is_irreducible(problem: Problem) -> Checks:
    """Mass m on pairs that no target plays tells nothing. If the targets' pairs are self-loops, dropping it keeps
    the flow balanced and divides the rate by 1 − m. The best rate is positive, so an optimum has m = 0.
    """
    require_standing(problem, confusing=True)
    chains = {exact.chain(problem.mdp, target.actions) for target in problem.targets}
    require(chains == {identity(problem.states)}, "the targets only play self-loops")
    require(best_time(problem).lower > 0, "T* is positive and finite")
    played = [{target.actions[s] for target in problem.targets} for s in range(problem.states)]
    support = [[Fraction(a in actions, len(actions)) for a in range(problem.actions)] for actions in played]
    yield holds(exact.is_irreducible(exact.chain(problem.mdp, support)), "the chain of an optimum is irreducible")


@claim(
    "mrpe.thm-4.4.irreducible.repaired",
    "An optimal allocation gives mass to every state: T* is finite, and T_ε(ω) is infinite if ω misses a state.",
    kind="repair",
    hypotheses=["Assumptions 3.1 and 4.3"],
    given=confusing_problems(min_actions=2, max_targets=2),
    also={"omega": allocations, "state": some_state},
    decoy=Decoy("T_ε(ω) is infinite if ω misses one action of a state", whole_state=False),
    examples=50,
)
def optimum_covers_every_state(problem: Problem, omega: Matrix, state: int, whole_state: bool = True) -> Checks:
    require_standing(problem, confusing=True)
    kept = [
        [ZERO if s == state and (whole_state or a == 0) else x for a, x in enumerate(row)]
        for s, row in enumerate(omega)
    ]
    mass = sum(map(sum, kept), ZERO)
    require(mass, "ω has mass elsewhere")
    yield below(best_time(problem), INF, "T*")
    yield equal(time_at(problem, tuple(tuple(x / mass for x in row) for row in kept)), INF, "T_ε(ω)")


@claim(
    "mrpe.thm-4.4.closure.value",
    "T_ε has the same infimum over Ω(M) as over Ω₀(M): mixing a share λ of a member of Ω(M) into ω in Ω₀(M) gives a "
    "member with T_ε at most T_ε(ω)/(1−λ), and T* over Ω(M) is at most that.",
    kind="step",
    source="Equation 3 and Appendix B.2.1, last step",
    hypotheses=["Assumptions 3.1 and 4.3", "T_ε(ω) is finite"],
    given=confusing_problems(min_actions=2),
    also={
        "navigable": lambda p: st.none() | navigable_allocations(p),
        "share": lambda _: one_of_fractions("1/2", "1/10"),
    },
    decoy=Decoy("Mixing never raises T_ε", loss=ZERO),
    examples=50,
)
def same_infimum(problem: Problem, navigable: Matrix | None, share: Fraction, loss: Fraction = ONE) -> Checks:
    require_standing(problem, confusing=True)
    omega = navigable or exact.stationary_allocations(problem.mdp, problem.targets[0].actions)[0]
    time = time_at(problem, omega)
    require(isinstance(time, Enclosure), "T_ε(ω) is finite")
    assert isinstance(time, Enclosure)
    mixed = _mixed(omega, exact.stationary_allocations(problem.mdp, uniform_policy(*problem.shape))[0], share)
    yield holds(exact.in_omega(problem.mdp, mixed), "the mixture is in Ω")
    yield at_most(time_at(problem, mixed), time / (1 - loss * share), "T_ε of the mixture")
    yield at_most(best_time(problem), time / (1 - share), "T* over Ω")


@claim(
    "mrpe.lemma-4.5.infimum",
    "If a state with ‖ρ(s)‖∞ > 2ε/γ is transient under a behaviour policy, the computed T_ε is infinite at each of "
    "that policy's stationary allocations.",
    kind="result",
    source="Lemma 4.5, restated as Lemma B.8",
    hypotheses=["some transient state has ‖ρ(s)‖∞ > 2ε/γ"],
    given=problems(min_states=2),
    also={"policy": behaviours},
    decoy=Decoy("Any transient state will do, if Alt is not empty", needs_deviation=False),
    examples=40,
)
def transient_states_cost_everything(problem: Problem, policy: Matrix, needs_deviation: bool = True) -> Checks:
    recurrent = {s for members in exact.closed_classes(exact.chain(problem.mdp, policy)) for s in members}
    norms = [task.norms[s] for task in tasks(problem) for s in range(problem.states) if s not in recurrent]
    if needs_deviation:
        require(max(norms, default=0) > 2 * problem.epsilon / problem.gamma, "some transient ‖ρ(s)‖∞ > 2ε/γ")
    else:
        require(norms and exact.alt_nonempty(problem.mdp, problem.targets[0], problem.epsilon), "Alt is not empty")
    for omega in exact.stationary_allocations(problem.mdp, policy):
        yield equal(time_at(problem, omega), INF, "T_ε")
