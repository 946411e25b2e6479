"""Made-up weather as ERA5, in the netCDF layout that the Climate Data Store has used since 2024."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import NDArray

from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.grid import Grid

_VARIABLES = {  # long name, unit and ECMWF's parameter number
    "u": ("U component of wind", "m s**-1", 131),
    "v": ("V component of wind", "m s**-1", 132),
    "t": ("Temperature", "K", 130),
    "q": ("Specific humidity", "kg kg**-1", 133),
    "sp": ("Surface pressure", "Pa", 134),
    "blh": ("Boundary layer height", "m", 159),
    "cp": ("Convective precipitation", "m", 143),
    "ssrd": ("Surface short-wave (solar) radiation downwards", "J m**-2", 169),
    "t2m": ("2 metre temperature", "K", 167),
}
_AXES = {
    "valid_time": {
        "standard_name": "time",
        "units": "seconds since 1970-01-01",
        "calendar": "proleptic_gregorian",
    },
    "pressure_level": {"standard_name": "air_pressure", "units": "hPa", "positive": "down"},
    "latitude": {"standard_name": "latitude", "units": "degrees_north"},
    "longitude": {"standard_name": "longitude", "units": "degrees_east"},
}


def write_era5(
    levels_path: Path,
    surface_path: Path,
    *,
    grid: Grid,
    times: Times,
    pressure: Floats,
    eastward_wind: Floats,
    northward_wind: Floats,
    temperature: Floats,
    humidity: Floats,
    surface_pressure: Floats,
    mixing_depth: Floats,
    surface_temperature: Floats,
    convective_rain: Floats | float = 0.0,
    sunlight: Floats | None = None,
) -> None:
    """Write a file of pressure levels and one of single levels, on a latitude-longitude grid.

    All is in SI units. ``pressure`` gives the levels from the ground up. The winds, temperature
    and humidity are ``[time, level, y, x]`` and the rest ``[time, y, x]``, with y from the south.
    """
    if grid.projection is not None:
        raise ValueError("ERA5 needs a latitude-longitude grid")
    time = {"valid_time": times.astype("datetime64[s]").astype(np.int64)}
    plane = {"latitude": grid.y[::-1], "longitude": grid.x}
    _write(
        levels_path,
        {**time, "pressure_level": pressure.astype(np.float64) / 100, **plane},
        {"u": eastward_wind, "v": northward_wind, "t": temperature, "q": humidity},
    )
    _write(
        surface_path,
        {**time, **plane},
        {
            "sp": surface_pressure,
            "blh": mixing_depth,
            "t2m": surface_temperature,
            "cp": 0 * surface_pressure + convective_rain * 3600 / 1000,
        }
        | ({} if sunlight is None else {"ssrd": 3600 * sunlight}),
    )


def _write(path: Path, axes: Mapping[str, NDArray[Any]], fields: Mapping[str, Floats]) -> None:
    with netCDF4.Dataset(path, "w") as dataset:
        dataset.GRIB_centre = "ecmf"
        dataset.Conventions = "CF-1.7"
        dataset.source = "Synthetic weather made by Fluxwatch in the layout of ERA5; not real data"
        dataset.createVariable("number", np.int64)[...] = 0
        for name, points in axes.items():
            dataset.createDimension(name, points.size)
            axis = dataset.createVariable(name, points.dtype, (name,))
            axis.setncatts(_AXES[name])
            axis[:] = points
        versions = np.full(axes["valid_time"].size, "0001", dtype=object)
        dataset.createVariable("expver", str, ("valid_time",))[:] = versions
        for name, values in fields.items():
            variable = dataset.createVariable(name, np.float32, tuple(axes), fill_value=np.nan)
            variable.long_name, variable.units, variable.GRIB_paramId = _VARIABLES[name]
            variable.GRIB_typeOfLevel = "isobaricInhPa" if "pressure_level" in axes else "surface"
            variable.coordinates = " ".join(["number", *axes, "expver"])
            variable[:] = values[..., ::-1, :]
