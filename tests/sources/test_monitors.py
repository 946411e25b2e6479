import gzip
import time
from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np
import pytest

from fluxwatch.adapters.monitors import read_monitors
from fluxwatch.adapters.monitors.site_lists import SiteLists
from fluxwatch.adapters.sources import cnemc, openaq, openaq_api
from fluxwatch.adapters.sources.store import Store
from fluxwatch.adapters.sources.web import ServiceError
from fluxwatch.core.units import NO2
from fluxwatch.core.windows import Window
from fluxwatch.errors import SettingsError
from fluxwatch.jobs.domain import make_grid
from fluxwatch.jobs.files import matching
from tests.monitor_files import network, reacting
from tests.stand_ins.monitors import (
    ARCHIVE_HEADER,
    HOUR,
    OPENAQ_KEY,
    CnemcArchive,
    OpenAq,
    location,
    reply,
    value_at,
)
from tests.stand_ins.server import Reply, as_json, listening

DAY, START = Window.of_day(date(2024, 6, 1)), datetime(2024, 6, 1, tzinfo=UTC)


def connected(module, name, settings, hours):
    grid, now = make_grid(settings.domain), START + hours * HOUR
    store = Store(settings, settings.downloads_of(name), grid, now)
    return module.connect(getattr(settings.sources, name), store), store


def no2_in(store):
    stations = store.settings.observations.stations
    lists = SiteLists(matching(stations.site_lists))
    return [read_monitors(one, [NO2], stations, lists)[0] for one in matching([store.folder])]


@pytest.fixture
def china(tmp_path):
    with listening(CnemcArchive(tmp_path / "served")) as server:

        def connect(hours, lists="served/site_lists"):
            changes = {"sources.cnemc.url": server.url, "observations.stations.site_lists": lists}
            return connected(cnemc, "cnemc", reacting(tmp_path, changes), hours)

        yield server, connect


def test_a_day_needs_two_dates_which_are_fetched_until_they_settle(china):
    server, connect = china

    def look(hours, served):
        network(server.answer.folder, [(116, 39)], hours=served)
        server.requests.clear()
        source, store = connect(hours)
        missing = source.fetch(DAY)
        kept = sum(DAY.contains(one.kept.time).sum() for one in no2_in(store))
        return kept, len(server.requests), len(missing)

    assert look(10, 19) == (10, 1, 0)  # the second date has not begun
    assert look(10.5, 19) == (10, 0, 0)
    assert look(16.2, 24) == (15, 2, 1)
    assert look(25, 34) == (24, 2, 0)
    files = matching([connect(0)[1].folder])
    written = files[0].stat().st_mtime_ns
    assert look(100, 48) == (24, 2, 0)
    assert files[0].stat().st_mtime_ns == written
    assert len(files[1].read_text().splitlines()) == 1 + 3 * 24
    assert look(200, 48) == (24, 0, 0)


def test_cnemc_is_probed_and_its_faults_named(china):
    server, connect = china
    source, store = connect(100)
    with pytest.raises(ServiceError, match="not there"):
        source.probe(DAY)
    network(server.answer.folder, [(116, 39)])
    assert "china_sites_20240601.csv" in source.probe(DAY)
    server.fail("0601", Reply(200, b"closed for repairs"))
    (sentence,) = source.fetch(DAY)
    assert "0601" in sentence
    assert len(matching([store.folder])) == 1
    with pytest.raises(ServiceError, match="date, hour and type"):
        source.probe(DAY)
    with pytest.raises(SettingsError, match="site_lists"):
        connect(0, [])


@pytest.fixture
def world(tmp_path, monkeypatch):
    """The API, the archive on another port, and a way to connect so many hours into the day."""
    monkeypatch.setenv("OPENAQ_API_KEY", OPENAQ_KEY)
    places = [
        location(1, 178, -18),
        location(2, -172, -14, "Pacific/Pago_Pago"),
        location(3, 178, -17, isMonitor=False),
        location(4, 178, -16, isMobile=True),
        location(5, 178, -15, datetimeLast={"utc": "2020-01-01T00:00:00Z"}),
        location(6, 100, -15),
    ]
    service = OpenAq(places, START)
    with listening(service) as api, listening(service) as archive:

        def connect(hours, version="v3"):
            urls = {"url": f"{api.url}/{version}", "archive_url": archive.url}
            changes = {"sources.openaq": urls, "domain.bbox": [170, -25, -170, -10]}
            service.now = START + hours * HOUR
            api.requests.clear()
            return connected(openaq, "openaq", reacting(tmp_path, changes), hours)

        yield api, archive, connect


def test_new_days_come_from_the_api_and_then_alike_from_the_archive(world):
    api, archive, connect = world

    def look(hours):
        source, store = connect(hours)
        assert source.fetch(DAY) == []
        return no2_in(store)[0].kept, len(api.asked("hours"))

    for hours, expected in (10, (20, 6)), (10.5, (20, 0)), (26, (48, 6)), (30, (48, 0)):
        early, asked = look(hours)
        assert (len(early), asked) == expected
    assert not archive.requests
    late, asked = look(24 * 5)
    assert (asked, len(archive.requests)) == (0, 4)
    assert not any("x-api-key" in one.headers for one in archive.requests)
    for name in "site", "start", "end", "value", "lon":
        assert np.array_equal(getattr(early.sorted(), name), getattr(late.sorted(), name))
    assert late.value[0] * 1e6 == pytest.approx(value_at("no2", START + HOUR))
    look(24 * 9)
    assert not api.requests


def test_the_api_gives_what_the_archive_lacks_and_absent_sensors_are_named(world):
    api, archive, connect = world
    archive.fail("location-2-20240601", Reply(404))
    api.fail("sensors/21/", Reply(404))
    source, store = connect(200)
    (sentence,) = source.fetch(DAY)
    assert "sensor 21" in sentence
    assert (len(no2_in(store)[0].kept), len(api.asked("hours"))) == (48, 3)


def test_pages_are_read_to_the_first_short_one(world, monkeypatch):
    api, _, connect = world
    monkeypatch.setattr(openaq_api, "PAGE", 2)
    api.answer.locations.append(location(7, 179, -18))
    assert connect(30)[0].probe(DAY).startswith("3 monitors in the domain have 9 sensors")
    assert [one.query["page"] for one in api.requests] == ["1", "2", "3", "1"]


def test_limits_are_waited_out_and_a_long_pause_loses_no_work(world, monkeypatch):
    api, _, connect = world
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "40"}
    api.fail("sensors/10/", lambda good: replace(good, headers=spent), 1)
    api.fail("sensors/12/", Reply(429, headers={"x-ratelimit-reset": "7"}), 1)
    api.fail("sensors/20/", Reply(429, headers={"x-ratelimit-reset": "3000"}), 1)
    with pytest.raises(ServiceError, match="429") as caught:
        connect(30)[0].fetch(DAY)
    assert caught.value.pause == 3000
    assert {7, 40} <= set(map(round, pauses))
    source, store = connect(31)
    source.fetch(DAY)
    assert (len(api.asked("hours")), len(no2_in(store)[0].kept)) == (3, 48)
    monkeypatch.setattr(openaq_api, "_HOURLY", 1)
    with pytest.raises(ServiceError, match="allowance"):
        connect(40)[0].probe(DAY)


def test_the_key_stays_with_the_api_and_refusals_are_explained(world, monkeypatch):
    api, archive, connect = world
    api.fail("locations", Reply(302, headers={"Location": f"{archive.url}/v3/locations"}), 1)
    with pytest.raises(ServiceError, match="401"):
        connect(30)[0].probe(DAY)
    assert "x-api-key" not in archive.requests[0].headers
    with pytest.raises(ServiceError, match="version 3"):
        connect(30, "v2")[0].probe(DAY)
    api.answer.locations.append(location(7, 179, -18, unit="µg/m³"))
    with pytest.raises(SettingsError, match="reference_celsius"):
        connect(30)[0].probe(DAY)
    monkeypatch.setenv("OPENAQ_API_KEY", "expired")
    with pytest.raises(ServiceError, match=r"sources\.openaq\.key") as caught:
        connect(30)[0].fetch(DAY)
    assert ("expired" in str(caught.value), len(api.requests)) == (False, 1)


def test_a_day_without_values_is_not_asked_for_again_at_once(world):
    api, _, connect = world
    api.answer.locations.clear()
    for hours, asked in (30, 2), (30.5, 0):
        assert "no values" in connect(hours)[0].fetch(DAY)[0]
        assert len(api.requests) == asked


def test_silent_sensors_and_empty_archive_files_are_no_fault(world):
    api, archive, connect = world
    api.fail("sensors/1./", as_json(reply([])))
    archive.fail("location-1-", Reply(200, gzip.compress(f"{ARCHIVE_HEADER}\n".encode())))
    for hours in 30, 200:
        source, store = connect(hours)
        assert source.fetch(DAY) == []
        assert set(no2_in(store)[0].kept.site) == {"OpenAQ 2"}
