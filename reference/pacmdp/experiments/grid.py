"""What a sweep runs: every problem with every agent and every seed."""

import hashlib
import json
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Final, NamedTuple, Protocol, TypeAlias

from pacmdp.errors import InputError
from pacmdp.experiments import jobs
from pacmdp.model import arrays
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.files.problems import AnyProblem
from pacmdp.model.problem import Problem

MAX_RUNS: Final = 10**6
MAX_CHECKPOINTS: Final = 10**5
MAX_STEPS: Final = 10**15


class Family(Protocol):
    """A problem for each seed. `to_json` must tell it from every other family, and it must pickle."""

    def __call__(self, seed: int) -> AnyProblem: ...

    def to_json(self) -> dict[str, Any]: ...


Source: TypeAlias = AnyProblem | Family


class Run(NamedTuple):
    """The positions of a problem and an agent in their grid, and a seed."""

    problem: int
    agent: int
    seed: int


class Grid:
    """The settings of a sweep. All are checked here, before any run starts.

    Args:
        problems: By name. All are discounted, or all are episodic.
        agents: Each is "name" or "name:variant". The default variant is "sound".
        seeds: The seeds, or how many to count from 0.
        steps: The length of a run: steps in a discounted problem, T in an episodic one.
        every: The steps between measurements in a discounted problem. Otherwise they are at 100, 200, 500, ...
        replan_every: The steps between two plans of an agent in a discounted problem.
    """

    def __init__(
        self,
        problems: Mapping[str, Source],
        agents: Sequence[str],
        *,
        seeds: int | Iterable[int],
        steps: int,
        every: int | None = None,
        replan_every: int | None = None,
    ) -> None:
        if not isinstance(problems, Mapping) or not all(isinstance(name, str) for name in problems):
            raise InputError("problems", f"expected a dictionary from names to problems, got {reprlib.repr(problems)}")
        self.problems, self._sources = _distinct(list(problems), "problems"), tuple(problems.values())
        self.agents = tuple(map(str, [agents] if isinstance(agents, str) else agents))
        _distinct([":".join(_parts(agent)) for agent in self.agents], "agents")
        self.seeds = _seeds(seeds, MAX_RUNS // (len(self.problems) * len(self.agents)))
        self.steps = _count(steps, "steps")
        self.every = None if every is None else _count(every, "every")
        self.replan_every = None if replan_every is None else _count(replan_every, "replan_every")
        self.checkpoints = _checkpoints(self.steps, self.every)
        kinds = {_problem(source, self.seeds[0]).kind for source in self._sources}
        if len(kinds) > 1:
            raise InputError("problems", "are partly discounted and partly episodic; sweep each kind by itself")
        self.kind = kinds.pop()
        self.metrics = jobs.METRICS[self.kind]
        if self.kind == "episodic" and (every or replan_every):
            raise InputError("every" if every else "replan_every", "is for discounted problems only")
        for position in range(len(self.problems)):
            self._check(position)

    def runs(self) -> Iterator[Run]:
        """Seed by seed, so that slow and quick runs mix and the time left can be judged early."""
        for seed in self.seeds:
            for problem in range(len(self.problems)):
                for agent in range(len(self.agents)):
                    yield Run(problem, agent, seed)

    def job(self, run: Run) -> jobs.Job:
        """All that a worker needs for one run."""
        problem, agent = _problem(self._sources[run.problem], run.seed), _parts(self.agents[run.agent])
        return jobs.Job(problem, *agent, run.seed, self.checkpoints, self.replan_every)

    def to_json(self) -> dict[str, Any]:
        """The settings, with a digest in place of each problem."""
        return {
            "kind": self.kind,
            "problems": [[name, _digest(source)] for name, source in zip(self.problems, self._sources, strict=True)],
            "agents": [":".join(_parts(agent)) for agent in self.agents],
            "seeds": list(self.seeds),
            "steps": self.steps,
            "every": self.every,
            "replan_every": self.replan_every,
            "metrics": list(self.metrics),
        }

    def _check(self, position: int) -> None:
        try:
            for agent in range(len(self.agents)):
                self.job(Run(position, agent, self.seeds[0])).check()
        except InputError as error:
            if error.place in ("agent", "variant"):
                raise
            raise InputError(f"{self.problems[position]}: {error.place}", error.cause) from None


def _problem(source: Source, seed: int) -> AnyProblem:
    if isinstance(source, Problem | EpisodicProblem):
        return source
    if not (callable(source) and hasattr(source, "to_json")):
        raise InputError("problems", f"expected a Problem or an EpisodicProblem, got {reprlib.repr(source)}")
    return source(seed)


def _parts(agent: str) -> tuple[str, str]:
    name, _, variant = agent.partition(":")
    return name.strip(), variant.strip() or "sound"


def _digest(source: Source) -> str:
    return hashlib.sha256(json.dumps(source.to_json(), sort_keys=True).encode()).hexdigest()


def _distinct(names: Iterable[str], place: str) -> tuple[str, ...]:
    tally = Counter(names)
    if not tally:
        raise InputError(place, "expected at least one")
    if (commonest := tally.most_common(1)[0])[1] > 1:
        raise InputError(place, f"{commonest[0]} is listed twice")
    return tuple(tally)


def _seeds(seeds: int | Iterable[int], most: int) -> tuple[int, ...]:
    counted = isinstance(seeds, str) or not isinstance(seeds, Iterable)
    given: Iterable[Any] = range(arrays.whole(seeds, "seeds")) if counted else seeds  # type: ignore[assignment]
    listed = tuple(arrays.whole(seed, "seeds") for seed, _ in zip(given, range(most + 1), strict=False))
    if len(listed) > most:
        raise InputError("seeds", f"the sweep would exceed the limit of {MAX_RUNS:,} runs")
    _distinct(map(str, listed), "seeds")
    return listed


def _count(raw: object, place: str) -> int:
    if not 1 <= (count := arrays.whole(raw, place)) <= MAX_STEPS:
        raise InputError(place, f"must be between 1 and {MAX_STEPS:.0e}")
    return count


def _checkpoints(steps: int, every: int | None) -> Sequence[int]:
    if every is None:
        return (*(n for power in range(2, 16) for lead in (1, 2, 5) if (n := lead * 10**power) < steps), steps)
    if steps > every * MAX_CHECKPOINTS:
        raise InputError(
            "steps", f"would exceed the limit of {MAX_CHECKPOINTS:,} measurements, at one per {every:,} steps"
        )
    return (*range(every, steps, every), steps)
