"""Moving mass between polygons and grids without losing any."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from fluxwatch.core.arrays import Floats, Ints, kernel
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid, wrap_longitude


@dataclass(frozen=True)
class Overlaps:
    """The pieces into which a grid's edges cut some polygons, one entry a piece."""

    polygon: Ints
    cell: Ints  # index into the flattened [y, x]
    share_of_polygon: Floats
    share_of_cell: Floats


def overlaps(corner_lon: Floats, corner_lat: Floats, grid: Grid) -> Overlaps:
    """Cut polygons, given as ``[polygon, corner]``, with straight sides in the grid's plane."""
    x, y = _in_plane(corner_lon, corner_lat, grid)
    return _cut(x, y, grid.y_edges, grid)


def regrid(flux: Field, target: Grid) -> Floats:
    """Move a flux per unit area onto ``target``. Where the source does not reach, it is zero."""
    matrix = _remapping(flux.grid, target)
    return np.asarray(matrix @ flux.values.ravel()).reshape(target.shape)


@lru_cache(maxsize=8)
def _remapping(source: Grid, target: Grid) -> sparse.csr_array:
    # The target's cells tile the source's plane without gaps, so each source cell's shares sum
    # to one however the two projections bend each other.
    corner_lon, corner_lat = (corner.reshape(-1, 4) for corner in target.corners)
    x, y = _in_plane(corner_lon, corner_lat, source)
    y_edges = source.y_edges
    if source.projection is None:
        y, y_edges = np.sin(np.radians(y)), np.sin(np.radians(y_edges))  # an equal-area plane
    pieces = _cut(x, y, y_edges, source)
    area = pieces.share_of_cell * source.area.ravel()[pieces.cell]
    return sparse.csr_array(
        (area / target.area.ravel()[pieces.polygon], (pieces.polygon, pieces.cell)),
        shape=(target.size, source.size),
    )


def _in_plane(corner_lon: Floats, corner_lat: Floats, grid: Grid) -> tuple[Floats, Floats]:
    x, y = grid.project(corner_lon.astype(np.float64), corner_lat.astype(np.float64))
    return (wrap_longitude(x, x[:, :1]) if grid.projection is None else x), y


def _cut(x: Floats, y: Floats, y_edges: Floats, grid: Grid) -> Overlaps:
    # A polygon across the seam of a global grid has pieces at both of its ends.
    turns = (0.0, -360.0, 360.0) if grid.circles_the_earth else (0.0,)
    parts = [_pieces(x + turn, y, grid.x_edges, y_edges) for turn in turns]
    return Overlaps(*map(np.concatenate, zip(*parts, strict=True)))


@kernel
def _pieces(
    x: Floats, y: Floats, x_edges: Floats, y_edges: Floats
) -> tuple[Ints, Ints, Floats, Floats]:
    spans = np.empty((len(x), 4), np.int64)
    for p in range(len(x)):
        spans[p, 0], spans[p, 1] = _cells_spanned(x[p], x_edges)
        spans[p, 2], spans[p, 3] = _cells_spanned(y[p], y_edges)
    most = np.sum((spans[:, 1] - spans[:, 0]) * (spans[:, 3] - spans[:, 2]))
    polygon, cell = np.empty(most, np.int64), np.empty(most, np.int64)
    of_polygon, of_cell = np.empty(most), np.empty(most)
    n = 0
    for p in range(len(x)):
        whole = _area_within(x[p], y[p], -np.inf, np.inf, y[p].min(), y[p].max())
        for j in range(spans[p, 2], spans[p, 3]):
            for i in range(spans[p, 0], spans[p, 1]):
                west, east, south, north = x_edges[i], x_edges[i + 1], y_edges[j], y_edges[j + 1]
                area = _area_within(x[p], y[p], west, east, south, north)
                share = area / ((east - west) * (north - south))
                if share > 1e-12:  # less is rounding, from sides that cancel
                    polygon[n], cell[n] = p, j * (len(x_edges) - 1) + i
                    of_polygon[n], of_cell[n] = area / whole, share
                    n += 1
    return polygon[:n], cell[:n], of_polygon[:n], of_cell[:n]


@kernel
def _cells_spanned(corners: Floats, edges: Floats) -> tuple[int, int]:
    if not np.isfinite(corners.sum()):  # a point that the projection cannot show
        return 0, 0
    first = max(int(np.searchsorted(edges, corners.min(), side="right")) - 1, 0)
    return first, max(first, min(int(np.searchsorted(edges, corners.max())), len(edges) - 1))


@kernel
def _area_within(
    x: Floats, y: Floats, west: float, east: float, south: float, north: float
) -> float:
    """Sum the signed area, inside a box, under each side of a polygon (Green's theorem)."""
    area = 0.0
    for corner in range(len(x)):
        x0, y0, x1, y1 = x[corner - 1], y[corner - 1], x[corner], y[corner]
        enter, leave = min(max(x0, west), east), min(max(x1, west), east)
        if enter == leave:
            continue
        slope = (y1 - y0) / (x1 - x0)
        at_enter, at_leave = y0 + slope * (enter - x0), y0 + slope * (leave - x0)
        low, high = min(at_enter, at_leave), max(at_enter, at_leave)
        lower, upper = min(max(low, south), north), min(max(high, south), north)
        height = (lower + upper) / 2 - south
        if low < lower or high > upper:
            above = max(high - max(low, north), 0.0) * (north - south)
            height = ((upper - lower) * height + above) / (high - low) if high > low else height
        area += (leave - enter) * height
    return abs(area)
