import json
from dataclasses import asdict

import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fluxwatch.adapters.tropomi.granule import Granule
from fluxwatch.adapters.tropomi.methane import column_operator, read_methane, summarise
from fluxwatch.adapters.tropomi.names import identify, newest_versions, parse_name
from fluxwatch.config import TropomiSettings
from fluxwatch.core.grid import Grid, lambert_projection
from fluxwatch.core.units import PPB
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError
from fluxwatch.synthetic.formats.tropomi import write_tropomi

PLAIN = TropomiSettings(destripe=False)
START = np.datetime64("2022-08-25T04:30:00.250")
KERNEL = np.linspace(1.1, 0.7, 12)
PRIOR = np.linspace(1900, 1300, 12) * PPB


def granule(folder, shape=(4, 5), west=10.0, start=START, step_ms=840, **changes):
    """Write clear pixels of 0.1 degree, from the given longitude and from 40 degrees north."""
    row, position = np.indices(shape)
    lon, lat = west + 0.1 * (position + 0.5), 40 + 0.1 * (row + 0.5)
    fields = {
        "orbit": 809,
        "times": start + np.arange(shape[0]) * np.timedelta64(step_ms, "ms"),
        "lon": lon,
        "lat": lat,
        "corner_lon": lon[..., None] + [-0.05, 0.05, 0.05, -0.05],
        "corner_lat": lat[..., None] + [-0.05, -0.05, 0.05, 0.05],
        "value": np.full(shape, 1850 * PPB),
        "qa": 1.0,
        "albedo": 0.2,
        "surface_pressure": 96_010.0,
        "kernel": KERNEL,
        "prior_profile": PRIOR,
    }
    return write_tropomi(folder, **fields | changes)


def edit(path, **stored):
    """Overwrite the stored numbers of the first pixel, or of the first scanline's time."""
    with netCDF4.Dataset(path, "r+") as dataset:
        for name, number in stored.items():
            variable = Granule(path, dataset).variables[name]
            variable.set_auto_scale(False)
            variable[(0, 0, 0)[: variable.ndim]] = number
    return path


def as_blended(path):
    """Repack a granule as the blended product's list of pixels, 15 ppb lower."""
    target = path.with_name(path.name.replace("OFFL", "BLND"))
    with netCDF4.Dataset(path) as source, netCDF4.Dataset(target, "w") as out:
        variables = Granule(path, source).variables
        for axis, size in {"nobs": variables["latitude"].size, "layer": 12, "corner": 4}.items():
            out.createDimension(axis, size)
        for name, old in variables.items():
            if old.ndim >= 3 and "aerosol" not in name:
                new = out.createVariable(name, "f4", ("nobs", *old.dimensions[3:]))
                new[:] = old[:].reshape(new.shape)
        blended = out.createVariable("methane_mixing_ratio_blended", "f4", "nobs")
        blended[:] = out["methane_mixing_ratio_bias_corrected"][:] - 15
        times = np.repeat(variables["time_utc"][0], variables["ground_pixel"].size)
        out.createVariable("time_utc", str, "nobs")[:] = times
    return target


def assert_same(first, second, but=()):
    for name, array in first.arrays().items():
        if name not in but:
            assert_array_equal(array, second.arrays()[name], err_msg=name)


def test_operator_by_hand():
    operator = column_operator(np.array([1.0, 0.5]), np.array([6.0, 1.0]), np.array([3.0, 1.0]))
    assert operator.weights.tolist() == [0.75, 0.125]
    assert operator.offset == 0.125
    assert operator.prior_profile.tolist() == [2.0, 1.0]


def test_pixels_come_back_as_written_from_the_ground_up(tmp_path):
    reading = read_methane(granule(tmp_path), PLAIN)
    kept = reading.kept
    assert (len(kept), dict(reading.rejected)) == (20, {})
    assert (set(kept.dataset), set(kept.site)) == ({"tropomi_ch4"}, {"00809"})
    assert kept.is_column.all()
    assert_allclose(kept.value, 1850 * PPB)
    assert_allclose(kept.covariates[0], [1, 0.2, 40.05])
    assert_allclose(kept.layer_edges[0], 96_010 - 8000 * np.arange(13))
    assert_allclose(kept.weights[0], KERNEL / 12, rtol=1e-6)
    assert_allclose(kept.prior_profile[0], PRIOR, rtol=1e-6)
    assert_allclose(kept.offset + kept.weights @ PRIOR, PRIOR.mean(), rtol=1e-6)


def test_layers_are_stored_top_first_and_the_file_says_it_is_synthetic(tmp_path):
    with netCDF4.Dataset(granule(tmp_path)) as dataset:
        kernel = dataset["PRODUCT/SUPPORT_DATA/DETAILED_RESULTS/column_averaging_kernel"]
        assert_allclose(kernel[0, 0, 0], KERNEL[::-1])
        assert dataset.comment.startswith("Synthetic")


def test_error_is_the_floor_or_twice_the_precision(tmp_path):
    path = edit(granule(tmp_path), methane_mixing_ratio_precision=9)
    assert_allclose(read_methane(path, PLAIN).kept.error[:2] / PPB, [18, 15])


@pytest.mark.parametrize("processor", [(1, 2, 2), (2, 6, 0)])
def test_pixels_have_their_own_time_under_both_conventions_and_over_midnight(tmp_path, processor):
    start = np.datetime64("2019-03-31T23:46", "ms")
    path = granule(tmp_path, start=start, step_ms=420_000, processor=processor)
    kept = read_methane(path, PLAIN).kept
    assert parse_name(path).start < start
    assert_array_equal(kept.start, np.repeat(start + np.arange(4) * np.timedelta64(7, "m"), 5))
    assert_array_equal(kept.end, kept.start)
    march, april = (Window.of_day(day).contains(kept.time) for day in ("2019-03-31", "2019-04-01"))
    assert march.tolist() == (~april).tolist() == [True] * 10 + [False] * 10


@pytest.mark.parametrize(
    ("stored", "reason", "allowed_by"),
    [
        ({"qa_value": 40}, "low_quality", {"min_qa": 0.39}),
        ({"qa_value": 50}, "low_quality", {"min_qa": 0.49}),
        ({"latitude": -61, "latitude_bounds": [-61.1, -61.1, -61, -61]}, "far_south",
         {"min_latitude": -90}),
        ({"surface_classification": 57, "surface_albedo_SWIR": -0.03}, "water",
         {"keep_water": True}),
        ({"surface_classification": 3}, "coast", {"keep_coast": True}),
        ({"surface_classification": 2, "chi_square_SWIR": 3e4}, "coast", {"keep_coast": True}),
        ({"surface_classification": 188}, "snow", {"keep_snow": True}),
        ({"surface_albedo_SWIR": 0.04}, "low_albedo", {"min_albedo": 0.03}),
        ({"surface_albedo_NIR": 0.5}, "high_blended_albedo", {"max_blended_albedo": 1}),
        ({"aerosol_optical_thickness_SWIR": 0.2}, "aerosol", {"max_aerosol": 0.3}),
        ({"surface_altitude": 2500}, "high_ground", {"max_altitude_m": 3000}),
        ({"methane_mixing_ratio_bias_corrected": 3100}, "implausible_value", {"max_ppb": 4000}),
    ],
)  # fmt: skip
def test_each_filter_rejects_and_can_be_loosened(tmp_path, stored, reason, allowed_by):
    path = edit(granule(tmp_path), **stored)
    reading = read_methane(path, PLAIN)
    assert (len(reading.kept), dict(reading.rejected)) == (19, {reason: 1})
    assert len(read_methane(path, TropomiSettings(**allowed_by)).kept) == 20


@pytest.mark.parametrize(
    ("stored", "rejected"),
    [
        ({"methane_mixing_ratio_bias_corrected": 9.96921e36}, {"no_value": 1}),
        ({"methane_mixing_ratio_bias_corrected": -5}, {"implausible_value": 1}),
        ({"qa_value": 255}, {"low_quality": 1}),
        ({"qa_value": 0, "surface_classification": 1}, {"low_quality": 1}),
        ({"longitude": np.nan}, {"bad_position": 1}),
        ({"methane_mixing_ratio_precision": np.inf}, {"bad_precision": 1}),
        ({"column_averaging_kernel": [1] * 11 + [np.nan]}, {"bad_kernel": 1}),
        ({"column_averaging_kernel": 50}, {"bad_kernel": 1}),
        ({"column_averaging_kernel": 0}, {"bad_kernel": 1}),
        ({"methane_profile_apriori": 1900}, {"bad_prior": 1}),
        ({"dry_air_subcolumns": 0}, {"bad_prior": 1}),
        ({"surface_pressure": 960}, {"bad_pressure": 1}),
        ({"pressure_interval": 9000}, {"bad_pressure": 1}),
        ({"longitude_bounds": [10, 10.1, 120, 10]}, {"bad_corners": 1}),
        ({"latitude_bounds": np.inf}, {"bad_corners": 1}),
        ({"latitude_bounds": 40.05}, {"bad_corners": 1}),
        ({"delta_time": -2147483647}, {"bad_time": 5}),
        ({"delta_time": 2_000_000_000}, {"bad_time": 5}),
        ({"time": -2147483647}, {"bad_time": 20}),
    ],
)
def test_unsound_pixels_are_counted_once(tmp_path, stored, rejected):
    reading = read_methane(edit(granule(tmp_path), **stored), TropomiSettings())
    assert dict(reading.rejected) == rejected
    assert len(reading.kept) + reading.rejected.total() == 20


def test_quality_is_compared_in_whole_hundredths(tmp_path):
    path = granule(tmp_path, qa=0.4)
    assert read_methane(path, TropomiSettings(min_qa=0.4)).rejected == {"low_quality": 20}
    assert len(read_methane(path, TropomiSettings(min_qa=0.39999999)).kept) == 20


def test_the_word_false_does_not_keep_water(tmp_path):
    path = edit(granule(tmp_path), surface_classification=1)
    assert read_methane(path, TropomiSettings(keep_water="False")).rejected == {"water": 1}


def test_footprints_and_domain_span_the_dateline(tmp_path):
    path = granule(tmp_path, west=179.77)
    kept = read_methane(path, PLAIN, Grid.from_box(179.9, 40, -179.8, 41, 0.1)).kept
    assert_allclose(kept.lon[:3], [179.92, -179.98, -179.88])
    assert_allclose(
        kept.corner_lon - kept.lon[:, None], [[-0.05, 0.05, 0.05, -0.05]] * 12, atol=1e-4
    )
    assert summarise(path).details["bbox"] == [179.82, 40.05, -179.78, 40.35]


@pytest.mark.parametrize(
    "domain",
    [
        Grid.from_box(10.1, 41, 10.4, 41.5, 0.1),
        Grid.from_centre(lambert_projection((30, 60), 10, 41), (10.25, 41.25), (3, 6), 9000),
    ],
)
def test_a_domain_only_selects_and_its_reason_comes_first(tmp_path, domain):
    value = np.random.default_rng(0).normal(1850, 10, (30, 5)) * PPB
    path = edit(granule(tmp_path, value.shape, value=value), qa_value=0)
    everything, reading = read_methane(path, PLAIN).kept, read_methane(path, PLAIN, domain)
    assert dict(reading.rejected) == {"outside_domain": 135}
    assert_same(reading.kept, everything[domain.contains(everything.lon, everything.lat)])


def test_an_orbit_that_misses_the_domain_is_read_no_further_than_its_positions(tmp_path):
    path = granule(tmp_path)
    with netCDF4.Dataset(path, "r+") as dataset:
        dataset["PRODUCT"].renameVariable("qa_value", "other")
    assert read_methane(path, PLAIN, Grid.from_box(0, 0, 5, 5, 1)).rejected == {
        "outside_domain": 20
    }
    with pytest.raises(InputError, match="no variable qa_value"):
        read_methane(path, PLAIN)


def test_good_pixels_beyond_the_domain_tell_a_stripe_from_a_plume(tmp_path):
    ppb, qa = np.full((120, 15), 1850.0), np.ones((120, 15))
    ppb[:, 5] += 20
    ppb[55:65, 8] += 30
    ppb[:, 12], qa[:, 12] = 1700, 0.4
    path = granule(tmp_path, ppb.shape, value=ppb * PPB, qa=qa)
    kept = read_methane(path, TropomiSettings(), Grid.from_box(10.4, 45.5, 10.9, 46.5, 0.1)).kept
    assert_allclose(
        kept.value.reshape(10, 5) / PPB, [[1850, 1850, 1850, 1850, 1880]] * 10, atol=0.5
    )
    assert summarise(path).mean == pytest.approx(ppb[qa == 1].mean())


def test_blended_product_differs_only_in_its_value(tmp_path):
    path = granule(tmp_path)
    domain = Grid.from_box(10.1, 40.1, 10.4, 40.3, 0.1)
    operational, blended = (
        read_methane(file, TropomiSettings(), domain).kept for file in (path, as_blended(path))
    )
    assert_allclose(blended.value, [1835 * PPB] * 6)
    assert_same(blended, operational, but=["value"])


def test_a_renamed_granule_is_known_by_its_attributes(tmp_path):
    old = granule(tmp_path, processor=(2, 5, 0))
    original = granule(tmp_path)
    renamed = original.rename(tmp_path / "today.nc")
    assert identify(renamed) == parse_name(original)
    assert newest_versions([renamed, old]) == ([renamed], {old: renamed})
    assert set(read_methane(renamed, PLAIN).kept.site) == {"00809"}


def test_a_renamed_blended_file_can_be_inspected_but_has_no_orbit(tmp_path):
    path = as_blended(granule(tmp_path)).rename(tmp_path / "today.nc")
    assert (summarise(path).format, summarise(path).kept) == ("TROPOMI CH4 blended", 20)
    with pytest.raises(InputError, match="original name"):
        read_methane(path, PLAIN)


def test_summary(tmp_path):
    summary = summarise(edit(granule(tmp_path), qa_value=40))
    assert json.loads(json.dumps(asdict(summary))) == {
        "format": "TROPOMI CH4",
        "kept": 19,
        "rejected": {"low_quality": 1},
        "mean": pytest.approx(1850),
        "unit": "ppb",
        "details": {
            "orbit": 809,
            "stream": "OFFL",
            "processor": "2.6.0",
            "start": "2022-08-25T04:30:00Z",
            "end": "2022-08-25T04:30:02Z",
            "bbox": [10.05, 40.05, 10.45, 40.35],
        },
    }


def test_a_cloudy_granule_is_valid(tmp_path):
    summary = summarise(granule(tmp_path, value=np.full((4, 5), np.nan)))
    assert (summary.kept, summary.rejected, summary.mean) == (0, {"no_value": 20}, None)


def test_an_empty_product_group_holds_no_data(tmp_path):
    path = granule(tmp_path)
    with netCDF4.Dataset(path, "w") as dataset:
        dataset.createGroup("PRODUCT")
    assert summarise(path).kept == 0
    with pytest.raises(InputError, match="holds no data"):
        read_methane(path, PLAIN)


def test_other_files_are_not_claimed(tmp_path):
    netCDF4.Dataset(tmp_path / "weather.nc", "w").close()
    (tmp_path / "sites.csv").write_text("site,lon,lat\n")
    assert [summarise(path) for path in tmp_path.iterdir()] == [None, None]


def test_another_gas_is_refused_or_left_to_its_own_reader(tmp_path):
    path = granule(tmp_path)
    path = path.rename(path.with_name(path.name.replace("CH4", "NO2")))
    assert summarise(path) is None
    with pytest.raises(InputError, match="NO2 product, and only CH4"):
        read_methane(path, PLAIN)


@pytest.mark.parametrize("read", [summarise, lambda path: read_methane(path, PLAIN)])
class TestRefusal:
    @pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-999], lambda b: b[::-1]])
    def test_empty_cut_or_garbage(self, tmp_path, read, damage):
        path = granule(tmp_path)
        path.write_bytes(damage(path.read_bytes()))
        with pytest.raises(InputError, match=r"cut or damaged|not a netCDF") as caught:
            read(path)
        assert caught.value.path == path

    def test_a_file_that_opens_and_fails_on_a_later_variable(self, tmp_path, read):
        # Noise does not compress, so the kernel fills the middle of the file.
        kernel = np.random.default_rng(0).uniform(0.5, 1.5, (100, 100, 12))
        path = granule(tmp_path, kernel.shape[:2], kernel=kernel)
        with path.open("r+b") as stream:
            stream.seek(path.stat().st_size // 2)
            stream.write(bytes(100))
        with netCDF4.Dataset(path) as dataset:
            assert dataset["PRODUCT/latitude"][:].count() == 10_000
        with pytest.raises(InputError, match="cut or damaged"):
            read(path)
