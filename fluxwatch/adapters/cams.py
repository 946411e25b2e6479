"""CAMS forecasts and reanalyses in netCDF, on model or pressure levels, as boundary fields."""

import json
import re
from collections.abc import Sequence
from datetime import date
from functools import partial
from importlib.resources import files
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.layers import Layers
from fluxwatch.adapters.netcdf import Variable, attribute, numbers, read_times
from fluxwatch.config.roles import Role
from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import BoundaryFields
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import DRY_AIR_MOLAR_MASS, Species
from fluxwatch.errors import InputError

FORMAT = "CAMS"
CHEMISTRY = "chemistry"  # in the name of a download, and of its role

_NAMES = {"ch4": ("ch4", "ch4_c"), "o3": ("go3",)}
_LEVELS = "model_level", "pressure_level", "level"
_MASS_RATIO = "kg kg**-1", "kg kg-1", "kg/kg"
_DOWNLOAD = re.compile(rf"cams\.(ch4|co2|ch4-co2|co2-ch4|{CHEMISTRY})\.\d{{4}}-\d\d-\d\d\.nc")
_AS_DELIVERED = "Use the file as the Atmosphere Data Store delivers it"


def gas_in(dataset: netCDF4.Dataset, species: Species) -> Variable | None:
    """Return a gas's mass mixing ratio on levels."""
    for name in _NAMES.get(species.name, (species.name,)):
        variable = dataset.variables.get(name)
        if variable is not None and attribute(variable, "units") in _MASS_RATIO:
            return variable if variable.ndim > 3 and variable.dimensions[-3] in _LEVELS else None
    return None


def fields(
    path: Path, dataset: netCDF4.Dataset, species: Species, around: Grid | None = None
) -> BoundaryFields | None:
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
    pressure, sigma = (
        (100 * numbers(level), 0 * numbers(level)) if on_pressure else _hybrid(path, level)
    )
    layers, scale = Layers(path, dataset, variable, around), DRY_AIR_MOLAR_MASS / species.molar_mass
    read = partial(layers.field, scale=scale, pressure=pressure, sigma=sigma)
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


def download_name(gases: Sequence[str], day: date) -> str:
    """Name a day's download of some greenhouse gases, or of ``CHEMISTRY``."""
    return f"cams.{'-'.join(gases)}.{day}.nc"


def serves(role: Role, path: Path) -> bool:
    """Say whether a file may be of a role. CAMS's downloads for several roles share a folder."""
    match = _DOWNLOAD.fullmatch(path.name)
    return not match or role.removesuffix("_boundary") in match[1].split("-")
