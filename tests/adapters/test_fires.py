import gzip
from datetime import date

import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_allclose

from fluxwatch.adapters.formats import summarise
from fluxwatch.adapters.inventory.fires import Fires
from fluxwatch.adapters.inventory.gfed import FACTORS
from fluxwatch.core.units import CH4, CO2
from fluxwatch.errors import InputError
from tests.adapters.flux_files import GRID, MOLAR

FINN = """DAY,POLYID,FIREID,GENVEG,LATI,LONGI,AREA,BMASS, CO2,CO, CH4
   60,  1,  1,  1,   40.500,   11.500, 1.0E+05, 1.0E+00, 8.640E+04, 1.0E+00, 8.640E+02
   60,  2,  2,  1,   40.700,   11.200, 1.0E+05, 1.0E+00, 1.728E+05, 1.0E+00, 8.640E+02
   61,  3,  3,  1,   42.500,   13.500, 1.0E+05, 1.0E+00, 8.640E+04, 1.0E+00, 8.640E+02
   63,  4,  4,  1,  -10.000,  -60.000, 1.0E+05, 1.0E+00, 3.456E+05, 1.0E+00, 8.640E+02
"""
FAULTS = """   60,  5,  5,  1,   40.500,   11.500, 1.0E+05, 1.0E+00,**********, 1.0E+00, 8.640E+02
  367,  6,  6,  1,   40.500,   11.500, 1.0E+05, 1.0E+00, 8.640E+04, 1.0E+00, 8.640E+02
   63,  7,  7,  1,   40.5"""
LEAP_DAY = date(2020, 2, 29)


def finn(folder, text=FINN, name="FINNv2.5_modvrs_MOZART_2020_c20211213.txt.gz"):
    path = folder / name
    path.write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
    return path


def gfed(folder, year=2019, daily=True, months=(1, 2)):
    """Burn 2 kg m-2 a month in the north-west cell: a quarter temperate forest, the rest peat."""
    burnt = np.zeros(GRID.shape)
    burnt[0, 0] = 1
    maps = {"lon": GRID.centres[0], "lat": GRID.centres[1][::-1]}
    for month in (f"emissions/{number:02}" for number in months):
        maps[f"{month}/DM"] = 2 * burnt
        shares = dict.fromkeys(("SAVA", "BORF", "DEFO", "AGRI"), 0) | {"TEMF": 0.25, "PEAT": 0.75}
        maps |= {f"{month}/partitioning/DM_{kind}": s * burnt for kind, s in shares.items()}
        maps |= {f"{month}/daily_fraction/day_3": 0.4 * burnt} if daily else {}
    with netCDF4.Dataset(path := folder / f"GFED4.1s_{year}_beta.hdf5", "w") as dataset:
        axes = [
            dataset.createDimension(f"phony_dim_{n}", size) for n, size in enumerate(GRID.shape)
        ]
        for name, values in maps.items():
            dataset.createVariable(name, "f8", axes)[:] = values
    return path


@pytest.mark.parametrize("name", ["FINNv2.5_mod_MOZART_2020_c20211213.txt.gz", "f_20200229.csv"])
def test_finn(tmp_path, name):
    path = finn(tmp_path, name=name)
    fires = Fires([path], CO2, GRID)
    flux, files, notes = fires.on(LEAP_DAY)
    expected = np.zeros(GRID.shape)
    expected[0, 1] = 3 * MOLAR  # kg s-1
    assert_allclose(flux * GRID.area, expected)
    assert (files, notes) == ([path], [])
    assert np.vdot(Fires([path], CH4, GRID).on(LEAP_DAY)[0], GRID.area) == pytest.approx(3.2086e-4)

    path.unlink()  # it is read once
    for day, is_covered in (date(2020, 3, 2), 1), (date(2020, 3, 4), 0), (date(2021, 3, 1), 0):
        flux, _, notes = fires.on(day)
        assert not flux.any()
        assert bool(notes) != is_covered


def test_burning_fields_can_be_left_to_the_inventory(tmp_path):
    path = finn(tmp_path, FINN.replace("2,  2,  1,", "2,  2,  9,"))
    flux = Fires([path], CO2, GRID, crops=False).on(LEAP_DAY)[0]
    assert np.vdot(flux, GRID.area) == pytest.approx(MOLAR)
    with netCDF4.Dataset(path := gfed(tmp_path), "a") as dataset:
        parts = dataset["emissions/01/partitioning"]
        parts["DM_AGRI"][:], parts["DM_PEAT"][:] = parts["DM_PEAT"][:], 0
    whole, wild = (Fires([path], CH4, GRID, crops=c).on(date(2019, 1, 3))[0] for c in (True, False))
    assert wild.sum() / whole.sum() == pytest.approx(0.84 / (0.84 + 4.365))


def test_finns_faulty_rows_are_counted(tmp_path):
    path = finn(tmp_path, FINN + FAULTS)
    flux, _, [note] = Fires([path], CO2, GRID).on(LEAP_DAY)
    assert np.vdot(flux, GRID.area) == pytest.approx(3 * MOLAR)
    assert note.endswith("left out: 3.")
    summary = summarise(path)
    assert (summary.format, summary.kept) == ("FINN", 5)
    assert summary.rejected == {"bad_value": 1, "wrong_number_of_cells": 1}
    # Eight moles a second on one of four days.
    assert summary.details["gases"]["co2"]["total_tg_per_year"] == pytest.approx(2.775736e-3)


def test_unfit_files_are_refused(tmp_path):
    good, cut = finn(tmp_path), finn(tmp_path, FINN * 100, "cut_2020.txt.gz")
    cut.write_bytes(cut.read_bytes()[:-20])
    cases = {
        "one year": [finn(tmp_path, name="fires.txt")],
        "no column CO2": [finn(tmp_path, FINN.replace("CO2", "NO"), "a_2020.txt")],
        "neither FINN": [finn(tmp_path, "site,lon\n", "b_2020.txt")],
        "none of its": [finn(tmp_path, FINN[: FINN.index("\n") + 1] + "1,2\n", "c_2020.txt")],
        "and so has": [good, finn(tmp_path, name="d_2020.txt")],
        "count twice": [good, gfed(tmp_path)],
        "cut or damaged": [cut],
    }
    for cause, paths in cases.items():
        with pytest.raises(InputError, match=cause):
            Fires(paths, CO2, GRID).on(LEAP_DAY)


@pytest.mark.parametrize(("species", "kilograms"), [(CO2, 3.378), (CH4, 0.03288)])
def test_gfed(tmp_path, species, kilograms):
    paths = [gfed(tmp_path), gfed(tmp_path, 2001, daily=False)]
    fires = Fires(paths, species, GRID)
    for year, share, path in (
        (2019, 0.4, paths[0]),
        (2001, 1 / 28, paths[1]),
        (2024, 1 / 28, paths[0]),
    ):
        flux, files, notes = fires.on(date(year, 2, 3))
        assert flux[-1, 0] == flux.sum() == pytest.approx(kilograms * share / 86400)
        assert (files, len(notes)) == ([path], year == 2024)
    assert "the mean of 2019-02" in notes[0]
    assert "no March" in fires.on(date(2019, 3, 1))[2][0]
    with pytest.raises(InputError, match="daily_fraction/day_4"):
        fires.on(date(2019, 2, 4))


def test_inspect_knows_gfed(tmp_path):
    summary = summarise(gfed(tmp_path, months=[1]))
    teragrams = 3.378 * GRID.area[-1, 0] / 1e9 * 365 / 31
    assert (summary.format, summary.kept) == ("GFED4", 12)
    assert summary.details["gases"]["co2"]["total_tg_per_year"] == pytest.approx(teragrams)
    assert list(FACTORS["co2"]) == ["SAVA", "BORF", "TEMP", "DEFO", "PEAT", "AGRI"]
