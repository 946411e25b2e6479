"""Small files in the layouts of MEIC and IOAPI, and a day of such files."""

from types import SimpleNamespace

import numpy as np
import xarray as xr

from fluxwatch.core.windows import Window
from fluxwatch.jobs.fluxes import Fluxes
from fluxwatch.products.record import DayRecord
from tests.adapters.flux_files import GRID


def listed_fluxes(settings, gas, grid):
    """Return fluxes without plants and soils, which would need a whole weather."""
    fluxes = Fluxes(settings, gas, grid)
    fluxes._natural, fluxes._modelled = None, []
    return fluxes


def day_of(fluxes, day):
    """Return the sources, their hourly factors, and the notes."""
    window, record = Window.of_day(day), DayRecord()
    weather = [SimpleNamespace(time=time) for time in (window.start, window.end)]
    sources, hourly, _ = fluxes.on(day, weather, record)
    return sources, hourly, " ".join(note.text for note in record.notes)


def meic(folder, name, values, grid=GRID):
    """Write ``[y, x]`` from the south, with NaN for nodata, in the form that the name ends in."""
    folder.mkdir(exist_ok=True)
    values = np.nan_to_num(values * np.ones(grid.shape), nan=-9999)[::-1]
    (rows, columns), step = grid.shape, grid.x_edges[1] - grid.x_edges[0]
    if name.endswith(".asc"):
        header = (
            f"ncols {columns}\nnrows {rows}\nxllcorner {grid.x_edges[0]}\n"
            f"yllcorner {grid.y_edges[0]}\ncellsize {step}\nNODATA_value -9999"
        )
        np.savetxt(folder / name, values, header=header, comments="", newline="\r\n")
    else:
        variables = {
            "x_range": ("side", grid.x_edges[[0, -1]]),
            "y_range": ("side", grid.y_edges[[0, -1]]),
            "spacing": ("side", [step, step]),
            "dimension": ("side", np.int32([columns, rows])),
            "z": ("xysize", np.float32(values.ravel()), {"nodata_value": -9999.0}),
        }
        xr.Dataset(variables).to_netcdf(folder / name)
    return folder / name


def ioapi(path, day=2019001, attrs=(), units="moles/s         ", **rates):
    """Write a day's 25 hours and two layers; the last hour is a hundred times the others."""
    shape = np.array([1] * 24 + [100])[:, None, None, None] * np.full((1, 2, *GRID.shape), 0.5)
    axes = "TSTEP", "LAY", "ROW", "COL"
    header = {"GDTYP": 1, "XORIG": 10.0, "YORIG": 40.0, "XCELL": 1.0, "YCELL": 1.0}
    header |= {"SDATE": day, "STIME": 0, "TSTEP": 10000, **dict(attrs)}
    maps = {name: (axes, rate * shape, {"units": units}) for name, rate in rates.items()}
    xr.Dataset(maps, attrs=header).to_netcdf(path)
    return path
