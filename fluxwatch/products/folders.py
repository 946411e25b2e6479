"""Files and folders that appear whole or not at all, and the checksums that prove them."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def sha256(path: Path) -> str:
    """Return a file's checksum in hexadecimal."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def hidden(name: str) -> str:
    """Return the name under which something is written until it is whole."""
    return f".{name}.partial"


@contextmanager
def replacing(final: Path) -> Iterator[Path]:
    """Yield a hidden file to write, which then takes the place of ``final`` in one step."""
    final.parent.mkdir(parents=True, exist_ok=True)
    new = final.with_name(hidden(final.name))
    try:
        yield new
        flush(new)
        new.replace(final)
    finally:
        new.unlink(missing_ok=True)
    flush(final.parent)


@contextmanager
def staged(final: Path) -> Iterator[Path]:
    """Yield a hidden folder to fill, then put it on disk for good under the new name ``final``.

    A netCDF file cut off by a kill can open cleanly with every value masked, so nothing is ever
    written under a name that a reader looks for.
    """
    folder = final.with_name(hidden(final.name))
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
        for path in (*folder.rglob("*"), folder):
            flush(path)
        folder.rename(final)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    flush(final.parent)
    flush(final.parent.parent)


def flush(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def point(link: Path, target: Path) -> None:
    """Make ``link`` a relative link to ``target``, with no moment at which it is missing."""
    new = link.with_name(hidden(link.name))
    new.unlink(missing_ok=True)
    new.symlink_to(target.relative_to(link.parent))
    new.replace(link)
