from pathlib import Path
from typing import Annotated

import typer

from pacmdp.cli.options import Force, Json, Output, check_outputs, emit
from pacmdp.errors import InputError


def command(
    file: Annotated[str, typer.Argument(help="A discounted problem file, or - for standard input.")],
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="mr-nas (the default), influence, noisy-uniform, noisy-visitation, sf-nr, gvf-explorer.",
        ),
    ] = None,
    variant: Annotated[
        str | None, typer.Option(metavar="NAME", help="sound (the default), printed or authors.")
    ] = None,
    stop: Annotated[str | None, typer.Option(metavar="RULE", help="sharp (the default), printed or never.")] = None,
    max_steps: Annotated[
        str | None, typer.Option(metavar="N", help="End after this many steps in all, such as 1e6.")
    ] = None,
    replan_every: Annotated[
        int | None, typer.Option(metavar="N", help="Steps between plans. By default they grow with the run.")
    ] = None,
    stepwise: Annotated[bool, typer.Option("--stepwise", help="Take every step singly; draw no blocks.")] = False,
    resume: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Go on from a result that --output or --json gave.")
    ] = None,
    output: Output = None,
    force: Force = False,
    as_json: Json = False,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="The same seed gives the same result. 0 by default.")
    ] = None,
) -> None:
    """Estimate the targets' values from samples, until they are within ε.

    The agent never sees the file's transitions. Ctrl-C ends the run with the bound that it has earned.
    """
    from pacmdp.agents.evaluation import Simulation
    from pacmdp.agents.evaluation.results import restore
    from pacmdp.agents.evaluation.running import finish
    from pacmdp.cli.evaluation_views import clear_progress, load_discounted, print_run, progress_printer
    from pacmdp.cli.signals import endings_as_ctrl_c
    from pacmdp.model import arrays
    from pacmdp.model.files.storage import read_json

    check_outputs(output, force=force, inputs=[file])
    problem = load_discounted(file)
    budget = None if max_steps is None else arrays.whole(max_steps, "--max-steps")
    if resume is None:
        run = Simulation(
            problem,
            agent=agent or "mr-nas",
            variant=variant or "sound",
            stop=stop or "sharp",
            replan_every=replan_every,
            seed=seed or 0,
            blocks=not stepwise,
        )
    else:
        run = restore(problem, read_json(resume), stop, blocks=False if stepwise else None)
        saved = vars(run.agent.settings) | {"seed": run.seed}
        for name, given in {"agent": agent, "variant": variant, "replan_every": replan_every, "seed": seed}.items():
            if given not in (None, saved[name]):
                option = "--" + name.replace("_", "-")
                raise InputError(option, f"the saved run has {saved[name]}; leave it out when resuming")
    with endings_as_ctrl_c():
        result = finish(run, budget, progress_printer())
    clear_progress()
    if as_json or output is not None:
        emit(result.to_json(), as_json=as_json, output=output, force=force)
    if not as_json:
        print_run(result)
