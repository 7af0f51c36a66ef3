"""The optimum of Eq. 4, found in floats and then enclosed by weak duality.

Let f(μ) = −Σ ln μ over the n reachable triples. For any potentials v, with g_h(s,a) = v_h(s) − [P_h v_{h+1}](s,a)
positive, every μ in Λ has ⟨μ, g⟩ = ⟨start, v_1⟩. Since −ln μ ≥ 1 + ln g − μg, it follows that

    f(μ) − f* ≤ Σ (x − 1 − ln x) ≤ Σ (x − 1)² / x,   where x = μg.

The same gap bounds the distance to the minimiser: with y = μ/μ*, f(μ) − f* ≥ Σ (y − 1 − ln y).
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from pacmdp.errors import AccuracyError
from pacmdp.exact.episodic.covering import log_barrier
from pacmdp.exact.episodic.occupancies import induced_policy, occupancy
from pacmdp.exact.episodic.values import policy_values
from pacmdp.fast.episodic.barrier import minimise_barrier
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import EpisodicMDP, Staged, Table, action_laws
from pacmdp.numeric.enclosure import Enclosure, enclose, sqrt, working_bits
from pacmdp.numeric.floats import Floats, to_floats
from pacmdp.numeric.rational import INF, ZERO, Extended, Infinity, Vector


@dataclass(frozen=True)
class BarrierOptimum:
    value: Enclosure
    """f(μ*), summed over reachable triples."""
    occupancy: Staged[Enclosure]
    """μ* as `[h][s][a]`."""
    policy: Table
    """A rational policy whose occupancy lies in those enclosures, and whose barrier lies in `value`."""


def barrier_optimum(mdp: EpisodicMDP) -> BarrierOptimum:
    """μ* of Eq. 4 over the reachable triples, each entry to about the ambient precision."""
    bits = working_bits()
    flow = minimise_barrier(_log_transitions(mdp), np.array([_log(mass) for mass in mdp.start]))
    policy = _moved(_fractions(flow.policy), None, bits)
    for _ in range(bits):
        mu = occupancy(mdp, policy)
        residual = _residual(mdp, policy, mu, bits)
        gap = _gap(residual)
        if gap <= Fraction(1, 4**bits):
            return _enclosed(mdp, policy, mu, Fraction(gap))
        # Iterative refinement: the residual is exact, so a float Newton step gains a dozen digits.
        unit = max(abs(e) for layer in residual for row in layer for e in row)
        step = flow.newton_step(to_floats([[[e / unit for e in row] for row in layer] for layer in residual]))
        policy = _moved(policy, _fractions(step, unit), bits)
    raise AccuracyError("the optimum of the log barrier could not be certified")


def barrier_gap(mdp: EpisodicMDP, policy: Array) -> Extended:
    """An upper bound on f(μ^π) − f(μ*) for any policy; infinite if this certificate gives none."""
    laws = action_laws(policy, mdp.sizes)
    mu = occupancy(mdp, laws)
    if isinstance(log_barrier(mdp, mu), Infinity):
        return INF
    return _gap(_residual(mdp, laws, mu, working_bits()))


def _residual(mdp: EpisodicMDP, policy: Table, mu: Table, bits: int) -> Table:
    """1 − μg, for the potentials v = V^π under a reward near 1/μ; 0 on unreachable triples."""
    rewards = mdp.sizes.tabulate(lambda h, s, a: _rounded(1 / mu[h][s][a], bits) if mu[h][s][a] else ZERO)
    values = policy_values(mdp, rewards, policy)

    def entry(h: int, s: int, a: int) -> Fraction:
        g = values.v[h][s] - values.q[h][s][a] + rewards[h][s][a]
        return 1 - mu[h][s][a] * g if mu[h][s][a] else ZERO

    return mdp.sizes.tabulate(entry)


def _gap(residual: Table) -> Extended:
    entries = [e for layer in residual for row in layer for e in row if e]
    if any(e >= 1 for e in entries):
        return INF
    return sum((_rounded(e * e / (1 - e), 0) for e in entries), ZERO)


def _enclosed(mdp: EpisodicMDP, policy: Table, mu: Table, gap: Fraction) -> BarrierOptimum:
    value = log_barrier(mdp, mu)
    assert isinstance(value, Enclosure)  # the policy has full support
    # y − 1 − ln y ≥ (y − 1)² / (2·max(1, y)), so |y − 1| ≤ 2·gap + √(2·gap).
    spread = (2 * gap + sqrt(2 * gap)).upper
    ratio = Enclosure(1 - spread, 1 + spread)
    optimum = mdp.sizes.tabulate(lambda h, s, a: enclose(mu[h][s][a]) / ratio)
    return BarrierOptimum(Enclosure(value.lower - gap, value.upper), optimum, policy)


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
    """x rounded up to a dyadic number, with `bits` significant bits and a margin for long sums."""
    shift = max(0, bits + 48 + x.denominator.bit_length() - x.numerator.bit_length())
    return Fraction(-((-x.numerator << shift) // x.denominator), 1 << shift)


def _fractions(array: Floats, unit: Fraction = Fraction(1)) -> Table:
    return tuple(tuple(tuple(Fraction(x) * unit for x in row) for row in layer) for layer in array.tolist())


def _log_transitions(mdp: EpisodicMDP) -> Floats:
    sizes = mdp.sizes
    logarithms = np.full((sizes.horizon, sizes.states, sizes.actions, sizes.states), -np.inf)
    for h, s, a in sizes.indices():
        for j, mass in mdp.transitions[h].rows[s][a]:
            logarithms[h, s, a, j] = _log(mass)
    return logarithms


def _log(mass: Fraction) -> float:
    """Finite for every positive mass, even one that would round to 0."""
    return math.log(mass.numerator) - math.log(mass.denominator) if mass else -math.inf
