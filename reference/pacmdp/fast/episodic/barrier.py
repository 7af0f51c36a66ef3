"""Eq. 4 in floating point: the policy whose occupancy minimises the log barrier.

Everything is computed from ratios of occupancies, kept as logarithms, so a state that is
reached with probability 1e-1000 is handled like any other.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from pacmdp.errors import AccuracyError
from pacmdp.model.episodic_mdp import EpisodicMDP
from pacmdp.numeric.floats import Floats

_MAX_STEPS = 500
# Newton's method squares its error, so one more step from here reaches rounding level.
_LAST_STEP_DECREMENT = 1e-7


@dataclass(frozen=True)
class Flow:
    """A policy with full support, and how its probability mass moves between layers."""

    policy: Floats
    """π as [h][s][a]."""
    log_occupancy: Floats
    """ln μ as [h][s][a]; minus infinity on unreachable triples."""
    sources: Floats
    """[h][s][a][s']: the share of the mass of (h+1, s') that comes from (h, s, a)."""

    @classmethod
    def of(cls, log_transitions: Floats, log_start: Floats, policy: Floats) -> "Flow":
        """Run `policy` forward from the start law."""
        log_occupancy = np.log(policy)
        log_occupancy[0] += log_start[:, None]
        sources = np.empty_like(log_transitions[:-1])
        for h, shares in enumerate(sources):
            joint = log_occupancy[h, :, :, None] + log_transitions[h]
            largest = joint.max(axis=(0, 1))
            np.exp(joint - np.where(np.isfinite(largest), largest, 0.0), out=shares)
            total = np.maximum(shares.sum(axis=(0, 1)), 1.0)
            shares /= total
            log_occupancy[h + 1] += (largest + np.log(total))[:, None]
        return cls(policy, log_occupancy, sources)

    @property
    def occupancy(self) -> Floats:
        return np.exp(self.log_occupancy)

    @property
    def reachable(self) -> Floats:
        """1 on the triples that some policy reaches, else 0."""
        return np.isfinite(self.log_occupancy).astype(np.float64)

    @property
    def barrier(self) -> float:
        """The objective of Eq. 4, summed over reachable triples."""
        return -float(self.log_occupancy[np.isfinite(self.log_occupancy)].sum())

    def reweighted_policy(self) -> Floats:
        """π·Q under the reward 1/μ, normalised: an EM step, which never raises the barrier."""
        weights = np.ones_like(self.policy)
        for h in reversed(range(len(self.sources))):
            weights[h] += self.sources[h] @ weights[h + 1].sum(axis=1)
        return _normalised(weights)

    def newton_step(self, gradient: Floats) -> Floats:
        """Project `gradient` on the relative changes of μ that keep Eqs. 1 and 2.

        For the gradient 1 on reachable triples this is Newton's step, as a share of μ. The
        normal equations are block tridiagonal in the stage.
        """
        horizon, states, actions = self.policy.shape
        inflow = self.sources.reshape(horizon - 1, states * actions, states)
        coupling = np.einsum("hsa,hsat->hst", self.policy[:-1], self.sources)
        right = (self.policy * gradient).sum(axis=2)
        right[1:] -= np.einsum("hsa,hsat->ht", gradient[:-1], self.sources)
        factors: list[tuple[Floats, bool]] = []
        for h in range(horizon):
            block = np.diag((self.policy[h] ** 2).sum(axis=1))
            if h > 0:
                eliminated = cho_solve(factors[-1], coupling[h - 1])
                block += inflow[h - 1].T @ inflow[h - 1] - coupling[h - 1].T @ eliminated
                right[h] += eliminated.T @ right[h - 1]
            factors.append(cho_factor(block))
        step = gradient.copy()
        potential = np.zeros(states)
        for h in reversed(range(horizon)):
            if h < horizon - 1:
                step[h] += self.sources[h] @ potential
                right[h] += coupling[h] @ potential
            potential = cho_solve(factors[h], right[h])
            step[h] -= self.policy[h] * potential[:, None]
        return step


def _normalised(weights: Floats) -> Floats:
    policy: Floats = weights / weights.sum(axis=2, keepdims=True)
    return policy


def _step_length(step: Floats) -> float:
    """The best of a few lengths, among them the damped one that self-concordance guarantees."""
    longest = 0.99 / max(-float(step.min()), 0.99)
    damped = 1 / (1 + float(np.linalg.norm(step)))
    lengths = (longest, 0.8 * longest, 0.5 * longest, damped)
    return max(lengths, key=lambda length: float(np.log1p(length * step).sum()))


def minimise_barrier(log_transitions: Floats, log_start: Floats) -> Flow:
    """Alternate EM steps, which cross orders of magnitude, with Newton steps, which finish."""
    uniform = _normalised(np.ones(log_transitions.shape[:3]))
    flow = Flow.of(log_transitions, log_start, uniform)
    for _ in range(_MAX_STEPS):
        flow = Flow.of(log_transitions, log_start, flow.reweighted_policy())
        step = flow.newton_step(flow.reachable)
        finished = np.linalg.norm(step) < _LAST_STEP_DECREMENT
        length = 1.0 if finished else _step_length(step)
        flow = Flow.of(log_transitions, log_start, _normalised(flow.policy * (1 + length * step)))
        if finished:
            return flow
    raise AccuracyError(f"the log barrier was not minimised in {_MAX_STEPS} Newton steps")


def barrier_optimum(mdp: EpisodicMDP) -> Flow:
    """The minimiser of Eq. 4 over reachable triples."""
    with np.errstate(divide="ignore"):
        logarithms = np.log(mdp.floats), np.log(mdp.start_floats)
    return minimise_barrier(*logarithms)
