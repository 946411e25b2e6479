"""A day's observations, window by window, with a count of all that is left out."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from fluxwatch.adapters.stations import read_stations
from fluxwatch.adapters.tropomi.methane import read_methane
from fluxwatch.adapters.tropomi.names import newest_versions
from fluxwatch.config import Settings, StationSettings
from fluxwatch.core.averaging import super_observations
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations, Reading
from fluxwatch.core.selection import repeats, withheld, within_solar_hours
from fluxwatch.core.units import CH4, PPB
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import InputError
from fluxwatch.jobs.acquire import InputFile
from fluxwatch.products.record import DayRecord


def prepare_observations(
    orbits: list[InputFile],
    tables: list[InputFile],
    day: Window,
    grid: Grid,
    settings: Settings,
    record: DayRecord,
) -> list[Observations]:
    """Return the observations of each window. Each belongs to one, by the middle of its span."""
    satellite = settings.observations.tropomi_ch4
    pixels = _pixels(orbits, day, grid, settings, record)
    samples = _samples(tables, day, grid, settings, record)
    return [
        Observations.join(
            [
                samples[window.contains(samples.time)],
                super_observations(
                    pixels[window.contains(pixels.time)],
                    grid,
                    satellite.error_correlation,
                    satellite.model_error_ppb * PPB,
                ),
            ]
        )
        for window in day.split(settings.filter.window_hours)
    ]


def _pixels(
    orbits: list[InputFile], day: Window, grid: Grid, settings: Settings, record: DayRecord
) -> Observations:
    orbits = [one for one in orbits if one.touches(day)]
    _, replaced_by = newest_versions(one.path for one in orbits)
    read = partial(read_methane, settings=settings.observations.tropomi_ch4, domain=grid)
    parts = []
    for orbit in orbits:
        if orbit.path in replaced_by:
            fate = {"fate": "superseded", "detail": replaced_by[orbit.path].name}
            record.inputs.append(orbit.use().model_copy(update=fate))
        else:
            parts.append(_read(orbit, read, day, record))
    return Observations.join(parts)


def _samples(
    tables: list[InputFile], day: Window, grid: Grid, settings: Settings, record: DayRecord
) -> Observations:
    stations = settings.observations.stations

    def read(path: Path) -> Reading:
        return _station_table(path, path.stat().st_mtime_ns, stations)

    reading = Reading(
        Observations.join([_read(table, read, day, record) for table in tables]).sorted()
    )
    reading.reject(repeats(reading.kept), "duplicate")
    reading.reject(~grid.contains(reading.kept.lon, reading.kept.lat), "outside_domain")
    too_long = reading.kept.end - reading.kept.start > settings.filter.window_hours * HOUR
    reading.reject(too_long, "longer_than_a_window")
    reading.reject(~within_solar_hours(reading.kept, *stations.solar_hours), "outside_solar_hours")
    for reason, number in reading.rejected.items():
        record.count(reason, number)
    return replace(
        reading.kept, assimilate=~withheld(reading.kept.site, stations.withhold, settings.seed)
    )


@lru_cache(maxsize=4096)
def _station_table(path: Path, modified: int, settings: StationSettings) -> Reading:
    """Read a table once for all the days that it spans."""
    return read_stations(path, settings, CH4)


def _read(
    file: InputFile, read: Callable[[Path], Reading], day: Window, record: DayRecord
) -> Observations:
    """Return a file's observations of the day. A bad file is recorded and does not stop it."""
    try:
        reading = Reading(Observations.none()) if file.problem else read(file.path)
    except InputError as error:
        file, reading = (
            replace(file, problem=f"{error.cause}. {error.advice}."),
            Reading(Observations.none()),
        )
    today = reading.kept[day.contains(reading.kept.time)]
    # A table that holds only other days is no input of this one.
    if file.span or len(today) or not len(reading.kept):
        entry = file.use()
        if not file.problem:
            entry.kept, entry.rejected = len(reading.kept), dict(sorted(reading.rejected.items()))
        record.inputs.append(entry)
    return today
