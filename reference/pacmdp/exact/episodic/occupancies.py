"""Occupancy measures over (s,a) and (s,a,s'), the set Λ, and the maps back to policies and kernels."""

from fractions import Fraction

from pacmdp.exact.episodic.transitions import next_law
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import (
    EpisodicMDP,
    Sizes,
    Staged,
    Table,
    TransitionTable,
    action_laws,
    as_table,
    as_transition_table,
)
from pacmdp.numeric.rational import ZERO, Matrix, Vector, dot


def occupancy(mdp: EpisodicMDP, policy: Array) -> Table:
    """μ_h(s,a) = P[s_h = s, a_h = a], as `[h][s][a]`."""
    layers: list[Matrix] = []
    for h, laws in enumerate(action_laws(policy, mdp.sizes)):
        here = next_law(mdp.transitions[h - 1], layers[-1]) if h else mdp.start
        layers.append(tuple(tuple(mass * p for p in law) for mass, law in zip(here, laws, strict=True)))
    return tuple(layers)


def transition_occupancy(mdp: EpisodicMDP, policy: Array) -> TransitionTable:
    """μ_h(s,a,s') = P[s_h = s, a_h = a, s_{h+1} = s'] of Section A.2."""
    sizes, mu = mdp.sizes.within_limits("transitions"), occupancy(mdp, policy)
    return sizes.tabulate(lambda h, s, a: tuple(mu[h][s][a] * p for p in mdp.transitions[h].dense[s][a]))


def marginal(measure: Array) -> Table:
    """μ_h(s,a) = Σ_s' μ_h(s,a,s')."""
    sizes = Sizes.of(measure, "occupancy")
    mu = as_transition_table(measure, sizes)
    return sizes.tabulate(lambda h, s, a: sum(mu[h][s][a], ZERO))


def inner_product(measure: Array, rewards: Array) -> Fraction:
    """⟨μ, r⟩ = Σ μ_h(s,a) r_h(s,a)."""
    sizes = Sizes.of(measure, "occupancy")
    mu, r = as_table(measure, sizes, "occupancy"), as_table(rewards, sizes)
    return dot((mu[h][s][a] for h, s, a in sizes.indices()), (r[h][s][a] for h, s, a in sizes.indices()))


def satisfies_flow(mdp: EpisodicMDP, measure: Array) -> bool:
    """Whether μ ≥ 0, given as `[h][s][a]`, meets Eqs. 1 and 2. They leave the start law free."""
    mu = as_table(measure, mdp.sizes, "occupancy")
    states = [tuple(sum(row) for row in layer) for layer in mu]
    return (
        all(mu[h][s][a] >= 0 for h, s, a in mdp.sizes.indices())
        and all(sum(law) == 1 for law in states)
        and all(next_law(mdp.transitions[h], mu[h]) == states[h + 1] for h in range(len(mu) - 1))
    )


def is_occupancy(mdp: EpisodicMDP, measure: Array) -> bool:
    """Whether μ is in Λ: it meets Eqs. 1 and 2, and its first layer is the start law."""
    first = as_table(measure, mdp.sizes, "occupancy")[0]
    return tuple(map(sum, first)) == mdp.start and satisfies_flow(mdp, measure)


def induced_policy(measure: Array) -> Table:
    """π^μ of Eq. 3, from μ as `[h][s][a]`; uniform where a state has no mass."""
    mu = Sizes.of(measure, "occupancy").read(arrays.non_negative, measure, "occupancy")
    return tuple(tuple(map(_normalised, layer)) for layer in mu)


def induced_kernel(measure: Array) -> TransitionTable:
    """P^μ of Eq. 10, from μ as `[h][s][a][s']`; uniform where a row has no mass."""
    sizes = Sizes.of(measure, "occupancy")
    mu = as_transition_table(measure, sizes)
    return sizes.tabulate(lambda h, s, a: _normalised(mu[h][s][a]))


def reachable(mdp: EpisodicMDP) -> Staged[bool]:
    """`[h][s][a]`: whether some policy visits the triple."""
    layers = [{s for s, mass in enumerate(mdp.start) if mass}]
    for kernel in mdp.transitions[:-1]:
        layers.append({j for s in layers[-1] for row in kernel.rows[s] for j, _ in row})
    return mdp.sizes.tabulate(lambda h, s, a: s in layers[h])


def _normalised(masses: Vector) -> Vector:
    mass = sum(masses, ZERO)
    return tuple(part / mass for part in masses) if mass else (Fraction(1, len(masses)),) * len(masses)
