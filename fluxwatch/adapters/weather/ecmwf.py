"""ERA5's names and versions, which its netCDF and GRIB files share."""

from pathlib import Path

import numpy as np

from fluxwatch.adapters.weather import quantities
from fluxwatch.adapters.weather.quantities import Quantity
from fluxwatch.adapters.weather.records import Standing, UnusableError
from fluxwatch.core.windows import HOUR

QUANTITIES = {
    "u": quantities.EASTWARD_WIND,
    "v": quantities.NORTHWARD_WIND,
    "t": quantities.TEMPERATURE,
    "q": quantities.HUMIDITY,
    "sp": quantities.SURFACE_PRESSURE,
    "t2m": quantities.SURFACE_TEMPERATURE,
    "2t": quantities.SURFACE_TEMPERATURE,
    "blh": quantities.MIXING_DEPTH,
    "cp": quantities.CONVECTIVE_RAIN,
    "ssrd": quantities.SUNLIGHT,
}
_HOURLY_SUMS = "cp", "ssrd"


def quantity_named(name: str, on_levels: bool) -> Quantity | None:
    """Return what a variable is to a run, if anything."""
    quantity = QUANTITIES.get(name)
    return quantity if quantity and quantity.on_levels == on_levels else None


def summed_since(name: str, time: np.datetime64) -> np.datetime64 | None:
    """Return where a sum begins: an hour before its stamp, however far apart the stamps are."""
    return time - HOUR if name in _HOURLY_SUMS else None


def standing_of(expver: object) -> Standing:
    """Rank an experiment version: 1 is final ERA5, and 5 is ERA5T, which it later replaces."""
    known = {"1": Standing.FINAL, "5": Standing.PRELIMINARY}
    return known.get(str(expver).lstrip("0"), Standing.UNSTATED)


def model_levels_error(path: Path) -> UnusableError:
    """Return the refusal of a file on model levels."""
    return UnusableError(
        path,
        "it is on model levels, not pressure levels",
        "Request the dataset reanalysis-era5-pressure-levels",
    )
