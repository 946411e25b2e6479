"""MEGAN's hourly isoprene and soil NO, as it writes them for CMAQ and as HEMCO keeps them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.cf_grid import read_layout
from fluxwatch.adapters.inventory.axes import read_time, stated_period
from fluxwatch.adapters.inventory.exchange import Exchange
from fluxwatch.adapters.inventory.series import Series
from fluxwatch.adapters.inventory.slices import Source
from fluxwatch.adapters.inventory.units import EmissionUnit, parse_rate
from fluxwatch.adapters.land import ioapi
from fluxwatch.adapters.netcdf import Variable, attribute, open_netcdf
from fluxwatch.core.units import ISOPRENE_MOLAR_MASS, NMVOC, NO_MOLAR_MASS, NOX, UnitError
from fluxwatch.errors import InputError

_NAMES = {
    "nmvoc": ("isop", "isop_megan", "emisisop_biogenic", "isoprene"),
    "nox": ("no", "soil_nox", "emisno_soil"),
}
_WRITTEN = {
    "nmvoc": replace(NMVOC, name="isop", long_name="isoprene", molar_mass=ISOPRENE_MOLAR_MASS),
    "nox": replace(NOX, name="no", long_name="nitrogen_monoxide", molar_mass=NO_MOLAR_MASS),
}
# The element by which older files count, and its mass in a mole of the gas.
_ELEMENTS = {"nmvoc": ("C", 5 * 12.011e-3), "nox": ("N", 14.007e-3)}
_HUMAN = {"NO2", "SO2"}  # plants and soils give neither
_LONGEST_STEP = 3 * 3600.0  # s, that still shows the noon peak


class MeganFluxes(Exchange):
    """Isoprene by its own mass for "nmvoc", or NO by that of NO2 for "nox"."""

    def __init__(self, paths: Sequence[Path], gas: str) -> None:
        sources = _joined([one for path in sorted(set(paths)) for one in scan(path, gas)])
        if gas == "nmvoc" and not sources:
            raise InputError(min(paths), "the files give no isoprene", "Add those that hold ISOP")
        self.kind, self._maps = "biosphere", {}
        self._series = [Series(sources)] if sources else []
        self._notes = [] if sources else ["The biogenic files give no NO, so soils emit none."]
        for step in self._series[0].steps if gas == "nmvoc" else ():
            if step.period.duration > _LONGEST_STEP:
                cause = "its steps last over 3 hours, so the isoprene has no daily cycle"
                raise InputError(step.source.path, cause, "Use hourly files, or maps of the land")


def flux_variables(dataset: netCDF4.Dataset) -> dict[str, Variable]:
    """Return a file's variable for each gas that it has."""
    maps = {name.lower(): one for name, one in dataset.variables.items() if one.ndim > 1}
    return {gas: maps[name] for gas in _NAMES for name in _NAMES[gas][::-1] if name in maps}


def is_mixed(dataset: netCDF4.Dataset) -> bool:
    """Say whether a file also holds what people emit."""
    return any(name in dataset.variables and np.any(dataset[name][:1]) for name in _HUMAN)


def scan(path: Path, gas: str) -> list[Source]:
    """Return a file's source of a gas, or nothing if it holds only the other."""
    with open_netcdf(path) as dataset:
        if not (found := flux_variables(dataset)):
            cause = "it holds no ISOP, ISOP_MEGAN, NO or SOIL_NOx"
            raise InputError(path, cause, "Rename its variables, or leave it out")
        if is_mixed(dataset):
            cause = "it holds NO2 or SO2, and so more than plants and soils emit"
            raise InputError(path, cause, "Use MEGAN's output from before it was merged")
        if (variable := found.get(gas)) is None:
            return []
        axis: str | None
        if "TFLAG" in dataset.variables:
            layout = ioapi.layout(path, dataset)
            axis, periods = "TSTEP", ioapi.periods(path, dataset)
        else:
            layout = read_layout(path, dataset, variable)
            axis, periods = read_time(path, dataset, variable)
        try:
            unit = flux_unit(variable, gas)
        except UnitError as error:
            cause = f"{variable.name!r} cannot be read: {error}"
            raise InputError(path, cause, "Set its units to 'mol/s' or 'kg m-2 s-1'") from error
        spans = tuple(periods or [stated_period(path, variable)])
        return [Source(path, variable.name, gas, spans, layout, unit, time_axis=axis)]


def flux_unit(variable: Variable, gas: str) -> EmissionUnit:
    """Read a variable's unit, or raise ``UnitError``."""
    (element, element_mass), species = _ELEMENTS[gas], _WRITTEN[gas]
    text, of_element = re.subn(rf"(?<=g) ?\(?{element}\b\)?", "", attribute(variable, "units"))
    unit = parse_rate(text, species)
    moles = unit.factor / (element_mass if of_element else species.molar_mass)
    return EmissionUnit(
        moles * (NOX if gas == "nox" else species).molar_mass, unit.per_area, "second", False
    )


def _joined(sources: list[Source]) -> list[Source]:
    """Leave out a day's 25th step where the next day's file begins with it."""
    firsts = {source.periods[0] for source in sources}
    return [
        replace(one, periods=one.periods[:-1])
        if len(one.periods) > 2 and one.periods[-1] in firsts
        else one
        for one in sources
    ]
