"""Made-up greenhouse gases in the layout of CAMS's reanalysis on pressure levels."""

from collections.abc import Mapping
from pathlib import Path

import xarray as xr

from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import DRY_AIR_MOLAR_MASS, SPECIES


def write_cams(
    path: Path, *, grid: Grid, times: Times, pressure: Floats, gases: Mapping[str, Floats]
) -> None:
    """Write each gas's mole fractions ``[time, level, y, x]``, with the levels in Pa."""
    seconds = times.astype("datetime64[s]").astype("i8")
    axes = {
        "valid_time": (seconds, {"standard_name": "time", "units": "seconds since 1970-01-01"}),
        "pressure_level": (pressure / 100, {"units": "hPa"}),
        "latitude": (grid.y[::-1], {"units": "degrees_north"}),
        "longitude": (grid.x, {"units": "degrees_east"}),
    }
    data = xr.Dataset(coords={name: (name, *axis) for name, axis in axes.items()})
    for gas, values in gases.items():
        ratio = values[..., ::-1, :] * SPECIES[gas].molar_mass / DRY_AIR_MOLAR_MASS
        data[gas] = tuple(axes), ratio.astype("f4"), {"units": "kg kg**-1"}
    data.attrs["source"] = "Synthetic values made by Fluxwatch in the layout of CAMS; not real data"
    path.parent.mkdir(parents=True, exist_ok=True)
    data.to_netcdf(path)
