"""Problems from files, and files from problems."""

import re
import reprlib
from collections.abc import Callable
from typing import Any, Final, TypeAlias

from pydantic import TypeAdapter, ValidationError

from pacmdp.errors import InputError, suggestion
from pacmdp.model import arrays
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.fields import FORMAT
from pacmdp.model.files import discounted
from pacmdp.model.files.common import Strict
from pacmdp.model.files.episodic import EpisodicFile
from pacmdp.model.files.storage import FilePath, read_json, readable_json, write_text
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import BallRewards, FiniteRewards, FreeRewards, PolytopeRewards, RewardSet

AnyProblem: TypeAlias = Problem | EpisodicProblem

_FILES: Final[dict[str, type[Strict]]] = {"discounted": discounted.DiscountedFile, "episodic": EpisodicFile}
_SETS: Final[dict[str, tuple[type[Strict], Callable[..., RewardSet]]]] = {
    "free": (discounted.FreeSet, FreeRewards),
    "finite": (discounted.FiniteSet, FiniteRewards),
    "polytope": (discounted.PolytopeSet, PolytopeRewards),
    "ball": (discounted.BallSet, BallRewards),
}
_FIRST_DENSE_ROW: Final = re.compile(rb'"(transitions|counts)"\s*:[\s\[]++([^\[\]{}]*+)\]')


def load(path: FilePath) -> AnyProblem:
    """Read a problem file."""
    return from_json(read_json(path, _refuse_large_tables))


def save(problem: AnyProblem, path: FilePath, *, overwrite: bool = False) -> None:
    """Write a problem file, with every number exact."""
    write_text(path, readable_json(problem.to_json()) + "\n", overwrite)


def from_json(document: object) -> AnyProblem:
    """The problem in a parsed file."""
    if not isinstance(document, dict):
        raise InputError("problem", f"expected a JSON object, got {reprlib.repr(document)}")
    if document.get("format", FORMAT) != FORMAT:
        raise InputError(
            "format", f"is {reprlib.repr(document['format'])}; a problem file has {FORMAT!r} in this release"
        )
    kind = str(document.get("kind", "discounted"))
    if kind not in _FILES:
        raise InputError("kind", f"unknown kind {reprlib.repr(kind)}; {suggestion(kind, _FILES)}")
    try:
        file = _FILES[kind].model_validate(document)
    except ValidationError as error:
        raise _first_fault(error, kind) from None
    fields = {key: value for key, value in file if key not in ("format", "kind")}
    if kind == "episodic":
        return EpisodicProblem(**fields)
    if fields["targets"] is not None:
        fields["targets"] = [_target(entry, f"targets[{i}]") for i, entry in enumerate(fields["targets"])]
    try:
        return Problem(**fields)
    except InputError as error:
        if "kind" in document or not error.cause.startswith("expected a number, got ["):
            raise
        raise InputError(error.place, f'{error.cause}; arrays with a stage axis need "kind": "episodic"') from None


def json_schema() -> dict[str, Any]:
    """The JSON Schema of the problem file."""
    schema = TypeAdapter(discounted.DiscountedFile | EpisodicFile).json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": FORMAT} | schema


def _refuse_large_tables(content: bytes, place: str) -> None:
    """Parsing dense tables that are over the limits would take gigabytes, and their commas give them away."""
    if row := _FIRST_DENSE_ROW.search(content):
        arrays.check_states(row[2].count(b",") + 1, row[1].decode())
    if content.count(b",") > arrays.MAX_ENTRIES:
        raise InputError(place, f"holds over the limit of {arrays.MAX_ENTRIES:,} values; write its rows sparsely")


def _target(entry: discounted.TargetEntry, place: str) -> Target:
    if entry.rewards is None:
        return Target(entry.policy)
    try:
        rewards = _SETS[entry.rewards.kind][1](**{key: value for key, value in entry.rewards if key != "kind"})
    except InputError as error:
        raise InputError(f"{place}.rewards.{error.place}", error.cause) from None
    return Target(entry.policy, rewards)


def _first_fault(error: ValidationError, kind: str) -> InputError:
    # A misspelt key also shows up as a missing one; the misspelling is the cause.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = list(fault["loc"])
    owner = _FILES[kind] if len(path) == 1 else discounted.TargetEntry
    if len(path) == 5:  # targets, i, rewards, the set's kind, its key
        owner = _SETS[str(path.pop(3))][0]
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")
    match fault["type"]:
        case "extra_forbidden":
            if kind == "discounted" and place in EpisodicFile.model_fields:
                return InputError(place, 'is a key of episodic problems, which need "kind": "episodic"')
            hint = suggestion(str(path[-1]), owner.model_fields)
            keys = " The keys are " + ", ".join(owner.model_fields) if hint.endswith("?") else ""
            return InputError(place, f"unknown key; {hint}{keys}")
        case "missing":
            return InputError(place, "is missing")
        case "union_tag_invalid" | "union_tag_not_found" | "model_attributes_type":
            return InputError(place, 'expected an object whose "kind" is one of ' + ", ".join(_SETS))
        case "model_type":
            return InputError(place, 'expected an object with "policy" and "rewards"')
    return InputError(place, fault["msg"].lower())
