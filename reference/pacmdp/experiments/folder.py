"""Folders that belong to one set of settings, and whose files are whole or absent."""

import reprlib
from importlib.metadata import version
from pathlib import Path
from tokenize import TokenError
from typing import Any, Final

import numpy as np

from pacmdp.errors import InputError
from pacmdp.experiments.grid import Grid, Run
from pacmdp.model.files.storage import FilePath, read_json, readable_json, reported, whole_file
from pacmdp.numeric.floats import Floats

FORMAT: Final = "pacmdp-sweep/1"
_SETTINGS: Final = "settings.json"
_ELSEWHERE: Final = "choose another folder"
_HINTS: Final = {"problems": " (their names, contents or order)", "seeds": "; further seeds can start at --seed"}


class Folder:
    """A folder that is new, empty, or was made for these very settings. Opening it changes nothing."""

    def __init__(self, path: FilePath, settings: dict[str, Any]) -> None:
        self.path, self._settings = Path(path), settings
        self.release = version("pacmdp")
        with reported(self.path):
            if (self.path / _SETTINGS).exists():
                self.release = self._matching_release(read_json(self.path / _SETTINGS))
            elif self.path.exists() and any(not entry.name.startswith(".") for entry in self.path.iterdir()):
                raise InputError(str(path), f"holds other files; {_ELSEWHERE}")

    def claim(self) -> None:
        """Create the folder and record its settings."""
        if not (self.path / _SETTINGS).exists():
            with whole_file(self.path / _SETTINGS) as file:
                file.write(readable_json(self._settings | {"release": self.release}).encode() + b"\n")

    def _matching_release(self, saved: object) -> str:
        found = saved if isinstance(saved, dict) else {}
        for key, wanted in self._settings.items():
            if found.get(key) != wanted:
                both = f" ({reprlib.repr(found.get(key))}, not {reprlib.repr(wanted)})" if key != "problems" else ""
                both += _HINTS.get(key, "")
                raise InputError(str(self.path), f"was made with different settings: {key}{both}; {_ELSEWHERE}")
        return str(found.get("release"))


class RunFolder(Folder):
    """A sweep's settings, and one NumPy file `[metric][checkpoint]` for each finished run."""

    def __init__(self, path: FilePath, grid: Grid) -> None:
        super().__init__(path, {"format": FORMAT} | grid.to_json())
        self.grid = grid

    def missing(self) -> list[Run]:
        runs = [run for run in self.grid.runs() if not self._file(run).exists()]
        if runs and self.release != version("pacmdp"):
            raise InputError(
                str(self.path), f"was begun by pacmdp {self.release}, whose runs may differ; use that, or {_ELSEWHERE}"
            )
        return runs

    def save(self, run: Run, measurements: Floats) -> None:
        with whole_file(self._file(run)) as file:
            np.save(file, measurements, allow_pickle=False)

    def load(self, run: Run) -> Floats:
        expected = len(self.grid.metrics), len(self.grid.checkpoints)
        try:
            with self._file(run).open("rb") as file:
                measurements: Floats = np.lib.format.read_array(file, allow_pickle=False)
            if (measurements.shape, measurements.dtype.kind) == (expected, "f"):
                return measurements
        except (OSError, ValueError, MemoryError, SyntaxError, TokenError):  # NumPy parses the header as Python
            pass
        raise InputError(str(self._file(run)), "is damaged; delete it, and the sweep will repeat that run")

    def _file(self, run: Run) -> Path:
        return self.path / "runs" / f"problem{run.problem}-agent{run.agent}-seed{run.seed}.npy"
