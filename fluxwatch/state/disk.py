"""Checking for room before writing, and saying plainly why a write failed."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fluxwatch.errors import Fault, OperatingError

RESTORE = "Restore the state folder from a backup, or move it away to start again"
ADVICE = {
    Fault.DISK_FULL: "Make room, or keep fewer days under [checkpoints]",
    Fault.READ_ONLY: "Let this user write there; under systemd, list it in ReadWritePaths",
    Fault.STORAGE: "Check the disk and the path",
}
_FAULTS = {
    errno.ENOSPC: Fault.DISK_FULL,
    errno.EDQUOT: Fault.DISK_FULL,
    errno.EROFS: Fault.READ_ONLY,
    errno.EACCES: Fault.READ_ONLY,
    errno.EPERM: Fault.READ_ONLY,
}
_NEXT_TO_NOTHING = 2**20  # bytes


def free_bytes(path: Path) -> int:
    """Return the free space on the disk where ``path`` is, or would be."""
    return shutil.disk_usage(next(one for one in (path, *path.parents) if one.exists())).free


@dataclass(frozen=True)
class Disk:
    """A folder that is written to, and the megabytes that must stay free there."""

    folder: Path
    reserve_mb: float = 0.0

    @contextmanager
    def writing(self, size: int = 0) -> Iterator[None]:
        """Refuse to start on ``size`` bytes that would not fit, and explain any failure."""
        with self.explained():
            if free_bytes(self.folder) < (needed := size + self.reserve_mb * 1e6):
                cause = f"the disk is too full for the {needed / 1e6:,.0f} MB that must be free"
                raise self._error(Fault.DISK_FULL, cause)
            yield

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the system's and the netCDF library's errors into the operator's."""
        try:
            yield
        except (OSError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and "NetCDF" not in str(error):
                raise
            fault = _FAULTS.get(getattr(error, "errno", None) or 0, Fault.STORAGE)
            # The netCDF library reports a full disk as an HDF error, or as denied permission.
            if fault == Fault.DISK_FULL or free_bytes(self.folder) < _NEXT_TO_NOTHING:
                raise self._error(Fault.DISK_FULL, "the disk is full") from error
            cause = getattr(error, "strerror", None) or error
            raise self._error(fault, f"it cannot be written to ({cause})") from error

    def _error(self, fault: Fault, cause: str) -> OperatingError:
        return OperatingError(fault, f"{self.folder}: {cause}. {ADVICE[fault]}.")
