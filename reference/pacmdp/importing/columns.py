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
_BOOKKEEPING: Final = re.compile(r"|unnamed\d*|index|id|episode|step|t|time|timestep|timestamp|info|notes?|comments?")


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
        try:
            head = list(islice(lines, _TITLE_LINES))
            skipped, delimiter = _find_header(head, place)
            reader = csv.reader(chain(head[skipped:], lines), delimiter=delimiter, skipinitialspace=True, strict=True)
            header = next(reader)
            columns = _columns(header, ignore, f"{place}, line {skipped + 1}")
            rows: dict[tuple[str, ...], list[int]] = {}
            states: set[str] = set()
            actions: set[str] = set()
            pick, width, needed = itemgetter(*columns.values()), len(header), max(columns.values()) + 1
            for cells in reader:
                if not needed <= len(cells) <= width and not _fits(
                    cells, needed, width, place, skipped + reader.line_num
                ):
                    continue
                if seen := rows.get(row := pick(cells)):
                    seen[1] += 1
                elif any(map(str.strip, row)) and cells != header:
                    rows[row] = [skipped + reader.line_num, 1]
                    if not (row[0] in states and row[1] in actions and row[2] in states):
                        states.update((row[0], row[2]))
                        actions.add(row[1])
                        # Twice the limit, since a state may be spelt one way in each of its two columns.
                        check_size((len(states) + 1) // 2, len(actions), place)
        except UnicodeDecodeError:
            raise InputError(place, 'is not UTF-8 text; save it as "CSV UTF-8"') from None
        except csv.Error as error:
            raise InputError(f"{place}, line {skipped + reader.line_num}", f"not valid CSV: {error}") from None
    if not rows:
        raise InputError(place, "has no rows below its header")
    return Sheet(place, delimiter, tuple(columns), rows)


def _lines(text: TextIO, place: str) -> Iterator[str]:
    while line := text.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            raise InputError(place, f"has a line longer than the limit of {MAX_LINE:,} characters")
        yield line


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


def _columns(header: list[str], ignore: Collection[str], place: str) -> dict[str, int]:
    """The position of each role, the required ones first. An unknown column may be a misspelt one, so it is refused."""
    found: dict[str, int] = {}
    ignored = set(map(_plain, ignore))
    for position, title in enumerate(header):
        if (plain := _plain(title)) in ignored or _BOOKKEEPING.fullmatch(plain):
            continue
        remedy = f"leave it out (--ignore {title.strip()!r})"
        if plain not in _ROLES:
            raise InputError(place, f"unknown column {title!r}; {suggestion(plain, _SPELLINGS)} Rename it, or {remedy}")
        if found.setdefault(_ROLES[plain], position) != position:
            raise InputError(place, f"column {title!r} is a second column of {_ROLES[plain]}; rename it, or {remedy}")
    if missing := [role for role in _REQUIRED if role not in found]:
        raise InputError(place, f"needs its column {missing[0]}")
    return {role: found[role] for role in _SPELLINGS if role in found}


def _fits(cells: list[str], needed: int, width: int, place: str, line: int) -> bool:
    """Whether a row of unusual length is data: False if it is blank or a comment, and an error if it is broken."""
    if not any(map(str.strip, cells)) or (len(cells) < needed and cells[0].startswith("#")):
        return False
    if len(cells) < needed or any(map(str.strip, cells[width:])):
        hint = "; a decimal comma needs quotes, or semicolons between cells" if len(cells) > width else ""
        raise InputError(f"{place}, line {line}", f"has {len(cells)} cells, but the header has {width}{hint}")
    return True
