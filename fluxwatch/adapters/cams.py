"""CAMS forecasts and reanalyses in netCDF, on model or pressure levels, as boundary fields."""

import json
from functools import partial
from importlib.resources import files
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.cf_grid import read_layout
from fluxwatch.adapters.netcdf import Variable, attribute, numbers, read_times
from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import BoundaryFields, Field
from fluxwatch.core.units import DRY_AIR_MOLAR_MASS, Species
from fluxwatch.errors import InputError

FORMAT = "CAMS"

_NAMES = {"ch4": ("ch4", "ch4_c"), "o3": ("go3",)}
_LEVELS = "model_level", "pressure_level", "level"
_AS_DELIVERED = "Use the file as the Atmosphere Data Store delivers it"


def gas_in(dataset: netCDF4.Dataset, species: Species) -> "Variable | None":
    """Return a gas's mass mixing ratio on levels."""
    for name in _NAMES.get(species.name, (species.name,)):
        variable = dataset.variables.get(name)
        if variable is not None and attribute(variable, "units") == "kg kg**-1":
            return variable if variable.ndim > 3 and variable.dimensions[-3] in _LEVELS else None
    return None


def fields(path: Path, dataset: netCDF4.Dataset, species: Species) -> BoundaryFields | None:
    """List a file's fields of one gas, or return None if it is not of this format."""
    if (variable := gas_in(dataset, species)) is None:
        return None
    # A forecast has two axes of time, its start and its lead, which valid_time spans.
    time = dataset.variables.get("valid_time", dataset.variables.get("time"))
    level = dataset.variables.get(variable.dimensions[-3])
    if time is None or level is None or set(time.dimensions) != set(variable.dimensions[:-3]):
        cause = f"the axes of {variable.name!r}, {variable.dimensions}, lack times or levels"
        raise InputError(path, cause, _AS_DELIVERED)
    order = [time.dimensions.index(axis) for axis in variable.dimensions[:-3]]
    times = read_times(path, time, _AS_DELIVERED).transpose(order).ravel()
    on_pressure = attribute(level, "units") in ("hPa", "millibars")
    levels = (100 * numbers(level), 0 * numbers(level)) if on_pressure else _hybrid(path, level)
    read = partial(_field, path, dataset, variable, species, levels)
    return BoundaryFields(FORMAT, f"{'pressure' if on_pressure else 'model'} levels", times, read)


def _hybrid(path: Path, level: Variable) -> tuple[Floats, Floats]:
    """Return the terms of each layer's middle. The file numbers its layers, and says no more."""
    grids = json.loads((files("fluxwatch.adapters") / "data/ecmwf_levels.json").read_bytes())
    layers = numbers(level).astype(int)
    if str(layers.max()) not in grids or layers.min() < 1:
        cause = f"its lowest model level is {layers.max()}, so it does not reach the ground"
        raise InputError(path, cause, "Request level 137 too, or level 60 of a reanalysis")
    pressure, sigma = (np.array(grids[str(layers.max())][term]) for term in ("pa", "sigma"))
    return (pressure[layers - 1] + pressure[layers]) / 2, (sigma[layers - 1] + sigma[layers]) / 2


def _field(
    path: Path,
    dataset: netCDF4.Dataset,
    variable: Variable,
    species: Species,
    levels: tuple[Floats, Floats],
    index: int,
) -> Field:
    layout, (pressure, sigma) = read_layout(path, dataset, variable), levels
    ratio = numbers(variable, tuple(map(int, np.unravel_index(index, variable.shape[:-3]))))
    values = layout.arrange(
        ratio * DRY_AIR_MOLAR_MASS / species.molar_mass, variable.dimensions[-3:]
    )
    upward = np.argsort(-(pressure + 1e5 * sigma))
    terms = (term[upward, None, None] for term in levels)
    return Field(layout.grid, values[upward].astype(np.float32), *terms)
