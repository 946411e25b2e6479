import netCDF4
import numpy as np
import pyproj
import pytest

from fluxwatch.adapters.weather import WeatherArchive, summarise, weather_times
from fluxwatch.adapters.weather.wrf import wrf_contents
from fluxwatch.core.grid import Grid, lambert_projection, rotate, wrap_longitude
from fluxwatch.core.windows import HOUR
from fluxwatch.errors import InputError
from tests.adapters.weather_files import START, read, write_netcdf

PROJECTIONS = {
    "north": (1, 30, 60, 20, (5, 45), "lcc +lat_1=30 +lat_2=60"),
    "south": (1, -15, -40, 160, (180, -25), "lcc +lat_1=-15 +lat_2=-40"),
    "polar": (2, -71, 0, 0, (40, -70), "stere +lat_0=-90 +lat_ts=-71"),
    "mercator": (3, 10, 0, 100, (105, 12), "merc +lat_ts=10"),
}
ROWS, COLUMNS, STEP = 10, 12, 20e3


def write_wrf(path, projection="north", hours=(0, 1), first_hour=-6, step=STEP):
    """Write a run in which U is the index of its face and V twice that. Return its grid."""
    kind, first, second, meridian, centre, definition = PROJECTIONS[projection]
    definition = f"+proj={definition} +lon_0={meridian} +R=6370000"
    grid = Grid.from_centre(definition, centre, (COLUMNS, ROWS), step)
    lon, lat = grid.centres
    flat, full = ("south_north", "west_east"), ("bottom_top", "south_north", "west_east")
    variables = {
        "XLONG": (flat, "degree_east", wrap_longitude(lon)),
        "XLAT": (flat, "degree_north", lat),
        "U": ((*full[:2], "west_east_stag"), "m s-1", np.arange(COLUMNS + 1)),
        "V": ((full[0], "south_north_stag", full[2]), "m s-1", 2 * np.arange(ROWS + 1)[:, None]),
        "T": (full, "K", 10),
        "THM": (full, "K", 20),
        "P": (full, "Pa", 1_000),
        "PB": (full, "Pa", np.array([89_000, 49_000])[:, None, None]),
        "QVAPOR": (full, "kg kg-1", 0.02),
        "PSFC": (flat, "Pa", 100_000),
        "T2": (flat, "K", 300),
        "RAINC": (flat, "mm", 1.8 * (np.array(hours) - first_hour)[:, None, None]),
        "SWDOWN": (flat, "W m-2", 50 * (np.array(hours) - first_hour)[:, None, None]),
        "PBLH": (flat, "m", 100 * (np.array(hours) - first_hour)[:, None, None]),
    }
    start, *stamps = (
        f"{(START + hour * HOUR).item():%Y-%m-%d_%H:%M:%S}" for hour in (first_hour, *hours)
    )
    with netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_OFFSET") as file:
        file.setncatts({"MAP_PROJ": kind, "TRUELAT1": first, "TRUELAT2": second})
        file.setncatts({"STAND_LON": meridian, "DX": step, "DY": step, "CEN_LON": 0, "CEN_LAT": 0})
        file.SIMULATION_START_DATE = start
        sizes = {"Time": None, "DateStrLen": 19, "bottom_top": 2}
        sizes |= {"south_north": ROWS, "south_north_stag": ROWS + 1}
        sizes |= {"west_east": COLUMNS, "west_east_stag": COLUMNS + 1}
        for name, size in sizes.items():
            file.createDimension(name, size)
        file.createVariable("Times", "S1", ("Time", "DateStrLen"))[:] = [list(s) for s in stamps]
        for name, (dimensions, unit, values) in variables.items():
            variable = file.createVariable(name, "f4", ("Time", *dimensions))
            variable.units = unit
            variable[:] = np.broadcast_to(values, variable.shape)
    return grid


@pytest.mark.parametrize("projection", PROJECTIONS)
def test_winds_are_centred_cropped_and_turned_to_east_and_north(tmp_path, projection):
    grid = write_wrf(tmp_path / "wrfout", projection)
    domain = Grid(grid.x_edges[5:8] + 1e3, grid.y_edges[4:6] + 1e3, grid.projection)
    weather = read([tmp_path / "wrfout"], 1, domain)
    kept = np.s_[2:8, 3:10]
    lon, lat = (one[kept] for one in grid.centres)
    found_lon, found_lat = weather.eastward_wind.grid.centres
    np.testing.assert_allclose(wrap_longitude(found_lon - lon), 0, atol=1e-4)
    np.testing.assert_allclose(found_lat, lat, atol=1e-4)
    # Follow each wind for a second on the map, and take its bearing on the globe.
    rows, columns = (one[kept] + 0.5 for one in np.indices(grid.shape))
    u, v = columns, 2 * rows
    x, y = grid.project(lon, lat)
    bearing = np.radians(pyproj.Geod(a=1, b=1).inv(lon, lat, *grid.unproject(x + u, y + v))[0])
    for field, share in ((weather.eastward_wind, np.sin), (weather.northward_wind, np.cos)):
        np.testing.assert_allclose(field.values[1], np.hypot(u, v) * share(bearing), atol=1e-3)
        assert field.values.dtype == np.float32


def test_thermodynamics_come_from_dry_theta_and_mixing_ratio(tmp_path):
    grid = write_wrf(tmp_path / "wrfout")
    assert weather_times(tmp_path / "wrfout").tolist() == [START, START + HOUR]
    weather = read([tmp_path / "wrfout"], 1, grid)
    assert weather.temperature.values[:, 0, 0] == pytest.approx([300.807, 254.304], abs=1e-3)
    assert weather.humidity.values == pytest.approx(0.02 / 1.02)
    for field in (weather.eastward_wind, weather.northward_wind, weather.temperature):
        assert field.sigma[:, 0, 0] == pytest.approx([0.9, 0.5])
        assert field.pressure == 0
    assert weather.surface_temperature.values == pytest.approx(300)
    assert weather.mixing_depth.values == pytest.approx(700)


def test_initial_time_has_no_mixing_depth_or_sunlight_and_yields_to_the_earlier_run(tmp_path):
    new, old = tmp_path / "a", tmp_path / "b"
    grid = write_wrf(new, hours=(0, 1), first_hour=0)
    write_wrf(old, hours=(-1, 0), first_hour=-6)
    alone, joined = read([new], 0, grid), read([new, old], 0, grid)
    assert (alone.mixing_depth, alone.sunlight) == (None, None)
    assert joined.mixing_depth.values == pytest.approx(600)
    assert (joined.sunlight.values, joined.sunlight_hours) == (pytest.approx(300), 0)


def test_nests_and_models_are_not_mixed(tmp_path):
    write_wrf(tmp_path / "d01")
    grid = write_wrf(tmp_path / "d02", step=STEP / 3)
    for other in (tmp_path / "d02", write_netcdf(tmp_path / "era5.nc")):
        with pytest.raises(InputError, match="another model or nest"):
            WeatherArchive([tmp_path / "d01", other], grid)


def test_missing_base_pressure_is_reported(tmp_path):
    grid = write_wrf(tmp_path / "wrfout")
    with netCDF4.Dataset(tmp_path / "wrfout", "a") as file:
        file.renameVariable("PB", "other")
    with WeatherArchive([tmp_path / "wrfout"], grid) as archive:
        assert archive.lacking(START) == ["pressure on levels"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.setncattr("MAP_PROJ", 6), "MAP_PROJ = 6"),
        (lambda file: file.setncattr("DX", 2 * STEP), "do not lie on one fixed grid"),
        (lambda file: file["XLAT"].__setitem__(1, file["XLAT"][1] + 1), "one fixed grid"),
        (lambda file: file.delncattr("TRUELAT1"), "missing or invalid"),
        (lambda file: file["Times"].__setitem__((1, 5), "9"), "is not a time"),
        (lambda file: file["PB"].__setitem__(0, -5e4), r"P \+ PB\) at 2024-02-29T00:00Z runs"),
        (lambda file: file["U"].__setitem__((0, 0, 5, 5), np.nan), "U at .* missing at 2 of"),
    ],
)
def test_spoilt_file_is_refused_but_described(tmp_path, spoil, message):
    grid = write_wrf(tmp_path / "wrfout")
    with netCDF4.Dataset(tmp_path / "wrfout", "a") as file:
        spoil(file)
    with pytest.raises(InputError, match=message):
        read([tmp_path / "wrfout"], 0, grid)
    summary = summarise(tmp_path / "wrfout")
    assert summary.format == "WRF"
    assert summary.details["problems"]


@pytest.mark.real
def test_real_day_matches_known_means_and_mcip(samples):
    paths = sorted((samples / "gridded/wrf/australia_25h").iterdir())
    with netCDF4.Dataset(paths[0]) as file:
        lon, lat = file["XLONG"][0], file["XLAT"][0]
    projection = lambert_projection((-15, -40), 133.302, -25)
    domain = Grid.from_centre(projection, (lon.mean(), lat.mean()), (12, 12), 10e3)
    with WeatherArchive(paths, domain) as archive:
        day = [archive.read(time) for time in archive.times]
    names = "mixing_depth", "surface_pressure", "temperature", "eastward_wind", "northward_wind"
    depth, pressure, temperature, east, north = (
        np.array([getattr(one, name).values for one in day], float) for name in names
    )
    grid = day[0].temperature.grid
    np.testing.assert_allclose(grid.centres, (lon, lat), rtol=0, atol=1e-4)
    assert depth.mean() == pytest.approx(620.337, abs=5e-4)
    assert day[1].sunlight.values.max() == pytest.approx(1122.70, abs=0.005)
    assert depth.max() == pytest.approx(4204.5, abs=0.05)
    assert pressure.mean() == pytest.approx(98306.56, abs=0.005)
    assert temperature[:, 0].mean() == pytest.approx(304.591, abs=5e-4)
    assert rotate(east, north, -grid.rotation)[0][:, 0].mean() == pytest.approx(0.45398, abs=5e-6)
    with netCDF4.Dataset(samples / "gridded/cmaq/METCRO3D_au-test_v1") as mcip:
        np.testing.assert_allclose(temperature[..., 2:12, 2:12], mcip["TA"][:], rtol=0, atol=4.4e-5)


@pytest.mark.real
def test_real_geogrid_gives_terrain_and_wrfs_own_rotation(samples):
    path = samples / "gridded/wrf/geo_em.d01_yunnan.nc"
    assert summarise(path).mean == pytest.approx(1292.92, abs=0.005)
    assert weather_times(path).size == 0
    with netCDF4.Dataset(path) as file:
        sine = np.sin(wrf_contents(path, file).records[0].grid.rotation)
        np.testing.assert_allclose(sine, file["SINALPHA"][0], atol=1e-5)
    assert sine[24, -1] == pytest.approx(-0.04245, abs=5e-6)


def test_the_running_sum_of_rain_becomes_a_rate_also_where_runs_with_spin_up_meet(tmp_path):
    grid = write_wrf(tmp_path / "first", hours=(0, 2))
    write_wrf(tmp_path / "second", hours=(3, 4), first_hour=-9)
    domain = Grid(grid.x_edges[5:8], grid.y_edges[4:6], grid.projection)
    for hour in (2, 3, 4):
        rain = read([tmp_path / "first", tmp_path / "second"], hour, domain).convective_rain
        np.testing.assert_allclose(rain.values, 1.8 / 3600, rtol=1e-5)
