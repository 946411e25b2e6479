"""Locks that the system frees however their holder ends."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fluxwatch.errors import Fault, OperatingError
from fluxwatch.state.disk import Disk


@contextmanager
def only_one(folder: Path, role: str, wait: float = 2.0, note: str = "") -> Iterator[None]:
    """Be the only ``role`` in a state folder.

    A process that was killed holds its locks until its memory is freed, hence the ``wait``.
    """
    path = folder / f"{role}.lock"
    with Disk(folder).explained():
        folder.mkdir(parents=True, exist_ok=True)
        # NFS locks only what is open for writing; a read-only disk must still show its health.
        mode = os.O_RDWR if os.access(path, os.W_OK) or not path.exists() else os.O_RDONLY
        descriptor = os.open(path, mode | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + wait
        while not _take(descriptor):
            if time.monotonic() > deadline:
                text = f"Another Fluxwatch is already working in {folder}. Wait for it, or stop it."
                raise OperatingError(Fault.SECOND_INSTANCE, text)
            time.sleep(0.05)
        with suppress(OSError):  # a full or read-only disk goes without
            os.ftruncate(descriptor, 0)
            os.write(descriptor, note.encode())
        yield
    finally:
        os.close(descriptor)


def note_of_holder(folder: Path, role: str) -> str | None:
    """Return the ``note`` of the folder's ``role``, or None if no process is that."""
    with suppress(OSError), (folder / f"{role}.lock").open() as stream:
        return None if _take(stream.fileno(), fcntl.LOCK_SH) else stream.read()
    return None


def _take(descriptor: int, mode: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
