from typing import Annotated

import typer

from pacmdp.cli.options import Json, Seed, emit


def command(
    result: Annotated[
        str, typer.Argument(help="What `compute T`, `T-star` or `U-star` saved, or - for standard input.")
    ],
    file: Annotated[str, typer.Argument(help="The problem file that it is about.")],
    as_json: Json = False,
    seed: Seed = 0,
) -> None:
    """Check that a saved certificate proves its value for a problem file."""
    import json

    from pacmdp.certified.saved import check_result
    from pacmdp.errors import InputError
    from pacmdp.model.files.problems import load
    from pacmdp.model.files.storage import read_json
    from pacmdp.model.problem import Problem

    saved = read_json(result)
    if isinstance(saved, dict) and "transitions" in saved:
        raise InputError(result, "is a problem file; the saved result comes first, then the problem")
    problem = load(file)
    if not isinstance(problem, Problem):
        raise InputError(file, "is an episodic problem; certificates are about discounted ones")
    verdict = check_result(problem, saved)
    if as_json:
        emit({**verdict._asdict(), "valid": verdict.valid}, as_json=True)
    elif verdict.valid:
        typer.echo(f"Proved: {verdict.quantity} = {json.dumps(verdict.value)}")
    else:
        typer.echo(f"Rejected: {verdict.quantity}: {verdict.reason}")
    if not verdict.valid:
        raise typer.Exit(1)
