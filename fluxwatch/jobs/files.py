"""Finding the files that a setting names."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from fluxwatch.errors import SettingsError

_NOT_DATA = re.compile(r"(?i)readme|licen[cs]e|\.(md|pdf|html|idx|part|partial|tmp|crdownload)$")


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
