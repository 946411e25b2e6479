"""ERA5 in netCDF: the Climate Data Store's layouts before and since 2024, and CDO's."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cftime
import netCDF4
import numpy as np

from fluxwatch.adapters.crop import Crop
from fluxwatch.adapters.weather import ecmwf
from fluxwatch.adapters.weather.axes import Axes
from fluxwatch.adapters.weather.quantities import PRESSURE, REQUIRED
from fluxwatch.adapters.weather.records import Contents, Record, Standing, UnusableError
from fluxwatch.adapters.weather.slabs import Slabs
from fluxwatch.core.arrays import Floats, Ints, Times

_TIME = {"valid_time", "time"}
_LEVEL = {"pressure_level", "level", "isobaricInhPa", "plev", "lev", "model_level", "hybrid"}
_HORIZONTAL = {("latitude", "longitude"), ("lat", "lon")}
# CAMS comes in the same layouts from the same converters; only its variables give it away.
_COMPOSITION = re.compile(r"(tc_?)?(ch4|co2?|no2?|so2|go3|hcho)(_c)?|.*(aod\d+|fire)|pm\d.*")
_AS_DELIVERED = "Use the file as the Climate Data Store delivers it"


def era5_contents(path: Path, datasets: Sequence[netCDF4.Dataset]) -> Contents | None:
    """List the records of a file, or of a zip's members. Return None if they are not ERA5."""
    names = [name for dataset in datasets for name in dataset.variables]
    if any(map(_COMPOSITION.fullmatch, names)) or not any(map(_is_era5, datasets)):
        return None
    records = [record for dataset in datasets for record in _records(path, dataset)]
    return Contents("ERA5", REQUIRED, records)


def _maps(dataset: netCDF4.Dataset) -> list[netCDF4.Variable[Any]]:
    return [
        variable
        for variable in dataset.variables.values()
        if variable.dimensions[-2:] in _HORIZONTAL and variable.dimensions[0] in _TIME
    ]


def _is_era5(dataset: netCDF4.Dataset) -> bool:
    names = {variable.name for variable in _maps(dataset)}
    if "GRIB_centre" in dataset.ncattrs():
        return bool(names) and dataset.GRIB_centre == "ecmf"
    converted = "grib_to_netcdf" in str(getattr(dataset, "history", ""))
    return bool(names if converted else names & ecmwf.QUANTITIES.keys())


def _records(path: Path, dataset: netCDF4.Dataset) -> Iterator[Record]:
    dataset.set_auto_mask(False)
    for variable in _maps(dataset):
        time, *middle, lat, lon = variable.dimensions
        axes = Axes.from_points(_axis(path, dataset, lon)[:], _axis(path, dataset, lat)[:], path)
        times = _times(path, _axis(path, dataset, time))
        pressure, upwards = None, None
        for name in middle:
            if name in _LEVEL:
                pressure, upwards = _levels(path, _axis(path, dataset, name))
            elif name != "expver" and dataset.dimensions[name].size != 1:
                cause = f"{variable.name} has the unexpected dimension {name!r}"
                raise UnusableError(path, cause, "Request the reanalysis, not its ensemble")
        slabs = Slabs(path, variable)
        unit = str(getattr(variable, "units", ""))
        for instant, (slot, standing) in enumerate(_versions(path, dataset, variable, slabs)):
            between = tuple(
                slice(None) if name in _LEVEL else slot if name == "expver" else 0
                for name in middle
            )
            yield Record(
                path=path,
                name=variable.name,
                unit=unit,
                quantity=ecmwf.quantity_named(variable.name, pressure is not None),
                time=times[instant],
                standing=standing,
                grid=axes.grid,
                pressure=pressure,
                read=partial(_read, slabs, instant, between, upwards, axes),
                since=ecmwf.summed_since(variable.name, times[instant]),
            )


def _axis(path: Path, dataset: netCDF4.Dataset, name: str) -> netCDF4.Variable[Any]:
    if name not in dataset.variables or dataset[name].size == 0:
        raise UnusableError(path, f"its {name} axis has no values", _AS_DELIVERED)
    return dataset.variables[name]


def _times(path: Path, axis: netCDF4.Variable[Any]) -> Times:
    unit, calendar = getattr(axis, "units", ""), getattr(axis, "calendar", "standard")
    try:
        dates = cftime.num2pydate(axis[:], unit, calendar)
    except (ValueError, OverflowError) as error:
        cause = f"its times cannot be read in the unit {unit!r} and the calendar {calendar!r}"
        raise UnusableError(path, cause, _AS_DELIVERED) from error
    return np.array(dates, "datetime64[ms]")


def _levels(path: Path, axis: netCDF4.Variable[Any]) -> tuple[Floats, Ints]:
    """Return the levels in Pa from the ground up, and where the file keeps each."""
    unit = str(getattr(axis, "units", ""))
    if unit in ("", "1", "level") and axis.name not in ("pressure_level", "plev"):
        raise ecmwf.model_levels_error(path)
    scale = PRESSURE.scale(unit)
    if scale is None:
        raise UnusableError(path, f"its levels are in the unknown unit {unit!r}", _AS_DELIVERED)
    pressure = axis[:].astype(np.float64) * scale
    upwards = np.argsort(-pressure)
    return pressure[upwards], upwards


def _versions(
    path: Path, dataset: netCDF4.Dataset, variable: netCDF4.Variable[Any], slabs: Slabs
) -> list[tuple[int, Standing]]:
    """Return each instant's standing, and its place along any ``expver`` dimension."""
    if "expver" not in variable.dimensions:
        stated = dataset["expver"][...] if "expver" in dataset.variables else None
        return [(0, ecmwf.standing_of(one)) for one in np.resize(np.array(stated), len(variable))]
    standings = [ecmwf.standing_of(one) for one in _axis(path, dataset, "expver")[:]]
    # The version not in use is missing all over, so a single point tells which one is.
    point = tuple(slice(None) if name == "expver" else 0 for name in variable.dimensions[1:])
    blank = np.isnan(slabs.unpack(variable[(slice(None), *point)]))
    slots = (blank * len(Standing) + np.array(standings)).argmin(axis=1)
    return [(int(slot), standings[slot]) for slot in slots]


def _read(
    slabs: Slabs,
    instant: int,
    between: tuple[int | slice, ...],
    upwards: Ints | None,
    axes: Axes,
    crop: Crop,
) -> Floats:
    values = slabs.read(instant, axes.rows[crop.rows], axes.columns[crop.columns], between)
    return values if upwards is None or np.all(np.diff(upwards) == 1) else values[upwards]
