"""One run on a discounted problem: the error of the estimated values as the steps go by."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from pacmdp.agents.evaluation.simulation import Simulation
from pacmdp.agents.evaluation.tasks import Tasks
from pacmdp.fast.elimination import eliminate
from pacmdp.model.problem import Problem
from pacmdp.numeric.compiled import compiled_sums
from pacmdp.numeric.floats import Floats, Integers

METRICS: Final = ("error", "unsmoothed_error")
"""max |V̂ − V| over targets, listed rewards and states: of the agent's own estimate, and of plain frequencies."""


def start(problem: Problem, agent: str, variant: str, replan_every: int | None, seed: int) -> Simulation:
    # A run of fixed length never reads δ, so the problem need not have one.
    usable = problem if problem.has("delta") else problem.replace(delta="1/100")
    return Simulation(usable, agent=agent, variant=variant, stop="never", replan_every=replan_every, seed=seed)


def measure(run: Simulation, checkpoints: Sequence[int]) -> Floats:
    """`METRICS` as `[metric][checkpoint]`."""
    tasks, counts, pseudo_count = run.agent.tasks, run.agent.memory.counts, run.agent.sampler.pseudo_count
    rewards, values, ends = _truth(tasks, run.problem.transitions.floats)
    task = (tasks.policies, tasks.gamma, tasks.leak, rewards, values, ends)
    errors = np.empty((len(METRICS), len(checkpoints)))
    for i, steps in enumerate(checkpoints):
        run.advance(steps - run.agent.steps)
        errors[0, i] = largest_error(counts, pseudo_count, *task)
        errors[1, i] = largest_error(counts, 0.0, *task) if pseudo_count else errors[0, i]
    return errors


def _truth(tasks: Tasks, transitions: Floats) -> tuple[Floats, Floats, Integers]:
    """All targets' rewards and values side by side as `[s][column]`, and where each target's columns end."""
    rewards = [task.listed for task in tasks.all]
    ends = np.cumsum([len(listed) for listed in rewards])
    return np.vstack(rewards).T.copy(), np.vstack(tasks.values(transitions)).T.copy(), ends


@compiled_sums
def largest_error(
    counts: Integers,
    pseudo_count: float,
    policies: Integers,
    gamma: float,
    leak: float,
    rewards: Floats,
    values: Floats,
    ends: Integers,
) -> float:
    """The error of `Estimator.values`, without making the smoothed model dense.

    Pseudo-counts, and the uniform row of an untried pair, lead to an added state 0 that passes straight on to
    every state alike. It is eliminated last, so a sparse chain stays sparse and costs S² rather than S³.
    """
    states, worst, first = len(counts), 0.0, 0
    links, leaks = np.empty((states + 1, states + 1)), np.empty(states + 1)
    for target in range(len(policies)):
        width = ends[target] - first
        estimates = np.zeros((states + 1, width))
        links[0, 0] = leaks[0] = 0.0
        for s in range(states):
            action, visits = policies[target, s], 0
            for j in range(states):
                visits += counts[s, action, j]
            added = states * pseudo_count if visits else 1.0
            scale = gamma / (visits + added)
            links[0, s + 1], links[s + 1, 0], leaks[s + 1] = 1 / states, scale * added, leak
            row, paid, wanted = links[s + 1, 1:], rewards[s, first:], estimates[s + 1]
            for j in range(states):
                row[j] = scale * counts[s, action, j]
            for k in range(width):
                wanted[k] = paid[k]
        eliminate(links, leaks, estimates)
        for s in range(states):
            true, found = values[s, first:], estimates[s + 1]
            for k in range(width):
                worst = max(worst, abs(found[k] - true[k]))
        first += width
    return worst
