"""The step of Eq. 13, found in float64 and judged by its duality gap in ball arithmetic.

The objective is F(μ) = η⟨μ, r⟩ − D(μ‖μᵗ). A rational μ that meets Eq. 14 exactly bounds max F from below,
and any multipliers bound it from above. The two differ by at least D(μ‖μᵗ⁺¹), so by Pinsker's inequality
every entry of μ is within √(gap/2) of the true step.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Final

import numpy as np
from flint import arb, ctx

from pacmdp.errors import AccuracyError, InputError
from pacmdp.exact.episodic.confidence import ConfidenceSet
from pacmdp.fast.discounted.navigation import row_laws
from pacmdp.fast.episodic.occupancies import induced_kernel, induced_policy
from pacmdp.fast.episodic.projection_step import Step, projection_step
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import Staged, Table, TransitionTable, as_table, as_transition_table
from pacmdp.numeric.enclosure import Enclosure, Real, from_ball, sqrt, to_ball, working_bits
from pacmdp.numeric.floats import Floats, to_floats
from pacmdp.numeric.rational import ONE, ZERO, Scalar, Vector

_GRID: Final = 2**112


@dataclass(frozen=True)
class CertifiedProjection:
    occupancy: TransitionTable
    """A μ that meets Eq. 14 exactly, as `[h][s][a][s']`."""
    objective: Enclosure
    """Holds both F(μ) and max F."""

    @property
    def gap(self) -> Fraction:
        """The duality gap."""
        return self.objective.width

    @property
    def step(self) -> Staged[tuple[Enclosure, ...]]:
        """Enclosures of the true μᵗ⁺¹."""
        error = sqrt(self.gap / 2).upper

        def around(row: Vector) -> tuple[Enclosure, ...]:
            return tuple(Enclosure(max(x - error, ZERO), min(x + error, ONE)) for x in row)

        return tuple(tuple(tuple(map(around, state)) for state in layer) for layer in self.occupancy)


def certified_projection(
    previous: Array,
    rewards: Array,
    eta: Real | Scalar,
    confidence: ConfidenceSet,
    start: Array | None = None,
    candidate: Step | None = None,
) -> CertifiedProjection:
    """Eq. 13 from μᵗ = `previous`. As printed, the start law is free; `start` pins it.

    A `candidate` is judged instead of our own solution: its occupancy is first moved into Eq. 14.
    """
    sizes = confidence.sizes
    mu, r = as_transition_table(previous, sizes), as_table(rewards, sizes)
    rate = eta if isinstance(eta, Enclosure) else arrays.positive(eta, "eta")
    law = None if start is None else arrays.law(start, "start", sizes.states)
    if candidate is None:
        centre, radius = to_floats(confidence.centre), to_floats(confidence.radius)
        candidate = projection_step(to_floats(mu), to_floats(r), float(rate), centre - radius, centre + radius, law)
    feasible = _feasible(candidate.occupancy, confidence, law)
    with ctx.workprec(working_bits()):
        attained = _objective(feasible, mu, r, to_ball(rate))
        limit = _dual_bound(candidate, mu, r, to_ball(rate), confidence, law)
        return CertifiedProjection(feasible, Enclosure(from_ball(attained).lower, from_ball(limit).upper))


def _feasible(measure: Floats, confidence: ConfidenceSet, start: Vector | None) -> TransitionTable:
    """The occupancy of the measure's own policy and kernel (Eq. 10), each first rounded into its set."""
    sizes, measure = confidence.sizes, np.maximum(measure, 0.0)
    policy, kernel = induced_policy(measure.sum(axis=3)), induced_kernel(measure)
    first = measure[0].sum(axis=(1, 2))
    here = start or tuple(Fraction(x, _GRID) for x in _on_grid(row_laws(first)))
    # Masses are integers over one denominator for each stage.
    scale = math.lcm(*(mass.denominator for mass in here))
    masses, rows = [int(mass * scale) for mass in here], {}
    for h in range(sizes.horizon):
        scale *= _GRID**2
        arriving = [0] * sizes.states
        for s in range(sizes.states):
            for a, chance in enumerate(_on_grid(policy[h, s])):
                box = list(zip(confidence.centre[h][s][a], confidence.radius[h][s][a], strict=True))
                ends = [(math.ceil((c - e.lower) * _GRID), math.floor((c + e.lower) * _GRID)) for c, e in box]
                row = [masses[s] * chance * x for x in _on_grid(kernel[h, s, a], ends)]
                arriving = [x + y for x, y in zip(arriving, row, strict=True)]
                rows[h, s, a] = tuple(Fraction(x, scale) for x in row)
        masses = arriving
    return sizes.tabulate(lambda h, s, a: rows[h, s, a])


def _on_grid(law: Floats, ends: list[tuple[int, int]] | None = None) -> list[int]:
    """Positive integers near _GRID·law, between their ends, that sum to _GRID."""
    box = [(max(low, 1), high) for low, high in ends or [(1, 2 * _GRID)] * len(law)]
    units = []
    for x, (low, high) in zip(law.tolist(), box, strict=True):
        # An entry that rounding left beside its end goes onto it, or the gap would be of first order.
        unit, near = int(x * _GRID), int(x * _GRID * 1e-14)
        units.append(low if unit <= low + near else high if unit >= high - near else unit)
    for j in sorted(range(len(units)), key=lambda j: (units[j] in box[j], -units[j])):
        units[j] = min(max(units[j] + _GRID - sum(units), box[j][0]), box[j][1])
        if sum(units) == _GRID and all(low <= high for low, high in box):
            return units
    raise AccuracyError("a row's box (Eq. 11) is too narrow to certify a law inside it")


def _objective(measure: TransitionTable, previous: TransitionTable, rewards: Table, eta: arb) -> arb:
    value = arb(0)
    for h, layer in enumerate(measure):
        for s, state in enumerate(layer):
            for a, row in enumerate(state):
                gain = eta * to_ball(rewards[h][s][a]) + 1
                for new, old in zip(row, previous[h][s][a], strict=True):
                    if new and not old:
                        raise InputError(f"occupancy[{h}][{s}][{a}]", "has a 0 where the step puts mass")
                    x, y = to_ball(new), to_ball(old)
                    value += x * (gain - (x / y).log()) - y if new else -y
    return value


def _dual_bound(
    dual: Step, previous: TransitionTable, rewards: Table, eta: arb, confidence: ConfidenceSet, start: Vector | None
) -> arb:
    """The Lagrangian's maximum. In a row, KL(p‖w) ≥ Σ p·y − ln Σ w·eʸ for any tilts y (Donsker-Varadhan)."""
    sizes = confidence.sizes
    v = [list(map(arb, layer)) for layer in [*dual.potentials.tolist(), [0.0] * sizes.states]]
    if start is None:
        v[0] = [v[0][0]] * sizes.states
    value = v[0][0] if start is None else sum((to_ball(mass) * x for mass, x in zip(start, v[0], strict=True)), arb(0))
    for h, s, a in sizes.indices():
        exponent, weight = eta * to_ball(rewards[h][s][a]) - v[h][s], arb(0)
        for j, tilt in enumerate(dual.tilts[h, s, a].tolist()):
            old = to_ball(previous[h][s][a][j])
            weight += old * (v[h + 1][j] + tilt).exp()
            value -= old
            if tilt:
                centre, radius = confidence.centre[h][s][a][j], confidence.radius[h][s][a][j].upper
                exponent -= tilt * to_ball(max(centre - radius, ZERO) if tilt > 0 else centre + radius)
        if h or start is None or start[s]:
            value += weight * exponent.exp()
    return value
