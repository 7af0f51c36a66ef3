"""Alternative models in float64. A gap within rounding error of 2ε may be judged either way."""

import numpy as np

from pacmdp.fast.discounted.deviations import centred, differenced_sums, operator_rows
from pacmdp.fast.discounted.reward_sets import bounder, largest_response
from pacmdp.fast.discounted.values import chain, stopping_rate
from pacmdp.fast.divergences import kl_rows
from pacmdp.fast.inputs import omega_array
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.kernel import Kernel
from pacmdp.model.mdp import MDP, two_kernels
from pacmdp.model.problem import Target
from pacmdp.model.rewards import FiniteRewards
from pacmdp.numeric.rational import Scalar


def is_absolutely_continuous(model: MDP | Kernel, alternative: Kernel | Array) -> bool:
    kernel, other = two_kernels(model, alternative)
    return not np.any((kernel.floats > 0) & (other.floats == 0))


def value_gap(mdp: MDP, target: Target, alternative: Kernel | Array) -> float:
    chains = [chain(kernel, target.policy) for kernel in two_kernels(mdp, alternative)]
    finite = isinstance(target.rewards, FiniteRewards)
    paid = centred(mdp, target.rewards) if isinstance(target.rewards, FiniteRewards) else np.eye(mdp.states)
    change = differenced_sums(mdp, chains[0], paid) - differenced_sums(mdp, chains[1], paid)
    return float(np.abs(change).max()) if finite else largest_response(bounder(target.rewards, mdp.states), change.T)


def in_alt(mdp: MDP, target: Target, epsilon: Scalar, alternative: Kernel | Array) -> bool:
    threshold = 2 * arrays.positive(epsilon, "epsilon")
    return is_absolutely_continuous(mdp, alternative) and value_gap(mdp, target, alternative) > threshold


def largest_gap(mdp: MDP, target: Target) -> float:
    # V(s) − r(s) is γ times the mean value of the next state, which can go anywhere in [min r, max r]/(1−γ).
    gamma, rate = float(mdp.gamma), stopping_rate(mdp)
    if isinstance(target.rewards, FiniteRewards):
        matrix, paid = chain(mdp, target.policy), centred(mdp, target.rewards)
        means = differenced_sums(mdp, matrix, paid) @ matrix.T
        return gamma * float(np.maximum(paid.max(axis=1, keepdims=True) / rate - means, means).max())
    bound, extremes = bounder(target.rewards, mdp.states), np.eye(mdp.states) / rate
    return gamma * max(largest_response(bound, extremes - row) for row in operator_rows(mdp, target.policy)[1])


def alt_nonempty(mdp: MDP, target: Target, epsilon: Scalar) -> bool:
    return largest_gap(mdp, target) > 2 * arrays.positive(epsilon, "epsilon")


def information_rate(model: MDP | Kernel, alternative: Kernel | Array, omega: Array) -> float:
    kernel, other = two_kernels(model, alternative)
    weights = omega_array(omega, kernel.states, kernel.actions)
    used = weights > 0
    return float(weights[used] @ kl_rows(kernel.floats[used], other.floats[used]))
