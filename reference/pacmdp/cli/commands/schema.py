from pacmdp.cli.options import Force, Json, Output, Seed, emit


def command(output: Output = None, force: Force = False, as_json: Json = False, seed: Seed = 0) -> None:
    """Write the JSON Schema of the problem file."""
    from pacmdp.model.files.problems import json_schema

    emit(json_schema(), as_json=as_json, output=output, force=force)
