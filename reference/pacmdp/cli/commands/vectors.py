from typing import Annotated

import typer

from pacmdp.cli.options import Force, Json, Output, Seed, check_outputs, emit


def command(
    only: Annotated[list[str] | None, typer.Option(metavar="QUANTITY,...", help="These quantities alone.")] = None,
    schema: Annotated[bool, typer.Option("--schema", help="Write the file's JSON Schema instead.")] = False,
    output: Output = None,
    force: Force = False,
    as_json: Json = False,
    seed: Seed = 0,
) -> None:
    """Write test cases with exact answers, for any language."""
    from pacmdp.cli.progress import counting
    from pacmdp.oracle import vectors, vectors_schema

    check_outputs(output, force=force)
    with counting("Writing vectors") as progress:
        document = vectors_schema() if schema else vectors(only and ",".join(only), seed=seed, progress=progress)
    emit(document, as_json=as_json, output=output, force=force)
