from typing import Annotated

import typer

from pacmdp.cli.options import Force, Json, Output, Seed, emit


def command(
    name: Annotated[
        str,
        typer.Argument(help="riverswim, forked-riverswim, double-chain, narms, example-4.6; episodic: lock, chain."),
    ],
    size: Annotated[int | None, typer.Option(metavar="N", help="The paper's n, or the states and stages.")] = None,
    p: Annotated[str | None, typer.Option("--p", metavar="X", help="The chance to advance.")] = None,
    variant: Annotated[str | None, typer.Option(metavar="paper|authors", help="Follow the text or the code.")] = None,
    rewards: Annotated[str | None, typer.Option(metavar="free|one", help="All rewards (the default), or one.")] = None,
    output: Output = None,
    force: Force = False,
    as_json: Json = False,
    seed: Seed = 0,
) -> None:
    """Write a problem file to start from."""
    from pacmdp.examples import example

    problem = example(name, size=size, p=p, variant=variant, rewards=rewards)
    emit(problem.to_json(), as_json=as_json, output=output, force=force)
