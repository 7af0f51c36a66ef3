from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pacmdp.cli.options import Force, Json, Output, Seed, check_outputs, emit
from pacmdp.errors import InputError

if TYPE_CHECKING:
    from pacmdp.importing import Model


def command(
    source: Annotated[str, typer.Argument(help="A Gymnasium id such as FrozenLake-v1, an .npz file, or a CSV file.")],
    gamma: Annotated[str | None, typer.Option(metavar="X", help="The discount; 9/10 by default.")] = None,
    horizon: Annotated[int | None, typer.Option(metavar="H", help="Write an episodic problem, for explore.")] = None,
    policy: Annotated[
        str | None,
        typer.Option(metavar="ACTIONS", help="The target: optimal, one action, or one per state with commas between."),
    ] = None,
    epsilon: Annotated[str, typer.Option(metavar="X", help="The accuracy, for rewards in [0, 1].")] = "1/10",
    delta: Annotated[str, typer.Option(metavar="X", help="The failure probability.")] = "1/100",
    start: Annotated[str | None, typer.Option(metavar="STATE", help="The first state, if not the source's.")] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Start again after each end, as evaluate needs.")] = False,
    rescale_rewards: Annotated[bool, typer.Option("--rescale-rewards", help="Map the rewards into [0, 1].")] = False,
    renormalise: Annotated[bool, typer.Option("--renormalise", help="Divide rounded rows by their sums.")] = False,
    fill: Annotated[bool, typer.Option("--fill", help="Let a missing action repeat its state's first one.")] = False,
    layout: Annotated[str | None, typer.Option(metavar="AXES", help="For an .npz: S,A,S or A,S,S or pairs.")] = None,
    empirical: Annotated[bool, typer.Option("--empirical", help="For a log: take frequencies as transitions.")] = False,
    ignore: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A column or array to leave out.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="For Gymnasium, such as is_slippery=False.")
    ] = None,
    output: Output = None,
    force: Force = False,
    as_json: Json = False,
    seed: Seed = 0,
) -> None:
    """Turn a Gymnasium environment, arrays, or a table of transitions or logged steps into a problem file."""
    from pacmdp import importing
    from pacmdp.model.files.problems import AnyProblem

    check_outputs(output, force=force, inputs=[source])
    path = Path(source)
    shared: dict[str, Any] = {"start": start, "fill": fill, "renormalise": renormalise}
    if path.suffix.lower() == ".npz":
        _refuse("an .npz file", empirical=empirical, option=option)
        model = importing.from_npz(path, layout=layout, ignore=ignore or (), **shared)
    elif path.suffix.lower() in (".csv", ".tsv", ".txt"):
        _refuse("a CSV file", layout=layout, option=option)
        model = importing.from_csv(path, ignore=ignore or (), empirical=empirical, **shared)
    elif path.is_file():
        raise InputError(source, "is not a .csv, .tsv, .txt or .npz file; save it as one of those")
    else:
        _refuse("a Gymnasium id", layout=layout, empirical=empirical, ignore=ignore)
        model = importing.from_gymnasium(source, options=dict(map(_keyword, option or ())), **shared)
    model = model.restarting() if restart else model

    posed: dict[str, Any] = {"rescale_rewards": rescale_rewards, "epsilon": epsilon, "delta": delta}
    if horizon is None:
        gamma = "9/10" if gamma is None else gamma
        target = [action.strip() for action in policy.split(",")] if policy and "," in policy else policy
        problem: AnyProblem = model.discounted(gamma, policy=target, **posed)
    else:
        _refuse("an episodic problem (--horizon)", gamma=gamma, policy=policy)
        problem = model.episodic(horizon, **posed)
    typer.echo(_summary(model, f"γ = {gamma}" if horizon is None else f"horizon {horizon}", horizon), err=True)
    emit(problem.to_json(), as_json=as_json, output=output, force=force)


def _refuse(subject: str, **options: object) -> None:
    for name, given in options.items():
        if given:
            raise InputError(f"--{name}", f"does not apply to {subject}")


def _keyword(setting: str) -> tuple[str, object]:
    """KEY=VALUE, where the value is a Python literal, true or false, a fraction, or else text."""
    from ast import literal_eval
    from contextlib import suppress

    from pacmdp.numeric.rational import rational

    key, equals, value = (part.strip() for part in setting.partition("="))
    if not equals:
        raise InputError("--option", f"expected KEY=VALUE, got {setting!r}")
    words = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False, "null": None}
    if value.lower() in words:
        return key, words[value.lower()]
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return key, literal_eval(value)
    with suppress(InputError, OverflowError):
        return key, float(rational(value))
    return key, value


def _summary(model: "Model", timing: str, horizon: int | None) -> str:
    from pacmdp.numeric.rational import brief

    lines = [f"{model.states:,} states, {model.actions:,} actions, {timing}."]
    if model.counts is not None:
        unseen = sum(not row for state in model.counts for row in state)
        lines.append(f"Read as a log of steps, since it has no probabilities. Pairs never logged: {unseen:,}.")
    if model.reward_range is not None:
        low, high = model.reward_range
        steps = "/(1 − γ)" if horizon is None else " for each step left"
        lines.append(f"Rewards from {brief(low)} to {brief(high)} are stored as 0 to 1.")
        lines.append(f"In your units, a value v on that scale is {brief(high - low)}·v, plus {brief(low)}{steps}.")
    return "\n".join(lines)
