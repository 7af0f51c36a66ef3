"""Curves for the second paper, which has no experiments of its own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Final

import numpy as np

from pacmdp.experiments import plots
from pacmdp.experiments.grid import Grid
from pacmdp.experiments.papers.figure import Content, Recipe, Scale, sweep_tables
from pacmdp.experiments.results import Curve, Results
from pacmdp.fast.episodic.occupancies import reachable
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.episodic_environments import chain, combination_lock, survival_lock
from pacmdp.model.lower_bound import LowerBoundInstance

_AGENTS: Final = {"algorithm-2": "Algorithm 2", "uniform": "Uniform", "rf-ucrl": "RF-UCRL", "rf-express": "RF-Express"}
_MOST_SEEDS: Final = 10
_STEPS_PER_EPISODE: Final = 10


@dataclass(frozen=True)
class Shuffled:
    """For each seed, the problem with its actions renumbered in every stage and state.

    Planners break ties towards action 0, which would otherwise open the survival lock without any data.
    """

    problem: EpisodicProblem

    def __call__(self, seed: int) -> EpisodicProblem:
        problem, sizes = self.problem, self.problem.sizes
        numbers = np.broadcast_to(np.arange(sizes.actions), sizes.shape)
        # A stream of its own, since the agent draws from `seed`.
        order = np.random.default_rng([seed, 1]).permuted(numbers, axis=2).tolist()
        return problem.replace(
            transitions=sizes.tabulate(lambda h, s, a: problem.transitions[h].dense[s][order[h][s][a]]),
            rewards=sizes.tabulate(lambda h, s, a: problem.rewards[h][s][order[h][s][a]]),
        )

    def to_json(self) -> dict[str, Any]:
        return {"shuffled": self.problem.to_json()}


def problems() -> dict[str, EpisodicProblem]:
    hard = LowerBoundInstance(leaves=2, actions=3, horizon=5, exit_stage=1, leaf=1)
    # The planner knows the rewards, so paying at every stage would tell it the lock's keys.
    survival = survival_lock(horizon=12)
    at_the_end = survival.sizes.tabulate(lambda h, s, a: survival.rewards[h][s][a] if h == 11 else 0)
    named = {
        "Combination lock": combination_lock(states=5, actions=3, horizon=5),
        "Survival lock": survival.replace(rewards=at_the_end),
        "Chain": chain(states=6, horizon=8),
        "Lower-bound family": EpisodicProblem(transitions=hard.mdp.transitions, rewards=hard.rewards),
    }
    return {name: problem.replace(delta="1/10") for name, problem in named.items()}


def recipe(scale: Scale) -> Recipe:
    """Coverage against T; then the true gap, and the bound that the data certify, against all 2T episodes."""
    by_name = problems()
    episodes = max(1, scale.steps // _STEPS_PER_EPISODE)
    families = {name: Shuffled(problem) for name, problem in by_name.items()}
    grid = Grid(families, list(_AGENTS), seeds=scale.seeds[:_MOST_SEEDS], steps=episodes)

    def content(sweeps: Mapping[str, Results]) -> Content:
        results = sweeps["rfe"]

        def curves(name: str, metric: str) -> dict[str, Curve]:
            return {label: results.curve(name, agent, metric) for agent, label in _AGENTS.items()}

        def coverage(name: str) -> plots.Panel:
            mdp, steps = by_name[name].mdp, np.array(grid.checkpoints)
            least = np.full(len(steps), float(reachable(mdp).sum()))
            lines = curves(name, "coverage") | {"Least possible": Curve(steps, least, least, least)}
            title = f"{name}\n(H, S, A) = {mdp.sizes.shape}"
            return plots.Panel(title, lines, "T", "coverage", log_x=True)

        def gap(name: str, metric: str, label: str) -> plots.Panel:
            lines = {agent: replace(curve, steps=2 * curve.steps) for agent, curve in curves(name, metric).items()}
            return plots.Panel("", lines, "episodes", label, log_x=True, log_y=metric != "gap")

        rows = [[coverage(name) for name in by_name]] + [
            [gap(name, metric, label) for name in by_name]
            for metric, label in (("gap", "true gap"), ("gap_bound", "certified bound on the gap"))
        ]
        return Content(sweep_tables([({}, results)]), lambda: plots.panels(rows))

    return Recipe(content, {"rfe": grid})
