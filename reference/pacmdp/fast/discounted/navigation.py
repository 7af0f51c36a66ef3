"""Navigation in float64."""

import numpy as np

from pacmdp.fast import chains
from pacmdp.fast.discounted.flow_program import flow_matrix
from pacmdp.fast.discounted.values import chain, policy_weights
from pacmdp.fast.inputs import omega_array
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.kernel import Kernel
from pacmdp.model.mdp import MDP, kernel_of
from pacmdp.numeric.floats import Floats


def uniform_chain(model: MDP | Kernel) -> Floats:
    mean: Floats = kernel_of(model).floats.mean(axis=1)
    return mean


def is_communicating(model: MDP | Kernel) -> bool:
    return len(chains.class_members(uniform_chain(model))[0]) == model.states


def is_aperiodic(model: MDP | Kernel) -> bool:
    return set(chains.periods(uniform_chain(model))) == {1}


def meets_assumption_3_1(model: MDP | Kernel) -> bool:
    return is_communicating(model) and is_aperiodic(model)


def is_navigable(model: MDP | Kernel, omega: Array, tolerance: float = 1e-9) -> bool:
    """Whether outflow and inflow agree at each state, relative to their sum."""
    weights = omega_array(omega, model.states, model.actions).ravel()
    flows = flow_matrix(kernel_of(model).floats)
    return bool(np.all(np.abs(flows @ weights) <= tolerance * (np.abs(flows) @ weights)))


def in_omega(model: MDP | Kernel, omega: Array, tolerance: float = 1e-9) -> bool:
    return is_navigable(model, omega, tolerance) and bool(omega_array(omega, model.states, model.actions).all())


def row_laws(weights: Floats) -> Floats:
    """Each row over its sum, and uniform where that is 0."""
    weights = np.where(weights.any(axis=-1, keepdims=True), weights, 1.0)
    laws: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return laws


def induced_policy(omega: Array) -> Floats:
    return row_laws(omega_array(omega, *arrays.table_shape(omega, "omega")))


def stationary_allocations(model: MDP | Kernel, policy: Array) -> Floats:
    return chains.class_laws(chain(model, policy))[:, :, None] * policy_weights(model, policy)
