"""Calls on a Dask cluster. Only this module needs the `dask` extra.

joblib fetches results and submits calls in a callback thread, where a lost connection can leave the caller waiting.
So Dask is called directly: every wait is in the caller's thread, and every failure is raised there.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from importlib.metadata import version
from itertools import islice
from typing import Any, Final, TypeVar

import distributed
from distributed.client import ClosedClientError

from pacmdp.errors import InputError

Value = TypeVar("Value")
LOSSES: Final = (CancelledError, ClosedClientError, OSError, distributed.KilledWorker)
RELEASE: Final = version("pacmdp")
_CONNECTION_SECONDS: Final = 10
_QUEUED: Final = 2000
"""The calls that a cluster holds at one time."""
_dask: Final[Any] = distributed  # it is only partly annotated


def connect(address: str) -> Any:
    """A client, to be closed by the caller."""
    try:
        _dask.comm.registry.get_backend(_dask.comm.parse_address(address)[0])  # a half-made client is slow to die
        return _dask.Client(address, timeout=_CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError("cluster", f"cannot reach a Dask scheduler at {address!r}: {error}") from None


def check_releases(client: Any) -> None:
    """Another release's runs may differ, and must not be mixed in."""
    try:
        workers = client.run(version, "pacmdp")
        releases = {client.run_on_scheduler(version, "pacmdp"), *workers.values()}
    except ImportError:
        raise InputError("cluster", f"its scheduler and workers need pacmdp {RELEASE} installed") from None
    if others := releases - {RELEASE}:
        raise InputError("cluster", f"has pacmdp {min(others)}; its scheduler and workers need {RELEASE}")
    if not workers:
        warnings.warn("the cluster has no workers yet; waiting for one", stacklevel=1)


def finished(client: Any, calls: Iterable[Callable[[], Value]]) -> Iterator[Value]:
    """Each call's value, as soon as it is known. Dask repeats the calls of a worker that is lost."""
    futures = (client.submit(call, pure=False) for call in calls)
    running = _dask.as_completed(list(islice(futures, _QUEUED)), loop=client.loop)
    for future in running:
        yield future.result()
        running.update(list(islice(futures, 1)))
