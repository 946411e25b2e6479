import netCDF4
import numpy as np
import pytest

from fluxwatch.adapters.mopitt import mopitt_times, read_mopitt, summarise
from fluxwatch.core.averaging import super_observations
from fluxwatch.core.grid import Grid
from fluxwatch.errors import InputError
from tests.adapters.column_files import AIR, CO, granule, mopitt_day


def molecules(kept, shares):
    return shares * kept.layer_edges[:, 0] * AIR * 6.02214076e19


def seen(kept, profile):
    return kept.offset + (kept.weights * np.log10(profile)).sum(axis=1)


def test_the_operator_is_logarithmic_and_its_surface_floats(tmp_path):
    kept = read_mopitt(mopitt_day(tmp_path / "day.he5")).kept
    assert kept.logarithmic.all()
    assert not kept.covariates.any()
    assert list(kept.layer_edges[1] / 100) == [750, 750, 750, 700, 600, 500, 400, 300, 200, 100, 50]
    assert molecules(kept, kept.value) == pytest.approx([2e18, 1.5e18])
    assert molecules(kept, kept.error) == pytest.approx([1e17, 1e17])
    assert molecules(kept, seen(kept, kept.prior_profile)) == pytest.approx([1.8e18, 1.2e18])
    # Ten times the prior in every layer, but a hundred times in the mountain's lowest.
    assert molecules(kept, seen(kept, 1e-6)) == pytest.approx([2.8e18, 1.2e18 + 6e17 + 7e17])


def test_footprints_are_22_km_wide_and_can_be_averaged(tmp_path):
    kept = read_mopitt(mopitt_day(tmp_path / "day.he5")).kept
    east = np.ptp(kept.corner_lon, axis=1) * np.cos(np.radians(kept.lat))
    assert 111.2 * np.append(east, np.ptp(kept.corner_lat, axis=1)) == pytest.approx(22, 1e-3)
    mean = super_observations(kept, Grid.from_box(10, 40, 12, 42, 1), 0.5, 0.0)
    assert (list(mean.logarithmic), mean.count) == ([True], pytest.approx([2]))
    assert seen(mean, 2e-7)[0] == pytest.approx(seen(kept, 2e-7).mean(), rel=1e-3)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("Latitude", [40, -9999], "bad_position"),
        ("Longitude", [10.5, 50], "outside_domain"),
        ("RetrievedCOTotalColumn", [[2e18, 1e17], [-9999, 1e17]], "no_value"),
        ("RetrievedCOTotalColumn", [[2e18, 1e17], [2e18, -9999]], "bad_precision"),
        ("RetrievalAnomalyDiagnostic", [[0] * 5, [0, 0, 0, 0, 1]], "flagged"),
        ("SolarZenithAngle", [79, 80], "night"),
        ("SurfacePressure", [1000, -9999], "bad_pressure"),
        ("SurfacePressure", [1000, 950], "bad_kernel"),
        ("SecondsinDay", [0, -9999], "bad_time"),
        ("APrioriCOSurfaceMixingRatio", [[100, 30], [0, 3]], "bad_prior"),
    ],
)
def test_a_bad_retrieval_is_counted(tmp_path, name, values, reason):
    path = mopitt_day(tmp_path / "day.he5", **{name: values})
    reading = read_mopitt(path, Grid.from_box(9, 39, 12, 42, 1))
    assert (len(reading.kept), reading.rejected) == (1, {reason: 1})


def test_a_day_that_misses_the_domain_is_valid(tmp_path):
    reading = read_mopitt(mopitt_day(tmp_path / "day.he5"), Grid.from_box(0, 0, 2, 2, 1))
    assert (len(reading.kept), reading.rejected) == (0, {"outside_domain": 2})


def test_other_and_partial_files_are_refused(tmp_path):
    other = granule(tmp_path, CO)
    assert summarise(other) is None
    with pytest.raises(InputError, match="no level 2 file of MOPITT"):
        read_mopitt(other)
    for kernel, cause in (None, "lacks the variable TotalCol"), (np.ones((2, 7)), r"not \(2, 10\)"):
        with pytest.raises(InputError, match=cause):
            read_mopitt(mopitt_day(tmp_path / "day.he5", TotalColumnAveragingKernel=kernel))


@pytest.mark.real
def test_a_real_day(samples):
    (path,) = samples.glob("satellite/mopitt/MOP02J*")
    summary, kept = summarise(path), read_mopitt(path).kept
    assert (summary.kept, summary.rejected) == (955, {"flagged": 2439 - 1505, "night": 1505 - 955})
    assert (summary.mean, summary.unit) == (pytest.approx(1.749561e18, 3e-7), "molecules cm-2")
    assert molecules(kept, seen(kept, 100e-9)).mean() == pytest.approx(1.883912e18, 3e-7)
    with netCDF4.Dataset(path) as dataset:
        atomic = dataset["HDFEOS/SWATHS/MOP02/Geolocation Fields/Time"][:].data
    ours = (mopitt_times(path) - np.datetime64("1993-01-01")) / np.timedelta64(1, "s")
    assert atomic - ours == pytest.approx(10, abs=0.02)  # the leap seconds since 1993
