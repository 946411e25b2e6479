"""Checkpoints: one sealed folder a day, with the state at its end and what publishing needs."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from fluxwatch.errors import Fault, FluxwatchError, OperatingError
from fluxwatch.products.folders import hidden, sha256, staged
from fluxwatch.state.disk import RESTORE, Disk
from fluxwatch.state.ledger import Ledger

FORMAT_VERSION = 1
CHECKPOINTS, STATE = "checkpoints", "state.nc"
_SEAL, _UNFINISHED, _DAYS = "checkpoint.json", "unfinished", "????-??-??"


class DamagedCheckpointError(FluxwatchError):
    """Part of a checkpoint is not as it was written."""

    fault = Fault.CHECKPOINT_DAMAGED

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path

    def __str__(self) -> str:
        return f"{self.path} is missing or damaged."

    @property
    def day(self) -> date:
        """The day whose checkpoint it is."""
        return date.fromisoformat(self.path.parent.name)


@dataclass(frozen=True)
class Checkpoint:
    """A folder, and the seal that says what it should hold."""

    folder: Path
    seal: dict[str, Any]

    @property
    def setup(self) -> dict[str, Any]:
        """The settings and kinds of input that it was made with."""
        return dict(self.seal["setup"])

    def file(self, name: str) -> Path:
        """Return one of its files, having checked that it is as it was written."""
        return _intact(self.folder / name, self.seal["sha256"][name])

    def verify(self, *, with_state: bool = True) -> None:
        """Check all its files."""
        for name in self.seal["sha256"].keys() - ([] if with_state else [STATE]):
            self.file(name)


class Checkpoints:
    """The checkpoints in a state folder."""

    def __init__(self, disk: Disk) -> None:
        self._disk, self._root = disk, disk.folder / CHECKPOINTS

    @contextmanager
    def writing(self, day: date | None, setup: dict[str, Any], size: int) -> Iterator[Path]:
        """Yield a folder to fill with about ``size`` bytes; with no day, for an unfinished one.

        It replaces any that is there, which the ledger has given up or never knew.
        """
        final = self._root / str(day or _UNFINISHED)
        shutil.rmtree(final, ignore_errors=True)
        # The inner guard must see the disk before the failed files are cleared away.
        with self._disk.writing(size), staged(final) as folder, self._disk.explained():
            yield folder
            checksums = {path.name: sha256(path) for path in sorted(folder.iterdir())}
            seal = {"format_version": FORMAT_VERSION, "setup": setup, "sha256": checksums}
            (folder / _SEAL).write_text(json.dumps(seal, indent=1))

    def checksum(self, day: date) -> str:
        """Return the checksum of a day's seal, which stands for all of its files."""
        return sha256(self._root / str(day) / _SEAL)

    def open(self, day: date, checksum: str) -> Checkpoint:
        """Open the checkpoint that the ledger knows by ``checksum``."""
        path = _intact(self._root / str(day) / _SEAL, checksum)
        seal = json.loads(path.read_bytes())
        if seal["format_version"] > FORMAT_VERSION:
            text = f"{path} was written by a newer Fluxwatch. Upgrade this one."
            raise OperatingError(Fault.SETTINGS, text)
        return Checkpoint(path.parent, seal)

    def newest(self, ledger: Ledger) -> Checkpoint | None:
        """Open the last complete day's checkpoint."""
        day = ledger.days.last_complete()
        return None if day is None else self.open(day, ledger.days.checkpoints(day)[day])

    def unfinished(self, setup: dict[str, Any]) -> Path | None:
        """Return the folder of an unfinished day, if it is whole and was made with ``setup``."""
        folder = self._root / _UNFINISHED
        try:
            saved = Checkpoint(folder, json.loads((folder / _SEAL).read_bytes()))
            saved.verify()
            return folder if saved.setup == setup else None
        except OSError, ValueError, KeyError, DamagedCheckpointError:
            return None  # the day starts again, which costs only time

    def require_none_after(self, day: date) -> None:
        """Refuse to go on from ``day`` if the ledger has lost days, whose work would be undone."""
        newest = max((folder.name for folder in self._root.glob(_DAYS)), default="")
        if newest > str(day):
            cause = "the ledger does not know this checkpoint, so it was lost or is out of date"
            text = f"{self._root / newest}: {cause}. {RESTORE}."
            raise OperatingError(Fault.LEDGER_DAMAGED, text)

    def prune(self, first_kept: date, first_with_state: date) -> None:
        """Remove older checkpoints, and the ensembles of those kept only for publishing."""
        for folder in self._root.glob(_DAYS):
            if folder.name < str(first_kept):
                shutil.rmtree(folder)
            elif folder.name < str(first_with_state):
                (folder / STATE).unlink(missing_ok=True)

    def drop_unfinished(self) -> None:
        """Remove what was saved of a day that has since been finished."""
        for name in (_UNFINISHED, hidden(_UNFINISHED)):
            shutil.rmtree(self._root / name, ignore_errors=True)


def _intact(path: Path, checksum: str) -> Path:
    if not path.is_file() or sha256(path) != checksum:
        raise DamagedCheckpointError(path)
    return path
