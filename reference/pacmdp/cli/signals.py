"""Being told to end by something other than the keyboard."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def endings_as_ctrl_c() -> Iterator[None]:
    """SIGTERM or a closed terminal then acts as Ctrl-C, which saves work and ends workers. `nohup` keeps its effect."""
    endings = [n for n in signal.Signals if n.name in ("SIGTERM", "SIGHUP") and signal.getsignal(n) is signal.SIG_DFL]
    for number in endings:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in endings:
            signal.signal(number, signal.SIG_DFL)
