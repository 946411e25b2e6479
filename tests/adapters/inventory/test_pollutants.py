"""NOx, NMVOC and CO in each layout."""

from datetime import date

import numpy as np
import pytest

from fluxwatch.adapters.formats import summarise
from fluxwatch.adapters.inventory import Inventory
from fluxwatch.adapters.inventory.fires import Fires
from fluxwatch.adapters.inventory.nox import Basis
from fluxwatch.adapters.inventory.points import read_points
from fluxwatch.adapters.inventory.units import parse_unit
from fluxwatch.core.units import CO, DAY, NMVOC, NOX
from fluxwatch.errors import InputError
from fluxwatch.synthetic.formats.edgar import write_edgar
from tests.adapters.flux_files import GRID, even, stamps, write
from tests.adapters.inventory.pollutants import ioapi, meic
from tests.adapters.test_fires import finn, gfed

NEW_YEAR, JANUARY, FROM_NO = date(2019, 1, 1), 31 * DAY, 46.006 / 30.006


def read(paths, species=NOX, molecule=None):
    """Return each sector's kg s-1 in a cell on average, and the notes."""
    bases = dict.fromkeys(paths, Basis(molecule, "species.nox.mass_as"))
    inventory = Inventory(paths, species, shared=paths, bases=bases)
    selection = inventory.select(NEW_YEAR)
    rates = {name: np.mean(f.values * f.grid.area) for name, f, _ in inventory.read(selection)}
    return rates, " ".join(selection.notes)


@pytest.mark.parametrize("name", ["2019_01_power_NOx.asc", "2019_1__power__NOx.nc"])
def test_meic_keeps_its_mass_and_place(tmp_path, name):
    tonnes = np.arange(12.0).reshape(GRID.shape)
    tonnes[0, 1] = np.nan
    inventory = Inventory([path := meic(tmp_path, name, tonnes)], NOX)
    ((sector, flux, missing),) = inventory.read(inventory.select(NEW_YEAR))
    assert (sector, flux.grid, missing.nonzero()) == ("power", GRID, ([0], [1]))
    np.testing.assert_allclose(flux.values * GRID.area * JANUARY, 1e3 * np.nan_to_num(tonnes))
    summary = summarise(path)
    assert (summary.format, summary.kept, summary.details["species"]) == ("MEIC", 11, "nox")
    assert summary.details["total_tg_per_year"] == pytest.approx(65e-6 * 365 / 31)


def test_meics_species_are_summed_once(tmp_path):
    moles = {"CB05_PAR": 3, "CB05_TOL": 2, "CB05_CH4": 50, "RADM2_HC3": 9, "SO2": 9, "PM2.5": 9}
    paths = [meic(tmp_path, f"2019_01_industry_{name}.nc", n) for name, n in moles.items()]
    paths += [tmp_path / "2019_01_industry_SO2.xml"]
    rates, notes = read(paths, NMVOC)
    assert rates == pytest.approx({"industry": 1e3 * (3 * 14 + 2 * 92.1) / JANUARY})
    assert ("CH4 is not counted" in notes, "only CB05" in notes) == (True, True)
    assert Inventory(paths, NMVOC).select(NEW_YEAR).paths == tuple(paths[:2])
    total = meic(tmp_path, "2019_01_industry_VOC.nc", 7)
    assert read([*paths, total], NMVOC)[0] == pytest.approx({"industry": 7e3 / JANUARY})
    with pytest.raises(InputError, match="lacks TOL"):
        read([*paths, meic(tmp_path, "2019_02_industry_CB05_PAR.nc", 1)], NMVOC)
    with pytest.raises(InputError, match="Keep only one"):
        read([*paths, meic(tmp_path, "2019_01_industry_CB05_PAR.asc", 1)], NMVOC)


def test_faulty_meic_files_are_named(tmp_path):
    cut = meic(tmp_path, "2019_01_power_CO.asc", 1)
    cut.write_bytes(cut.read_bytes()[:-60])
    faults = {
        cut: "3 x 4 numbers",
        meic(tmp_path, "power.nc", 1): "Name it as MEIC does",
        meic(tmp_path, "2019_01_power_CO.nc", -5): "negative values",
        meic(tmp_path, "2019_01_power_SO2.nc", 1): "holds other emissions",
    }
    for path, cause in faults.items():
        with pytest.raises(InputError, match=cause):
            summarise(path)


def test_ioapi_sums_species_and_layers_over_its_own_day(tmp_path):
    rates = {"NO": 9, "NO2": 1, "CO": 2, "PAR": 3, "ETH": 1, "FORM": 1, "FORM_PRIMARY": 1}
    paths = [ioapi(tmp_path / f"emis_all_{n}.ncf", 2019000 + n, **rates) for n in (1, 2)]
    for species, grams in ((NOX, 460.06), (CO, 56.02), (NMVOC, 42 + 28.1 + 30)):
        assert read(paths, species)[0] == pytest.approx({"total": grams / 1e3})
    assert summarise(paths[0]).format == "IOAPI"
    with pytest.raises(InputError, match="GDTYP is 6"):
        read([ioapi(tmp_path / "a.ncf", attrs={"GDTYP": 6}, NO=1)])
    with pytest.raises(InputError, match="'UNKNOWN' is not a known unit"):
        read([ioapi(tmp_path / "b.ncf", units="UNKNOWN", NOx=1)])


def test_cams_in_one_folder(tmp_path):
    time = stamps([0, 31], "days since 2019-01-01")
    paths = [
        write(
            tmp_path / f"CAMS-GLOB-ANT_Glb_0.1x0.1_anthro_{gas}_v6.2_monthly_2019.nc",
            time=time,
            **{s: even([n, n], "Tg", **own) for s, n in {"ene": 1, "res": 2, "sum": 3}.items()},
        )
        for gas, own in (
            ("nox", {"molecular_weight": 30.0}),
            *((gas, {}) for gas in ("co", "nmvocs", "other-VOCs", "ethane")),
        )
    ]
    for species, factor in ((NOX, FROM_NO), (CO, 1), (NMVOC, 1)):
        kg = factor * 1e9 / JANUARY
        assert read(paths, species)[0] == pytest.approx({"ene": kg, "res": 2 * kg})
    assert summarise(paths[0]).format == "CAMS-GLOB-ANT"


def test_edgars_sectors_keep_their_names(tmp_path):
    paths = [
        write_edgar(tmp_path, sector=s, year=2019, grid=GRID, flux=n / GRID.area, gas=gas)
        for gas in ("co", "co2", "nox")
        for s, n in {"RCO": 1, "IND_COMBUSTION": 2, "TOTALS": 3}.items()
    ]
    assert read(paths, CO)[0] == pytest.approx({"rco": 1, "ind_combustion": 2})
    assert read(paths, NOX, "NO")[0]["rco"] == pytest.approx(FROM_NO)


@pytest.mark.parametrize(
    ("name", "unit", "attrs", "factor"),
    [
        ("nox_roads", "kg NO2 s-1", {}, 1),
        ("roads", "kgN/s", {}, 46.006 / 14.007),
        ("roads", "kg NOx as NO/s", {}, FROM_NO),
        ("NO_roads", "kg/s", {}, FROM_NO),
        ("NOx_as_NO2_roads", "kg/s", {}, 1),
        ("roads", "kg/s", {"standard_name": "nox_expressed_as_nitrogen_monoxide"}, FROM_NO),
        ("nox_roads", "mol/s", {}, 0.046006),
    ],
)
def test_a_file_may_say_what_its_nox_weighs(tmp_path, name, unit, attrs, factor):
    path = write(tmp_path / "nox.nc", **{name: even(1, unit, **attrs)})
    assert read([path])[0] == pytest.approx({"roads": factor})


def test_a_doubt_or_a_contradiction_is_refused(tmp_path):
    bare = write(tmp_path / "a.nc", nox=even(1, "kg NOx/s", long_name="NOx (NO + NO2)"))
    with pytest.raises(InputError, match=r"NO2 or of NO.*species\.nox\.mass_as"):
        read([bare])
    assert "taken as NO2" in summarise(bare).details["notes"][0]
    stated = write(tmp_path / "b.nc", nox=even(1, "kg NO2/s"))
    with pytest.raises(InputError, match=r"mass of NO2, but species\.nox\.mass_as is 'NO'"):
        read([stated], NOX, "NO")
    assert parse_unit("TON/YR", NOX).lacks_molecule


def test_cf_species_are_summed_unless_their_total_is_there(tmp_path):
    names = "E_NO_cars", "E_NO2_cars", "E_HC3_cars", "E_ETH_cars", "E_OLT_cars", "E_SULF_cars"
    maps = {name: even(1, "mol/s") for name in names}
    path = write(tmp_path / "a.nc", **maps)
    assert read([path])[0] == pytest.approx({"cars": 2 * 0.046006})
    assert read([path], NMVOC)[0] == pytest.approx({"cars": (44.1 + 30.1 + 42.1) / 1e3})
    path = write(tmp_path / "b.nc", **maps, VOC_cars=even(5, "kg/s"))
    assert read([path], NMVOC)[0] == pytest.approx({"cars": 5})


def test_points(tmp_path):
    rows = "NOx,kg/s", "NOx as NO,kg/s", "NOx,mol/s", "VOC,kg/s", "CO,kg CO/s", "CO2,kg/s"
    path = tmp_path / "stacks.csv"
    path.write_text("lon,lat,emission,species,unit\n" + "".join(f"11,41,1,{r}\n" for r in rows))
    rates = read_points(path, NOX, None, Basis("NO", "key")).rate
    assert rates == pytest.approx([FROM_NO, FROM_NO, 0.046006])
    assert [read_points(path, gas, None).rate.tolist() for gas in (NMVOC, CO)] == [[1], [1]]
    assert list(summarise(path).details["gases"]) == ["co2", "co", "nox", "nmvoc"]
    for molecule, cause in ((None, "does not say"), ("NO2", "is a mass of NO, but")):
        with pytest.raises(InputError, match=cause):
            read_points(path, NOX, None, Basis(molecule, "key"))


@pytest.mark.parametrize(
    ("species", "in_finn", "in_gfed"),
    [(CO, 0.02801, 179.5), (NOX, 5 * 0.046006, 1.23 * FROM_NO), (NMVOC, 7, 33.05)],
)
def test_fires(tmp_path, species, in_finn, in_gfed):
    text = "DAY,GENVEG,LATI,LONGI,CO,NMOC,NOXasNO,NO,NO2\n1,1,41,11,1,7,9,2,3\n"
    flux = Fires([finn(tmp_path, text, "FINN_2019.txt")], species, GRID).on(NEW_YEAR)[0]
    assert np.vdot(flux, GRID.area) * DAY == pytest.approx(in_finn)
    flux = Fires([gfed(tmp_path, daily=False)], species, GRID).on(NEW_YEAR)[0]
    assert flux.max() * JANUARY == pytest.approx(2 * in_gfed / 1e3)


@pytest.mark.real
def test_real_meic(samples):
    paths = sorted(samples.glob("gridded/inventory/meic_27km/*"))
    summaries = [summarise(path) for path in paths]
    assert {one.format for one in summaries} == {"MEIC (IOAPI)"}
    for gas, teragrams in {"nox": 11.976, "co": 83.352, "nmvoc": 15.656}.items():
        total = sum(one.details["gases"][gas]["total_tg_per_year"] for one in summaries)
        assert total == pytest.approx(teragrams, abs=1e-3)
    rates = {
        name: rate * 5600 * 365 * DAY / 1e9 for name, rate in read(paths, NOX, "NO2")[0].items()
    }
    wanted = {"industry": 4.756, "transportation": 4.566, "power": 2.173, "residential": 0.481}
    assert rates == pytest.approx(wanted | {"agriculture": 0}, abs=1e-3)
    inventory = Inventory(paths, NOX)
    fields = [flux for _, flux, _ in inventory.read(inventory.select(NEW_YEAR))]
    tonnes = sum(flux.values for flux in fields) * fields[0].grid.area * 365 * DAY / 1e3
    peak = [one.flat[tonnes.argmax()] for one in (*fields[0].grid.centres, tonnes)]
    assert peak == pytest.approx([117.3, 39.1, 105284], abs=0.05, rel=1e-5)


@pytest.mark.real
def test_real_cmaq_emissions(samples):
    summary = summarise(samples / "gridded/cmaq/emis_record_2022-12-07.nc")
    moles = summary.details["total_tg_per_year"] * 1e9 / (365 * DAY) / 0.016043
    assert (summary.format, moles) == ("IOAPI", pytest.approx(411.115, abs=1e-3))
