"""Exploration data as a JSON file."""

import reprlib
from typing import Any, Final

import numpy as np

from pacmdp.agents.exploration.data import ExplorationData
from pacmdp.agents.exploration.schedules import schedule
from pacmdp.errors import InputError, suggestion
from pacmdp.model.arrays import counts_json
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.episodic_mdp import as_counts
from pacmdp.model.files.storage import FilePath, read_json, readable_json, write_text
from pacmdp.numeric.encoding import to_json
from pacmdp.numeric.floats import Integers

FORMAT: Final = "pacmdp-exploration/1"
_SCHEDULE: Final = (
    "variant", "agent", "setting", "epsilon", "delta", "reward_count", "known_start", "episodes", "samples",
)  # fmt: skip
_KEYS: Final = ("format", *_SCHEDULE, "states", "actions", "counts", "planning_counts")
_OPTIONAL: Final = ("epsilon", "known_start", "states", "actions")


def save_data(data: ExplorationData, path: FilePath, *, overwrite: bool = False) -> None:
    """Write the counts, and the request that produced them."""
    if not isinstance(data, ExplorationData):
        raise InputError("data", f"expected the `data` of a result, got {type(data).__name__}")
    document = {
        "format": FORMAT,
        **{key: getattr(data.schedule, key) for key in _SCHEDULE},
        "states": data.state_names or None,
        "actions": data.action_names or None,
        "counts": counts_json(data.counts.tolist(), data.state_names),
        "planning_counts": counts_json(data.planning_counts.tolist(), data.state_names),
    }
    given = {key: value for key, value in document.items() if value is not None}
    write_text(path, readable_json(to_json(given)) + "\n", overwrite)


def load_data(path: FilePath) -> ExplorationData:
    """Read what `save_data` wrote. Counts that no set of episodes could have produced are refused."""
    document = read_json(path)
    try:
        return _from_json(document)
    except InputError as error:
        raise InputError(f"{path}: {error.place}", error.cause) from None


def _from_json(document: Any) -> ExplorationData:
    found = document.get("format") if isinstance(document, dict) else None
    if found != FORMAT:
        raise InputError("format", f"is {reprlib.repr(found)}; exploration data has the format {FORMAT!r}")
    for key in document:
        if key not in _KEYS:
            raise InputError(key, f"unknown key; {suggestion(key, _KEYS)}")
    for key in _KEYS:
        if document.get(key) is None and key not in _OPTIONAL:
            raise InputError(key, "is missing")
    seen = EpisodicProblem(counts=document["counts"], states=document.get("states"), actions=document.get("actions"))
    planned = schedule(seen.sizes, **{key: document.get(key) for key in _SCHEDULE})
    counts = np.array(seen.counts, dtype=object)
    planning = np.array(as_counts(document["planning_counts"], seen.sizes, "planning_counts"), dtype=object)
    if counts[0].sum() > planned.episodes + planned.samples:
        raise InputError("counts", f"hold more episodes than {planned}")
    for h, s in np.argwhere(counts[:-1].sum(axis=(1, 2)) != counts[1:].sum(axis=(2, 3)))[:1]:
        raise InputError(f"counts[{h + 1}][{s}]", f"differ in total from the arrivals in that state after stage {h}")
    if (planning > counts).any():
        raise InputError("planning_counts", "exceed counts, of which they are a part")
    tables: list[Integers] = [table.astype(np.int64) for table in (counts, planning)]
    return ExplorationData(planned, tables[0], tables[1], seen.state_names, seen.action_names)
