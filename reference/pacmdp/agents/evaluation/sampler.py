"""What an agent is made of: a planner, and the forcing that is mixed with its plan."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from pacmdp.agents.evaluation.stepping import Forcing
from pacmdp.agents.evaluation.tasks import Tasks
from pacmdp.numeric.floats import Floats, Integers


@dataclass(frozen=True)
class Evidence:
    """What a planner may look at. It may change `basis` only, which is kept between plans and in saved runs."""

    tasks: Tasks
    counts: Integers
    visits: Integers
    """N(s,a)."""
    steps: int
    basis: Integers


Planner: TypeAlias = Callable[[Evidence], Floats]
"""Returns non-negative weights as `[s][a]`. The agent plays each row in proportion, or uniformly if it is 0."""


@dataclass(frozen=True)
class Sampler:
    """One variant of one agent."""

    plan: Planner
    forcing: Forcing = field(default_factory=Forcing)
    replans: bool = True
    """False if the first plan is the only one."""
    pseudo_count: float = 0.0
    """Added to every count in the values that the agent reports."""
    joint_forcing: bool = False
    """Mix the forcing policy with the plan's weights before a row is normalised, as the authors' code does."""
    successor_features: bool = False
    """Change the policy after every step, as in Algorithm 2."""
