"""One sector's emissions as a GeoTIFF raster."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fluxwatch.adapters.inventory.nox import Basis
from fluxwatch.adapters.inventory.units import parse_rate
from fluxwatch.adapters.netcdf import REPLACE, damage_named
from fluxwatch.adapters.summary import Summary
from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import Species, UnitError
from fluxwatch.errors import InputError

MAX_PIXELS = 200_000_000
_SIGNATURES = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_WARP = "Warp it to a north-up raster in degrees or metres, such as EPSG:4326"
_LARGEST = 1e30  # beyond it lies only a fill value that was not declared


@dataclass(frozen=True)
class _Raster:
    grid: Grid
    values: Floats  # [y, x], NaN where it has none

    @property
    def map_area(self) -> Floats:
        """The m2 that its makers count for a pixel: on a projected map, the nominal size."""
        if self.grid.projection is None:
            return self.grid.area
        return np.outer(np.diff(self.grid.y_edges), np.diff(self.grid.x_edges))


def read_geotiff(path: Path, unit: str, species: Species, basis: Basis | None = None) -> Field:
    """Return the flux in kg m-2 s-1 of true area, with the raster's mass. Gaps are zero."""
    try:
        rate = parse_rate(unit, species).under(basis, path, f"its unit {unit!r}")
    except UnitError as error:
        advice = 'Set its unit to a mass per time, per pixel or per area, such as "t km-2 yr-1"'
        raise InputError(path, str(error), advice) from error
    raster = _read(path)
    per_pixel = (
        np.nan_to_num(raster.values) * rate.per_second * (raster.map_area if rate.per_area else 1.0)
    )
    return Field(raster.grid, per_pixel / raster.grid.area)


def summarise(path: Path) -> Summary | None:
    """Describe a raster, whose unit only the settings know; return None if the file is none."""
    with damage_named(path), path.open("rb") as stream:
        if not stream.read(4).startswith(_SIGNATURES):
            return None
    raster = _read(path)
    given = np.isfinite(raster.values)
    details = {
        "rows": raster.grid.shape[0],
        "columns": raster.grid.shape[1],
        "sum": float(np.nansum(raster.values)),
        "sum_times_km2": float(np.nansum(raster.values * raster.map_area) / 1e6),
    }
    rejected = {} if given.all() else {"missing_value": int((~given).sum())}
    mean = float(raster.values[given].mean()) if given.any() else None
    return Summary("GeoTIFF", int(given.sum()), rejected, mean, "as set in the settings", details)


def _read(path: Path) -> _Raster:
    try:
        import rasterio
    except ModuleNotFoundError:
        raise InputError(path, "it needs rasterio", 'Run pip install ".[geotiff]"') from None
    try:
        with warnings.catch_warnings(action="ignore"), rasterio.open(path, driver="GTiff") as file:
            place, crs = file.transform, file.crs
            if (
                not (crs and (crs.is_geographic or crs.is_projected))
                or place.b
                or place.d
                or place.a < 0
            ):
                raise InputError(path, "it has no coordinate system, or is turned", _WARP)
            if crs.is_projected and crs.linear_units_factor[1] != 1:
                raise InputError(path, f"its coordinates are in {crs.linear_units}", _WARP)
            if crs.is_geographic and max(abs(file.bounds.top), abs(file.bounds.bottom)) > 90 + abs(
                place.e
            ):
                raise InputError(path, "it claims to be in degrees, but is not", _WARP)
            if file.count != 1:
                raise InputError(path, f"it has {file.count} bands", "Save each in its own file")
            if (pixels := file.width * file.height) > MAX_PIXELS:
                cause = f"it has {pixels:,} pixels, and may have {MAX_PIXELS:,}"
                raise InputError(path, cause, "Clip it to the domain, or make it coarser")
            stored = file.read(1, masked=True).astype(np.float64).filled(np.nan)
            # Whole numbers mark a gap with the largest that they can hold.
            kind = np.dtype(file.dtypes[0])
            is_whole = kind.kind in "iu" and kind.itemsize > 1 and file.nodata is None
            largest = np.iinfo(kind).max if is_whole else _LARGEST
            values = stored * file.scales[0] + file.offsets[0]
    except rasterio.errors.RasterioError as error:
        raise InputError(path, "it is no GeoTIFF, or is cut or damaged", REPLACE) from error
    if (np.abs(stored) >= largest).any():
        raise InputError(path, "it holds a fill value that it does not declare", "Set its nodata")
    x = place.c + place.a * np.arange(values.shape[1] + 1)
    y = place.f + place.e * np.arange(values.shape[0] + 1)
    up = slice(None, None, 1 if place.e > 0 else -1)
    y = y if crs.is_projected else y.clip(-90, 90)
    return _Raster(Grid(x, y[up], crs.to_wkt() if crs.is_projected else None), values[up])
