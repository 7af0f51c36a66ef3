"""One step of Eq. 13 in float64, with the dual point that lets `certified` judge it."""

from dataclasses import dataclass

import numpy as np

from pacmdp.errors import AccuracyError, InputError
from pacmdp.fast.episodic import shapes
from pacmdp.fast.episodic.projection import FLOOR, NOT_CONVERGED, Projector, project, projector
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.numeric.floats import Floats, to_floats


@dataclass(frozen=True)
class Step:
    occupancy: Floats
    """μᵗ⁺¹, (H, S, A, S)."""
    potentials: Floats
    """The multipliers of the flow and start constraints, (H, S). With a free start only the first of stage 0."""
    tilts: Floats
    """The multipliers of the boxes, (H, S, A, S): positive at a lower end, negative at an upper end."""


def projection_step(
    previous: Array,
    rewards: Array,
    eta: float,
    lower: Array,
    upper: Array,
    start: Array | None = None,
) -> Step:
    """argmax η⟨μ, r⟩ − D(μ‖previous) over Eq. 14, whose kernels lie between `lower` and `upper`.

    `rewards` is (H, S, A) and the other arrays are (H, S, A, S). As printed, the start law is free;
    `start` pins it. Flows balance to a relative 10⁻¹².
    """
    mu = shapes.non_negative(shapes.by_transition(previous, "occupancy"), "occupancy").copy()
    horizon, states, actions, _ = mu.shape
    low, high = shapes.finite(lower, "lower", mu.shape), shapes.finite(upper, "upper", mu.shape)
    law = None if start is None else to_floats(arrays.law(start, "start", states))
    if law is not None:
        mu[0, law == 0] = FLOOR
    _check(mu, np.maximum(low, 0), high)
    p = projector(horizon, states, actions, "free" if law is None else law)
    p.mass[:-1] = mu.sum(axis=3).ravel()
    p.law[:-1] = mu.reshape(-1, states) / p.mass[:-1, None]
    p.lower[:-1], p.upper[:-1] = np.maximum(low, 0).reshape(-1, states), np.maximum(high, FLOOR).reshape(-1, states)
    with np.errstate(over="ignore"):
        p.gain[:-1] = np.exp(shapes.positive(eta, "eta") * shapes.finite(rewards, "rewards", mu.shape[:3])).ravel()
    before = p.law.copy()
    if not project(p, 1e-12):
        raise AccuracyError(NOT_CONVERGED)
    return last_step(p, before)


def last_step(p: Projector, law_before: Floats) -> Step:
    """The step that `project` has just made, given a copy of `p.law` from before it."""
    shape = (p.horizon, p.states, p.actions, p.states)
    z = p.potentials.reshape(-1, p.states)
    unclipped = (p.scales[:-1, None] * law_before[:-1]).reshape(shape) * z[1:, None, None, :]
    law = p.law[:-1].reshape(shape)
    tilts = np.where(p.free[:-1].reshape(shape) > 0, 0.0, np.log(law / unclipped))
    return Step(p.mass[:-1].reshape(*shape[:3], 1) * law, np.log(z[:-1]), tilts)


def _check(previous: Floats, lower: Floats, upper: Floats) -> None:
    for index in np.argwhere(previous == 0)[:1]:
        place = "occupancy" + "".join(f"[{i}]" for i in index)
        raise InputError(place, "is 0; the iterates of Eq. 13 are positive wherever an episode may start")
    empty = (lower.sum(axis=3) > 1 + 1e-12) | (upper.sum(axis=3) < 1 - 1e-12) | (lower > upper).any(axis=3)
    for index in np.argwhere(empty)[:1]:
        raise InputError("counts" + "".join(f"[{i}]" for i in index), "no law lies in this row's box (Eq. 11)")
