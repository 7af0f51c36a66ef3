"""CSV files of transitions, or of logged steps."""

import re
import reprlib
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Any, Final

from pacmdp.errors import InputError
from pacmdp.importing.checks import Start, check_size, pair_name, start_law
from pacmdp.importing.columns import FALSE, TRUE, Sheet, read_sheet
from pacmdp.importing.model import Model, numbered
from pacmdp.importing.outcomes import Listing, Outcome, Pair, weighted
from pacmdp.model import arrays
from pacmdp.model.arrays import Names
from pacmdp.model.files.storage import FilePath
from pacmdp.numeric.rational import ZERO, rational

_WHOLE: Final = re.compile(r"(-?[0-9]{1,18})(?:[.,]0+)?")
_GROUPED: Final = re.compile(r"[+−-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_THOUSANDS: Final = re.compile(r"[+−-]?[1-9][0-9]{0,2}([.,\s])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_FLOAT: Final = re.compile(r"[+-]?[0-9]*\.[0-9]{1,22}(?:[eE][+-]?[0-9]{1,2})?")


def from_csv(
    path: FilePath,
    *,
    start: Start = None,
    ignore: Collection[str] = (),
    empirical: bool = False,
    fill: bool = False,
    renormalise: bool = False,
) -> Model:
    """Read the columns state, action, next_state and, if they are there, probability or count, reward and terminated.

    Without a probability the rows are logged steps, and give counts; `empirical` takes their frequencies for the
    transitions. `ignore` names columns to leave out.
    """
    sheet = read_sheet(path, ignore)
    logged = "probability" not in sheet.roles
    if not logged and ("count" in sheet.roles or empirical):
        raise InputError(sheet.place, "has probabilities, so it is no log; counts and --empirical are for logs")
    state_of, states = _numbering(sheet, "state", (0, 2))
    action_of, actions = _numbering(sheet, "action", (1,))
    shape = max(state_of.values()) + 1, max(action_of.values()) + 1
    check_size(*shape, sheet.place)
    cells = _Cells(sheet)
    rows: defaultdict[Pair, list[Any]] = defaultdict(list)
    lines: dict[Pair, int] = {}
    for row, (line, repeats) in sheet.rows.items():
        pair, given = (state_of[row[0]], action_of[row[1]]), dict(zip(sheet.roles, row, strict=True))
        try:
            outcome = state_of[row[2]], cells.reward(given), _terminated(given)
            if not logged:
                rows[pair] += [(cells.probability(given), *outcome)] * repeats
            elif count := repeats * cells.count(given):
                rows[pair].append(Outcome(count, *outcome))
        except InputError as error:
            raise InputError(f"{sheet.place}, line {line}, {error.place}", error.cause) from None
        lines.setdefault(pair, line)
    listing = Listing(rows, start_law(start, shape[0], states), shape[1], states, actions)
    if logged:
        model = listing.log(empirical, fill)
    else:
        places = {pair: f"{sheet.place}, line {lines[pair]}, {pair_name(*pair, states, actions)}" for pair in rows}
        outcomes = {pair: weighted(row, places[pair], renormalise) for pair, row in rows.items()}
        model = replace(listing, outcomes=outcomes).model(fill)
    return model if "reward" in sheet.roles else replace(model, rewards=None)


def _numbering(sheet: Sheet, noun: str, columns: Iterable[int]) -> tuple[dict[str, int], Names]:
    """The index of each cell, and the names. Names keep their order of appearance, and numbers their own order."""
    labels: dict[str, str | int] = {}
    spellings: dict[str, str] = {}
    for column in columns:
        for row, (line, _) in sheet.rows.items():
            if (cell := row[column]) not in labels:
                label, place = unicodedata.normalize("NFC", " ".join(cell.split())), f"{sheet.place}, line {line}"
                if not label:
                    raise InputError(place, f"has no {sheet.roles[column]}")
                if (other := spellings.setdefault(label.casefold(), label)) != label:
                    raise InputError(place, f"{noun}s {other!r} and {label!r} differ only in case; change one")
                labels[cell] = int(whole[1]) if (whole := _WHOLE.fullmatch(label)) else label
    order = list(dict.fromkeys(labels.values()))
    if all(isinstance(label, int) for label in order):
        order.sort()
    index = {label: i for i, label in enumerate(order)}
    names = tuple(label if isinstance(label, str) else numbered(noun, label) for label in order)
    counted = order == list(range(len(order)))
    return {cell: index[label] for cell, label in labels.items()}, () if counted else arrays.names(names, f"{noun}s")


def _terminated(given: dict[str, str]) -> bool:
    def flag(role: str) -> bool:
        word = given.get(role, "").strip().casefold()
        if word not in TRUE + FALSE:
            raise InputError(role, f"expected true or false, or 1 or 0, got {reprlib.repr(given[role])}")
        return word in TRUE

    # A time limit ends the log of an episode, not the process.
    return flag("terminated") if "terminated" in given else flag("done") and not flag("truncated")


def _ungrouped(cell: str) -> str:
    return cell.replace(grouped[1], "") if (grouped := _THOUSANDS.fullmatch(cell)) else cell


class _Cells:
    """Numbers as a sheet spells them: 1/3, 0.25, 0,25, 25% or 1,200.5. The other cells decide what 1,200 means."""

    def __init__(self, sheet: Sheet) -> None:
        columns = [i for i, role in enumerate(sheet.roles) if role in ("probability", "count", "reward")]
        plain = {cell for row in sheet.rows for i in columns if not _GROUPED.fullmatch(cell := row[i].strip())}
        self._marks = {mark for mark in ".," if any(mark in _ungrouped(cell) for cell in plain)}
        if not self._marks and sheet.delimiter != ";":
            self._marks = {"."}

    def probability(self, given: dict[str, str]) -> float | Fraction:
        number = self._number(given, "probability")
        arrays.non_negative(number, "probability")
        return number

    def reward(self, given: dict[str, str]) -> Fraction:
        return rational(self._number(given, "reward"), "reward") if "reward" in given else ZERO

    def count(self, given: dict[str, str]) -> int:
        return arrays.whole(self._number(given, "count"), "count") if "count" in given else 1

    def _number(self, given: dict[str, str], role: str) -> float | Fraction:
        """A decimal is read as a JSON number is, as a float, because programs write their floats that way."""
        cell = given[role].strip()
        if not cell:
            raise InputError(role, "is empty")
        if role != "probability" and (grouped := _GROUPED.fullmatch(cell)) and self._marks != {grouped[1]}:
            cause = f"{cell!r} may be a decimal or have a thousands separator; write it with a fourth decimal or none"
            raise InputError(role, cause)
        if cell.endswith("%"):
            return rational(cell[:-1].replace(",", "."), role) / 100
        cell = cell if _GROUPED.fullmatch(cell) else _ungrouped(cell)
        cell = cell.replace(",", ".") if cell.count(",") == 1 and "." not in cell else cell
        return float(cell) if _FLOAT.fullmatch(cell) else rational(cell, role)
