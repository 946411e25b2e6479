"""Made-up maps of the vegetation, and of the sea's flux in the layout of SeaFlux."""

from pathlib import Path

import numpy as np
import xarray as xr

from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import CO2, YEAR
from fluxwatch.transport.biosphere import Vegetation


def write_vegetation(path: Path, grid: Grid, vegetation: Vegetation) -> None:
    """Write maps that hold on any day."""
    data = _maps(grid)
    for name, values in vars(vegetation).items():
        key = "vegetation_fraction" if name == "fraction" else name
        data[key] = ("class", "lat", "lon"), values.astype("f4"), {"units": "1"}
    data.to_netcdf(path)


def write_seaflux(path: Path, grid: Grid, year: int, flux: Floats) -> None:
    """Write the same ``flux[y, x]``, in kg m-2 s-1, for each month of a year."""
    data = _maps(grid)
    months = np.arange(f"{year}-01", f"{year + 1}-01", dtype="datetime64[M]")
    data.coords["time"] = (months + np.timedelta64(14, "D")).astype("datetime64[ns]")
    moles = np.broadcast_to(flux * YEAR / CO2.molar_mass, (12, *grid.shape)).astype("f4")
    labels = {"long_name": "sea-air CO2 flux", "units": "mol/m2/yr"}
    data["fgco2"] = ("time", "lat", "lon"), moles, labels
    data.to_netcdf(path)


def _maps(grid: Grid) -> xr.Dataset:
    axes = {"lat": (grid.y, "degrees_north"), "lon": (grid.x, "degrees_east")}
    return xr.Dataset(
        coords={name: (name, values, {"units": unit}) for name, (values, unit) in axes.items()},
        attrs={"source": "Synthetic values made by Fluxwatch; not real data"},
    )
