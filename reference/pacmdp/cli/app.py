"""The entry point."""

import pkgutil
import warnings
from collections.abc import Callable
from functools import wraps
from importlib import import_module

import typer

from pacmdp.cli import commands
from pacmdp.errors import PacmdpError


def build() -> typer.Typer:
    app = typer.Typer(
        help="Check the claims of two papers on PAC exploration in MDPs, and compute what they define.",
        epilog="Exit status: 0 fine, 1 a check failed, 2 bad input or usage.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # plain help starts in a third of the time
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for module in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{module.name}").command
        app.command(module.name.removesuffix("_").replace("_", "-"))(_reporting_errors(command))
    return app


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    build()(prog_name="pacmdp")


def _reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def guarded(**arguments: object) -> None:
        try:
            command(**arguments)
        except PacmdpError as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(2) from None

    return guarded
