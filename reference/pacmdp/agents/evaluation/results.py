"""The result of a run. Its JSON form is also the saved run, from which the run can go on."""

import hashlib
import json
import reprlib
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, Final, Literal, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from pacmdp.agents.evaluation.agent import Clock, Settings
from pacmdp.agents.evaluation.estimates import Guarantee, checked_counts, in_users_units
from pacmdp.agents.evaluation.simulation import Simulation
from pacmdp.errors import InputError
from pacmdp.fast.discounted.least_flow import NO_PAIR
from pacmdp.model import arrays
from pacmdp.model.files.storage import FilePath, readable_json, write_text
from pacmdp.model.problem import Problem
from pacmdp.model.rewards import ConvexRewards
from pacmdp.numeric.encoding import to_json
from pacmdp.numeric.floats import Floats, Integers

FORMAT: Final = "pacmdp-run/1"
Ending: TypeAlias = Literal["rule", "max-steps", "interrupted"]
_Hex: TypeAlias = Annotated[str, Field(pattern="^[0-9a-f]{1,32}$")]


class Checkpoint(BaseModel):
    """What the counts do not tell about a run in progress. Tables are flat."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    state: NonNegativeInt
    next_review: NonNegativeInt
    next_test: NonNegativeInt
    generator: tuple[_Hex, _Hex]
    """PCG64's state and increment, as text: many JSON readers round large integers."""
    basis: list[int]
    plan: list[float]
    plan_weight: list[Annotated[float, Field(ge=0, le=1)]]
    successors: list[float]
    preferences: list[float]
    levels: list[float]


@dataclass(frozen=True)
class Evaluation:
    """What a run saw, and what that proves. `values` is `[target][reward][s]`; `counts` is `[s][a][s']`."""

    steps: int
    stopped: bool
    """True only if the stopping rule fired."""
    ended_by: Ending
    guarantee: Guarantee
    settings: Settings
    seed: int
    blocks: bool
    blocked_steps: int
    """How many of the steps were drawn in blocks, each under a frozen policy."""
    values: tuple[Floats, ...] = field(repr=False)
    counts: Integers = field(repr=False)
    problem: Problem = field(repr=False)
    checkpoint: Checkpoint = field(repr=False)

    @classmethod
    def of(cls, run: Simulation, interrupted: bool = False) -> "Evaluation":
        agent, clock, memory = run.agent, run.agent.clock, run.agent.memory
        generator = agent.rng.bit_generator.state["state"]
        checkpoint = Checkpoint.model_construct(
            state=run.state,
            next_review=clock.next_review,
            next_test=clock.next_test,
            generator=(f"{generator['state']:x}", f"{generator['inc']:x}"),
            basis=agent.basis.tolist(),
            **{name: getattr(memory, name).ravel().tolist() for name in _TABLES},
        )
        ending: Ending = "rule" if clock.stopped else "interrupted" if interrupted else "max-steps"
        return cls(
            clock.steps, clock.stopped, ending, agent.guarantee(), agent.settings, run.seed, run.blocks,
            run.blocked_steps, agent.values(), agent.counts, run.problem, checkpoint,
        )  # fmt: skip

    @property
    def in_reward_range(self) -> dict[str, Any] | None:
        return in_users_units(self.problem, self.values, self.guarantee)

    def to_json(self) -> dict[str, Any]:
        outcome = (
            "steps", "stopped", "ended_by", "guarantee", "values", "in_reward_range", "counts", "seed", "blocks",
            "blocked_steps",
        )  # fmt: skip
        return (
            {"format": FORMAT}
            | {name: to_json(getattr(self, name)) for name in outcome}
            | asdict(self.settings)
            | {"problem_digest": _digest(self.problem), "checkpoint": self.checkpoint.model_dump(mode="json")}
        )

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        write_text(path, readable_json(self.to_json()) + "\n", overwrite)


class _SavedRun(BaseModel):
    """The keys that resuming reads. The values and the guarantee are computed again."""

    model_config = ConfigDict(defer_build=True)

    problem_digest: str
    agent: str
    variant: str
    stop: str
    replan_every: int | None
    seed: NonNegativeInt
    stopped: bool
    blocks: bool = True
    blocked_steps: NonNegativeInt
    counts: Any
    checkpoint: Checkpoint


_TABLES: Final = ("plan", "plan_weight", "successors", "preferences", "levels")


def restore(problem: Problem, document: object, stop: str | None = None, blocks: bool | None = None) -> Simulation:
    """The simulation that a saved run describes, with `stop` and `blocks` changed if they are given."""
    saved = _parse(document)
    if saved.problem_digest != _digest(Problem.expected(problem)):
        raise InputError(
            "saved run", "belongs to another problem; the transitions, gamma, delta and targets must be the same"
        )
    run = Simulation(
        problem,
        agent=saved.agent,
        variant=saved.variant,
        stop=stop or saved.stop,
        replan_every=saved.replan_every,
        seed=saved.seed,
        blocks=saved.blocks if blocks is None else blocks,
    )
    agent, memory, point = run.agent, run.agent.memory, saved.checkpoint
    memory.counts[:] = checked_counts(arrays.counts(saved.counts, "saved run: counts", *problem.shape))
    if len(impossible := np.argwhere((memory.counts > 0) & (problem.transitions.floats == 0))):
        raise InputError("saved run: counts[{}][{}][{}]".format(*impossible[0]), "is a transition of probability 0")
    memory.recount()
    for name in _TABLES:
        table = getattr(memory, name)
        table[:] = np.reshape(_sized(getattr(point, name), name, table.size), table.shape)
    totals = memory.plan[:, -1:]
    if not np.all((totals > 0) & (np.diff(memory.plan, prepend=0) >= -1e-6 * totals)):
        raise InputError("saved run: checkpoint.plan", "has a row that is no running total of weights")
    if not all(NO_PAIR <= pair < memory.plan.size for pair in _sized(point.basis, "basis", problem.states)):
        raise InputError("saved run: checkpoint.basis", "names a pair that does not exist")
    agent.basis[:] = point.basis
    run.state = arrays.index(point.state, "saved run: checkpoint.state", problem.states, "state")
    run.blocked_steps = saved.blocked_steps
    position, increment = (int(part, 16) for part in point.generator)
    generator = agent.rng.bit_generator
    generator.state = {**generator.state, "state": {"state": position, "inc": increment | 1}}

    steps = int(memory.state_visits.sum())
    # A stored "stopped" is no evidence: it only asks for the rule to be tested again.
    agent.clock = Clock(steps, point.next_review, point.next_test, saved.stopped)
    if agent.settings.stop != saved.stop:  # the old schedule was the old rule's
        agent.clock.next_review = agent.clock.next_test = steps
    agent.tick(0)
    return run


def _parse(document: object) -> _SavedRun:
    found = document.get("format") if isinstance(document, dict) else None
    if found != FORMAT:
        cause = "has no format" if found is None else f"has the format {reprlib.repr(found)}"
        raise InputError("saved run", f"{cause}; expected a result of `pacmdp evaluate`, of format {FORMAT!r}")
    try:
        return _SavedRun.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError("saved run: " + ".".join(map(str, fault["loc"])), fault["msg"].lower()) from None


def _sized(entries: list[Any], name: str, size: int) -> list[Any]:
    if len(entries) != size:
        raise InputError(f"saved run: checkpoint.{name}", f"has {len(entries)} entries; expected {size}")
    return entries


def _digest(problem: Problem) -> str:
    """All that the guarantee needs to be fixed before the first step. ε is not among it."""
    targets = [
        # The bound for cvxpy constraints covers the whole cube, whatever they are.
        (target.actions, None if isinstance(target.rewards, ConvexRewards) else target.rewards)
        for target in problem.targets
    ]
    fixed = to_json((problem.transitions.rows, problem.gamma, problem.delta, targets))
    return hashlib.sha256(json.dumps(fixed, sort_keys=True).encode()).hexdigest()
