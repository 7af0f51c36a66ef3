from pathlib import Path
from typing import Annotated

import typer

from pacmdp.cli.options import Force, Json, Seed, check_outputs, emit
from pacmdp.errors import InputError


def command(
    program: Annotated[
        list[str] | None, typer.Argument(metavar="-- COMMAND...", help="A program that answers JSON Lines.")
    ] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="QUANTITY,...", help="These quantities alone.")] = None,
    rtol: Annotated[
        float | None, typer.Option(metavar="X", help="Relative tolerance; by default 1e-6, and more for optimisers.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on accuracy lost in ill-conditioned cases.")] = False,
    rounds: Annotated[int, typer.Option(min=1, metavar="N", help="Problems of each family.")] = 1,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The time limit for each reply.")] = 20.0,
    save: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write each failure as a problem file.")] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE.xml", help="Also write JUnit XML for CI.")] = None,
    log: Annotated[str | None, typer.Option(metavar="FILE", help="Check a logged run's stop instead.")] = None,
    on: Annotated[str | None, typer.Option(metavar="FILE", help="The problem that the log belongs to.")] = None,
    force: Force = False,
    as_json: Json = False,
    seed: Seed = 0,
) -> None:
    """Compare your implementation with the exact reference. Exit 1 on a failure, or if nothing was checked."""
    from pacmdp.checking.junit import junit_xml
    from pacmdp.cli.progress import counting
    from pacmdp.cli.signals import endings_as_ctrl_c
    from pacmdp.model.files.storage import write_text

    if bool(program) == (log is not None) or (on is not None and log is None):
        raise InputError("audit", "give either a program, as in `pacmdp audit -- python main.py`, or --log FILE")
    check_outputs(junit, force=force, inputs=[log, on])
    if save is not None and save.exists() and (not save.is_dir() or (any(save.iterdir()) and not force)):
        raise InputError(str(save), "is not an empty folder; choose another name, or allow overwriting (--force)")
    if log is not None:
        _check_log(log, on, junit, force, as_json)
        return
    from pacmdp.oracle import audit

    # The program has a process group of its own, so it ends only if this process unwinds.
    with endings_as_ctrl_c(), counting("Auditing") as progress:
        names = only and ",".join(only)
        found = audit(
            program,
            only=names,
            seed=seed,
            rounds=rounds,
            rtol=rtol,
            strict=strict,
            timeout=timeout,
            progress=progress,
        )
    if as_json:
        emit(found.to_json(), as_json=True)
    else:
        typer.echo(str(found))
    if junit is not None:
        write_text(junit, junit_xml("pacmdp audit", found.junit_cases()), force)
    if save is not None:
        for path in found.save_failures(save, overwrite=force):
            typer.echo(f"Wrote {path}", err=True)
    if not found.passed:
        raise typer.Exit(1)


def _check_log(log: str, on: str | None, junit: Path | None, force: bool, as_json: bool) -> None:
    from pacmdp.checking.junit import JUnitCase, junit_xml
    from pacmdp.cli.evaluation_views import load_discounted
    from pacmdp.model.files.storage import read_json, write_text
    from pacmdp.numeric.encoding import to_json
    from pacmdp.oracle import check_run

    checked = check_run(read_json(log), None if on is None else load_discounted(on))
    if as_json:
        emit(to_json(checked), as_json=True)
    else:
        typer.echo(checked.message)
    if junit is not None:
        case = JUnitCase("stopping rule", None if checked.passed else checked.message, details=checked.message)
        write_text(junit, junit_xml("pacmdp audit", [case]), force)
    if not checked.passed:
        raise typer.Exit(1)
