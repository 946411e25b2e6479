"""A granule's variables by name, whichever of the two layouts it has."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pandas as pd

from fluxwatch.core.arrays import Floats, Times
from fluxwatch.errors import InputError

BLENDED_VALUE = "methane_mixing_ratio_blended"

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
        variable = self._variable(name, ("time", "scanline") if self.is_swath else ("nobs",))
        return _filled(variable[0, rows] if self.is_swath else variable[rows])

    def times(self, rows: slice) -> Times:
        """Return the time of each of some rows, or NaT."""
        if not self.is_swath:
            text = self._variable("time_utc", ("nobs",))[rows]
            times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
            return np.asarray(times.tz_localize(None), "datetime64[ms]")
        # The steps count from the reference time whether or not their unit names that day too.
        reference = 1000 * _filled(self._variable("time", ("time",))[:])
        elapsed = reference + self.read("delta_time", rows)
        return np.asarray(_EPOCH + elapsed.astype("timedelta64[ms]"))

    def _variable(self, name: str, first_axes: tuple[str, ...]) -> "netCDF4.Variable[Any]":
        variable = self.variables.get(name)
        if variable is None or variable.dimensions[: len(first_axes)] != first_axes:
            cause = f"it has no variable {name} along {' and '.join(first_axes)}"
            raise InputError(self.path, cause, "Download the granule with all its variables")
        return variable


def _walk(group: netCDF4.Dataset) -> Iterator[tuple[str, "netCDF4.Variable[Any]"]]:
    yield from group.variables.items()
    for child in group.groups.values():
        yield from _walk(child)


def _filled(values: Any) -> Floats:
    return np.ma.filled(np.ma.fix_invalid(values).astype(np.float64), np.nan)
