"""The chemistry's species in the layout of WACCM's forecasts."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import xarray as xr

from fluxwatch.adapters import lumping
from fluxwatch.adapters.waccm import FORECAST
from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import HOUR
from fluxwatch.transport.mesh import STANDARD_PRESSURE


def write_waccm(
    folder: Path,
    *,
    grid: Grid,
    times: Times,
    sigma: Floats,
    species: Mapping[str, Floats],
    pressure: Floats | float = 0.0,
) -> Path:
    """Write a file named after its first day, sharing each species evenly among WACCM's gases.

    The values are in mol/mol, ``[time, level, y, x]`` from the ground up, on a grid of longitudes
    and latitudes. A level lies at ``pressure + sigma * surface pressure`` in Pa.
    """
    days = times.astype("datetime64[D]")
    hyam, hybm = (np.broadcast_to(pressure, sigma.shape) / STANDARD_PRESSURE)[::-1], sigma[::-1]
    since = {"units": f"days since {days[0]} 00:00:00", "calendar": "gregorian"}
    data = xr.Dataset(
        {
            "lat": ("lat", grid.y, {"units": "degrees_north"}),
            "lon": ("lon", grid.x % 360, {"units": "degrees_east"}),
            "lev": ("lev", 1000 * (hyam + hybm), {"units": "hPa", "positive": "down"}),
            "hyam": ("lev", hyam),
            "hybm": ("lev", hybm),
            "P0": ((), STANDARD_PRESSURE, {"units": "Pa"}),
            "time": ("time", (times - days[0]) / (24 * HOUR), since),
            "date": ("time", np.array([f"{day:%Y%m%d}" for day in days.tolist()], "i4")),
            "datesec": ("time", (times - days).astype("timedelta64[s]").astype("i4")),
        },
        attrs={"source": "Synthetic values made by Fluxwatch in the layout of CAM; not real data"},
    )
    for name, values in species.items():
        share = (values[:, ::-1] / len(lumping.WACCM[name])).astype("f4")
        for gas in lumping.WACCM[name]:
            data[gas] = ("time", "lev", "lat", "lon"), share, {"units": "mol/mol"}
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{days[0].item():{FORECAST}}"
    data = data.sortby("lon") if grid.circles_the_earth else data
    data.to_netcdf(path, format="NETCDF3_64BIT", unlimited_dims=["time"])
    return path
