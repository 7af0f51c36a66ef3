"""One run on an episodic problem: how well exploration covers it, and how good the plan is, at each budget."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from pacmdp.agents.exploration.run import LONG_RUN_SECONDS, explore, schedule_for
from pacmdp.errors import InputError, MissingFieldError
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.numeric.floats import Floats

METRICS: Final = ("coverage", "gap", "gap_bound")
"""As `pacmdp explore` reports them."""


def check(problem: EpisodicProblem, agent: str, variant: str, checkpoints: Sequence[int]) -> None:
    if not problem.has("rewards"):
        raise MissingFieldError("rewards", "is missing, and the gap needs it")
    seconds = sum(schedule_for(problem, budget, budget, variant, agent).expected_seconds for budget in checkpoints)
    if seconds > LONG_RUN_SECONDS:
        raise InputError("steps", f"each run of {agent} would take over an hour, which is the limit")


def measure(problem: EpisodicProblem, agent: str, variant: str, seed: int, checkpoints: Sequence[int]) -> Floats:
    """`METRICS` as `[metric][checkpoint]`, after T episodes of exploration and T more from its mixture.

    Algorithm 2 tunes its step to T, so each checkpoint is a run of its own.
    """
    columns = []
    for budget in checkpoints:
        run = explore(problem, episodes=budget, samples=budget, variant=variant, agent=agent, seed=seed)
        assert run.mixture is not None
        assert run.plan is not None
        columns.append((run.mixture.coverage, run.gap, run.plan.gap_bound))
    return np.array(columns, dtype=np.float64).T.copy()
