"""Progress on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn


@contextmanager
def counting(task: str) -> Iterator[Callable[[int, int], None]]:
    """A function of (done, total) that moves a bar on a terminal, and prints a line per tenth elsewhere."""
    console = Console(stderr=True)
    if console.is_terminal:
        columns = (task, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
        with Progress(*columns, console=console, transient=True) as bar:
            row = bar.add_task(task, total=None)
            yield lambda done, total: bar.update(row, completed=done, total=total)
        return

    def report(done: int, total: int) -> None:
        if done and total >= 10 and done * 10 // total > (done - 1) * 10 // total:
            print(f"{task}: {done}/{total}", file=sys.stderr, flush=True)

    yield report
