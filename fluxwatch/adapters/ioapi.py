"""The grid of a file in CMAQ's IOAPI layout."""

import netCDF4
import numpy as np
import pyproj

from fluxwatch.core.grid import Grid, lambert_projection

#: What ``ioapi_grid`` raises of attributes that are missing or wrong.
FAULTS = AttributeError, LookupError, ValueError, pyproj.exceptions.ProjError
_LATITUDE_LONGITUDE, _LAMBERT = 1, 2


def ioapi_grid(dataset: netCDF4.Dataset) -> Grid:
    """Work it out from the file's attributes."""
    cells = len(dataset.dimensions["COL"]), len(dataset.dimensions["ROW"])
    if cells != (getattr(dataset, "NCOLS", cells[0]), getattr(dataset, "NROWS", cells[1])):
        raise ValueError("it was cropped without changing NROWS and NCOLS")
    x, y = (
        float(dataset.getncattr(f"{axis}ORIG"))
        + float(dataset.getncattr(f"{axis}CELL")) * np.arange(size + 1)
        for axis, size in zip("XY", cells, strict=True)
    )
    if dataset.GDTYP == _LATITUDE_LONGITUDE:
        return Grid(x, y)
    if dataset.GDTYP != _LAMBERT:
        raise ValueError(f"its GDTYP is {dataset.GDTYP}, and only 1 and 2 are read")
    projection = lambert_projection((dataset.P_ALP, dataset.P_BET), dataset.P_GAM, dataset.YCENT)
    east, north = pyproj.Proj(projection)(dataset.XCENT, dataset.YCENT)  # may be off the meridian
    return Grid(x + east, y + north, projection)
