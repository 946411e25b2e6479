"""A day's satellite pixels, from the best readable version of each orbit."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from fluxwatch.adapters.mopitt import mopitt_times, preference, read_mopitt
from fluxwatch.adapters.observations import read_observations
from fluxwatch.adapters.tropomi.columns import read_columns
from fluxwatch.adapters.tropomi.methane import read_methane
from fluxwatch.adapters.tropomi.names import identify, newest_versions, role_by_name
from fluxwatch.config.observations import ObservationSettings
from fluxwatch.config.roles import ORBITS, Role
from fluxwatch.core.arrays import Times
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations, Platform, Reading
from fluxwatch.core.selection import repeated_later
from fluxwatch.core.units import CO2
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError
from fluxwatch.jobs.input_file import InputFile
from fluxwatch.products.record import DayRecord

__all__ = ["prepare_columns", "role_by_name", "satellite_times"]

_SOUNDING_DEGREES = 0.015

Read = Callable[[Path], Reading]


def prepare_columns(
    role: Role,
    files: list[InputFile],
    day: Window,
    grid: Grid,
    settings: ObservationSettings,
    record: DayRecord,
) -> Observations:
    """Return the day's good pixels of one satellite product, and record each file's fate."""
    if role == "oco2":
        return _from_days(files, partial(_read_soundings, domain=grid), day, record)
    if role == "mopitt":
        files = sorted(files, key=lambda file: preference(file.path))
        return _from_days(files, partial(read_mopitt, domain=grid), day, record)
    read = read_methane if role == "tropomi_ch4" else partial(read_columns, role=role)
    own = getattr(settings, role)
    return _from_orbits(files, partial(read, settings=own, domain=grid), day, record)


def satellite_times(role: Role, path: Path) -> Times:
    """Return times, some perhaps NaT, whose first and last enclose all that a file holds."""
    if role in ORBITS:
        name = identify(path)
        return np.array([name.start, name.end])
    if role == "mopitt":
        return mopitt_times(path)
    reading = _read_soundings(path)
    return np.concatenate([reading.kept.start, *reading.rejected_at.values()])


def _from_orbits(
    orbits: list[InputFile], read: Read, day: Window, record: DayRecord
) -> Observations:
    """Read the best version of each orbit. A bad file is recorded, and an older one stands in."""
    files = {orbit.path: orbit for orbit in orbits}
    readings: dict[InputFile, Reading] = {}
    while True:
        best, replaced_by = newest_versions(path for path in files if not files[path].problem)
        unread = [files[path] for path in best if files[path] not in readings]
        if not unread:
            break
        for orbit in unread:
            try:
                readings[orbit] = read(orbit.path)
            except InputError as error:
                files[orbit.path] = orbit.failed(error)

    for path, orbit in files.items():
        entry = orbit.use(readings.get(orbit))
        if path in replaced_by:
            entry.fate, entry.detail = "superseded", replaced_by[path].name
        record.inputs.append(entry)
    pixels = Observations.join([readings[files[path]].kept for path in best])
    return pixels[day.contains(pixels.time)]


def _from_days(files: list[InputFile], read: Read, day: Window, record: DayRecord) -> Observations:
    """Read daily files. Of a sounding that two of them hold, the later one's is used."""
    parts = []
    for file in files:
        reading = None
        try:
            reading = None if file.problem else read(file.path)
        except InputError as error:
            file = file.failed(error)
        if reading is not None:
            parts.append(reading.kept[day.contains(reading.kept.time)])
        record.inputs.append(file.use(reading))
    record.count("repeated_in_a_later_table", int((repeated := repeated_later(parts)).sum()))
    return Observations.join(parts)[~repeated]


def _read_soundings(path: Path, domain: Grid | None = None) -> Reading:
    """Read a Lite file. A sounding with no corners gets a footprint of the usual size."""
    if (reading := read_observations(path, CO2)) is None or not reading.kept.on(
        Platform.SATELLITE
    ).all():
        raise InputError(path, "it is no OCO-2 Lite file", "Remove it from observations.oco2.files")
    if domain is not None:
        reading.reject(~domain.contains(reading.kept.lon, reading.kept.lat), "outside_domain")
    seen = reading.kept
    reach = _SOUNDING_DEGREES / 2 * (np.ptp(seen.corner_lat, axis=1, keepdims=True) == 0)
    east, north = reach * (-1, 1, 1, -1), reach * (-1, -1, 1, 1)
    reading.kept = replace(
        seen, corner_lon=seen.corner_lon + east, corner_lat=seen.corner_lat + north
    )
    return reading
