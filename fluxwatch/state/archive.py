"""Copies of the inputs that days have used, by content, so that those days can be replayed."""

import shutil
from collections.abc import Collection
from pathlib import Path

from fluxwatch.errors import NotYetError
from fluxwatch.products.folders import replacing, sha256
from fluxwatch.state.disk import Disk

ARCHIVE = "archive"


class Archive:
    """The folder ``archive/SHA256/NAME``. Files keep their names, which readers rely on."""

    def __init__(self, disk: Disk) -> None:
        self._disk, self._root = disk, disk.folder / ARCHIVE

    def add(self, path: Path, checksum: str) -> None:
        """Copy a file in, unless it is there already.

        A hard link would be free, but would change with a file that is overwritten in place.
        """
        copy = self._place(checksum, path.name)
        if copy.exists() and copy.stat().st_size == path.stat().st_size:
            return
        with self._disk.writing(path.stat().st_size), replacing(copy) as new:
            shutil.copyfile(path, new)
            if sha256(new) != checksum:
                raise NotYetError(f"{path} changed while it was being read.")

    def find(self, checksum: str, name: str) -> Path | None:
        """Return a file's copy, if there is an undamaged one."""
        copy = self._place(checksum, name)
        return copy if copy.exists() and sha256(copy) == checksum else None

    def keep_only(self, checksums: Collection[str]) -> None:
        """Remove all other copies."""
        for folder in self._root.glob("?" * 64):
            if folder.name not in checksums:
                shutil.rmtree(folder)

    def _place(self, checksum: str, name: str) -> Path:
        return self._root / checksum / name
