from datetime import date

import numpy as np
import pytest

from fluxwatch.config.observations import ObservationSettings
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import Window
from fluxwatch.jobs.input_file import InputFile
from fluxwatch.jobs.prepare_orbits import prepare_columns, satellite_times
from fluxwatch.products.record import DayRecord
from tests.adapters.column_files import CO, HCHO, NO2, START, granule, mopitt_day

DAY, GRID = Window.of_day(date(2022, 8, 25)), Grid.from_box(10, 40, 12, 42, 0.5)


def prepared(role, paths, day=DAY):
    files, record = [InputFile(role, path, path.name, "") for path in paths], DayRecord()
    return prepare_columns(role, files, day, GRID, ObservationSettings(), record), record


@pytest.mark.parametrize("role", [NO2, HCHO, CO])
def test_the_best_readable_version_of_an_orbit_is_used(tmp_path, role):
    paths = [granule(tmp_path, role, processor=(2, minor, 0)) for minor in (4, 5, 6)]
    paths[2].write_bytes(paths[2].read_bytes()[:5000])
    pixels, record = prepared(role, paths)
    assert (len(pixels), set(pixels.dataset)) == (20, {role})
    assert [one.fate for one in record.inputs] == ["superseded", "used", "unreadable"]
    first, last = satellite_times(role, paths[0])
    assert first < START < last


def test_of_mopitts_products_the_joint_one_is_used(tmp_path):
    joint = mopitt_day(tmp_path / "MOP02J-20220825.he5")
    thermal = mopitt_day(tmp_path / "MOP02T-20220825.he5", RetrievedCOTotalColumn=np.ones((2, 2)))
    pixels, record = prepared("mopitt", [joint, thermal])
    assert list(pixels.value) == list(prepared("mopitt", [joint])[0].value)
    assert (len(pixels), record.observations) == (2, {"repeated_in_a_later_table": 2})
    assert satellite_times("mopitt", joint)[0] == np.datetime64("2022-08-25T10:00")
    assert not prepared("mopitt", [joint], Window.of_day(date(2022, 8, 26)))[0]


@pytest.mark.real
def test_real_granules_that_cannot_be_used_are_named(samples):
    paths = sorted(samples.glob("satellite/*/S5P_OFFL_L2__CO_*"))
    pixels, record = prepared(CO, paths)
    assert (len(pixels), [one.name for one in record.inputs]) == (0, [one.name for one in paths])
    empty, bare = (one.detail for one in record.inputs)
    assert "holds no data" in empty
    assert "no column_averaging_kernel" in bare
