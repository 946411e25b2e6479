from datetime import date

import numpy as np
import pytest
import xarray as xr

from fluxwatch.adapters.boundary import boundary_times, climatology_in, read_boundary
from fluxwatch.adapters.formats import summarise
from fluxwatch.adapters.inventory import Inventory
from fluxwatch.adapters.inventory.units import parse_unit
from fluxwatch.core.units import CH4, CO2, UnitError
from fluxwatch.errors import InputError
from fluxwatch.synthetic.formats.geoschem import write_boundary
from tests.adapters.flux_files import GRID, KG, MOLAR, even, write

DAY = date(2022, 7, 22)
PER_CARBON = 3.66406  # 44.009 / 12.011
BARE = "kg m-2 s-1"


def read(paths, species=CO2, without=(), **options):
    """Return each sector's flux in the first cell, and the notes."""
    inventory = Inventory(paths, species, without=without.__contains__, **options)
    selection = inventory.select(DAY)
    fluxes = {name: field.values[0, 0] for name, field, _ in inventory.read(selection)}
    return fluxes, " ".join(selection.notes)


@pytest.mark.parametrize(
    ("text", "factor"),
    [
        *((f"{mass} m-2 s-1", PER_CARBON) for mass in ("kgC", "kg C", "kg(C)", "kg of carbon")),
        *((f"{mass}/m2/s", 1) for mass in ("kg", "kgCO2", "kg CO2", "kg carbon dioxide")),
        *((f"{moles}/m2/yr", MOLAR) for moles in ("mol", "molC", "mol C", "mol CO2")),
        ("gC/m2/d", PER_CARBON / 86.4e6),
        ("t CO2-C/yr", PER_CARBON * 1e3),
        ("PgC/yr", PER_CARBON * 1e12),
        ("GtC yr-1", PER_CARBON * 1e12),
        ("MOLEC/CM2/S", 7.30787e-22),
    ],
)
def test_units_of_carbon_and_of_the_gas(text, factor):
    assert parse_unit(text, CO2).factor == pytest.approx(factor, rel=1e-5, abs=0)


@pytest.mark.parametrize("text", ["kg CO/m2/s", "kg CH4/m2/s", "t CO2eq/yr", "pgC/yr", "C/m2/s"])
def test_doubtful_units_are_refused(text):
    with pytest.raises(UnitError):
        parse_unit(text, CO2)


def test_a_standard_name_tells_carbon_and_direction(tmp_path):
    name = "surface_downward_mass_flux_of_carbon_dioxide_expressed_as_carbon"
    path = write(tmp_path / "a.nc", fgco2=even(1, BARE, standard_name=name))
    assert read([path])[0] == pytest.approx({"ocean": -PER_CARBON}, rel=1e-5)


@pytest.mark.parametrize("title", ["Fossil carbon emission", "CO2 emission, once in gC"])
def test_a_mass_that_may_be_carbon_is_refused(tmp_path, title):
    with pytest.raises(InputError, match="of carbon or of CO2"):
        read([write(tmp_path / "co2.nc", fossil=even(1, BARE, long_name=title))])


@pytest.mark.parametrize(
    ("name", "variables"),
    [
        ("a.nc", {"fluxes": even(1, BARE, substance="CO2bio")}),
        ("v6.0_CO2_org_short-cycle_C_2015_TOTALS.0.1x0.1.nc", {"emi_co2": even(1, BARE)}),
    ],
)
def test_biofuel_is_never_fossil(tmp_path, name, variables):
    path, fossil = write(tmp_path / name, **variables), write(tmp_path / "b.nc", co2_ene=even(2))
    for attempt in (lambda: read([path, fossil]), lambda: summarise(path)):
        with pytest.raises(InputError, match="not fossil"):
            attempt()
    fluxes, notes = read([path, fossil], shared={path})
    assert fluxes == {"ene": 2}
    assert "CO2bio" in notes


def test_shared_files(tmp_path):
    methane = write(tmp_path / "a.nc", ch4_coal=even(1, BARE))
    carbon = write(tmp_path / "b.nc", co2_power=even(2, "kgC/m2/s"))
    unnamed = write(tmp_path / "c.nc", roads=even(3, BARE))
    both = [methane, carbon]
    assert read(both, CH4, shared=both) == ({"coal": 1}, "")
    assert list(read(both, shared=both)[0]) == ["power"]
    with pytest.raises(InputError, match="only CO2"):
        read(both)
    with pytest.raises(InputError, match="holds no CO2"):
        read([methane], shared=both)
    with pytest.raises(InputError, match="does not say its own"):
        read([unnamed], shared={unnamed})


def test_sectors_left_out_do_not_return_through_a_total(tmp_path):
    parts = {"fossil": even(5), "biosphere": even(-3), "ocean": even(-1), "total": even(3)}
    fluxes, notes = read([write(tmp_path / "co2.nc", **parts)], without=("biosphere", "ocean"))
    assert fluxes == {"fossil": 5, "other": 2}
    assert "left out: biosphere, ocean" in notes


def test_a_subtotal_is_left_out_with_its_parts(tmp_path):
    parts = {"fossil": even(5), "ocean_total": even(-3), "ocean_shelf": even(-1)}
    assert read([write(tmp_path / "co2.nc", **parts)], without=["ocean_total"])[0] == {"fossil": 5}


def test_another_files_sink_is_not_taken_out_of_a_total(tmp_path):
    paths = write(tmp_path / "a.nc", flux=even(5)), write(tmp_path / "b.nc", ocean=even(-1))
    assert read(paths, without=["ocean"])[0] == {"total": 5}


def test_inspect_finds_the_gases(tmp_path):
    both = write(tmp_path / "a.nc", ch4_coal=even(1, "Tg/yr"), co2_coal=even(2, "Tg/yr"))
    gases = summarise(both).details["gases"]
    assert [gases[gas]["total_tg_per_year"] for gas in gases] == pytest.approx([12, 24])
    assert summarise(write(tmp_path / "b.nc", roads=even(1, "gC/m2/d"))).details["species"] == "co2"
    with pytest.raises(InputError, match="only CH4 or CO2"):
        summarise(write(tmp_path / "c.nc", emi_n2o=even(1, BARE)))
    assert summarise(write(tmp_path / "d.nc", roads=even(1, KG))).format == "CF inventory"


def test_geoschem_boundary_of_co2(tmp_path):
    times, values = np.array(["2022-07-22"], "M8[ms]"), np.full((1, 1, *GRID.shape), 420e-6)
    path = write_boundary(
        tmp_path, grid=GRID, times=times, sigma_edges=np.array([1.0, 0.0]), values=values
    )
    data = xr.load_dataset(path, decode_cf=False).rename(SpeciesBC_CH4="SpeciesBC_CO2")
    data.to_netcdf(path)
    assert (list(boundary_times(path, CO2)), climatology_in(path, CO2)) == (list(times), "")
    assert read_boundary(path, CO2, 0).values == pytest.approx(420e-6)
    assert (summarise(path).mean, summarise(path).unit) == (pytest.approx(420), "ppm")
    data.SpeciesBC_CO2.values *= 44 / 29  # a mass ratio, mislabelled
    data.to_netcdf(path)
    with pytest.raises(InputError, match="300 to 600"):
        read_boundary(path, CO2, 0)


@pytest.mark.real
def test_real_carbontracker(samples):
    path = samples / "gridded/inventory/CT2015.flux1x1.2014-mean.nc"
    summary = summarise(path)
    petagrams = {name: tg / 1e3 / PER_CARBON for name, tg in summary.details["sectors"].items()}
    expected = {"fossil": 9.799, "biosphere": -4.396, "fire": 1.936, "ocean": -2.814}
    assert petagrams == pytest.approx(expected, abs=1e-3)
    assert summary.format == "CarbonTracker"
    assert summary.details["period"] == ["2014-01-01", "2014-12-31"]
    assert list(read([path], without=("biosphere", "ocean"))[0]) == ["fire", "fossil"]


@pytest.mark.real
def test_real_edgar(samples):
    [path] = (samples / "gridded/inventory/edgar_v6_coarse").glob("*CO2*")
    summary = summarise(path)
    assert (summary.format, summary.details["species"]) == ("EDGAR", "co2")
    assert summary.details["total_tg_per_year"] == pytest.approx(23254, abs=1)


@pytest.mark.real
def test_real_cams_holds_both_gases(samples):
    path = samples / "gridded/cams/egg4_co2_ch4_20200101.zip"
    gases = summarise(path).details["gases"]
    for species, expected in (CO2, 419.525), (CH4, 1997.73):
        steps = range(boundary_times(path, species).size)
        lowest = np.mean([read_boundary(path, species, n).values[0] for n in steps], dtype=float)
        assert lowest / species.scale == pytest.approx(expected, rel=3e-5)
        assert gases[species.name]["surface_mean"] == pytest.approx(expected, rel=1e-4)
