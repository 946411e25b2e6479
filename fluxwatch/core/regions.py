"""Polygons as shares of a grid's cells."""

from collections.abc import Iterable, Iterator

import numpy as np
import shapely
from shapely import affinity

from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid


def in_every_turn(polygon: shapely.Geometry) -> list[shapely.Geometry]:
    """Return a polygon a turn to the west, as it is, and a turn to the east."""
    return [affinity.translate(polygon, turn) for turn in (-360, 0, 360)]


def near(polygons: Iterable[shapely.Geometry], grid: Grid) -> Iterator[shapely.Geometry]:
    """Yield each polygon's part around a grid, in the grid's turn and joined at the dateline."""
    lon, lat = grid.nodes
    view = shapely.box(lon.min() - 1, lat.min() - 1, lon.max() + 1, lat.max() + 1)
    for polygon in polygons:
        if parts := [
            one.intersection(view) for one in in_every_turn(polygon) if one.intersects(view)
        ]:
            yield shapely.union_all(parts)


def region_shares(
    polygons: list[shapely.Geometry], grid: Grid, land: Iterable[shapely.Geometry] = ()
) -> tuple[Floats, Floats]:
    """Return each polygon's share of each cell ``[region, y, x]``, and how much of it they hold.

    Polygons are in degrees, in either convention of longitude. Nearly all sources are on ``land``,
    so a cell on a coast is shared by its land: by plain area, Fiji would lose 29 % to the sea.
    """
    cells = shapely.polygons(np.stack(grid.corners, axis=-1).reshape(-1, 4, 2))
    tree, cell_area = shapely.STRtree(cells), shapely.area(cells)
    finest, dry = np.sqrt(cell_area.min()) / 500, cells.copy()
    if not (ground := shapely.union_all(list(near(land, grid)))).is_empty:
        coast = tree.query(ground.boundary, predicate="intersects")
        dry[coast] = shapely.intersection(cells[coast], ground)
    shares, inside = np.zeros((len(polygons), grid.size)), np.zeros(len(polygons))
    for number, polygon in enumerate(polygons):
        # A survey's every bend would be walked again for each cell that the border cuts.
        for moved in in_every_turn(shapely.simplify(polygon, min(finest, polygon.length / 1e5))):
            inner = tree.query(moved, predicate="contains_properly")
            cut = np.setdiff1d(tree.query(moved, predicate="intersects"), inner)
            pieces = shapely.intersection(cells[cut], moved)
            area, on_land = (
                shapely.area(pieces),
                shapely.area(shapely.intersection(pieces, dry[cut])),
            )
            by_land = on_land / np.maximum(shapely.area(dry[cut]), 1e-30)
            shares[number, inner] += 1.0
            shares[number, cut] += np.where(on_land > 0, by_land, area / cell_area[cut])
            inside[number] += (cell_area[inner].sum() + area.sum()) / polygon.area
    return shares.reshape(len(polygons), *grid.shape), inside
