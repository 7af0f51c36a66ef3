"""The one-step value deviation and its relatives, in float64.

These are differences of values, so their absolute error is about S·u/(1−γ), with u = 2⁻⁵³.
"""

import numpy as np

from pacmdp.errors import InputError
from pacmdp.fast.discounted.reward_sets import bounder, largest_response
from pacmdp.fast.discounted.values import chain, discounted_sums, stopping_rate, value
from pacmdp.fast.inputs import rewards_array
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.mdp import MDP
from pacmdp.model.problem import Target
from pacmdp.model.rewards import BallRewards, FiniteRewards, FreeRewards, check_fits
from pacmdp.numeric.compiled import compiled_sums
from pacmdp.numeric.floats import UNIT_ROUNDOFF, Floats, to_floats


def differenced_sums(mdp: MDP, matrix: Floats, rewards: Floats) -> Floats:
    """`discounted_sums`, for callers that subtract them: refused where no digit would be left."""
    stopping_rate(mdp, smallest=1e-12)
    return discounted_sums(mdp, matrix, rewards)


def centred(mdp: MDP, rewards: FiniteRewards) -> Floats:
    """Each reward less its minimum. Differences of values are the same, and constants give exactly 0."""
    check_fits(rewards, mdp.states)
    return to_floats([[x - low for x in r] if (low := min(r)) else r for r in rewards.vectors])


def deviation(mdp: MDP, policy: Array, reward: Array) -> Floats:
    """ρ as (S, S) for one reward, or (R, S, S) for a batch."""
    matrix, paid = chain(mdp, policy), rewards_array(reward, (mdp.states,), "reward")
    v = differenced_sums(mdp, matrix, paid - paid.min(axis=-1, keepdims=True))
    return v[..., None, :] - (v @ matrix.T)[..., :, None]


def span(vectors: Floats) -> Floats:
    """sp along the last axis."""
    spans: Floats = np.ptp(vectors, axis=-1)
    return spans


def dispersion(mdp: MDP, policy: Array, reward: Array) -> Floats:
    v = value(mdp, policy, reward)
    if not v.any(axis=-1).all():
        raise InputError("reward", "the dispersion of the zero reward is 0/0")
    ratio: Floats = v.min(axis=-1) / v.max(axis=-1)
    return ratio


def deviation_weights(mdp: MDP, policy: Array, state: int) -> Floats:
    weights: Floats = np.eye(mdp.states) - chain(mdp, policy)[arrays.index(state, "state", mdp.states, "state")]
    return weights


def operator_rows(mdp: MDP, policy: Array) -> tuple[Floats, Floats]:
    """G and P^π·G. Row s' of Γ(s) is row s' of the first less row s of the second."""
    matrix = chain(mdp, policy)
    g = differenced_sums(mdp, matrix, np.eye(mdp.states)).T
    return g, matrix @ g


def deviation_operator(mdp: MDP, policy: Array, state: int) -> Floats:
    g, onward = operator_rows(mdp, policy)
    operator: Floats = g - onward[arrays.index(state, "state", mdp.states, "state")]
    return operator


def gamma_plus(mdp: MDP, policy: Array) -> Floats:
    return half_distances(*operator_rows(mdp, policy))


def gamma_minus(mdp: MDP, policy: Array) -> Floats:
    """The rows of Γ(s) sum to 0, so Γ₋ = Γ₊ (claim mrpe.extra.gamma-balance)."""
    return gamma_plus(mdp, policy)


def max_deviation(mdp: MDP, target: Target) -> Floats:
    if isinstance(target.rewards, FiniteRewards):
        matrix = chain(mdp, target.policy)
        v = differenced_sums(mdp, matrix, centred(mdp, target.rewards)).T
        means = matrix @ v
        norms: Floats = np.maximum(v.max(axis=0) - means, means - v.min(axis=0)).max(axis=1)
        return norms
    if isinstance(target.rewards, FreeRewards) or mdp.states == 1:
        over_cube: Floats = gamma_plus(mdp, target.policy).max(axis=1)
        return over_cube
    g, onward = operator_rows(mdp, target.policy)
    bound = bounder(target.rewards, mdp.states)
    return np.array([largest_response(bound, g - row) for row in onward])


def deviation_error(mdp: MDP, target: Target) -> float:
    """The absolute error of `max_deviation`; ∞ for sets on which rounding the data can move it further."""
    rewards = target.rewards
    if isinstance(rewards, FiniteRewards):
        spread = float(centred(mdp, rewards).max())
    elif isinstance(rewards, FreeRewards) or (isinstance(rewards, BallRewards) and rewards.center == rewards.nearest):
        spread = 1.0
    else:
        return np.inf
    return 2 * (mdp.states + 8) * UNIT_ROUNDOFF * spread / stopping_rate(mdp)


@compiled_sums
def half_distances(x: Floats, y: Floats) -> Floats:
    """½‖x_j − y_s‖₁ as `[s][j]`. With G and P^π·G, this is Γ₊."""
    distances = np.empty((len(y), len(x)))
    for block in range(0, len(y), 16):  # a block of y stays in cache while x streams past
        for j in range(len(x)):
            for s in range(block, min(block + 16, len(y))):
                total = 0.0
                for k in range(x.shape[1]):
                    total += abs(x[j, k] - y[s, k])
                distances[s, j] = total / 2
    return distances
