"""Coverage in float64, for measures of shape (H, S, A). Errors are those of backward induction."""

import math

import numpy as np
from numpy.typing import NDArray

from pacmdp.errors import AccuracyError
from pacmdp.fast.episodic import shapes
from pacmdp.fast.episodic.occupancies import reachable
from pacmdp.fast.episodic.values import optimal_values
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import EpisodicMDP
from pacmdp.numeric.floats import Floats

SMALLEST_MASS = 1e-300


def significant(measure: Array, significance: float) -> NDArray[np.bool_]:
    """ψ of Definition 4.1: whether μ > ω. Rounding decides an entry that equals ω."""
    return shapes.non_negative(shapes.as_floats(measure, "occupancy"), "occupancy") > _threshold(significance)


def coverage(mdp: EpisodicMDP, measure: Array) -> float:
    """max_π Σ μ^π/μ over reachable triples: the left side of Eq. 5. Infinite if μ misses one."""
    if not _masses(mdp, measure)[reachable(mdp)].all():
        return math.inf
    return significant_coverage(mdp, measure, 0.0)


def significant_coverage(mdp: EpisodicMDP, measure: Array, significance: float) -> float:
    """max_π Σ μ^π/μ over the triples with μ > ω: the first sum of Theorem 4.2."""
    mu = _masses(mdp, measure)
    counted = significant(mu, significance) & reachable(mdp)
    if (mu[counted] < SMALLEST_MASS).any():
        raise AccuracyError("an occupancy is too small for float64; use the exact backend")
    return _best_return(mdp, np.divide(1, mu, out=np.zeros_like(mu), where=counted))


def insignificant_mass(mdp: EpisodicMDP, measure: Array, significance: float) -> float:
    """max_π Σ μ^π over the triples with μ ≤ ω: the second sum of Theorem 4.2."""
    return _best_return(mdp, ~significant(_masses(mdp, measure), significance))


def log_barrier(mdp: EpisodicMDP, measure: Array) -> float:
    """−Σ ln μ of Eq. 4, over reachable triples."""
    masses = _masses(mdp, measure)[reachable(mdp)]
    return -float(np.log(masses).sum()) if masses.all() else math.inf


def _masses(mdp: EpisodicMDP, measure: Array) -> Floats:
    return shapes.non_negative(shapes.finite(measure, "occupancy", mdp.sizes.shape), "occupancy")


def _threshold(significance: float) -> Floats:
    return shapes.non_negative(shapes.finite(significance, "significance", ()), "significance")


def _best_return(mdp: EpisodicMDP, rewards: Array) -> float:
    return float(optimal_values(mdp, rewards).expected_return)
