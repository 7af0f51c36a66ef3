"""U* in float64, as two bounds that do not rest on the solver being right."""

from dataclasses import dataclass

import numpy as np

from pacmdp.fast.chains import class_laws
from pacmdp.fast.discounted.flow_program import flow_matrix, suggest_extra_visits
from pacmdp.fast.discounted.navigation import row_laws
from pacmdp.fast.discounted.relaxed import largest_ratio
from pacmdp.fast.discounted.values import mixed_chain
from pacmdp.numeric.floats import UNIT_ROUNDOFF, Floats


@dataclass(frozen=True)
class AllocationBounds:
    """lower ≤ U* ≤ upper = U(omega), with `omega` navigable."""

    lower: float
    upper: float
    omega: Floats


def allocation_bounds(transitions: Floats, needs: Floats) -> AllocationBounds:
    """Bounds on min over navigable ω of max c/ω, for demands c of shape (S, A)."""
    scale = float(needs.max()) or 1.0
    scaled = needs / scale
    found, _ = suggest_extra_visits(flow_matrix(transitions), scaled.ravel())
    # Rounding dust on a degenerate basis would join classes that the optimum keeps apart.
    extra = np.where(found.x > 1e-14, found.x, 0).reshape(needs.shape)
    omega = _realised(transitions, scaled, row_laws(scaled + extra))
    lower = scale * _dual_bound(transitions, scaled, np.concatenate([[0.0], found.duals]))
    return AllocationBounds(lower, largest_ratio(needs, omega), omega)


def _realised(transitions: Floats, needs: Floats, policy: Floats) -> Floats:
    """The policy's stationary allocations, each closed class weighted by the time that it needs."""
    allocations = class_laws(mixed_chain(transitions, policy))[:, :, None] * policy
    times = np.array([largest_ratio(needs * (omega > 0), omega) for omega in allocations])
    mixed: Floats = (row_laws(np.where(np.isfinite(times), times, 0))[:, None, None] * allocations).sum(axis=0)
    return mixed


def _dual_bound(transitions: Floats, needs: Floats, potential: Floats) -> float:
    """Σ c·(1 − drop) bounds U* below if no pair's drop h(s) − P(s,a)·h exceeds 1; h is scaled until none does."""
    steps = (potential[:, None] - potential)[:, :, None]
    rounding = (np.count_nonzero(transitions, axis=2) + 4) * UNIT_ROUNDOFF * (transitions @ np.abs(steps))[:, :, 0]
    drops = (transitions @ steps)[:, :, 0] + rounding
    return float((needs * (1 - drops / max(1.0, drops.max()))).sum())
