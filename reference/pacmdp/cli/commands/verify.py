from pathlib import Path
from typing import Annotated

import typer

from pacmdp.cli.options import Force, Json, Seed, check_outputs, emit


def command(
    patterns: Annotated[
        list[str] | None,
        typer.Argument(help="Globs over claim ids, such as 'mrpe.lemma-*', or your own .py files."),
    ] = None,
    on: Annotated[str | None, typer.Option(metavar="FILE", help="Check the claims on this problem alone.")] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Run the slow checks too.")] = False,
    examples: Annotated[int | None, typer.Option(min=1, metavar="N", help="Generated instances per claim.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes; one per core by default.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a page for readers.")] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE.xml", help="Also write JUnit XML for CI.")] = None,
    force: Force = False,
    as_json: Json = False,
    seed: Seed = 0,
) -> None:
    """Check the papers' claims. Exit 1 if a status is not the one that its claim declares."""
    from pacmdp.checking import reports
    from pacmdp.checking.junit import junit_xml
    from pacmdp.checking.ledger import claim_files, verify
    from pacmdp.checking.page import ledger_html
    from pacmdp.checking.registry import load_claims
    from pacmdp.cli import claim_views
    from pacmdp.cli.progress import counting
    from pacmdp.cli.signals import endings_as_ctrl_c
    from pacmdp.model.files.problems import load
    from pacmdp.model.files.storage import write_text

    check_outputs(report, junit, force=force, inputs=[on, *(patterns or ())])
    problem = None if on is None else load(on)
    with endings_as_ctrl_c(), counting("Checking claims") as progress:
        outcomes = verify(
            *patterns or (), on=problem, seed=seed, examples=examples, deep=deep, jobs=jobs, progress=progress
        )
    assumptions = None if problem is None else reports.assumptions(problem)
    if report is not None:
        write_text(
            report, ledger_html(load_claims(claim_files(patterns or ())), outcomes, seed, on, assumptions), force
        )
    if junit is not None:
        write_text(
            junit, junit_xml("pacmdp verify" + (f" --on {on}" if on else ""), reports.junit_cases(outcomes)), force
        )
    if as_json:
        emit(reports.ledger_json(outcomes, seed, assumptions), as_json=True)
    else:
        claim_views.print_ledger(outcomes, assumptions)
    if not all(outcome.as_declared for outcome in outcomes):
        raise typer.Exit(1)
