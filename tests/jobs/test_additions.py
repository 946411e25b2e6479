"""Point sources and rasters, added to the demo's inventory."""

import numpy as np
import pytest
import rasterio

from fluxwatch.adapters.formats import summarise
from fluxwatch.adapters.inventory.geotiff import read_geotiff
from fluxwatch.core.grid import Grid
from fluxwatch.core.regrid import regrid
from fluxwatch.core.units import CH4, TG_PER_YEAR
from fluxwatch.errors import InputError
from fluxwatch.products.published import read_facts
from tests.jobs.runs import dataset, run, table

MINES = """Our register
Name;Longitude;Latitude;Emission;Unit;Sector;Species
North;62,3;48,1;1.200,5;kt/yr;Coal mines;CH4
South;70,2;41,7;10;t/h;;
Far away;10;41,7;5;t/h;Coal mines;Methane
Stack;62,3;48,1;9;Mt/yr;Power;CO2
"""


def write_raster(path, values, crs="EPSG:4326"):
    """Two-degree pixels from 62 E, 49 N."""
    values, place = np.array(values, np.float32, ndmin=3), rasterio.Affine(2, 0, 62, 0, -2, 49)
    count, height, width = values.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, crs, place, "float32", -1) as file:
        file.write(values)
    return path


def test_points_and_rasters_keep_their_mass_and_place(configure, folder):
    (folder / "mines.csv").write_text(MINES)
    write_raster(folder / "cows.tif", [[300, -1], [0, 100]])
    rasters = {"enf": {"file": "cows.tif", "unit": "kt/yr"}}
    before = table(run(configure(output="a"), 1)).prior["domain"]
    product = run(configure({"species.ch4.points": "mines.csv", "species.ch4.rasters": rasters}), 1)
    added = table(product).prior["domain"].sub(before, fill_value=0)
    expected = {"coal_mines": 1.2005, "point_sources": 0.0876, "enf": 0.4, "all": 1.6881}
    assert added[added.abs() > 1e-4].to_dict() == pytest.approx(expected, rel=1e-4)
    by_sector = dataset(product, "emissions").set_xindex("ch4_sector_name").ch4_prior_by_sector
    assert by_sector.sel(ch4_sector_name="coal_mines", lon=62.5, lat=48.5).item() > 0
    facts = read_facts(product)
    assert {"mines.csv", "cows.tif"} <= {one["name"] for one in facts["inputs"]}
    texts = " ".join(note["text"] for note in facts["notes"])
    assert ("1 of the 3 sources" in texts, "inventory's enf" in texts) == (True, True)


def test_inspect_totals_a_list(tmp_path):
    (tmp_path / "mines.csv").write_text(MINES)
    summary = summarise(tmp_path / "mines.csv")
    assert (summary.format, summary.kept, summary.rejected) == (
        "point sources",
        3,
        {"other_species": 1},
    )
    assert summary.details["total_tg_per_year"] == pytest.approx(1.2005 + 0.0876 + 0.0438)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (";10;t/h", ";ten;t/h", "line 4 has the emission 'ten'"),
        (";10;t/h", ";10;t", "line 4 has the unit 't'"),
        (";10;t/h", ";10;kg/m2/s", "line 4 has the unit"),
        ("70,2;41,7", "41,7;170,2", "line 4 has the lat .*swapped"),
        (";10;t/h;;", ";10", "line 4 has the wrong number of cells"),
        ("62,3;48,1;1.200,5", "62.3;48.1;1,250", r"line 3 .*'1,250'.*species\.ch4\.decimal_mark"),
    ],
)
def test_a_faulty_row_refuses_the_list(tmp_path, old, new, cause):
    (tmp_path / "mines.csv").write_text(MINES.replace(old, new))
    with pytest.raises(InputError, match=cause):
        summarise(tmp_path / "mines.csv")


def test_a_rasters_first_row_is_its_northernmost(tmp_path):
    field = read_geotiff(write_raster(tmp_path / "a.tif", [[2], [5]]), "kg m-2 s-1", CH4)
    assert (field.grid.y.tolist(), field.values.ravel().tolist()) == ([46, 48], [5, 2])


@pytest.mark.parametrize(
    ("values", "crs", "unit", "cause"),
    [
        ([[1]], "EPSG:4326", "tonnes", "no stated time"),
        ([[1]], None, "t/h", "no coordinate system"),
        ([[1]], "EPSG:2263", "t/h", "foot"),
        ([[[1]], [[1]]], "EPSG:4326", "t/h", "2 bands"),
        ([[3.4e38]], "EPSG:4326", "t/h", "fill value"),
    ],
)
def test_rasters_that_cannot_be_used_are_named(tmp_path, values, crs, unit, cause):
    with pytest.raises(InputError, match=rf"a\.tif: .*{cause}"):
        read_geotiff(write_raster(tmp_path / "a.tif", values, crs), unit, CH4)


def test_a_cut_raster_is_named(tmp_path):
    path = write_raster(tmp_path / "a.tif", np.ones((20, 20)))
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="cut or damaged"):
        summarise(path)


@pytest.mark.real
@pytest.mark.parametrize(("name", "total"), [("CMM", 14.309), ("AMM", 4.770)])
def test_the_real_coal_rasters_give_their_totals(samples, name, total):
    path, china = (
        samples / f"gridded/inventory/china_coal_ch4/{name}_2019.tif",
        Grid.from_box(70, 15, 140, 55, 0.25),
    )
    flux = regrid(read_geotiff(path, "t km-2 a-1", CH4), china)
    assert np.vdot(flux, china.area) / TG_PER_YEAR == pytest.approx(total, rel=1e-3)
    assert summarise(path).details["sum_times_km2"] / 1e6 == pytest.approx(total, abs=1e-3)
    if name == "CMM":
        peak = [at.flat[flux.argmax()] for at in china.centres]
        assert peak == pytest.approx([113.625, 37.875], abs=0.26)
