from collections import Counter
from datetime import date

import numpy as np
import pytest

from fluxwatch.core.observations import Observations, Reading
from fluxwatch.core.windows import Window
from fluxwatch.jobs.domain import make_grid
from fluxwatch.jobs.files import signature
from fluxwatch.jobs.input_file import InputFile, epoch
from fluxwatch.jobs.prepare import span_of
from fluxwatch.jobs.prepare_stations import prepare_samples, read_once, site_list_stamp
from fluxwatch.jobs.remembered import Remembered
from fluxwatch.products.record import DayRecord
from tests.monitor_files import network, reacting

DAY = Window.of_day(date(2024, 6, 1))
PLACES = [(116.1, 39.1), (116.2, 39.2), (116.4, 39.3), (117.2, 40.2)]  # three share a cell
BY_CELL = {"observations.monitors.withhold_by_cell": True}


def files_in(folder, **more):
    paths = sorted(folder.glob("*.csv"))
    return [InputFile("stations", p, p.name, signature(p.stat()), **more) for p in paths]


@pytest.fixture
def prepare(tmp_path):
    def run(gas, changes=(), record=None, copies=()):
        stations = {"files": "*.csv", "site_lists": "site_lists", "withhold": 0}
        settings = reacting(tmp_path, {"observations.stations": stations} | dict(changes))
        tables, grid = [*copies, *files_in(tmp_path)], make_grid(settings.domain)
        return prepare_samples(tables, gas, DAY, grid, settings, record or DayRecord())

    return run


def test_a_cells_sites_are_averaged_by_hour_under_one_name(tmp_path, prepare):
    def edit(values):
        values["no2"][12, :2] = np.nan  # the hour that ends at 04:00 UTC

    network(tmp_path, PLACES, edit=edit)
    seen = prepare("nox", record=(record := DayRecord()))
    assert Counter(seen.site) == {"cell 39.25N 116.25E": 8, "1004A": 8}
    cell = seen[seen.site != "1004A"].sorted()
    assert cell.start[0] == np.datetime64("2024-06-01T02")
    assert list(cell.count[:3]) == [3, 1, 3]
    assert (cell.lon[0], cell.lat[0], cell.lon[1]) == pytest.approx((116.2333, 39.2, 116.4))
    assert cell.value[0] * 1e9 == pytest.approx(30 * (1 + 11 / 24), abs=0.3)
    assert len(seen) + sum(record.observations.values()) == 24 * 4


def test_the_same_site_is_withheld_for_all_gases_whatever_it_misses(tmp_path, prepare):
    network(tmp_path, PLACES)
    nox, ozone = (prepare(gas, BY_CELL) for gas in ("nox", "o3"))
    (site,) = set(nox.site[~nox.assimilate])
    assert set(ozone.site[~ozone.assimilate]) == {site} != {"1004A"}
    assert (len(ozone), set(ozone.count)) == (3 * 24, {1, 2})

    def edit(values):
        values["no2"][:, int(site[3]) - 1] = values["co"][12:14] = np.nan

    network(tmp_path, PLACES, edit=edit)
    assert prepare("nox", BY_CELL).assimilate.all()
    assert set((co := prepare("co", BY_CELL)).site[~co.assimilate]) == {site}
    drawn = (prepare("co", BY_CELL | {"seed": seed}) for seed in range(6))
    assert len({one.site[~one.assimilate][0] for one in drawn}) > 1


def test_a_share_is_withheld_and_stays_single(tmp_path, prepare):
    network(tmp_path, PLACES)
    seen = prepare("co", {"observations.stations.withhold": 1})
    assert (len(seen), seen.assimilate.any(), len(prepare("nmvoc"))) == (4 * 8, False, 0)


def test_errors_are_the_instruments_or_elberns(tmp_path, prepare):
    network(tmp_path, PLACES[:1])
    seen = prepare("nox")
    own = 0.5318e-9 + 0.005 * seen.value
    assert seen.error == pytest.approx(own, rel=1e-4, abs=0)
    total = prepare("nox", {"observations.monitors.errors": "elbern"}).error
    # The cells are 55.6 by 42.9 km.
    assert total == pytest.approx(own * np.sqrt(1 + 0.25 * 48.84 / 0.5), rel=1e-3, abs=0)


def test_two_codes_at_one_position_are_one_site(tmp_path, prepare):
    network(tmp_path, [PLACES[0], PLACES[0]])
    seen = prepare("o3", BY_CELL, record := DayRecord())
    assert (set(seen.site), record.observations) == ({"1001A"}, {"duplicate_position": 24})


def test_a_revision_that_shows_a_stuck_sensor_brings_back_no_earlier_copy(tmp_path, prepare):
    def edit(values):
        values["no2"][:] = 20e-9

    network(tmp_path / "archive", PLACES[:1], hours=15, edit=edit)
    network(tmp_path, PLACES[:1], edit=edit)
    assert not prepare("nox", copies=files_in(tmp_path / "archive", is_copy=True))


def test_a_file_is_read_once_until_its_site_list_changes(tmp_path):
    listed = network(tmp_path, PLACES, hours=10)
    settings = reacting(tmp_path, {"observations.stations.site_lists": "site_lists"})
    (file,), stamp = files_in(tmp_path), site_list_stamp(settings)
    readings = read_once(file, settings)
    assert readings is read_once(file, settings)
    assert sum(len(one.kept) + one.rejected.total() for one in readings.values()) == 10 * 15 * 4
    assert span_of(file, settings)[1] == epoch(np.datetime64("2024-06-01T01"))
    listed.write_text(listed.read_text().replace("116.1,", "116.15,"))
    assert site_list_stamp(settings) != stamp
    assert read_once(file, settings)["nox"].kept.lon[0] == 116.15


def test_only_the_latest_daily_files_stay_in_memory():
    size, memory, read = 900_000, Remembered(), []
    none = Observations.none().arrays()
    day = Observations(**none | {"start": np.broadcast_to(DAY.start, size)})
    for key in "abacab":
        memory.get(key, lambda key=key: read.append(key) or {"nox": Reading(day)})
    assert read == list("abcb")
