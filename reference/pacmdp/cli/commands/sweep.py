from pathlib import Path
from typing import Annotated

import typer

from pacmdp.cli.options import Json, emit
from pacmdp.cli.sweep_views import Cluster, FirstSeed, Jobs, load_named, print_summary, run_progress, summary


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Problem files, all of one kind.")],
    agent: Annotated[
        list[str],
        typer.Option(metavar="NAME[:VARIANT]", help="An agent, such as mr-nas or sf-nr:authors. Repeat it for more."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new folder, or one to resume.")],
    steps: Annotated[
        str, typer.Option("--steps", "--episodes", metavar="N", help="The length of each run, such as 1e6.")
    ],
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="How many seeds.")] = 30,
    every: Annotated[
        str | None, typer.Option(metavar="N", help="Steps between measurements. By default at 100, 200, 500, ...")
    ] = None,
    replan_every: Annotated[
        str | None, typer.Option(metavar="N", help="Steps between plans. By default they grow with the run.")
    ] = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    as_json: Json = False,
    seed: FirstSeed = 0,
) -> None:
    """Run each agent on each problem with many seeds, and write curves with confidence bands.

    A killed sweep loses no finished run: repeat the command to resume.
    """
    from pacmdp.experiments import Grid, sweep
    from pacmdp.model import arrays

    grid = Grid(
        load_named(files),
        [name for names in agent for name in names.split(",")],
        seeds=range(seed, seed + seeds),
        steps=arrays.whole(steps, "--steps"),
        every=None if every is None else arrays.whole(every, "--every"),
        replan_every=None if replan_every is None else arrays.whole(replan_every, "--replan-every"),
    )
    with run_progress() as progress:
        results = sweep(grid, output, jobs=jobs, cluster=cluster, progress=progress)
    if as_json:
        emit({"folder": str(output), "finals": summary(results)}, as_json=True)
    else:
        print_summary(results)
