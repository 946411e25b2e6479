"""One writer at a time in a state folder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fluxwatch.errors import FluxwatchError


@contextmanager
def only_writer(folder: Path) -> Iterator[None]:
    """Hold the folder's lock, which the system frees however this process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "writer.lock").open("a") as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FluxwatchError(
                f"Another Fluxwatch is already working in {folder}. Wait for it, or stop it."
            ) from None
        yield
