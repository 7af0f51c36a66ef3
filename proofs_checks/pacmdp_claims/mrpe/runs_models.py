"""What the claims about running agents share: small models, exact errors, and rules weakened on purpose."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Final, TypeAlias

from pacmdp import FiniteRewards, FreeRewards, PolytopeRewards, Problem, Target, exact
from pacmdp.numeric.enclosure import enclose

if TYPE_CHECKING:  # listing the claims must not load numba
    from pacmdp.agents.evaluation import Agent, Simulation

Change: TypeAlias = Callable[["Agent"], None]

TRAP: Final = Problem(
    transitions=[[[1, 0, 0], [0, 0, 1]], [[0, "3/4", "1/4"], [1, 0, 0]], [[0, 1, 0], [0, 1, 0]]],
    gamma="1/2",
    epsilon="1/4",
    delta="1/10",
    targets=[Target(policy, FiniteRewards([[1, 0, 0]])) for policy in ([0, 0, 0], [0, 0, 1])],
)
"""Meets Assumptions 3.1, 4.3 and 5.1. Action 0 is a sure self-loop in state 0."""


def _model(transitions: list[Any], *targets: Target) -> Problem:
    return Problem(transitions=transitions, gamma="1/2", epsilon="1/100", delta="1/10", targets=targets)


RARE: Final = (
    _model(
        [[["49/50", "1/50"], [0, 1]], [["1/1000", "999/1000"], [1, 0]]],
        Target([0, 0], FiniteRewards([[1, 0]])),
    ),
    _model(
        [[["1/2", "49/100", "1/100"]], [["1/2", "1/2", 0]], [["1/10", 0, "9/10"]]],
        Target([0, 0, 0], FreeRewards()),
    ),
    _model(
        [[["1/2", "1/2"], ["99/100", "1/100"]], [["1/2", "1/2"], ["1/1000", "999/1000"]]],
        Target([0, 0], FiniteRewards([[1, 0], ["1/4", "3/4"]])),
        Target([1, 1], FiniteRewards([[0, 1]])),
    ),
    _model(
        [
            [["3/4", "1/4", 0], [1, 0, 0]],
            [["1/500", "499/1000", "499/1000"], [1, 0, 0]],
            [[0, "1/100", "99/100"], [0, 1, 0]],
        ],
        Target([0, 0, 0], PolytopeRewards([[1, 0, 0], [0, 0, -1]], ["1/4", "-1/2"])),
    ),
)
"""Each has a transition of probability 1/100 or less."""
COARSE: Final = tuple(
    problem.replace(epsilon="1/4")
    for problem in (*RARE[:3], RARE[3].replace(targets=[Target([0, 0, 0], FiniteRewards([[0, 0, 1], [1, 0, 1]]))]))
)
"""The same kernels, at an ε that the printed rule reaches by single steps."""


def simulations(
    problem: Problem, runs: int, seed: int, change: Change | None = None, **settings: Any
) -> Iterator["Simulation"]:
    """Independent runs, not yet started. `change` alters each agent first."""
    from pacmdp.agents.evaluation import Simulation

    for number in range(runs):
        run = Simulation(problem, seed=seed * runs + number, **settings)
        if change is not None:
            change(run.agent)
        yield run


def error_exceeds(problem: Problem, counts: Any, bound: Fraction) -> bool:
    """Whether, in exact arithmetic, some target and reward have ‖V − V̂‖∞ > bound."""
    empirical = exact.empirical_kernel(counts.tolist())
    return any(enclose(exact.value_gap(problem.mdp, target, empirical)).lower > bound for target in problem.targets)


def wrong_stops(problem: Problem, runs: Iterator["Simulation"], most_steps: int) -> tuple[int, int]:
    """How many runs stop with an error above ε, and how many stop."""
    wrong = [error_exceeds(problem, run.agent.counts, problem.epsilon) for run in runs if run.advance(most_steps)]
    return sum(wrong), len(wrong)


def lower_threshold(agent: "Agent") -> None:
    """The printed rule with β/2000."""
    from pacmdp.agents.evaluation.stopping import Printed, Verdict

    class Hasty(Printed):
        def __call__(self, counts: Any) -> Verdict:
            factor = self.factor(counts) / 2000
            return Verdict(factor <= 1, factor)

    agent.rule = Hasty(agent.problem, agent.tasks)


def shrink_radii(agent: "Agent") -> None:
    """The sharp bound with k/100."""
    sharp = agent.estimator.sharp
    radii = sharp.radii
    vars(sharp)["radii"] = lambda visits: radii(visits) / 100


def ignore_unseen(agent: "Agent") -> None:
    """The sharp rule without its term k·R, so that a transition not yet seen counts for nothing."""
    import numpy as np

    from pacmdp.agents.evaluation.tasks import frequencies, resolve

    tasks = agent.tasks

    def bounds(counts: Any) -> Any:
        model, radii, found = frequencies(counts, 0.0), agent.estimator.sharp.radii(counts.sum(axis=2)), []
        for task in tasks.all:
            chain, visits = resolve(model, task.actions, tasks.gamma, tasks.leak)
            values, k = visits @ task.listed.T, radii[np.arange(len(chain)), task.actions, None]
            variances = np.maximum(chain @ values**2 - (chain @ values) ** 2, 0)
            found.append(1 / tasks.leak if np.isinf(k).any() else (visits @ np.sqrt(2 * k * variances)).max())
        return tasks.gamma * np.array(found)

    vars(agent.estimator)["bounds"] = bounds
