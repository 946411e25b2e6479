import netCDF4
import numpy as np
import pytest

from fluxwatch.adapters.weather import WeatherArchive, slabs, summarise, weather_times
from fluxwatch.core.grid import Grid, lambert_projection
from fluxwatch.core.windows import HOUR
from fluxwatch.errors import FluxwatchError, InputError
from tests.adapters.weather_files import (
    DOMAIN,
    ON_LEVELS,
    START,
    assert_true,
    read,
    write_grib,
    write_netcdf,
)

GREENWICH, DATELINE = Grid.from_box(-5, 44, 5, 46, 1), Grid.from_box(175, 44, -175, 46, 1)
REQUIRED = "u", "v", "sp"


def test_fields_are_cropped_to_two_cells_around_the_domain_on_one_grid(tmp_path):
    with WeatherArchive([write_netcdf(tmp_path / "a.nc")], DOMAIN) as archive:
        first, second = (archive.read(time) for time in archive.times)
    assert first.eastward_wind.grid is second.surface_pressure.grid
    assert first.eastward_wind.grid.x.tolist() == list(range(2, 9))
    assert first.eastward_wind.grid.y.tolist() == list(range(42, 49))


@pytest.mark.parametrize("write", [write_netcdf, write_grib])
@pytest.mark.parametrize("domain", [GREENWICH, DATELINE])
@pytest.mark.parametrize("lon", [np.arange(0.0, 360, 2), np.arange(-180.0, 180, 2)])
def test_global_file_has_no_seam(tmp_path, write, domain, lon):
    weather = read([write(tmp_path / "a", names=REQUIRED, lon=lon)], domain=domain)
    assert_true(weather, 0, REQUIRED)
    middle = domain.x.mean()
    assert (weather.eastward_wind.grid.x - middle).tolist() == list(range(-8, 9, 2))


@pytest.mark.parametrize(
    ("domain", "lon"),
    [
        (GREENWICH, np.r_[350:360, 0:11]),
        (GREENWICH, np.r_[0:11, 350:360]),
        (GREENWICH, np.r_[10:-11:-1]),
        (DATELINE, np.r_[170:191]),
        (DATELINE, np.r_[-190:-169]),
        (DATELINE, np.r_[-180:-169, 170:180]),
        (DATELINE, np.r_[-180:181]),
        (Grid.from_box(-105, 44, -95, 46, 1), np.r_[250:271]),
    ],
)
def test_any_longitude_convention(tmp_path, domain, lon):
    weather = read([write_netcdf(tmp_path / "a.nc", REQUIRED, lon=lon)], domain=domain)
    assert_true(weather, 0, REQUIRED)
    assert weather.eastward_wind.grid.shape == (7, 15)
    assert weather.eastward_wind.grid.contains(*domain.nodes).all()


def test_projected_domain_is_covered(tmp_path):
    domain = Grid.from_centre(lambert_projection((30, 60), 20, 45), (5, 45), (6, 4), 30e3)
    weather = read([write_netcdf(tmp_path / "a.nc")], domain=domain)
    assert_true(weather, 0)
    assert weather.eastward_wind.grid.contains(*domain.nodes).all()


def test_domain_beyond_the_weather_is_refused_with_both_extents(tmp_path):
    with pytest.raises(InputError, match=r"-0\.5 to 10\.5 .* domain covers longitudes -5 to 5"):
        WeatherArchive([write_netcdf(tmp_path / "a.nc")], GREENWICH)


def test_only_complete_instants_are_offered(tmp_path):
    levels = write_netcdf(tmp_path / "levels.nc", ON_LEVELS, hours=(2, 0, 1))
    single = write_netcdf(tmp_path / "single.nc", ["sp"], hours=(0, 2))
    with WeatherArchive([levels, single], DOMAIN) as archive:
        assert archive.times.tolist() == [START, START + 2 * HOUR]
        assert archive.lacking(np.datetime64("2024-02-29T01")) == ["surface pressure"]
        assert len(archive.lacking(START - HOUR)) == 3
        assert archive.read(START).mixing_depth is None
        with pytest.raises(FluxwatchError, match="01:00Z lacks surface pressure"):
            archive.read(START + HOUR)


def test_no_files_give_no_instants():
    with WeatherArchive([], DOMAIN) as archive:
        assert archive.times.size == 0


def test_equal_duplicates_do_not_depend_on_order(tmp_path):
    paths = [write_netcdf(tmp_path / f"{shift}.nc", shift=shift) for shift in (1, 2)]
    paths.append(write_netcdf(tmp_path / "0_few_levels.nc", ON_LEVELS, levels=[850]))
    for order in (paths, paths[::-1]):
        assert_true(read(order), 0, shift=1)


@pytest.mark.parametrize("budget", [1, 2_000, 10**8])
def test_chunks_that_span_hours_are_read_in_any_order(tmp_path, monkeypatch, budget):
    monkeypatch.setattr(slabs, "READ_AHEAD_BYTES", budget)
    storage = {"hours": range(12), "zlib": True, "chunksizes": (5, 2, 4, 4)}
    levels = write_netcdf(tmp_path / "levels.nc", ON_LEVELS, **storage)
    single = write_netcdf(tmp_path / "single.nc", ["sp"], hours=range(12))
    with WeatherArchive([levels, single], DOMAIN) as archive:
        for hour in (1, 2, 2, 4, 5, 11, 10, 0):
            assert_true(archive.read(archive.times[hour]), hour, (*ON_LEVELS, "sp"))


def test_bad_values_far_from_the_domain_do_no_harm(tmp_path):
    path = write_netcdf(tmp_path / "a.nc")
    with netCDF4.Dataset(path, "a") as file:
        file["u"][..., 0] = np.nan
    assert_true(read([path]), 0)


def test_callers_failure_is_not_blamed_on_a_file(tmp_path):
    path = write_netcdf(tmp_path / "a.nc")
    with pytest.raises(OSError, match="disk full"), WeatherArchive([path], DOMAIN):
        raise OSError("disk full")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"\n<!DOCTYPE html><title>No GRIB for you</title>", "it is a web page"),
        (np.random.default_rng(0).bytes(4096), "it is neither ERA5"),
    ],
    ids=["empty", "page", "noise"],
)
def test_other_files_are_refused_and_not_claimed(tmp_path, content, cause):
    path = tmp_path / "a.grib"
    path.write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.grib: {cause}"):
        weather_times(path)
    assert summarise(path) is None


@pytest.mark.real
def test_real_samples_are_claimed_only_if_they_are_weather(samples):
    for path in filter(lambda path: path.is_file(), samples.rglob("*")):
        expected = None
        if "era5" in str(path.relative_to(samples)):
            expected = "ERA5"
        elif path.name.startswith(("WRFOUT", "wrfinput", "geo_em")):
            expected = "WRF"
        elif path.suffix == ".grib2":
            expected = "GFS"
        assert getattr(summarise(path), "format", None) == expected, path
