"""Latitudes and longitudes in any order and convention, as an ascending grid."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fluxwatch.adapters.weather.records import UnusableError
from fluxwatch.core.arrays import Floats, Ints
from fluxwatch.core.grid import Grid, edges_from_centres, wrap_longitude


@dataclass(frozen=True)
class Axes:
    """A grid centred on a file's points, and where the file keeps each row and column of it."""

    grid: Grid
    rows: Ints
    columns: Ints

    @classmethod
    def from_points(cls, lon: Floats, lat: Floats, path: Path) -> Axes:
        """Put the coordinates of the file at ``path`` in order."""
        lat, rows = np.unique(lat.astype(np.float64), return_index=True)
        lon, columns = np.unique(wrap_longitude(lon.astype(np.float64)), return_index=True)
        # A region begins after the widest gap. Rounding lets all gaps of a global grid tie.
        first = np.diff(lon, prepend=lon[-1] - 360.0).round(3).argmax()
        lon = np.concatenate([lon[first:], lon[:first] + 360.0])
        for points in (lon, lat):
            steps = np.diff(points)
            if steps.size == 0 or not np.allclose(steps, steps.mean(), rtol=0.01):
                raise UnusableError(
                    path,
                    "its points do not form an evenly spaced grid of at least 2 by 2",
                    "Request an area on a regular latitude-longitude grid",
                )
        grid = Grid(edges_from_centres(lon), edges_from_centres(lat))
        return cls(grid, rows, np.roll(columns, -first))
