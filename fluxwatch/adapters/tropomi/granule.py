"""A granule's variables by name, whichever of the two layouts it has."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pandas as pd

from fluxwatch.adapters.netcdf import attribute, open_netcdf
from fluxwatch.core.arrays import Bools, Floats, Times
from fluxwatch.core.grid import wrap_longitude
from fluxwatch.errors import InputError

BLENDED_VALUE = "methane_mixing_ratio_blended"
#: What is read of every product.
COMMON_VARIABLES = (
    *("time", "delta_time", "longitude", "latitude"),
    *("longitude_bounds", "latitude_bounds", "qa_value"),
)
ALL_VARIABLES = "Download the granule with all its variables"

_EPOCH = np.datetime64("2010-01-01", "ms")


class Granule:
    """An open file of pixels.

    An operational granule is a swath, ``[scanline, position]``, in groups under ``PRODUCT``. The
    blended product is one list, ``[pixel]``, with no groups. A row is an index of the first axis.
    """

    def __init__(self, path: Path, dataset: netCDF4.Dataset) -> None:
        self.path = path
        self.is_swath = "PRODUCT" in dataset.groups
        self.variables = dict(_walk(dataset.groups["PRODUCT"] if self.is_swath else dataset))

    def read(self, name: str, rows: slice = slice(None)) -> Floats:
        """Return some rows of a variable, scaled, and with NaN for fill values and infinities."""
        return _filled(self._rows(name, rows))

    def pick(self, name: str, pixels: Bools) -> Floats:
        """Do the same for some pixels of the whole granule, as ``[pixel, ...]``."""
        rows = rows_around(pixels)
        return _filled(self._rows(name, rows)[pixels[rows]])

    def table(self, name: str) -> Floats:
        """Return a variable that holds for all pixels, without any axis of time."""
        variable = self._variable(name, ())
        return _filled(variable[0] if variable.dimensions[:1] == ("time",) else variable[:])

    def unit(self, name: str) -> str:
        """Return the unit that a variable states, if any."""
        return attribute(self._variable(name, ()), "units")

    def quality(self, rows: slice) -> Floats:
        """Return the quality value, from 0 to 1."""
        # Whole hundredths are stored, and their single-precision scale turns 0.4 into 0.39999998.
        return self.read("qa_value", rows).round(2)

    def corners(self, pixels: Bools, lon: Floats) -> dict[str, Floats]:
        """Return some pixels' corners, on the same side of the dateline as their centres."""
        return {
            "corner_lon": wrap_longitude(self.pick("longitude_bounds", pixels), lon[:, None]),
            "corner_lat": self.pick("latitude_bounds", pixels),
        }

    def pixel_times(self, pixels: Bools) -> Times:
        """Return the time of each of some pixels, or NaT."""
        rows = rows_around(pixels)
        times = self.times(rows)
        return times[np.nonzero(pixels[rows])[: times.ndim]]

    def times(self, rows: slice) -> Times:
        """Return the time of each of some rows, or NaT; for HCHO, of each pixel in them."""
        if not self.is_swath:
            text = self._variable("time_utc", ("nobs",))[rows]
            times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
            return np.asarray(times.tz_localize(None), "datetime64[ms]")
        # The steps count from the reference time whether or not their unit names that day too.
        reference = 1000 * _filled(self._variable("time", ("time",))[:])
        elapsed = reference + self.read("delta_time", rows)
        return np.asarray(_EPOCH + elapsed.astype("timedelta64[ms]"))

    def _rows(self, name: str, rows: slice) -> Any:
        variable = self._variable(name, ("time", "scanline") if self.is_swath else ("nobs",))
        return variable[0, rows] if self.is_swath else variable[rows]

    def _variable(self, name: str, first_axes: tuple[str, ...]) -> netCDF4.Variable[Any]:
        variable = self.variables.get(name)
        if variable is None or variable.dimensions[: len(first_axes)] != first_axes:
            along = f" along {' and '.join(first_axes)}" if first_axes else ""
            raise InputError(self.path, f"it has no variable {name}{along}", ALL_VARIABLES)
        return variable


@contextmanager
def open_granule(path: Path) -> Iterator[Granule]:
    """Open a granule that must hold data."""
    with open_netcdf(path) as dataset:
        granule = Granule(path, dataset)
        if not granule.variables:
            raise InputError(path, "it opens but holds no data", "Download the whole granule")
        yield granule


def rows_around(pixels: Bools, margin: int = 0) -> slice:
    """Return the rows from the first to the last that hold any of some pixels, and a margin."""
    rows = np.nonzero(pixels)[0]
    return slice(max(rows[0] - margin, 0), rows[-1] + 1 + margin)


def _walk(group: netCDF4.Dataset) -> Iterator[tuple[str, netCDF4.Variable[Any]]]:
    yield from group.variables.items()
    for child in group.groups.values():
        yield from _walk(child)


def _filled(values: Any) -> Floats:
    return np.ma.filled(np.ma.fix_invalid(values).astype(np.float64), np.nan)
