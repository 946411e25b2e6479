from dataclasses import replace

import numpy as np
import pytest

from fluxwatch.core.fields import Field, Weather
from fluxwatch.core.grid import Grid, lambert_projection
from fluxwatch.core.windows import HOUR
from fluxwatch.transport.air import DAY_DEPTH, NIGHT_DEPTH, Air
from fluxwatch.transport.mesh import Mesh
from tests.made_up import NOON

GRID = Grid.from_box(-10, 40, 10, 50, 1)
MESH = Mesh(Grid.from_box(-1, 44, 1, 46, 0.5))
LEVELS = np.linspace(1000e2, 100e2, 91)[:, None, None]


def on_levels(values):
    return Field(GRID, values * np.ones((91, *GRID.shape)), LEVELS)


def flat(value):
    return Field(GRID, np.full(GRID.shape, value))


WESTERLY = Weather(NOON, on_levels(3.0), on_levels(0.0), flat(1000e2))


def test_the_weathers_own_mixing_depth_is_used():
    air = Air.from_weather(replace(WESTERLY, mixing_depth=flat(777.0)), MESH)
    assert air.mixing_source == "weather"
    np.testing.assert_allclose(air.mixing_depth, 777)


@pytest.mark.parametrize(("at_ground", "least", "most"), [(300.0, 1200, 1700), (290.0, 30, 60)])
def test_the_depth_is_diagnosed_under_an_inversion_and_on_a_cold_night(at_ground, least, most):
    potential = np.where(LEVELS > 840e2, 300.0, 306.0)  # mixed up to 1.5 km
    temperature = on_levels(potential * (LEVELS / 1000e2) ** (2 / 7))
    air = Air.from_weather(
        replace(WESTERLY, temperature=temperature, surface_temperature=flat(at_ground)), MESH
    )
    assert air.mixing_source == "diagnosed"
    assert least <= air.mixing_depth.mean() <= most


def test_without_temperature_a_default_follows_the_sun():
    day, night = (Air.from_weather(replace(WESTERLY, time=NOON + h * HOUR), MESH) for h in (1, 13))
    assert day.mixing_source == "default"
    np.testing.assert_allclose(
        [day.mixing_depth.mean(), night.mixing_depth.mean()], [DAY_DEPTH, NIGHT_DEPTH], rtol=1e-3
    )


def test_water_vapour_is_not_counted_as_air():
    dry, moist = (
        Air.from_weather(replace(WESTERLY, humidity=on_levels(q)), MESH) for q in (0.0, 0.01)
    )
    np.testing.assert_allclose(moist.column_mass / dry.column_mass, 0.99, rtol=1e-6)


def test_a_westerly_follows_its_parallel_across_a_turned_grid():
    grid = Grid.from_centre(lambert_projection((30, 60), -30, 45), (0, 45), (3, 3), 10e3)
    air = Air.from_weather(WESTERLY, Mesh(grid))
    lon, lat = grid.unproject(
        grid.x[1] + 100.0 * air.u[0, 1, 1], grid.y[1] + 100.0 * air.v[0, 1, 1]
    )
    assert air.v[0, 1, 1] > 1
    assert lon > 3e-3
    assert lat == pytest.approx(45, abs=1e-5)
