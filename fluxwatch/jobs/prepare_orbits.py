"""A day's satellite pixels, from the best readable version of each orbit."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fluxwatch.adapters.observations import read_observations
from fluxwatch.adapters.tropomi.methane import read_methane
from fluxwatch.adapters.tropomi.names import newest_versions
from fluxwatch.config import TropomiSettings
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations, Platform, Reading
from fluxwatch.core.selection import repeated_later
from fluxwatch.core.units import CO2
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError
from fluxwatch.jobs.input_file import InputFile
from fluxwatch.products.record import DayRecord

_SOUNDING_DEGREES = 0.015


def prepare_pixels(
    orbits: list[InputFile], day: Window, grid: Grid, settings: TropomiSettings, record: DayRecord
) -> Observations:
    """Return the day's good pixels. A bad file is recorded, and an older version stands in."""
    files = {orbit.path: orbit for orbit in orbits}
    readings: dict[InputFile, Reading] = {}
    while True:
        best, replaced_by = newest_versions(path for path in files if not files[path].problem)
        unread = [files[path] for path in best if files[path] not in readings]
        if not unread:
            break
        for orbit in unread:
            try:
                readings[orbit] = read_methane(orbit.path, settings, grid)
            except InputError as error:
                files[orbit.path] = orbit.failed(error)

    for path, orbit in files.items():
        entry = orbit.use(readings.get(orbit))
        if path in replaced_by:
            entry.fate, entry.detail = "superseded", replaced_by[path].name
        record.inputs.append(entry)
    pixels = Observations.join([readings[files[path]].kept for path in best])
    return pixels[day.contains(pixels.time)]


def prepare_soundings(
    files: list[InputFile], day: Window, grid: Grid, record: DayRecord
) -> Observations:
    """Return the day's good soundings of OCO-2. Of two versions, the later name's are used."""
    parts = []
    for file in files:
        reading = None
        try:
            reading = None if file.problem else read_soundings(file.path)
        except InputError as error:
            file = file.failed(error)
        if reading is not None:
            reading.reject(~grid.contains(reading.kept.lon, reading.kept.lat), "outside_domain")
            parts.append(reading.kept[day.contains(reading.kept.time)])
        record.inputs.append(file.use(reading))
    record.count("repeated_in_a_later_table", int((repeated := repeated_later(parts)).sum()))
    return Observations.join(parts)[~repeated]


def read_soundings(path: Path) -> Reading:
    """Read a Lite file. A sounding with no corners gets a footprint of the usual size."""
    if (reading := read_observations(path, CO2)) is None or not reading.kept.on(
        Platform.SATELLITE
    ).all():
        raise InputError(path, "it is no OCO-2 Lite file", "Remove it from observations.oco2.files")
    seen = reading.kept
    reach = _SOUNDING_DEGREES / 2 * (np.ptp(seen.corner_lat, axis=1, keepdims=True) == 0)
    east, north = reach * (-1, 1, 1, -1), reach * (-1, -1, 1, 1)
    reading.kept = replace(
        seen, corner_lon=seen.corner_lon + east, corner_lat=seen.corner_lat + north
    )
    return reading
