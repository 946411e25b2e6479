"""The second stage: everything that a day needs, read and put on the mesh.

The public functions here are called in the disposable reader, and write nothing.
"""

import hashlib
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache

import numpy as np

from fluxwatch.adapters.boundary import boundary_times
from fluxwatch.adapters.formats import summarise
from fluxwatch.adapters.tropomi.names import identify, is_blended
from fluxwatch.adapters.weather import weather_times
from fluxwatch.config import Settings
from fluxwatch.config.sources import Role
from fluxwatch.core.arrays import Floats
from fluxwatch.core.averaging import super_observations
from fluxwatch.core.observations import Observations
from fluxwatch.core.sources import Sources
from fluxwatch.core.units import PPB
from fluxwatch.errors import FluxwatchError, InputError
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.input_file import DayFiles, InputFile, Span, epoch
from fluxwatch.jobs.prepare_inflow import prepare_inflow
from fluxwatch.jobs.prepare_orbits import prepare_pixels
from fluxwatch.jobs.prepare_profiles import on_day
from fluxwatch.jobs.prepare_stations import place_samples, prepare_samples, read_once
from fluxwatch.jobs.prepare_weather import prepare_weather
from fluxwatch.products.record import DayRecord
from fluxwatch.transport.air import Air
from fluxwatch.transport.inflow import Inflow


@dataclass(frozen=True)
class Survey:
    """What came of reading some of a day's inputs."""

    record: DayRecord
    #: By role, of the arrays that reach the model: files that differ may well give the same.
    digests: dict[Role, str]


@dataclass(frozen=True)
class PreparedDay(Survey):
    """A day's inputs in the model's terms."""

    day: date
    weather: list[Air]
    sources: Sources  # the day's mean
    hourly: dict[int, Floats]  # by sector, the factors [hour, y, x] about that mean
    inflow: Inflow
    first_field: Floats  # [level, y, x], for an ensemble that starts on this day
    observations: list[Observations]  # by window
    blended: bool | None  # the kind of satellite product; None if the day has no orbit


def load() -> None:
    """Do nothing, once this module's imports are done."""


def span_of(file: InputFile, settings: Settings) -> Span:
    """Return the first and last time in a file."""
    if file.role == "satellite":
        name = identify(file.path)
        times = np.array([name.start, name.end])
    elif file.role == "stations":
        rows = read_once(file, settings.observations.stations)
        times = np.concatenate([rows.kept.start, rows.kept.end, *rows.rejected_at.values()])
    else:
        times = (weather_times if file.role == "weather" else boundary_times)(file.path)
    if not (times := times[~np.isnat(times)]).size:
        raise InputError(file.path, "it holds nothing dated of this gas", "Correct or remove it")
    return epoch(times.min()), epoch(times.max())


def read_through(file: InputFile) -> None:
    """Read all of a file, to see whether the process survives it."""
    with suppress(FluxwatchError):
        summarise(file.path)


def survey(settings: Settings, day: date, files: DayFiles, roles: Collection[Role]) -> Survey:
    """Read only some roles."""
    parts = _Parts(_domain(settings, tuple(files["inventory"])), day, files)
    return Survey(parts.record, {role: parts.digest(role) for role in roles})


def prepare(settings: Settings, day: date, files: DayFiles) -> PreparedDay:
    """Read all of a day's inputs."""
    domain = _domain(settings, tuple(files["inventory"]))
    parts = _Parts(domain, day, files)
    weather, record = parts.weather, parts.record

    selection = domain.inventory.select(day)
    sources, notes = domain.sources(selection)
    profiles, more_notes = domain.profiles
    sources, hourly = on_day(sources, profiles, domain.day(day), domain.grid)
    paths = *selection.paths, *domain.additions.paths, *settings.species.ch4.profiles.tables
    record.inputs += [one.use() for one in files["inventory"] if one.path in paths]
    record.notes += notes + more_notes + domain.regions.notes()

    digests: dict[Role, str] = {role: parts.digest(role) for role in files if role != "inventory"}
    observations = parts.observations()
    for entry in record.inputs:
        if entry.fate == "unreadable":
            record.note("unreadable_file", f"{entry.name} was left out: {entry.detail}")
    blended = is_blended(orbit.path for orbit in files["satellite"] if not orbit.problem)
    return PreparedDay(
        record, digests, day, weather, sources, hourly, *parts.inflow, observations, blended
    )


@lru_cache(maxsize=1)
def _domain(settings: Settings, inventory: tuple[InputFile, ...]) -> Domain:
    return Domain(settings)


class _Parts:
    """A day's dated inputs, each read when it is first asked for."""

    def __init__(self, domain: Domain, day: date, files: DayFiles) -> None:
        self._settings, self._mesh, self._files = domain.settings, domain.mesh, files
        self._hours, self.record = domain.day(day), DayRecord()
        self._windows = self._hours.split(domain.settings.filter.window_hours)

    @cached_property
    def weather(self) -> list[Air]:
        files, settings = self._files["weather"], self._settings.weather
        return prepare_weather(files, self._hours, self._mesh, settings, self.record)

    @cached_property
    def inflow(self) -> tuple[Inflow, Floats]:
        files, reference = self._files["boundary"], self._settings.species.ch4.background_ppb * PPB
        return prepare_inflow(
            files, self._hours, self._mesh, self.weather[0], reference, self.record
        )

    @cached_property
    def columns(self) -> list[Observations]:
        satellite, grid = self._settings.observations.tropomi_ch4, self._mesh.grid
        pixels = prepare_pixels(self._files["satellite"], self._hours, grid, satellite, self.record)
        if self._settings.inputs("satellite") and not any(f.span for f in self._files["satellite"]):
            self.record.note("no_orbit", "No satellite orbit of this day has come.")
        errors = satellite.error_correlation, satellite.model_error_ppb * PPB
        return [super_observations(part, grid, *errors) for part in self._by_window(pixels)]

    @cached_property
    def samples(self) -> Observations:
        files, grid = self._files["stations"], self._mesh.grid
        return prepare_samples(files, self._hours, grid, self._settings, self.record)

    def observations(self) -> list[Observations]:
        ground = np.mean([air.surface_pressure for air in self.weather], axis=0)
        stations = self._settings.observations.stations
        placed = place_samples(self.samples, self._mesh, ground, stations, self.record)
        pairs = zip(self._by_window(placed), self.columns, strict=True)
        return [Observations.join(pair) for pair in pairs]

    def digest(self, role: Role) -> str:
        contents: dict[Role, Callable[[], Iterable[object]]] = {
            "weather": lambda: self.weather,
            "boundary": lambda: self.inflow[:1],
            "satellite": lambda: (part.sorted() for part in self.columns if part),
            "stations": lambda: (part.sorted() for part in self._by_window(self.samples) if part),
        }
        digest = hashlib.sha256()
        for part in contents[role]():
            for array in map(np.ascontiguousarray, vars(part).values()):
                # The width of a column of text depends on rows of other days.
                is_text = array.dtype.kind == "U"
                digest.update(repr(array.tolist()).encode() if is_text else array.tobytes())
        return digest.hexdigest()

    def _by_window(self, seen: Observations) -> list[Observations]:
        return [seen[window.contains(seen.time)] for window in self._windows]
