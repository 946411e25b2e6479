import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from fluxwatch.adapters.formats import summarise
from fluxwatch.adapters.observations import read_observations
from fluxwatch.core.units import CH4
from fluxwatch.errors import InputError
from tests.adapters.observations.files import seen, times

MANUAL = Path(__file__).parents[3] / "docs/observations.md"


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The folder in which the manual's example has run."""
    folder = tmp_path_factory.mktemp("manual")
    with chdir(folder):
        exec(re.search("```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1], {})
    return folder


def changed(source, folder, change, **options):
    change(xr.load_dataset(source)).to_netcdf(folder / "changed.nc", **options)
    return read_observations(folder / "changed.nc", CH4)


def test_the_manuals_points(examples):
    kept = read_observations(examples / "tower.nc", CH4).kept
    assert kept.value * 1e9 == pytest.approx([2051, 2043.5])
    assert (kept.dataset[1], kept.site[1], kept.height[1], kept.error[1]) == (
        "plain",
        "SEOUL",
        40,
        0,
    )
    assert kept.end.tolist() == times("2024-06-01T04:00", "2024-06-01T05:00")
    assert summarise(examples / "tower.nc").format == "Fluxwatch observations"


def test_the_manuals_columns(examples):
    kept = read_observations(examples / "em27.nc", CH4).kept
    assert (kept.dataset[0], kept.is_column.all()) == ("em27", True)
    assert kept.layer_edges[1].tolist() == [100_000, 60_000, 20_000, 0]
    assert seen(kept, 2000e-9) * 1e9 == pytest.approx([1992] * 2)


@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_samples_aloft_for_evaluation(examples, tmp_path, form):
    def change(data):
        data = data.drop_vars(["height", "end"]).drop_encoding()
        return data.assign(
            altitude=("observation", [1.5, 2.0], {"units": "km"}),
            assimilate=("observation", [True, False]),
            site=("observation", ["Zürich", "B"]),
        )

    kept = changed(examples / "tower.nc", tmp_path, change, format=form).kept
    assert (kept.height.tolist(), kept.altitude.tolist()) == ([np.inf] * 2, [1500, 2000])
    assert (kept.assimilate.tolist(), kept.site.tolist()) == ([True, False], ["Zürich", "B"])


def test_a_missing_time_is_counted(examples, tmp_path):
    def change(data):
        return data.assign(start=data["start"].where([True, False])).drop_encoding()

    assert changed(examples / "tower.nc", tmp_path, change).rejected == {"bad_time": 1}


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("tower.nc", lambda data: data.assign_attrs(fluxwatch_observations=2), "only version 1"),
        ("tower.nc", lambda data: data.assign_attrs(species=""), "name its gas"),
        ("tower.nc", lambda data: data.drop_vars("lon"), "lacks the variable lon"),
        ("tower.nc", lambda data: data.drop_vars("height"), "how high"),
        ("tower.nc", lambda data: data.assign(height=40), "height has no unit"),
        ("tower.nc", lambda data: data.assign(start=5), "not a time"),
        ("tower.nc", lambda data: data.assign(lat="north"), "not hold numbers"),
        ("tower.nc", lambda data: data.assign(lat=("other", [1, 2])), "dimensions"),
        ("em27.nc", lambda data: data.isel(edge=slice(None, None, -1)), "run downward"),
        ("em27.nc", lambda data: data.isel(edge=slice(3)), "do not match"),
    ],
)
def test_refusals(examples, tmp_path, name, change, cause):
    with pytest.raises(InputError, match=cause):
        changed(examples / name, tmp_path, change)
