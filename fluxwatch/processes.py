"""Child processes that call functions by name, and that die with their parent.

Naming a function as ``"module:name"`` lets a light parent start heavy work without importing it.
Nothing is forked: numba's threads and the netCDF library do not survive that.
"""

import ctypes
import gc
import os
import pkgutil
import resource
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing import set_start_method
from multiprocessing.connection import Connection
from typing import Any, NoReturn

import structlog

from fluxwatch.errors import Fault, FluxwatchError, OperatingError

#: How long a child may take to save its work once it is asked to stop.
GRACE_SECONDS = 16.0
_PR_SET_PDEATHSIG = 1
_NICENESS = 10  # so that the parent's health endpoints answer at once on a busy machine


@dataclass(frozen=True)
class Logged:
    """A line that the child logged, with its context."""

    level: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Returned:
    """What the child's function returned."""

    value: Any


class ChildLostError(OperatingError):
    """A child crashed, or was killed for taking too long."""


class Child:
    """A Python process that makes one call at a time.

    Start it from a thread that outlives it: Linux ties its life to that thread's.
    """

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            code = f"from {__name__} import obey; obey({theirs.fileno()}, {os.getpid()})"
            # In a session of its own it hears of Ctrl-C from its parent, not from the terminal.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", code],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.connection = Connection(ours.detach())

    def begin(self, function: str, *arguments: object) -> None:
        """Start a call."""
        with suppress(ConnectionError):  # ``receive`` will say how it died
            self.connection.send((function, arguments))

    def receive(self) -> Logged | Returned:
        """Wait for the next message, and raise what the function raised."""
        try:
            message: Logged | Returned | FluxwatchError = self.connection.recv()
        except EOFError, OSError:
            status = self._process.wait()
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise ChildLostError(Fault.CRASH, str(how)) from None
        if isinstance(message, FluxwatchError):
            raise message
        return message

    def ask_to_stop(self) -> None:
        """Send SIGTERM, which ends it at once unless it is in ``stop_deferred``."""
        self._process.terminate()

    def close(self) -> None:
        """Kill it. Only SIGKILL ends a process that a damaged file has hung."""
        self._process.kill()
        self.connection.close()
        # One that is stuck on a dead network disk cannot be ended, and must not hold its parent.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)


def obey(descriptor: int, parent: int) -> NoReturn:
    """Be the child: make the calls that come, and pass on their log lines and results."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    os.nice(max(_NICENESS - os.nice(0), 0))
    # Otherwise numba takes a named lock, which a child that is killed leaves behind with a warning.
    set_start_method("spawn")
    connection = Connection(descriptor)

    def forward(_: object, level: str, fields: MutableMapping[str, Any]) -> NoReturn:
        connection.send(Logged(level, dict(fields)))
        raise structlog.DropEvent

    structlog.configure(processors=[structlog.contextvars.merge_contextvars, forward])
    with suppress(EOFError, ConnectionError):
        while os.getppid() == parent:  # it may have died before the signal was set
            connection.send(_call(*connection.recv()))
    os._exit(0)


@cache
def _imported(function: str) -> Callable[..., object]:
    """Import a function without the collector, which would walk the growing heap many times."""
    gc.disable()
    try:
        found: Callable[..., object] = pkgutil.resolve_name(function)
    finally:
        gc.freeze()
        gc.enable()
    return found


def _call(function: str, arguments: tuple[object, ...]) -> Returned | FluxwatchError:
    try:
        return Returned(_imported(function)(*arguments))
    except FluxwatchError as error:
        return error
    except Exception:
        text = f"This is a bug in Fluxwatch; please report it.\n{traceback.format_exc()}"
        return OperatingError(Fault.CRASH, text)


def peak_memory() -> int:
    """Return the most bytes that this process has held."""
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


@contextmanager
def caught(*numbers: signal.Signals) -> Iterator[list[int]]:
    """Yield a list to which these signals add themselves. A busier handler could deadlock."""
    heard: list[int] = []
    before = {one: signal.signal(one, lambda number, _: heard.append(number)) for one in numbers}
    try:
        yield heard
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def stop_deferred() -> Iterator[list[int]]:
    """Hold SIGTERM back until the block ends; the list that is yielded fills when it comes."""
    heard: list[int] = []
    try:
        with caught(signal.SIGTERM) as heard:
            yield heard
    finally:
        if heard:
            signal.raise_signal(signal.SIGTERM)
