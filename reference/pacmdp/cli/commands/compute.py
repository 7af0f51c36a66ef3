from typing import Annotated

import typer

from pacmdp.cli.options import Force, Json, Output, Seed, check_outputs, emit

_PATIENCE_SECONDS = 10


def command(
    quantity: Annotated[str, typer.Argument(help="A name that `pacmdp quantities` lists, such as U-star.")],
    file: Annotated[str, typer.Argument(help="A problem file, or - for standard input.")],
    backend: Annotated[
        str, typer.Option(metavar="exact|float", help="Rationals and enclosures, or float64.")
    ] = "exact",
    digits: Annotated[int, typer.Option(metavar="N", help="Correct digits of an enclosure.")] = 20,
    tolerance: Annotated[str | None, typer.Option(metavar="X", help="Relative width for T and other searches.")] = None,
    time_limit: Annotated[float | None, typer.Option(metavar="SECONDS", help="End a search after this long.")] = None,
    output: Output = None,
    force: Force = False,
    as_json: Json = False,
    seed: Seed = 0,
) -> None:
    """Compute one of the papers' quantities on a problem file."""
    from fractions import Fraction
    from threading import Timer

    from pacmdp.model.files.problems import load
    from pacmdp.numeric.rational import approximately
    from pacmdp.quantities.table import compute, find

    check_outputs(output, force=force, inputs=[file])
    problem = load(file)
    # Large solves warn before they start. This covers whatever else turns out to be slow.
    hint = "Exact arithmetic is slow on this problem; --backend float is usually far quicker."
    reminder = Timer(_PATIENCE_SECONDS, typer.echo, [hint], {"err": True})
    found = find(quantity, problem.kind)
    if backend == "exact" and found.fast is not None and not found.searches:
        reminder.start()
    try:
        answer = compute(quantity, problem, backend=backend, digits=digits, tolerance=tolerance, time_limit=time_limit)
    finally:
        reminder.cancel()
    emit(answer.to_json(), as_json=as_json, output=output, force=force)
    if not as_json and isinstance(answer.value, Fraction) and answer.value.denominator > 1:
        typer.echo(f"{quantity} ≈ {approximately(answer.value, 10)}", err=True)
