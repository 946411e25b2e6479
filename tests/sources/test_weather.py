from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pytest

from fluxwatch.adapters.sources.gfs import spans_in, trim
from fluxwatch.adapters.sources.web import ServiceError
from fluxwatch.adapters.weather import WeatherArchive, summarise
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.jobs.files import matching
from tests.stand_ins.server import Reply, listening
from tests.stand_ins.services import KEY
from tests.stand_ins.weather import gfs_file, sunlight, truth

DAY = Window.of_day(date(2024, 6, 1))


def with_text(old, new):
    return lambda reply: replace(reply, body=reply.body.replace(old, new))


def files_asked(services):
    return sorted({one.path[9:] for one in services.asked(r"f\d+$")})


@pytest.mark.parametrize("bbox", [[170, -25, -170, -10], [-8, 40, 9, 52]])
def test_gfs_is_fetched_by_range_and_cropped_without_loss(connect, services, tmp_path, bbox):
    source, store = connect("gfs", {"domain.bbox": bbox})
    assert source.fetch(DAY) == []
    assert files_asked(services)[:3] == [
        "20240531/18/atmos/gfs.t18z.pgrb2.0p25.f006",
        "20240601/00/atmos/gfs.t00z.pgrb2.0p25.f003",
        "20240601/00/atmos/gfs.t00z.pgrb2.0p25.f006",
    ]
    assert all("range" in one.headers for one in services.asked(r"f\d+$"))
    (whole := tmp_path / "whole").write_bytes(
        gfs_file(datetime.fromisoformat("2024-06-01"), 3, 3)[0]
    )
    with (
        WeatherArchive(matching([store.folder]), store.grid) as kept,
        WeatherArchive([whole], store.grid) as original,
    ):
        assert kept.times.tolist() == (DAY.start + np.arange(0, 25, 3) * HOUR).tolist()
        ours, theirs = (one.read(DAY.start + 3 * HOUR) for one in (kept, original))
        later = kept.read(DAY.start + 6 * HOUR)
    assert ours.temperature.pressure.ravel()[[0, -1]].tolist() == [1000e2, 100e2]
    for name, field in list(vars(ours).items())[1:-1]:
        np.testing.assert_allclose(
            field.values, getattr(theirs, name).values[: len(field.values)], 1e-6, 1e-9
        )
    lon, lat = ours.mixing_depth.grid.centres
    np.testing.assert_allclose(ours.mixing_depth.values, truth("HPBL", 1, 0, lon, lat, 3), atol=1)
    for one in (ours, later):
        light = sunlight(one.time - 3 * HOUR, one.time, lon, lat)
        np.testing.assert_allclose(one.sunlight.values, light, atol=0.3)
        assert one.sunlight_hours == 3
    rain = truth("CPRAT", 1, 0, lon, lat, 3)
    np.testing.assert_allclose(ours.convective_rain.values, rain, atol=2e-7)
    np.testing.assert_allclose(
        ours.surface_temperature.values, truth("TMP", 103, 2, lon, lat, 3), atol=0.1
    )


def test_an_older_cycle_stands_in_and_what_is_not_out_yet_is_said(connect, services):
    services.fail("20240601/06/", Reply(404))
    services.answer.now = datetime.fromisoformat("2024-06-01T04")
    source, store = connect("gfs")
    (missing, _) = source.fetch(DAY)
    assert missing.startswith("GFS for 2024-06-01 21 UTC: http://127.0.0.1")
    assert "20240601/00/atmos/gfs.t00z.pgrb2.0p25.f009" in files_asked(services)
    assert len(matching([store.folder])) == 7


@pytest.mark.parametrize(
    ("pattern", "fault"),
    [(".idx", with_text(b"0:d=", b"1:d=")), ("$", Reply(404)), ("$", Reply(416))],
)
def test_a_longer_forecast_stands_in_for_a_stale_index_or_a_lost_file(
    connect, services, pattern, fault
):
    services.fail(f"t06z.*f003{pattern}", fault)
    assert connect("gfs", {"domain.top_hpa": 800})[0].fetch(DAY) == []
    assert "20240601/00/atmos/gfs.t00z.pgrb2.0p25.f009" in files_asked(services)


def test_indexes_that_never_match_give_no_file(connect, services):
    services.fail("idx", with_text(b"0:d=", b"1:d="))
    source, store = connect("gfs")
    assert "does not match its index" in source.fetch(DAY)[0]
    assert matching([store.folder]) == []


def test_days_that_begin_between_steps_are_covered(connect):
    source, store = connect("gfs", degrees=1)
    source.fetch(Window.of_day(date(2024, 6, 1), origin_hour=-2))
    names = [path.name for path in matching([store.folder])]
    assert (names[0], names[-1]) == ("gfs.20240531T21.grib2", "gfs.20240602T00.grib2")


def test_era5_is_queued_for_the_area_and_its_key_stays_with_the_store(connect, services):
    with listening(services.answer) as elsewhere:
        services.answer.files_at = elsewhere.url
        source, store = connect("era5")
        assert source.fetch(DAY) == []
    assert len(elsewhere.requests) == 6
    assert not any("private-token" in one.headers for one in elsewhere.requests)
    for _, request, _ in services.answer.jobs.values():
        assert (request["area"], request["data_format"]) == ([-9, -191, -26, -169], "netcdf")
    with WeatherArchive(matching([store.folder]), store.grid) as archive:
        assert archive.times.size == 48
        weather = archive.read(DAY.start)
    assert weather.convective_rain is not None
    light = sunlight(DAY.start - HOUR, DAY.start, *weather.sunlight.grid.centres)
    np.testing.assert_allclose(weather.sunlight.values, light, rtol=1e-5)


def test_a_place_in_the_queue_outlives_the_process(connect, services):
    services.fail("/jobs/", with_text(b"successful", b"running"))
    with pytest.raises(ServiceError, match="still in the queue"):
        connect("era5", {"downloads.total_minutes": 0.02, "downloads.pause_seconds": 2})[0].fetch(
            DAY
        )
    services.faults.clear()
    assert connect("era5")[0].fetch(DAY) == []
    assert len(services.answer.jobs) == 6


def test_a_failed_request_and_a_partial_day_are_not_kept(connect, services):
    services.fail("/jobs/[^/]+$", with_text(b"running", b"failed"))
    source, store = connect("era5")
    assert "the request failed" in source.fetch(DAY)[0]
    services.faults.clear()
    services.answer.era5_hours = 7
    assert "only 7 of the day's hours" in source.fetch(DAY)[0]
    assert matching([store.folder]) == []


def test_a_wrong_key_is_refused_without_being_shown(connect, monkeypatch):
    monkeypatch.setenv("ECMWF_DATASTORES_KEY", f"wrong-{KEY}")
    with pytest.raises(ServiceError, match=r"refused the key.*token \[secret\]"):
        connect("era5")[0].probe(DAY)


@pytest.mark.real
class TestRealGfs:
    @pytest.mark.parametrize(
        "name", ["t00z.pgrb2.0p25.f007", "t00z.pgrb2.0p25.f021", "t12z.pgrb2.0p25.f000"]
    )
    def test_the_index_gives_the_wanted_fields_and_no_other(self, samples, name):
        index = (samples / f"gridded/gfs/gfs.{name}.idx").read_text()
        spans = spans_in(index, [*range(100, 901, 50), 925, 950, 975, 1000])
        lines = [line.split(":") for line in index.splitlines()]
        taken = [one for one in lines if any(a <= int(one[1]) <= b for a, b in spans)]
        later = set() if "f000" in name else {"CPRAT", "DSWRF"}  # CPRAT once: its mean is left
        assert len(taken) == 4 * 21 + 3 + len(later)
        assert {one[3] for one in taken} == {"UGRD", "VGRD", "TMP", "SPFH", "PRES", "HPBL"} | later
        assert 70e6 < sum(b - a for a, b in spans) < 85e6
        assert "f007" not in name or spans[-1][0] == 518_127_146

    def test_winds(self, samples):
        paths = sorted((samples / "gridded/gfs").glob("nomads-gdas-*"))
        with WeatherArchive(paths, Grid.from_box(260, 30, 260.25, 30.25, 0.25)) as archive:
            winds = [archive.read(time).eastward_wind for time in archive.times]
        means = [one.values[one.pressure.ravel() == 850e2].mean() for one in winds]
        assert means == pytest.approx([-2.744, -4.162, -2.422, -2.694], abs=1e-3)

    def test_the_bucket_the_crop_service_and_our_crop_agree(self, samples, tmp_path):
        (raw,), (crop,) = (
            (samples / "gridded/gfs").glob(f"{n}-*") for n in ("s3-raw", "nomads-crop")
        )
        box = Grid.from_box(260.375, 30.375, 269.625, 39.625, 0.25)  # the margin makes 30 to 40 N
        trim(raw, tmp_path / "ours", box, time=np.datetime64("2026-07-29T18"))
        means = [summarise(path).mean for path in (raw, crop, tmp_path / "ours")]
        assert means == pytest.approx([281.538, 307.618, 307.618], abs=1e-3)
