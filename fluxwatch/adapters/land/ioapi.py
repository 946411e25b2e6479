"""The grid and the times of MEGAN's output for CMAQ."""

from datetime import UTC, datetime
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.cf_grid import Layout
from fluxwatch.adapters.inventory.slices import in_order
from fluxwatch.adapters.ioapi import FAULTS, ioapi_grid
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import InputError

_UNCHANGED = "Use the file as MEGAN wrote it, on a Lambert grid or one of degrees"


def layout(path: Path, dataset: netCDF4.Dataset) -> Layout:
    """Return the layout of the file's maps."""
    try:
        return in_order(ioapi_grid(dataset), ("ROW", "COL"))
    except FAULTS as error:
        raise InputError(path, f"its grid cannot be used ({error})", _UNCHANGED) from error


def periods(path: Path, dataset: netCDF4.Dataset) -> list[Window]:
    """Centre each step on its stamp, so that an hour is the mean of its two ends, as in CMAQ."""
    try:
        stamps = [
            datetime.strptime(f"{day:07} {time:06}", "%Y%j %H%M%S").replace(tzinfo=UTC).timestamp()
            for day, time in np.ma.filled(dataset["TFLAG"][:, 0], 0).tolist()
        ]
        if not stamps or (np.diff(stamps) <= 0).any():
            raise ValueError("they are missing or out of order")
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(path, f"its times cannot be read ({error})", _UNCHANGED) from error
    times = np.array(stamps, np.int64).astype("M8[s]").astype("M8[ms]")
    half = (np.diff(times).min() if times.size > 1 else HOUR) // 2
    return [Window(time - half, time + half) for time in times]
