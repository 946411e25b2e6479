"""Scanning one CF file for its sectors, without reading their maps."""

import re
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.cf_grid import Layout, read_layout
from fluxwatch.adapters.inventory import axes, calendar, carbon, nox
from fluxwatch.adapters.inventory.edgar import edgar_sector, is_edgar
from fluxwatch.adapters.inventory.mechanisms import organic, organics_among
from fluxwatch.adapters.inventory.names import CAMS, EDGAR, TOTAL, sector_named
from fluxwatch.adapters.inventory.slices import Source
from fluxwatch.adapters.inventory.units import SQUARE_METRES, EmissionUnit, parse_unit
from fluxwatch.adapters.inventory.variables import about_file, descriptions, emission_variables
from fluxwatch.adapters.netcdf import Variable, attribute, numbers
from fluxwatch.core.arrays import Floats
from fluxwatch.core.units import CO2, NMVOC, NOX, Species, UnitError
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError

_SET_UNITS = "Set its units to a mass or moles, per area or cell, per time, such as 'kg m-2 s-1'"


def scan(
    path: Path, dataset: netCDF4.Dataset, species: Species, *, is_shared: bool
) -> tuple[list[Source], list[str]]:
    """Return a file's sectors and totals of one gas, and notes on what else it holds."""
    variables, notes = emission_variables(path, dataset, species, is_shared=is_shared)
    sources = [
        source
        for variable in variables
        for source in sources_of(path, dataset, variable, species, alone=len(variables) == 1)
    ]
    return sources, notes


def sources_of(
    path: Path, dataset: netCDF4.Dataset, variable: Variable, species: Species, *, alone: bool
) -> list[Source]:
    """Return a variable's sectors. Unless it is ``alone``, their names begin with its own."""
    edgar = is_edgar(path, dataset, variable)
    layout = read_layout(path, dataset, variable)
    time_axis, periods = axes.read_time(path, dataset, variable)
    product = EDGAR if edgar else CAMS if path.name.startswith(CAMS) else ""
    mechanism, part = _part(path, dataset, variable, species)
    is_dated = bool(product) or any(period.duration for period in periods)
    unit = _unit(path, variable, organic(mechanism, part) or species, period_known=is_dated)
    if unit.lacks_molecule:
        unit = unit.weighed(_molecule(path, dataset, variable) or part)
    stated = axes.stated_period(path, variable)
    if edgar:
        _require_year(path, periods, calendar.year_of(stated))
    known = carbon.COMPONENTS.get(variable.name, variable.name)
    if mechanism:
        known = re.sub(rf"(?i)(?<![^\W_]){part}(?![^\W_])", "", known)
    name = sector_named(attribute(variable, "sector") or known, species)
    if edgar and not name:
        name = edgar_sector(path, variable, species)

    ensemble = axes.ensemble_axes(variable)
    sectors: list[tuple[str, tuple[tuple[str, int], ...]]] = [(name or TOTAL, ())]
    for axis, size in zip(variable.dimensions, variable.shape, strict=True):
        if axis in (*layout.dimensions, time_axis, *ensemble):
            continue
        if (labels := axes.sector_labels(dataset, axis)) and not sectors[0][1]:
            prefix = "" if alone else name
            sectors = [
                (sector_named(f"{prefix} {label}", species) or TOTAL, ((axis, index),))
                for index, label in enumerate(labels)
            ]
        elif size != 1 and not axes.is_vertical(dataset, axis):
            cause = f"{variable.name!r} has an axis {axis!r} that is not time, sector or height"
            raise InputError(path, cause, "Select one index along it, or give it CF coordinates")

    area = _stated_area(path, dataset, variable, layout)
    return [
        Source(
            path=path,
            variable=variable.name,
            sector=sector,
            picks=picks,
            time_axis=time_axis,
            ensemble_axes=ensemble,
            periods=tuple(periods or [stated]),
            layout=layout,
            unit=unit,
            stated_area=area,
            product=product,
            part=part,
            mechanism=mechanism,
        )
        for sector, picks in sectors
    ]


def _part(
    path: Path, dataset: netCDF4.Dataset, variable: Variable, species: Species
) -> tuple[str, str]:
    """Return the mechanism and the species of a variable that is only part of the gas."""
    if species == NOX:
        stated = attribute(variable, "substance") or attribute(variable, "species")
        # Not its unit, in which NO2 is only what the whole is weighed as.
        return "", nox.molecule_named(stated, *descriptions(variable)[:-1], path.stem) or ""
    organics = organics_among(dataset.variables) if species == NMVOC else {}
    return organics.get(variable.name, ("", ""))


def _molecule(path: Path, dataset: netCDF4.Dataset, variable: Variable) -> str | None:
    """Return what the attributes or the names say that a mass of NOx is of."""
    return (
        nox.molecule_said(variable.name, *(attribute(variable, key) for key in variable.ncattrs()))
        or nox.molecule_weighing(attribute(variable, "molecular_weight"))
        or nox.molecule_said(path.stem, about_file(dataset))
    )


def _unit(path: Path, variable: Variable, species: Species, *, period_known: bool) -> EmissionUnit:
    text = attribute(variable, "units")
    try:
        unit = parse_unit(text, species)
    except UnitError as error:
        raise InputError(path, f"{variable.name!r} cannot be read: {error}", _SET_UNITS) from error
    if unit.span == "period" and not period_known:
        cause = f"{variable.name!r} is in {text!r}, but over no stated time"
        raise InputError(path, cause, _SET_UNITS)
    if species.name == NMVOC.name and carbon.AS_CARBON.search(" ".join(descriptions(variable))):
        cause = f"{variable.name!r} is a mass of carbon, and not of the compounds"
        raise InputError(path, cause, "Use a file of the whole mass of NMVOC")
    return carbon.as_upward_co2(path, variable, unit) if species == CO2 else unit


def _require_year(path: Path, periods: list[Window], year: int) -> None:
    """Refuse stamps that contradict the file's year, as those of some prepared copies do."""
    years = sorted({calendar.year_of(period) for period in periods})
    if years and year != calendar.UNDATED and year not in years:
        cause = f"it is for {year}, but its time axis begins in {years[0]}"
        raise InputError(path, cause, "Correct the time axis")


def _stated_area(
    path: Path, dataset: netCDF4.Dataset, variable: Variable, layout: Layout
) -> Floats | float | None:
    """Return the cell area in m2 to which the file's fluxes refer, if it gives one."""
    measure = re.search(r"area: *(\S+)", attribute(variable, "cell_measures"))
    if measure and measure[1] in dataset.variables:
        area = dataset[measure[1]]
        unit = re.sub(r"[\^* ]", "", attribute(area, "units"))
        if unit not in SQUARE_METRES or sorted(area.dimensions) != sorted(layout.dimensions):
            cause = f"{area.name!r} is not a map of cell areas in m2 or km2"
            raise InputError(path, cause, "Correct its units and axes")
        values = layout.arrange(numbers(area), area.dimensions) * SQUARE_METRES[unit]
        return np.where(np.isfinite(values), values, layout.grid.area)
    if layout.grid.projection and attribute(dataset, "XCELL") and attribute(dataset, "YCELL"):
        return float(dataset.XCELL) * float(dataset.YCELL)
    return None
