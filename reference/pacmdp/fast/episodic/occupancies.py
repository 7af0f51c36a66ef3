"""Occupancy measures in float64. Each entry has relative error at most H·(S·A + 3)·2⁻⁵³ to first order."""

import numpy as np
from numpy.typing import NDArray

from pacmdp.errors import InputError
from pacmdp.fast.episodic import shapes
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import EpisodicMDP
from pacmdp.numeric.floats import Floats


def occupancy(mdp: EpisodicMDP, policy: Array) -> Floats:
    """μ_h(s,a) as (H, S, A), for actions of shape (H, S) or probabilities of shape (H, S, A)."""
    horizon, states, _ = mdp.sizes.shape
    mu = shapes.action_laws(policy, mdp.sizes).copy()
    mu[0] *= mdp.start_floats[:, None]
    for h in range(1, horizon):
        mu[h] *= (mu[h - 1].ravel() @ mdp.transitions[h - 1].floats.reshape(-1, states))[:, None]
    return mu


def transition_occupancy(mdp: EpisodicMDP, policy: Array) -> Floats:
    """μ_h(s,a,s') as (H, S, A, S)."""
    return occupancy(mdp, policy)[..., None] * mdp.floats


def marginal(measure: Array) -> Floats:
    """μ_h(s,a) from μ of shape (H, S, A, S)."""
    summed: Floats = shapes.non_negative(shapes.by_transition(measure, "occupancy"), "occupancy").sum(axis=3)
    return summed


def induced_policy(measure: Array) -> Floats:
    """Eq. 3 for μ of shape (H, S, A); uniform where a state has no mass."""
    mu = shapes.as_floats(measure, "occupancy")
    if mu.ndim != 3 or not mu.size:
        raise InputError("occupancy", f"has shape {mu.shape}; expected (H, S, A)")
    return _normalised(mu)


def induced_kernel(measure: Array) -> Floats:
    """P^μ of Eq. 10 for μ of shape (H, S, A, S); uniform where a row has no mass."""
    return _normalised(shapes.by_transition(measure, "occupancy"))


def reachable(mdp: EpisodicMDP, policy: Array | None = None) -> NDArray[np.bool_]:
    """(H, S, A): whether `policy`, or else some policy, visits the triple. Exact, however small the probability."""
    horizon, states, _ = mdp.sizes.shape
    visited = (np.ones(mdp.sizes.shape) if policy is None else shapes.action_laws(policy, mdp.sizes)) > 0
    visited[0] &= mdp.start_floats[:, None] > 0
    for h in range(1, horizon):
        visited[h] &= (visited[h - 1].ravel() @ mdp.transitions[h - 1].floats.reshape(-1, states))[:, None] > 0
    return visited


def _normalised(masses: Floats) -> Floats:
    mass = shapes.non_negative(masses, "occupancy").sum(axis=-1, keepdims=True)
    laws: Floats = np.divide(masses, mass, out=np.full_like(masses, 1 / masses.shape[-1]), where=mass > 0)
    return laws
