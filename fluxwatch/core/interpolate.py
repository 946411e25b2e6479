"""Reading a field between its points: bilinear across the grid, linear in pressure."""

from dataclasses import dataclass
from functools import lru_cache

import numba
import numpy as np

from fluxwatch.core.arrays import Floats, Ints, parallel_kernel
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid


@dataclass(frozen=True)
class Stencil:
    """The cells around each of some points, and their weights, both ``[point, cell]``."""

    cells: Ints  # indices into the flattened [y, x]
    weights: Floats

    @classmethod
    def around(cls, grid: Grid, lon: Floats, lat: Floats) -> Stencil:
        """Find bilinear weights. Beyond the outermost cell centres the edge's value holds."""
        x, y = grid.project(lon.ravel(), lat.ravel())
        rows, columns = grid.shape
        row = np.interp(y, grid.y, np.arange(rows))
        if grid.circles_the_earth:
            around = np.concatenate([grid.x[-1:] - 360, grid.x, grid.x[:1] + 360])
            column = np.interp(x, around, np.arange(-1, columns + 1))
        else:
            column = np.interp(x, grid.x, np.arange(columns))
        south, west = np.floor(row).astype(np.int64), np.floor(column).astype(np.int64)
        up, right = row - south, column - west
        cells = [
            (south + j) % rows * columns + (west + i) % columns for j in (0, 1) for i in (0, 1)
        ]
        weights = [along_y * along_x for along_y in (1 - up, up) for along_x in (1 - right, right)]
        return cls(np.stack(cells, axis=-1), np.stack(weights, axis=-1))

    @classmethod
    def sharp(cls, grid: Grid, lon: Floats, lat: Floats) -> Stencil:
        """Find the weights of sixteen cells that give a point's own value, from the cells' means.

        They are exact for a parabola, where the bilinear ones cut off every peak.
        """
        x, y = grid.project(lon.ravel(), lat.ravel())
        (rows, along_y), (columns, along_x) = _four_cells(y, grid.y), _four_cells(x, grid.x)
        cells = rows[:, :, None] * grid.shape[1] + columns[:, None]
        return cls(cells.reshape(-1, 16), (along_y[:, :, None] * along_x[:, None]).reshape(-1, 16))

    def apply(self, values: Floats) -> Floats:
        """Turn ``[..., y, x]`` into ``[level, point]``, with one level if there were none."""
        levels = np.ascontiguousarray(values, np.float32).reshape(
            -1, values.shape[-2] * values.shape[-1]
        )
        return _blend(levels, self.cells, self.weights)


def _four_cells(points: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Take from a straight line the curvature that it adds, and that a cell's mean has added."""
    t, first = np.modf(np.interp(points, centres, np.arange(centres.size)))
    bend = t * (1 - t) / 2 + 1 / 24
    weights = [-bend * (1 - t), 1 - t + bend * (2 - 3 * t), t + bend * (3 * t - 1), -bend * t]
    cells = np.clip(first.astype(np.int64)[:, None] + np.arange(-1, 3), 0, centres.size - 1)
    return cells, np.stack(weights, axis=-1)


@lru_cache(maxsize=8)
def _stencil(source: Grid, target: Grid) -> Stencil:
    return Stencil.around(source, *target.centres)


def surface_on(field: Field, target: Grid) -> Floats:
    """Return a field that has no levels at the cell centres of ``target``, ``[y, x]``."""
    return _stencil(field.grid, target).apply(field.values).reshape(target.shape)


def levels_on(field: Field, target: Grid, pressure: Floats, surface_pressure: Floats) -> Floats:
    """Return a field at ``pressure`` (Pa, ``[level, y, x]``) above the cells of ``target``.

    Source levels below ``surface_pressure`` are ignored. Beyond the remaining ones, the nearest
    one's value holds.
    """
    stencil = _stencil(field.grid, target)
    values = stencil.apply(field.values)
    fixed, sigma = (
        stencil.apply(term) if term.shape[-2:] == field.grid.shape else term.reshape(-1, 1)
        for term in (np.asarray(field.pressure, np.float32), np.asarray(field.sigma, np.float32))
    )
    ground = surface_pressure.astype(np.float32).ravel()
    own = np.ascontiguousarray(np.broadcast_to(fixed + sigma * ground, values.shape))
    wanted = pressure.astype(np.float32).reshape(len(pressure), -1)
    return _along_pressure(values, own, ground, wanted).reshape(pressure.shape)


@parallel_kernel
def _blend(values: Floats, cells: Ints, weights: Floats) -> Floats:
    out = np.empty((len(values), len(cells)), np.float32)
    for k in numba.prange(len(values)):
        level = values[k]
        for point in range(len(cells)):
            total = 0.0
            for corner in range(cells.shape[1]):
                total += weights[point, corner] * level[cells[point, corner]]
            out[k, point] = total
    return out


@parallel_kernel
def _along_pressure(values: Floats, own: Floats, ground: Floats, wanted: Floats) -> Floats:
    out = np.empty(wanted.shape, np.float32)
    top = len(values) - 1
    for point in numba.prange(len(ground)):
        below = 0
        while below < top and own[below, point] > ground[point]:
            below += 1
        for k in range(len(wanted)):
            while below < top and own[below + 1, point] > wanted[k, point]:
                below += 1
            value = values[below, point]
            if below < top and own[below, point] > wanted[k, point]:
                rise = own[below, point] - wanted[k, point]
                step = own[below, point] - own[below + 1, point]
                value += (values[below + 1, point] - value) * rise / step
            out[k, point] = value
    return out
