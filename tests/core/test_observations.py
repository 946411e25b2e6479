import json
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from fluxwatch.core.averaging import super_observations
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations
from fluxwatch.core.regrid import overlaps
from fluxwatch.core.selection import repeated_later, withheld, within_solar_hours
from fluxwatch.core.units import PPB, UnitError, mole_fraction_scale
from fluxwatch.core.windows import HOUR, Window
from tests.made_up import NOON, columns, points

CELLS = Grid.from_box(0, 0, 2, 2, 1)


def squares(lon, lat, size, **more):
    pixels = columns(lon, lat, **more)
    return replace(
        pixels,
        corner_lon=pixels.lon[:, None] + size / 2 * np.array([-1, 1, 1, -1]),
        corner_lat=pixels.lat[:, None] + size / 2 * np.array([-1, -1, 1, 1]),
    )


def averaged(pixels):
    return super_observations(pixels, CELLS, correlation=0.55, floor=4.5 * PPB)


def test_a_hundred_pixels_give_twelve_ppb_and_twice_as_many_little_less():
    lon, lat = np.mgrid[0.05:1:0.1, 0.05:1:0.1].reshape(2, -1)
    pixels = squares(lon, lat, 0.1)
    once, twice = averaged(pixels), averaged(Observations.join([pixels, pixels]))
    assert once.count == pytest.approx([100])
    assert once.error / PPB == pytest.approx([12.04], abs=0.005)
    assert twice.error / PPB == pytest.approx([12.02], abs=0.005)


def test_a_pixel_in_four_cells_weighs_no_more_than_one():
    parts = super_observations(squares(1.0, 1.0, 0.5), CELLS, correlation=0.55, floor=0)
    assert (parts.error**-2).sum() == pytest.approx((15 * PPB) ** -2)


def test_pixels_weigh_by_their_area_in_the_cell_and_orbits_stay_apart():
    pixels = squares([0.3, 1.0, 0.5], 0.5, 0.2, value=[1900, 1930, 2000], site=["a", "a", "b"])
    result = averaged(pixels)
    assert result.site.tolist() == ["a", "a", "b"]
    np.testing.assert_allclose(result.value / PPB, [1910, 1930, 2000])
    np.testing.assert_allclose(result.weights.sum(axis=1), 1)
    assert (result.time == NOON).all()


def test_no_pixels_give_no_super_observations():
    assert len(averaged(Observations.none())) == 0


@pytest.mark.real
def test_gridding_equals_harp_and_cdo(samples):
    case = json.loads((samples / "reference/gridding_area_weighted.json").read_text())
    case = {name: np.array(values, float) for name, values in case.items()}
    grid, lon, lat = (
        Grid(case["lon_edges"], case["lat_edges"]),
        case["pixel_lon_corners"],
        case["pixel_lat_corners"],
    )
    pixels = replace(
        columns(lon[:, 0], lat[:, 0], value=case["pixel_value"]), corner_lon=lon, corner_lat=lat
    )
    means = super_observations(pixels, grid, 0.55, 0).value / PPB
    seen, pieces = ~np.isnan(case["harp_mean"]), overlaps(lon, lat, grid)
    np.testing.assert_allclose(means, case["harp_mean"][seen], rtol=0, atol=1e-3)
    np.testing.assert_allclose(means, case["cdo_mean"][seen], rtol=0, atol=0.02)
    weights = np.bincount(pieces.cell, pieces.share_of_cell, grid.size)
    np.testing.assert_allclose(weights, case["harp_weight"].ravel(), rtol=0, atol=1e-6)


def test_the_order_does_not_depend_on_that_of_the_files():
    parts = [points([3, 1], 0, site=["b", "a"]), columns([2, 2], [1, 0], site="c")]
    one, other = Observations.join(parts).sorted(), Observations.join(parts[::-1])[::-1].sorted()
    for name, values in one.arrays().items():
        np.testing.assert_array_equal(values, other.arrays()[name])


@pytest.mark.parametrize("origin", [0, -3])
def test_every_instant_lies_in_exactly_one_window(origin):
    windows = [
        w
        for day in (date(2019, 3, 31), date(2019, 4, 1))
        for w in Window.of_day(day, origin).split(6)
    ]
    times = np.arange(windows[0].start, windows[-1].end, np.timedelta64(2, "m"))
    assert (sum(window.contains(times).astype(int) for window in windows) == 1).all()
    assert windows[4].start == np.datetime64("2019-04-01") + origin * HOUR


def test_solar_hours_follow_longitude_and_may_span_midnight():
    samples = points([0, 45, 90, 180, -180, -15], 0)
    assert within_solar_hours(samples, 12, 17).tolist() == [True, True, False, False, False, False]
    assert within_solar_hours(samples, 22, 4).tolist() == [False, False, False, True, True, False]


def test_a_new_site_does_not_change_which_others_are_withheld():
    sites = np.array([f"site {n}" for n in range(1000)])
    chosen = withheld(sites, 0.2, seed=0)
    assert 0.16 < chosen.mean() < 0.24  # three standard errors
    assert (withheld(sites[::3], 0.2, seed=0) == chosen[::3]).all()


def test_a_later_table_replaces_a_sample_but_a_flask_pair_or_a_second_inlet_stays():
    first = points(0, 0, height=[10, 50, 50])
    assert repeated_later([first, points(0, 0, value=1901)]).tolist() == [True, False, False, False]


def test_units_are_read_in_their_usual_spellings_and_never_guessed():
    assert [mole_fraction_scale(u) for u in ("PPB", "µmol/mol", "mol mol-1 dry")] == [1e-9, 1e-6, 1]
    for unit in ("", "kg/kg", "ug/m3"):
        with pytest.raises(UnitError):
            mole_fraction_scale(unit)
