"""Witnesses as JSON, and the files of decoy witnesses that sit beside the claims' modules."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pacmdp.checking.claims import Case, Claim
from pacmdp.errors import InputError
from pacmdp.model.files.problems import from_json
from pacmdp.model.files.storage import read_json
from pacmdp.model.kernel import Kernel
from pacmdp.numeric.encoding import to_json
from pacmdp.numeric.rational import rational


def encode(value: object, opaque: Callable[[object], str] = repr) -> Any:
    """JSON for a case. A problem becomes a problem file; anything without a JSON form goes through `opaque`."""
    if isinstance(value, Kernel):
        return {"kernel": value.to_json()}
    if isinstance(value, dict):
        return {str(key): encode(part, opaque) for key, part in value.items()}
    if isinstance(value, tuple | list):
        return [encode(part, opaque) for part in value]
    try:
        return to_json(value)
    except (TypeError, InputError):
        return opaque(value)


def decode(document: Any) -> Any:
    """The inverse of `encode` for problems, kernels, fractions, integers, words and tuples of them."""
    if isinstance(document, list):
        return tuple(map(decode, document))
    if isinstance(document, dict):
        if "format" in document:
            return from_json(document)
        return Kernel(document["kernel"]) if "kernel" in document else {k: decode(v) for k, v in document.items()}
    if isinstance(document, str):
        with suppress(InputError):
            return rational(document)
    return document


def witness_file(claim: Claim) -> Path:
    module = Path(inspect.getfile(claim.predicate))
    return module.parent / "witnesses" / f"{module.stem}.json"


def decoy_witness(claim: Claim) -> Case | None:
    if claim.decoy is not None and claim.decoy.witness is not None:
        return claim.decoy.witness
    recorded: Case | None = decode(_recorded(witness_file(claim)).get(claim.id))
    return recorded


@cache
def _recorded(file: Path) -> Any:
    return read_json(file) if file.exists() else {}
