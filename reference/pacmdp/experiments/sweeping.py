"""Run whatever a sweep's folder lacks."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from pacmdp.experiments import plots, tables
from pacmdp.experiments.folder import Folder, RunFolder
from pacmdp.experiments.grid import Grid
from pacmdp.experiments.results import Results
from pacmdp.experiments.workers import Workers
from pacmdp.model.files.storage import FilePath

Progress: TypeAlias = Callable[[int, int], None]
"""Called with the runs finished and the runs to do, both counted from this call on."""


def sweep(
    grid: Grid,
    folder: FilePath,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Run a grid into a folder, or resume it there. Adds curves.csv, finals.csv and curves.png at the end.

    Args:
        jobs: The number of local processes; by default one per core. It never changes a result.
        cluster: The address of a Dask scheduler to use instead.
    """
    store = RunFolder(folder, grid)
    complete([store], jobs, cluster, progress)
    results = Results(store)
    tables.write(store.path / "curves.csv", results.curve_rows())
    tables.write(store.path / "finals.csv", results.final_rows())
    plots.write(store.path / "curves.png", lambda: plots.overview(results))
    return results


def complete(
    stores: Sequence[RunFolder],
    jobs: int | None,
    cluster: str | None,
    progress: Progress | None,
    parent: Folder | None = None,
) -> None:
    """Do the missing runs of several sweeps on one set of workers, saving each as it ends.

    Nothing is written until every setting has been accepted and the cluster has answered.
    """
    queues = [store.missing() for store in stores]
    # Each sweep is spread evenly over the whole, so that the pace so far tells the time left.
    spread = sorted(
        (i / len(runs), position, run) for position, runs in enumerate(queues) for i, run in enumerate(runs)
    )
    pending = [(position, run) for _, position, run in spread]
    with Workers(jobs, cluster, len(pending)) as workers:
        for folder in ([parent] if parent else []) + list(stores):
            folder.claim()
        if not pending:
            return
        report = progress or (lambda done, total: None)
        report(0, len(pending))
        calls = (((position, run), stores[position].grid.job(run)) for position, run in pending)
        for done, ((position, run), measurements) in enumerate(workers.finished(calls), start=1):
            stores[position].save(run, measurements)
            report(done, len(pending))
