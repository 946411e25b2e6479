import numpy as np
import pyproj
import pytest

from fluxwatch.core.grid import WRF_EARTH_RADIUS, Grid, lambert_projection, rotate
from fluxwatch.core.units import EARTH_RADIUS


def lambert(lon, lat, parallels=(30, 60)):
    return Grid.from_centre(lambert_projection(parallels, lon - 10, lat), (lon, lat), (12, 9), 50e3)


def test_a_global_grid_has_the_area_of_the_earth():
    grid = Grid.from_box(-180, -90, 180, 90, 2.5)
    assert grid.circles_the_earth
    assert grid.area.sum() == pytest.approx(4 * np.pi * EARTH_RADIUS**2, rel=1e-12)


@pytest.mark.parametrize(("lon", "lat", "parallels"), [(10, 45, (30, 60)), (179, -20, (-15, -40))])
def test_lambert_areas_are_those_of_the_geodesic_polygons(lon, lat, parallels):
    grid = lambert(lon, lat, parallels)
    sphere = pyproj.Geod(a=WRF_EARTH_RADIUS, f=0)
    corner_lon, corner_lat = (corner.reshape(-1, 4) for corner in grid.corners)
    areas = [
        sphere.polygon_area_perimeter(*ring)[0] for ring in zip(corner_lon, corner_lat, strict=True)
    ]
    np.testing.assert_allclose(grid.area.ravel(), areas, rtol=2e-5)
    assert abs(grid.area.mean() / 50e3**2 - 1) > 0.01


def test_a_box_across_the_dateline_takes_either_convention():
    grid = Grid.from_box(170, -20, -170, -10, 1)
    np.testing.assert_allclose(grid.area, Grid.from_box(-10, -20, 10, -10, 1).area)
    inside = grid.contains(np.array([175.0, -175, 185, 0, 169]), np.full(5, -15.0))
    assert inside.tolist() == [True, True, True, False, False]


def test_lambert_longitudes_do_not_jump_at_the_dateline():
    assert np.ptp(lambert(179.5, 50).centres[0]) < 12


@pytest.mark.parametrize(("lat", "parallels"), [(45, (30, 60)), (-25, (-15, -40))])
def test_rotation_turns_the_x_axis_into_its_true_heading(lat, parallels):
    grid = lambert(20, lat, parallels)
    lon, lat = grid.centres
    heading, *_ = pyproj.Geod(a=1, f=0).inv(lon[4, 5], lat[4, 5], lon[4, 6], lat[4, 6])
    east, north = rotate(np.ones(grid.shape), np.zeros(grid.shape), grid.rotation)
    assert np.degrees(np.arctan2(east[4, 5], north[4, 5])) == pytest.approx(heading, abs=0.05)


def test_edges_must_ascend():
    with pytest.raises(ValueError, match="ascending"):
        Grid(np.array([0.0, 1]), np.array([1.0, 0]))
