"""Boundary fields in the layout of GEOS-Chem's BoundaryConditions files."""

from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.grid import Grid


def write_boundary(
    folder: Path, *, grid: Grid, times: Times, sigma_edges: Floats, values: Floats
) -> Path:
    """Write methane on a latitude-longitude grid, in a file named after its first day.

    ``values`` is in mol/mol, ``[time, level, y, x]`` from the ground up, and ``sigma_edges`` is
    pressure over surface pressure at the levels' edges, from 1 down to 0.
    """
    day = times[0].astype("datetime64[D]")
    minutes = (times - day) / np.timedelta64(1, "m")
    sigma = (sigma_edges[1:] + sigma_edges[:-1]) / 2
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"GEOSChem.BoundaryConditions.{day.item():%Y%m%d}_0000z.nc4"
    with netCDF4.Dataset(path, "w", format="NETCDF4_CLASSIC") as dataset:
        dataset.title = "GEOS-Chem diagnostic collection: BoundaryConditions"
        dataset.conventions = "COARDS"
        dataset.synthetic = "Made-up values written by Fluxwatch, not output of GEOS-Chem"

        def add(name: str, axes: str, data: Floats, units: str, **attributes: str) -> None:
            for axis, size in zip(axes.split(), data.shape, strict=True):
                if axis not in dataset.dimensions:
                    dataset.createDimension(axis, size)
            variable = dataset.createVariable(name, data.dtype, axes.split(), compression="zlib")
            variable.setncatts({"units": units, **attributes})
            variable[...] = data

        add("time", "time", minutes, f"minutes since {day} 00:00:00", calendar="gregorian")
        add("lev", "lev", sigma, "level", axis="Z", positive="up")
        add("ilev", "ilev", sigma_edges, "level", positive="up")
        for name, centres, edges, units in (
            ("lat", grid.y, grid.y_edges, "degrees_north"),
            ("lon", grid.x, grid.x_edges, "degrees_east"),
        ):
            add(name, name, centres, units, bounds=f"{name}_bnds")
            add(f"{name}_bnds", f"{name} nb", np.column_stack([edges[:-1], edges[1:]]), units)
        add("hyam", "lev", np.zeros_like(sigma), "hPa")
        add("hybm", "lev", sigma, "1")
        add("hyai", "ilev", np.zeros_like(sigma_edges), "hPa")
        add("hybi", "ilev", sigma_edges, "1")
        add("P0", "", np.array(1000.0), "hPa")
        add("AREA", "lat lon", grid.area.astype(np.float32), "m2")
        add(
            "SpeciesBC_CH4",
            "time lev lat lon",
            values.astype(np.float32),
            "mol mol-1 dry",
            long_name="Dry mixing ratio of species CH4",
            averaging_method="instantaneous",
        )
    return path
