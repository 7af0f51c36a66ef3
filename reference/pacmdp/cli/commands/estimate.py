from typing import Annotated

import typer

from pacmdp.cli.options import Force, Json, Output, Seed, check_outputs, emit


def command(
    file: Annotated[str, typer.Argument(help="A problem file with counts, gamma, delta and targets.")],
    output: Output = None,
    force: Force = False,
    as_json: Json = False,
    seed: Seed = 0,
) -> None:
    """Estimate the targets' values from logged counts, with a bound on the error."""
    from pacmdp.agents.evaluation import estimate
    from pacmdp.cli.evaluation_views import load_discounted, print_estimate
    from pacmdp.numeric.encoding import to_json

    check_outputs(output, force=force, inputs=[file])
    problem = load_discounted(file)
    found = estimate(problem)
    if as_json or output is not None:
        emit(to_json(found), as_json=as_json, output=output, force=force)
    if not as_json:
        typer.secho(f"{found.steps:,} logged transitions.", bold=True)
        visits = [[sum(row) for row in state] for state in problem.counts]
        print_estimate(problem, found.guarantee, found.values, visits)
