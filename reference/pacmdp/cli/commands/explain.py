from typing import Annotated

import typer

from pacmdp.cli.options import Json, Seed, emit


def command(
    claim_id: Annotated[str, typer.Argument(metavar="ID", help="A claim's id, as `pacmdp verify` lists it.")],
    file: Annotated[str | None, typer.Option("--in", metavar="FILE.py", help="Look in your own claims.")] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Run the check even if it is a slow one.")] = False,
    as_json: Json = False,
    seed: Seed = 0,
) -> None:
    """Check one claim, and print its statement, hypotheses, evidence and witness."""
    from pacmdp.checking import reports
    from pacmdp.checking.registry import load_claims
    from pacmdp.checking.runner import run, skipped
    from pacmdp.cli import claim_views
    from pacmdp.errors import InputError, suggestion

    claims = load_claims([file] if file else [])
    if claim_id not in claims:
        raise InputError(f"claim {claim_id!r}", f"is unknown; {suggestion(claim_id, claims)}")
    claim = claims[claim_id]
    outcome = skipped(claim, "slow: runs under --deep") if claim.deep and not deep else run(claim, seed=seed)
    explanation = reports.explanation(claim, outcome, claims)
    if as_json:
        emit(explanation, as_json=True)
    else:
        claim_views.print_explanation(explanation)
    if not outcome.as_declared:
        raise typer.Exit(1)
