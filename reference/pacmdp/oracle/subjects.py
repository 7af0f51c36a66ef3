"""What is audited: Python functions in this process, or a program that speaks JSON Lines."""

import json
import os
import queue
import reprlib
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from inspect import Parameter, signature
from typing import IO, Any, Final, Protocol

import numpy as np

from pacmdp.errors import InputError, suggestion
from pacmdp.oracle.comparing import Fault
from pacmdp.oracle.contracts import chosen, contracts
from pacmdp.oracle.recipes import Document

MAX_REPLY_BYTES: Final = 8 * 2**20
MAX_REPLY_DEPTH: Final = 32
_KEPT_STDERR_BYTES: Final = 2_000
_POLL_SECONDS: Final = 0.05
_DECLINED: Final = {"unsupported": True}

Reply = dict[str, Any] | Fault


class Subject(Protocol):
    @property
    def names(self) -> list[str]:
        """The quantities that it may know."""

    def ask(self, quantity: str, problem: Document) -> Reply: ...

    def close(self) -> None: ...


class Functions:
    """A mapping from quantity to function, or a module with functions named like `U_star` or `u_star`."""

    def __init__(self, source: object) -> None:
        if isinstance(source, Mapping):
            self._functions = {name: source[name] for name in chosen(list(source), "functions")}
        else:
            spelt = {name: name.replace("-", "_").replace(".", "_") for name in contracts()}
            found = {name: getattr(source, word, getattr(source, word.lower(), None)) for name, word in spelt.items()}
            self._functions = {name: function for name, function in found.items() if callable(function)}
        if not self._functions:
            raise InputError("functions", 'none is named after a quantity; pass them as {"value": function, ...}')
        for name, function in self._functions.items():
            _check_parameters(name, function)
        self.names = list(self._functions)

    def ask(self, quantity: str, problem: Document) -> Reply:
        function = self._functions.get(quantity)
        if function is None:
            return _DECLINED
        # Copies, so that a function that writes into its arguments spoils no later case.
        given = {key: np.array(x) if isinstance(x, list) and key != "targets" else x for key, x in problem.items()}
        given, parameters = deepcopy(given | {"problem": problem}), signature(function).parameters.values()
        if any(_is_required(p) and p.name not in given for p in parameters):
            return _DECLINED  # written for the other kind of problem
        takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters)
        try:
            result = function(**given if takes_all else {p.name: given[p.name] for p in parameters if p.name in given})
            if result is NotImplemented:
                return _DECLINED
            plain = json.loads(json.dumps(result, default=_encoded))
        except NotImplementedError:
            return _DECLINED
        except (Exception, SystemExit) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            return Fault("error", f"raised {type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})")
        return plain if isinstance(plain, dict) and "value" in plain else {"value": plain}

    def close(self) -> None:
        pass


def _is_required(parameter: Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind not in (
        parameter.VAR_KEYWORD,
        parameter.VAR_POSITIONAL,
    )


def _check_parameters(name: str, function: Callable[..., Any]) -> None:
    if not callable(function):
        raise InputError(f"functions[{name!r}]", f"expected a function, got {reprlib.repr(function)}")
    for parameter in filter(_is_required, signature(function).parameters.values()):
        if parameter.name != "problem":
            keys = dict.fromkeys(key for contract in contracts()[name] for key in ("problem", "kind", *contract.keys))
            if parameter.name not in keys:
                cause = f"is not a key of its requests; {suggestion(parameter.name, keys)}"
                raise InputError(f"{name}, parameter {parameter.name!r}", cause)


def _encoded(value: Any) -> Any:
    from pacmdp.numeric.encoding import to_json

    return value.tolist() if hasattr(value, "tolist") else to_json(value)


class Program:
    """A child process in a group of its own. After a fault of the process or the protocol, it is started again."""

    def __init__(self, command: Sequence[str | os.PathLike[str]], timeout: float) -> None:
        self._command, self._timeout = [os.fspath(word) for word in command], timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._requests = 0
        self.names = list(contracts())
        self._start()

    def ask(self, quantity: str, problem: Document) -> Reply:
        self._requests += 1
        request = json.dumps({"id": self._requests, "quantity": quantity, "problem": problem})
        line = self._exchange(self._process or self._start(), request.encode() + b"\n")
        reply = line if isinstance(line, Fault) else _parsed(line, self._requests)
        if not isinstance(reply, Fault):
            return (
                Fault("error", f"replied with an error: {str(reply['error'])[:500]}") if reply.get("error") else reply
            )
        self.close(patience=0)
        said = self._stderr.decode(errors="replace").strip()
        return Fault(reply.cause, f"{reply.message}. Its standard error ended with:\n{said}") if said else reply

    def close(self, patience: float = 1.0) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        self._outbox.put(None)
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(patience)
        finally:
            if sys.platform != "win32":
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()
        self._listener.join(1.0)

    def _start(self) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        try:
            process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
        except OSError as error:
            hint = "; give the program and its arguments as separate words" if " " in self._command[0] else ""
            raise InputError(f"command {self._command[0]!r}", f"cannot be started: {error.strerror}{hint}") from None
        self._process, self._stderr = process, bytearray()
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # Threads do the blocking, so that the time limit also covers a program that never reads.
        threading.Thread(target=_converse, args=(process, self._outbox, self._inbox), daemon=True).start()
        self._listener = threading.Thread(target=_keep_tail, args=(process.stderr, self._stderr), daemon=True)
        self._listener.start()
        return process

    def _exchange(self, process: subprocess.Popen[bytes], request: bytes) -> bytes | Fault:
        self._outbox.put(request)
        for _ in range(max(1, round(self._timeout / _POLL_SECONDS))):
            ended = process.poll() is not None
            try:
                if line := self._inbox.get(timeout=_POLL_SECONDS):
                    return line
            except queue.Empty:
                if not ended:  # else a child of the program holds the pipe open
                    continue
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(1.0)
                ending = f"exited with status {status}" if status >= 0 else f"was killed by signal {-status}"
                return Fault("crash", f"the program {ending} before it replied")
            return Fault("crash", "the program closed its standard output before it replied")
        cause = f"no reply within the time limit of {self._timeout:g} s; end each reply with a newline, and flush it"
        return Fault("timeout", cause)


def _converse(
    process: subprocess.Popen[bytes], requests: queue.SimpleQueue[bytes | None], lines: queue.SimpleQueue[bytes]
) -> None:
    assert process.stdin is not None
    assert process.stdout is not None
    with suppress(OSError), process.stdout, process.stdin:
        while (request := requests.get()) is not None:
            with suppress(OSError):
                process.stdin.write(request)
                process.stdin.flush()
            line = b"\n"
            while line.isspace():
                line = process.stdout.readline(MAX_REPLY_BYTES + 1)
            lines.put(line)


def _keep_tail(stream: IO[bytes], tail: bytearray) -> None:
    with stream:
        while chunk := os.read(stream.fileno(), 65536):
            tail[:] = (tail + chunk)[-_KEPT_STDERR_BYTES:]


def _parsed(line: bytes, id: int) -> Reply:
    if len(line) > MAX_REPLY_BYTES:
        return Fault("protocol", f"a reply is longer than the limit of {MAX_REPLY_BYTES // 2**20} MiB")
    shown = repr(line[:120].decode(errors="replace").strip())
    try:
        reply = json.loads(line)
    except (ValueError, RecursionError):
        return Fault("protocol", f"printed {shown}, which is not one line of JSON; send logs to standard error")
    if not isinstance(reply, dict) or reply.get("id") != id:
        return Fault("protocol", f'printed {shown}; expected an object with "id": {id}')
    if "value" not in reply and reply.get("unsupported") is not True and not reply.get("error"):
        return Fault("protocol", f'printed {shown}; expected "value", or "unsupported": true')
    level: list[Any] = [reply]
    for _ in range(MAX_REPLY_DEPTH):
        level = [y for x in level if isinstance(x, dict | list) for y in (x.values() if isinstance(x, dict) else x)]
    return Fault("protocol", f"a reply is nested over {MAX_REPLY_DEPTH} deep") if level else reply
