"""One run of a sweep, as it is sent to a worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from pacmdp.experiments import exploration_quality, value_errors
from pacmdp.model.files.problems import AnyProblem
from pacmdp.model.problem import Problem
from pacmdp.numeric.floats import Floats

METRICS: Final = {"discounted": value_errors.METRICS, "episodic": exploration_quality.METRICS}


@dataclass(frozen=True)
class Job:
    """Its result depends on these fields alone, and so not on where or when it runs."""

    problem: AnyProblem
    agent: str
    variant: str
    seed: int
    checkpoints: Sequence[int]
    replan_every: int | None

    def check(self) -> None:
        """Raise now whatever `InputError` the run would."""
        if isinstance(self.problem, Problem):
            value_errors.start(self.problem, self.agent, self.variant, self.replan_every, self.seed)
        else:
            exploration_quality.check(self.problem, self.agent, self.variant, self.checkpoints)

    def __call__(self) -> Floats:
        """The measurements, as `[metric][checkpoint]`."""
        if isinstance(self.problem, Problem):
            run = value_errors.start(self.problem, self.agent, self.variant, self.replan_every, self.seed)
            return value_errors.measure(run, self.checkpoints)
        return exploration_quality.measure(self.problem, self.agent, self.variant, self.seed, self.checkpoints)
