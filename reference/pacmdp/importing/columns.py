"""The header and rows of a CSV file, as editors and spreadsheets save it."""

import csv
import io
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from typing import Final, TextIO

from pacmdp.errors import InputError, suggestion
from pacmdp.importing.checks import check_size, opened
from pacmdp.model.files.storage import FilePath

MAX_LINE: Final = 100_000
TRUE: Final = ("true", "t", "yes", "y", "1", "1.0")
FALSE: Final = ("false", "f", "no", "n", "0", "0.0", "")
_TITLE_LINES: Final = 100
_REQUIRED: Final = ("state", "action", "next_state")
_SPELLINGS: Final = {
    "state": "state s from fromstate currentstate source obs observation",
    "action": "action a act",
    "next_state": "nextstate s' state' s2 sp sprime snext nexts next to tostate successor nextobs nextobservation",
    "probability": "probability prob p",
    "count": "count counts n",
    "reward": "reward rewards r",
    "terminated": "terminated terminal",
    "done": "done",
    "truncated": "truncated",
}
_ROLES: Final = {spelling: role for role, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_BOOKKEEPING: Final = re.compile(r"|unnamed\d*|index|id|episode|step|t|time|timestep|timestamp")
_NUMBER: Final = re.compile(r"[+−-]?[.,]?\d[\d.,/ e+-]*%?")


@dataclass(frozen=True)
class Sheet:
    """The distinct rows of a file, as the cells of `roles`. Each maps to [its first line, how often it occurs]."""

    place: str
    delimiter: str
    roles: tuple[str, ...]
    rows: dict[tuple[str, ...], list[int]]


def read_sheet(path: FilePath, ignore: Collection[str]) -> Sheet:
    place = os.fspath(path)
    with opened(path) as file:
        lines = _lines(io.TextIOWrapper(file, encoding="utf-8-sig", newline=""), place)
        head = list(islice(lines, _TITLE_LINES))
        skipped, delimiter = _find_header(head, place)
        reader = csv.reader(chain(head[skipped:], lines), delimiter=delimiter, skipinitialspace=True, strict=True)
        numbered = ((skipped + reader.line_num, cells) for cells in reader)
        try:
            header = next(reader)
            columns, unknown = _columns(header, ignore, f"{place}, line {skipped + 1}")
            rows = _distinct(numbered, header, list(columns.values()), unknown, place)
        except csv.Error as error:
            raise InputError(f"{place}, line {skipped + reader.line_num}", f"not valid CSV: {error}") from None
    if not rows:
        raise InputError(place, "has no rows below its header")
    return Sheet(place, delimiter, tuple(columns), rows)


def _distinct(
    numbered: Iterator[tuple[int, list[str]]], header: list[str], columns: list[int], unknown: list[int], place: str
) -> dict[tuple[str, ...], list[int]]:
    rows: dict[tuple[str, ...], list[int]] = {}
    states: set[str] = set()
    actions: set[str] = set()
    pick, width, needed = itemgetter(*columns), len(header), max(columns) + 1
    for line, cells in numbered:
        if not (needed <= len(cells) <= width or _fits(cells, needed, width, f"{place}, line {line}")):
            continue
        # A column of remarks does no harm, but one of numbers or flags may be one of ours under another name.
        for position in unknown:
            if position < len(cells) and _is_data(cells[position]):
                title = header[position].strip()
                hint = f"{suggestion(_plain(title), _SPELLINGS)} Rename it, or leave it out (--ignore {title!r})"
                if "cost" in _plain(title):
                    hint = "a cost is a negative reward, so negate it and name the column 'reward'"
                raise InputError(place, f"unknown column {title!r}; {hint}")
        if seen := rows.get(row := pick(cells)):
            seen[1] += 1
        elif any(map(str.strip, row)) and cells != header:
            rows[row] = [line, 1]
            if not (row[0] in states and row[1] in actions and row[2] in states):
                states.update((row[0], row[2]))
                actions.add(row[1])
                # Halved, since a state may be spelt one way in each of its two columns.
                check_size((len(states) + 1) // 2, len(actions), place)
    return rows


def _is_data(cell: str) -> bool:
    word = cell.strip().casefold()
    return bool(word) and (word in TRUE + FALSE or _NUMBER.fullmatch(word) is not None)


def _lines(text: TextIO, place: str) -> Iterator[str]:
    try:
        while line := text.readline(MAX_LINE + 1):
            if len(line) > MAX_LINE:
                raise InputError(place, f"has a line longer than the limit of {MAX_LINE:,} characters")
            yield line
    except UnicodeDecodeError:
        raise InputError(place, 'is not UTF-8 text; save it as "CSV UTF-8"') from None


def _plain(title: str) -> str:
    return re.sub(r"[^\w']|_", "", re.sub("[’′]", "'", title.casefold()))


def _find_header(head: list[str], place: str) -> tuple[int, str]:
    """The first line, and the delimiter, that give the three required columns."""
    fewest = list(_REQUIRED)
    for number, line in enumerate(head):
        for delimiter in ",;\t|":
            titles = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            roles = {_ROLES.get(_plain(title)) for title in titles}
            fewest = min(fewest, [role for role in _REQUIRED if role not in roles], key=len)
            if not fewest:
                return number, delimiter
    expected = "expected a header such as state,action,next_state,probability,reward"
    raise InputError(place, f"has no column named {' or '.join(fewest)}; {expected}")


def _columns(header: list[str], ignore: Collection[str], place: str) -> tuple[dict[str, int], list[int]]:
    """The position of each role, the required ones first, and the positions of unknown columns."""
    found: dict[str, int] = {}
    ignored, unknown = set(map(_plain, ignore)), []
    for position, title in enumerate(header):
        if (plain := _plain(title)) in ignored or _BOOKKEEPING.fullmatch(plain):
            continue
        if plain not in _ROLES:
            unknown.append(position)
        elif found.setdefault(_ROLES[plain], position) != position:
            remedy = f"rename it, or leave it out (--ignore {title.strip()!r})"
            raise InputError(place, f"column {title!r} is a second column of {_ROLES[plain]}; {remedy}")
    if missing := [role for role in _REQUIRED if role not in found]:
        raise InputError(place, f"needs its column {missing[0]}")
    return {role: found[role] for role in _SPELLINGS if role in found}, unknown


def _fits(cells: list[str], needed: int, width: int, place: str) -> bool:
    """Whether a row of unusual length is data: False if it is blank or a comment, and an error if it is broken."""
    if not any(map(str.strip, cells)) or (len(cells) < needed and cells[0].startswith("#")):
        return False
    if len(cells) < needed or any(map(str.strip, cells[width:])):
        hint = "; a decimal comma needs quotes, or semicolons between cells" if len(cells) > width else ""
        raise InputError(place, f"has {len(cells)} cells, but the header has {width}{hint}")
    return True
