"""The part of a source's evenly spaced grid that a domain needs."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fluxwatch.core.arrays import Floats, Ints
from fluxwatch.core.grid import Grid, wrap_longitude
from fluxwatch.errors import InputError

MARGIN = 2  # source cells beyond the domain, so that interpolation has neighbours on every side


@dataclass(frozen=True)
class Crop:
    """A block of a source's cells. Its columns may run past the seam of a global grid."""

    grid: Grid
    rows: Ints
    columns: Ints

    @classmethod
    def whole(cls, source: Grid) -> Crop:
        """Take every cell."""
        return cls(source, np.arange(source.shape[0]), np.arange(source.shape[1]))

    @classmethod
    def around(cls, domain: Grid, source: Grid, path: Path) -> Crop:
        """Take the cells under ``domain`` and a margin, from the grid of the file at ``path``."""
        if not source.contains(*domain.centres).all():
            raise InputError(
                path,
                f"it covers {_describe(source)}, but the domain covers {_describe(domain)}",
                "Provide a larger area, or shrink the domain",
            )
        periodic = source.circles_the_earth
        x, y = domain.nodes if periodic else source.project(*domain.nodes)
        columns, x_edges = _span(source.x_edges, x, periodic)
        rows, y_edges = _span(source.y_edges, y, periodic=False)
        return cls(Grid(x_edges, y_edges, source.projection), rows, columns)


def extent(grid: Grid) -> dict[str, float]:
    """Return the box around a grid's cells in degrees. East exceeds 180 across the dateline."""
    lon, lat = grid.nodes
    lon = lon + (wrap_longitude(lon.mean()) - lon.mean())
    lat = lat.clip(-90.0, 90.0)
    sides = {"west": lon.min(), "south": lat.min(), "east": lon.max(), "north": lat.max()}
    return {side: round(float(degrees), 3) for side, degrees in sides.items()}


def _describe(grid: Grid) -> str:
    return "longitudes {west:g} to {east:g} and latitudes {south:g} to {north:g}".format(
        **extent(grid)
    )


def _span(edges: Floats, points: Floats, periodic: bool) -> tuple[Ints, Floats]:
    """Return the indices and edges of the cells along one axis that surround ``points``."""
    count = edges.size - 1
    step = (edges[-1] - edges[0]) / count
    start = math.floor((points.min() - edges[0]) / step) - MARGIN
    stop = math.ceil((points.max() - edges[0]) / step) + MARGIN
    if periodic:
        stop = min(stop, start + count)
    else:
        start, stop = max(start, 0), min(stop, count)
    return np.arange(start, stop) % count, edges[0] + step * np.arange(start, stop + 1)
