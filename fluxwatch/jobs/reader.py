"""The disposable process in which all input files are opened.

Damage can hang or abort the netCDF library, and no exception handler survives that.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import cast

from fluxwatch.errors import Fault, InputError
from fluxwatch.jobs.prepare import load
from fluxwatch.processes import Child, ChildLostError, Returned

_SLOWEST = 5e6  # bytes a second, of a poor network disk


class HostileFileError(InputError):
    """Reading a file hung or killed the process that read it."""


def patience(paths: Iterable[Path], read_seconds: float) -> float:
    """Return the seconds after which reading some files counts as hung."""
    size = 0
    for path in paths:
        with suppress(OSError):
            size += path.stat().st_size
    return read_seconds + size / _SLOWEST


class Reader:
    """Calls functions in a child, which starts when it is first needed."""

    def __init__(self) -> None:
        self._child: Child | None = None

    def call[Result](
        self, function: Callable[..., Result], *arguments: object, seconds: float | None = None
    ) -> Result:
        """Return the function's result, or raise ``ChildLostError`` and discard the child."""
        if self._child is None:
            self._child = Child()
            self.call(load)  # imports take their time, and must not count against a file
        self._child.begin(f"{function.__module__}:{function.__name__}", *arguments)
        try:
            while self._child.connection.poll(seconds):
                if isinstance(message := self._child.receive(), Returned):
                    return cast(Result, message.value)
            raise ChildLostError(Fault.TIMEOUT, f"no answer in {seconds:.0f} s")
        except ChildLostError:
            self.close()
            raise

    def call_on[Result](
        self, path: Path, function: Callable[..., Result], *arguments: object, read_seconds: float
    ) -> Result:
        """Call a function that reads one file, which is blamed for a hang or for two deaths."""
        seconds, killed_before = patience([path], read_seconds), False
        while True:
            try:
                return self.call(function, *arguments, seconds=seconds)
            except ChildLostError as error:
                if error.fault == Fault.CRASH and not killed_before:
                    killed_before = True  # one death may be the system's doing
                    continue
                cause = (
                    f"reading it crashed the library ({error})"
                    if error.fault == Fault.CRASH
                    else "reading it hung the library"
                )
                advice = "Replace the file, or touch it to have it tried again"
                raise HostileFileError(path, cause, advice) from error

    def close(self) -> None:
        """End the child."""
        if self._child is not None:
            self._child.close()
            self._child = None
