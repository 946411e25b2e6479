"""Small CF files for the tests of CO2's inputs."""

import numpy as np
import xarray as xr

from fluxwatch.core.grid import Grid

GRID = Grid.from_box(10, 40, 14, 43, 1.0)
KG = "kg CO2 m-2 s-1"
MOLAR = 0.044009  # kg mol-1


def write(path, attrs=None, grid=GRID, **variables):
    xr.Dataset({"lat": grid.y, "lon": grid.x} | variables, attrs=attrs).to_netcdf(path)
    return path


def even(values, units=KG, axes=("time",), grid=GRID, **attrs):
    """Return a variable that is the same in every cell."""
    values = np.asarray(values, float)
    maps = values[..., None, None] * np.ones(grid.shape)
    return (*axes[: values.ndim], "lat", "lon"), maps, {"units": units, **attrs}


def stamps(offsets, units, axis="time"):
    return axis, np.asarray(offsets, float), {"units": units}
