from pathlib import Path
from typing import Annotated, Any

import typer

from pacmdp.cli.options import Force, Json, Output, Seed, check_outputs, emit


def command(
    file: Annotated[str, typer.Argument(help="An episodic problem file, or - for standard input.")],
    episodes: Annotated[str | None, typer.Option(metavar="T", help="Episodes of Algorithm 2, such as 1e6.")] = None,
    samples: Annotated[str | None, typer.Option(metavar="N", help="Episodes of Algorithm 3, up to 9e18.")] = None,
    variant: Annotated[
        str | None, typer.Option(metavar="sound|printed", help="With the repairs (default), or without.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="algorithm-2 (default), uniform, rf-ucrl or rf-express.")
    ] = None,
    planner: Annotated[
        str | None, typer.Option(metavar="NAME", help="algorithm-4 or certified. By default, what suits the run.")
    ] = None,
    delta: Annotated[str | None, typer.Option(metavar="X", help="The failure probability, if not the file's.")] = None,
    known_start: Annotated[bool, typer.Option("--known-start", help="Tell the learner the start law.")] = False,
    allow_long: Annotated[bool, typer.Option("--allow-long", help="Go on even if it takes over an hour.")] = False,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the exploration data.")] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Plan on saved exploration data instead of exploring.")
    ] = None,
    output: Output = None,
    force: Force = False,
    as_json: Json = False,
    seed: Seed = 0,
) -> None:
    """Explore without the file's rewards, then plan for them and bound the policy's gap from the data."""
    from pacmdp.agents.exploration import run
    from pacmdp.agents.exploration.data_file import load_data, save_data
    from pacmdp.cli.progress import counting
    from pacmdp.errors import InputError
    from pacmdp.model.arrays import whole
    from pacmdp.model.episodic import EpisodicProblem
    from pacmdp.model.files.problems import load

    check_outputs(output, save, force=force, inputs=[file, data])
    problem = EpisodicProblem.expected(load(file))
    if data is not None:
        fixed = {"episodes": episodes, "samples": samples, "variant": variant, "agent": agent, "delta": delta}
        for name, value in (fixed | {"known-start": known_start or None, "save": save}).items():
            if value is not None:
                raise InputError(f"--{name}", "belongs to exploring, and cannot be combined with --data")
        result = run.plan_for(problem, load_data(data), planner)
    else:
        problem = problem if delta is None else problem.replace(delta=delta)
        request: dict[str, Any] = {
            "episodes": None if episodes is None else whole(episodes, "--episodes"),
            "samples": None if samples is None else whole(samples, "--samples"),
            "variant": "sound" if variant is None else variant,
            "agent": "algorithm-2" if agent is None else agent,
            "known_start": known_start,
        }
        planned = run.schedule_for(problem, **request)
        slow = planned.expected_seconds > 5
        if slow or episodes is None:
            typer.echo(f"{planned}; expected time about {planned.expected_time}", err=True)
        with counting("Percent explored") as progress:
            request |= {"planner": planner, "seed": seed, "allow_long": allow_long}
            result = run.explore(problem, **request, progress=progress if slow else None)
        if save is not None:
            save_data(result.data, save, overwrite=force)
            typer.echo(f"Wrote {save}", err=True)
    emit(result.to_json(), as_json=as_json, output=output, force=force)
