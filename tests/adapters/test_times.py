import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from fluxwatch.adapters.formats import summarise
from fluxwatch.adapters.inventory.times import read_times
from fluxwatch.core.grid import Grid
from fluxwatch.errors import InputError
from tests.adapters.flux_files import GRID, even, stamps, write

HOURS = np.repeat([1.0, 3.0], 12)


def test_hemcos_files_begin_on_sunday(tmp_path):
    diurnal = write(tmp_path / "a.nc", diurnal_scale_factors=even(HOURS, "1"))
    weekly = write(
        tmp_path / "b.nc",
        weekly_scale_factors=even([0.4, *[1.1] * 6], "1"),
        time=stamps(range(7), "days since 2006-01-01"),
    )
    factors = read_times([diurnal, weekly], GRID)
    assert factors.shape == (7, 24, *GRID.shape)
    assert_allclose(factors.mean(axis=(0, 1)), 1)
    # At 10 degrees east, Sunday begins at 23:00 UTC.
    assert_allclose(
        factors[[0, 5, 5, 6, 6], [0, 22, 23, 0, 23], 0, 0], [0.55, 1.65, 0.6, 0.2, 1.65]
    )
    assert_allclose(read_times([diurnal], GRID)[3, :, 0, 0], HOURS / 2)
    summary = summarise(weekly)
    assert (summary.format, summary.details["means_from_monday"][-1]) == ("TIMES", 0.4)


def test_the_authors_file_has_no_coordinates_and_begins_on_monday(tmp_path):
    values = np.zeros((2, 4, 7))
    values[1, 0] = [2.2, *[0.8] * 6]  # the north, from 180 to 90 degrees west
    values[1, 1] = np.nan
    path = tmp_path / "weekly_scale_factors.nc"
    xr.Dataset({"weekly_scale_factors": (("latitude", "longitude", "day"), values)}).to_netcdf(path)
    factors = read_times([path], Grid.from_box(-180, 0, 90, 90, 90.0))
    assert_allclose(factors[[0, 0, 1, 1], [8, 9, 8, 9], 0, 0], [0.8, 2.2, 2.2, 0.8])
    assert_allclose(factors[..., 1:], 1)


@pytest.mark.parametrize(
    ("variables", "grid", "cause"),
    [
        ({"other": even(HOURS)}, GRID, "neither"),
        ({"diurnal_scale_factors": even(HOURS[:8])}, GRID, "8 steps"),
        ({"diurnal_scale_factors": even(-HOURS)}, GRID, "negative"),
        ({"diurnal_scale_factors": even(HOURS)}, Grid.from_box(12, 40, 16, 42, 2.0), "only part"),
    ],
)
def test_unfit_files_are_refused(tmp_path, variables, grid, cause):
    with pytest.raises(InputError, match=cause):
        read_times([write(tmp_path / "a.nc", **variables)], grid)
