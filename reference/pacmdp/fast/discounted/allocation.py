"""U* in float64, as two bounds that do not rest on the solver being right."""

from dataclasses import dataclass

import numpy as np

from pacmdp.fast.chains import class_laws
from pacmdp.fast.discounted.flow_program import flow_matrix, suggest_extra_visits
from pacmdp.fast.discounted.least_flow import NO_PAIR, least_flow
from pacmdp.fast.discounted.navigation import row_laws
from pacmdp.fast.discounted.relaxed import largest_ratio
from pacmdp.fast.discounted.values import mixed_chain
from pacmdp.numeric.floats import UNIT_ROUNDOFF, Floats, to_floats
from pacmdp.numeric.highs import Suggestion

_LARGE = 400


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
    flows = flow_matrix(transitions)
    found = _dense_suggestion(transitions, flows, scaled) or suggest_extra_visits(flows, scaled.ravel())[0]
    # Rounding dust on a degenerate basis would join classes that the optimum keeps apart.
    extra = np.where(found.x > 1e-14, found.x, 0).reshape(needs.shape)
    omega = _realised(transitions, scaled, row_laws(scaled + extra))
    lower = scale * _dual_bound(transitions, scaled, np.concatenate([[0.0], found.duals]))
    return AllocationBounds(lower, largest_ratio(needs, omega), omega)


def _dense_suggestion(transitions: Floats, flows: Floats, needs: Floats) -> Suggestion | None:
    """HiGHS is built for sparse programs, and on a large dense one the agents' simplex is several times quicker."""
    states = len(needs)
    if states < _LARGE or np.count_nonzero(transitions) < transitions.size / 4:
        return None
    basis, visits = np.full(states, NO_PAIR), np.empty_like(needs)
    if not least_flow(transitions.copy(), needs, basis, visits) or np.count_nonzero(basis == NO_PAIR) > 1:
        return None
    # At the optimum, the potential drops by exactly 1 at each basic pair.
    potential = np.linalg.solve(flows[1:, basis[basis != NO_PAIR]].T, np.ones(states - 1))
    return Suggestion((visits - needs).ravel(), to_floats(potential))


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
