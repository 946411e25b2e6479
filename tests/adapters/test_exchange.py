from datetime import date

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fluxwatch.adapters.formats import summarise
from fluxwatch.adapters.inventory.exchange import Exchange
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError
from tests.adapters.flux_files import GRID, MOLAR, even, stamps, write

DAY = Window.of_day(date(2022, 7, 22))
HOURS = stamps([0, 6, 12, 18], "hours since 2022-07-22")


def carbontracker(folder, day, axis="time"):
    """Write a day of July 2022 whose biosphere is the day's number plus a tenth for each step."""
    middles = (date(2022, 7, day) - date(2000, 1, 1)).days + (np.arange(8) + 0.5) / 8
    parts = {"bio_flux_opt": day + np.arange(8) / 10, "ocn_flux_opt": np.full(8, -1.0)}
    parts |= {"fossil_flux_imp": np.full(8, 7.0), "fire_flux_imp": np.full(8, 9.0)}
    return write(
        folder / f"CT2022.flux1x1.202207{day}.nc",
        **{name: even(values, "mol m-2 s-1", (axis,)) for name, values in parts.items()},
        **{axis: stamps(middles, "days since 2000-01-01 00:00:00 UTC", axis)},
        decimal_time=stamps(2000 + middles / 365.25, "years", axis),
        time_components=((axis, "calendar_components"), np.zeros((8, 6), int)),
    )


def course(paths, kind="biosphere", day=DAY):
    flux, _, notes = Exchange(paths, kind).hourly(day, GRID)
    return flux[:, 0, 0], " ".join(notes)


@pytest.mark.parametrize("axis", ["time", "date"])
def test_a_day_across_two_of_carbontrackers_files(tmp_path, axis):
    paths = [carbontracker(tmp_path, day, axis) for day in (21, 22, 23)]
    day = Window.of_day(date(2022, 7, 22), -4)
    flux, files, notes = Exchange(paths, "biosphere").hourly(day, GRID)
    expected = np.repeat([21.6, 21.7, 22, 22.1, 22.2, 22.3, 22.4, 22.5, 22.6], 3)[2:-1]
    assert_allclose(flux, MOLAR * expected[:, None, None] * np.ones(GRID.shape))
    assert (files, notes) == (paths[:2], [])
    assert_allclose(course(paths, "ocean")[0], -MOLAR)


def test_another_year_stands_in(tmp_path):
    paths = [carbontracker(tmp_path, day) for day in (21, 22)]
    flux, notes = course(paths, day=Window.of_day(date(2024, 7, 22)))
    assert_allclose(flux[[0, 23]] / MOLAR, [22, 22.7])
    assert "not cover 2024-07-22; those of 2022-07-22" in notes


def test_missing_hours_come_from_the_day_before(tmp_path):
    time = stamps([0, 6, 12, 18, 24], "hours since 2022-07-21")
    flux, notes = course([write(tmp_path / "a.nc", flux=even([1, 2, 3, 4, 5]), time=time)])
    assert_allclose(flux[::6], [5, 2, 3, 4])
    assert "lack hours of 2022-07-22" in notes


@pytest.mark.parametrize(
    "parts",
    [
        {"NEE": -3},
        {"nep": 3},
        {"GPP": 5, "Reco": 2},
        {"gee": -5, "respiration": 2},
        {"gpp": 5, "ra": 1.5, "rh": 0.5},
        {"npp": 3.5, "rh": 0.5},
        {"gpp": 5, "resp": 2, "ra": 1.5, "rh": 0.5, "nee": -3, "fossil": 9},
    ],
)
def test_parts_are_summed_once_with_their_signs(tmp_path, parts):
    variables = {name: even([value] * 4, "umol m-2 s-1") for name, value in parts.items()}
    flux, _ = course([write(tmp_path / "a.nc", time=HOURS, **variables)])
    assert_allclose(flux, -3e-6 * MOLAR)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"gpp": even([1] * 4)}, "only the uptake"),
        ({"fossil": even([1] * 4)}, "none of its fluxes"),
        ({"one": even([1] * 4), "two": even([1] * 4)}, "none of its fluxes"),
        ({"nee": even([1] * 4, "g m-2 d-1")}, "of carbon or of CO2"),
        ({"ch4_flux": even([1] * 4, "kg m-2 s-1")}, "only CO2"),
        ({"nee": even(1)}, "no daily cycle.*fossil sources.*VPRM"),
    ],
)
def test_unfit_biospheres_are_refused(tmp_path, variables, cause):
    with pytest.raises(InputError, match=cause):
        course([write(tmp_path / "a.nc", time=HOURS, **variables)])


def test_seaflux(tmp_path):
    members = np.array([[-1.0, -2.0], [-6.0, np.nan]])  # their mean is -3
    axes, values, attrs = even(
        members[..., None] * [2, 1], "molC/m2/yr", ("wind", "product", "time")
    )
    values[..., 0] = np.nan  # land
    path = write(
        tmp_path / "SeaFlux_v2021.04_fgco2_all_winds_products.nc",
        fgco2=(axes, values, attrs),
        time=stamps([14, 44], "days since 2019-06-01"),
        wind=["ERA5", "JRA55"],
    )
    assert (summarise(path).format, list(summarise(path).details["sectors"])) == (
        "SeaFlux",
        ["ocean"],
    )
    ocean = Exchange([path], "ocean")
    flux, _, notes = ocean.hourly(DAY, GRID)
    assert_allclose(flux[:, 1], [[0, -4.18655e-9, -4.18655e-9, -4.18655e-9]] * 24, 1e-5, 1e-20)
    assert notes == ["The ocean's fluxes do not cover 2022-07-22; those of 2019-07 were used."]
    path.unlink()  # the month's map is not read again
    assert_allclose(ocean.hourly(Window.of_day(date(2022, 7, 23)), GRID)[0], flux)


def test_partial_cover_is_noted_and_none_refused(tmp_path):
    ocean = Exchange([write(tmp_path / "a.nc", CO2=even(-1, "kg/m2/s"))], "ocean")
    flux, _, [note] = ocean.hourly(DAY, Grid.from_box(12, 40, 16, 42, 2.0))
    assert_allclose(flux[0], [[-1, 0]])
    assert "part of the domain (50%)" in note
    with pytest.raises(InputError, match="outside the domain"):
        ocean.hourly(DAY, Grid.from_box(50, 40, 52, 42, 2.0))


@pytest.mark.real
def test_real_carbontracker(samples):
    path = samples / "gridded/inventory/CT2015.flux1x1.2014-mean.nc"
    globe = Grid.from_box(-180, -90, 180, 90, 10.0)
    flux, _, _ = Exchange([path], "ocean").hourly(DAY, globe)
    petagrams = np.vdot(flux[0], globe.area) * 365 * 86400 / 1e12 * 12.011 / 44.009
    assert petagrams == pytest.approx(-2.814, abs=5e-4)
    with pytest.raises(InputError, match="no daily cycle"):
        Exchange([path], "biosphere")
