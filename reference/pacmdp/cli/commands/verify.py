from typing import Annotated

import typer

from pacmdp.cli.options import Json, Seed, emit


def command(
    patterns: Annotated[
        list[str] | None,
        typer.Argument(help="Globs over claim ids, such as 'mrpe.lemma-*', or your own .py files."),
    ] = None,
    on: Annotated[str | None, typer.Option(metavar="FILE", help="Check the claims on this problem alone.")] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Run the slow checks too.")] = False,
    examples: Annotated[int | None, typer.Option(min=1, metavar="N", help="Generated instances per claim.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes; one per core by default.")] = None,
    as_json: Json = False,
    seed: Seed = 0,
) -> None:
    """Check the papers' claims. Exit 1 if a status is not the one that its claim declares."""
    from pacmdp.checking import reports
    from pacmdp.checking.ledger import verify
    from pacmdp.cli import claim_views
    from pacmdp.cli.progress import counting
    from pacmdp.model.files.problems import load

    problem = None if on is None else load(on)
    with counting("Checking claims") as progress:
        outcomes = verify(
            *patterns or (), on=problem, seed=seed, examples=examples, deep=deep, jobs=jobs, progress=progress
        )
    assumptions = None if problem is None else reports.assumptions(problem)
    if as_json:
        emit(reports.ledger_json(outcomes, seed, assumptions), as_json=True)
    else:
        claim_views.print_ledger(outcomes, assumptions)
    if not all(outcome.as_declared for outcome in outcomes):
        raise typer.Exit(1)
