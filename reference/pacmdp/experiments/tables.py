"""Tidy data as CSV."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from pacmdp.experiments.results import Row
from pacmdp.model.files.storage import whole_file


def write(path: Path, rows: Iterable[Row]) -> None:
    """A file that is there already stays: its folder's settings decide its content, and the user may have edited it."""
    if path.exists():
        return
    with whole_file(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        writer = csv.writer(text)
        for position, row in enumerate(rows):
            if not position:
                writer.writerow(row)
            writer.writerow(map(_cell, row.values()))
        text.detach()


def _cell(value: str | float) -> str:
    if not isinstance(value, str):
        return f"{value:.10g}" if isinstance(value, float) else str(value)
    # A spreadsheet would run a name that starts like a formula.
    return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value
