"""The first paper's experiments (Section 6, Appendices C.2 and C.4), with the details of its authors' code."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache, partial
from typing import Any, Final

import numpy as np

from pacmdp import fast
from pacmdp.experiments.grid import Grid
from pacmdp.model import environments
from pacmdp.model.kernel import Kernel
from pacmdp.model.mdp import MDP
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import FiniteRewards, FreeRewards
from pacmdp.numeric.rational import unit_vector

STEPS: Final = 10**6
SEEDS: Final = 30
PERIOD: Final = 500
"""The steps between two plans, and between two evaluations."""
SIZES: Final = ("small", "medium", "large")

_ENVIRONMENTS: Final[dict[str, tuple[Callable[[int], Kernel], tuple[int, int, int]]]] = {
    "RiverSwim": (environments.riverswim, (15, 20, 30)),
    "Forked RiverSwim": (partial(environments.forked_riverswim, variant="authors"), (8, 10, 15)),
    "DoubleChain": (environments.double_chain, (8, 10, 15)),
    "NArms": (partial(environments.n_arms, variant="authors"), (15, 20, 30)),
}
_ALWAYS: Final = ("mr-nas", "noisy-uniform", "noisy-visitation")
AGENTS: Final = {
    "finite": (*_ALWAYS, "sf-nr", "gvf-explorer"),
    "reward-free": (*_ALWAYS, "sf-nr"),
    "single-policy": _ALWAYS,
}
"""The agents that apply to each scenario."""
_FURTHER_AGENTS: Final = ("mr-nas:sound", "influence:sound", "noisy-visitation:printed")
_POLICIES: Final = 3


@dataclass(frozen=True)
class Setup:
    """One panel's problems: the targets are drawn anew for each seed."""

    scenario: str
    environment: str
    n: int

    def __call__(self, seed: int) -> Problem:
        """The same targets as the authors' code draws for this seed, hence NumPy's legacy generator."""
        mdp = _mdp(self.environment, self.n)
        states, actions = mdp.states, mdp.actions
        draws = np.random.RandomState(seed % 2**32)
        rewarded = draws.choice(states, _POLICIES, replace=False).tolist()
        goals = draws.choice(states * actions, _POLICIES, replace=False).tolist()
        if self.scenario == "single-policy":
            goals = [(states - 1) * actions + (actions - 1 if self.environment == "NArms" else 1)]
        one_hot = (np.array(goals)[:, None] == np.arange(states * actions)).astype(np.float64)
        policies = fast.optimal_policy(mdp, one_hot.reshape(-1, states, actions)).tolist()
        targets = [
            Target(policy, FiniteRewards([unit_vector(states, s)]) if self.scenario == "finite" else FreeRewards())
            for policy, s in zip(policies, rewarded, strict=False)
        ]
        return Problem(transitions=mdp.transitions, gamma=mdp.gamma, delta="1/100", targets=targets)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def published_grid(scenario: str, size: str, seeds: range, steps: int) -> Grid:
    """One row of Figure 10, 11 or 12."""
    agents = [f"{agent}:authors" for agent in AGENTS[scenario]]
    return Grid(_setups(scenario, size), agents, seeds=seeds, steps=steps, every=PERIOD, replan_every=PERIOD)


def further_grid(scenario: str, size: str, seeds: range, steps: int) -> Grid:
    """The same problems for pacmdp's own agents, on their own schedule, and the baseline that the text describes."""
    return Grid(_setups(scenario, size), _FURTHER_AGENTS, seeds=seeds, steps=steps, every=max(PERIOD, steps // 200))


def states(environment: str, size: str) -> int:
    return _mdp(environment, _ENVIRONMENTS[environment][1][SIZES.index(size)]).states


def _setups(scenario: str, size: str) -> dict[str, Setup]:
    return {name: Setup(scenario, name, sizes[SIZES.index(size)]) for name, (_, sizes) in _ENVIRONMENTS.items()}


@cache
def _mdp(environment: str, n: int) -> MDP:
    return MDP(_ENVIRONMENTS[environment][0](n), "9/10")
