"""The horizontal grid of a netCDF file that follows the CF or COARDS conventions."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pyproj
from numpy.typing import NDArray

from fluxwatch.adapters.netcdf import Variable, attribute, numbers
from fluxwatch.core.arrays import Floats, Ints
from fluxwatch.core.grid import Grid, edges_from_centres, wrap_longitude
from fluxwatch.errors import InputError

# An axis is known by its name, its standard name or its unit.
_GEOGRAPHIC = (
    {"lat", "latitude", "degrees_north", "degree_north", "degrees_n"},
    {"lon", "long", "longitude", "degrees_east", "degree_east", "degrees_e"},
)
_PROJECTED = {"y", "projection_y_coordinate"}, {"x", "projection_x_coordinate"}
_METRES = {"m": 1.0, "meter": 1.0, "meters": 1.0, "metre": 1.0, "metres": 1.0, "km": 1e3}
_JITTER = 0.02  # of a cell: more than float32 does to the coordinates of a 1 km grid


@dataclass(frozen=True)
class Layout:
    """A grid, and where its cells lie in the file."""

    grid: Grid
    dimensions: tuple[str, str]  # the file's names for y and x
    rows: Ints  # the file's indices, from the south
    columns: Ints  # the file's indices, from the west
    crowding: Floats  # [x]: a column's width in the file over its width in the grid

    def arrange(self, values: NDArray[Any], dimensions: tuple[str, ...]) -> NDArray[Any]:
        """Turn values on the named axes into ``[..., y, x]``, south and west first."""
        values = np.moveaxis(values, [dimensions.index(name) for name in self.dimensions], (-2, -1))
        return values.take(self.rows, axis=-2).take(self.columns, axis=-1)


def horizontal_axes(dataset: netCDF4.Dataset, variable: Variable) -> list[Variable]:
    """Return the y and x coordinates of a variable, or nothing if it is not on a regular grid."""
    labels = {
        name: _labels(axis)
        for name, axis in dataset.variables.items()
        if axis.ndim == 1 and axis.dimensions[0] in variable.dimensions
    }
    for kind in (_GEOGRAPHIC, _PROJECTED):
        y, x = ([dataset[name] for name in labels if labels[name] & known] for known in kind)
        if y and x and y[0].dimensions != x[0].dimensions:
            return [y[0], x[0]]
    return []


def read_layout(path: Path, dataset: netCDF4.Dataset, variable: Variable) -> Layout:
    """Work out the grid of a variable, from its cells' bounds where the file has them."""
    try:
        if not (axes := horizontal_axes(dataset, variable)):
            raise ValueError("it has no latitude and longitude")
        y, x = axes
        projection = _projection(dataset, variable, x)
        on_sphere = projection is None
        rows, y_edges = _axis(dataset, y, longitude=False, latitude=on_sphere)
        columns, x_edges = _axis(dataset, x, longitude=on_sphere, latitude=False)
        if on_sphere:
            y_edges = y_edges.clip(-90.0, 90.0)
            x_edges, crowding = _within_one_turn(x_edges)
        else:
            crowding = np.ones(columns.size)
            y_edges, x_edges = y_edges * _metres(y), x_edges * _metres(x)
        grid = _shared(Grid(x_edges, y_edges, projection))
    except (ValueError, KeyError, pyproj.exceptions.CRSError) as error:
        cause = f"the grid of {variable.name!r} cannot be used ({error})"
        raise InputError(path, cause, "Give it regular CF coordinates") from error
    return Layout(grid, (y.dimensions[0], x.dimensions[0]), rows, columns, crowding)


@lru_cache(maxsize=4)
def _shared(grid: Grid) -> Grid:
    """Let files on one grid share its cell areas, which take 50 MB at 0.1 degrees."""
    return grid


def _labels(axis: Variable) -> set[str]:
    return {axis.name.lower(), attribute(axis, "standard_name"), attribute(axis, "units").lower()}


def _projection(dataset: netCDF4.Dataset, variable: Variable, x: Variable) -> str | None:
    if _labels(x) & _GEOGRAPHIC[1]:
        return None
    # A variable that names no mapping has that of the others on its axes.
    kin = [other for other in dataset.variables.values() if x.dimensions[0] in other.dimensions]
    mapping = next(filter(None, (attribute(one, "grid_mapping") for one in (variable, *kin))), "")
    if mapping not in dataset.variables:
        raise ValueError("it has x and y but no grid_mapping")
    system = pyproj.CRS.from_cf(dataset[mapping].__dict__)
    return None if system.is_geographic and not system.is_derived else system.to_wkt()


def _metres(axis: Variable) -> float:
    unit = attribute(axis, "units")
    if unit not in _METRES:
        raise ValueError(f"{axis.name!r} is in {unit!r}, not in m or km")
    return _METRES[unit]


def _axis(
    dataset: netCDF4.Dataset, axis: Variable, *, longitude: bool, latitude: bool
) -> tuple[Ints, Floats]:
    """Return the order that makes an axis ascend, and its cells' edges in that order."""
    stored = _decimals(axis)
    if not (stored.size and np.isfinite(stored).all()):
        raise ValueError(f"{axis.name!r} has missing values")
    if latitude and np.abs(stored).max() > 90.001:
        raise ValueError(f"{axis.name!r} goes beyond a pole")
    centres = stored
    if longitude:
        centres = np.unwrap(stored, period=360.0)
        centres += wrap_longitude(centres.min()) - centres.min()
    order = np.argsort(centres)
    centres = centres[order]

    if (name := attribute(axis, "bounds")) in dataset.variables:
        bounds = _decimals(dataset[name]).reshape(-1, 2)[order]
        if longitude:
            bounds = wrap_longitude(bounds, centres[:, None])
        edges = _edges_from_bounds(axis.name, np.sort(bounds))
    else:
        edges = _edges_between(axis.name, _poles_restored(centres) if latitude else centres)

    return order, edges.round(9)


def _within_one_turn(edges: Floats) -> tuple[Floats, Floats]:
    """Trim end columns that overlap round the Earth, and return ``Layout.crowding`` too.

    Distinct columns keep their content in the narrower cells. A meridian that is stored at both
    ends becomes two half cells instead, so that it counts once.
    """
    widths = np.diff(edges)
    overlap = max(edges[-1] - edges[0] - 360.0, 0.0)
    trimmed = edges.clip(edges[0] + overlap / 2, edges[-1] - overlap / 2)
    if overlap > 1.001 * widths[0]:
        raise ValueError("its longitudes go round the Earth more than once")
    is_repeat = overlap > 0.999 * widths[0]
    return trimmed, np.ones(widths.size) if is_repeat else widths / np.diff(trimmed)


def _decimals(variable: Variable) -> Floats:
    """Read coordinates as they were meant: 89.95, and not the float32 that is nearest to it."""
    values = numbers(variable)
    if variable.dtype == np.float32:
        return values.astype(np.float32).astype(str).astype(np.float64)
    return values


def _poles_restored(latitudes: Floats) -> Floats:
    """Put back on the pole the half cells that GEOS-Chem labels by their own middles."""
    latitudes = latitudes.copy()
    if latitudes.size > 3:
        for end, inward, pole in ((0, 1, -90.0), (-1, -1, 90.0)):
            if np.isclose(2 * latitudes[end + inward] - latitudes[end + 2 * inward], pole):
                latitudes[end] = pole
    return latitudes


def _edges_between(name: str, centres: Floats) -> Floats:
    if centres.size < 2:
        raise ValueError(f"{name!r} has one value and no bounds")
    steps = np.diff(centres)
    if steps.max() >= 1.9 * steps.min():
        raise ValueError(f"{name!r} has gaps or repeated values")
    even = np.linspace(centres[0], centres[-1], centres.size)
    is_even = np.abs(centres - even).max() < _JITTER * steps.mean()
    return edges_from_centres(even if is_even else centres)


def _edges_from_bounds(name: str, bounds: Floats) -> Floats:
    lower, upper = bounds.T
    if not np.all(np.abs(lower[1:] - upper[:-1]) < _JITTER * (upper - lower)[1:]):
        raise ValueError(f"the bounds of {name!r} leave gaps or overlap")
    return np.append(lower, upper[-1])
