"""The air around the domain during a day: from boundary files, or else a constant or profile."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from fluxwatch.adapters.boundary import boundary_times, climatology_in, read_boundary
from fluxwatch.adapters.mixture import Mixture, open_mixture
from fluxwatch.config.chemistry import ChemistrySettings
from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.interpolate import levels_on
from fluxwatch.core.units import Species
from fluxwatch.core.windows import EPOCH, HOUR, Window
from fluxwatch.errors import FluxwatchError, InputError
from fluxwatch.jobs.input_file import InputFile
from fluxwatch.products.record import DayRecord
from fluxwatch.transport.air import Air
from fluxwatch.transport.chemistry.background import background
from fluxwatch.transport.inflow import Inflow
from fluxwatch.transport.mesh import Mesh

# These last for weeks aloft, so a field of the same season is better than a profile of none. The
# others follow the day's own weather, and another day's plume would stand at the edge all day.
_LASTING, _LASTING_DAYS = ("CO", "O3", "PAN", "SVOC"), 30
_HEADROOM = 0.9  # a file's highest level holds up to this share of its pressure

Caveat = tuple[str, str]  # a note's code, and its text with a place for names
_LACKING = "background_inflow", "No boundary file gives {}, so background profiles flow in."
_TOO_FAR = (
    "background_inflow",
    "The fields of {} are too far from this day, so background profiles flow in.",
)
_SHALLOW = (
    "background_inflow",
    "Above the boundary files' highest level, background profiles of {} flow in.",
)
_PARTIAL = "partial_inflow", "A boundary file lacks {}, so less of the lumped species flows in."
_DISTANT = "distant_boundary", "The inflow of {} is that of another day."


def prepare_inflow(
    files: list[InputFile],
    day: Window,
    mesh: Mesh,
    air: Air,
    species: Species,
    reference: float,
    record: DayRecord,
) -> tuple[Inflow, Floats]:
    """Return the inflow, and the field ``[level, y, x]`` with which a first day would start.

    Both are departures from ``reference``.
    """
    if not files:
        level = f"{reference / species.scale:g} {species.unit}"
        text = f"With no boundary file, air of a constant {level} flows in."
        record.note("constant_inflow", text)
        return Inflow.uniform(mesh.shape), np.zeros(mesh.shape)
    held = {
        time: (path, index)
        for path in _readable(files, record)
        for index, time in enumerate(boundary_times(path, species))
    }
    times = _bracketing(held, day)
    if (days_away := _days_away(times, day)) > 0:
        text = (
            f"The nearest boundary field is {days_away} days away; observations correct its level."
        )
        record.note("distant_boundary", text)

    first, last = (climatology_in(held[time][0], species) for time in times[[0, -1]])
    if made := first or last:
        text = f"No boundary field of this day is out yet. The inflow is {made}"
        record.note("climatological_inflow", f"{text}; observations correct its level and edges.")

    fields, pressure = [], mesh.pressure(mesh.sigma, air.surface_pressure)
    for path, index in (held[time] for time in times):
        field = read_boundary(path, species, index)
        if not field.grid.contains(*mesh.grid.centres).all():
            raise InputError(
                path, "it does not cover the whole domain", "Use a larger boundary field"
            )
        fields.append(
            levels_on(field, mesh.grid, pressure, air.surface_pressure) - np.float64(reference)
        )
    return Inflow.from_fields(times, fields), fields[0]


def prepare_mixture(
    files: list[InputFile],
    day: Window,
    mesh: Mesh,
    air: Air,
    settings: ChemistrySettings,
    record: DayRecord,
) -> dict[str, tuple[Inflow, Floats]]:
    """Return the same for each species of the chemistry, in mol/mol and with no reference."""
    ground = air.surface_pressure
    pressure = mesh.pressure(mesh.sigma, ground)
    clean = background(pressure, settings.background_o3_ppb, settings.background_co_ppb)
    inflows, caveats = {}, _Caveats()
    with ExitStack() as stack:
        paths = _readable(files, record)
        mixtures = [stack.enter_context(open_mixture(path, mesh.grid)) for path in paths]
        for name, profile in clean.items():
            fields = {}
            for time, (mixture, index) in _near(mixtures, name, day, caveats).items():
                field = mixture.read(name, index)
                highest = np.ravel(field.pressure)[-1] + np.ravel(field.sigma)[-1] * ground
                is_above = pressure < _HEADROOM * highest
                own = levels_on(field, mesh.grid, pressure, ground)
                fields[time] = np.where(is_above, profile, own)
                caveats.add(_SHALLOW, [name] if is_above.any() else [])
                caveats.add(_PARTIAL, mixture.absent[name])
            fields = fields or {EPOCH: profile}
            times, values = np.array([*fields]), [*fields.values()]
            inflows[name] = Inflow.from_fields(times, values), values[0]
    caveats.enter_in(record)
    return inflows


class _Caveats:
    """The names of which each note is to speak."""

    def __init__(self) -> None:
        self._names: dict[Caveat, dict[str, None]] = {}

    def add(self, note: Caveat, names: Iterable[str]) -> None:
        for name in names:
            self._names.setdefault(note, {})[name] = None

    def enter_in(self, record: DayRecord) -> None:
        for (code, text), names in self._names.items():
            record.note(code, text.format(", ".join(names)))


def _near(
    mixtures: list[Mixture], name: str, day: Window, caveats: _Caveats
) -> dict[np.datetime64, tuple[Mixture, int]]:
    """Find the fields of a species that say more of a day than its background profile does."""
    held = {
        time: (mixture, index)
        for mixture in mixtures
        if name in mixture.species
        for index, time in enumerate(mixture.species[name].times)
    }
    reach = 24 * HOUR * (_LASTING_DAYS if name in _LASTING else 1)
    times = _bracketing([t for t in held if day.start - reach <= t <= day.end + reach], day)
    if not times.size:
        caveats.add(_TOO_FAR if held else _LACKING, [name])
    elif _days_away(times, day):
        caveats.add(_DISTANT, [name])
    return {time: held[time] for time in times}


def _readable(files: list[InputFile], record: DayRecord) -> list[Path]:
    """Enter the files in the record, and refuse them if not one can be used."""
    if files and all(one.problem for one in files):
        raise FluxwatchError("\n".join(f"{one.path}: {one.problem}" for one in files))
    record.inputs += [one.use() for one in files]
    return [one.path for one in files if not one.problem]


def _bracketing(held: Iterable[np.datetime64], day: Window) -> Times:
    """Return the times within a day, and the nearest on either side of it."""
    times = np.array(sorted(held), "datetime64[ms]")
    begin, end = np.searchsorted(times, day.start, "right") - 1, np.searchsorted(times, day.end)
    return times[max(begin, 0) : end + 1]


def _days_away(times: Times, day: Window) -> int:
    return int(np.abs(times - day.middle).min() // (24 * HOUR))
