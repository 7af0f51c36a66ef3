"""Eqs. 13 and 14 as the convex program that the paper prints.

Its answers are approximate: Clarabel reports "optimal" with errors that can exceed a whole late step.
"""

from typing import Any

import numpy as np

from pacmdp.errors import AccuracyError
from pacmdp.model.episodic_mdp import Sizes
from pacmdp.numeric.convex import cp, optimal_value
from pacmdp.numeric.floats import Floats


def projection_program(
    sizes: Sizes, previous: Any, gains: Any, lower: Any, upper: Any, start: Floats | None = None
) -> tuple[Any, Any]:
    """The cvxpy problem and its variable μ, with one row for each (h, s, a) and one column for each s'.

    `previous`, `lower` and `upper` have that shape, and `gains` is η·r by row. Each may be a cvxpy parameter.
    """
    states, actions, pairs = sizes.states, sizes.actions, sizes.states * sizes.actions
    mu = cp.Variable((sizes.triples, states), nonneg=True)
    mass = cp.sum(mu, axis=1)
    by_stage = cp.reshape(mass, (sizes.horizon, pairs), order="C")
    leaving = by_stage @ np.repeat(np.eye(states), actions, axis=0)
    arriving = np.repeat(np.eye(sizes.horizon), pairs, axis=1) @ mu
    constraints = [
        cp.sum(by_stage, axis=1) == 1,
        mu <= cp.multiply(upper, cp.outer(mass, np.ones(states))),
        mu >= cp.multiply(lower, cp.outer(mass, np.ones(states))),
    ]
    if sizes.horizon > 1:
        constraints.append(arriving[:-1] == leaving[1:])
    if start is not None:
        constraints.append(leaving[0] == start)
    return cp.Problem(cp.Maximize(gains @ mass - cp.sum(cp.kl_div(mu, previous))), constraints), mu


def solve_projection_program(
    previous: Floats, rewards: Floats, eta: float, lower: Floats, upper: Floats, start: Floats | None = None
) -> Floats:
    """Clarabel's μᵗ⁺¹, for the arguments of `projection_step`."""
    horizon, states, actions, _ = previous.shape
    old, low, high = (array.reshape(-1, states) for array in (previous, lower, upper))
    program, mu = projection_program(Sizes(states, actions, horizon), old, eta * rewards.ravel(), low, high, start)
    if not np.isfinite(optimal_value(program)):
        raise AccuracyError("the convex solver found Eq. 14 infeasible")
    return np.asarray(mu.value, dtype=np.float64).reshape(previous.shape)
