"""GEOS-Chem's Restart, BoundaryConditions and SpeciesConc files, as boundary fields."""

from functools import partial
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.layers import Layers, pascals, require, require_axes
from fluxwatch.adapters.netcdf import Variable, attribute, numbers, read_times
from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import BoundaryFields, Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import Species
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
_USE_ORIGINAL = "Use a Restart, BoundaryConditions or SpeciesConc file as GEOS-Chem wrote it"


def gas_in(dataset: netCDF4.Dataset, species: Species) -> Variable | None:
    """Return a gas's mole fraction."""
    return dataset.variables.get(f"{_prefix(dataset)}_{species.name.upper()}")


def fields(
    path: Path, dataset: netCDF4.Dataset, species: Species, around: Grid | None = None
) -> BoundaryFields | None:
    """List a file's fields of one gas, or return None if it is not of this format."""
    if not (prefix := _prefix(dataset)):
        return None
    variable = require(path, dataset, f"{prefix}_{species.name.upper()}", _USE_ORIGINAL)
    require_axes(path, variable, _USE_ORIGINAL)
    times = read_times(path, require(path, dataset, "time", _USE_ORIGINAL), _USE_ORIGINAL)
    read = partial(_field, Layers(path, dataset, variable, around))
    return BoundaryFields(FORMAT, _KINDS[prefix], times, read, attribute(dataset, CLIMATOLOGY))


def _prefix(dataset: netCDF4.Dataset) -> str | None:
    present = {name.partition("_")[0] for name in dataset.variables}
    return next((prefix for prefix in _KINDS if prefix in present), None)


def _field(layers: Layers, index: int) -> Field:
    middles = _layer_middles(layers.path, layers.dataset, layers.variable.shape[1])
    return layers.field(index, layers.unit_scale(), *middles)


def _layer_middles(path: Path, dataset: netCDF4.Dataset, levels: int) -> tuple[Floats, Floats]:
    """Return the hybrid terms in Pa and in surface pressures. ``P0`` is no factor here."""
    hyai, hybi = (require(path, dataset, name, _USE_ORIGINAL) for name in ("hyai", "hybi"))
    pressure, sigma = pascals(path, hyai), numbers(hybi)
    if not (pressure.shape == sigma.shape == (levels + 1,) and np.isfinite(pressure + sigma).all()):
        raise InputError(path, f"'hyai' and 'hybi' do not bound its {levels} levels", _USE_ORIGINAL)
    return (pressure[1:] + pressure[:-1]) / 2, (sigma[1:] + sigma[:-1]) / 2
