"""The grid and the times of a file in CMAQ's IOAPI layout."""

from datetime import UTC, datetime
from pathlib import Path

import netCDF4
import numpy as np
import pyproj

from fluxwatch.adapters.cf_grid import Layout
from fluxwatch.adapters.netcdf import Variable
from fluxwatch.core.grid import Grid, lambert_projection
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import InputError

_UNCHANGED = "Use the file as MEGAN wrote it, on a Lambert grid or one of degrees"


def layout(path: Path, dataset: netCDF4.Dataset, variable: Variable) -> Layout:
    """Work out the grid from the file's attributes."""
    try:
        *_, y, x = variable.dimensions
        rows, columns = (np.arange(size) for size in variable.shape[-2:])
        if (rows.size, columns.size) != (int(dataset.NROWS), int(dataset.NCOLS)):
            raise ValueError("it was cropped without changing NROWS and NCOLS")
        projection, west, south = None, float(dataset.XORIG), float(dataset.YORIG)
        if (kind := int(dataset.GDTYP)) == 2:
            parallels = float(dataset.P_ALP), float(dataset.P_BET)
            centre = float(dataset.XCENT), float(dataset.YCENT)
            projection = lambert_projection(parallels, float(dataset.P_GAM), centre[1])
            west, south = np.add((west, south), pyproj.Proj(projection)(*centre))
        elif kind != 1:
            raise ValueError(f"its GDTYP is {kind}")
        x_edges = west + float(dataset.XCELL) * np.arange(columns.size + 1)
        grid = Grid(x_edges, south + float(dataset.YCELL) * np.arange(rows.size + 1), projection)
    except (AttributeError, ValueError, pyproj.exceptions.ProjError) as error:
        raise InputError(path, f"its grid cannot be used ({error})", _UNCHANGED) from error
    return Layout(grid, (y, x), rows, columns, np.ones(columns.size))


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
