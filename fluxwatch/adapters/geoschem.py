"""GEOS-Chem's Restart, BoundaryConditions and SpeciesConc files, as boundary fields."""

from functools import partial
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.cf_grid import read_layout
from fluxwatch.adapters.netcdf import Variable, attribute, numbers, read_times
from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import BoundaryFields, Field
from fluxwatch.core.units import Species, UnitError, mole_fraction_scale
from fluxwatch.errors import InputError

FORMAT = "GEOS-Chem"
#: The attribute in which a file that Fluxwatch made up from other years says how.
CLIMATOLOGY = "climatology"

_KINDS = {
    "SpeciesBC": "BoundaryConditions",
    "SpeciesRst": "Restart",
    "SpeciesConcVV": "SpeciesConc",
    "SpeciesConc": "SpeciesConc",
}
_PASCALS = {"hPa": 100.0, "Pa": 1.0}
_USE_ORIGINAL = "Use a Restart, BoundaryConditions or SpeciesConc file as GEOS-Chem wrote it"


def gas_in(dataset: netCDF4.Dataset, species: Species) -> "Variable | None":
    """Return a gas's mole fraction."""
    return dataset.variables.get(f"{_prefix(dataset)}_{species.name.upper()}")


def fields(path: Path, dataset: netCDF4.Dataset, species: Species) -> BoundaryFields | None:
    """List a file's fields of one gas, or return None if it is not of this format."""
    if not (prefix := _prefix(dataset)):
        return None
    variable = _require(path, dataset, f"{prefix}_{species.name.upper()}")
    if variable.dimensions != ("time", "lev", "lat", "lon"):
        cause = f"{variable.name!r} has the axes {variable.dimensions}, not (time, lev, lat, lon)"
        raise InputError(path, cause, _USE_ORIGINAL)
    times = read_times(path, _require(path, dataset, "time"), _USE_ORIGINAL)
    read = partial(_field, path, dataset, variable)
    return BoundaryFields(FORMAT, _KINDS[prefix], times, read, attribute(dataset, CLIMATOLOGY))


def _prefix(dataset: netCDF4.Dataset) -> str | None:
    present = {name.partition("_")[0] for name in dataset.variables}
    return next((prefix for prefix in _KINDS if prefix in present), None)


def _require(path: Path, dataset: netCDF4.Dataset, name: str) -> Variable:
    if name not in dataset.variables:
        raise InputError(path, f"it has no variable {name!r}", _USE_ORIGINAL)
    return dataset.variables[name]


def _field(path: Path, dataset: netCDF4.Dataset, variable: Variable, index: int) -> Field:
    try:
        scale = mole_fraction_scale(attribute(variable, "units"))
    except UnitError as error:
        raise InputError(path, f"in {variable.name!r}, {error}", "Correct its units") from error
    layout = read_layout(path, dataset, variable)
    values = layout.arrange(numbers(variable, index) * scale, variable.dimensions[1:])
    pressure, sigma = _layer_middles(path, dataset, len(values))
    upward = slice(None, None, 1 if sigma[0] >= sigma[-1] else -1)
    pressure, sigma = (term[upward, None, None] for term in (pressure, sigma))
    return Field(layout.grid, values[upward].astype(np.float32), pressure, sigma)


def _layer_middles(path: Path, dataset: netCDF4.Dataset, levels: int) -> tuple[Floats, Floats]:
    """Return the hybrid terms in Pa and in surface pressures. ``P0`` is no factor here."""
    hyai, hybi = (_require(path, dataset, name) for name in ("hyai", "hybi"))
    if (unit := attribute(hyai, "units")) not in _PASCALS:
        raise InputError(path, f"'hyai' is in {unit!r}, not in hPa or Pa", "Correct its units")
    pressure, sigma = numbers(hyai) * _PASCALS[unit], numbers(hybi)
    if not (pressure.shape == sigma.shape == (levels + 1,) and np.isfinite(pressure + sigma).all()):
        raise InputError(path, f"'hyai' and 'hybi' do not bound its {levels} levels", _USE_ORIGINAL)
    return (pressure[1:] + pressure[:-1]) / 2, (sigma[1:] + sigma[:-1]) / 2
