"""Finding the files that a setting names, and telling which are still being written."""

import fcntl
import os
import re
import signal
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from fluxwatch.errors import SettingsError

_NOT_DATA = re.compile(
    r"(?i)^~\$|readme|licen[cs]e|\.(md|pdf|html|idx|part|partial|filepart|tmp|crdownload)$"
)
_MOMENT = 2.0  # s


def matching(patterns: Iterable[Path], required_by: str | None = None) -> list[Path]:
    """Expand files, folders and globs, leaving out hidden files, notes and unfinished downloads.

    If the setting ``required_by`` is given, each pattern must match something.
    """
    found: set[Path] = set()
    for pattern in patterns:
        files = set(_expand(pattern))
        if required_by and not files:
            raise SettingsError(f"No file matches {pattern}. Check {required_by} in the settings.")
        found |= files
    return sorted(found)


def _expand(pattern: Path) -> Iterator[Path]:
    if pattern.is_file():
        yield pattern
        return
    # Starting from what exists keeps brackets in a folder's own name from acting as a pattern.
    root = next(folder for folder in (pattern, *pattern.parents) if folder.is_dir())
    for match in [root] if root == pattern else root.glob(str(pattern.relative_to(root))):
        for path in match.rglob("*") if match.is_dir() else [match]:
            hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
            if path.is_file() and not hidden and not _NOT_DATA.search(path.name):
                yield path


def signature(status: os.stat_result) -> str:
    """Return what changes whenever a file is written to."""
    return f"{status.st_size}-{status.st_mtime_ns}"


def has_settled(path: Path, status: os.stat_result, settle_seconds: float) -> bool:
    """Say whether a file is no longer being written.

    One that nobody holds open need only stand still for a moment, which is waited out here.
    """
    age = time.time() - status.st_mtime
    if abs(age) >= settle_seconds:  # a time far ahead is another machine's clock
        return True
    if _may_be_open(path):
        return False
    if 0 <= age < _MOMENT:
        time.sleep(_MOMENT - age)
    return signature(path.stat()) == signature(status) and not _may_be_open(path)


def _may_be_open(path: Path) -> bool:
    """Ask Linux for a lease, which it grants to a file's owner if no one has it open to write."""
    try:
        with path.open("rb") as stream:
            # A writer that came just now would otherwise end this process with SIGIO.
            fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError:
        return True
    return False
