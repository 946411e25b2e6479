"""Where the cells of a vegetation map lie, and how much of each model cell they fill."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import netCDF4
import numpy as np
from scipy import sparse

from fluxwatch.adapters.cf_grid import Layout, read_layout
from fluxwatch.adapters.netcdf import Variable, attribute, numbers
from fluxwatch.core.arrays import Floats, Ints
from fluxwatch.core.grid import Grid, edges_from_centres, wrap_longitude
from fluxwatch.core.regrid import overlaps
from fluxwatch.errors import InputError

_CENTRES = ("XLONG", "XLAT"), ("XLONG_M", "XLAT_M"), ("lon", "lat"), ("longitude", "latitude")
_COVERED = 0.95  # of each model cell; sides that are drawn between centres are not exact


@dataclass(frozen=True, eq=False)
class Mesh:
    """Cells known only by their centres, as in WRF's inputs, which may name no projection."""

    dimensions: tuple[str, str]  # the file's names for y and x
    centres: Floats = field(repr=False)  # [longitude or latitude, y, x], in degrees


Place = Layout | Mesh


@dataclass(frozen=True)
class Footprint:
    """The file's cells that lie under the domain."""

    rows: Ints  # [cell], indices in the file
    columns: Ints
    weights: sparse.csr_array  # [model cell, cell]; each row sums to one
    shape: tuple[int, int]  # of the model's grid

    def mean(self, values: Floats) -> Floats:
        """Turn ``[class, cell]`` into the mean over each model cell, ``[class, y, x]``."""
        return np.asarray(self.weights @ values.T).T.reshape(-1, *self.shape)


def place_of(path: Path, dataset: netCDF4.Dataset, variable: Variable) -> Place:
    """Find a variable's cells by their centres where those are maps, or else as CF has it."""
    for names in () if attribute(variable, "grid_mapping") else _CENTRES:
        if all(name in dataset.variables and dataset[name].ndim > 1 for name in names):
            *_, y, x = dataset[names[0]].dimensions
            shape = dataset[names[0]].shape[-2:]
            centres = np.stack([numbers(dataset[name]).reshape(-1, *shape)[0] for name in names])
            is_sound = np.isfinite(centres).all() and np.abs(centres[1]).max() <= 90
            if not (is_sound and min(shape) > 1 and {y, x} <= set(variable.dimensions)):
                cause = f"{' and '.join(names)} do not place the cells of {variable.name!r}"
                raise InputError(path, cause, "Give each cell its longitude and latitude")
            return _shared((y, x), shape, centres.tobytes())
    return read_layout(path, dataset, variable)


def is_same(one: Place, other: Place) -> bool:
    """Say whether two maps have the same cells in the same order."""
    if isinstance(one, Layout) and isinstance(other, Layout):
        in_order = np.array_equal(one.rows, other.rows)
        return one.grid == other.grid and in_order and np.array_equal(one.columns, other.columns)
    if isinstance(one, Mesh) and isinstance(other, Mesh):
        is_alike = one.centres.shape == other.centres.shape
        return one is other or (is_alike and np.allclose(one.centres, other.centres, 0, 1e-3))
    return False


def footprint(path: Path, place: Place, grid: Grid) -> Footprint:
    """Weigh a map's cells by the area that they share with the model's, which they must cover."""
    source: Ints
    if isinstance(place, Layout):
        lon, lat = (corner.reshape(-1, 4) for corner in grid.corners)
        pieces, width = overlaps(lon, lat, place.grid), place.columns.size
        row, column = np.divmod(pieces.cell, width)
        source = place.rows[row] * width + place.columns[column]
        target, shares = pieces.polygon, pieces.share_of_polygon
    else:
        pieces, width = overlaps(*_corners(place), grid), place.centres.shape[-1]
        source, target, shares = pieces.polygon, pieces.cell, pieces.share_of_cell
    covered = np.bincount(target, shares, grid.size)
    if bare := np.count_nonzero(covered < _COVERED):
        cause = f"it does not cover {bare:,} of the domain's {grid.size:,} cells"
        raise InputError(path, cause, "Provide a larger map, or shrink the domain")
    used, cell = np.unique(source, return_inverse=True)
    weights = sparse.csr_array((shares / covered[target], (target, cell)), (grid.size, used.size))
    return Footprint(used // width, used % width, weights, grid.shape)


def read_cells(
    variable: Variable, place: Place, step: Mapping[str, int], under: Footprint | None
) -> Floats:
    """Read one step of a map as ``[..., cell]``: the cells ``under`` the domain, or all."""
    y, x = place.dimensions
    picks: dict[str, int | slice] = dict(step)
    if under:
        south, west = under.rows.min(), under.columns.min()
        picks |= {y: slice(south, under.rows.max() + 1), x: slice(west, under.columns.max() + 1)}
    values = numbers(variable, tuple(picks.get(a, slice(None)) for a in variable.dimensions))
    axes = [axis for axis in variable.dimensions if axis not in step]
    values = np.moveaxis(values, [axes.index(y), axes.index(x)], [-2, -1])
    if under:
        return values[..., under.rows - south, under.columns - west]
    return values.reshape(*values.shape[:-2], -1)


def percent(share: float) -> str:
    """Write a share of the domain so that a small one does not read as none."""
    return f"{max(share, 0.001):.1%}"


@lru_cache(maxsize=2)
def _shared(dimensions: tuple[str, str], shape: tuple[int, ...], centres: bytes) -> Mesh:
    """Let a year of daily files share one copy of their centres."""
    return Mesh(dimensions, np.frombuffer(centres).reshape(2, *shape))


def _corners(mesh: Mesh) -> tuple[Floats, Floats]:
    """Return longitudes and latitudes ``[cell, 4]``, halfway between the centres."""
    lon, lat = mesh.centres
    lon = wrap_longitude(lon, lon[len(lon) // 2, lon.shape[1] // 2])
    nodes = (edges_from_centres(edges_from_centres(at).T).T for at in (lon, lat))
    lon, lat = (
        np.stack([at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]], axis=-1).reshape(-1, 4)
        for at in nodes
    )
    return lon, lat
