"""A whole run, until its rule fires, its budget is spent, or the user interrupts it."""

import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any, TypeAlias

from pacmdp.agents.evaluation.agent import Agent
from pacmdp.agents.evaluation.estimates import MOST_STEPS
from pacmdp.agents.evaluation.results import Evaluation, restore
from pacmdp.agents.evaluation.simulation import Simulation
from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.model.files.storage import FilePath, read_json
from pacmdp.model.problem import Problem

Progress: TypeAlias = Callable[[Agent], None]


def evaluate(
    problem: Problem,
    *,
    agent: str = "mr-nas",
    variant: str = "sound",
    stop: str = "sharp",
    max_steps: int | None = None,
    replan_every: int | None = None,
    seed: int = 0,
    blocks: bool = True,
    progress: Progress | None = None,
) -> Evaluation:
    """Estimate the targets' values by running an agent in the problem's MDP, whose transitions it never sees.

    Ctrl-C ends the run and returns what it has earned so far. `progress` is called often, with the agent.
    """
    run = Simulation(
        problem, agent=agent, variant=variant, stop=stop, replan_every=replan_every, seed=seed, blocks=blocks
    )
    return finish(run, max_steps, progress)


def resume(
    problem: Problem,
    saved: Evaluation | FilePath | dict[str, Any],
    *,
    stop: str | None = None,
    max_steps: int | None = None,
    blocks: bool | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Go on with a run, given as its result or its file. `max_steps` includes the steps already taken.

    The stopping rule and the problem's ε may differ from before; nothing else may.
    """
    document = (
        saved.to_json() if isinstance(saved, Evaluation) else saved if isinstance(saved, dict) else read_json(saved)
    )
    return finish(restore(problem, document, stop, blocks), max_steps, progress)


def finish(run: Simulation, max_steps: int | None, progress: Progress | None) -> Evaluation:
    if max_steps is None and run.agent.settings.stop == "never":
        raise InputError("max_steps", "is needed when stop is 'never', on resuming too")
    end = MOST_STEPS if max_steps is None else min(arrays.whole(max_steps, "max_steps"), MOST_STEPS)
    clock = run.agent.clock
    with _deferred_interrupt() as interrupted:
        while clock.steps < end and not clock.stopped and not interrupted.is_set():
            run.stretch(end)
            if progress is not None:
                progress(run.agent)
        return Evaluation.of(run, interrupted.is_set() and clock.steps < end)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C sets the event, so that no stretch is left half counted. Another, a second later, acts as usual."""
    interrupted, first = threading.Event(), math.inf
    usual, may_handle = signal.default_int_handler, threading.current_thread() is threading.main_thread()
    # Any signal that the program has made to act as Ctrl-C is deferred too.
    numbers = [number for number in signal.Signals if may_handle and signal.getsignal(number) is usual]

    def defer(number: int, frame: object) -> None:
        nonlocal first
        first = min(first, monotonic())
        if monotonic() > first + 1:  # `timeout` and job schedulers send each signal twice
            raise KeyboardInterrupt
        interrupted.set()

    for number in numbers:
        signal.signal(number, defer)
    try:
        yield interrupted
    finally:
        for number in numbers:
            signal.signal(number, usual)
