"""An agent that allocates for the sharp rule: by variance and influence, instead of ‖ρ‖∞.

To first order, that rule's bound at a start state is γ Σ_s G(start, s)·(σ_s·√(2L/N_s) + ‖ρ(s)‖∞·L/N_s), where σ_s
is the deviation of the next state's value and L the confidence term. The agent plans the navigable visits
that would make the largest such bound least by the time that its run has doubled. The guarantee comes from
the rule, so the plan may be approximate.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from pacmdp.agents.evaluation.navigation import allocate, sound_sampler
from pacmdp.agents.evaluation.sampler import Evidence
from pacmdp.agents.evaluation.tasks import Task, box_responses, resolve
from pacmdp.fast.discounted.flow_program import flow_matrix
from pacmdp.fast.discounted.least_flow import NO_PAIR
from pacmdp.numeric.floats import Floats

_POWER: Final = 100.0
"""The largest bound is smoothed to this norm."""
_BARRIER: Final = 0.001
_MOST_NEWTON_STEPS: Final = 40
_MOST_BOUNDS: Final = 200
_NOMINAL_DELTA: Final = 0.01
"""L only weighs the second term against the first, so the run's own δ would change little."""


class ErrorBounds(NamedTuple):
    """Bound k at the visits n, flat over pairs, is noise[k]·n^(−1/2) + reach[k]·n^(−1)."""

    noise: Floats
    reach: Floats

    def __call__(self, visits: Floats) -> Floats:
        bounds: Floats = self.noise @ visits**-0.5 + self.reach @ (1 / visits)
        return bounds


def demands(evidence: Evidence, model: Floats) -> Floats:
    """The shares of the next steps, as `[s][a]`."""
    steps = max(evidence.steps, evidence.visits.size)
    bounds, seen = error_bounds(evidence, model, steps), evidence.visits.ravel() / steps
    if not len(bounds.noise):
        return np.zeros(evidence.visits.shape)
    even = allocate(model, np.ones(evidence.visits.shape), np.full(len(model), NO_PAIR)).ravel()
    return least_error(bounds, flow_matrix(model), seen, even / even.sum()).reshape(evidence.visits.shape)


def error_bounds(evidence: Evidence, model: Floats, steps: int) -> ErrorBounds:
    """The bounds that are largest now, in units where `steps` visits count as 1."""
    tasks, (states, actions) = evidence.tasks, evidence.visits.shape
    events = states * sum(task.corners for task in tasks.all)
    radius = (math.log(events) + math.log(2 * math.sqrt(steps) / _NOMINAL_DELTA)) / steps
    most = min(4 * states, _MOST_BOUNDS)
    tables = []
    for task in tasks.all:
        chain, visits = resolve(model, task.actions, tasks.gamma, tasks.leak)
        sigma, rho = _deviations(task, chain, visits)
        terms = np.array([math.sqrt(2 * radius) * sigma, radius * rho])
        pairs = np.arange(states) * actions + task.actions
        seen = (evidence.visits.ravel()[pairs] + 1) / steps
        now = (terms[0] * seen**-0.5 + terms[1] / seen) @ visits.T
        boxes, starts = np.unravel_index(np.argsort(-now, axis=None)[:most], now.shape)
        table = np.zeros((2, len(boxes), states * actions))
        table[:, :, pairs] = terms[:, boxes] * visits[starts]
        tables.append(table)
    bounds = ErrorBounds(*np.concatenate(tables, axis=1))
    now = bounds((evidence.visits.ravel() + 1) / steps)
    kept = np.argsort(-now)[: min(most, np.count_nonzero(now))]
    return ErrorBounds(bounds.noise[kept], bounds.reach[kept])


def least_error(bounds: ErrorBounds, flows: Floats, seen: Floats, extra: Floats) -> Floats:
    """Newton's method from the positive navigable visits `extra`, keeping their sum and their balance."""
    barrier = _BARRIER / len(extra)
    constraints = np.vstack([flows[1:], np.ones(len(extra))])

    def objective(extra: Floats) -> float:
        return float(
            np.logaddexp.reduce(_POWER * np.log(bounds(seen + extra))) / _POWER - barrier * np.log(extra).sum()
        )

    for _ in range(_MOST_NEWTON_STEPS):
        visits = seen + extra
        errors = bounds(visits)
        shares = (errors / errors.max()) ** _POWER
        shares /= shares.sum()
        first, second = bounds.noise * visits**-1.5 / errors[:, None], bounds.reach * visits**-2 / errors[:, None]
        slopes = -first / 2 - second
        gradient = shares @ slopes - barrier / extra
        # The Hessian is at most a diagonal plus the covariance of the slopes, so the system is small.
        ease = 1 / (shares @ (0.75 * first + 2 * second) / visits + barrier / extra**2)
        rows = np.vstack([constraints, np.sqrt(_POWER * shares)[:, None] * (slopes - shares @ slopes)])
        system = (rows * ease) @ rows.T + np.diag(np.arange(len(rows)) >= len(constraints))
        try:
            step = ease * (np.linalg.solve(system, rows @ (ease * gradient)) @ rows - gradient)
        except np.linalg.LinAlgError:
            break
        gain = -float(gradient @ step)
        if not gain > _BARRIER / 50:
            break
        length, before = 0.95 / max(float((-step / extra).max()), 0.95), objective(extra)
        while length > 1e-6 and objective(extra + length * step) > before - 0.1 * length * gain:
            length /= 2
        extra = extra + length * step
    return extra


def _deviations(task: Task, chain: Floats, visits: Floats) -> tuple[Floats, Floats]:
    """σ_s and ‖ρ(s)‖∞ as `[box][s]`, bounded over each box of rewards as the sharp rule bounds them."""
    spread = box_responses(chain, visits, task.half_widths)
    diameters = box_responses(np.eye(len(chain)), visits, task.half_widths)
    sigma, rho = np.empty((2, *task.centres.shape))
    for i, value in enumerate((task.centres - task.centres[:, :1]) @ visits.T):
        sizes = np.abs(value - (chain @ value)[:, None]) + spread
        span = (np.abs(value - value[:, None]) + diameters).max()
        sigma[i], rho[i] = np.minimum(np.sqrt((chain * sizes**2).sum(axis=1)), span / 2), sizes.max(axis=1)
    return sigma, rho


AGENTS: Final = {"influence": {"sound": sound_sampler(demands)}}
