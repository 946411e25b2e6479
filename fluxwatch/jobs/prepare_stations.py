"""A day's station samples, with a count of all that are left out."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from fluxwatch.adapters.stations import read_stations
from fluxwatch.config import Settings, StationSettings
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations, Reading
from fluxwatch.core.selection import repeated_later, withheld, within_solar_hours
from fluxwatch.core.units import CH4
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.jobs.input_file import InputFile
from fluxwatch.products.record import DayRecord


def prepare_samples(
    tables: list[InputFile], day: Window, grid: Grid, settings: Settings, record: DayRecord
) -> Observations:
    """Return the samples that are to be assimilated or withheld."""
    stations = settings.observations.stations
    parts = _read_tables(tables, day, stations, record)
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
    reading.reject(~within_solar_hours(reading.kept, *stations.solar_hours), "outside_solar_hours")
    for reason, number in reading.rejected.items():
        record.count(reason, number)
    held_out = withheld(reading.kept.site, stations.withhold, settings.seed)
    return replace(reading.kept, assimilate=~held_out)


def _read_tables(
    tables: list[InputFile], day: Window, settings: StationSettings, record: DayRecord
) -> list[Observations]:
    """Return each table's sound rows of the day. A bad table is recorded and does not stop it."""
    parts = []
    for table in tables:
        if table.problem:
            record.inputs.append(table.use())
            continue
        if table.is_copy:
            if (reading := _trimmed_part(table, tables, day, settings)) is None:
                continue
        else:
            reading = read_once(table, settings)
        parts.append(reading.kept[day.contains(reading.kept.time)])
        faults = {reason: day.contains(times) for reason, times in reading.rejected_at.items()}
        for reason, today in faults.items():
            record.count(reason, int(np.count_nonzero(today)))
        # A table that holds only other days is no input of this one.
        if len(parts[-1]) or any(map(np.any, faults.values())) or not len(reading.kept):
            record.inputs.append(table.use(reading))
    return parts


def _trimmed_part(
    copy: InputFile, tables: list[InputFile], day: Window, settings: StationSettings
) -> Reading | None:
    """Read an archived table up to its successor's first row of the day; None if that is no row.

    Rows that the successor lacks after that were removed on purpose.
    """
    until = day.end
    for newer in tables:
        if newer.origin == copy.origin and not newer.is_copy and not newer.problem:
            rows = read_once(newer, settings).kept
            until = min([until, *rows.start[day.contains(rows.time)]])
    if until <= day.start:
        return None
    reading = read_stations(copy.path, settings, CH4)
    reading.reject(reading.kept.start >= until, "replaced_or_of_a_later_day")
    return reading if day.contains(reading.kept.time).any() else None


def read_once(table: InputFile, settings: StationSettings) -> Reading:
    """Read a table, or return it from memory: a long one serves many days."""
    return _read(table.path, table.signature, settings)


@lru_cache(maxsize=256)
def _read(path: Path, signature: str, settings: StationSettings) -> Reading:
    return read_stations(path, settings, CH4)
