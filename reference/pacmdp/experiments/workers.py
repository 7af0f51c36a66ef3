"""Where runs happen: joblib's local processes, or a Dask cluster."""

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed

from pacmdp.errors import InputError, PacmdpError
from pacmdp.model import arrays

Key = TypeVar("Key")
Value = TypeVar("Value")


class WorkersLostError(PacmdpError):
    """The workers are gone. Finished runs are kept."""


class Workers(ExitStack):
    """At most `jobs` local processes for `calls` calls, or else a cluster. Leaving it abandons unfinished calls."""

    def __init__(self, jobs: int | None, address: str | None, calls: int) -> None:
        super().__init__()
        if jobs is not None and address is not None:
            raise InputError("jobs", "counts local processes; leave it out when using a cluster")
        processes = cpu_count() if jobs is None else arrays.whole(arrays.positive(jobs, "jobs"), "jobs")
        self._run: Callable[[Iterable[Any]], Iterator[Any]] = partial(self._locally, min(processes, calls))
        self._losses: tuple[type[BaseException], ...] = (BrokenExecutor,)
        if address is not None and calls:
            self._join(address)

    def finished(self, calls: Iterable[tuple[Key, Callable[[], Value]]]) -> Iterator[tuple[Key, Value]]:
        """Each call's key and value, as soon as it is known. Values come back here, so no disk need be shared."""
        with self._reporting_losses():
            yield from self._run(partial(_keyed, key, call) for key, call in calls)

    def _locally(self, processes: int, calls: Iterable[Callable[[], Value]]) -> Iterator[Value]:
        parallel = Parallel(processes, return_as="generator_unordered", batch_size=1)
        results = parallel(delayed(call)() for call in calls)
        self.callback(_abandon, results)
        return iter(results.__next__, None)  # wrapped, so that only `_abandon` closes it

    def _join(self, address: str) -> None:
        if not str(address).strip():
            raise InputError("cluster", "is empty; expected an address such as tcp://HOST:8786")
        if find_spec("distributed") is None:
            raise InputError("cluster", "needs Dask: install pacmdp[dask]")
        from pacmdp.experiments import cluster

        self._losses = cluster.LOSSES
        with ExitStack() as unless_accepted, self._reporting_losses():
            client = cluster.connect(address)
            unless_accepted.callback(client.close)
            cluster.check_releases(client)
            self.push(unless_accepted.pop_all())
        self._run = partial(cluster.finished, client)

    @contextmanager
    def _reporting_losses(self) -> Iterator[None]:
        try:
            yield
        except self._losses as error:
            cause = f"the workers were lost, or their scheduler ({type(error).__name__})"
            raise WorkersLostError(f"{cause}; finished runs are kept, and the same command resumes") from error


def _abandon(results: Generator[object, None, None]) -> None:
    with warnings.catch_warnings(action="ignore"):  # joblib warns of the results that nobody read
        results.close()


def _keyed(key: Key, call: Callable[[], Value]) -> tuple[Key, Value]:
    return key, call()
