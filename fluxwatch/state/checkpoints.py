"""Checkpoints: one sealed folder a day, with the state at its end and what publishing needs."""

import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from fluxwatch.errors import FluxwatchError, InputError
from fluxwatch.products.folders import sha256, staged

FORMAT_VERSION = 1
_SEAL = "checkpoint.json"
_DAYS = "????-??-??"
_RESTORE = "Restore the state folder from a backup, or move it away to start again"


@dataclass(frozen=True)
class Checkpoint:
    """A checkpoint whose seal is the one in the ledger."""

    folder: Path
    seal: dict[str, Any]

    @property
    def setup(self) -> dict[str, Any]:
        """The settings and kinds of input that it was made with."""
        return dict(self.seal["setup"])

    def file(self, name: str) -> Path:
        """Return one of its files, having checked that it is as it was written."""
        path = self.folder / name
        if not path.is_file() or sha256(path) != self.seal["sha256"][name]:
            raise InputError(path, "this part of the checkpoint is missing or damaged", _RESTORE)
        return path


class Checkpoints:
    """The checkpoints in a state folder."""

    def __init__(self, state_folder: Path) -> None:
        self._root = state_folder / "checkpoints"

    @contextmanager
    def writing(self, day: date, setup: dict[str, Any]) -> Iterator[Path]:
        """Yield a folder to fill. It replaces one that a kill kept from reaching the ledger."""
        final = self._root / str(day)
        shutil.rmtree(final, ignore_errors=True)
        with staged(final) as folder:
            yield folder
            checksums = {path.name: sha256(path) for path in sorted(folder.iterdir())}
            seal = {"format_version": FORMAT_VERSION, "setup": setup, "sha256": checksums}
            (folder / _SEAL).write_text(json.dumps(seal, indent=1))

    def checksum(self, day: date) -> str:
        """Return the checksum of a day's seal, which stands for all of its files."""
        return sha256(self._root / str(day) / _SEAL)

    def open(self, day: date, checksum: str) -> Checkpoint:
        """Open the checkpoint that the ledger knows by ``checksum``."""
        path = self._root / str(day) / _SEAL
        if not path.is_file() or sha256(path) != checksum:
            raise InputError(path, "the checkpoint is missing or damaged", _RESTORE)
        seal = json.loads(path.read_bytes())
        if seal["format_version"] > FORMAT_VERSION:
            raise FluxwatchError(f"{path} was written by a newer Fluxwatch. Upgrade this one.")
        return Checkpoint(path.parent, seal)

    def require_none_after(self, day: date) -> None:
        """Refuse to go on from ``day`` if the ledger has lost days, whose work would be undone."""
        newest = max((folder.name for folder in self._root.glob(_DAYS)), default="")
        if newest > str(day):
            cause = "the ledger does not know this checkpoint, so it was lost or is out of date"
            raise InputError(self._root / newest, cause, _RESTORE)

    def keep_only(self, days: Collection[date]) -> None:
        """Remove the checkpoints of all other days."""
        names = set(map(str, days))
        for folder in self._root.glob(_DAYS):
            if folder.name not in names:
                shutil.rmtree(folder)
