"""Finding claims: in the packages of the entry-point group `pacmdp.claims`, or in users' files."""

import pkgutil
import re
import runpy
import traceback
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import FunctionType

from pacmdp.checking.claims import CLAIMS_ATTRIBUTE, Claim
from pacmdp.errors import InputError, suggestion

_EXAMPLES_IN_A_FILE = 500


def load_claims(files: Sequence[str] = ()) -> dict[str, Claim]:
    """The claims in `files`, or else the installed ones, by id and in natural order."""
    claims: dict[str, Claim] = {}
    for namespace in map(_run_file, files) if files else _installed():
        for found in _declared_in(namespace):
            if claims.setdefault(found.id, found) is not found:
                raise InputError(f"claim {found.id}", "is declared twice")
    if not claims:
        cause = "declares no claim" if files else "no claims are installed; run `pip install .` in the checkout"
        raise InputError(", ".join(files) or "pacmdp.claims", cause)
    if files:  # a few conjectures can afford a harder search than a whole ledger
        claims = {id: replace(found, examples=found.examples or _EXAMPLES_IN_A_FILE) for id, found in claims.items()}
    return dict(sorted(claims.items(), key=lambda item: _natural(item[0])))


def select(claims: Mapping[str, Claim], patterns: Sequence[str]) -> list[Claim]:
    """The claims whose ids match some glob; all of them if there is no pattern."""
    for pattern in patterns:
        if not any(fnmatchcase(id, pattern) for id in claims):
            hint = f"did you mean '{pattern}*'?" if any(id.startswith(pattern) for id in claims) else ""
            raise InputError(f"pattern {pattern!r}", f"matches no claim; {hint or suggestion(pattern, claims)}")
    return [found for id, found in claims.items() if not patterns or any(fnmatchcase(id, p) for p in patterns)]


def papers() -> dict[str, str]:
    """The title of each installed paper, which is its package's docstring."""
    return {entry.name: entry.load().__doc__ or "" for entry in entry_points(group="pacmdp.claims")}


@cache
def _installed() -> list[Mapping[str, object]]:
    packages = [entry.load() for entry in entry_points(group="pacmdp.claims")]
    modules = [
        import_module(module.name)
        for package in packages
        for module in pkgutil.walk_packages(getattr(package, "__path__", []), f"{package.__name__}.")
    ]
    return [vars(module) for module in packages + modules]


def _run_file(file: str) -> Mapping[str, object]:
    if not Path(file).is_file():
        raise InputError(file, "no such file")
    return _namespace_of(file, Path(file).read_bytes())


@cache
def _namespace_of(file: str, _content: bytes) -> Mapping[str, object]:
    """Workers look claims up one at a time; a file runs again only if it has changed."""
    try:
        return runpy.run_path(file, run_name="pacmdp_user_claims")
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        raise InputError(f"{file}, line {lines[-1]}" if lines else file, f"{type(error).__name__}: {error}") from error


def _declared_in(namespace: Mapping[str, object]) -> Iterable[Claim]:
    for member in namespace.values():
        if isinstance(member, FunctionType) and member.__module__ == namespace["__name__"]:
            yield from getattr(member, CLAIMS_ATTRIBUTE, ())


def _natural(id: str) -> list[str]:
    return [part.zfill(8) if part.isdigit() else part for part in re.split(r"(\d+)", id)]
