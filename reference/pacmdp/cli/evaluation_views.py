"""Estimates and runs on a terminal."""

import sys
from collections.abc import Callable
from decimal import ROUND_CEILING, Context, Decimal
from time import monotonic
from typing import Final

import typer

from pacmdp.agents.evaluation.agent import Agent
from pacmdp.agents.evaluation.estimates import Guarantee
from pacmdp.agents.evaluation.results import Evaluation
from pacmdp.model.files.problems import load
from pacmdp.model.problem import Problem
from pacmdp.model.rewards import FiniteRewards
from pacmdp.numeric.floats import Floats
from pacmdp.numeric.rational import brief

_MOST_ROWS: Final = 12
_MOST_COLUMNS: Final = 10


def load_discounted(file: str) -> Problem:
    return Problem.expected(load(file))


def progress_printer() -> Callable[[Agent], None]:
    """Steps and the current bound on standard error: in place on a terminal, else a line every five seconds."""
    on_terminal = sys.stderr.isatty()
    due = monotonic() + 0.5

    def report(agent: Agent) -> None:
        nonlocal due
        if (now := monotonic()) >= due:
            line = f"{agent.steps:,} steps, error at most {_rounded_up(agent.guarantee().error_bound)}"
            typer.echo(f"{line}\x1b[K\r" if on_terminal else line, nl=not on_terminal, err=True)
            # On a large model the bound is slow, and must not take the run's time.
            due = now + max(0.25 if on_terminal else 5.0, 20 * (monotonic() - now))

    return report


def clear_progress() -> None:
    if sys.stderr.isatty():
        typer.echo("\x1b[K", nl=False, err=True)


def print_run(result: Evaluation) -> None:
    settings = result.settings
    ending = {
        "rule": f"stopped by the {settings.stop} rule",
        "max-steps": "reached its limit on steps",
        "interrupted": "was interrupted",
    }[result.ended_by]
    typer.secho(f"{settings.agent} ({settings.variant}) {ending} after {result.steps:,} steps.", bold=True)
    if not result.stopped and settings.stop != "never":
        typer.echo(f"The rule did not fire, so ε = {brief(result.problem.epsilon)} is not claimed.")
    print_estimate(result.problem, result.guarantee, result.values, result.counts.sum(axis=2).tolist())


def print_estimate(problem: Problem, guarantee: Guarantee, values: tuple[Floats, ...], visits: list[list[int]]) -> None:
    met = "" if guarantee.epsilon is None else f" ε = {brief(guarantee.epsilon)} is met."
    bounds, one_hot = guarantee.by_target, "1 in {}"
    if problem.has("reward_range"):
        values, bounds = problem.in_reward_range(values), problem.reward_range.convert(bounds, 0)
        low, high = map(brief, problem.reward_range)
        one_hot = f"{high} in {{}}, else {low}"
        typer.echo(f"Values and bounds are in your units, with rewards from {low} to {high}. ε is on the [0, 1] scale.")
    bound = _rounded_up(max(bounds))
    typer.echo(f"With probability at least 1 − {brief(guarantee.delta)}, every value is within {bound}.{met}")
    names = problem.state_names or tuple(map(str, range(problem.states)))
    for i, (target, table) in enumerate(zip(problem.targets, values, strict=True)):
        finite = isinstance(target.rewards, FiniteRewards)
        rewards = [f"reward {k}" if finite else one_hot.format(names[k]) for k in range(len(table))]
        rows = [["state", "visits", *rewards[:_MOST_COLUMNS]]] + [
            [names[s], f"{visits[s][a]:,}", *(f"{value:.4f}" for value in table[:_MOST_COLUMNS, s])]
            for s, a in enumerate(target.actions[:_MOST_ROWS])
        ]
        typer.secho(f"\nTarget {i}, within {_rounded_up(bounds[i])}", bold=True)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            typer.echo("  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)))
        if problem.states > _MOST_ROWS or len(table) > _MOST_COLUMNS:
            typer.echo(f"... of a table of {problem.states} × {len(table)}; --json gives all of it.")


def _rounded_up(bound: float) -> str:
    return f"{Context(prec=3, rounding=ROUND_CEILING).plus(Decimal(bound)):g}"
