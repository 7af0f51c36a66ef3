import typer

from pacmdp.cli.options import Json, Seed, emit


def command(as_json: Json = False, seed: Seed = 0) -> None:
    """List the quantities that `compute` knows."""
    from pacmdp.quantities.table import table

    rows = [
        {
            "name": quantity.name,
            "kind": quantity.kind,
            "summary": quantity.summary,
            "backends": ["exact"] * (quantity.exact is not None) + ["float"] * (quantity.fast is not None),
        }
        for quantity in sorted(table().values(), key=lambda quantity: quantity.kind)
    ]
    if as_json:
        emit({"quantities": rows}, as_json=True)
        return
    width = max(len(quantity.name) for quantity in table().values())
    for row in rows:
        only = f" ({row['backends'][0]} only)" if len(row["backends"]) == 1 else ""
        typer.echo(f"{row['kind']:<11} {row['name']:<{width}} {row['summary']}{only}")
