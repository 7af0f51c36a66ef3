from pathlib import Path
from typing import Annotated

import typer

from pacmdp.cli.options import Json, emit
from pacmdp.cli.sweep_views import Cluster, FirstSeed, Jobs, run_progress


def command(
    figures: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FIGURE]...", help="2 to 5, 10 to 12, fair, fair-small, fair-large, rfe. All by default."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="By default reproduction, or reproduction-quick."),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A preview: 3 seeds of 20,000 steps.")] = False,
    seeds: Annotated[int | None, typer.Option(min=1, metavar="N", help="How many seeds. The paper has 30.")] = None,
    steps: Annotated[
        str | None, typer.Option(metavar="N", help="A run's length; the paper has 1e6. For rfe, T is a tenth of it.")
    ] = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    as_json: Json = False,
    seed: FirstSeed = 0,
) -> None:
    """Regenerate the papers' experiments, as figures and tidy data.

    All of them take about 20 CPU minutes. A killed command loses no finished run: repeat it to resume.
    """
    from pacmdp.experiments import reproduce
    from pacmdp.model import arrays

    folder = output or Path("reproduction-quick" if quick else "reproduction")
    length = None if steps is None else arrays.whole(steps, "--steps")
    with run_progress() as progress:
        written = reproduce(
            folder,
            [name for names in figures or () for name in names.split(",")],
            quick=quick,
            seeds=seeds,
            steps=length,
            seed=seed,
            jobs=jobs,
            cluster=cluster,
            progress=progress,
        )
    files = {name: [str(path) for path in paths] for name, paths in written.items()}
    if as_json:
        emit({"folder": str(folder), "figures": files}, as_json=True)
    else:
        typer.echo("\n".join("  ".join(paths) for paths in files.values()))
