"""The options that commands share, and how they write JSON."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

Json = Annotated[bool, typer.Option("--json", help="Write one JSON object to standard output, and nothing else.")]
Seed = Annotated[int, typer.Option("--seed", min=0, metavar="N", help="The same seed gives the same result.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the JSON to this file.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite output files that exist.")]


def check_outputs(*paths: Path | None, force: bool, inputs: Iterable[Path | str | None] = ()) -> None:
    """Refuse, before any work is done, to overwrite a file unasked, or even with `force` to overwrite an input."""
    from pacmdp.errors import InputError
    from pacmdp.model.files.storage import check_writable

    taken = {Path(path).resolve(): "an input of this command" for path in inputs if path is not None}
    for path in filter(None, paths):
        if path.resolve() in taken:
            raise InputError(str(path), f"is the same file as {taken[path.resolve()]}")
        taken[path.resolve()] = "another output"
        check_writable(path, force)


def emit(document: dict[str, Any], *, as_json: bool, output: Path | None = None, force: bool = False) -> None:
    """Write a document to `output` if there is one, and to standard output if there is none or `as_json`."""
    from pacmdp.model.files.storage import readable_json, write_text

    if output is not None:
        write_text(output, readable_json(document) + "\n", force)
        typer.echo(f"Wrote {output}", err=True)
    if as_json or output is None:
        typer.echo(json.dumps(document, allow_nan=False) if as_json else readable_json(document))
