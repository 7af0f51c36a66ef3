"""The optimum of Eq. 4, found in floats and then enclosed by weak duality.

Let f(μ) = −Σ ln μ over the n reachable triples. For any potentials v, with g_h(s,a) = v_h(s) − [P_h v_{h+1}](s,a)
positive, every μ in Λ has ⟨μ, g⟩ = ⟨start, v_1⟩. Since −ln μ ≥ 1 + ln g − μg, it follows that

    f(μ) − f* ≤ Σ (x − 1 − ln x) ≤ Σ (x − 1)² / x,   where x = μg.

The same gap bounds the distance to the minimiser: with y = μ/μ*, f(μ) − f* ≥ Σ (y − 1 − ln y).
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Final

import numpy as np

from pacmdp.errors import AccuracyError
from pacmdp.exact.episodic.covering import log_barrier
from pacmdp.exact.episodic.occupancies import induced_policy
from pacmdp.exact.episodic.transitions import expected_next, next_law
from pacmdp.fast.episodic.barrier import minimise_barrier
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import EpisodicMDP, Staged, Table, action_laws
from pacmdp.numeric.enclosure import Enclosure, sqrt, working_bits
from pacmdp.numeric.floats import Floats, to_floats
from pacmdp.numeric.rational import INF, ONE, ZERO, Extended, Infinity, Matrix, Vector, dot

_MARGIN: Final = 48
"""Spare bits, for rounding errors summed over all triples."""


@dataclass(frozen=True)
class BarrierOptimum:
    value: Enclosure
    """f(μ*), summed over reachable triples."""
    occupancy: Staged[Enclosure]
    """μ* as `[h][s][a]`."""
    policy: Table
    """A rational policy whose occupancy lies in those enclosures, and whose barrier lies in `value`."""


class _Certificate:
    """The duality gap of a policy, in numbers of bounded length."""

    def __init__(self, mdp: EpisodicMDP, policy: Table, bits: int) -> None:
        self.mdp, self.policy, self.bits = mdp, policy, bits
        self.masses, self.drift = self._rounded_occupancy()
        """μ lies between `masses`·(1 − `drift`) and `masses`."""
        self.residual = self._residual()
        """1 − `masses`·g; 0 where there is no mass."""

    @cached_property
    def gap(self) -> Extended:
        gap = ZERO
        for h, s, a in self.mdp.sizes.indices():
            if self.masses[h][s][a]:
                most = 1 - self.residual[h][s][a]
                if most <= 0:
                    return INF
                least = most * (1 - self.drift)
                gap += _rounded(max(most - 1, 1 - least) ** 2 / least, 0)
        return gap

    def optimum(self) -> BarrierOptimum:
        value, gap = log_barrier(self.mdp, self.masses), Fraction(self.gap)
        assert isinstance(value, Enclosure)  # the policy has full support
        # y − 1 − ln y ≥ (y − 1)² / (2·max(1, y)), so |y − 1| ≤ 2·gap + √(2·gap).
        spread = (2 * gap + sqrt(2 * gap)).upper
        factor = Enclosure(1 - self.drift, ONE) / Enclosure(1 - spread, 1 + spread)
        return BarrierOptimum(
            Enclosure(value.lower - gap, value.upper + 2 * self.drift * self.mdp.sizes.triples),
            self.mdp.sizes.tabulate(lambda h, s, a: self.masses[h][s][a] * factor),
            self.policy,
        )

    def _rounded_occupancy(self) -> tuple[Table, Fraction]:
        layers: list[Matrix] = []
        drift = ZERO
        for h, laws in enumerate(self.policy):
            here = next_law(self.mdp.transitions[h - 1], layers[-1]) if h else self.mdp.start
            unrounded = tuple(tuple(mass * p for p in law) for mass, law in zip(here, laws, strict=True))
            layers.append(tuple(tuple(_rounded(mass, self.bits) for mass in row) for row in unrounded))
            drift += Fraction(layers[-1] != unrounded, 2 ** (self.bits + _MARGIN - 1))
        return tuple(layers), drift

    def _residual(self) -> Table:
        """Any potentials are valid. These are close to V^π under the reward 1/μ, which is best at the optimum."""
        layers, v = [], [ZERO] * self.mdp.sizes.states
        for h in reversed(range(self.mdp.sizes.horizon)):
            later, v, rows = expected_next(self.mdp.transitions[h], v), [], []
            for law, masses, ahead in zip(self.policy[h], self.masses[h], later, strict=True):
                q = [_rounded(1 / mass + x, self.bits) if mass else ZERO for mass, x in zip(masses, ahead, strict=True)]
                v.append(_rounded(dot(law, q), self.bits))
                rows.append(tuple(1 - m * (v[-1] - x) if m else ZERO for m, x in zip(masses, ahead, strict=True)))
            layers.append(tuple(rows))
        return tuple(reversed(layers))


def barrier_optimum(mdp: EpisodicMDP) -> BarrierOptimum:
    """μ* of Eq. 4 over the reachable triples, each entry to about the ambient precision."""
    bits = working_bits()
    flow = minimise_barrier(_log_transitions(mdp), np.array([_log(mass) for mass in mdp.start]))
    policy = _moved(_fractions(flow.policy), None, bits)
    for _ in range(bits):
        certificate = _Certificate(mdp, policy, bits)
        if certificate.gap <= Fraction(1, 4**bits):
            return certificate.optimum()
        # Iterative refinement: the residual is accurate, so a float Newton step gains a dozen digits.
        residual = certificate.residual
        unit = _rounded(max(abs(e) for layer in residual for row in layer for e in row), 0)
        step = flow.newton_step(to_floats([[[e / unit for e in row] for row in layer] for layer in residual]))
        policy = _moved(policy, _fractions(step, unit), bits)
    raise AccuracyError("the optimum of the log barrier could not be certified")


def barrier_gap(mdp: EpisodicMDP, policy: Array) -> Extended:
    """An upper bound on f(μ^π) − f(μ*) for any policy; infinite if this certificate gives none."""
    certificate = _Certificate(mdp, action_laws(policy, mdp.sizes), working_bits())
    return INF if isinstance(log_barrier(mdp, certificate.masses), Infinity) else certificate.gap


def _moved(policy: Table, step: Table | None, bits: int) -> Table:
    """The policy proportional to π·(1 + step), with dyadic entries so that occupancies stay short."""
    if step is not None:
        policy = tuple(
            tuple(tuple(p * (1 + x) for p, x in zip(*rows, strict=True)) for rows in zip(*layers, strict=True))
            for layers in zip(policy, step, strict=True)
        )

    def dyadic(law: Vector) -> Vector:
        head = [_rounded(p, bits) for p in law[:-1]]
        return (*head, 1 - sum(head, ZERO))

    return tuple(tuple(map(dyadic, layer)) for layer in induced_policy(policy))


def _rounded(x: Fraction, bits: int) -> Fraction:
    """x rounded up to a dyadic number, by a factor below 1 + 2^(1 − bits − margin)."""
    shift = max(0, bits + _MARGIN + x.denominator.bit_length() - x.numerator.bit_length())
    return Fraction(-((-x.numerator << shift) // x.denominator), 1 << shift)


def _fractions(array: Floats, unit: Fraction = Fraction(1)) -> Table:
    return tuple(tuple(tuple(Fraction(x) * unit for x in row) for row in layer) for layer in array.tolist())


def _log_transitions(mdp: EpisodicMDP) -> Floats:
    sizes = mdp.sizes.within_limits("transitions")
    logarithms = np.full((sizes.horizon, sizes.states, sizes.actions, sizes.states), -np.inf)
    for h, s, a in sizes.indices():
        for j, mass in mdp.transitions[h].rows[s][a]:
            logarithms[h, s, a, j] = _log(mass)
    return logarithms


def _log(mass: Fraction) -> float:
    """Finite for every positive mass, even one that would round to 0."""
    return math.log(mass.numerator) - math.log(mass.denominator) if mass else -math.inf
