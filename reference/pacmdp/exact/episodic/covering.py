"""How well one occupancy measure covers all the others (Sections 3.3 and 4). Measures are `[h][s][a]`.

Each maximum over policies is linear in μ^π, so it is an optimal value.
"""

from collections.abc import Callable
from fractions import Fraction

from pacmdp.exact.episodic.occupancies import reachable
from pacmdp.exact.episodic.values import optimal_values
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import EpisodicMDP, Sizes, Staged, Table
from pacmdp.numeric.enclosure import Enclosure, log, total
from pacmdp.numeric.rational import INF, ONE, ZERO, Extended, Infinity, Scalar


def significant(measure: Array, significance: Scalar) -> Staged[bool]:
    """ψ of Definition 4.1, as `[h][s][a]`: whether μ_h(s,a) > ω."""
    omega = arrays.non_negative(significance, "significance")
    sizes = Sizes.of(measure, "occupancy")
    mu = _masses(measure, sizes)
    return sizes.tabulate(lambda h, s, a: mu[h][s][a] > omega)


def coverage(mdp: EpisodicMDP, measure: Array) -> Extended:
    """max_π Σ μ^π/μ over reachable triples: the left side of Eq. 5. Infinite if μ misses one."""
    return INF if _misses_a_triple(mdp, measure) else significant_coverage(mdp, measure, ZERO)


def significant_coverage(mdp: EpisodicMDP, measure: Array, significance: Scalar) -> Fraction:
    """max_π Σ_ψ μ^π/μ: the first sum of Theorem 4.2."""
    mu, psi = _masses(measure, mdp.sizes), significant(measure, significance)
    return _best_return(mdp, lambda h, s, a: 1 / mu[h][s][a] if psi[h][s][a] else ZERO)


def insignificant_mass(mdp: EpisodicMDP, measure: Array, significance: Scalar) -> Fraction:
    """max_π Σ μ^π over the triples outside ψ: the second sum of Theorem 4.2."""
    psi = significant(_masses(measure, mdp.sizes), significance)
    return _best_return(mdp, lambda h, s, a: ZERO if psi[h][s][a] else ONE)


def reachable_count(mdp: EpisodicMDP) -> int:
    """The number of reachable triples, which is the smallest coverage that any policy has."""
    return sum(sum(row) for layer in reachable(mdp) for row in layer)


def log_barrier(mdp: EpisodicMDP, measure: Array) -> Enclosure | Infinity:
    """f(μ) = −Σ ln μ_h(s,a) of Eq. 4, over reachable triples: any other makes it infinite for every policy."""
    if _misses_a_triple(mdp, measure):
        return INF
    mu, visited = _masses(measure, mdp.sizes), reachable(mdp)
    return -total(log(mu[h][s][a]) for h, s, a in mdp.sizes.indices() if visited[h][s][a])


def _masses(measure: Array, sizes: Sizes) -> Table:
    return sizes.read(arrays.non_negative, measure, "occupancy")


def _misses_a_triple(mdp: EpisodicMDP, measure: Array) -> bool:
    mu, visited = _masses(measure, mdp.sizes), reachable(mdp)
    return any(visited[h][s][a] and not mu[h][s][a] for h, s, a in mdp.sizes.indices())


def _best_return(mdp: EpisodicMDP, reward: Callable[[int, int, int], Fraction]) -> Fraction:
    return optimal_values(mdp, mdp.sizes.tabulate(reward)).expected_return
