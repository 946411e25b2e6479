from datetime import date

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import Window
from fluxwatch.transport.canopy import CLASSES, Land, isoprene, soil_no, sun_above

UG_PER_HOUR, NG_OF_N = 1e-9 / 3600, 1e-12 * 46.006 / 14.007
OAKS = "broadleaf_deciduous_temperate_trees"


def land(leaf_area=5.0, **shares):
    return Land.of(shares, np.full((1, 1), leaf_area))


def at_noon(ground, kelvin=303.0, mean_kelvin=297.0, passed=0.6, mean_photons=400.0):
    """Give the first hour a sun at 60 degrees, and the others what makes the day's means."""

    def day(first, mean):
        return np.array([first, *[(24 * mean - first) / 23] * 23])[:, None, None]

    height = np.sin(np.radians(60))
    sunlight = day(3000 * height * passed, mean_photons) / 2.1
    flux = isoprene(ground, day(kelvin, mean_kelvin), sunlight, np.full((24, 1, 1), 1361 * height))
    return flux[0, 0, 0] / UG_PER_HOUR


def test_standard_conditions_give_the_emission_factor():
    assert at_noon(land(**{OAKS: 1})) == pytest.approx(10_000, rel=0.003)
    assert at_noon(land(warm_grass=1)) == pytest.approx(200, rel=0.003)


@pytest.mark.parametrize(
    ("change", "ratio"),
    [
        ({"kelvin": 313.0}, 1.75 / 1.0040),  # the optimum
        ({"kelvin": 316.0, "mean_kelvin": 302.0}, 1.75 * 1.4918 / 1.0040),
        ({"passed": 0.3}, 0.657 / 1.152),
        ({"mean_photons": 600.0}, 1.2996 / 1.152),
    ],
)
def test_responses_worked_from_the_equations(change, ratio):
    forest = land(**{OAKS: 1})
    assert at_noon(forest, **change) / at_noon(forest) == pytest.approx(ratio, rel=1e-3)


def test_the_leaves_stand_on_the_ground_that_plants_cover():
    whole = at_noon(land(**{OAKS: 1}))
    assert at_noon(land(2.5, **{OAKS: 0.5}, water=0.5)) == pytest.approx(whole / 2)
    assert at_noon(land(1.0, **{OAKS: 1})) / whole == pytest.approx(0.4472, rel=1e-3)
    assert at_noon(land(0.0, **{OAKS: 1})) == at_noon(land(1.0, water=1)) == 0


def test_a_rain_forest_has_the_flux_that_towers_measure():
    above = sun_above(Window.of_day(date(2024, 9, 1)), Grid.from_box(-0.5, -3, 0.5, -2, 1))
    temperature = 299 - 4 * np.cos(np.pi * (np.arange(24) - 1.5) / 12)[:, None, None]
    flux = isoprene(land(evergreen_broadleaf_forests=1), temperature, 0.55 * above, above)
    milligrams = flux.ravel() / UG_PER_HOUR / 1000
    assert 4 < milligrams.max() < 10
    assert milligrams.argmax() in (12, 13)
    assert not milligrams[:5].any()


def test_soil_no_worked_from_the_equations():
    kelvin = 273.15 + np.array([-5.0, 5, 20, 30, 40])[:, None, None]
    bare = soil_no(land(0.0, croplands=1), kelvin).ravel() / NG_OF_N
    assert_allclose(bare, 0.57 * np.array([0, 1.4, 7.846, 21.977, 21.977]), rtol=1e-4)
    assert_allclose(soil_no(land(4.0, croplands=1), kelvin).ravel() / NG_OF_N, 0.5438 * bare, 1e-4)


def test_the_classes_shares_of_a_flux():
    mixed = land(**{OAKS: 0.1}, cool_grass=0.5, water=0.4)
    assert {name: one.item() for name, one in mixed.by_class("nmvoc").items()} == pytest.approx(
        {OAKS: 1000 / 1400, "cool_grass": 400 / 1400}
    )
    assert mixed.by_class("nox")[OAKS] == pytest.approx(0.036 / 0.246)
    assert land(water=1).by_class("nox") == {}
    assert all(land(**{name: 1}).cover <= 1 + 1e-9 for name in CLASSES)
