"""The first stage: which files serve a day."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from fluxwatch.adapters.geoschem import boundary_times
from fluxwatch.adapters.tropomi.names import identify
from fluxwatch.adapters.weather import weather_times
from fluxwatch.config import Settings
from fluxwatch.core.arrays import Times
from fluxwatch.core.observations import Reading
from fluxwatch.core.windows import Window
from fluxwatch.errors import FluxwatchError, InputError
from fluxwatch.jobs.files import matching
from fluxwatch.products.folders import sha256
from fluxwatch.products.record import InputUse, Role
from fluxwatch.state.ledger import Ledger


@dataclass(frozen=True)
class InputFile:
    """A file, and the first and last time in it if those are known."""

    role: Role
    path: Path
    span: tuple[np.datetime64, np.datetime64] | None = None
    problem: str = ""  # why its times could not be read

    def touches(self, window: Window) -> bool:
        """Say whether it may hold a time in the window, or its end."""
        return self.span is None or bool(
            self.span[0] <= window.end and self.span[1] >= window.start
        )

    def failed(self, error: FluxwatchError) -> "InputFile":
        """Mark it as unreadable."""
        why = f"{error.cause}. {error.advice}." if isinstance(error, InputError) else str(error)
        return replace(self, problem=why.replace(f"{self.path.parent}/", ""))

    def use(self, reading: Reading | None = None) -> InputUse:
        """Make its entry in a day's record."""
        status = self.path.stat()
        checksum = _checksum(self.path, status.st_size, status.st_mtime_ns)
        entry = InputUse(role=self.role, name=self.path.name, sha256=checksum)
        if self.problem:
            entry.fate, entry.detail = "unreadable", self.problem
        if reading is not None:
            entry.kept, entry.rejected = len(reading.kept), dict(sorted(reading.rejected.items()))
        return entry


Catalogue = dict[Role, list[InputFile]]


@lru_cache(maxsize=1024)
def _checksum(path: Path, size: int, modified: int) -> str:
    return sha256(path)


def _orbit_times(path: Path) -> Times:
    name = identify(path)
    return np.array([name.start, name.end])


def catalogue(settings: Settings, ledger: Ledger) -> Catalogue:
    """List the files by role. The ledger remembers their times, so each is opened only once."""
    gas, observations = settings.species.ch4, settings.observations
    boundary = matching(gas.boundary, required_by="species.ch4.boundary")
    return {
        "weather": _dated("weather", matching(settings.weather.files), weather_times, ledger),
        "boundary": _dated("boundary", boundary, boundary_times, ledger),
        "satellite": _dated(
            "satellite", matching(observations.tropomi_ch4.files), _orbit_times, ledger
        ),
        "stations": [InputFile("stations", path) for path in matching(observations.stations.files)],
    }


def _dated(
    role: Role, paths: list[Path], times_in: Callable[[Path], Times], ledger: Ledger
) -> list[InputFile]:
    known, new, files = ledger.file_facts(role), {}, []
    for path in paths:
        status = path.stat()
        key = str(path), status.st_size, status.st_mtime_ns
        try:
            if key not in known:
                times = times_in(path)
                if not times.size:
                    raise InputError(path, "it holds no times", "Remove it")
                known[key] = new[key] = json.dumps([str(times.min()), str(times.max())])
            first, last = map(np.datetime64, json.loads(known[key]))
            files.append(InputFile(role, path, (first, last)))
        except InputError as error:
            files.append(InputFile(role, path).failed(error))
    ledger.remember_files(role, new)
    return files
