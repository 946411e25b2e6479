import shutil
from datetime import date
from types import SimpleNamespace

import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from benchmarks.rig import rewrite
from fluxwatch.adapters.land import MeganFluxes, summarise
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import Window
from fluxwatch.errors import FluxwatchError, InputError
from fluxwatch.jobs.prepare_biogenic import Biogenic
from fluxwatch.products.record import DayRecord
from fluxwatch.synthetic.formats.land import write_land
from fluxwatch.transport.biosphere import hourly_weather
from fluxwatch.transport.canopy import Land, isoprene, soil_no, sun_above
from tests.adapters.flux_files import GRID, even, stamps, write

DAY = date(2022, 7, 15)
HOURS = Window.of_day(DAY)
ONES = np.ones(GRID.shape)
LAND = Land.of({"mixed_forests": ONES / 2, "crops": ONES / 4}, 2 * ONES)
SETTINGS = f"""start = {DAY}
domain.bbox = [10, 40, 14, 43]
weather.files = "none"
species.nox.inventory = "none"
species.nmvoc.inventory = "none"
species.co.inventory = "none"
"""


def weather(kelvin=298.0, knows_sunlight=True):
    times = [hour.start for hour in HOURS.split(1)] + [HOURS.end]
    air = {"temperature": kelvin * ONES, "clearness": ONES / 2, "knows_sunlight": knows_sunlight}
    return [SimpleNamespace(time=time, **air) for time in times]


def run(folder, gas, airs=None, **files):
    changes = {f"chemistry.biogenic.{key}": value for key, value in files.items()}
    biogenic = Biogenic(rewrite(folder / "config.toml", SETTINGS, changes), gas, GRID)
    record, paths = DayRecord(), set()
    [(sector, flux)] = biogenic.on(DAY, airs or weather(), record, paths).items()
    assert biogenic.sectors == [sector] == ["biogenic"]
    return flux, {note.code: note.text for note in record.notes}, paths, biogenic.by_land_cover(DAY)


def ioapi(path, day, **changes):
    """Write 25 steps whose moles a second are the hours since the start of ``DAY``."""
    flags = [[[2022196 + day + hour // 24, hour % 24 * 10000]] for hour in range(25)]
    moles = (24 * day + np.arange(25.0))[:, None, None, None] * np.ones((3, 4))
    variable = ("TSTEP", "LAY", "ROW", "COL"), moles, {"units": "mol/s           "}
    attrs = {"GDTYP": 1, "XORIG": 10, "YORIG": 40, "XCELL": 1, "YCELL": 1, "NCOLS": 4, "NROWS": 3}
    variables = {"TFLAG": (("TSTEP", "VAR", "DATE-TIME"), flags), "ISOP": variable, "NO": variable}
    xr.Dataset(variables, attrs=attrs | changes).to_netcdf(path)
    return path


def hemco(path, name, unit):
    time = stamps(np.arange(24), f"hours since {DAY}")
    return write(path, time=time, **{name: even(1e-10 * np.arange(24), unit)})


def test_the_weather_and_the_twins_land_make_the_fluxes(tmp_path):
    write_land(path := tmp_path / "land.nc", GRID, LAND)
    temperature, sunlight = hourly_weather(weather(), GRID)
    flux, notes, paths, shares = run(tmp_path, "nmvoc", land="land.nc")
    assert_allclose(flux, isoprene(LAND, temperature, sunlight, sun_above(HOURS, GRID)), 1e-6)
    assert (notes, paths, list(shares)) == ({}, {path}, ["mixed_forests", "crops"])
    assert_allclose(sum(shares.values()), 1)
    dull = weather(knows_sunlight=False)
    flux, notes, *_ = run(tmp_path, "nox", dull, land="land.nc")
    assert_allclose(flux, soil_no(LAND, temperature), 1e-6)
    assert (notes, list(run(tmp_path, "nmvoc", dull, land="land.nc")[1])) == ({}, ["no_sunlight"])
    with pytest.raises(FluxwatchError, match="needs the temperature"):
        run(tmp_path, "nox", weather(np.nan), land="land.nc")


@pytest.mark.parametrize(("gas", "molar_mass"), [("nmvoc", 0.06812), ("nox", 0.046006)])
def test_an_hour_of_megans_is_the_mean_of_its_ends(tmp_path, gas, molar_mass):
    paths = [ioapi(tmp_path / f"megan{day}.nc", day) for day in (0, 1)]
    flux, notes, _, shares = run(tmp_path, gas, fluxes="megan*.nc")
    assert_allclose((flux * GRID.area)[:, 1, 1] / molar_mass, np.arange(24) + 0.5)
    assert (notes, shares) == ({}, {})
    assert summarise(paths[0]).details["kg_per_second"][gas] == pytest.approx(144 * molar_mass)
    flux, _, notes = MeganFluxes(paths, gas).hourly(Window.of_day(date(2022, 7, 25)), GRID)
    assert (flux * GRID.area)[12, 1, 1] / molar_mass == pytest.approx(36.5)
    assert "do not cover 2022-07-25" in notes[0]


@pytest.mark.parametrize(
    ("gas", "name", "unit", "factor"),
    [
        ("nmvoc", "ISOP_MEGAN", "kg/m2/s", 1),
        ("nmvoc", "ISOP_MEGAN", "kgC/m2/s", 68.12 / 60.055),
        ("nox", "SOIL_NOx", "kg m-2 s-1", 46.006 / 30.006),
        ("nox", "SOIL_NOx", "kg NO/m2/s", 46.006 / 30.006),
        ("nox", "SOIL_NOx", "kg N m-2 s-1", 46.006 / 14.007),
    ],
)
def test_hemcos_files(tmp_path, gas, name, unit, factor):
    path = hemco(tmp_path / "a.nc", name, unit)
    assert_allclose(run(tmp_path, gas, fluxes="a.nc")[0][:, 0, 0], 1e-10 * factor * np.arange(24))
    assert summarise(path).mean == pytest.approx(11.5e-10 * factor)


def test_soils_may_be_left_out_and_plants_not(tmp_path):
    hemco(tmp_path / "plants.nc", "ISOP_MEGAN", "kg/m2/s")
    flux, notes, *_ = run(tmp_path, "nox", fluxes="plants.nc")
    assert (flux.any(), "soils emit none" in notes["biogenic"]) == (False, True)
    with pytest.raises(InputError, match="no isoprene"):
        MeganFluxes([hemco(tmp_path / "soil.nc", "SOIL_NOx", "kg/m2/s")], "nmvoc")


def test_files_that_are_not_megans(tmp_path):
    for cause, path in {
        "no daily cycle": write(tmp_path / "a.nc", ISOP=even(1, "kg/m2/s")),
        "NO2 or SO2": write(tmp_path / "b.nc", ISOP=even(1, "mol/s"), NO2=even(1, "mol/s")),
        "not a known unit": hemco(tmp_path / "c.nc", "ISOP", "ppmV"),
        "holds no ISOP": hemco(tmp_path / "d.nc", "CO", "mol/s"),
        "GDTYP is 6": ioapi(tmp_path / "e.nc", 0, GDTYP=6),
        "cropped": ioapi(tmp_path / "f.nc", 0, NCOLS=9),
    }.items():
        with pytest.raises(InputError, match=cause):
            MeganFluxes([path], "nmvoc")
    assert [summarise(tmp_path / f"{name}.nc") for name in "bcd"] == [None] * 3


@pytest.mark.real
def test_a_real_file_of_cmaqs_keeps_its_moles_and_its_place(samples, tmp_path):
    path = shutil.copyfile(next(samples.glob("gridded/cmaq/emis_record_*")), tmp_path / "a.nc")
    with netCDF4.Dataset(path, "a") as dataset:
        dataset.renameVariable("CH4", "ISOP")
    grid = Grid.from_box(148, -24.2, 149.6, -22.6, 0.1)
    flux, *_ = MeganFluxes([path], "nmvoc").hourly(Window.of_day(date(2022, 12, 7)), grid)
    assert (flux * grid.area).sum() / 24 / 0.06812 == pytest.approx(411.115, 1e-4)
