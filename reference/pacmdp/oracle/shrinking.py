"""From a failing case to a small one that fails in the same way."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import chain
from typing import Any, Final

import numpy as np

from pacmdp.oracle.cases import Case, make_case
from pacmdp.oracle.recipes import Document

_AXES: Final = {
    "discounted": {"transitions": "saS", "alternative": "saS", "counts": "saS", "omega": "SA", "rewards": "sa"},
    "episodic": {
        "transitions": "hsaS",
        "counts": "hsaS",
        "rewards": "hsa",
        "policy": "hsA",
        "start": "S",
        "occupancy": "hSAS",
        "comparator": "hSAS",
        "reward_sequence": "thsa",
        "iterates": "thSAS",
    },
}
"""Along a capital axis the entries are masses: a removed one is added to the first that stays."""
_PLAIN: Final = {"gamma": (0.5, 0.75, 0.875, 0.96875), "epsilon": (0.25,), "delta": (0.125,), "eta": (1.0,)}


def shrink(case: Case, still_fails: Callable[[Case], bool], exhausted: Callable[[], bool]) -> Case:
    """Greedy: take the first simpler case that fails, until none does or the budget is spent."""
    seen = {repr(case.document)}
    for step in (_smaller, _plainer, _smaller):
        skipped = 0
        while True:
            for position, changes in enumerate(step(case.document)):
                fields = case.document | changes
                # Simplifying one entry leaves the earlier candidates as they were: do not try them again.
                if (step is _plainer and position < skipped) or repr(fields) in seen:
                    continue
                if exhausted():
                    return case
                seen.add(repr(fields))
                simpler = make_case(case.contract, case.recipe, fields, case.label)
                if simpler and simpler.ill_conditioned <= case.ill_conditioned and still_fails(simpler):
                    case, skipped = simpler, position + 1
                    break
            else:
                break
    return case


def _smaller(document: Document) -> Iterator[Document]:
    targets = document.get("targets", [])
    for i, target in enumerate(targets):
        if len(targets) > 1:
            yield {"targets": targets[:i] + targets[i + 1 :]}
        vectors = target["rewards"].get("vectors", [])
        for vector in vectors if len(vectors) > 1 else ():
            yield _with_rewards(targets, i, {"kind": "finite", "vectors": [vector]})
    tables = {key: axes for key, axes in _AXES[document["kind"]].items() if key in document}
    sizes = {
        axis.lower(): size
        for key, axes in tables.items()
        for axis, size in zip(axes, np.shape(document[key]), strict=True)
    }
    for letter, size in sizes.items():
        for index in reversed(range(size if size > 1 else 0)):
            changes = {key: _without(document[key], axes, letter, index) for key, axes in tables.items()}
            yield changes | ({"targets": [_target_without(t, letter, index) for t in targets]} if targets else {})


def _without(table: Any, axes: str, letter: str, index: int) -> Any:
    array = np.array(table)
    for axis, name in enumerate(axes):
        if name.lower() == letter:
            removed, array = np.take(array, index, axis), np.delete(array, index, axis)
            if name.isupper():
                array[(slice(None),) * axis + (0,)] += removed
    return array.tolist()


def _target_without(target: Document, letter: str, index: int) -> Document:
    if letter == "a":
        return target | {"policy": [0 if a == index else a - (a > index) for a in target["policy"]]}
    rewards = {
        key: np.delete(part, index, -1).tolist() if key in ("vectors", "A", "center") else part
        for key, part in target["rewards"].items()
    }
    return {"policy": np.delete(target["policy"], index).tolist(), "rewards": rewards}


def _plainer(document: Document) -> Iterator[Document]:
    """One candidate per place, whatever the numbers are, so that positions stay comparable."""
    for key, options in _PLAIN.items():
        for option in options if key in document else ():
            yield {} if document[key] in options[: options.index(option)] else {key: option}
    for i, target in enumerate(document.get("targets", [])):
        rewards = target["rewards"]
        rounded = {"vectors": np.round(rewards["vectors"]).tolist()} if "vectors" in rewards else {}
        yield _with_rewards(document["targets"], i, rewards | rounded)
    tables = [(key, axes) for key, axes in _AXES[document["kind"]].items() if key in document]
    whole = ((key, axes, ()) for key, axes in tables)
    rows = (
        (key, axes, at) for key, axes in tables for at in np.ndindex(np.shape(document[key])[: -_masses(axes) or -1])
    )
    for key, axes, at in chain(whole, rows):
        for grid in (1, 4):
            array = np.array(document[key])
            array[at] = _coarse(array[at], key, _masses(axes), grid)
            yield {key: array.tolist()}


def _masses(axes: str) -> int:
    return sum(map(str.isupper, axes))


def _coarse(block: Any, key: str, mass_axes: int, grid: int) -> Any:
    """Counts keep one or two digits; other entries move to multiples of 1/grid, with laws still summing to 1."""
    if key == "counts":
        return np.reshape([round(int(n), min(grid, 2) - len(str(n))) for n in block.flat], block.shape)
    if not mass_axes:
        return np.round(block * grid) / grid
    running = np.round(block.reshape(*block.shape[:-mass_axes], -1).cumsum(axis=-1) * grid) / grid
    return np.diff(running, axis=-1, prepend=0).reshape(block.shape)


def _with_rewards(targets: list[Document], index: int, rewards: Document) -> Document:
    changed = deepcopy(targets)
    changed[index]["rewards"] = rewards
    return {"targets": changed}
