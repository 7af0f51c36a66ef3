"""Bregman divergences and the step of online mirror descent (Sections 2 and A.1), on flat vectors.

The projection on the polytope of Eq. 14 has no closed form, and is certified instead.
"""

from collections.abc import Sequence
from typing import Protocol

from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import Sizes, Staged, as_table, as_transition_table
from pacmdp.numeric.enclosure import Enclosure, Real, enclose, exp, log, maximum, minimum, sign, total
from pacmdp.numeric.rational import INF, ONE, ZERO, Infinity, Vector

Point = Sequence[Real]


class Regulariser(Protocol):
    """A convex R that is a sum over coordinates, given on one coordinate."""

    def value(self, x: Real) -> Real: ...

    def gradient(self, x: Real) -> Real: ...

    def shifted(self, x: Real, shift: Real) -> Real:
        """The point whose gradient is that of x, plus `shift`."""


class Euclidean:
    """R(x) = ‖x‖²/2."""

    def value(self, x: Real) -> Real:
        return x**2 / 2

    def gradient(self, x: Real) -> Real:
        return x

    def shifted(self, x: Real, shift: Real) -> Real:
        return x + shift


class Entropy:
    """R(μ) = Σ μ ln μ − Σ μ, the regulariser of Eq. 13."""

    def value(self, x: Real) -> Real:
        return ZERO if sign(x) == 0 else x * log(x) - x

    def gradient(self, x: Real) -> Real:
        return log(x)

    def shifted(self, x: Real, shift: Real) -> Real:
        return x * exp(shift)


def bregman_divergence(regulariser: Regulariser, x: Point, y: Point) -> Enclosure:
    """D_R(x‖y) = R(x) − R(y) − ⟨∇R(y), x − y⟩, for a y at which R has a gradient."""
    return total(
        regulariser.value(p) - regulariser.value(q) - regulariser.gradient(q) * (p - q)
        for p, q in zip(x, y, strict=True)
    )


def entropic_divergence(x: Point, y: Point) -> Enclosure | Infinity:
    """Σ x ln(x/y) − Σ x + Σ y of Section A.1, with 0·ln 0 = 0; infinite if x has mass where y has none."""
    pairs = [(enclose(p), enclose(q)) for p, q in zip(x, y, strict=True)]
    if any(p.upper < 0 or q.upper < 0 for p, q in pairs):
        raise InputError("occupancy", "has a negative entry")
    if any(sign(p) == 1 and sign(q) == 0 for p, q in pairs):
        return INF
    return total(q if sign(p) == 0 else p * log(p / q) - p + q for p, q in pairs)


def unprojected_step(regulariser: Regulariser, iterate: Point, rewards: Point, eta: Real) -> tuple[Real, ...]:
    """argmax η⟨μ, r⟩ − D_R(μ‖μᵗ) with no constraint. The paper's step is its projection on Λ."""
    return tuple(regulariser.shifted(x, eta * r) for x, r in zip(iterate, rewards, strict=True))


def cube_step(iterate: Point, rewards: Point, eta: Real) -> tuple[Real, ...]:
    """The Euclidean step on Λ = [0, 1]^d."""
    return tuple(minimum([maximum([x, ZERO]), ONE]) for x in unprojected_step(Euclidean(), iterate, rewards, eta))


def simplex_step(iterate: Point, rewards: Point, eta: Real) -> tuple[Real, ...]:
    """The entropic step on a simplex. With one state, Eqs. 8 and 13 are this step at each stage."""
    weights = unprojected_step(Entropy(), iterate, rewards, eta)
    mass = total(weights)
    return tuple(weight / mass for weight in weights)


def tilted_occupancy(measure: Array, rewards: Array, eta: Real) -> Staged[tuple[Enclosure, ...]]:
    """μ_h(s,a,s')·exp(η·r_h(s,a)): the step of Eq. 13 before its projection."""
    sizes = Sizes.of(measure, "occupancy")
    mu, r = as_transition_table(measure, sizes), as_table(rewards, sizes)
    step = eta if isinstance(eta, Enclosure) else arrays.non_negative(eta, "eta")

    def row(h: int, s: int, a: int) -> tuple[Enclosure, ...]:
        return tuple(map(enclose, unprojected_step(Entropy(), mu[h][s][a], [r[h][s][a]] * sizes.states, step)))

    return sizes.tabulate(row)


def flattened(measure: Array) -> Vector:
    """The entries of μ, given as `[h][s][a][s']`, as one vector."""
    mu = as_transition_table(measure, Sizes.of(measure, "occupancy"))
    return tuple(mass for layer in mu for state in layer for row in state for mass in row)
