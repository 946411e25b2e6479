import json

import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from fluxwatch.adapters.boundary import boundary_times, read_boundary, summarise
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import CH4
from fluxwatch.errors import InputError
from fluxwatch.synthetic.formats.edgar import write_edgar
from fluxwatch.synthetic.formats.geoschem import write_boundary

GRID = Grid(np.linspace(-202.5, 157.5, 9), np.array([-90.0, -75, -45, -15, 15, 45, 75, 90]))
TIMES = np.array(["2022-07-22T03", "2022-07-22T06"], dtype="datetime64[ms]")
EDGES = np.array([1.0, 0.9, 0.5, 0.0])
VALUES = np.random.default_rng(0).uniform(1850e-9, 1950e-9, (2, 3, *GRID.shape))


@pytest.fixture
def path(tmp_path):
    return write_boundary(tmp_path, grid=GRID, times=TIMES, sigma_edges=EDGES, values=VALUES)


def rewrite(path, change):
    change(xr.load_dataset(path, decode_cf=False)).to_netcdf(path)


def test_written_files_are_read_back(path):
    assert path.name == "GEOSChem.BoundaryConditions.20220722_0000z.nc4"
    assert_array_equal(boundary_times(path, CH4), TIMES, strict=True)
    field = read_boundary(path, CH4, 1)
    assert field.grid == GRID
    assert_array_equal(field.values, VALUES[1].astype("f4"), strict=True)
    assert_allclose(field.sigma, [[[0.95]], [[0.7]], [[0.25]]])


def test_levels_are_in_pascals_from_the_ground_up(path):
    with netCDF4.Dataset(path, "a") as dataset:
        dataset["hyai"][:] = [0, 10, 50, 2]
    rewrite(path, lambda data: data.isel(lev=slice(None, None, -1), ilev=slice(None, None, -1)))
    field = read_boundary(path, CH4, 0)
    assert_allclose(field.pressure, [[[500]], [[3000]], [[2600]]])
    assert_allclose(field.values, VALUES[0], rtol=1e-6)


def test_polar_rows_are_half_cells_without_bounds_too(path):
    rewrite(path, lambda data: data.drop_vars(["lat_bnds", "lon_bnds"]))
    assert read_boundary(path, CH4, 0).grid == GRID


@pytest.mark.parametrize("unit", [None, "kg/kg", "kg kg-1 dry", "1"])
def test_missing_and_unknown_units_are_refused(path, unit):
    with netCDF4.Dataset(path, "a") as dataset:
        dataset["SpeciesBC_CH4"].delncattr("units")
        if unit:
            dataset["SpeciesBC_CH4"].units = unit
    with pytest.raises(InputError, match="not a known unit"):
        read_boundary(path, CH4, 0)


@pytest.mark.parametrize("factor", [0.0, 0.5, 2.0, 1e9])
def test_air_that_is_not_ambient_is_refused(tmp_path, factor):
    values = VALUES * factor
    path = write_boundary(tmp_path, grid=GRID, times=TIMES, sigma_edges=EDGES, values=values)
    with pytest.raises(InputError, match="1000 to 3500"):
        read_boundary(path, CH4, 0)


def test_values_that_are_not_finite_are_refused_and_counted(path):
    with netCDF4.Dataset(path, "a") as dataset:
        dataset["SpeciesBC_CH4"][1, 2, 0, :2] = [np.nan, np.inf]
    with pytest.raises(InputError, match="2 values"):
        read_boundary(path, CH4, 1)
    summary = summarise(path)
    assert (summary.kept, summary.rejected) == (VALUES.size - 2, {"missing_value": 2})
    assert summary.mean == pytest.approx(VALUES.mean() * 1e9, abs=0.5)
    assert json.loads(json.dumps(summary.details))["kind"] == "BoundaryConditions"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data.rename(SpeciesBC_CH4="SpeciesBC_CO"), "SpeciesBC_CH4"),
        (lambda data: data.drop_vars("hybi"), "hybi"),
        (lambda data: data.drop_vars("lat"), "latitude"),
        (lambda data: data.isel(lev=[0, 1]), "2 levels"),
        (lambda data: data.isel(time=0), "axes"),
    ],
)
def test_incomplete_files_are_refused(path, change, cause):
    rewrite(path, change)
    with pytest.raises(InputError, match=cause):
        read_boundary(path, CH4, 0)


@pytest.mark.parametrize("size", [0, 3, 5000])
def test_cut_and_empty_files_are_named(path, size):
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(InputError, match=path.name):
        boundary_times(path, CH4)


def test_other_files_are_not_claimed(tmp_path):
    inventory = write_edgar(tmp_path, sector="ENF", year=2022, grid=GRID, flux=VALUES[0, 0])
    table = tmp_path / "stations.csv"
    table.write_text("site,lon,lat\n")
    assert summarise(inventory) is None
    assert summarise(table) is None
    with pytest.raises(InputError, match="no GEOS-Chem"):
        boundary_times(inventory, CH4)


@pytest.mark.real
def test_real_restart(samples):
    path = samples / "gridded/geoschem/GEOSChem.Restart.20180401_0000z.nc4"
    assert list(boundary_times(path, CH4)) == [np.datetime64("2018-04-01")]
    field = read_boundary(path, CH4, 0)
    lon, lat = field.grid.centres
    assert field.values.shape == (47, 91, 144)
    assert field.values[0][(lon == 115) & (lat == 40)] * 1e9 == pytest.approx(1951.81, abs=0.005)
    assert field.pressure[0].item() == pytest.approx(2.402413)
    assert summarise(path).details["surface_mean"] == pytest.approx(1863.33, abs=0.005)


@pytest.mark.real
def test_real_output_that_is_not_ambient_is_summarised_but_not_used(samples):
    path = samples / "gridded/geoschem/GEOSChem.SpeciesConc.20150101_0000z_reduced.nc4"
    assert summarise(path).details["surface_mean"] == pytest.approx(326.41, abs=0.005)
    with pytest.raises(InputError, match="ambient"):
        read_boundary(path, CH4, 0)
