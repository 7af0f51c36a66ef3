"""NumPy's .npz archives. Sizes are checked before anything is unpacked, and no pickle is loaded."""

import math
import os
import zipfile
from collections.abc import Collection
from typing import Any, Final

from numpy.lib import format as npy

from pacmdp.errors import InputError, suggestion
from pacmdp.importing.checks import MAX_PAIRS, Start, check_size, opened
from pacmdp.importing.layouts import LAYOUTS, from_arrays, from_pairs
from pacmdp.importing.model import Model
from pacmdp.model import arrays
from pacmdp.model.files.storage import FilePath

MAX_UNPACKED_BYTES: Final = 512 * 2**20
_KEYS: Final = {
    "transitions": ("transitions", "p", "t", "q"),
    "rewards": ("rewards", "reward", "r"),
    "start": ("start", "initial_state_distrib"),
    "states": ("states",),
    "actions": ("actions",),
    "s_indices": ("s_indices",),
    "a_indices": ("a_indices",),
}


def from_npz(
    path: FilePath,
    *,
    layout: str | None,
    start: Start = None,
    ignore: Collection[str] = (),
    fill: bool = False,
    renormalise: bool = False,
) -> Model:
    """Read the arrays `transitions` (or `P`) and, if they are there, `rewards` (or `R`), `start`, `states`, `actions`.

    `layout` is that of `from_arrays`, or "pairs" for `from_pairs` with the arrays `s_indices` and `a_indices`.
    """
    place = os.fspath(path)
    if layout is None:
        raise InputError("layout", f'is needed (--layout), since shapes can hide it: {LAYOUTS}, or "pairs"')
    found = _read(path, ignore)
    indices = ("s_indices", "a_indices") if layout == "pairs" else ()
    for key in ("transitions", *indices):
        if key not in found:
            raise InputError(place, f"has no array named {key}")
    given = [found.pop(key) for key in indices]
    if "s_indices" in found or "a_indices" in found:
        raise InputError(place, 'holds state-action pairs, so its layout is "pairs"')
    if start is not None:
        found["start"] = start
    if indices:
        return from_pairs(given[0], given[1], **found, fill=fill, renormalise=renormalise)
    return from_arrays(**found, layout=layout, fill=fill, renormalise=renormalise)


def _read(path: FilePath, ignore: Collection[str]) -> dict[str, Any]:
    place, members = os.fspath(path), {}
    with opened(path) as file:
        try:
            archive = zipfile.ZipFile(file)
            for member in archive.infolist():
                name = member.filename.removesuffix(".npy")
                if name not in ignore:
                    key = _key(name, f"{place}, array {name!r}")
                    if key in members:
                        raise InputError(place, f"has two arrays of {key}; leave one out (--ignore {name})")
                    members[key] = member
            if sum(_size(archive, member, key, place) for key, member in members.items()) > MAX_UNPACKED_BYTES:
                raise InputError(place, f"unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MiB")
            found = {key: npy.read_array(archive.open(member), allow_pickle=False) for key, member in members.items()}
        except InputError:
            raise
        except Exception as error:  # zipfile, its decompressors and NumPy's header parser share no base class
            raise InputError(place, f"is not an archive that numpy.savez wrote, or is damaged: {error}") from None
    return {key: array if array.ndim else array.item() for key, array in found.items()}


def _key(name: str, place: str) -> str:
    for key, spellings in _KEYS.items():
        if name.lower() in spellings:
            return key
    raise InputError(place, f"is unknown; {suggestion(name, _KEYS)} Rename it, or leave it out (--ignore {name})")


def _size(archive: zipfile.ZipFile, member: zipfile.ZipInfo, key: str, place: str) -> int:
    """The bytes that an array's header asks for."""
    place = f"{place}, array {member.filename.removesuffix('.npy')!r}"
    with archive.open(member) as stream:
        if npy.read_magic(stream) != (1, 0):  # later versions are for records, and their headers have no size limit
            raise InputError(place, "is not a plain array of numbers or text")
        shape, _, dtype = npy.read_array_header_1_0(stream)
    if dtype.kind not in "fiuU":
        cause = "Python objects, which only a pickle could load" if dtype.hasobject else f"entries of type {dtype}"
        raise InputError(place, f"holds {cause}; save a dense array of real numbers or text")
    if len(shape) > 3 or min(shape, default=1) < 1:
        raise InputError(place, f"has the shape {shape}; expected at most three axes, none of them empty")
    arrays.check_entries(math.prod(shape), place)
    if len(shape) == 3 or (len(shape) == 2 and key == "transitions"):
        check_size(shape[-1], max(1, math.prod(shape[:-1]) // shape[-1]), place)
    elif math.prod(shape) > MAX_PAIRS:
        raise InputError(place, f"has the shape {shape}; the limit on state-action pairs is {MAX_PAIRS:,}")
    return math.prod(shape) * dtype.itemsize
