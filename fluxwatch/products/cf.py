"""What every netCDF product shares: CF coordinates, attributes and encoding."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pyproj
import xarray as xr

from fluxwatch import __version__
from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import EPOCH, Window

#: The version of the products' layout. It rises only with a change that old readers would misread.
FORMAT_VERSION = 1
FLUX_UNIT = "kg m-2 s-1"

LONGITUDE = {"standard_name": "longitude", "units": "degrees_east"}
LATITUDE = {"standard_name": "latitude", "units": "degrees_north"}
TIME = {"standard_name": "time", "units": "seconds since 1970-01-01", "calendar": "standard"}


def epoch_seconds(times: Times) -> Floats:
    """Encode times in the unit of ``TIME``; CF 1.8 has no 64-bit integers."""
    return (times - EPOCH) / np.timedelta64(1, "s")


def open_product(path: Path) -> netCDF4.Dataset:
    """Open a file for plain arrays; xarray would take several times as long."""
    data = netCDF4.Dataset(path)
    data.set_auto_mask(False)
    return data


@dataclass(frozen=True)
class Frame:
    """Where and when a product's files apply."""

    grid: Grid
    day: Window
    synthetic: bool

    @property
    def axes(self) -> tuple[str, str]:
        """The names of the horizontal dimensions."""
        return ("lat", "lon") if self.grid.projection is None else ("y", "x")

    def maps(self, *, at_end: bool = False) -> xr.Dataset:
        """Start a dataset of maps: means over the day, or else its last instant."""
        grid, span = self.grid, epoch_seconds(np.array([self.day.start, self.day.end]))
        data = xr.Dataset(coords={"time": ("time", span[1:] if at_end else [span.mean()], TIME)})
        if not at_end:
            data["time_bounds"] = ("time", "bound"), span[None]
            data["time"].attrs = TIME | {"bounds": "time_bounds"}
        for name, axis, edges, centres, geographic in (
            (self.axes[0], "y", grid.y_edges, grid.y, LATITUDE),
            (self.axes[1], "x", grid.x_edges, grid.x, LONGITUDE),
        ):
            projected = {"standard_name": f"projection_{axis}_coordinate", "units": "m"}
            labels = geographic if grid.projection is None else projected
            data.coords[name] = (
                name,
                centres,
                labels | {"axis": axis.upper(), "bounds": f"{name}_bounds"},
            )
            data[f"{name}_bounds"] = (name, "bound"), np.column_stack([edges[:-1], edges[1:]])
        if grid.projection is not None:
            data.coords["lon"] = self.axes, grid.centres[0], LONGITUDE
            data.coords["lat"] = self.axes, grid.centres[1], LATITUDE
            data["crs"] = (), np.int32(0), pyproj.CRS(grid.projection).to_cf()
        data["cell_area"] = self.field((), grid.area, "true area of the cell", "m2")
        data["cell_area"].attrs["standard_name"] = "cell_area"
        return data

    def field(
        self, leading: tuple[str, ...], values: Floats, long_name: str, units: str, **more: str
    ) -> xr.Variable[Any, Any]:
        """Describe ``values[..., y, x]``; a ``time`` among the leading dimensions is added."""
        if "time" in leading:
            values = np.expand_dims(values, leading.index("time"))
        mapping = {} if self.grid.projection is None else {"grid_mapping": "crs"}
        labels = {"long_name": long_name, "units": units, **mapping, **more}
        return xr.Variable((*leading, *self.axes), values.astype(np.float32, copy=False), labels)

    def write(self, data: xr.Dataset, path: Path, title: str, **attributes: Any) -> None:
        """Add the global attributes, and write the file. The same data give the same bytes."""
        data.attrs = {
            "Conventions": "CF-1.8",
            "title": f"SYNTHETIC: {title}" if self.synthetic else title,
            "source": f"Fluxwatch {__version__}",
            "history": f"Written by Fluxwatch {__version__}",
            "format_version": np.int32(FORMAT_VERSION),
            **attributes,
        }
        encoding: dict[Any, dict[str, Any]] = {}
        for name, variable in data.variables.items():
            encoding[name] = {"_FillValue": None}
            if variable.dtype.kind == "U":
                encoding[name]["dtype"] = "S1"
            # Members are noise to a compressor, which would take long and save little.
            if variable.size > 1000 and "member" not in variable.dims:
                encoding[name] |= {"zlib": True, "complevel": 1}
        data.to_netcdf(path, engine="netcdf4", encoding=encoding)
