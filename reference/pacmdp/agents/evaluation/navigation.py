"""From demands on pairs to a plan that an agent can realise by moving through its empirical model."""

import math
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from pacmdp.agents.evaluation.sampler import Evidence, Sampler
from pacmdp.agents.evaluation.tasks import frequencies
from pacmdp.fast.discounted.least_flow import NO_PAIR, least_flow
from pacmdp.fast.elimination import stationary
from pacmdp.numeric.compiled import compiled
from pacmdp.numeric.floats import Floats, Integers

Demands: TypeAlias = Callable[[Evidence, Floats], Floats]
"""From the evidence and a communicating model `[s][a][s']`: how often each pair is wanted, at any scale."""


def sound_sampler(demands: Demands) -> Sampler:
    """The default MR-NaS, with any demands in place of those of Eq. 6.

    Every pair is given at least the mean demand over √t. An optimum may leave pairs empty, or split the states
    into classes that never meet, and then only the forcing policy would move the agent on.
    """
    return Sampler(partial(_plan, demands))


def _plan(demands: Demands, evidence: Evidence) -> Floats:
    if not (evidence.visits.all() and communicates(evidence.counts)):
        return _discover(evidence, demands)
    model = frequencies(evidence.counts, 0.0)
    needs = demands(evidence, model)
    floor = needs.sum() / (needs.size * math.sqrt(evidence.steps))
    return allocate(model, np.maximum(needs, floor), evidence.basis)


def allocate(model: Floats, needs: Floats, basis: Integers) -> Floats:
    """A multiple of the navigable ω that minimises max c/ω, in a communicating model; 0 if c is."""
    flow = np.empty_like(needs)
    for _ in ("from the last basis", "from none"):
        if least_flow(model, needs, basis, flow):
            return flow
        basis[:] = NO_PAIR
    from pacmdp.fast.discounted.allocation import allocation_bounds  # HiGHS: sturdier, and far slower

    return allocation_bounds(model, needs).omega


def _discover(evidence: Evidence, demands: Demands) -> Floats:
    """The plan while some pair is untried or the empirical model does not communicate.

    Counts plus 1/S make the least tried pairs look like ways to the unseen states, which draws the agent
    down long chains. But an optimum backs one such pair at a time, so half of the time goes to the uniform
    policy's allocation, which tries all the actions within easy reach at once.
    """
    model = frequencies(evidence.counts, 1 / len(evidence.counts))
    needs = demands(evidence, model)
    directed = allocate(model, np.maximum(needs, needs.sum() / needs.size or 1.0), evidence.basis)
    actions = needs.shape[1]
    mixed: Floats = directed / directed.sum() + stationary(model.sum(axis=1) / actions)[:, None] / actions
    return mixed


@compiled
def communicates(counts: Integers) -> bool:
    """Whether the empirical model is communicating. An untried pair leads everywhere, as in `frequencies`."""
    states, actions, _ = counts.shape
    links = np.zeros((states, states), np.int64)
    for s in range(states):
        for a in range(actions):
            visits = 0
            for j in range(states):
                visits += counts[s, a, j]
            for j in range(states):
                links[s, j] += counts[s, a, j] + (visits == 0)
    queue, seen = np.zeros(states, np.int64), np.zeros(states, np.int64)
    for search in (1, 2):  # from state 0, then towards it
        seen[0], found = search, 1
        for position in range(states):
            if position == found:
                return False
            s = queue[position]
            for j in range(states):
                if seen[j] != search and (links[s, j] if search == 1 else links[j, s]):
                    seen[j], queue[found] = search, j
                    found += 1
    return True
