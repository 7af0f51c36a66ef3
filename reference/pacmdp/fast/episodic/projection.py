"""The mirror-descent step of Eq. 13 in float64, by a warm-started Newton method on its dual.

An occupancy is stored as a mass per row (h, s, a) and a next-state law per row. Only the flow constraints
of Eq. 14 are dualised, with one potential z = exp v per node (h, s). Given the potentials each row has a
closed form (`fit_row`), the dual's gradient is inflow − outflow, and its Hessian is block tridiagonal.
"""

import math
from typing import Final, Literal, NamedTuple

import numpy as np

from pacmdp.fast.episodic.projection_rows import fit_row, near_exp, near_log
from pacmdp.numeric.floats import Floats, Integers
from pacmdp.numeric.in_place import compiled_in_place

_FREE, _KNOWN, _LEARNED = range(3)

# Probabilities that may tend to 0 decay geometrically over a run. The floor keeps them normal floats.
FLOOR: Final = 1e-50
_FAINT: Final = 1e-30
_MAX_EVALUATIONS: Final = 20_000
_MAX_STEP: Final = 8.0
NOT_CONVERGED: Final = "the projection of Eq. 13 did not converge in float64; η times the reward is too large"


class Projector(NamedTuple):
    """The iterate μᵗ, the inputs of the next step, and what warm-starts it.

    Row (h·S + s)·A + a is the triple (h, s, a). One more row, the last, is the start law. The inputs are
    `gain`, which is exp(η·r) by row, and the boxes `lower` and `upper`.
    """

    horizon: int
    states: int
    actions: int
    start: int
    mass: Floats
    law: Floats
    policy: Floats
    gain: Floats
    lower: Floats
    upper: Floats
    scales: Floats
    potentials: Floats
    trial_mass: Floats
    trial_law: Floats
    free: Floats
    weights: Floats
    nodes: Floats
    factor: Floats


# The rows of `Projector.nodes`.
_INFLOW, _OUTFLOW, _RESIDUAL, _ANCHOR, _STEP, _SAVED = range(6)


def projector(horizon: int, states: int, actions: int, start: Floats | Literal["free", "learned"]) -> Projector:
    """The uniform iterate of Algorithm 5, line 2, with no reward and the whole simplex for every box.

    `start` is a known law, or "free" for Eq. 14 as printed, or "learned" for a law with a box of its own:
    the one row of a layer put in front.
    """
    rows, nodes = horizon * states * actions + 1, horizon * states
    mass, law = np.full(rows, 1 / (states * actions)), np.full((rows, states), 1 / states)
    if not isinstance(start, str):
        law[-1] = np.maximum(start, FLOOR)
        mass[: states * actions] = np.repeat(law[-1] / actions, actions)
    return Projector(
        horizon,
        states,
        actions,
        start={"free": _FREE, "learned": _LEARNED}[start] if isinstance(start, str) else _KNOWN,
        mass=mass,
        law=law,
        policy=np.full((horizon, states, actions), 1 / actions),
        gain=np.ones(rows),
        lower=np.zeros((rows, states)),
        upper=np.full((rows, states), 2.0),
        scales=np.ones(rows),
        potentials=np.ones(nodes + states),
        trial_mass=np.ones(rows),
        trial_law=law.copy(),
        free=np.zeros((rows, states)),
        weights=np.zeros(states),
        nodes=np.zeros((6, nodes)),
        factor=np.zeros((nodes, 2 * states)),
    )


@compiled_in_place
def set_box(p: Projector, row: int, counts: Integers, logarithm: float) -> int:
    """Put Eqs. 11 and 12 for counts[row] on that row, and return its number of visits."""
    visits = 0
    for t in range(p.states):
        visits += counts[row, t]
    unit = 1.0 / max(visits, 1)
    for t in range(p.states):
        estimate = counts[row, t] * unit
        radius = 2.0 * math.sqrt(estimate * logarithm * unit) + 14 / 3 * logarithm * unit
        p.lower[row, t] = max(estimate - radius, 0.0)
        # An end above 1 is kept, so that a near-certain entry does not count as clipped.
        p.upper[row, t] = estimate + radius if visits else 2.0
    return visits


@compiled_in_place
def project(p: Projector, tolerance: float) -> int:
    """Replace the iterate by the solution of Eq. 13, with each node's |ln(outflow/inflow)| ≤ tolerance.

    Returns the number of dual evaluations, or 0 if that accuracy was not reached.
    """
    z, nodes = p.potentials, p.nodes
    count = p.horizon * p.states
    before, length, fresh, stale, stuck = math.inf, 0.0, False, nodes[_ANCHOR, 0] == 0.0, False
    for evaluation in range(_MAX_EVALUATIONS):
        error = _evaluate(p, evaluation == 0)
        if error <= tolerance:
            _accept(p)
            return evaluation + 1
        if length > 0.0 and not error < before - length * min(before, 1.0) / 10:
            # Too little progress: shorten the step, or go back to refactorise, or go back to rescale.
            length = length / 2 if fresh and length > 1 / 16 else 0.0
            stale, stuck = True, fresh and length == 0.0
        else:
            for node in range(count):
                nodes[_SAVED, node] = z[node]
            if stuck:
                for node in range(count):
                    nodes[_STEP, node] = nodes[_RESIDUAL, node] / 2
            else:
                fresh = stale or error > min(before, 1.0) / 20
                if fresh:
                    _factorise(p)
                _solve(p)
            before, length, stale, stuck = math.inf if stuck else error, 1.0, stuck, False
        for node in range(count):
            step = min(max(nodes[_STEP, node], -_MAX_STEP), _MAX_STEP) * length if length else 0.0
            z[node] = nodes[_SAVED, node] * near_exp(step)
    return 0


@compiled_in_place
def _source(p: Projector, h: int, s: int) -> int:
    """The node whose flow the rows of (h, s) carry. With a free start, the first layer is one node."""
    return 0 if h == 0 and p.start == _FREE else h * p.states + s


@compiled_in_place
def _evaluate(p: Projector, first: bool) -> float:
    """Fill the trial point and the flows for the current potentials. Returns the largest residual."""
    states, z, nodes = p.states, p.potentials, p.nodes
    count, root = p.horizon * states, len(p.mass) - 1
    for node in range(count):
        nodes[_INFLOW, node] = nodes[_OUTFLOW, node] = 0.0
    if p.start == _LEARNED:
        for s in range(states):
            p.weights[s] = p.law[root, s] * z[s]
        fit_row(root, p.weights, p.lower, p.upper, p.scales, p.trial_law, p.free)
    if p.start == _FREE:
        nodes[_INFLOW, 0] = 1.0
    else:
        for s in range(states):
            nodes[_INFLOW, s] = p.trial_law[root, s]
    row = 0
    for h in range(p.horizon):
        ahead, last = (h + 1) * states, h == p.horizon - 1
        for s in range(states):
            source = _source(p, h, s)
            shrink = 1.0 / z[source]
            for _ in range(p.actions):
                if first or not last:  # the last layer's laws do not depend on the potentials
                    for t in range(states):
                        p.weights[t] = p.law[row, t] * z[ahead + t]
                    kept = fit_row(row, p.weights, p.lower, p.upper, p.scales, p.trial_law, p.free)
                    p.trial_mass[row] = p.mass[row] * p.gain[row] * kept
                mass = p.trial_mass[row] * shrink
                nodes[_OUTFLOW, source] += mass
                if not last:
                    for t in range(states):
                        nodes[_INFLOW, ahead + t] += mass * p.trial_law[row, t]
                row += 1
    error = 0.0
    for node in range(count):
        merged = p.start == _FREE and 0 < node < states
        residual = 0.0 if merged else near_log(nodes[_OUTFLOW, node] / nodes[_INFLOW, node])
        nodes[_RESIDUAL, node] = residual
        error = math.inf if math.isnan(residual) else max(error, abs(residual))
    return error


@compiled_in_place
def _add_curvature(p: Projector, row: int, ahead: int, mass: float, spread: float) -> None:
    """Add mass·(spread·ppᵀ + diag f − ffᵀ/Σf) to the block that starts at node `ahead`."""
    states = p.states
    loose = 0.0
    for t in range(states):
        loose += p.free[row, t]
    inverse = 1.0 / loose if loose > 0.0 else 0.0
    for t in range(states):
        whole, free = spread * mass * p.trial_law[row, t], mass * p.free[row, t]
        part = free * inverse
        for u in range(t + 1):
            p.factor[ahead + t, states + u] += whole * p.trial_law[row, u] - part * p.free[row, u]
        p.factor[ahead + t, states + t] += free


@compiled_in_place
def _factorise(p: Projector) -> None:
    """Cholesky of the dual's Hessian. Column c of node (h, s) is node (h − 1)·S + c; pivots are inverted."""
    states, factor, nodes = p.states, p.factor, p.nodes
    count = p.horizon * states
    for node in range(count):
        for column in range(2 * states):
            factor[node, column] = 0.0
        # For a node that receives far more than it sends, the logarithmic mean of the two keeps the step long.
        outflow, residual = nodes[_OUTFLOW, node], nodes[_RESIDUAL, node]
        nodes[_ANCHOR, node] = (outflow - nodes[_INFLOW, node]) / residual if residual < -0.01 else outflow
    if p.start == _LEARNED:
        _add_curvature(p, len(p.mass) - 1, 0, 1.0, 0.0)
    row = 0
    for h in range(p.horizon - 1):
        ahead = (h + 1) * states
        for s in range(states):
            source = _source(p, h, s)
            for _ in range(p.actions):
                mass = p.trial_mass[row] / p.potentials[source]
                _add_curvature(p, row, ahead, mass, 1.0)
                for t in range(states):
                    factor[ahead + t, source - h * states] -= mass * p.trial_law[row, t]
                row += 1
    for h in range(p.horizon):
        for s in range(states):
            node = h * states + s
            for column in range(0 if h else states, states + s + 1):
                other = (h - 1) * states + column
                shift = states if column < states else 0
                entry = factor[node, column]
                for k in range(column):
                    entry -= factor[node, k] * factor[other, k + shift]
                if other < node:
                    factor[node, column] = entry * factor[other, column + shift]
                else:
                    pivot = entry + nodes[_ANCHOR, node]
                    factor[node, column] = 1.0 / math.sqrt(pivot) if pivot > 0.0 else 0.0


@compiled_in_place
def _solve(p: Projector) -> None:
    """The Newton step. Residuals are relative, so they are scaled by the outflows that were factorised."""
    states, factor, nodes = p.states, p.factor, p.nodes
    for h in range(p.horizon):
        for s in range(states):
            node = h * states + s
            entry = nodes[_RESIDUAL, node] * nodes[_ANCHOR, node]
            for column in range(0 if h else states, states + s):
                entry -= factor[node, column] * nodes[_STEP, (h - 1) * states + column]
            nodes[_STEP, node] = entry * factor[node, states + s]
    for h in range(p.horizon - 1, -1, -1):
        for s in range(states - 1, -1, -1):
            node = h * states + s
            entry = nodes[_STEP, node] * factor[node, states + s]
            nodes[_STEP, node] = entry
            for column in range(0 if h else states, states + s):
                nodes[_STEP, (h - 1) * states + column] -= factor[node, column] * entry


@compiled_in_place
def _accept(p: Projector) -> None:
    """Make the trial point the iterate, and read off its policy (Eq. 10).

    What a floor adds is passed on to the faint nodes downstream. Their flows then still balance, and the next
    step treats them as it would the far smaller exact ones.
    """
    states, root = p.states, len(p.mass) - 1
    for row in range(root + 1):
        for t in range(states):
            p.law[row, t] = max(p.trial_law[row, t], FLOOR)
    for h in range(p.horizon):
        for s in range(states):
            first = (h * states + s) * p.actions
            total = 0.0
            for a in range(p.actions):
                total += p.trial_mass[first + a]
            inverse, mass = 1.0 / total, total / p.potentials[_source(p, h, s)]
            if mass < _FAINT and h > 0:
                mass = 0.0
                for row in range((h - 1) * states * p.actions, h * states * p.actions):
                    mass += p.mass[row] * p.law[row, s]
            elif mass < _FAINT:
                mass = max(mass, FLOOR * FLOOR) if p.start == _FREE else p.law[root, s]
            for a in range(p.actions):
                p.policy[h, s, a] = max(p.trial_mass[first + a] * inverse, FLOOR)
                p.mass[first + a] = mass * p.policy[h, s, a]
