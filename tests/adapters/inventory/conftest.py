import numpy as np
import pytest
import xarray as xr

from fluxwatch.synthetic.formats.edgar import write_edgar
from tests.adapters.inventory.maps import FLUX, GRID


@pytest.fixture
def write(tmp_path):
    """Write a file. A bare array is a flux on ``([time,] lat, lon)``."""

    def write(name="ch4.nc", attrs=None, file_format="NETCDF4", **variables):
        for key, value in variables.items():
            if isinstance(value, np.ndarray) and value.ndim > 1:
                variables[key] = ("time", "lat", "lon")[-value.ndim :], value, FLUX
        axes = {} if "x" in variables else {"lat": GRID.y, "lon": GRID.x}
        xr.Dataset(axes | variables, attrs=attrs).to_netcdf(tmp_path / name, format=file_format)
        return tmp_path / name

    return write


@pytest.fixture
def edgar(tmp_path):
    def edgar(sector, flux, year=2022, grid=GRID):
        return write_edgar(tmp_path, sector=sector, year=year, grid=grid, flux=flux)

    return edgar
