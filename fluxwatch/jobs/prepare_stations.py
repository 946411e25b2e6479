"""A day's samples from the ground and from aircraft, with a count of all that are left out."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from fluxwatch.adapters.monitors import read_monitors
from fluxwatch.adapters.monitors.site_lists import SETTING, SiteLists
from fluxwatch.adapters.observations import oco2, read_network_gases
from fluxwatch.adapters.stations import read_table_gases
from fluxwatch.config import Settings, StationSettings
from fluxwatch.config.chemistry import OZONE, REACTIVE
from fluxwatch.core.arrays import Bools, Floats, Labels
from fluxwatch.core.grid import Grid
from fluxwatch.core.monitors import cell_means, cells_of, elbern_error
from fluxwatch.core.observations import Observations, Platform, Reading
from fluxwatch.core.selection import (
    one_of_each_cell,
    repeated_later,
    under_a_second_name,
    withheld,
    within_solar_hours,
)
from fluxwatch.core.units import OBSERVED
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import InputError
from fluxwatch.jobs.files import matching, signature
from fluxwatch.jobs.input_file import InputFile
from fluxwatch.jobs.remembered import Remembered
from fluxwatch.products.record import DayRecord
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.terrain import above_ground

_REACTING = (*REACTIVE, OZONE)
_TABLES = Remembered()


def prepare_samples(
    tables: list[InputFile],
    gas: str,
    day: Window,
    grid: Grid,
    settings: Settings,
    record: DayRecord,
) -> Observations:
    """Return the samples of what is observed of a carried gas, to be assimilated or withheld."""
    stations, monitors = settings.observations.stations, settings.observations.monitors
    reading = _of_day(tables, gas, day, grid, settings, record)
    # Only the weather will show which of the stations that give an altitude are on mountains.
    seen = reading.kept
    by_day, by_night = (
        _in_hours(seen, high, gas, settings) for high in (False, ~np.isnan(seen.altitude))
    )
    reading.reject(~(by_day | by_night), "outside_solar_hours")
    seen = _counted(reading, record)
    is_withheld = withheld(seen.site, stations.withhold, settings.seed)
    if gas in _REACTING and monitors.withhold_by_cell and len(seen):
        is_withheld = np.isin(seen.site, _withheld_by_cell(tables, day, grid, settings))
    wanted = np.where(
        seen.on(Platform.AIRCRAFT),
        seen.assimilate | stations.assimilate_aircraft,
        seen.assimilate & ~is_withheld,
    )
    seen = replace(seen, assimilate=wanted)
    if gas not in _REACTING:
        return seen
    is_averaged = wanted & seen.on(Platform.STATION)
    means = cell_means(seen[is_averaged], grid)
    record.count("averaged_with_others", int(is_averaged.sum()) - len(means))
    seen = Observations.join([means, seen[~is_averaged]])
    if monitors.errors == "elbern":
        total = elbern_error(seen.value, OBSERVED[gas], grid)
        seen = replace(seen, error=np.where(seen.on(Platform.STATION), total, seen.error))
    return seen


def place_samples(
    samples: Observations,
    gas: str,
    mesh: Mesh,
    surface_pressure: Floats,
    settings: Settings,
    record: DayRecord,
) -> Observations:
    """Give aircraft and mountain stations their height over the model's ground."""
    height = above_ground(samples, mesh, surface_pressure)
    is_aloft = samples.on(Platform.AIRCRAFT)
    rise = height - np.where(is_aloft, np.nan, samples.height)
    is_mountain = rise > settings.observations.stations.mountain_m
    if is_mountain.any() and gas != OZONE:
        sites = ", ".join(np.unique(samples.site[is_mountain]))
        text = f"On mountains, only samples in mountain_solar_hours are used: {sites}."
        record.note("mountain_stations", text)
    height = np.where(is_aloft | is_mountain, np.maximum(height, 0), samples.height)
    reading = Reading(replace(samples, height=height))
    reading.reject(~_in_hours(samples, is_mountain, gas, settings), "outside_solar_hours")
    reading.reject(np.isinf(reading.kept.height), "above_the_top")
    return _counted(reading, record)


def _of_day(
    tables: list[InputFile],
    gas: str,
    day: Window,
    grid: Grid,
    settings: Settings,
    record: DayRecord,
) -> Reading:
    """Return a gas's samples of all hours in the domain, each once."""
    parts = _read_tables(tables, gas, day, settings, record)
    if settings.inputs("stations") and not any(one.role == "stations" for one in record.inputs):
        record.note("no_stations", "No file in observations.stations.files has a row of this day.")
    if record.observations.get("wrong_unit"):
        text = "Some sensors' values cannot be in the unit that they state, and were left out."
        record.note("wrong_unit", text)
    reading = Reading(Observations.join(parts))
    reading.reject(repeated_later(parts), "repeated_in_a_later_table")
    reading.reject(~grid.contains(reading.kept.lon, reading.kept.lat), "outside_domain")
    too_long = reading.kept.end - reading.kept.start > settings.filter.window_hours * HOUR
    if too_long.any():
        text = "Station means that are longer than filter.window_hours were left out."
        record.note("long_means", text)
    reading.reject(too_long, "longer_than_a_window")
    if gas in _REACTING:  # or a site could be judged by its own twin
        reading.reject(under_a_second_name(reading.kept), "duplicate_position")
    return reading


def _withheld_by_cell(
    tables: list[InputFile], day: Window, grid: Grid, settings: Settings
) -> Labels:
    """Draw among the sites that report any reacting gas at any hour, so that gaps do not matter."""
    parts = [_of_day(tables, gas, day, grid, settings, DayRecord()).kept for gas in _REACTING]
    seen = Observations.join([part[part.on(Platform.STATION)] for part in parts])
    return one_of_each_cell(seen.site, cells_of(seen, grid), settings.seed)


def _in_hours(seen: Observations, is_mountain: Bools | bool, gas: str, settings: Settings) -> Bools:
    stations, monitors = settings.observations.stations, settings.observations.monitors
    hours = stations.mountain_solar_hours, (monitors if gas in _REACTING else stations).solar_hours
    wanted = np.where(is_mountain, *(within_solar_hours(seen, *span) for span in hours))
    return np.asarray(wanted | ~seen.on(Platform.STATION) | (gas == OZONE))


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
    until = faulted = day.end
    for newer in tables:
        if newer.origin == copy.origin and not newer.is_copy and not newer.problem:
            successor = read_once(newer, settings)[gas]
            until = min([until, *successor.kept.start[day.contains(successor.kept.time)]])
            # A longer series can show that a sensor was stuck in hours that had seemed sound.
            for times in successor.rejected_at.values() if gas in _REACTING else ():
                faulted = min([faulted, *times[day.contains(times)]])
    if until <= day.start:
        return None
    whole = read_once(copy, settings)[gas]
    reading = replace(whole, rejected=whole.rejected.copy())
    is_replaced = (whole.kept.start >= until) | (whole.kept.time >= faulted)
    reading.reject(is_replaced, "replaced_or_of_a_later_day")
    return reading if day.contains(reading.kept.time).any() else None


def site_list_stamp(settings: Settings) -> str:
    """Return what changes whenever a list of sites does, and with it what tables give."""
    paths = matching(settings.observations.stations.site_lists, required_by=SETTING)
    return "".join(f" {settings.relative(path)!r} {signature(path.stat())}" for path in paths)


def read_once(table: InputFile, settings: Settings) -> dict[str, Reading]:
    """Read a table's carried gases, or return them from memory: a long one serves many days."""
    stations, gases = settings.observations.stations, tuple(settings.carried)
    key = table.path, site_list_stamp(settings), stations, gases
    return _TABLES.get((table.signature, *key), partial(_read, *key))


@lru_cache(maxsize=1)
def _site_lists(patterns: tuple[Path, ...], stamp: str) -> SiteLists:
    return SiteLists(matching(patterns))


def _read(
    path: Path, stamp: str, settings: StationSettings, gases: tuple[str, ...]
) -> dict[str, Reading]:
    """Count each row once: those that belong to none of the gases go with the first."""
    species = [OBSERVED[gas] for gas in gases]
    readings = (
        read_monitors(path, species, settings, _site_lists(settings.site_lists, stamp))
        or read_network_gases(path, species)
        or read_table_gases(path, species, settings)
    )
    if any(oco2.DATASET in reading.kept.dataset[:1] for reading in readings):
        raise InputError(path, "it is of OCO-2", "Name it under observations.oco2.files")
    first, *others = readings
    for reading in others:
        del reading.rejected["other_species"], reading.rejected["broken_row"]
        reading.rejected_at.pop("broken_row", None)
        first.rejected -= Counter(other_species=len(reading.kept) + reading.rejected.total())
    return dict(zip(gases, readings, strict=True))
