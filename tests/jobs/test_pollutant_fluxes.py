"""A day's NOx, NMVOC and CO on the model's grid."""

from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.rig import rewrite
from fluxwatch.core.activities import covers
from fluxwatch.core.grid import Grid, lambert_projection
from fluxwatch.core.sources import BIOGENIC, default_group, default_heights
from fluxwatch.core.units import DAY
from fluxwatch.errors import InputError, SettingsError
from fluxwatch.products.report.sectors import NATURAL, UNASSIGNED, category_of
from tests.adapters.flux_files import GRID, even, write
from tests.adapters.inventory.pollutants import day_of, listed_fluxes, meic

MONDAY, FLUX = date(2021, 2, 1), "kg m-2 s-1"
SETTINGS = """start = 2021-02-01
domain.bbox = [10, 40, 14, 43]
weather.files = "none"
chemistry.biogenic.land = "none"
species.nox = { inventory = "global", mass_as = "NO2" }
species.nmvoc.inventory = "global"
species.co.inventory = "global"
"""
STEADY = {"hours": [1] * 24, "weekdays": [1] * 7}
WIDE = Grid.from_box(8, 38, 16, 45, 0.25)


@pytest.fixture
def fluxes(tmp_path):
    def make(sectors, changes=(), gas="nox", grid=GRID):
        (tmp_path / "global").mkdir(exist_ok=True)
        for name in ("nox", "nmvoc", "co"):
            maps = {s: even(flux * 1e-9, FLUX, grid=WIDE) for s, flux in sectors.items()}
            write(tmp_path / f"global/{name}.nc", grid=WIDE, **maps)
        return listed_fluxes(rewrite(tmp_path / "config.toml", SETTINGS, dict(changes)), gas, grid)

    return make


def on(fluxes, day=MONDAY):
    """Return the sources, each sector's flux ``[hour, y, x]`` in 1e-9, and the notes."""
    sources, hourly, notes = day_of(fluxes, day)
    by_hour = {
        name: 1e9 * sources.scaled[index] * hourly.get(index, np.ones((24, 1, 1)))
        for index, name in enumerate(sources.sectors)
    }
    return sources, by_hour, notes


@pytest.mark.parametrize("gas", ["nox", "nmvoc", "co"])
def test_usual_profiles_are_local_and_keep_the_total(fluxes, gas):
    made = fluxes({"tro": 1, "ene": 2, "slv": 4, "shp": 8}, gas=gas)
    week = [on(made, MONDAY + timedelta(day))[1] for day in range(7)]
    for name, flux in {"tro": 1, "ene": 2, "slv": 4, "shp": 8}.items():
        assert np.mean([day[name] for day in week]) == pytest.approx(flux, rel=1e-5)
    traffic = week[1]["tro"][:, 0, 0]  # an hour east of Greenwich
    assert (traffic.argmax(), traffic.argmin(), np.ptp(week[1]["shp"], axis=0).max()) == (16, 2, 0)
    assert week[6]["slv"].mean() < 0.5 * week[1]["slv"].mean()


def test_the_users_hours_win(fluxes):
    made = fluxes({"tro": 1}, {"species.nox.sectors.tro.hours": [0] * 12 + [1] + [0] * 11})
    assert on(made)[1]["tro"][:, 0, 0].nonzero()[0].tolist() == [11]


def test_groups_heights_and_categories():
    sectors = "ene", "power", "industry", "tro", "ags", "fires", BIOGENIC
    human, natural = ["anthropogenic"] * 3, ["natural", BIOGENIC]
    assert [default_group(s, "nox") for s in sectors] == ["power"] * 2 + human + natural
    assert [default_group(s, "nmvoc") for s in sectors] == human[:2] + human + natural
    assert {default_group(s, "co") for s in sectors} == {"anthropogenic", "natural"}
    assert [default_heights(s, "co")[1] for s in sectors] == [500, 500, 200, 0, 0, 0, 0]
    codes = "industry", "residential", "transportation", "slv", "shp", "fef", "res", "foo_pap"
    assert UNASSIGNED not in map(category_of, codes)
    assert category_of(BIOGENIC) == NATURAL


def test_biogenic_sources_count_once(fluxes):
    made = fluxes({"tro": 1, "ags": 2, "soil": 4, BIOGENIC: 9}, {"species.nox.sectors.tro": STEADY})
    made._modelled = [BIOGENIC]
    made._natural = SimpleNamespace(on=lambda *_: {BIOGENIC: np.full((24, *GRID.shape), 1e-7)})
    sources, by_hour, notes = on(made)
    assert sources.groups == ("anthropogenic", BIOGENIC, "unlisted")
    assert (sources.apart, sources.linear, "left out: biogenic, soil" in notes) == ((), (), True)
    np.testing.assert_allclose(sources.total(sources.inventory), 103e-9, rtol=1e-5)
    np.testing.assert_allclose(by_hour["unlisted"], 0.005 * 3, rtol=1e-5)


def write_region(folder, outside):
    """MEIC west of 11.5 E, at 1e-8 in each sector but for one empty cell."""
    tonnes = np.where(WIDE.centres[0] < 11.5, 1e-8 * WIDE.area * 28 * DAY / 1e3, outside)
    tonnes[10, 10] = 0
    for sector in ("power", "industry", "residential", "transportation", "agriculture"):
        values = tonnes * (sector != "agriculture")
        meic(folder / "meic", f"2021_02_{sector}_NOx.asc", values, WIDE)
    return {"species.nox.regional_inventory": "meic", "species.nox.regional_mass_as": "NO2"}


@pytest.mark.parametrize("outside", [0, np.nan])
def test_a_regional_inventory_replaces_what_it_covers(fluxes, tmp_path, outside):
    changes = write_region(tmp_path, outside)
    changes |= {f"species.nox.sectors.{name}": STEADY for name in ("ene", "power", "slv")}
    changes |= {"species.nox.sectors.swd.replaced": False}
    sectors = {"ene": 1, "slv": 2, "shp": 4, "ags": 8, "swd": 16, "fires": 32}
    sources, by_hour, notes = on(fluxes(sectors, changes))
    for name, flux in sectors.items():
        left = [0, 0.5, 1, 1] if name in ("ene", "slv") else [1] * 4
        np.testing.assert_allclose(by_hour[name][0], flux * np.array([left] * 3), atol=1e-5)
    np.testing.assert_allclose(by_hour["power"][0, 1], [10, 5, 0, 0], atol=1e-5)
    assert "on 38% of the domain. There it replaces the global ene, slv" in notes
    assert "ags, fires, shp, swd stayed" in notes
    assert (sources.coverage.min(), "only part" in notes) == (1, False)


def test_a_town_across_the_border_stays_whole(fluxes, tmp_path):
    lambert = Grid.from_centre(lambert_projection((30, 60), 12, 41), (12, 41.5), (3, 3), 80e3)
    changes = write_region(tmp_path, 0) | {"species.nox.sectors.ene": STEADY}
    made = fluxes({"ene": 1}, changes, grid=lambert)
    towns = np.zeros(WIDE.shape)
    towns[14, [12, 15]] = 3, 1  # at 11.125 and 11.875 E
    write(tmp_path / "global/nox.nc", grid=WIDE, ene=(("lat", "lon"), towns, {"units": "kg/s"}))
    assert np.vdot(on(made)[1]["ene"][0], lambert.area) == pytest.approx(1e9, rel=1e-4)


def test_a_regional_inventory_alone(fluxes, tmp_path):
    changes = write_region(tmp_path, 0) | {"species.nox.inventory": None}
    sources, _, notes = on(fluxes({"ene": 1}, changes))
    np.testing.assert_allclose(sources.coverage[0], [1, 0.5, 0, 0], atol=1e-6)
    assert "covers only part of the domain (38%)" in notes
    with pytest.raises(InputError, match=r"species\.nox\.regional_mass_as"):
        on(fluxes({"ene": 1}, changes | {"species.nox.regional_mass_as": None}))


def test_names_say_what_is_covered(fluxes, tmp_path):
    assert covers(["coal_mines"], "pro_coal", is_pollutant=False)
    assert not covers(["industry", "power"], "pru_sol", is_pollutant=True)
    assert [covers(["total"], s, is_pollutant=True) for s in ("tro", "tnr_ship")] == [True, False]
    write(tmp_path / "ours.nc", nox_mystery=even(1, "mol/s"))
    with pytest.raises(SettingsError, match=r"\(mystery\) do not say"):
        on(fluxes({"ene": 1}, {"species.nox.regional_inventory": "ours.nc"}))
