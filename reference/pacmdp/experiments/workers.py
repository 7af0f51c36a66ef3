"""Where runs happen: joblib's local processes, or a Dask cluster."""

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Final, TypeVar

from joblib import Parallel, ParallelBackendBase, cpu_count, delayed

from pacmdp.errors import InputError, PacmdpError
from pacmdp.model import arrays

if TYPE_CHECKING:
    from distributed import Client

Key = TypeVar("Key")
Value = TypeVar("Value")
_CONNECTION_SECONDS: Final = 10
_QUEUED: Final = 2000
"""The runs that a cluster holds at one time."""


class WorkersLostError(PacmdpError):
    """The workers are gone. Finished runs are kept."""


class Workers(ExitStack):
    """At most `jobs` local processes for `calls` calls, or else a cluster. Leaving it abandons unfinished calls."""

    def __init__(self, jobs: int | None, cluster: str | None, calls: int) -> None:
        super().__init__()
        if jobs is not None and cluster is not None:
            raise InputError("jobs", "counts local processes; leave it out when using a cluster")
        processes = cpu_count() if jobs is None else arrays.whole(arrays.positive(jobs, "jobs"), "jobs")
        self._options: dict[str, Any] = {"n_jobs": min(processes, calls)}
        self._losses: tuple[type[BaseException], ...] = (BrokenExecutor, CancelledError)
        if cluster is not None and calls:
            client = self.enter_context(_connect(cluster))
            self._options = {"backend": _Cluster(client), "n_jobs": -1, "pre_dispatch": _QUEUED}
            self._losses += _cluster_losses()

    def finished(self, calls: Iterable[tuple[Key, Callable[[], Value]]]) -> Iterator[tuple[Key, Value]]:
        """Each call's key and value, as soon as it is known. Values come back here, so no disk need be shared."""
        parallel = Parallel(return_as="generator_unordered", batch_size=1, **self._options)
        try:
            results = parallel(delayed(_keyed)(key, call) for key, call in calls)
            self.callback(_abandon, results)
            yield from iter(results.__next__, None)  # wrapped, so that only `_abandon` closes it
        except self._losses as error:
            cause = f"the workers were lost ({type(error).__name__})"
            raise WorkersLostError(f"{cause}; finished runs are kept, and the same command resumes") from error


def _abandon(results: Generator[object, None, None]) -> None:
    with warnings.catch_warnings(action="ignore"):  # joblib warns of the results that nobody read
        results.close()


def _keyed(key: Key, call: Callable[[], Value]) -> tuple[Key, Value]:
    return key, call()


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise InputError("cluster", "needs Dask: install pacmdp[dask]") from None
    try:
        return Client(address, timeout=_CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError("cluster", f"cannot reach a Dask scheduler at {address!r}: {error}") from None


def _cluster_losses() -> tuple[type[BaseException], ...]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    return KilledWorker, ClosedClientError


class _Cluster(ParallelBackendBase):  # type: ignore[misc]
    """joblib's own Dask backend never reports a task that Dask gives up on, and skips a cluster of one core."""

    supports_retrieve_callback = True

    def __init__(self, client: "Client") -> None:
        super().__init__(nesting_level=0)
        self._client = client

    def effective_n_jobs(self, n_jobs: int) -> int:
        return 2  # any number above 1, which would mean this process

    def submit(self, func: Callable[[], object], callback: Callable[[Any], None]) -> Any:
        future = self._client.submit(func, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        return future.result()
