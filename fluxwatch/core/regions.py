"""Polygons as shares of a grid's cells."""

import numpy as np
import shapely
from shapely import affinity

from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid


def in_every_turn(polygon: shapely.Geometry) -> list[shapely.Geometry]:
    """Return a polygon a turn to the west, as it is, and a turn to the east."""
    return [affinity.translate(polygon, turn) for turn in (-360, 0, 360)]


def region_shares(polygons: list[shapely.Geometry], grid: Grid) -> tuple[Floats, Floats]:
    """Return each polygon's share of each cell ``[region, y, x]``, and how much of it they hold.

    Polygons are in degrees, in either convention of longitude.
    """
    cells = shapely.polygons(np.stack(grid.corners, axis=-1).reshape(-1, 4, 2))
    tree, cell_area = shapely.STRtree(cells), shapely.area(cells)
    finest = np.sqrt(cell_area.min()) / 500
    shares = np.zeros((len(polygons), grid.size))
    for row, polygon in zip(shares, polygons, strict=True):
        # A survey's every bend would be walked again for each cell that the border cuts.
        for moved in in_every_turn(shapely.simplify(polygon, min(finest, polygon.length / 1e5))):
            inner = tree.query(moved, predicate="contains_properly")
            cut = np.setdiff1d(tree.query(moved, predicate="intersects"), inner)
            row[inner] += 1.0
            row[cut] += shapely.area(shapely.intersection(cells[cut], moved)) / cell_area[cut]
    inside = np.einsum("rc,c->r", shares, cell_area) / shapely.area(np.array(polygons, object))
    return shares.reshape(-1, *grid.shape), inside
