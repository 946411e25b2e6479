from datetime import date

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from fluxwatch.adapters.land import LandMaps, summarise
from fluxwatch.adapters.netcdf import open_netcdf
from fluxwatch.adapters.weather.wrf import wrf_contents
from fluxwatch.core.grid import Grid
from fluxwatch.errors import InputError
from fluxwatch.transport.canopy import CLASSES
from tests.adapters.flux_files import GRID, even, stamps, write

DAY = date(2022, 7, 15)
WHOLE = Grid.from_box(10, 40, 14, 43, 5)  # one cell
MONTHS = even(np.arange(1, 13) / 2, "1", ("month",))
CROPS = even(12, "1")


def read(*paths, day=DAY, grid=WHOLE):
    land, _, notes = LandMaps(paths, grid).on(day)
    means = np.average(land.shares, (1, 2), grid.area * np.ones_like(land.shares))
    shares = {name: one for name, one in zip(CLASSES, means, strict=True) if one}
    return shares, np.average(land.leaf_area, weights=grid.area), " ".join(notes)


def columns(*values):
    return ("lat", "lon"), np.tile(values, (3, 1))


def test_a_map_of_classes_becomes_shares(tmp_path):
    path = write(tmp_path / "a.nc", LC_Type1=columns(0, 17, 2, 255), lai=MONTHS)
    shares, leaves, notes = read(path)
    assert shares == pytest.approx({"water": 0.5, "evergreen_broadleaf_forests": 0.25})
    assert (leaves, notes) == (pytest.approx(3.5), "")
    assert "25.0% of the domain has leaves but no land cover" in read(path, grid=GRID)[2]


@pytest.mark.parametrize(
    "cover",
    [
        {"Land_Cover_Type_1_Percent": even(100 * np.eye(17)[8], "percent in integers", ("n",))},
        {"land_cover_fraction": even(np.eye(17)[7], "1", ("n",))},
        {"land_cover": even([0, 1], "1", ("n",)), "n": [12, 8]},
        {"land_cover": even([1, 0], "1", ("n",)), "n": ["Woody Savannas", "Water"]},
        {"igbp": even([12, 8, 1], "1"), "time": stamps([0, 730, 1830], "days since 2020-01-01")},
    ],
)
def test_layouts_of_cover(tmp_path, cover):
    paths = write(tmp_path / "a.nc", **cover), write(tmp_path / "b.nc", lai=MONTHS)
    assert read(*paths)[0] == pytest.approx({"woody_savannas": 1})


def test_the_cover_of_the_nearest_stated_year_is_used(tmp_path):
    codes = {"any.nc": 12, "cover_2010.nc": 13, "cover_2020.nc": 10}
    paths = [write(tmp_path / name, igbp=even(code, "1")) for name, code in codes.items()]
    assert list(read(*paths, write(tmp_path / "lai.nc", lai=MONTHS))[0]) == ["grasslands"]


def test_the_months_of_any_year_join_at_new_year(tmp_path):
    path = write(tmp_path / "a.nc", igbp=CROPS, lai=MONTHS)
    assert read(path, day=date(2031, 1, 1))[1] == pytest.approx((14 * 6 + 17 * 0.5) / 31)


def test_dated_leaves_on_another_grid_serve_their_own_time(tmp_path):
    fine = Grid.from_box(9, 39, 15, 44, 0.25)
    time = stamps([0, 30], "days since 2022-06-01")
    own = write(tmp_path / "own.nc", grid=fine, LAI=even([1, 2], "1", grid=fine), time=time)
    usual = write(tmp_path / "usual.nc", igbp=CROPS, lai=MONTHS)
    assert read(own, usual, day=date(2022, 7, 1))[1:] == (pytest.approx(1.5), "")
    assert read(own, usual, day=date(2022, 2, 15))[1:] == (pytest.approx(1), "")
    cover = write(tmp_path / "cover.nc", igbp=CROPS)
    assert "those for 2022-07-01 were used" in read(own, cover, day=date(2025, 7, 1))[2]


def test_gaps_in_the_leaves(tmp_path):
    values = np.tile([4, 4, 25.4, np.nan], (12, 3, 1))
    values[6, :, 0] = np.nan  # June's cloud-free map fills July's
    path = write(tmp_path / "a.nc", igbp=CROPS, lai=(("month", "lat", "lon"), values))
    _, leaves, notes = read(path, day=date(2022, 7, 1), grid=GRID)
    assert leaves == pytest.approx(2)
    assert "25.0% of the domain has plants but no leaf area" in notes
    assert summarise(path).rejected == {"missing_value": 39}
    assert "no seasons" in read(write(tmp_path / "b.nc", igbp=CROPS, lai=even(2, "1")))[2]


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"igbp": CROPS}, "give no leaf area"),
        ({"height": CROPS}, "holds no land_cover"),
        ({"igbp": even(130, "1"), "lai": MONTHS}, "unknown class 130"),
        ({"igbp": even(3, "1", flag_meanings="water grass crop"), "lai": MONTHS}, "not IGBP's"),
        ({"igbp": even([60, 40], "1", ("n",)), "lai": MONTHS}, "more than one"),
        ({"igbp": CROPS, "lai": even(45, "1")}, "between 0 and 15"),
        ({"igbp": CROPS, "lai": even([1, 2], "1", ("band",))}, "axis 'band'"),
        ({"igbp": CROPS, "lai": MONTHS, "attrs": {"MMINLU": "NLCD40"}}, "those of NLCD40"),
    ],
)
def test_bad_files(tmp_path, variables, cause):
    with pytest.raises(InputError, match=cause):
        read(write(tmp_path / "a.nc", **variables))


def test_two_maps_of_one_time_and_too_small_a_map(tmp_path):
    paths = [write(tmp_path / name, igbp=CROPS, lai=MONTHS) for name in ("a.nc", "b.nc")]
    with pytest.raises(InputError, match="same time"):
        read(*paths)
    with pytest.raises(InputError, match="does not cover"):
        read(paths[0], grid=Grid.from_box(10, 40, 20, 43, 1))


def own_grid(path):
    with open_netcdf(path) as dataset:
        return wrf_contents(path, dataset).records[0].grid


@pytest.mark.real
def test_geogrids_land(samples):
    path = samples / "gridded/wrf/geo_em.d01_yunnan.nc"
    fractions = summarise(path).details["fractions"]
    assert_allclose([fractions["croplands"], fractions["urban"]], [0.1088, 0.00193], 1e-3)
    land, _, notes = LandMaps([path], own_grid(path)).on(DAY)
    with xr.open_dataset(path) as data:
        assert_allclose(land.shares[11], data.LANDUSEF[0, 11], atol=0.005)
        assert_allclose(land.leaf_area, data.LAI12M[0, 6], atol=0.02)
    assert_allclose(land.shares.sum(axis=0), 1, 1e-5)
    assert not notes


@pytest.mark.real
def test_wrfs_own_land_in_usgs_classes(samples):
    path = sorted((samples / "gridded/wrf/australia_25h").iterdir())[3]
    shares, leaves, notes = read(path, day=date(2022, 12, 8), grid=own_grid(path))
    with xr.open_dataset(path) as data:
        assert shares["savannas"] == pytest.approx(data.LANDUSEF[0, 9].mean().item(), 0.01)
        assert leaves == pytest.approx(data.LAI.mean().item(), 0.01)
    assert (notes, summarise(path)) == ("", None)
    assert summarise(samples / "gridded/cmaq/METCRO2D_au-test_v1") is None
