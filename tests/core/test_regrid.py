import numpy as np
import pytest
import shapely

from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid, lambert_projection
from fluxwatch.core.interpolate import levels_on, surface_on
from fluxwatch.core.regions import region_shares
from fluxwatch.core.regrid import overlaps, regrid


def lambert(lon, cells, step):
    return Grid.from_centre(lambert_projection((30, 60), lon - 8, 45), (lon, 45), cells, step)


def noisy(grid, seed=0):
    return Field(grid, np.random.default_rng(seed).lognormal(size=grid.shape))


def test_pieces_equal_those_of_a_geometry_library():
    rng, grid = np.random.default_rng(0), Grid.from_box(0, 0, 4, 4, 1)
    angle = np.sort(rng.uniform(0, 2 * np.pi, (60, 4)))
    centre, radius = rng.uniform(-0.5, 4.5, (2, 60, 1)), rng.uniform(0.1, 2, (60, 1))
    lon, lat = centre + radius * [np.cos(angle), np.sin(angle)]
    pieces, areas = overlaps(lon, lat, grid), np.zeros((60, 16))
    areas[pieces.polygon, pieces.cell] = pieces.share_of_cell
    cells = shapely.polygons(np.stack(grid.corners, -1).reshape(-1, 4, 2))
    expected = shapely.area(
        shapely.intersection(shapely.polygons(np.stack([lon, lat], -1))[:, None], cells)
    )
    np.testing.assert_allclose(areas, expected, atol=1e-11)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (Grid.from_box(8, 43, 12, 47, 0.1), Grid.from_box(5, 40, 15, 50, 0.7)),
        (Grid.from_box(8, 43, 12, 47, 2), lambert(10, (40, 40), 27e3)),
        (lambert(10, (9, 9), 10e3), Grid.from_box(5, 40, 15, 50, 0.25)),
        (lambert(180, (9, 9), 10e3), Grid.from_box(175, 40, -175, 50, 0.25)),
        (Grid.from_box(-182, 43, -178, 47, 0.1), lambert(180, (40, 40), 27e3)),
    ],
)
def test_mass_is_kept(source, target):
    flux = noisy(source)
    assert (regrid(flux, target) * target.area).sum() == pytest.approx(
        (flux.values * source.area).sum(), rel=1e-10
    )


def test_a_uniform_flux_stays_uniform():
    source, target = Grid.from_box(-180, -90, 180, 90, 1), lambert(10, (20, 20), 27e3)
    np.testing.assert_allclose(regrid(Field(source, np.ones(source.shape)), target), 1, rtol=1e-3)


@pytest.mark.parametrize("west", [-180, 0])
@pytest.mark.parametrize("box", [(170.3, 0, -169.7, 5), (-9.7, 0, 10.3, 5)])
def test_the_seam_of_a_global_grid_leaves_no_trace(west, box):
    source, target = Grid.from_box(west, -90, west + 360, 90, 0.5), Grid.from_box(*box, 1)
    field = Field(source, 2 + np.sin(np.radians(9 * source.centres[0])))
    expected = 2 + np.sin(np.radians(9 * target.centres[0]))
    np.testing.assert_allclose(regrid(field, target), expected, atol=3e-3)
    np.testing.assert_allclose(surface_on(field, target), expected, atol=3e-3)


def test_the_flux_is_zero_where_the_source_stops():
    source = Grid.from_box(0, 0, 1.5, 3, 0.5)
    flux = regrid(Field(source, np.ones(source.shape)), Grid.from_box(0, 0, 3, 3, 1))
    np.testing.assert_allclose(flux, [[1, 0.5, 0]] * 3, atol=1e-12)


def test_levels_below_the_ground_are_ignored():
    grid = Grid.from_box(0, 0, 2, 2, 1)
    levels = np.array([1000e2, 850e2, 700e2])[:, None, None]
    field = Field(grid, np.array([999.0, 10, 20])[:, None, None] * np.ones((3, 2, 2)), levels)
    wanted = np.array([890e2, 775e2, 500e2])[:, None, None] * np.ones((3, 2, 2))
    np.testing.assert_allclose(
        levels_on(field, grid, wanted, np.full((2, 2), 900e2))[:, 0, 0], [10, 15, 20]
    )


def test_regions_share_out_cells_on_both_sides_of_the_dateline():
    grid = Grid.from_box(178, 0, -178, 2, 1)
    islands = shapely.MultiPolygon([shapely.box(179.5, 0, 180, 1), shapely.box(-180, 0, -179, 1)])
    shares, inside = region_shares([islands, shapely.box(176, 1, 180, 2)], grid)
    np.testing.assert_allclose(shares, [[[0, 0.5, 1, 0], [0] * 4], [[0] * 4, [1, 1, 0, 0]]])
    np.testing.assert_allclose(inside, [1, 0.5])
