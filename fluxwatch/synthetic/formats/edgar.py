"""Inventories in the layout of EDGAR's flux files: those of 2024, and v8.1's air pollutants."""

from datetime import date
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.inventory.names import formula
from fluxwatch.config.chemistry import REACTIVE
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid


def write_edgar(
    folder: Path, *, sector: str, year: int, grid: Grid, flux: Floats, gas: str = "ch4"
) -> Path:
    """Write one sector on a latitude-longitude grid, under EDGAR's name for it.

    ``sector`` is an EDGAR code such as ENF, and ``flux`` is in kg m-2 s-1, ``[y, x]`` for the
    year or ``[12, y, x]`` for its months. NOx is by the mass of NO2, which EDGAR does not state.
    """
    folder.mkdir(parents=True, exist_ok=True)
    prefix, release = (
        ("v8.1_FT2022_AP", "v8.1ap") if gas in REACTIVE else ("EDGAR_2024_GHG", "EDGARv2024ghg")
    )
    path = folder / f"{prefix}_{formula(gas)}_{year}_{sector}_flx.nc"
    with netCDF4.Dataset(path, "w") as dataset:
        dataset.description = sector
        dataset.source = "Fluxwatch, in the layout of EDGAR"
        dataset.synthetic = "Made-up values, not an estimate of real emissions"
        axes = [
            ("lat", "f8", grid.y, "latitude", "degrees_north"),
            ("lon", "f8", grid.x, "longitude", "degrees_east"),
        ]
        if flux.ndim == 3:
            middles = [(date(year, month, 15) - date(year, 1, 1)).days for month in range(1, 13)]
            unit = f"days since {year}-01-01 00:00:00"
            axes.insert(0, ("time", "f4", np.array(middles, dtype=float), "time", unit))
        for name, kind, values, title, unit in axes:
            dataset.createDimension(name, values.size)
            axis = dataset.createVariable(name, kind, (name,))
            axis.setncatts({"units": unit, "standard_name": title, "long_name": title})
            axis[:] = values

        fluxes = dataset.createVariable(
            "fluxes", "f4", tuple(dataset.dimensions), compression="zlib", fill_value=np.nan
        )
        fluxes.setncatts(
            {
                "substance": formula(gas),
                "year": str(year),
                "release": release,
                "long_name": sector,
                "description": sector,
                "units": "kg m-2 s-1",
            }
        )
        fluxes[:] = flux
    return path
