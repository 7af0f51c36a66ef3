"""Reading and writing JSON files safely."""

import json
import os
import sys
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Final, TypeAlias

from pacmdp.errors import InputError

MAX_FILE_BYTES: Final = 256 * 2**20
FilePath: TypeAlias = str | os.PathLike[str]


def read_json(path: FilePath, screen: Callable[[bytes, str], None] = lambda content, place: None) -> Any:
    """The JSON in a file, or on standard input if `path` is `-`. `screen` may refuse the bytes unparsed."""
    place = os.fspath(path)
    try:
        with open(sys.stdin.fileno() if place == "-" else path, "rb", closefd=place != "-") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(place, f"is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
        screen(content, place)
        return json.loads(content, object_pairs_hook=_without_repeats, parse_float=_float)
    except OSError as error:
        raise InputError(place, error.strerror or "cannot be read") from None
    except json.JSONDecodeError as error:
        near = error.doc[error.pos : error.pos + 20].partition("\n")[0]
        cause = f"not valid JSON: {error.msg}" + (f", at {near!r}" if near else "")
        raise InputError(f"{place}, line {error.lineno}, column {error.colno}", cause) from None
    except UnicodeDecodeError:
        raise InputError(place, "is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(place, "is nested too deeply") from None
    except InputError:
        raise
    except ValueError:
        raise InputError(place, "holds an integer of over 4,300 digits; write it as a string") from None


def check_writable(path: FilePath, overwrite: bool) -> None:
    """Fail now, rather than after a long computation, if `write_text` would refuse."""
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(str(target), "is a folder" if target.is_dir() else "its folder does not exist")
    if target.exists() and not overwrite:
        raise InputError(str(target), "exists already; choose another name, or allow overwriting (--force)")


def write_text(path: FilePath, content: str, overwrite: bool = False) -> None:
    """Write the whole file or none of it."""
    check_writable(path, overwrite)
    with whole_file(path) as file:
        file.write(content.encode())


@contextmanager
def whole_file(path: FilePath) -> Iterator[BinaryIO]:
    """A file that gets its name only once all of it is on the disk. Missing folders are made."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    with reported(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def reported(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(os.fspath(path), error.strerror or "cannot be written") from None


def readable_json(document: Any, indent: str = "") -> str:
    """JSON in which whatever is short, or flat, stays on one line."""
    compact = json.dumps(document, allow_nan=False)
    parts = document.values() if isinstance(document, dict) else document if isinstance(document, list) else ()
    if len(indent) + len(compact) <= 100 or not any(isinstance(part, dict | list) for part in parts):
        return compact
    inner = indent + "  "
    if isinstance(document, dict):
        lines = [f"{inner}{json.dumps(key)}: {readable_json(part, inner)}" for key, part in document.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return "[\n" + ",\n".join(inner + readable_json(part, inner) for part in document) + f"\n{indent}]"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"key {key!r}", "appears twice in one object")
    return result


def _float(literal: str) -> float | str:
    """A literal that float64 would flush towards zero stays text, and so stays exact."""
    number = float(literal)
    underflows = abs(number) < sys.float_info.min and literal.lower().partition("e")[0].strip("-.0")
    return literal if underflows else number
