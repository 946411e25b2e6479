import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fluxwatch.core.sun import unclouded
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.transport.biosphere import CLASSES, TABLES, Vegetation, vprm

# The leaves are out from an EVI of 0.1 + 0.55 x 0.6 = 0.43.
INDICES = {"evi": 0.5, "evi_min": 0.1, "evi_max": 0.7}
INDICES |= {"lswi": 0.2, "lswi_min": -0.1, "lswi_max": 0.5}


def fluxes(cover, celsius, light=0.0, table="us", **indices):
    """Return the uptake and the respiration of one cell in umol m-2 s-1."""
    fraction = np.array([cover.get(name, 0.0) for name in CLASSES])[:, None, None]
    maps = {name: np.full((7, 1, 1), value) for name, value in (INDICES | indices).items()}
    weather = np.full((1, 1), celsius + 273.15), np.full((1, 1), light)
    parts = vprm(Vegetation(fraction, **maps), TABLES[table], *weather)
    return [part.item() / 44.009e-9 for part in parts]


# At the best temperature and a light of R0, the uptake is lambda x Pscale x Wscale x EVI x R0 / 2.
# Wscale is 1.2 / 1.5, or for shrub and grass 0.3 / 0.6. Pscale is 1, or else 1.2 / 2.
@pytest.mark.parametrize(
    ("name", "celsius", "light", "evi", "uptake"),
    [
        ("evergreen", 20, 261, 0.5, 13.00824),  # 0.2492 x 1 x 0.8 x 0.5 x 130.5
        ("evergreen", 20, 261, 0.4, 10.406592),  # 0.2492 x 1 x 0.8 x 0.4 x 130.5
        ("deciduous", 20, 324, 0.44, 9.8594496),  # 0.1729 x 1 x 0.8 x 0.44 x 162
        ("deciduous", 20, 324, 0.42, 5.6467757),  # 0.1729 x 0.6 x 0.8 x 0.42 x 162
        ("mixed", 20, 206, 0.5, 10.5266),  # 0.2555 x 1 x 0.8 x 0.5 x 103
        ("shrub", 20, 363, 0.5, 3.96396),  # 0.08736 x 1 x 0.5 x 0.5 x 181.5
        ("shrub", 20, 363, 0.4, 1.9027008),  # 0.08736 x 0.6 x 0.5 x 0.4 x 181.5
        ("savanna", 20, 682, 0.5, 9.337944),  # 0.1141 x 0.6 x 0.8 x 0.5 x 341
        ("crop", 22, 757, 0.5, 23.20962),  # 0.1533 x 1 x 0.8 x 0.5 x 378.5
        ("grass", 18, 157, 0.5, 1.5701963),  # 0.13335 x 0.6 x 0.5 x 0.5 x 78.5
        ("evergreen", 20, 783, 0.5, 19.51236),  # three times the light gives half as much again
        ("evergreen", 20, 0, 0.5, 0),
        ("evergreen", 20, 261, -0.1, 0),
    ],
)
def test_uptake_of_each_class(name, celsius, light, evi, uptake):
    assert fluxes({name: 1}, celsius, light, evi=evi)[0] == pytest.approx(-uptake)


# For crops at 10 degrees: 5 x -30 / (5 x -30 - 12 x 12).
@pytest.mark.parametrize(
    ("celsius", "scale"), [(-5, 0), (4, 0), (10, 150 / 294), (30, 250 / 314), (41, 0)]
)
def test_temperature_scale(celsius, scale):
    assert fluxes({"crop": 1}, celsius, 757)[0] == pytest.approx(-23.20962 * scale)


def test_grass_whose_water_never_varies_takes_up_nothing():
    assert fluxes({"grass": 1}, 18, 157, lswi_min=0.2, lswi_max=0.2)[0] == 0


@pytest.mark.parametrize(("celsius", "respiration"), [(10, 2.677), (-2, 0.5206), (-10, 0)])
def test_respiration_stops_in_a_hard_frost(celsius, respiration):
    assert fluxes({"evergreen": 1}, celsius, table="europe")[1] == pytest.approx(respiration)


def test_classes_add_by_their_fractions():
    # 0.5 x 13.00824 + 0.25 x 0.1729 x 0.4 x 261 x 324 / 585, and 20 x (0.16505 + 0.08145).
    assert fluxes({"evergreen": 0.5, "deciduous": 0.25}, 20, 261) == pytest.approx(
        [-9.003456, 4.93]
    )


WRF = {
    "us": """
        261 324 206 363 682 757 157
        0.2492 0.1729 0.2555 0.08736 0.1141 0.1533 0.13335
        0.3301 0.3258 0.3422 0.0239 0.0049 0.2680 0.0269
        0 0 0 0 0 0 0""",
    "europe": """
        270.2 271.4 236.6 363 682 690.3 229.1
        0.3084 0.1955 0.2856 0.0874 0.1141 0.1350 0.1748
        0.1797 0.1495 0.2258 0.0239 0.0049 0.1699 0.0881
        0.8800 0.8233 0.4321 0 0 -0.0144 0.5843""",
    "tropics": """
        501 324 206 303 682 646 157
        0.2101 0.1729 0.2555 0.0874 0.1141 0.1209 0.1334
        0.1601 0.3258 0.3422 0.0239 0.0049 0.0043 0.0269
        0 0 0 0 0 0 0""",
}


@pytest.mark.parametrize("name", WRF)
def test_tables_are_those_of_wrf(name):
    table = TABLES[name]
    fitted = table.half_saturation, table.efficiency, table.alpha, table.beta
    assert_array_equal(np.ravel(fitted), np.array(WRF[name].split(), float))
    assert_array_equal(table.t_min, [0, 0, 0, 2, 2, 5, 2])
    assert_array_equal(table.t_opt, [20, 20, 20, 20, 20, 22, 18])
    assert_array_equal(table.t_max, 40)


def sunlight(start, hours, lon, lat):
    start = np.datetime64(start, "ms")
    return unclouded(
        Window(start, start + hours * HOUR), np.array(lon, float), np.array(lat, float)
    )


@pytest.mark.parametrize(
    ("start", "hours", "lon", "lat", "watts"),
    [
        ("2024-03-20", 24, 0, 0, 436.6),  # 1361 / pi / 0.9961 AU squared
        ("2024-06-20", 24, 0, 90, 524.2),  # 1361 x sin 23.44 / 1.0162 squared
        ("2024-12-21", 24, 0, -90, 559.5),  # at 0.9837 AU
        ("2024-12-21", 24, 0, 70, 0),
        ("2024-06-20T04:02", 0, 120, 23.44, 1318.0),  # overhead
        ("2024-06-20T04:02", 0, -60, 23.44, 0),
    ],
)
def test_sunlight_above_the_air(start, hours, lon, lat, watts):
    assert sunlight(start, hours, [lon], [lat]) == pytest.approx([watts], rel=2e-3)


def test_noon_comes_sixteen_minutes_early_in_november():
    before, after = (sunlight(f"2024-11-03T{at}", 1, [0], [50]) for at in ("08:43:33", "13:43:33"))
    assert_allclose(before, after, rtol=5e-3)
