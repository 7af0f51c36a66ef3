"""What `sweep` and `reproduce` read from the command line, and what they show."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pacmdp.cli.signals import endings_as_ctrl_c
from pacmdp.errors import InputError

if TYPE_CHECKING:
    from pacmdp.experiments.results import Results, Row
    from pacmdp.model.files.problems import AnyProblem

_FEWEST_SEEDS_FOR_AN_INTERVAL = 10
"""With fewer, a bootstrap interval covers the mean far less often than it says."""

Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Local processes. One per core by default.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler, such as tcp://HOST:8786.")
]
FirstSeed = Annotated[int, typer.Option("--seed", min=0, metavar="N", help="The first of the seeds.")]


def load_named(files: Sequence[Path]) -> dict[str, "AnyProblem"]:
    """Each problem under its file's stem, or under its path if two stems are the same."""
    from pacmdp.model.files.problems import load

    by_stem, problems = len({file.stem for file in files}) == len(files), {}
    for file in files:
        name = file.stem if by_stem else file.as_posix()
        if name in problems:
            raise InputError(str(file), "is listed twice")
        try:
            problems[name] = load(file)
        except InputError as error:
            place = error.place if error.place.startswith(str(file)) else f"{file}: {error.place}"
            raise InputError(place, error.cause) from None
    return problems


def summary(results: "Results") -> list["Row"]:
    """The last point of each curve, for JSON."""
    return [{key: "inf" if x == math.inf else x for key, x in row.items()} for row in results.summary_rows()]


def print_summary(results: "Results") -> None:
    columns = {key: f"{{{key}}}" for key in ("problem", "agent", "metric")}
    columns["final mean"] = "{mean:.3g}"
    if len(results.grid.seeds) >= _FEWEST_SEEDS_FOR_AN_INTERVAL:
        columns["95% interval"] = "{low:.3g} to {high:.3g}"
    table = [list(columns), *([cell.format(**row) for cell in columns.values()] for row in results.summary_rows())]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        typer.echo("  ".join(map(str.ljust, line, widths)).rstrip())
    typer.echo(f"\ncurves.png, curves.csv and finals.csv are in {results.folder}")


@contextmanager
def run_progress() -> Iterator[Callable[[int, int], None]]:
    """Runs done and the time left: a bar on a terminal, elsewhere a line per twentieth. Ctrl-C exits with 130."""
    from pacmdp.cli.progress import counting

    try:
        with endings_as_ctrl_c(), counting("runs") if sys.stderr.isatty() else nullcontext(_lines()) as progress:
            yield progress
    except KeyboardInterrupt:
        typer.echo("Interrupted. Finished runs are kept, and the same command resumes.", err=True)
        raise typer.Exit(130) from None


def _lines() -> Callable[[int, int], None]:
    first_ended = 0.0

    def report(done: int, total: int) -> None:
        nonlocal first_ended
        if done == 0:
            typer.echo(f"runs: {total:,} to do", err=True)
        elif done == 1:  # its time includes starting the workers
            first_ended = time.monotonic()
        elif done * 20 // total > (done - 1) * 20 // total:
            left = timedelta(seconds=round((time.monotonic() - first_ended) * (total - done) / (done - 1)))
            typer.echo(f"runs: {done:,}/{total:,}, {left} left", err=True)

    return report
