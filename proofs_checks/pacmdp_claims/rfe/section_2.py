"""Section 2: values, occupancy measures and online mirror descent."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Final

from hypothesis import strategies as st

from pacmdp import Decoy, EpisodicProblem, at_most, claim, equal, holds
from pacmdp.checking.strategies.episodic import episodic_problems
from pacmdp.checking.strategies.numbers import laws, one_of_fractions, reward_vectors
from pacmdp.exact import episodic
from pacmdp.model.episodic_mdp import EpisodicMDP, EpisodicPolicy, action_laws
from pacmdp.numeric.enclosure import Real, maximum, minimum, total
from pacmdp.numeric.rational import ONE, ZERO, Matrix, Vector
from pacmdp_claims.rfe.premises import Checks, some_policy, trajectories

HALF: Final = Fraction(1, 2)
BAND: Final = (Fraction(2, 5), Fraction(3, 5))
"""A confidence interval for one entry of a row with two next states."""


@claim(
    "rfe.def-value",
    "The Bellman recursion gives the mean reward over all episodes, which is ⟨μ^π, r⟩. The greedy policy attains "
    "V* ≥ V^π, and the gap of π is Σ μ^π·(V* − Q*).",
    kind="remark",
    source="Section 2",
    given=episodic_problems(),
    also={"policy": some_policy},
    decoy=Decoy("The same with the optimal policy's occupancy in the last sum", under_optimum=True),
    examples=80,
)
def values(problem: EpisodicProblem, policy: EpisodicPolicy, under_optimum: bool = False) -> Checks:
    mdp, r = problem.mdp, problem.rewards
    own, best = episodic.policy_values(mdp, r, policy), episodic.optimal_values(mdp, r)
    episodes = trajectories(mdp, policy)
    mean = sum(mass * sum(r[h][s][a] for h, (s, a, _) in enumerate(path)) for mass, path in episodes)
    yield equal(own.expected_return, mean, "enumerated episodes")
    yield equal(episodic.inner_product(episodic.occupancy(mdp, policy), r), mean, "⟨μ, r⟩")
    yield equal(episodic.policy_values(mdp, r, best.greedy_policy).v, best.v, "the greedy policy")
    yield holds(all(own.q[h][s][a] <= best.q[h][s][a] for h, s, a in mdp.sizes.indices()), "Q^π ≤ Q*")
    mu = episodic.occupancy(mdp, best.greedy_policy if under_optimum else policy)
    losses = mdp.sizes.tabulate(lambda h, s, a: best.v[h][s] - best.q[h][s][a])
    yield equal(episodic.suboptimality(mdp, r, policy), episodic.inner_product(mu, losses), "value difference")


@claim(
    "rfe.eq-1-2",
    "Every occupancy measure meets Eqs. 1 and 2, and every μ ≥ 0 that meets them is the occupancy of its policy.",
    kind="remark",
    source="Eqs. 1 and 2",
    hypotheses=["the first layer of μ is the start law, which the two equations leave free"],
    given=episodic_problems(),
    also={"policy": some_policy, "other": some_policy, "origin": lambda problem: laws(problem.states)},
    decoy=Decoy("The same with the start law free", pinned=False),
    examples=60,
)
def flow_constraints(
    problem: EpisodicProblem, policy: EpisodicPolicy, other: EpisodicPolicy, origin: Vector, pinned: bool = True
) -> Checks:
    mdp, is_member = problem.mdp, episodic.is_occupancy if pinned else episodic.satisfies_flow
    mu, nu = episodic.occupancy(mdp, policy), episodic.occupancy(mdp, other)
    yield holds(episodic.is_occupancy(mdp, mu), "an occupancy measure is in Λ")
    candidates = {
        "a mixture": mdp.sizes.tabulate(lambda h, s, a: (mu[h][s][a] + nu[h][s][a]) / 2),
        "a splice": mu[:1] + nu[1:],
        "another start": episodic.occupancy(EpisodicMDP(mdp.transitions, origin), other),
    }
    for name, measure in candidates.items():
        yield equal(is_member(mdp, measure), episodic.occupancy(mdp, episodic.induced_policy(measure)) == measure, name)


@claim(
    "rfe.eq-3.bijection",
    "Eq. 3 is a bijection between occupancy measures and Markov policies.",
    kind="remark",
    expect="refuted",
    source="Section 2, after Eq. 3",
    using={"everywhere": True},
    witness={"problem": EpisodicProblem(transitions=[[[[1, 0]] * 2] * 2]), "policy": ((0, 0),)},
    scope="Policies that differ only in states that they never visit share one occupancy measure.",
    note="This is the usual shorthand, and nothing in the paper depends on unvisited states.",
)
@claim(
    "rfe.eq-3.bijection.repaired",
    "Eq. 3 recovers a policy from its occupancy in every state that it visits, and so recovers the occupancy.",
    kind="repair",
    given=episodic_problems(),
    also={"policy": some_policy},
    decoy=Decoy("The same in every state", everywhere=True),
    examples=60,
)
def bijection(problem: EpisodicProblem, policy: EpisodicPolicy, everywhere: bool = False) -> Checks:
    mu, given = episodic.occupancy(problem.mdp, policy), action_laws(policy, problem.sizes)
    recovered = episodic.induced_policy(mu)
    yield equal(episodic.occupancy(problem.mdp, recovered), mu, "μ → π → μ")
    for h, layer in enumerate(mu):
        for s, masses in enumerate(layer):
            if everywhere or any(masses):
                yield equal(recovered[h][s], given[h][s], f"stage {h}, state {s}")


def _step(geometry: str, iterate: Sequence[Real], rewards: Vector, eta: Fraction) -> tuple[Real, ...]:
    if geometry == "cube":
        return episodic.cube_step(iterate, rewards, eta)
    free = episodic.simplex_step(iterate, rewards, eta)
    if geometry == "simplex":
        return free
    # The objective is concave in the one free entry, so the band's optimum is the simplex's, clipped.
    first = minimum([maximum([free[0], BAND[0]]), BAND[1]])
    return first, 1 - first


def _points(geometry: str, *, interior: bool) -> st.SearchStrategy[Vector]:
    if geometry == "band":
        return st.sampled_from([(x, 1 - x) for x in (HALF, *BAND)])
    return reward_vectors(3) if geometry == "cube" else laws(3, positive=interior)


def _reward_sequences(geometry: str) -> st.SearchStrategy[Matrix]:
    signed = reward_vectors(2 if geometry == "band" else 3).map(lambda r: tuple(3 * x - 1 for x in r))
    return st.lists(signed, min_size=1, max_size=4).map(tuple)


@claim(
    "rfe.thm-2.1",
    "Mirror descent has η·Σ⟨rᵗ, u − μᵗ⟩ ≤ D(u‖μ¹) + Σ D(μᵗ‖μᵗ⁺¹), where μᵗ⁺¹ is the next iterate.",
    kind="result",
    expect="refuted",
    source="Theorem 2.1",
    using={"projected": True},
    witness={
        "geometry": "band",
        "first": (HALF, HALF),
        "comparator": BAND[::-1],
        "rewards": ((ONE, ZERO),),
        "eta": ONE,
    },
    scope="It can fail when a constraint of Λ stops the step short. The witness is one entropic step on the laws with "
    "first entry in [2/5, 3/5], as on a row of Eq. 14. The Euclidean step on [0, 1] fails too.",
    note="The standard theorem has the point before the projection in the last term. Lemma A.5 bounds that term by "
    "the size of the free step, so no rate changes.",
)
@claim(
    "rfe.thm-2.1.repaired",
    "The same holds with the point before the projection in place of μᵗ⁺¹.",
    kind="repair",
    scope="Checked for the Euclidean step on a cube, and the entropic step on a simplex with and without a band.",
    given=st.sampled_from(["cube", "band", "simplex"]),
    also={
        "first": lambda geometry: _points(geometry, interior=True),
        "comparator": lambda geometry: _points(geometry, interior=False),
        "rewards": _reward_sequences,
        "eta": lambda _: one_of_fractions("1", "1/10", "1/2", "3"),
    },
    decoy=Decoy("The same with the projected iterate", projected=True),
)
def mirror_descent(
    geometry: str, first: Vector, comparator: Vector, rewards: Matrix, eta: Fraction, projected: bool = False
) -> Checks:
    regulariser = episodic.Euclidean() if geometry == "cube" else episodic.Entropy()
    iterate: Sequence[Real] = first
    regret, bound = total([]), episodic.bregman_divergence(regulariser, comparator, first)
    for r in rewards:
        regret += total(x * (u - mu) for x, u, mu in zip(r, comparator, iterate, strict=True))
        following = _step(geometry, iterate, r, eta)
        target = following if projected else episodic.unprojected_step(regulariser, iterate, r, eta)
        bound += episodic.bregman_divergence(regulariser, iterate, target)
        iterate = following
    yield at_most(regret, bound / eta)
