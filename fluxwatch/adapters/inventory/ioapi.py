"""Emissions in CMAQ's IOAPI files, and MEIC as the program MEIC2CMAQ regrids it to them."""

import re
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.inventory import axes, nox
from fluxwatch.adapters.inventory.mechanisms import organic, organics_among
from fluxwatch.adapters.inventory.names import MEIC, TOTAL, gas_called, sector_named
from fluxwatch.adapters.inventory.slices import Source, in_order
from fluxwatch.adapters.inventory.units import EmissionUnit, parse_unit
from fluxwatch.adapters.ioapi import FAULTS, ioapi_grid
from fluxwatch.adapters.netcdf import Variable, attribute
from fluxwatch.core.units import EMITTED, NMVOC, NOX, Species, UnitError
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError

_AXES = "TSTEP", "LAY", "ROW", "COL"
_SECTORS = "agriculture", "industry", "power", "residential", "transportation"
_OXIDES = "NO", "NO2", "HONO"  # emission processors split NOx into these


def holds_emissions(dataset: netCDF4.Dataset) -> bool:
    """Say whether a file is IOAPI's, and of emissions rather than of weather or concentrations."""
    for variable in _maps(dataset) if attribute(dataset, "GDTYP") else ():
        if attribute(variable, "units") == "UNKNOWN" and gas_called(variable.name) in EMITTED:
            return True
        with suppress(UnitError):
            return bool(parse_unit(_unit_text(dataset, variable), NOX).factor)
    return False


def scan(path: Path, dataset: netCDF4.Dataset, species: Species) -> tuple[list[Source], list[str]]:
    """Return a file's maps of one gas, and notes. The file's name gives their sector."""
    maps = {variable.name: variable for variable in _maps(dataset)}
    parts = {name: ("", name) for name in maps if name in _OXIDES and species == NOX}
    if species == NMVOC:
        parts = {name: part for name, part in organics_among(maps).items() if name == part[1]}
    if not (names := [name for name in maps if name in parts or gas_called(name) == species.name]):
        return [], []
    try:
        layout = in_order(ioapi_grid(dataset), ("ROW", "COL"))
        periods = _periods(dataset) or [axes.stated_period(path, maps[names[0]])]
    except FAULTS as error:
        cause = f"its grid or its times cannot be used ({error})"
        raise InputError(path, cause, "Correct its IOAPI attributes, or save it as CF") from error
    sources = []
    for name in names:
        mechanism, part = parts.get(name, ("", ""))
        sources.append(
            Source(
                path=path,
                variable=name,
                sector=_sector(path, species),
                periods=tuple(periods),
                layout=layout,
                unit=_unit(path, dataset, maps[name], organic(mechanism, part) or species),
                time_axis="TSTEP",
                product=f"{MEIC} (IOAPI)" if _is_meic(dataset) else "IOAPI",
                part=part,
                mechanism=mechanism,
            )
        )
    moles = (name for name, one in maps.items() if "mol" in attribute(one, "units").lower())
    rest = ", ".join(name for name in moles if name not in names)
    notes = [f"Of IOAPI's gases, {rest} are not counted as NMVOC."]
    return sources, notes if rest and parts and species == NMVOC else []


def _maps(dataset: netCDF4.Dataset) -> list[Variable]:
    return [variable for variable in dataset.variables.values() if variable.dimensions == _AXES]


def _is_meic(dataset: netCDF4.Dataset) -> bool:
    return "MEIC2CMAQ" in attribute(dataset, "EXEC_ID") + attribute(dataset, "FILEDESC")


def _unit_text(dataset: netCDF4.Dataset, variable: Variable) -> str:
    text = attribute(variable, "units")
    if text == "UNKNOWN" and _is_meic(dataset):
        return "t/yr"  # as that program goes on to use its base files
    return text


def _unit(
    path: Path, dataset: netCDF4.Dataset, variable: Variable, species: Species
) -> EmissionUnit:
    try:
        unit = parse_unit(_unit_text(dataset, variable), species)
        if unit.span == "period":
            raise UnitError("it is over no stated time")
    except UnitError as error:
        advice = "Set its units to a mass or moles per time, such as 'moles/s'"
        raise InputError(path, f"{variable.name!r} cannot be read: {error}", advice) from error
    said = nox.molecule_said(attribute(variable, "var_desc")) or nox.molecule_named(variable.name)
    # HONO weighs within a fortieth of what NO2 does.
    return unit.weighed("NO2" if variable.name == "HONO" else said)


def _sector(path: Path, species: Species) -> str:
    words = [word for word in re.findall(r"[^\W_]+", path.stem.lower()) if word.isalpha()]
    known = (name for name in _SECTORS for word in words if word[2:] and name.startswith(word))
    own = TOTAL if "all" in words else sector_named(" ".join(words), species)
    return next(known, own or TOTAL)


def _periods(dataset: netCDF4.Dataset) -> list[Window]:
    """Return each step's period, or none for a file that holds at any time."""
    if not (step := _duration(dataset.TSTEP)):
        return []
    year, day = divmod(int(dataset.SDATE), 1000)
    first = np.datetime64(str(year), "ms") + np.timedelta64(day - 1, "D")
    first += np.timedelta64(_duration(dataset.STIME))
    count = len(dataset.dimensions["TSTEP"])
    # The 25th hour of a day's file is the first of the next one's.
    count -= count > 1 and step < timedelta(1) and not (count - 1) * step % timedelta(1)
    edges = [
        (first + np.timedelta64(number * step)).astype("M8[ms]") for number in range(count + 1)
    ]
    return [Window(*pair) for pair in pairwise(edges)]


def _duration(hhmmss: int) -> timedelta:
    hours, rest = divmod(int(hhmmss), 10_000)
    return timedelta(hours=hours, minutes=rest // 100, seconds=rest % 100)
