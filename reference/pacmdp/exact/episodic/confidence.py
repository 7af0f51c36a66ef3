"""The empirical kernel and the confidence set around it (Eqs. 11, 12 and 14). Counts are `[h][s][a][s']`."""

from dataclasses import dataclass
from fractions import Fraction

from pacmdp.exact.episodic.constants import as_logarithm
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import Sizes, Staged, TransitionTable, as_counts, as_transition_table
from pacmdp.numeric.enclosure import Enclosure, Real, exceeds, sqrt
from pacmdp.numeric.rational import ZERO, Scalar


def visit_counts(counts: Array) -> Staged[int]:
    """N_h(s,a) = Σ_s' N_h(s,a,s')."""
    sizes = Sizes.of(counts, "counts")
    n = as_counts(counts, sizes)
    return sizes.tabulate(lambda h, s, a: sum(n[h][s][a]))


def empirical_kernel(counts: Array) -> TransitionTable:
    """P̂_h(s'|s,a) = N_h(s,a,s') / max(1, N_h(s,a)) of Algorithm 3. An unvisited row is all zeros."""
    sizes = Sizes.of(counts, "counts")
    n, visits = as_counts(counts, sizes), visit_counts(counts)
    return sizes.tabulate(lambda h, s, a: tuple(Fraction(k, max(1, visits[h][s][a])) for k in n[h][s][a]))


def exploration_rewards(counts: Array, offset: Real | Scalar) -> Staged[Real]:
    """λ_h(s,a) = 1/(c + N_h(s,a)) of Algorithm 2; exact if c is."""
    c, visits = offset if isinstance(offset, Enclosure) else arrays.positive(offset, "offset"), visit_counts(counts)
    return Sizes.of(visits, "counts").tabulate(lambda h, s, a: 1 / (c + visits[h][s][a]))


def confidence_radius(estimate: Scalar, visits: int, logarithm: Real | Scalar) -> Enclosure:
    """Eq. 12: 2√(P̂·ℓ₀ / max(N, 1)) + 14ℓ₀ / (3·max(N, 1))."""
    per_visit = as_logarithm(logarithm) / max(1, arrays.whole(visits, "visits"))
    return 2 * sqrt(arrays.in_unit_interval(estimate, "estimate") * per_visit) + Fraction(14, 3) * per_visit


@dataclass(frozen=True)
class ConfidenceSet:
    """Eq. 11: the kernels whose every entry lies within `radius` of `centre`. Both are `[h][s][a][s']`.

    A test of membership raises `TooWideError` if the enclosures cannot tell.
    """

    centre: TransitionTable
    radius: Staged[tuple[Enclosure, ...]]

    @property
    def sizes(self) -> Sizes:
        return Sizes.of(self.centre, "counts")

    def contains(self, kernel: Array) -> bool:
        """Whether the kernel P, given as `[h][s][a][s']`, is in the set."""
        return self._bounds_rows(as_transition_table(kernel, self.sizes, "transitions"))

    def admits(self, measure: Array) -> bool:
        """Whether μ, given as `[h][s][a][s']`, meets Eq. 14. As printed, that leaves the start law free."""
        sizes = self.sizes
        mu = as_transition_table(measure, sizes)
        leaving = [tuple(sum(map(sum, state)) for state in layer) for layer in mu]
        arriving = [tuple(map(sum, zip(*(row for state in layer for row in state), strict=True))) for layer in mu]
        return all(sum(law) == 1 for law in leaving) and arriving[:-1] == leaving[1:] and self._bounds_rows(mu)

    def _bounds_rows(self, table: TransitionTable) -> bool:
        for h, s, a in self.sizes.indices():
            mass = sum(table[h][s][a], ZERO)
            for entry, centre, radius in zip(table[h][s][a], self.centre[h][s][a], self.radius[h][s][a], strict=True):
                if exceeds(abs(entry - centre * mass), radius * mass):
                    return False
        return True


def confidence_radii(counts: Array, logarithm: Real | Scalar) -> Staged[tuple[Enclosure, ...]]:
    """Eq. 12 for every entry, as `[h][s][a][s']`."""
    return confidence_set(counts, logarithm).radius


def confidence_set(counts: Array, logarithm: Real | Scalar) -> ConfidenceSet:
    """The set of Eq. 11 after the given transitions."""
    centre, visits = empirical_kernel(counts), visit_counts(counts)

    def radii(h: int, s: int, a: int) -> tuple[Enclosure, ...]:
        distinct = {p: confidence_radius(p, visits[h][s][a], logarithm) for p in set(centre[h][s][a])}
        return tuple(distinct[p] for p in centre[h][s][a])

    return ConfidenceSet(centre, Sizes.of(centre, "counts").tabulate(radii))
