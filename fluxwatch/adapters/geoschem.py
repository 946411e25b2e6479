"""GEOS-Chem's Restart, BoundaryConditions and SpeciesConc files, as boundary fields."""

from pathlib import Path

import cftime
import netCDF4
import numpy as np

from fluxwatch.adapters.cf_grid import read_layout
from fluxwatch.adapters.netcdf import Variable, attribute, is_netcdf, numbers, open_netcdf
from fluxwatch.adapters.summary import Summary
from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.fields import Field
from fluxwatch.core.units import CH4, PPB, Species, UnitError, mole_fraction_scale
from fluxwatch.errors import InputError

FORMAT = "GEOS-Chem"

_KINDS = {
    "SpeciesBC": "BoundaryConditions",
    "SpeciesRst": "Restart",
    "SpeciesConcVV": "SpeciesConc",
    "SpeciesConc": "SpeciesConc",
}
_PASCALS = {"hPa": 100.0, "Pa": 1.0}
_BACKGROUND = {CH4: (1_000 * PPB, 3_500 * PPB)}  # the range of the median at the surface
_USE_ORIGINAL = "Use a Restart, BoundaryConditions or SpeciesConc file as GEOS-Chem wrote it"


def boundary_times(path: Path) -> Times:
    """Return the times of a file's fields, in its own order, without reading them."""
    with open_netcdf(path) as dataset:
        _prefix(path, dataset)
        return _times(path, dataset)


def read_boundary(path: Path, species: Species, index: int) -> Field:
    """Read the mole fractions ``[level, y, x]`` at the time ``boundary_times(path)[index]``."""
    with open_netcdf(path) as dataset:
        field = _field(path, dataset, _concentration(path, dataset, species), index)

    if bad := np.count_nonzero(~np.isfinite(field.values)):
        cause = f"{bad} values of {species.name.upper()} are missing or not finite"
        raise InputError(path, cause, "Replace the file, or leave it out")
    median = float(np.median(field.values[0]))
    low, high = _BACKGROUND[species]
    if not low <= median <= high:
        cause = (
            f"its median at the surface is {median / species.scale:.6g} {species.unit}, while "
            f"background air has {low / species.scale:.0f} to {high / species.scale:.0f}"
        )
        raise InputError(path, cause, "Check its unit, and that it holds ambient air")
    return field


def summarise(path: Path) -> Summary | None:
    """Describe the methane in a file, or return None if it is not of this format."""
    if not is_netcdf(path):
        return None
    with open_netcdf(path) as dataset:
        if not _prefixes(dataset):
            return None
        variable = _concentration(path, dataset, CH4)
        times = _times(path, dataset)
        kept, total, surface_total, surface_area = 0, 0.0, 0.0, 0.0
        for index in range(times.size):
            field = _field(path, dataset, variable, index)
            values, finite = field.values / CH4.scale, np.isfinite(field.values)
            kept += int(finite.sum())
            total += float(values[finite].sum(dtype=np.float64))
            surface_total += float((values[0] * field.grid.area)[finite[0]].sum())
            surface_area += float(field.grid.area[finite[0]].sum())
        missing = int(variable.size) - kept
        details = {
            "kind": _KINDS[_prefix(path, dataset)],
            "species": CH4.name,
            "surface_mean": surface_total / surface_area if surface_area else None,
            "times": np.datetime_as_string(times, "s").tolist(),
            "levels": len(field.values),
        }
    rejected = {"missing_value": missing} if missing else {}
    return Summary(FORMAT, kept, rejected, total / kept if kept else None, CH4.unit, details)


def _prefixes(dataset: netCDF4.Dataset) -> list[str]:
    present = {name.partition("_")[0] for name in dataset.variables}
    return [prefix for prefix in _KINDS if prefix in present]


def _prefix(path: Path, dataset: netCDF4.Dataset) -> str:
    if not (prefixes := _prefixes(dataset)):
        raise InputError(path, "it holds no GEOS-Chem concentrations", _USE_ORIGINAL)
    return prefixes[0]


def _require(path: Path, dataset: netCDF4.Dataset, name: str) -> Variable:
    if name not in dataset.variables:
        raise InputError(path, f"it has no variable {name!r}", _USE_ORIGINAL)
    return dataset.variables[name]


def _concentration(path: Path, dataset: netCDF4.Dataset, species: Species) -> Variable:
    variable = _require(path, dataset, f"{_prefix(path, dataset)}_{species.name.upper()}")
    if variable.dimensions != ("time", "lev", "lat", "lon"):
        cause = f"{variable.name!r} has the axes {variable.dimensions}, not (time, lev, lat, lon)"
        raise InputError(path, cause, _USE_ORIGINAL)
    return variable


def _times(path: Path, dataset: netCDF4.Dataset) -> Times:
    time = _require(path, dataset, "time")
    offsets = numbers(time)
    if not (offsets.size and np.isfinite(offsets).all()):
        raise InputError(path, "its times are missing", _USE_ORIGINAL)
    try:
        calendar = attribute(time, "calendar") or "standard"
        stamps = cftime.num2pydate(offsets, attribute(time, "units"), calendar)
    except (ValueError, OverflowError) as error:
        raise InputError(path, f"its times cannot be read ({error})", _USE_ORIGINAL) from error
    return np.array(stamps, dtype="datetime64[ms]")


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
