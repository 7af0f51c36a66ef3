"""Section 6 and Appendix C: the construction behind the lower bound, checked exactly."""

from fractions import Fraction
from itertools import combinations, product
from typing import Final

from hypothesis import strategies as st

from pacmdp import Decoy, EpisodicProblem, at_most, claim, equal, exact, holds, require
from pacmdp.checking.strategies.episodic import lower_bound_problems, nearby_policies
from pacmdp.checking.strategies.numbers import one_of_fractions
from pacmdp.exact import episodic
from pacmdp.model.episodic_mdp import EpisodicPolicy, Table, action_laws, uniform_episodic_policy
from pacmdp.model.lower_bound import LowerBoundInstance, single_state
from pacmdp.numeric.rational import ONE, ZERO, Matrix, Vector, dot, unit_vector
from pacmdp_claims.rfe.premises import Checks

FAMILY: Final = ["h' ≤ H/4", "the amplitude is at most 1/(8H)"]
EXAMPLES: Final = 30
SMALLEST: Final = EpisodicProblem(lower_bound=LowerBoundInstance(2, 3, 4, sink_rewards=[1] * 4))


def _instance(problem: EpisodicProblem) -> LowerBoundInstance:
    hard = problem.lower_bound
    require(4 * (hard.exit_stage + 1) <= hard.horizon, FAMILY[0])
    require(8 * hard.horizon * hard.amplitude <= 1, FAMILY[1])
    return hard


def _near_the_route(problem: EpisodicProblem) -> st.SearchStrategy[Table]:
    hard = problem.lower_bound
    return st.integers(0, hard.actions - 1).flatmap(lambda a: nearby_policies(hard.route_policy(a), hard.actions))


def _single_state_values(tilts: Matrix, amplitude: Fraction, sink_rewards: Vector) -> Vector:
    """What each action earns in the problem of Section C.2."""
    mdp = single_state(tilts, amplitude)
    rewards = mdp.sizes.tabulate(lambda h, s, a: sink_rewards[s - 1] if h and s else ZERO)
    return episodic.optimal_values(mdp, rewards).q[0][0]


@claim(
    "rfe.prop-3.2",
    "The reduction behind the lower bound, not the bound itself: each pair of an exit time and a leaf embeds a "
    "single-state problem, scaled by the m = H − h' − l_end stages in a sink. V* = h' + 1 + m·(its value), and a "
    "policy loses at least 7/8 if it misses the leaf, and m times its loss in that problem if it does not.",
    kind="result",
    source="Proposition 3.2, Section C.3",
    hypotheses=FAMILY,
    scope="The proposition, Ω(S²AH³/ε²) episodes, is asymptotic. Checked exactly: this reduction, and Lemmas C.7 to "
    "C.9. Not checked: the cited single-state bound, and the sum over exit times, which the paper asserts.",
    note="The rate needs an amplitude of order ε/H, where Definition C.5 fixes 1/(8H): see rfe.prop-3.2.amplitude.",
    given=lower_bound_problems(),
    also={"policy": _near_the_route},
    decoy=Decoy("The same with m + 1 times the loss", extra_stages=1),
    examples=EXAMPLES,
)
def reduction(problem: EpisodicProblem, policy: EpisodicPolicy, extra_stages: int = 0) -> Checks:
    hard = _instance(problem)
    arrival = hard.exit_stage + hard.depth
    remaining = hard.horizon - 1 - arrival
    earnings = _single_state_values(hard.tilts[arrival][hard.leaf], hard.amplitude, hard.sink_rewards)
    best = episodic.optimal_values(hard.mdp, hard.rewards).expected_return
    yield equal(best, hard.exit_stage + 2 + remaining * max(earnings), "V*")
    at_leaf = episodic.occupancy(hard.mdp, policy)[arrival][hard.leaf_states[hard.leaf]]
    embedded = dot(at_leaf, [max(earnings) - earned for earned in earnings])
    least = Fraction(7, 8) * (1 - sum(at_leaf)) + (remaining + extra_stages) * embedded
    yield at_most(least, best - episodic.policy_values(hard.mdp, hard.rewards, policy).expected_return)


@claim(
    "rfe.prop-3.2.amplitude",
    "A policy that keeps to the route, with any action at the leaf, loses at most H times the amplitude. So at the "
    "printed 1/(8H) the family needs no samples for ε ≥ 1/8.",
    hypotheses=FAMILY,
    note="Proposition 3.2 is not refuted: an amplitude of order ε/H is the evident intent.",
    given=lower_bound_problems(),
    decoy=Decoy("The same with a tenth of that", share=Fraction(1, 10)),
    examples=EXAMPLES,
)
def amplitude_caps_the_loss(problem: EpisodicProblem, share: Fraction = ONE) -> Checks:
    hard = _instance(problem)
    best = episodic.optimal_values(hard.mdp, hard.rewards).expected_return
    for a in range(hard.actions):
        earned = episodic.policy_values(hard.mdp, hard.rewards, hard.route_policy(a)).expected_return
        yield at_most(best - earned, share * hard.horizon * hard.amplitude, f"leaf action {a}")


@claim(
    "rfe.lemma-C.1",
    "Learning the single-state problem to accuracy ε/12 for every reward takes nA/ε² episodes in expectation.",
    kind="result",
    expect="undecided",
    source="Lemma C.1, cited from Jin et al. (2020b)",
    scope="Checked exactly: rows lie within ε/(2n) of uniform, one sample carries at most ε² nats, and the reward on "
    "an action's likelier sinks puts another action behind by ε times the share of them that it lacks.",
    note="The lemma is cited, and bounds every algorithm. Only its finite ingredients are checked, and not its "
    "constant 1.",
    given=st.integers(1, 4).flatmap(lambda n: st.tuples(*[st.permutations([1, -1] * n).map(tuple)] * 3)),
    also={"epsilon": lambda _: one_of_fractions("1/2", "1", "1/10", "1/1000")},
    examples=40,
)
def single_state_ingredients(tilts: Matrix, epsilon: Fraction) -> Checks:
    sinks, marked = len(tilts[0]), tuple(Fraction(lean > 0) for lean in tilts[0])
    earnings = _single_state_values(tilts, epsilon, marked)
    for a, row in enumerate(single_state(tilts, epsilon).transitions[0].dense[0]):
        yield at_most(max(abs(p - Fraction(1, sinks)) for p in row[1:]), epsilon / sinks)
        yield at_most(exact.kl_divergence(row[1:], [Fraction(1, sinks)] * sinks), epsilon**2)
        lacking = dot(marked, [lean < 0 for lean in tilts[a]])
        yield equal(earnings[0] - earnings[a], epsilon * lacking / sum(marked))


@claim(
    "rfe.def-C.3",
    "On 4n − 1 states, the classes stay, up and down let a policy leave the root at any time and reach any leaf "
    "l_end = log₂ n steps later. The leaves' rows lie within ε₀/(2n) of uniform.",
    kind="step",
    source="Definitions C.2, C.3 and C.5",
    hypotheses=["A ≥ 3; with two actions the root is a gate above the tree, which adds one state and one step"],
    given=lower_bound_problems(),
    decoy=Decoy("The same with no gate for two actions", gate=False),
    examples=EXAMPLES,
)
def construction(problem: EpisodicProblem, gate: bool = True) -> Checks:
    hard = problem.lower_bound
    added, sinks = int(gate and hard.actions == 2), 2 * hard.leaves
    yield equal(hard.mdp.sizes.states, 4 * hard.leaves - 1 + added, "states")
    mu, arrival = (
        episodic.occupancy(hard.mdp, hard.route_policy()),
        hard.exit_stage + hard.leaves.bit_length() - 1 + added,
    )
    yield equal([sum(layer[0]) for layer in mu], [int(h <= hard.exit_stage) for h in range(hard.horizon)], "the root")
    yield equal(sum(mu[arrival][hard.leaf_states[hard.leaf]]), 1, "the leaf")
    for kernel, s in product(hard.mdp.transitions, hard.leaf_states):
        farthest = max(abs(row[x] - Fraction(1, sinks)) for row in kernel.dense[s] for x in hard.sink_states)
        yield at_most(farthest, hard.amplitude / sinks)


@claim(
    "rfe.sec-6.gap",
    "The deterministic part pays at most h' + 1. A wrong action at the root, at any time up to h', costs at least 1; "
    "in fact 15/8.",
    kind="step",
    source="Section 6, and (*) in the proof of Lemma C.8",
    hypotheses=FAMILY,
    given=lower_bound_problems(),
    decoy=Decoy("The same with a cost of 2", cost=Fraction(2)),
    examples=EXAMPLES,
)
def wrong_exit_costs(problem: EpisodicProblem, cost: Fraction = Fraction(15, 8)) -> Checks:
    hard = _instance(problem)
    before_sinks = hard.sizes.tabulate(lambda h, s, a: ZERO if s in hard.sink_states else hard.rewards[h][s][a])
    yield equal(episodic.optimal_values(hard.mdp, before_sinks).expected_return, hard.exit_stage + 2)
    best = episodic.optimal_values(hard.mdp, hard.rewards)
    for h, a in product(range(hard.exit_stage + 1), range(hard.actions)):
        if a not in hard.correct_actions(h):
            yield at_most(cost, best.v[h][0] - best.q[h][0][a], f"stage {h}, action {a}")


@claim(
    "rfe.lemma-C.7",
    "The events 'at the root, and the action is not optimal' at two different times are disjoint.",
    kind="result",
    expect="refuted",
    source="Lemma C.7",
    hypotheses=FAMILY,
    using={"all_times": True},
    witness={"problem": SMALLEST},
    scope="It fails only when a time is after h': staying is a mistake at h', and can be one again later.",
    note="Lemma C.8 uses only times up to h'.",
)
@claim(
    "rfe.lemma-C.7.repaired",
    "Up to time h' those events are disjoint, and one of them happens unless the policy exits correctly at h'.",
    kind="repair",
    hypotheses=FAMILY,
    scope="Checked under the uniform policy, which gives every possible episode a positive probability.",
    given=lower_bound_problems(),
    decoy=Decoy("The same at all times", all_times=True),
    examples=EXAMPLES,
)
def mistakes_are_disjoint(problem: EpisodicProblem, all_times: bool = False) -> Checks:
    hard = _instance(problem)
    events, uniform = episodic.root_events(hard.mdp, hard.rewards), uniform_episodic_policy(hard.sizes)
    early = range(hard.exit_stage + 1)
    for i, j in combinations(range(hard.horizon) if all_times else early, 2):
        both = {i: events[i].mistaken, j: events[j].mistaken}
        yield equal(episodic.event_probability(hard.mdp, uniform, both), 0, f"stages {i} and {j}")
    partition = [{h: events[h].mistaken} for h in early] + [{hard.exit_stage: events[hard.exit_stage].optimal}]
    yield equal(sum(episodic.event_probability(hard.mdp, uniform, event) for event in partition), 1)


@claim(
    "rfe.lemma-C.8",
    "An ε-optimal policy exits correctly at h' with probability at least 1 − ε, and its gap from the root at h' is at "
    "most ε/(1 − ε) ≤ 1/4.",
    kind="result",
    source="Lemma C.8",
    hypotheses=[*FAMILY, "ε ≤ 1/5"],
    given=lower_bound_problems(),
    also={"policy": _near_the_route},
    decoy=Decoy("The same with probability 1 − ε/3", share=Fraction(1, 3)),
    examples=EXAMPLES,
)
def good_policies_exit_on_time(problem: EpisodicProblem, policy: EpisodicPolicy, share: Fraction = ONE) -> Checks:
    hard = _instance(problem)
    best, own = episodic.optimal_values(hard.mdp, hard.rewards), episodic.policy_values(hard.mdp, hard.rewards, policy)
    epsilon, h = best.expected_return - own.expected_return, hard.exit_stage
    require(5 * epsilon <= 1, "ε ≤ 1/5")
    on_time = episodic.event_probability(hard.mdp, policy, {h: episodic.root_events(hard.mdp, hard.rewards)[h].optimal})
    yield at_most(1 - on_time, share * epsilon, "the chance of a wrong exit")
    yield at_most(best.v[h][0] - own.v[h][0], epsilon / (1 - epsilon), "the gap at h'")


@claim(
    "rfe.lemma-C.8.step-I",
    "Given that the policy is at the root at h' and acts optimally there, its losses V* − Q* sum to its gap at h'.",
    kind="step",
    expect="refuted",
    source="Lemma C.8, expression (I)",
    hypotheses=[*FAMILY, "ε ≤ 1/5"],
    using={"given_optimal": True},
    witness={"problem": SMALLEST, "policy": (((ZERO, Fraction(9, 10), Fraction(1, 10)),) * 7, *[(1,) * 7] * 3)},
    scope="It fails for a policy that is stochastic at h': the gap counts wrong actions that the condition excludes.",
    note="Conditioning on the root alone repairs the step, and Lemma C.8 stands.",
)
@claim(
    "rfe.lemma-C.8.step-I.repaired",
    "The same holds given only that the policy is at the root at h'.",
    kind="repair",
    hypotheses=FAMILY,
    given=lower_bound_problems(),
    also={"policy": _near_the_route},
    decoy=Decoy("The same given an optimal action too", given_optimal=True),
    examples=EXAMPLES,
)
def conditional_losses(problem: EpisodicProblem, policy: EpisodicPolicy, given_optimal: bool = False) -> Checks:
    hard = _instance(problem)
    best, h = episodic.optimal_values(hard.mdp, hard.rewards), hard.exit_stage
    require(not given_optimal or 5 * episodic.suboptimality(hard.mdp, hard.rewards, policy) <= 1, "ε ≤ 1/5")
    laws, allowed = action_laws(policy, hard.sizes), best.best_actions[h][0] if given_optimal else range(hard.actions)
    kept = [p if a in allowed else ZERO for a, p in enumerate(laws[h][0])]
    require(any(kept), "the condition has positive probability")
    # To be at the root at h' is to have stayed there so far.
    stay = [(unit_vector(hard.actions, 0),) * hard.sizes.states] * h
    conditioned = [*stay, ([p / sum(kept) for p in kept], *laws[h][1:]), *laws[h + 1 :]]
    losses = hard.sizes.tabulate(lambda h, s, a: best.v[h][s] - best.q[h][s][a])
    gap = best.v[h][0] - episodic.policy_values(hard.mdp, hard.rewards, policy).v[h][0]
    yield equal(episodic.inner_product(episodic.occupancy(hard.mdp, conditioned), losses), gap)


@claim(
    "rfe.lemma-C.9",
    "An episode that leaves the root at time h meets a leaf at time h + l_end and at no other, and all its other "
    "transitions are deterministic.",
    kind="result",
    source="Lemma C.9",
    hypotheses=["no action stays put below the root, as Definition C.3 says"],
    scope="Checked under uniform play, which gives every possible episode a positive probability.",
    given=lower_bound_problems(),
    also={"leaving": lambda problem: st.integers(0, problem.horizon - 1)},
    decoy=Decoy("The same at time h + l_end + 1", delay=1),
    examples=EXAMPLES,
)
def one_sample_per_episode(problem: EpisodicProblem, leaving: int, delay: int = 0) -> Checks:
    hard = problem.lower_bound

    def weight(h: int, s: int, a: int) -> int:
        return int(s > 0 or h > leaving or (hard.move(0, a) == "stay") == (h < leaving))

    mu = episodic.occupancy(hard.mdp, episodic.induced_policy(hard.sizes.tabulate(weight)))
    at_a_leaf = [sum(sum(layer[s]) for s in hard.leaf_states) for layer in mu]
    yield equal(at_a_leaf, [int(h == leaving + hard.depth + delay) for h in range(hard.horizon)])
    others = (hard.mdp.transitions[h].rows[s][a] for h, s, a in hard.sizes.indices() if s not in hard.leaf_states)
    yield holds(all(len(row) == 1 for row in others), "every other row is deterministic")
