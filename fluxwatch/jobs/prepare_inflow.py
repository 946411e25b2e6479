"""The air around the domain during a day: from boundary files, or a constant."""

import numpy as np

from fluxwatch.adapters.boundary import boundary_times, climatology_in, read_boundary
from fluxwatch.config.chemistry import ChemistrySettings
from fluxwatch.core.arrays import Floats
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
    if all(one.problem for one in files):
        raise FluxwatchError("\n".join(f"{one.path}: {one.problem}" for one in files))

    record.inputs += [one.use() for one in files]
    held = {
        time: (one.path, index)
        for one in files
        if not one.problem
        for index, time in enumerate(boundary_times(one.path, species))
    }
    times = np.array(sorted(held))
    begin, end = np.searchsorted(times, day.start, "right") - 1, np.searchsorted(times, day.end)
    times = times[max(begin, 0) : end + 1]
    if (days_away := np.abs(times - day.middle).min() // (24 * HOUR)) > 0:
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
    """Return the same for each species of the chemistry, in mol/mol."""
    pressure = mesh.pressure(mesh.sigma, air.surface_pressure)
    clean = background(pressure, settings.background_o3_ppb, settings.background_co_ppb)
    record.note("background_inflow", f"Background profiles flow in for {', '.join(clean)}.")
    return {
        name: (Inflow.from_fields(np.array([EPOCH]), [one]), one) for name, one in clean.items()
    }
