"""Section 5 and Appendix C: the statements about MR-NaS that need no run."""

from fractions import Fraction
from math import comb, factorial, prod

from hypothesis import strategies as st

from pacmdp import Decoy, Kernel, Problem, at_most, certified, claim, equal, exact, holds, require, riverswim
from pacmdp.checking.strategies.discounted import EXACT_KINDS, allocations, problems
from pacmdp.checking.strategies.numbers import one_of_fractions, proportions, sixteenths
from pacmdp.model.arrays import Counts
from pacmdp.model.mdp import uniform_policy
from pacmdp.numeric.enclosure import exceeds, exp, log
from pacmdp.numeric.rational import INF, ONE, Infinity, Matrix
from pacmdp_claims.mrpe.tasks import COIN, STAY_SWITCH, Checks, rational_deviations, require_standing, two_states

_SEVERAL_POLICIES = problems(max_states=3, max_actions=3, max_targets=4, kinds=("one", "free"), communicating=True)
_COUNTING = (
    "A unique minimiser is a vertex of the linear program for U*, so at most S−1 of its entries exceed their demands. "
    "With K positive demands it has at most K + S − 1 positive entries, and K ≤ S·|Π|."
)


@claim(
    "mrpe.assumption-5.1",
    "Assumption 5.1 (U has one minimiser, positive at every pair) can hold, but if K > 0 pairs have a positive "
    "demand, only when K + S − 1 ≥ S·A; and so only with at least as many target policies as actions.",
    source="Assumption 5.1",
    hypotheses=["Assumption 5.1", "K > 0: some reward is not constant"],
    note=_COUNTING,
    given=_SEVERAL_POLICIES,
    decoy=Decoy("It needs a positive demand at every pair", spare=0),
    examples=60,
)
def needs_many_policies(problem: Problem, spare: int = 1) -> Checks:
    require(certified.meets_assumption_5_1(problem), "Assumption 5.1")
    demanded = sum(exceeds(need, 0) for row in exact.demands(problem, certified.deviations(problem)) for need in row)
    require(demanded, "K > 0: some reward is not constant")
    yield at_most(problem.states * problem.actions, demanded + spare * (problem.states - 1), "S·A against K + S − 1")
    yield at_most(problem.actions, len({target.policy for target in problem.targets}), "A against |Π|")


@claim(
    "mrpe.assumption-5.1.few-policies",
    "Assumption 5.1 holds for some problem with fewer target policies than actions.",
    expect="vacuous",
    source="Assumption 5.1",
    hypotheses=["|Π| < A"],
    scope="Only with fewer policies than actions: a single policy with A ≥ 2, or the NArms experiments. There the "
    "rate of Theorem 5.2 is silent. Elsewhere the assumption can hold.",
    note=_COUNTING + " The cases confirm this with the exact test of the assumption. The paper makes the assumption "
    "to simplify its analysis, and points to regularisation or tracking for the case of several optima.",
    given=problems(
        max_states=3, min_actions=2, max_actions=3, max_targets=2, kinds=("one", "free"), communicating=True
    ),
    decoy=Decoy("It cannot hold with as many policies as actions either", allowance=1),
    examples=60,
)
def few_policies(problem: Problem, allowance: int = 0) -> Checks:
    require(len({target.policy for target in problem.targets}) < problem.actions + allowance, "|Π| < A")
    yield holds(not certified.meets_assumption_5_1(problem), "Assumption 5.1 fails")


@claim(
    "mrpe.assumption-5.1.boundary",
    "Under Assumptions 3.1 and 4.3, the minimiser of U can lie on the boundary, and induce a policy that never "
    "changes state.",
    expect="proved",
    scope="Two states with actions stay and switch; the target stays.",
    cases=[{"problem": two_states(STAY_SWITCH)}],
    decoy=Decoy("The same when the target switches", problem=two_states(STAY_SWITCH, [(1, 1)])),
)
def on_the_boundary(problem: Problem) -> Checks:
    require_standing(problem, confusing=True)
    policy = exact.induced_policy(certified.optimal_allocation(problem).omega)
    yield equal(exact.closed_classes(exact.chain(problem.mdp, policy)), ((0,), (1,)), "the closed classes")


@claim(
    "mrpe.assumption-5.1.nonunique",
    "Under Assumptions 3.1 and 4.3, U can have several minimisers.",
    expect="proved",
    scope="Two states and two actions, every row (1/4, 3/4).",
    cases=[{"share": Fraction(0)}, {"share": Fraction(1, 2)}],
    decoy=Decoy("The spare action may take 3/5 of the mass as well", share=Fraction(3, 5)),
)
def several_minimisers(share: Fraction) -> Checks:
    problem = two_states(Kernel([[["1/4", "3/4"]] * 2] * 2))
    require_standing(problem, confusing=True)
    omega = [["1/4", 0], [Fraction(3, 4) - share, share]]
    yield holds(exact.is_navigable(problem.mdp, omega), "ω is navigable")
    yield equal(exact.relaxed_time(problem, omega), certified.optimal_allocation(problem).value, "U against U*")


@claim(
    "mrpe.prose-5.induced-policy",
    "Playing ω*(s,a)/Σ_b ω*(s,b) has ω* as its only stationary allocation.",
    kind="remark",
    source="Section 5, the sampling rule",
    hypotheses=["the induced chain is irreducible, as it is under Assumptions 3.1 and 5.1"],
    given=_SEVERAL_POLICIES,
    decoy=Decoy("The same for a reducible induced chain", needs_irreducible=False),
    examples=60,
)
def induced_policy(problem: Problem, needs_irreducible: bool = True) -> Checks:
    omega = certified.optimal_allocation(problem).omega
    policy = exact.induced_policy(omega)
    require(
        exact.is_irreducible(exact.chain(problem.mdp, policy)) or not needs_irreducible,
        "the induced chain is irreducible",
    )
    yield equal(exact.stationary_allocations(problem.mdp, policy), (omega,))


def _small_counts(problem: Problem) -> st.SearchStrategy[Counts]:
    row = sixteenths(problem.states).map(lambda levels: tuple(max(0, level - 7) ** 2 for level in levels))
    return st.tuples(*[st.tuples(*[row] * problem.actions)] * problem.states)


@claim(
    "mrpe.algorithm-1.empty",
    "Once every pair is tried, line 2 of Algorithm 1 has a solution: Ω(M_t) is not empty and U*(M_t) is finite.",
    kind="step",
    expect="refuted",
    source="Algorithm 1, line 2",
    hypotheses=["Assumptions 3.1, 4.3 and 5.1", "M_t holds raw frequencies"],
    scope="Early on, M_t need not communicate although M does. In the witness, the run has gone from state 0 to "
    "state 1 and stayed there once.",
    note="That phase needs a fallback; the authors' code smooths its counts. No bound is affected.",
    witness={"problem": two_states(COIN), "counts": (((0, 1),), ((0, 1),))},
    using={"printed": True},
)
@claim(
    "mrpe.algorithm-1.empty.repaired",
    "Whenever M_t communicates, Ω(M_t) is not empty and U*(M_t) is finite.",
    kind="repair",
    hypotheses=["M_t communicates"],
    given=problems(min_states=2, max_targets=2),
    also={"counts": _small_counts},
    decoy=Decoy("The same for every M_t", needs_communication=False),
    examples=50,
)
def planning_is_possible(
    problem: Problem, counts: Counts, printed: bool = False, needs_communication: bool = True
) -> Checks:
    empirical = exact.empirical_problem(problem.replace(counts=counts))
    if printed:
        require_standing(problem, confusing=True)
        require(certified.meets_assumption_5_1(problem), "Assumption 5.1")
    else:
        require(exact.is_communicating(empirical.mdp) or not needs_communication, "M_t communicates")
    yield holds(not isinstance(certified.optimal_allocation(empirical).value, Infinity), "U*(M_t) is finite")
    spread = exact.stationary_allocations(empirical.mdp, uniform_policy(*problem.shape))[0]
    yield holds(exact.in_omega(empirical.mdp, spread), "Ω(M_t) is not empty")


@claim(
    "mrpe.thm-5.2.smoothing",
    "The PAC guarantee of Theorem 5.2 also holds when M_t adds one pseudo-count to every transition.",
    kind="extra",
    expect="undecided",
    source="Theorem 5.2, with the estimator of the authors' code",
    note="The paper does not claim this. Its proof does not cover it, because KL(M_t‖M) is then infinite wherever P "
    "has a zero; the case confirms that. We know of no run that breaks the guarantee.",
)
def smoothing() -> Checks:
    observed = [[[1000 * int(mass) for mass in row] for row in state] for state in STAY_SWITCH.dense]
    smoothed = [[[count + 1 for count in row] for row in state] for state in observed]
    rates = [
        exact.information_rate(exact.empirical_kernel(n), STAY_SWITCH, [["1/4"] * 2] * 2) for n in (observed, smoothed)
    ]
    yield equal(rates, (0, INF), "the divergence without and with smoothing")


@claim(
    "mrpe.thm-5.2.threshold",
    "With probability at least 1−δ, Σ N_t(s,a)·KL(M_t‖M)(s,a) stays below β(N_t, δ) at all times.",
    kind="step",
    source="Appendix C.1",
    hypotheses=["S ≥ 2"],
    scope="The product over pairs of the uniform Dirichlet mixtures of likelihood ratios is a martingale, so Ville's "
    "inequality leaves one thing to check: the maximum likelihood exceeds the mixture by at most δ·exp(β).",
    note="The paper cites a bound for one row. The sum over pairs follows by multiplying the rows' mixtures.",
    given=problems(min_states=2, max_states=3),
    also={"observed": _small_counts, "delta": lambda _: proportions()},
    decoy=Decoy("The same with half of the sum in β", share=Fraction(1, 2)),
)
def threshold(problem: Problem, observed: Counts, delta: Fraction, share: Fraction = ONE) -> Checks:
    require(2 <= problem.states <= 30, "between 2 and 30 states")
    freedom, regret = problem.states - 1, ONE
    for state, frequencies in zip(observed, exact.empirical_kernel(observed).dense, strict=True):
        for row, law in zip(state, frequencies, strict=True):
            mixture = Fraction(factorial(freedom) * prod(map(factorial, row)), factorial(sum(row) + freedom))
            ratio = prod((mass**count for mass, count in zip(law, row, strict=True)), start=ONE) / mixture
            yield holds(ratio <= comb(sum(row) + freedom, freedom), "one row's ratio is at most the number of types")
            regret *= ratio
    yield at_most(log(regret), share * (exact.threshold(observed, delta) - log(1 / delta)))


@claim(
    "mrpe.thm-5.2.factor-4",
    "U at ε/2 is 4 times U at ε, and likewise U*.",
    kind="step",
    source="Appendix C.1, fact 4",
    given=problems(min_states=2, max_targets=2, kinds=EXACT_KINDS, communicating=True),
    also={"omega": allocations},
    decoy=Decoy("The same with 2 for 4", factor=2),
    examples=40,
)
def factor_four(problem: Problem, omega: Matrix, factor: int = 4) -> Checks:
    deviations, halved = rational_deviations(problem), problem.replace(epsilon=problem.epsilon / 2)
    for coarse, fine in (
        [exact.relaxed_time(asked, omega, deviations) for asked in (problem, halved)],
        [certified.optimal_allocation(asked).value for asked in (problem, halved)],
    ):
        yield equal(fine, coarse if isinstance(coarse, Infinity) else factor * coarse)


@claim(
    "mrpe.prose-C.1.forcing",
    "The forcing policy with exponent b gives every action a probability of at least N(s)^(−b)/A, and favours the "
    "least tried action. At b = 0 it is uniform.",
    kind="remark",
    source="Appendix C.1, fact 1",
    hypotheses=["N(s) ≥ 1"],
    note="Appendix C.3 prints the formula without max(1, ·), which divides by 0 when the counts are equal.",
    given=st.lists(st.sampled_from([0, 1, 2, 3, 10, 11, 100, 10**4, 10**9]), min_size=1, max_size=4).map(tuple),
    also={"exponent": lambda _: one_of_fractions("1", "1/2", "0", "1/100", "9/10")},
    decoy=Decoy("The same with N(s)^(−9b/10)", share=Fraction(9, 10)),
)
def forcing(visits: tuple[int, ...], exponent: Fraction, share: Fraction = ONE) -> Checks:
    require(any(visits), "N(s) ≥ 1")
    policy = exact.forcing_policy(visits, exponent)
    for a, probability in enumerate(policy):
        yield at_most(exp(-share * exponent * log(sum(visits))) / len(visits), probability, f"action {a}")
        if visits[a] > min(visits):
            yield at_most(probability, policy[visits.index(min(visits))], f"action {a} against the least tried")


@claim(
    "mrpe.prose-C.2.riverswim",
    "Reaching the end of RiverSwim is exponentially hard for the uniform policy: at p = 0.7 its stationary mass "
    "falls by a factor of 49/73 from each interior state to the next.",
    kind="remark",
    expect="proved",
    source="Appendix C.2",
    scope="For the paper's sizes: 15, 20 and 30 states.",
    cases=[{"size": size} for size in (15, 20, 30)],
    decoy=Decoy("It falls by a factor of 2/3", ratio=Fraction(2, 3)),
)
def riverswim_decay(size: int, ratio: Fraction = Fraction(49, 73)) -> Checks:
    (law,) = exact.stationary_laws(exact.uniform_chain(riverswim(size)))
    for s in range(1, size - 2):
        yield equal(law[s + 1] / law[s], ratio, f"from state {s}")
