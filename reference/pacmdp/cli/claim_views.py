"""Outcomes on a terminal."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, Final

import typer

from pacmdp.checking import reports
from pacmdp.checking.runner import NOT_ABOUT, Outcome
from pacmdp.model.files.storage import readable_json

_COLOURS: Final = {"proved": "green", "supported": "green", "refuted": "yellow", "vacuous": "yellow"}
_INDENT: Final = 12


def print_ledger(outcomes: Sequence[Outcome], assumptions: reports.Assumptions | None) -> None:
    # On a user's problem, most claims about other things are noise.
    shown = [o for o in outcomes if assumptions is None or not o.reason.startswith(NOT_ABOUT)]
    width = max((len(outcome.id) for outcome in shown), default=0)
    typer.secho(f"{'claim':<{width}}  {'kind':<8}  {'status':<14}  evidence", bold=True)
    for outcome in shown:
        status = typer.style(f"{outcome.label:<14}", fg=_COLOURS.get(outcome.status) if outcome.as_declared else "red")
        typer.echo(f"{outcome.id:<{width}}  {outcome.kind:<8}  {status}  {reports.evidence(outcome)}")
    typer.echo()
    for kind, labels in reports.summary(shown).items():
        typer.echo(f"{kind + 's':<{_INDENT}}" + ", ".join(f"{count} {label}" for label, count in labels.items()))
    if len(shown) < len(outcomes):
        typer.echo(f"{len(outcomes) - len(shown)} other claims are not statements about such a problem.")
    for name, met in (assumptions or {}).items():
        typer.echo(f"Assumption {name}: " + ("met" if met is True else f"not tested ({met})" if met else "not met"))
    surprises = [outcome for outcome in outcomes if not outcome.as_declared]
    for outcome in surprises:
        typer.secho(f"\n{outcome.id} declares {outcome.declared}, but is {outcome.status}.", fg="red")
        _print_findings(reports.outcome_json(outcome))
    if len(outcomes) == 1 and not surprises:
        _print_findings(reports.outcome_json(outcomes[0]))
    elif not surprises:
        verdict = "Every status is as declared." if assumptions is None else "Nothing fails here that should hold."
        typer.echo(f"\n{verdict} `pacmdp explain ID` gives a claim's statement, scope and witness.")


def print_explanation(explanation: Mapping[str, Any]) -> None:
    typer.secho(f"{explanation['id']}: {explanation['label']} ({explanation['kind']})\n", bold=True)
    _print_field("Source", explanation["source"])
    _print_field("Statement", explanation["statement"])
    _print_field("Hypotheses", "; ".join(explanation["hypotheses"]) or "none beyond the statement")
    for key in ("scope", "note", "evidence"):
        _print_field(key.capitalize(), explanation[key])
    _print_findings(explanation)
    if explanation["repair"]:
        _print_field("Repair", "{id}: {statement}".format(**explanation["repair"]))
    if explanation["decoy"]:
        _print_field("Decoy", f"{explanation['decoy_statement']} ({explanation['decoy']})")


def _print_findings(outcome: Mapping[str, Any]) -> None:
    if not outcome["as_declared"]:
        _print_field("Reason", outcome["reason"])
    if violation := outcome["violation"]:
        _print_field("Fails", reports.failure(violation))
    for title, instance in (("Witness", outcome["witness"]), ("Tightest", outcome["tightest_instance"])):
        if instance:
            typer.echo(f"{title:<{_INDENT}}" + readable_json(instance, " " * _INDENT))


def _print_field(title: str, content: str) -> None:
    if content:
        typer.echo(textwrap.fill(content, 100, initial_indent=title.ljust(_INDENT), subsequent_indent=" " * _INDENT))
