"""A consistent, checked copy of a state folder."""

import shutil
from datetime import date
from pathlib import Path

from fluxwatch.errors import Fault, OperatingError, SettingsError
from fluxwatch.products.folders import staged
from fluxwatch.state.archive import ARCHIVE
from fluxwatch.state.checkpoints import CHECKPOINTS, Checkpoints, DamagedCheckpointError
from fluxwatch.state.disk import Disk
from fluxwatch.state.ledger import open_ledger
from fluxwatch.state.lock import only_one

_WAIT = 3600.0  # s, for a cycle that is under way


def back_up(state: Path, copy: Path) -> date:
    """Copy ``state`` to a new folder that can take its place; return its last complete day."""
    if copy.exists() or copy.resolve().is_relative_to(state.resolve()):
        raise SettingsError(f"{copy} exists, or lies in the state folder. Name a new one.")
    with only_one(state, "writer", _WAIT), open_ledger(state, create=False) as ledger:
        ledger.require_sound()
        if (last := ledger.days.last_complete()) is None:
            raise SettingsError(f"{state} holds no complete day. Check output.state.")
        size = sum(path.stat().st_size for path in state.glob("*/*/*"))
        with Disk(copy).writing(size), staged(copy) as folder:
            ledger.copy_to(folder)
            for part in (CHECKPOINTS, ARCHIVE):
                shutil.copytree(state / part, folder / part)
            copies, horizon = Checkpoints(Disk(folder)), ledger.days.horizon() or last
            try:
                for day, checksum in ledger.days.checkpoints(horizon).items():
                    copies.open(day, checksum).verify()
            except DamagedCheckpointError as error:
                raise OperatingError(
                    Fault.CHECKPOINT_DAMAGED,
                    f"The checkpoint of {error.day} is damaged, so no backup was made. Mend it "
                    f"with `fluxwatch reprocess --from {error.day}`.",
                ) from error
    return last
