"""The second stage: everything that a day needs, read and put on the mesh.

The public functions here are called in the disposable reader, and write nothing.
"""

import hashlib
import weakref
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np

from fluxwatch.adapters.boundary import boundary_times
from fluxwatch.adapters.formats import summarise
from fluxwatch.adapters.mixture import mixture_times
from fluxwatch.adapters.tropomi.names import is_blended
from fluxwatch.adapters.weather import weather_times
from fluxwatch.config import Settings
from fluxwatch.config.roles import BOUNDARIES, SATELLITES, Role, role_of
from fluxwatch.core.arrays import Floats
from fluxwatch.core.averaging import super_observations
from fluxwatch.core.observations import Observations
from fluxwatch.core.units import SPECIES
from fluxwatch.errors import FluxwatchError, InputError
from fluxwatch.inversion.drivers import Drivers, Surroundings
from fluxwatch.inversion.tags import FAMILIES
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.input_file import DayFiles, InputFile, Span, epoch
from fluxwatch.jobs.prepare_inflow import prepare_inflow, prepare_mixture
from fluxwatch.jobs.prepare_orbits import prepare_columns, satellite_times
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
    drivers: dict[str, Drivers]  # by gas
    first_fields: dict[str, Floats]  # as ``Prior.draw`` takes them, if the ensemble starts here
    observations: list[dict[str, Observations]]  # by window and gas
    left_out: dict[str, Counter[str]]  # by gas and reason, on the way to them
    blended: bool | None  # the kind of satellite product; None if the day has no orbit
    land_cover: dict[str, Floats]  # each class's share [y, x] of the plants' isoprene


def load() -> None:
    """Do nothing, once this module's imports are done."""


def span_of(file: InputFile, settings: Settings) -> Span:
    """Return the first and last time in a file."""
    if file.role in SATELLITES:
        times = satellite_times(file.role, file.path)
    elif file.role == "weather":
        times = weather_times(file.path)
    elif file.role == "chemistry_boundary":
        times = mixture_times(file.path)
    elif gas := BOUNDARIES.get(file.role):
        times = boundary_times(file.path, SPECIES[gas])
    else:
        readings = read_once(file, settings).values()
        spans = ((one.kept.start, one.kept.end, *one.rejected_at.values()) for one in readings)
        times = np.concatenate(list(chain(*spans)))
    if not (times := times[~np.isnat(times)]).size:
        raise InputError(
            file.path,
            "it holds nothing dated of the gases that are estimated",
            "Correct or remove it",
        )
    return epoch(times.min()), epoch(times.max())


def read_through(file: InputFile) -> None:
    """Read all of a file, to see whether the process survives it."""
    with suppress(FluxwatchError):
        summarise(file.path)


def survey(settings: Settings, day: date, files: DayFiles, roles: Collection[Role]) -> Survey:
    """Read only some roles."""
    parts = _Parts(_domain(settings, tuple(files["inventory"])), day, files)
    digests = {role: parts.digest(role) for role in roles}
    return Survey(parts.record(), digests)


def prepare(settings: Settings, day: date, files: DayFiles) -> PreparedDay:
    """Read all of a day's inputs."""
    domain = _domain(settings, tuple(files["inventory"]))
    parts, drivers = _Parts(domain, day, files), {}
    inflows = {name: inflow for name, (inflow, _) in parts.mixture.items()}
    first_fields = {name: field for name, (_, field) in parts.mixture.items()}
    for name, fluxes in domain.fluxes.items():
        gas = parts.gases[name]
        sources, hourly, paths = fluxes.on(day, parts.weather, gas.record)
        gas.record.inputs += [one.use() for one in files["inventory"] if one.path in paths]
        if name in FAMILIES:
            around = Surroundings(inflows, domain.land)
            drivers[name] = Drivers(sources, inflows[FAMILIES[name][0]], hourly, around)
        else:
            inflow, first_fields[name] = gas.inflow
            drivers[name] = Drivers(sources, inflow, hourly)

    digests: dict[Role, str] = {role: parts.digest(role) for role in files if role != "inventory"}
    by_gas = zip(*(gas.observations() for gas in parts.gases.values()), strict=True)
    observations = [dict(zip(parts.gases, window, strict=True)) for window in by_gas]
    record = parts.record()
    record.notes += domain.regions.notes()
    for entry in record.inputs:
        if entry.fate == "unreadable":
            record.note("unreadable_file", f"{entry.name} was left out: {entry.detail}")
    left_out = {
        name: Counter(gas.record.observations) + gas.record.rejected_pixels()
        for name, gas in parts.gases.items()
    }
    blended = is_blended(orbit.path for orbit in files["tropomi_ch4"] if not orbit.problem)
    cover = domain.fluxes["nmvoc"].by_land_cover(day) if settings.species.react else {}
    return PreparedDay(
        record, digests, day, parts.weather, drivers, first_fields, observations, left_out,
        blended, cover,
    )  # fmt: skip


@lru_cache(maxsize=1)
def _domain(settings: Settings, inventory: tuple[InputFile, ...]) -> Domain:
    return Domain(settings)


class _Parts:
    """A day's dated inputs, each read when it is first asked for."""

    def __init__(self, domain: Domain, day: date, files: DayFiles) -> None:
        self.settings, self.mesh, self.files = domain.settings, domain.mesh, files
        self.hours, self._record = domain.day(day), DayRecord()
        self.gases = {name: _GasParts(name, self) for name in self.settings.carried}

    @cached_property
    def weather(self) -> list[Air]:
        files, settings = self.files["weather"], self.settings.weather
        reacts = self.settings.species.react
        return prepare_weather(files, self.hours, self.mesh, settings, self._record, reacts=reacts)

    @cached_property
    def mixture(self) -> dict[str, tuple[Inflow, Floats]]:
        if not self.settings.species.react:
            return {}
        files, around = self.files["chemistry_boundary"], (self.hours, self.mesh, self.weather[0])
        return prepare_mixture(files, *around, self.settings.chemistry, self._record)

    def record(self) -> DayRecord:
        return self._record.with_gases({name: gas.record for name, gas in self.gases.items()})

    def digest(self, role: Role) -> str:
        digest = hashlib.sha256()
        for part in self._contents(role):
            for array in (np.ascontiguousarray(v) for v in vars(part).values() if v is not None):
                # The width of a column of text depends on rows of other days.
                is_text = array.dtype.kind == "U"
                digest.update(repr(array.tolist()).encode() if is_text else array.tobytes())
        return digest.hexdigest()

    def _contents(self, role: Role) -> Iterator[object]:
        if role == "weather":
            yield from self.weather
        if role == "chemistry_boundary":
            yield from (inflow for inflow, _ in self.mixture.values())
        for name, gas in self.gases.items():
            if BOUNDARIES.get(role) == name and name not in FAMILIES:
                yield gas.inflow[0]
            elif SATELLITES.get(role) == name:
                yield from (part.sorted() for part in gas.columns[role] if part)
            elif role == "stations":
                yield from (part.sorted() for part in self.by_window(gas.samples) if part)

    def by_window(self, seen: Observations) -> list[Observations]:
        windows = self.hours.split(self.settings.filter.window_hours)
        return [seen[window.contains(seen.time)] for window in windows]


class _GasParts:
    """Those of them that are one gas's."""

    def __init__(self, name: str, day: _Parts) -> None:
        # A strong reference would make a cycle, and keep the day's weather until a collection.
        self._day: _Parts = weakref.proxy(day)
        self._name, self._settings = name, day.settings
        self.record = DayRecord()

    @cached_property
    def inflow(self) -> tuple[Inflow, Floats]:
        day, name = self._day, self._name
        files, gas = day.files[role_of(name, BOUNDARIES)], self._settings.species.gases[name]
        around = day.hours, day.mesh, day.weather[0]
        return prepare_inflow(files, *around, SPECIES[name], gas.amounts.background, self.record)

    @cached_property
    def columns(self) -> dict[Role, list[Observations]]:
        return {
            role: self._columns(role)
            for role in self._settings.observations.satellites_of(self._name)
        }

    def _columns(self, role: Role) -> list[Observations]:
        day, seen = self._day, self._settings.observations
        files, grid, satellite = day.files[role], day.mesh.grid, seen.satellites[role]
        pixels = prepare_columns(role, files, day.hours, grid, seen, self.record)
        if self._settings.inputs(role) and not any(one.span for one in files):
            self.record.note("no_orbit", "No satellite orbit of this day has come.")
        errors = satellite.error_correlation, satellite.amounts.model_error
        return [super_observations(part, grid, *errors) for part in day.by_window(pixels)]

    @cached_property
    def samples(self) -> Observations:
        day = self._day
        return prepare_samples(
            day.files["stations"], self._name, day.hours, day.mesh.grid, self._settings, self.record
        )

    def observations(self) -> list[Observations]:
        day = self._day
        ground = np.mean([air.surface_pressure for air in day.weather], axis=0)
        placed = place_samples(
            self.samples, self._name, day.mesh, ground, self._settings, self.record
        )
        windows = zip(day.by_window(placed), *self.columns.values(), strict=True)
        return [Observations.join(parts) for parts in windows]
