import json
import zipfile
from contextlib import ExitStack
from itertools import permutations

import netCDF4
import numpy as np
import pytest

from fluxwatch.adapters.crop import Crop
from fluxwatch.adapters.weather import WeatherArchive, summarise, weather_times
from fluxwatch.adapters.weather.files import open_weather
from fluxwatch.core.grid import Grid
from fluxwatch.core.sun import unclouded
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import InputError
from fluxwatch.synthetic.formats.era5 import write_era5
from tests.adapters.weather_files import (
    DOMAIN,
    FIELDS,
    LAT,
    LEVELS,
    ON_LEVELS,
    SINGLE,
    START,
    assert_true,
    grib_messages,
    read,
    truth,
    write_grib,
    write_netcdf,
)


def write(path, layout, **options):
    if layout == "grib":
        return write_grib(path, **options)
    return write_netcdf(path, layout=layout, **options)


def pack(path, *members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member in members:
            archive.write(member, member.name)
    return path


@pytest.mark.parametrize("layout", ["old", "new", "cdo", "grib"])
@pytest.mark.parametrize(("lat", "levels"), [(LAT, LEVELS), (LAT[::-1], (850, 500, 1000))])
def test_every_layout_gives_the_same_weather(tmp_path, layout, lat, levels):
    path = write(tmp_path / "era5", layout, lat=lat, levels=levels)
    assert weather_times(path).tolist() == [START, START + HOUR]
    assert_true(read([path], 1), 1)


def test_each_packed_file_keeps_its_own_scale_and_offset(tmp_path):
    paths = [
        write_netcdf(tmp_path / f"{name}{hour}.nc", [name], "old", hours=[hour])
        for name in FIELDS
        for hour in (0, 23)
    ]
    for hour in (0, 23):
        assert_true(read(paths, hour), hour)


def test_expver_dimension_is_collapsed_hour_by_hour(tmp_path):
    path = write_netcdf(tmp_path / "a.nc", layout="old", expver=(1, 5))
    for hour in (0, 1):
        assert_true(read([path], hour), hour)
    assert summarise(path).rejected == {}


@pytest.mark.parametrize("layout", ["old", "new", "grib"])
@pytest.mark.parametrize("names", ["abc", "cba"])
def test_final_beats_unlabelled_and_preliminary_in_any_order(tmp_path, layout, names):
    final, unlabelled, preliminary = (tmp_path / name for name in names)
    write(final, layout, hours=[0], expver="0001" if layout == "grib" else [1])
    write_netcdf(unlabelled, hours=[0, 1], shift=1)
    write(
        preliminary,
        layout,
        hours=[0, 1, 2],
        shift=2,
        expver="0005" if layout == "grib" else [5] * 3,
    )
    for paths in permutations([final, unlabelled, preliminary]):
        for hour in range(3):
            assert_true(read(paths, hour), hour, shift=hour)


@pytest.mark.parametrize("layout", ["old", "new"])
def test_zip_named_nc_is_read(tmp_path, layout):
    levels = write_netcdf(tmp_path / "levels.nc", ON_LEVELS, layout)
    single = write_netcdf(tmp_path / "single.nc", SINGLE, layout)
    assert_true(read([pack(tmp_path / "reply.nc", levels, single)], 1), 1)


def test_zip_that_expands_absurdly_is_refused(tmp_path):
    (tmp_path / "zeros.nc").write_bytes(bytes(70_000_000))
    with pytest.raises(InputError, match="would expand to 70 MB"):
        weather_times(pack(tmp_path / "reply.nc", tmp_path / "zeros.nc"))


@pytest.mark.parametrize("layout", ["old", "new", "grib", "zip"])
def test_cut_file_is_refused(tmp_path, layout):
    path = tmp_path / "era5.nc"
    if layout == "zip":
        pack(path, write_netcdf(tmp_path / "member.nc"))
    else:
        write(path, layout)
    path.write_bytes(path.read_bytes()[:-100])
    for action in (weather_times, summarise):
        with pytest.raises(InputError, match=r"era5\.nc: the \w+ is cut"):
            action(path)


def test_grib_cut_between_messages_is_refused(tmp_path):
    path = tmp_path / "a.grib"
    path.write_bytes(b"".join(list(grib_messages(["u", "v"]))[:-1]))
    with pytest.raises(InputError, match=r"v at 2024-02-29T01:00Z lacks \[500\] hPa"):
        weather_times(path)


def test_grib_bitmap_marks_missing_values(tmp_path):
    with pytest.raises(InputError, match="missing at 3 of"):
        read([write_grib(tmp_path / "a.grib", hole=True)])


@pytest.mark.parametrize("layout", ["old", "new"])
def test_hour_without_values_is_refused_by_name(tmp_path, layout):
    path = write_netcdf(tmp_path / "a.nc", layout=layout)
    with netCDF4.Dataset(path, "a") as file:
        file["v"].set_auto_maskandscale(False)
        file["v"][1] = file["v"]._FillValue
    assert_true(read([path], 0), 0)
    with pytest.raises(InputError, match=r"a\.nc: v at 2024-02-29T01:00Z is missing"):
        read([path], 1)


@pytest.mark.parametrize(
    ("name", "unit", "message"),
    [
        ("u", "knots", "u is in the unknown unit 'knots'"),
        ("sp", "hPa", "sp at 2024-02-29T00:00Z runs from .* beyond the plausible"),
        ("pressure_level", "atm", "levels are in the unknown unit 'atm'"),
        ("valid_time", "day as %Y%m%d.%f", "times cannot be read"),
    ],
)
def test_wrong_unit_is_refused_but_described(tmp_path, name, unit, message):
    path = write_netcdf(tmp_path / "a.nc")
    with netCDF4.Dataset(path, "a") as file:
        file[name].units = unit
    with pytest.raises(InputError, match=message):
        read([path])
    assert len(summarise(path).details["problems"]) == 1


def test_hectopascals_are_converted(tmp_path):
    path = write_netcdf(tmp_path / "a.nc")
    with netCDF4.Dataset(path, "a") as file:
        file["sp"][:] /= 100
        file["sp"].units = "hPa"
    assert_true(read([path]), 0)


def test_model_levels_are_refused(tmp_path):
    netcdf = write_netcdf(tmp_path / "a.nc", layout="old", levels=(135, 136, 137))
    with netCDF4.Dataset(netcdf, "a") as file:
        del file["level"].units
    grib = write_grib(tmp_path / "a.grib", names=["u"], levels=[137], typeOfLevel="hybrid")
    for path in (netcdf, grib):
        with pytest.raises(InputError, match="on model levels"):
            weather_times(path)
        assert summarise(path).format == "ERA5"


@pytest.mark.parametrize("lon", [[5.0], [4.0, 5.0, 7.0]])
def test_points_that_form_no_grid_are_refused(tmp_path, lon):
    with pytest.raises(InputError, match="evenly spaced grid"):
        weather_times(write_netcdf(tmp_path / "a.nc", lon=np.array(lon)))


def test_other_products_in_the_same_layouts_are_not_claimed(tmp_path):
    cams, gfs = (write_netcdf(tmp_path / name) for name in ("cams.nc", "gfs.nc"))
    with netCDF4.Dataset(cams, "a") as file:
        file.renameVariable("q", "ch4")
    with netCDF4.Dataset(gfs, "a") as file:
        file.GRIB_centre = "kwbc"
    cams_grib = write_grib(tmp_path / "cams.grib", marsClass="mc")
    assert [summarise(path) for path in (cams, gfs, cams_grib)] == [None] * 3


def test_summary_counts_what_a_run_would_refuse(tmp_path):
    path = write_netcdf(tmp_path / "a.nc", ["u", "sp"])
    with netCDF4.Dataset(path, "a") as file:
        file["sp"][:] = 90_000
        file["sp"][0, 0, :3] = np.nan, np.nan, 900
    summary = summarise(path)
    assert (summary.format, summary.kept, summary.mean, summary.unit) == ("ERA5", 239, 90_000, "Pa")
    assert summary.rejected == {"missing": 2, "implausible": 1}
    details = json.loads(json.dumps(summary.details))
    assert details["lacks"] == ["northward wind on levels"]
    assert details["pressure_levels_hpa"] == list(LEVELS)
    assert details["extent"] == {"west": -0.5, "south": 39.5, "east": 10.5, "north": 50.5}


def test_synthetic_files_read_back(tmp_path):
    paths = tmp_path / "levels.nc", tmp_path / "single.nc"
    fields = {
        field: np.stack([truth(name, hour, DOMAIN.x, DOMAIN.y) for hour in (0, 1)])
        for name, field in FIELDS.items()
    }
    times = START + np.arange(2) * HOUR
    write_era5(*paths, grid=DOMAIN, times=times, pressure=100.0 * np.array(LEVELS), **fields)
    weather = read(paths, 1)
    assert_true(weather, 1)
    assert weather.eastward_wind.grid == DOMAIN
    with netCDF4.Dataset(paths[0]) as file:
        assert file["latitude"][0] > file["latitude"][-1]
        assert "Synthetic" in file.source


def series(path, name, hpa=None):
    """Return one variable's grid and its values at every instant of a file."""
    with ExitStack() as stack:
        records = [one for one in open_weather(path, stack).records if one.name == name]
        values = np.array([one.read(Crop.whole(one.grid)) for one in records], np.float64)
    return records[0], values[:, list(records[0].pressure).index(100 * hpa)] if hpa else values


@pytest.mark.real
@pytest.mark.parametrize(
    ("file", "name", "hpa", "instants", "expected"),
    [
        ("old_europe_24h/ERA5_2020-01-01_u10.nc", "u10", None, np.s_[:], "0.2636"),
        ("old_europe_24h/ERA5_2020-01-01_v10.nc", "v10", None, np.s_[:], "2.5195"),
        ("old_europe_24h/ERA5_2020-01-01_d2m.nc", "d2m", None, np.s_[:], "273.555"),
        ("old_alps_month/PLEV_202001.nc", "t", 500, np.s_[:], "251.257"),
        ("old_alps_month/PLEV_202001.nc", "u", 500, np.s_[:], "7.0497"),
        ("old_alps_month/SURF_202001.nc", "sp", None, np.s_[:], "82325.1"),
        ("new/flujos_valdivia_era5.nc", "sst", None, np.s_[:], "285.403"),
        ("new/flujos_valdivia_era5.nc", "ssr", None, np.s_[:], "299367"),
        ("new/flujos_valdivia_era5.nc", "sshf", None, np.s_[:], "-29691"),
        ("grib/era5-levels-member0.grib", "t", 500, 0, "252.172"),
        ("grib/era5-levels-member0.grib", "t", 850, 0, "273.622"),
        ("grib/era5-levels-member0.grib", "z", 500, 0, "53995.25"),
        ("grib/era5-single-level-scalar-time.grib", "2t", None, 0, "279.356"),
    ],
)
def test_real_means(samples, file, name, hpa, instants, expected):
    _, values = series(samples / "gridded/era5" / file, name, hpa)
    assert f"{np.nanmean(values[instants]):.{len(expected.partition('.')[2])}f}" == expected


@pytest.mark.real
def test_real_sunlight_is_that_of_the_hour_before_its_stamp(samples):
    path = samples / "gridded/era5/old_alps_month/SURF_202001.nc"
    record, energy = series(path, "ssrd")
    assert energy[12::24].mean() / 3600 == pytest.approx(335.97, abs=0.005)
    found = summarise(path).details["variables"]["ssrd"]
    assert found == {"mean": pytest.approx(74.79, abs=0.005), "unit": "W m-2"}
    # Half an hour's shift would put more light on the ground than above the air, at dawn or dusk.
    spans = (Window(record.since + n * HOUR, record.time + n * HOUR) for n in range(len(energy)))
    assert (energy / 3600 < 1 + np.array([unclouded(s, *record.grid.centres) for s in spans])).all()


@pytest.mark.real
def test_real_day_with_one_variable_a_file(samples):
    paths = list((samples / "gridded/era5/old_europe_24h").iterdir())
    with WeatherArchive(paths, Grid.from_box(0, 45, 10, 55, 0.5)) as archive:
        day = [archive.read(time) for time in archive.times]
    level = day[0].eastward_wind.pressure.ravel().tolist().index(85_000)
    means = [
        np.mean([getattr(one, FIELDS[name]).values[level] for one in day], dtype=float)
        for name in "uvq"
    ]
    assert means == pytest.approx([1.49045, 4.19448, 0.00172], abs=5e-6)
    pressure = np.mean([one.surface_pressure.values for one in day], dtype=float)
    assert pressure == pytest.approx(99966.5, abs=0.05)
    assert (len(day), day[0].temperature, day[0].mixing_depth) == (24, None, None)


@pytest.mark.real
@pytest.mark.parametrize(("name", "largest"), [("u", 1.6e-4), ("t", 4.3e-4), ("z", 0.31)])
def test_real_hour_agrees_in_both_layouts(samples, name, largest):
    old_path, new_path = sorted((samples / "gridded/era5/old_vs_new").iterdir())
    (old, old_values), (new, new_values) = series(old_path, name), series(new_path, name)
    axes = (new.pressure, old.pressure), (new.grid.y, old.grid.y), (new.grid.x, old.grid.x)
    shared = new_values[0][np.ix_(*(np.isin(*pair) for pair in axes))]
    (same_hour,) = old_values[weather_times(old_path) == new.time]
    assert np.abs(same_hour - shared).max() == pytest.approx(largest, rel=0.05)
    if name == "u":
        assert shared[old.pressure == 85_000].mean() == pytest.approx(13.6949, abs=5e-5)


def test_an_hours_metres_of_rain_become_a_rate_and_a_gap_in_them_spoils_nothing_else(tmp_path):
    path = write_netcdf(tmp_path / "era5.nc", [*FIELDS, "cp"])
    with netCDF4.Dataset(path, "a") as file:
        file["cp"][0] = np.nan
    with WeatherArchive([path], DOMAIN) as archive:
        first, second = map(archive.read, archive.times)
    assert_true(first, 0)
    assert first.convective_rain is None
    assert "cp at" in archive.rain_faults[path]
    rain = second.convective_rain
    millimetres = 1000 * truth("cp", 1, rain.grid.x, rain.grid.y)
    np.testing.assert_allclose(rain.values, millimetres / 3600, rtol=1e-5)


@pytest.mark.parametrize("layout", ["old", "grib", "zip"])
def test_an_hours_joules_of_sunlight_become_its_mean_whatever_the_step(tmp_path, layout):
    if layout == "zip":
        parts = {"instant.nc": FIELDS, "accum.nc": ["cp", "ssrd"]}
        members = [write_netcdf(tmp_path / k, names, hours=(0, 3)) for k, names in parts.items()]
        path = pack(tmp_path / "era5", *members)
    else:
        path = write(tmp_path / "era5", layout, names=[*FIELDS, "ssrd"], hours=(0, 3))
    weather = read([path], 3)
    light = weather.sunlight
    wanted = 500 + 3 + 10 * np.sin(np.radians(light.grid.x + 40)) + light.grid.y[:, None] / 10
    np.testing.assert_allclose(light.values, wanted, atol=0.01)
    assert weather.sunlight_hours == 1


@pytest.mark.parametrize(("joules", "cause"), [(np.nan, "is missing"), (2e7, "beyond the plaus")])
def test_faulty_sunlight_spoils_nothing_else(tmp_path, joules, cause):
    path = write_netcdf(tmp_path / "era5.nc", [*FIELDS, "cp", "ssrd"])
    with netCDF4.Dataset(path, "a") as file:
        file["ssrd"][0] = joules
    with WeatherArchive([path], DOMAIN) as archive:
        first, second = map(archive.read, archive.times)
    assert_true(first, 0)
    assert (first.sunlight, archive.rain_faults) == (None, {})
    assert first.convective_rain
    assert second.sunlight
    assert cause in archive.sunlight_faults[path]
