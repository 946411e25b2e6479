"""Real granules, against figures worked out from the same files by other means."""

import netCDF4
import numpy as np
import pytest

from fluxwatch.adapters.tropomi.granule import Granule
from fluxwatch.adapters.tropomi.methane import read_methane, summarise
from fluxwatch.adapters.tropomi.names import identify, parse_name
from fluxwatch.config import TropomiSettings
from fluxwatch.core.observations import Observations
from fluxwatch.core.units import PPB
from fluxwatch.errors import InputError
from fluxwatch.synthetic.formats.tropomi import write_tropomi

pytestmark = pytest.mark.real

BOWEN = "cases/bowen_ch4/S5P_*"
QUALITY_ONLY = {
    "min_albedo": 0,
    "max_blended_albedo": 10,
    "max_aerosol": 10,
    "max_altitude_m": 9000,
    "keep_water": True,
    "keep_coast": True,
    "keep_snow": True,
    "destripe": False,
}


@pytest.fixture
def find(samples):
    def one(pattern):
        (path,) = samples.glob(pattern)
        return path

    return one


def read(path, **changes):
    return read_methane(path, TropomiSettings(**QUALITY_ONLY | changes))


def ppb(values):
    return pytest.approx(values.mean() / PPB, abs=1e-3)


def seen(kept, profile):
    return kept.offset + (kept.weights * profile).sum(axis=1)


def test_bowen(find):
    reading = read(find(BOWEN))
    kept = reading.kept
    assert (len(kept), reading.rejected) == (269, {"no_value": 897 - 463, "low_quality": 463 - 269})
    assert ppb(kept.value) == 1834.526
    assert ppb(seen(kept, kept.prior_profile)) == 1830.759
    assert ppb(seen(kept, 1900 * PPB)) == 1886.206
    assert (kept.prior_profile[:, 0] > kept.prior_profile[:, -1] + 300 * PPB).all()
    assert kept.layer_edges[:, -1] == pytest.approx(10, abs=0.1)
    assert summarise(find(BOWEN)).kept == 267


def test_bowen_loses_its_stripes_and_keeps_its_level(find):
    with netCDF4.Dataset(find(BOWEN)) as dataset:
        good = dataset["PRODUCT/qa_value"][0].filled(0) > 0.5
    side_by_side = good[:, 1:] & good[:, :-1]

    def steps(kept):
        """The mean difference in ppb between neighbouring positions, where it is well known."""
        swath = np.zeros(good.shape)
        swath[good] = kept.value / PPB
        means = np.ma.array(np.diff(swath), mask=~side_by_side).mean(axis=0)
        return np.abs(means[side_by_side.sum(axis=0) >= 8])

    before, after = read(find(BOWEN)).kept, read(find(BOWEN), destripe=True).kept
    assert steps(before).max() > 19
    assert steps(after).max() < 5
    assert steps(after).mean() < steps(before).mean() / 4
    assert after.value.mean() == pytest.approx(before.value.mean(), abs=1 * PPB)


def test_old_processor(find):
    path = find("satellite/tropomi_ch4/S5P_*")
    summary = summarise(path)
    assert (summary.kept, sum(summary.rejected.values())) == (0, 7325)
    kept = read(path, min_qa=0.3).kept
    assert (len(kept), ppb(kept.value)) == (3, 1862.060)


@pytest.mark.parametrize("pattern", [BOWEN, "satellite/tropomi_ch4/S5P_*"])
def test_times_equal_the_text_that_the_file_also_holds(find, pattern):
    with netCDF4.Dataset(find(pattern)) as dataset:
        times = Granule(find(pattern), dataset).times(slice(None))
        text = dataset["PRODUCT/time_utc"][0]
    stated = np.array([time.removesuffix("Z") for time in text], "datetime64[us]")
    assert np.abs(times - stated).max() < np.timedelta64(1, "ms")


@pytest.mark.parametrize(
    ("orbit", "rows", "off_the_coast", "water", "mean", "uniform"),
    [
        ("02844", 1858, 1807, 646, 1812.857, 1882.563),
        ("02858", 6578, 6379, 1559, 1818.295, 1882.843),
    ],
)
def test_whole_blended_orbits(find, orbit, rows, off_the_coast, water, mean, uniform):
    path = find(f"satellite/blended/whole/*_{orbit}_*")
    kept = read(path).kept
    assert (len(kept), set(kept.site)) == (rows, {orbit})
    assert (ppb(kept.value), ppb(seen(kept, 1900 * PPB))) == (mean, uniform)
    assert len(read(path, keep_coast=False).kept) == off_the_coast
    assert read(path, keep_water=False).rejected == {"water": water}


def test_siberia_at_the_dateline(samples):
    paths = sorted(samples.glob("satellite/blended/ne_siberia/*.nc"))
    orbits = [read(path).kept for path in paths]
    assert [(len(kept), ppb(kept.value)) for kept in orbits] == [
        (1871, 1789.601), (485, 1795.087), (1468, 1790.041), (58, 1794.150), (428, 1790.284),
        (2647, 1780.369), (1266, 1784.334), (321, 1792.604), (1590, 1777.970),
    ]  # fmt: skip
    kept = Observations.join(orbits)
    assert kept.corner_lon.max() > 180
    assert np.ptp(kept.corner_lon, axis=1).max() < 1
    assert sum(len(read(path, max_blended_albedo=0.75).kept) for path in paths) == 1


@pytest.mark.parametrize("gas", ["CH4", "CO", "NO2", "HCHO"])
def test_granules_with_metadata_only(find, tmp_path, gas):
    path = find(f"satellite/s5p_metadata_only/*_{gas}_*")
    renamed = tmp_path / "renamed.nc"
    renamed.symlink_to(path)
    assert identify(renamed) == parse_name(path)
    assert identify(renamed).orbit == 12367
    with pytest.raises(InputError, match="holds no data" if gas == "CH4" else f"{gas} product"):
        read(path)


def test_made_up_granules_have_the_real_layout(find, tmp_path):
    def layout(path):
        marks = "units", "_FillValue", "scale_factor", "valid_min", "valid_max"
        with netCDF4.Dataset(path) as dataset:
            return {
                name: (v.group().path, v.dtype, v.dimensions, [getattr(v, m, None) for m in marks])
                for name, v in Granule(path, dataset).variables.items()
            }

    kept = read(find(BOWEN)).kept
    shared = "lon", "lat", "corner_lon", "corner_lat", "value", "prior_profile"
    path = write_tropomi(
        tmp_path, orbit=1, times=kept.start, qa=1, albedo=0.1, surface_pressure=1e5,
        kernel=np.ones(12), **{name: kept.arrays()[name][:, None] for name in shared},
    )  # fmt: skip
    made_up, real = layout(path), layout(find(BOWEN))
    assert made_up == {name: real[name] for name in made_up}
