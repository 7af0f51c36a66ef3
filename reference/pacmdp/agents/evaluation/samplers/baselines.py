"""The four baselines of Appendix C.3. They need no repair, so `sound` is `printed`."""

from dataclasses import replace
from functools import partial
from typing import Final

import numpy as np

from pacmdp.agents.evaluation.sampler import Evidence, Sampler
from pacmdp.agents.evaluation.stepping import Forcing
from pacmdp.agents.evaluation.tasks import discount, frequencies
from pacmdp.numeric.compiled import compiled_sums
from pacmdp.numeric.floats import Floats, Integers

CONSTANT_NOISE: Final = Forcing(least=0.3, decays=False)


def mixture_of_targets(evidence: Evidence) -> Floats:
    """π_mix: how many targets play each pair."""
    plays = evidence.tasks.policies[:, :, None] == np.arange(evidence.tasks.shape[1])
    weights: Floats = plays.sum(axis=0, dtype=np.float64)
    return weights


def uniform(evidence: Evidence) -> Floats:
    return np.ones(evidence.tasks.shape)


def deviations_of_returns(evidence: Evidence, pseudo_count: float = 0.0) -> Floats:
    """Line 3 of Algorithm 3, summed over each target's listed rewards. Every variance starts at 1."""
    if not evidence.steps:
        return np.sqrt(mixture_of_targets(evidence))
    tasks, variances = evidence.tasks, np.zeros(evidence.tasks.shape)
    model = frequencies(evidence.counts, pseudo_count)
    for task in tasks.all:
        _add_variances(model, task.actions, task.listed, tasks.gamma, tasks.leak, variances)
    return np.sqrt(variances)


@compiled_sums
def _add_variances(
    model: Floats, actions: Integers, rewards: Floats, gamma: float, leak: float, variances: Floats
) -> None:
    """The variance of the return solves Var = γ²·Var_{s'}V(s') + γ²·P·Var."""
    states = len(actions)
    values, one_step = np.empty((states, len(rewards))), np.zeros((states, 1))
    for s in range(states):
        for i in range(len(rewards)):
            values[s, i] = rewards[i, s]
    discount(model, actions, gamma, leak, values)
    for s in range(states):
        for i in range(len(rewards)):
            mean = 0.0
            for j in range(states):
                mean += model[s, actions[s], j] * values[j, i]
            for j in range(states):
                one_step[s, 0] += model[s, actions[s], j] * (gamma * (values[j, i] - mean)) ** 2
    discount(model, actions, gamma**2, leak * (1 + gamma), one_step)
    for s in range(states):
        variances[s, actions[s]] += one_step[s, 0]


def _variants(printed: Sampler, authors: Sampler | None = None) -> dict[str, Sampler]:
    return {"sound": printed, "printed": printed, "authors": replace(authors or printed, pseudo_count=1.0)}


AGENTS: Final = {
    "noisy-uniform": _variants(Sampler(mixture_of_targets, CONSTANT_NOISE, replans=False)),
    "noisy-visitation": _variants(
        Sampler(mixture_of_targets, replans=False),
        Sampler(mixture_of_targets, CONSTANT_NOISE._replace(by_deficit=True), replans=False),
    ),
    "sf-nr": _variants(Sampler(uniform, replans=False, successor_features=True)),
    "gvf-explorer": _variants(
        Sampler(deviations_of_returns, CONSTANT_NOISE),
        Sampler(partial(deviations_of_returns, pseudo_count=1.0), CONSTANT_NOISE),
    ),
}
