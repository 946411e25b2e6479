"""A day's samples from the ground and from aircraft, with a count of all that are left out."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from fluxwatch.adapters.observations import oco2, read_observations
from fluxwatch.adapters.stations import read_stations
from fluxwatch.config import Settings, StationSettings
from fluxwatch.core.arrays import Bools, Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations, Platform, Reading
from fluxwatch.core.selection import repeated_later, withheld, within_solar_hours
from fluxwatch.core.units import SPECIES
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import InputError
from fluxwatch.jobs.input_file import InputFile
from fluxwatch.products.record import DayRecord
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.terrain import above_ground


def prepare_samples(
    tables: list[InputFile],
    gas: str,
    day: Window,
    grid: Grid,
    settings: Settings,
    record: DayRecord,
) -> Observations:
    """Return a gas's samples that are to be assimilated or withheld."""
    stations = settings.observations.stations
    parts = _read_tables(tables, gas, day, settings, record)
    if stations.files and not any(entry.role == "stations" for entry in record.inputs):
        record.note("no_stations", "No file in observations.stations.files has a row of this day.")
    reading = Reading(Observations.join(parts))
    reading.reject(repeated_later(parts), "repeated_in_a_later_table")
    reading.reject(~grid.contains(reading.kept.lon, reading.kept.lat), "outside_domain")
    too_long = reading.kept.end - reading.kept.start > settings.filter.window_hours * HOUR
    if too_long.any():
        text = "Station means that are longer than filter.window_hours were left out."
        record.note("long_means", text)
    reading.reject(too_long, "longer_than_a_window")
    # Only the weather will show which of the stations that give an altitude are on mountains.
    seen = reading.kept
    by_day, by_night = (
        _in_hours(seen, high, stations) for high in (False, ~np.isnan(seen.altitude))
    )
    reading.reject(~(by_day | by_night), "outside_solar_hours")
    seen = _counted(reading, record)
    wanted = np.where(
        seen.on(Platform.AIRCRAFT),
        seen.assimilate | stations.assimilate_aircraft,
        seen.assimilate & ~withheld(seen.site, stations.withhold, settings.seed),
    )
    return replace(seen, assimilate=wanted)


def place_samples(
    samples: Observations,
    mesh: Mesh,
    surface_pressure: Floats,
    settings: StationSettings,
    record: DayRecord,
) -> Observations:
    """Give aircraft and mountain stations their height over the model's ground."""
    height = above_ground(samples, mesh, surface_pressure)
    is_aloft = samples.on(Platform.AIRCRAFT)
    is_mountain = height - np.where(is_aloft, np.nan, samples.height) > settings.mountain_m
    if is_mountain.any():
        sites = ", ".join(np.unique(samples.site[is_mountain]))
        text = f"On mountains, only samples in mountain_solar_hours are used: {sites}."
        record.note("mountain_stations", text)
    height = np.where(is_aloft | is_mountain, np.maximum(height, 0), samples.height)
    reading = Reading(replace(samples, height=height))
    reading.reject(~_in_hours(samples, is_mountain, settings), "outside_solar_hours")
    reading.reject(np.isinf(reading.kept.height), "above_the_top")
    return _counted(reading, record)


def _in_hours(seen: Observations, is_mountain: Bools | bool, settings: StationSettings) -> Bools:
    hours = settings.mountain_solar_hours, settings.solar_hours
    wanted = np.where(is_mountain, *(within_solar_hours(seen, *span) for span in hours))
    return np.asarray(wanted | ~seen.on(Platform.STATION))


def _counted(reading: Reading, record: DayRecord) -> Observations:
    for reason, number in reading.rejected.items():
        record.count(reason, number)
    return reading.kept


def _read_tables(
    tables: list[InputFile], gas: str, day: Window, settings: Settings, record: DayRecord
) -> list[Observations]:
    """Return each table's sound rows of the day. A bad table is recorded and does not stop it."""
    parts = []
    for table in tables:
        if table.problem:
            record.inputs.append(table.use())
            continue
        if table.is_copy:
            if (reading := _trimmed_part(table, tables, gas, day, settings)) is None:
                continue
        else:
            reading = read_once(table, settings)[gas]
        parts.append(reading.kept[day.contains(reading.kept.time)])
        faults = {reason: day.contains(times) for reason, times in reading.rejected_at.items()}
        for reason, today in faults.items():
            record.count(reason, int(np.count_nonzero(today)))
        # A table that holds only other days is no input of this one.
        if len(parts[-1]) or any(map(np.any, faults.values())) or not len(reading.kept):
            record.inputs.append(table.use(reading))
    return parts


def _trimmed_part(
    copy: InputFile, tables: list[InputFile], gas: str, day: Window, settings: Settings
) -> Reading | None:
    """Read an archived table up to its successor's first row of the day; None if that is no row.

    Rows that the successor lacks after that were removed on purpose.
    """
    until = day.end
    for newer in tables:
        if newer.origin == copy.origin and not newer.is_copy and not newer.problem:
            rows = read_once(newer, settings)[gas].kept
            until = min([until, *rows.start[day.contains(rows.time)]])
    if until <= day.start:
        return None
    reading = _read(copy.path, settings.observations.stations, tuple(settings.species.gases))[gas]
    reading.reject(reading.kept.start >= until, "replaced_or_of_a_later_day")
    return reading if day.contains(reading.kept.time).any() else None


def read_once(table: InputFile, settings: Settings) -> dict[str, Reading]:
    """Read a table's gases, or return them from memory: a long one serves many days."""
    stations, gases = settings.observations.stations, tuple(settings.species.gases)
    return _remembered(table.path, table.signature, stations, gases)


@lru_cache(maxsize=256)
def _remembered(
    path: Path, signature: str, settings: StationSettings, gases: tuple[str, ...]
) -> dict[str, Reading]:
    return _read(path, settings, gases)


def _read(path: Path, settings: StationSettings, gases: tuple[str, ...]) -> dict[str, Reading]:
    """Count each row once: those that belong to none of the gases go with the first."""
    readings = {
        gas: read_observations(path, SPECIES[gas]) or read_stations(path, settings, SPECIES[gas])
        for gas in gases
    }
    if any(oco2.DATASET in reading.kept.dataset[:1] for reading in readings.values()):
        raise InputError(path, "it is of OCO-2", "Name it under observations.oco2.files")
    first, *others = readings.values()
    for reading in others:
        del reading.rejected["other_species"], reading.rejected["broken_row"]
        reading.rejected_at.pop("broken_row", None)
        first.rejected -= Counter(other_species=len(reading.kept) + reading.rejected.total())
    return readings
